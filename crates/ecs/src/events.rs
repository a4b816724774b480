//! Events that are delivered at once, in the order of systems, and that can be cancelled.

use std::any::TypeId;
use std::ops::{Deref, DerefMut};

use bevy_ecs::prelude::*;

use crate::registry::Registry;
use crate::spec::Body;

/// How many events may be raised inside each other's handlers.
const MAX_DEPTH: u32 = 64;

/// Something that [`Store::raise`](crate::Store::raise) tells handlers of.
pub trait GameEvent: Send + Sync + 'static {
    /// The entity that the event is about, if any. Handlers' filters are tested on it, and delivery ends if it goes.
    fn entity(&self) -> Option<Entity> {
        None
    }

    /// A component that filters take the entity to have, because it has only just been removed.
    #[doc(hidden)]
    fn just_removed(&self) -> Option<TypeId> {
        None
    }
}

/// An event whose handlers can stop what it announces.
pub trait Cancellable: GameEvent {}

/// An event on its way through the handlers. It dereferences to the event, which they may change.
#[derive(Debug)]
pub struct Raised<E> {
    event: E,
    cancelled: bool,
}

impl<E: Cancellable> Raised<E> {
    /// Stops what the event announces. Later handlers are skipped, unless they ask to see cancelled events.
    pub fn cancel(&mut self) {
        self.cancelled = true;
    }

    /// Whether a handler has cancelled it.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled
    }

    /// The event as the handlers left it, unless one cancelled it.
    pub fn allowed(self) -> Option<E> {
        (!self.cancelled).then_some(self.event)
    }
}

impl<E> Deref for Raised<E> {
    type Target = E;

    fn deref(&self) -> &E {
        &self.event
    }
}

impl<E> DerefMut for Raised<E> {
    fn deref_mut(&mut self) -> &mut E {
        &mut self.event
    }
}

pub(crate) fn raise<E: GameEvent>(world: &mut World, event: E) -> Raised<E> {
    let mut raised = Raised { event, cancelled: false };
    let registry = world.get_resource::<Registry>();
    let Some((plan, depth)) =
        registry.and_then(|registry| Some((registry.handlers.get(&TypeId::of::<E>())?.clone(), registry.depth)))
    else {
        return raised;
    };
    if depth == MAX_DEPTH {
        tracing::error!("Events are raised {MAX_DEPTH} deep, so a {} is not delivered.", std::any::type_name::<E>());
        return raised;
    }
    world.resource_mut::<Registry>().depth = depth + 1;
    for entry in &*plan {
        let (Body::Handler(_, handler), spec) = (&entry.spec.body, &entry.spec) else { continue };
        let Ok(target) = raised.entity().map(|entity| world.get_entity(entity)).transpose() else { break };
        let matches = spec
            .filter
            .as_ref()
            .zip(target)
            .is_none_or(|(filter, target)| filter.test(world, target.archetype(), raised.just_removed()));
        if matches && (spec.when_cancelled || !raised.cancelled) && !entry.state.lock().off {
            entry.attempt(world, |world| {
                handler(world, &mut raised);
                Ok(())
            });
        }
    }
    world.resource_mut::<Registry>().depth = depth;
    raised
}
