//! Edits to the packs of a running world.

use std::fs;

use glam::DVec3;
use hylith_blocks::Light;
use hylith_combat::Health;
use hylith_npc::{Kept, Mind};
use hylith_physics::BoundingBox;
use hylith_protocol::packets::{AssetInitialize, ComponentUpdate, EntityUpdates, UpdateBlockTypes, UpdateType};
use hylith_spawning::{add_marker, populations};
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, Transform};
use serde_json::json;

use crate::scene::{Scene, environment, role};
use crate::wildlife::wild;

const RULE: &str = "Server/NPC/Spawn/World/A.json";

fn save(scene: &Scene, path: &str, text: impl ToString) {
    let path = scene.harness.dir().join("mods/Mod").join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text.to_string()).unwrap();
}

fn reload(scene: &mut Scene) -> String {
    let answer = scene.run("reload");
    scene.ticks(2);
    answer
}

fn errors(scene: &Scene) -> Vec<&'static str> {
    let findings = scene.harness.server().findings();
    findings
        .iter()
        .filter(|finding| finding.severity == hylith_packs::Severity::Error)
        .map(|finding| finding.code)
        .collect()
}

#[test]
fn a_spawn_rule_takes_hold_within_a_second_and_living_wildlife_still_counts() {
    let mut scene = Scene::new(&[("NPC/Spawn/World/A", wild("Sheep", 1.0, json!({})))]);
    scene.visitor(0.5, 61.0, 0.5);
    scene.ticks(90);
    let sheep = scene.count("Sheep");
    assert!(sheep > 0);
    assert_eq!(reload(&mut scene), "No file of a pack has changed.\n");

    save(&scene, "Server/NPC/Spawn/World/B.json", wild("Guard", 9.0, json!({})));
    save(&scene, "Server/Environments/Env_Test.json", environment(4.0));
    assert_eq!(reload(&mut scene), "Reloaded the packs. Changed files: 2. Errors: 0.\n");
    let all = populations(scene.world()).into_iter().find(|all| all.environment == "Env_Test").unwrap();
    assert!(all.expected >= 36.0 && all.roles[0].actual >= sheep as u32, "{all:?}");
    scene.ticks(25);
    assert!(scene.count("Guard") > 0);
    assert_eq!(scene.harness.server().reloads(), 1);
}

