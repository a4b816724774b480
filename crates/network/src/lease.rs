//! Leases, which make sure that only one server at a time owns a player.
//!
//! A server takes a player's lease when they join, and releases it once their last save is in the store. The lease is
//! valid for as long as its holder's heartbeat. Each change is made only if the lease is still as it was read, so of
//! two that overlap only one is made.
//!
//! Each new lease has a higher *fence*, a fencing token. The store accepts a save only if the group has seen no later
//! save and no higher fence. So a server that was cut off and has lost the lease cannot overwrite newer data.
//!
//! A server that is down may have a later save of a player than the store has: if it was [saving](crate::saving) them,
//! or has been silent since the store was unreachable. Such a player is *in doubt*, and no other server of that group
//! takes them until theirs is back.

use std::collections::BTreeMap;
use std::time::Duration;

use redis::{Cmd, Pipeline, RedisResult};
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use crate::connection::Connection;
use crate::store::{key, millis, parse};
use crate::{Options, directory};

/// Identifies a save: the fence of its lease, and its number under that lease. Later saves compare as greater.
pub(crate) type SaveId = [u64; 2];

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Lease {
    pub(crate) fence: u64,
    pub(crate) holder: Option<Holder>,
    /// The latest save that the store has for each group.
    groups: BTreeMap<String, SaveId>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Holder {
    pub(crate) server: String,
    pub(crate) run: Uuid,
}

/// Reads and changes one player's lease on behalf of one server.
pub(crate) struct LeaseClient<'a> {
    pub(crate) player: Uuid,
    pub(crate) name: &'a str,
    pub(crate) group: &'a str,
    pub(crate) holder: Holder,
}

pub(crate) enum Attempt {
    Taken(Taken),
    /// A server that is alive has to let go first.
    Held {
        fence: u64,
        by: String,
    },
    /// A server that is down has to come back first.
    InDoubt {
        fence: u64,
        by: String,
    },
}

pub(crate) struct Taken {
    pub(crate) fence: u64,
    pub(crate) carried: Option<String>,
    /// Which save `carried` is.
    pub(crate) carried_save_id: Option<SaveId>,
    /// How long ago a server of the group made this player as a new player, unless a real file has replaced that since.
    pub(crate) created_ago: Option<Duration>,
}

/// A save that is committed on its server.
pub(crate) struct Save<'a> {
    pub(crate) save_id: SaveId,
    /// `None` if the store has it already.
    pub(crate) carried: Option<&'a str>,
    /// No later save is under way, so the player is no longer in doubt.
    pub(crate) is_latest_on_server: bool,
    /// The server goes on holding the player.
    pub(crate) keeps_lease: bool,
}

/// Why a player is in doubt: which server is saving them, and under which fence.
#[derive(Serialize, Deserialize)]
struct PendingSave {
    server: String,
    fence: u64,
}

pub(crate) struct Written {
    /// The store had no later save, and so has taken this one.
    pub(crate) is_latest: bool,
    /// This server still held the lease.
    pub(crate) was_held: bool,
}

/// A hash of the names of the players whom a server holds, by UUID.
pub(crate) fn held_by(server: &str) -> String {
    key(format_args!("held:{server}"))
}

/// A hash of the [`PendingSave`] about each player who is in doubt in a group, by UUID.
fn pending_saves(group: &str) -> String {
    key(format_args!("saving:{group}"))
}

/// A set of the servers that have not been heard of since the store was last unreachable.
pub(crate) fn silent_since_outage() -> String {
    key("unheard")
}

/// Puts players, each with their fence, in doubt until their next save is written.
pub(crate) fn mark_as_being_saved(store: &Connection, own: &Options, players: &[(Uuid, u64)]) -> RedisResult<()> {
    let pending_save = |fence| json!(PendingSave { server: own.name.clone(), fence }).to_string();
    let fields: Vec<_> = players.iter().map(|&(player, fence)| (player.to_string(), pending_save(fence))).collect();
    store.query(redis::cmd("HSET").arg(pending_saves(&own.group)).arg(&fields))
}

/// The players who are in doubt on account of this server.
pub(crate) fn marked_by(store: &Connection, own: &Options) -> RedisResult<Vec<Uuid>> {
    let mut players = Vec::new();
    for (player, pending_save) in store.query::<BTreeMap<String, String>>(&Cmd::hgetall(pending_saves(&own.group)))? {
        if parse::<PendingSave>(Some(pending_save))?.is_some_and(|pending_save| pending_save.server == own.name) {
            players.extend(player.parse::<Uuid>());
        }
    }
    Ok(players)
}

