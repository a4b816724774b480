#![doc = include_str!("../README.md")]

pub mod actor;
mod chat;
mod commands;
mod data;
mod events;
pub mod feedback;
mod files;
mod game_mode;
mod heartbeat;
mod index;
mod join;
mod leave;
mod movement;
mod player;
mod player_list;
mod plugin;
mod snapshot;
mod strain;
mod streaming;
mod travel;
mod unsupported;
mod view_index;
mod visibility;
mod weather;
mod world_command;

pub use commands::{GiveArguments, place_of, with_player};
pub use data::{PlayerData, RespawnPoint};
pub use events::{Chat, GameModeChanged, PlayerJoin, PlayerMove, Welcome};
pub use files::awaits_saving;
pub use game_mode::set_game_mode;
pub use index::{IndexedPlayer, PlayerIndex, SimulatedPlayer};
pub use movement::teleport;
pub use player::Player;
pub use plugin::PlayPlugin;
pub use strain::Strain;
pub use streaming::{nearest_first, view_radius};
pub use travel::{drain_players, move_to_world};
pub use unsupported::AnswersChains;
pub use visibility::{has_column, player_bounds, tell_column};
pub use weather::weather_at;

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// Receive: runs the chat lines and commands that players have sent.
    pub const CHAT: &str = "play::chat";
    /// Receive: saves and removes the players whose connection has ended.
    pub const LEAVE: &str = "play::leave";
    /// Receive: ends or completes the joins whose client takes too long.
    pub const JOIN: &str = "play::join";
    /// Receive: cuts the view radius under overload, and gives it back.
    pub const STRAIN: &str = "play::strain";
    /// Receive: refills the limit on how many stacks each player may throw.
    pub const RATE_LIMITS: &str = "play::rate_limits";
    /// Simulate: notes where the players are, in the [`PlayerIndex`](crate::PlayerIndex).
    pub const LOCATE: &str = "npc::audience";
    /// Simulate: brings back players who have left the land that exists.
    pub const CONFINE: &str = "play::confine";
    /// Send: columns, and the changes to them.
    pub const STREAM: &str = "play::stream";
    /// A handler of `EntityRemoving`, the last: saves a player whose entity a plugin removes.
    pub const DISMISS: &str = "play::save_removed_player";
    /// A handler of `WorldStopping`, the last: takes the players to the default world.
    pub const EVACUATE: &str = "play::evacuate";
    /// A handler of `ContentReloaded`: gives players the box of the new player model.
    pub const RESIZE: &str = "play::resize";
    /// Send: sets how far each player sees entities.
    pub const VIEWERS: &str = "play::viewers";
    /// Send: the weather where each player stands.
    pub const WEATHER: &str = "play::weather";
    /// Send: the tick counter, pings and the time of day.
    pub const PULSE: &str = "play::pulse";
}
