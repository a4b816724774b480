use std::collections::BTreeSet;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_combat::{Attack, Health, hurt};
use hylith_ecs::Store;
use hylith_npc::{FlockMember, Flocks};
use hylith_spawning::{SpawnMarker, TriggerMarkers, add_marker, add_suppressor};
use hylith_voxel::ChunkPos;
use hylith_world::{EntityUuid, GameClock, Transform};
use serde_json::{Value, json};

use crate::beacons::labelled;
use crate::scene::{Scene, merged, role, square};

pub(crate) fn post(more: Value) -> (&'static str, Value) {
    let base = json!({"NPCs": [{"Name": "Guard", "Weight": 1, "SpawnAfterGameTime": "PT2H"}]});
    ("NPC/Spawn/Markers/Post", merged(base, more))
}

pub(crate) fn place(scene: &mut Scene, x: f64, y: f64, z: f64) -> Entity {
    let asset = scene.assets().markers.get("Post").unwrap().clone();
    add_marker(scene.world(), &asset, Transform::at(DVec3::new(x, y, z))).unwrap()
}

fn uuids(scene: &mut Scene) -> Vec<EntityUuid> {
    let mut uuids: Vec<EntityUuid> =
        scene.all("Guard").into_iter().map(|npc| *scene.world().get(npc).unwrap()).collect();
    uuids.sort_by_key(|uuid| uuid.0);
    uuids
}

#[test]
fn worked_example_10_drop_height_and_a_timer_in_game_time() {
    for height in [2, 4] {
        let mut scene = Scene::new(&[post(json!({"MaxDropHeight": height}))]);
        scene.fill([10, 61, 10], [10, 61, 10], "Rock_Stone");
        scene.visitor(0.5, 61.0, 0.5);
        let marker = place(&mut scene, 10.5, 65.0, 10.5);
        scene.seconds(1);
        if height == 2 {
            scene.seconds(3);
            assert!(scene.exists(marker));
            scene.seconds(1);
            assert_eq!((scene.exists(marker), scene.count("Guard")), (false, 0));
            continue;
        }
        let guard = scene.all("Guard")[0];
        assert_eq!(scene.at(guard), DVec3::new(10.5, 62.0, 10.5));
        scene.world().resource_mut::<GameClock>().skip_to(10 * 3600);
        scene.remove(guard);
        scene.seconds(239);
        assert_eq!(scene.count("Guard"), 0);
        scene.seconds(2);
        assert_eq!(scene.count("Guard"), 1);
    }
}

#[test]
fn worked_example_9_suppression() {
    let mut scene = Scene::new(&[
        post(json!({"MaxDropHeight": 20, "DeactivationDistance": 200})),
        ("NPC/Spawn/Suppression/Peace", json!({"SuppressionRadius": 10, "SuppressSpawnMarkers": true})),
        ("NPC/Spawn/World/A", crate::wildlife::wild("Sheep", 1.0, json!({}))),
    ]);
    scene.area = square(-2, 2);
    scene.ticks(3);
    assert_eq!(
        scene.run("spawning suppression add Peace 40 70 -5"),
        "Added at 40 70 -5.\n".replace("40 70 -5", &hylith_voxel::BlockPos::new(40, 70, -5).to_string())
    );
    let blocked = [[0, 70, -32], [63, 80, 31], [64, 70, 0], [40, 81, -5]].map(|[x, y, z]| {
        scene.fill([x, y - 1, z], [x, y - 1, z], "Rock_Stone");
        let position = DVec3::new(x.into(), y.into(), z.into());
        let answer = hylith_spawning::explain(scene.world(), "A", position);
        answer.rules[0].conditions.iter().find(|condition| condition.name == "Suppression").unwrap().actual != "none"
    });
    assert_eq!(blocked, [true, true, false, false]);
    scene.visitor(0.5, 61.0, 0.5);
    let markers = [place(&mut scene, 46.0, 70.0, 3.0), place(&mut scene, 48.0, 70.0, 2.0)];
    scene.seconds(10);
    assert_eq!(markers.map(|marker| scene.world().get::<SpawnMarker>(marker).unwrap().npc_count()), [0, 1]);
}

