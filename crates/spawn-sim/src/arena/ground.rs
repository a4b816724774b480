//! The arena: a flat square of ticking columns, which no NPC leaves.

use std::ops::Range;

use bevy_ecs::prelude::*;
use hylith_npc_assets::Role;
use hylith_voxel::{BlockPos, ChunkPos, Fluid};
use hylith_world::{Chunks, Simulation, TICK};

/// How many blocks it reaches from the origin along each axis.
pub(super) const REACH: i32 = 64;
/// The heights that are flooded for a role that cannot breathe air.
const WATER: Range<i32> = 1..9;

/// Loads the arena, floods it if the role needs that, and gives the height at which to start.
pub(super) fn prepare(simulation: &mut Simulation, role: &Role) -> f64 {
    for _ in 0..3 {
        keep_ticking(simulation.world_mut());
        simulation.tick(TICK);
    }
    let mut chunks = simulation.world_mut().resource_mut::<Chunks>();
    match chunks.content().fluid_id("Water_Source") {
        Some(water) if !role.breathes_air => {
            for x in -REACH..REACH {
                for (y, z) in WATER.flat_map(|y| (-REACH..REACH).map(move |z| (y, z))) {
                    _ = chunks.set_fluid(BlockPos::new(x, y, z), Fluid::new(water, 1));
                }
            }
            f64::from(WATER.end / 2)
        }
        _ => f64::from(WATER.start),
    }
}

pub(super) fn keep_ticking(world: &mut World) {
    let (mut chunks, last) = (world.resource_mut::<Chunks>(), BlockPos::new(REACH - 1, 0, 0).chunk().x);
    for x in -last - 1..=last {
        for z in -last - 1..=last {
            chunks.activate(ChunkPos::new(x, z));
        }
    }
}
