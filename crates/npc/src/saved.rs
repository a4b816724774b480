//! The stored forms of NPCs.

use bevy_ecs::prelude::*;
use bson::{Bson, Document, doc};
use glam::DVec3;
use hylith_ecs::{Codec, Store};
use serde::{Deserialize, Serialize};

use crate::{FlockMember, Npc};

/// A UUID in the form in which the game stores one.
pub type StoredUuid = bson::Uuid;

/// A point in the form in which the game stores one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE", default)]
pub struct Vector {
    /// East.
    pub x: f64,
    /// Up.
    pub y: f64,
    /// South.
    pub z: f64,
}

/// Any stored value. The usual kinds take a fifth of the memory of a [`Bson`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Bson", into = "Bson")]
pub(crate) enum StoredValue {
    Text(Box<str>),
    Number(f64),
    Other(Box<Bson>),
}

/// The game's component `FlockMembership`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Membership {
    flock_id: StoredUuid,
    #[serde(rename = "Type", default)]
    kind: String,
}

/// The component `HylithFlock`, in which earlier releases stored a membership.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct OwnMembership {
    flock: StoredUuid,
    is_leader: bool,
}

/// On an NPC that was loaded with `HylithFlock`. Removing it removes that from the saved NPC, which then has the game's
/// form alone.
#[derive(Component)]
pub(crate) struct OwnMembershipRecord(Document);

impl StoredValue {
    pub(crate) fn of(value: impl Into<Bson>) -> Option<Box<Self>> {
        Some(Box::new(value.into().into()))
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn as_document(&self) -> Option<&Document> {
        if let Self::Other(value) = self { value.as_document() } else { None }
    }
}

impl From<Bson> for StoredValue {
    fn from(value: Bson) -> Self {
        match value {
            Bson::String(text) => Self::Text(text.into()),
            Bson::Double(number) => Self::Number(number),
            other => Self::Other(other.into()),
        }
    }
}

impl From<StoredValue> for Bson {
    fn from(value: StoredValue) -> Self {
        match value {
            StoredValue::Text(text) => Self::String(text.into()),
            StoredValue::Number(number) => Self::Double(number),
            StoredValue::Other(other) => *other,
        }
    }
}

impl From<DVec3> for Vector {
    fn from(DVec3 { x, y, z }: DVec3) -> Self {
        Self { x, y, z }
    }
}

impl From<Vector> for DVec3 {
    fn from(Vector { x, y, z }: Vector) -> Self {
        Self { x, y, z }
    }
}

pub(crate) fn register(world: &mut World) {
    world.register_saved(Codec::of::<Npc>("NPC"));
    world.register_saved(membership());
    world.register_saved(own_membership());
}

fn membership() -> Codec {
    let encode = |entity: EntityRef<'_>, _| {
        let stored = |member: &FlockMember| doc! {"FlockId": member.flock, "Type": if member.is_leader { "Leader" } else { "Member" }};
        Ok(entity.get().map(stored))
    };
    Codec::custom::<FlockMember>("FlockMembership", encode, |document, entity| {
        let Membership { flock_id, kind } = bson::deserialize_from_document(document.clone())?;
        entity.insert(FlockMember { flock: flock_id, is_leader: kind.eq_ignore_ascii_case("Leader") });
        Ok(())
    })
}

fn own_membership() -> Codec {
    let encode = |entity: EntityRef<'_>, _| Ok(entity.get::<OwnMembershipRecord>().map(|record| record.0.clone()));
    Codec::custom::<OwnMembershipRecord>("HylithFlock", encode, |document, entity| {
        let OwnMembership { flock, is_leader } = bson::deserialize_from_document(document.clone())?;
        entity.insert(OwnMembershipRecord(document.clone())).insert_if_new(FlockMember { flock, is_leader });
        Ok(())
    })
}
