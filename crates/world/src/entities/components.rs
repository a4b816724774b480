//! The built-in components, apart from the transform and the ids.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_protocol::packets;
use hylith_voxel::{BlockId, BlockPos};
use serde::{Deserialize, Serialize};

/// What an entity looks like. It is saved, and clients see the entity if a pack has the model.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Model {
    /// The model asset's id.
    pub id: String,
    /// The size, where 1 is the asset's own.
    #[serde(default = "one")]
    pub scale: f32,
    /// The option that it has of each of the asset's random attachment sets.
    #[serde(rename = "RandomAttachments", default, deserialize_with = "or_default")]
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub attachments: BTreeMap<String, String>,
}

/// A factor on the size at which clients draw an entity. It is saved and synced.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct EntityScale(pub f32);

/// The blocks round an entity, kept up to date for entities that have it. They are air where nothing is loaded.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PositionData {
    /// The block at the feet.
    pub inside: BlockId,
    /// The block just under the feet.
    pub standing_on: BlockId,
}

/// The space that an entity takes, measured from its feet. An entity with a [`Model`] is given its model's.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct BoundingBox {
    /// The lowest corner.
    pub min: DVec3,
    /// The highest corner.
    pub max: DVec3,
}

/// The solid blocks that an entity's [`BoundingBox`] meets, kept up to date for entities that have both.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CollisionResult {
    /// The cells whose block it overlaps.
    pub blocks: Vec<BlockPos>,
    /// Whether it rests on one.
    pub on_ground: bool,
}

/// A stack of items that lies in the world. It is saved, and clients see it if a pack has the item.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Item {
    /// The item asset's id.
    pub id: String,
    /// How many there are.
    pub quantity: i32,
    /// How much use is left in it.
    #[serde(default)]
    pub durability: f64,
    /// How much use it had when new, or 0 if it does not wear.
    #[serde(default)]
    pub max_durability: f64,
}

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

/// The effects that an entity is under. They run out by themselves, are saved, and are synced if a pack has them.
#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Effects {
    /// One entry for each effect.
    #[serde(rename = "ActiveEntityEffects", default, skip_serializing_if = "Vec::is_empty")]
    pub active: Vec<ActiveEffect>,
}

/// One of an entity's [`Effects`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct ActiveEffect {
    /// The effect asset's id.
    #[serde(rename = "EntityEffectId")]
    pub id: String,
    /// The seconds left.
    #[serde(default)]
    pub remaining_duration: f32,
    /// Whether it lasts until it is removed.
    #[serde(default)]
    pub infinite: bool,
    #[serde(flatten)]
    unknown: bson::Document,
}

/// Keeps an entity from players in adventure mode, as spawn markers are. It is saved.
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct HiddenFromAdventurePlayers;

/// Keeps an entity out of chunks: it is never saved with one, and stays in the store until it is removed.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct NotSaved;

fn one() -> f32 {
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

impl Item {
    /// A stack that does not wear.
    pub fn new(id: impl Into<String>, quantity: i32) -> Self {
        Self { id: id.into(), quantity, durability: 0.0, max_durability: 0.0 }
    }
}

impl MovementAudio {
    /// `sound` at every `stride` blocks.
    pub fn new(sound: i32, stride: f64) -> Self {
        Self { sound, stride }
    }
}

impl Effects {
    /// Starts an effect, or starts it anew. With no `seconds` it lasts until it is removed.
    pub fn add(&mut self, id: &str, seconds: Option<f32>) {
        self.remove(id);
        let (remaining_duration, infinite) = (seconds.unwrap_or(0.0), seconds.is_none());
        self.active.push(ActiveEffect { id: id.into(), remaining_duration, infinite, unknown: bson::Document::new() });
    }

    /// Ends an effect.
    pub fn remove(&mut self, id: &str) {
        self.active.retain(|effect| !effect.id.eq_ignore_ascii_case(id));
    }
}
