//! The built-in components, apart from the transform and the ids.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use hylith_protocol::packets;
use serde::{Deserialize, Serialize};

/// What an entity looks like. It is saved, and clients see the entity if a pack has the model.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Model {
    /// The model asset's id.
    pub id: String,
    /// The size, where 1 is the asset's own.
    #[serde(default = "default_scale")]
    pub scale: f32,
    /// The option that it has of each of the asset's random attachment sets.
    #[serde(rename = "RandomAttachments", default, deserialize_with = "or_default")]
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub attachments: BTreeMap<String, String>,
}

/// A factor on the size at which clients draw an entity. It is saved and synced.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct EntityScale(pub f32);

/// The clothes and features on a player model. It is synced, and comes from the login rather than from a save.
#[derive(Component, Clone, Debug, Default, PartialEq)]
pub struct PlayerSkin(pub packets::PlayerSkin);

/// An entity's name in chat and messages. It is saved.
#[derive(Component, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DisplayName(pub String);

/// The text above an entity. It is saved and synced.
#[derive(Component, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Nameplate(pub String);

/// The sounds that an entity keeps making, as indexes into the clients' sound events. It is synced.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
pub struct Audio(pub Vec<i32>);

/// A sound that those who see an entity hear each time that it has moved a certain way.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MovementAudio {
    /// An index into the clients' sound events.
    pub sound: i32,
    /// The blocks from one sound to the next.
    pub stride: f64,
}

/// Keeps an entity from players in adventure mode, as spawn markers are. It is saved.
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct HiddenFromAdventurePlayers;

/// Keeps an entity out of chunks: it is never saved with one, and stays in the store until it is removed.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct NotSaved;

fn default_scale() -> f32 {
    1.0
}

/// A value of another form is carried along unread.
fn or_default<'de, D: serde::Deserializer<'de>>(from: D) -> Result<BTreeMap<String, String>, D::Error> {
    Ok(bson::deserialize_from_bson(bson::Bson::deserialize(from)?).unwrap_or_default())
}

impl Model {
    /// A model at its own size.
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: id.into(), scale: 1.0, attachments: BTreeMap::new() }
    }
}

impl MovementAudio {
    /// `sound` at every `stride` blocks.
    pub fn new(sound: i32, stride: f64) -> Self {
        Self { sound, stride }
    }
}
