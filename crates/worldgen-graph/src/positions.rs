//! Positions: sets of points that are asked for box by box. The order of the points is part of the land.

use std::f32::consts::TAU as TAU_32;
use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::Arc;

use glam::DVec3;

use crate::budget::Budget;
use crate::interval::Range;
use crate::limits;
use crate::noise::{VECTORS_3D, near, scramble};
use crate::program::Field;
use crate::seed::Seed;

/// The distance between the rows of a triangular grid: the square root of 0.75.
const ROW_SPACING: f64 = 0.866_025_403_784_438_6;

/// The steps of work for making or moving one point.
const POINT_COST: u64 = 4;

/// Evaluates densities at lists of points.
pub(crate) trait Densities {
    fn budget(&self) -> &Budget;

    fn values(&self, field: &Field, points: &[DVec3], anchor: DVec3) -> Vec<f64>;
}

/// The box from `min` up to, but not including, `max`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Bounds {
    pub(crate) min: DVec3,
    pub(crate) max: DVec3,
}

impl Bounds {
    #[inline]
    pub(crate) fn contains(&self, point: DVec3) -> bool {
        self.min.cmple(point).all() && point.cmplt(self.max).all()
    }

    pub(crate) fn size(&self) -> DVec3 {
        self.max - self.min
    }

    pub(crate) fn grown(self, by: DVec3) -> Self {
        Self { min: self.min - by, max: self.max + by }
    }

    pub(crate) fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    fn moved(self, by: DVec3) -> Self {
        Self { min: self.min + by, max: self.max + by }
    }
}

#[derive(Debug)]
pub(crate) enum Positions {
    List(Vec<DVec3>),
    Union(Vec<Arc<Positions>>),
    /// A jittered grid. A flat one has its points at `level`.
    Mesh {
        seed: Seed,
        scale: DVec3,
        jitter: f64,
        level: Option<f64>,
    },
    /// The integer points, or only those at y = 0.
    SquareGrid {
        is_flat: bool,
    },
    TriangularGrid,
    /// Each factor is above 0.
    Scaled(DVec3, Arc<Positions>),
    Moved(DVec3, Arc<Positions>),
    Jittered {
        seed: Seed,
        magnitude: f64,
        is_flat: bool,
        child: Arc<Positions>,
    },
    /// The points whose density lies in one of the ranges.
    Filtered {
        field: Field,
        ranges: Vec<Range>,
        child: Arc<Positions>,
    },
    /// Keeps each point with the probability that a density gives.
    Occurrence {
        seed: Seed,
        field: Field,
        child: Arc<Positions>,
    },
    /// The points whose y lies in a range.
    Layer(Range, Arc<Positions>),
    /// For each of the distributor's points, those of `cluster` that lie in `bounds` round it.
    Clusters {
        distributor: Arc<Positions>,
        cluster: Arc<Positions>,
        bounds: Bounds,
    },
    /// The points in a fixed box, whatever box is asked for.
    Bound(Bounds, Arc<Positions>),
}

impl Positions {
    /// Appends the points in a box to `out`.
    pub(crate) fn collect(&self, bounds: Bounds, anchor: DVec3, densities: &dyn Densities, out: &mut Vec<DVec3>) {
        let budget = densities.budget();
        let is_empty = !bounds.min.cmplt(bounds.max).all() && !matches!(self, Self::Bound(..));
        if is_empty || !budget.spend(POINT_COST) {
            return;
        }
        let start = out.len();
        match self {
            Self::List(points) => {
                budget.spend(points.len() as u64);
                out.extend(points.iter().filter(|&&point| bounds.contains(point)));
            }
            Self::Union(children) => {
                for child in children {
                    child.collect(bounds, anchor, densities, out);
                }
            }
            Self::Mesh { .. } | Self::SquareGrid { .. } | Self::TriangularGrid => self.grid(bounds, budget, out),
            Self::Scaled(scale, child) => {
                let inverse = 1.0 / scale;
                child.collect(Bounds { min: bounds.min * inverse, max: bounds.max * inverse }, anchor, densities, out);
                for point in &mut out[start..] {
                    *point *= scale;
                }
            }
            Self::Moved(offset, child) => {
                child.collect(bounds.moved(-offset), anchor, densities, out);
                for point in &mut out[start..] {
                    *point += offset;
                }
            }
            Self::Jittered { seed, magnitude, is_flat, child } => {
                child.collect(bounds.grown(jitter_reach(*magnitude, *is_flat)), anchor, densities, out);
                budget.spend(2 * POINT_COST * (out.len() - start) as u64);
                for point in &mut out[start..] {
                    *point += jitter(*seed, *magnitude, *is_flat, *point);
                }
                retain_from(out, start, |_, point| bounds.contains(point));
            }
            Self::Filtered { field, ranges, child } => {
                child.collect(bounds, anchor, densities, out);
                let values = densities.values(field, &out[start..], DVec3::ZERO);
                if budget.spend((values.len() * ranges.len()) as u64) {
                    retain_from(out, start, |index, _| ranges.iter().any(|range| range.contains(values[index])));
                }
            }
            Self::Occurrence { seed, field, child } => {
                child.collect(bounds, anchor, densities, out);
                let values = densities.values(field, &out[start..], anchor);
                retain_from(out, start, |index, point| {
                    // A density that is NaN keeps its point.
                    let is_dropped = 1.0 - values[index] > seed.at_point(point).unit();
                    !is_dropped
                });
            }
            Self::Layer(range, child) => {
                child.collect(bounds, anchor, densities, out);
                retain_from(out, start, |_, point| range.contains(point.y));
            }
            Self::Clusters { distributor, cluster, bounds: around } => {
                let (min, max) = (bounds.min - around.max, bounds.max - around.min);
                let wider = Bounds { min: min.min(bounds.min), max: max.max(bounds.max) };
                let mut centres = Vec::new();
                distributor.collect(wider, anchor, densities, &mut centres);
                for centre in centres {
                    cluster.collect(around.moved(centre).intersection(bounds), centre, densities, out);
                }
            }
            Self::Bound(fixed, child) => child.collect(*fixed, anchor, densities, out),
        }
        budget.spend((out.len() - start) as u64);
        if out.len() > limits::POINTS {
            budget.exhaust();
        }
    }

