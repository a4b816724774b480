//! Items on the ground that join each other, or go into a player's pockets.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_blocks::is_reserved;
use hylith_content::Content;
use hylith_ecs::{Cancellable, GameEvent, RemoveReason, Store, Stored};
use hylith_play::{PlayerIndex, actor, feedback};
use hylith_protocol::packets::Notification;
use hylith_server::Server;
use hylith_voxel::BlockPos;
use hylith_world::{Entities, Tick, Transform};

use crate::dropped::{Dropped, Lifetime};
use crate::{Inventory, Item, Stack};

/// How near a player must be, unless the item's asset says.
const PICKUP_RADIUS: f32 = 1.75;
const MERGE_RADIUS: f64 = 2.0;
/// The ticks between two times that an item looks for players.
const PICKUP_TICKS: u64 = 8;
/// The ticks between two times that an item looks for others to join.
const MERGE_TICKS: u64 = 45;
/// How many neighbours one item looks at when it merges.
const MAX_NEIGHBOURS: usize = 32;

/// Keeps an item that lies in the world from being picked up. It is saved.
#[derive(Component, Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct PreventPickup;

/// A player is about to pick up an item that lies near them. A handler may cancel.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PickUp {
    /// The player.
    pub player: Entity,
    /// The entity with the [`Item`].
    pub item: Entity,
}

impl GameEvent for PickUp {
    fn entity(&self) -> Option<Entity> {
        Some(self.player)
    }
}

impl Cancellable for PickUp {}

type Lying = QueryState<(Entity, &'static Item, &'static Dropped, &'static Transform), Without<PreventPickup>>;

pub(crate) fn run(world: &mut World, items: &mut Lying) {
    let (now, content) = (world.resource::<Tick>().number, world.resource::<Server>().content());
    let (mut pickups, mut merges) = (Vec::new(), Vec::new());
    for (entity, item, dropped, &Transform { position, .. }) in items.iter(world) {
        // Each item has its own turn, so that a heap of them is spread over the ticks.
        let is_due = |ticks| (now + u64::from(entity.index_u32())).is_multiple_of(ticks);
        if !is_due(PICKUP_TICKS) && !is_due(MERGE_TICKS) {
            continue;
        }
        let Some(kind) = content.item(&item.id) else { continue };
        if is_due(PICKUP_TICKS) && dropped.pickup_delay <= 0.0 {
            let radius = kind.pickup_radius.unwrap_or(PICKUP_RADIUS).into();
            let mut near: Vec<_> = world.resource::<PlayerIndex>().within(position, radius).collect();
            near.sort_by(|a, b| a.position.distance(position).total_cmp(&b.position.distance(position)));
            pickups.extend(near.into_iter().map(|player| (entity, player.entity)));
        }
        if is_due(MERGE_TICKS) && item.quantity < kind.max_stack {
            merges.push((entity, position));
        }
    }
    for (item, player) in pickups {
        pick_up(world, &content, item, player);
    }
    for (item, position) in merges {
        merge(world, &content, item, position);
    }
}

fn pick_up(world: &mut World, content: &Content, item: Entity, player: Entity) {
    if !actor::can_act(world, player) || actor::is_visitor(world, player) || is_being_edited(world, item) {
        return;
    }
    // A nearer player may have taken it.
    if world.get::<Item>(item).is_none() || world.raise(PickUp { player, item }).is_cancelled() {
        return;
    }
    let Some(Item(stack)) = world.get::<Item>(item).cloned() else { return };
    let Some(mut inventory) = world.get_mut::<Inventory>(player) else { return };
    // A player whose pockets are full tries this several times a second, which must not count as a change.
    let left = inventory.bypass_change_detection().add(content, stack.clone()).map_or(0, |left| left.quantity);
    if left < stack.quantity {
        inventory.set_changed();
        set_quantity(world, content, item, left);
        announce(world, content, player, &stack.with_quantity(stack.quantity - left));
    }
}

fn announce(world: &World, content: &Content, player: Entity, taken: &Stack) {
    let Some(link) = actor::link(world, player) else { return };
    let Some(item) = content.item(&taken.id) else { return };
    let message = Some(feedback::text_about_item("server.general.pickedUpItem", "item", &item.name_key));
    link.send(&Notification { message, item: taken.packet(content), ..Notification::default() });
    feedback::play_sound_to(world, Some("SFX_Player_Pickup_Item"), player);
}

/// Fills a stack from the like ones near it that are not full themselves.
fn merge(world: &mut World, content: &Content, item: Entity, position: DVec3) {
    let Some(own) = mergeable(world, item) else { return };
    let Some(max_stack) = content.item(&own.id).map(|kind| kind.max_stack) else { return };
    let (mut quantity, near) = (own.quantity, world.resource::<Entities>().within(position, MERGE_RADIUS));
    let like = near.filter_map(|(other, _)| {
        let stack = mergeable(world, other)?;
        (other != item && stack.quantity < max_stack && stack.is_like(own)).then_some((other, stack.quantity))
    });
    for (other, its_quantity) in like.take(MAX_NEIGHBOURS).collect::<Vec<_>>() {
        let moved = max_stack.saturating_sub(quantity).min(its_quantity);
        if moved > 0 {
            quantity += moved;
            set_quantity(world, content, item, quantity);
            set_quantity(world, content, other, its_quantity - moved);
        }
    }
}

fn mergeable(world: &World, item: Entity) -> Option<&Stack> {
    let entity = world.get_entity(item).ok()?;
    let may_merge = entity.contains::<Lifetime>()
        && !entity.contains::<PreventPickup>()
        && !is_being_edited(world, item)
        && entity.get::<Stored>().is_none_or(|stored| !stored.has("PreventItemMerging"));
    if may_merge { entity.get::<Item>().map(|item| &item.0) } else { None }
}

/// An edit that moves the item may already have copied it, so a change to it now would double or lose items.
fn is_being_edited(world: &World, item: Entity) -> bool {
    world.get::<Transform>(item).is_some_and(|transform| is_reserved(world, BlockPos::containing(transform.position)))
}

/// A change of its number gives an item its whole time again.
fn set_quantity(world: &mut World, content: &Content, entity: Entity, quantity: i32) {
    if quantity <= 0 {
        world.remove_entity_with(entity, RemoveReason::Remove, |_| ());
    } else if let Some(mut item) = world.get_mut::<Item>(entity) {
        item.quantity = quantity;
        let id = item.id.clone();
        let lifetime = Lifetime::full(content, world.resource(), &id);
        world.entity_mut(entity).insert(lifetime);
    }
}
