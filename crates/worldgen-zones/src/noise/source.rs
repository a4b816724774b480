//! The sources of noise, one position at a time, and how their octaves are summed.

use glam::{DVec2, IVec2};

use super::cells::LANES;
use super::cells::{CellCache, Cells, Distances};
use super::{NoiseId, Noises, larger, smaller};
use crate::math::{floor2, hash_unit, saturate};

/// The gradients of `SIMPLEX` and `PERLIN`.
pub(super) const GRADIENTS: [[i8; 2]; 8] = [[-1, -1], [1, -1], [-1, 1], [1, 1], [0, -1], [-1, 0], [0, 1], [1, 0]];
/// The gradients of `OLD_SIMPLEX`.
pub(super) const OPEN_GRADIENTS: [[i8; 2]; 8] =
    [[5, 2], [2, 5], [-5, 2], [-2, 5], [5, -2], [2, -5], [-5, -2], [-2, -5]];
/// The factor that skews a position onto the lattice of `OLD_SIMPLEX`.
pub(super) const STRETCH: f64 = -0.211_324_865_405_187;
/// The factor that takes a lattice point of `OLD_SIMPLEX` back.
pub(super) const SQUISH: f64 = 0.366_025_403_784_439;
/// What one value of a cell noise costs, in octaves of simplex noise.
const CELL_COST: u64 = 8;

/// A source with its octaves.
#[derive(Debug, PartialEq)]
pub(crate) struct Fractal {
    pub(crate) source: Source,
    pub(crate) salt: i32,
    pub(crate) mode: FractalMode,
    /// How often the source is read, which is at least once.
    pub(crate) octaves: i32,
    pub(crate) lacunarity: f64,
    pub(crate) persistence: f64,
}

/// How octaves are combined.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FractalMode {
    /// Summed and clamped.
    Fbm,
    /// Averaged by their amplitudes.
    OldSchool,
    Min,
    Max,
    Billow,
    MultiRigid,
}

/// A function from about -1 to 1.
#[derive(Debug, PartialEq)]
pub(crate) enum Source {
    /// Simplex noise, but with 0.5 and 0.25 where the textbook has roots of 3.
    Simplex,
    /// The first OpenSimplex.
    OpenSimplex,
    Perlin(Interpolation),
    Value(Interpolation),
    Constant(f64),
    /// Rises with the squared distance from a point, between two squared radii.
    Point {
        center: DVec2,
        inner: f64,
        outer: f64,
    },
    /// Falls towards the lines of the unit grid.
    Grid {
        thickness: DVec2,
    },
    Cells(Cells, CellValue),
}

/// What a cell noise answers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum CellValue {
    /// A hash of the nearest cell.
    Hash,
    /// The distance to the nearest point.
    Distance,
    /// Another noise at the nearest point.
    Lookup(NoiseId),
    /// A function of the distances to the two nearest points.
    TwoPoints(Distances),
    /// A function of the distances to the two nearest borders of cells.
    TwoBorders(Distances),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Interpolation {
    Linear,
    Hermite,
    Quintic,
}

impl Fractal {
    pub(super) fn children_and_cost(&self) -> (Vec<NoiseId>, u64) {
        let octaves = self.octaves as usize;
        match self.source {
            Source::Cells(_, CellValue::Lookup(lookup)) => (vec![lookup; octaves], CELL_COST * octaves as u64),
            Source::Cells(..) => (Vec::new(), CELL_COST * octaves as u64),
            _ => (Vec::new(), octaves as u64),
        }
    }

    pub(super) fn value(&self, noises: &Noises, world_seed: i32, mut at: DVec2) -> f64 {
        let (mut total, mut amplitude, mut amplitudes) = (0.0, 1.0, 0.0);
        for octave in 0..self.octaves {
            let value = self.source.value(noises, self.lookup_seed(world_seed), self.seed(world_seed, octave), at);
            total = self.mode.add(total, value, amplitude, octave == 0);
            amplitudes += amplitude;
            amplitude *= self.persistence;
            at *= self.lacunarity;
        }
        self.mode.finish(total, amplitudes)
    }

    pub(super) fn seed(&self, world_seed: i32, octave: i32) -> i32 {
        world_seed.wrapping_add(self.salt).wrapping_add(octave)
    }

