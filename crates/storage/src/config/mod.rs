//! A world's `config.json`.

mod parts;
mod spawn;

use jiff::Timestamp;
use serde_json::{Map, Value, json};
use uuid::Uuid;

pub use self::parts::{Area, ClientEffects, GameMode, Switches};
pub(crate) use self::parts::{Provider, provider};
pub use self::spawn::{SpawnPoint, SpawnProvider};
use crate::field::{Field, KeyError, uuid_value};

/// The newest version of the config that is read, and the one that is written.
const VERSION: i64 = 4;
/// The time at which a new world starts: half past five in the morning of 1 January of the year 1.
const FIRST_MORNING: Timestamp = Timestamp::constant(-62_135_596_800 + 5 * 3600 + 1800, 0);

/// The settings of a world.
///
/// The whole JSON is kept, with its unknown keys and its order. All that the getters return was
/// checked when the config was read, and a setter changes only its own key.
#[derive(Clone, Debug, PartialEq)]
pub struct WorldConfig {
    json: Value,
    uuid: Option<Uuid>,
    seed: Option<i64>,
    game_mode: Option<GameMode>,
    spawn_provider: Option<SpawnProvider>,
    world_gen: Value,
    plugin: Map<String, Value>,
    game_time: Timestamp,
    daytime_seconds: Option<u32>,
    nighttime_seconds: Option<u32>,
    client_effects: ClientEffects,
    keep_loaded_region: Option<Area>,
    pregenerate_region: Option<Area>,
    switches: Switches,
}

impl WorldConfig {
    /// Makes the config of a new world, with the keys and defaults that the game writes.
    ///
    /// `world_gen` is the `WorldGen` object, such as `{"Type": "Void"}`, and `plugin` holds settings
    /// by plugin.
    pub fn new(uuid: Uuid, seed: i64, world_gen: Value, plugin: Map<String, Value>) -> Self {
        let mut json = json!({
            "Version": VERSION,
            "UUID": uuid_value(uuid),
            "Seed": seed,
            "WorldGen": world_gen,
            "WorldMap": {"Type": "WorldGen"},
            "ChunkStorage": {"Type": "Hytale"},
            "ChunkConfig": {},
            "GameTime": FIRST_MORNING.to_string(),
            "GameplayConfig": "Default",
            "RequiredPlugins": {},
            "ResourceStorage": {"Type": "Hytale"},
        });
        let (switches, client_effects) = (Switches::default(), ClientEffects::default());
        client_effects.write(&mut json["ClientEffects"]);
        switches.write(&mut json, None);
        json["Plugin"] = plugin.clone().into();
        Self {
            json,
            uuid: Some(uuid),
            seed: Some(seed),
            game_mode: None,
            spawn_provider: None,
            world_gen,
            plugin,
            game_time: FIRST_MORNING,
            daytime_seconds: None,
            nighttime_seconds: None,
            client_effects,
            keep_loaded_region: None,
            pregenerate_region: None,
            switches,
        }
    }

