//! The plain evaluator: it walks a density's tree for one point.
//!
//! It serves single points, such as those of patterns. It is also the oracle that the compiled program is tested
//! against and the baseline of the benchmark, so it has only the game's own shortcuts: it honours `Cache` nodes, and
//! leaves out the unused side of a `Mix`.

use std::cell::Cell;
use std::hash::BuildHasher;
use std::ptr;

use glam::DVec3;
use rustc_hash::FxBuildHasher;

use super::arithmetic::{Sampling, lerp};
use super::{CellResult, CellSearch, Density, Move, NO_POINT, Vector};
use crate::budget::Budget;
use crate::interval::first_holding;
use crate::positions::Densities;
use crate::program::Field;

/// The number of values that `Cache` nodes remember, all together.
const CACHE_SLOTS: usize = 1024;

/// What a density can see besides its point.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    /// Having no anchor is the same as having one at the origin.
    pub(crate) anchor: DVec3,
    pub(crate) wall: f64,
    pub(crate) edge: f64,
    pub(crate) terrain: Option<&'a dyn TerrainProbe>,
}

impl Context<'_> {
    pub(crate) const NONE: Self = Self { anchor: DVec3::ZERO, wall: f64::MAX, edge: f64::MAX, terrain: None };
}

/// Answers `Terrain` nodes.
pub(crate) trait TerrainProbe {
    fn density(&self, point: DVec3) -> f64;
}

pub(crate) struct Scalar<'a> {
    budget: &'a Budget,
    /// Each slot has a node's address, the bits of a point and of a context, and the value there.
    cache: Vec<Cell<([u64; 9], f64)>>,
}

impl<'a> Scalar<'a> {
    pub(crate) fn new(budget: &'a Budget) -> Self {
        Self { budget, cache: vec![Cell::default(); CACHE_SLOTS] }
    }

    pub(crate) fn at(&self, density: &Density, point: DVec3, context: &Context<'_>) -> f64 {
        if !self.budget.spend(1) {
            return 0.0;
        }
        let at = |input: &Density| self.at(input, point, context);
        match density {
            Density::Constant(value) => *value,
            Density::Coordinate(axis) => point[*axis],
            Density::Length => point.length(),
            Density::LargestCoordinate => point.x.abs().max(point.y.abs()).max(point.z.abs()),
            Density::Edge => context.edge,
            Density::Wall => context.wall,
            Density::Terrain => context.terrain.map_or(0.0, |terrain| terrain.density(point)),
            Density::Noise(noise) => {
                self.budget.spend(noise.cost());
                noise.at(point)
            }
            Density::Unary(function, input) => {
                self.budget.spend(function.cost());
                function.at(at(input))
            }
            Density::Sum(inputs) => inputs.iter().fold(0.0, |sum, input| sum + at(input)),
            Density::Product(inputs) => {
                inputs.iter().fold(1.0, |product, input| if product == 0.0 { 0.0 } else { product * at(input) })
            }
            Density::Min(inputs) => inputs.iter().fold(f64::INFINITY, |min, input| min.min(at(input))),
            Density::Max(inputs) => inputs.iter().fold(f64::NEG_INFINITY, |max, input| max.max(at(input))),
            Density::Smooth(smooth, [a, b]) => smooth.at(at(a), at(b)),
            Density::Mix([a, b, share]) => mix(|| at(a), || at(b), at(share)),
            Density::MultiMix { gauge, keys } => {
                let gauge = at(gauge);
                // NaN is below no key, and so gets the last.
                let next = keys.partition_point(|&(value, _)| value <= gauge || gauge.is_nan());
                let (from, a) = &keys[next.saturating_sub(1)];
                match keys.get(next) {
                    Some((to, b)) if next > 0 => mix(|| at(a), || at(b), (gauge - from) / (to - from)),
                    _ => at(a),
                }
            }
            Density::Moved(movement, input) => self.at(input, self.moved(movement, point, context), context),
            Density::Cache(input) => self.cached(input, point, context),
            Density::Angle(angle, vector) => angle.of(self.vector(vector, point, context)),
            Density::YSampled { sampling, interpolates, input } => {
                self.sampled(*sampling, *interpolates, input, point, context)
            }
            Density::Cells(search, result) => self.cells(search, result, point, context),
        }
    }

