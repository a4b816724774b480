//! The noises. Each is computed in the game's order of operations and precision, so that its values are the game's to
//! the bit.

mod cell;
mod simplex;
mod tables;
mod warp;

pub(crate) use cell::{CellNoise, CellType};
use glam::{DVec3, IVec3};
pub(crate) use simplex::Simplex;
pub(crate) use tables::VECTORS_3D;
pub(crate) use warp::Warp;

use crate::interval::Interval;
use crate::lanes::{self, Lanes, Mask};
use crate::seed::Seed;

/// The bounds of a noise hold for lattice coordinates up to this, which leaves `i32` room to spare.
const MAX_LATTICE: f64 = 1e9;

/// A noise with one value at each point. The flat ones ignore y.
#[derive(Debug)]
pub(crate) enum Noise {
    Simplex(Simplex),
    Cell(CellNoise),
    White(Seed),
}

impl Noise {
    pub(crate) fn at(&self, point: DVec3) -> f64 {
        match self {
            Self::Simplex(noise) => noise.at(point),
            Self::Cell(noise) => noise.at(point),
            Self::White(seed) => seed.at_point(point).unit() * 2.0 - 1.0,
        }
    }

    /// Sets the lanes of `mask` in `out` to the noise at their points.
    pub(crate) fn fill(&self, [x, y, z]: [&Lanes; 3], mask: Mask, out: &mut Lanes) {
        if let Self::Simplex(noise) = self {
            return noise.fill([x, y, z], mask, out);
        }
        for lane in lanes::each(mask) {
            out[lane] = self.at(DVec3::new(x[lane], y[lane], z[lane]));
        }
    }

    /// Bounds on the noise at points no farther than `radius` from the origin on any axis.
    pub(crate) fn bounds(&self, radius: f64) -> Interval {
        match self {
            Self::Simplex(noise) => noise.bounds(radius),
            Self::Cell(noise) => noise.bounds(radius),
            Self::White(_) => Interval::around_zero(1.0),
        }
    }

    /// The steps of work for one value.
    pub(crate) fn cost(&self) -> u64 {
        match self {
            Self::Simplex(noise) => 4 * noise.octave_count() as u64,
            Self::Cell(noise) => 16 * noise.octaves as u64,
            Self::White(_) => 2,
        }
    }
}

/// Rounds half away from zero, by the game's formula.
pub(crate) fn near(value: f64) -> i32 {
    (if value >= 0.0 { value + 0.5 } else { value - 0.5 }) as i32
}

/// The last step of a lattice hash. The point meshes use it without the primes.
pub(crate) fn scramble(bits: i32) -> i32 {
    bits.wrapping_mul(668_265_261)
}

const PRIMES: IVec3 = IVec3::new(501_125_321, 1_136_930_381, 1_720_413_743);

fn lattice_hash(seed: i32, cell: IVec3) -> i32 {
    let primed = cell.wrapping_mul(PRIMES);
    scramble(seed ^ primed.x ^ primed.y ^ primed.z)
}

/// The first octave's amplitude, such that those of all octaves add up to 1.
fn first_amplitude(octaves: i32, gain: f32) -> f32 {
    let (mut total, mut amplitude) = (1.0, gain);
    for _ in 1..octaves {
        total += amplitude;
        amplitude *= gain;
    }
    1.0 / total
}
