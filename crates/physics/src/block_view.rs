//! The blocks, as something to stand on and bump into.

use std::cell::Cell;

use glam::DVec3;
use hylith_content::{Content, HitboxId};
use hylith_voxel::{BlockId, BlockPos, ChunkPos, Column, HEIGHT, Rotation};
use hylith_world::Chunks;

use crate::{BoundingBox, cells_on_line};

/// Boxes that overlap by less than this only touch.
pub const TOUCH: f64 = 1e-6;
/// How near the ground counts as standing on it.
const CONTACT: f64 = 0.001;

/// Tests boxes, points and lines against a world's blocks. All boxes are in world coordinates.
///
/// It remembers the last column that it looked up, so keep one for many tests.
pub struct BlockView<'a> {
    chunks: &'a Chunks,
    content: &'a Content,
    sees_only_ticking: bool,
    last_column: Cell<Option<(ChunkPos, Option<&'a Column>)>>,
    has_met_partial_block: Cell<bool>,
}

/// Where [`BlockView::cast_ray`] has met a block.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// The cell.
    pub cell: BlockPos,
    /// The point on the block's hitbox.
    pub point: DVec3,
    /// The direction in which the face there looks.
    pub normal: DVec3,
}

/// What a box must not overlap, beside solid blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Avoid {
    /// Blocks and fluids that do damage.
    Harm,
    /// Those, and any other fluid.
    HarmAndFluid,
}

impl<'a> BlockView<'a> {
    /// A view of the ticking columns. To a box all others are walls, so that nothing keeps a column awake by moving
    /// into it. The ids in `chunks` must belong to `content`.
    pub fn ticking(chunks: &'a Chunks, content: &'a Content) -> Self {
        Self { sees_only_ticking: true, ..Self::loaded(chunks, content) }
    }

    /// A view of all the columns in memory.
    pub fn loaded(chunks: &'a Chunks, content: &'a Content) -> Self {
        let (last_column, has_met_partial_block) = Default::default();
        Self { chunks, content, sees_only_ticking: false, last_column, has_met_partial_block }
    }

