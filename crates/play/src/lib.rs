#![doc = include_str!("../README.md")]

mod chat;
mod commands;
mod entities;
mod events;
mod files;
mod game_mode;
mod join;
mod leave;
mod movement;
mod player;
mod player_list;
mod plugin;
mod pulse;
mod share;
mod snapshot;
mod strain;
mod streaming;
mod travel;
mod unsupported;
mod weather;
mod world_command;

pub use commands::{place_of, with_player};
pub use entities::shown::{Caption, DynamicLight, Equipment, Health, Motion, Stat, Stats, StatusAnimation};
pub use entities::tell::{has_column, show_to, tell_column, tell_viewers};
pub use events::{Chat, PlayerJoin, PlayerMove, Welcome};
pub use files::awaits_saving;
pub use game_mode::set_game_mode;
pub use movement::teleport;
pub use player::Player;
pub use plugin::PlayPlugin;
pub use strain::Strain;
pub use streaming::{nearest_first, view_radius};
pub use travel::{drain_players, move_to_world};
pub use unsupported::AnswersChains;

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// Receive: runs the chat lines and commands that players have sent.
    pub const CHAT: &str = "play::chat";
    /// Receive: saves and removes the players whose connection has ended.
    pub const LEAVE: &str = "play::leave";
    /// Receive: moves on the joins whose client takes too long.
    pub const JOIN: &str = "play::join";
    /// Receive: cuts the view radius under overload, and gives it back.
    pub const STRAIN: &str = "play::strain";
    /// Simulate: brings back players who have left the land that exists.
    pub const CONFINE: &str = "play::confine";
    /// Send: columns, and the changes to them.
    pub const STREAM: &str = "play::stream";
    /// Send: picks up the entities that clients can draw.
    pub const DISCOVER: &str = "play::discover";
    /// Send: encodes each entity that has changed.
    pub const REPLICATE: &str = "play::replicate";
    /// A handler of `EntityRemoving`, the last: saves a player whose entity a plugin removes.
    pub const DISMISS: &str = "play::dismiss";
    /// A handler of `WorldStopping`, the last: takes the players to the default world.
    pub const EVACUATE: &str = "play::evacuate";
    /// Send: the entities in each player's view.
    pub const ENTITIES: &str = "play::entities";
    /// Send: the weather where each player stands.
    pub const WEATHER: &str = "play::weather";
    /// Send: the tick counter, pings and the time of day.
    pub const PULSE: &str = "play::pulse";
}
