//! Plugins' types, reloading, distant NPCs, and `npc explain`.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_combat::Health;
use hylith_npc::{BehaviourTypes, Match, Mind, Target};
use hylith_world::{EntityUuid, Tick};
use serde_json::json;

use super::{Trial, log, player, state, tested, timeout};

/// The ticks in which the action `Note` has run.
#[derive(Resource, Default)]
struct Notes(Vec<u64>);

#[test]
fn a_type_that_nothing_supplies_does_nothing_until_a_plugin_adds_it() {
    let mut trial = Trial::new(json!([
        {"Sensor": {"Type": "Scent", "East": {"Compute": "2 + 3"}}, "BodyMotion": {"Type": "Follow"}, "Actions": [log("s")]},
        {"ActionsBlocking": true, "Actions": [{"Type": "Sniff"}, log("n")]},
    ]));
    assert_eq!(trial.logs(4), "- n - n");
    let mut types = trial.scene.world().resource_mut::<BehaviourTypes>();
    types.add_sensor("Scent", |_, call| {
        let position = DVec3::new(call.keys["East"].as_f64()?, 61.0, 0.5);
        Some(Match { target: Some(Target { entity: None, position }) })
    });
    types.add_motion("Follow", |world, call| {
        let way = call.target?.position - world.get::<hylith_world::Transform>(call.npc)?.position;
        (way.length() > 1.0).then(|| way.normalize() * 0.5)
    });
    assert_eq!(trial.logs(2), "s s");
    trial.scene.ticks(120);
    assert!((4.0..5.0).contains(&trial.scene.at(trial.npc).x), "{}", trial.scene.at(trial.npc));
}

#[test]
fn a_handler_that_panics_or_removes_its_npc_stops_nothing() {
    let mut trial = Trial::new(json!([
        {"Sensor": {"Type": "Broken"}, "Actions": [log("b")]},
        {"Actions": [{"Type": "Vanish"}, log("a")]},
    ]));
    trial.scene.world().resource_mut::<BehaviourTypes>().add_sensor("Broken", |_, _| panic!("a plugin's fault"));
    assert_eq!(trial.logs(2), "a a");
    let vanish = |world: &mut World, call: &hylith_npc::BehaviourCall<'_>| world.despawn(call.npc);
    trial.scene.world().resource_mut::<BehaviourTypes>().add_action("Vanish", vanish);
    let sheep = trial.scene.spawn("Sheep", 5.5, 70.0, 5.5);
    trial.scene.ticks(60);
    assert!(!trial.scene.exists(trial.npc) && trial.scene.at(sheep).y == 61.0);
}

#[test]
fn a_distant_npc_ends_its_waits_in_the_same_ticks_as_a_near_one() {
    let gaps = |distance: f64| {
        let start =
            json!({"Type": "TimerStart", "Name": "t", "StartValueRange": [0.9, 0.9], "RestartValueRange": [0.9, 0.9]});
        let mut trial = Trial::new(json!([
            {"Continue": true, "Actions": [start]},
            {"Continue": true, "Sensor": {"Type": "Timer", "Name": "t", "State": "Stopped"},
                "Actions": [{"Type": "Note"}, {"Type": "TimerRestart", "Name": "t"}]},
            {"ActionsBlocking": true, "Actions": [timeout(0.7), {"Type": "Note"}, {"Type": "Note"}]},
        ]));
        trial.player_at(distance);
        let world = trial.scene.world();
        world.init_resource::<Notes>();
        world.resource_mut::<BehaviourTypes>().add_action("Note", |world, _| {
            let tick = world.resource::<Tick>().number;
            world.resource_mut::<Notes>().0.push(tick);
            true
        });
        trial.scene.ticks(300);
        trial.scene.world().remove_resource::<Notes>().unwrap().0
    };
    let near = gaps(5.0);
    assert!(near.len() > 30, "{near:?}");
    assert_eq!([gaps(50.0), gaps(200.0)], [near.clone(), near]);
}

#[test]
fn a_calm_npc_walks_in_every_tick_between_its_thoughts_and_soon_notices_a_player() {
    let mut trial = Trial::new(json!([
        {"Sensor": state("A"), "Instructions": [
            {"Sensor": player(3.0), "Actions": [state("B")]},
            {"BodyMotion": {"Type": "Wander", "MinWalkTime": 2, "MaxWalkTime": 2, "MaxHeadingChange": 0}},
        ]},
        {"Sensor": state("B")},
    ]));
    let visitor = trial.player_at(12.0);
    trial.scene.ticks(15);
    for tick in 0..16 {
        let before = trial.scene.at(trial.npc);
        trial.scene.ticks(1);
        assert_ne!(trial.scene.at(trial.npc), before, "{tick}");
    }
    let here = trial.scene.at(trial.npc);
    trial.scene.put(visitor, here.x + 1.0, here.y, here.z);
    trial.scene.ticks(10);
    assert_eq!(trial.scene.world().get::<Mind>(trial.npc).unwrap().state(), "B");
}

#[test]
fn a_reloaded_role_takes_hold_in_its_living_npcs() {
    let instructions = |message: &str| json!([{"Sensor": state("A"), "Actions": [state("B")]}, {"Sensor": state("B"), "Actions": [log(message)]}]);
    let mut trial = Trial::new(instructions("x"));
    assert_eq!(trial.logs(2), "- x");
    let changed = tested(instructions("y"), json!({"MaxHealth": 40}));
    let path = trial.scene.harness.dir().join("mods/Mod/Server/NPC/Roles/Test.json");
    std::fs::write(path, changed.to_string()).unwrap();
    trial.scene.run("reload");
    trial.scene.harness.tick_until(|harness| {
        let world = harness.world();
        world.query::<&Mind>().single(world).unwrap().role().max_health == 40.0
    });
    assert_eq!(trial.logs(1), "y");
    assert_eq!(trial.scene.world().get::<Health>(trial.npc), Some(&Health { value: 40.0, max: 40.0 }));
}

#[test]
fn the_command_names_what_failed_with_its_place_and_only_then_is_the_npc_traced() {
    let sensor = json!({"Type": "Player", "Range": 12, "Filters": [{"Type": "LineOfSight"}]});
    let mut trial = Trial::new(json!([
        {"Sensor": player(4.0), "BodyMotion": {"Type": "Flee"}},
        {"Sensor": sensor, "HeadMotion": {"Type": "Watch"}},
        {"Name": "Rest", "BodyMotion": {"Type": "Nothing"}},
    ]));
    trial.player_at(7.0);
    trial.scene.fill([3, 61, -2], [3, 64, 2], "Rock_Stone");
    trial.scene.ticks(3);
    assert!(trial.mind().trace().is_none());
    let uuid = trial.scene.world().get::<EntityUuid>(trial.npc).unwrap().0;
    assert!(trial.scene.run("npc list Test").contains(&uuid.to_string()));
    let answer = trial.scene.run(&format!("npc explain {uuid}"));
    for part in [
        "in the state A.Default",
        "Body: Nothing (Test.json:1)",
        "no   Test.json:1 Player: wants",
        "LineOfSight",
        "Rest",
    ] {
        assert!(answer.contains(part), "{part} is not in:\n{answer}");
    }
    trial.scene.seconds(200);
    assert!(trial.mind().trace().is_none());
    assert!(trial.scene.run("npc explain nonsense").starts_with("!No NPC"));
}
