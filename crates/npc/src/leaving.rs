//! NPCs that die, despawn or fall out of the world.

use bevy_ecs::prelude::*;
use hylith_combat::{Death, Living};
use hylith_ecs::{Delta, GameEvent, Raised, RemoveReason, Store, StoreCommands};
use hylith_physics::VOID_HEIGHT;
use hylith_replication::StatusAnimation;
use hylith_world::Transform;

use crate::{Body, Kept, Mind};

/// On an NPC that is dying or despawning. It is removed when its animation has played.
#[derive(Component, Debug)]
#[component(storage = "SparseSet")]
pub struct Leaving {
    pub(crate) seconds: f64,
}

/// An NPC has died. It is raised while `Death`, which any entity has, is handled.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct NpcDeath {
    /// The NPC, which stays in the store for its role's `DeathAnimationTime`.
    pub npc: Entity,
    /// Who did it, unless it was the surroundings.
    pub by: Option<Entity>,
}

impl GameEvent for NpcDeath {
    fn entity(&self) -> Option<Entity> {
        Some(self.npc)
    }
}

/// Has an NPC play its `Despawn` animation and go for good. It tells whether it will: one that is [`Kept`], busy or
/// already leaving is left alone. To remove one whatever it is, use `remove_entity`.
pub fn despawn(world: &mut World, npc: Entity) -> bool {
    let Some(mind) = world.get::<Mind>(npc) else { return false };
    if mind.is_busy() || world.get::<Kept>(npc).is_some() || world.get::<Leaving>(npc).is_some() {
        return false;
    }
    let seconds = mind.role().despawn_time.as_secs_f64();
    begin_to_leave(world, npc, "Despawn", seconds);
    true
}

pub(crate) fn on_death(world: &mut World, death: &mut Raised<Death>) {
    let Some(mind) = world.get::<Mind>(death.victim) else { return };
    let seconds = mind.role().death_time.as_secs_f64();
    begin_to_leave(world, death.victim, "Death", seconds);
    world.raise(NpcDeath { npc: death.victim, by: death.by });
}

fn begin_to_leave(world: &mut World, npc: Entity, animation: &str, seconds: f64) {
    let mut npc = world.entity_mut(npc);
    if let Some(mut body) = npc.get_mut::<Body>() {
        body.stop();
    }
    if let Some(mut living) = npc.get_mut::<Living>() {
        living.is_invulnerable = true;
    }
    npc.insert(Leaving { seconds });
    if seconds > 0.0 {
        npc.insert(StatusAnimation(animation.into()));
    }
}

type Mobile = (With<Body>, Without<Leaving>);

/// Removes the NPCs that have fallen out of the world. One that is [`Kept`] stays at the bottom instead.
pub(crate) fn catch_fallen(mut npcs: Query<(Entity, &mut Transform, Has<Kept>), Mobile>, mut commands: Commands) {
    for (npc, mut transform, is_kept) in &mut npcs {
        if transform.position.y >= VOID_HEIGHT {
            continue;
        }
        if is_kept {
            transform.position.y = VOID_HEIGHT;
        } else {
            commands.entity(npc).insert(Leaving { seconds: 0.0 });
        }
    }
}

pub(crate) fn remove_finished(mut npcs: Query<(Entity, &mut Leaving)>, delta: Res<Delta>, mut commands: Commands) {
    for (npc, mut leaving) in &mut npcs {
        leaving.seconds -= delta.0.as_secs_f64();
        if leaving.seconds <= 0.0 {
            commands.remove_entity(npc, RemoveReason::Remove);
        }
    }
}
