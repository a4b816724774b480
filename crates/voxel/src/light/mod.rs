//! Sky light and coloured light.
//!
//! Light fades by at least 1 a step, so that of a section depends only on the 14 cells around it. Each section is
//! therefore lit alone, inside a box with such a margin, and needs no other section's light.

mod bricks;
mod compute;
mod flood;
mod levels;
mod relight;

use bricks::Bricks;
use flood::{LightBox, MARGIN};
pub use levels::LightLevels;

use crate::{BlockId, BlockPos, CellIndex, Column, FluidId, Opacity, SectionPos};

/// Tells what blocks and fluids do to light.
pub trait Optics {
    /// Returns how a block lets light through, and the light that it gives. Its sky level must be 0.
    fn block(&self, id: BlockId) -> (Opacity, LightLevels);

    /// Returns the light that a fluid gives. Its sky level must be 0.
    fn fluid(&self, id: FluidId) -> LightLevels;
}

/// A column and its eight neighbours, as `[z][x]` from the north-west. A missing one is dark and lets nothing through.
pub type Surroundings = [[Option<Column>; 3]; 3];

/// The light of one section, including all that enters it from other sections and columns.
#[derive(Clone, Debug)]
pub struct SectionLight {
    pos: SectionPos,
    bricks: Bricks,
    /// Whether `bricks` holds the margin too, without which an edit cannot be followed.
    has_margin: bool,
}

impl SectionLight {
    /// Lights the section at `pos`, whose column is the middle one of `columns`.
    pub fn compute(pos: SectionPos, columns: &Surroundings, optics: &impl Optics) -> Self {
        Self { pos, bricks: compute::light(&LightBox::new(pos, columns, optics)), has_margin: true }
    }

    /// Follows edits, visiting only the cells whose light they may change.
    ///
    /// `edits` must hold each cell whose block, fluid or height has changed since the last call and that
    /// [`is_reached_by`](Self::is_reached_by) accepts. After [`shrink`](Self::shrink) it starts from scratch.
    pub fn update(&mut self, columns: &Surroundings, optics: &impl Optics, edits: &[BlockPos]) {
        if self.has_margin {
            relight::relight(&mut self.bricks, &LightBox::new(self.pos, columns, optics), edits);
        } else {
            *self = Self::compute(self.pos, columns, optics);
        }
    }

    /// Tells whether an edit is near enough to matter to a section. Any height is, because it may shade the sky.
    pub fn is_reached_by(section: SectionPos, edit: BlockPos) -> bool {
        flood::stack_of(section, edit).is_some()
    }

    /// Returns the light in a cell. Light enters a solid block, so its cell is lit from its brightest side.
    #[inline]
    pub fn get(&self, cell: CellIndex) -> LightLevels {
        let margin = if self.has_margin { MARGIN } else { 0 };
        self.bricks.get([cell.x(), cell.y(), cell.z()].map(|n| n as usize + margin))
    }

    /// Frees what only [`update`](Self::update) needs, which is most of the memory.
    pub fn shrink(&mut self) {
        if self.has_margin {
            let row = |[x, y, z]: [usize; 3]| [0, 1, 2, 3].map(|n| self.bricks.get([x + n, y, z].map(|n| n + MARGIN)));
            (self.bricks, self.has_margin) = (Bricks::from_rows(8, row), false);
        }
    }

    /// Returns the bytes of heap that the light holds.
    pub fn heap_size(&self) -> usize {
        self.bricks.heap_size()
    }
}
