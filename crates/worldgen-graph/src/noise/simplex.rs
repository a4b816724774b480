//! Simplex noise in octaves, after Stefan Gustavson's public-domain version.
//!
//! It is here twice: plainly for one point, and with vector instructions for four. Both do the same operations in the
//! same order.

use glam::DVec3;
use hylith_worldgen::JavaRandom;
use wide::f64x4;

use super::MAX_LATTICE;
use crate::interval::Interval;
use crate::lanes::{self, Lanes, Mask};
use crate::seed::Seed;

/// Perlin's permutation.
#[rustfmt::skip]
const PERMUTATION: [u8; 256] = [
    151, 160, 137, 91, 90, 15, 131, 13, 201, 95, 96, 53, 194, 233, 7, 225, 140, 36, 103, 30, 69, 142, 8, 99, 37, 240,
    21, 10, 23, 190, 6, 148, 247, 120, 234, 75, 0, 26, 197, 62, 94, 252, 219, 203, 117, 35, 11, 32, 57, 177, 33, 88,
    237, 149, 56, 87, 174, 20, 125, 136, 171, 168, 68, 175, 74, 165, 71, 134, 139, 48, 27, 166, 77, 146, 158, 231, 83,
    111, 229, 122, 60, 211, 133, 230, 220, 105, 92, 41, 55, 46, 245, 40, 244, 102, 143, 54, 65, 25, 63, 161, 1, 216, 80,
    73, 209, 76, 132, 187, 208, 89, 18, 169, 200, 196, 135, 130, 116, 188, 159, 86, 164, 100, 109, 198, 173, 186, 3, 64,
    52, 217, 226, 250, 124, 123, 5, 202, 38, 147, 118, 126, 255, 82, 85, 212, 207, 206, 59, 227, 47, 16, 58, 17, 182,
    189, 28, 42, 223, 183, 170, 213, 119, 248, 152, 2, 44, 154, 163, 70, 221, 153, 101, 155, 167, 43, 172, 9, 129, 22,
    39, 253, 19, 98, 108, 110, 79, 113, 224, 232, 178, 185, 112, 104, 218, 246, 97, 228, 251, 34, 242, 193, 238, 210,
    144, 12, 191, 179, 162, 241, 81, 51, 145, 235, 249, 14, 239, 107, 49, 192, 214, 31, 181, 199, 106, 157, 184, 84,
    204, 176, 115, 121, 50, 45, 127, 4, 150, 254, 138, 236, 205, 93, 222, 114, 67, 29, 24, 72, 243, 141, 128, 195, 78,
    66, 215, 61, 156, 180,
];

#[rustfmt::skip]
const DIRECTIONS: [[f64; 3]; 12] = [
    [1.0, 1.0, 0.0], [-1.0, 1.0, 0.0], [1.0, -1.0, 0.0], [-1.0, -1.0, 0.0],
    [1.0, 0.0, 1.0], [-1.0, 0.0, 1.0], [1.0, 0.0, -1.0], [-1.0, 0.0, -1.0],
    [0.0, 1.0, 1.0], [0.0, -1.0, 1.0], [0.0, 1.0, -1.0], [0.0, -1.0, -1.0],
];

/// The direction for each entry of the permutation, which saves the last look-up and a division.
static GRADIENTS: [[f64; 3]; 256] = {
    let mut table = [[0.0; 3]; 256];
    let mut index = 0;
    while index < 256 {
        table[index] = DIRECTIONS[PERMUTATION[index] as usize % 12];
        index += 1;
    }
    table
};

const SQRT_3: f64 = 1.732_050_807_568_877_2;
const SKEW_2D: f64 = 0.5 * (SQRT_3 - 1.0);
const UNSKEW_2D: f64 = (3.0 - SQRT_3) / 6.0;
const SKEW_3D: f64 = 1.0 / 3.0;
const UNSKEW_3D: f64 = 1.0 / 6.0;

/// One octave stays within 1 of 0. The rest is room for rounding.
const OCTAVE_BOUND: f64 = 1.001;

#[derive(Debug)]
pub(crate) struct Simplex {
    is_flat: bool,
    scale: DVec3,
    octaves: Vec<Octave>,
    /// One over the sum of the amplitudes.
    normalizer: f64,
}

#[derive(Debug)]
struct Octave {
    offset: DVec3,
    frequency: f64,
    amplitude: f64,
}

impl Simplex {
    pub(crate) fn new(seed: Seed, is_flat: bool, scale: DVec3, count: i32, lacunarity: f64, persistence: f64) -> Self {
        let mut random = JavaRandom::new(seed.0.into());
        let (mut frequency, mut amplitude, mut total) = (1.0, 1.0, 0.0);
        let mut octaves = Vec::new();
        for _ in 0..count {
            // The game draws an offset for a fourth dimension too.
            let [x, y, z, _] = [(); 4].map(|()| random.unit() * 256.0);
            octaves.push(Octave { offset: DVec3::new(x, y, z), frequency, amplitude });
            total += amplitude;
            frequency *= lacunarity;
            amplitude *= persistence;
        }
        Self { is_flat, scale, octaves, normalizer: 1.0 / total }
    }

