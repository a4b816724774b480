//! The costly steps of generation, each of which is written twice.
//!
//! [`Plain`] does them as they are defined, one column and one cell at a time. [`Batched`] gives the same results
//! several times faster. Tests hold one against the other, and the benchmark measures both.

mod batched;
mod plain;

pub(crate) use batched::Batched;
use glam::IVec2;
use hylith_voxel::FOOTPRINT;
pub(crate) use plain::Plain;

use crate::climate::ZoneId;
use crate::grid::Rect;
use crate::relief::{Area, BLEND_RADIUS, Relief};
use crate::rules::{BiomeId, Rules};

pub(crate) trait Evaluator: Send + Sync {
    /// Whether the other stages may compute their noises in batches, and skip the cells that bounds rule out.
    fn takes_shortcuts(&self) -> bool;

    /// The samples of a rectangle.
    fn area(&self, rules: &Rules, rect: Rect) -> Area;

    /// The zone and the tile biome of each of some columns.
    fn tile_biomes(&self, rules: &Rules, columns: &[IVec2]) -> Vec<(ZoneId, BiomeId)>;

    /// The solid cells of a column. `area` holds the columns that it is blended with.
    fn relief(&self, rules: &Rules, area: &Area, column: IVec2) -> Relief;

    /// The blended tints of a chunk, in footprint order. `area` holds the columns that they are blended with.
    fn tints(&self, area: &Area, chunk: Rect) -> [u32; FOOTPRINT];

    /// The points that may be entries of caves which reach a chunk, and that lie in their cave type's zone. Each comes
    /// with the index of that type, in the order of writing.
    fn cave_entries(&self, rules: &Rules, chunk: Rect) -> Vec<(usize, IVec2)>;

    /// The solid cells of any one column.
    fn relief_at(&self, rules: &Rules, column: IVec2) -> Relief {
        self.relief(rules, &self.area(rules, Rect::at(column).widened(BLEND_RADIUS)), column)
    }

    /// The biome of any one column.
    fn biome_at(&self, rules: &Rules, column: IVec2) -> BiomeId {
        self.area(rules, Rect::at(column)).samples[0].biome.into()
    }
}
