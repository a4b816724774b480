//! A player's time on this server, from taking their lease to handing it back.
//!
//! [Saving](crate::saving) writes this server's own file first and then the store. While the store is unreachable the file is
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
use redis::Cmd;
use uuid::Uuid;

use crate::arrival::Arrival;
use crate::directory::HEARTBEAT_LIFETIME;
use crate::document::{self, Stamp};
use crate::lease::{self, Attempt, Holder, LeaseClient, Save, Written};
use crate::node::Node;
use crate::{Network, NetworkError, Outcome, unused_states};

/// What a player is told when another server takes their lease.
const ELSEWHERE: &str = "You have logged in on another server.";

pub(crate) struct PlayerSession {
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
    /// The number of the latest save in this session.
    pub(crate) last_save_number: u64,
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
    pub(crate) discarded_save: Option<PlayerDocument>,
}

pub(crate) struct Staged {
    pub(crate) number: u64,
    pub(crate) carried: String,
}

/// The server that a player has to wait for.
pub(crate) struct BlockingServer {
    pub(crate) server: String,
    pub(crate) fence: u64,
    /// It is down, and may have a later save of them than the store has.
    pub(crate) is_down: bool,
}

impl State {
    /// Notes that the staged save is committed.
    pub(crate) fn mark_committed(&mut self) {
        if let Some(Staged { number, carried }) = self.staged.take() {
            self.is_unsent |= self.carried.as_ref() != Some(&carried);
            (self.committed, self.carried) = (number, Some(carried));
        }
    }
}

impl PlayerSession {
    pub(crate) fn new(client: &Client, link: Link) -> Self {
        Self { player: client.uuid, name: client.name.clone(), link, is_over: false.into(), state: Mutex::default() }
    }
}

impl Node {
    pub(crate) fn lease_client<'a>(&'a self, player: Uuid, name: &'a str) -> LeaseClient<'a> {
        LeaseClient {
            player,
            name,
            group: &self.options.group,
            holder: Holder { server: self.options.name.clone(), run: self.run },
        }
    }

    pub(crate) fn own_file(&self, player: Uuid) -> Result<Option<PlayerDocument>, PlayerError> {
        self.disk.get().map_or(Ok(None), |disk| disk.load(player))
    }

    pub(crate) fn session(&self, player: Uuid) -> Option<Arc<PlayerSession>> {
        self.sessions.lock().get(&player).cloned()
    }

    pub(crate) fn all_sessions(&self) -> Vec<Arc<PlayerSession>> {
        self.sessions.lock().values().cloned().collect()
    }

    /// Tries once to take the lease and what the player carries.
    pub(crate) fn try_take_lease(&self, server: &Server, session: &PlayerSession) -> Outcome<Option<BlockingServer>> {
        // After an outage every heartbeat has expired, so running servers are given time to renew theirs.
        let may_take_from_dead_server = self.membership()?.since.elapsed() >= HEARTBEAT_LIFETIME;
        let mut state = session.state.lock();
        if session.is_over.load(SeqCst) {
            return Err(NetworkError::Unavailable);
        }
        let lease_client = self.lease_client(session.player, &session.name);
        let taken = match self.store.run(|store| lease_client.take(store, may_take_from_dead_server))? {
            Attempt::Held { fence, by } => return Ok(Some(BlockingServer { server: by, fence, is_down: false })),
            Attempt::InDoubt { fence, by } => return Ok(Some(BlockingServer { server: by, fence, is_down: true })),
            Attempt::Taken(taken) => taken,
        };
        state.fence = Some(taken.fence);
        let arrival = self.arrive(server, session.player, &taken).map_err(|why| {
            tracing::error!("{} cannot join, and what is saved of them is left as it is: {why}", session.name);
            NetworkError::Refused("Your saved player cannot be read. The server's log tells its operator why.".into())
        })?;
        match arrival {
            Arrival::New => self.store.run(|store| lease_client.set_newly_created(store, true))?,
            Arrival::Group(document) => {
                (state.carried, state.document) = (Some(document::carried(&document)), Some(document));
            }
            Arrival::Own(document) => {
                (state.carried, state.document) = (Some(document::carried(&document)), Some(document));
                state.is_unsent = true;
                self.send(session, &mut state, true)?;
                self.store.run(|store| lease_client.set_newly_created(store, false))?;
            }
        }
        Ok(None)
    }

    /// Brings the store up to date, and keeps or frees the lease.
    pub(crate) fn send(&self, session: &PlayerSession, state: &mut State, keep: bool) -> Outcome<()> {
        self.send_all(vec![(session, state)], keep)
    }

    /// The same for many players, in one pipeline.
    pub(crate) fn send_all(&self, mut players: Vec<(&PlayerSession, &mut State)>, keep: bool) -> Outcome<()> {
        players.retain(|(_, state)| state.fence.is_some() && (state.is_unsent || !keep));
        if players.is_empty() {
            return Ok(());
        }
        let mut saves = Vec::new();
        for (session, state) in &players {
            let save = Save {
                save_id: [state.fence.unwrap_or_default(), state.committed],
                carried: if state.is_unsent { state.carried.as_deref() } else { None },
                is_latest_on_server: state.staged.is_none(),
                keeps_lease: keep,
            };
            saves.push((self.lease_client(session.player, &session.name), save));
        }
        let written = self.store.run(|store| lease::write_all(store, &saves))?;
        for ((session, state), Written { is_latest, was_held }) in players.into_iter().zip(written) {
            if !is_latest && state.is_unsent {
                state.discarded_save.clone_from(&state.document);
            }
            if !was_held {
                session.link.close(Close::text(ELSEWHERE));
            }
            state.is_unsent = false;
            if !was_held || !keep {
                state.fence = None;
            }
        }
        Ok(())
    }

