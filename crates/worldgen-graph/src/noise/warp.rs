//! FastNoiseLite's progressive domain warp of the type OpenSimplex2, rounded as the game's port of it rounds.

use glam::{DVec3, IVec3, Vec3};

use super::tables::{GRADIENTS_3D, VECTORS_3D};
use super::{first_amplitude, lattice_hash, near};
use crate::seed::Seed;

/// The factor that brings the sum over the lattice points to at most 1.
const NORMALIZER: f32 = 32.694_283;

/// How far one octave moves a point at most, in units of its amplitude, with room to spare.
const OCTAVE_BOUND: f64 = 1.25;

/// Offsets within a cell are rounded to single precision, so the bound on a shift holds only for lattice coordinates
/// up to this.
const MAX_LATTICE: f64 = 1e5;

#[derive(Debug)]
pub(crate) struct Warp {
    octaves: Vec<Octave>,
}

#[derive(Debug)]
struct Octave {
    seed: i32,
    frequency: f64,
    amplitude: f32,
}

impl Warp {
    pub(crate) fn new(seed: Seed, scale: f32, factor: f32, count: i32, lacunarity: f32, gain: f32) -> Self {
        let (mut amplitude, mut frequency) = (factor * first_amplitude(count, gain), 1.0 / scale);
        let mut octaves = Vec::new();
        for index in 0..count {
            octaves.push(Octave { seed: seed.0.wrapping_add(index), frequency: frequency.into(), amplitude });
            amplitude *= gain;
            frequency *= lacunarity;
        }
        Self { octaves }
    }

    pub(crate) fn apply(&self, mut point: DVec3) -> DVec3 {
        for octave in &self.octaves {
            let rotated = ((point.x + point.y + point.z) * (2.0 / 3.0) - point) * octave.frequency;
            point += (shift(octave.seed, rotated) * (octave.amplitude * NORMALIZER)).as_dvec3();
        }
        point
    }

    /// How far a point within `radius` of the origin moves at most on any axis, if that is known.
    pub(crate) fn max_shift(&self, radius: f64) -> Option<f64> {
        let shift = OCTAVE_BOUND * self.octaves.iter().map(|octave| f64::from(octave.amplitude.abs())).sum::<f64>();
        let fits = |octave: &Octave| 3.0 * (radius + shift) * octave.frequency.abs() < MAX_LATTICE;
        if shift < 1e30 && self.octaves.iter().all(fits) { Some(shift) } else { None }
    }

    /// The steps of work for one point.
    pub(crate) fn cost(&self) -> u64 {
        10 * self.octaves.len() as u64
    }
}

/// The sum over the two nearest points of each of two interleaved lattices.
fn shift(seed: i32, point: DVec3) -> Vec3 {
    let cell = IVec3::new(near(point.x), near(point.y), near(point.z));
    let offset = point.as_vec3() - cell.as_vec3();
    let sign = (-offset - 1.0).as_ivec3() | 1;
    let distance = sign.as_vec3() * -offset;
    let falloff = 0.6 - offset.x * offset.x - (offset.y * offset.y + offset.z * offset.z);
    let mut sum = Vec3::ZERO;
    Lattice { seed, cell, offset, sign, distance, falloff }.add_to(&mut sum);

    let distance = 0.5 - distance;
    Lattice {
        seed: seed.wrapping_add(1_293_373),
        cell: cell.wrapping_add(sign >> 1 & 1),
        offset: sign.as_vec3() * distance,
        sign: IVec3::ZERO.wrapping_sub(sign),
        distance,
        falloff: falloff + (0.75 - distance.x - (distance.y + distance.z)),
    }
    .add_to(&mut sum);
    sum
}

/// Where a point lies in one lattice.
struct Lattice {
    seed: i32,
    /// The nearest lattice point.
    cell: IVec3,
    /// From there to the point.
    offset: Vec3,
    /// The opposite of the offset's sign on each axis.
    sign: IVec3,
    /// The offset without its sign.
    distance: Vec3,
    falloff: f32,
}

impl Lattice {
    #[inline]
    fn add_to(&self, sum: &mut Vec3) {
        self.add_point(sum, self.cell, self.offset, self.falloff);
        let Vec3 { x, y, z } = self.distance;
        let (axis, distance) = if x >= y && x >= z {
            (IVec3::X, x)
        } else if y > x && y >= z {
            (IVec3::Y, y)
        } else {
            (IVec3::Z, z)
        };
        let step = self.sign * axis;
        let falloff = (self.falloff + distance + distance) - 1.0;
        self.add_point(sum, self.cell.wrapping_sub(step), self.offset + step.as_vec3(), falloff);
    }

    #[inline]
    fn add_point(&self, sum: &mut Vec3, cell: IVec3, offset: Vec3, falloff: f32) {
        if falloff > 0.0 {
            let hash = lattice_hash(self.seed, cell);
            let slope = offset.dot(GRADIENTS_3D[(hash >> 2) as usize & 63].into());
            let squared = falloff * falloff;
            *sum += (squared * squared) * (slope * Vec3::from(VECTORS_3D[(hash >> 8) as usize & 255]));
        }
    }
}
