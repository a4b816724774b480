//! Gameplay configs.

use hylith_packs::{AssetType, Field};

use crate::DeathConfig;
use crate::loading::Loading;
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

pub(crate) fn load(loading: &mut Loading<'_>) -> Registry<GameplayConfig> {
    Registry::new([], loading.all(&AssetType::new("gameplay config", "GameplayConfigs"), decode))
}

fn decode(id: &str, asset: Field<'_>) -> Option<GameplayConfig> {
    let world = asset.get("World");
    // Packs write 0 for a world without day or without night. The clock divides by these, so that takes one second.
    let seconds = |key| world.get(key).int(0..=i32::MAX).unwrap_or(1728).max(1);
    let allowed = |key| world.get(key).bool().unwrap_or(true);
    let cap = asset.get("MaxEnvironmentalNPCSpawns").int(i32::MIN..=i32::MAX).unwrap_or(500);
    Some(GameplayConfig {
        name: id.to_owned(),
        daytime_seconds: seconds("DaytimeDurationSeconds"),
        nighttime_seconds: seconds("NighttimeDurationSeconds"),
        moon_phases: world.get("TotalMoonPhases").int(1..=127).unwrap_or(5),
        allow_block_breaking: allowed("AllowBlockBreaking"),
        allow_block_gathering: allowed("AllowBlockGathering"),
        allow_block_placement: allowed("AllowBlockPlacement"),
        max_environmental_npc_spawns: (cap > 0).then_some(cap as u32),
        death: DeathConfig::decode(asset.get("Death")),
        item_lifetime: asset.forgiving().get("ItemEntity").get("Lifetime").f32().unwrap_or(120.0),
    })
}
