//! Gameplay configs.

use hylith_packs::AssetType;
use hylith_packs::form::{Keys, boolean, float, integer};

use crate::DeathConfig;
use crate::loader::Loader;
use crate::registry::{Registry, named};

/// The rules that a world's `GameplayConfig` names.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct GameplayConfig {
    /// The asset's id.
    pub name: String,
    /// The real seconds from sunrise to sunset, at least 1.
    pub daytime_seconds: i32,
    /// The real seconds from sunset to sunrise, at least 1.
    pub nighttime_seconds: i32,
    /// The days in the moon's cycle, at least 1.
    pub moon_phases: u8,
    /// Whether players may break blocks.
    pub allow_block_breaking: bool,
    /// Whether players may harvest blocks.
    pub allow_block_gathering: bool,
    /// Whether players may place blocks.
    pub allow_block_placement: bool,
    /// The most NPCs that world spawns may make, if there is a cap.
    pub max_environmental_npc_spawns: Option<u32>,
    /// What dying costs, and where players come back.
    pub death: DeathConfig,
    /// The seconds for which an item lies on the ground, unless it has a time of its own.
    pub item_lifetime: f32,
}
named!(GameplayConfig);

impl GameplayConfig {
    /// The base game's `Default`, as far as it is known without its file.
    pub(crate) fn standard() -> Self {
        Self {
            name: "Default".to_owned(),
            daytime_seconds: 1728,
            nighttime_seconds: 1152,
            moon_phases: 5,
            allow_block_breaking: true,
            allow_block_gathering: true,
            allow_block_placement: true,
            max_environmental_npc_spawns: Some(500),
            death: DeathConfig::default(),
            item_lifetime: 600.0,
        }
    }
}

pub(crate) fn load(loader: &mut Loader<'_>) -> Registry<GameplayConfig> {
    Registry::new([], loader.all(&AssetType::new("gameplay config", "GameplayConfigs"), decode))
}

fn decode(id: &str, keys: &mut Keys<'_>) -> Option<GameplayConfig> {
    let cap = keys.or(
        "MaxEnvironmentalNPCSpawns",
        integer(i32::MIN..=i32::MAX),
        500,
        "the most NPCs that world spawns make; 0 or less means no cap",
    );
    let death = keys.nested("Death", "what dying costs", DeathConfig::decode);
    let item_lifetime = keys.forgiving(|keys| {
        keys.nested("ItemEntity", "dropped items", |keys| {
            keys.or("Lifetime", float(), 120.0, "the seconds until one disappears")
        })
    });
    Some(keys.nested("World", "the clock, and what players may do", |keys| {
        // Packs write 0 for a world without day or without night. The clock divides by these, so 0 becomes one second.
        let mut seconds = |key| keys.or(key, integer(0..=i32::MAX), 1728, "its length in real seconds").max(1);
        GameplayConfig {
            name: id.to_owned(),
            daytime_seconds: seconds("DaytimeDurationSeconds"),
            nighttime_seconds: seconds("NighttimeDurationSeconds"),
            moon_phases: keys.or("TotalMoonPhases", integer(1..=127), 5, "the days in the moon's cycle"),
            allow_block_breaking: keys.or("AllowBlockBreaking", boolean(), true, "whether players may break blocks"),
            allow_block_gathering: keys.or("AllowBlockGathering", boolean(), true, "whether they may harvest blocks"),
            allow_block_placement: keys.or("AllowBlockPlacement", boolean(), true, "whether they may place blocks"),
            max_environmental_npc_spawns: (cap > 0).then_some(cap as u32),
            death,
            item_lifetime,
        }
    }))
}
