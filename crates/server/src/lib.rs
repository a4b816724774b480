#![doc = include_str!("../README.md")]

mod access;
mod admission;
mod backup;
mod boot;
mod commands;
mod config;
mod first_backup;
mod generators;
mod memory;
mod operator_file;
mod packets;
mod permissions;
mod plugin;
mod plugin_list;
mod reload;
mod running;
mod script_usage;
mod server;
mod sessions;
mod worlds;

pub use access::{Ban, KnownPlayer, Sanction, Subject};
pub use backup::BackupSettings;
pub use boot::{BootError, ServerBuilder};
pub use commands::{Call, Command, CommandError, Reply, Sender, ServerCommands, Term, Unfinished, Words, ban_line};
pub use config::Config;
pub use memory::{MEMORY_FULL, resident_bytes};
pub use packets::{Disconnected, PacketHandlers, broadcast};
pub use plugin::{Plugin, ServerScope, WorldScope};
pub use plugin_list::PluginList;
pub use reload::{ContentReloaded, Reload};
pub use running::{Booted, Running};
pub use script_usage::{ScriptUsage, ScriptUsages};
pub use server::Server;
pub use sessions::{NameMatch, Online, Session};
pub use worlds::WorldsError;

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// Receive: switches to reloaded content, and sends clients what has changed.
    pub const RELOAD: &str = "server::reload";
    /// Receive: gives each client's packets to the handlers.
    pub const PACKETS: &str = "server::packets";
    /// Receive: answers requests for the values of a command's argument.
    pub const COMPLETE: &str = "server::complete";
    /// Send, as late as it can: hands what the tick has queued to the network.
    pub const FLUSH: &str = "server::flush";
}
