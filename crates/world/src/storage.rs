//! Where a world keeps its data. Plugins can replace each part.

use std::sync::Arc;

use hylith_storage::{ChunkStore, Journal, JournaledWorld, WorldConfig, WorldDir};
use serde_json::Value;

/// Why a store failed. Its text is logged, so it should name the place and the cause.
pub type StoreError = Box<dyn std::error::Error + Send + Sync>;

/// Keeps a world's config. Calls may block.
pub trait ConfigStore: Send + Sync {
    /// The config as it is stored now.
    fn load(&self) -> Result<WorldConfig, StoreError>;

    /// Replaces the config.
    fn save(&self, config: &WorldConfig) -> Result<(), StoreError>;
}

/// Keeps a world's saved resources, by id. Calls may block.
pub trait ResourceStore: Send + Sync {
    /// A resource, or `None` if it was never saved.
    fn load(&self, id: &str) -> Result<Option<Value>, StoreError>;

    /// Replaces a resource.
    fn save(&self, id: &str, value: &Value) -> Result<(), StoreError>;
}

/// The stores of one world. To replace only loading or only saving, wrap the store that is there.
#[derive(Clone)]
#[non_exhaustive]
pub struct WorldStorage {
    /// Loads and saves chunks.
    pub chunks: Arc<dyn ChunkStore>,
    /// Loads and saves resources.
    pub resources: Arc<dyn ResourceStore>,
    /// Loads and saves the config.
    pub config: Arc<dyn ConfigStore>,
}

impl WorldStorage {
    /// The stores of a world's folder. Its chunks and resources are saved through the universe's journal.
    pub fn new(dir: WorldDir, journal: &Journal) -> Self {
        let world = journal.world(dir.clone());
        Self { chunks: world.chunks(), resources: Arc::new(world), config: Arc::new(dir) }
    }
}

impl ConfigStore for WorldDir {
    fn load(&self) -> Result<WorldConfig, StoreError> {
        // Only an instance has no config.json.
        let Some(file) = hylith_storage::read_json(self.path().join("config.json"))? else {
            return Ok(self.config().clone());
        };
        WorldConfig::from_json(file.value).map_err(|error| format!("{}: {error}", file.path.display()).into())
    }

    fn save(&self, config: &WorldConfig) -> Result<(), StoreError> {
        Ok(self.save_config(config)?)
    }
}

impl ResourceStore for JournaledWorld {
    fn load(&self, id: &str) -> Result<Option<Value>, StoreError> {
        let file = self.read_resource(id)?;
        if let Some(error) = file.as_ref().and_then(|file| file.fallback.as_ref()) {
            tracing::warn!("A resource comes from its backup: {error}");
        }
        Ok(file.map(|file| file.value))
    }

    fn save(&self, id: &str, value: &Value) -> Result<(), StoreError> {
        self.write_resource(id, value)
    }
}
