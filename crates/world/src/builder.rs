//! Opens a world and puts its systems together.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_content::{Content, Diagnostic, Severity};
use hylith_ecs::{EntityAdded, Filter, OrderError, OrderPriority, Phase, Store, SystemSpec};
use hylith_storage::{SpawnPoint, WorldConfig};
use hylith_voxel::ChunkPos;
use hylith_worldgen::{Generator, Generators, Selection};
use uuid::Uuid;

use crate::chunks::{self, Source};
use crate::save::{self, Saving};
use crate::systems::*;
use crate::{
    CellChanged, Chunks, ConfigStore, Entities, Paths, ResourceStore, SaveJob, Saver, Simulation, Spawn, StoreError,
    Tick, Transform, WorldHandle, WorldRng, WorldStorage, clock, entities, handle, register_saved_resource, settings,
};

/// The most columns that a config's `KeepLoadedRegion` keeps.
const MAX_KEPT: usize = 4096;

/// The most findings about a generator's files that are logged when its world opens.
const MAX_FINDINGS_LOGGED: usize = 5;

/// Resources that the game's server writes into each world that it runs, and that Hylith never writes.
const GAME_RESOURCES: [&str; 3] = ["BlockCounter", "InstanceData", "Time"];

/// A resource of each world that the game made, as opposed to Hylith. The starter pack's creatures do not spawn there.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub struct MadeByGame;

impl MadeByGame {
    /// Whether the game made a world, and the server runs without the game's assets. The starter pack's stand-ins have
    /// other stages and slots than the blocks that are stored there, so their rules must not rewrite what those hold.
    pub fn lacks_its_assets(world: &World) -> bool {
        world.contains_resource::<Self>() && world.resource::<Chunks>().content().packs().base_game().is_none()
    }
}

