//! Events that are delivered at once, in the order of systems, and that can be cancelled.
//!
//! Cancellable events fail closed. If a handler panics, nobody knows whether it would have cancelled the event, so the
//! event counts as cancelled. A broken protection plugin thus blocks an edit, and does not let it through. The
//! remaining handlers are still called, because for an event that cannot be cancelled they must be.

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
    /// A handler has panicked, or the event could not be delivered at all.
    has_failed: bool,
}

impl<E: Cancellable> Raised<E> {
    /// Stops what the event announces. Later handlers are skipped, unless they ask to see cancelled events.
    pub fn cancel(&mut self) {
        self.cancelled = true;
    }

    /// Whether a handler has cancelled it, or has panicked.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled || self.has_failed
    }

    /// The event as the handlers left it, unless it [is cancelled](Self::is_cancelled).
    pub fn allowed(self) -> Option<E> {
        if self.is_cancelled() { None } else { Some(self.event) }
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
    let mut raised = Raised { event, cancelled: false, has_failed: false };
    let Some(registry) = world.get_resource::<Registry>() else { return raised };
    let Some(handlers) = registry.handlers.get(&TypeId::of::<E>()).cloned() else { return raised };
    let depth = registry.depth;
    if depth == MAX_DEPTH {
        tracing::error!("Events are raised {MAX_DEPTH} deep, so a {} is not delivered.", std::any::type_name::<E>());
        raised.has_failed = true;
        return raised;
    }
    world.resource_mut::<Registry>().depth = depth + 1;
    for entry in &*handlers {
        let (Body::Handler(_, handler), spec) = (&entry.spec.body, &entry.spec) else { continue };
        if let Some(entity) = raised.entity() {
            // An earlier handler may have removed the entity, which ends the delivery.
            let Ok(target) = world.get_entity(entity) else { break };
            if let Some(filter) = &spec.filter
                && !filter.test(world, target.archetype(), raised.just_removed())
            {
                continue;
            }
        }
        if (raised.cancelled && !spec.when_cancelled) || entry.state.lock().is_disabled {
            continue;
        }
        let succeeded = entry.run_guarded(world, |world| {
            handler(world, &mut raised);
            Ok(())
        });
        raised.has_failed |= !succeeded;
    }
    world.resource_mut::<Registry>().depth = depth;
    raised
}
