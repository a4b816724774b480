//! Scanners, which look for the cells near a position at which a prop goes.
//!
//! The game has two kinds. The older props *search*: their scanner tests the pattern itself, and collects cells up to a
//! cap. `Locator` and `Orienter` *walk*: their scanner offers cells until it is told to stop. A scanner of the wrong
//! kind finds nothing.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use glam::IVec3;
use hylith_voxel::HEIGHT;

use super::canvas::{Canvas, View};
use super::{Extent, Pattern};
use crate::budget::Budget;
use crate::seed::Seed;

/// A scanner with the pattern that it looks for.
#[derive(Debug)]
pub(crate) struct Search {
    pub(crate) scanner: Arc<Scanner>,
    pub(crate) pattern: Arc<Pattern>,
}

#[derive(Debug)]
pub(crate) struct Scanner {
    pub(crate) scan: Scan,
    /// The cells that it can offer.
    pub(crate) extent: Extent,
}

#[derive(Debug)]
pub(crate) enum Scan {
    Nothing,
    /// The cell itself. This one serves as both kinds.
    Origin,
    /// Searches up or down a column.
    ColumnLinear {
        heights: Heights,
        is_downwards: bool,
        cap: usize,
    },
    /// Searches a column by as many random tries as it has cells.
    DartThrow {
        heights: Heights,
        seed: Seed,
        cap: usize,
    },
    /// Searches a whole column, and draws among the matches.
    PickValid {
        heights: Heights,
        seed: Seed,
        cap: usize,
    },
    /// Searches from each of some offsets.
    Area {
        offsets: Vec<IVec3>,
        cap: usize,
        child: Arc<Scanner>,
    },
    /// Walks from each of some offsets.
    Offsets {
        offsets: Vec<IVec3>,
        child: Arc<Scanner>,
    },
    /// Walks from as many random offsets along an axis as the range has.
    Random {
        axis: IVec3,
        range: Range<i32>,
        seed: Seed,
        child: Arc<Scanner>,
    },
    /// Walks each in turn, even after one was stopped.
    Queue(Vec<Arc<Scanner>>),
}

/// The layers of a column that are searched.
#[derive(Debug, Clone)]
pub(crate) struct Heights {
    pub(crate) range: Range<i32>,
    /// Whether the range counts from the cell's y.
    pub(crate) is_relative: bool,
}

impl Heights {
    fn within_world(&self, cell: IVec3) -> Range<i32> {
        let base = if self.is_relative { cell.y } else { 0 };
        self.range.start.saturating_add(base).clamp(0, HEIGHT)..self.range.end.saturating_add(base).clamp(0, HEIGHT)
    }
}

impl Search {
    pub(super) fn reads(&self) -> Extent {
        self.scanner.extent.plus(self.pattern.extent)
    }

    pub(super) fn find(&self, canvas: &mut Canvas<'_, '_>, view: &View<'_>, cell: IVec3) -> Vec<IVec3> {
        self.scanner.find(&self.pattern, canvas, view, cell)
    }
}

impl Scanner {
    pub(crate) fn new(scan: Scan) -> Self {
        let extent = match &scan {
            Scan::Nothing => Extent::EMPTY,
            Scan::Origin => Extent::origin(),
            Scan::ColumnLinear { heights, .. } | Scan::DartThrow { heights, .. } | Scan::PickValid { heights, .. } => {
                let Range { start, end } = if heights.is_relative { heights.range.clone() } else { -HEIGHT..HEIGHT };
                Extent::up_to(IVec3::new(0, start.max(-HEIGHT), 0), IVec3::new(1, end.min(HEIGHT), 1))
            }
            Scan::Area { offsets, child, .. } | Scan::Offsets { offsets, child } => {
                Extent::of(offsets.iter().copied()).plus(child.extent)
            }
            Scan::Random { range, .. } if range.is_empty() => Extent::EMPTY,
            Scan::Random { axis, range, child, .. } => {
                Extent::between(axis * range.start, axis * (range.end - 1)).plus(child.extent)
            }
            Scan::Queue(scanners) => scanners.iter().fold(Extent::EMPTY, |all, scanner| all.union(scanner.extent)),
        };
        Self { scan, extent }
    }

