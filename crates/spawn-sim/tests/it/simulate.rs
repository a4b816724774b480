use hylith_spawn_sim::{Error, Movement, simulate};
use serde_json::{Value, json};

use crate::{PLAINS, assert_says, environment, pack, rule, run, simulated, write};

fn outcome<'a>(report: &'a Value, rule: &str) -> &'a Value {
    report["rules"].as_array().unwrap().iter().find(|outcome| outcome["rule"] == rule).unwrap()
}

#[test]
fn the_same_seed_gives_the_same_report_and_another_does_not() {
    let (_dir, mut setup) = pack(&[]);
    let mut run = run(Some("Brigand_Ambush"), 0.1);
    (run.players, run.movement, setup.time) = (2, Movement::Stroll, Some(23 * 3600));
    let output = |setup: &_| {
        let report = simulate(setup, &run).unwrap();
        (report.to_string(), serde_json::to_string(&report).unwrap(), report.to_html())
    };
    let first = output(&setup);
    assert!(first.0.contains("* Brigand"), "{}", first.0);
    assert!(first == output(&setup));
    setup.seed = 2;
    assert_ne!(first.1, output(&setup).1);
}

#[test]
fn a_night_creature_comes_at_dusk_and_leaves_at_dawn() {
    let night = json!({"DayTimeRange": [19, 5], "Despawn": {"DayTimeRange": [6, 18]}});
    let (_dir, mut setup) =
        pack(&[("Environments/Heath", environment(1.0)), ("NPC/Spawn/World/Hares", rule("Hare", "Heath", night))]);
    setup.time = Some(18 * 3600);
    let report = simulated(&setup, &run(None, 0.55));
    let (hares, spawns) = (&report["populations"][0], report["spawns"].as_array().unwrap());
    let samples = report["samples"].as_array().unwrap().iter().zip(hares["counts"].as_array().unwrap());
    for (sample, count) in samples {
        let time = sample["time"].as_str().unwrap();
        assert!(!("05:30".."19:00").contains(&time) || count == 0, "{time}");
        assert!(!("00:00".."04:00").contains(&time) || *count == hares["peak"], "{time}");
    }
    assert!(hares["peak"].as_u64() > Some(5), "{hares}");
    assert_eq!(hares["despawned"], json!({"despawn_window": hares["spawned"]}));
    assert_eq!(hares["spawned"], spawns.iter().filter(|spawn| spawn["role"] == "Hare").count());
}

#[test]
fn four_players_raise_a_beacons_cap() {
    let beacon = json!({"Environments": [], "MaxSpawnedNPCs": 3, "BeaconRadius": 60,
        "MaxSpawnsScalingCurve": {"Points": [[1, 0], [4, 3]]}});
    let (_dir, setup) = pack(&[("NPC/Spawn/Beacons/Drove", rule("Hare", "", beacon))]);
    for (players, cap) in [(1, 3), (4, 6)] {
        let mut run = run(Some("Drove"), 0.06);
        run.players = players;
        let report = simulated(&setup, &run);
        assert_eq!(report["populations"][0]["peak"], cap);
        assert_says(&outcome(&report, "Drove")["differs_on_vanilla"], "Points");
    }
}

#[test]
fn each_zero_has_its_reason() {
    let hare = |environment: &str, more| rule("Hare", environment, more);
    let ground = |set: &str| json!({"NPCs": [{"Id": "Frost_Yak", "Weight": 100, "SpawnBlockSet": set}]});
    let (_dir, mut setup) = pack(&[
        ("NPC/Spawn/World/Late", hare(PLAINS, json!({"MoonPhaseRange": [2, 2]}))),
        ("NPC/Spawn/World/Far", hare("Env_Zone3_Tundra", json!({}))),
        ("NPC/Spawn/World/Nowhere", hare("Env_Absent", json!({}))),
        ("NPC/Spawn/World/Nobody", rule("Absent", PLAINS, json!({}))),
        ("NPC/Spawn/World/Picky", hare(PLAINS, ground("Volcanic"))),
        ("NPC/Spawn/World/Twice", hare(PLAINS, json!({}))),
    ]);
    setup.environment = Some(PLAINS.into());
    let report = simulated(&setup, &run(None, 0.02));
    for (id, status, reason) in [
        ("Late", "never", "--moon 2"),
        ("Far", "elsewhere", "--subject Far"),
        ("Nowhere", "cannot_tell", "environment Env_Absent: pass --assets"),
        ("Nobody", "cannot_tell", "role Absent: pass --assets"),
        ("Picky", "never", "every place"),
        ("Twice", "never", "Unique pairs"),
    ] {
        let outcome = outcome(&report, id);
        assert_eq!(
            (outcome["status"].as_str(), outcome["spawned"].is_null()),
            (Some(status), status == "cannot_tell"),
            "{outcome}"
        );
        assert_says(&outcome["reason"], reason);
    }
    assert!(outcome(&report, "Picky")["rejections"]["INVALID_SPAWN_BLOCK"].as_u64() > Some(100));
}

