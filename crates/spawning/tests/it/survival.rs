//! What Hylith does not understand is never despawned.

use bevy_ecs::prelude::*;
use bson::{Document, doc};
use hylith_ecs::{AddReason, RemoveReason, Store};
use hylith_world::{EntityUuid, NotSaved};
use serde_json::json;

use crate::beacons::{ambush, labelled};
use crate::markers::{place, post};
use crate::scene::{Scene, pack, role};
use crate::wildlife::wild;

pub(crate) fn documents(scene: &mut Scene) -> Vec<Document> {
    let world = scene.world();
    let mut all: Vec<_> = world
        .query_filtered::<(Entity, &EntityUuid), Without<NotSaved>>()
        .iter(world)
        .map(|(entity, uuid)| (uuid.0, entity))
        .collect();
    all.sort();
    all.into_iter().map(|(_, entity)| world.save_entity(entity).unwrap()).collect()
}

#[test]
fn everything_of_a_mod_that_is_removed_or_broken_is_there_when_it_is_back() {
    let files = [
        ("NPC/Roles/Imp", role(json!({}))),
        ("NPC/Spawn/World/Imps", wild("Imp", 1.0, json!({}))),
        ambush(json!({"Environments": [], "BeaconRadius": 60, "NPCs": [{"Id": "Imp", "Weight": 1}]})),
        post(json!({"DeactivationDistance": 20, "NPCs": [{"Name": "Imp", "Weight": 1, "SpawnAfterGameTime": "PT1S"}]})),
        ("NPC/Spawn/Suppression/Peace", json!({"SuppressionRadius": 1})),
    ];
    let mut scene = Scene::new(&files);
    scene.visitor(16.5, 61.0, 16.5);
    scene.run("spawning beacons add Ambush 16 61 16");
    scene.run("spawning suppression add Peace 16 200 16");
    [18.5, 50.5].into_iter().for_each(|x| _ = place(&mut scene, x, 61.0, 16.5));
    scene.seconds(30);
    // Four are wild, three are the beacon's, one mans a marker, and one is stowed in the other.
    assert_eq!(scene.count("Imp"), 8);
    let before = documents(&mut scene);

    let broken: Vec<_> =
        files.iter().map(|(path, _)| (*path, json!({"Type": 5, "NPCs": 5, "SuppressionRadius": -1}))).collect();
    let mut scene = scene.restart(|builder| pack(builder, "Mod", &broken));
    for _ in 0..2 {
        scene.visitor(40.5, 61.0, 16.5);
        scene.run("spawning populate");
        scene.run("npc remove all");
        scene.seconds(120);
        assert_eq!(documents(&mut scene), before);
        scene = scene.restart(|builder| {
            _ = std::fs::remove_dir_all(builder.dir().join("mods/Mod"));
            builder
        });
    }

    let mut scene = scene.restart(|builder| pack(builder, "Mod", &files));
    scene.visitor(35.5, 61.0, 16.5);
    scene.seconds(60);
    assert_eq!(
        (scene.count("Imp"), ["Ambush", "Post", "Peace"].map(|label| labelled(&mut scene, label).len())),
        (9, [1, 2, 1])
    );
    assert!(scene.run("spawning suppression dump").contains("y 199 to 201"));
}

#[test]
fn npcs_of_a_known_role_stay_when_only_their_spawn_file_is_gone() {
    let beacon = ambush(json!({"Environments": [], "BeaconRadius": 60}));
    let mut scene = Scene::new(&[("NPC/Spawn/World/A", wild("Sheep", 1.0, json!({}))), beacon, post(json!({}))]);
    scene.visitor(16.5, 61.0, 16.5);
    scene.run("spawning beacons add Ambush 16 61 16");
    place(&mut scene, 18.5, 61.0, 16.5);
    scene.seconds(30);
    let mut scene = scene.restart(|builder| {
        std::fs::remove_dir_all(builder.dir().join("mods/Mod")).unwrap();
        builder
    });
    scene.seconds(120);
    assert_eq!([scene.count("Sheep"), scene.count("Guard")], [4, 4]);
}