    /// Searches for the cells at which a pattern holds.
    pub(super) fn find(
        &self,
        pattern: &Pattern,
        canvas: &mut Canvas<'_, '_>,
        view: &View<'_>,
        cell: IVec3,
    ) -> Vec<IVec3> {
        let mut found = Vec::new();
        self.search(pattern, canvas, view, cell, &mut found);
        found
    }

    /// Appends to `found`. A column's cap counts all that is in there, but is looked at only after a match.
    fn search(
        &self,
        pattern: &Pattern,
        canvas: &mut Canvas<'_, '_>,
        view: &View<'_>,
        cell: IVec3,
        found: &mut Vec<IVec3>,
    ) {
        if !canvas.budget.spend(1) {
            return;
        }
        match &self.scan {
            Scan::Origin => {
                if pattern.holds(canvas, view, cell) {
                    found.push(cell);
                }
            }
            Scan::ColumnLinear { heights, is_downwards, cap } => {
                let mut layers = heights.within_world(cell);
                while let Some(fitting) = pattern.next_in_column(canvas, view, cell, &mut layers, *is_downwards) {
                    found.push(fitting);
                    if found.len() >= *cap {
                        break;
                    }
                }
            }
            Scan::DartThrow { cap: 0, .. } => {}
            Scan::DartThrow { heights, seed, cap } => {
                let (layers, mut random, first) = (heights.within_world(cell), seed.at_cell(cell), found.len());
                for _ in layers.clone() {
                    let tried = cell.with_y(layers.start + random.below(layers.len() as i32));
                    if pattern.holds(canvas, view, tried) && !found[first..].contains(&tried) {
                        found.push(tried);
                        if found.len() >= *cap {
                            break;
                        }
                    }
                }
            }
            Scan::PickValid { heights, seed, cap } => {
                let column = heights.within_world(cell).map(|y| cell.with_y(y));
                let matches: Vec<_> = column.filter(|&tried| pattern.holds(canvas, view, tried)).collect();
                // The game finds nothing unless it has more matches than it needs.
                if matches.len() <= *cap {
                    return;
                }
                let (mut random, first) = (seed.at_cell(cell), found.len());
                for _ in 0..*cap {
                    let drawn = matches[random.below(matches.len() as i32) as usize];
                    if !found[first..].contains(&drawn) {
                        found.push(drawn);
                    }
                }
            }
            Scan::Area { offsets, cap, child } => {
                for &offset in offsets {
                    if found.len() >= *cap || canvas.budget.is_spent() {
                        break;
                    }
                    child.search(pattern, canvas, view, cell + offset, found);
                }
            }
            Scan::Nothing | Scan::Offsets { .. } | Scan::Random { .. } | Scan::Queue(_) => {}
        }
        if found.len() > crate::limits::POINTS {
            canvas.budget.exhaust();
        }
    }

    /// Offers cells to `visit` until that breaks.
    pub(super) fn walk(
        &self,
        cell: IVec3,
        budget: &Budget,
        visit: &mut dyn FnMut(IVec3) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        if !budget.spend(1) {
            return ControlFlow::Break(());
        }
        match &self.scan {
            Scan::Origin => visit(cell)?,
            Scan::Offsets { offsets, child } => {
                for &offset in offsets {
                    child.walk(cell + offset, budget, visit)?;
                }
            }
            Scan::Random { axis, range, seed, child } => {
                let mut random = seed.at_cell(cell);
                for _ in range.clone() {
                    child.walk(cell + axis * (range.start + random.below(range.len() as i32)), budget, visit)?;
                }
            }
            Scan::Queue(scanners) => {
                for scanner in scanners {
                    _ = scanner.walk(cell, budget, visit);
                }
            }
            Scan::Nothing
            | Scan::ColumnLinear { .. }
            | Scan::DartThrow { .. }
            | Scan::PickValid { .. }
            | Scan::Area { .. } => {}
        }
        ControlFlow::Continue(())
    }
}
