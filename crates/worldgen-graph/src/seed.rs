//! The seeds of nodes, and the random numbers that they give at a place.

use glam::{DVec3, IVec3};
use hylith_worldgen::{JavaRandom, text_hash};

/// The text that every node's `Seed` is appended to. Only its hash is kept, since the hash of a longer text follows
/// from that of its start.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Prefix(i32);

impl Prefix {
    pub(crate) fn of_world(seed: i64, seed_override: Option<&str>) -> Self {
        let number = seed_override.map_or(seed as i32, text_hash);
        Self(text_hash(&number.to_string()))
    }

    pub(crate) fn append(self, text: &str) -> Self {
        Self(text.encode_utf16().fold(self.0, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into())))
    }

    /// The seed of a node whose whole text is this prefix.
    pub(crate) fn seed(self) -> Seed {
        Seed(JavaRandom::new(self.0.into()).int())
    }
}

/// The seed of one node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Seed(pub(crate) i32);

impl Seed {
    pub(crate) fn at_cell(self, cell: IVec3) -> JavaRandom {
        let key = cell.x.wrapping_add(cell.y.wrapping_mul(198_491_317)).wrapping_add(cell.z.wrapping_mul(6_542_989));
        JavaRandom::new(self.hash(key).into())
    }

    pub(crate) fn at_column(self, x: i32, z: i32) -> JavaRandom {
        self.at_cell(IVec3::new(x, z, 0))
    }

    /// The game hashes the bit patterns of the coordinates in single precision.
    pub(crate) fn at_point(self, point: DVec3) -> JavaRandom {
        self.at_cell(point.to_array().map(|value| (value as f32).to_bits() as i32).into())
    }

    fn hash(self, key: i32) -> i32 {
        let a = (key as u32).wrapping_mul(0x68E3_1DA4).wrapping_add(self.0 as u32);
        let b = (a ^ a >> 8).wrapping_add(0xB529_7A4D);
        let c = (b ^ b << 8).wrapping_mul(0x1B56_C4E9);
        (c ^ c >> 8) as i32
    }
}

/// Picks among entries with weights. It draws once unless there are none.
pub(crate) fn pick<'a, T>(entries: &'a [(f64, T)], random: &mut JavaRandom) -> Option<&'a T> {
    let (_, last) = entries.last()?;
    let mut left = random.unit() * entries.iter().map(|(weight, _)| weight).sum::<f64>();
    for (weight, entry) in entries {
        left -= weight;
        if left <= 0.0 {
            return Some(entry);
        }
    }
    Some(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn node_seeds_are_the_games() {
        assert_eq!(JavaRandom::new(0).int(), -1_155_484_576);
        assert_eq!(JavaRandom::new(0).unit(), 0.730_967_787_376_657);
        let text = Prefix::of_world(1_781_648_297_615, None).append("Tint_Grass");
        assert_eq!((text, text.seed()), (Prefix(-156_800), Seed(-735_418_351)));
        let text = Prefix::of_world(12345, None).append("A");
        assert_eq!((text, text.seed()), (Prefix(1_450_575_470), Seed(-1_741_788_168)));
    }

    #[test]
    fn an_override_stands_for_the_number_that_it_hashes_to() {
        assert_eq!(Prefix::of_world(1, Some("hello")), Prefix::of_world(99_162_322, None));
    }

    #[test]
    fn point_hashes_are_the_games() {
        let seed = Seed(-1_741_788_168);
        assert_eq!(seed.hash(1 + 2 * 198_491_317 - 3 * 6_542_989), -997_940_299);
        assert_eq!(seed.at_cell(IVec3::new(1, 2, -3)).unit(), 0.824_716_590_232_935_5);
        assert_eq!(seed.at_point(DVec3::new(1.5, 0.0, -3.25)).unit(), 0.208_351_641_838_476_2);
    }
}