#[test]
fn wildlife_and_beacons_stay_while_the_mod_with_their_block_set_is_gone() {
    let entries = |role| json!([{"Id": role, "Weight": 1, "SpawnBlockSet": "Lawn"}]);
    let rules = [
        ("Environments/Env_Test", crate::scene::environment(2.0)),
        ("NPC/Spawn/World/A", json!({"Environments": ["Env_Test"], "NPCs": entries("Sheep")})),
        ambush(json!({"Environments": [], "NPCs": entries("Guard"), "BeaconRadius": 60, "MaxSpawnedNPCs": 1})),
    ];
    let lawn = [("Item/Block/Sets/Lawn", json!({"IncludeBlockTypes": ["Soil_Grass"]}))];
    let mut scene = Scene::new(&rules).restart(|builder| pack(builder, "Library", &lawn));
    scene.visitor(16.5, 61.0, 16.5);
    scene.run("spawning beacons add Ambush 16 61 16");
    scene.seconds(20);
    let mut scene = scene.restart(|builder| {
        std::fs::remove_dir_all(builder.dir().join("mods/Library")).unwrap();
        builder
    });
    scene.visitor(16.5, 61.0, 16.5);
    scene.run("npc remove Guard");
    let sheep = scene.all("Sheep");
    scene.remove(sheep[0]);
    scene.seconds(120);
    assert_eq!((sheep.len(), scene.count("Sheep"), labelled(&mut scene, "Ambush").len()), (18, 17, 1));
}

#[test]
fn a_marker_whose_role_moves_in_a_way_that_only_a_plugin_knows_stays() {
    let guard = role(json!({"MotionControllerList": [{"Type": "SomePlugins"}]}));
    let mut scene = Scene::new(&[post(json!({})), ("NPC/Roles/Guard", guard)]);
    let marker = place(&mut scene, 5.5, 61.0, 5.5);
    scene.seconds(20);
    assert!(scene.exists(marker));
}

#[test]
fn a_crash_after_an_automatic_save_of_a_milling_crowd_loses_and_doubles_none() {
    let mut scene = Scene::new(&[]);
    // Round a corner, so that they keep crossing between four columns while those are encoded one by one.
    (0..150).for_each(|_| _ = scene.spawn("Sheep", 0.5, 61.0, 0.5));
    let uuids = |scene: &mut Scene| {
        let mut all: Vec<_> =
            scene.all("Sheep").into_iter().map(|npc| scene.world().get::<EntityUuid>(npc).unwrap().0).collect();
        all.sort();
        all
    };
    let before = uuids(&mut scene);
    scene.ticks(620);
    let mut scene = Scene::start(scene.harness.crash(), scene.area);
    assert_eq!(uuids(&mut scene), before);
    let far = scene.all("Sheep").into_iter().filter(|&npc| scene.at(npc).with_y(0.0).length() > 3.0);
    assert!(far.count() > 75, "their places are saved too");
}

#[test]
fn somebodys_pet_outlives_every_rule_and_keeps_its_components() {
    let mut scene = Scene::new(&[
        (
            "NPC/Spawn/World/A",
            wild("Sheep", 1.0, json!({"Despawn": {"DayTimeRange": [20, 6]}, "DayTimeRange": [7, 19]})),
        ),
        post(json!({})),
    ]);
    scene.hold_time(2, "12:00");
    let (player, marker) = (scene.visitor(0.5, 61.0, 0.5), place(&mut scene, 5.5, 61.0, 5.5));
    scene.seconds(10);
    let owner = doc! {"Owner": "Ada", "Since": 5_i64};
    let pets = ["Sheep", "Guard"].map(|role| {
        let npc = scene.all(role)[0];
        let mut document = scene.world().remove_entity(npc, RemoveReason::Unload).unwrap();
        document.get_document_mut("Components").unwrap().insert("Tamed", owner.clone());
        scene.world().load_entity(document, (), AddReason::Load).unwrap()
    });
    scene.hold_time(2, "23:00");
    scene.put(player, 200.0, 61.0, 0.0);
    scene.seconds(60);
    scene.remove(marker);
    scene.fill([-32, 61, -32], [63, 61, 63], "Lava");
    scene.seconds(60);
    assert_eq!([scene.all("Sheep"), scene.all("Guard")], pets.map(|pet| vec![pet]));
    let mut scene = scene.restart(|same| same);
    let kept = documents(&mut scene);
    assert!(
        kept.len() == 2
            && kept.iter().all(|pet| pet.get_document("Components").unwrap().get_document("Tamed").unwrap() == &owner)
    );
}
