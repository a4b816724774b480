use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::Store;
use hylith_npc::Mind;
use hylith_spawning::{TriggerBeacon, add_beacon, add_suppressor};
use hylith_world::Nameplate;
use serde_json::{Value, json};

use crate::scene::{Scene, chaser, merged, role, square};

const MIDDLE: DVec3 = DVec3::new(16.5, 61.0, 16.5);

pub(crate) fn ambush(more: Value) -> (&'static str, Value) {
    let base = json!({"Environments": ["Env_Test"], "NPCs": [{"Id": "Guard", "Weight": 1}], "BeaconRadius": 30,
        "MaxSpawnedNPCs": 3, "SpawnAfterRealTimeRange": ["PT2S", "PT2S"]});
    ("NPC/Spawn/Beacons/Ambush", merged(base, more))
}

pub(crate) fn labelled(scene: &mut Scene, label: &str) -> Vec<Entity> {
    let world = scene.world();
    world
        .query::<(Entity, &Nameplate)>()
        .iter(world)
        .filter(|(_, name)| name.0 == label)
        .map(|(entity, _)| entity)
        .collect()
}

fn place(scene: &mut Scene, is_manual: bool) -> Entity {
    let asset = scene.assets().beacons.get("Ambush").unwrap().clone();
    add_beacon(scene.world(), &asset, MIDDLE, is_manual).unwrap()
}

fn placed(more: Value) -> (Scene, Entity, Entity) {
    let mut scene = Scene::new(&[ambush(merged(json!({"Environments": []}), more))]);
    let (beacon, player) = (place(&mut scene, false), scene.visitor(16.5, 61.0, 16.5));
    (scene, beacon, player)
}

#[test]
fn worked_example_8_the_cap_goes_from_3_to_6_with_four_players() {
    for curve in
        [json!({"Points": [[1, 0], [4, 3]]}), json!({"ResponseCurve": "Linear", "XRange": [1, 4], "YRange": [0, 3]})]
    {
        let mut scene = Scene::new(&[ambush(json!({"MaxSpawnsScalingCurve": curve, "NPCSpawnState": "Chase"}))]);
        let (mut players, mut counts) = (Vec::new(), Vec::new());
        for index in 0..5 {
            players.push(scene.visitor(14.5 + f64::from(index), 61.0, 16.5));
            scene.seconds(40);
            counts.push(scene.count("Guard"));
        }
        assert_eq!((counts, labelled(&mut scene, "Ambush").len()), (vec![3, 4, 5, 6, 6], 1));
        let guards = scene.all("Guard");
        let minds: Vec<_> = guards
            .iter()
            .map(|&npc| {
                scene.world().get::<Mind>(npc).map(|mind| (mind.state() == "Chase", mind.target("LockedTarget")))
            })
            .collect();
        let hunters =
            players.iter().map(|&player| minds.iter().filter(|mind| **mind == Some((true, Some(player)))).count());
        assert_eq!(hunters.collect::<Vec<_>>(), [3, 1, 1, 1, 0]);
    }
}

#[test]
fn a_beacon_is_created_after_15_seconds_in_its_time_and_light() {
    let mut scene = Scene::new(&[ambush(json!({"DayTimeRange": [12, 24], "LightRanges": {"Light": [0, 30]}}))]);
    scene.area = square(-2, 2);
    scene.visitor(16.5, 61.0, 16.5);
    let mut after = |time, seconds| {
        scene.hold_time(2, time);
        scene.seconds(seconds);
        labelled(&mut scene, "Ambush").len()
    };
    assert_eq!(
        [after("22:00", 14), after("02:00", 20), after("13:00", 20), after("22:00", 8), after("22:00", 20)],
        [0, 0, 0, 1, 1]
    );
}

