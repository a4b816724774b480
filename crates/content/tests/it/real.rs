use std::path::{Path, PathBuf};

use glam::Vec3;
use hylith_content::{Content, PackOptions, Severity};
use serde_json::Value;

fn data(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data").join(path)
}

fn base_game_has(kind: &str, id: &str) -> bool {
    let ids: Value = serde_json::from_slice(&std::fs::read(data("vanilla-ids.json")).unwrap()).unwrap();
    ids[kind].as_array().unwrap().iter().any(|known| known == id)
}

#[test]
#[ignore = "needs ../shared"]
fn models_of_public_mods_resolve_through_their_parents() {
    let mut options = PackOptions::default();
    options.packs = ["alecs-cats", "hydragon", "marker-test", "raynor-npcs", "tamework-scarecrow"]
        .map(|name| data("packs").join(name))
        .to_vec();
    let content = Content::open(&options).unwrap();
    for (name, max, eye_height, scales) in [
        ("Cat", [0.3, 0.9, 0.3], 0.7, (0.95, 1.05)),
        ("Hydra_Toxic", [1.4, 3.0, 1.4], 1.5, (1.1, 1.3)),
        ("RockDrakeT1", [1.2, 2.1, 1.4], 1.1, (1.0, 1.25)),
    ] {
        let model = content.model(name).unwrap();
        assert_eq!((model.hitbox.max.as_vec3(), model.eye_height), (Vec3::from(max), eye_height), "{name}");
        assert_eq!((model.min_scale, model.max_scale), scales, "{name}");
        assert!(model.has_animation("Idle"), "{name}");
    }
    // Beyond the manifests' versions, the only complaints are parents and roles' interactions from the base game, which is
    // not loaded.
    for finding in content.diagnostics().iter().filter(|finding| finding.severity > Severity::Note) {
        let is_expected = match finding.code {
            "missing-reference" => finding.message.starts_with("no pack has the interaction"),
            "missing-parent" => base_game_has("models", finding.message.split('`').nth(1).unwrap()),
            code => ["server-version", "build-placeholder"].contains(&code),
        };
        assert!(is_expected, "{finding}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn starter_names_are_the_base_games() {
    let content = Content::starter().unwrap();
    assert!(content.environment_names().all(|name| base_game_has("environments", name)));
    assert!(content.fluid_names().all(|name| base_game_has("fluids", name)));
    assert!(content.weather_names().all(|name| base_game_has("weathers", name)));

    let worlds = std::fs::read_dir(data("worlds")).unwrap().map(|world| world.unwrap().path().join("expected.json"));
    let stored: String = worlds.flat_map(std::fs::read_to_string).collect();
    let unseen = content.block_names().skip(4).filter(|name| {
        !name.starts_with("Template_") && !name.starts_with('*') && !stored.contains(&format!("\"{name}\""))
    });
    // The sample worlds do not hold these. Two follow the naming of their families, and the base game has files for the rest.
    let expected =
        ["Bench_Furnace", "Plant_Crop_Wheat_Block", "Rock_Crystal_Blue_Large", "Soil_Dirt_Tilled", "Soil_Snow"];
    assert_eq!(unseen.collect::<Vec<_>>(), expected);
}
