//! Placing and pasting prefabs.

use std::collections::BTreeSet;
use std::io::Write;

use bson::doc;
use hylith_voxel::{BlockPos, ChunkPos, Filler, Rotation};
use hylith_worldgen::Generator;
use serde_json::{Value, json};

use crate::support::{GROUND, Setup};

/// A flat world with `prefab` on the ground at every x and z that are multiples of 64.
fn scattered(prefab: &str, keys: Value) -> Setup {
    Setup::flat(json!({"Prefabs": {"Entries": [entry(prefab, keys)]}}))
}

fn entry(prefab: &str, keys: Value) -> Value {
    let mut pattern = json!({"GridGenerator": {"Scale": 0.015625, "Jitter": 0}, "Rotations": ["ROTATION_0"]});
    pattern.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    json!({"Prefab": prefab, "Pattern": pattern})
}

fn block(x: i32, y: i32, z: i32, name: &str) -> Value {
    json!({"x": x, "y": y, "z": z, "name": name})
}

fn spawner(x: i32, y: i32, z: i32, settings: Value) -> Value {
    let mut block = block(x, y, z, "Prefab_Spawner_Block");
    block["components"] = json!({"Components": {"PrefabSpawner": settings}});
    block
}

fn marker(x: f64, y: f64, z: f64) -> Value {
    let transform = json!({"Position": {"X": x, "Y": y, "Z": z}, "Rotation": {"Yaw": 0.0}});
    json!({"Components": {"Transform": transform, "SpawnMarkerComponent": {"SpawnMarker": "Guard"}}})
}

#[test]
fn a_turned_prefab_brings_its_blocks_fluids_block_entities_and_entities_across_chunks() {
    let setup = scattered("Hut", json!({"Rotations": ["ROTATION_90"]}));
    let blocks = json!([
        {"x": 13, "y": 6, "z": 10, "name": "Furniture_Ancient_Door", "rotation": 1, "filler": 1, "support": 15},
        {"x": 10, "y": 6, "z": 12, "name": "Furniture_Village_Chest_Small", "components": {"Components": {"Label": {"Text": "Own"}}}},
        block(10, 6, 13, "Furniture_Village_Chest_Small"),
        block(10, 5, 10, "Empty"),
    ]);
    let fluids = json!([{"x": 10, "y": 4, "z": 10, "name": "Water", "level": 3}]);
    let entities = json!([marker(12.25, 6.0, 10.5)]);
    setup.prefab(
        "Hut",
        json!({"anchorX": 10, "anchorY": 5, "anchorZ": 10, "blocks": blocks, "fluids": fluids, "entities": entities}),
    );
    let world = setup.load();

    let (own, north) = (world.chunk(0, 0), world.chunk(0, -1));
    assert_eq!(world.stack(0, 0), "Rock_Stone 61, Water 62");
    assert_eq!(own.column.fluid(BlockPos::new(0, 62, 0)).level, 3);
    let at = BlockPos::new(0, GROUND + 1, -3);
    let door = north.column.block(at);
    assert_eq!(
        (&*world.content.block(door.id).name, door.rotation),
        ("Furniture_Ancient_Door", Rotation::new(2, 0, 0))
    );
    assert_eq!(
        (door.filler, north.column.section(2).support(at.cell())),
        (Filler::from_offset([0, 0, -1].into()).unwrap(), 15)
    );

    let chests: Vec<_> = own.block_entities.iter().collect();
    assert_eq!(chests[0], (&BlockPos::new(2, 64, 0), &doc! {"Components": {"Label": {"Text": "Own"}}}));
    assert_eq!((chests.len(), chests[1].0), (2, &BlockPos::new(3, 64, 0)));

    assert_eq!((own.entities.len(), north.entities.len()), (0, 1));
    let components = north.entities[0].get_document("Components").unwrap();
    let transform = components.get_document("Transform").unwrap();
    assert_eq!(transform.get_document("Position").unwrap(), &doc! {"X": 0.5, "Y": 64.0, "Z": -1.25});
    assert_eq!(transform.get_document("Rotation").unwrap().get_f64("Yaw").unwrap(), std::f64::consts::FRAC_PI_2);
    assert!(components.get_document("FromWorldGen").unwrap().get_i32("WorldGenId").is_ok());
    let other_copy = &world.chunk(2, -1).entities[0];
    assert_ne!(components.get("UUID").unwrap(), other_copy.get_document("Components").unwrap().get("UUID").unwrap());
}

