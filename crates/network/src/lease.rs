//! Who owns a player, as the store has it.
//!
//! Each change watches the player's lease and rewrites it, so that of two which overlap only one is made. A lease
//! holds for as long as its holder's heartbeat. Each new one has a higher fence. A save is stored unless the same
//! group has seen a later one, or a later fence, since.

use std::collections::BTreeMap;

use redis::{Commands, Connection, RedisResult};
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use crate::directory;
use crate::store::{key, millis, parse};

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
    Taken { fence: u64, carried: Option<String>, as_of: Option<Mark> },
    Held { fence: u64, by: String },
}

pub(crate) struct Written {
    pub(crate) is_latest: bool,
    pub(crate) was_held: bool,
}

/// A hash of the names of the players whom a server holds, by UUID.
pub(crate) fn held_by(server: &str) -> String {
    key(format_args!("held:{server}"))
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

    /// Takes the lease if it is free or this server's own, and with `from_the_dead` also if its holder has no heartbeat.
    pub(crate) fn take(&self, store: &mut Connection, from_the_dead: bool) -> RedisResult<Attempt> {
        redis::transaction(store, &[self.lease()], |store, pipe| {
            let Lease { fence, holder, mut groups } = self.read(store)?;
            if let Some(Holder { server, run }) = holder.clone().filter(|other| other.server != self.holder.server)
                && (!from_the_dead || directory::run_of(store, &server)? == Some(run))
            {
                return Ok(Some(Attempt::Held { fence, by: server }));
            }
            // The clock keeps fences rising even if the store has lost the last one.
            let fence = (fence + 1).max(millis(redis::cmd("TIME").query(store)?));
            let as_of = groups.insert(self.group.into(), [fence, 0]);
            self.replace(pipe, holder, Lease { fence, holder: Some(self.holder.clone()), groups });
            pipe.hset(key("names"), self.name.to_lowercase(), self.player.to_string()).ignore();
            let done: Option<(Option<String>,)> = pipe.get(self.carried()).query(store)?;
            Ok(done.map(|(carried,)| Attempt::Taken { fence, carried, as_of }))
        })
    }

    /// Stores a save, and keeps or frees the lease.
    pub(crate) fn write(
        &self,
        store: &mut Connection,
        mark: Mark,
        carried: Option<&str>,
        keep: bool,
    ) -> RedisResult<Written> {
        redis::transaction(store, &[self.lease()], |store, pipe| {
            let mut lease = self.read(store)?;
            let (before, fence) = (lease.holder.clone(), mark[0]);
            let is_latest = lease.groups.get(self.group).is_none_or(|last| *last <= mark);
            if is_latest {
                lease.groups.insert(self.group.into(), mark);
                carried.iter().for_each(|carried| _ = pipe.set(self.carried(), carried).ignore());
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
