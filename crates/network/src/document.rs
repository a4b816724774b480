//! Which part of a player follows them, and which stays on each server.

use hylith_storage::PlayerDocument;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::lease::SaveId;

/// The id of the component that holds the [`Stamp`] in a player's file.
const STAMP: &str = "HylithNetwork";
/// The version of the stamp's format.
const VERSION: u32 = 1;
/// The keys that are about one server's own worlds, and so do not follow a player. Each is a JSON pointer to an object,
/// and the key in it.
const LOCAL_KEYS: [(&str, &str); 5] = [
    ("/Components", "Transform"),
    ("/Components", "HeadRotation"),
    ("/Components", "Velocity"),
    ("/Components/Player/PlayerData", "World"),
    ("/Components/Player/PlayerData", "PerWorldData"),
];

/// Says in a server's own file of a player which save that file is, so that it can be compared with the store's.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Stamp {
    version: u32,
    pub(crate) group: String,
    pub(crate) fence: u64,
    pub(crate) saves: u64,
    /// The SHA-256 of what they carried in that save. The first release wrote none.
    digest: Option<String>,
}

impl Stamp {
    pub(crate) fn new(group: &str, [fence, saves]: SaveId, carried: &str) -> Self {
        Self { version: VERSION, group: group.into(), fence, saves, digest: Some(digest(carried)) }
    }

    pub(crate) fn of(document: &PlayerDocument) -> Option<Self> {
        Self::deserialize(&document.json()["Components"][STAMP]).ok().filter(|stamp| stamp.version == VERSION)
    }

    /// Whether this is a later save of the session from which the store has its own.
    pub(crate) fn is_ahead_of(&self, [fence, saves]: SaveId) -> bool {
        self.fence == fence && self.saves > saves
    }

    /// Whether the file is still that save. It is not if its player has since played on this server outside the network.
    pub(crate) fn fits(&self, document: &PlayerDocument) -> bool {
        self.digest.as_ref().is_none_or(|stamped| *stamped == digest(&carried(document)))
    }

    pub(crate) fn put_on(&self, document: &PlayerDocument) -> PlayerDocument {
        let mut json = document.json().clone();
        json["Components"][STAMP] = json!(self);
        PlayerDocument::from_json(json).unwrap_or_else(|_| document.clone())
    }
}

/// What a player carries from server to server, as the JSON that the store keeps. It has no positions, so walking does
/// not change it.
pub(crate) fn carried(document: &PlayerDocument) -> String {
    let mut json = document.json().clone();
    for (object, key) in LOCAL_KEYS.into_iter().chain([("/Components", STAMP)]) {
        json.pointer_mut(object).and_then(Value::as_object_mut).and_then(|members| members.shift_remove(key));
    }
    json.to_string()
}

/// What a player carries, at the places that they have on this server.
pub(crate) fn arriving(carried: &str, own: Option<&PlayerDocument>) -> Result<PlayerDocument, String> {
    let mut json: Value = serde_json::from_str(carried).map_err(|error| error.to_string())?;
    for (object, key) in LOCAL_KEYS {
        let place = own.and_then(|own| own.json().pointer(object)?.get(key));
        if let (Some(members), Some(place)) = (json.pointer_mut(object).and_then(Value::as_object_mut), place) {
            members.insert(key.into(), place.clone());
        }
    }
    PlayerDocument::from_json(json).map_err(|error| error.to_string())
}

/// How many items a player has, in all their containers.
pub(crate) fn item_count(document: &PlayerDocument) -> u64 {
    fn count(value: &Value) -> u64 {
        let Some(members) = value.as_object() else { return 0 };
        match members.get("Items").and_then(Value::as_object) {
            Some(slots) => {
                slots.values().map(|stack| stack["Quantity"].as_u64().unwrap_or(1)).fold(0, u64::saturating_add)
            }
            None => members.values().map(count).fold(0, u64::saturating_add),
        }
    }
    count(document.json())
}

fn digest(carried: &str) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, carried.as_bytes()))
}

#[cfg(test)]
mod tests {
    use hylith_storage::Location;
    use uuid::Uuid;

    use super::*;

    fn at(world: &str, x: f64, health: f32) -> PlayerDocument {
        let (mut document, mut location) = (PlayerDocument::new(Uuid::nil(), "Ada"), Location::default());
        location.position.x = x;
        document.set_location(world, location);
        document.set_stat("Health", health);
        Stamp::new("default", [x as u64, 1], &carried(&document)).put_on(&document)
    }

    #[test]
    fn places_stay_and_the_rest_follows() {
        let text = carried(&at("arena", 1.0, 40.0));
        assert_eq!(text, carried(&at("arena", 2.0, 40.0)));
        let home = arriving(&text, Some(&at("home", 9.0, 100.0))).unwrap();
        assert_eq!((home.last_world(), home.stat("Health")), (Some("home"), Some(40.0)));
        assert_eq!((home.location("home").unwrap().position.x, home.location("arena")), (9.0, None));
        assert_eq!(arriving(&text, None).unwrap().last_world(), None);
    }
}
