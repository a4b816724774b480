//! A player's file.

use glam::DVec3;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::GameMode;
use crate::field::{Angles, Field, KeyError, make, set_angles, set_position, uuid_value};

/// The newest version of a player's file that is read.
const VERSION: i64 = 5;
/// The path to the player's name.
const NAME: &[&str] = &["Components", "Nameplate", "Text"];
/// The path to the game mode.
const GAME_MODE: &[&str] = &["Components", "Player", "GameMode"];
/// The path to the name of the last world.
const WORLD: &[&str] = &["Components", "Player", "PlayerData", "World"];
/// The path to the data that is kept for each world.
const WORLDS: &[&str] = &["Components", "Player", "PlayerData", "PerWorldData"];
/// The path to the position in the last world.
const POSITION: &[&str] = &["Components", "Transform", "Position"];
/// The path to the body's rotation.
const BODY: &[&str] = &["Components", "Transform", "Rotation"];
/// The path to the head's rotation.
const HEAD: &[&str] = &["Components", "HeadRotation", "Rotation"];
/// The path to the stats, by name.
const STATS: &[&str] = &["Components", "EntityStats", "Stats"];
/// The path to the inventory in files of early 2026.
const OLD_INVENTORY: &[&str] = &["Components", "Player", "Inventory"];
/// The path to the flying flag, within one world's data.
const FLYING: &[&str] = &["LastMovementStates", "Flying"];

/// All that is saved of a player.
///
/// The whole JSON is kept, inventories and unknown components included. What the getters return
/// was checked when the document was read, and a setter changes only its own keys.
#[derive(Clone, Debug, PartialEq)]
pub struct PlayerDocument(Value);

/// Where a player was in one world. [`Location::default`] gives one to fill in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Location {
    /// The position of the feet.
    pub position: DVec3,
    /// Which way the body faces.
    pub body: Angles,
    /// Which way the head faces.
    pub head: Angles,
    /// Whether the player was flying.
    pub flying: bool,
}

impl Location {
    /// Makes a location from its parts.
    pub fn new(position: DVec3, body: Angles, head: Angles, flying: bool) -> Self {
        Self { position, body, head, flying }
    }
}

impl PlayerDocument {
    /// Makes the document of a player who has been in no world yet.
    pub fn new(uuid: Uuid, name: &str) -> Self {
        Self(json!({"Components": {
            "Nameplate": {"Text": name},
            "UUID": {"UUID": uuid_value(uuid)},
            "Player": {
                "Version": VERSION,
                "UUID": uuid_value(uuid),
                "PlayerData": {"BlockIdVersion": crate::chunk::DEFAULT_MIGRATION_COUNT, "PerWorldData": {}},
            },
        }}))
    }

    /// Checks the content of a player's file.
    pub fn from_json(json: Value) -> Result<Self, KeyError> {
        let root = Field::root(&json);
        let components = root.at("Components")?;
        components.object()?.ok_or_else(|| components.must_be("an object"))?;
        components.at("Player")?.version(VERSION)?;
        root.path(NAME)?.text()?;
        root.path(WORLD)?.text()?;
        GameMode::read(&root.path(GAME_MODE)?)?;
        current_location(&root)?;
        for world in root.path(WORLDS)?.object()?.into_iter().flat_map(|worlds| worlds.keys()) {
            stored_location(&root.path(WORLDS)?.at(world)?)?;
        }
        Ok(Self(json))
    }

    /// Returns the whole document as it would be saved.
    pub fn json(&self) -> &Value {
        &self.0
    }

    /// Returns the name that the player last had.
    pub fn name(&self) -> Option<&str> {
        self.get(NAME).as_str()
    }

    /// Sets the player's name.
    pub fn set_name(&mut self, name: &str) {
        *make(&mut self.0, NAME) = name.into();
    }

    /// Returns the folder name of the world that the player was last in.
    pub fn last_world(&self) -> Option<&str> {
        self.get(WORLD).as_str()
    }

    /// Sets the world that the player returns to.
    pub fn set_last_world(&mut self, world: &str) {
        *make(&mut self.0, WORLD) = world.into();
    }

    /// Returns the player's own game mode, or `None` for the world's.
    pub fn game_mode(&self) -> Option<GameMode> {
        GameMode::from_name(self.get(GAME_MODE).as_str()?)
    }

    /// Sets the player's own game mode.
    pub fn set_game_mode(&mut self, mode: GameMode) {
        *make(&mut self.0, GAME_MODE) = mode.name().into();
    }

