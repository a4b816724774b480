//! Who owns a player, as the store has it.
//!
//! Each change watches the player's lease and rewrites it, so that of two which overlap only one is made. A lease
//! holds for as long as its holder's heartbeat. Each new one has a higher fence, and a write under a lower fence, or
//! an older write under the same one, changes nothing.

use redis::{Commands, Connection, RedisResult};
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use crate::directory;
use crate::store::{key, millis, parse};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Lease {
    pub(crate) fence: u64,
    /// The number of the last save under this fence.
    pub(crate) saves: u64,
    pub(crate) holder: Option<Holder>,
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
    Taken { fence: u64, carried: Option<String> },
    Held { fence: u64, by: String },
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
            let Lease { fence, holder, .. } = self.read(store)?;
            if let Some(Holder { server, run }) = holder.clone().filter(|other| other.server != self.holder.server)
                && (!from_the_dead || directory::run_of(store, &server)? == Some(run))
            {
                return Ok(Some(Attempt::Held { fence, by: server }));
            }
            // The clock keeps fences rising even if the store has lost the last one.
            let fence = (fence + 1).max(millis(redis::cmd("TIME").query(store)?));
            self.replace(pipe, holder, Lease { fence, saves: 0, holder: Some(self.holder.clone()) });
            pipe.hset(key("names"), self.name.to_lowercase(), self.player.to_string()).ignore();
            let done: Option<(Option<String>,)> = pipe.get(self.carried()).query(store)?;
            Ok(done.map(|(carried,)| Attempt::Taken { fence, carried }))
        })
    }

    /// Stores save number `saves`, and keeps or frees the lease. It tells whether the fence still held.
    pub(crate) fn write(
        &self,
        store: &mut Connection,
        [fence, saves]: [u64; 2],
        carried: Option<&str>,
        keep: bool,
    ) -> RedisResult<bool> {
        redis::transaction(store, &[self.lease()], |store, pipe| {
            let stored = self.read(store)?;
            if stored.fence > fence || stored.fence == fence && stored.holder.is_none() {
                return Ok(Some(stored.fence == fence && !keep));
            }
            let earlier = if stored.fence == fence { stored.saves } else { 0 };
            if let Some(carried) = carried.filter(|_| saves >= earlier) {
                pipe.set(self.carried(), carried).ignore();
            }
            let lease = Lease { fence, saves: saves.max(earlier), holder: keep.then(|| self.holder.clone()) };
            self.replace(pipe, stored.holder, lease);
            Ok(pipe.query::<Option<()>>(store)?.map(|()| true))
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
