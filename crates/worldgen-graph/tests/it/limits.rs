//! Hostile graphs are refused, and what is just within the limits runs on a worker's stack.

use hylith_voxel::ChunkPos;
use hylith_worldgen::Generator;
use hylith_worldgen_graph::{Settings, limits};
use serde_json::{Value, json};

use crate::support::*;

/// A biome whose terrain imports the last of a chain of densities. `link` makes one of them from an import of the one
/// before.
fn chain(length: usize, link: impl Fn(Value) -> Value) -> Files {
    let import = |number: usize| json!({"Type": "Imported", "Name": number.to_string()});
    let mut nodes = vec![json!({"Type": "SimplexNoise3D", "ExportAs": "0"})];
    for number in 1..=length {
        nodes.push(link(import(number - 1)));
        nodes[number]["ExportAs"] = number.to_string().into();
    }
    let mut biome = stone(import(length));
    biome["FloatingFunctionNodes"] = nodes.into();
    world(biome)
}

#[track_caller]
fn assert_refused(files: Files, code: &str, words: &str) {
    let error = error(&[files]);
    assert!(error.code == code && error.message.contains(words) && error.line.is_some(), "{error}");
}

#[test]
fn cycles_are_refused() {
    let own = json!({"Type": "Abs", "ExportAs": "Own", "Inputs": [{"Type": "Imported", "Name": "Own"}]});
    assert_refused(world(stone(own)), "cycle", "`Own` imports itself");
    let mask = json!({"Type": "Mask", "Mask": {"ExportAs": "Own", "Import": "Own"}});
    assert_refused(world(flat_with(json!([prop_at([0; 3], mask)]))), "cycle", "mask");
    // Each round has a longer seed, and so is another tree.
    let entries = json!([{"Prop": {"Type": "Imported", "Name": "Own"}}, {"Prop": {"Type": "Imported", "Name": "Own"}}]);
    let growing = json!({"Type": "Weighted", "Seed": "x", "ExportAs": "Own", "Entries": entries});
    assert_refused(world(flat_with(json!([prop_at([0; 3], growing)]))), "limit", "inside one another");
}

#[test]
fn depth_and_size_count_through_imports() {
    assert_refused(chain(5000, |input| json!({"Type": "Abs", "Inputs": [input]})), "limit", "inside one another");
    assert_refused(chain(40, |input| json!({"Type": "Sum", "Inputs": [input, input]})), "limit", "1000000 nodes");
    assert_refused(chain(40, |input| json!({"Type": "YSampled", "Inputs": [input]})), "limit", "instructions");
    let stages = vec![json!({"Type": "Abs"}); 5000];
    assert_refused(world(stone(json!({"Type": "Pipeline", "Pipeline": stages}))), "limit", "inside one another");
    let terms = vec![json!({"Type": "YValue"}); 5000];
    assert_refused(world(stone(json!({"Type": "Sum", "Inputs": terms}))), "limit", "in a chain");
}

#[test]
fn huge_extents_and_dense_positions_are_refused() {
    let with = |prop: Value| world(flat_with(json!([prop_at([0; 3], prop)])));
    let bounds =
        |radius: i32| json!({"PointA": vector(-radius, -radius, -radius), "PointB": vector(radius, radius, radius)});
    assert_refused(with(json!({"Type": "Cuboid", "Bounds": bounds(400)})), "limit", "box has");
    assert_refused(with(json!({"Type": "Cuboid", "Bounds": bounds(i32::MAX)})), "out-of-range", "`X`");
    assert_refused(
        with(json!({"Type": "Locator", "Scanner": {"Type": "Radial", "Bounds": bounds(70)}})),
        "limit",
        "nodes",
    );
    let cuboid = json!({"Type": "Cuboid", "Bounds": bounds(1)});
    assert_refused(
        with(json!({"Type": "Offset", "Offset": vector(600, 0, 0), "Prop": cuboid})),
        "limit",
        "reaches 600",
    );

    let dense = json!({"Type": "Mesh2D", "PointGenerator": {"Type": "Mesh", "ScaleX": 1e-6, "ScaleZ": 1e-6}});
    let entry = json!({"Positions": dense, "Assignments": {"Type": "Constant", "Prop": cuboid}});
    assert_refused(world(flat_with(json!([entry]))), "limit", "positions in reach");
    let cells =
        json!({"Type": "PositionsCellNoise", "MaxDistance": 9, "Positions": dense, "ReturnType": {"Type": "Distance"}});
    assert_refused(world(stone(cells)), "limit", "`MaxDistance`");

    let staged = |runtime| {
        let mut entry = prop_at([0; 3], cuboid.clone());
        entry["Runtime"] = runtime;
        entry
    };
    assert_refused(world(flat_with((0..17).map(Value::from).map(staged).collect())), "limit", "`Runtime`");
}

