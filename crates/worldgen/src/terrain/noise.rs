//! Fractal gradient (Perlin) noise, four points at a time.
//!
//! A position is a fixed-point number: 16 bits of lattice cell and 16 of fraction, wrapping. So the noise is as fine
//! at the edge of the world as at its centre, and two coordinates fit one 32-bit lane as 16-bit halves, where one
//! multiply-add instruction of baseline x86-64 gives a gradient's dot product. What remains in floating point is
//! conversions, sums and products, which IEEE 754 fixes to the bit on every platform.

use bytemuck::cast;
use wide::{f32x4, i16x8, i32x4, u32x4};

/// Points across the ground, in blocks.
#[derive(Clone, Copy)]
pub(crate) struct Points {
    pub(crate) x: i32x4,
    pub(crate) z: i32x4,
}

/// A sum of octaves. Its values lie around 0 with a standard deviation near 0.35.
///
/// Each octave is turned by 27 degrees against the one before, which hides the lattice, and is √5 times as fine.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Noise {
    seed: u64,
    /// Fractions of a cell for each block.
    step: i32,
    octaves: u32,
    gain: f32,
    scale: f32,
}

impl Noise {
    /// `wavelength` is the first octave's cell in blocks, and `gain` each octave's strength relative to the last.
    pub(crate) fn new(seed: u64, wavelength: i32, octaves: u32, gain: f32) -> Self {
        let power = (0..octaves).fold(0.0, |sum, _| 1.0 + sum * gain * gain);
        Self { seed, step: 65_536 / wavelength, octaves, gain, scale: 2.0 / UNIT / f32::sqrt(power) }
    }

    #[inline]
    pub(crate) fn at(&self, points: Points) -> f32x4 {
        self.sum(self.lattice_position(points), noise_2d) * self.scale
    }

    /// The noise at points that are moved by `shift`, in blocks.
    #[inline]
    pub(crate) fn warped(&self, points: Points, shift: [f32x4; 2]) -> f32x4 {
        self.sum(self.shifted(points, shift), noise_2d) * self.scale
    }

    /// Sharp crests near 1 where the octaves cross zero, falling to 0 between them. Detail gathers on the crests.
    #[inline]
    pub(crate) fn ridged(&self, points: Points, shift: [f32x4; 2]) -> f32x4 {
        let mut weight = f32x4::ONE;
        let crests = self.sum(self.shifted(points, shift), |seed, u, v| {
            let crest = (f32x4::ONE - noise_2d(seed, u, v).abs() * (2.4 / UNIT)).fast_max(f32x4::ZERO);
            let value = crest * crest * weight;
            weight = (value * 1.6).fast_min(f32x4::ONE);
            value
        });
        crests * (1.0 - self.gain)
    }

    /// The noise in three dimensions.
    #[inline]
    pub(crate) fn at_height(&self, points: Points, y: i32x4) -> f32x4 {
        let mut w = y * i32x4::splat(self.step) + i32x4::splat((self.seed >> 16) as i32);
        let sum = self.sum(self.lattice_position(points), |seed, u, v| {
            let value = noise_3d(seed, u, v, w);
            w += w;
            value
        });
        sum * self.scale
    }

    #[inline]
    fn lattice_position(&self, points: Points) -> (i32x4, i32x4) {
        let step = i32x4::splat(self.step);
        (points.x * step + i32x4::splat(self.seed as i32), points.z * step + i32x4::splat((self.seed >> 32) as i32))
    }

    #[inline]
    fn shifted(&self, points: Points, shift: [f32x4; 2]) -> (i32x4, i32x4) {
        let ((u, v), [du, dv]) =
            (self.lattice_position(points), shift.map(|blocks| (blocks * self.step as f32).fast_trunc_int()));
        (u + du, v + dv)
    }

