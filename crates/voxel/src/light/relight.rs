//! Following edits: take away the light that may have come through them, then let it back in.

use std::collections::VecDeque;

use super::bricks::Bricks;
use super::flood::{At, Grid, Scene, at, coordinates, entering, flood, leaving, neighbours, stack_of};
use super::{LightLevels, Optics};
use crate::{BlockPos, Opacity};

struct Sparse<'a, O> {
    bricks: &'a mut Bricks,
    scene: &'a Scene<'a, O>,
}

impl<O: Optics> Grid for Sparse<'_, O> {
    #[inline]
    fn opacity(&self, at: At) -> Option<Opacity> {
        self.scene.opacity(at)
    }

    #[inline]
    fn get(&self, at: At) -> LightLevels {
        self.bricks.get(coordinates(at))
    }

    #[inline]
    fn set(&mut self, at: At, light: LightLevels) {
        self.bricks.set(coordinates(at), light);
    }
}

pub(super) fn relight(bricks: &mut Bricks, scene: &Scene<'_, impl Optics>, edits: &[BlockPos]) {
    let mut grid = Sparse { bricks, scene };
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
            let (doubtful, rest) = grid.get(to).split_below(lost);
            if doubtful != LightLevels::DARK {
                grid.set(to, rest);
                darkened.push((to, doubtful));
            }
        }
    }

    let mut queue = VecDeque::new();
    for (cell, _) in darkened {
        let Some((opacity, source)) = scene.source(cell) else { continue };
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
fn changed_cells(grid: &Sparse<'_, impl Optics>, edits: &[BlockPos]) -> Vec<At> {
    let (scene, mut cells) = (grid.scene, Vec::new());
    for &edit in edits {
        let Some((x, z)) = stack_of(scene.pos, edit) else { continue };
        let sky_from = scene.sky_from(x, z);
        // Only open sky has the level 15, so the old light tells where the old height was.
        let changed =
            |&y: &usize| scene.floor + y as i32 == edit.y || (y >= sky_from) != (grid.get(at([x, y, z])).sky() == 15);
        cells.extend(scene.layers.clone().filter(changed).map(|y| at([x, y, z])));
    }
    cells.sort_unstable();
    cells.dedup();
    cells
}
