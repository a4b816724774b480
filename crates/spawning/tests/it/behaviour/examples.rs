//! The worked examples of the game's NPC behaviour, in their order. That of utilities is a unit test of `hylith-npc`.

use std::time::Duration;

use glam::DVec3;
use hylith_combat::{Attack, hurt};
use hylith_interactions::ChainCounts;
use hylith_npc::{Npc, Outcome};
use hylith_replication::Motion;
use hylith_world::Transform;
use serde_json::{Value, json};

use super::{Trial, errors, log, once, player, state, timeout};
use crate::scene::{merged, role};

#[test]
fn the_first_instruction_to_claim_the_body_or_the_head_has_it() {
    let holders = |distance: f64| {
        let mut trial = Trial::new(json!([
            {"Continue": true, "Sensor": player(8.0), "HeadMotion": {"Type": "Watch"}},
            {"Sensor": player(4.0), "HeadMotion": {"Type": "Nothing"}, "BodyMotion": {"Type": "Flee"}},
            {"BodyMotion": {"Type": "Wander"}},
        ]));
        trial.player_at(distance);
        let thought = trial.tick();
        [thought.head, thought.body].map(|holder| holder.unwrap_or_default().split(' ').next().unwrap().to_owned())
    };
    assert_eq!([3.0, 6.0, 9.0].map(holders), [["Watch", "Flee"], ["Watch", "Wander"], ["", "Wander"]]);
}

#[test]
fn a_branch_swallows_the_rest_unless_it_is_in_tree_mode() {
    let logs = |is_tree: bool, distance: f64| {
        let branch = json!({"TreeMode": is_tree, "Instructions": [{"Sensor": player(5.0), "Actions": [log("x")]}]});
        let mut trial = Trial::new(json!([branch, {"Actions": [log("y")]}]));
        trial.player_at(distance);
        trial.logs(2)
    };
    assert_eq!([logs(false, 2.0), logs(false, 9.0), logs(true, 2.0), logs(true, 9.0)], ["x x", "- -", "x x", "y y"]);
}

#[test]
fn a_blocking_list_runs_one_action_in_a_tick() {
    let mut trial = Trial::new(json!([{"ActionsBlocking": true, "Actions": [log("a"), timeout(0.5), log("b")]}]));
    assert_eq!(trial.logs(6), "a - - - b a");
}

#[test]
fn a_plain_list_runs_what_is_ready_and_an_atomic_one_all_or_nothing() {
    let logs = |is_atomic: bool, delays_after: bool| {
        let delayed = merged(timeout(0.5), json!({"Action": log("b"), "DelayAfter": delays_after}));
        Trial::new(json!([{"ActionsAtomic": is_atomic, "Actions": [log("a"), delayed]}])).logs(9)
    };
    assert_eq!(logs(false, false), "a a ab a a ab a a ab");
    assert_eq!(logs(false, true), "ab a a ab a a ab a a");
    assert_eq!(logs(true, false), "- - ab - - ab - - ab");
}

#[test]
fn a_sensor_that_matches_once_never_finishes_a_blocking_list() {
    let logs = |blocks: bool| {
        Trial::new(json!([{"Sensor": once(), "ActionsBlocking": blocks, "Actions": [log("a"), log("b")]}])).logs(3)
    };
    assert_eq!([logs(true), logs(false)], ["a - -", "ab - -"]);
}

#[test]
fn setting_the_same_state_again_resets_it() {
    let logs = |clears: bool| {
        let mut trial = Trial::new(json!([{"Sensor": state("A"), "Instructions": [
            {"Continue": true, "Sensor": once(), "Actions": [log("a")]},
            {"Sensor": {"Type": "Damage"}, "Actions": [merged(state("A"), json!({"ClearState": clears}))]},
        ]}]));
        let (attacker, before) = (trial.player_at(2.0), trial.logs(3));
        hurt(trial.scene.world(), trial.npc, &Attack::new("Physical", 1.0), Some(attacker));
        format!("{before} {}", trial.logs(3))
    };
    assert_eq!([logs(true), logs(false)], ["a - - - a -", "a - - - - -"]);
}

