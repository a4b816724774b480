#![doc = include_str!("../README.md")]

mod config;
mod flat;
mod terrain;

use glam::DVec3;
use hylith_storage::{Chunk, Contents, DecodeError};
use hylith_voxel::{ChunkPos, Column};

pub use config::{ConfigError, Selection, from_config, new_world_config, opt_in_hint};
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
    if !contents.entities.is_empty() {
        chunk.extras.set_contents(contents)?;
    }
    Ok(chunk)
}