#[test]
fn waves_keep_their_size_their_distance_and_their_cooldown() {
    let game_time = json!({"SpawnAfterGameTimeRange": ["PT45M", "PT45M"]});
    for (more, pause) in [(json!({"SpawnAfterRealTimeRange": ["PT30S", "PT30S"]}), 30), (game_time, 90)] {
        let wave = json!({"ConcurrentSpawnsRange": [2, 2], "MaxSpawnedNPCs": 9, "InitialSpawnDelayRange": [5, 5], "MinDistanceFromPlayer": 8});
        let (mut scene, ..) = placed(merged(wave, more));
        scene.seconds(4);
        assert_eq!(scene.count("Guard"), 0);
        scene.seconds(1);
        let distances: Vec<_> = scene.all("Guard").into_iter().map(|npc| scene.at(npc).distance(MIDDLE)).collect();
        assert!(
            distances.len() == 2 && distances.iter().all(|distance| (11.0..19.0).contains(distance)),
            "{distances:?}"
        );
        scene.seconds(pause - 1);
        assert_eq!(scene.count("Guard"), 2);
        scene.seconds(2);
        assert_eq!(scene.count("Guard"), 4);
    }
}

#[test]
fn idle_npcs_and_vacant_beacons_go_but_busy_npcs_stay() {
    let (mut scene, beacon, player) = placed(json!({"NPCSpawnState": "Chase", "BeaconVacantDespawnGameTime": "PT15M"}));
    scene.seconds(10);
    assert_eq!(scene.count("Guard"), 3);
    scene.put(player, 500.0, 61.0, 500.0);
    scene.seconds(8);
    assert_eq!(scene.count("Guard"), 3);
    scene.seconds(4);
    assert_eq!((scene.count("Guard"), scene.exists(beacon)), (0, true));
    scene.seconds(20);
    assert!(!scene.exists(beacon));

    let beacon = ambush(json!({"NPCSpawnState": "Chase", "Despawn": {"DayTimeRange": [6, 18]}}));
    let mut scene = Scene::new(&[beacon, ("NPC/Roles/Guard", chaser(0.01, json!({"BusyStates": ["Chase"]})))]);
    scene.area = square(-2, 2);
    scene.hold_time(2, "23:00");
    let player = scene.visitor(16.5, 61.0, 16.5);
    scene.seconds(30);
    scene.hold_time(3, "12:00");
    scene.seconds(60);
    assert_eq!((scene.count("Guard"), labelled(&mut scene, "Ambush").len()), (3, 0));
    scene.remove(player);
    scene.seconds(35);
    assert_eq!(scene.count("Guard"), 0);
}

#[test]
fn a_beacon_without_positions_removes_itself_and_is_not_made_again_at_once() {
    let mut scene =
        Scene::new(&[ambush(json!({"NPCs": [{"Id": "Fish", "Weight": 1}], "InitialSpawnDelayRange": [3, 3]}))]);
    scene.visitor(16.5, 61.0, 16.5);
    let present: Vec<_> = (0..130)
        .filter(|_| {
            scene.seconds(1);
            !labelled(&mut scene, "Ambush").is_empty()
        })
        .collect();
    assert_eq!(present, [14, 15]);
}

#[test]
fn a_manual_beacon_sends_one_wave_for_each_trigger() {
    let mut scene =
        Scene::new(&[ambush(json!({"Environments": [], "ConcurrentSpawnsRange": [2, 2], "MaxSpawnedNPCs": 1}))]);
    let (beacon, player) = (place(&mut scene, true), scene.visitor(16.5, 61.0, 16.5));
    scene.seconds(20);
    assert_eq!(scene.count("Guard"), 0);
    scene.world().raise(TriggerBeacon::new(beacon, Some(player)));
    scene.seconds(20);
    assert_eq!(scene.run("spawning beacons trigger 16 61 16"), "Triggered the beacon.\n");
    scene.seconds(60);
    assert_eq!(scene.count("Guard"), 4);
}

#[test]
fn only_a_beacon_that_overrides_suppressors_spawns_in_a_zone() {
    for overrides in [false, true] {
        let beacon = ambush(json!({"Environments": [], "OverrideSpawnSuppressors": overrides}));
        let mut scene = Scene::new(&[beacon, ("NPC/Spawn/Suppression/Peace", json!({"SuppressionRadius": 40}))]);
        let peace = scene.assets().suppressions.get("Peace").unwrap().clone();
        add_suppressor(scene.world(), &peace, MIDDLE);
        place(&mut scene, false);
        scene.visitor(16.5, 61.0, 16.5);
        scene.seconds(20);
        assert_eq!(scene.count("Guard"), if overrides { 3 } else { 0 });
    }
}

