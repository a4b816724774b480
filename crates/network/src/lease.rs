//! Who owns a player, as the store has it.
//!
//! Each change watches the player's lease and rewrites it, so that of two which overlap only one is made. A lease
//! holds for as long as its holder's heartbeat. Each new one has a higher fence. A save is stored unless the same
//! group has seen a later one, or a later fence, since.
//!
//! A server that is down may have a later save of a player than the store has. Such a player is *in doubt*, and no other
//! server of that group takes them until theirs is back. That is so if the server was [saving](crate::saving) them, or
//! has not been heard of since the store was away.

use std::collections::BTreeMap;
use std::time::Duration;

use redis::{Commands, Connection, RedisResult};
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use crate::store::{key, millis, parse};
use crate::{Options, directory};

/// A fence, and the number of a save under it.
pub(crate) type Mark = [u64; 2];

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Lease {
    pub(crate) fence: u64,
    pub(crate) holder: Option<Holder>,
    /// How far what the player carries in each group has come.
    groups: BTreeMap<String, Mark>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Holder {
    pub(crate) server: String,
    pub(crate) run: Uuid,
}

/// One server's dealings with one player.
pub(crate) struct Claim<'a> {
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
    pub(crate) as_of: Option<Mark>,
    /// How long ago a server of the group made this player from nothing, unless a real file has replaced that since.
    pub(crate) made_ago: Option<Duration>,
}

/// A save that is committed on its server.
pub(crate) struct Save<'a> {
    pub(crate) mark: Mark,
    /// `None` if the store has it already.
    pub(crate) carried: Option<&'a str>,
    /// No later save is under way, so the player is no longer in doubt.
    pub(crate) is_last_known: bool,
}

/// Why a player is in doubt: which server is saving them, and under which fence.
#[derive(Serialize, Deserialize)]
struct Doubt {
    server: String,
    fence: u64,
}

pub(crate) struct Written {
    pub(crate) is_latest: bool,
    pub(crate) was_held: bool,
}

/// A hash of the names of the players whom a server holds, by UUID.
pub(crate) fn held_by(server: &str) -> String {
    key(format_args!("held:{server}"))
}

/// A hash of the [`Doubt`] about each player who is in doubt in a group, by UUID.
fn doubts(group: &str) -> String {
    key(format_args!("saving:{group}"))
}

/// A set of the servers that have not been heard of since the store was last away.
pub(crate) fn unheard() -> String {
    key("unheard")
}

/// Puts players, each with their fence, in doubt until their next save is written.
pub(crate) fn mark_as_being_saved(store: &mut Connection, own: &Options, players: &[(Uuid, u64)]) -> RedisResult<()> {
    let doubt = |fence| json!(Doubt { server: own.name.clone(), fence }).to_string();
    let fields: Vec<_> = players.iter().map(|&(player, fence)| (player.to_string(), doubt(fence))).collect();
    store.hset_multiple(doubts(&own.group), &fields)
}

/// The players who are in doubt on account of this server.
pub(crate) fn marked_by(store: &mut Connection, own: &Options) -> RedisResult<Vec<Uuid>> {
    let mut players = Vec::new();
    for (player, doubt) in store.hgetall::<_, BTreeMap<String, String>>(doubts(&own.group))? {
        if parse::<Doubt>(Some(doubt))?.is_some_and(|doubt| doubt.server == own.name) {
            players.extend(player.parse::<Uuid>());
        }
    }
    Ok(players)
}

/// Called by a server that has missed the store. The others may have missed it too, and have saved their players
/// without marking them. Each that is alive takes itself off the list with its next heartbeat.
pub(crate) fn note_outage(store: &mut Connection) -> RedisResult<()> {
    store.sunionstore(unheard(), &[unheard(), key("servers")])
}

impl Lease {
    /// The group of the server that took the lease last.
    fn latest_group(&self) -> Option<&str> {
        self.groups.iter().find(|(_, mark)| mark[0] == self.fence).map(|(group, _)| group.as_str())
    }
}

