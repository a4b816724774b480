use std::fs;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hylith_care::{CareError, ChunkArea, Pregen, verify};
use hylith_content::{Content, ContentNames};
use hylith_storage::{UniverseDir, WorldDir};
use hylith_voxel::ChunkPos;
use hylith_worldgen::{Generator, Terrain};
use serde_json::json;

use crate::{world, write};

#[test]
fn the_area_is_filled_with_the_generators_land_and_a_second_run_goes_on() {
    let (dir, content) = (tempfile::tempdir().unwrap(), Content::starter().unwrap());
    let world = world(dir.path(), json!({"Plugin": hylith_worldgen::new_world_config().1}));
    let (pregen, center) = (Pregen::open(&world, &content).unwrap(), ChunkPos::new(-1, 30));
    assert_eq!(pregen.run(ChunkArea::around(center, 1).unwrap(), |_| {}).unwrap().generated, 9);
    let (area, done) = (ChunkArea::around(center, 5).unwrap(), AtomicU64::new(0));
    let report = pregen.run(area, |more| _ = done.fetch_add(more, Relaxed)).unwrap();
    assert_eq!((report.generated, report.skipped, done.into_inner(), area.chunks()), (112, 9, 121, 121));

    let (store, names) = (WorldDir::open(&world).unwrap().chunks(), ContentNames(&content));
    let mut wanted: Vec<_> = (-6..=4).flat_map(|x| (25..=35).map(move |z| ChunkPos::new(x, z))).collect();
    wanted.sort();
    assert_eq!(store.positions().unwrap(), wanted);
    let (stored, made) =
        (store.load(center, &names).unwrap().unwrap(), Terrain::new(7, &content).unwrap().generate(center));
    assert!((0..320).map(|y| center.block(3, y, 4)).all(|at| stored.column.block(at) == made.block(at)));
}

#[test]
fn damaged_chunks_and_files_are_left_alone() {
    let (dir, content) = (tempfile::tempdir().unwrap(), Content::starter().unwrap());
    let region = json!({"PregenerateRegion": {"Min": {"X": -1, "Y": 0}, "Max": {"X": 32, "Y": 31}}});
    let world = world(dir.path(), json!({"ChunkConfig": region}));
    Pregen::open(&world, &content).unwrap().run(ChunkArea::around(ChunkPos::new(0, 0), 0).unwrap(), |_| {}).unwrap();
    let mut bytes = fs::read(world.join("chunks/0.0.region.bin")).unwrap();
    bytes[4128 + 30] ^= 0xff;
    write(&world, "chunks/0.0.region.bin", &bytes);
    write(&world, "chunks/-1.0.region.bin", [7; 5000]);

    let pregen = Pregen::open(&world, &content).unwrap();
    let report = pregen.run(pregen.configured_area().unwrap(), |_| {}).unwrap();
    assert_eq!((report.generated, report.skipped, report.damaged.len()), (1, 2, 1));
    assert!(fs::read(world.join("chunks/0.0.region.bin")).unwrap()[4128..].starts_with(&bytes[4128..]));
    assert_eq!(fs::read(world.join("chunks/-1.0.region.bin")).unwrap(), [7; 5000]);
    assert_eq!(verify(&world).unwrap().damaged.len(), 2);
}

#[test]
fn worlds_and_areas_that_cannot_be_generated_are_refused() {
    let (dir, content) = (tempfile::tempdir().unwrap(), Content::starter().unwrap());
    let area = ChunkArea::around(ChunkPos::new(0, 0), 0).unwrap();
    let refusal = |keys| {
        let run = Pregen::open(&world(dir.path(), keys), &content).and_then(|pregen| pregen.run(area, |_| {}));
        run.unwrap_err().to_string()
    };
    assert!(refusal(json!({"Seed": null})).contains("no \"Seed\""));
    assert!(refusal(json!({"WorldGen": {"Type": "Hytale"}})).contains("does not have the generator"));
    assert!(refusal(json!({"ChunkStorage": {"Type": "Empty"}})).contains("keeps no chunks"));
    assert!(matches!(
        Pregen::open(&world(dir.path(), json!({})), &content).unwrap().configured_area(),
        Err(CareError::Area(_))
    ));
    let _running = UniverseDir::open(dir.path().join("universe")).unwrap();
    assert!(refusal(json!({})).contains("in use"));
    for (x, radius) in [(0, 4097), (0, u32::MAX), (i32::MAX, 1), (i32::MIN, 0)] {
        assert!(matches!(ChunkArea::around(ChunkPos::new(x, 0), radius), Err(CareError::Area(_))));
    }
}

#[test]
fn a_ruins_markers_are_stored_with_its_chunk() {
    let (dir, content) = (tempfile::tempdir().unwrap(), Content::starter().unwrap());
    let world = world(dir.path(), json!({"Plugin": hylith_worldgen::new_world_config().1}));
    let terrain = Terrain::new(7, &content).unwrap();
    let ruin = (0..2000).map(|x| ChunkPos::new(x, 1)).find(|&pos| !terrain.entities(pos).is_empty()).unwrap();
    Pregen::open(&world, &content).unwrap().run(ChunkArea::around(ruin, 0).unwrap(), |_| {}).unwrap();
    let stored = WorldDir::open(&world).unwrap().chunks().load(ruin, &ContentNames(&content)).unwrap().unwrap();
    assert_eq!(stored.extras.contents().unwrap().entities, terrain.entities(ruin));
}