#[test]
fn work_that_multiplies_stops_the_generator() {
    let mut prop = json!({"Type": "Manual", "Blocks": [{"Material": {"Solid": "Soil_Dirt"}}]});
    for _ in 0..8 {
        let scanner = json!({"Type": "Linear", "Range": {"MinInclusive": -100, "MaxExclusive": 100}});
        prop = json!({"Type": "Locator", "PlacementCap": 999, "Scanner": scanner, "Pattern": {"Type": "Constant",
            "Value": true}, "Prop": prop});
    }
    let mut settings = Settings::new("Test", SEED);
    settings.max_steps = 5_000_000;
    let generator = load_with(&content(&[world(flat_with(json!([prop_at([0, 64, 0], prop)])))]), &settings);
    assert!(generator.try_generate(ChunkPos::new(5, 5)).is_ok());
    let error = generator.try_generate(ChunkPos::new(0, 0)).unwrap_err().to_string();
    assert!(error.contains("more than 5000000 steps"), "{error}");
    assert!(generator.try_generate(ChunkPos::new(5, 5)).is_err());
}

#[test]
fn the_worlds_edge_is_an_error_and_not_an_overflow() {
    let generator = load(&content(&[sample()]));
    assert!(generator.try_generate(ChunkPos::new(1 << 25, -(1 << 25))).is_ok());
    assert!(generator.try_generate(ChunkPos::new(i32::MIN, 0)).is_err());
}

#[test]
fn the_deepest_graphs_fit_the_default_stack_of_a_thread() {
    // The most stages, each with the deepest prop, whose pattern needs the next tile of the stage before. The terrain
    // below them all has the longest chain of instructions.
    let neighbour = json!({"Type": "Offset", "Offset": vector(1, 0, 0), "Pattern": {"Type": "BlockType"}});
    let manual = json!({"Type": "Manual", "Blocks": [{"Material": {"Solid": "Soil_Dirt"}}]});
    let mut prop = json!({"Type": "Locator", "Pattern": neighbour, "Prop": manual});
    for _ in 0..limits::DEPTH - 12 {
        prop = json!({"Type": "Orienter", "Rotations": [{}], "Pattern": {"Type": "Constant", "Value": true},
            "Prop": prop});
    }
    prop["ExportAs"] = "Deep".into();
    let positions =
        json!({"Type": "List", "Positions": (0..20).map(|tile| vector(8 * tile + 7, 99, 0)).collect::<Value>()});
    let assignments = json!({"Type": "Constant", "Prop": {"Type": "Imported", "Name": "Deep"}});
    let entry = |runtime| json!({"Runtime": runtime, "Positions": positions, "Assignments": assignments});
    let mut biome = stone(json!({"Type": "Min", "Inputs": vec![below(9.0); limits::INSTRUCTION_DEPTH as usize - 4]}));
    biome["Props"] = (0..limits::STAGES).map(entry).collect();
    let mut files = world(biome);
    files.push(file("Props/Deep.json", prop));
    let deep_density = chain(limits::DEPTH / 2 - 1, |input| json!({"Type": "Abs", "Inputs": [input]}));
    for content in [content(&[files]), content(&[deep_density])] {
        let thread = std::thread::Builder::new().stack_size(2 << 20);
        let result = thread.spawn(move || load(&content).try_generate(ChunkPos::new(0, 0)).map(drop));
        result.unwrap().join().unwrap().unwrap();
    }
}
