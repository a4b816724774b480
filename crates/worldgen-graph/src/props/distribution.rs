//! Which prop goes where, and the stage that puts them there.

use std::sync::Arc;

use glam::{DVec3, IVec3};
use hylith_voxel::HEIGHT;

use super::canvas::{Canvas, View};
use super::{Extent, Prop};
use crate::density::{Context, Density, Scalar};
use crate::evaluator::Evaluator;
use crate::interval::{Range, first_holding};
use crate::land::{Job, TILE, Tile, TilePos};
use crate::positions::{Bounds, Densities, Positions};
use crate::seed::{Seed, pick};

/// Points with a prop at each.
#[derive(Debug)]
pub(crate) enum Distribution {
    Points(Arc<Positions>, Arc<Prop>),
    /// Gives the child's points new props. Unless it overrides, it drops those that have one.
    Assigned {
        child: Arc<Distribution>,
        assignments: Arc<Assignments>,
        overrides: bool,
    },
    Union(Vec<Arc<Distribution>>),
}

/// Gives the prop for a point.
#[derive(Debug)]
pub(crate) enum Assignments {
    Constant(Arc<Prop>),
    Weighted { seed: Seed, skip_chance: f64, entries: Vec<(f64, Arc<Assignments>)> },
    Delimited { density: Arc<Density>, ranges: Vec<(Range, Arc<Assignments>)> },
}

/// Makes a tile of one stage from the stage before.
pub(crate) fn place(job: &mut Job<'_>, stage: usize, pos: TilePos) -> Arc<Tile> {
    let (props, evaluator) = (&job.structure.stages[stage], job.evaluator);
    let mut canvas = Canvas::new(job, stage, pos);
    let stage_bounds = origins(pos, props.writes);
    let mut placed = Vec::new();
    for entry in props.entries.iter().filter(|entry| entry.writes.0.is_some()) {
        if canvas.budget.is_spent() {
            break;
        }
        let own_bounds = origins(pos, entry.writes);
        let tile_at = |point: DVec3| TilePos::containing(point.as_ivec3());
        if !canvas.job.has_biome(entry.biome, tile_at(own_bounds.min), tile_at(own_bounds.max - 1.0)) {
            continue;
        }
        // The game asks every entry for the stage's box. The margin keeps rounding at the faces of the smaller one away
        // from the points that count.
        let bounds = if entry.is_consistent {
            own_bounds.grown(DVec3::splat(0.01)).intersection(stage_bounds)
        } else {
            stage_bounds
        };
        let mut is_wanted =
            |point: DVec3| own_bounds.contains(point.with_y(0.0)) && canvas.job.biome_at(floor(point)) == entry.biome;
        entry.distribution.collect(bounds, evaluator, &mut is_wanted, &mut placed);
        for (point, prop) in placed.drain(..) {
            let cell = floor(point);
            if canvas.is_reached_by(prop, &View::WORLD, cell) {
                canvas.start = cell;
                canvas.run(prop, &View::WORLD, cell);
            }
        }
    }
    canvas.tile
}

/// The cell of a point. Only a `Bound` gives points above or below the world, which may be very far.
fn floor(point: DVec3) -> IVec3 {
    point.with_y(point.y.clamp(-1e6, 1e6)).floor().as_ivec3()
}

/// The box of the points from which props can write into a tile.
pub(crate) fn origins(pos: TilePos, writes: Extent) -> Bounds {
    let (low, high) = writes.0.map_or((IVec3::ZERO, IVec3::ZERO), |cells| (cells.min(), cells.max()));
    let corner = pos.cell(0, 0);
    let (min, max) = (corner - high.max(IVec3::ZERO), corner + TILE - low.min(IVec3::ZERO));
    Bounds { min: min.with_y(0).as_dvec3(), max: max.with_y(HEIGHT).as_dvec3() }
}

impl Distribution {
    /// Appends those points in a box that are wanted, each with its prop.
    fn collect<'p>(
        &'p self,
        bounds: Bounds,
        evaluator: &Evaluator<'_>,
        is_wanted: &mut dyn FnMut(DVec3) -> bool,
        out: &mut Vec<(DVec3, &'p Prop)>,
    ) {
        if !evaluator.budget().spend(1) {
            return;
        }
        match self {
            Self::Points(positions, prop) => {
                let mut points = Vec::new();
                positions.collect(bounds, DVec3::ZERO, evaluator, &mut points);
                out.extend(points.into_iter().filter(|&point| is_wanted(point)).map(|point| (point, &**prop)));
                if out.len() > crate::limits::POINTS {
                    evaluator.budget().exhaust();
                }
            }
            Self::Assigned { child, assignments, overrides } => {
                let start = out.len();
                child.collect(bounds, evaluator, is_wanted, out);
                for (point, prop) in out.split_off(start) {
                    if *overrides || prop.is_nothing() {
                        out.push((point, assignments.at(point, &evaluator.scalar).unwrap_or(&NO_PROP)));
                    }
                }
            }
            Self::Union(children) => {
                for child in children {
                    child.collect(bounds, evaluator, is_wanted, out);
                }
            }
        }
    }

    /// All that any of its props can write.
    pub(crate) fn writes(&self) -> Extent {
        match self {
            Self::Points(_, prop) => prop.writes,
            Self::Assigned { child, assignments, .. } => child.writes().union(assignments.writes()),
            Self::Union(children) => children.iter().fold(Extent::EMPTY, |all, child| all.union(child.writes())),
        }
    }

    /// Appends all of its positions to a list.
    pub(crate) fn list_positions<'p>(&'p self, list: &mut Vec<&'p Positions>) {
        match self {
            Self::Points(positions, _) => list.push(positions),
            Self::Assigned { child, .. } => child.list_positions(list),
            Self::Union(children) => {
                for child in children {
                    child.list_positions(list);
                }
            }
        }
    }
}

static NO_PROP: Prop = Prop::NOTHING;

impl Assignments {
    fn at(&self, point: DVec3, scalar: &Scalar<'_>) -> Option<&Prop> {
        match self {
            Self::Constant(prop) => Some(prop),
            Self::Weighted { seed, skip_chance, entries } => {
                let mut random = seed.at_point(point);
                if !scalar.budget().spend(2 + entries.len() as u64) || random.unit() < *skip_chance {
                    return None;
                }
                pick(entries, &mut random)?.at(point, scalar)
            }
            Self::Delimited { density, ranges } => {
                if !scalar.budget().spend(ranges.len() as u64) {
                    return None;
                }
                first_holding(ranges, scalar.at(density, point, &Context::NONE))?.at(point, scalar)
            }
        }
    }

    fn writes(&self) -> Extent {
        match self {
            Self::Constant(prop) => prop.writes,
            Self::Weighted { entries, .. } => {
                entries.iter().fold(Extent::EMPTY, |all, entry| all.union(entry.1.writes()))
            }
            Self::Delimited { ranges, .. } => {
                ranges.iter().fold(Extent::EMPTY, |all, entry| all.union(entry.1.writes()))
            }
        }
    }
}
