use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hylith_content::{Content, ContentNames};
use hylith_spawn_sim::{Error, Movement, Position, explain};
use hylith_storage::{UniverseDir, WorldDir};
use hylith_voxel::ChunkPos;
use hylith_worldgen::{Generator, Terrain};
use serde_json::{Value, json};

use crate::{PLAINS, assert_says, explained, merged, obstacle, pack, rule, run, simulated, write};

/// Every file and folder, with its bytes.
pub(crate) fn snapshot(dir: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = walkdir::WalkDir::new(dir).into_iter().map(|entry| entry.unwrap().into_path());
    paths.map(|path| (path.clone(), std::fs::read(path).ok())).collect()
}

/// A flat world of grass, whose config has no UUID and no seed.
fn flat(dir: &Path, more: Value) -> Option<PathBuf> {
    let layers =
        json!([{"To": 80, "BlockType": "Soil_Grass", "Environment": PLAINS}, {"From": 80, "Environment": PLAINS}]);
    let config = json!({"Version": 4, "WorldGen": {"Type": "Flat", "Layers": layers}});
    write(dir, "universe/worlds/default/config.json", &merged(config, more));
    Some(dir.join("universe/worlds/default"))
}

#[test]
fn a_stored_world_is_neither_changed_nor_locked_and_its_marker_is_found() {
    let (dir, mut setup) = pack(&[("NPC/Spawn/Markers/Ruin_Guard", json!({"Parent": "super"}))]);
    let content = Content::starter().unwrap();
    let terrain = Terrain::new(1, &content).unwrap();
    let is_ruin =
        |pos: &ChunkPos| terrain.entities(*pos).iter().any(|holder| holder.to_string().contains("Ruin_Guard"));
    let ruin = (0..2000).map(|x| ChunkPos::new(x, 1)).find(is_ruin).unwrap();
    setup.world = flat(dir.path(), json!({"WorldGen": {"Type": "Hytale"}}));
    let land = (0..25).map(|at| ChunkPos::new(ruin.x + at % 5 - 2, ruin.z + at / 5 - 2));
    let chunks: Vec<_> = land.map(|pos| (pos, hylith_worldgen::new_chunk(&terrain, pos).unwrap())).collect();
    let saved = WorldDir::open(setup.world.as_ref().unwrap()).unwrap().chunks().save(&chunks, &ContentNames(&content));
    assert!(saved.iter().all(Result::is_ok));
    let _server = UniverseDir::open(dir.path().join("universe")).unwrap();
    let before = snapshot(dir.path());

    let report = explained(&setup, "Ruin_Guard");
    assert_eq!(report["verdict"], "spawns");
    assert_says(&report["setting"]["notes"], "the stored marker");
    assert_says(&report["setting"]["notes"], "The game made this world");
    assert!(!report["setting"]["notes"].to_string().contains("was placed"));
    // It is long enough for an automatic save.
    let mut run = run(Some("Ruin_Guard"), 0.11);
    (run.step, run.movement) = (1.0, Movement::Stroll);
    assert!(simulated(&setup, &run)["populations"][0]["spawned"].as_u64() >= Some(1));
    assert!(snapshot(dir.path()) == before);

    setup.position = Some(Position { x: -9000.0, y: None, z: 0.0 });
    assert!(matches!(explain(&setup, "Hare"), Err(Error::WrongCall(text)) if text.contains("not stored")));
}

#[test]
fn the_worlds_switches_and_clock_hold() {
    let (dir, mut setup) = pack(&[("NPC/Spawn/World/Hares", rule("Hare", PLAINS, json!({"DayTimeRange": [6, 18]})))]);
    setup.world = flat(dir.path(), json!({"GameTime": "0001-01-01T12:00:00Z"}));
    let report = explained(&setup, "Hare");
    assert_eq!(report["verdict"], "spawns", "{report:#}");

    flat(dir.path(), json!({"GameTime": "0001-01-01T23:00:00Z"}));
    assert_eq!(obstacle(&explained(&setup, "Hare")), "DayTimeRange");
    flat(dir.path(), json!({"IsSpawningNPC": false}));
    assert_eq!(obstacle(&explained(&setup, "Hare")), "IsSpawningNPC");
    assert_says(&simulated(&setup, &run(None, 0.01))["rules"][0]["reason"], "IsSpawningNPC");

    flat(dir.path(), json!({"IsTicking": false}));
    let report = explained(&setup, "Hare");
    assert_eq!(report["verdict"], "blocked");
    assert_says(&report["notes"], "IsTicking");
    assert_says(&simulated(&setup, &run(None, 0.01))["rules"][0]["reason"], "IsTicking");
}
