//! What players do that handlers can stop.

use bevy_ecs::entity::Entity;
use hylith_ecs::{Cancellable, GameEvent};
use hylith_net::Client;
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
}

impl GameEvent for PlayerJoin {}

impl GameEvent for Chat {
    fn entity(&self) -> Option<Entity> {
        Some(self.player)
    }
}

impl Cancellable for PlayerJoin {}
impl Cancellable for Chat {}
