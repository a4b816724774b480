//! What a world's config says that systems need.

use bevy_ecs::prelude::*;
use hylith_content::{Content, DeathConfig};
use hylith_ecs::RunMode;
use hylith_protocol::packets::{GameMode, UpdatePostFxSettings, UpdateSunSettings};
use hylith_storage::{Switches, WorldConfig};

use crate::save::Saving;
use crate::{Chunks, GameClock};

/// A world's source of randomness. It starts from the world's seed, so that a run can be repeated.
#[derive(Resource)]
pub struct WorldRng(pub fastrand::Rng);

/// A world's config, and what it means. [`update_config`] changes it.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct WorldSettings {
    /// The seed of the land.
    pub seed: i64,
    /// The game mode of players who have none of their own, if the world sets one.
    pub game_mode: Option<GameMode>,
    /// The id of the gameplay config asset.
    pub gameplay: String,
    /// The weather that holds everywhere, if any.
    pub forced_weather: Option<String>,
    /// What a death costs: the config's own rule, or else the gameplay config's.
    pub death: DeathConfig,
    /// The config's switches.
    pub switches: Switches,
    /// The tags of the fluids that do not flow.
    pub disabled_fluid_tickers: Vec<String>,
    /// The whole config.
    pub config: WorldConfig,
    /// How clients draw the sun.
    pub sun: UpdateSunSettings,
    /// How clients draw bloom and sun shafts.
    pub post_effects: UpdatePostFxSettings,
}

impl WorldSettings {
    fn of(config: &WorldConfig, content: &Content) -> Self {
        let death = config.json().get("Death").filter(|death| !death.is_null()).map(DeathConfig::from_json);
        let death = death
            .and_then(|death| death.inspect_err(|error| tracing::warn!("A world's `Death` is ignored: {error}")).ok());
        let fluids = config.json()["DisabledFluidTickers"].as_array().into_iter().flatten();
        let effects = config.client_effects();
        let is_creative = config.game_mode().map(|mode| mode == hylith_storage::GameMode::Creative);
        Self {
            seed: config.seed().unwrap_or_default(),
            game_mode: is_creative.map(|creative| if creative { GameMode::Creative } else { GameMode::Adventure }),
            gameplay: config.gameplay_config().into(),
            forced_weather: config.forced_weather().map(Into::into),
            death: death.unwrap_or_else(|| content.gameplay(config.gameplay_config()).death.clone()),
            switches: config.switches(),
            disabled_fluid_tickers: fluids.filter_map(|tag| tag.as_str().map(Into::into)).collect(),
            config: config.clone(),
            sun: UpdateSunSettings {
                height_percentage: effects.sun_height_percent,
                angle_radians: effects.sun_angle_degrees.to_radians(),
            },
            post_effects: UpdatePostFxSettings {
                global_intensity: effects.bloom_intensity,
                power: effects.bloom_power,
                sunshaft_scale: effects.sunshaft_scale_factor,
                sun_intensity: effects.sun_intensity,
                sunshaft_intensity: effects.sunshaft_intensity,
            },
        }
    }
}

/// Changes a world's config, in the running world and on disk. `change` is applied to each, so that what an operator
/// has edited in the file meanwhile is kept. The seed, the generator and the spawn provider apply from the next load.
pub fn update_config(world: &mut World, change: impl Fn(&mut WorldConfig) + Send + 'static) {
    let mut config = world.resource::<WorldSettings>().config.clone();
    change(&mut config);
    apply(world, &config);
    let Saving { config, saver, .. } = world.resource();
    let config = config.clone();
    saver.workers().write(move || {
        let failures = config.lock().change(Box::new(change));
        failures.iter().for_each(|failure| tracing::error!("{failure}. Each save tries again."));
    });
}

/// Has a world go on with content that was [reloaded](Content::reload) from its own. The generator stays as it is.
pub fn set_content(world: &mut World, content: std::sync::Arc<Content>) {
    let earlier = world.resource::<Chunks>().content();
    world.resource_mut::<Chunks>().set_content(content.clone());
    if content.shares_registries_with(&earlier) {
        return;
    }
    let config = world.resource::<WorldSettings>().config.clone();
    if content.gameplay(config.gameplay_config()) != earlier.gameplay(config.gameplay_config()) {
        apply(world, &config);
    }
    let has_model_changed = |id: &str| content.model(id) != earlier.model(id);
    let mut known = rustc_hash::FxHashMap::default();
    for mut model in world.query::<&mut crate::Model>().iter_mut(world) {
        if *known.entry(model.id.clone()).or_insert_with(|| has_model_changed(&model.id)) {
            model.set_changed();
        }
    }
}

/// Puts a config into effect.
pub(crate) fn apply(world: &mut World, config: &WorldConfig) {
    let (content, switches) = (world.resource::<Chunks>().content(), config.switches());
    let gameplay = content.gameplay(config.gameplay_config());
    let clock = GameClock {
        now: world.get_resource::<GameClock>().map_or(config.game_time(), |clock| clock.now),
        daytime_seconds: config.daytime_seconds().unwrap_or(gameplay.daytime_seconds.unsigned_abs()),
        nighttime_seconds: config.nighttime_seconds().unwrap_or(gameplay.nighttime_seconds.unsigned_abs()),
        moon_phases: gameplay.moon_phases,
        paused: switches.is_game_time_paused,
    };
    world.insert_resource(clock);
    world.resource_mut::<Chunks>().set_switches(switches);
    if world.get_resource::<WorldSettings>().is_none_or(|before| before.switches.is_ticking != switches.is_ticking) {
        world.insert_resource(if switches.is_ticking { RunMode::Running } else { RunMode::Stopped });
    }
    world.insert_resource(WorldSettings::of(config, &content));
}

/// The keys that are set to something other than their default, but that nothing in Hylith acts on.
pub(crate) fn ignored(config: &WorldConfig) -> Vec<&'static str> {
    let (set, default, json) = (config.switches(), Switches::default(), config.json());
    let has = |key: &str| !json[key].is_null() && json[key].as_object().is_none_or(|members| !members.is_empty());
    let keys = [
        ("IsObjectiveMarkersEnabled", set.is_objective_markers_enabled != default.is_objective_markers_enabled),
        ("PregenerateRegion", config.pregenerate_region().is_some()),
    ];
    let others =
        ["CrashRecovery", "RequiredPlugins", "DefaultPermissionGroup", "WorldMapConfig"].map(|key| (key, has(key)));
    keys.into_iter().chain(others).filter_map(|(key, is_set)| is_set.then_some(key)).collect()
}