    pub(super) fn octave_count(&self) -> usize {
        self.octaves.len()
    }

    pub(super) fn at(&self, point: DVec3) -> f64 {
        let scaled = point / self.scale;
        let mut sum = 0.0;
        for &Octave { offset, frequency, amplitude } in &self.octaves {
            let value = if self.is_flat {
                noise_2d((scaled.x + offset.x) * frequency, (scaled.z + offset.y) * frequency)
            } else {
                noise_3d((scaled + offset) * frequency)
            };
            sum += value * amplitude;
        }
        sum * self.normalizer
    }

    pub(super) fn fill(&self, points: [&Lanes; 3], mask: Mask, out: &mut Lanes) {
        let radius = self.safe_radius();
        for group in lanes::in_fours(mask) {
            let gather =
                |axis: &Lanes| f64x4::from_array([axis[group[0]], axis[group[1]], axis[group[2]], axis[group[3]]]);
            let (x, y, z) = (gather(points[0]), gather(points[1]), gather(points[2]));
            if (x.abs() + y.abs() + z.abs()).simd_lt(f64x4::splat(radius)).all() {
                for (lane, value) in group.into_iter().zip(self.at_four(x, y, z).to_array()) {
                    out[lane] = value;
                }
            } else {
                for lane in group {
                    out[lane] = self.at(DVec3::new(points[0][lane], points[1][lane], points[2][lane]));
                }
            }
        }
    }

    fn at_four(&self, x: f64x4, y: f64x4, z: f64x4) -> f64x4 {
        let (x, y, z) = (x / self.scale.x, y / self.scale.y, z / self.scale.z);
        let mut sum = f64x4::ZERO;
        for &Octave { offset, frequency, amplitude } in &self.octaves {
            let value = if self.is_flat {
                four_2d((x + offset.x) * frequency, (z + offset.y) * frequency)
            } else {
                four_3d((x + offset.x) * frequency, (y + offset.y) * frequency, (z + offset.z) * frequency)
            };
            sum += value * amplitude;
        }
        sum * self.normalizer
    }

    /// How far from the origin the lattice coordinates of every octave still fit an integer.
    fn safe_radius(&self) -> f64 {
        let frequency = self.octaves.iter().fold(1.0, |highest: f64, octave| highest.max(octave.frequency.abs()));
        (MAX_LATTICE / frequency - 256.0) * self.scale.abs().min_element()
    }

    pub(super) fn bounds(&self, radius: f64) -> Interval {
        if radius >= self.safe_radius() {
            return Interval::UNKNOWN;
        }
        let total: f64 = self.octaves.iter().map(|octave| octave.amplitude.abs()).sum();
        let bounds = Interval::around_zero(OCTAVE_BOUND * total * self.normalizer);
        if bounds.is_finite() { bounds } else { Interval::UNKNOWN }
    }
}

fn permute(index: u8) -> u8 {
    PERMUTATION[usize::from(index)]
}

fn gradient_2d(i: u8, j: u8) -> &'static [f64; 3] {
    &GRADIENTS[usize::from(i.wrapping_add(permute(j)))]
}

fn gradient_3d(i: u8, j: u8, k: u8) -> &'static [f64; 3] {
    gradient_2d(i, j.wrapping_add(permute(k)))
}

/// Rounds down without a call into the maths library, which the baseline x86-64 instructions would need.
fn floor(value: f64) -> i64 {
    let whole = i64::from(value as i32);
    whole - i64::from(value < whole as f64)
}

fn contribution(falloff: f64, slope: f64) -> f64 {
    let squared = if falloff < 0.0 { 0.0 } else { falloff * falloff };
    squared * squared * slope
}

fn noise_2d(x: f64, y: f64) -> f64 {
    let skew = (x + y) * SKEW_2D;
    let (i, j) = (floor(x + skew), floor(y + skew));
    let unskew = (i + j) as f64 * UNSKEW_2D;
    let (dx, dy) = (x - (i as f64 - unskew), y - (j as f64 - unskew));
    let corner = |number: f64, step_x: u8, step_y: u8| {
        let u = dx - f64::from(step_x) + number * UNSKEW_2D;
        let v = dy - f64::from(step_y) + number * UNSKEW_2D;
        let gradient = gradient_2d((i as u8).wrapping_add(step_x), (j as u8).wrapping_add(step_y));
        contribution(0.5 - u * u - v * v, gradient[0] * u + gradient[1] * v)
    };
    let step = u8::from(dx > dy);
    70.0 * (corner(0.0, 0, 0) + corner(1.0, step, 1 - step) + corner(2.0, 1, 1))
}