#[test]
fn a_suppressor_holds_while_its_chunk_is_not_loaded() {
    let peace = ("NPC/Spawn/Suppression/Peace", json!({"SuppressionRadius": 2000, "SuppressSpawnMarkers": true}));
    let mut scene = Scene::new(&[post(json!({})), peace]);
    let peace = scene.assets().suppressions.get("Peace").unwrap().clone();
    add_suppressor(scene.world(), &peace, DVec3::new(1000.0, 61.0, 0.0));
    scene.ticks(3);
    let mut scene = scene.restart(|same| same);
    let marker = place(&mut scene, 5.5, 61.0, 5.5);
    scene.seconds(3);
    assert_eq!(
        (scene.world().get::<SpawnMarker>(marker).unwrap().npc_count(), labelled(&mut scene, "Peace").len()),
        (0, 0)
    );
}

#[test]
fn a_flock_respawns_in_real_time_after_its_last_member_dies_and_never_in_front_of_a_player() {
    let entry = json!({"Name": "Guard", "Weight": 1, "RealtimeRespawnTime": 20, "Flock": {"Size": [3, 3]}});
    let mut scene = Scene::new(&[post(json!({"NPCs": [entry], "RealtimeRespawn": true, "ExclusionRadius": 10}))]);
    let player = scene.visitor(0.5, 61.0, 0.5);
    place(&mut scene, 5.5, 61.0, 5.5);
    scene.seconds(10);
    assert_eq!(scene.count("Guard"), 0);
    scene.put(player, -10.0, 61.0, -10.0);
    scene.seconds(1);
    let guards = scene.all("Guard");
    assert!(guards.len() == 3 && scene.world().get::<FlockMember>(guards[0]).is_some());
    guards[..2].iter().for_each(|&npc| _ = hurt(scene.world(), npc, &Attack::new("Physical", 99.0), None));
    scene.seconds(60);
    assert_eq!(scene.all("Guard"), [guards[2]]);
    scene.remove(guards[2]);
    scene.seconds(19);
    assert_eq!(scene.count("Guard"), 0);
    scene.seconds(1);
    assert_eq!(scene.count("Guard"), 3);
}

#[test]
fn a_manual_marker_spawns_only_when_triggered_and_empty() {
    let mut scene = Scene::new(&[post(json!({"ManualTrigger": true}))]);
    scene.visitor(0.5, 61.0, 0.5);
    [5.5, 9.5, 30.5].into_iter().for_each(|x| _ = place(&mut scene, x, 61.0, 5.5));
    scene.run("spawning disable");
    scene.seconds(10);
    assert_eq!(scene.count("Guard"), 0);
    let mut one = TriggerMarkers::at(DVec3::new(7.0, 61.0, 5.0));
    (one.count, one.marker) = (Some(1), Some("post".into()));
    assert_eq!(scene.world().raise(one).fired, 1);
    scene.seconds(1);
    assert_eq!(scene.count("Guard"), 1);
    assert!(scene.run("spawning markers trigger 7 61 5").starts_with("Triggered 1 "));
    scene.seconds(5);
    assert_eq!(scene.count("Guard"), 2);
}

#[test]
fn npcs_are_stowed_while_nobody_is_near_and_come_back_as_they_were() {
    let entry = json!({"Name": "Guard", "Weight": 1, "SpawnAfterGameTime": "PT1S", "Flock": {"Size": [2, 2]}});
    let mut scene = Scene::new(&[post(json!({"NPCs": [entry]}))]);
    let (player, marker) = (scene.visitor(0.5, 61.0, 0.5), place(&mut scene, 5.5, 61.0, 5.5));
    scene.seconds(20);
    let (before, guards) = (uuids(&mut scene), scene.all("Guard"));
    guards.iter().for_each(|&npc| _ = hurt(scene.world(), npc, &Attack::new("Physical", 7.0), None));
    scene.put(player, 55.0, 61.0, 5.0);
    scene.seconds(4);
    assert_eq!(scene.count("Guard"), 2);
    scene.seconds(2);
    assert_eq!((scene.count("Guard"), scene.world().get::<SpawnMarker>(marker).unwrap().is_stowed()), (0, true));
    let mut scene = scene.restart(|same| same);
    scene.seconds(60);
    assert_eq!(scene.count("Guard"), 0);
    scene.visitor(0.5, 61.0, 0.5);
    scene.seconds(1);
    assert_eq!((before.len(), uuids(&mut scene)), (2, before));
    for npc in scene.all("Guard") {
        assert_eq!(
            (scene.at(npc), scene.world().get::<Health>(npc).unwrap().value),
            (DVec3::new(5.5, 61.0, 5.5), 13.0)
        );
        assert!(scene.world().get::<FlockMember>(npc).is_some());
    }
}

