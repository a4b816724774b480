//! How long each system takes.

use std::time::Duration;

use bevy_ecs::prelude::*;

use crate::{Label, Phase};

/// In a world that has this resource, each tick's systems are timed.
#[derive(Resource, Clone, Debug, Default)]
pub struct Timings(pub(crate) Vec<Timing>);

/// One run of a system, with the commands and the event handlers that it set off.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// The system's name.
    pub system: Label,
    /// Its phase.
    pub phase: Phase,
    /// The real time that it took.
    pub took: Duration,
}

impl Timings {
    /// The systems that ran in the last whole tick, in order.
    pub fn last_tick(&self) -> &[Timing] {
        &self.0
    }
}
