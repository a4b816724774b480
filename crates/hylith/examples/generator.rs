//! A generator: round islands that float in the void.
//!
//! Run `cargo run --example generator`, and join it, for instance with `hylith bot --server 127.0.0.1:5520`.

#[cfg(not(test))]
mod support;

use std::sync::Arc;

use hylith::content::Content;
use hylith::prelude::*;

/// The distance from the middle of one island to the next. It is no multiple of 32, so islands cross column borders.
const SPACING: i32 = 48;
/// The height of the grass.
const TOP: i32 = 100;
const GRASS_TINT: u32 = 0xff5b_9e28;

struct Islands {
    seed: i64,
    content: Arc<Content>,
    grass: BlockId,
    stone: BlockId,
}

impl Islands {
    /// A block's id depends on the packs, so look it up by name, and only once.
    fn new(seed: i64, content: Arc<Content>) -> Option<Self> {
        Some(Self { seed, grass: content.block_id("Soil_Grass")?, stone: content.block_id("Rock_Stone")?, content })
    }

    /// How many blocks thick the land is. Columns are made in any order, so this may depend only on place and seed.
    fn thickness(&self, x: i32, z: i32) -> i32 {
        let [island_x, island_z] = [x, z].map(|at| (at + SPACING / 2).div_euclid(SPACING));
        let radius = fastrand::Rng::with_seed((self.seed ^ ChunkPos::new(island_x, island_z).key()) as u64).i32(8..20);
        radius - f64::from(x - island_x * SPACING).hypot(f64::from(z - island_z * SPACING)) as i32
    }
}

impl Generator for Islands {
    fn generate(&self, pos: ChunkPos) -> Column {
        let mut column = Column::new();
        for (x, z) in (0..32).flat_map(|x| (0..32).map(move |z| (x, z))) {
            let top = pos.block(x, TOP, z);
            for depth in 0..self.thickness(top.x, top.z) {
                let block = if depth == 0 { self.grass } else { self.stone };
                column.set_block(BlockPos { y: TOP - depth, ..top }, block.into());
            }
            column.set_tint(x, z, GRASS_TINT);
        }
        column.recompute_heights(|id| self.content.block(id).opacity);
        column
    }

    fn spawn_point(&self) -> DVec3 {
        DVec3::new(0.5, f64::from(TOP + 1), 0.5)
    }
}

struct IslandsPlugin;

impl Plugin for IslandsPlugin {
    /// This is called for every world. To leave some alone, look at their name or at their `WorldSettings::config`.
    fn build_world(&self, world: &mut WorldScope<'_>) {
        let world = world.world_mut();
        let Some(islands) = Islands::new(world.resource::<WorldSettings>().seed, world.resource::<Server>().content())
        else {
            return tracing::error!("The packs lack the blocks that islands are made of.");
        };
        world.insert_resource(Spawn::at(Transform::at(islands.spawn_point())));
        world.resource_mut::<Chunks>().set_generator(Some(Arc::new(islands)));
    }
}

#[cfg(not(test))]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    support::serve(IslandsPlugin)
}

#[cfg(test)]
mod tests {
    use hylith_harness::Harness;

    use super::*;

    #[test]
    fn a_player_arrives_on_an_island_that_spans_four_columns() {
        let mut server = Harness::builder().flat().plugin(IslandsPlugin).start();
        let ada = server.join("Ada");
        let seen = |x, y, z| server[ada].block(BlockPos::new(x, y, z)).unwrap();
        assert_eq!(server[ada].position(), Some(DVec3::new(0.5, 101.0, 0.5)));
        assert_eq!([(5, 5), (-5, 5), (5, -5), (-5, -5), (-48, 0)].map(|(x, z)| seen(x, TOP, z)), ["Soil_Grass"; 5]);
        assert_eq!([seen(0, TOP - 7, 0), seen(0, 0, 0), seen(24, TOP, 0)], ["Rock_Stone", "Empty", "Empty"]);
        assert_eq!(server[ada].column(ChunkPos::new(0, 0)).unwrap().height(0, 0), Some(TOP));
    }
}
