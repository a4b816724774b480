//! A player's time on this server, from taking their lease to handing it back.
//!
//! A save goes to this server's own file first and then to the store. While the store is away the file is ahead of it,
//! and the store catches up from memory or, after a restart, from that file.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use hylith_net::{Client, Close, Link};
use hylith_server::Server;
use hylith_storage::{PlayerDocument, PlayerError, PlayerStore};
use hylith_world::Promise;
use parking_lot::Mutex;
use redis::Commands;
use uuid::Uuid;

use crate::directory::LIFETIME;
use crate::document::{self, Stamp};
use crate::lease::{self, Attempt, Claim, Holder, Mark, Written};
use crate::node::Node;
use crate::{Network, NetworkError, Outcome};

const ELSEWHERE: &str = "You have logged in on another server.";

pub(crate) struct Visit {
    player: Uuid,
    name: String,
    link: Link,
    /// Their session has ended.
    pub(crate) is_over: AtomicBool,
    /// Held while the store is written, which keeps a player's saves in order.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// `None` before the lease is taken, and after it is lost or handed back.
    fence: Option<u64>,
    saves: u64,
    document: Option<PlayerDocument>,
    carried: Option<String>,
    is_unsent: bool,
}

impl Visit {
    pub(crate) fn new(client: &Client, link: Link) -> Self {
        Self { player: client.uuid, name: client.name.clone(), link, is_over: false.into(), state: Mutex::default() }
    }
}

impl Node {
    fn claim<'a>(&'a self, player: Uuid, name: &'a str) -> Claim<'a> {
        Claim {
            player,
            name,
            group: &self.options.group,
            holder: Holder { server: self.options.name.clone(), run: self.run },
        }
    }

    fn own_file(&self, player: Uuid) -> Result<Option<PlayerDocument>, PlayerError> {
        self.disk.get().map_or(Ok(None), |disk| disk.load(player))
    }

    fn visit(&self, player: Uuid) -> Option<Arc<Visit>> {
        self.visits.lock().get(&player).cloned()
    }

    fn all_visits(&self) -> Vec<Arc<Visit>> {
        self.visits.lock().values().cloned().collect()
    }

    /// Tries once to take the lease and what the player carries. It gives the holder and their fence if there is one.
    pub(crate) fn open_visit(&self, server: &Server, visit: &Visit) -> Outcome<Option<(String, u64)>> {
        // After an outage every heartbeat has expired, so the living are given time to renew theirs.
        let from_the_dead = self.membership()?.since.elapsed() >= LIFETIME;
        let mut state = visit.state.lock();
        if visit.is_over.load(SeqCst) {
            return Err(NetworkError::Unavailable);
        }
        let (fence, carried, as_of) =
            match self.store.run(|store| self.claim(visit.player, &visit.name).take(store, from_the_dead))? {
                Attempt::Held { fence, by } => return Ok(Some((by, fence))),
                Attempt::Taken { fence, carried, as_of } => (fence, carried, as_of),
            };
        state.fence = Some(fence);
        let document = self.assemble(server, visit.player, carried.as_deref(), as_of).map_err(|why| {
            tracing::error!("{} cannot join, and what is saved of them is left as it is: {why}", visit.name);
            NetworkError::Refused("Your saved player cannot be read. The server's log tells its operator why.".into())
        })?;
        (state.carried, state.document) = (document.as_ref().map(document::carried), document);
        state.is_unsent = state.carried != carried;
        Ok(None)
    }

    /// A player who is new to the group brings this server's file of them into it, as does one whose last saves here
    /// never reached the store.
    fn assemble(
        &self,
        server: &Server,
        player: Uuid,
        carried: Option<&str>,
        as_of: Option<Mark>,
    ) -> Result<Option<PlayerDocument>, String> {
        let own = self.own_file(player).map_err(|error| error.to_string())?;
        let stamp = own.as_ref().and_then(Stamp::of);
        let is_ahead = stamp.zip(as_of).is_some_and(|(stamp, mark)| stamp.is_ahead_of(&self.options.group, mark));
        let Some(carried) = carried.filter(|_| !is_ahead) else { return Ok(own) };
        let is_foreign = |own: &&PlayerDocument| Stamp::of(own).is_none_or(|stamp| stamp.group != self.options.group);
        if let Some((own, universe)) = own.as_ref().filter(is_foreign).zip(server.universe_dir()) {
            let copy = universe.join(format!("players/{player}.json.before-{}", self.options.group));
            hylith_storage::replace_file(&copy, format!("{:#}", own.json()).as_bytes())
                .map_err(|error| format!("{}: {error}", copy.display()))?;
            tracing::warn!(
                "The group's state of {player} replaces this server's own, which is kept as {}.",
                copy.display()
            );
        }
        document::arriving(carried, own.as_ref()).map(Some).map_err(|why| format!("in the network's store: {why}"))
    }