#[test]
fn a_mask_decides_what_is_replaced_and_only_a_submerged_prefab_is_flooded() {
    let mask = json!({"Default": ["Empty"], "Specific": [{"Block": ["Rock_Marble"], "Rule": ["*"]}]});
    let blocks =
        json!([block(0, -1, 0, "Rock_Marble"), block(0, 0, 0, "Rock_Basalt"), block(0, 1, 0, "Plant_Seaweed_Grass")]);
    for (is_submerged, plant) in [(false, "Plant_Seaweed_Grass"), (true, "Plant_Seaweed_Grass+Water_Source")] {
        let entries = [entry("Reef", json!({"Mask": mask, "Submerge": is_submerged}))];
        let setup =
            Setup::flat(json!({"Prefabs": {"Entries": entries}, "Water": {"Fluid": "Water_Source", "Height": 66}}));
        setup.prefab("Reef", json!({"blocks": blocks}));
        assert_eq!(
            setup.load().stack(0, 0),
            format!("Rock_Stone 61, Rock_Marble 62, Rock_Stone 63, {plant} 64, Water_Source 66")
        );
    }
}

#[test]
fn the_tests_of_a_place_keep_a_prefab_away() {
    let cases = [
        (json!({"Parent": "Rock_Stone", "Displacement": 2}), Some(GROUND + 3)),
        (json!({"Parent": "Soil_Grass"}), None),
        (json!({"HeightThreshold": {"Positions": [60, 61], "Values": [1, 0]}}), None),
        (json!({"HeightThreshold": {"Positions": [40, 41], "Values": [1, 0]}, "DeepSearch": true}), Some(1)),
        (
            json!({"HeightThreshold": {"Positions": [9, 10, 40, 41], "Values": [0, 1, 1, 0]}, "DeepSearch": true}),
            Some(41),
        ),
        (json!({"NoiseMask": {"NoiseType": "CONSTANT", "Threshold": 0.5}}), None),
        (json!({"OnWater": true}), None),
        (json!({"Displacement": 9, "FitHeightmap": true}), Some(GROUND + 1)),
        (json!({"Displacement": 2, "BaseChecks": [{"PrefabSize": 10}]}), Some(GROUND + 3)),
        (json!({"Displacement": 3, "BaseChecks": [{"PrefabSize": 10}]}), None),
    ];
    for (keys, height) in cases {
        let setup = scattered("Post", keys.clone());
        setup.prefab("Post", json!({"blocks": [block(0, 1, 0, "Rock_Marble"), block(12, 0, 0, "Rock_Stone")]}));
        let world = setup.load();
        let column = world.chunk(0, 0).column;
        let found =
            (0..320).find(|&y| world.content.block(column.block_id(BlockPos::new(0, y, 0))).name == "Rock_Marble");
        assert_eq!(found, height, "{keys}");
    }
}

#[test]
fn a_higher_category_pushes_a_lower_one_away() {
    let entries = [entry("High", json!({"Category": "Building"})), entry("Low", json!({}))];
    let setup = Setup::flat(json!({"Prefabs": {"Entries": entries}}));
    setup.file("PrefabCategories.json", json!({"Building": 5}));
    setup.prefab("High", json!({"blocks": [block(0, 1, 0, "Rock_Marble")]}));
    setup.prefab("Low", json!({"blocks": [block(0, 1, 0, "Rock_Basalt"), block(0, 2, 0, "Rock_Basalt")]}));
    assert_eq!(setup.load().stack(0, 0), "Rock_Stone 63, Rock_Marble 64");
}

