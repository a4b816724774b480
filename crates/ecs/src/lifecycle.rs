//! Entities entering and leaving a store, with the reason.

use bevy_ecs::prelude::*;

use crate::handle::Graveyard;
use crate::{GameEvent, Store};

/// Why an entity enters a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddReason {
    /// It is new.
    Spawn,
    /// It comes from storage.
    Load,
}

/// Why an entity leaves a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RemoveReason {
    /// It is gone for good.
    Remove,
    /// It goes to storage.
    Unload,
}

/// On each entity whose arrival handlers have been told of.
#[derive(Component, Debug)]
#[non_exhaustive]
pub struct InStore;

/// On an entity while it is put together, or while handlers are told of its removal.
#[derive(Component)]
#[component(storage = "SparseSet")]
struct InTransit;

/// An entity has entered the store. A handler may edit it, which later handlers' filters see, or remove it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct EntityAdded {
    /// The entity.
    pub entity: Entity,
    /// Why it came.
    pub reason: AddReason,
}

/// An entity is about to leave the store. It can still be read, and what a handler changes is saved with it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct EntityRemoving {
    /// The entity.
    pub entity: Entity,
    /// Why it goes.
    pub reason: RemoveReason,
}

impl GameEvent for EntityAdded {
    fn entity(&self) -> Option<Entity> {
        Some(self.entity)
    }
}

impl GameEvent for EntityRemoving {
    fn entity(&self) -> Option<Entity> {
        Some(self.entity)
    }
}

/// Takes an entity that was spawned in `bevy_ecs`'s own way into the store, unless it is there or on its way.
pub fn adopt(world: &mut World, entity: Entity) {
    if world.get_entity(entity).is_ok_and(|entity| !entity.contains::<InStore>() && !entity.contains::<InTransit>()) {
        world.entity_mut(entity).insert(InStore);
        world.raise(EntityAdded { entity, reason: AddReason::Spawn });
    }
}

/// Lets `fill` put an entity together, and then tells the handlers.
pub(crate) fn add(
    world: &mut World,
    entity: Entity,
    reason: AddReason,
    fill: impl FnOnce(&mut World),
) -> Option<Entity> {
    world.get_entity_mut(entity).ok()?.insert(InTransit);
    fill(world);
    world.get_entity_mut(entity).ok()?.insert(InStore).remove::<InTransit>();
    world.raise(EntityAdded { entity, reason });
    world.get_entity(entity).is_ok().then_some(entity)
}

/// Tells the handlers, lets `last_look` see the entity, and removes it.
pub(crate) fn remove<T>(
    world: &mut World,
    entity: Entity,
    reason: RemoveReason,
    last_look: impl FnOnce(&mut World) -> T,
) -> Option<T> {
    world.get_entity_mut(entity).ok().filter(|entity| !entity.contains::<InTransit>())?.insert(InTransit);
    world.raise(EntityRemoving { entity, reason });
    world.get_entity(entity).ok()?;
    let seen = last_look(world);
    Graveyard::bury(world, entity, reason);
    world.despawn(entity);
    Some(seen)
}
