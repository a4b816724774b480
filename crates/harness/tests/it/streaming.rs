use std::net::Ipv4Addr;

use glam::DVec3;
use hylith_harness::{Harness, Profile};
use hylith_protocol::packets::*;
use hylith_voxel::{BlockPos, ChunkPos};
use hylith_world::{Chunks, LoadedColumn};
use serde_json::json;

use crate::{console, flat, leave};

/// The ticks that a view of radius 6 takes to arrive.
fn ticks_to_stream(from: Ipv4Addr) -> usize {
    let mut server = flat();
    let mut profile = Profile::named("Ada");
    profile.view_radius = 6;
    let ada = server.connect(profile, from.into()).unwrap();
    let (mut ticks, mut distances) = (0, Vec::new());
    server.tick_until(|server| {
        assert!(server[ada].received::<SetChunk>().len() <= 40);
        distances.extend(server[ada].received::<SetColumn>().iter().map(|column| column.x.pow(2) + column.z.pow(2)));
        server[ada].forget();
        ticks += 1;
        distances.len() == 113
    });
    assert!(distances.is_sorted() && distances[112] == 36);
    ticks
}

#[test]
fn columns_come_nearest_first_and_paced_by_distance_to_the_client() {
    assert!((29..36).contains(&ticks_to_stream(Ipv4Addr::LOCALHOST)));
    assert!((88..96).contains(&ticks_to_stream(Ipv4Addr::new(192, 0, 2, 1))));
}

#[test]
fn the_view_follows_the_player_and_unused_columns_are_unloaded() {
    let mut server = flat();
    let ada = server.join("Ada");
    server[ada].move_to(DVec3::new(-1000.0, 1.0, 1000.0));
    server.tick(10);
    let middle = ChunkPos::new(-32, 31);
    assert_eq!(server[ada].columns().len(), 13);
    assert!(server[ada].columns().all(|pos| pos.distance_squared(middle) <= 4));
    assert_eq!(server[ada].block(BlockPos::new(-1000, 0, 1000)), Some("Soil_Grass"));
    assert_eq!(server.world().resource::<Chunks>().loaded_count(), 26);
    server.tick(330);
    assert_eq!(server.world().resource::<Chunks>().loaded_count(), 13);
    leave(&mut server, ada);
    server.tick(240);
    let world = server.world();
    assert_eq!((world.resource::<Chunks>().loaded_count(), world.query::<&LoadedColumn>().iter(world).count()), (0, 0));
}

#[test]
fn pacing_over_a_border_sends_nothing_twice() {
    let mut server = flat();
    let ada = server.join("Ada");
    for x in [-1.0, 1.0].repeat(4) {
        server[ada].move_to(DVec3::new(x, 1.0, 0.5));
        server.tick(5);
    }
    assert_eq!((server[ada].received::<SetColumn>().len(), server[ada].received::<UnloadChunks>().len()), (18, 0));
}

#[test]
fn the_radius_is_capped_by_the_config() {
    let mut server = Harness::minimal().flat().file("config.json", json!({"MaxViewRadius": 3})).start();
    let ada = server.join("Ada");
    assert_eq!(server[ada].received::<ViewRadius>()[0].value, 96);
    for (value, columns) in [(i32::MAX, 29), (i32::MIN, 29)] {
        server[ada].send(ViewRadius { value });
        server.tick(20);
        assert_eq!(server[ada].columns().len(), columns);
    }
}

#[test]
fn a_name_that_no_pack_defines_is_announced_before_its_chunk_and_survives_a_save() {
    let pack = |builder: hylith_harness::HarnessBuilder| {
        let builder =
            builder.file("mods/odd/manifest.json", json!({"Group": "Test", "Name": "Odd", "Version": "1.0.0"}));
        builder.file("mods/odd/Server/Item/Items/Odd_Block.json", json!({"BlockType": {"Material": "Solid"}}))
    };
    let (pos, beside) = (BlockPos::new(900, 1, 0), "setblock 901 1 0 Rock_Stone");
    let mut server = pack(Harness::minimal().flat().operator("Ada")).start();
    console(&mut server, "setblock 900 1 0 Odd_Block");
    let builder = server.stop().1;
    std::fs::remove_dir_all(builder.dir().join("mods")).unwrap();

    let mut server = builder.start();
    let ada = server.join("Ada");
    server[ada].say("/tp 900 2 0");
    server.tick_until(|server| server[ada].column(pos.chunk()).is_some());
    let position = |name| server[ada].packets().iter().rposition(|packet| packet.info().name == name).unwrap();
    assert!(position("UpdateBlockTypes") < position("UnloadChunks"), "nothing on Chunks may overtake the announcement");
    assert_eq!(server[ada].block(pos), Some("Odd_Block"));
    console(&mut server, beside);

    let mut server = pack(server.stop().1).start();
    let ada = server.join("Ada");
    assert_eq!(server[ada].block(pos), Some("Odd_Block"));
    assert!(server[ada].received::<UpdateBlockTypes>().is_empty());
}

#[test]
fn a_latecomer_gets_every_edit_though_the_frames_were_dropped_meanwhile() {
    let mut server = flat();
    let ada = server.join("Ada");
    let places = [3, 4, 5].map(|x| BlockPos::new(x, 7, 3));
    let place =
        |server: &mut Harness, BlockPos { x, y, z }| server.console(&format!("setblock {x} {y} {z} Rock_Stone"));
    place(&mut server, places[0]);
    server.tick(500);
    place(&mut server, places[1]);
    server.tick(1);
    // Asking for the frames has them rebuilt, and the last edit comes after the worker's snapshot.
    assert!(server.world().resource_mut::<Chunks>().frames(ChunkPos::new(0, 0)).is_none());
    place(&mut server, places[2]);
    let bob = server.join("Bob");
    server.tick(10);
    for player in [ada, bob] {
        assert_eq!(places.map(|pos| server[player].block(pos)), [Some("Rock_Stone"); 3]);
        assert_eq!(server[player].columns().len(), 13);
    }
}
