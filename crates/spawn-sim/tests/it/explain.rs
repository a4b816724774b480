use hylith_spawn_sim::{Error, Position, explain};
use serde_json::json;

use crate::{PLAINS, assert_says, environment, explained, manifest, obstacle, pack, rule, write};

#[test]
fn what_is_left_open_suits_the_rule_and_what_is_given_holds() {
    let night = json!({"DayTimeRange": [21, 4], "MoonPhaseWeightModifiers": [0, 1, 2, 1, 0]});
    let (_dir, mut setup) = pack(&[("NPC/Spawn/World/Hares", rule("Hare", "Env_Zone2_Deserts", night))]);
    let report = explained(&setup, "hare");
    let setting = &report["setting"];
    assert_eq!([&setting["environment"], &setting["time"]], ["Env_Zone2_Deserts", "00:00"]);
    assert_eq!((&report["verdict"], &setting["moon"]), (&json!("spawns"), &json!(2)));
    assert_says(&report["differs_on_vanilla"], "SpawnDensity, of Env_Zone2_Deserts");
    assert_says(&report["differs_on_vanilla"], "creatures compete");
    assert_says(&report["differs_on_vanilla"], "Hylith's terrain");

    setup.moon = Some(4);
    assert_eq!(obstacle(&explained(&setup, "Hares")), "MoonPhaseWeightModifiers");
    setup.time = Some(12 * 3600);
    assert_eq!(obstacle(&explained(&setup, "Hares")), "DayTimeRange");
    setup.environment = Some(PLAINS.into());
    assert_eq!(obstacle(&explained(&setup, "Hares")), "Environments");
}

#[test]
fn swimmers_get_water_cave_dwellers_a_cave_and_followers_their_leader() {
    let (_dir, setup) = pack(&[]);
    for role in ["Silverfin", "Gloom_Bat", "Ember_Crawler", "Dapple_Fawn"] {
        let report = explained(&setup, role);
        assert!(report["verdict"].as_str().unwrap().starts_with("spawns"), "{report:#}");
    }
}

#[test]
fn land_is_relabelled_for_a_mods_environment_and_one_that_is_missing_cannot_be_told() {
    let dark = json!({"LightRanges": {"SkyLight": [0, 0]}});
    let (dir, mut setup) = pack(&[("NPC/Spawn/World/Hares", rule("Hare", "Warren_Caves", dark))]);
    let report = explained(&setup, "Hare");
    assert_eq!(report["verdict"], "cannot_tell");
    assert_says(&report["cannot_tell"], "environment Warren_Caves");

    write(dir.path(), "pack/Server/Environments/Warren_Caves.json", &environment(1.0));
    let report = explained(&setup, "Hare");
    assert_eq!((&report["verdict"], &report["cannot_tell"]), (&json!("spawns"), &json!([])));
    assert_says(&report["setting"]["notes"], "Env_Zone1_Caves was relabelled");

    (setup.environment, setup.position) =
        (Some("Warren_Caves".into()), Some(Position { x: 1.5, y: Some(300.0), z: 3.5 }));
    let report = explained(&setup, "Hare");
    assert_eq!((&report["setting"]["position"], obstacle(&report)), (&json!([1.5, 300.0, 3.5]), "LightRanges"));
}

#[test]
fn a_missing_dependency_or_template_cannot_be_told_until_it_is_passed() {
    let (dir, mut setup) = pack(&[
        ("NPC/Roles/Lynx", json!({"Type": "Variant", "Reference": "Template_Cat"})),
        ("NPC/Spawn/World/Lynxes", rule("Lynx", PLAINS, json!({}))),
    ]);
    write(dir.path(), "pack/manifest.json", &manifest(json!({"Dependencies": {"Test:Cats": "*"}})));
    let report = explained(&setup, "Lynx");
    assert_eq!((&report["verdict"], &report["errors"]), (&json!("cannot_tell"), &json!([])));
    assert_says(&report["rules"], "Template_Cat: pass");
    assert_says(&report["cannot_tell"], "Test:Cats");
    assert_eq!(explained(&setup, "Hare")["verdict"], "cannot_tell");

    write(dir.path(), "cats/manifest.json", &manifest(json!({"Name": "Cats"})));
    write(dir.path(), "cats/Server/NPC/Roles/Template_Cat.json", &json!({"Type": "Variant", "Reference": "Woolback"}));
    setup.packs.push(dir.path().join("cats"));
    assert_eq!([&explained(&setup, "Lynx")["verdict"], &explained(&setup, "Hare")["verdict"]], ["spawns", "blocked"]);
}