/// Why a world cannot be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// The generator's settings are wrong.
    #[error("the config.json of the world {world:?}: {error}")]
    Generator {
        /// The world's name.
        world: String,
        /// The key and what is wrong with it.
        error: hylith_worldgen::ConfigError,
    },
    /// The config cannot be read, or it lacked a UUID or a seed and the new one cannot be stored.
    #[error("{0}")]
    Config(StoreError),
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
    /// Opens a world. This reads its config, its resources and the chunks round its spawn points.
    pub fn open(name: &str, storage: WorldStorage, content: Arc<Content>, saver: Saver) -> Result<Self, OpenError> {
        Self::open_with(name, storage, content, saver, &Generators::default())
    }

    /// As [`open`](Self::open), with more than the built-in generators for the world's config to name.
    pub fn open_with(
        name: &str,
        storage: WorldStorage,
        content: Arc<Content>,
        saver: Saver,
        generators: &Generators,
    ) -> Result<Self, OpenError> {
        let mut config = complete_config(&*storage.config).map_err(OpenError::Config)?;
        if let ignored @ [_, ..] = &settings::ignored(&config)[..] {
            tracing::info!("The world {name:?} sets what Hylith does not act on: {}.", ignored.join(", "));
        }
        let generator = generator(name, &config, &content, generators)?;
        if let Some(generator) = &generator {
            store_spawn_point(name, &mut config, &**generator, &*storage.config);
        }
        let source = Source {
            content,
            store: storage.chunks.clone(),
            generator,
            switches: config.switches(),
            hooks: Vec::new(),
        };
        let (handle, tasks) = WorldHandle::new(name, config.uuid().unwrap_or_default());

        let mut world = World::new();
        if is_made_by_game(&config, &*storage.resources) {
            world.insert_resource(MadeByGame);
        }
        world.insert_resource(Spawn::resolve(config.spawn_provider(), &source));
        world.insert_resource(Chunks::new(source, saver.workers().clone()));
        world.insert_resource(saver.status().clone());
        world.insert_resource(Saving::new(storage, saver));
        world.insert_resource(WorldRng(fastrand::Rng::with_seed(config.seed().unwrap_or_default() as u64)));
        world.insert_resource(handle);
        world.insert_resource(tasks);
        world.init_resource::<Tick>();
        world.init_resource::<Entities>();
        world.init_resource::<Messages<CellChanged>>();
        world.init_resource::<Messages<crate::SectionChanged>>();
        settings::apply(&mut world, &config);
        entities::register(&mut world);
        register_saved_resource::<Paths>(&mut world, "HylithPaths");
        let systems = vec![
            SystemSpec::new(COLLECT, Phase::Receive, chunks::collect).first().essential(),
            SystemSpec::new(TASKS, Phase::Receive, handle::run_tasks)
                .after_with(COLLECT, OrderPriority::CLOSEST)
                .essential(),
            SystemSpec::new(CLOCK, Phase::Simulate, clock::advance).first(),
            SystemSpec::new(SETTLE, Phase::Send, chunks::settle).first().essential(),
            SystemSpec::new(PUBLISH, Phase::Send, chunks::publish).after(SETTLE).essential(),
            SystemSpec::new(SWEEP, Phase::Send, chunks::sweep).after(PUBLISH).essential(),
            SystemSpec::new(AUTOSAVE, Phase::Send, save::autosave).after(SWEEP).essential(),
            SystemSpec::on::<EntityAdded>(IDENTIFY, entities::identify).only(Filter::has::<Transform>()).first(),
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

    /// Puts the systems in order. From now on each save waits for this world, so it has to be ticked.
    pub fn build(mut self) -> Result<Simulation, OrderError> {
        self.world.add_systems(std::mem::take(&mut self.systems))?;
        keep_region_loaded(&mut self.world);
        let handle = self.handle().clone();
        self.world.resource_mut::<Saving>().join(handle.name());
        Ok(Simulation { handle, world: self.world, failure: None })
    }
}

fn keep_region_loaded(world: &mut World) {
    let Some(area) = world.resource::<crate::WorldSettings>().config.keep_loaded_region() else { return };
    let [first, last] = [area.min, area.max].map(|corner| ChunkPos::containing([corner.x, 0.0, corner.y].into()));
    let mut columns = (first.x..=last.x).flat_map(|x| (first.z..=last.z).map(move |z| ChunkPos::new(x, z)));
    columns.by_ref().take(MAX_KEPT).for_each(|pos| world.resource_mut::<Chunks>().set_keep_loaded(pos, true));
    if columns.next().is_some() {
        tracing::warn!("KeepLoadedRegion is too large: only its first {MAX_KEPT} columns are kept.");
    }
}

/// The config with a UUID and a seed. Ones made here are stored first, since land and clients' maps depend on them.
fn complete_config(store: &dyn ConfigStore) -> Result<WorldConfig, StoreError> {
    let mut config = store.load()?;
    if config.uuid().is_none() || config.seed().is_none() {
        config.set_uuid(config.uuid().unwrap_or_else(Uuid::new_v4));
        config.set_seed(config.seed().unwrap_or_else(|| jiff::Timestamp::now().as_millisecond()));
        store.save(&config)?;
    }
    Ok(config)
}

/// Gives a world of Hylith's terrain a `SpawnProvider` if it has none. The game's server takes such a world for `Void`,
/// and would otherwise put players at (0, 1, 0), in rock.
fn store_spawn_point(name: &str, config: &mut WorldConfig, generator: &dyn Generator, store: &dyn ConfigStore) {
    if config.spawn_provider().is_some() || !has_own_terrain(config) {
        return;
    }
    config.set_spawn_point(SpawnPoint { position: generator.spawn_point(), ..SpawnPoint::default() });
    if let Err(error) = store.save(config) {
        tracing::warn!("The spawn point of the world {name:?} was not stored, and the next start tries again: {error}");
    }
}

fn has_own_terrain(config: &WorldConfig) -> bool {
    hylith_worldgen::is_own_terrain(config.world_gen(), &config.json()["Plugin"])
}

/// Both servers make `Flat` and `Void` worlds, so such a world counts as the game's once its server has run it.
fn is_made_by_game(config: &WorldConfig, resources: &dyn ResourceStore) -> bool {
    if has_own_terrain(config) {
        return false;
    }
    if !matches!(config.world_gen()["Type"].as_str(), Some("Flat" | "Void")) {
        return true;
    }
    // A file that cannot be read is there all the same.
    GAME_RESOURCES.iter().any(|id| !matches!(resources.load(id), Ok(None)))
}

fn generator(
    name: &str,
    config: &WorldConfig,
    content: &Content,
    generators: &Generators,
) -> Result<Option<Arc<dyn Generator>>, OpenError> {
    let selection =
        generators.select(config.world_gen(), &config.json()["Plugin"], config.seed().unwrap_or_default(), content);
    match selection.map_err(|error| OpenError::Generator { world: name.into(), error })? {
        Selection::Ready { generator, warnings, findings } => {
            warnings.iter().for_each(|warning| tracing::warn!("The config of the world {:?}: {warning}", name));
            log_generator_findings(name, &findings);
            Ok(Some(generator))
        }
        Selection::Unusable { type_name, findings } => {
            log_generator_findings(name, &findings);
            tracing::warn!("The world {:?}: {}", name, hylith_worldgen::stopped_hint(&type_name));
            Ok(None)
        }
        Selection::Unavailable { type_name, .. } => {
            tracing::info!("The world {:?}: {}", name, hylith_worldgen::opt_in_hint(&type_name));
            Ok(None)
        }
    }
}

/// Logs the first errors and warnings about a generator's files, and says how many more there are.
fn log_generator_findings(name: &str, findings: &[Diagnostic]) {
    let serious: Vec<_> = findings.iter().filter(|finding| finding.severity > Severity::Note).collect();
    for finding in serious.iter().take(MAX_FINDINGS_LOGGED) {
        tracing::warn!("The generator of the world {name:?}: {finding}");
    }
    if serious.len() > MAX_FINDINGS_LOGGED {
        let more = serious.len() - MAX_FINDINGS_LOGGED;
        tracing::warn!("The generator of the world {name:?} has {more} more findings, which `hylith doctor` shows.");
    }
}