#[test]
fn about_the_stated_share_of_cells_with_a_chance_is_written() {
    let setup = scattered("Field", json!({}));
    let blocks: Vec<Value> = (0..1024).map(|index| block(index % 32, 1, index / 32, "30%Rock_Marble")).collect();
    setup.prefab("Field", json!({"blocks": blocks}));
    let world = setup.load();
    let (marble, column) = (world.content.block_id("Rock_Marble").unwrap(), world.chunk(0, 0).column);
    let count = column.section(2).block_counts().find(|&(id, _)| id == marble).unwrap().1;
    assert!((260..355).contains(&count), "{count}");
}

#[test]
fn children_are_turned_weighed_and_agree_between_chunks() {
    let setup = scattered("Village", json!({}));
    let mut turned =
        spawner(20, 1, 0, json!({"PrefabPath": "Houses.*", "PrefabWeights": {"Weights": {"Old.Ruin": 0}}}));
    turned["rotation"] = 1.into();
    setup.prefab("Village", json!({"blocks": [spawner(-9, 1, -9, json!({"PrefabPath": "Houses.*"})), turned]}));
    for (path, name) in
        [("Houses/Marble", "Rock_Marble"), ("Houses/Basalt", "Rock_Basalt"), ("Houses/Old/Ruin", "Rock_Shale")]
    {
        setup.prefab(path, json!({"blocks": [block(0, 1, 1, name), block(0, 1, 15, name)]}));
    }
    let (world, mut seen) = (setup.load(), BTreeSet::new());
    for x in (0..10).map(|village| village * 64) {
        let house = world.block(x + 21, GROUND + 2, 0);
        assert_eq!([world.block(x + 35, GROUND + 2, 0), world.block(x + 20, GROUND + 1, 0)], [house, "Empty"]);
        seen.insert(house);
    }
    assert_eq!(Vec::from_iter(seen), ["Rock_Basalt", "Rock_Marble"]);
}

#[test]
fn a_prefab_that_is_its_own_child_ends_after_ten_generations() {
    let setup = scattered("Tower", json!({}));
    setup.prefab(
        "Tower",
        json!({"blocks": [block(0, 1, 0, "Rock_Marble"), spawner(0, 2, 0, json!({"PrefabPath": "Tower"}))]}),
    );
    assert_eq!(setup.load().stack(0, 0).matches("Rock_Marble").count(), 11);
}

#[test]
fn a_zips_prefabs_are_taken_in_the_reverse_of_its_order_and_a_folders_by_name() {
    let files = [("B", "Rock_Basalt"), ("Sub/C", "Rock_Shale"), ("A", "Rock_Marble")];
    let choices = |setup: &Setup| {
        let world = setup.load();
        (0..12).map(|step| world.block(step * 64, GROUND + 1, 0).to_owned()).collect::<Vec<_>>()
    };
    let (mut zipped, folder) = (scattered("Set.*", json!({})), tempfile::tempdir().unwrap());
    let mut zip = zip::ZipWriter::new(std::fs::File::create(folder.path().join("set.zip")).unwrap());
    let prefabs = files.map(|(path, name)| {
        (format!("Server/Prefabs/Set/{path}.prefab.json"), json!({"blocks": [block(0, 1, 0, name)]}))
    });
    for (path, json) in prefabs.into_iter().chain([("manifest.json".into(), json!({"Group": "Test", "Name": "Set"}))]) {
        zip.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(json.to_string().as_bytes()).unwrap();
    }
    zip.finish().unwrap();
    zipped.options.packs.push(folder.path().join("set.zip"));

    let unpacked = scattered("Set.*", json!({}));
    for (path, (_, name)) in ["Set/1", "Set/2", "Set/3"].into_iter().zip(files.into_iter().rev()) {
        unpacked.prefab(path, json!({"blocks": [block(0, 1, 0, name)]}));
    }
    assert_eq!(choices(&zipped), choices(&unpacked));
    assert_eq!(BTreeSet::from_iter(choices(&zipped)).len(), 3);
}

