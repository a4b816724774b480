//! The map, on a real server without sockets.

#![allow(clippy::unwrap_used, reason = "a failed test names its line")]

use std::collections::BTreeMap;

use hylith_harness::{Harness, MockPlayer, Profile};
use hylith_map::MapPlugin;
use hylith_protocol::packets::*;
use hylith_voxel::ChunkPos;
use hylith_world::Chunks;

fn server() -> Harness {
    Harness::minimal().flat().operator("Ada").plugin(MapPlugin::default()).start()
}

/// The pictures that a client has now.
fn pictures(player: &MockPlayer) -> BTreeMap<(i32, i32), MapImage> {
    let updates = player.received::<UpdateWorldMap>().into_iter().flat_map(|update| update.chunks.iter().flatten());
    let latest: BTreeMap<_, _> = updates.map(|chunk| ((chunk.chunk_x, chunk.chunk_z), chunk.image.clone())).collect();
    latest.into_iter().filter_map(|(pos, image)| Some((pos, image?))).collect()
}

/// The colour of a picture's first pixel, whose index must have four bits.
fn corner(image: &MapImage) -> [u8; 4] {
    assert_eq!((image.width, image.height, image.bits_per_index), (32, 32, 4));
    image.palette.as_ref().unwrap()[usize::from(image.packed_indices.as_ref().unwrap()[0] & 15)].to_be_bytes()
}

#[test]
fn the_map_has_loaded_and_stored_columns_follows_edits_and_generates_nothing() {
    let mut server = server();
    server.console("setblock 128 1 0 Soil_Sand");
    let mut server = server.restart();
    let ada = server.join("Ada");
    assert!(server[ada].received::<UpdateWorldMapSettings>()[0].enabled);
    let generated = server.world().resource::<Chunks>().stats().generated;
    server[ada].send(UpdateWorldMapVisible { visible: true });
    server.tick(60);
    let seen = pictures(&server[ada]);
    assert_eq!((seen.len(), server.world().resource::<Chunks>().stats().generated), (14, generated));
    assert!(server.world().resource::<Chunks>().column(ChunkPos::new(4, 0)).is_none());
    let ([red, green, blue, alpha], sand) = (corner(&seen[&(0, 0)]), corner(&seen[&(4, 0)]));
    assert!(green > red && red > blue && alpha == 255 && sand[0] > red, "grass is green, and sand is brighter");

    server[ada].forget();
    server.console("setblock 0 1 0 Water_Source");
    server.tick(10);
    let changed = pictures(&server[ada]);
    assert!(changed.len() == 1 && corner(&changed[&(0, 0)])[2] > blue);
    server.console("tp Ada 1000 1 0");
    server.tick(10);
    assert!(!pictures(&server[ada]).contains_key(&(0, 0)));
}

#[test]
fn markers_show_the_spawn_and_others_but_never_oneself() {
    let mut server = server();
    let (ada, _) = (server.join("Ada"), server.join("Bo"));
    server.tick(60);
    server.console("tp Bo 1000 1 0");
    server.tick(31);
    let (updates, bo) = (server[ada].received::<UpdateWorldMap>(), format!("Player-{}", Profile::named("Bo").uuid));
    let added: Vec<_> =
        updates.iter().flat_map(|update| update.added_markers.iter().flatten()).map(|one| &one.id).collect();
    let removed: Vec<_> = updates.iter().flat_map(|update| update.removed_markers.iter().flatten()).collect();
    assert_eq!((added, removed), (vec![&"Spawn".into(), &bo], vec![&bo]));
}

#[test]
fn a_click_on_the_map_teleports_only_a_permitted_player_in_creative_mode() {
    let mut server = server();
    for (name, mode, x) in
        [("Ada", GameMode::Adventure, 0.5), ("Bo", GameMode::Creative, 0.5), ("Ada", GameMode::Creative, 70.5)]
    {
        let player = server.connect(Profile::named(name), [192, 0, 2, 1].into()).unwrap();
        server.tick(20);
        let entity = server.world().resource::<hylith_world::Entities>().by_uuid(Profile::named(name).uuid).unwrap();
        hylith_play::set_game_mode(server.world(), entity, mode);
        server[player].send(TeleportToWorldMapPosition { x: 70, y: 0 });
        server.tick(5);
        assert_eq!(server[player].position().unwrap().x, x, "{name} in {mode:?}");
        server[player].send(TeleportToWorldMapMarker { id: "Spawn".into() });
        server.tick(5);
        assert_eq!(server[player].position().unwrap().x, 0.5);
    }
}
