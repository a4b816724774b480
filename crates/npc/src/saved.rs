//! The stored forms of NPCs.

use bevy_ecs::prelude::*;
use bson::{Bson, doc};
use glam::DVec3;
use hylith_ecs::{Codec, Store};
use hylith_play::Health;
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
    world.register_saved(Codec::of::<FlockMember>("HylithFlock"));
    world.register_saved(health());
}

/// An NPC's health is one of its `EntityStats`. Its other stats, and those of other entities, are carried along.
fn health() -> Codec {
    let encode = |entity: EntityRef<'_>, _| {
        let health = entity.get::<Health>().filter(|_| entity.contains::<Npc>());
        Ok(health.map(|health| doc! {"Version": 5, "Stats": {"Health": {"Id": "Health", "Value": health.value}}}))
    };
    Codec::custom::<Health>("EntityStats", encode, |document, entity| {
        if entity.contains::<Npc>() {
            let stored = document.get_document("Stats")?.get_document("Health")?.get("Value");
            let value: f32 = bson::deserialize_from_bson(stored.cloned().unwrap_or(Bson::Null))?;
            entity.insert(Health {
                value: Some(value).filter(|value| value.is_finite()).ok_or("no health")?,
                max: value,
            });
        }
        Ok(())
    })
}