    /// Frees the lease of a player who has left, once their last state is committed here. It must run on the disk's
    /// thread, so that no save is halfway.
    pub(crate) fn end_session(&self, server: &Server, session: &Arc<PlayerSession>) -> Result<(), &'static str> {
        if !self.session(session.player).is_some_and(|current| Arc::ptr_eq(&current, session)) {
            return Ok(());
        }
        let mut state = session.state.lock();
        if hylith_play::awaits_saving(server, session.player) || state.staged.is_some() {
            return Err("their last save is not committed");
        }
        self.send(session, &mut state, false).map_err(|_| "the network's store cannot be reached")?;
        if let Some(discarded_save) = state.discarded_save.take() {
            let why = "Another server took over while this one was cut off, so what was done here is void";
            if let Err(error) = unused_states::keep(server, &self.options.group, session.player, &discarded_save, why) {
                tracing::error!("{why} for {}, and it cannot be kept: {error}", session.name);
            }
        }
        drop(state);
        self.sessions.lock().remove(&session.player);
        Ok(())
    }

    /// Ends a session soon. If that is not possible yet, each commit and each heartbeat tries again.
    pub(crate) fn end_session_soon(self: &Arc<Self>, server: &Server, session: Arc<PlayerSession>) {
        let (node, handle) = (self.clone(), server.clone());
        server.workers().write(move || _ = node.end_session(&handle, &session));
    }

    /// Gives a line for each player of whom the store lacks the latest.
    pub(crate) fn end_all_sessions(&self, server: &Server) -> Vec<String> {
        let (handle, (done, failures)) = (server.clone(), Promise::pair());
        let Some(network) = server.shared::<Network>() else { return Vec::new() };
        server.workers().write(move || {
            let end = |session: &Arc<PlayerSession>| {
                session.is_over.store(true, SeqCst);
                let why = network.0.end_session(&handle, session).err()?;
                // A save that failed on this server too has been reported already.
                if !session.state.lock().is_unsent {
                    return None;
                }
                Some(format!(
                    "{} is saved on this server only, since {why}. Start it again before they play on another",
                    session.name
                ))
            };
            done.resolve(network.0.all_sessions().iter().filter_map(end).collect());
        });
        failures.wait().unwrap_or_default()
    }

    pub(crate) fn disconnect_everyone(&self, why: &str) {
        self.all_sessions().iter().for_each(|session| session.link.close(Close::text(why)));
    }

    /// Retries the writes that have failed. `keep_alive` keeps the heartbeat going meanwhile.
    pub(crate) fn catch_up(self: &Arc<Self>, server: &Server, mut keep_alive: impl FnMut() -> Outcome<()>) {
        for session in self.all_sessions() {
            if keep_alive().is_err() {
                return;
            }
            if session.is_over.load(SeqCst) {
                self.end_session_soon(server, session);
            } else if let Some(mut state) = session.state.try_lock() {
                _ = self.send(&session, &mut state, true);
            }
        }
    }

    /// Resynchronises with a store that this server was cut off from, and that may have lost its last writes.
    pub(crate) fn resume(&self, server: &Server, mut keep_alive: impl FnMut() -> Outcome<()>) -> Outcome<()> {
        for session in self.all_sessions() {
            keep_alive()?;
            let mut state = session.state.lock();
            state.is_unsent = true;
            self.send(&session, &mut state, true)?;
            drop(state);
            if let Some(ban) = self.ban_of(session.player)? {
                server.kick(session.player, &ban.text());
            }
        }
        let held: HashMap<String, String> = self.store.query(&Cmd::hgetall(lease::held_by(&self.options.name)))?;
        let marked = self.store.run(|store| lease::marked_by(store, &self.options))?;
        for player in held.keys().filter_map(|player| player.parse().ok()).chain(marked) {
            keep_alive()?;
            self.release_orphaned_lease(player)?;
        }
        Ok(())
    }

    /// Gives up a player whom another server asks for.
    pub(crate) fn evict(&self, player: Uuid, fence: u64) {
        match self.session(player) {
            Some(session) if session.state.lock().fence == Some(fence) => session.link.close(Close::text(ELSEWHERE)),
            _ => _ = self.release_orphaned_lease(player),
        }
    }

    /// Settles a lease or a mark that has this server's name and no session. This server's file of the player is sent if
    /// it is of the group's latest session.
    fn release_orphaned_lease(&self, player: Uuid) -> Outcome<()> {
        let lease_client = self.lease_client(player, "");
        // A session is registered before it takes its lease. So if the lease was read first and there is no session
        // now, the lease is orphaned.
        let Some(fence) = self.store.run(|store| lease_client.own_fence(store))? else { return Ok(()) };
        if self.session(player).is_some() {
            return Ok(());
        }
        let own = self.own_file(player).ok().flatten().and_then(|own| Some((Stamp::of(&own)?, own)));
        let own = own.filter(|(stamp, _)| stamp.fence == fence && stamp.group == self.options.group);
        let (saves, carried) = own.map_or((0, None), |(stamp, own)| (stamp.saves, Some(document::carried(&own))));
        let save = Save {
            save_id: [fence, saves],
            carried: carried.as_deref(),
            is_latest_on_server: true,
            keeps_lease: false,
        };
        self.store.run(|store| lease::write_all(store, &[(lease_client, save)])).map(drop)
    }
}
