//! Worlds that go between Hylith and the game's server.

use glam::DVec3;
use hylith_harness::{Harness, HarnessBuilder};
use hylith_voxel::{BlockId, BlockPos, Cell, CellIndex, ChunkPos, PatchBuilder};
use hylith_world::Chunks;
use serde_json::{Value, json};

use crate::{console, without_generator};

const CONFIG: &str = "universe/worlds/default/config.json";

fn config(builder: &HarnessBuilder) -> Value {
    serde_json::from_slice(&std::fs::read(builder.dir().join(CONFIG)).unwrap()).unwrap()
}

fn terrain(world_gen: &str) -> Value {
    json!({"Version": 4, "Seed": 7, "WorldGen": {"Type": world_gen}, "Plugin": {"HylithTerrain": {"Version": 2}}})
}

/// Loads a column, and counts its blocks other than air.
fn blocks_in(server: &mut Harness, pos: ChunkPos) -> usize {
    server.world().resource_mut::<Chunks>().hold(pos);
    server.tick(2);
    let counts = server.world().resource::<Chunks>().block_counts(pos).unwrap();
    counts.into_iter().filter(|&(id, _)| id != BlockId::EMPTY).map(|(_, count)| count).sum()
}

#[test]
fn a_world_of_hyliths_terrain_stores_its_spawn_point_and_one_of_the_games_does_not() {
    let mut server = Harness::minimal().world_config(&terrain("Void")).start();
    let DVec3 { x, y, z } = server.world().resource::<hylith_world::Spawn>().for_player(uuid::Uuid::nil()).position;
    let provider = config(&server.stop().1)["SpawnProvider"].take();
    let stored = ["X", "Y", "Z"].map(|axis| provider["SpawnPoint"][axis].as_f64().unwrap());
    assert_eq!((provider["Id"].as_str(), stored), (Some("Global"), [x, y, z]));
    assert!(y > 60.0);

    let builder = Harness::minimal().world_config(&terrain("Hytale")).start().stop().1;
    assert_eq!(config(&builder).get("SpawnProvider"), None);
}

#[test]
fn empty_columns_of_the_void_generator_are_generated_anew_but_not_what_was_built_or_dug_out() {
    let [gap, built, dug] = [100, 101, 102].map(|x| ChunkPos::new(x, 0));
    let mut server = Harness::minimal().world_config(&terrain("Void")).start();
    assert!(blocks_in(&mut server, dug) > 0);
    for y in 0..10 {
        let mut patch = PatchBuilder::default();
        patch.set(CellIndex::at(0, 0, 0), hylith_voxel::CELLS, Cell::AIR);
        server.world().resource_mut::<Chunks>().patch(dug.section(y), &patch.finish()).unwrap();
    }

    // The game's server ignores `Plugin`, and runs `Void`.
    let mut void = terrain("Void");
    void["Plugin"] = json!({});
    let mut server = server.stop().1.world_config(&void).start();
    assert_eq!(blocks_in(&mut server, gap), 0);
    console(&mut server, &format!("setblock {} 70 0 Rock_Stone", built.x * 32));
    assert_eq!(blocks_in(&mut server, built), 1);

    let mut server = server.stop().1.world_config(&terrain("Hytale")).start();
    assert_eq!(blocks_in(&mut server, gap), 0, "in a world of the game's, an empty column is part of the land");
    let mut server = server.stop().1.world_config(&terrain("Void")).start();
    assert!(blocks_in(&mut server, gap) > 10_000);
    assert_eq!([built, dug].map(|pos| blocks_in(&mut server, pos)), [1, 0]);
}

/// A flat world in which the column at the origin is under six blocks of water.
fn sea(provider: Value) -> Harness {
    let config = json!({"Version": 4, "Seed": 1, "WorldGen": {"Type": "Flat"}, "SpawnProvider": provider});
    let mut server = Harness::minimal().world_config(&config).start();
    blocks_in(&mut server, ChunkPos::new(0, 0));
    let mut chunks = server.world().resource_mut::<Chunks>();
    let water = hylith_voxel::Fluid::new(chunks.content().fluid_id("Water_Source").unwrap(), 1);
    for cell in 0..6 * 1024 {
        chunks.set_fluid(BlockPos::new(cell % 32, 1 + cell / 1024, cell / 32 % 32), water).unwrap();
    }
    server
}

#[test]
fn a_spawn_point_that_is_worked_out_is_never_under_water() {
    let fitted =
        json!({"Id": "FitToHeightMap", "SpawnProvider": {"Id": "Global", "SpawnPoint": {"X": 9, "Y": -1, "Z": 9}}});
    let mut server = sea(fitted).restart();
    let ada = server.join("Ada");
    assert_eq!(server[ada].position(), Some(DVec3::new(9.0, 7.0, 9.0)));

    let mut server = without_generator(sea(Value::Null));
    let ada = server.join("Ada");
    assert_eq!(server[ada].position(), Some(DVec3::new(16.5, 7.0, 16.5)), "only the sea is stored");

    let mut server = sea(Value::Null);
    blocks_in(&mut server, ChunkPos::new(9, 0));
    let mut server = without_generator(server);
    let ada = server.join("Ada");
    assert_eq!(server[ada].position(), Some(DVec3::new(304.5, 1.0, 16.5)), "dry land wins over a nearer sea");
}

#[test]
fn a_player_whose_land_is_not_stored_is_told_where_they_were() {
    let mut server = crate::flat();
    server.join("Ada");
    console(&mut server, "tp Ada 5000 1 -70");
    server.tick(4);
    let builder = server.stop().1;
    std::fs::remove_file(builder.dir().join("universe/worlds/default/chunks/4.-1.region.bin")).unwrap();
    let mut config = config(&builder);
    config["WorldGen"] = json!({"Type": "Hytale"});
    let mut server = builder.world_config(&config).start();
    let ada = server.join("Ada");
    server.tick(2);
    assert_eq!(server[ada].position(), Some(DVec3::new(0.5, 1.0, 0.5)));
    assert!(server[ada].heard("The land at 5000 1 -70 is not stored"));
}
