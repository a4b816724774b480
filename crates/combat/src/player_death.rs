//! What a death means for a player.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::ItemsLossMode;
use hylith_ecs::{GameEvent, Store};
use hylith_items::{Inventory, Section, close_window, scatter};
use hylith_play::actor;
use hylith_protocol::packets::{FormattedMessage, KillFeedMessage};
use hylith_server::{Server, Session, broadcast};
use hylith_world::{Transform, WorldSettings};

use crate::{Living, respawn};

/// A player has died. Their items have already dropped. [`Death`](crate::Death) follows, as for any entity.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlayerDeath {
    /// The player.
    pub player: Entity,
    /// The cause of the last damage.
    pub cause: String,
    /// Who did it, unless it was the surroundings.
    pub by: Option<Entity>,
}

impl GameEvent for PlayerDeath {
    fn entity(&self) -> Option<Entity> {
        Some(self.player)
    }
}

pub(crate) fn on_death(world: &mut World, player: Entity, cause: &str, by: Option<Entity>) {
    close_window(world, player);
    // A visitor could not pick their items up again.
    if !actor::is_creative(world, player) && !actor::is_visitor(world, player) {
        apply_death_penalty(world, player);
    }
    respawn::begin(world, player);
    tracing::info!("{} died: {cause}", actor::name(world, player));
    let killer = by.and_then(|by| name_in_kill_feed(world, by));
    broadcast(world, &KillFeedMessage { killer, decedent: name_in_kill_feed(world, player), icon: None });
    world.raise(PlayerDeath { player, cause: cause.into(), by });
}

fn name_in_kill_feed(world: &World, entity: Entity) -> Option<FormattedMessage> {
    match world.get::<Session>(entity) {
        Some(session) => Some(FormattedMessage::text(&session.client().name)),
        None => world.get::<Living>(entity)?.name_key.as_deref().map(FormattedMessage::translated),
    }
}

/// Wears the player's items, and drops those that the world's rule asks for. Builder tools stay.
fn apply_death_penalty(world: &mut World, player: Entity) {
    let (content, rule) = (world.resource::<Server>().content(), world.resource::<WorldSettings>().death.clone());
    let Some(&Transform { position, .. }) = world.get(player) else { return };
    let Some(mut inventory) = world.get_mut::<Inventory>(player) else { return };
    let mut lost = Vec::new();
    for section in Section::ALL.into_iter().filter(|&section| section != Section::Tools) {
        for slot in inventory[section].usable_slots(&content) {
            let Some(stack) = inventory[section].get_mut(slot) else { continue };
            let Some(item) = content.item(&stack.id) else { continue };
            if item.wears_on_death {
                stack.wear(stack.max_durability * rule.items_durability_loss_percentage / 100.0);
            }
            let share = (f64::from(stack.quantity) * rule.items_amount_loss_percentage / 100.0) as i32;
            let count = match rule.items_loss_mode {
                ItemsLossMode::All => stack.quantity,
                ItemsLossMode::Configured if item.drops_on_death && rule.items_amount_loss_percentage > 0.0 => {
                    share.max(1)
                }
                _ => 0,
            };
            lost.extend(inventory[section].take(slot, count));
        }
    }
    scatter(world, &lost, position + DVec3::Y);
}
