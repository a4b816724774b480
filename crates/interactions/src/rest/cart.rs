//! Carts, which their rider's client drives.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::Action;
use hylith_ecs::{AddReason, Codec, Store};
use hylith_protocol::packets::{InteractionType, MountMovement};
use hylith_replication::Motion;
use hylith_world::{Model, Transform};
use serde::{Deserialize, Serialize};

use super::{Mounted, dismount, mount};
use crate::blocks::may_edit;
use crate::{EntityInteractions, Step, movement};

/// The version of the saved component.
const VERSION: u32 = 1;

/// On a cart, whose [`EntityInteractions`] are saved.
#[derive(Component)]
struct Cart;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct StoredCart {
    version: u32,
    /// The name of each type of chain, with the id of its root.
    interactions: Vec<(String, String)>,
}

pub(crate) fn cart_codec() -> Codec {
    let encode = |entity: EntityRef<'_>, _| {
        let Ok((_, own)) = entity.get_components::<(&Cart, &EntityInteractions)>() else { return Ok(None) };
        let interactions = own.0.iter().map(|(kind, root)| (format!("{kind:?}"), root.clone())).collect();
        Ok(Some(hylith_ecs::bson::serialize_to_document(&StoredCart { version: VERSION, interactions })?))
    };
    Codec::custom::<Cart>("HylithCart", encode, |document, entity| {
        let stored: StoredCart = hylith_ecs::bson::deserialize_from_document(document.clone())?;
        if stored.version != VERSION {
            return Err(format!("its version is {}, and this release reads {VERSION}", stored.version).into());
        }
        let kind_named = |name: &str| InteractionType::ALL.iter().copied().find(|kind| format!("{kind:?}") == name);
        let roots = stored.interactions.into_iter().filter_map(|(name, root)| Some((kind_named(&name)?, root)));
        entity.insert((Cart, EntityInteractions(roots.collect())));
        Ok(())
    })
}

pub(crate) fn spawn_cart(world: &mut World, step: &mut Step<'_>) -> bool {
    let (Action::SpawnMinecart { model, interactions }, content) = (&step.interaction.action, step.content) else {
        return false;
    };
    let Some((pos, block)) = step.block(world) else { return false };
    if content.model(model).is_none() || !may_edit(world, step.context.owner, pos, |rules| rules.allow_block_placement)
    {
        return false;
    }
    let mut transform = Transform::at(pos.center().with_y(f64::from(pos.y) + content.block(block.id).bounds.max.y));
    transform.body.yaw = f32::from(block.rotation.yaw()) * std::f32::consts::FRAC_PI_2;
    let ids = interactions
        .all()
        .iter()
        .filter_map(|&(kind, root)| Some((kind, content.interactions().root(root)?.id.clone())));
    let components = (Cart, EntityInteractions(ids.collect()), transform, Model::new(model), Motion::default());
    world.add_entity(components, AddReason::Spawn).is_some()
}

/// Seats the user on the target. One who is riding already gets off, and the step fails.
pub(crate) fn mount_target(world: &mut World, step: &mut Step<'_>) -> bool {
    let (&Action::Mount { offset, controller }, Some(target)) = (&step.interaction.action, step.context.target) else {
        return false;
    };
    !dismount(world, step.context.owner) && mount(world, step.context.owner, target, offset, controller)
}

/// A mount is held to the speed and the walls that its rider would be.
pub(crate) fn on_mount_movement(world: &mut World, player: Entity, report: &MountMovement) {
    let Some(mount) = world.get::<Mounted>(player).and_then(Mounted::entity) else { return };
    let Some(&Transform { position: from, .. }) = world.get(mount) else { return };
    let to = DVec3::new(report.absolute_position.x, report.absolute_position.y, report.absolute_position.z);
    if !Transform::is_possible(to) || !movement::try_step(world, player, from, to) {
        dismount(world, player);
        return;
    }
    let mut mount = world.entity_mut(mount);
    if let Some(mut transform) = mount.get_mut::<Transform>() {
        (transform.position, transform.body, transform.look) = (to, report.body_orientation, report.body_orientation);
    }
    if let Some(mut motion) = mount.get_mut::<Motion>() {
        motion.set_if_neq(Motion(report.movement_states));
    }
}