/// Called by a server that has missed the store. The others may have missed it too, and have saved their players
/// without marking them. Each that is alive takes itself off the list with its next heartbeat.
pub(crate) fn note_outage(store: &Connection) -> RedisResult<()> {
    store.query(&Cmd::sunionstore(silent_since_outage(), &[silent_since_outage(), key("servers")]))
}

/// Stores each player's save, and keeps or frees their lease. However many there are, that takes two round trips.
pub(crate) fn write_all(store: &Connection, saves: &[(LeaseClient<'_>, Save<'_>)]) -> RedisResult<Vec<Written>> {
    let leases: Vec<_> = saves.iter().map(|(client, _)| client.lease()).collect();
    let written = store.update_all(&leases, |index, lease, writes| {
        let (client, save) = &saves[index];
        Ok(client.plan_write(Lease::parse(lease)?, save, writes))
    })?;
    Ok(written.into_iter().map(|(written, _)| written).collect())
}

impl Lease {
    fn parse(stored: Option<String>) -> RedisResult<Self> {
        Ok(parse(stored)?.unwrap_or_default())
    }

    /// The group of the server that took the lease last.
    fn latest_group(&self) -> Option<&str> {
        self.groups.iter().find(|(_, save_id)| save_id[0] == self.fence).map(|(group, _)| group.as_str())
    }
}

