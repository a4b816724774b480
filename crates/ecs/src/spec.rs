//! A system, and where in the tick it runs.

use std::any::{Any, TypeId};
use std::sync::Arc;
use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_ecs::system::BoxedSystem;
use parking_lot::Mutex;

use crate::{ComponentChanged, Filter, GameEvent, Label, Raised, changes};

/// A part of the tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Phase {
    /// Takes in packets, tasks and the results of workers.
    Receive,
    /// Game logic, which changes components and blocks. It does not run while a world is paused.
    Simulate,
    /// Turns changes into packets, and starts saves.
    Send,
}

/// How close to the system that it names a dependency wants to be. Any number is allowed; lower is closer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct OrderPriority(pub i32);

impl OrderPriority {
    /// Next to the target, if possible.
    pub const CLOSEST: Self = Self(-1_431_655_764);
    /// Closer than systems that state no priority.
    pub const CLOSE: Self = Self(-715_827_882);
    /// The default.
    pub const NORMAL: Self = Self(0);
    /// Further than systems that state no priority.
    pub const FURTHER: Self = Self(715_827_882);
    /// As far from the target as possible.
    pub const FURTHEST: Self = Self(1_431_655_764);
}

/// A ticking system, an event handler or a group, with its name and dependencies. All kinds share one order.
#[must_use]
pub struct SystemSpec {
    pub(crate) name: Label,
    pub(crate) phase: Phase,
    pub(crate) body: Body,
    pub(crate) group: Option<Label>,
    pub(crate) dependencies: Vec<Dependency>,
    /// The weight of a declared edge from the start of the tick.
    pub(crate) from_start: Option<OrderPriority>,
    pub(crate) filter: Option<Filter>,
    pub(crate) interval: Duration,
    pub(crate) when_paused: bool,
    pub(crate) when_cancelled: bool,
    pub(crate) essential: bool,
    pub(crate) on_add: Vec<Hook>,
    pub(crate) on_remove: Vec<Hook>,
}

pub(crate) type Hook = Box<dyn Fn(&mut World) + Send + Sync>;
pub(crate) type Handler = Arc<dyn Fn(&mut World, &mut dyn Any) + Send + Sync>;

pub(crate) enum Body {
    Tick(Mutex<BoxedSystem>),
    Handler(TypeId, Handler),
    Group,
}

pub(crate) struct Dependency {
    pub(crate) target: Label,
    pub(crate) after: bool,
    pub(crate) priority: OrderPriority,
}

impl SystemSpec {
    /// A `bevy_ecs` system that runs each tick. Others order themselves against `name`, by convention `plugin::job`.
    pub fn new<M>(name: impl Into<Label>, phase: Phase, system: impl IntoSystem<(), (), M>) -> Self {
        Self::with_body(name, phase, Body::Tick(Mutex::new(Box::new(IntoSystem::into_system(system)))))
    }

    /// A handler that is called at once whenever an `E` is raised. If it panics, a cancellable event counts as
    /// cancelled.
    pub fn on<E: GameEvent>(
        name: impl Into<Label>,
        handler: impl Fn(&mut World, &mut Raised<E>) + Send + Sync + 'static,
    ) -> Self {
        let erased = move |world: &mut World, event: &mut dyn Any| {
            if let Some(event) = event.downcast_mut() {
                handler(world, event);
            }
        };
        Self::with_body(name, Phase::Simulate, Body::Handler(TypeId::of::<E>(), Arc::new(erased)))
    }

    /// A handler for a `C` being inserted into, replaced in or removed from an entity that is in the store. Changes in
    /// place, and whole entities coming or going, do not count.
    pub fn on_change<C: Component + Clone>(
        name: impl Into<Label>,
        handler: impl Fn(&mut World, &ComponentChanged<C>) + Send + Sync + 'static,
    ) -> Self {
        Self::on(name, move |world, change: &mut Raised<ComponentChanged<C>>| handler(world, change))
            .on_add(changes::watch::<C>)
    }

    /// A group. A dependency on it holds for all its members, and so do its own dependencies.
    pub fn group(name: impl Into<Label>) -> Self {
        Self::with_body(name, Phase::Simulate, Body::Group)
    }

    /// Makes this a member of a group.
    pub fn in_group(self, group: impl Into<Label>) -> Self {
        Self { group: Some(group.into()), ..self }
    }

    /// Runs this after `target`, a system or a group.
    pub fn after(self, target: impl Into<Label>) -> Self {
        self.after_with(target, OrderPriority::NORMAL)
    }

    /// Runs this before `target`, a system or a group.
    pub fn before(self, target: impl Into<Label>) -> Self {
        self.before_with(target, OrderPriority::NORMAL)
    }

    /// Runs this after `target`, as close to it as `priority` says.
    pub fn after_with(mut self, target: impl Into<Label>, priority: OrderPriority) -> Self {
        self.dependencies.push(Dependency { target: target.into(), after: true, priority });
        self
    }

    /// Runs this before `target`, as close to it as `priority` says.
    pub fn before_with(mut self, target: impl Into<Label>, priority: OrderPriority) -> Self {
        self.dependencies.push(Dependency { target: target.into(), after: false, priority });
        self
    }

    /// Runs this as early in its phase as its dependencies allow.
    pub fn first(self) -> Self {
        Self { from_start: Some(OrderPriority::CLOSEST), ..self }
    }

    /// Runs this as late in its phase as its dependencies allow.
    pub fn last(self) -> Self {
        Self { from_start: Some(OrderPriority::FURTHEST), ..self }
    }

    /// Runs a ticking system only once `interval` has passed. Its [`Delta`](crate::Delta) is all the time since.
    pub fn every(self, interval: Duration) -> Self {
        Self { interval, ..self }
    }

    /// Runs a system of the Simulate phase while the world is paused, too.
    pub fn even_when_paused(self) -> Self {
        Self { when_paused: true, ..self }
    }

    /// Calls a handler only for events whose entity matches.
    pub fn only(self, filter: Filter) -> Self {
        Self { filter: Some(filter), ..self }
    }

    /// Calls a handler for events that an earlier one has cancelled, too.
    pub fn even_when_cancelled(self) -> Self {
        Self { when_cancelled: true, ..self }
    }

    /// Ends the world if this keeps failing, instead of switching it off.
    pub fn essential(self) -> Self {
        Self { essential: true, ..self }
    }

    /// Calls `hook` when this has been added to a world.
    pub fn on_add(mut self, hook: impl Fn(&mut World) + Send + Sync + 'static) -> Self {
        self.on_add.push(Box::new(hook));
        self
    }

    /// Calls `hook` when this has been removed from a world.
    pub fn on_remove(mut self, hook: impl Fn(&mut World) + Send + Sync + 'static) -> Self {
        self.on_remove.push(Box::new(hook));
        self
    }

    fn with_body(name: impl Into<Label>, phase: Phase, body: Body) -> Self {
        Self {
            name: name.into(),
            phase,
            body,
            group: None,
            dependencies: Vec::new(),
            from_start: None,
            filter: None,
            interval: Duration::ZERO,
            when_paused: false,
            when_cancelled: false,
            essential: false,
            on_add: Vec::new(),
            on_remove: Vec::new(),
        }
    }
}
