//! Scenarios of play, on a real server without sockets.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a failed test names its line")]

mod access;
mod blocks;
mod chat;
mod chunks;
mod completion;
mod entities;
mod faults;
mod game;
mod joining;
mod load;
mod moderation;
mod moments;
mod movement;
mod moving;
mod permissions;
mod places;
mod plugins;
mod reloading;
mod saving;
mod streaming;
mod worlds;

use bevy_ecs::prelude::*;
use hylith_harness::{Harness, PlayerId, Profile};
use hylith_protocol::packets::ClientDisconnect;

#[derive(Component, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Coins {
    count: i32,
}

#[derive(Resource, Default, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Score {
    points: i32,
}

/// Adds a saved component and a saved resource.
struct Saves;

impl hylith_server::Plugin for Saves {
    fn build_world(&self, world: &mut hylith_server::WorldScope<'_>) {
        world.save_component::<Coins>("Coins");
        world.save_resource::<Score>("Score");
    }
}

fn flat_config() -> hylith_storage::WorldConfig {
    hylith_storage::WorldConfig::new(uuid::Uuid::new_v4(), 1, serde_json::json!({"Type": "Flat"}), Default::default())
}

fn entity_of(world: &World, name: &str) -> Entity {
    world.resource::<hylith_world::Entities>().by_uuid(Profile::named(name).uuid).unwrap()
}

/// A flat world in which Ada is an operator.
fn flat() -> Harness {
    Harness::minimal().flat().operator("Ada").start()
}

/// Runs a console command and gives its replies as one text.
fn console(server: &mut Harness, line: &str) -> String {
    server.console(line).into_iter().map(|reply| reply.text).collect::<Vec<_>>().join("\n")
}

/// Sends a line as a player, lets it take effect, and gives the last thing that they were told.
fn say(server: &mut Harness, player: PlayerId, line: &str) -> String {
    server[player].say(line);
    server.tick(4);
    server[player].messages().next_back().unwrap_or_default().into()
}

fn leave(server: &mut Harness, player: PlayerId) {
    server[player].send(ClientDisconnect::default());
    server.tick(1);
}

/// Makes the default world one whose generator Hylith lacks, so that only what is stored exists.
fn without_generator(server: Harness) -> Harness {
    let builder = server.stop().1;
    let mut config: serde_json::Value =
        serde_json::from_slice(&std::fs::read(builder.dir().join("universe/worlds/default/config.json")).unwrap())
            .unwrap();
    config["WorldGen"] = serde_json::json!({"Type": "Hytale", "Name": "Default"});
    builder.world_config(&config).start()
}