impl LeaseClient<'_> {
    fn lease(&self) -> String {
        key(format_args!("lease:{}", self.player))
    }

    fn carried(&self) -> String {
        key(format_args!("player:{}:{}", self.group, self.player))
    }

    pub(crate) fn read(&self, store: &Connection) -> RedisResult<Lease> {
        Lease::parse(store.query(&Cmd::get(self.lease()))?)
    }

    pub(crate) fn read_carried(&self, store: &Connection) -> RedisResult<Option<String>> {
        store.query(&Cmd::get(self.carried()))
    }

    /// The fence under which this server holds the player, or has left them in doubt.
    pub(crate) fn own_fence(&self, store: &Connection) -> RedisResult<Option<u64>> {
        let lease = self.read(store)?;
        if lease.holder.as_ref().is_some_and(|holder| holder.server == self.holder.server) {
            return Ok(Some(lease.fence));
        }
        Ok(self
            .pending_save(store, &lease)?
            .filter(|pending_save| pending_save.server == self.holder.server)
            .map(|pending_save| pending_save.fence))
    }

    /// Takes the lease if it is free or this server's own, and with `may_take_from_dead_server` also if its holder has no heartbeat.
    pub(crate) fn take(&self, store: &Connection, may_take_from_dead_server: bool) -> RedisResult<Attempt> {
        let (mut attempt, answers) = store.update_and_read(&self.lease(), |lease, writes| {
            self.plan_take(store, Lease::parse(lease)?, may_take_from_dead_server, writes)
        })?;
        if let (Attempt::Taken(taken), [carried, created_at, ..]) = (&mut attempt, &answers[..]) {
            taken.carried = redis::from_redis_value_ref(carried)?;
            if let Some(created_at) = redis::from_redis_value_ref::<Option<u64>>(created_at)? {
                let now = millis(store.query(&redis::cmd("TIME"))?);
                taken.created_ago = Some(Duration::from_millis(now.saturating_sub(created_at)));
            }
        }
        Ok(attempt)
    }

    /// The first two commands that it adds read what is still missing in the [`Taken`].
    fn plan_take(
        &self,
        store: &Connection,
        mut lease: Lease,
        may_take_from_dead_server: bool,
        pipe: &mut Pipeline,
    ) -> RedisResult<Attempt> {
        if let Some(Holder { server, run }) = lease.holder.clone().filter(|other| other.server != self.holder.server) {
            let fence = lease.fence;
            if !may_take_from_dead_server || directory::run_of(store, &server)? == Some(run) {
                return Ok(Attempt::Held { fence, by: server });
            }
            if store.query(&Cmd::sismember(silent_since_outage(), &server))? {
                // Another group has another inventory, so it may take them. The doubt must then outlast the lease.
                let (group, doubt) = (lease.latest_group().unwrap_or(self.group), json!(PendingSave { server, fence }));
                store.query::<()>(&Cmd::hset(pending_saves(group), self.player.to_string(), doubt.to_string()))?;
            }
        }
        if let Some(PendingSave { server, fence }) =
            self.pending_save(store, &lease)?.filter(|pending_save| pending_save.server != self.holder.server)
        {
            return Ok(match directory::run_of(store, &server)? {
                Some(_) => Attempt::Held { fence, by: server },
                None => Attempt::InDoubt { fence, by: server },
            });
        }
        let (before, now) = (lease.holder.replace(self.holder.clone()), millis(store.query(&redis::cmd("TIME"))?));
        let carried_save_id = self.raise_fence(&mut lease, now);
        let fence = lease.fence;
        pipe.get(self.carried()).hget(self.newly_created(), self.player.to_string());
        self.replace(pipe, before, lease);
        pipe.hset(key("names"), self.name.to_lowercase(), self.player.to_string());
        pipe.hdel(pending_saves(self.group), self.player.to_string());
        Ok(Attempt::Taken(Taken { fence, carried: None, carried_save_id, created_ago: None }))
    }

    fn plan_write(&self, mut lease: Lease, save: &Save<'_>, pipe: &mut Pipeline) -> Written {
        let (before, fence) = (lease.holder.clone(), save.save_id[0]);
        let last = lease.groups.get(self.group).copied().unwrap_or_default();
        let is_latest = last <= save.save_id;
        if is_latest {
            lease.groups.insert(self.group.into(), save.save_id);
            if let Some(carried) = save.carried {
                pipe.set(self.carried(), carried);
            }
        }
        if save.is_latest_on_server && last[0] <= fence {
            pipe.hdel(pending_saves(self.group), self.player.to_string());
        }
        // A lower fence means that the store has lost writes.
        let was_held = lease.fence < fence || lease.fence == fence && before.is_some();
        if was_held {
            (lease.fence, lease.holder) = (fence, if save.keeps_lease { Some(self.holder.clone()) } else { None });
        }
        self.replace(pipe, before, lease);
        Written { is_latest, was_held }
    }

    /// Records whether the group's state of the player is one that a server has made as a new player.
    pub(crate) fn set_newly_created(&self, store: &Connection, is_newly_created: bool) -> RedisResult<()> {
        if is_newly_created {
            let now = millis(store.query(&redis::cmd("TIME"))?);
            store.query(&Cmd::hset(self.newly_created(), self.player.to_string(), now))
        } else {
            store.query(&Cmd::hdel(self.newly_created(), self.player.to_string()))
        }
    }

    /// Replaces what the player carries, unless a server holds them or it is no longer `expected`.
    pub(crate) fn swap(&self, store: &Connection, expected: Option<&str>, carried: &str) -> RedisResult<bool> {
        store.update(&self.lease(), |lease, pipe| {
            let mut lease = Lease::parse(lease)?;
            if lease.holder.is_some() || self.read_carried(store)?.as_deref() != expected {
                return Ok(false);
            }
            self.raise_fence(&mut lease, millis(store.query(&redis::cmd("TIME"))?));
            self.replace(pipe, None, lease);
            pipe.set(self.carried(), carried).hdel(self.newly_created(), self.player.to_string());
            Ok(true)
        })
    }

    /// Ends any doubt about the player, and takes their lease from a server that is down.
    pub(crate) fn release(&self, store: &Connection) -> RedisResult<()> {
        store.update(&self.lease(), |lease, pipe| {
            let mut lease = Lease::parse(lease)?;
            let before = lease.holder.clone();
            if let Some(holder) = &before
                && directory::run_of(store, &holder.server)?.is_none()
            {
                lease.holder = None;
            }
            self.replace(pipe, before, lease);
            pipe.hdel(pending_saves(self.group), self.player.to_string());
            Ok(())
        })
    }

    /// A hash of the time at which each player was made as a new player, by UUID.
    fn newly_created(&self) -> String {
        key(format_args!("made:{}", self.group))
    }

    /// A doubt counts only until the group has a later fence.
    fn pending_save(&self, store: &Connection, lease: &Lease) -> RedisResult<Option<PendingSave>> {
        let pending_save =
            parse::<PendingSave>(store.query(&Cmd::hget(pending_saves(self.group), self.player.to_string()))?)?;
        Ok(pending_save.filter(|pending_save| {
            lease.groups.get(self.group).is_some_and(|save_id| save_id[0] == pending_save.fence)
        }))
    }

    /// Begins a new fence for the group, and returns the id of its last save.
    fn raise_fence(&self, lease: &mut Lease, now: u64) -> Option<SaveId> {
        // The clock keeps fences rising even if the store has lost the last one.
        lease.fence = (lease.fence + 1).max(now);
        lease.groups.insert(self.group.into(), [lease.fence, 0])
    }

    fn replace(&self, pipe: &mut Pipeline, before: Option<Holder>, lease: Lease) {
        let (from, to) = (before.as_ref().map(|old| &old.server), lease.holder.as_ref().map(|new| &new.server));
        if from != to {
            if let Some(server) = from {
                pipe.hdel(held_by(server), self.player.to_string());
            }
            if let Some(server) = to {
                pipe.hset(held_by(server), self.player.to_string(), self.name);
            }
        }
        pipe.set(self.lease(), json!(lease).to_string());
    }
}
