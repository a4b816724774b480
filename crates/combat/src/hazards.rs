//! What hurts once a second: harmful blocks and fluids, and for players also lack of air and the void.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::Attack;
use hylith_ecs::Delta;
use hylith_physics::{BlockView, BoundingBox};
use hylith_play::{Player, actor};
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, Transform, WorldSettings};

use crate::{Dead, Living, Sheltered, Stats, hurt};

/// The damage in a second to a player who is below the world.
const VOID_DAMAGE: f32 = 50.0;
/// The damage in a second to a player without oxygen whose eyes are in a fluid.
const DROWNING_DAMAGE: f32 = 10.0;
/// The same in a wall.
const SUFFOCATION_DAMAGE: f32 = 20.0;
/// How many blocks from the feet a body is tested for harm. A stored scale can make a box of any size, and testing all
/// its cells would stall the world.
const MAX_BODY_REACH: f64 = 16.0;
/// Tick lengths are rounded, so a sum that is this much short of a second counts as one.
const ROUNDING: f32 = 1e-3;

/// What a player whose feet are here suffers once their oxygen is gone: the cause, and the damage in a second.
pub(crate) fn lack_of_air(blocks: &BlockView<'_>, feet: DVec3) -> Option<(&'static str, f32)> {
    let eye = actor::eye_above(blocks.content(), feet);
    if blocks.is_wet(eye) {
        Some(("Drowning", DROWNING_DAMAGE))
    } else if blocks.is_wall(BlockPos::containing(eye)) {
        Some(("Suffocation", SUFFOCATION_DAMAGE))
    } else {
        None
    }
}

type Exposed =
    (Entity, &'static mut Living, &'static Transform, &'static BoundingBox, Option<&'static Stats>, Has<Player>);

/// Each entity counts its own second, which spreads the work over the ticks.
pub(crate) fn run(
    mut exposed: Query<Exposed, (Without<Sheltered>, Without<Dead>)>,
    (chunks, settings, delta): (Res<Chunks>, Res<WorldSettings>, Res<Delta>),
    mut commands: Commands,
) {
    let content = chunks.content();
    let blocks = BlockView::loaded(&chunks, &content);
    for (entity, mut living, &Transform { position, .. }, bounds, stats, is_player) in &mut exposed {
        living.seconds_since_hazards += delta.0.as_secs_f32();
        if living.seconds_since_hazards < 1.0 - ROUNDING {
            continue;
        }
        // After a long tick, the rest of the time is forgiven.
        living.seconds_since_hazards = (living.seconds_since_hazards - 1.0).fract();
        // A frozen NPC could not get away.
        if !is_player && settings.switches.is_all_npc_frozen {
            continue;
        }
        let mut deal = |cause: &'static str, amount: f32| {
            commands.queue(move |world: &mut World| _ = hurt(world, entity, &Attack::new(cause, amount), None));
        };
        let is_out_of_oxygen = stats.and_then(|stats| stats.get("Oxygen")).is_some_and(|oxygen| oxygen.value <= 0.0);
        if is_player
            && is_out_of_oxygen
            && let Some((cause, amount)) = lack_of_air(&blocks, position)
        {
            deal(cause, amount);
        }
        let reach = DVec3::splat(MAX_BODY_REACH);
        let tested = BoundingBox { min: bounds.min.max(-reach), max: bounds.max.min(reach) };
        if let harm @ 1.. = blocks.harm(tested.at(position)) {
            deal("Environment", harm as f32);
        }
        if is_player && position.y < 0.0 {
            deal("OutOfWorld", VOID_DAMAGE);
        }
    }
}