#[test]
fn a_missing_prefab_is_reported_once_and_left_out() {
    let entries = [entry("Gone.*", json!({})), entry("Gone.*", json!({})), entry("Parent", json!({}))];
    let setup = Setup::flat(json!({"Prefabs": {"Entries": entries}}));
    setup.prefab(
        "Parent",
        json!({"blocks": [block(0, 1, 0, "Rock_Marble"), spawner(0, 2, 0, json!({"PrefabPath": "Lost"}))]}),
    );
    let world = setup.load();
    let messages = [world.findings.to_vec(), world.generator.examine()].concat();
    let messages: Vec<_> =
        messages.iter().map(|finding| (finding.code, finding.message.split('`').nth(1).unwrap())).collect();
    assert_eq!(messages, [("missing-prefab", "Gone.*"), ("missing-prefab", "Lost")]);
    assert_eq!(world.stack(0, 0), "Rock_Stone 63, Rock_Marble 64");
}

#[test]
fn a_broken_prefab_fails_the_chunks_that_need_it_and_is_found_by_examining() {
    let setup = scattered("Broken", json!({}));
    setup.prefab("Broken", json!({"blocks": [{"x": 0}]}));
    let world = setup.load();
    let error = world.generator.try_generate(ChunkPos::new(0, 0)).unwrap_err().to_string();
    assert!(error.contains("Broken.prefab.json") && error.contains("missing field `y`"), "{error}");
    assert_eq!(world.generator.examine().iter().map(|finding| finding.code).collect::<Vec<_>>(), ["bad-prefab"]);
}

#[test]
fn a_unique_prefab_occurs_once_keeps_others_away_and_gives_the_spawn_point() {
    let setup = scattered("Post", json!({"ExclusionRadius": 70}));
    let config = json!({"Anchor": [10, 20], "MaxDistance": 0, "IsSpawn": true, "SpawnOffset": [2, 1, 0], "Rotations": ["ROTATION_90"]});
    let unique = json!({"Entries": [{"Name": "Shrine", "Prefab": "Shrine", "Config": config}]});
    setup.file("Zones/Flat/Zone.json", json!({"BiomeGenerator": {"GridGenerator": {}}, "UniquePrefabs": unique}));
    setup.prefab("Post", json!({"blocks": [block(0, 1, 0, "Rock_Basalt")]}));
    setup.prefab("Shrine", json!({"blocks": [block(1, 1, 0, "Rock_Marble")]}));
    let world = setup.load();
    assert_eq!(
        [(10, 19), (64, 0), (128, 0)].map(|(x, z)| world.block(x, GROUND + 1, z)),
        ["Rock_Marble", "Empty", "Rock_Basalt"]
    );
    let [spawn] = world.generator.spawn_points()[..] else { panic!() };
    assert_eq!((spawn.position.to_array(), spawn.rotation.yaw), ([10.5, 64.0, 18.5], std::f32::consts::FRAC_PI_2));
}

#[test]
fn caves_have_prefab_nodes_and_prefabs_on_their_floors() {
    let setup = Setup::flat(json!({}));
    let decoration = json!({"Prefab": "Cairn", "Config": {"Iterations": 60, "Placement": "FLOOR", "Displacement": 1}});
    let hall = json!({"Type": "ELLIPSOID", "Radius": 3, "Prefabs": {"Entries": [decoration]}});
    let room = json!({"Type": "PREFAB", "Prefab": "Room", "Environment": "Env_Zone1_Caves"});
    let entry = json!({"Type": "EMPTY_LINE", "Children": [{"Node": hall}, {"Node": room, "Offset": [9, 0, 0], "Rotation": 90}]});
    let cave =
        json!({"Name": "Test", "EntryPoints": {"Scale": 0.03125, "Jitter": 0}, "FixedEntryHeight": 30, "Entry": entry});
    setup.file("Zones/Flat/Cave/Caves.json", json!({"Types": [cave]}));
    setup.prefab("Cairn", json!({"blocks": [block(0, 0, 0, "Rock_Marble")]}));
    setup.prefab("Room", json!({"blocks": [block(0, 0, 2, "Empty"), block(0, 1, 2, "Rock_Basalt")]}));
    let world = setup.load();
    assert_eq!(world.stack(11, 0), "Rock_Stone 29, air 30, Rock_Basalt 31, Rock_Stone 63");
    let with_cairn = "Rock_Stone 27, Rock_Marble 28, air 32, Rock_Stone 63";
    assert!([(1, 0), (-1, 0), (0, 1), (0, -1)].iter().any(|&(x, z)| world.stack(x, z) == with_cairn));
}