#[test]
fn sub_states_take_turns() {
    let first =
        |continues: bool| json!({"Continue": continues, "Sensor": state(".Default"), "Actions": [state(".Two")]});
    let second = json!({"Sensor": state(".Two"), "Actions": [log("x"), state("A")]});
    let within_a = |children: Value| json!([{"Sensor": state("A"), "Instructions": children}]);
    assert_eq!(Trial::new(within_a(json!([first(false), second]))).logs(6), "- x - x - x");
    assert_eq!(Trial::new(within_a(json!([first(true), second]))).logs(3), "x x x");
    assert_eq!(errors(within_a(json!([first(false), second])), &[]), [""; 0]);
    assert_eq!(errors(within_a(json!([first(false)])), &[]).len(), 1);
}

#[test]
fn a_transition_holds_up_the_instructions() {
    let logs = |continues: bool| {
        let instructions = json!([
            {"Continue": continues, "Sensor": state("A"), "Actions": [state("B")]},
            {"Sensor": state("B"), "Actions": [log("b")]},
        ]);
        let transition = json!({"States": [{"From": [], "To": ["B"]}], "Actions": [log("t"), timeout(0.25), log("u")]});
        Trial::with(instructions, json!({"StateTransitions": [transition]}), &[]).logs(6)
    };
    assert_eq!([logs(false), logs(true)], ["- t - - ub b", "b t - - ub b"]);
}

#[test]
fn a_component_takes_parameters_and_exported_states() {
    let component = json!({"Type": "Component", "Class": "Instruction",
        "Parameters": {"_ImportStates": ["Done"], "R": {"Value": 5}},
        "Content": {"Sensor": {"Type": "Player", "Range": {"Compute": "R"}},
            "Actions": [{"Type": "ParentState", "State": "Done"}]}});
    let files = [("NPC/Roles/C", component)];
    let instructions = |modify: Value| {
        json!([
            {"Sensor": state("A"), "Instructions": [{"Reference": "C", "Modify": modify}]},
            {"Sensor": state("B"), "Actions": [log("b")]},
        ])
    };
    let sound = json!({"R": 2, "_ExportStates": ["B"]});
    let mut trial = Trial::with(instructions(sound.clone()), json!({}), &files);
    let player = trial.player_at(3.0);
    assert_eq!(trial.logs(2), "- -");
    trial.scene.put(player, 1.5, 61.0, 0.5);
    assert_eq!(trial.logs(3), "- b b");
    assert_eq!(errors(instructions(sound.clone()), &files), [""; 0]);
    for modify in [json!({"R": 2}), merged(sound, json!({"Q": 1}))] {
        assert_ne!(errors(instructions(modify), &files), [""; 0]);
    }
}

#[test]
fn a_timer_starts_once_and_stays_stopped_until_it_is_restarted() {
    let logs = |actions: Value| {
        let start =
            json!({"Type": "TimerStart", "Name": "t", "StartValueRange": [0.5, 0.5], "RestartValueRange": [1, 1]});
        let stopped = json!({"Type": "Timer", "Name": "t", "State": "Stopped"});
        Trial::new(json!([{"Continue": true, "Actions": [start]}, {"Sensor": stopped, "Actions": actions}])).logs(11)
    };
    assert_eq!(logs(json!([log("x"), {"Type": "TimerRestart", "Name": "t"}])), "- - x - - - x - - - x");
    assert_eq!(logs(json!([log("x")])), "- - x x x x x x x x x");
}

#[test]
fn a_locked_target_is_kept_while_it_is_in_range() {
    for unlocks in [false, true] {
        let sensor = merged(player(10.0), json!({"LockOnTarget": true, "AutoUnlockTarget": unlocks}));
        let mut trial = Trial::new(json!([
            {"Sensor": sensor, "Actions": [log("p")]},
            {"Sensor": {"Type": "Target"}, "Actions": [log("t")]},
        ]));
        let (ann, bob) = (trial.player_at(8.0), trial.player_at(30.0));
        let mut after_moving = |player, distance: f64| {
            trial.scene.put(player, 0.5 + distance, 61.0, 0.5);
            (trial.logs(1), trial.mind().target("LockedTarget"))
        };
        assert_eq!(after_moving(ann, 8.0), ("p".into(), Some(ann)));
        assert_eq!(after_moving(bob, 3.0), ("p".into(), Some(ann)));
        assert_eq!(after_moving(ann, 11.0), ("p".into(), Some(bob)));
        assert_eq!(after_moving(bob, 11.0), if unlocks { ("-".into(), None) } else { ("t".into(), Some(bob)) });
        trial.scene.remove(bob);
        assert_eq!((trial.logs(1), trial.mind().target("LockedTarget")), ("-".into(), None));
    }
}

