//! Components that tell clients how a creature is doing.

use bevy_ecs::prelude::*;
use hylith_protocol::packets::{ColorLight, MovementStates};
use serde::{Deserialize, Serialize};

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

/// An entity's stats other than its [`Health`]. One that is not listed has its asset's initial value. They are synced,
/// and saved for players.
#[derive(Component, Clone, Debug, Default, PartialEq)]
pub struct Stats(Vec<Stat>);

/// One of an entity's [`Stats`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stat {
    /// The id of the stat's asset.
    pub name: String,
    /// What the entity has.
    pub value: f32,
    /// The most that it can have.
    pub max: f32,
}

/// The items that an entity is seen to hold and wear, by their ids. It is synced.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Equipment {
    /// On the head, chest, hands and legs.
    pub armor: [Option<String>; 4],
    /// In the right hand.
    pub right_hand: Option<String>,
    /// In the left hand.
    pub left_hand: Option<String>,
}

/// A text that is shown in place of an entity's nameplate. It is synced, and not saved.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
pub struct Caption(pub String);

/// The light that an entity gives off. It is synced.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct DynamicLight {
    version: i32,
    radius: i8,
    color: [i8; 3],
}

impl From<ColorLight> for DynamicLight {
    fn from(ColorLight { radius, red, green, blue }: ColorLight) -> Self {
        Self { version: 1, radius, color: [red, green, blue] }
    }
}

impl From<DynamicLight> for ColorLight {
    fn from(DynamicLight { radius, color: [red, green, blue], .. }: DynamicLight) -> Self {
        Self { radius, red, green, blue }
    }
}

impl Stats {
    /// A stat, by its id in any letter case.
    pub fn get(&self, name: &str) -> Option<&Stat> {
        self.0.iter().find(|stat| stat.name.eq_ignore_ascii_case(name))
    }

    /// Sets a stat's value and its highest value.
    pub fn set(&mut self, name: &str, value: f32, max: f32) {
        match self.0.iter_mut().find(|stat| stat.name.eq_ignore_ascii_case(name)) {
            Some(stat) => (stat.value, stat.max) = (value, max),
            None => self.0.push(Stat { name: name.into(), value, max }),
        }
    }

    /// All that are listed.
    pub fn iter(&self) -> impl Iterator<Item = &Stat> {
        self.0.iter()
    }
}
