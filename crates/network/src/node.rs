//! This server as a member of the network, and the thread that joins it and sends its heartbeats.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use hylith_server::Server;
use hylith_storage::PlayerStore;
use parking_lot::{Mutex, RwLock};
use redis::Cmd;
use uuid::Uuid;

use crate::channel::Listener;
use crate::directory::{self, HEARTBEAT_LIFETIME, HeartbeatResult, Member};
use crate::session::PlayerSession;
use crate::store::{self, Store};
use crate::ticket::Secret;
use crate::{NetworkError, Options, Outcome, lease, options, rights};

/// The time between two heartbeats.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);
/// How many calls to the store may wait for the heartbeat thread.
const MAX_QUEUED_JOBS: usize = 4096;

type Job = Box<dyn FnOnce(&Node, &Server) + Send>;

pub(crate) struct Node {
    pub(crate) options: Options,
    /// Tells this run from others under the same name.
    pub(crate) run: Uuid,
    pub(crate) store: Store,
    pub(crate) status: Mutex<Status>,
    /// The store of this server's own players' files.
    pub(crate) disk: OnceLock<Arc<dyn PlayerStore>>,
    pub(crate) sessions: Mutex<HashMap<Uuid, Arc<PlayerSession>>>,
    /// The members, and when they were read.
    pub(crate) listing: Mutex<Option<(Instant, Vec<Member>)>>,
    pub(crate) listeners: RwLock<Vec<Arc<Listener>>>,
    jobs: (Sender<Job>, Receiver<Job>),
    has_left: AtomicBool,
    /// Held during each heartbeat, so that none is sent after the server has left.
    heartbeat_lock: Mutex<()>,
}

#[derive(Clone)]
pub(crate) enum Status {
    /// It is expected to be a member in a moment.
    Joining,
    Disconnected,
    Joined(Membership),
}

#[derive(Clone, Copy)]
pub(crate) struct Membership {
    pub(crate) since: Instant,
    pub(crate) secret: Secret,
}

/// The state of the thread that sends heartbeats and runs queued jobs.
struct HeartbeatThread {
    node: Arc<Node>,
    server: Server,
    address: (String, u16),
    secret: Secret,
    started: Instant,
    /// Kept so that the same error is logged only once.
    last_join_error: Option<String>,
    /// Set once another process was found under this name: when the name was last in use, or the store unreachable. The
    /// other process gets time to come back before this one takes the name.
    name_clash_at: Option<Instant>,
}

impl Node {
    pub(crate) fn new(options: Options) -> Outcome<Self> {
        Ok(Self {
            store: Store::new(&options.url)?,
            options,
            run: Uuid::new_v4(),
            status: Mutex::new(Status::Joining),
            disk: OnceLock::new(),
            sessions: Mutex::default(),
            listing: Mutex::default(),
            listeners: RwLock::default(),
            jobs: crossbeam_channel::bounded(MAX_QUEUED_JOBS),
            has_left: AtomicBool::new(false),
            heartbeat_lock: Mutex::default(),
        })
    }

    pub(crate) fn start(self: Arc<Self>, server: &Server) {
        for (name, work) in [("network", HeartbeatThread::run as fn(_, _)), ("network-listen", Self::listen)] {
            let (node, server) = (self.clone(), server.clone());
            if let Err(error) = std::thread::Builder::new().name(name.into()).spawn(move || work(node, server)) {
                tracing::error!("This server cannot join its network: {error}");
            }
        }
    }

    pub(crate) fn membership(&self) -> Outcome<Membership> {
        if let Status::Joined(membership) = *self.status.lock() {
            Ok(membership)
        } else {
            Err(NetworkError::Unavailable)
        }
    }

    /// Runs a job on the heartbeat thread, after those before it. With too many waiting, it is dropped.
    pub(crate) fn run_later(&self, job: impl FnOnce(&Self, &Server) + Send + 'static) {
        if !self.has_left.load(Relaxed) {
            _ = self.jobs.0.try_send(Box::new(job));
        }
    }

    /// Something to call often during long work, which renews the heartbeat when that is due.
    fn keep_alive(&self, own: &Member) -> impl FnMut() -> Outcome<()> {
        let mut last = Instant::now();
        move || {
            if last.elapsed() >= HEARTBEAT_INTERVAL {
                last = Instant::now();
                if self.store.run(|store| directory::send_heartbeat(store, own))? != HeartbeatResult::Renewed {
                    *self.status.lock() = Status::Disconnected;
                    return Err(NetworkError::Unavailable);
                }
            }
            Ok(())
        }
    }

    pub(crate) fn is_over(&self, server: &Server) -> bool {
        self.has_left.load(Relaxed) || server.universe_dir().is_none()
    }

    /// Hands back every player, and then the name.
    pub(crate) fn leave(&self, server: &Server) -> Vec<String> {
        let _heartbeat_lock = self.heartbeat_lock.lock();
        self.has_left.store(true, Relaxed);
        *self.status.lock() = Status::Disconnected;
        let failures = self.end_all_sessions(server);
        _ = self.store.run(|store| directory::remove_heartbeat(store, &self.options.name, self.run));
        failures
    }
}

