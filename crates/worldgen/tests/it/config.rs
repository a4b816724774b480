use std::sync::Arc;

use glam::DVec3;
use hylith_content::Content;
use hylith_voxel::{BlockPos, ChunkPos};
use hylith_worldgen::{ConfigError, Generator, Selection, Terrain, from_config, new_world_config, opt_in_hint};
use serde_json::{Value, json};

fn ready(world_gen: &Value, plugin: &Value, content: &Content) -> (Arc<dyn Generator>, Vec<String>) {
    match from_config(world_gen, plugin, 7, content).unwrap() {
        Selection::Ready { generator, warnings, .. } => (generator, warnings),
        other => panic!("{other:?}"),
    }
}

#[test]
fn flat_layers_are_painted_in_order() {
    let content = Content::starter().unwrap();
    let layers = json!([
        {"To": 40, "BlockType": "rock_stone", "Environment": "Env_Zone1_Caves"},
        {"From": 10, "To": 12},
        {"From": 40, "To": 41, "BlockType": "Plant_Grass_Lush"},
        {"From": 300, "Environment": "Default"},
    ]);
    let (flat, warnings) = ready(&json!({"Type": "Flat", "Tint": "#102030", "Layers": layers}), &json!({}), &content);
    let column = flat.generate(ChunkPos::new(-9, 4));
    let at = |y| BlockPos::new(31, y, 17);
    let names =
        |y| (&*content.block(column.block_id(at(y))).name, &*content.environment(column.environment(at(y))).name);
    let (stone, nothing) = (("Rock_Stone", "Env_Zone1_Caves"), ("Empty", "Unknown"));
    assert_eq!([0, 9, 10, 11, 12, 39].map(names), [stone, stone, nothing, nothing, stone, stone]);
    assert_eq!([40, 41, 319].map(names), [("Plant_Grass_Lush", "Unknown"), nothing, ("Empty", "Default")]);
    assert_eq!((column.height(3, 3), column.tint(3, 3)), (Some(39), 0xff10_2030));
    assert_eq!((flat.spawn_point(), warnings.len()), (DVec3::new(0.0, 81.0, 0.0), 0));
}

#[test]
fn flat_and_void_have_vanillas_defaults() {
    let (content, origin) = (Content::starter().unwrap(), BlockPos::new(0, 0, 0));
    let flat = ready(&json!({"Type": "Flat"}), &Value::Null, &content).0.generate(origin.chunk());
    assert_eq!((Some(flat.block_id(origin)), flat.height(0, 0)), (content.block_id("Soil_Grass"), Some(0)));
    assert_eq!(flat.tint(0, 0), 0xff5b_9e28);

    let (void, _) = ready(&json!({"Type": "Void"}), &Value::Null, &content);
    let column = void.generate(origin.chunk());
    assert_eq!((column.height(0, 0), column.tint(0, 0), void.spawn_point()), (None, 0, DVec3::Y));
    assert_eq!(Some(column.environment(origin)), content.environment_id("Default"));
}

#[test]
fn an_undefined_name_becomes_a_placeholder_with_a_warning() {
    let content = Content::starter().unwrap();
    let config = json!({"Type": "Flat", "Layers": [{"To": 1, "BlockType": "Soil_Gras", "Environment": "Env_Default_Flat", "from": 0}]});
    let (flat, warnings) = ready(&config, &Value::Null, &content);
    assert_eq!(content.block(flat.generate(ChunkPos::new(0, 0)).block_id(BlockPos::new(0, 0, 0))).name, "Soil_Gras");
    assert_eq!(warnings.len(), 3, "{warnings:?}");
    assert!(
        warnings[1].starts_with("`WorldGen.Layers[0].BlockType`")
            && warnings[1].ends_with("did you mean `Soil_Grass`?")
    );
}

#[test]
fn errors_name_the_key() {
    let content = Content::starter().unwrap();
    for (world_gen, plugin, expected) in [
        (json!({"Type": "Flat", "Layers": [{}, {"From": 5, "To": 5}]}), json!({}), "WorldGen.Layers[1].To"),
        (json!({"Type": "Flat", "Layers": [{"From": 0.5}]}), json!({}), "WorldGen.Layers[0].From"),
        (json!({"Type": "Flat", "Layers": {}}), json!({}), "WorldGen.Layers"),
        (json!({"Type": "Void", "Tint": "green"}), json!({}), "WorldGen.Tint"),
        (json!({"Type": "flat"}), json!({}), "WorldGen.Type"),
        (json!({"type": "Void"}), json!({}), "WorldGen.Type"),
        (json!("Flat"), json!({}), "WorldGen"),
        (json!({}), json!({"HylithTerrain": {}}), "Plugin.HylithTerrain.Version"),
    ] {
        let error = from_config(&world_gen, &plugin, 0, &content).unwrap_err();
        assert!(matches!(&error, ConfigError::Invalid { key, .. } if key == expected), "{error}");
    }
    let newer = from_config(&Value::Null, &json!({"HylithTerrain": {"Version": 3}}), 0, &content);
    assert_eq!(newer.unwrap_err(), ConfigError::NewerTerrain(3));
}

#[test]
fn the_hint_for_an_unavailable_generator_selects_the_terrain() {
    let content = Content::starter().unwrap();
    for (world_gen, name) in [(Value::Null, "Hytale"), (json!({"Type": "HytaleGenerator"}), "HytaleGenerator")] {
        let selection = from_config(&world_gen, &json!({}), 7, &content).unwrap();
        assert!(matches!(selection, Selection::Unavailable { type_name } if type_name == name));

        let hint = opt_in_hint(name);
        let entry = hint.split_once("put ").unwrap().1.split_once(" under").unwrap().0;
        let plugin: Value = serde_json::from_str(&format!("{{{entry}}}")).unwrap();
        assert_eq!((json!({"Type": "Void"}), plugin.clone()), new_world_config());
        assert_eq!(
            ready(&world_gen, &plugin, &content).0.spawn_point(),
            Terrain::new(7, &content).unwrap().spawn_point()
        );
    }
}

#[test]
fn a_failing_generator_gives_no_chunk_even_under_prefabs() {
    use hylith_worldgen::{GenerateError, GeneratedColumn, WithPrefabs, new_chunk};

    struct Failing;
    impl Generator for Failing {
        fn generate(&self, _: ChunkPos) -> hylith_voxel::Column {
            hylith_voxel::Column::new()
        }

        fn try_generate(&self, _: ChunkPos) -> Result<GeneratedColumn, GenerateError> {
            Err(GenerateError::Failed("a node is unknown".into()))
        }

        fn spawn_point(&self) -> DVec3 {
            DVec3::Y
        }
    }
    let generator = WithPrefabs::new(Arc::new(Failing), Arc::new(Content::starter().unwrap()), |_| Vec::new());
    assert_eq!(new_chunk(&generator, ChunkPos::new(0, 0)).unwrap_err().to_string(), "a node is unknown");
}
