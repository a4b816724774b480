//! The events about players.

use bevy_ecs::entity::Entity;
use glam::DVec3;
use hylith_ecs::{Cancellable, GameEvent};
use hylith_net::Client;
use hylith_protocol::packets::{UpdateKnownRecipes, UpdatePlayerInventory, UpdateWorldMapSettings};
use hylith_world::Transform;

/// A player is about to enter this world. If a handler cancels, they are shown `refusal` and go to the default world;
/// if this is that world, they are disconnected.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlayerJoin {
    /// Who they are.
    pub client: Client,
    /// Where they will be. A handler may change it.
    pub place: Transform,
    /// What they are told if a handler cancels.
    pub refusal: String,
}

/// A player has typed a line that is no command.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Chat {
    /// The player.
    pub player: Entity,
    /// What everyone will be shown. A handler may change it.
    pub message: String,
    /// What is shown before their name, such as a rank. It starts empty.
    pub prefix: String,
}

/// A player's client reports a new position. If a handler cancels, the player is put back.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PlayerMove {
    /// The player.
    pub player: Entity,
    /// Where their feet are.
    pub from: DVec3,
    /// Where they would be.
    pub to: DVec3,
}

/// A player's client is ready for this world, and is about to be told what handlers leave in here.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Welcome {
    /// The player.
    pub player: Entity,
    /// Their inventory, which starts empty. Every item must be one that clients know.
    pub inventory: UpdatePlayerInventory,
    /// The active slot of each section that has one, as pairs of section id and slot.
    pub active_slots: [(i32, i32); 3],
    /// What the world map offers. It starts switched off.
    pub map: UpdateWorldMapSettings,
    /// The recipes that they have learnt. With `None`, they are sent those of a new player.
    pub known_recipes: Option<UpdateKnownRecipes>,
    /// The ids of the builder tools that they may use.
    pub builder_tools: Vec<String>,
}

/// A player's game mode has been set.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct GameModeChanged {
    /// The player.
    pub player: Entity,
}

impl GameEvent for PlayerJoin {}

impl GameEvent for GameModeChanged {
    fn entity(&self) -> Option<Entity> {
        Some(self.player)
    }
}

impl GameEvent for PlayerMove {
    fn entity(&self) -> Option<Entity> {
        Some(self.player)
    }
}

impl GameEvent for Welcome {
    fn entity(&self) -> Option<Entity> {
        Some(self.player)
    }
}

impl GameEvent for Chat {
    fn entity(&self) -> Option<Entity> {
        Some(self.player)
    }
}

impl Cancellable for PlayerJoin {}
impl Cancellable for PlayerMove {}
impl Cancellable for Chat {}
