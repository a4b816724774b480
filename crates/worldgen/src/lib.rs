#![doc = include_str!("../README.md")]

mod cache;
mod config;
mod finish;
mod flat;
mod placement;
mod prefabs;
mod random;
mod terrain;

use std::collections::BTreeMap;

use glam::DVec3;
use hylith_packs::Diagnostic;
use hylith_storage::{Chunk, Contents, DecodeError, SpawnPoint};
use hylith_voxel::{BlockPos, ChunkPos, Column};

pub use cache::SharedCache;
pub use config::{
    ConfigError, GeneratorContext, Generators, Selection, from_config, is_own_terrain, new_world_config, opt_in_hint,
    stopped_hint,
};
pub use finish::finish_column;
pub use placement::Placement;
pub use prefabs::WithPrefabs;
pub use random::{JavaRandom, text_hash};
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

    /// Makes a column with its entities. This is the one call that a world makes for a new column. By default it
    /// combines [`generate`](Self::generate), [`entities`](Self::entities) and [`block_entities`](Self::block_entities).
    ///
    /// Override it to make all three in one pass, or to be able to fail.
    ///
    /// # Errors
    ///
    /// The column cannot be made. The world then treats it as unavailable, and saves nothing in its place.
    fn try_generate(&self, pos: ChunkPos) -> Result<GeneratedColumn, GenerateError> {
        Ok(GeneratedColumn {
            column: self.generate(pos),
            entities: self.entities(pos),
            block_entities: self.block_entities(pos),
        })
    }

    /// Whether a stored column is only a gap in this generator's land, and is to be generated anew. It is asked only
    /// about columns without entities and block entities. None is unless this is overridden.
    fn replaces(&self, _stored: &Column) -> bool {
        false
    }

    /// Where the feet of a new player go, unless the world's config says otherwise.
    fn spawn_point(&self) -> DVec3;

    /// The points among which new players are spread, with the way that they face. By default there is one, at
    /// [`spawn_point`](Self::spawn_point).
    fn spawn_points(&self) -> Vec<SpawnPoint> {
        vec![SpawnPoint { position: self.spawn_point(), ..SpawnPoint::default() }]
    }

    /// Reads every file that the generator otherwise reads only when a column needs it, and reports the mistakes in
    /// them. This may take long: tools call it, and a running server does not.
    fn examine(&self) -> Vec<Diagnostic> {
        Vec::new()
    }
}

/// Everything that a new column starts with.
#[derive(Debug, Clone, Default)]
pub struct GeneratedColumn {
    /// Its blocks, fluids, heights, tints and environments.
    pub column: Column,
    /// Its entities.
    pub entities: Vec<Holder>,
    /// Its block entities, by their blocks' positions in the world.
    pub block_entities: BTreeMap<BlockPos, Holder>,
}

/// The reason why a column could not be generated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GenerateError {
    /// The generator failed. The text says why.
    #[error("{0}")]
    Failed(String),
    /// The generator made an entity that cannot be stored.
    #[error("its entities cannot be stored: {0}")]
    Entities(#[from] DecodeError),
}

/// An entity as it is stored: `{"Components": {id: document}}`.
pub type Holder = bson::Document;

/// Makes a column together with its entities, ready to be added to a world or saved.
///
/// # Errors
///
/// See [`GenerateError`].
pub fn new_chunk(generator: &dyn Generator, pos: ChunkPos) -> Result<Chunk, GenerateError> {
    let generated = generator.try_generate(pos)?;
    let mut chunk = Chunk::from(generated.column);
    let mut contents = Contents::default();
    contents.entities = generated.entities;
    let to_local = |(at, holder): (BlockPos, _)| (BlockPos::new(at.x & 31, at.y, at.z & 31), holder);
    contents.block_entities = generated.block_entities.into_iter().map(to_local).collect();
    if contents != Contents::default() {
        chunk.extras.set_contents(contents)?;
    }
    Ok(chunk)
}