#[test]
fn a_broken_edit_leaves_the_last_good_version_while_others_take_hold() {
    let mut scene = Scene::new(&[
        ("NPC/Spawn/World/A", wild("Sheep", 1.0, json!({}))),
        ("Item/Items/Brick", json!({"MaxStack": 7})),
    ]);
    let listed = |scene: &mut Scene| scene.assets().world_spawns.get("A").unwrap().entries[0].role.clone();
    save(&scene, RULE, "{\"NPCs\": [");
    save(&scene, "Server/Item/Items/Brick.json", r#"{"Parent": "Nothing"}"#);
    save(&scene, "manifest.json", "{");
    save(&scene, "Server/NPC/Roles/Goat.json", role(json!({})));
    let answer = reload(&mut scene);
    assert!(answer.contains("Errors: 3. Running on their last good version: 3"), "{answer}");
    save(&scene, "Server/NPC/Roles/Ram.json", role(json!({})));
    reload(&mut scene);
    assert_eq!(errors(&scene).len(), 3);
    assert_eq!(
        (listed(&mut scene), scene.harness.server().content().item("Brick").unwrap().max_stack),
        ("Sheep".into(), 7)
    );
    assert!(scene.assets().roles.get("Goat").is_ok() && scene.assets().roles.get("Ram").is_ok());

    // It is mended by another file.
    save(&scene, "Server/Item/Items/Nothing.json", r#"{"MaxStack": 9}"#);
    save(&scene, RULE, wild("Goat", 1.0, json!({})));
    save(&scene, "manifest.json", json!({"Group": "Test", "Name": "Mod", "Dependencies": {"No:Pack": "*"}}));
    assert!(reload(&mut scene).starts_with("!The packs were not reloaded"));
    assert_eq!(listed(&mut scene), "Sheep");
    save(&scene, "manifest.json", json!({"Group": "Test", "Name": "Mod"}));
    reload(&mut scene);
    assert_eq!(
        (listed(&mut scene), scene.harness.server().content().item("Brick").unwrap().max_stack),
        ("Goat".into(), 9)
    );
    assert_eq!(errors(&scene), [""; 0]);
}

#[test]
fn living_npcs_and_markers_follow_their_assets() {
    let marker =
        |role: &str| json!({"NPCs": [{"Name": role, "Weight": 1, "RealtimeRespawnTime": 1}], "RealtimeRespawn": true});
    let mut scene = Scene::new(&[("NPC/Roles/Goat", role(json!({}))), ("NPC/Spawn/Markers/Post", marker("Guard"))]);
    let (ada, goat) = (scene.harness.join("Ada"), scene.spawn("Goat", 4.5, 61.0, 4.5));
    scene.ticks(3);
    scene.harness[ada].forget();
    save(&scene, "Server/NPC/Roles/Goat.json", role(json!({"MaxHealth": 50})));
    save(
        &scene,
        "Server/Models/Small.json",
        json!({"Parent": "super", "HitBox": {"Min": {"X": -0.3, "Z": -0.3}, "Max": {"X": 0.3, "Y": 1.5, "Z": 0.3}}}),
    );
    save(&scene, "Server/NPC/Spawn/Markers/Post.json", marker("Sheep"));
    let post = scene.assets().markers.get("Post").unwrap().clone();
    scene.harness.server().clone().reload();
    add_marker(scene.world(), &post, Transform::at(DVec3::new(20.5, 61.0, 20.5)));
    scene.ticks(30);
    assert_eq!((scene.count("Sheep"), scene.count("Guard")), (1, 0));
    assert_eq!(scene.world().get::<Health>(goat), Some(&Health { value: 50.0, max: 50.0 }));
    assert_eq!(scene.world().get::<BoundingBox>(goat).unwrap().max.y, 1.5);
    let first = scene.harness[ada].received::<EntityUpdates>()[0].clone();
    let mut parts = first.updates.into_iter().flatten().flat_map(|update| update.updates.unwrap_or_default());
    assert!(parts.any(|part| matches!(part, ComponentUpdate::ModelUpdate(update) if update.model.as_ref().unwrap().hitbox.unwrap().max_y == 1.5)));

    fs::remove_file(scene.harness.dir().join("mods/Mod/Server/NPC/Roles/Goat.json")).unwrap();
    reload(&mut scene);
    assert!(scene.world().get::<Mind>(goat).is_none() && scene.world().get::<Kept>(goat).is_some());
    save(&scene, "Server/NPC/Roles/Goat.json", role(json!({})));
    reload(&mut scene);
    assert!(scene.world().get::<Mind>(goat).is_some() && scene.world().get::<Kept>(goat).is_none());
}

#[test]
fn a_block_takes_hold_in_the_world_its_light_and_its_clients() {
    let mut scene = Scene::new(&[]);
    let (ada, pos) = (scene.harness.join("Ada"), BlockPos::new(3, 25, 3));
    let id = scene.harness.server().content().intern_block("Lamp").unwrap();
    scene.fill([3, 25, 3], [3, 25, 3], "Lamp");
    let glow = |scene: &mut Scene| {
        scene.world().resource::<Light>().get(BlockPos::new(4, 25, 3));
        scene.ticks(4);
        scene.world().resource::<Light>().get(BlockPos::new(4, 25, 3)).unwrap().red()
    };
    assert_eq!(glow(&mut scene), 0);
    scene.harness[ada].forget();
    save(&scene, "Common/Lamp.png", "pixels");
    save(
        &scene,
        "Server/Item/Items/Lamp.json",
        json!({"BlockType": {"Material": "Solid", "Opacity": "Transparent", "Light": {"Color": "#a00"}, "Textures": [{"All": "Lamp.png"}]}}),
    );
    reload(&mut scene);
    assert_eq!(glow(&mut scene), 9);
    assert!(!scene.world().resource::<Chunks>().content().block(id).is_placeholder);
    assert_eq!(scene.harness[ada].received::<AssetInitialize>()[0].asset.name, "Lamp.png");
    let updates = scene.harness[ada].received::<UpdateBlockTypes>();
    assert_eq!(
        (updates.len(), updates[0].r#type, updates[0].block_types.as_ref().unwrap()[0].0),
        (1, UpdateType::AddOrUpdate, id.0 as i32)
    );

    let bob = scene.harness.join("Bob");
    assert_eq!(
        (scene.harness[bob].block(pos), scene.harness[bob].received::<UpdateBlockTypes>().len()),
        (Some("Lamp"), 0)
    );
    let mut scene = scene.restart(|builder| builder);
    let chunks = scene.world().resource::<Chunks>();
    assert_eq!(chunks.content().block(chunks.block(pos).unwrap().id).name, "Lamp");
}