    /// Checks a config of any version up to 4.
    pub fn from_json(json: Value) -> Result<Self, KeyError> {
        let root = Field::root(&json);
        let version = root.version(VERSION)?;
        for key in ["DisplayName", "GameplayConfig", "ForcedWeather", "DefaultPermissionGroup"] {
            root.at(key)?.text()?;
        }
        let world_gen = root.at("WorldGen")?.object()?.cloned();
        let mut plugin = root.at("Plugin")?.object()?.cloned().unwrap_or_default();
        // Up to version 2, this was a key of its own.
        if version <= 2
            && let Some(instance) = root.at("Instance")?.value
        {
            plugin.entry("Instance").or_insert_with(|| instance.clone());
        }
        let seconds = |key| {
            let field = root.at(key)?;
            // 0 asks for a world without day or without night. The clock divides by these, so that takes one second.
            let in_range = |seconds: i64| match seconds {
                0..=0x7fff_ffff => Some(seconds.max(1) as u32),
                _ => None,
            };
            let range = || field.must_be("a number of seconds from 0 to 2147483647");
            field.integer()?.map(|seconds| in_range(seconds).ok_or_else(range)).transpose()
        };
        let game_time = root
            .at("GameTime")?
            .get(r#"an instant such as "0001-01-01T05:30:00Z""#, |value| value.as_str()?.parse().ok())?;
        let mut pregenerate_region = Area::read(&root.path(&["ChunkConfig", "PregenerateRegion"])?)?;
        if version <= 3 && pregenerate_region.is_none() {
            pregenerate_region = Area::read(&root.at("PregenerateRegion")?)?;
        }
        Ok(Self {
            uuid: root.at("UUID")?.uuid()?,
            seed: root.at("Seed")?.integer()?,
            game_mode: GameMode::read(&root.at("GameMode")?)?,
            spawn_provider: SpawnProvider::of_config(&root, version)?,
            world_gen: world_gen.map_or_else(|| json!({"Type": "Hytale", "Name": "Default"}), Value::Object),
            plugin,
            game_time: game_time.unwrap_or(FIRST_MORNING),
            daytime_seconds: seconds("DaytimeDurationSeconds")?,
            nighttime_seconds: seconds("NighttimeDurationSeconds")?,
            client_effects: ClientEffects::read(&root.at("ClientEffects")?)?,
            keep_loaded_region: Area::read(&root.path(&["ChunkConfig", "KeepLoadedRegion"])?)?,
            pregenerate_region,
            switches: Switches::read(&root)?,
            json,
        })
    }

    /// Returns the whole config as it would be saved.
    pub fn json(&self) -> &Value {
        &self.json
    }

    /// Returns the world's identity. An instance template may have none; the caller then picks one.
    pub fn uuid(&self) -> Option<Uuid> {
        self.uuid
    }

    /// Sets the world's identity.
    pub fn set_uuid(&mut self, uuid: Uuid) {
        self.json["UUID"] = uuid_value(uuid);
        self.uuid = Some(uuid);
    }

    /// Returns the generator's seed. Where there is none, the caller picks one and sets it.
    pub fn seed(&self) -> Option<i64> {
        self.seed
    }

    /// Sets the generator's seed.
    pub fn set_seed(&mut self, seed: i64) {
        self.json["Seed"] = seed.into();
        self.seed = Some(seed);
    }

    /// Returns the name that players see, if it differs from the folder's.
    pub fn display_name(&self) -> Option<&str> {
        self.json["DisplayName"].as_str()
    }

    /// Returns the game mode of new players, or `None` for the server's.
    pub fn game_mode(&self) -> Option<GameMode> {
        self.game_mode
    }

    /// Returns the id of the gameplay config asset.
    pub fn gameplay_config(&self) -> &str {
        self.json["GameplayConfig"].as_str().unwrap_or("Default")
    }

    /// Returns the id of the weather that never changes, if there is one.
    pub fn forced_weather(&self) -> Option<&str> {
        self.json["ForcedWeather"].as_str()
    }

    /// Sets the weather that holds everywhere, or with `None` leaves it to the forecasts.
    pub fn set_forced_weather(&mut self, weather: Option<&str>) {
        match (weather, self.json.as_object_mut()) {
            (Some(weather), Some(keys)) => _ = keys.insert("ForcedWeather".into(), weather.into()),
            (None, Some(keys)) => _ = keys.shift_remove("ForcedWeather"),
            (_, None) => {}
        }
    }

    /// Returns where new players appear, or `None` to ask the generator.
    pub fn spawn_provider(&self) -> Option<&SpawnProvider> {
        self.spawn_provider.as_ref()
    }

    /// Makes all new players appear at one point.
    pub fn set_spawn_point(&mut self, point: SpawnPoint) {
        self.json["SpawnProvider"] = point.to_global_provider();
        self.spawn_provider = Some(SpawnProvider::Global(point));
    }

    /// Returns the `WorldGen` object, or the game's default where the config has none.
    pub fn world_gen(&self) -> &Value {
        &self.world_gen
    }

    /// Returns the settings by plugin.
    pub fn plugin(&self) -> &Map<String, Value> {
        &self.plugin
    }

    /// Returns the world's clock.
    pub fn game_time(&self) -> Timestamp {
        self.game_time
    }

    /// Sets the world's clock.
    pub fn set_game_time(&mut self, time: Timestamp) {
        self.json["GameTime"] = time.to_string().into();
        self.game_time = time;
    }

    /// Returns the real seconds that a day lasts, or `None` for those of the gameplay config.
    pub fn daytime_seconds(&self) -> Option<u32> {
        self.daytime_seconds
    }

    /// Returns the real seconds that a night lasts, or `None` for those of the gameplay config.
    pub fn nighttime_seconds(&self) -> Option<u32> {
        self.nighttime_seconds
    }

    /// Returns how clients draw the sun and the bloom.
    pub fn client_effects(&self) -> ClientEffects {
        self.client_effects
    }

    /// Returns the area whose chunks are never unloaded.
    pub fn keep_loaded_region(&self) -> Option<Area> {
        self.keep_loaded_region
    }

    /// Returns the area that is generated ahead of any player.
    pub fn pregenerate_region(&self) -> Option<Area> {
        self.pregenerate_region
    }

    /// Returns the settings that are on or off.
    pub fn switches(&self) -> Switches {
        self.switches
    }

    /// Sets the switches. Only the keys of those that change are written.
    pub fn set_switches(&mut self, switches: Switches) {
        switches.write(&mut self.json, Some(self.switches));
        self.switches = switches;
    }
}
