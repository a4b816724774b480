//! Computes the light of a section's box from scratch.

use std::collections::VecDeque;
use std::ops::Range;

use super::bricks::Bricks;
use super::flood::{BoxIndex, EDGE, Grid, INSIDE, LightBox, MARGIN, at, flood};
use super::{LightLevels, Optics};
use crate::{BlockId, CellIndex, Opacity, Section};

/// The whole box as plain arrays, which is fastest while all of it is computed.
struct DenseGrid {
    opacities: Vec<Option<Opacity>>,
    light: Vec<LightLevels>,
}

impl Grid for DenseGrid {
    #[inline]
    fn opacity(&self, at: BoxIndex) -> Option<Opacity> {
        self.opacities[at]
    }

    #[inline]
    fn get(&self, at: BoxIndex) -> LightLevels {
        self.light[at]
    }

    #[inline]
    fn set(&mut self, at: BoxIndex, light: LightLevels) {
        self.light[at] = light;
    }
}

pub(super) fn light(light_box: &LightBox<'_, impl Optics>) -> Bricks {
    let mut grid = DenseGrid { opacities: vec![None; EDGE.pow(3)], light: vec![LightLevels::DARK; EDGE.pow(3)] };
    let mut queue = VecDeque::new();
    let section_ranges = |within: &Range<usize>| {
        [0..MARGIN, MARGIN..EDGE - MARGIN, EDGE - MARGIN..EDGE]
            .map(|range| range.start.max(within.start)..range.end.min(within.end))
    };
    for ys in section_ranges(&light_box.layers).into_iter().filter(|ys| !ys.is_empty()) {
        for zs in section_ranges(&INSIDE) {
            for xs in section_ranges(&INSIDE) {
                if let Some(column) = light_box.column(xs.start, zs.start) {
                    let section = column.section((light_box.floor + ys.start as i32) >> 5);
                    grid.copy(light_box, section, [xs, ys.clone(), zs.clone()], &mut queue);
                }
            }
        }
    }
    grid.open_sky(light_box, &mut queue);
    flood(&mut grid, queue);
    Bricks::from_rows(EDGE / 4, |start| grid.light[at(start)..].first_chunk().copied().unwrap_or_default())
}

impl DenseGrid {
    /// Fills the part of the box that one section covers, and queues the cells that glow.
    fn copy(
        &mut self,
        light_box: &LightBox<'_, impl Optics>,
        section: &Section,
        part: [Range<usize>; 3],
        queue: &mut VecDeque<BoxIndex>,
    ) {
        let [xs, ys, zs] = part.clone();
        let uniform = section.blocks.only().map(|id| light_box.block(id)).filter(|block| block.1 == LightLevels::DARK);
        let mut last = (BlockId::EMPTY, light_box.block(BlockId::EMPTY));
        for (y, z) in ys.flat_map(|y| zs.clone().map(move |z| (y, z))) {
            let row = at([0, y, z]);
            if let Some((opacity, _)) = uniform {
                self.opacities[row + xs.start..row + xs.end].fill(Some(opacity));
                continue;
            }
            for x in xs.clone() {
                let id = section.block_id(CellIndex::at((x + MARGIN) as i32, (y + MARGIN) as i32, (z + MARGIN) as i32));
                if id != last.0 {
                    last = (id, light_box.block(id));
                }
                let (opacity, emitted) = last.1;
                self.opacities[row + x] = Some(opacity);
                if emitted != LightLevels::DARK {
                    self.light[row + x] = emitted;
                    queue.push_back(row + x);
                }
            }
        }
        for (cells, fluid) in section.fluids.iter() {
            let emitted = light_box.optics.fluid(fluid.id);
            if emitted == LightLevels::DARK {
                continue;
            }
            for cell in cells.map(CellIndex::wrapping) {
                let cell = [cell.x(), cell.y(), cell.z()];
                // Of the two places in the box that a coordinate can mean, at most one is in this part.
                let local = |axis: usize| {
                    let first = (cell[axis] as usize + MARGIN) % 32;
                    [first, first + 32].into_iter().find(|n| part[axis].contains(n))
                };
                if let (Some(x), Some(y), Some(z)) = (local(0), local(1), local(2)) {
                    let at = at([x, y, z]);
                    self.light[at] = self.light[at].brightest(emitted);
                    queue.push_back(at);
                }
            }
        }
    }

    /// Lights all that is under open sky, and queues those cells of it that border on shade.
    fn open_sky(&mut self, light_box: &LightBox<'_, impl Optics>, queue: &mut VecDeque<BoxIndex>) {
        let mut lowest = [[0; EDGE]; EDGE];
        for z in INSIDE {
            for x in INSIDE {
                lowest[z][x] = light_box.sky_from(x, z) as u8;
            }
        }
        for z in INSIDE {
            for y in light_box.layers.clone() {
                let row = &mut self.light[at([0, y, z])..][INSIDE];
                for (light, &from) in row.iter_mut().zip(&lowest[z][INSIDE]) {
                    *light = light.with_sky_if(y as u8 >= from);
                }
            }
            for x in INSIDE {
                let own = lowest[z][x];
                let shade = (own + 1).max(lowest[z][x - 1]).max(lowest[z][x + 1]).max(lowest[z - 1][x]);
                let end = usize::from(shade.max(lowest[z + 1][x])).min(light_box.layers.end);
                queue.extend((own.into()..end).map(|y| at([x, y, z])));
            }
        }
    }
}