    fn moved(&self, movement: &Move, mut point: DVec3, context: &Context<'_>) -> DVec3 {
        match movement {
            Move::Override { axis, value } => {
                point[*axis] = *value;
                point
            }
            Move::Add(offset) => point + offset,
            Move::Multiply(factors) => point * factors,
            Move::Anchor { sign } => point + context.anchor * sign,
            Move::Turn(turn) => turn.apply(point),
            Move::Warp(warp) => {
                self.budget.spend(warp.cost());
                warp.apply(point)
            }
            Move::Along { direction, distance } => direction * self.at(distance, point, context) + point,
        }
    }

    #[inline(never)]
    fn cached(&self, input: &Density, point: DVec3, context: &Context<'_>) -> f64 {
        // What a `Terrain` node gives depends on the tile that is being filled, which is not part of the key.
        if context.terrain.is_some() {
            return self.at(input, point, context);
        }
        let Context { anchor, wall, edge, .. } = *context;
        let mut key = [0.0, point.x, point.y, point.z, anchor.x, anchor.y, anchor.z, wall, edge].map(f64::to_bits);
        key[0] = ptr::from_ref(input).addr() as u64;
        let slot = &self.cache[FxBuildHasher.hash_one(&key[..4]) as usize % CACHE_SLOTS];
        let (known, value) = slot.get();
        if known == key {
            return value;
        }
        let value = self.at(input, point, context);
        slot.set((key, value));
        value
    }

    #[inline(never)]
    fn vector(&self, vector: &Vector, point: DVec3, context: &Context<'_>) -> DVec3 {
        let changes = |density: &Density, step: f64, context: &Context<'_>| {
            let here = self.at(density, point, context);
            DVec3::from(DVec3::AXES.map(|axis| self.at(density, point + axis * step, context) - here))
        };
        match vector {
            Vector::Constant(vector) => *vector,
            Vector::Gradient { density, step } => {
                changes(density, *step, &Context { terrain: context.terrain, ..Context::NONE })
            }
            Vector::Slope { density, step } => changes(density, *step, context).abs(),
        }
    }

    #[inline(never)]
    fn sampled(&self, sampling: Sampling, interpolates: bool, input: &Density, at: DVec3, context: &Context) -> f64 {
        let (below, above, share) = sampling.around(at.y);
        let sample = |y| self.cached(input, at.with_y(y), context);
        if interpolates {
            mix(|| sample(below), || sample(above), share)
        } else {
            sample(if share < 0.5 { below } else { above })
        }
    }

    #[inline(never)]
    fn cells(&self, search: &CellSearch, result: &CellResult, point: DVec3, context: &Context<'_>) -> f64 {
        let nearest = search.search(point, self);
        let is_found = nearest.distances[0] < NO_POINT;
        match result {
            CellResult::Measure(measure) => measure.at(nearest.distances, search.max_distance),
            CellResult::Curve(curve) => {
                self.budget.spend(curve.cost());
                curve.at(nearest.distances[0])
            }
            CellResult::AtCentre { default, .. } | CellResult::Chosen { default, .. } if !is_found => *default,
            CellResult::AtCentre { density, .. } => self.at(density, nearest.centre, context),
            CellResult::Chosen { choice, densities, default } => {
                self.budget.spend(densities.len() as u64);
                let Some(density) = first_holding(densities, self.at(choice, point, context)) else { return *default };
                self.at(density, point, &Context { anchor: nearest.centre, wall: nearest.wall, ..*context })
            }
        }
    }
}

impl Densities for Scalar<'_> {
    fn budget(&self) -> &Budget {
        self.budget
    }

    fn values(&self, field: &Field, points: &[DVec3], anchor: DVec3) -> Vec<f64> {
        let context = Context { anchor, ..Context::NONE };
        points.iter().map(|&point| self.at(&field.tree, point, &context)).collect()
    }
}

/// A [`lerp`] that computes only the sides that count.
fn mix(a: impl FnOnce() -> f64, b: impl FnOnce() -> f64, share: f64) -> f64 {
    if share <= 0.0 {
        a()
    } else if share >= 1.0 {
        b()
    } else {
        lerp(a(), b(), share)
    }
}
