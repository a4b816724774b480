//! This server as a member: its standing, and the thread that keeps it up.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use hylith_server::Server;
use hylith_storage::PlayerStore;
use parking_lot::{Mutex, RwLock};
use redis::Commands;
use uuid::Uuid;

use crate::channel::Listener;
use crate::directory::{self, Beat, LIFETIME, Member};
use crate::store::{self, Store};
use crate::ticket::Secret;
use crate::visit::Visit;
use crate::{NetworkError, Options, Outcome, lease, options};

const BEAT: Duration = Duration::from_secs(1);
const MOST_JOBS: usize = 4096;

type Job = Box<dyn FnOnce(&Node, &Server) + Send>;

pub(crate) struct Node {
    pub(crate) options: Options,
    /// Tells this run from others under the same name.
    pub(crate) run: Uuid,
    pub(crate) store: Store,
    pub(crate) standing: Mutex<Standing>,
    pub(crate) disk: OnceLock<Arc<dyn PlayerStore>>,
    pub(crate) visits: Mutex<HashMap<Uuid, Arc<Visit>>>,
    /// The members, and when they were read.
    pub(crate) listing: Mutex<Option<(Instant, Vec<Member>)>>,
    pub(crate) listeners: RwLock<Vec<Arc<Listener>>>,
    jobs: (Sender<Job>, Receiver<Job>),
    has_left: AtomicBool,
    /// Held through each beat, so that none follows the leaving.
    beating: Mutex<()>,
}

#[derive(Clone)]
pub(crate) enum Standing {
    /// It is expected to be a member in a moment.
    Joining,
    Away,
    Joined(Membership),
}

#[derive(Clone, Copy)]
pub(crate) struct Membership {
    pub(crate) since: Instant,
    pub(crate) secret: Secret,
}

/// What the keeper remembers from one beat to the next.
struct Keeper {
    node: Arc<Node>,
    server: Server,
    address: (String, u16),
    secret: Secret,
    started: Instant,
    complaint: Option<String>,
    /// After a clash: when the name was last in use, or the store away. Its first bearer gets time to come back.
    contested: Option<Instant>,
}

impl Node {
    pub(crate) fn new(options: Options) -> Outcome<Self> {
        Ok(Self {
            store: Store::new(&options.url)?,
            options,
            run: Uuid::new_v4(),
            standing: Mutex::new(Standing::Joining),
            disk: OnceLock::new(),
            visits: Mutex::default(),
            listing: Mutex::default(),
            listeners: RwLock::default(),
            jobs: crossbeam_channel::bounded(MOST_JOBS),
            has_left: AtomicBool::new(false),
            beating: Mutex::default(),
        })
    }

    pub(crate) fn start(self: Arc<Self>, server: &Server) {
        for (name, work) in [("network", Keeper::run as fn(_, _)), ("network-listen", Self::listen)] {
            let (node, server) = (self.clone(), server.clone());
            if let Err(error) = std::thread::Builder::new().name(name.into()).spawn(move || work(node, server)) {
                tracing::error!("This server cannot join its network: {error}");
            }
        }
    }

    pub(crate) fn membership(&self) -> Outcome<Membership> {
        if let Standing::Joined(membership) = *self.standing.lock() {
            Ok(membership)
        } else {
            Err(NetworkError::Unavailable)
        }
    }

    /// Runs a job on the keeper's thread, after those before it. With too many waiting, it is dropped.
    pub(crate) fn later(&self, job: impl FnOnce(&Self, &Server) + Send + 'static) {
        if !self.has_left.load(Relaxed) {
            _ = self.jobs.0.try_send(Box::new(job));
        }
    }

