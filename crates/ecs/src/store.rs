//! What Hylith adds to a `World` and to `Commands`.

use bevy_ecs::prelude::*;
use bson::Document;

use crate::registry::{self, Registry};
use crate::{
    AddReason, Codec, EntityHandle, GameEvent, Label, OrderError, Phase, Raised, RemoveReason, SystemSpec, events,
    lifecycle, saved,
};

mod sealed {
    pub trait Sealed {}
    impl Sealed for bevy_ecs::world::World {}
    impl Sealed for bevy_ecs::system::Commands<'_, '_> {}
}

/// Hytale's component store, as methods on `World`.
pub trait Store: sealed::Sealed {
    /// Adds systems, which may depend on each other, at any time. They first run in the next tick. On an error none is
    /// added.
    fn add_systems(&mut self, systems: impl IntoIterator<Item = SystemSpec>) -> Result<(), OrderError>;

    /// Removes a system, a handler or a group at once. It is an error if another depends on it.
    fn remove_system(&mut self, name: &str) -> Result<(), OrderError>;

    /// The names of the ticking systems that are not switched off, in running order.
    fn system_names(&self) -> Vec<Label>;

    /// As [`Store::system_names`], with the phase of each.
    fn schedule(&self) -> Vec<(Phase, Label)>;

    /// Gives an event to its handlers, in order, and returns it as they left it.
    fn raise<E: GameEvent>(&mut self, event: E) -> Raised<E>;

    /// Makes a component a saved one. Entities that were loaded with its id get it now.
    ///
    /// # Panics
    /// If the id is taken.
    fn register_saved(&mut self, codec: Codec);

    /// Stops saving the component with this id, and tells whether it was registered. Nothing is lost: each entity keeps
    /// the value that it has now in its saved document, from which a later [`Store::register_saved`] loads it.
    fn unregister_saved(&mut self, id: &str) -> bool;

    /// Adds an entity, and raises [`EntityAdded`](crate::EntityAdded). `None` means that a handler removed it again.
    fn add_entity(&mut self, components: impl Bundle, reason: AddReason) -> Option<Entity>;

    /// As [`Store::add_entity`], with the components in a saved document, and then `more`.
    fn load_entity(&mut self, holder: Document, more: impl Bundle, reason: AddReason) -> Option<Entity>;

    /// Adds a copy of an entity with each of its components that is `Clone`, and those that no codec knows.
    fn clone_entity(&mut self, entity: Entity) -> Option<Entity>;

    /// The document that an entity is saved as: its saved components, and those that no codec knows.
    fn save_entity(&mut self, entity: Entity) -> Option<Document>;

    /// Brings the document of [`Store::save_entity`] up to date without copying it, and tells whether it has changed
    /// since this was last called. It is meant for whoever stores the entity.
    fn refresh_saved(&mut self, entity: Entity) -> bool;

    /// Every entity for which [`Store::refresh_saved`] might find a change. This encodes nothing.
    fn stale_entities(&mut self) -> Vec<Entity>;

    /// Whether [`Store::refresh_saved`] might find a change that is not [mere motion](Codec::as_motion). This encodes
    /// nothing, and so costs little.
    fn has_more_than_motion(&self, entity: Entity) -> bool;

    /// Raises [`EntityRemoving`](crate::EntityRemoving), removes the entity, and gives its last document. `None` means
    /// that it was not there, or was already being removed.
    fn remove_entity(&mut self, entity: Entity, reason: RemoveReason) -> Option<Document>;

    /// As [`Store::remove_entity`], and gives what `before_despawn` takes from the entity once the handlers are done.
    fn remove_entity_with<T>(
        &mut self,
        entity: Entity,
        reason: RemoveReason,
        before_despawn: impl FnOnce(&mut World) -> T,
    ) -> Option<T>;

    /// A reference to one of this world's entities that is safe to keep.
    fn handle(&self, entity: Entity) -> EntityHandle;
}

/// The same from inside a system. Like all commands, these run first in, first out when the system has finished.
pub trait StoreCommands: sealed::Sealed {
    /// Queues [`Store::add_entity`], and gives the id that the entity will have.
    fn add_entity(&mut self, components: impl Bundle, reason: AddReason) -> Entity;

