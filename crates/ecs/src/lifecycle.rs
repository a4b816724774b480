//! Entities entering and leaving a store, with the reason.

use bevy_ecs::prelude::*;

use crate::handle::RemovalLog;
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

/// Marks each entity for which [`EntityAdded`] has been raised.
#[derive(Component, Debug)]
#[non_exhaustive]
pub struct InStore;

/// On an entity while it is put together, or while handlers are told of its removal.
#[derive(Component)]
#[component(storage = "SparseSet")]
struct BeingAddedOrRemoved;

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
    if world
        .get_entity(entity)
        .is_ok_and(|entity| !entity.contains::<InStore>() && !entity.contains::<BeingAddedOrRemoved>())
    {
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
    world.get_entity_mut(entity).ok()?.insert(BeingAddedOrRemoved);
    fill(world);
    world.get_entity_mut(entity).ok()?.insert(InStore).remove::<BeingAddedOrRemoved>();
    world.raise(EntityAdded { entity, reason });
    world.get_entity(entity).ok().map(|entity| entity.id())
}

/// Tells the handlers, lets `before_despawn` see the entity, and removes it.
pub(crate) fn remove<T>(
    world: &mut World,
    entity: Entity,
    reason: RemoveReason,
    before_despawn: impl FnOnce(&mut World) -> T,
) -> Option<T> {
    let mut removed = world.get_entity_mut(entity).ok()?;
    if removed.contains::<BeingAddedOrRemoved>() {
        return None;
    }
    removed.insert(BeingAddedOrRemoved);
    world.raise(EntityRemoving { entity, reason });
    world.get_entity(entity).ok()?;
    let seen = before_despawn(world);
    RemovalLog::record(world, entity, reason);
    world.despawn(entity);
    Some(seen)
}
