//! The blocks, as something to stand on and bump into.

use std::cell::Cell;

use glam::DVec3;
use hylith_content::{Content, HitboxId};
use hylith_voxel::{BlockId, BlockPos, ChunkPos, Column, HEIGHT};
use hylith_world::Chunks;

/// Boxes that overlap by less than this only touch.
pub(crate) const TOUCH: f64 = 1e-6;

/// A view of the ticking columns. All others are walls, so that no NPC keeps a column awake by walking into it.
pub struct Land<'a> {
    chunks: &'a Chunks,
    content: &'a Content,
    last: Cell<Option<(ChunkPos, Option<&'a Column>)>>,
    /// Set whenever a solid block that is not a whole cube is looked at.
    pub(crate) met_a_shape: Cell<bool>,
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

impl<'a> Land<'a> {
    /// A view of `chunks`, whose ids belong to `content`.
    pub fn new(chunks: &'a Chunks, content: &'a Content) -> Self {
        Self { chunks, content, last: Cell::new(None), met_a_shape: Cell::new(false) }
    }

    /// The registries.
    pub fn content(&self) -> &'a Content {
        self.content
    }

    /// The column at `pos`, if it ticks.
    #[inline]
    pub fn column(&self, pos: ChunkPos) -> Option<&'a Column> {
        match self.last.get() {
            Some((last, column)) if last == pos => column,
            _ => {
                let column = self.chunks.ticking_column(pos);
                self.last.set(Some((pos, column)));
                column
            }
        }
    }

    /// Whether the cell at `point` holds a fluid.
    pub fn is_wet(&self, point: DVec3) -> bool {
        let pos = BlockPos::containing(point);
        self.column(pos.chunk()).is_some_and(|column| !column.fluid(pos).is_empty())
    }

    /// The highest top of the solid blocks that a box overlaps, or `None` if it is free. It is infinite at a column
    /// that does not tick.
    pub fn obstacle(&self, min: DVec3, max: DVec3) -> Option<f64> {
        let (min, max) = (min + TOUCH, max - TOUCH);
        let (first, last) = (BlockPos::containing(min), BlockPos::containing(max));
        let mut highest = f64::NEG_INFINITY;
        for (x, z) in footprint(first, last) {
            let Some(column) = self.column(BlockPos::new(x, 0, z).chunk()) else { return Some(f64::INFINITY) };
            let mut cells = (first.y.max(0)..=last.y.min(HEIGHT - 1)).rev();
            let top = cells.find_map(|y| self.top_within(column, BlockPos::new(x, y, z), min, max));
            highest = highest.max(top.unwrap_or(f64::NEG_INFINITY));
        }
        highest.is_finite().then_some(highest)
    }

    /// The greatest damage of the blocks and fluids in a box.
    pub fn harm(&self, min: DVec3, max: DVec3) -> i32 {
        let damage = |(column, pos): (&Column, BlockPos)| {
            self.content.block(column.block_id(pos)).damage.max(self.content.fluid(column.fluid(pos).id).damage)
        };
        self.cells(min, max).map(damage).max().unwrap_or(0)
    }

    /// Whether a box overlaps nothing solid, and nothing else that it should avoid.
    pub fn is_free(&self, min: DVec3, max: DVec3, avoid: Avoid) -> bool {
        self.obstacle(min, max).is_none()
            && self.harm(min, max) <= 0
            && (avoid == Avoid::Harm || self.cells(min, max).all(|(column, pos)| column.fluid(pos).is_empty()))
    }

    fn cells(&self, min: DVec3, max: DVec3) -> impl Iterator<Item = (&'a Column, BlockPos)> {
        let (first, last) = (BlockPos::containing(min + TOUCH), BlockPos::containing(max - TOUCH));
        let stacks =
            footprint(first, last).filter_map(|(x, z)| Some((self.column(BlockPos::new(x, 0, z).chunk())?, x, z)));
        stacks.flat_map(move |(column, x, z)| (first.y..=last.y).map(move |y| (column, BlockPos::new(x, y, z))))
    }

    /// The top of the parts of one cell's block that reach into a box.
    #[inline]
    fn top_within(&self, column: &Column, pos: BlockPos, min: DVec3, max: DVec3) -> Option<f64> {
        let id = Some(column.block_id(pos)).filter(|&id| id != BlockId::EMPTY)?;
        let kind = Some(self.content.block(id)).filter(|kind| kind.is_solid())?;
        if kind.hitbox == HitboxId::FULL {
            return Some(f64::from(pos.y + 1));
        }
        self.met_a_shape.set(true);
        let block = column.block(pos);
        let corner = block.filler.origin(pos).center() - 0.5;
        let parts =
            self.content.hitbox(kind.hitbox).boxes.iter().map(|part| block.rotation.turn_box(part.min, part.max));
        parts
            .filter(|&(low, high)| (corner + low).cmplt(max).all() && (corner + high).cmpgt(min).all())
            .map(|(_, high)| corner.y + high.y)
            .reduce(f64::max)
    }
}

fn footprint(first: BlockPos, last: BlockPos) -> impl Iterator<Item = (i32, i32)> {
    (first.z..last.z + 1).flat_map(move |z| (first.x..last.x + 1).map(move |x| (x, z)))
}
