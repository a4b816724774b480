use std::net::Ipv4Addr;

use bevy_ecs::prelude::*;
use hylith_ecs::{Phase, SystemSpec};
use hylith_harness::{Harness, Profile};
use hylith_net::Close;
use hylith_packs::AssetType;
use hylith_protocol::packets::{CommandTreeSync, PlayEmote, SetPaused};
use hylith_server::{Command, PacketHandlers, Plugin, Server, ServerScope, WorldScope};
use serde_json::json;

use crate::console;

struct Bell(f64);

#[derive(Resource, Default)]
struct Counts {
    ticks: u32,
    emotes: u32,
}

/// Uses both scopes, and fails wherever a plugin can.
struct Outsider;

impl Plugin for Outsider {
    fn build_server(&self, server: &mut ServerScope<'_>) {
        server.add_asset_type(&AssetType::new("bell", "Bells"), |_, bell| bell.get("Pitch").f64().map(Bell));
        server.add_admission_check(
            async |_, client| if client.name == "Eve" { Err(Close::text("Not you.")) } else { Ok(()) },
        );
        server.add_command(Command::new("ring BELL", "Rings a bell.", |world, call| {
            let bells = world.resource::<Server>().assets::<Bell>().unwrap();
            call.reply(format!("{} Hz", bells.get(call.text()).unwrap().0));
            Ok(())
        }));
    }

    fn build_world(&self, world: &mut WorldScope<'_>) {
        world.world_mut().init_resource::<Counts>();
        world.add_system(SystemSpec::new("test::fail", Phase::Simulate, |counts: Res<Counts>| {
            assert_ne!(counts.ticks, 1)
        }));
        world.add_system(
            SystemSpec::new("test::count", Phase::Simulate, |mut counts: ResMut<Counts>| counts.ticks += 1)
                .after("test::fail"),
        );
        world.on_packet(|world, _, _: &PlayEmote| world.resource_mut::<Counts>().emotes += 1);
        world.on_packet(|_, _, _: &SetPaused| panic!("on purpose"));
    }
}

fn start() -> Harness {
    let builder = Harness::minimal()
        .flat()
        .plugin(Outsider)
        .file("mods/m/manifest.json", json!({"Group": "Test", "Name": "Bells"}));
    builder.file("mods/m/Server/Bells/Small.json", json!({"Pitch": 880})).start()
}

#[test]
fn a_plugin_adds_to_the_server_and_to_its_worlds() {
    let mut server = start();
    assert_eq!(console(&mut server, "ring small"), "880 Hz");
    assert_eq!(server.connect(Profile::named("Eve"), Ipv4Addr::LOCALHOST.into()).unwrap_err().cause, "Not you.");
    let ada = server.join("Ada");
    server[ada].send(PlayEmote::default());
    server.tick(1);
    assert_eq!(server.world().resource::<Counts>().emotes, 1);
}

#[test]
fn a_plugin_that_panics_does_not_end_the_world() {
    let mut server = start();
    server.tick(3);
    assert_eq!(server.world().resource::<Counts>().ticks, 3);
    assert_eq!(console(&mut server, "ring missing"), "/ring failed. The server's log has the cause.");
    let (ada, bob) = (server.join("Ada"), server.join("Bob"));
    server[ada].send(SetPaused::default());
    server.tick(2);
    assert_eq!((server[ada].farewell(), server[bob].closed()), (Some("The server failed to handle a packet."), None));
}

#[test]
fn commands_and_packet_handlers_come_and_go_while_the_server_runs() {
    let mut server = Harness::builder().flat().operator("Ada").plugin(Outsider).start();
    let (ada, script) = (server.join("Ada"), String::from("script"));
    server.server().add_command(Command::new(&script, "Answers.", |_, call| {
        call.reply("here");
        Ok(())
    }));
    assert_eq!(console(&mut server, "script"), "here");
    assert_eq!([server.server().remove_command("Script"), server.server().remove_command("script")], [true, false]);
    assert!(console(&mut server, "script").starts_with("There is no command"));
    server.tick(1);
    let has_script =
        |tree: &CommandTreeSync| tree.commands.iter().flatten().any(|entry| entry.name == Some(script.clone()));
    let trees: Vec<_> = server[ada].received::<CommandTreeSync>().into_iter().map(has_script).collect();
    assert!(trees.ends_with(&[true, false]), "{trees:?}");

    let emote = |server: &mut Harness| {
        server[ada].send(PlayEmote::default());
        server.tick(1);
        std::mem::take(&mut server.world().resource_mut::<Counts>().emotes)
    };
    let count_ten = |world: &mut World, _, _: &PlayEmote| world.resource_mut::<Counts>().emotes += 10;
    server.world().resource_mut::<PacketHandlers>().add(script.clone(), count_ten);
    assert_eq!(emote(&mut server), 11);
    assert!(server.world().resource_mut::<PacketHandlers>().remove(&script));
    assert_eq!(emote(&mut server), 1);
    assert!(server.world().resource_mut::<PacketHandlers>().remove_all::<PlayEmote>());
    assert_eq!(emote(&mut server), 0);
}