    #[inline(never)]
    fn grid(&self, bounds: Bounds, budget: &Budget, out: &mut Vec<DVec3>) {
        // Beyond this the cells cannot be numbered, and no land is there.
        let is_far = |cells: Bounds| cells.min.abs().max(cells.max.abs()).max_element() > 2e9;
        let level = match *self {
            Self::Mesh { level, .. } => level,
            Self::SquareGrid { is_flat: false } => None,
            _ => Some(0.0),
        };
        if level.is_some_and(|y| y < bounds.min.y || y >= bounds.max.y) {
            return;
        }
        let count = self.estimate(bounds.size());
        if count > limits::POINTS as f64 || count.is_nan() {
            return budget.exhaust();
        }
        let mut cells = bounds;
        if level.is_some() {
            (cells.min.y, cells.max.y) = (0.0, 1.0);
        }
        if let Self::Mesh { scale, .. } = self {
            cells = Bounds { min: cells.min * (1.0 / scale), max: cells.max * (1.0 / scale) };
        }
        if is_far(cells) || !budget.spend(POINT_COST * count as u64) {
            return;
        }
        let mut offer = |point: DVec3| {
            if bounds.contains(point) {
                out.push(point);
            }
        };
        match *self {
            Self::Mesh { seed, scale, jitter, level } => mesh(seed, scale, jitter, level, cells, &mut offer),
            Self::SquareGrid { .. } => square_grid(cells, &mut offer),
            _ => triangular_grid(cells, &mut offer),
        }
    }

    /// At least as many points as a request for a box of this size makes on its way, and so a measure of its work.
    pub(crate) fn estimate(&self, size: DVec3) -> f64 {
        let cells =
            |size: DVec3, is_flat: bool| (size.x + 2.0) * (size.z + 2.0) * if is_flat { 1.0 } else { size.y + 2.0 };
        match self {
            Self::List(points) => points.len() as f64,
            Self::Union(children) => children.iter().map(|child| child.estimate(size)).sum(),
            Self::Mesh { scale, level, .. } => cells(size / scale, level.is_some()),
            Self::SquareGrid { is_flat } => cells(size, *is_flat),
            Self::TriangularGrid => cells(size / ROW_SPACING + 1.0, true),
            Self::Scaled(scale, child) => child.estimate(size / scale),
            Self::Jittered { magnitude, is_flat, child, .. } => {
                child.estimate(size + 2.0 * jitter_reach(magnitude.abs(), *is_flat))
            }
            Self::Moved(_, child)
            | Self::Filtered { child, .. }
            | Self::Occurrence { child, .. }
            | Self::Layer(_, child) => child.estimate(size),
            Self::Clusters { distributor, cluster, bounds } => {
                distributor.estimate(size + bounds.size()) + cluster.estimate(size.min(bounds.size()))
            }
            Self::Bound(bounds, child) => child.estimate(bounds.size()),
        }
    }

    /// Whether one point can come twice. Those of one grid cannot, however they are moved and thinned out.
    pub(crate) fn may_coincide(&self) -> bool {
        match self {
            Self::Mesh { .. } | Self::SquareGrid { .. } | Self::TriangularGrid => false,
            Self::List(_) | Self::Union(_) | Self::Clusters { .. } => true,
            Self::Scaled(_, child)
            | Self::Moved(_, child)
            | Self::Jittered { child, .. }
            | Self::Filtered { child, .. }
            | Self::Occurrence { child, .. }
            | Self::Layer(_, child)
            | Self::Bound(_, child) => child.may_coincide(),
        }
    }