#[test]
fn a_base_game_replaces_the_stand_ins_and_an_override_is_named() {
    let curve = json!({"MaxSpawnsScalingCurve": {"ResponseCurve": "Linear", "XRange": [1, 4], "YRange": [0, 3]}});
    let (dir, mut setup) = pack(&[("NPC/Spawn/Beacons/Hares", rule("Hare", PLAINS, curve))]);
    assert_says(&explained(&setup, "Hare")["differs_on_vanilla"], "the curve Linear");

    let role = json!({"Type": "Generic", "Appearance": "Small", "MaxHealth": 5, "NameTranslationKey": "test",
        "MotionControllerList": [{"Type": "Walk"}]});
    let hitbox = json!({"Min": {"X": -0.3, "Y": 0, "Z": -0.3}, "Max": {"X": 0.3, "Y": 0.9, "Z": 0.3}});
    for (path, json) in [
        ("NPC/Roles/Woolback", role),
        ("Models/Small", json!({"HitBox": hitbox, "EyeHeight": 0.7})),
        ("Environments/Env_Zone1_Plains", environment(1.0)),
        ("ResponseCurves/Linear", json!({"Type": "Exponential"})),
        ("NPC/Spawn/Beacons/Hares", rule("Woolback", PLAINS, json!({}))),
    ] {
        write(dir.path(), &format!("game/Server/{path}.json"), &json);
    }
    setup.assets = Some(dir.path().join("game"));
    let report = explained(&setup, "Hare");
    assert_eq!(report["verdict"], "spawns", "{report:#}");
    assert_says(&report["rules"][0]["notes"], "It replaces");
    assert!(!report["differs_on_vanilla"].to_string().contains("starter"), "{report:#}");
}

#[test]
fn markers_hand_placed_beacons_and_suppressors_are_placed() {
    let (_dir, setup) = pack(&[
        (
            "NPC/Spawn/Markers/Burrow",
            json!({"ExclusionRadius": 12, "NPCs": [{"Name": "Hare", "Weight": 1, "SpawnAfterGameTime": "PT1H"}]}),
        ),
        ("NPC/Spawn/Beacons/Drove", rule("Hare", "", json!({"Environments": [], "InitialSpawnDelayRange": [20, 30]}))),
        ("NPC/Spawn/Suppression/Fence", json!({"SuppressionRadius": 20})),
    ]);
    for id in ["Burrow", "Drove"] {
        let report = explained(&setup, id);
        assert_eq!(report["verdict"], "spawns", "{report:#}");
    }
    let fence = explain(&setup, "Fence").unwrap().to_string();
    assert!(fence.contains("Fence: holds back 2 of the 2 entries"), "{fence}");
}

#[test]
fn a_broken_file_is_an_error_and_a_packs_text_cannot_steer_the_terminal() {
    let (_dir, setup) = pack(&[
        ("NPC/Spawn/World/Broken", rule("Hare", PLAINS, json!({"DayTimeRange": "night"}))),
        ("NPC/Spawn/World/Odd", rule("A\u{1b}[2J\nB", PLAINS, json!({}))),
    ]);
    let report = explain(&setup, "Odd").unwrap();
    let text = report.to_string();
    assert!(report.has_errors() && text.contains("Broken.json:1:"), "{text}");
    assert!(text.contains(r"A\u{1b}[2J\u{a}B") && !text.contains('\u{1b}'), "{text}");
}

#[test]
fn wrong_ids_and_numbers_are_refused_with_the_fix() {
    let refusal = |change: fn(&mut hylith_spawn_sim::Setup), subject| {
        let (_dir, mut setup) = pack(&[]);
        change(&mut setup);
        match explain(&setup, subject) {
            Err(Error::WrongCall(text)) => json!(text),
            other => panic!("{other:?}"),
        }
    };
    assert_says(&refusal(|_| (), "Woolbak"), "Did you mean Woolback?");
    assert_says(&refusal(|setup| setup.environment = Some("Env_Zone1_Plain".into()), "Hare"), "mean Env_Zone1_Plains?");
    assert_says(&refusal(|setup| setup.moon = Some(5), "Hare"), "--moon must be from 0 to 4");
    assert_says(&refusal(|setup| setup.radius = 17, "Hare"), "--radius must be from 2 to 16");
    assert_says(&refusal(|setup| setup.position = Some(Position { x: f64::NAN, y: None, z: 0.0 }), "Hare"), "the x of");
    assert_says(&refusal(|setup| setup.packs.push("absent".into()), "Hare"), "no pack at absent");
    assert_says(&refusal(|setup| setup.world = Some("absent".into()), "Hare"), "--world");
}