#[test]
fn no_npc_is_doubled_or_lost_whichever_chunk_is_unloaded_or_loaded_first() {
    let entry = json!({"Name": "Guard", "Weight": 1, "SpawnAfterGameTime": "PT1S", "Flock": {"Size": [3, 3]}});
    let mut scene = Scene::new(&[post(json!({"NPCs": [entry], "DeactivationDistance": 60}))]);
    let mut player = scene.visitor(20.5, 61.0, 20.5);
    // At a corner, so that the flock spreads over four chunks.
    place(&mut scene, 0.5, 61.0, 0.5);
    scene.seconds(30);
    let (before, mut rng) = (uuids(&mut scene), fastrand::Rng::with_seed(7));
    assert_eq!(before.len(), 3);
    for round in 0..24 {
        scene.area = square(-1, 1).into_iter().filter(|_| rng.u8(..3) > 0).collect::<Vec<ChunkPos>>();
        if round % 4 == 3 {
            scene = scene.restart(|same| same);
            player = scene.visitor(20.5, 61.0, 20.5);
        }
        scene.put(player, if rng.bool() { 20.5 } else { 200.5 }, 61.0, 20.5);
        scene.seconds(250);
        assert!(uuids(&mut scene).iter().all(|uuid| before.contains(uuid)), "round {round}");
    }
    scene.area = square(-1, 1);
    scene.put(player, 20.5, 61.0, 20.5);
    scene.seconds(60);
    assert_eq!(uuids(&mut scene), before);
}

#[test]
fn a_marker_replaces_an_npc_that_vanished_and_the_npc_of_a_removed_marker_goes() {
    let mut scene = Scene::new(&[post(json!({}))]);
    let (_, marker) = (scene.visitor(0.5, 61.0, 0.5), place(&mut scene, 5.5, 61.0, 5.5));
    scene.seconds(2);
    let lost = scene.all("Guard")[0];
    let document = scene.world().remove_entity(lost, hylith_ecs::RemoveReason::Unload).unwrap();
    scene.seconds(33);
    assert_eq!(scene.count("Guard"), 0);
    scene.seconds(4);
    let heir = scene.all("Guard");
    scene.world().load_entity(document, (), hylith_ecs::AddReason::Load);
    scene.seconds(3);
    assert_eq!((heir.len(), scene.all("Guard")), (1, heir));
    scene.remove(marker);
    scene.seconds(3);
    assert_eq!(scene.count("Guard"), 0);
}

#[test]
fn copies_of_a_marker_that_share_a_uuid_each_keep_their_own_npc() {
    let mut scene = Scene::new(&[post(json!({}))]);
    let first = place(&mut scene, 5.5, 61.0, 5.5);
    let document = scene.world().save_entity(first).unwrap();
    for x in [15.5, 25.5] {
        scene.world().load_entity(
            document.clone(),
            Transform::at(DVec3::new(x, 61.0, 5.5)),
            hylith_ecs::AddReason::Load,
        );
    }
    scene.visitor(15.5, 61.0, 20.5);
    scene.seconds(2);
    let before = uuids(&mut scene);
    let mut scene = scene.restart(|same| same);
    scene.visitor(15.5, 61.0, 20.5);
    scene.seconds(60);
    assert_eq!((before.len(), uuids(&mut scene)), (3, before));
}

#[test]
fn copies_of_a_stowed_marker_and_of_a_suppressor_each_work() {
    let mut scene = Scene::new(&[post(json!({})), ("NPC/Spawn/Suppression/Peace", json!({}))]);
    let peace = scene.assets().suppressions.get("Peace").unwrap().clone();
    let originals =
        [place(&mut scene, 5.5, 61.0, 5.5), add_suppressor(scene.world(), &peace, DVec3::new(5.5, 61.0, 5.5)).unwrap()];
    scene.seconds(10);
    for original in originals {
        let document = scene.world().save_entity(original).unwrap();
        scene.world().load_entity(document, Transform::at(DVec3::new(25.5, 61.0, 5.5)), hylith_ecs::AddReason::Load);
    }
    scene.visitor(15.5, 61.0, 20.5);
    scene.seconds(10);
    assert_eq!(scene.count("Guard"), 2);
    assert!(scene.run("spawning suppression dump").contains("has 2 suppressors"));
}

