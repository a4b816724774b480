//! Items on the ground that join each other, or go into a player's pockets.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::Content;
use hylith_ecs::{RemoveReason, Store, Stored};
use hylith_npc::Audience;
use hylith_protocol::packets::{FormattedMessage, Notification, PlaySoundEvent2D, SoundCategory};
use hylith_server::Server;
use hylith_world::{Entities, Item, Tick, Transform};

use super::dropped::{Lifetime, Loose, lifetime};
use crate::{Inventory, Stack, actor, visitor};

const PICKUP_RADIUS: f32 = 1.75;
const MERGE_RADIUS: f64 = 2.0;
/// The ticks between two tries at each.
const PICKUP_TICKS: u64 = 8;
const MERGE_TICKS: u64 = 45;
/// How many neighbours one item looks at when it merges.
const MOST_NEIGHBOURS: usize = 32;

/// Keeps an item that lies in the world from being picked up. It is saved.
#[derive(Component, Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct PreventPickup;

type Lying =
    QueryState<(Entity, &'static Item, &'static Loose, &'static Transform, Has<Lifetime>), Without<PreventPickup>>;

pub(crate) fn gather(world: &mut World, items: &mut Lying) {
    let (now, content) = (world.resource::<Tick>().number, world.resource::<Server>().content());
    let (mut pickups, mut merges) = (Vec::new(), Vec::new());
    for (entity, item, loose, &Transform { position, .. }, has_lifetime) in items.iter(world) {
        let is_due = |ticks| (now + u64::from(entity.index_u32())).is_multiple_of(ticks);
        let Some(kind) = (is_due(PICKUP_TICKS) || is_due(MERGE_TICKS)).then(|| content.item(&item.id)).flatten() else {
            continue;
        };
        if is_due(PICKUP_TICKS) && loose.delay <= 0.0 {
            let radius = kind.pickup_radius.unwrap_or(PICKUP_RADIUS).into();
            let mut near: Vec<_> = world.resource::<Audience>().within(position, radius).collect();
            near.sort_by(|a, b| a.position.distance(position).total_cmp(&b.position.distance(position)));
            pickups.extend(near.into_iter().map(|player| (entity, player.entity)));
        }
        merges.extend(
            (has_lifetime && is_due(MERGE_TICKS) && item.quantity < kind.max_stack).then_some((entity, position)),
        );
    }
    pickups.into_iter().for_each(|(item, player)| _ = pick_up(world, &content, item, player));
    merges.into_iter().for_each(|(item, position)| _ = merge(world, &content, item, position));
}

fn pick_up(world: &mut World, content: &Content, item: Entity, player: Entity) -> Option<()> {
    if !actor::is_active(world, player) || visitor::is_visitor(world, player) {
        return None;
    }
    let stack = stack_of(world, item)?;
    let mut inventory = world.get_mut::<Inventory>(player)?;
    let left = inventory.bypass_change_detection().add(content, stack.clone()).map_or(0, |left| left.quantity);
    let taken = Some(stack.with_quantity(stack.quantity - left)).filter(|taken| taken.quantity > 0)?;
    inventory.set_changed();
    set_quantity(world, item, left);

    let link = actor::link(world, player)?;
    let mut message = FormattedMessage::translated("server.general.pickedUpItem");
    let name = FormattedMessage::translated(format!("server.items.{}.name", taken.id));
    message.message_params = Some(vec![("item".into(), name)]);
    link.send(&Notification { message: Some(message), item: taken.packet(content), ..Notification::default() });
    let (sound_event_index, category) = (content.sound_event("SFX_Player_Pickup_Item")?, SoundCategory::UI);
    link.send(&PlaySoundEvent2D { sound_event_index, category, volume_modifier: 1.0, pitch_modifier: 1.0 });
    Some(())
}

fn merge(world: &mut World, content: &Content, item: Entity, position: DVec3) -> Option<()> {
    if !may_merge(world, item) {
        return None;
    }
    let id = &world.get::<Item>(item)?.id;
    let is_candidate = |&other: &Entity| {
        other != item && may_merge(world, other) && world.get::<Item>(other).is_some_and(|its| its.id == *id)
    };
    let near = world.resource::<Entities>().within(position, MERGE_RADIUS).map(|(other, _)| other);
    for other in near.filter(is_candidate).take(MOST_NEIGHBOURS).collect::<Vec<_>>() {
        let (own, its) = (stack_of(world, item)?, stack_of(world, other)?);
        let most = content.item(&own.id)?.max_stack;
        let moved = most.saturating_sub(own.quantity).min(its.quantity);
        if moved > 0 && its.quantity < most && own.is_like(&its) {
            set_quantity(world, item, own.quantity + moved);
            set_quantity(world, other, its.quantity - moved);
        }
    }
    Some(())
}

fn may_merge(world: &World, item: Entity) -> bool {
    world.get::<Lifetime>(item).is_some()
        && world.get::<PreventPickup>(item).is_none()
        && world.get::<Stored>(item).is_none_or(|stored| stored.component("PreventItemMerging").is_none())
}

/// The whole stack, with the keys that [`Item`] does not have.
fn stack_of(world: &mut World, item: Entity) -> Option<Stack> {
    let holder = world.save_entity(item)?;
    Stack::read(holder.get_document("Components").ok()?.get_document("Item").ok()?.get_document("Item").ok()?).ok()
}

/// A change of its number gives an item its whole time again.
fn set_quantity(world: &mut World, entity: Entity, quantity: i32) {
    let Some(mut item) = world.get_mut::<Item>(entity).filter(|_| quantity > 0) else {
        world.remove_entity_with(entity, RemoveReason::Remove, |_| ());
        return;
    };
    item.quantity = quantity;
    let id = item.id.clone();
    let seconds = lifetime(world, &id);
    world.get_mut::<Lifetime>(entity).into_iter().for_each(|mut lifetime| lifetime.seconds_left = seconds);
}
