//! The box that a long edit has to itself.

use bevy_ecs::prelude::*;
use hylith_voxel::{BlockPos, Region};

/// A box that is being rewritten over several ticks. Nobody places, breaks or uses a block in it meanwhile, and its
/// chests are closed, since their items could be doubled or lost.
#[derive(Resource, Clone, Copy, Debug)]
pub struct Reserved(pub Region);

/// Whether a cell is in the world's [`Reserved`] box.
pub fn is_reserved(world: &World, pos: BlockPos) -> bool {
    world.get_resource::<Reserved>().is_some_and(|reserved| reserved.0.contains(pos.into()))
}
