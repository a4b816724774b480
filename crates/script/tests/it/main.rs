//! Scripts on a real server without sockets.

#![allow(clippy::unwrap_used, reason = "a failure should name its line")]

mod api;
mod containment;
mod data;
mod reloading;
mod templates;

use bevy_ecs::entity::Entity;
use hylith_harness::{Harness, HarnessBuilder, Profile};
use hylith_interactions::InteractBlock;
use hylith_server::{ScriptUsage, ScriptUsages};
use hylith_voxel::BlockPos;
use hylith_world::Entities;
use serde_json::json;

/// Adds the pack `Test:NAME`. Its script's first line also gets the API as `hylith`.
fn with_pack(builder: HarnessBuilder, name: &str, script: &str) -> HarnessBuilder {
    builder
        .file(&format!("mods/{name}/manifest.json"), json!({"Group": "Test", "Name": name, "Version": "1.0.0"}))
        .file(&format!("mods/{name}/Scripts/main.luau"), with_api(script))
}

fn with_api(script: &str) -> String {
    format!("local hylith = require('@hylith'); {script}")
}

fn builder(script: &str) -> HarnessBuilder {
    with_pack(Harness::builder().flat(), "Main", script)
}

/// Boots a server, and runs the tick in which its scripts start.
fn boot(builder: HarnessBuilder) -> Harness {
    let mut server = builder.start();
    server.tick(1);
    server
}

/// Saves another script as that of `Test:Main`, and reloads.
fn edit(server: &mut Harness, script: &str) {
    std::fs::write(server.dir().join("mods/Main/Scripts/main.luau"), with_api(script)).unwrap();
    server.server().reload();
    server.tick(1);
}

/// A console command's replies, as one text.
fn run(server: &mut Harness, line: &str) -> String {
    server.console(line).into_iter().map(|reply| reply.text).collect::<Vec<_>>().join("\n")
}

/// A script that adds a command whose reply is the value of `expression`.
fn replying(name: &str, expression: &str) -> String {
    format!("hylith.commands.add({{name = '{name}'}}, function(call) call:reply(tostring({expression})) end)\n")
}

/// The next report on a pack.
fn usage(server: &mut Harness, name: &str) -> ScriptUsage {
    server.tick(30);
    let all = server.server().shared::<ScriptUsages>().unwrap().all();
    all.into_iter().find(|usage| usage.pack == format!("Test:{name}")).unwrap()
}

fn ada(server: &mut Harness) -> Entity {
    server.world().resource::<Entities>().by_uuid(Profile::named("Ada").uuid).unwrap()
}

/// Whether Ada, who has joined, may use a block at this x.
fn may_use(server: &mut Harness, x: i32) -> bool {
    let ada = ada(server);
    InteractBlock::ask(server.world(), ada, BlockPos::new(x, 0, 0))
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
