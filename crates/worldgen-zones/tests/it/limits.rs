//! Files that ask for endless work are refused.

use hylith_voxel::ChunkPos;
use hylith_worldgen::Generator;
use serde_json::{Value, json};

use crate::support::Setup;

fn with_cave(keys: Value) -> Setup {
    let (setup, mut cave) =
        (Setup::flat(json!({})), json!({"Name": "Test", "EntryPoints": {"Scale": 0.02}, "Entry": {}}));
    cave.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    setup.file("Zones/Flat/Cave/Caves.json", json!({"Types": [cave]}));
    setup
}

fn chunk_error(setup: &Setup) -> String {
    setup.load().generator.try_generate(ChunkPos::new(0, 0)).unwrap_err().to_string()
}

#[test]
fn cycles_of_references_are_refused() {
    let looped = json!({"File": "Loop"});
    let cases = [
        ("HeightmapNoise", looped.clone()),
        ("HeightmapNoise", json!({"Type": "INVERT", "Noise": looped})),
        ("HeightmapNoise", json!({"NoiseType": "CELL", "CellMode": "NOISE_LOOKUP", "NoiseLookup": looped})),
        ("TerrainHeightThreshold", json!({"Keys": [0], "Thresholds": [looped]})),
    ];
    for (key, content) in cases {
        let setup = Setup::flat(json!({key: looped}));
        setup.file("Loop.json", content);
        assert!(setup.error().message.contains("nested"), "{}", setup.error());
    }
    let setup = with_cave(json!({"Entry": looped}));
    setup.file("Loop.json", json!({"Children": {"Node": looped}}));
    assert!(setup.error().message.contains("nested"));
}

#[test]
fn references_that_double_at_each_step_are_refused() {
    type Level = fn(Value) -> Value;
    let cases: [(&str, Level, Value); 3] = [
        ("HeightmapNoise", |next| json!({"Type": "MIN", "Noise": [next, next]}), json!({"NoiseType": "SIMPLEX"})),
        (
            "HeightmapNoise",
            |next| json!({"Type": "INVERT", "Noise": next, "Gradient": {}}),
            json!({"NoiseType": "SIMPLEX"}),
        ),
        (
            "TerrainHeightThreshold",
            |next| json!({"Keys": [0, 1], "Thresholds": [next, next]}),
            json!({"Positions": 0, "Values": 1}),
        ),
    ];
    for (key, level, last) in cases {
        let setup = Setup::flat(json!({key: {"File": "L0"}}));
        for number in 0..35 {
            setup.file(&format!("L{number}.json"), level(json!({"File": format!("L{}", number + 1)})));
        }
        setup.file("L35.json", last);
        assert_eq!(setup.error().code, "limit");
    }
}

#[test]
fn huge_numbers_are_refused() {
    let octaves = Setup::flat(json!({"HeightmapNoise": {"NoiseType": "SIMPLEX", "Octaves": 1e9}}));
    assert_eq!(octaves.error().code, "out-of-range");
    let caves = [
        (json!({"Depth": 1e6}), "out-of-range"),
        (json!({"Entry": {"Radius": 1e9}}), "out-of-range"),
        (json!({"EntryPoints": {"Scale": 0}}), "out-of-range"),
        (json!({"EntryPoints": {"Scale": 10}, "MaximumSize": 4000}), "limit"),
    ];
    for (keys, code) in caves {
        assert_eq!(with_cave(keys).error().code, code);
    }
}

#[test]
fn a_cave_or_prefab_that_explodes_fails_its_chunk() {
    let setup = with_cave(json!({"Entry": "Fork", "Depth": 500}));
    setup.file("Zones/Flat/Cave/Fork.node.json", json!({"Children": {"Node": "Fork", "Repeat": 2}}));
    assert!(chunk_error(&setup).contains("the cave `Test` takes too much work"));

    let entry = json!({"Prefab": "Fork", "Pattern": {"GridGenerator": {"Scale": 0.03}}});
    let setup = Setup::flat(json!({"Prefabs": {"Entries": [entry]}}));
    let spawner = json!({"Components": {"PrefabSpawner": {"PrefabPath": "Fork"}}});
    let blocks: Vec<_> =
        (0..9).map(|x| json!({"x": x, "y": 0, "z": 0, "name": "Rock_Stone", "components": spawner})).collect();
    setup.prefab("Fork", json!({"blocks": blocks}));
    assert!(chunk_error(&setup).contains("the prefab `fork` takes too much work"));
}

#[test]
fn a_prefab_that_is_too_wide_for_its_grid_is_refused_before_any_place_is_tried() {
    let with_scale = |scale: f64, entries: usize| {
        let entry = json!({"Prefab": "Wide", "Pattern": {"GridGenerator": {"Scale": scale}}});
        let setup = Setup::flat(json!({"Prefabs": {"Entries": vec![entry; entries]}}));
        let blocks = [-2000, 2000].map(|x| json!({"x": x, "y": 0, "z": 0, "name": "Rock_Stone"}));
        setup.prefab("Wide", json!({"blocks": blocks}));
        setup
    };
    assert!(chunk_error(&with_scale(0.1, 1)).contains("the prefab `wide` is 4001 blocks wide"));
    assert!(chunk_error(&with_scale(0.031, 20)).contains("takes too much work"));
    assert!(with_scale(0.002, 1).load().generator.try_generate(ChunkPos::new(0, 0)).is_ok());
}

#[test]
fn the_deepest_cave_fits_a_workers_stack() {
    let setup = with_cave(json!({"Entry": "Step", "Depth": 500, "Pitch": 90, "FixedEntryHeight": 30}));
    setup.file("Zones/Flat/Cave/Step.node.json", json!({"Length": 1, "Children": {"Node": "Step", "YawAdd": 5}}));
    let world = setup.load();
    assert!(world.chunk(0, 0).column.section(0).block_counts().count() > 1);
    assert!(world.generator.try_generate(ChunkPos::new(i32::MAX, 0)).is_err());
}
