//! Files, exports and imports, and what is said about mistakes in them.

use glam::DVec3;
use hylith_packs::Severity;
use hylith_voxel::{BlockPos, ChunkPos};
use hylith_worldgen::{Generator, Generators, Selection};
use hylith_worldgen_graph::{Settings, register};
use serde_json::{Value, json};

use crate::support::*;

fn import(name: &str) -> Value {
    json!({"Type": "Imported", "Name": name})
}

fn exported(name: &str, mut node: Value) -> Value {
    node["ExportAs"] = name.into();
    node
}

#[test]
fn a_later_pack_replaces_files_and_exports() {
    let mut base = world(stone(import("Ground")));
    base.push(file("Density/Ground.json", exported("Ground", below(10.0))));
    let same_export = vec![file("Density/Deep/Other.json", exported("Ground", below(20.0)))];
    let same_file = vec![file("Biomes/Mod/land.json", stone(below(30.0)))];
    assert_eq!(height(&[base.clone()]), Some(9));
    assert_eq!(height(&[base.clone(), same_export]), Some(19));
    assert_eq!(height(&[base.clone(), same_file]), Some(29));
    // A replaced file takes its exports with it.
    assert_eq!(height(&[base, vec![file("Density/Ground.json", below(40.0))]]), None);
}

#[test]
fn exports_count_in_unused_biomes_and_under_skipped_nodes_and_only_in_their_family() {
    let mut files = world(stone(import("Ground")));
    let skipped = json!({"Type": "Abs", "Skip": true, "Inputs": [exported("Ground", below(10.0))]});
    let other = json!({"FloatingFunctionNodes": [skipped], "MaterialProvider": exported("Ground", block("Soil_Dirt"))});
    files.push(file("Biomes/Unused.json", other));
    assert_eq!(height(&[files]), Some(9));
}

#[test]
fn an_unknown_type_is_an_error_with_its_place() {
    let text = "{\n  \"Terrain\": {\"Type\": \"DAOTerrain\", \"Density\": {\n    \"Type\": \"SimplexNoise2d\"}}}";
    let error = error(&[world(json!({})), vec![("Biomes/Land.json", text.into())]]);
    assert_eq!((error.code, error.line), ("unknown-type", Some(3)));
    assert_eq!(error.file.unwrap(), "pack1/Server/HytaleGenerator/Biomes/Land.json");
    assert_eq!(error.message, "`Type` is `SimplexNoise2d`, and Hylith knows no density of that type");
    assert_eq!(error.help.unwrap(), "did you mean `SimplexNoise2D`?");
}

#[test]
fn an_unknown_type_is_an_error_in_every_kind_of_place() {
    let odd = json!({"Type": "Odd"});
    let cells = |key: &str| stone(json!({"Type": "PositionsCellNoise", "ReturnType": {"Type": "Distance"}, key: odd}));
    let prop = |prop: Value| flat_with(json!([prop_at([0; 3], prop)]));
    let biomes = [
        json!({"Terrain": odd}),
        json!({"MaterialProvider": odd}),
        json!({"MaterialProvider": {"Type": "SpaceAndDepth", "Condition": odd}}),
        json!({"MaterialProvider": {"Type": "SpaceAndDepth", "Layers": [odd]}}),
        json!({"TintProvider": odd}),
        json!({"EnvironmentProvider": odd}),
        json!({"Props": [{"PropDistribution": odd}]}),
        json!({"Props": [{"Assignments": odd}]}),
        json!({"Props": [{"Positions": {"Type": "Mesh2D", "PointGenerator": odd}}]}),
        stone(json!({"Type": "CurveMapper", "Curve": odd})),
        stone(json!({"Type": "Angle", "VectorProvider": odd})),
        cells("Positions"),
        cells("ReturnType"),
        cells("DistanceFunction"),
        prop(odd.clone()),
        prop(json!({"Type": "Locator", "Pattern": odd})),
        prop(json!({"Type": "Locator", "Scanner": odd})),
        prop(json!({"Type": "Column", "Directionality": odd})),
    ];
    for biome in biomes {
        assert_eq!(error(&[world(biome.clone())]).code, "unknown-type", "{biome}");
    }
}

