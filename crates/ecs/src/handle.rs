//! References to entities that can be kept, and passed between worlds, without harm.

use std::collections::VecDeque;

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_ecs::world::WorldId;

use crate::registry::Registry;
use crate::{Label, RemoveReason};

/// For how many of the latest removals a world remembers the cause.
const MAX_REMEMBERED_REMOVALS: usize = 4096;

/// An entity together with its world. A bare `Entity` from another world could refer to an unrelated entity of this
/// one; a handle cannot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntityHandle {
    world: WorldId,
    entity: Entity,
}

/// Why an [`EntityHandle`] names nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidHandle {
    /// It belongs to another world.
    #[error("the entity belongs to another world")]
    OtherWorld,
    /// The entity has left the store.
    #[error("the entity was taken out ({reason:?}) by {}", by.as_deref().unwrap_or("code outside any system"))]
    Removed {
        /// Why it left.
        reason: RemoveReason,
        /// The system that removed it.
        by: Option<Label>,
    },
    /// The entity was despawned with no reason given, or too long ago to tell.
    #[error("the entity no longer exists")]
    Gone,
}

/// The latest removals, oldest first, so that an invalid handle can say what happened to its entity.
#[derive(Resource, Default)]
pub(crate) struct RemovalLog(VecDeque<(Entity, InvalidHandle)>);

impl EntityHandle {
    /// A handle to an entity of the world with this id, which systems can ask for as a parameter.
    pub fn new(world: WorldId, entity: Entity) -> Self {
        Self { world, entity }
    }

    /// The id of the entity's world.
    pub fn world(self) -> WorldId {
        self.world
    }

    /// The entity, if it is in `world`, or else why it is not.
    pub fn resolve(self, world: &World) -> Result<Entity, InvalidHandle> {
        if self.world != world.id() {
            return Err(InvalidHandle::OtherWorld);
        }
        world.get_entity(self.entity).map(|entity| entity.id()).map_err(|_| {
            let mut removals = world.get_resource::<RemovalLog>().into_iter().flat_map(|log| log.0.iter().rev());
            removals.find(|(entity, _)| *entity == self.entity).map_or(InvalidHandle::Gone, |(_, why)| why.clone())
        })
    }

    /// Whether the entity is in `world`.
    pub fn is_valid(self, world: &World) -> bool {
        self.world == world.id() && world.get_entity(self.entity).is_ok()
    }

    /// The entity's `C`, if the handle is valid and it has one.
    pub fn get<C: Component>(self, world: &World) -> Option<&C> {
        if self.world == world.id() { world.get(self.entity) } else { None }
    }

    /// The entity's `C` for changing in place, if the handle is valid and it has one.
    pub fn get_mut<C: Component<Mutability = Mutable>>(self, world: &mut World) -> Option<Mut<'_, C>> {
        if self.world == world.id() { world.get_mut(self.entity) } else { None }
    }

    /// The entity's `C`, which is first added if it has none.
    pub fn ensure<C: Component<Mutability = Mutable> + Default>(
        self,
        world: &mut World,
    ) -> Result<Mut<'_, C>, InvalidHandle> {
        world.entity_mut(self.resolve(world)?).insert_if_new(C::default());
        self.get_mut(world).ok_or(InvalidHandle::Gone)
    }

    /// Adds or replaces components.
    pub fn insert(self, world: &mut World, components: impl Bundle) -> Result<(), InvalidHandle> {
        world.entity_mut(self.resolve(world)?).insert(components);
        Ok(())
    }

    /// Takes a component away, and gives it if there was one.
    pub fn remove<C: Component>(self, world: &mut World) -> Result<Option<C>, InvalidHandle> {
        Ok(world.entity_mut(self.resolve(world)?).take())
    }
}

impl RemovalLog {
    pub(crate) fn record(world: &mut World, entity: Entity, reason: RemoveReason) {
        let by = world.get_resource::<Registry>().and_then(|registry| registry.running.clone());
        let removals = &mut world.get_resource_or_init::<Self>().0;
        if removals.len() == MAX_REMEMBERED_REMOVALS {
            removals.pop_front();
        }
        removals.push_back((entity, InvalidHandle::Removed { reason, by }));
    }
}
