//! A player's hit on another entity.

use bevy_ecs::prelude::*;
use hylith_combat::hurt;
use hylith_content::{Attack, Content};
use hylith_items::{Inventory, Stack};
use hylith_physics::{BlockView, BoundingBox};
use hylith_play::actor;
use hylith_server::Server;
use hylith_world::{Entities, Transform};

/// How far a player hits, from the eye to the victim's box: a sword's 2.75 blocks, and 2 for lag.
const REACH: f64 = 4.75;
/// The damage of a hand, or of an item that states none.
const UNARMED_DAMAGE: f32 = 2.0;
/// The share of its damage that a worn-out weapon does.
const BROKEN_WEAPON_SHARE: f32 = 0.25;

/// Hits the entity that a player's client names, if it is within their reach and sight.
pub(crate) fn attack(world: &mut World, player: Entity, network_id: i32) {
    let content = world.resource::<Server>().content();
    let Some(victim) = world.resource::<Entities>().by_network_id(network_id) else { return };
    if victim == player || !can_hit(world, &content, player, victim) {
        return;
    }
    let held = world.get::<Inventory>(player).and_then(Inventory::held);
    let item = held.and_then(|stack| content.item(&stack.id));
    let mut attack =
        item.and_then(|item| item.attack.clone()).unwrap_or_else(|| Attack::new("Physical", UNARMED_DAMAGE));
    if held.is_some_and(Stack::is_broken) {
        for (_, amount) in &mut attack.damage {
            *amount *= BROKEN_WEAPON_SHARE;
        }
    }
    if hurt(world, victim, &attack, Some(player)) > 0.0
        && !actor::is_creative(world, player)
        && let (Some(item), Some(mut inventory)) = (item, world.get_mut::<Inventory>(player))
        && let Some(stack) = inventory.held_mut()
    {
        stack.wear(item.wear);
    }
}

fn can_hit(world: &World, content: &Content, player: Entity, victim: Entity) -> bool {
    let (Some(eye), Some(transform), Some(body)) =
        (actor::eye(world, player), world.get::<Transform>(victim), world.get::<BoundingBox>(victim))
    else {
        return false;
    };
    let (bounds, blocks) = (body.at(transform.position), BlockView::loaded(world.resource(), content));
    let nearest = bounds.nearest_to(eye);
    eye.distance(nearest) <= REACH
        && (blocks.has_line_of_sight(eye, nearest) || blocks.has_line_of_sight(eye, bounds.center()))
}
