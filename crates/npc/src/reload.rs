//! Gives living NPCs their reloaded roles.

use bevy_ecs::prelude::*;
use hylith_combat::{Living, Sheltered};
use hylith_ecs::Raised;
use hylith_server::ContentReloaded;
use hylith_world::Model;

use crate::activation::{activate, reload_role};
use crate::npc::MissingRole;
use crate::{Body, Kept, Mind, Npc, NpcAssets, flock};

pub(crate) fn on_reload(world: &mut World, _: &mut Raised<ContentReloaded>) {
    let assets = NpcAssets::for_world(world);
    world.insert_resource(assets.clone());
    let mut npcs = world.query::<(Entity, &Npc, Option<&Mind>, Has<MissingRole>)>();
    let roles = npcs.iter(world).filter(|(_, _, mind, is_roleless)| mind.is_some() || *is_roleless);
    let roles = roles.map(|(entity, npc, mind, _)| {
        (entity, mind.map(|mind| mind.role().clone()), assets.roles.get(&npc.role).ok().cloned())
    });
    for (entity, old, new) in roles.collect::<Vec<_>>() {
        match (old, new) {
            (None, None) => {}
            (None, Some(_)) => {
                world.entity_mut(entity).remove::<(Kept, Sheltered, MissingRole)>();
                activate(world, entity, false);
            }
            // As after a start without its role, it stays where it is until the role is back.
            (Some(_), None) => {
                flock::suspend(world, entity);
                world.entity_mut(entity).remove::<(Mind, Body, Living)>().insert((Kept, MissingRole));
            }
            (Some(old), Some(new)) => {
                // A model that the role did not give it is somebody's choice.
                if old.model != new.model
                    && let Some(mut model) = world.get_mut::<Model>(entity).filter(|model| model.id == old.model)
                {
                    model.id.clone_from(&new.model);
                    model.attachments.clear();
                }
                reload_role(world, entity, new);
            }
        }
    }
}
