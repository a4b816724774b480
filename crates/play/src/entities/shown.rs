//! Components that tell clients how a creature is doing.

use bevy_ecs::prelude::*;
use hylith_protocol::packets::MovementStates;

/// The flags from which clients pick an entity's animation: idle, walking, swimming and so on.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Motion(pub MovementStates);

/// An entity's stat `Health`. It is synced, and saved for NPCs.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Health {
    /// What is left.
    pub value: f32,
    /// The most that it can have.
    pub max: f32,
}

/// The animation set of its model that an entity plays over its movement, such as `Death`. Setting it starts it anew.
#[derive(Component, Clone, Debug, PartialEq, Eq)]
pub struct StatusAnimation(pub String);
