//! The death of any living entity.

use bevy_ecs::prelude::*;
use hylith_ecs::{GameEvent, Store};
use hylith_play::{Player, actor};

use crate::{Effects, Health, Living, player_death};

/// On an entity that has died: a player until they respawn, and an NPC until it is removed.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(actor::Incapacitated)]
pub struct Dead;

/// A living entity has died. A player's items have already dropped.
///
/// Hylith respawns a player and removes an NPC. What becomes of any other entity is up to a handler.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Death {
    /// Who has died.
    pub victim: Entity,
    /// The cause of the last damage.
    pub cause: String,
    /// Who did it, unless it was the surroundings.
    pub by: Option<Entity>,
}

impl GameEvent for Death {
    fn entity(&self) -> Option<Entity> {
        Some(self.victim)
    }
}

/// Kills a living entity, even one that nothing can hurt. A player who is still joining is left alone.
pub fn kill(world: &mut World, victim: Entity, cause: &str, by: Option<Entity>) {
    let is_player = world.get::<Player>(victim).is_some();
    let is_alive = world.get::<Living>(victim).is_some() && world.get::<Dead>(victim).is_none();
    if !is_alive || is_player && !actor::can_act(world, victim) {
        return;
    }
    let mut entity = world.entity_mut(victim);
    entity.insert(Dead);
    if let Some(mut health) = entity.get_mut::<Health>() {
        health.value = 0.0;
    }
    if let Some(mut effects) = entity.get_mut::<Effects>() {
        effects.active.clear();
    }
    if is_player {
        player_death::on_death(world, victim, cause, by);
    }
    world.raise(Death { victim, cause: cause.into(), by });
}