    /// Queues [`Store::remove_entity`].
    fn remove_entity(&mut self, entity: Entity, reason: RemoveReason);

    /// Queues [`Store::raise`].
    fn raise(&mut self, event: impl GameEvent);
}

impl Store for World {
    fn add_systems(&mut self, systems: impl IntoIterator<Item = SystemSpec>) -> Result<(), OrderError> {
        registry::add(self, systems.into_iter().collect())
    }

    fn remove_system(&mut self, name: &str) -> Result<(), OrderError> {
        registry::remove(self, name)
    }

    fn system_names(&self) -> Vec<Label> {
        self.schedule().into_iter().map(|(_, name)| name).collect()
    }

    fn schedule(&self) -> Vec<(Phase, Label)> {
        let Some(registry) = self.get_resource::<Registry>() else { return Vec::new() };
        let running = registry.ticking.iter().filter(|entry| !entry.state.lock().is_disabled);
        running.map(|entry| (entry.spec.phase, entry.spec.name.clone())).collect()
    }

    fn raise<E: GameEvent>(&mut self, event: E) -> Raised<E> {
        events::raise(self, event)
    }

    fn register_saved(&mut self, codec: Codec) {
        saved::register(self, codec);
    }

    fn unregister_saved(&mut self, id: &str) -> bool {
        saved::unregister(self, id)
    }

    fn add_entity(&mut self, components: impl Bundle, reason: AddReason) -> Option<Entity> {
        let entity = self.spawn_empty().id();
        fill(self, entity, components, reason)
    }

    fn load_entity(&mut self, holder: Document, more: impl Bundle, reason: AddReason) -> Option<Entity> {
        let entity = self.spawn_empty().id();
        lifecycle::add(self, entity, reason, |world| {
            saved::load(world, entity, holder);
            _ = world.handle(entity).insert(world, more);
        })
    }

    fn clone_entity(&mut self, original: Entity) -> Option<Entity> {
        self.get_entity(original).ok()?;
        let entity = self.spawn_empty().id();
        lifecycle::add(self, entity, AddReason::Spawn, |world| {
            _ = world.entity_mut(original).clone_with_opt_out(entity, |_| {})
        })
    }

    fn save_entity(&mut self, entity: Entity) -> Option<Document> {
        saved::refresh(self, entity);
        saved::holder(self, entity)
    }

    fn refresh_saved(&mut self, entity: Entity) -> bool {
        saved::refresh(self, entity);
        saved::take_changed(self, entity)
    }

    fn stale_entities(&mut self) -> Vec<Entity> {
        saved::stale_entities(self)
    }

    fn has_more_than_motion(&self, entity: Entity) -> bool {
        saved::has_more_than_motion(self, entity)
    }

    fn remove_entity(&mut self, entity: Entity, reason: RemoveReason) -> Option<Document> {
        self.remove_entity_with(entity, reason, |world| world.save_entity(entity))?
    }

    fn remove_entity_with<T>(
        &mut self,
        entity: Entity,
        reason: RemoveReason,
        before_despawn: impl FnOnce(&mut World) -> T,
    ) -> Option<T> {
        lifecycle::remove(self, entity, reason, before_despawn)
    }

    fn handle(&self, entity: Entity) -> EntityHandle {
        EntityHandle::new(self.id(), entity)
    }
}

impl StoreCommands for Commands<'_, '_> {
    fn add_entity(&mut self, components: impl Bundle, reason: AddReason) -> Entity {
        let entity = self.spawn_empty().id();
        self.queue(move |world: &mut World| _ = fill(world, entity, components, reason));
        entity
    }

    fn remove_entity(&mut self, entity: Entity, reason: RemoveReason) {
        self.queue(move |world: &mut World| _ = world.remove_entity_with(entity, reason, |_| ()));
    }

    fn raise(&mut self, event: impl GameEvent) {
        self.queue(move |world: &mut World| _ = world.raise(event));
    }
}

fn fill(world: &mut World, entity: Entity, components: impl Bundle, reason: AddReason) -> Option<Entity> {
    lifecycle::add(world, entity, reason, |world| _ = world.entity_mut(entity).insert(components))
}
