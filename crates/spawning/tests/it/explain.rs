use glam::DVec3;
use hylith_spawning::{Explanation, Verdict, explain};
use serde_json::json;

use crate::beacons::ambush;
use crate::markers::{place, post};
use crate::scene::{Scene, environment, role, square};
use crate::wildlife::wild;

fn ask(scene: &mut Scene, subject: &str) -> Explanation {
    explain(scene.world(), subject, DVec3::new(16.5, 61.0, 16.5))
}

/// The verdict, and the first obstacle as `name: wanted / actual / next`.
fn obstacle(scene: &mut Scene, subject: &str) -> (Verdict, String) {
    let answer = ask(scene, subject);
    let first = answer.rules.first().and_then(|rule| rule.obstacle());
    let text = first.map(|first| {
        format!("{}: {} / {} / {}", first.name, first.wanted, first.actual, first.next.as_deref().unwrap_or(""))
    });
    (answer.verdict, text.unwrap_or_else(|| answer.notes.join(" ")))
}

#[track_caller]
fn assert_obstacle(scene: &mut Scene, subject: &str, verdict: Verdict, start: &str) {
    let (actual, text) = obstacle(scene, subject);
    assert!(actual == verdict && text.starts_with(start), "{}", ask(scene, subject));
}

#[test]
fn it_names_the_first_failing_condition_and_when_that_will_hold_and_is_right() {
    let night = json!({"DayTimeRange": [20, 6], "MoonPhaseWeightModifiers": [0, 0, 0.5, 1, 2]});
    let mut scene = Scene::new(&[("NPC/Spawn/World/Night", wild("Wolf", 1.0, night))]);
    scene.seconds(1);
    assert_obstacle(&mut scene, "wolf", Verdict::Blocked, "Players: at least 1 in the world / 0");
    scene.visitor(16.5, 61.0, 16.5);
    scene.hold_time(3, "12:00");
    scene.seconds(1);
    scene.world().resource_mut::<hylith_world::GameClock>().paused = false;
    let expected = "DayTimeRange: scaled hour 20 to 6 / 12.00 (the clock says 12:00) / at 20:48 in moon phase 2, in 17m 36s of real time";
    assert_eq!(obstacle(&mut scene, "Night"), (Verdict::Blocked, expected.into()));
    scene.seconds(17 * 60 + 35);
    assert_eq!(scene.count("Wolf"), 0);
    scene.seconds(10);
    assert_eq!(scene.count("Wolf"), 4);
    assert_obstacle(&mut scene, "Wolf", Verdict::Full, "Room in the");
    scene.hold_time(1, "22:00");
    assert_obstacle(
        &mut scene,
        "Wolf",
        Verdict::Blocked,
        "MoonPhaseWeightModifiers: above 0 / 0 in phase 0 / at 20:48 in moon phase 2",
    );
}

#[test]
fn a_limit_is_the_verdict_only_where_nothing_else_fails() {
    let rule = json!({"Environments": ["Env_Test"], "NPCs": [{"Id": "Sheep", "Weight": 1, "SpawnBlockSet": "Grassy"}]});
    let grassy = json!({"IncludeBlockTypes": ["Soil_Grass"]});
    let mut scene = Scene::new(&[("Item/Block/Sets/Grassy", grassy), ("NPC/Spawn/World/Flock", rule)]);
    scene.visitor(16.5, 61.0, 16.5);
    scene.seconds(60);
    let answer = ask(&mut scene, "Sheep");
    assert!(answer.verdict == Verdict::Full && answer.to_string().contains("Room in the environment"), "{answer}");
    scene.fill([16, 60, 16], [16, 60, 16], "Soil_Sand");
    assert_eq!(ask(&mut scene, "Sheep").verdict, Verdict::Blocked);
}

#[test]
fn it_explains_each_silent_trap_of_world_spawns() {
    let mut scene = Scene::new(&[
        ("Item/Block/Sets/Sandy", json!({"IncludeBlockTypes": ["Soil_Sand"]})),
        ("NPC/Spawn/World/A", wild("Sheep", 1.0, json!({}))),
        ("NPC/Spawn/World/Again", wild("Sheep", 1.0, json!({}))),
        ("NPC/Spawn/World/Cave", wild("Sheep", 1.0, json!({"Environments": ["Env_Deep"]}))),
        ("NPC/Spawn/World/Weightless", json!({"Environments": ["Env_Test"], "NPCs": [{"Id": "Wolf"}]})),
        ("NPC/Spawn/World/Dark", wild("Bird", 1.0, json!({"LightRanges": {"SkyLight": [0, 7]}}))),
        ("NPC/Spawn/World/Dry", wild("Fish", 1.0, json!({}))),
        (
            "NPC/Spawn/World/Sand",
            json!({"Environments": ["Env_Test"], "NPCs": [{"Id": "Guard", "Weight": 1, "SpawnBlockSet": "Sandy"}]}),
        ),
        ("NPC/Spawn/World/Broken", json!({"Environments": ["Env_Test"]})),
        ("Environments/Env_Test", environment(40.0)),
    ]);
    scene.area = square(-1, 1);
    scene.seconds(1);
    scene.visitor(16.5, 61.0, 16.5);
    scene.ticks(1);
    assert!(ask(&mut scene, "Dark").is_provisional);
    scene.ticks(3);
    assert_obstacle(&mut scene, "A", Verdict::Spawns, "1 spawn files are left out");
    assert_obstacle(&mut scene, "Again", Verdict::Blocked, "Unique pairs");
    assert_obstacle(&mut scene, "Cave", Verdict::Blocked, "Environments: Env_Deep / Env_Test");
    assert_obstacle(&mut scene, "Weightless", Verdict::Blocked, "Weight: above 0 / 0");
    assert_obstacle(
        &mut scene,
        "Dark",
        Verdict::Blocked,
        "LightRanges: SkyLight 0% to 7% (levels 0 to 1) / 100% (level 15) / never",
    );
    assert_obstacle(&mut scene, "Dry", Verdict::Blocked, "Position: room to swim / dry ground");
    assert_obstacle(&mut scene, "Sand", Verdict::Blocked, "SpawnBlockSet: Sandy / Soil_Grass");
    assert_obstacle(&mut scene, "Broken", Verdict::Blocked, "The spawn file is left out, since it is broken");
    scene.fill([3, 60, 3], [3, 60, 3], "Soil_Sand");
    assert_obstacle(&mut scene, "Sand", Verdict::SpawnsNearby, "SpawnBlockSet");
    scene.run("pause");
    assert_obstacle(&mut scene, "A", Verdict::Blocked, "Nothing spawns while the world is paused");
    scene.run("spawning disable");
    assert_obstacle(&mut scene, "A", Verdict::Blocked, "IsSpawningNPC: true / false / after /spawning enable");
}

