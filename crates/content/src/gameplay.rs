//! Gameplay configs.

use hylith_packs::AssetType;
use hylith_packs::form::{Keys, boolean, float, integer};

use crate::DeathConfig;
use crate::loader::Loader;
use crate::plain_keys::PlainKeys;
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
    /// The rules for gear, benches, beds and chests.
    pub survival: SurvivalConfig,
}
named!(GameplayConfig);

/// The part of a [`GameplayConfig`] that is about gear, benches, beds and chests.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SurvivalConfig {
    /// The share of its damage that a worn-out weapon loses.
    pub broken_weapon_penalty: f32,
    /// The share of its power that a worn-out tool loses.
    pub broken_tool_penalty: f32,
    /// The effect under which nobody can guard.
    pub stamina_broken_effect: String,
    /// The stat that is set when a sprint ends, and its value. It delays the return of stamina.
    pub sprint_regen_delay: Option<(String, f32)>,
    /// How far sideways a bench takes materials from chests.
    pub chest_horizontal_radius: i32,
    /// The same up and down.
    pub chest_vertical_radius: i32,
    /// The most chests that it takes from.
    pub chest_limit: usize,
    /// How many memories each further level needs.
    pub memories_per_level: Vec<i32>,
    /// A bed that is claimed within this distance of another of the player's takes its place.
    pub respawn_point_radius: f64,
    /// The most beds that one player has in a world, at least 1.
    pub max_respawn_points: usize,
    /// The hour at which sleepers wake.
    pub wake_up_hour: f64,
    /// The hours from which and until which players may sleep, unless they always may.
    pub sleep_hours: Option<[f64; 2]>,
}

impl Default for SurvivalConfig {
    fn default() -> Self {
        Self {
            broken_weapon_penalty: 0.75,
            broken_tool_penalty: 0.75,
            stamina_broken_effect: "Stamina_Broken".to_owned(),
            sprint_regen_delay: None,
            chest_horizontal_radius: 14,
            chest_vertical_radius: 6,
            chest_limit: 100,
            memories_per_level: Vec::new(),
            respawn_point_radius: 500.0,
            max_respawn_points: 3,
            wake_up_hour: 5.5,
            sleep_hours: None,
        }
    }
}

impl SurvivalConfig {
    /// The level of a world's memories. Hylith records none, so it is the highest, and nothing has to wait for it.
    pub fn memories_level(&self) -> i32 {
        1 + self.memories_per_level.len() as i32
    }

    fn decode(keys: &mut Keys<'_>) -> Self {
        let (file, default) = (keys.field(), Self::default());
        let at = |path: &[&'static str]| Keys::open(path.iter().fold(file, |field, key| field.get(key)));
        let (penalties, crafting) = (&mut at(&["ItemDurability", "BrokenPenalties"]), &mut at(&["Crafting"]));
        let (respawn, sleep) = (&mut at(&["Respawn"]), &mut at(&["World", "Sleep"]));
        let sprint = &mut at(&["Plugin", "Stamina", "SprintRegenDelay"]);
        // Each plugin has a key of its own.
        file.get("Plugin").has_other_keys();
        let levels = at(&["Plugin", "Memories"]).items("MemoriesAmountPerLevel");
        let hours: Vec<f64> = sleep.items("AllowedSleepHoursRange").into_iter().filter_map(|hour| hour.f64()).collect();
        let mut radius = |key, default| crafting.whole(key, default).clamp(0, 32);
        Self {
            broken_weapon_penalty: penalties.float("Weapon", default.broken_weapon_penalty).clamp(0.0, 1.0),
            broken_tool_penalty: penalties.float("Tool", default.broken_tool_penalty).clamp(0.0, 1.0),
            stamina_broken_effect: at(&["Combat"])
                .text("StaminaBrokenEffectId")
                .unwrap_or(default.stamina_broken_effect),
            sprint_regen_delay: sprint.text("EntityStatId").map(|stat| (stat, sprint.float("Value", 0.0))),
            chest_horizontal_radius: radius(
                "BenchMaterialChestHorizontalSearchRadius",
                default.chest_horizontal_radius,
            ),
            chest_vertical_radius: radius("BenchMaterialChestVerticalSearchRadius", default.chest_vertical_radius),
            chest_limit: crafting.whole("BenchMaterialChestLimit", default.chest_limit as i32).clamp(0, 1000) as usize,
            memories_per_level: levels.into_iter().filter_map(|level| level.int(0..=i32::MAX)).collect(),
            respawn_point_radius: respawn.number("RadiusLimitRespawnPoint", default.respawn_point_radius),
            max_respawn_points: respawn.whole("MaxRespawnPointsPerPlayer", 3).clamp(1, 1000) as usize,
            wake_up_hour: sleep.number("WakeUpHour", default.wake_up_hour).rem_euclid(24.0),
            sleep_hours: hours.try_into().ok(),
        }
    }
}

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
            survival: SurvivalConfig::default(),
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
    let survival = keys.forgiving(SurvivalConfig::decode);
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
            survival,
        }
    }))
}
