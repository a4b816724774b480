//! A world structure with its biomes, as it is after reading: imports resolved, seeds fixed and densities compiled.

use std::sync::Arc;

use crate::materials::{Kind, Lookup, Provider};
use crate::positions::Positions;
use crate::program::{Field, Program};
use crate::props::{Distribution, Extent};
use crate::seed::Seed;

/// An index into [`Structure::biomes`].
pub(crate) type BiomeId = u16;

#[derive(Debug)]
pub(crate) struct Structure {
    /// A number that tells worlds apart.
    pub(crate) seed: Seed,
    /// The default biome is the first.
    pub(crate) biomes: Vec<Biome>,
    /// Read at y = 0.
    pub(crate) biome_map: Field,
    /// The least and the greatest value of the map for a biome, both inclusive. The first that fits wins.
    pub(crate) biome_ranges: Vec<(f64, f64, BiomeId)>,
    /// The biomes nearer than this to a block column have a share in its density.
    pub(crate) blend_radius: i32,
    /// Other biomes are looked for up to this distance.
    pub(crate) edge_radius: i32,
    /// The stages that follow the terrain, one for each `Runtime`.
    pub(crate) stages: Vec<Stage>,
    pub(crate) spawn_positions: Arc<Positions>,
    pub(crate) kinds: Vec<Kind>,
    pub(crate) program: Program,
}

#[derive(Debug)]
pub(crate) struct Biome {
    /// The file's name, without `.json`.
    pub(crate) id: String,
    pub(crate) terrain: Field,
    pub(crate) materials: Arc<Provider>,
    pub(crate) tint: Arc<Lookup>,
    pub(crate) environment: Arc<Lookup>,
}

/// The props that are placed on one state of the land.
#[derive(Debug, Default)]
pub(crate) struct Stage {
    pub(crate) entries: Vec<StageEntry>,
    /// All that any of its props can write.
    pub(crate) writes: Extent,
}

/// One entry of a biome's `Props`.
#[derive(Debug)]
pub(crate) struct StageEntry {
    pub(crate) biome: BiomeId,
    pub(crate) distribution: Arc<Distribution>,
    /// All that any of its props can write.
    pub(crate) writes: Extent,
    /// Whether its points are the same when a smaller box than the stage's is asked for.
    pub(crate) is_consistent: bool,
}
