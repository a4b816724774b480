//! The component model, on a bare world.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a failed test names its line")]

mod entities;
mod saving;
mod systems;

use bevy_ecs::prelude::*;
use hylith_ecs::{Store, SystemSpec};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Health {
    current: f32,
    #[serde(skip)]
    regenerating: bool,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Flying;

#[derive(Component)]
struct Armor;

#[derive(Resource, Default)]
struct Log(Vec<String>);

fn health(current: f32) -> Health {
    Health { current, regenerating: false }
}

fn world(systems: impl IntoIterator<Item = SystemSpec>) -> World {
    let mut world = World::new();
    world.init_resource::<Log>();
    world.add_systems(systems).unwrap();
    world
}

fn note(world: &mut World, line: impl ToString) {
    world.resource_mut::<Log>().0.push(line.to_string());
}

/// What has been noted since the last call.
fn noted(world: &mut World) -> String {
    std::mem::take(&mut world.resource_mut::<Log>().0).join(", ")
}

fn tick(world: &mut World, count: usize) {
    (0..count).for_each(|_| hylith_ecs::run_systems(world, std::time::Duration::from_millis(40)).unwrap());
}
