//! Damage, death and despawning.

use bevy_ecs::prelude::*;
use hylith_ecs::{Cancellable, Delta, GameEvent, RemoveReason, Store};
use hylith_play::{Health, StatusAnimation};
use hylith_world::Transform;

use crate::{Body, Kept, Mind};

/// An NPC below this has fallen out of the world.
const VOID: f64 = -32.0;

/// On an NPC that is dying or despawning. It is removed when its animation has played.
#[derive(Component, Debug)]
#[component(storage = "SparseSet")]
pub struct Leaving {
    pub(crate) seconds: f64,
}

/// An NPC is about to be hurt. A handler may change `amount`, or cancel.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct NpcDamage {
    /// The NPC.
    pub npc: Entity,
    /// The health that it loses.
    pub amount: f32,
    /// Who does it, unless it is the surroundings.
    pub by: Option<Entity>,
}

/// An NPC has lost the last of its health.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct NpcDeath {
    /// The NPC, which stays in the store for its role's `DeathAnimationTime`.
    pub npc: Entity,
    /// Who did it, unless it was the surroundings.
    pub by: Option<Entity>,
}

impl GameEvent for NpcDamage {
    fn entity(&self) -> Option<Entity> {
        Some(self.npc)
    }
}

impl GameEvent for NpcDeath {
    fn entity(&self) -> Option<Entity> {
        Some(self.npc)
    }
}

impl Cancellable for NpcDamage {}

/// Hurts an NPC, unless its role is invulnerable or a handler of [`NpcDamage`] cancels. At no health it dies.
pub fn damage(world: &mut World, npc: Entity, amount: f32, by: Option<Entity>) {
    if world.get::<Mind>(npc).is_none_or(|mind| mind.role().is_invulnerable) || world.get::<Leaving>(npc).is_some() {
        return;
    }
    let Some(hit) = world.raise(NpcDamage { npc, amount, by }).allowed().filter(|hit| hit.amount > 0.0) else { return };
    let Some(mut health) = world.get_mut::<Health>(npc) else { return };
    health.value = (health.value - hit.amount).max(0.0);
    if health.value == 0.0 {
        let seconds = world.get::<Mind>(npc).map_or(0.0, |mind| mind.role().death_time.as_secs_f64());
        begin_to_leave(world, npc, "Death", seconds);
        world.raise(NpcDeath { npc, by });
    }
}

/// Has an NPC play its `Despawn` animation and go for good. It tells whether it will: one that is [`Kept`], busy or
/// already leaving is left alone. To remove one whatever it is, use `remove_entity`.
pub fn despawn(world: &mut World, npc: Entity) -> bool {
    let entity = world.get_entity(npc).ok().filter(|npc| !npc.contains::<Kept>() && !npc.contains::<Leaving>());
    let mind = entity.and_then(|npc| npc.get::<Mind>()).filter(|mind| !mind.is_busy());
    let Some(seconds) = mind.map(|mind| mind.role().despawn_time.as_secs_f64()) else { return false };
    begin_to_leave(world, npc, "Despawn", seconds);
    true
}

fn begin_to_leave(world: &mut World, npc: Entity, animation: &str, seconds: f64) {
    let mut npc = world.entity_mut(npc);
    npc.get_mut::<Body>().into_iter().for_each(|mut body| body.stop());
    npc.insert(Leaving { seconds });
    if seconds > 0.0 {
        npc.insert(StatusAnimation(animation.into()));
    }
}

type Exposed = (Entity, &'static mut Body, &'static mut Transform, Has<Kept>);

pub(crate) fn hazards(mut npcs: Query<Exposed, Without<Leaving>>, mut commands: Commands) {
    for (npc, mut body, mut transform, is_kept) in &mut npcs {
        if transform.position.y < VOID {
            match is_kept {
                true => transform.position.y = VOID,
                false => _ = commands.entity(npc).insert(Leaving { seconds: 0.0 }),
            }
        }
        if body.harm > 0.0 {
            let amount = std::mem::take(&mut body.harm);
            if !is_kept {
                commands.queue(move |world: &mut World| damage(world, npc, amount, None));
            }
        }
    }
}

pub(crate) fn leave(mut npcs: Query<(Entity, &mut Leaving)>, delta: Res<Delta>, mut commands: Commands) {
    for (npc, mut leaving) in &mut npcs {
        leaving.seconds -= delta.0.as_secs_f64();
        if leaving.seconds <= 0.0 {
            hylith_ecs::StoreCommands::remove_entity(&mut commands, npc, RemoveReason::Remove);
        }
    }
}
