//! The queue in front of the desk.

use std::sync::Arc;

use hylith_net::Link;
use hylith_protocol::packets::{AnyPacket, ClientType};
use hylith_server::{Reload, Server, Session};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tokio::task::spawn_blocking;
use uuid::Uuid;

use super::Desk;
use crate::export::Export;
use crate::refusal::{Outcome, because};

/// How many requests from game connections may wait. An editor's connection has only one at a time.
const MOST_FROM_PLAYERS: usize = 64;

#[derive(Clone)]
pub(crate) struct Asker {
    pub(crate) uuid: Uuid,
    pub(crate) name: String,
    pub(crate) language: String,
    pub(crate) link: Link,
    /// Whether the link is an editor's, and not a player's.
    pub(crate) is_editor: bool,
}

pub(crate) enum Job {
    Join(Asker),
    Leave(Asker),
    Reloaded(Reload),
    Request {
        asker: Asker,
        packet: Box<AnyPacket>,
        /// It is dropped when the request is answered, unless there are files to send.
        done: Option<oneshot::Sender<Export>>,
        _place: Option<OwnedSemaphorePermit>,
    },
}

#[derive(Clone)]
pub(crate) struct Post {
    jobs: mpsc::UnboundedSender<Job>,
    places: Arc<Semaphore>,
}

impl Asker {
    pub(crate) fn of(session: &Session) -> Self {
        let client = session.client();
        let (name, language, is_editor) =
            (client.name.clone(), client.language.clone(), client.kind == ClientType::Editor);
        Self { uuid: client.uuid, name, language, link: session.link().clone(), is_editor }
    }
}

impl Post {
    pub(crate) fn new() -> (Self, mpsc::UnboundedReceiver<Job>) {
        let (jobs, queue) = mpsc::unbounded_channel();
        (Self { jobs, places: Arc::new(Semaphore::new(MOST_FROM_PLAYERS)) }, queue)
    }

    pub(crate) fn send(&self, job: Job) {
        _ = self.jobs.send(job);
    }

    /// Waits until a request is answered.
    pub(crate) async fn ask(&self, asker: &Asker, packet: AnyPacket) -> Option<Export> {
        let (done, answered) = oneshot::channel();
        self.send(Job::Request { asker: asker.clone(), packet: packet.into(), done: Some(done), _place: None });
        answered.await.ok()
    }

    pub(crate) fn ask_for_player(&self, session: &Session, packet: AnyPacket) -> Outcome {
        let place = self.places.clone().try_acquire_owned().map_err(|_| because("Too many edits are waiting."))?;
        self.send(Job::Request { asker: Asker::of(session), packet: packet.into(), done: None, _place: Some(place) });
        Ok(())
    }
}

/// Does the jobs, and the reloads that they ask for.
pub(crate) async fn work(server: Server, mut jobs: mpsc::UnboundedReceiver<Job>) {
    let stale = Arc::new(Notify::new());
    let mut desk = Desk::new(server.clone(), stale.clone());
    let serve = async move {
        while let Some(job) = jobs.recv().await {
            let done = spawn_blocking(move || {
                hylith_ecs::contain(|| desk.handle(job))
                    .unwrap_or_else(|panic| tracing::error!("The editor failed: {panic}"));
                desk
            });
            let Ok(returned) = done.await else { return };
            desk = returned;
        }
    };
    let reload = async {
        loop {
            stale.notified().await;
            let server = server.clone();
            _ = spawn_blocking(move || server.reload()).await;
        }
    };
    tokio::select! {
        () = serve => {}
        () = reload => {}
    }
}
