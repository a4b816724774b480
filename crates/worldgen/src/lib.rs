#![doc = include_str!("../README.md")]

mod config;
mod flat;
mod placement;
mod prefabs;
mod terrain;

use std::collections::BTreeMap;

use glam::DVec3;
use hylith_storage::{Chunk, Contents, DecodeError};
use hylith_voxel::{BlockPos, ChunkPos, Column};

pub use config::{ConfigError, Selection, from_config, is_own_terrain, new_world_config, opt_in_hint};
pub use placement::Placement;
pub use prefabs::WithPrefabs;
pub use terrain::Terrain;

/// A source of new land. Worker threads call it at the same time and in any order.
pub trait Generator: Send + Sync {
    /// Makes a column with its heights, tints and environments. The same position always gives the same column.
    fn generate(&self, pos: ChunkPos) -> Column;

    /// The entities with which a new column starts. There are none unless this is overridden.
    ///
    /// A column that was never saved is made again, so the same position must give the same entities and UUIDs.
    fn entities(&self, _pos: ChunkPos) -> Vec<Holder> {
        Vec::new()
    }

    /// The block entities with which a new column starts, by their blocks' positions in the world.
    fn block_entities(&self, _pos: ChunkPos) -> BTreeMap<BlockPos, Holder> {
        BTreeMap::new()
    }

    /// Whether a stored column is only a gap in this generator's land, and is to be generated anew. It is asked only
    /// about columns without entities and block entities. None is unless this is overridden.
    fn replaces(&self, _stored: &Column) -> bool {
        false
    }

    /// Where the feet of a new player go, unless the world's config says otherwise.
    fn spawn_point(&self) -> DVec3;
}

/// An entity as it is stored: `{"Components": {id: document}}`.
pub type Holder = bson::Document;

/// Makes a column together with its entities, ready to be added to a world or saved.
///
/// # Errors
///
/// The generator gave an entity that cannot be stored.
pub fn new_chunk(generator: &dyn Generator, pos: ChunkPos) -> Result<Chunk, DecodeError> {
    let (mut chunk, mut contents) = (Chunk::from(generator.generate(pos)), Contents::default());
    contents.entities = generator.entities(pos);
    let local = |(at, holder): (BlockPos, _)| (BlockPos::new(at.x & 31, at.y, at.z & 31), holder);
    contents.block_entities = generator.block_entities(pos).into_iter().map(local).collect();
    if contents != Contents::default() {
        chunk.extras.set_contents(contents)?;
    }
    Ok(chunk)
}
