#![doc = include_str!("../README.md")]

mod builder;
mod chunks;
mod clock;
mod handle;
mod names;
mod save;
mod settings;
mod simulation;
mod spawn;
mod transform;
mod workers;

pub use builder::{OpenError, WorldBuilder, new_world_config};
pub use chunks::{Chunks, ColumnStatus, EditError, LoadedColumn, Unavailable};
pub use clock::{GameClock, TICK, TICKS_PER_SECOND, Tick};
pub use handle::WorldHandle;
pub use save::{SaveJob, SaveReport, save};
pub use settings::WorldSettings;
pub use simulation::{Simulation, WorldThread};
pub use spawn::Spawn;
pub use transform::{Transform, WORLD_LIMIT};
pub use workers::Workers;

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// Receive, first of all: takes in the columns that workers have finished.
    pub const COLLECT: &str = "world::collect";
    /// Receive: runs the tasks that other threads have queued.
    pub const TASKS: &str = "world::tasks";
    /// Simulate: advances the time of day.
    pub const CLOCK: &str = "world::clock";
    /// Send: turns this tick's block changes into packets.
    pub const PUBLISH: &str = "world::publish";
    /// Send: unloads unused columns.
    pub const SWEEP: &str = "world::sweep";
    /// Send: starts a save every ten seconds.
    pub const AUTOSAVE: &str = "world::autosave";
}
