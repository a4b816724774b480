#![doc = include_str!("../README.md")]

mod config;
mod flat;
mod terrain;

use glam::DVec3;
use hylith_voxel::{ChunkPos, Column};

pub use config::{ConfigError, Selection, from_config, new_world_config, opt_in_hint};
pub use terrain::Terrain;

/// A source of new land. Worker threads call it at the same time and in any order.
pub trait Generator: Send + Sync {
    /// Makes a column with its heights, tints and environments. The same position always gives the same column.
    fn generate(&self, pos: ChunkPos) -> Column;

    /// Where the feet of a new player go, unless the world's config says otherwise.
    fn spawn_point(&self) -> DVec3;
}
