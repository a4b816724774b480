//! Public mods, the spawning guide and the base game's ids.

use std::path::{Path, PathBuf};

use hylith_content::{Content, PackOptions, Severity};
use hylith_npc_assets::{Bestiary, MotionController};
use serde_json::Value;

use crate::load;

fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(path)
}

fn json(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(shared(path)).unwrap()).unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn the_guides_examples_load_as_printed() {
    let guide = std::fs::read_to_string(shared("guides/spawning.txt")).unwrap();
    let mut kinds = Vec::new();
    for (start, _) in guide.match_indices("\n{\n\"Id\"") {
        let mut values = serde_json::Deserializer::from_str(&guide[start..]).into_iter::<Value>();
        let example = values.next().unwrap().unwrap();
        let (text, id) = (&guide[start..start + values.byte_offset()], example["Id"].as_str().unwrap());
        let kind = match (example.get("Environments"), example.get("BeaconRadius")) {
            (None, _) => "Markers",
            (_, None) => "World",
            _ => "Beacons",
        };
        let bestiary = load(&[(&format!("{kind}/{id}"), text)]);
        let count = match kind {
            "Markers" => bestiary.markers.get(id).unwrap().entries.len(),
            "World" => bestiary.world_spawns.get(id).unwrap().entries.len(),
            _ => bestiary.beacons.get(id).unwrap().entries.len(),
        };
        assert_eq!(count, example["NPCs"].as_array().unwrap().len());
        let is_expected = |code| matches!(code, "missing-reference" | "points-curve");
        assert!(bestiary.diagnostics.iter().all(|found| found.severity < Severity::Error && is_expected(found.code)));
        kinds.push(kind);
    }
    assert_eq!(kinds, ["World", "Markers", "World", "Beacons"]);
}

#[test]
#[ignore = "needs ../shared"]
fn roles_of_public_mods_resolve() {
    let mut options = PackOptions::default();
    options.packs =
        ["alecs-cats", "hydragon", "tamework-scarecrow"].map(|name| shared("data/packs").join(name)).to_vec();
    let roles = Bestiary::load(&Content::open(&options).unwrap()).roles;
    let small = ([-0.3, 0.0, -0.3], [0.3, 0.9, 0.3], 0.7, [0.95, 1.05]);
    for (id, health, model, size, motion, breathes_water) in [
        ("Cat", 38.0, "Cat", small, "Walk 8", false),
        ("Cat_Pet", 50.0, "Cat", small, "Walk 8", true),
        (
            "Hydra_Toxic",
            800.0,
            "Hydra_Toxic",
            ([-1.4, 0., -1.4], [1.4, 3., 1.4], 1.5, [1.1, 1.3]),
            "Fly 9, Walk 7",
            false,
        ),
        ("RockDrakeT1", 260.0, "RockDrakeT1", ([-1.2, 0., -1.4], [1.2, 2.1, 1.4], 1.1, [1.0, 1.25]), "Walk 5.5", false),
    ] {
        let role = roles.get(id).unwrap();
        assert_eq!((role.max_health, &*role.model, role.breathes_water), (health, model, breathes_water), "{id}");
        let [min, max] = [role.hitbox.min, role.hitbox.max].map(|corner| corner.as_vec3().to_array());
        assert_eq!((min, max, role.eye_height as f32, role.scale.map(|scale| scale as f32)), size, "{id}");
        let speeds = role.controllers.iter().map(|controller| match controller {
            MotionController::Walk(walk) => format!("Walk {}", walk.speed),
            MotionController::Fly(fly) => format!("Fly {}", fly.speed),
            other => format!("{other:?}"),
        });
        assert_eq!(speeds.collect::<Vec<_>>().join(", "), motion, "{id}");
    }
    assert_eq!(roles.get("RockDrakeT1").unwrap().player_attitude, hylith_npc_assets::Attitude::Hostile);
}

#[test]
#[ignore = "needs ../shared"]
fn the_starters_creatures_have_ids_of_their_own() {
    let vanilla = json("data/vanilla-ids.json");
    let lists = vanilla.as_object().unwrap().values().filter_map(Value::as_array);
    let taken: Vec<&str> = lists.flatten().filter_map(Value::as_str).collect();
    let files = hylith_content::starter_pack().unwrap().files_in("Server/NPC");
    assert!(files.len() > 30);
    for file in files {
        assert!(!taken.iter().any(|id| id.eq_ignore_ascii_case(file.stem())), "{file:?}");
    }
}