    /// Returns where the player last was in a world, whose name is matched in any case.
    ///
    /// Files hold both rotations only for the last world. In others the body takes the head's yaw.
    pub fn location(&self, world: &str) -> Option<Location> {
        let root = Field::root(&self.0);
        let stored = stored_location(&root.path(WORLDS).ok()?.at(self.world_key(world)).ok()?).ok()?;
        let is_last = self.last_world().is_some_and(|last| same_name(last, world));
        let current = if is_last { current_location(&root).ok()? } else { None };
        match (stored, current) {
            (Some(stored), Some(current)) if stored.position == current.position => {
                Some(Location { flying: stored.flying, ..current })
            }
            (stored, current) => stored.or(current),
        }
    }

    /// Notes that the player is at `location` in `world`, which becomes the last world.
    pub fn set_location(&mut self, world: &str, location: Location) {
        let key = self.world_key(world).to_owned();
        let data = make(make(&mut self.0, WORLDS), &[&key]);
        set_position(make(data, &["LastPosition"]), location.position);
        set_angles(make(data, &["LastPosition"]), location.head, 1.0);
        *make(data, FLYING) = location.flying.into();
        *make(data, &["FirstSpawn"]) = false.into();
        set_position(make(&mut self.0, POSITION), location.position);
        set_angles(make(&mut self.0, BODY), location.body, 1.0);
        set_angles(make(&mut self.0, HEAD), location.head, 1.0);
        self.set_last_world(world);
    }

    /// Returns the stored value of a stat.
    pub fn stat(&self, name: &str) -> Option<f32> {
        self.get(STATS)[name]["Value"].as_f64().map(|value| value as f32).filter(|value| value.is_finite())
    }

    /// Sets the value of a stat. Its modifiers stay.
    pub fn set_stat(&mut self, name: &str, value: f32) {
        if self.get(&STATS[..2]).is_null() {
            *make(&mut self.0, &STATS[..2]) = json!({"Version": VERSION});
        }
        if self.stat(name) != Some(value) {
            let stat = make(make(&mut self.0, STATS), &[name]);
            *make(stat, &["Id"]) = name.into();
            *make(stat, &["Value"]) = value.into();
        }
    }

    /// Moves the containers that files of early 2026 have inside `Player.Inventory` into components of their own, as
    /// the game does. One whose component exists already stays where it is.
    pub fn upgrade_inventory(&mut self) {
        let sections = [
            ("HotBar", "HotbarInventory", "ActiveHotbarSlot"),
            ("Storage", "StorageInventory", ""),
            ("Armor", "ArmorInventory", ""),
            ("Utility", "UtilityInventory", "ActiveUtilitySlot"),
            ("Tool", "ToolInventory", "ActiveToolsSlot"),
            ("Backpack", "BackpackInventory", ""),
        ];
        for (old, new, active) in sections {
            if self.get(OLD_INVENTORY)[old].is_object()
                && self.get(&["Components", new]).is_null()
                && let Some(inventory) = make(&mut self.0, OLD_INVENTORY).as_object_mut()
            {
                let moved = [(old, "Inventory"), (active, "ActiveSlot")].into_iter();
                let moved = moved.filter_map(|(from, to)| Some((to, inventory.shift_remove(from)?))).collect();
                inventory.insert("Version".into(), VERSION.into());
                *make(&mut self.0, &["Components", new]) = moved;
            }
        }
    }

    fn get(&self, keys: &[&str]) -> &Value {
        keys.iter().fold(&self.0, |value, key| &value[key])
    }

    /// The spelling under which the file already knows a world.
    fn world_key<'a>(&'a self, world: &'a str) -> &'a str {
        let worlds = self.get(WORLDS).as_object().filter(|worlds| !worlds.contains_key(world));
        worlds.and_then(|worlds| worlds.keys().find(|key| same_name(key, world))).map_or(world, String::as_str)
    }
}

/// Tells whether two names of worlds are the same but for case.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}

fn current_location(root: &Field<'_>) -> Result<Option<Location>, KeyError> {
    let position = root.path(POSITION)?;
    if !position.exists() {
        return Ok(None);
    }
    let (body, head) = (root.path(BODY)?.angles(1.0)?, root.path(HEAD)?.angles(1.0)?);
    Ok(Some(Location::new(position.position()?, body, head, false)))
}

fn stored_location(data: &Field<'_>) -> Result<Option<Location>, KeyError> {
    let last = data.at("LastPosition")?;
    if !last.exists() {
        return Ok(None);
    }
    let (head, flying) = (last.angles(1.0)?, data.path(FLYING)?.flag()?.unwrap_or(false));
    Ok(Some(Location::new(last.position()?, Angles { yaw: head.yaw, ..Angles::default() }, head, flying)))
}
