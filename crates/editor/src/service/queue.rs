//! The queue of jobs for the [`EditorService`], and the task that works through it.

use std::sync::Arc;

use hylith_net::Link;
use hylith_protocol::packets::{AnyPacket, ClientType};
use hylith_server::{Reload, Server, Session};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tokio::task::spawn_blocking;
use uuid::Uuid;

use super::EditorService;
use crate::error::{RequestResult, error_text};
use crate::export::Export;

/// How many requests from game connections may wait. An editor's connection has only one at a time.
const MAX_PLAYER_REQUESTS: usize = 64;

/// The connection that a request came from.
#[derive(Clone)]
pub(crate) struct Requester {
    pub(crate) uuid: Uuid,
    pub(crate) name: String,
    pub(crate) language: String,
    pub(crate) link: Link,
    /// Whether the link is an editor's, and not a player's.
    pub(crate) is_editor: bool,
}

/// One thing for the service to do. Jobs run one at a time, in order.
pub(crate) enum Job {
    Join(Requester),
    Leave(Requester),
    Reloaded(Reload),
    Request {
        requester: Requester,
        packet: Box<AnyPacket>,
        /// It is dropped when the request is answered, unless there are files to send.
        done: Option<oneshot::Sender<Export>>,
        /// Counts a player's request towards [`MAX_PLAYER_REQUESTS`] until the job is dropped.
        _permit: Option<OwnedSemaphorePermit>,
    },
}

/// The sending end of the queue, which connections and the server hold.
#[derive(Clone)]
pub(crate) struct JobQueue {
    jobs: mpsc::UnboundedSender<Job>,
    player_permits: Arc<Semaphore>,
}

impl Requester {
    pub(crate) fn of(session: &Session) -> Self {
        let client = session.client();
        let (name, language, is_editor) =
            (client.name.clone(), client.language.clone(), client.kind == ClientType::Editor);
        Self { uuid: client.uuid, name, language, link: session.link().clone(), is_editor }
    }
}

impl JobQueue {
    pub(crate) fn new() -> (Self, mpsc::UnboundedReceiver<Job>) {
        let (jobs, receiver) = mpsc::unbounded_channel();
        (Self { jobs, player_permits: Arc::new(Semaphore::new(MAX_PLAYER_REQUESTS)) }, receiver)
    }

    pub(crate) fn send(&self, job: Job) {
        _ = self.jobs.send(job);
    }

    /// Waits until a request is answered.
    pub(crate) async fn request(&self, requester: &Requester, packet: AnyPacket) -> Option<Export> {
        let (done, answered) = oneshot::channel();
        self.send(Job::Request {
            requester: requester.clone(),
            packet: packet.into(),
            done: Some(done),
            _permit: None,
        });
        answered.await.ok()
    }

    pub(crate) fn request_from_player(&self, session: &Session, packet: AnyPacket) -> RequestResult {
        let permit =
            self.player_permits.clone().try_acquire_owned().map_err(|_| error_text("Too many edits are waiting."))?;
        self.send(Job::Request {
            requester: Requester::of(session),
            packet: packet.into(),
            done: None,
            _permit: Some(permit),
        });
        Ok(())
    }
}

/// Does the jobs, and the reloads that they ask for.
pub(crate) async fn work(server: Server, mut jobs: mpsc::UnboundedReceiver<Job>) {
    let reload_needed = Arc::new(Notify::new());
    let mut service = EditorService::new(server.clone(), reload_needed.clone());
    let serve = async move {
        while let Some(job) = jobs.recv().await {
            let done = spawn_blocking(move || {
                hylith_ecs::contain(|| service.handle(job))
                    .unwrap_or_else(|panic| tracing::error!("The editor failed: {panic}"));
                service
            });
            let Ok(returned) = done.await else { return };
            service = returned;
        }
    };
    let reload = async {
        loop {
            reload_needed.notified().await;
            let server = server.clone();
            _ = spawn_blocking(move || server.reload()).await;
        }
    };
    tokio::select! {
        () = serve => {}
        () = reload => {}
    }
}