impl HeartbeatThread {
    fn run(node: Arc<Node>, server: Server) {
        let Some(bound) = server.addresses().first().copied() else { return };
        let (host, port) =
            node.options.public_address.as_deref().and_then(options::host_and_port).unwrap_or_else(|| {
                if !bound.ip().is_unspecified() {
                    return (bound.ip().to_string(), None);
                }
                let ip = node.store.own_ip().unwrap_or_else(|| "localhost".into());
                tracing::warn!("Players will be sent to {ip}. If they cannot reach that, set --public-address.");
                (ip, None)
            });
        let (address, started) = ((host, port.unwrap_or(bound.port())), Instant::now());
        let Some(secret) = Secret::random() else {
            return tracing::error!("The network cannot be joined, since the system gives no random numbers.");
        };
        let mut thread = Self { node, server, address, secret, started, last_join_error: None, name_clash_at: None };
        while !thread.node.is_over(&thread.server) {
            thread.send_heartbeat();
            let next = Instant::now()
                + if thread.node.membership().is_ok() { HEARTBEAT_INTERVAL } else { HEARTBEAT_INTERVAL / 4 };
            while Instant::now() < next
                && let Ok(job) = thread.node.jobs.1.recv_deadline(next)
            {
                job(&thread.node, &thread.server);
            }
        }
        thread.node.has_left.store(true, Relaxed);
        thread.node.jobs.1.try_iter().for_each(drop);
    }

    fn send_heartbeat(&mut self) {
        let (node, own) = (self.node.clone(), self.node.describe(&self.server, &self.address));
        let _heartbeat_lock = node.heartbeat_lock.lock();
        if node.has_left.load(Relaxed) {
            return;
        }
        if node.membership().is_ok()
            && node.store.run(|store| directory::send_heartbeat(store, &own)) == Ok(HeartbeatResult::Renewed)
        {
            node.catch_up(&self.server, node.keep_alive(&own));
            _ = node.store.query::<()>(&Cmd::srem(lease::silent_since_outage(), &own.name));
            return;
        }
        if node.membership().is_ok() {
            *node.status.lock() = Status::Disconnected;
        }
        match self.join(&own) {
            Ok(()) => (self.last_join_error, self.name_clash_at) = (None, None),
            Err(None) => {}
            Err(Some(why)) => {
                *node.status.lock() = Status::Disconnected;
                if self.name_clash_at.is_some() {
                    self.name_clash_at = Some(Instant::now());
                }
                if self
                    .last_join_error
                    .replace(why.clone())
                    .is_none_or(|last| last.split(": ").next() != why.split(": ").next())
                {
                    tracing::warn!("This server is not in its network, so nobody can log in: {why}. It keeps trying.");
                }
            }
        }
    }

    /// Tries once to join. An error has the reason to log, or `None` if the server only has to wait.
    fn join(&mut self, own: &Member) -> Result<(), Option<String>> {
        let Node { store, status, .. } = &*self.node;
        let failed = |error| format!("the store at {} cannot be used: {error}", store.address());
        let connection = store.connect().map_err(failed)?;
        rights::check(store, &connection, &own.name).map_err(|error| {
            if rights::is_denial(&error) {
                format!("the store's user lacks a right: {error}. Give it {}", rights::NEEDED)
            } else {
                failed(error)
            }
        })?;
        let is_early = self.name_clash_at.is_some_and(|since| since.elapsed() < HEARTBEAT_LIFETIME);
        if is_early && directory::run_of(&connection, &own.name).map_err(failed)?.is_none() {
            return Err(None);
        }
        if directory::send_heartbeat(&connection, own).map_err(failed)? == HeartbeatResult::Taken {
            self.node.disconnect_everyone("This server has lost its place in the network.");
            // After a crash, the heartbeat of the run before has yet to expire.
            if self.started.elapsed() <= HEARTBEAT_LIFETIME + HEARTBEAT_INTERVAL {
                self.name_clash_at = None;
                return Err(None);
            }
            self.name_clash_at = Some(Instant::now());
            return Err(Some(format!("another server is called {}; give each its own --name", own.name)));
        }
        self.secret = self.secret.get_or_store(&connection).map_err(failed)?;
        store::warn_about_settings(&connection);
        if matches!(*status.lock(), Status::Disconnected) {
            lease::note_outage(&connection).map_err(failed)?;
        }
        store.open(connection);
        self.node.resume(&self.server, self.node.keep_alive(own)).map_err(|_| None)?;
        *status.lock() = Status::Joined(Membership { since: Instant::now(), secret: self.secret });
        let Member { name, group, host, port, .. } = own;
        tracing::info!(
            "Joined the network at {} as {name}, of the group {group}, on {host} port {port}.",
            store.address()
        );
        Ok(())
    }
}