    /// Something to call often during long work, which renews the heartbeat when that is due.
    fn pulse(&self, own: &Member) -> impl FnMut() -> Outcome<()> {
        let mut last = Instant::now();
        move || {
            if last.elapsed() >= BEAT {
                last = Instant::now();
                if self.store.run(|store| directory::beat(store, own))? != Beat::Renewed {
                    *self.standing.lock() = Standing::Away;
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
        let _beating = self.beating.lock();
        self.has_left.store(true, Relaxed);
        *self.standing.lock() = Standing::Away;
        let failures = self.end_all_visits(server);
        _ = self.store.run(|store| directory::withdraw(store, &self.options.name, self.run));
        failures
    }
}

impl Keeper {
    fn run(node: Arc<Node>, server: Server) {
        let Some(bound) = server.addresses().first().copied() else { return };
        let (host, port) =
            node.options.public_address.as_deref().and_then(options::host_and_port).unwrap_or_else(|| {
                let guess =
                    bound.ip().is_unspecified().then(|| node.store.own_ip().unwrap_or_else(|| "localhost".into()));
                guess.iter().for_each(|ip| {
                    tracing::warn!("Players will be sent to {ip}. If they cannot reach that, set --public-address.")
                });
                (guess.unwrap_or_else(|| bound.ip().to_string()), None)
            });
        let (address, started) = ((host, port.unwrap_or(bound.port())), Instant::now());
        let Some(secret) = Secret::random() else {
            return tracing::error!("The network cannot be joined, since the system gives no random numbers.");
        };
        let mut keeper = Self { node, server, address, secret, started, complaint: None, contested: None };
        while !keeper.node.is_over(&keeper.server) {
            keeper.beat();
            let next = Instant::now() + if keeper.node.membership().is_ok() { BEAT } else { BEAT / 4 };
            while let Some(job) = (Instant::now() < next).then(|| keeper.node.jobs.1.recv_deadline(next).ok()).flatten()
            {
                job(&keeper.node, &keeper.server);
            }
        }
        keeper.node.has_left.store(true, Relaxed);
        keeper.node.jobs.1.try_iter().for_each(drop);
    }

    fn beat(&mut self) {
        let (node, own) = (self.node.clone(), self.node.describe(&self.server, &self.address));
        let _beating = node.beating.lock();
        if node.has_left.load(Relaxed) {
            return;
        }
        if node.membership().is_ok() && node.store.run(|store| directory::beat(store, &own)) == Ok(Beat::Renewed) {
            node.catch_up(&self.server, node.pulse(&own));
            _ = node.store.run(|store| store.srem::<_, _, ()>(lease::unheard(), &own.name));
            return;
        }
        if node.membership().is_ok() {
            *node.standing.lock() = Standing::Away;
        }
        match self.join(&own) {
            Ok(()) => (self.complaint, self.contested) = (None, None),
            Err(None) => {}
            Err(Some(why)) => {
                *node.standing.lock() = Standing::Away;
                self.contested = self.contested.map(|_| Instant::now());
                if self
                    .complaint
                    .replace(why.clone())
                    .is_none_or(|last| last.split(": ").next() != why.split(": ").next())
                {
                    tracing::warn!("This server is not in its network, so nobody can log in: {why}. It keeps trying.");
                }
            }
        }
    }

    /// The error says why not, unless that is no fault.
    fn join(&mut self, own: &Member) -> Result<(), Option<String>> {
        let Node { store, standing, .. } = &*self.node;
        let failed = |error| format!("the store at {} cannot be used: {error}", store.address());
        let mut connection = store.connect().map_err(failed)?;
        let is_early = self.contested.is_some_and(|since| since.elapsed() < LIFETIME);
        if is_early && directory::run_of(&mut connection, &own.name).map_err(failed)?.is_none() {
            return Err(None);
        }
        if directory::beat(&mut connection, own).map_err(failed)? == Beat::Taken {
            self.node.send_everyone_away("This server has lost its place in the network.");
            // After a crash, the heartbeat of the run before has yet to expire.
            let is_clash = self.started.elapsed() > LIFETIME + BEAT;
            self.contested = is_clash.then(Instant::now);
            return Err(is_clash.then(|| format!("another server is called {}; give each its own --name", own.name)));
        }
        self.secret = self.secret.agree(&mut connection).map_err(failed)?;
        store::examine(&mut connection);
        if matches!(*standing.lock(), Standing::Away) {
            lease::note_outage(&mut connection).map_err(failed)?;
        }
        store.open(connection);
        self.node.resume(&self.server, self.node.pulse(own)).map_err(|_| None)?;
        *standing.lock() = Standing::Joined(Membership { since: Instant::now(), secret: self.secret });
        let Member { name, group, host, port, .. } = own;
        tracing::info!(
            "Joined the network at {} as {name}, of the group {group}, on {host} port {port}.",
            store.address()
        );
        Ok(())
    }
}
