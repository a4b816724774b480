//! Patterns, which test the land round a cell, and directionalities, which choose a yaw there.

use std::sync::Arc;

use glam::IVec3;
use hylith_voxel::{HEIGHT, Region, Rotation};

use super::Extent;
use super::canvas::{Canvas, View};
use crate::density::{Context, Density};
use crate::interval::Range;
use crate::land::TilePos;
use crate::materials::KindSet;
use crate::seed::Seed;

#[derive(Debug)]
pub(crate) struct Pattern {
    pub(crate) test: Test,
    /// The cells that the game declares it to test.
    pub(crate) extent: Extent,
    /// Up to two things without which it cannot hold: the cell so far above its own must be in a set. A scan of a
    /// column checks these first, which is much quicker than the whole test.
    needs: Vec<(i32, KindSet)>,
}

/// The game's `Floor`, `Ceiling`, `Wall` and `Surface` are written in terms of these.
#[derive(Debug)]
pub(crate) enum Test {
    Constant(bool),
    Kind(KindSet),
    Not(Arc<Pattern>),
    All(Vec<Arc<Pattern>>),
    Any(Vec<Arc<Pattern>>),
    /// The pattern holds at each of the offsets.
    At(Vec<IVec3>, Arc<Pattern>),
    /// The pattern holds throughout a box, which lies within the world.
    Throughout(Region, Arc<Pattern>),
    /// The density lies in one of the ranges.
    Field(Arc<Density>, Vec<Range>),
}

impl Pattern {
    pub(crate) fn new(test: Test) -> Self {
        let extent = match &test {
            Test::Constant(_) | Test::Field(..) => Extent::EMPTY,
            Test::Kind(_) => Extent::origin(),
            Test::Not(pattern) => pattern.extent,
            Test::All(patterns) | Test::Any(patterns) => {
                patterns.iter().fold(Extent::EMPTY, |all, pattern| all.union(pattern.extent))
            }
            Test::At(offsets, pattern) => {
                offsets.iter().fold(Extent::EMPTY, |all, &offset| all.union(pattern.extent.moved(offset)))
            }
            Test::Throughout(cells, pattern) => Extent(Some(*cells)).plus(pattern.extent),
        };
        let needs = match &test {
            Test::Kind(set) if set.kinds.len() <= 64 => vec![(0, set.clone())],
            Test::All(patterns) => patterns.iter().flat_map(|pattern| &pattern.needs).take(2).cloned().collect(),
            Test::At(offsets, pattern) => match offsets[..] {
                [IVec3 { x: 0, y, z: 0 }] => {
                    pattern.needs.iter().map(|(above, set)| (above + y, set.clone())).collect()
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        Self { test, extent, needs }
    }

    /// Takes layers from one end of a range up to the first in which the pattern holds, in the column of `cell`.
    pub(super) fn next_in_column(
        &self,
        canvas: &mut Canvas<'_, '_>,
        view: &View<'_>,
        cell: IVec3,
        layers: &mut std::ops::Range<i32>,
        is_downwards: bool,
    ) -> Option<IVec3> {
        while layers.start < layers.end {
            let y = if self.needs.is_empty() || view.is_turned() {
                if is_downwards { layers.next_back() } else { layers.next() }
            } else {
                let tile = canvas.source(view, TilePos::containing(cell))?;
                let is_met =
                    |y: i32, set: &KindSet| (0..HEIGHT).contains(&y) && set.contains(tile.get(cell.with_y(y)).kind());
                let may_hold = |y: &i32| self.needs.iter().all(|(above, set)| is_met(y + above, set));
                let count = layers.len();
                let y = if is_downwards { layers.rfind(may_hold) } else { layers.find(may_hold) };
                canvas.budget.spend((count - layers.len()) as u64);
                y
            };
            if self.holds(canvas, view, cell.with_y(y?)) {
                return Some(cell.with_y(y?));
            }
        }
        None
    }

    pub(super) fn holds(&self, canvas: &mut Canvas<'_, '_>, view: &View<'_>, cell: IVec3) -> bool {
        if !canvas.budget.spend(1) {
            return false;
        }
        match &self.test {
            Test::Constant(value) => *value,
            Test::Kind(set) => canvas.read(view, cell).is_some_and(|kind| set.contains(kind)),
            Test::Not(pattern) => !pattern.holds(canvas, view, cell),
            Test::All(patterns) => patterns.iter().all(|pattern| pattern.holds(canvas, view, cell)),
            Test::Any(patterns) => patterns.iter().any(|pattern| pattern.holds(canvas, view, cell)),
            Test::At(offsets, pattern) => offsets.iter().all(|&offset| pattern.holds(canvas, view, cell + offset)),
            Test::Throughout(cells, pattern) => {
                let cells = cells.offset(cell);
                let is_in_world = |corner| (0..HEIGHT).contains(&view.to_world(corner).y);
                is_in_world(cells.min())
                    && is_in_world(cells.max())
                    && super::shapes::cells_of(cells).all(|cell| pattern.holds(canvas, view, cell))
            }
            Test::Field(density, ranges) => {
                let value = canvas.scalar.at(density, cell.as_dvec3(), &Context::NONE);
                canvas.budget.spend(ranges.len() as u64) && ranges.iter().any(|range| range.contains(value))
            }
        }
    }
}

/// The pattern that a `Column` or a `Prefab` searches for, and its yaw at each cell found.
#[derive(Debug)]
pub(crate) struct Directionality {
    pub(crate) pattern: Arc<Pattern>,
    pub(crate) seed: Seed,
    /// The quarter turns to choose from. One with a pattern is a choice only where that holds.
    pub(crate) choices: Vec<(u8, Option<Arc<Pattern>>)>,
}

impl Directionality {
    pub(super) fn rotations(&self) -> impl Iterator<Item = Rotation> {
        self.choices.iter().map(|&(yaw, _)| Rotation::new(yaw, 0, 0))
    }

    pub(super) fn rotation_at(&self, canvas: &mut Canvas<'_, '_>, view: &View<'_>, cell: IVec3) -> Option<Rotation> {
        let (mut fitting, mut count) = ([0; 4], 0);
        for (yaw, pattern) in &self.choices {
            if pattern.as_ref().is_none_or(|pattern| pattern.holds(canvas, view, cell)) {
                fitting[count] = *yaw;
                count += 1;
            }
        }
        let yaw = fitting[..count].get(self.seed.at_cell(cell).below(count as i32) as usize)?;
        Some(Rotation::new(*yaw, 0, 0))
    }
}