#[test]
fn a_block_keeps_one_marker_until_it_is_broken() {
    let config = json!({"SpawnMarker": "Post", "MarkerOffset": {"X": 0, "Y": 1, "Z": 0}});
    let block = json!({"BlockType": {"Material": "Solid", "BlockEntity": {"Components": {"SpawnMarkerBlock": {"Config": config}}}}});
    let mut scene = Scene::new(&[post(json!({})), ("Item/Items/Nest", block)]);
    scene.visitor(0.5, 61.0, 0.5);
    scene.fill([5, 60, 5], [5, 60, 5], "Nest");
    scene.seconds(5);
    let mut scene = scene.restart(|same| same);
    scene.visitor(0.5, 61.0, 0.5);
    scene.seconds(5);
    let markers = labelled(&mut scene, "Post");
    assert_eq!((markers.len(), scene.at(markers[0]), scene.count("Guard")), (1, DVec3::new(5.5, 61.0, 5.5), 1));
    scene.fill([5, 60, 5], [5, 60, 5], "Soil_Dirt");
    scene.seconds(5);
    assert_eq!((labelled(&mut scene, "Post").len(), scene.count("Guard")), (0, 0));
}

#[test]
fn a_flocks_members_take_their_roles_in_turn_or_at_random() {
    let sheep_among_followers = |is_random: bool| {
        let leader = role(json!({"FlockSpawnTypes": ["Sheep", "Guard"], "FlockSpawnTypesRandom": is_random}));
        let entry = json!({"Name": "Ram", "Weight": 1, "SpawnAfterGameTime": "PT2H", "Flock": {"Size": [3, 3]}});
        let mut scene = Scene::new(&[("NPC/Roles/Ram", leader), post(json!({"NPCs": [entry]}))]);
        scene.visitor(0.5, 61.0, 0.5);
        for index in 0..20 {
            place(&mut scene, f64::from(index) - 9.5, 61.0, 10.5);
        }
        scene.seconds(5);
        let (rams, sheep) = (scene.all("Ram"), scene.all("Sheep"));
        let world = scene.world();
        let sheep_behind = |&ram: &Entity| {
            let members = world.resource::<Flocks>().members(world.get(ram).unwrap());
            members.iter().filter(|member| sheep.contains(member)).count()
        };
        Vec::from_iter(BTreeSet::from_iter(rams.iter().map(sheep_behind)))
    };
    assert_eq!([sheep_among_followers(false), sheep_among_followers(true)], [vec![1], vec![0, 1, 2]]);
}

#[test]
fn a_marker_heeds_its_placement_keys() {
    // The marker is at 10.5 61 10.5 and faces north, in a pillar of `height` blocks.
    let spawned_at = |keys: Value, height: i32| {
        let mut scene = Scene::new(&[post(keys)]);
        scene.fill([10, 60, 10], [10, 60 + height, 10], "Rock_Stone");
        scene.visitor(0.5, 61.0, 0.5);
        place(&mut scene, 10.5, 61.0, 10.5);
        scene.seconds(2);
        scene.all("Guard").first().map(|&npc| scene.at(npc).to_array())
    };
    assert_eq!(spawned_at(json!({}), 1), Some([10.5, 62.0, 10.5]));
    assert_eq!(spawned_at(json!({"RequireFitAtMarkerHeight": true}), 1), None);
    assert_eq!(spawned_at(json!({"MaxDropHeight": 4}), 3), None);
    assert_eq!(
        spawned_at(json!({"MaxDropHeight": 4, "BlockOverlapHeightCompensation": 3}), 3),
        Some([10.5, 64.0, 10.5])
    );
    assert_eq!(spawned_at(json!({"ValidatePosition": false}), 9), None);
    assert_eq!(
        spawned_at(json!({"ValidatePosition": false, "MaxHorizontalSpawnOffset": 2}), 9),
        Some([10.5, 61.0, 9.5])
    );
}
