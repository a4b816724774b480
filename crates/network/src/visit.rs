//! A player's time on this server, from taking their lease to handing it back.
//!
//! [Saving](crate::saving) writes this server's own file first and then the store. While the store is away the file is
//! ahead of it, and the store catches up from memory or, after a restart, from that file.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use hylith_net::{Client, Close, Link};
use hylith_server::Server;
use hylith_storage::{PlayerDocument, PlayerError};
use hylith_world::Promise;
use parking_lot::Mutex;
use redis::Commands;
use uuid::Uuid;

use crate::arrival::Arrival;
use crate::directory::LIFETIME;
use crate::document::{self, Stamp};
use crate::lease::{self, Attempt, Claim, Holder, Save, Written};
use crate::node::Node;
use crate::{Network, NetworkError, Outcome, kept};

const ELSEWHERE: &str = "You have logged in on another server.";

pub(crate) struct Visit {
    pub(crate) player: Uuid,
    name: String,
    link: Link,
    /// Their session has ended.
    pub(crate) is_over: AtomicBool,
    /// Held while the store is written, which keeps a player's saves in order.
    pub(crate) state: Mutex<State>,
}

#[derive(Default)]
pub(crate) struct State {
    /// `None` before the lease is taken, and after it is lost or handed back.
    pub(crate) fence: Option<u64>,
    /// The number of the latest save in this visit.
    pub(crate) numbered: u64,
    /// The player as of that save.
    pub(crate) document: Option<PlayerDocument>,
    /// That save, until it is committed on this server.
    pub(crate) staged: Option<Staged>,
    /// The number of the latest save that is committed on this server.
    committed: u64,
    /// What they carry as of that one.
    pub(crate) carried: Option<String>,
    /// The store lacks `carried`.
    is_unsent: bool,
    /// The latest save that does not count, because another server had taken the player over.
    pub(crate) void: Option<PlayerDocument>,
}

pub(crate) struct Staged {
    pub(crate) number: u64,
    pub(crate) carried: String,
}

/// The server that a player has to wait for.
pub(crate) struct Awaited {
    pub(crate) server: String,
    pub(crate) fence: u64,
    /// It is down, and may have a later save of them than the store has.
    pub(crate) is_down: bool,
}

impl State {
    /// Notes that the staged save is committed.
    pub(crate) fn take_commit(&mut self) {
        if let Some(Staged { number, carried }) = self.staged.take() {
            self.is_unsent |= self.carried.as_ref() != Some(&carried);
            (self.committed, self.carried) = (number, Some(carried));
        }
    }
}

impl Visit {
    pub(crate) fn new(client: &Client, link: Link) -> Self {
        Self { player: client.uuid, name: client.name.clone(), link, is_over: false.into(), state: Mutex::default() }
    }
}

impl Node {
    pub(crate) fn claim<'a>(&'a self, player: Uuid, name: &'a str) -> Claim<'a> {
        Claim {
            player,
            name,
            group: &self.options.group,
            holder: Holder { server: self.options.name.clone(), run: self.run },
        }
    }

    pub(crate) fn own_file(&self, player: Uuid) -> Result<Option<PlayerDocument>, PlayerError> {
        self.disk.get().map_or(Ok(None), |disk| disk.load(player))
    }

    pub(crate) fn visit(&self, player: Uuid) -> Option<Arc<Visit>> {
        self.visits.lock().get(&player).cloned()
    }

    pub(crate) fn all_visits(&self) -> Vec<Arc<Visit>> {
        self.visits.lock().values().cloned().collect()
    }

    /// Tries once to take the lease and what the player carries.
    pub(crate) fn open_visit(&self, server: &Server, visit: &Visit) -> Outcome<Option<Awaited>> {
        // After an outage every heartbeat has expired, so the living are given time to renew theirs.
        let from_the_dead = self.membership()?.since.elapsed() >= LIFETIME;
        let mut state = visit.state.lock();
        if visit.is_over.load(SeqCst) {
            return Err(NetworkError::Unavailable);
        }
        let claim = self.claim(visit.player, &visit.name);
        let taken = match self.store.run(|store| claim.take(store, from_the_dead))? {
            Attempt::Held { fence, by } => return Ok(Some(Awaited { server: by, fence, is_down: false })),
            Attempt::InDoubt { fence, by } => return Ok(Some(Awaited { server: by, fence, is_down: true })),
            Attempt::Taken(taken) => taken,
        };
        state.fence = Some(taken.fence);
        let arrival = self.arrive(server, visit.player, &taken).map_err(|why| {
            tracing::error!("{} cannot join, and what is saved of them is left as it is: {why}", visit.name);
            NetworkError::Refused("Your saved player cannot be read. The server's log tells its operator why.".into())
        })?;
        match arrival {
            Arrival::New => self.store.run(|store| claim.set_made(store, true))?,
            Arrival::Group(document) => {
                (state.carried, state.document) = (Some(document::carried(&document)), Some(document));
            }
            Arrival::Own(document) => {
                (state.carried, state.document) = (Some(document::carried(&document)), Some(document));
                state.is_unsent = true;
                self.send(visit, &mut state, true)?;
                self.store.run(|store| claim.set_made(store, false))?;
            }
        }
        Ok(None)
    }

