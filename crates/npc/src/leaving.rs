//! NPCs that die, despawn or fall out of the world.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_combat::{Death, Living};
use hylith_ecs::{Delta, GameEvent, Raised, RemoveReason, Store, StoreCommands};
use hylith_interactions::{ChainStart, start_chain};
use hylith_items::{Container, Inventory, Section, roll_loot, scatter};
use hylith_physics::VOID_HEIGHT;
use hylith_play::tell_column;
use hylith_protocol::packets::{InteractionType, Position, SpawnParticleSystem};
use hylith_replication::StatusAnimation;
use hylith_voxel::ChunkPos;
use hylith_world::{Chunks, Transform};

use crate::{Body, Kept, Mind, flock};

/// On an NPC that is dying or despawning. It is removed when its animation has played.
#[derive(Component, Debug)]
#[component(storage = "SparseSet")]
pub struct Leaving {
    pub(crate) seconds: f64,
    pub(crate) is_corpse: bool,
    /// Its loot falls when it goes.
    pub(crate) drops_loot: bool,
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

impl Leaving {
    fn after(seconds: f64) -> Self {
        Self { seconds, is_corpse: false, drops_loot: false }
    }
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
    let is_delayed = mind.memory.extras.as_ref().is_some_and(|extras| mind.now() < extras.no_despawn_until);
    let is_held_back = world.get::<Kept>(npc).is_some()
        || world.get::<Leaving>(npc).is_some()
        || world.get::<crate::riding::Ridden>(npc).is_some();
    if mind.is_busy() || is_delayed || is_held_back {
        return false;
    }
    begin_to_despawn(world, npc);
    true
}

/// As [`despawn`], for an NPC whose own instructions want that.
pub(crate) fn begin_to_despawn(world: &mut World, npc: Entity) {
    if let (Some(mind), None) = (world.get::<Mind>(npc), world.get::<Leaving>(npc)) {
        let seconds = mind.role().despawn_time.as_secs_f64();
        begin_to_leave(world, npc, "Despawn", Leaving::after(seconds));
    }
}

/// Has an NPC removed once all have thought, so that none of them meets a half-removed one.
pub(crate) fn remove_after_tick(world: &mut World, npc: Entity) {
    if let Some(mut leaving) = world.get_mut::<Leaving>(npc) {
        leaving.seconds = 0.0;
    } else if let Ok(mut npc) = world.get_entity_mut(npc) {
        npc.insert(Leaving::after(0.0));
    }
}

pub(crate) fn on_death(world: &mut World, death: &mut Raised<Death>) {
    let Some(role) = world.get::<Mind>(death.victim).map(|mind| mind.role().clone()) else { return };
    let (npc, settings) = (death.victim, &role.tree().settings);
    begin_to_leave(world, npc, "Death", Leaving { is_corpse: true, ..Leaving::after(role.death_time.as_secs_f64()) });
    if !settings.corpse_stays_in_flock {
        flock::leave(world, npc);
    }
    if let Some(root) =
        settings.death_interaction.as_ref().and_then(|root| root.index(&world.resource::<Chunks>().content()))
    {
        start_chain(world, npc, ChainStart::new(InteractionType::Death, root));
    }
    world.raise(NpcDeath { npc, by: death.by });
}

/// Only a kill gives loot, so that lava fills no cave with items. It falls when the corpse goes, unless the role has
/// `DropDeathItemsInstantly`.
pub(crate) fn grant_loot(world: &mut World, death: &mut Raised<NpcDeath>) {
    let Some(mind) = world.get::<Mind>(death.npc) else { return };
    if death.by.is_none() {
        return;
    }
    if mind.role().tree().settings.drop_death_items_instantly {
        drop_loot(world, death.npc);
    } else if let Some(mut leaving) = world.get_mut::<Leaving>(death.npc) {
        leaving.drops_loot = true;
    }
}

fn drop_loot(world: &mut World, npc: Entity) {
    let (Some(mind), Some(&Transform { position, .. })) = (world.get::<Mind>(npc), world.get(npc)) else { return };
    let (role, content) = (mind.role().clone(), world.resource::<Chunks>().content());
    let mut stacks = role.drops.as_ref().map(|list| roll_loot(world, &content, list)).unwrap_or_default();
    if role.tree().settings.pickup_drop_on_death
        && let Some(mut inventory) = world.get_mut::<Inventory>(npc)
    {
        let storage = std::mem::replace(&mut inventory[Section::Storage], Container::new(0));
        stacks.extend(storage.iter().map(|(_, stack)| stack.clone()));
    }
    scatter(world, &stacks, position + DVec3::Y);
}

fn show_death_particles(world: &mut World, npc: Entity) {
    let (Some(mind), Some(&Transform { position, .. })) = (world.get::<Mind>(npc), world.get(npc)) else { return };
    let particles = SpawnParticleSystem {
        particle_system_id: Some(mind.role().tree().settings.death_particles.clone()),
        position: Some(Position { x: position.x, y: position.y, z: position.z }),
        scale: 1.0,
        ..SpawnParticleSystem::default()
    };
    tell_column(world, ChunkPos::containing(position), &particles);
}

fn begin_to_leave(world: &mut World, npc: Entity, animation: &str, leaving: Leaving) {
    let seconds = leaving.seconds;
    let mut npc = world.entity_mut(npc);
    if let Some(mut body) = npc.get_mut::<Body>() {
        body.stop();
    }
    if let Some(mut living) = npc.get_mut::<Living>() {
        living.is_invulnerable = true;
    }
    npc.insert(leaving);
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
            commands.entity(npc).insert(Leaving::after(0.0));
        }
    }
}

pub(crate) fn remove_finished(mut npcs: Query<(Entity, &mut Leaving)>, delta: Res<Delta>, mut commands: Commands) {
    for (npc, mut leaving) in &mut npcs {
        leaving.seconds -= delta.0.as_secs_f64();
        if leaving.seconds <= 0.0 {
            if leaving.is_corpse {
                commands.queue(move |world: &mut World| show_death_particles(world, npc));
            }
            if leaving.drops_loot {
                commands.queue(move |world: &mut World| drop_loot(world, npc));
            }
            commands.remove_entity(npc, RemoveReason::Remove);
        }
    }
}
