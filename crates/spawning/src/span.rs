//! The runs of free cells in a stack of blocks, with their ground and their water.

use std::ops::RangeInclusive;

use hylith_content::Content;
use hylith_voxel::{BlockId, BlockPos, CellIndex, Column, EnvironmentId, HEIGHT};

/// The blocks of one `x` and `z`.
#[derive(Clone, Copy)]
pub(crate) struct BlockStack<'a> {
    pub(crate) column: &'a Column,
    pub(crate) content: &'a Content,
    pub(crate) x: i32,
    pub(crate) z: i32,
}

/// A run of cells that are not solid, tall enough for an NPC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) bottom: i32,
    pub(crate) top: i32,
    /// The first solid cell below it.
    pub(crate) ground: i32,
    /// Its highest fluid cell, followed beyond its top.
    pub(crate) water: Option<i32>,
    /// The lowest cell of the air above the ground and the water, unless the water reaches a ceiling.
    pub(crate) air: Option<i32>,
}

/// The free cells that a box of this height needs. The game adds its margin as a 32-bit float.
pub(crate) fn headroom(height: f64) -> i32 {
    (height + f64::from(0.2f32)).ceil() as i32 + 1
}

impl BlockStack<'_> {
    pub(crate) fn at(&self, y: i32) -> BlockPos {
        BlockPos::new(self.x, y, self.z)
    }

    pub(crate) fn is_solid(&self, y: i32) -> bool {
        let id = self.column.block_id(self.at(y));
        id != BlockId::EMPTY && self.content.block(id).is_solid()
    }

    pub(crate) fn is_wet(&self, y: i32) -> bool {
        !self.column.fluid(self.at(y)).is_empty()
    }

    /// Each vertical run of one environment, from the bottom up.
    pub(crate) fn environment_runs(&self) -> Vec<(EnvironmentId, RangeInclusive<i32>)> {
        let mut environment_runs: Vec<(EnvironmentId, RangeInclusive<i32>)> = Vec::new();
        for (base, section) in (0..).step_by(32).zip(self.column.sections()) {
            for (last, id) in section.environments().stack(CellIndex::at(self.x, 0, self.z)) {
                let last = base + i32::from(last);
                match environment_runs.last_mut() {
                    Some((before, range)) if *before == id => *range = *range.start()..=last,
                    below => {
                        let first = below.map_or(0, |(_, range)| range.end() + 1);
                        environment_runs.push((id, first..=last));
                    }
                }
            }
        }
        environment_runs
    }

    /// The spans within `range` that have at least `cells` cells, and ground.
    pub(crate) fn spans(&self, range: RangeInclusive<i32>, cells: i32) -> Vec<Span> {
        let (mut spans, mut y, last) = (Vec::new(), *range.start(), *range.end());
        while y <= last {
            let bottom = y;
            while y <= last && !self.is_solid(y) {
                y = if y & 31 == 0 && self.column.section(y >> 5).is_air() { y + 32 } else { y + 1 };
            }
            let top = (y - 1).min(last);
            if top - bottom + 1 >= cells {
                spans.extend(self.span(bottom, top));
            }
            y += 1;
        }
        spans
    }

    /// The span that holds `y`, or else the nearest, in the environment's stretch at `y`.
    pub(crate) fn nearest_span(&self, y: i32, cells: i32) -> Option<Span> {
        let (_, range) =
            self.environment_runs().into_iter().find(|(_, range)| range.contains(&y.clamp(0, HEIGHT - 1)))?;
        self.spans(range, cells).into_iter().min_by_key(|span| (span.bottom - y).max(y - span.top).max(0))
    }

    fn span(&self, bottom: i32, top: i32) -> Option<Span> {
        let ground = (0..bottom).rev().find(|&y| self.is_solid(y))?;
        let sections = (bottom >> 5..=top >> 5).rev().filter(|&y| self.column.section(y).has_fluid());
        let mut cells = sections.flat_map(|y| ((32 * y).max(bottom)..=(32 * y + 31).min(top)).rev());
        let highest = cells.find(|&y| self.is_wet(y)).or_else(|| (ground + 1..bottom).rev().find(|&y| self.is_wet(y)));
        let water = highest.and_then(|y| (y..HEIGHT).take_while(|&y| self.is_wet(y) && !self.is_solid(y)).last());
        let air = Some(water.unwrap_or(ground) + 1).filter(|&y| !self.is_solid(y));
        Some(Span { bottom, top, ground, water, air })
    }
}
