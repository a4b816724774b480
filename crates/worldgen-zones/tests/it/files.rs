//! Finding and reading the generator's files.

use hylith_content::Content;
use hylith_packs::{Severity, Version};
use hylith_worldgen::{Generators, Selection};
use serde_json::{Value, json};

use crate::support::{Setup, assert_same, flat_biome, in_crate};

const BIOME: &str = "Zones/Flat/Tile.Flat.json";

#[test]
fn a_file_as_people_save_it_gives_the_clean_files_land() {
    let noise = json!({"Seed": "12", "NoiseType": "SIMPLEX", "Scale": 0.05, "Octaves": 2});
    let terrain = json!({"Positions": [40, 80], "Values": [1, 0]});
    let setup = Setup::flat(json!({"TerrainHeightThreshold": terrain, "HeightmapNoise": noise, "Tint": "#ab12cd"}));
    let clean = setup.load().chunk(0, 0);
    let text = "\u{feff}# it's a \"biome\"\r\n{ // the #1\r\n'Tint': \"#AB12CD\", Layers: {\"Default\": \"rock_stone\",}, /* \" */\r\n\
        \"TerrainHeightThreshold\": {\"Positions\": [40.9, \"80\"], \"Values\": [1, 0]}, # \"\r\n\"Covers\": null,\r\n\
        \"HeightmapNoise\": {\"Seed\": 12, \"NoiseType\": \"Simplex\", \"Scale\": 9, \"Scale\": [0.05], \"Octaves\": \"2\"}} }";
    setup.file(BIOME, text);
    assert_same(&setup.load().chunk(0, 0), &clean, "lax");
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    setup.pack_file(&format!("Server/World/Default/{BIOME}"), utf16);
    assert_same(&setup.load().chunk(0, 0), &clean, "UTF-16");
}

#[test]
fn keys_beside_a_reference_are_dropped_and_files_that_nothing_reaches_are_not_read() {
    let setup = Setup::flat(json!({"Layers": {"File": "Parts.Layers", "Default": "Rock_Basalt"}}));
    setup.file("Parts/Layers.json", json!({"Default": "Rock_Marble"}));
    setup.file("Parts/Notes.json", "not JSON {");
    setup.file("Zones/Flat/!Tile.Old.json", "not JSON {");
    assert_eq!(setup.load().stack(0, 0), "Rock_Marble 63");
}

#[test]
fn a_mod_replaces_adds_and_hides_biomes() {
    let setup = Setup::sample();
    setup.file("Zones/Start/!Tile.Clearing.json", "");
    setup.file("Zones/Start/Tile.Paved.json", flat_biome(json!({})));
    assert_eq!(setup.load().generator.biome_at(0, 0), ("Start", "Paved"));
}

#[test]
fn a_version_pack_applies_from_its_version_on() {
    let (base, mut setup) = (Setup::flat(json!({})), Setup::sample());
    for (version, block) in [("1.2.0", "Rock_Marble"), ("1.10.0", "Rock_Basalt")] {
        let folder = format!("Server/World/$Versions/V{version}");
        base.pack_file(&format!("{folder}/manifest.json"), json!({"Version": version}).to_string());
        let biome = flat_biome(json!({"Layers": {"Default": block}}));
        base.pack_file(&format!("{folder}/Server/World/Default/{BIOME}"), biome.to_string());
    }
    base.file("World.json", json!({"Masks": ["Mask.json"]}));
    setup.options.assets = Some(base.options.packs[0].clone());
    setup.options.packs.clear();
    for (minor, block) in [(1, "Rock_Stone"), (2, "Rock_Marble"), (11, "Rock_Basalt")] {
        setup.settings.version = Version::new(1, minor, 0);
        assert_eq!(setup.load().block(0, 0, 0), block);
    }
}

#[test]
fn an_unknown_key_is_reported_once_and_does_nothing() {
    let cover = json!({"Type": "Plant_Grass_Lush", "Densty": 0, "$Comment": "all over", "Weights": [1]});
    let world = Setup::flat(json!({"Covers": [cover, cover]})).load();
    let findings: Vec<_> =
        world.findings.iter().map(|finding| (finding.severity, finding.code, finding.line)).collect();
    assert_eq!(findings, [(Severity::Warning, "unknown-key", Some(1)), (Severity::Warning, "ignored-key", Some(1))]);
    assert!(world.findings[0].message.contains("`Densty`"));
    assert_eq!(world.stack(3, 3), "Rock_Stone 63, Plant_Grass_Lush 64");
}

