#![doc = include_str!("../README.md")]

mod actor;
mod blocks;
mod chains;
mod combat;
mod commands;
mod items;
mod movement;
mod plugin;
mod visitor;

pub use blocks::Reserved;
pub use blocks::chest::{Chest, NoSpill};
pub use combat::damage::{PlayerDamage, hurt, push};
pub use combat::death::{Dead, PlayerDeath};
pub use combat::effects::apply_effect;
pub use items::container::Container;
pub use items::dropped::drop_item;
pub use items::inventory::{Inventory, Section};
pub use items::pickup::PreventPickup;
pub use items::stack::Stack;
pub use plugin::GameplayPlugin;

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// A handler of `EntityAdded`: gives a player their inventory and stats, and wakes a stored item.
    pub const EQUIP: &str = "gameplay::equip";
    /// A handler of `Welcome`: fills in the inventory.
    pub const WELCOME: &str = "gameplay::welcome";
    /// A handler of `PlayerMove`: cancels what no player can do.
    pub const VET: &str = "gameplay::vet";
    /// A handler of `EntityRemoving`: drops what a chest held when its block goes.
    pub const SPILL: &str = "gameplay::spill";
    /// A handler of `EntityRemoving`: closes the window of a player who leaves.
    pub const PART: &str = "gameplay::part";
    /// A handler of `NpcDeath`: drops the role's loot.
    pub const LOOT: &str = "gameplay::loot";
    /// Receive: renews how much each player may do.
    pub const ALLOW: &str = "gameplay::allow";
    /// Simulate: moves dropped items, and removes those that have run out.
    pub const ITEMS: &str = "gameplay::items";
    /// Simulate: merges dropped items, and has them picked up.
    pub const PICKUP: &str = "gameplay::pickup";
    /// Simulate: heals damaged blocks.
    pub const HEAL: &str = "gameplay::heal";
    /// Simulate: lets NPCs hit those whom they chase.
    pub const STRIKE: &str = "gameplay::strike";
    /// Simulate: regenerates players' stats.
    pub const STATS: &str = "gameplay::stats";
    /// Simulate: applies the damage and the stat changes of effects.
    pub const EFFECTS: &str = "gameplay::effects";
    /// Simulate: hurts the players who drown, touch something harmful or are below the world.
    pub const HAZARDS: &str = "gameplay::hazards";
    /// Simulate: kills the players who have fallen out of the world, and respawns those who get no screen for it.
    pub const DEATH: &str = "gameplay::death";
    /// Send: updates and closes windows.
    pub const WINDOWS: &str = "gameplay::windows";
    /// Send: the inventory sections that have changed, and the equipment.
    pub const INVENTORY: &str = "gameplay::inventory";
}
