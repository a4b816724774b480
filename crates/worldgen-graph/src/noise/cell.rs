//! The cellular noise of FastNoiseLite, with the game's own factor for the jitter.

use glam::{DVec3, IVec3};

use super::tables::{VECTORS_2D, VECTORS_3D};
use super::{MAX_LATTICE, first_amplitude, lattice_hash, near};
use crate::interval::Interval;
use crate::seed::Seed;

/// What a cell noise makes of the distances to the nearest and the second nearest point.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CellType {
    CellValue,
    Distance,
    Distance2,
    Distance2Add,
    Distance2Sub,
    Distance2Mul,
    Distance2Div,
}

#[derive(Debug)]
pub(crate) struct CellNoise {
    pub(crate) seed: Seed,
    pub(crate) is_flat: bool,
    pub(crate) scale: DVec3,
    pub(crate) jitter: f32,
    pub(crate) octaves: i32,
    pub(crate) cell_type: CellType,
}

/// The squared distances to the two nearest points so far, and the hash of the nearest.
struct Nearest {
    first: f32,
    second: f32,
    hash: i32,
}

impl Nearest {
    const NONE: Self = Self { first: f32::MAX, second: f32::MAX, hash: 0 };

    #[inline]
    fn meet(&mut self, squared: f32, hash: i32) {
        let runner_up = if squared < self.second { squared } else { self.second };
        self.second = if runner_up > self.first { runner_up } else { self.first };
        self.hash = std::hint::select_unpredictable(squared < self.first, hash, self.hash);
        self.first = if squared < self.first { squared } else { self.first };
    }
}

impl CellNoise {
    pub(super) fn at(&self, point: DVec3) -> f64 {
        let mut scaled = point / self.scale;
        let mut amplitude = first_amplitude(self.octaves, 0.5);
        let mut sum = 0.0;
        for octave in 0..self.octaves {
            let seed = self.seed.0.wrapping_add(octave);
            let nearest = if self.is_flat { self.nearest_2d(seed, scaled) } else { self.nearest_3d(seed, scaled) };
            sum += self.value(&nearest) * amplitude;
            scaled *= 2.0;
            amplitude *= 0.5;
        }
        sum.into()
    }

    fn nearest_2d(&self, seed: i32, point: DVec3) -> Nearest {
        let mut nearest = Nearest::NONE;
        let (xs, zs) = (cells_around(point.x), cells_around(point.z));
        for (i, dx) in xs {
            for (j, dz) in zs {
                let hash = lattice_hash(seed, IVec3::new(i, j, 0));
                let [x, z] = VECTORS_2D[(hash >> 1) as usize & 255];
                let (x, z) = (dx + x * self.jitter, dz + z * self.jitter);
                nearest.meet(x * x + z * z, hash);
            }
        }
        nearest
    }

    fn nearest_3d(&self, seed: i32, point: DVec3) -> Nearest {
        let mut nearest = Nearest::NONE;
        let (xs, ys, zs) = (cells_around(point.x), cells_around(point.y), cells_around(point.z));
        for (i, dx) in xs {
            for (j, dy) in ys {
                for (k, dz) in zs {
                    let hash = lattice_hash(seed, IVec3::new(i, j, k));
                    let [x, y, z] = VECTORS_3D[(hash >> 2) as usize & 255];
                    let (x, y, z) = (dx + x * self.jitter, dy + y * self.jitter, dz + z * self.jitter);
                    nearest.meet(x * x + y * y + z * z, hash);
                }
            }
        }
        nearest
    }

    fn value(&self, nearest: &Nearest) -> f32 {
        let (first, second) = (nearest.first.sqrt(), nearest.second.sqrt());
        match self.cell_type {
            CellType::CellValue => nearest.hash as f32 * (1.0 / 2_147_483_648.0),
            CellType::Distance => first - 1.0,
            CellType::Distance2 => second - 1.0,
            CellType::Distance2Add => (second + first) * 0.5 - 1.0,
            CellType::Distance2Sub => second - first - 1.0,
            CellType::Distance2Mul => second * first * 0.5 - 1.0,
            CellType::Distance2Div => first / second - 1.0,
        }
    }

    pub(super) fn bounds(&self, radius: f64) -> Interval {
        if radius * f64::from(self.octaves).exp2() >= MAX_LATTICE * self.scale.abs().min_element() {
            return Interval::UNKNOWN;
        }
        // The centre of the own cell is within half a diagonal, and that of a neighbour within one step more on one
        // axis. The jitter moves each point by at most its own length.
        let other_axes = if self.is_flat { 0.25 } else { 0.5 };
        let jitter = f64::from(self.jitter.abs());
        let (first, second) = (f64::sqrt(0.25 + other_axes) + jitter, f64::sqrt(1.0 + other_axes) + jitter);
        let high = match self.cell_type {
            CellType::CellValue => 1.0,
            CellType::Distance => first - 1.0,
            CellType::Distance2 | CellType::Distance2Sub => second - 1.0,
            CellType::Distance2Add => (second + first) * 0.5 - 1.0,
            CellType::Distance2Mul => second * first * 0.5 - 1.0,
            CellType::Distance2Div => 0.0,
        };
        // The margin is for single precision, in which a huge jitter would overflow.
        if jitter < 100.0 { Interval::between(-1.001, high + 0.001 * (1.0 + high.abs())) } else { Interval::UNKNOWN }
    }
}

/// The three cells round a coordinate, each with its offset from that coordinate.
#[inline]
fn cells_around(value: f64) -> [(i32, f32); 3] {
    let middle = near(value);
    let with_offset = |cell: i32| (cell, (f64::from(cell) - value) as f32);
    [with_offset(middle.wrapping_sub(1)), with_offset(middle), with_offset(middle.wrapping_add(1))]
}
