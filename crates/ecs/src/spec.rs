//! A system, and where in the tick it runs.

use bevy_ecs::system::{BoxedSystem, IntoSystem};

/// A part of the tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Phase {
    /// Takes in packets, tasks and the results of workers.
    Receive,
    /// Game logic, which changes components and blocks.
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

/// A `bevy_ecs` system with a name, a phase and dependencies.
#[must_use]
pub struct SystemSpec {
    pub(crate) name: &'static str,
    pub(crate) phase: Phase,
    pub(crate) dependencies: Vec<Dependency>,
    pub(crate) system: BoxedSystem,
}

pub(crate) struct Dependency {
    pub(crate) target: &'static str,
    pub(crate) after: bool,
    pub(crate) priority: OrderPriority,
}

impl SystemSpec {
    /// A system that others can order themselves against by `name`, by convention `plugin::job`.
    pub fn new<M>(name: &'static str, phase: Phase, system: impl IntoSystem<(), (), M>) -> Self {
        Self { name, phase, dependencies: Vec::new(), system: Box::new(IntoSystem::into_system(system)) }
    }

    /// Runs this system after `target`.
    pub fn after(self, target: &'static str) -> Self {
        self.after_with(target, OrderPriority::NORMAL)
    }

    /// Runs this system before `target`.
    pub fn before(self, target: &'static str) -> Self {
        self.before_with(target, OrderPriority::NORMAL)
    }

    /// Runs this system after `target`, as close to it as `priority` says.
    pub fn after_with(mut self, target: &'static str, priority: OrderPriority) -> Self {
        self.dependencies.push(Dependency { target, after: true, priority });
        self
    }

    /// Runs this system before `target`, as close to it as `priority` says.
    pub fn before_with(mut self, target: &'static str, priority: OrderPriority) -> Self {
        self.dependencies.push(Dependency { target, after: false, priority });
        self
    }
}