#[test]
fn a_message_matches_by_the_distance_of_what_it_carries() {
    let heard = |range: f64, x: f64| {
        let send = json!({"Type": "Beacon", "Message": "m", "Range": 20, "TargetGroups": ["Self"],
            "SendTargetSlot": "LockedTarget", "Once": true});
        let instructions = json!([
            {"Continue": true, "Sensor": merged(player(11.0), json!({"LockOnTarget": true})), "Actions": [send]},
            {"Sensor": {"Type": "Beacon", "Message": "m", "Range": range, "TargetSlot": "Heard"}, "Actions": [log("h")]},
        ]);
        let files = [("NPC/Groups/Self", json!({"IncludeRoles": ["$self"]}))];
        let mut trial = Trial::with(instructions, json!({}), &files);
        let player = trial.player_at(-10.0);
        trial.npc = trial.scene.spawn("Test", 0.5 + x, 61.0, 0.5);
        (trial.logs(4).matches('h').count(), trial.mind().target("Heard") == Some(player))
    };
    assert_eq!([heard(20.0, 15.0), heard(30.0, 15.0), heard(40.0, 21.0)], [(0, false), (1, true), (0, false)]);
}

#[test]
fn an_attack_waits_for_its_aim_and_its_pause() {
    let starts = |head: &str, needs_sight: bool| {
        let attack =
            json!({"Type": "Attack", "Attack": "Bite", "AttackPauseRange": [1, 1], "LineOfSight": needs_sight});
        let bite = json!({"Tags": {"Attack": ["Melee"]}, "Interactions": [{"Type": "Simple", "RunTime": 0.5}]});
        let instructions = json!([{"Sensor": player(3.0), "HeadMotion": {"Type": head}, "Actions": [attack]}]);
        let mut trial = Trial::with(instructions, json!({}), &[("Item/RootInteractions/Bite", bite)]);
        trial.player_at(2.0);
        let starts_chain = |_: &u32| trial.tick().steps.iter().any(|step| step.actual == "Bite");
        let ticks = Vec::from_iter((1..=12).filter(starts_chain));
        trial.scene.step(Duration::ZERO);
        assert_eq!(trial.scene.world().resource::<ChainCounts>().started as usize, ticks.len());
        ticks
    };
    assert_eq!(starts("Aim", false), [2, 7, 12]);
    assert_eq!(starts("Watch", false), [1, 5, 9]);
    assert_eq!(starts("Watch", true), [0; 0]);
}

/// An NPC that faces a player to its east, and has one motion.
fn facing_player(motion: Value, distance: f64) -> (Trial, bevy_ecs::entity::Entity) {
    let walk = json!({"MotionControllerList": [{"Type": "Walk", "MaxWalkSpeed": 6, "Acceleration": 4}]});
    let mut trial = Trial::with(json!([{"Sensor": player(60.0), "BodyMotion": motion}]), walk, &[]);
    let mut place = trial.scene.world().get_mut::<Transform>(trial.npc).unwrap();
    (place.body.yaw, place.look.yaw) = (-std::f32::consts::FRAC_PI_2, -std::f32::consts::FRAC_PI_2);
    let player = trial.player_at(distance);
    (trial, player)
}

