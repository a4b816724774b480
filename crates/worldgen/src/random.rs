//! The random numbers and the text hash of the game's generators, which are those of Java's standard library.

const MULTIPLIER: u64 = 0x5_DEEC_E66D;
const STATE_MASK: u64 = (1 << 48) - 1;

/// The 48-bit linear congruential generator of `java.util.Random`. The order of draws is part of the land, so each
/// method takes exactly as many steps as Java's does.
#[derive(Debug, Clone)]
pub struct JavaRandom {
    state: u64,
}

impl JavaRandom {
    /// Starts a stream. Only the low 48 bits of the seed matter.
    #[inline]
    pub const fn new(seed: i64) -> Self {
        Self { state: (seed as u64 ^ MULTIPLIER) & STATE_MASK }
    }

    #[inline]
    const fn bits(&mut self, count: u32) -> u32 {
        self.state = self.state.wrapping_mul(MULTIPLIER).wrapping_add(11) & STATE_MASK;
        (self.state >> (48 - count)) as u32
    }

    /// Draws any `i32`.
    #[inline]
    pub const fn int(&mut self) -> i32 {
        self.bits(32) as i32
    }

    /// Draws an `f64` from 0 up to, but not including, 1. This takes two steps.
    #[inline]
    pub const fn unit(&mut self) -> f64 {
        let high = self.bits(26) as i64;
        let low = self.bits(27) as i64;
        ((high << 27) + low) as f64 / (1u64 << 53) as f64
    }

    /// Draws an `f32` from 0 up to, but not including, 1.
    #[inline]
    pub const fn unit32(&mut self) -> f32 {
        self.bits(24) as f32 / (1 << 24) as f32
    }

    /// Draws a number from 0 up to, but not including, `bound`. A bound below 1 counts as 1, which draws too.
    #[inline]
    pub fn below(&mut self, bound: i32) -> i32 {
        let bound = bound.max(1);
        if bound.count_ones() == 1 {
            return ((i64::from(bound) * i64::from(self.bits(31))) >> 31) as i32;
        }
        loop {
            let bits = self.bits(31) as i32;
            let value = bits % bound;
            // The last, incomplete stretch of multiples would favour small values.
            if (bits - value).checked_add(bound - 1).is_some() {
                return value;
            }
        }
    }
}

/// Java's `String.hashCode`, which runs over UTF-16 units.
pub fn text_hash(text: &str) -> i32 {
    text.encode_utf16().fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_draws_are_javas() {
        assert_eq!(JavaRandom::new(42).int(), -1_170_105_035);
        assert_eq!(JavaRandom::new(42).unit(), 0.727_563_680_032_868_1);
        assert_eq!(JavaRandom::new(42).unit32(), 0.727_563_7);
        let mut random = JavaRandom::new(42);
        assert_eq!([10; 5].map(|bound| random.below(bound)), [0, 3, 8, 4, 0]);
        assert_eq!(text_hash("hello"), 99_162_322);
    }
}
