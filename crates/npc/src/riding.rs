//! NPCs that players ride. The rider's client moves the NPC, and its mind rests meanwhile.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_interactions::{Mounted, mount};
use hylith_play::actor;
use hylith_protocol::packets::{DismountNPC, MountController, MountNPC};
use hylith_world::NetworkId;

use crate::think::Interactable;
use crate::{Body, Mind};

/// On an NPC that is ridden, with its rider.
#[derive(Component)]
pub(crate) struct Ridden(Entity);

pub(crate) fn start(world: &mut World, npc: Entity, rider: Entity, anchor: DVec3) {
    let (Some(link), Some(entity_id)) = (actor::link(world, rider), world.get::<NetworkId>(npc).map(|id| id.get()))
    else {
        return;
    };
    if !mount(world, rider, npc, anchor, MountController::Minecart) {
        return;
    }
    let [anchor_x, anchor_y, anchor_z] = anchor.as_vec3().to_array();
    link.send(&MountNPC { anchor_x, anchor_y, anchor_z, entity_id });
    if let Some(mut mind) = world.get_mut::<Mind>(npc) {
        mind.memory.extras().interactable_for.clear();
    }
    world.entity_mut(npc).insert(Ridden(rider)).remove::<Interactable>();
}

/// Gives each NPC whose rider has got off its own will back.
pub(crate) fn release(world: &mut World, ridden: &mut QueryState<(Entity, &Ridden, &NetworkId)>) {
    let is_free = |&(npc, Ridden(rider), _): &(Entity, &Ridden, _)| {
        world.get::<Mounted>(*rider).and_then(Mounted::entity) != Some(npc)
    };
    let free: Vec<_> = ridden.iter(world).filter(is_free).map(|(npc, rider, id)| (npc, rider.0, id.get())).collect();
    for (npc, rider, mount_entity_id) in free {
        if let Some(link) = actor::link(world, rider) {
            link.send(&DismountNPC { mount_entity_id });
        }
        if let Some(mut body) = world.entity_mut(npc).remove::<Ridden>().get_mut::<Body>() {
            body.disturb();
        }
    }
}
