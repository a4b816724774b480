#![doc = include_str!("../README.md")]

mod block_view;
mod bounds;
mod motion;
mod ray;
mod surroundings;

pub use block_view::{Avoid, BlockView, RayHit, TOUCH, solid_boxes};
pub use bounds::BoundingBox;
use hylith_ecs::{Phase, SystemSpec};
use hylith_server::{Plugin, WorldScope};
pub use motion::{Fall, Gravity, Knockback, MAX_STEP, Sweep, sweep};
pub use ray::cells_on_line;
pub use surroundings::{CollisionResult, PositionData};

/// Anything whose feet are below this height has fallen out of the world.
pub const VOID_HEIGHT: f64 = -32.0;

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// Send, first: updates bounding boxes, the blocks round entities, and their collisions.
    pub const SURROUNDINGS: &str = "world::surroundings";
}

/// Keeps [`BoundingBox`], [`PositionData`] and [`CollisionResult`] up to date.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PhysicsPlugin {}

impl Plugin for PhysicsPlugin {
    fn build_world(&self, scope: &mut WorldScope<'_>) {
        let surroundings = SystemSpec::new(systems::SURROUNDINGS, Phase::Send, surroundings::update);
        scope.add_system(surroundings.first().before(hylith_world::systems::SETTLE));
    }
}
