//! Joins the names in saves to the registries.

use std::borrow::Cow;

use hylith_storage::{NameError, Names};
use hylith_voxel::{BlockId, EnvironmentId, FluidId, Opacity};

use crate::Content;

/// The [`Names`] with which chunks are loaded and saved. A name that no pack defines gets a placeholder.
#[derive(Debug, Clone, Copy)]
pub struct ContentNames<'a>(pub &'a Content);

impl Names for ContentNames<'_> {
    fn block_id(&self, name: &str) -> Result<BlockId, NameError> {
        self.0.intern_block(name).map_err(|error| NameError::new(name, error))
    }

    fn fluid_id(&self, name: &str) -> Result<FluidId, NameError> {
        self.0.intern_fluid(name).map_err(|error| NameError::new(name, error))
    }

    fn environment_id(&self, name: &str) -> Result<EnvironmentId, NameError> {
        self.0.intern_environment(name).map_err(|error| NameError::new(name, error))
    }

    fn block_name(&self, id: BlockId) -> Option<Cow<'_, str>> {
        Some(self.0.block(id).name.as_str().into())
    }

    fn fluid_name(&self, id: FluidId) -> Option<Cow<'_, str>> {
        Some(self.0.fluid(id).name.as_str().into())
    }

    fn environment_name(&self, id: EnvironmentId) -> Option<Cow<'_, str>> {
        Some(self.0.environment(id).name.as_str().into())
    }

    fn opacity(&self, id: BlockId) -> Opacity {
        self.0.block(id).opacity
    }

    fn migration_count(&self) -> u32 {
        self.0.migration_count().unwrap_or(0)
    }

    fn migrate<'a>(&'a self, name: &'a str, from_count: u32) -> Cow<'a, str> {
        self.0.migrate_block(name, from_count)
    }
}
