//! Names of players who need not be online.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::time::SystemTime;

use hylith_net::Client;
use parking_lot::Mutex;
use uuid::Uuid;

use crate::{NameMatch, Server};

/// How many logins are remembered.
const MAX_RECENT_LOGINS: usize = 1024;

/// The latest logins, admitted or not, so that someone who was turned away can be whitelisted by name.
#[derive(Default)]
pub(super) struct RecentLogins(Mutex<VecDeque<(Uuid, String, SystemTime)>>);

/// Someone who has been here.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct KnownPlayer {
    /// Who they are.
    pub uuid: Uuid,
    /// When they were last saved, or last logged in.
    pub seen: SystemTime,
}

impl RecentLogins {
    pub(super) fn note(&self, client: &Client) {
        let mut recent = self.0.lock();
        recent.retain(|(uuid, ..)| *uuid != client.uuid);
        recent.truncate(MAX_RECENT_LOGINS - 1);
        recent.push_front((client.uuid, client.name.clone(), SystemTime::now()));
    }
}

impl Server {
    /// The player with this UUID or this whole name, in any letter case. This blocks: it may read every saved player.
    pub fn identify(&self, name: &str) -> Result<Uuid, String> {
        if let Some(uuid) = name.parse().ok().or_else(|| Some(self.find_player(name, NameMatch::AnyCase)?.uuid)) {
            return Ok(uuid);
        }
        let mut known: Vec<_> = self.known_players().iter().map(|player| player.uuid).collect();
        known.retain(|&uuid| self.name_of(uuid).is_some_and(|own| own.eq_ignore_ascii_case(name)));
        match known[..] {
            [uuid] => Ok(uuid),
            [] => Err(format!("Nobody called {name:?} has been here. Use their UUID, or let them try to join first.")),
            ref several => Err(format!("Several players are called {name:?}. Use one of the UUIDs {several:?}.")),
        }
    }

    /// A player's name and UUID, or the UUID alone if the name is unknown. This blocks.
    pub fn describe(&self, uuid: Uuid) -> String {
        self.name_of(uuid).map_or_else(|| uuid.to_string(), |name| format!("{} ({uuid})", name.escape_debug()))
    }

    /// The players who have a saved file, and the last 1,024 who logged in since the boot. This blocks.
    pub fn known_players(&self) -> Vec<KnownPlayer> {
        let mut known = BTreeMap::new();
        let files = self.universe_dir().and_then(|universe| fs::read_dir(universe.join("players")).ok());
        for file in files.into_iter().flatten().flatten() {
            if let Some(uuid) = file.file_name().to_str().and_then(|name| name.strip_suffix(".json")?.parse().ok()) {
                known.insert(uuid, file.metadata().and_then(|own| own.modified()).unwrap_or(SystemTime::UNIX_EPOCH));
            }
        }
        for &(uuid, _, time) in &*self.0.access.recent.0.lock() {
            let seen = known.entry(uuid).or_insert(time);
            *seen = time.max(*seen);
        }
        known.into_iter().map(|(uuid, seen)| KnownPlayer { uuid, seen }).collect()
    }

    /// The name of a player who has been here. This blocks.
    pub fn name_of(&self, uuid: Uuid) -> Option<String> {
        let recent =
            self.0.access.recent.0.lock().iter().find(|(own, ..)| *own == uuid).map(|(_, name, _)| name.clone());
        recent.or_else(|| Some(self.player_store().load(uuid).ok()??.name()?.into()))
    }
}
