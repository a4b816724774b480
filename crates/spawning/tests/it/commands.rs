use hylith_world::{Transform, WorldSettings};
use serde_json::json;

use crate::beacons::labelled;
use crate::markers::post;
use crate::scene::Scene;
use crate::wildlife::wild;

#[test]
fn npc_spawns_lists_and_removes() {
    let mut scene = Scene::new(&[]);
    assert_eq!(scene.run("npc spawn sheep 3 5 61 5"), "Spawned 3 × Sheep.\n");
    assert_eq!(scene.run("npc spawn Wolf 900 61 900"), "Spawned 1 × Wolf.\n");
    assert_eq!(scene.run("npc list"), "4 NPCs are in ticking chunks.\n3 × Sheep\n1 × Wolf\n");
    assert_eq!(scene.run("npc remove SHEEP"), "Removed 3 NPCs.\n");
    for (line, error) in [
        ("npc spawn Shep 0 61 0", "Did you mean Sheep?"),
        ("npc spawn Sheep", "must add X Y Z"),
        ("npc spawn Sheep 101 0 61 0", "from 1 to 100"),
        ("npc spawn Sheep 0 NaN 0", "not a number"),
        ("npc remove Sheep", "No NPC"),
        ("npc", "Usage"),
        ("spawning markers add Nope 0 61 0", "no pack defines it"),
        ("spawning stats --all", "no option"),
        ("spawning populate --environment=Nowhere", "no environment"),
        ("spawning beacons trigger 0 61 0", "no manual beacon"),
    ] {
        let answer = scene.run(line);
        assert!(answer.starts_with('!') && answer.contains(error), "{line}: {answer}");
    }
}

#[test]
fn a_player_places_a_marker_asks_why_and_switches_spawning_off_for_good() {
    let dark = wild("Sheep", 1.0, json!({"LightRanges": {"SkyLight": [0, 10]}}));
    let mut scene = Scene::new(&[post(json!({"Model": "Tall"})), ("NPC/Spawn/World/A", dark)]);
    let ada = scene.harness.join("Ada");
    let mut say = |line: &str, heard: &str| {
        scene.harness[ada].say(line);
        scene.harness.tick_until(|harness| harness[ada].heard(heard));
    };
    say("/spawning explain Sheep", "FAIL LightRanges");
    say("/sp markers add Post --flip", "Added at");
    say("/spawning stats", "Marker Post: 1 with 0 NPCs");
    say("/spawning markers disable", "is off");
    let marker = labelled(&mut scene, "Post")[0];
    assert_eq!(scene.world().get::<Transform>(marker).unwrap().body.yaw, std::f32::consts::PI);
    assert_eq!(scene.world().get::<hylith_world::Model>(marker).unwrap().id, "Tall");
    assert!(scene.harness[ada].entity("Post").is_none(), "a player in adventure mode sees no marker");
    assert!(scene.run("spawning suppression dumpall").contains("has 0 suppressors"));
    let mut scene = scene.restart(|same| same);
    scene.seconds(5);
    assert!(!scene.world().resource::<WorldSettings>().switches.is_spawn_markers_enabled && scene.count("Guard") == 0);
    assert_eq!(scene.run("spawning markers remove 0 61 0"), "Removed the marker.\n");
}

#[test]
fn the_same_seed_gives_the_same_wildlife() {
    let run = || {
        let mut scene =
            Scene::new(&[("NPC/Spawn/World/A", wild("Sheep", 1.0, json!({}))), crate::beacons::ambush(json!({}))]);
        scene.visitor(16.5, 61.0, 16.5);
        scene.seconds(100);
        [scene.all("Sheep"), scene.all("Guard")].concat().into_iter().map(|npc| scene.at(npc)).collect::<Vec<_>>()
    };
    let first = run();
    assert_eq!((first.len(), run()), (7, first));
}
