//! Updates light after edits: first removes all light that may have passed through the edited cells, then floods it
//! back in.

use std::collections::VecDeque;

use super::bricks::Bricks;
use super::flood::{BoxIndex, Grid, LightBox, at, coordinates, entering, flood, leaving, neighbours, stack_of};
use super::{LightLevels, Optics};
use crate::{BlockPos, Opacity};

/// The stored light, edited in place. Opacities are looked up in the columns as they are needed.
struct SparseGrid<'a, O> {
    bricks: &'a mut Bricks,
    light_box: &'a LightBox<'a, O>,
}

impl<O: Optics> Grid for SparseGrid<'_, O> {
    #[inline]
    fn opacity(&self, at: BoxIndex) -> Option<Opacity> {
        self.light_box.opacity(at)
    }

    #[inline]
    fn get(&self, at: BoxIndex) -> LightLevels {
        self.bricks.get(coordinates(at))
    }

    #[inline]
    fn set(&mut self, at: BoxIndex, light: LightLevels) {
        self.bricks.set(coordinates(at), light);
    }
}

pub(super) fn relight(bricks: &mut Bricks, light_box: &LightBox<'_, impl Optics>, edits: &[BlockPos]) {
    let mut grid = SparseGrid { bricks, light_box };
    let mut darkened = Vec::new();
    for cell in changed_cells(&grid, edits) {
        darkened.push((cell, grid.get(cell)));
        grid.set(cell, LightLevels::DARK);
    }

    // A channel that is dimmer than what its neighbour lost may have come from there.
    let mut next = 0;
    while let Some(&(from, lost)) = darkened.get(next) {
        next += 1;
        for to in neighbours(from) {
            let (removed, rest) = grid.get(to).split_below(lost);
            if removed != LightLevels::DARK {
                grid.set(to, rest);
                darkened.push((to, removed));
            }
        }
    }

    let mut queue = VecDeque::new();
    for (cell, _) in darkened {
        let Some((opacity, source)) = light_box.source(cell) else { continue };
        let old = grid.get(cell);
        let mut light = old.brightest(source);
        for from in neighbours(cell) {
            let theirs = grid.get(from);
            if light.brightest(theirs.dimmed(1)) != light {
                light = light.brightest(entering(leaving(theirs, grid.opacity(from)), opacity));
            }
        }
        if light != old {
            grid.set(cell, light);
            queue.push_back(cell);
        }
    }
    flood(&mut grid, queue);
}

/// The edited cells, and those in their stacks that came under open sky or left it.
fn changed_cells(grid: &SparseGrid<'_, impl Optics>, edits: &[BlockPos]) -> Vec<BoxIndex> {
    let (light_box, mut cells) = (grid.light_box, Vec::new());
    for &edit in edits {
        let Some((x, z)) = stack_of(light_box.pos, edit) else { continue };
        let sky_from = light_box.sky_from(x, z);
        // Only open sky has the level 15, so the old light tells where the old height was.
        let changed = |&y: &usize| {
            light_box.floor + y as i32 == edit.y || (y >= sky_from) != (grid.get(at([x, y, z])).sky() == 15)
        };
        cells.extend(light_box.layers.clone().filter(changed).map(|y| at([x, y, z])));
    }
    cells.sort_unstable();
    cells.dedup();
    cells
}
