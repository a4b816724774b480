//! `hylith spawn explain` and `hylith spawn simulate`.

use serde_json::Value;

use crate::process::run;
use crate::{flat_folder, write};

#[test]
fn explain_reads_a_source_tree_and_exits_with_1_only_for_mistakes() {
    let dir = tempfile::tempdir().unwrap();
    let file = |path: &str, text: &str| write(dir.path(), &format!("mod/src/main/resources/{path}"), text);
    file("manifest.json", r#"{"Group": "Test", "Name": "Mod", "Version": "1.0.0", "ServerVersion": "*"}"#);
    let rule = r#"{"Environments": ["Env_Zone1_Plains"], "NPCs": [{"Id": "Frost_Yak", "Weight": 9}], "DayTimeRange": [6, 18]}"#;
    file("Server/NPC/Spawn/World/Yaks.json", rule);
    let args = ["spawn", "explain", "Yaks", "mod", "--time", "23:30", "--position", "-5,-7", "--radius", "2", "--json"];
    let finished = run(dir.path(), &args, "");
    let report: Value = serde_json::from_str(&finished.stdout).unwrap();
    assert_eq!(
        (finished.code, &report["verdict"], &report["setting"]["time"]),
        (0, &"blocked".into(), &"23:30".into())
    );
    assert_eq!(report["setting"]["position"][2], -7.0);

    file("Server/NPC/Spawn/World/Yaks.json", "{");
    let finished = run(dir.path(), &args[..10], "");
    assert!(finished.code == 1 && finished.stdout.contains("Yaks.json:1"), "{}", finished.stdout);
}

#[test]
fn simulate_prints_the_same_twice_and_writes_its_page() {
    let dir = tempfile::tempdir().unwrap();
    let args = ["spawn", "simulate", "--role", "Woolback", "--days", "0.02", "--radius", "2", "--movement", "stroll"];
    let [first, second] = [(); 2].map(|()| run(dir.path(), &args, ""));
    assert!(first.code == 0 && first.stdout.contains("* Woolback"), "{}{}", first.stdout, first.stderr);
    assert_eq!(first.stdout, second.stdout);
    assert!(std::fs::read_to_string(dir.path().join("spawn-report.html")).unwrap().contains("Woolback"));
}

#[test]
fn wrong_calls_exit_with_2_and_say_what_to_pass() {
    let (dir, world) = (flat_folder(), "universe/worlds/default");
    for (args, hint) in [
        (&["explain", "mods/mine"][..], "packs come after"),
        (&["explain", "Woolback", "--time", "24"], "0 to 23"),
        (&["explain", "Woolback", "--position", "1"], "X,Y,Z"),
        (&["explain", "Woolback", "--world", "."], "Did you mean"),
        (&["simulate", "Woolback"], "--subject Woolback"),
        (&["simulate", "--days", "1e9"], "0.01 to 100"),
        (&["simulate", "--report", "absent/page.html"], "does not exist"),
        (&["simulate", "--world", world, "--report", "universe/worlds/default/page.html"], "never written"),
    ] {
        let finished = run(dir.path(), &[&["spawn"], args].concat(), "");
        assert!(finished.code == 2 && finished.stderr.contains(hint), "{args:?}: {}", finished.stderr);
    }
}

#[test]
fn players_who_fight_have_a_marker_spawn_again_and_again() {
    let dir = tempfile::tempdir().unwrap();
    write(
        dir.path(),
        "mod/manifest.json",
        r#"{"Group": "Test", "Name": "Mod", "Version": "1.0.0", "ServerVersion": "*"}"#,
    );
    let marker =
        r#"{"RealtimeRespawn": true, "NPCs": [{"Name": "Ruin_Sentinel", "Weight": 1, "RealtimeRespawnTime": 60}]}"#;
    write(dir.path(), "mod/Server/NPC/Spawn/Markers/Post.json", marker);
    let spawned = |more: &[&str]| {
        let args = ["spawn", "simulate", "mod", "--subject", "Post", "--days", "0.2", "--radius", "2", "--json"];
        let report: Value = serde_json::from_str(&run(dir.path(), &[&args, more].concat(), "").stdout).unwrap();
        let sentinels = report["populations"].as_array().unwrap().iter().find(|all| all["role"] == "Ruin_Sentinel");
        sentinels.unwrap()["spawned"].as_u64().unwrap()
    };
    assert_eq!(spawned(&[]), 1);
    // A fifth of a day is 576 s.
    assert!((3..=10).contains(&spawned(&["--fight"])));
}
