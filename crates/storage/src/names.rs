//! The link between the names in saves and the ids in memory.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use hylith_voxel::{BlockId, EnvironmentId, FluidId, Opacity};
use parking_lot::RwLock;

/// Turns stored names into ids and back.
///
/// A name that no source defines must get an id of its own, so that it is saved under the same
/// name again. The block and the fluid `Empty` and the environment `Unknown` are always id 0, and
/// storage does not ask for them.
pub trait Names: Send + Sync {
    /// Returns the id of a block, making a placeholder if need be.
    fn block_id(&self, name: &str) -> Result<BlockId, NameError>;

    /// Returns the id of a fluid, making a placeholder if need be.
    fn fluid_id(&self, name: &str) -> Result<FluidId, NameError>;

    /// Returns the id of an environment, making a placeholder if need be.
    fn environment_id(&self, name: &str) -> Result<EnvironmentId, NameError>;

    /// Returns the name of a block, or `None` for an id that was never given out.
    fn block_name(&self, id: BlockId) -> Option<Cow<'_, str>>;

    /// Returns the name of a fluid, or `None` for an id that was never given out.
    fn fluid_name(&self, id: FluidId) -> Option<Cow<'_, str>>;

    /// Returns the name of an environment, or `None` for an id that was never given out.
    fn environment_name(&self, id: EnvironmentId) -> Option<Cow<'_, str>>;

    /// Returns the opacity of a block, which decides heights that a save does not state.
    fn opacity(&self, id: BlockId) -> Opacity;

    /// Returns how many block migration files the packs have.
    fn migration_count(&self) -> u32 {
        0
    }

    /// Applies the migrations numbered `from_count` and up to a stored block name.
    fn migrate<'a>(&'a self, name: &'a str, from_count: u32) -> Cow<'a, str> {
        let _ = from_count;
        name.into()
    }
}

/// A name could not be given an id.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no id for {name:?}: {reason}")]
#[non_exhaustive]
pub struct NameError {
    /// The stored name.
    pub name: String,
    /// Why not, and what to do about it.
    pub reason: String,
}

impl NameError {
    /// Makes the error for `name`.
    pub fn new(name: &str, reason: impl ToString) -> Self {
        Self { name: name.to_owned(), reason: reason.to_string() }
    }
}

/// [`Names`] without any packs, for offline tools and tests.
///
/// Each new name gets the next id, up to 65,536 names of a kind. There are no migrations. Air and
/// blocks whose names start with `Plant_` are transparent, and all others solid.
#[derive(Debug)]
pub struct InternedNames {
    blocks: Table,
    fluids: Table,
    environments: Table,
}

impl InternedNames {
    /// Makes tables that hold only the fixed names `Empty` and `Unknown`.
    pub fn new() -> Self {
        let both = ["Empty", "Unknown"];
        Self { blocks: Table::new(&both), fluids: Table::new(&both), environments: Table::new(&["Unknown"]) }
    }
}

impl Default for InternedNames {
    fn default() -> Self {
        Self::new()
    }
}

impl Names for InternedNames {
    fn block_id(&self, name: &str) -> Result<BlockId, NameError> {
        self.blocks.id(name).map(BlockId)
    }

    fn fluid_id(&self, name: &str) -> Result<FluidId, NameError> {
        self.fluids.id(name).map(FluidId)
    }

    fn environment_id(&self, name: &str) -> Result<EnvironmentId, NameError> {
        self.environments.id(name).map(EnvironmentId)
    }

    fn block_name(&self, id: BlockId) -> Option<Cow<'_, str>> {
        self.blocks.name(id.0)
    }

    fn fluid_name(&self, id: FluidId) -> Option<Cow<'_, str>> {
        self.fluids.name(id.0)
    }

    fn environment_name(&self, id: EnvironmentId) -> Option<Cow<'_, str>> {
        self.environments.name(id.0)
    }

    fn opacity(&self, id: BlockId) -> Opacity {
        let is_plant = |name: &Arc<str>| name.trim_start_matches('*').starts_with("Plant_");
        if id == BlockId::EMPTY || self.blocks.0.read().names.get(id.0 as usize).is_some_and(is_plant) {
            Opacity::Transparent
        } else {
            Opacity::Solid
        }
    }
}

#[derive(Debug)]
struct Table(RwLock<Entries>);

#[derive(Debug)]
struct Entries {
    names: Vec<Arc<str>>,
    ids: HashMap<Arc<str>, u32>,
}

impl Table {
    /// The most names of one kind.
    const LIMIT: usize = 1 << 16;

    fn new(fixed: &[&str]) -> Self {
        let names: Vec<Arc<str>> = fixed.iter().map(|&name| name.into()).collect();
        Self(RwLock::new(Entries { ids: names.iter().cloned().zip(0..).collect(), names }))
    }

    fn id(&self, name: &str) -> Result<u32, NameError> {
        if let Some(&id) = self.0.read().ids.get(name) {
            return Ok(id);
        }
        let Entries { names, ids } = &mut *self.0.write();
        if names.len() == Self::LIMIT && !ids.contains_key(name) {
            return Err(NameError::new(name, format_args!("there are already {} names of its kind", Self::LIMIT)));
        }
        Ok(*ids.entry(name.into()).or_insert_with_key(|name| {
            names.push(name.clone());
            names.len() as u32 - 1
        }))
    }

    fn name(&self, id: u32) -> Option<Cow<'static, str>> {
        self.0.read().names.get(id as usize).map(|name| name.to_string().into())
    }
}
