//! Random numbers that depend only on a seed and a place.

/// The SplitMix64 generator. It is written out here because stored worlds depend on every bit that it gives.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rng(u64);

impl Rng {
    pub(super) fn new(seed: i64) -> Self {
        Self(seed as u64)
    }

    /// An independent generator, for one purpose or one place.
    pub(super) fn fork(&mut self) -> Self {
        Self(self.next())
    }

    pub(super) fn at(self, x: i32, z: i32) -> Self {
        Self(self.0 ^ (u64::from(x as u32) << 32 | u64::from(z as u32))).fork()
    }

    pub(super) fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// A number from `low` to `high`, both included.
    pub(super) fn between(&mut self, low: i32, high: i32) -> i32 {
        low + (((self.next() >> 32) * (high - low + 1) as u64) >> 32) as i32
    }

    /// One of the options, each with its chance in thousandths, or none with the chance that is left.
    pub(super) fn pick<T: Copy>(&mut self, options: &[(T, i32)]) -> Option<T> {
        let mut roll = self.between(0, 999);
        let picked = options.iter().find(|(_, chance)| {
            roll -= chance;
            roll < 0
        });
        picked.map(|&(option, _)| option)
    }
}