    /// The registries.
    pub fn content(&self) -> &'a Content {
        self.content
    }

    /// The column at `pos`, if it is in this view.
    #[inline]
    pub fn column(&self, pos: ChunkPos) -> Option<&'a Column> {
        if let Some((last, column)) = self.last_column.get()
            && last == pos
        {
            return column;
        }
        let column = if self.sees_only_ticking { self.chunks.ticking_column(pos) } else { self.chunks.column(pos) };
        self.last_column.set(Some((pos, column)));
        column
    }

    /// Whether the cell at `point` holds a fluid.
    pub fn is_wet(&self, point: DVec3) -> bool {
        let pos = BlockPos::containing(point);
        self.column(pos.chunk()).is_some_and(|column| !column.fluid(pos).is_empty())
    }

    /// Whether a cell is a whole, solid cube that a pack defines. A block of unknown shape is given the benefit of the
    /// doubt, since this judges what players see and where they go.
    pub fn is_wall(&self, pos: BlockPos) -> bool {
        let Some(column) = self.column(pos.chunk()) else { return false };
        let block = self.content.block(column.block_id(pos));
        block.is_solid() && block.hitbox == HitboxId::FULL && !block.is_placeholder
    }

    /// Whether the straight line between two points passes through no [wall](Self::is_wall).
    pub fn has_line_of_sight(&self, from: DVec3, to: DVec3) -> bool {
        !cells_on_line(from, to).any(|cell| self.is_wall(cell))
    }

    /// Where the line from `from` to `to` first meets the hitbox of a solid block.
    pub fn cast_ray(&self, from: DVec3, to: DVec3) -> Option<RayHit> {
        for cell in cells_on_line(from, to) {
            let Some(column) = self.column(cell.chunk()) else { continue };
            if !self.content.block(column.block_id(cell)).is_solid() {
                continue;
            }
            let block = column.block(cell);
            let parts = solid_boxes(self.content, block.id, block.rotation, block.filler.origin(cell));
            let hits = parts.filter_map(|part| Some((part.intersect_line(from, to)?, part)));
            if let Some((share, part)) = hits.min_by(|a, b| a.0.total_cmp(&b.0)) {
                let point = from.lerp(to, share);
                // The face that is met is the one that the point is nearest to.
                let (to_min, to_max) = ((point - part.min).abs(), (point - part.max).abs());
                let axis = to_min.min(to_max).min_position();
                let normal = DVec3::AXES[axis] * if to_min[axis] < to_max[axis] { -1.0 } else { 1.0 };
                return Some(RayHit { cell, point, normal });
            }
        }
        None
    }

    /// The highest top of the solid blocks that a box overlaps, or `None` if it is free. It is infinite if the box
    /// reaches into a column that is not in this view.
    pub fn obstacle(&self, bounds: BoundingBox) -> Option<f64> {
        let bounds = bounds.shrunk(TOUCH);
        let (first, last) = (BlockPos::containing(bounds.min), BlockPos::containing(bounds.max));
        let mut highest = f64::NEG_INFINITY;
        for (x, z) in footprint(first, last) {
            let Some(column) = self.column(BlockPos::new(x, 0, z).chunk()) else { return Some(f64::INFINITY) };
            let mut from_the_top = (first.y.max(0)..=last.y.min(HEIGHT - 1)).rev();
            if let Some(top) = from_the_top.find_map(|y| self.top_within(column, BlockPos::new(x, y, z), bounds)) {
                highest = highest.max(top);
            }
        }
        highest.is_finite().then_some(highest)
    }

    /// The cells whose solid block a box overlaps.
    pub fn solid_cells(&self, bounds: BoundingBox) -> impl Iterator<Item = BlockPos> {
        let solid = self.cells(bounds).filter(move |&(column, pos)| self.top_within(column, pos, bounds).is_some());
        solid.map(|(_, pos)| pos)
    }

    /// The height of the feet at which a body would stand on the ground that is at most `depth` below it. `body` is
    /// measured from the feet. In a column that is not in this view, it stands where it is.
    pub fn ground(&self, body: BoundingBox, feet: DVec3, depth: f64) -> Option<f64> {
        let BoundingBox { min, max } = body.at(feet);
        let below = BoundingBox { min: min - DVec3::Y * (depth + CONTACT), max: max.with_y(min.y + CONTACT) };
        Some((self.obstacle(below)? - body.min.y).min(feet.y))
    }

    /// The greatest damage of the blocks and fluids in a box.
    pub fn harm(&self, bounds: BoundingBox) -> i32 {
        let damage = |(column, pos): (&Column, BlockPos)| {
            self.content.block(column.block_id(pos)).damage.max(self.content.fluid(column.fluid(pos).id).damage)
        };
        self.cells(bounds).map(damage).max().unwrap_or(0)
    }

    /// Whether a box overlaps nothing solid, and nothing else that it should avoid.
    pub fn is_free(&self, bounds: BoundingBox, avoid: Avoid) -> bool {
        self.obstacle(bounds).is_none()
            && self.harm(bounds) <= 0
            && (avoid == Avoid::Harm || self.cells(bounds).all(|(column, pos)| column.fluid(pos).is_empty()))
    }

    /// Whether any test since the last call has looked at a solid block that is not a whole cube. If not, those tests
    /// depended only on which cells the boxes were in, so a caller can reuse their results.
    pub fn take_has_met_partial_block(&self) -> bool {
        self.has_met_partial_block.take()
    }

    fn cells(&self, bounds: BoundingBox) -> impl Iterator<Item = (&'a Column, BlockPos)> {
        let bounds = bounds.shrunk(TOUCH);
        let (first, last) = (BlockPos::containing(bounds.min), BlockPos::containing(bounds.max));
        let stacks =
            footprint(first, last).filter_map(|(x, z)| Some((self.column(BlockPos::new(x, 0, z).chunk())?, x, z)));
        stacks.flat_map(move |(column, x, z)| (first.y..=last.y).map(move |y| (column, BlockPos::new(x, y, z))))
    }

    /// The top of the parts of one cell's block that reach into a box. The box must reach into that cell.
    #[inline]
    fn top_within(&self, column: &Column, pos: BlockPos, bounds: BoundingBox) -> Option<f64> {
        let id = column.block_id(pos);
        if id == BlockId::EMPTY || !self.content.block(id).is_solid() {
            return None;
        }
        if self.content.block(id).hitbox == HitboxId::FULL {
            return Some(f64::from(pos.y + 1));
        }
        self.has_met_partial_block.set(true);
        let block = column.block(pos);
        let parts = solid_boxes(self.content, id, block.rotation, block.filler.origin(pos));
        parts.filter(|part| part.overlaps(bounds)).map(|part| part.max.y).reduce(f64::max)
    }
}

/// The boxes, in world coordinates, that a block would fill with its origin at `origin`. One that is not solid has none.
pub fn solid_boxes(
    content: &Content,
    id: BlockId,
    rotation: Rotation,
    origin: BlockPos,
) -> impl Iterator<Item = BoundingBox> {
    let (block, corner) = (content.block(id), origin.center() - 0.5);
    let parts = if block.is_solid() { &content.hitbox(block.hitbox).boxes[..] } else { &[] };
    parts.iter().map(move |part| {
        let (min, max) = rotation.turn_box(part.min, part.max);
        BoundingBox { min, max }.at(corner)
    })
}

fn footprint(first: BlockPos, last: BlockPos) -> impl Iterator<Item = (i32, i32)> {
    (first.z..last.z + 1).flat_map(move |z| (first.x..last.x + 1).map(move |x| (x, z)))
}
