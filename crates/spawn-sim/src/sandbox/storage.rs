//! A world's stores, wrapped so that nothing can be written to them.

use std::sync::Arc;

use hylith_server::{Plugin, ServerScope};
use hylith_storage::{Chunk, ChunkStore, EmptyStore, LoadError, Names, SaveError, WorldConfig, WorldDir, WorldError};
use hylith_voxel::ChunkPos;
use hylith_world::{ConfigStore, ResourceStore, StoreError};
use serde_json::{Value, json};

use crate::setup::{failed, wrong_call};
use crate::{Error, Setup};

/// A stored world, or a new one of which nothing is stored. It takes no lock, and drops whatever is saved.
#[derive(Clone)]
pub(crate) struct ReadOnlyStores {
    dir: Option<WorldDir>,
    chunks: Arc<dyn ChunkStore>,
    pub(super) config: WorldConfig,
}

impl ReadOnlyStores {
    pub(super) fn open(setup: &Setup) -> Result<Self, Error> {
        let dir = setup.world.as_ref().map(WorldDir::open).transpose().map_err(|error| match error {
            WorldError::NotFound { .. } => wrong_call(format!("--world: {error}")),
            _ => failed(error),
        })?;
        let config =
            dir.as_ref().map_or_else(|| hylith_world::new_world_config(setup.seed), |dir| dir.config().clone());
        // Without its `KeepLoadedRegion`, no column is loaded before the land can be relabelled.
        let mut json = config.json().clone();
        if let Some(keys) = json.as_object_mut() {
            _ = keys.remove("ChunkConfig");
        }
        let mut config = WorldConfig::from_json(json).map_err(failed)?;
        config.set_seed(config.seed().unwrap_or(setup.seed));
        Ok(Self::new(dir, config))
    }

    /// A new world of one layer of grass, in which nothing spawns by itself.
    pub(crate) fn flat() -> Result<Self, Error> {
        let config = json!({"Version": 4, "Seed": 1, "WorldGen": {"Type": "Flat"}, "IsSpawningNPC": false,
            "DisabledFluidTickers": ["Fluid"]});
        Ok(Self::new(None, WorldConfig::from_json(config).map_err(failed)?))
    }

    fn new(dir: Option<WorldDir>, mut config: WorldConfig) -> Self {
        // Columns stay in memory, since there is nowhere else for their NPCs.
        let mut switches = config.switches();
        (switches.is_saving_chunks, switches.is_unloading_chunks, switches.is_block_ticking) = (false, false, false);
        config.set_switches(switches);
        Self { chunks: dir.as_ref().map_or_else(|| Arc::new(EmptyStore) as _, WorldDir::chunks), dir, config }
    }
}

impl Plugin for ReadOnlyStores {
    fn build_server(&self, server: &mut ServerScope<'_>) {
        let this = Arc::new(self.clone());
        server.replace_storage(move |_, storage| {
            (storage.chunks, storage.resources, storage.config) = (this.clone(), this.clone(), this.clone());
        });
    }
}

impl ChunkStore for ReadOnlyStores {
    fn load(&self, pos: ChunkPos, names: &dyn Names) -> Result<Option<Chunk>, LoadError> {
        self.chunks.load(pos, names)
    }

    fn save(&self, chunks: &[(ChunkPos, Chunk)], names: &dyn Names) -> Vec<Result<(), SaveError>> {
        EmptyStore.save(chunks, names)
    }

    fn contains(&self, pos: ChunkPos) -> Result<bool, LoadError> {
        self.chunks.contains(pos)
    }

    fn positions(&self) -> Result<Vec<ChunkPos>, LoadError> {
        self.chunks.positions()
    }
}

impl ResourceStore for ReadOnlyStores {
    fn load(&self, id: &str) -> Result<Option<Value>, StoreError> {
        let Some(dir) = &self.dir else { return Ok(None) };
        Ok(dir.read_resource(id)?.map(|file| file.value))
    }

    fn save(&self, _: &str, _: &Value) -> Result<(), StoreError> {
        Ok(())
    }
}

impl ConfigStore for ReadOnlyStores {
    fn load(&self) -> Result<WorldConfig, StoreError> {
        Ok(self.config.clone())
    }

    fn save(&self, _: &WorldConfig) -> Result<(), StoreError> {
        Ok(())
    }
}