#[test]
fn values_that_cannot_be_used_are_errors_that_name_their_key() {
    let curve = json!({"Type": "Manual", "Points": [{"In": 1}, {"In": 1.0}]});
    for (density, key) in [
        (json!({"Type": "Constant", "Value": "high"}), "`Value`"),
        (json!({"Value": 1}), "`Type`"),
        (json!({"Type": "Sum", "Inputs": {"Type": "YValue"}}), "`Inputs`"),
        (json!({"Type": "Normalizer", "FromMin": 2}), "`FromMin`"),
        (json!({"Type": "CellNoise2D", "CellType": "Round"}), "`CellType`"),
        (json!({"Type": "SimplexNoise2D", "Octaves": 1e9}), "`Octaves`"),
        (json!({"Type": "YSampled", "SampleDistance": 0}), "`SampleDistance`"),
        (json!({"Type": "CurveMapper", "Curve": curve}), "`Points`"),
    ] {
        let error = error(&[world(stone(density))]);
        assert!(error.message.contains(key) && error.line.is_some(), "{error}");
    }
}

#[test]
fn a_broken_file_stops_only_the_structures_that_need_it() {
    let cut_off = ("Density/Cut.json", r#"{"Type": "Constant", "ExportAs" : "Cut", "Value":"#.to_owned());
    let inputs = json!([exported("Whole", below(10.0)), {"Type": "Graph", "Nodes": [exported("Inner", below(9.0))]}]);
    let others = vec![cut_off, file("Density/New.json", json!({"Type": "Sum", "Inputs": inputs}))];
    let using = |name| [world(stone(import(name))), others.clone()];
    assert_eq!(height(&using("Whole")), Some(9));
    assert_eq!(load(&content(&using("Whole"))).examine().len(), 2);
    assert!(error(&using("Cut")).file.unwrap().ends_with("Cut.json"));
    assert_eq!(error(&using("Inner")).code, "unknown-type");

    // Neither an earlier export nor an earlier file stands in for a broken one.
    let earlier = vec![file("Density/Old.json", exported("Cut", below(5.0)))];
    assert!(error(&[world(stone(import("Cut"))), earlier, others.clone()]).file.unwrap().ends_with("Cut.json"));
    let error = error(&[world(stone(below(5.0))), vec![("Biomes/Land.json", "{".into())]]);
    assert!(error.file.unwrap().starts_with("pack1/"));
}

#[test]
fn a_skipped_node_may_be_of_any_type() {
    assert_eq!(
        height(&[world(stone(json!({"Type": "Min", "Inputs": [below(7.0), {"Type": "Graph", "Skip": true}]})))]),
        Some(6)
    );
}

#[test]
fn unknown_keys_imports_and_names_are_reported_once() {
    let noise = json!({"Type": "SimplexNoise2D", "Scael": 5, "$Position": {"$x": 1}});
    let mut biome = stone(json!({"Type": "Sum", "Inputs": [noise, noise, import("Gone"), import("Gone"), below(9.0)]}));
    biome["MaterialProvider"]["Solid"] = block("Rock_Of_A_Mod");
    let files = [world(biome)];
    let found = findings(&files);
    assert_eq!(
        found.iter().map(|finding| finding.code).collect::<Vec<_>>(),
        ["unknown-key", "missing-export", "undefined-name"]
    );
    assert!(found.iter().all(|finding| finding.severity == Severity::Warning && finding.line.is_some()));
    assert_eq!(found[0].help.as_deref(), Some("did you mean `Scale`?"));

    let content = content(&files);
    let column = load(&content).generate(ChunkPos::new(0, 0));
    assert_eq!(content.block(column.block_id(BlockPos::new(0, 0, 0))).name, "Rock_Of_A_Mod");
}

#[test]
fn an_unknown_base_height_is_reported() {
    let found = findings(&[world(stone(json!({"Type": "BaseHeight", "BaseHeightName": "base"})))]);
    assert_eq!((found[0].code, found[0].help.as_deref()), ("missing-height", Some("did you mean `Base`?")));
}

#[test]
fn the_sample_has_no_findings() {
    assert_eq!(findings(&[sample()]), []);
}

#[test]
fn files_as_editors_save_them_give_the_same_land() {
    let resaved = |(path, text): (_, String)| {
        (path, format!("\u{feff}{}", text.replace('\n', "\r\n").replace("SPACE_ABOVE_FLOOR", "SpaceAboveFloor")))
    };
    let column = |files| load(&content(&[files])).generate(ChunkPos::new(1, 1));
    assert!(column(sample().into_iter().map(resaved).collect()) == column(sample()));
}

#[test]
fn an_unknown_biome_is_dropped_unless_it_is_the_default() {
    let structure = |default: &str| {
        let structure = json!({"Type": "NoiseRange", "DefaultBiome": default, "Biomes": [{"Biome": "Gone"}]});
        [world(stone(below(9.0))), vec![file("WorldStructures/Test.json", structure)]]
    };
    assert_eq!(height(&structure("LAND")), Some(8));
    assert_eq!(findings(&structure("Land"))[0].code, "missing-biome");
    assert_eq!(error(&structure("Lands")).help.unwrap(), "did you mean `Land`?");
}

#[test]
fn a_worlds_config_selects_the_structure_and_the_seed() {
    let content = content(&[sample()]);
    let mut generators = Generators::default();
    register(&mut generators);
    let select = |world_gen: Value| generators.select(&world_gen, &Value::Null, 1, &content).unwrap();
    let Selection::Unusable { findings, .. } = select(json!({"Type": "HytaleGenerator"})) else {
        panic!("`Default` is found")
    };
    assert_eq!(findings[0].code, "no-generator");
    let config = json!({"Type": "HytaleGenerator", "WorldStructure": "test", "SeedOverride": "hello"});
    let Selection::Ready { generator, .. } = select(config) else { panic!("`Test` is not found") };
    let pos = ChunkPos::new(0, 0);
    assert!(generator.generate(pos) == load_with(&content, &Settings::new("Test", 99_162_322)).generate(pos));
    assert!(generator.generate(pos) != load_with(&content, &Settings::new("Test", 1)).generate(pos));
}

#[test]
fn spawn_points_come_from_the_structure_without_base_heights() {
    let spawn = |positions: Value| {
        let list = json!({"Type": "List", "Positions": [vector(1, 2, 3), vector(4, 5, 6)]});
        let framework = json!([
            {"Type": "DecimalConstants", "Entries": [{"Name": "Base", "Value": 64}]},
            {"Type": "Positions", "Entries": [{"Name": "Spawns", "Positions": list}]},
        ]);
        let structure =
            json!({"Type": "NoiseRange", "DefaultBiome": "Land", "Framework": framework, "SpawnPositions": positions});
        let generator = load(&content(&[world(json!({})), vec![file("WorldStructures/Test.json", structure)]]));
        generator.spawn_points().iter().map(|point| point.position).collect::<Vec<_>>()
    };
    assert_eq!(spawn(Value::Null), [DVec3::new(0.0, 140.0, 0.0)]);
    let listed = json!({"Type": "BaseHeight", "BedName": "Base", "Positions": {"Type": "Framework", "Name": "Spawns"}});
    assert_eq!(spawn(listed), [DVec3::new(1.0, 2.0, 3.0), DVec3::new(4.0, 5.0, 6.0)]);
    assert_eq!(spawn(json!({"Type": "SquareGrid3d"})).len(), 1024);
}