#[test]
fn a_beacon_knows_its_npcs_after_a_restart() {
    let (mut scene, ..) = placed(json!({"BeaconRadius": 40}));
    scene.seconds(20);
    let mut scene = scene.restart(|same| same);
    scene.visitor(16.5, 61.0, 16.5);
    scene.seconds(60);
    assert_eq!((scene.count("Guard"), labelled(&mut scene, "Ambush").len()), (3, 1));
}

#[test]
fn a_wave_grows_with_the_players() {
    let first_wave = |players: u32| {
        let curve = json!({"Points": [[1, 0], [3, 4]]});
        let (mut scene, ..) = placed(json!({"ConcurrentSpawnsScalingCurve": curve, "MaxSpawnedNPCs": 20,
            "InitialSpawnDelayRange": [3, 3], "SpawnAfterRealTimeRange": ["PT60S", "PT60S"]}));
        for index in 1..players {
            scene.visitor(16.5 + f64::from(index), 61.0, 16.5);
        }
        scene.seconds(9);
        scene.count("Guard")
    };
    assert_eq!([1, 2, 3].map(first_wave), [1, 3, 5]);
}

#[test]
fn a_beacon_suppresses_others_for_as_long_as_it_is_there() {
    let mut scene = Scene::new(&[
        ambush(json!({"Environments": [], "SpawnSuppression": "Peace", "OverrideSpawnSuppressors": true})),
        ("NPC/Spawn/Suppression/Peace", json!({"SuppressionRadius": 20, "SuppressSpawnMarkers": true})),
        crate::markers::post(json!({"NPCs": [{"Name": "Sheep", "Weight": 1, "SpawnAfterGameTime": "PT1H"}]})),
    ]);
    scene.visitor(16.5, 61.0, 16.5);
    let beacon = place(&mut scene, false);
    scene.seconds(1);
    crate::markers::place(&mut scene, 20.5, 61.0, 16.5);
    scene.seconds(5);
    assert_eq!(scene.count("Sheep"), 0);
    scene.remove(beacon);
    scene.seconds(5);
    assert_eq!(scene.count("Sheep"), 1);
}

#[test]
fn a_beacons_state_sub_state_and_slot_reach_the_tree() {
    let state = |name: &str| json!({"Type": "State", "State": name, "IgnoreMissingSetState": true});
    let instructions = json!([{"Sensor": state("Raid.Sneak"), "Instructions": [
        {"Sensor": {"Type": "Target", "TargetSlot": "Victim"}, "Actions": [{"Type": "SetFlag", "Name": "Sneaks"}]},
    ]}]);
    let keys =
        json!({"Environments": [], "NPCSpawnState": "Raid", "NPCSpawnSubState": "Sneak", "TargetSlot": "Victim"});
    let mut scene = Scene::new(&[ambush(keys), ("NPC/Roles/Guard", role(json!({"Instructions": instructions})))]);
    let player = scene.visitor(16.5, 61.0, 16.5);
    place(&mut scene, false);
    scene.seconds(3);
    let guard = scene.all("Guard")[0];
    let mind = scene.world().get::<Mind>(guard).unwrap();
    assert_eq!((mind.state(), mind.sub_state(), mind.target("Victim")), ("Raid", Some("Sneak"), Some(player)));
    assert!(mind.flag("Sneaks"));
}

#[test]
fn each_colour_of_light_is_tested_by_itself() {
    let lamp = |color: &str| json!({"Parent": "Rock_Stone", "BlockType": {"Opacity": "Transparent", "Light": {"Color": color}}});
    let is_created = |channel: &str, block: &str| {
        let mut scene = Scene::new(&[
            ambush(json!({"LightRanges": {channel: [50, 100]}})),
            ("Item/Items/Green", lamp("#0f0")),
            ("Item/Items/Blue", lamp("#00f")),
        ]);
        scene.area = square(-2, 2);
        scene.fill([12, 60, 12], [20, 60, 20], block);
        scene.visitor(16.5, 61.0, 16.5);
        scene.seconds(30);
        !labelled(&mut scene, "Ambush").is_empty()
    };
    let pairs = [("GreenLight", "Green"), ("GreenLight", "Blue"), ("BlueLight", "Green"), ("BlueLight", "Blue")];
    assert_eq!(pairs.map(|(channel, block)| is_created(channel, block)), [true, false, false, true]);
}
