//! The type of interaction `SpawnNPC`, as an egg or a summoning item has it.

use std::f32::consts::FRAC_PI_2;

use bevy_ecs::prelude::*;
use hylith_content::Action;
use hylith_interactions::{Handler, Step};
use hylith_play::actor;
use hylith_world::{Entities, WorldRng};

use crate::geometry::draw_weighted;
use crate::{NewNpc, Npc, NpcAssets};

/// The types of interaction that this crate has handlers for.
pub const TYPES: &[(&str, Handler)] = &[("SpawnNPC", spawn)];

/// `SpawnNPC` fails where this many NPCs are nearby. Each NPC senses its neighbours, so a pile would stall the tick.
const MAX_NEARBY_NPCS: usize = 256;
/// The distance in blocks within which an NPC counts as nearby.
const NEARBY_RADIUS: f64 = 16.0;

/// It fails if no pack has the role or the place is crowded, so that the item is not used up.
fn spawn(world: &mut World, step: &mut Step<'_>) -> bool {
    let (Action::SpawnNpc(keys), Some((pos, block))) = (&step.interaction.action, step.block(world)) else {
        return false;
    };
    let rng = &mut world.resource_mut::<WorldRng>().into_inner().0;
    let is_lucky = rng.f64() < keys.chance;
    let drawn = draw_weighted(rng, keys.roles.iter().map(|(role, weight)| (*weight, role)));
    let Some(role) = drawn.and_then(|role| world.resource::<NpcAssets>().roles.get(role).ok().cloned()) else {
        return false;
    };
    let nearby = world.resource::<Entities>().within(pos.center(), NEARBY_RADIUS);
    let nearby_npcs = nearby.filter(|&(entity, _)| world.get::<Npc>(entity).is_some()).count();
    if nearby_npcs >= MAX_NEARBY_NPCS || actor::is_visitor(world, step.context.owner) {
        return false;
    }
    let mut new = NewNpc::new(role, pos.center() + block.rotation.turn(keys.offset));
    new.transform.body.yaw = f32::from(block.rotation.yaw()) * FRAC_PI_2 + keys.yaw_offset;
    !is_lucky || new.spawn(world, ()).is_some()
}