#[test]
fn a_subject_that_no_rule_lists_is_not_passed_over() {
    let (_dir, setup) = pack(&[]);
    assert_says(
        &simulated(&setup, &run(Some("Hare"), 0.01))["notes"],
        "Hare takes no part in this run. No world spawn",
    );
}

#[test]
fn the_cap_is_reported() {
    let (dir, setup) =
        pack(&[("Environments/Heath", environment(20.0)), ("NPC/Spawn/World/Hares", rule("Hare", "Heath", json!({})))]);
    write(dir.path(), "pack/Server/GameplayConfigs/Default.json", &json!({"MaxEnvironmentalNPCSpawns": 12}));
    let report = simulated(&setup, &run(None, 0.02));
    assert_says(&report["notes"], "MaxEnvironmentalNPCSpawns, which is 12");
    assert!(report["populations"][0]["peak"].as_u64() <= Some(12));
}

#[test]
fn roaming_players_leave_land_behind_that_stops_ticking() {
    let (_dir, setup) = pack(&[]);
    let mut run = run(None, 0.1);
    run.movement = Movement::Roam;
    let report = simulated(&setup, &run);
    let mut environments = report["environments"].as_array().unwrap().iter();
    let depths = environments.find(|environment| environment["environment"] == "Env_Zone1_Caves_Volcanic_T1").unwrap();
    assert!(depths["segments"].as_u64() <= Some(13 * 1024), "{depths}");
    let is_far = |spawn: &Value| [0, 2].iter().any(|&axis| spawn["position"][axis].as_i64().unwrap().abs() > 128);
    assert!(report["spawns"].as_array().unwrap().iter().any(is_far));
}

#[test]
fn the_page_stands_alone_and_a_packs_text_stays_text() {
    let (_dir, setup) = pack(&[("NPC/Spawn/World/Odd", rule("<script>\"&", PLAINS, json!({})))]);
    let page = simulate(&setup, &run(Some("<script>\"&"), 0.02)).unwrap().to_html();
    assert!(page.contains("&lt;script&gt;&quot;&amp;") && !page.contains("<script"));
    assert!(
        page.contains("data:image/png;base64,iVBOR")
            && page.contains("class=\"spawn ")
            && page.contains("class=\"area ")
    );
    assert!(!page.contains("http://") && !page.contains("https://") && !page.contains("NaN"));
}

#[test]
fn numbers_beyond_their_limits_are_refused() {
    let (_dir, setup) = pack(&[]);
    for (days, step, players, text) in
        [(f64::NAN, 1.0, 1, "--days"), (1.0, 11.0, 1, "--step"), (1.0, 1.0, 0, "--players"), (100.0, 0.03, 1, "steps")]
    {
        let mut run = run(None, days);
        (run.step, run.players) = (step, players);
        assert!(matches!(simulate(&setup, &run), Err(Error::WrongCall(refusal)) if refusal.contains(text)), "{text}");
    }
}

#[test]
fn the_page_says_when_it_draws_only_some_of_the_spawns() {
    let flocks = json!({"NPCs": [{"Id": "Hare", "Weight": 1, "Flock": {"Size": [8, 8]}}]});
    let rule = rule("Hare", "Heath", flocks);
    let (_dir, setup) = pack(&[
        ("Environments/Heath", environment(60.0)),
        ("GameplayConfigs/Default", json!({"Parent": "super", "MaxEnvironmentalNPCSpawns": 700})),
        ("NPC/Spawn/World/Hares", rule),
    ]);
    let page = simulate(&setup, &run(Some("Hare"), 0.05)).unwrap().to_html();
    let drawn = page.matches("class=\"spawn ").count();
    assert!((400..500).contains(&drawn) && page.contains(&format!("Only {drawn} of the ")), "{drawn}");
}
