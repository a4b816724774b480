//! The two simplex noises for many positions at once, which is where most of a generator's arithmetic is.
//!
//! These give the same bits as the definitions in `source`, but have no branches, no table lookups and no conversions
//! from floating point, so the compiler turns each loop into vector instructions.

use super::source::{GRADIENTS, OPEN_GRADIENTS, SQUISH, STRETCH, gradient_index};

/// The kernels are right for coordinates nearer to 0 than this. Beyond it, sums of lattice indexes could wrap.
pub(super) const MAX_COORDINATE: f64 = (1 << 28) as f64;

/// Adding this rounds a number to a whole one, which then stands in the low bits of the sum.
const ROUNDER: f64 = (3u64 << 51) as f64;

#[derive(Clone, Copy)]
pub(super) enum Kernel {
    Simplex,
    OpenSimplex,
}

impl Kernel {
    /// Fills `out` with the noise at each position.
    #[inline(always)]
    pub(super) fn run(self, seed: i32, xs: &[f64], ys: &[f64], out: &mut [f64]) {
        let count = out.len();
        let (xs, ys) = (&xs[..count], &ys[..count]);
        match self {
            Self::Simplex => {
                for index in 0..count {
                    out[index] = simplex(seed, xs[index], ys[index]);
                }
            }
            Self::OpenSimplex => {
                for index in 0..count {
                    out[index] = open_simplex(seed, xs[index], ys[index]);
                }
            }
        }
    }
}

#[inline(always)]
fn simplex(seed: i32, x: f64, y: f64) -> f64 {
    let skew = (x + y) * 0.5;
    let (i, j) = (lattice_cell(x + skew), lattice_cell(y + skew));
    let unskew = (i + j) * 0.25;
    let (dx, dy) = (x - (i - unskew), y - (j - unskew));
    let step_x = one_if(dx > dy);
    let step_y = 1.0 - step_x;
    let table = const { pack(&GRADIENTS) };
    let first = contribution(table, 0.5, seed, (i, j), dx, dy);
    let second = contribution(table, 0.5, seed, (i + step_x, j + step_y), dx - step_x + 0.25, dy - step_y + 0.25);
    50.0 * (first + second + contribution(table, 0.5, seed, (i + 1.0, j + 1.0), dx - 0.5, dy - 0.5))
}

#[inline(always)]
fn open_simplex(seed: i32, x: f64, y: f64) -> f64 {
    let stretch = (x + y) * STRETCH;
    let (skewed_x, skewed_y) = (x + stretch, y + stretch);
    let (i, j) = (floor(skewed_x), floor(skewed_y));
    let squish = (i + j) * SQUISH;
    let offset = (x - (i + squish), y - (j + squish));
    let (p, q) = (skewed_x - i, skewed_y - j);

    // The third corner is (0, 0) in the lower triangle and (1, 1) in the upper one. The fourth is either the other of
    // those two, or one step sideways from the third.
    let is_upper = p + q > 1.0;
    let third = one_if(is_upper);
    let rest = (1.0 + third) - (p + q);
    let is_sideways = (is_upper & ((rest < p) | (rest < q))) | (!is_upper & ((rest > p) | (rest > q)));
    let side = if p > q { 1.0 } else { -1.0 };
    let fourth_x = if is_sideways { third + side } else { 1.0 - third };
    let fourth_y = if is_sideways { third - side } else { 1.0 - third };

    let sum = open_corner(seed, (i, j), offset, 1.0, 0.0)
        + open_corner(seed, (i, j), offset, 0.0, 1.0)
        + open_corner(seed, (i, j), offset, third, third)
        + open_corner(seed, (i, j), offset, fourth_x, fourth_y);
    sum / 47.0
}

#[inline(always)]
fn open_corner(seed: i32, (i, j): (f64, f64), (dx, dy): (f64, f64), step_x: f64, step_y: f64) -> f64 {
    let squish = (step_x + step_y) * SQUISH;
    let table = const { pack(&OPEN_GRADIENTS) };
    contribution(table, 2.0, seed, (i + step_x, j + step_y), dx - step_x - squish, dy - step_y - squish)
}

#[inline(always)]
fn contribution(table: [i32; 2], reach: f64, seed: i32, (i, j): (f64, f64), dx: f64, dy: f64) -> f64 {
    let shift = (gradient_index(seed, to_integer(i), to_integer(j)) as u32).wrapping_shl(2);
    let (along_x, along_y) = (table[0].wrapping_shl(shift) >> 28, table[1].wrapping_shl(shift) >> 28);
    let falloff = reach - dx * dx - dy * dy;
    let falloff = if falloff > 0.0 { falloff } else { 0.0 };
    let squared = falloff * falloff;
    squared * squared * (dx * f64::from(along_x) + dy * f64::from(along_y))
}

/// Puts the x parts of eight gradients into one word and the y parts into another, four bits each, first gradient
/// highest. Two shifts then stand in for a lookup.
const fn pack(gradients: &[[i8; 2]; 8]) -> [i32; 2] {
    let (mut words, mut index) = ([0; 2], 0);
    while index < 8 {
        words[0] = words[0] << 4 | gradients[index][0] as i32 & 15;
        words[1] = words[1] << 4 | gradients[index][1] as i32 & 15;
        index += 1;
    }
    words
}

#[inline(always)]
fn one_if(condition: bool) -> f64 {
    if condition { 1.0 } else { 0.0 }
}

#[inline(always)]
fn to_integer(whole: f64) -> i32 {
    (whole + ROUNDER).to_bits() as i32
}

#[inline(always)]
fn floor(value: f64) -> f64 {
    let rounded = (value + ROUNDER) - ROUNDER;
    rounded - one_if(rounded > value)
}

/// As [`floor`], but one lower at negative whole numbers.
#[inline(always)]
fn lattice_cell(value: f64) -> f64 {
    let rounded = (value + ROUNDER) - ROUNDER;
    rounded - one_if((rounded > value) | ((rounded == value) & (value < 0.0)))
}

#[cfg(test)]
mod tests {
    use glam::DVec2;

    use super::*;
    use crate::noise::{Noises, Source};

    #[test]
    fn both_forms_of_each_kernel_equal_the_definition() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut coordinate = |index: usize| match index % 3 {
            0 => f64::from(rng.i32(-8..8)) * 0.5,
            1 => (rng.f64() - 0.5) * 100.0,
            _ => (rng.f64() * 2.0 - 1.0) * MAX_COORDINATE,
        };
        let [xs, ys] = [(); 2].map(|()| (0..3001).map(&mut coordinate).collect::<Vec<_>>());
        for (kernel, source) in [(Kernel::Simplex, Source::Simplex), (Kernel::OpenSimplex, Source::OpenSimplex)] {
            let plain = |(&x, &y)| source.value(&Noises::default(), 0, -77, DVec2::new(x, y));
            let expected: Vec<f64> = xs.iter().zip(&ys).map(plain).collect();
            let (mut chosen, mut portable) = (vec![0.0; xs.len()], vec![0.0; xs.len()]);
            crate::vectors::with_wide_vectors(
                #[inline(always)]
                || kernel.run(-77, &xs, &ys, &mut chosen),
            );
            kernel.run(-77, &xs, &ys, &mut portable);
            assert!(chosen == expected && portable == expected);
        }
    }
}