    /// Brings the store up to date, and keeps or frees the lease.
    pub(crate) fn send(&self, visit: &Visit, state: &mut State, keep: bool) -> Outcome<()> {
        let Some(fence) = state.fence.filter(|_| state.is_unsent || !keep) else { return Ok(()) };
        let carried = state.carried.as_deref().filter(|_| state.is_unsent);
        let save = Save { mark: [fence, state.committed], carried, is_last_known: state.staged.is_none() };
        let Written { is_latest, was_held } =
            self.store.run(|store| self.claim(visit.player, &visit.name).write(store, &save, keep))?;
        if !is_latest && state.is_unsent {
            state.void.clone_from(&state.document);
        }
        if !was_held {
            visit.link.close(Close::text(ELSEWHERE));
        }
        (state.is_unsent, state.fence) = (false, state.fence.filter(|_| was_held && keep));
        Ok(())
    }

    /// Frees the lease of a player who has left, once their last state is committed here. It must run on the disk's
    /// thread, so that no save is halfway.
    pub(crate) fn end_visit(&self, server: &Server, visit: &Arc<Visit>) -> Result<(), &'static str> {
        if !self.visit(visit.player).is_some_and(|current| Arc::ptr_eq(&current, visit)) {
            return Ok(());
        }
        let mut state = visit.state.lock();
        if hylith_play::awaits_saving(server, visit.player) || state.staged.is_some() {
            return Err("their last save is not committed");
        }
        self.send(visit, &mut state, false).map_err(|_| "the network's store cannot be reached")?;
        if let Some(void) = state.void.take() {
            let why = "Another server took over while this one was cut off, so what was done here is void";
            if let Err(error) = kept::keep(server, &self.options.group, visit.player, &void, why) {
                tracing::error!("{why} for {}, and it cannot be kept: {error}", visit.name);
            }
        }
        drop(state);
        self.visits.lock().remove(&visit.player);
        Ok(())
    }

    /// Ends a visit soon. If that is not possible yet, each commit and each beat tries again.
    pub(crate) fn end_visit_soon(self: &Arc<Self>, server: &Server, visit: Arc<Visit>) {
        let (node, handle) = (self.clone(), server.clone());
        server.workers().write(move || _ = node.end_visit(&handle, &visit));
    }

    /// Gives a line for each player of whom the store lacks the latest.
    pub(crate) fn end_all_visits(&self, server: &Server) -> Vec<String> {
        let (handle, (done, failures)) = (server.clone(), Promise::pair());
        let Some(network) = server.shared::<Network>() else { return Vec::new() };
        server.workers().write(move || {
            let end = |visit: &Arc<Visit>| {
                visit.is_over.store(true, SeqCst);
                let why = network.0.end_visit(&handle, visit).err()?;
                // A save that failed on this server too has been reported already.
                visit.state.lock().is_unsent.then_some(())?;
                Some(format!(
                    "{} is saved on this server only, since {why}. Start it again before they play on another",
                    visit.name
                ))
            };
            done.resolve(network.0.all_visits().iter().filter_map(end).collect());
        });
        failures.wait().unwrap_or_default()
    }

    pub(crate) fn send_everyone_away(&self, why: &str) {
        self.all_visits().iter().for_each(|visit| visit.link.close(Close::text(why)));
    }

    /// Does what failed before. `pulse` keeps the heartbeat going meanwhile.
    pub(crate) fn catch_up(self: &Arc<Self>, server: &Server, mut pulse: impl FnMut() -> Outcome<()>) {
        for visit in self.all_visits().into_iter().take_while(|_| pulse().is_ok()) {
            if visit.is_over.load(SeqCst) {
                self.end_visit_soon(server, visit);
            } else if let Some(mut state) = visit.state.try_lock() {
                _ = self.send(&visit, &mut state, true);
            }
        }
    }

    /// Squares up with a store that this server has been cut off from, and that may have lost its last writes.
    pub(crate) fn resume(&self, server: &Server, mut pulse: impl FnMut() -> Outcome<()>) -> Outcome<()> {
        for visit in self.all_visits() {
            pulse()?;
            let mut state = visit.state.lock();
            state.is_unsent = true;
            self.send(&visit, &mut state, true)?;
            drop(state);
            self.ban_of(visit.player)?.iter().for_each(|ban| _ = server.kick(visit.player, &ban.text()));
        }
        let held: HashMap<String, String> =
            self.store.run(|store| store.hgetall(lease::held_by(&self.options.name)))?;
        let marked = self.store.run(|store| lease::marked_by(store, &self.options))?;
        for player in held.keys().filter_map(|player| player.parse().ok()).chain(marked) {
            pulse()?;
            self.free_stray(player)?;
        }
        Ok(())
    }

    /// Gives up a player whom another server asks for.
    pub(crate) fn evict(&self, player: Uuid, fence: u64) {
        match self.visit(player) {
            Some(visit) if visit.state.lock().fence == Some(fence) => visit.link.close(Close::text(ELSEWHERE)),
            _ => _ = self.free_stray(player),
        }
    }

    /// Settles a lease or a mark that has this server's name and no visit. This server's file of the player is sent if
    /// it is of the group's latest visit.
    fn free_stray(&self, player: Uuid) -> Outcome<()> {
        let claim = self.claim(player, "");
        // A visit is known before it takes its lease, so one that is read first and has none after is stray.
        let Some(fence) = self.store.run(|store| claim.own_fence(store))? else { return Ok(()) };
        if self.visit(player).is_some() {
            return Ok(());
        }
        let own = self.own_file(player).ok().flatten().and_then(|own| Some((Stamp::of(&own)?, own)));
        let own = own.filter(|(stamp, _)| stamp.fence == fence && stamp.group == self.options.group);
        let (saves, carried) = own.map_or((0, None), |(stamp, own)| (stamp.saves, Some(document::carried(&own))));
        let save = Save { mark: [fence, saves], carried: carried.as_deref(), is_last_known: true };
        self.store.run(|store| claim.write(store, &save, false)).map(drop)
    }
}