#[test]
fn a_broken_file_or_an_unknown_type_stops_the_generator_and_is_named() {
    let cases = [
        (json!({"HeightmapNoise": {"NoiseType": "MESH"}}), "unknown-type", "`MESH`"),
        (json!({"HeightmapNoise": {"NoiseType": "CELL", "CellMode": "DIRECTION"}}), "unknown-type", "`DIRECTION`"),
        (json!({"HeightmapNoise": {"NoiseType": "SIMPLEX", "Formula": "CUBED"}}), "unknown-type", "`CUBED`"),
        (json!({"HeightmapNoise": {"NoiseType": "SIMPLEX", "Scale": "big"}}), "wrong-type", "`Scale`"),
        (json!({"HeightmapNoise": {"noiseType": "SIMPLEX"}}), "missing-key", "`NoiseType`"),
        (json!({"HeightmapNoise": {"Type": "SUM", "Noise": [], "Factors": []}}), "wrong-type", "`Noise`"),
        (json!({"HeightmapNoise": {"File": "../../../manifest"}}), "missing-reference", "no pack has the file"),
        (json!({"Layers": {"Default": "Rock_Stoen"}}), "missing-reference", "block `Rock_Stoen`"),
        (json!({"Environment": "Env_Moon"}), "missing-reference", "environment `Env_Moon`"),
        (json!({"Covers": {"Type": ["Rock_Stone", "Rock_Ice"], "Weight": [1]}}), "wrong-type", "`Weight`"),
        (json!({"Tint": "green"}), "wrong-type", "colour"),
    ];
    for (keys, code, text) in cases {
        let error = Setup::flat(keys).error();
        assert!(error.code == code && error.message.contains(text), "{error}");
        assert!(error.file.as_ref().unwrap().ends_with(BIOME) && error.line == Some(1), "{error}");
    }
    let setup = Setup::flat(json!({}));
    setup.file(BIOME, "{\n  \"Layers\": {\n}");
    assert_eq!((setup.error().code, setup.error().line), ("json-syntax", Some(3)));
}

#[test]
fn a_modifier_stops_only_the_generator_that_it_is_for() {
    let setup = Setup::sample();
    setup.pack_file("Server/WorldGen/Modifier/Other.json", r#"{"Target": {"Root": "Other"}}"#);
    setup.load();
    setup.pack_file("Server/WorldGen/Modifier/Ores.json", r#"{"Target": {"Rules": ["*"]}}"#);
    assert!(setup.error().code == "unsupported" && setup.error().file.unwrap().ends_with("Ores.json"));
}

#[test]
fn a_worlds_config_selects_it_unless_the_world_has_opted_in_to_hyliths_terrain() {
    let mut generators = Generators::default();
    hylith_worldgen_zones::register(&mut generators);
    let (mut options, starter) = (hylith_content::PackOptions::default(), Content::starter().unwrap());
    options.assets = Some(in_crate("sample"));
    let sample = Content::open(&options).unwrap();
    let outcome =
        |world_gen: Value, plugin: Value, content| match generators.select(&world_gen, &plugin, 7, content).unwrap() {
            Selection::Ready { generator, .. } => format!("{}", generator.spawn_point().y),
            Selection::Unusable { findings, .. } => findings[0].code.to_owned(),
            Selection::Unavailable { type_name } => type_name,
        };
    assert_eq!(outcome(json!({"Type": "Hytale", "Name": "Default", "Version": "0.0.0"}), Value::Null, &sample), "69");
    assert_eq!(outcome(Value::Null, Value::Null, &sample), "69");
    assert_eq!(outcome(json!({"Type": "Hytale"}), Value::Null, &starter), "no-generator");
    assert_eq!(outcome(json!({"Type": "Hytale", "Name": "Other"}), Value::Null, &sample), "no-generator");
    assert_eq!(outcome(json!({"Type": "Hytale", "Path": "/srv"}), Value::Null, &sample), "unsupported");
    let (_, own) = hylith_worldgen::new_world_config();
    assert_eq!(
        outcome(json!({"Type": "Hytale"}), own.clone(), &sample),
        outcome(json!({"Type": "Void"}), own, &sample)
    );
}
