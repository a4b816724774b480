//! The box in which a section is lit, and the flood fill that spreads light through it. The box is the section with a
//! margin on every side.

use std::collections::VecDeque;
use std::ops::Range;

use super::{LightLevels, Optics, Surroundings};
use crate::{BlockId, BlockPos, CellIndex, Column, HEIGHT, Opacity, SectionPos};

/// The margin on each side of the section, in cells. The outermost two cells are a *wall* that stays dark, so the flood
/// fill needs no bounds checks.
pub(super) const MARGIN: usize = 16;
/// The cells along an edge of the box.
pub(super) const EDGE: usize = 64;
/// The part of each axis that lies within the wall.
pub(super) const INSIDE: Range<usize> = 2..EDGE - 2;

/// A cell of the box: `y << 12 | z << 6 | x`.
pub(super) type BoxIndex = usize;

#[inline]
pub(super) fn at([x, y, z]: [usize; 3]) -> BoxIndex {
    y << 12 | z << 6 | x
}

#[inline]
pub(super) fn coordinates(at: BoxIndex) -> [usize; 3] {
    [at & 63, at >> 12 & 63, at >> 6 & 63]
}

/// The six neighbours of a cell within the wall.
#[inline]
pub(super) fn neighbours(at: BoxIndex) -> [BoxIndex; 6] {
    [at - 1, at + 1, at - 64, at + 64, at - 4096, at + 4096]
}

/// The x and z of a block in a section's box, if they lie within the wall.
pub(super) fn stack_of(section: SectionPos, pos: BlockPos) -> Option<(usize, usize)> {
    let local = |block: i32, section: i32| {
        let local = i64::from(block) - i64::from(section) * 32 + MARGIN as i64;
        usize::try_from(local).ok().filter(|local| INSIDE.contains(local))
    };
    Some((local(pos.x, section.x)?, local(pos.z, section.z)?))
}

/// The blocks in a section's box.
pub(super) struct LightBox<'a, O> {
    pub(super) pos: SectionPos,
    pub(super) optics: &'a O,
    columns: &'a Surroundings,
    /// The world's y at the box's 0.
    pub(super) floor: i32,
    /// The box's layers that lie within both the wall and the world.
    pub(super) layers: Range<usize>,
}

impl<'a, O: Optics> LightBox<'a, O> {
    pub(super) fn new(pos: SectionPos, columns: &'a Surroundings, optics: &'a O) -> Self {
        let floor = pos.y.clamp(-2, 11) * 32 - MARGIN as i32;
        let layer = |y: i32| (y - floor).clamp(INSIDE.start as i32, INSIDE.end as i32) as usize;
        Self { pos, optics, columns, floor, layers: layer(0)..layer(HEIGHT) }
    }

    #[inline]
    pub(super) fn column(&self, x: usize, z: usize) -> Option<&'a Column> {
        self.columns[(z + MARGIN) / 32][(x + MARGIN) / 32].as_ref()
    }

    /// The lowest layer of a stack that is under open sky, or the end of `layers`.
    pub(super) fn sky_from(&self, x: usize, z: usize) -> usize {
        let height = |column: &Column| column.height((x + MARGIN) as i32, (z + MARGIN) as i32).unwrap_or(0);
        let height = self.column(x, z).map_or(HEIGHT, height);
        (height - self.floor).clamp(self.layers.start as i32, self.layers.end as i32) as usize
    }

    #[inline]
    pub(super) fn block(&self, id: BlockId) -> (Opacity, LightLevels) {
        if id == BlockId::EMPTY { (Opacity::Transparent, LightLevels::DARK) } else { self.optics.block(id) }
    }

    #[inline]
    fn locate(&self, at: BoxIndex) -> Option<(&'a crate::Section, CellIndex)> {
        let [x, y, z] = coordinates(at);
        if !(INSIDE.contains(&x) && INSIDE.contains(&z) && self.layers.contains(&y)) {
            return None;
        }
        let y = self.floor + y as i32;
        Some((self.column(x, z)?.section(y >> 5), CellIndex::at((x + MARGIN) as i32, y, (z + MARGIN) as i32)))
    }

    /// The opacity of a cell, unless it is part of the wall.
    #[inline]
    pub(super) fn opacity(&self, at: BoxIndex) -> Option<Opacity> {
        self.locate(at).map(|(section, cell)| self.block(section.block_id(cell)).0)
    }

    /// The opacity of a cell and the light that starts in it, unless it is part of the wall.
    pub(super) fn source(&self, at: BoxIndex) -> Option<(Opacity, LightLevels)> {
        let ((section, cell), [x, y, z]) = (self.locate(at)?, coordinates(at));
        let (opacity, mut light) = self.block(section.block_id(cell));
        let fluid = section.fluid(cell);
        if !fluid.is_empty() {
            light = light.brightest(self.optics.fluid(fluid.id));
        }
        Some((opacity, if y >= self.sky_from(x, z) { light.brightest(LightLevels::OPEN_SKY) } else { light }))
    }
}

/// Where a flood reads opacities and keeps light.
pub(super) trait Grid {
    fn opacity(&self, at: BoxIndex) -> Option<Opacity>;
    fn get(&self, at: BoxIndex) -> LightLevels;
    fn set(&mut self, at: BoxIndex, light: LightLevels);
}

/// What is left of a cell's light once it has left the cell.
#[inline]
pub(super) fn leaving(light: LightLevels, opacity: Option<Opacity>) -> LightLevels {
    match opacity {
        Some(Opacity::Transparent) => light.dimmed(1),
        Some(Opacity::Semitransparent | Opacity::Cutout) => light.dimmed(2),
        Some(Opacity::Solid) | None => LightLevels::DARK,
    }
}

/// What is left of arriving light once it has entered a cell.
#[inline]
pub(super) fn entering(light: LightLevels, opacity: Opacity) -> LightLevels {
    if opacity == Opacity::Cutout { light.dimmed(1) } else { light }
}

/// Spreads the light of the cells in `queue`, all four channels at once, until nothing gets brighter.
pub(super) fn flood(grid: &mut impl Grid, mut queue: VecDeque<BoxIndex>) {
    while let Some(from) = queue.pop_front() {
        let outgoing = leaving(grid.get(from), grid.opacity(from));
        if outgoing == LightLevels::DARK {
            continue;
        }
        for to in neighbours(from) {
            let old = grid.get(to);
            if old.brightest(outgoing) != old
                && let Some(opacity) = grid.opacity(to)
                && let new = old.brightest(entering(outgoing, opacity))
                && new != old
            {
                grid.set(to, new);
                if opacity != Opacity::Solid {
                    queue.push_back(to);
                }
            }
        }
    }
}