    /// Brings the store up to date, and keeps or frees the lease.
    fn send(&self, visit: &Visit, state: &mut State, keep: bool) -> Outcome<()> {
        let Some(fence) = state.fence.filter(|_| state.is_unsent || !keep) else { return Ok(()) };
        let (claim, carried) =
            (self.claim(visit.player, &visit.name), state.carried.as_deref().filter(|_| state.is_unsent));
        let Written { is_latest, was_held } =
            self.store.run(|store| claim.write(store, [fence, state.saves], carried, keep))?;
        if !is_latest && state.is_unsent {
            tracing::warn!(
                "Another server has taken {} over, so what they did here since their last save is void.",
                visit.name
            );
        }
        if !was_held {
            visit.link.close(Close::text(ELSEWHERE));
        }
        (state.is_unsent, state.fence) = (false, state.fence.filter(|_| was_held && keep));
        Ok(())
    }

    /// Saves a player who has left, and frees their lease. It must run on the disk's thread.
    fn end_visit(&self, server: &Server, visit: &Arc<Visit>) -> Result<(), String> {
        if self.visit(visit.player).is_some_and(|current| Arc::ptr_eq(&current, visit)) {
            hylith_play::write_player(server, visit.player).map_err(|error| error.to_string())?;
            self.send(visit, &mut visit.state.lock(), false).map_err(|_| "the network's store cannot be reached")?;
            self.visits.lock().remove(&visit.player);
        }
        Ok(())
    }

    /// Ends a visit soon. If that fails, each beat tries again.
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
                let why = network.0.end_visit(&handle, visit).err().filter(|_| visit.state.lock().is_unsent)?;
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
        held.keys()
            .filter_map(|player| player.parse().ok())
            .try_for_each(|player| pulse().and_then(|()| self.free_stray(player, None)))
    }

    /// Gives up a player whom another server asks for.
    pub(crate) fn evict(&self, player: Uuid, fence: u64) {
        match self.visit(player) {
            Some(visit) if visit.state.lock().fence == Some(fence) => visit.link.close(Close::text(ELSEWHERE)),
            _ => _ = self.free_stray(player, Some(fence)),
        }
    }

    /// Frees a lease that has this server's name and no visit, with the save in this server's file if that is of it.
    fn free_stray(&self, player: Uuid, fence: Option<u64>) -> Outcome<()> {
        let claim = self.claim(player, "");
        // A visit is known before it takes its lease, so one that is read first and has none after is stray.
        let lease = self.store.run(|store| claim.read(store))?;
        let is_own = lease.holder.is_some_and(|holder| holder.server == self.options.name);
        if !is_own || fence.is_some_and(|fence| fence != lease.fence) || self.visit(player).is_some() {
            return Ok(());
        }
        let own = self.own_file(player).ok().flatten().and_then(|own| Some((Stamp::of(&own)?, own)));
        let own = own.filter(|(stamp, _)| stamp.fence == lease.fence && stamp.group == self.options.group);
        let (saves, carried) = own.map_or((0, None), |(stamp, own)| (stamp.saves, Some(document::carried(&own))));
        self.store.run(|store| claim.write(store, [lease.fence, saves], carried.as_deref(), false)).map(drop)
    }
}

impl PlayerStore for Node {
    fn load(&self, player: Uuid) -> Result<Option<PlayerDocument>, PlayerError> {
        self.visit(player)
            .and_then(|visit| visit.state.lock().document.clone())
            .map_or_else(|| self.own_file(player), |own| Ok(Some(own)))
    }

    /// It fails only if neither the file nor the store has the save.
    fn save(&self, player: Uuid, document: &PlayerDocument) -> Result<(), PlayerError> {
        let visit = self
            .visit(player)
            .ok_or_else(|| PlayerError::Other("in a network, only a player's own server saves them".into()))?;
        let mut state = visit.state.lock();
        let Some(fence) = state.fence else { return Ok(()) };
        let carried = Some(document::carried(document));
        (state.saves, state.is_unsent) = (state.saves + 1, state.is_unsent || carried != state.carried);
        (state.carried, state.document) = (carried, Some(document.clone()));
        let stamped = Stamp::new(&self.options.group, fence, state.saves).put_on(document);
        let written = self.disk.get().map_or(Ok(()), |disk| disk.save(player, &stamped));
        match (written, self.send(&visit, &mut state, true)) {
            (Err(error), Err(_)) => return Err(error),
            (Err(error), Ok(())) => {
                tracing::error!("What {} carries is saved, but not where they are: {error}", visit.name)
            }
            (Ok(()), _) => {}
        }
        Ok(())
    }
}
