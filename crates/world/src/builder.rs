//! Opens a world and puts its systems together.

use std::path::PathBuf;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_ecs::{OrderError, OrderPriority, Phase, Runner, SystemSpec};
use hylith_storage::{ChunkStore, WorldConfig, WorldDir, WriteError};
use hylith_worldgen::{Generator, Selection};
use uuid::Uuid;

use crate::chunks::{self, Source};
use crate::save::{self, Saving};
use crate::systems::*;
use crate::{Chunks, GameClock, SaveJob, Simulation, Spawn, Tick, Workers, WorldHandle, WorldSettings, clock, handle};

/// Why a world cannot be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// The generator's settings are wrong.
    #[error("the config in {}: {error}", path.display())]
    Generator {
        /// The world's folder.
        path: PathBuf,
        /// The key and what is wrong with it.
        error: hylith_worldgen::ConfigError,
    },
    /// The config lacked a UUID or a seed, and the new one could not be stored.
    #[error(transparent)]
    Write(#[from] WriteError),
}

/// The config of a new world with Hylith's terrain, which the game's own server also accepts.
pub fn new_world_config(seed: i64) -> WorldConfig {
    let (world_gen, plugin) = hylith_worldgen::new_world_config();
    WorldConfig::new(Uuid::new_v4(), seed, world_gen, plugin.as_object().cloned().unwrap_or_default())
}

/// A world that is open, and to which systems can still be added.
pub struct WorldBuilder {
    world: World,
    systems: Vec<SystemSpec>,
}

impl WorldBuilder {
    /// Opens the world in `dir`, with its chunks in `store`. This reads the chunks round the spawn points.
    pub fn open(
        dir: WorldDir,
        store: Arc<dyn ChunkStore>,
        content: Arc<Content>,
        workers: Workers,
    ) -> Result<Self, OpenError> {
        if let Some(error) = dir.config_fallback() {
            tracing::warn!("The world {:?} runs on the backup of its config: {error}", dir.name());
        }
        let config = complete_config(&dir)?;
        let gameplay = content.gameplay(config.gameplay_config());
        let clock = GameClock {
            now: config.game_time(),
            daytime_seconds: config.daytime_seconds().unwrap_or(gameplay.daytime_seconds.unsigned_abs()),
            nighttime_seconds: config.nighttime_seconds().unwrap_or(gameplay.nighttime_seconds.unsigned_abs()),
            moon_phases: gameplay.moon_phases,
            paused: config.switches().is_game_time_paused,
        };
        let generator = generator(&dir, &config, &content)?;
        let source = Arc::new(Source { content, store, generator, switches: config.switches() });
        let (handle, tasks) = WorldHandle::new(dir.name(), config.uuid().unwrap_or_default());

        let mut world = World::new();
        world.insert_resource(Spawn::resolve(config.spawn_provider(), &source));
        world.insert_resource(Chunks::new(source, workers.clone()));
        world.insert_resource(Saving { dir, workers, hooks: Vec::new(), under_way: Arc::default() });
        world.insert_resource(WorldSettings::of(&config));
        world.insert_resource(Tick::default());
        world.insert_resource(clock);
        world.insert_resource(handle);
        world.insert_resource(tasks);
        let systems = vec![
            SystemSpec::new(COLLECT, Phase::Receive, chunks::collect),
            SystemSpec::new(TASKS, Phase::Receive, handle::run_tasks).after_with(COLLECT, OrderPriority::CLOSEST),
            SystemSpec::new(CLOCK, Phase::Simulate, clock::advance),
            SystemSpec::new(PUBLISH, Phase::Send, chunks::publish),
            SystemSpec::new(SWEEP, Phase::Send, chunks::sweep).after(PUBLISH),
            SystemSpec::new(AUTOSAVE, Phase::Send, save::autosave),
        ];
        Ok(Self { world, systems })
    }

    /// The way to reach this world from other threads, once it ticks.
    pub fn handle(&self) -> &WorldHandle {
        self.world.resource()
    }

    /// The entities and resources.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Adds a system.
    pub fn add_system(&mut self, system: SystemSpec) {
        self.systems.push(system);
    }

    /// Takes part in each save: `prepare` runs in the tick and takes a snapshot, and its job runs on the disk's thread.
    pub fn on_save(&mut self, prepare: impl Fn(&mut World) -> SaveJob + Send + Sync + 'static) {
        self.world.resource_mut::<Saving>().hooks.push(Arc::new(prepare));
    }

    /// Puts the systems in order.
    pub fn build(mut self) -> Result<Simulation, OrderError> {
        Ok(Simulation { runner: Runner::new(self.systems, &mut self.world)?, world: self.world })
    }
}

/// The config with a UUID and a seed. Ones made here are stored first, since land and clients' maps depend on them.
fn complete_config(dir: &WorldDir) -> Result<WorldConfig, WriteError> {
    let mut config = dir.config().clone();
    if config.uuid().is_none() || config.seed().is_none() {
        config.set_uuid(config.uuid().unwrap_or_else(Uuid::new_v4));
        config.set_seed(config.seed().unwrap_or_else(|| jiff::Timestamp::now().as_millisecond()));
        dir.save_config(&config)?;
    }
    Ok(config)
}

fn generator(dir: &WorldDir, config: &WorldConfig, content: &Content) -> Result<Option<Arc<dyn Generator>>, OpenError> {
    let selection = hylith_worldgen::from_config(
        config.world_gen(),
        &config.json()["Plugin"],
        config.seed().unwrap_or_default(),
        content,
    );
    match selection.map_err(|error| OpenError::Generator { path: dir.path().into(), error })? {
        Selection::Ready { generator, warnings, .. } => {
            warnings.iter().for_each(|warning| tracing::warn!("The config of the world {:?}: {warning}", dir.name()));
            Ok(Some(generator))
        }
        Selection::Unavailable { type_name, .. } => {
            tracing::info!("The world {:?}: {}", dir.name(), hylith_worldgen::opt_in_hint(&type_name));
            Ok(None)
        }
    }
}
