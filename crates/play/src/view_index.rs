//! Finds the players who may hold a column, without asking each.

use bevy_ecs::prelude::*;
use hylith_voxel::ChunkPos;

/// The circle of columns that each view covers, as of the last `play::stream`.
#[derive(Resource, Default)]
pub(crate) struct ViewIndex {
    /// The middle, the radius and the player of each, in the order of the middles' z.
    circles: Vec<(ChunkPos, u8, Entity)>,
    max_radius: u8,
}

impl ViewIndex {
    pub(crate) fn rebuild(&mut self, circles: impl Iterator<Item = (ChunkPos, u8, Entity)>) {
        self.circles.clear();
        self.circles.extend(circles);
        self.circles.sort_unstable_by_key(|(middle, ..)| middle.z);
        self.max_radius = self.circles.iter().map(|&(_, radius, _)| radius).max().unwrap_or(0);
    }

    /// The players whose circle covers a column.
    pub(crate) fn covering(&self, pos: ChunkPos) -> impl Iterator<Item = Entity> {
        let (first, last) =
            (pos.z.saturating_sub(self.max_radius.into()), pos.z.saturating_add(self.max_radius.into()));
        let start = self.circles.partition_point(|(middle, ..)| middle.z < first);
        let band = self.circles[start..].iter().take_while(move |(middle, ..)| middle.z <= last);
        let covering =
            band.filter(move |&&(middle, radius, _)| pos.distance_squared(middle) <= u64::from(radius).pow(2));
        covering.map(|&(.., player)| player)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_whom_a_search_of_all_would() {
        let (mut world, mut index) = (World::new(), ViewIndex::default());
        let circle = |n: i32| (ChunkPos::new(n * 7 % 23, n * 11 % 41 - 20), (n % 9) as u8, world.spawn_empty().id());
        let circles: Vec<_> = (0..60).map(circle).collect();
        index.rebuild(circles.iter().copied());
        for pos in (-30..30).map(|n| ChunkPos::new(n * 5 % 23, n)) {
            let covering = circles.iter().filter(|(middle, radius, _)| {
                (middle.x - pos.x).pow(2) + (middle.z - pos.z).pow(2) <= i32::from(*radius).pow(2)
            });
            let expected = std::collections::BTreeSet::from_iter(covering.map(|&(.., player)| player));
            assert_eq!(index.covering(pos).collect::<std::collections::BTreeSet<_>>(), expected, "{pos}");
        }
    }
}