    #[inline(always)]
    fn sum(&self, (mut u, mut v): (i32x4, i32x4), mut octave: impl FnMut(i32x4, i32x4, i32x4) -> f32x4) -> f32x4 {
        let (mut sum, mut strength) = (f32x4::ZERO, f32x4::ONE);
        let mut seed = i32x4::splat((self.seed >> 24) as i32);
        for _ in 0..self.octaves {
            sum += octave(seed, u, v) * strength;
            (u, v) = (u + u + v, v + v - u);
            seed += i32x4::splat(0x3c6e_f372);
            strength *= self.gain;
        }
        sum
    }
}

/// The dot product of a whole gradient (15 bits) and a whole cell (14 bits).
const UNIT: f32 = (1 << 29) as f32;
/// The corners of a cell, as what they add to a pair of cell numbers.
const CORNERS: [i32; 4] = [0, 1, 1 << 16, 1 << 16 | 1];

#[inline(always)]
fn noise_2d(seed: i32x4, u: i32x4, v: i32x4) -> f32x4 {
    let (cell, offset) = split(u, v);
    let corner = |step: i32| {
        let gradient = gradient(hash_cell(cell + pairs(step)) ^ seed);
        (offset - pairs(step << 14)).dot(gradient).round_float()
    };
    blend([corner(CORNERS[0]), corner(CORNERS[1]), corner(CORNERS[2]), corner(CORNERS[3])], fade(u), fade(v))
}

#[inline(always)]
fn noise_3d(seed: i32x4, u: i32x4, v: i32x4, w: i32x4) -> f32x4 {
    let (cell, offset) = split(u, v);
    let (level, rise) = split(w, i32x4::ZERO);
    let (across, along) = (fade(u), fade(v));
    let plane = |up: i32| {
        let (seed, rise) = (hash_cell(level + pairs(up)) * i32x4::splat(0x2c1b_3c6d) + seed, rise - pairs(up << 14));
        let corner = |step: i32| {
            let gradient = gradient(hash_cell(cell + pairs(step)) ^ seed);
            ((offset - pairs(step << 14)).dot(gradient) + rise.dot(gradient * pairs(0x6a09))).round_float()
        };
        blend([corner(CORNERS[0]), corner(CORNERS[1]), corner(CORNERS[2]), corner(CORNERS[3])], across, along)
    };
    lerp(plane(0), plane(1), fade(w))
}

/// The cell of two coordinates, and the 14-bit offset within it, each as a pair in one lane.
#[inline(always)]
fn split(u: i32x4, v: i32x4) -> (i16x8, i16x8) {
    let (u, v): (u32x4, u32x4) = (cast(u), cast(v));
    let cell = (u >> 16u32) | (v & u32x4::splat(0xffff_0000));
    let offset = ((u & u32x4::splat(0xfffc)) | (v << 16u32)) >> 2u32 & u32x4::splat(0x3fff_3fff);
    (cast(cell), cast(offset))
}

#[inline(always)]
fn hash_cell(cell: i16x8) -> i32x4 {
    cell.dot(pairs(0x5bd1_79b9))
}

/// Turns a hash into a pseudo-random gradient of two components, by squaring it.
#[inline(always)]
fn gradient(hash: i32x4) -> i16x8 {
    let halves: i16x8 = cast(hash);
    // Setting the lowest bit of one factor keeps the sum of the two products below 2^31.
    cast::<_, i16x8>(halves.dot(halves | pairs(0x0001_0001))) * pairs(0x7a4d_632b)
}

/// The same pair of 16-bit halves in every lane.
#[inline(always)]
fn pairs(lane: i32) -> i16x8 {
    cast(i32x4::splat(lane))
}

/// Perlin's fade curve of a position's fraction.
#[inline(always)]
fn fade(position: i32x4) -> f32x4 {
    let t = (position & i32x4::splat(0xffff)).round_float() * (1.0 / 65_536.0);
    t * t * t * (t * (t * 6.0 - 15.0) + 10.0)
}

#[inline(always)]
fn blend([a, b, c, d]: [f32x4; 4], across: f32x4, along: f32x4) -> f32x4 {
    lerp(lerp(a, b, across), lerp(c, d, across), along)
}

#[inline(always)]
pub(crate) fn lerp(from: f32x4, to: f32x4, part: f32x4) -> f32x4 {
    from + (to - from) * part
}