    /// The world seed that a [`CellValue::Lookup`] is read with.
    pub(super) fn lookup_seed(&self, world_seed: i32) -> i32 {
        world_seed.wrapping_sub(i32::from(self.mode == FractalMode::OldSchool))
    }
}

impl FractalMode {
    /// Takes one octave into the running total.
    #[inline(always)]
    pub(super) fn add(self, total: f64, value: f64, amplitude: f64, is_first: bool) -> f64 {
        match self {
            Self::Fbm | Self::OldSchool => total + value * amplitude,
            Self::Min | Self::Max if is_first => value,
            Self::Min => smaller(total, value),
            Self::Max => larger(total, value),
            Self::Billow => total + (value.abs() * 2.0 - 1.0) * amplitude,
            Self::MultiRigid if is_first => 1.0 - value.abs(),
            Self::MultiRigid => total - (1.0 - value.abs()) * amplitude,
        }
    }

    #[inline(always)]
    pub(super) fn finish(self, total: f64, amplitudes: f64) -> f64 {
        if self == Self::OldSchool { total / amplitudes * 0.5 + 0.5 } else { saturate(total * 0.5 + 0.5) }
    }
}

impl Source {
    pub(super) fn value(&self, noises: &Noises, lookup_seed: i32, seed: i32, at: DVec2) -> f64 {
        match self {
            Self::Simplex => simplex(seed, at),
            Self::OpenSimplex => open_simplex(seed, at),
            Self::Perlin(curve) => curve.across_cell(at, |corner, offset| gradient(&GRADIENTS, seed, corner, offset)),
            Self::Value(curve) => curve.across_cell(at, |corner, _| hash_unit([seed, corner.x, corner.y])) * 2.0 - 1.0,
            Self::Constant(value) => *value,
            &Self::Point { center, inner, outer } => ramp(at.distance_squared(center), inner, outer),
            Self::Grid { thickness } => smaller(grid_line(at.x, thickness.x), grid_line(at.y, thickness.y)) * 2.0 - 1.0,
            Self::Cells(cells, value) => value.at(&mut CellCache::forgetful(cells, seed), noises, lookup_seed, at),
        }
    }
}

impl CellValue {
    /// As [`at`](Self::at) for several positions at once, if that can be done on vectors.
    #[inline(always)]
    pub(super) fn at_lanes(self, cells: &mut CellCache<'_>, at: [[f64; LANES]; 2]) -> Option<[f64; LANES]> {
        let (distances, is_wide) = match self {
            Self::Distance => (Distances::Min, false),
            Self::TwoPoints(distances) => (distances, true),
            _ => return None,
        };
        let [least, second] = cells.two_least_of_lanes(at, is_wide)?;
        Some(std::array::from_fn(|lane| saturate(distances.combine([least[lane], second[lane]])) * 2.0 - 1.0))
    }

    #[inline]
    pub(super) fn at(self, cells: &mut CellCache<'_>, noises: &Noises, lookup_seed: i32, at: DVec2) -> f64 {
        let value = match self {
            Self::Hash => {
                let cell = cells.nearest(at).cell;
                hash_unit([cells.seed(), cell.x, cell.y])
            }
            Self::Distance => cells.two_least(at, false)[0].sqrt(),
            Self::Lookup(noise) => cells.at_nearest_point(at, |point| noises.value(noise, lookup_seed, point)),
            Self::TwoPoints(distances) => distances.combine(cells.two_least(at, true)),
            Self::TwoBorders(distances) => distances.combine(cells.two_borders(at)),
        };
        saturate(value) * 2.0 - 1.0
    }
}

/// Which of eight gradients a lattice point has.
#[inline(always)]
pub(super) fn gradient_index(seed: i32, i: i32, j: i32) -> i32 {
    let hash = seed ^ i.wrapping_mul(1619) ^ j.wrapping_mul(31337);
    let hash = hash.wrapping_mul(hash).wrapping_mul(hash).wrapping_mul(60493);
    (hash ^ hash >> 13) & 7
}

fn gradient(table: &[[i8; 2]; 8], seed: i32, corner: IVec2, offset: DVec2) -> f64 {
    let [x, y] = table[gradient_index(seed, corner.x, corner.y) as usize];
    offset.x * f64::from(x) + offset.y * f64::from(y)
}

