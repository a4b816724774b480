#![doc = include_str!("../README.md")]

mod crop;
mod modifiers;
mod prefabs;
mod soil;
mod stages;
mod tools;

use bevy_ecs::prelude::*;
pub use crop::Crop;
use hylith_ecs::{Phase, SystemSpec};
use hylith_interactions::{Handler, InteractionTypes, InteractionsPlugin};
use hylith_server::{Plugin, PluginList, WorldScope};
use hylith_world::GameClock;
use jiff::{SignedDuration, Timestamp};
pub use soil::Soil;
pub use stages::PlantSpread;

/// The most crops that are updated in one tick, and the most soils. After a night's sleep all are due at once.
const MAX_UPDATES_PER_TICK: usize = 256;

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// Simulate: grows the crops that are due.
    pub const GROW: &str = "farming::grow";
    /// Simulate: dries the soil that is due, and turns soil without a crop back.
    pub const SOIL: &str = "farming::soil";
}

/// The types of interaction that this crate has handlers for.
pub const TYPES: &[(&str, Handler)] = &[
    ("ChangeFarmingStage", tools::change_stage),
    ("FertilizeSoil", tools::fertilize),
    ("HarvestCrop", tools::harvest),
    ("UseWateringCan", tools::water),
];

/// Lets crops grow, and players tend and harvest them.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct FarmingPlugin {}

impl Plugin for FarmingPlugin {
    fn dependencies(&self, plugins: &mut PluginList) {
        plugins.require::<InteractionsPlugin>();
    }

    fn build_world(&self, scope: &mut WorldScope<'_>) {
        InteractionTypes::add_all(scope.world_mut(), TYPES);
        scope.save_component::<Crop>(crop::ID);
        scope.save_component::<Soil>("TilledSoil");
        scope.add_system(SystemSpec::new(systems::SOIL, Phase::Simulate, soil::run).before(systems::GROW));
        scope.add_system(SystemSpec::new(systems::GROW, Phase::Simulate, crop::run));
    }
}

/// The game time that is some game seconds later.
fn after(time: Timestamp, seconds: f64) -> Timestamp {
    let duration = SignedDuration::try_from_secs_f64(seconds).unwrap_or(SignedDuration::MAX);
    time.saturating_add(duration).unwrap_or(time)
}

/// When a crop or a soil is next looked at, even if nothing is due: in 15 to 25 real seconds.
fn next_check(world: &World, entity: Entity) -> Timestamp {
    let clock = world.resource::<GameClock>();
    after(clock.now, (15.0 + f64::from(entity.index_u32() % 1000) / 100.0) * clock.speed())
}

/// Random numbers that depend only on a place and a count.
fn rng_at(pos: hylith_voxel::BlockPos, generation: i32) -> fastrand::Rng {
    let seed = [pos.x, pos.y, pos.z, generation]
        .into_iter()
        .fold(0, |seed: u64, part| fastrand::Rng::with_seed(seed ^ u64::from(part.cast_unsigned())).u64(..));
    fastrand::Rng::with_seed(seed)
}