    /// Whether the points in a box are those of any larger box that lie in it, apart from rounding at its faces.
    pub(crate) fn is_consistent(&self) -> bool {
        match self {
            Self::List(_) | Self::Mesh { .. } | Self::SquareGrid { .. } => true,
            Self::TriangularGrid | Self::Bound(..) => false,
            Self::Union(children) => children.iter().all(|child| child.is_consistent()),
            Self::Jittered { magnitude, child, .. } => *magnitude >= 0.0 && child.is_consistent(),
            Self::Scaled(_, child)
            | Self::Moved(_, child)
            | Self::Filtered { child, .. }
            | Self::Occurrence { child, .. }
            | Self::Layer(_, child) => child.is_consistent(),
            Self::Clusters { distributor, cluster, .. } => distributor.is_consistent() && cluster.is_consistent(),
        }
    }
}

/// Keeps those of the points from `start` on that pass a test, which gets their index counted from there.
fn retain_from(points: &mut Vec<DVec3>, start: usize, keeps: impl Fn(usize, DVec3) -> bool) {
    let mut end = start;
    for index in start..points.len() {
        if keeps(index - start, points[index]) {
            points[end] = points[index];
            end += 1;
        }
    }
    points.truncate(end);
}

fn mesh(seed: Seed, scale: DVec3, jitter: f64, level: Option<f64>, cells: Bounds, offer: &mut impl FnMut(DVec3)) {
    let layers = if level.is_some() { 0..=0 } else { near(cells.min.y)..=near(cells.max.y) };
    for i in near(cells.min.x)..=near(cells.max.x) {
        for j in layers.clone() {
            for k in near(cells.min.z)..=near(cells.max.z) {
                let [a, b, c] = VECTORS_3D[(scramble(seed.0 ^ i ^ j ^ k) >> 2) as usize & 255];
                let place = |part: f32, cell: i32, scale: f64| (f64::from(part) * jitter + f64::from(cell)) * scale;
                offer(match level {
                    Some(y) => DVec3::new(place(a, i, scale.x), y, place(b, k, scale.z)),
                    None => DVec3::new(place(a, i, scale.x), place(b, j, scale.y), place(c, k, scale.z)),
                });
            }
        }
    }
}

fn square_grid(cells: Bounds, offer: &mut impl FnMut(DVec3)) {
    let (min, max) = (cells.min.ceil().as_ivec3(), cells.max.ceil().as_ivec3());
    for x in min.x..max.x {
        for y in min.y..max.y {
            for z in min.z..max.z {
                offer(DVec3::new(x.into(), y.into(), z.into()));
            }
        }
    }
}

/// The game rounds the box up before it looks for the first row, and so misses some points at the low side of x.
fn triangular_grid(cells: Bounds, offer: &mut impl FnMut(DVec3)) {
    let (min, max) = (cells.min.ceil(), cells.max.ceil());
    let mut row = (min.x * (1.0 / ROW_SPACING)).floor() as i64;
    while (row as f64) < max.x * (1.0 / ROW_SPACING) {
        let mut z = min.z as i64 as f64 - if row % 2 == 0 { 0.5 } else { 0.0 };
        while z < max.z {
            offer(DVec3::new(row as f64 * ROW_SPACING, 0.0, z));
            z += 1.0;
        }
        row += 1;
    }
}

fn jitter_reach(magnitude: f64, is_flat: bool) -> DVec3 {
    DVec3::new(magnitude, if is_flat { 0.0 } else { magnitude }, magnitude)
}

fn jitter(seed: Seed, magnitude: f64, is_flat: bool, point: DVec3) -> DVec3 {
    let mut random = seed.at_point(point);
    let radius = magnitude * random.unit().sqrt();
    if is_flat {
        let (sin, cos) = (random.unit() * 2.0 * PI).sin_cos();
        return DVec3::new(radius * cos, 0.0, radius * sin);
    }
    let [_, b, c] = [(); 3].map(|()| random.unit32() * TAU_32);
    let ((sin_b, cos_b), (sin_c, cos_c)) = (coarse_sin_cos(b), coarse_sin_cos(c));
    DVec3::new(radius * cos_b * cos_c, radius * cos_b * sin_c, -radius * sin_b)
}

/// The sine and cosine that the game looks up in a table of 4,096 entries.
fn coarse_sin_cos(angle: f32) -> (f64, f64) {
    let index = (angle * (4096.0 / TAU_32)) as i32 & 4095;
    let angle = if index % 1024 == 0 {
        f64::from(index / 1024) * FRAC_PI_2
    } else {
        f64::from((index as f32 + 0.5) / 4096.0 * TAU_32)
    };
    (f64::from(angle.sin() as f32), f64::from(angle.cos() as f32))
}
