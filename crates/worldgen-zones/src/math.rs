//! The game's hashes, its table of sines, and the roundings that the land depends on.
//!
//! Everything here and in the rest of the crate is evaluated in the game's order and precision. Reordering a sum, or
//! fusing a multiplication with an addition, would move blocks.

use std::sync::LazyLock;

use glam::{DVec2, IVec2};
use hylith_worldgen::{JavaRandom, text_hash};

const MULTIPLIERS: [u64; 3] = [0xBF58_476D_1CE4_E5B9, 0x94D0_49BB_1331_11EB, 0xA753_2714_2784_B77D];
const SHIFTS: [u32; 3] = [30, 27, 30];

/// A whole turn in radians.
pub(crate) const TURN: f32 = std::f32::consts::PI * 2.0;
const SINE_STEPS: usize = 4096;

/// The offsets of points within their cells, chosen by the low byte of a cell's hash.
pub(crate) static POINT_OFFSETS: LazyLock<[DVec2; 256]> = LazyLock::new(|| {
    let mut random = JavaRandom::new(55_064_946_828_271);
    std::array::from_fn(|_| DVec2::new(random.unit(), random.unit()))
});

static SINES_AND_COSINES: LazyLock<Vec<(f32, f32)>> = LazyLock::new(|| {
    let entry = |step: usize| {
        let angle = if step.is_multiple_of(SINE_STEPS / 4) {
            (step / (SINE_STEPS / 4)) as f64 * std::f64::consts::FRAC_PI_2
        } else {
            f64::from((step as f32 + 0.5) / SINE_STEPS as f32 * TURN)
        };
        (angle.sin() as f32, angle.cos() as f32)
    };
    (0..SINE_STEPS).map(entry).collect()
});

/// The sine and cosine of an angle in radians, from the game's coarse table.
pub(crate) fn sin_cos(angle: f32) -> (f32, f32) {
    SINES_AND_COSINES[(angle * (SINE_STEPS as f32 / TURN)) as i32 as usize % SINE_STEPS]
}

/// The finaliser of SplitMix64.
#[inline]
pub(crate) fn mix(value: i64) -> i64 {
    let value = value as u64;
    let value = (value ^ value >> 30).wrapping_mul(MULTIPLIERS[0]);
    let value = (value ^ value >> 27).wrapping_mul(MULTIPLIERS[1]);
    (value ^ value >> 31) as i64
}

/// Hashes two to four numbers.
#[inline]
pub(crate) fn hash<const N: usize>(parts: [i64; N]) -> i64 {
    let mut state = parts[0] as u64;
    for index in 0..N - 1 {
        state = (state ^ mix(parts[index]) as u64 >> SHIFTS[index]).wrapping_mul(MULTIPLIERS[index]);
    }
    (state ^ mix(parts[N - 1]) as u64 >> 31) as i64
}

/// Hashes two to four numbers to 32 bits.
#[inline]
pub(crate) fn hash32<const N: usize>(parts: [i32; N]) -> i32 {
    mix(hash(parts.map(i64::from))) as i32
}

/// Hashes two to four numbers to a value from 0 to 1, both included.
#[inline]
pub(crate) fn hash_unit<const N: usize>(parts: [i32; N]) -> f64 {
    f64::from(hash32(parts) as u32) / f64::from(u32::MAX)
}

/// Clamps to 0..=1, and lets NaN through.
#[inline(always)]
pub(crate) fn saturate(value: f64) -> f64 {
    value.clamp(0.0, 1.0)
}

/// Rounds down. This avoids the library call that `f64::floor` is on plain x86-64.
#[inline]
pub(crate) fn floor(value: f64) -> i32 {
    let truncated = value as i32;
    truncated.saturating_sub(i32::from(value < f64::from(truncated)))
}

#[inline]
pub(crate) fn ceil(value: f64) -> i32 {
    let truncated = value as i32;
    truncated.saturating_add(i32::from(value > f64::from(truncated)))
}

#[inline]
pub(crate) fn floor2(point: DVec2) -> IVec2 {
    IVec2::new(floor(point.x), floor(point.y))
}

/// The game's shuffle, from the last item down.
pub(crate) fn shuffle<T>(items: &mut [T], random: &mut JavaRandom) {
    for index in (1..items.len()).rev() {
        items.swap(index, random.below(index as i32 + 1) as usize);
    }
}

/// The text from which a noise or a grid gets its *salt*, the part of its seed that is the same in every world.
///
/// It has two parts. The *tail* describes the place in the files, and an object's own `Seed` stands in for it. The
/// *head* grows only under a warp, so that the warp's two axes differ even with one `Seed`. Only hashes are kept.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Label {
    head: i32,
    tail: i32,
    /// 31 to the power of the tail's length, by which the head's hash is multiplied when the two are joined.
    tail_factor: i32,
}

impl Label {
    pub(crate) fn root() -> Self {
        Self { head: text_hash("ChunkGenerator"), tail: 0, tail_factor: 1 }
    }

    /// Adds to the tail.
    pub(crate) fn then(self, text: &str) -> Self {
        let factor = hash_factor(text);
        let tail = self.tail.wrapping_mul(factor).wrapping_add(text_hash(text));
        Self { tail, tail_factor: self.tail_factor.wrapping_mul(factor), ..self }
    }

    /// Adds to the head.
    pub(crate) fn under(self, text: &str) -> Self {
        Self { head: self.head.wrapping_mul(hash_factor(text)).wrapping_add(text_hash(text)), ..self }
    }

    /// Replaces the tail by an object's `Seed`.
    pub(crate) fn with_seed(self, seed: &str) -> Self {
        Self { tail: 0, tail_factor: 1, ..self }.then(seed)
    }

    pub(crate) fn salt(self) -> i32 {
        self.head.wrapping_mul(self.tail_factor).wrapping_add(self.tail).wrapping_mul(114_512_143)
    }
}

fn hash_factor(text: &str) -> i32 {
    31i32.wrapping_pow(text.encode_utf16().count() as u32)
}