#[test]
fn a_seeker_speeds_up_and_slows_down() {
    let seek = json!({"Type": "Seek", "StopDistance": 2, "SlowDownDistance": 10, "RelativeSpeed": 0.5});
    let (mut trial, target) = facing_player(seek, 19.0);
    let mut speed_at = |distance: f64| {
        let from = trial.scene.at(trial.npc);
        trial.scene.put(target, from.x + distance, 61.0, 0.5);
        trial.tick();
        assert!(!trial.scene.world().get::<Motion>(trial.npc).unwrap().0.running);
        (trial.scene.at(trial.npc).distance(from) * 400.0).round() / 100.0
    };
    assert_eq!([19.0, 19.0, 19.0, 19.0, 3.0, 2.0].map(&mut speed_at), [1.0, 2.0, 3.0, 3.0, 1.5, 0.0]);
    assert_eq!(
        errors(
            json!([{"Sensor": state("A"), "Instructions": [{"Sensor": player(9.0), "BodyMotion": {"Type": "Seek"}}]}]),
            &[]
        )
        .len(),
        1
    );
}

#[test]
fn keeping_a_distance_starts_well_outside_its_range_and_ends_in_the_middle() {
    let settled = |distance: f64| {
        let motion = json!({"Type": "MaintainDistance", "DesiredDistanceRange": [4, 8]});
        let (mut trial, target) = facing_player(motion, distance);
        trial.scene.ticks(180);
        (trial.scene.at(trial.npc).distance(trial.scene.at(target)) * 2.0).round() / 2.0
    };
    assert_eq!([8.5, 3.5, 9.5, 2.5].map(settled), [8.5, 3.5, 6.0, 6.0]);
}

#[test]
fn attitudes_order_the_candidates() {
    let files = [
        ("NPC/Attitude/Roles/Hunter", json!({"Groups": {"Friendly": ["Pets"], "Hostile": ["Prey"]}})),
        ("NPC/Groups/Pets", json!({"IncludeRoles": ["Lamb"]})),
        ("NPC/Groups/Prey", json!({"IncludeRoles": ["Lamb", "Deer"]})),
        ("NPC/Roles/Lamb", role(json!({"Instructions": []}))),
        ("NPC/Roles/Deer", role(json!({"Instructions": []}))),
        ("NPC/Roles/Stranger", role(json!({"Instructions": []}))),
    ];
    let sensor = json!({"Type": "Mob", "Range": 10, "GetPlayers": true, "LockOnTarget": true,
        "Prioritiser": {"Type": "Attitude", "AttitudesByPriority": ["Hostile", "Neutral"]}});
    let mut trial =
        Trial::with(json!([{"Sensor": sensor, "Actions": [log("m")]}]), json!({"AttitudeGroup": "Hunter"}), &files);
    let [_, stranger, deer] =
        [("Lamb", 1.5), ("Stranger", 2.5), ("Deer", 9.5)].map(|(role, x)| trial.scene.spawn(role, x, 61.0, 0.5));
    let player = trial.player_at(9.5);
    for expected in [deer, player, stranger] {
        trial.tick();
        assert_eq!(trial.mind().target("LockedTarget"), Some(expected));
        trial.scene.remove(expected);
    }
    assert_eq!(trial.tick().steps[1].outcome, Outcome::Failed);
}

#[test]
fn an_alarm_is_saved_but_a_flag_and_a_state_are_not() {
    let alarm = |state: &str| json!({"Type": "Alarm", "Name": "egg", "State": state});
    let set = json!({"Type": "SetAlarm", "Name": "egg", "DurationRange": ["PT1H", "PT1H"]});
    let mut trial = Trial::new(json!([
        {"Sensor": alarm("Unset"), "Actions": [{"Type": "SetFlag", "Name": "f"}, state("B"), set]},
        {"Sensor": state("B"), "Actions": [log("b")]},
        {"Sensor": alarm("Set"), "Actions": [log("s")]},
        {"Sensor": alarm("Passed"), "Actions": [log("p")]},
    ]));
    trial.scene.hold_time(1, "10:00");
    assert_eq!((trial.logs(2), trial.mind().flag("f")), ("- b".into(), true));
    let mut scene = trial.scene.restart(|folder| folder);
    scene.hold_time(1, "10:30");
    let mut trial = Trial { npc: scene.all("Test")[0], scene };
    assert_eq!((trial.logs(1), trial.mind().flag("f"), trial.mind().state()), ("s".into(), false, "A"));
    trial.scene.hold_time(1, "11:01");
    assert_eq!(trial.logs(1), "p");
    assert_eq!(DVec3::from(trial.scene.world().get::<Npc>(trial.npc).unwrap().home), DVec3::new(0.5, 61.0, 0.5));
}
