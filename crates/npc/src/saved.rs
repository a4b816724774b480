//! The stored forms of NPCs.

use bevy_ecs::prelude::*;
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
}
