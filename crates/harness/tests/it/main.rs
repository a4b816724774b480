//! Scenarios of play, on a real server without sockets.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a failed test names its line")]

mod blocks;
mod chat;
mod joining;
mod movement;
mod plugins;
mod saving;
mod streaming;

use hylith_harness::{Harness, PlayerId};
use hylith_protocol::packets::ClientDisconnect;

/// A flat world in which Ada is an operator.
fn flat() -> Harness {
    Harness::builder().flat().operator("Ada").start()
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
