#![doc = include_str!("../README.md")]

mod cells;
mod flagged;
mod fluid;
mod grass;
mod held;
mod light;
mod random;
mod reserved;
mod support;
mod ticks;
mod wake;

use hylith_ecs::{Phase, Raised, SystemSpec};
use hylith_server::{ContentReloaded, Plugin, Server, WorldScope};

pub use fluid::FluidSpread;
pub use held::held_region;
pub use hylith_voxel::LightLevels;
pub use light::Light;
pub use reserved::{Reserved, is_reserved};
pub use support::SupportLost;
pub use ticks::{BlockTick, BlockTicks, ScheduleFull, TickOutcome};

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// Receive: flags the blocks with a tick procedure in new columns.
    pub const SCAN: &str = "blocks::scan";
    /// Simulate: runs the tick procedures, fluids and support checks of flagged cells.
    pub const FLAGGED: &str = "blocks::flagged";
    /// Simulate: runs random ticks.
    pub const RANDOM: &str = "blocks::random";
    /// Send: flags the blocks with a tick procedure that were placed.
    pub const WAKE: &str = "blocks::wake";
    /// Send: takes in light that workers have finished, and starts what was asked for or edited.
    pub const LIGHT: &str = "blocks::light";
}

/// Adds block ticks, grass, fluids, support and [`Light`] to each world.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct BlocksPlugin {}

impl Plugin for BlocksPlugin {
    fn build_world(&self, scope: &mut WorldScope<'_>) {
        use hylith_world::systems::{CLOCK, COLLECT, PUBLISH};

        let world = scope.world_mut();
        let server = world.resource::<Server>().clone();
        world.insert_resource(Light::new(server.content(), server.workers().clone()));
        world.init_resource::<wake::Resting>();
        let mut ticks = world.get_resource_or_init::<BlockTicks>();
        if ticks.random_procedure(grass::KIND).is_none() {
            ticks.add_random_procedure(grass::KIND, |world, tick| {
                let content = world.resource::<Server>().content();
                grass::spread(world, &content, tick);
            });
        }
        scope.add_system(SystemSpec::on("blocks::reload", |world, reload: &mut Raised<ContentReloaded>| {
            if reload.has_new_registries() {
                world.resource_mut::<Light>().set_content(reload.content.clone());
                world.resource_mut::<wake::Resting>().disturb_all();
            }
        }));
        scope.add_system(SystemSpec::new(systems::SCAN, Phase::Receive, wake::columns).after(COLLECT));
        scope.add_system(SystemSpec::new(systems::FLAGGED, Phase::Simulate, flagged::run).after(CLOCK));
        scope.add_system(SystemSpec::new(systems::RANDOM, Phase::Simulate, random::run).after(systems::FLAGGED));
        scope.add_system(SystemSpec::new(systems::WAKE, Phase::Send, wake::edits).after(PUBLISH));
        scope.add_system(SystemSpec::new(systems::LIGHT, Phase::Send, light::run).after(PUBLISH));
    }
}