#[test]
fn it_says_when_a_chunk_has_been_given_up() {
    let mut scene = Scene::new(&[
        ("NPC/Spawn/World/Dry", wild("Fish", 1.0, json!({}))),
        ("NPC/Spawn/World/Air", wild("Bird", 1.0, json!({}))),
    ]);
    scene.visitor(16.5, 61.0, 16.5);
    scene.seconds(60);
    scene.fill([14, 61, 14], [18, 64, 18], "Water");
    assert_obstacle(&mut scene, "Dry", Verdict::Blocked, "Last search");
}

#[test]
fn it_says_that_it_cannot_tell_where_something_is_not_at_hand() {
    let mut scene = Scene::new(&[
        ("NPC/Roles/Cub", json!({"Type": "Variant", "Reference": "Template_Predator"})),
        ("NPC/Spawn/World/Cubs", wild("Cub", 1.0, json!({}))),
        ("NPC/Spawn/World/Far", wild("Wolf", 1.0, json!({"Environments": ["Env_Zone4_Jungles"]}))),
        (
            "NPC/Spawn/World/Soil",
            json!({"Environments": ["Env_Test"], "NPCs": [{"Id": "Guard", "Weight": 1, "SpawnBlockSet": "Their_Soil"}]}),
        ),
    ]);
    scene.seconds(1);
    scene.visitor(16.5, 61.0, 16.5);
    scene.ticks(1);
    for (subject, missing) in
        [("Cub", "role Template_Predator"), ("Far", "environment Env_Zone4_Jungles"), ("Soil", "block set Their_Soil")]
    {
        let (verdict, text) = obstacle(&mut scene, subject);
        assert!(
            verdict == Verdict::CannotTell && text.contains(&format!("{missing}: pass --assets")),
            "{}",
            ask(&mut scene, subject)
        );
    }
    assert!(obstacle(&mut scene, "Guart").1.ends_with("Did you mean Guard?"));
    assert_obstacle(&mut scene, "Bird", Verdict::Blocked, "No world spawn, beacon or marker");
}

#[test]
fn it_follows_a_beacon_and_a_marker_through_their_lives() {
    let near =
        ("NPC/Spawn/Beacons/Near", crate::scene::merged(ambush(json!({})).1, json!({"MinDistanceFromPlayer": 22})));
    let mut scene = Scene::new(&[ambush(json!({"MaxSpawnedNPCs": 1})), near, post(json!({"ExclusionRadius": 10}))]);
    let player = scene.visitor(16.5, 61.0, 16.5);
    scene.seconds(1);
    assert_eq!(ask(&mut scene, "Ambush").verdict, Verdict::Spawns);
    assert_obstacle(&mut scene, "Near", Verdict::Blocked, "TargetDistanceFromPlayer: a position 22 to 21.2 blocks");
    scene.seconds(14);
    assert_obstacle(&mut scene, "Ambush", Verdict::Blocked, "Cooldown: over / running / in 2s");
    scene.seconds(3);
    assert_obstacle(&mut scene, "Ambush", Verdict::Full, "MaxSpawnedNPCs: fewer than 1 / 1");

    assert_obstacle(&mut scene, "Post", Verdict::Blocked, "Placement");
    place(&mut scene, 20.5, 61.0, 16.5);
    assert_obstacle(&mut scene, "Post", Verdict::Blocked, "ExclusionRadius");
    scene.put(player, 5.0, 61.0, 5.0);
    scene.seconds(1);
    assert_obstacle(&mut scene, "Post", Verdict::Full, "Vacancy: no NPC of its own / 1 in the world");
    scene.run("npc remove Guard");
    assert_obstacle(&mut scene, "Post", Verdict::Blocked, "Respawn timer: over / running / in 2h");
}

#[test]
fn a_role_that_only_follows_is_explained_by_its_leader_and_absent_flocks_concern_only_entries_without_one() {
    let entries =
        json!([{"Id": "Ewe", "Weight": 1, "Flock": {"Size": [2, 2]}}, {"Id": "Wolf", "Weight": 1, "Flock": "Absent"}]);
    let mut scene = Scene::new(&[
        ("NPC/Roles/Ewe", role(json!({"FlockSpawnTypes": ["Sheep"]}))),
        ("NPC/Spawn/World/Herds", json!({"Environments": ["Env_Test"], "NPCs": entries})),
    ]);
    let (sheep, wolf) = (ask(&mut scene, "Sheep").to_string(), ask(&mut scene, "Wolf").to_string());
    assert!(sheep.contains("Herds for Ewe") && sheep.contains("Sheep spawns in its flocks"), "{sheep}");
    assert!(!sheep.contains("singly") && wolf.contains("singly all the same"), "{sheep}{wolf}");
}
