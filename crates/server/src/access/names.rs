//! Names of players who need not be online.

use std::collections::{BTreeSet, VecDeque};
use std::fs;

use hylith_net::Client;
use parking_lot::Mutex;
use uuid::Uuid;

use crate::{NameMatch, Server};

/// How many logins are remembered.
const MAX_RECENT_LOGINS: usize = 1024;

/// The latest logins, admitted or not, so that someone who was turned away can be whitelisted by name.
#[derive(Default)]
pub(super) struct RecentLogins(Mutex<VecDeque<(Uuid, String)>>);

impl RecentLogins {
    pub(super) fn note(&self, client: &Client) {
        let mut recent = self.0.lock();
        recent.retain(|(uuid, _)| *uuid != client.uuid);
        recent.truncate(MAX_RECENT_LOGINS - 1);
        recent.push_front((client.uuid, client.name.clone()));
    }
}

impl Server {
    /// The player with this UUID or this whole name, in any letter case. This blocks: it may read every saved player.
    pub fn identify(&self, name: &str) -> Result<Uuid, String> {
        if let Some(uuid) = name.parse().ok().or_else(|| Some(self.find_player(name, NameMatch::AnyCase)?.uuid)) {
            return Ok(uuid);
        }
        let files = self.universe_dir().and_then(|universe| fs::read_dir(universe.join("players")).ok());
        let saved = files
            .into_iter()
            .flatten()
            .filter_map(|file| file.ok()?.file_name().to_str()?.strip_suffix(".json")?.parse().ok());
        let mut known: BTreeSet<Uuid> = saved.collect();
        known.extend(self.0.access.recent.0.lock().iter().map(|(uuid, _)| *uuid));
        known.retain(|&uuid| self.name_of(uuid).is_some_and(|own| own.eq_ignore_ascii_case(name)));
        match Vec::from_iter(known)[..] {
            [uuid] => Ok(uuid),
            [] => Err(format!("Nobody called {name:?} has been here. Use their UUID, or let them try to join first.")),
            ref several => Err(format!("Several players are called {name:?}. Use one of the UUIDs {several:?}.")),
        }
    }

    /// A player's name and UUID, or the UUID alone if the name is unknown. This blocks.
    pub fn describe(&self, uuid: Uuid) -> String {
        self.name_of(uuid).map_or_else(|| uuid.to_string(), |name| format!("{} ({uuid})", name.escape_debug()))
    }

    fn name_of(&self, uuid: Uuid) -> Option<String> {
        let recent = self.0.access.recent.0.lock().iter().find(|(own, _)| *own == uuid).map(|(_, name)| name.clone());
        recent.or_else(|| Some(self.player_store().load(uuid).ok()??.name()?.into()))
    }
}
