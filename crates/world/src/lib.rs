#![doc = include_str!("../README.md")]

mod builder;
mod chunks;
mod clock;
mod config_writer;
mod entities;
mod events;
mod handle;
mod pace;
mod paths;
mod promise;
mod resources;
mod save;
mod settings;
mod simulation;
mod spawn;
mod storage;
mod workers;

pub use builder::{MadeByGame, OpenError, WorldBuilder, new_world_config};
pub use chunks::{
    BlockEntity, CellChanged, ChunkFlag, ChunkFlags, ChunkStats, Chunks, ColumnStatus, EditError, FlagError,
    LoadedColumn, SectionChanged, SetBlockFlags, Unavailable,
};
pub use clock::{GameClock, TICK, TICKS_PER_SECOND, Tick};
pub use entities::*;
pub use events::{BlockEntityChanged, BreakBlock, PlaceBlock, WorldStopping, edit_block};
pub use handle::WorldHandle;
pub use pace::Pace;
pub use paths::Paths;
pub use promise::{Promise, Resolver};
pub use resources::register_saved_resource;
pub use save::{SaveJob, SaveKind, SaveReport, SaveStage, SaveStatus, Saver};
pub use settings::{WorldRng, WorldSettings, set_content, update_config};
pub use simulation::{Ending, Simulation};
pub use spawn::Spawn;
pub use storage::{ConfigStore, ResourceStore, StoreError, WorldStorage};
pub use workers::Workers;

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// Receive, first of all: takes in the columns that workers have finished.
    pub const COLLECT: &str = "world::collect";
    /// Receive: runs the tasks that other threads have queued.
    pub const TASKS: &str = "world::tasks";
    /// Simulate: advances the time of day.
    pub const CLOCK: &str = "world::clock";
    /// Send: assigns entities to the columns that they are saved with, and makes and removes block entities.
    pub const SETTLE: &str = "world::settle";
    /// Send: turns this tick's block changes into packets and messages.
    pub const PUBLISH: &str = "world::publish";
    /// Send: stops the ticking of unused columns, and unloads them.
    pub const SWEEP: &str = "world::sweep";
    /// Send: starts a save every ten seconds, and does this world's share of each.
    pub const AUTOSAVE: &str = "world::autosave";
    /// A handler of `EntityAdded`, the first: gives a new entity its UUID.
    pub const IDENTIFY: &str = "world::identify";
}
