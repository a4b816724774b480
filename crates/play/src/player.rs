//! The component that makes an entity a player.

use bevy_ecs::prelude::*;
use hylith_net::{Close, Link};
use hylith_protocol::packets::{FormattedMessage, GameMode, ServerMessage};
use hylith_storage::PlayerDocument;

use crate::snapshot::Placement;

/// A player in a world. Their name and connection are in the entity's `Session`.
#[derive(Component)]
#[require(crate::actor::Actor, hylith_replication::Avatar)]
#[component(on_despawn = crate::leave::on_despawn)]
pub struct Player {
    pub(crate) stage: Stage,
    /// The tick in which the stage began.
    pub(crate) since: u64,
    pub(crate) game_mode: GameMode,
    /// The game mode was set in this world, and so goes into their file.
    pub(crate) has_chosen_mode: bool,
    /// What the client is told that it may use, once it plays.
    pub(crate) builder_tools: Vec<String>,
    /// This crate is taking the entity out of the world, and will see to the player's file.
    pub(crate) is_departing: bool,
    /// Their file as it was when they entered this world.
    pub(crate) document: PlayerDocument,
    /// Their place and game mode when they were last recorded for a save.
    pub(crate) recorded: Option<Placement>,
}

/// How far a player's join has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// `JoinWorld` is sent, and the client is not yet ready for chunks.
    Joining,
    /// Chunks are streaming, and the client is not yet ready for gameplay.
    Loading,
    Playing,
}

impl Player {
    /// Whether the join is complete, so that the client reports its movement.
    pub fn is_playing(&self) -> bool {
        self.stage == Stage::Playing
    }

    pub(crate) fn is_joining(&self) -> bool {
        self.stage == Stage::Joining
    }

    /// The player's file as it was when they entered this world. What has changed since is in their components.
    pub fn document(&self) -> &PlayerDocument {
        &self.document
    }

    /// The player's game mode.
    pub fn game_mode(&self) -> GameMode {
        self.game_mode
    }
}

/// A line in the chat window.
pub(crate) fn chat_line(message: FormattedMessage) -> ServerMessage {
    ServerMessage { message: Some(message), ..ServerMessage::default() }
}

/// Tells one player that something did not work.
pub(crate) fn send_error(link: &Link, text: impl Into<String>) {
    link.send(&chat_line(FormattedMessage::text(text).with_color("#ff5555")));
}

/// Disconnects a client that broke a rule, with the text under `server.general.disconnect`.
pub(crate) fn disconnect_with(link: &Link, key: &str) {
    link.close(Close::because(FormattedMessage::translated(format!("server.general.disconnect.{key}"))));
}
