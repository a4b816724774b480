//! Kicks and bans that hold on every server.

use std::collections::BTreeMap;
use std::time::SystemTime;

use hylith_server::Server;
use redis::Commands;
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use crate::Outcome;
use crate::channel::Message;
use crate::node::Node;
use crate::store::{key, parse};

/// A ban's reason is cut to this many characters.
const MAX_REASON_CHARS: usize = 1000;

#[derive(Serialize, Deserialize)]
pub(crate) struct Ban {
    /// What they were called when they were banned.
    pub(crate) name: String,
    /// The console and plugins are the nil UUID.
    by: Uuid,
    /// In seconds since 1970.
    since: u64,
    reason: Option<String>,
}

impl Ban {
    pub(crate) fn new(name: &str, by: Uuid, reason: Option<&str>) -> Self {
        let since = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        Self { name: name.into(), by, since, reason: reason.map(|reason| format!("{reason:.MAX_REASON_CHARS$}")) }
    }

    pub(crate) fn text(&self) -> String {
        let reason = self.reason.as_ref().map(|reason| format!(" Reason: {reason}"));
        format!("You are banned from this network.{}", reason.unwrap_or_default())
    }
}

impl Node {
    pub(crate) fn kick(&self, server: &Server, player: Uuid, text: &str) -> Outcome<()> {
        let text = format!("{text:.0$}", 2 * MAX_REASON_CHARS);
        server.kick(player, &text);
        self.publish_message(None, Message::Kick { player, text })
    }

    pub(crate) fn ban(&self, server: &Server, player: Uuid, ban: &Ban) -> Outcome<()> {
        self.store.run(|store| store.hset::<_, _, _, ()>(key("bans"), player.to_string(), json!(ban).to_string()))?;
        // A server that does not hear this finds the ban when it is back.
        _ = self.kick(server, player, &ban.text());
        Ok(())
    }

    /// Lifts a ban, and tells whether there was one.
    pub(crate) fn unban(&self, player: Uuid) -> Outcome<bool> {
        self.store.run(|store| store.hdel(key("bans"), player.to_string()))
    }

    pub(crate) fn ban_of(&self, player: Uuid) -> Outcome<Option<Ban>> {
        self.store.run(|store| parse(store.hget(key("bans"), player.to_string())?))
    }

    /// Every ban, with the UUID of its player.
    pub(crate) fn bans(&self) -> Outcome<Vec<(String, Ban)>> {
        let all: BTreeMap<String, String> = self.store.run(|store| store.hgetall(key("bans")))?;
        Ok(all.into_iter().filter_map(|(player, ban)| Some((player, serde_json::from_str(&ban).ok()?))).collect())
    }

    /// Who last logged in under a name, on any server.
    pub(crate) fn last_player_named(&self, name: &str) -> Outcome<Option<Uuid>> {
        let player: Option<String> = self.store.run(|store| store.hget(key("names"), name.to_lowercase()))?;
        Ok(player.and_then(|player| player.parse().ok()))
    }
}
