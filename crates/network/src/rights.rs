//! Tries everything that a server does in the store, so that a user who lacks a right finds out at the join.

use redis::{RedisError, RedisResult};

use crate::channel::EVERYONE;
use crate::connection::Connection;
use crate::store::{Store, key};

/// The rights, as the store's `ACL SETUSER` takes them.
pub(crate) const NEEDED: &str =
    "~hylith:* &hylith:* +@read +@write +@pubsub +@connection -@dangerous +eval +time +info";

pub(crate) fn check(store: &Store, connection: &Connection, server: &str) -> RedisResult<()> {
    let probe = key(format_args!("probe:{server}"));
    let mut commands = redis::pipe();
    commands.del(&probe).set(&probe, 1).set_nx(&probe, 1).pset_ex(&probe, 1, 1000).get(&probe).del(&probe);
    commands.hset(&probe, 1, 1).hget(&probe, 1).hgetall(&probe).hdel(&probe, 1);
    commands.sadd(&probe, 1).sismember(&probe, 1).smembers(&probe).sunionstore(&probe, &probe).srem(&probe, 1);
    connection.update(&probe, |_, writes| {
        writes.clone_from(&commands);
        Ok(())
    })?;
    connection.query::<()>(&redis::cmd("TIME"))?;

    let mut alone = store.connect_alone()?;
    let mut subscription = alone.as_pubsub();
    for name in [EVERYONE, server] {
        subscription.subscribe(store.channel(name))?;
    }
    subscription.ping::<redis::Value>()?;
    // Nobody listens here. It stands for the other servers' channels.
    connection.query(&redis::Cmd::publish(store.channel(format_args!("probe:{server}")), ""))
}

/// Whether the store has refused for lack of a right. Inside a script that has no code of its own.
pub(crate) fn is_denial(error: &RedisError) -> bool {
    let text = error.to_string().to_lowercase();
    ["noperm", "permission", "acl", "the user executing the script"].iter().any(|part| text.contains(part))
}
