//! Prefabs: pieces of a world in `.prefab.json` files.

mod dir;
mod read;
mod write;

use std::collections::BTreeMap;

use bson::Document;
pub use dir::PrefabDir;
use glam::IVec3;
use hylith_voxel::{BlockPos, Volume};
use serde_json::{Map, Value};

/// The newest version of a prefab file that is read, and the one that is written.
const VERSION: u32 = 8;
/// The `blockIdVersion` of the game's recent files.
const RECENT_BLOCK_IDS: u32 = 11;
/// The name of air, and of no fluid.
const EMPTY: &str = "Empty";

/// Blocks, fluids, block entities and entities that belong to no world. All positions are the prefab's own.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prefab {
    /// The blocks and fluids.
    pub cells: Volume,
    /// The cell that lands where the prefab is placed.
    pub anchor: IVec3,
    /// The block entities in their saved form, by their blocks' origins.
    pub block_entities: BTreeMap<BlockPos, Document>,
    /// The entities in their saved form.
    pub entities: Vec<Document>,
    unknown_keys: UnknownKeys,
}

/// What a file held besides what is understood. It is written again.
#[derive(Clone, Debug, Default)]
struct UnknownKeys {
    block_id_version: Option<u32>,
    top: Map<String, Value>,
    blocks: BTreeMap<BlockPos, Map<String, Value>>,
    fluids: BTreeMap<BlockPos, Map<String, Value>>,
}

/// Why a prefab could not be read or written. Each text names the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PrefabError {
    /// The name is not one that a prefab can have.
    #[error(
        "a prefab's name has up to 200 letters, digits and the signs _ - . with / between folders; no part of it \
         starts with a dot or is the name of a device"
    )]
    Name,
    /// The content is not a prefab, or is beyond a limit.
    #[error("{0}")]
    Invalid(String),
    /// The system could not read or write a file.
    #[error("{0}")]
    Io(String),
}

impl Prefab {
    /// The most bytes that a file may have.
    pub const MAX_BYTES: usize = 128 << 20;
    /// The most entities that a prefab may have, and the most block entities.
    pub const MAX_ENTITIES: usize = 32_768;

    /// Makes a prefab of nothing but cells, anchored at 0, 0, 0.
    pub fn new(cells: Volume) -> Self {
        let (anchor, block_entities, entities, unknown_keys) = Default::default();
        Self { cells, anchor, block_entities, entities, unknown_keys }
    }
}

fn invalid(problem: impl ToString) -> PrefabError {
    PrefabError::Invalid(problem.to_string())
}

fn too_large() -> PrefabError {
    invalid(format_args!("a prefab file may have at most {} MiB; split it into smaller ones", Prefab::MAX_BYTES >> 20))
}
