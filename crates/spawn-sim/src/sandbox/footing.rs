//! Places where someone could stand or swim. They only guide the choice of a spot: the spawning code judges it.

use glam::DVec3;
use hylith_content::Content;
use hylith_voxel::{BlockId, BlockPos, Column, FluidId, HEIGHT};
use hylith_world::Chunks;

/// Three free cells over a solid block.
#[derive(Clone, Copy)]
pub(crate) struct Footing {
    /// The lowest of them.
    pub(crate) floor: BlockPos,
    pub(crate) ground: BlockId,
    pub(crate) fluid: FluidId,
    /// The cells of fluid over the ground.
    pub(crate) depth: i32,
    /// How far the stack's top is above the ground. It is 0 under the open sky.
    pub(crate) cover: i32,
}

impl Footing {
    /// On the ground, or just under the surface of the fluid.
    pub(crate) fn position(&self) -> DVec3 {
        self.floor.center().with_y(f64::from(self.floor.y + (self.depth - 1).max(0)))
    }
}

/// Those of one stack, from the bottom up, without the ones on trees.
pub(crate) fn footings(column: &Column, content: &Content, x: i32, z: i32) -> Vec<Footing> {
    let (at, top) = (|y| BlockPos::new(x, y, z), column.height(x, z).unwrap_or(0));
    let is_solid = |y| content.block(column.block_id(at(y))).is_solid();
    let is_tree = |y| {
        let name = &content.block(column.block_id(at(y))).name;
        name.starts_with("Plant_") || name.contains("_Trunk") || name.contains("_Branch")
    };
    let is_floor =
        |&y: &i32| !is_solid(y) && is_solid(y - 1) && !is_solid(y + 1) && !is_solid(y + 2) && !is_tree(y - 1);
    let footing = |y| Footing {
        floor: at(y),
        ground: column.block_id(at(y - 1)),
        fluid: column.fluid(at(y)).id,
        depth: (y..HEIGHT).take_while(|&y| !column.fluid(at(y)).is_empty()).count() as i32,
        cover: top + 1 - y,
    };
    (1..=top + 1).filter(is_floor).map(footing).collect()
}

/// The place above or below `point` that is nearest to it, if its column is loaded.
pub(crate) fn nearest(chunks: &Chunks, point: DVec3) -> Option<DVec3> {
    let cell = BlockPos::containing(point);
    let places = footings(chunks.column(cell.chunk())?, &chunks.content(), cell.x, cell.z);
    places.iter().map(Footing::position).min_by_key(|place| (place.y as i32 - cell.y).abs())
}