/// What one corner adds to a simplex noise. It fades to 0 at the squared distance `reach`.
fn contribution(table: &[[i8; 2]; 8], reach: f64, seed: i32, corner: IVec2, offset: DVec2) -> f64 {
    let falloff = reach - offset.x * offset.x - offset.y * offset.y;
    if falloff > 0.0 {
        let squared = falloff * falloff;
        squared * squared * gradient(table, seed, corner, offset)
    } else {
        0.0
    }
}

/// The game's quick rounding down, which is one too low at negative whole numbers.
fn lattice_cell(at: DVec2) -> IVec2 {
    IVec2::from(at.to_array().map(|value| if value >= 0.0 { value as i32 } else { (value as i32).wrapping_sub(1) }))
}

fn simplex(seed: i32, at: DVec2) -> f64 {
    let cell = lattice_cell(at + (at.x + at.y) * 0.5);
    let offset = at - (cell.as_dvec2() - f64::from(cell.x.wrapping_add(cell.y)) * 0.25);
    let middle = if offset.x > offset.y { IVec2::X } else { IVec2::Y };
    let corner = |step, offset| contribution(&GRADIENTS, 0.5, seed, cell.wrapping_add(step), offset);
    let first = corner(IVec2::ZERO, offset);
    50.0 * (first + corner(middle, offset - middle.as_dvec2() + 0.25) + corner(IVec2::ONE, offset - 0.5))
}

fn open_simplex(seed: i32, at: DVec2) -> f64 {
    let skewed = at + (at.x + at.y) * STRETCH;
    let cell = floor2(skewed);
    let offset = at - (cell.as_dvec2() + f64::from(cell.x.wrapping_add(cell.y)) * SQUISH);
    let DVec2 { x: p, y: q } = skewed - cell.as_dvec2();
    let (third, fourth) = if p + q <= 1.0 {
        let rest = 1.0 - (p + q);
        let outer = if p > q { [1, -1] } else { [-1, 1] };
        ([0, 0], if rest > p || rest > q { outer } else { [1, 1] })
    } else {
        let rest = 2.0 - (p + q);
        let outer = if p > q { [2, 0] } else { [0, 2] };
        ([1, 1], if rest < p || rest < q { outer } else { [0, 0] })
    };
    let mut sum = 0.0;
    for step in [[1, 0], [0, 1], third, fourth].map(IVec2::from) {
        let offset = offset - step.as_dvec2() - f64::from(step.x + step.y) * SQUISH;
        sum += contribution(&OPEN_GRADIENTS, 2.0, seed, cell.wrapping_add(step), offset);
    }
    sum / 47.0
}

/// Rises from -1 at `inner` to 1 at `outer`.
#[inline(always)]
pub(super) fn ramp(value: f64, inner: f64, outer: f64) -> f64 {
    if value <= inner {
        -1.0
    } else if value >= outer {
        1.0
    } else {
        -1.0 + 2.0 * (value - inner) * (1.0 / (outer - inner))
    }
}

fn grid_line(position: f64, thickness: f64) -> f64 {
    let fraction = position - position.floor();
    if fraction < thickness {
        fraction / thickness
    } else if fraction > 1.0 - thickness {
        (1.0 - fraction) / thickness
    } else {
        1.0
    }
}

impl Interpolation {
    /// Joins the values at the four corners of a position's cell. `value` gets a corner and the offset from it.
    fn across_cell(self, at: DVec2, value: impl Fn(IVec2, DVec2) -> f64) -> f64 {
        let cell = lattice_cell(at);
        let offset = at - cell.as_dvec2();
        let [along_x, along_y] = offset.to_array().map(|t| match self {
            Self::Linear => t,
            Self::Hermite => t * t * (3.0 - 2.0 * t),
            Self::Quintic => t * t * t * (t * (t * 6.0 - 15.0) + 10.0),
        });
        let corner = |step: IVec2| value(cell.wrapping_add(step), offset - step.as_dvec2());
        let join = |from: f64, to: f64, fraction: f64| from + fraction * (to - from);
        let near = join(corner(IVec2::ZERO), corner(IVec2::X), along_x);
        join(near, join(corner(IVec2::Y), corner(IVec2::ONE), along_x), along_y)
    }
}