impl Claim<'_> {
    fn lease(&self) -> String {
        key(format_args!("lease:{}", self.player))
    }

    fn carried(&self) -> String {
        key(format_args!("player:{}:{}", self.group, self.player))
    }

    pub(crate) fn read(&self, store: &mut Connection) -> RedisResult<Lease> {
        Ok(parse(store.get(self.lease())?)?.unwrap_or_default())
    }

    pub(crate) fn read_carried(&self, store: &mut Connection) -> RedisResult<Option<String>> {
        store.get(self.carried())
    }

    /// The fence under which this server holds the player, or has left them in doubt.
    pub(crate) fn own_fence(&self, store: &mut Connection) -> RedisResult<Option<u64>> {
        let lease = self.read(store)?;
        if lease.holder.as_ref().is_some_and(|holder| holder.server == self.holder.server) {
            return Ok(Some(lease.fence));
        }
        Ok(self.doubt(store, &lease)?.filter(|doubt| doubt.server == self.holder.server).map(|doubt| doubt.fence))
    }

    /// Takes the lease if it is free or this server's own, and with `from_the_dead` also if its holder has no heartbeat.
    pub(crate) fn take(&self, store: &mut Connection, from_the_dead: bool) -> RedisResult<Attempt> {
        redis::transaction(store, &[self.lease()], |store, pipe| {
            let mut lease = self.read(store)?;
            if let Some(Holder { server, run }) =
                lease.holder.clone().filter(|other| other.server != self.holder.server)
            {
                let fence = lease.fence;
                if !from_the_dead || directory::run_of(store, &server)? == Some(run) {
                    return Ok(Some(Attempt::Held { fence, by: server }));
                }
                if store.sismember(unheard(), &server)? {
                    // Another group has another inventory, so it may take them. The doubt must then outlast the lease.
                    let group = lease.latest_group().unwrap_or(self.group);
                    let () = store.hset(
                        doubts(group),
                        self.player.to_string(),
                        json!(Doubt { server, fence }).to_string(),
                    )?;
                }
            }
            if let Some(Doubt { server, fence }) =
                self.doubt(store, &lease)?.filter(|doubt| doubt.server != self.holder.server)
            {
                return Ok(Some(match directory::run_of(store, &server)? {
                    Some(_) => Attempt::Held { fence, by: server },
                    None => Attempt::InDoubt { fence, by: server },
                }));
            }
            let (before, now) = (lease.holder.replace(self.holder.clone()), millis(redis::cmd("TIME").query(store)?));
            let as_of = self.raise_fence(&mut lease, now);
            let fence = lease.fence;
            self.replace(pipe, before, lease);
            pipe.hset(key("names"), self.name.to_lowercase(), self.player.to_string()).ignore();
            pipe.hdel(doubts(self.group), self.player.to_string()).ignore();
            pipe.get(self.carried()).hget(self.made(), self.player.to_string());
            let done: Option<(Option<String>, Option<u64>)> = pipe.query(store)?;
            Ok(done.map(|(carried, made)| {
                let made_ago = made.map(|made| Duration::from_millis(now.saturating_sub(made)));
                Attempt::Taken(Taken { fence, carried, as_of, made_ago })
            }))
        })
    }

    /// Stores a save, and keeps or frees the lease.
    pub(crate) fn write(&self, store: &mut Connection, save: &Save<'_>, keep: bool) -> RedisResult<Written> {
        redis::transaction(store, &[self.lease()], |store, pipe| {
            let mut lease = self.read(store)?;
            let (before, fence) = (lease.holder.clone(), save.mark[0]);
            let last = lease.groups.get(self.group).copied().unwrap_or_default();
            let is_latest = last <= save.mark;
            if is_latest {
                lease.groups.insert(self.group.into(), save.mark);
                if let Some(carried) = save.carried {
                    pipe.set(self.carried(), carried).ignore();
                }
            }
            if save.is_last_known && last[0] <= fence {
                pipe.hdel(doubts(self.group), self.player.to_string()).ignore();
            }
            // A lower fence means that the store has lost writes.
            let was_held = lease.fence < fence || lease.fence == fence && before.is_some();
            if was_held {
                (lease.fence, lease.holder) = (fence, keep.then(|| self.holder.clone()));
            }
            self.replace(pipe, before, lease);
            Ok(pipe.query::<Option<()>>(store)?.map(|()| Written { is_latest, was_held }))
        })
    }

    /// Records whether the group's state of the player is one that a server has made from nothing.
    pub(crate) fn set_made(&self, store: &mut Connection, is_made: bool) -> RedisResult<()> {
        if is_made {
            let now = millis(redis::cmd("TIME").query(store)?);
            store.hset(self.made(), self.player.to_string(), now)
        } else {
            store.hdel(self.made(), self.player.to_string())
        }
    }

    /// Replaces what the player carries, unless a server holds them or it is no longer `expected`.
    pub(crate) fn swap(&self, store: &mut Connection, expected: Option<&str>, carried: &str) -> RedisResult<bool> {
        redis::transaction(store, &[self.lease()], |store, pipe| {
            let mut lease = self.read(store)?;
            if lease.holder.is_some() || self.read_carried(store)?.as_deref() != expected {
                return Ok(Some(false));
            }
            self.raise_fence(&mut lease, millis(redis::cmd("TIME").query(store)?));
            self.replace(pipe, None, lease);
            pipe.set(self.carried(), carried).ignore().hdel(self.made(), self.player.to_string()).ignore();
            Ok(pipe.query::<Option<()>>(store)?.map(|()| true))
        })
    }

    /// Ends any doubt about the player, and takes their lease from a server that is down.
    pub(crate) fn release(&self, store: &mut Connection) -> RedisResult<()> {
        redis::transaction(store, &[self.lease()], |store, pipe| {
            let mut lease = self.read(store)?;
            let before = lease.holder.clone();
            if let Some(holder) = &before
                && directory::run_of(store, &holder.server)?.is_none()
            {
                lease.holder = None;
            }
            self.replace(pipe, before, lease);
            pipe.hdel(doubts(self.group), self.player.to_string()).ignore().query(store)
        })
    }

    /// A hash of the time at which each player was made from nothing, by UUID.
    fn made(&self) -> String {
        key(format_args!("made:{}", self.group))
    }

    /// A doubt counts only until the group has a later fence.
    fn doubt(&self, store: &mut Connection, lease: &Lease) -> RedisResult<Option<Doubt>> {
        let doubt = parse::<Doubt>(store.hget(doubts(self.group), self.player.to_string())?)?;
        Ok(doubt.filter(|doubt| lease.groups.get(self.group).is_some_and(|mark| mark[0] == doubt.fence)))
    }

    /// Begins a new fence for the group, and gives the mark of its last save.
    fn raise_fence(&self, lease: &mut Lease, now: u64) -> Option<Mark> {
        // The clock keeps fences rising even if the store has lost the last one.
        lease.fence = (lease.fence + 1).max(now);
        lease.groups.insert(self.group.into(), [lease.fence, 0])
    }

    fn replace(&self, pipe: &mut redis::Pipeline, before: Option<Holder>, lease: Lease) {
        let (from, to) = (before.as_ref().map(|old| &old.server), lease.holder.as_ref().map(|new| &new.server));
        if from != to {
            from.into_iter().for_each(|server| _ = pipe.hdel(held_by(server), self.player.to_string()).ignore());
            to.into_iter()
                .for_each(|server| _ = pipe.hset(held_by(server), self.player.to_string(), self.name).ignore());
        }
        pipe.set(self.lease(), json!(lease).to_string()).ignore();
    }
}