fn noise_3d(point: DVec3) -> f64 {
    let skew = (point.x + point.y + point.z) * SKEW_3D;
    let (i, j, k) = (floor(point.x + skew), floor(point.y + skew), floor(point.z + skew));
    let unskew = (i + j + k) as f64 * UNSKEW_3D;
    let d = point - (DVec3::new(i as f64, j as f64, k as f64) - unskew);
    let corner = |number: f64, steps: [bool; 3]| {
        let [a, b, c] = steps.map(u8::from);
        let u = d - DVec3::new(a.into(), b.into(), c.into()) + number * UNSKEW_3D;
        let gradient = gradient_3d((i as u8).wrapping_add(a), (j as u8).wrapping_add(b), (k as u8).wrapping_add(c));
        contribution(0.6 - u.x * u.x - u.y * u.y - u.z * u.z, DVec3::from(*gradient).dot(u))
    };
    let (xy, xz, yz) = (d.x >= d.y, d.x >= d.z, d.y >= d.z);
    let largest = [xy & xz, !xy & yz, !xz & !yz];
    let two_largest = [xy | xz, !xy | yz, !xz | !yz];
    32.0 * (corner(0.0, [false; 3]) + corner(1.0, largest) + corner(2.0, two_largest) + corner(3.0, [true; 3]))
}

/// Adding this to a number below 2^51 rounds it to an integer, which is then in the low bits of the sum.
const ROUNDER: f64 = 6_755_399_441_055_744.0;

#[inline]
fn floor_four(value: f64x4) -> f64x4 {
    let nearest = (value + ROUNDER) - ROUNDER;
    nearest - (nearest.simd_gt(value) & f64x4::ONE)
}

/// Four integers, modulo 256.
#[inline]
fn low_bytes(whole: f64x4) -> [u8; 4] {
    let [a, b, c, d] = (whole + ROUNDER).to_array();
    [a.to_bits() as u8, b.to_bits() as u8, c.to_bits() as u8, d.to_bits() as u8]
}

#[inline]
fn part(gradients: &[&[f64; 3]; 4], axis: usize) -> f64x4 {
    f64x4::from_array([gradients[0][axis], gradients[1][axis], gradients[2][axis], gradients[3][axis]])
}

#[inline]
fn contribution_four(falloff: f64x4, slope: f64x4) -> f64x4 {
    let falloff = falloff.fast_max(f64x4::ZERO);
    let squared = falloff * falloff;
    squared * squared * slope
}

fn four_2d(x: f64x4, y: f64x4) -> f64x4 {
    let skew = (x + y) * SKEW_2D;
    let (i, j) = (floor_four(x + skew), floor_four(y + skew));
    let unskew = (i + j) * UNSKEW_2D;
    let (dx, dy) = (x - (i - unskew), y - (j - unskew));
    let step = dx.simd_gt(dy) & f64x4::ONE;
    let steps = [[f64x4::ZERO; 2], [step, f64x4::ONE - step], [f64x4::ONE; 2]];
    let mut sum = f64x4::ZERO;
    for (number, &[step_x, step_y]) in steps.iter().enumerate() {
        let shift = number as f64 * UNSKEW_2D;
        let (u, v) = (dx - step_x + shift, dy - step_y + shift);
        let (i, j) = (low_bytes(i + step_x), low_bytes(j + step_y));
        let at = |lane: usize| gradient_2d(i[lane], j[lane]);
        let gradients = [at(0), at(1), at(2), at(3)];
        sum += contribution_four(0.5 - u * u - v * v, part(&gradients, 0) * u + part(&gradients, 1) * v);
    }
    70.0 * sum
}

fn four_3d(x: f64x4, y: f64x4, z: f64x4) -> f64x4 {
    let skew = (x + y + z) * SKEW_3D;
    let (i, j, k) = (floor_four(x + skew), floor_four(y + skew), floor_four(z + skew));
    let unskew = (i + j + k) * UNSKEW_3D;
    let (dx, dy, dz) = (x - (i - unskew), y - (j - unskew), z - (k - unskew));
    let (xy, xz, yz) = (dx.simd_ge(dy), dx.simd_ge(dz), dy.simd_ge(dz));
    let one = f64x4::ONE;
    let largest = [xy & xz & one, !xy & yz & one, !xz & !yz & one];
    let two_largest = [(xy | xz) & one, (!xy | yz) & one, (!xz | !yz) & one];
    let mut sum = f64x4::ZERO;
    for (number, &[a, b, c]) in [[f64x4::ZERO; 3], largest, two_largest, [one; 3]].iter().enumerate() {
        let shift = number as f64 * UNSKEW_3D;
        let (u, v, w) = (dx - a + shift, dy - b + shift, dz - c + shift);
        let (i, j, k) = (low_bytes(i + a), low_bytes(j + b), low_bytes(k + c));
        let at = |lane: usize| gradient_3d(i[lane], j[lane], k[lane]);
        let gradients = [at(0), at(1), at(2), at(3)];
        let slope = part(&gradients, 0) * u + part(&gradients, 1) * v + part(&gradients, 2) * w;
        sum += contribution_four(0.6 - u * u - v * v - w * w, slope);
    }
    32.0 * sum
}
