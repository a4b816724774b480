//! Layers, covers, water and caves, on flat ground where the result can be worked out by hand.

use hylith_voxel::BlockPos;
use hylith_worldgen::Generator;
use serde_json::{Value, json};

use crate::support::{GROUND, Setup};

fn stack(keys: Value) -> String {
    Setup::flat(keys).load().stack(5, 5)
}

/// Adds a cave type whose entries lie at every x and z that are multiples of 32.
fn with_cave(biome: Value, mut cave: Value) -> Setup {
    let setup = Setup::flat(biome);
    (cave["Name"], cave["EntryPoints"]) = ("Test".into(), json!({"Scale": 0.03125, "Jitter": 0}));
    setup.file("Zones/Flat/Cave/Caves.json", json!({"Types": [cave]}));
    setup
}

#[test]
fn a_static_layers_last_run_goes_on_to_its_bottom_and_never_fills_air() {
    let layers = json!([
        {"Min": 50, "Max": 66, "Blocks": ["Rock_Marble:4", "Rock_Shale:2", "Rock_Ice:0"]},
        {"Min": 10, "Max": [20, 23], "Blocks": "Rock_Basalt"},
    ]);
    assert_eq!(
        stack(json!({"Layers": {"Default": "Rock_Stone", "Static": layers}})),
        "Rock_Stone 9, Rock_Basalt 20, Rock_Stone 49, Rock_Shale 61, Rock_Marble 63"
    );
}

#[test]
fn a_static_layer_that_reaches_its_bottom_ends_all_later_ones() {
    let layers =
        json!([{"Min": 50, "Max": 53, "Blocks": "Rock_Marble:9"}, {"Min": 0, "Max": 5, "Blocks": "Rock_Basalt"}]);
    assert_eq!(
        stack(json!({"Layers": {"Default": "Rock_Stone", "Static": layers}})),
        "Rock_Stone 49, Rock_Marble 52, Rock_Stone 63"
    );
}

#[test]
fn soil_and_covers_lie_on_each_surface_and_rise_with_an_offset() {
    let keys = json!({
        "TerrainHeightThreshold": {"Positions": [20, 21, 29, 30, 31, 32], "Values": [1, 0, 0, 1, 1, 0]},
        "Layers": {"Default": "Rock_Stone", "Dynamic": [{"Offset": 1, "Blocks": "Soil_Snow"}, {"Blocks": "Soil_Dirt:3"}]},
        "Covers": [
            {"Type": "Soil_Gravel", "Offset": -1, "HeightThreshold": {"Positions": [25, 26], "Values": [1, 0]}},
            {"Type": "Plant_Grass_Lush", "Parent": "Soil_Snow"},
        ],
    });
    assert_eq!(
        stack(keys),
        "Rock_Stone 17, Soil_Dirt 20, Soil_Gravel 21, air 29, Soil_Dirt 31, Soil_Snow 32, Plant_Grass_Lush 33"
    );
}

#[test]
fn water_fills_plants_and_leaves_caves_dry_and_ice_replaces_ground() {
    let biome = json!({
        "Covers": [{"Type": "Plant_Seaweed_Grass"}, {"Type": "Plant_Reeds_Water", "OnWater": true, "Parent": {"Fluid": "Water_Source"}}],
        "Water": {"Entries": [{"Fluid": "Water_Source", "Max": 70}, {"Block": "Rock_Ice", "Min": 62, "Max": 62}]},
    });
    let cave = json!({"FixedEntryHeight": 30, "Pitch": 0, "Entry": {"Length": 4, "Radius": 2}});
    assert_eq!(
        with_cave(biome, cave).load().stack(0, 0),
        "Rock_Stone 28, air 35, Rock_Stone 61, Rock_Ice 62, Rock_Stone 63, Plant_Seaweed_Grass+Water_Source 64, \
         Water_Source 70, Plant_Reeds_Water 71"
    );
}

#[test]
fn a_cave_has_its_fluid_covers_and_environment_and_obeys_its_mask() {
    let biome =
        json!({"Layers": {"Default": "Rock_Stone", "Static": [{"Min": 33, "Max": 34, "Blocks": "Rock_Basalt"}]}});
    let covers =
        json!([{"Type": "Soil_Mud"}, {"Type": "Rock_Crystal_Red_Large", "AnchorType": "CEILING", "Offset": 1}]);
    let cave = json!({
        "FixedEntryHeight": 30, "Pitch": 0, "Entry": {"Length": 4, "Radius": 2, "Cover": covers},
        "FluidLevel": {"Fluid": "Lava_Source", "Height": 30}, "Environment": "Env_Zone1_Caves",
        "BlockMask": {"Default": ["*", "!Rock_Basalt"]},
    });
    let setup = with_cave(biome, cave);
    let world = setup.load();
    assert_eq!(
        world.stack(0, 0),
        "Rock_Stone 27, Soil_Mud 28, Lava_Source 30, air 32, Rock_Basalt 33, air 34, Rock_Crystal_Red_Large 35, Rock_Stone 63"
    );
    let column = world.chunk(0, 0).column;
    let environment = |y| &*world.content.environment(column.environment(BlockPos::new(0, y, 0))).name;
    assert_eq!([27, 28, 33, 35].map(environment), ["Unknown", "Env_Zone1_Caves", "Unknown", "Env_Zone1_Caves"]);
}

#[test]
fn an_ore_ends_at_the_surface_and_takes_the_plant_above_it() {
    let ore = json!({"Pitch": 0, "Entry": {"Length": 9, "Radius": 2, "Filling": "Ore_Iron_Stone"}});
    let setup = with_cave(json!({"Covers": {"Type": "Plant_Grass_Lush"}}), ore);
    assert_eq!(setup.load().stack(0, 0), "Rock_Stone 61, Ore_Iron_Stone 64");
}

#[test]
fn only_fluid_that_can_flow_is_flagged_for_a_tick() {
    let biome = json!({"Water": {"Fluid": "Water_Source", "Height": 70}});
    let setup = with_cave(biome, json!({"Pitch": 0, "Entry": {"Length": 9, "Radius": 1}}));
    let column = setup.load().chunk(0, 0).column;
    let flagged: Vec<_> = column.sections().iter().flat_map(|section| section.ticking_cells()).collect();
    assert_eq!(flagged, [BlockPos::new(0, GROUND + 1, 0).cell()]);
}

#[test]
fn ice_keeps_the_water_that_it_replaces_until_its_first_tick() {
    let entries = json!([{"Fluid": "Water_Source", "Max": 66}, {"Block": "Rock_Ice", "Min": 66, "Max": 66}]);
    let world = Setup::flat(json!({"Water": {"Entries": entries}})).load();
    assert_eq!(world.stack(0, 0), "Rock_Stone 63, Water_Source 65, Rock_Ice+Water_Source 66");
    assert_eq!(world.chunk(0, 0).column.section(2).ticking_cells().count(), 1024);
}

#[test]
fn without_a_unique_prefab_players_start_on_the_ground() {
    let world = Setup::flat(json!({})).load();
    assert_eq!(world.generator.spawn_point().to_array(), [16.5, 64.0, 16.5]);
}
