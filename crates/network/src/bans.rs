//! Kicks and bans that hold on every server.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use hylith_server::{Server, ban_line};
use redis::Cmd;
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
    /// When it ends, likewise. Release bee7232 takes every ban as one without an end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    until: Option<u64>,
    reason: Option<String>,
}

impl Ban {
    pub(crate) fn new(name: &str, by: Uuid, until: Option<SystemTime>, reason: Option<&str>) -> Self {
        let reason = reason.map(|reason| format!("{reason:.MAX_REASON_CHARS$}"));
        Self { name: name.into(), by, since: seconds(SystemTime::now()), until: until.map(seconds), reason }
    }

    fn is_active(&self) -> bool {
        self.until.is_none_or(|until| until > seconds(SystemTime::now()))
    }

    /// Its line of `banlist`. This blocks.
    pub(crate) fn line(&self, server: &Server, player: &str) -> String {
        let time = |seconds| SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds));
        let times = (time(self.since).unwrap_or(SystemTime::UNIX_EPOCH), self.until.and_then(time));
        let what = format!("{} ({player}) banned from the network", self.name);
        ban_line(server, &what, self.by, times, self.reason.as_deref())
    }

    pub(crate) fn text(&self) -> String {
        let reason = self.reason.as_ref().map(|reason| format!(" Reason: {reason}"));
        let end = self.until.and_then(|until| jiff::Timestamp::from_second(until.try_into().ok()?).ok());
        let until = end.map(|end| format!(" until {end}")).unwrap_or_default();
        format!("You are banned from this network{until}.{}", reason.unwrap_or_default())
    }
}

fn seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
}

impl Node {
    pub(crate) fn kick(&self, server: &Server, player: Uuid, text: &str) -> Outcome<()> {
        let text = format!("{text:.0$}", 2 * MAX_REASON_CHARS);
        server.kick(player, &text);
        self.publish_message(None, Message::Kick { player, text })
    }

    pub(crate) fn ban(&self, server: &Server, player: Uuid, ban: &Ban) -> Outcome<()> {
        self.store.query::<()>(&Cmd::hset(key("bans"), player.to_string(), json!(ban).to_string()))?;
        // A server that does not hear this finds the ban when it is back.
        _ = self.kick(server, player, &ban.text());
        Ok(())
    }

    /// Lifts a ban, and tells whether there was one.
    pub(crate) fn unban(&self, player: Uuid) -> Outcome<bool> {
        self.store.query(&Cmd::hdel(key("bans"), player.to_string()))
    }

    pub(crate) fn ban_of(&self, player: Uuid) -> Outcome<Option<Ban>> {
        let ban = self.store.run(|store| parse(store.query(&Cmd::hget(key("bans"), player.to_string()))?))?;
        Ok(ban.filter(Ban::is_active))
    }

    /// Every ban that holds, with the UUID of its player.
    pub(crate) fn bans(&self) -> Outcome<Vec<(String, Ban)>> {
        let all: BTreeMap<String, String> = self.store.query(&Cmd::hgetall(key("bans")))?;
        let bans = all.into_iter().filter_map(|(player, ban)| Some((player, serde_json::from_str::<Ban>(&ban).ok()?)));
        Ok(bans.filter(|(_, ban)| ban.is_active()).collect())
    }

    /// Who last logged in under a name, on any server.
    pub(crate) fn last_player_named(&self, name: &str) -> Outcome<Option<Uuid>> {
        let player: Option<String> = self.store.query(&Cmd::hget(key("names"), name.to_lowercase()))?;
        Ok(player.and_then(|player| player.parse().ok()))
    }
}
