#![doc = include_str!("../README.md")]

mod api;
mod clipboard;
mod commands;
mod edit;
mod history;
mod mask;
mod pattern;
mod plugin;
mod prefabs;
mod queue;
mod requester;
mod session;
mod shape;
mod tools;

pub use api::{BulkEdit, Edited, fill, place};
pub use plugin::BuilderPlugin;
pub use prefabs::load_prefab;

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// Simulate, also in a paused world: does a tick's share of the edits.
    pub const EDIT: &str = "builder::edit";
    /// Simulate, also in a paused world: shows the state of the NPCs that the entity tool watches.
    pub const CAPTION: &str = "builder::caption";
    /// Simulate, also in a paused world: forgets the builders who have been away for an hour.
    pub const FORGET: &str = "builder::forget";
    /// Send: gives builders in creative mode their tools.
    pub const EQUIP: &str = "builder::equip";
    /// A handler of `Welcome`: fills in the tools that the player may use.
    pub const WELCOME: &str = "builder::welcome";
    /// A handler of `WorldStopping`: finishes the edit that is under way.
    pub const FINISH: &str = "builder::finish";
}
