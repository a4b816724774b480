//! Packs that the game accepts, as `check`, `spawn` and `serve` report on them.

use serde_json::Value;

use crate::process::run;
use crate::{flat_folder, shared, write};

#[test]
#[ignore = "needs ../shared"]
fn sound_packs_pass_the_check() {
    let cases = [
        ("import-states", None),
        ("block-parent-builtin", None),
        ("block-type-as-id", None),
        ("hitbox-without-min", None),
        ("many-block-states", None),
        ("empty-fluid-tag", Some("warning")),
        ("respawn-exit-instance", Some("note")),
    ];
    for (case, severity) in cases {
        let checked = run(&shared("cases/packs"), &["check", case, "--assets", "_base", "--json"], "");
        let report: Value = serde_json::from_str(&checked.stdout).unwrap();
        let findings = report["findings"].as_array().unwrap();
        let severities: Vec<_> = findings.iter().map(|finding| finding["severity"].as_str().unwrap()).collect();
        assert_eq!((checked.code, severities), (0, Vec::from_iter(severity)), "{case}: {}", checked.stdout);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_base_game_boots_without_an_error_and_with_a_log_of_one_screen() {
    let (dir, assets) = (tempfile::tempdir().unwrap(), shared("data/base-game"));
    let flags = ["--auth-mode", "insecure", "--bind", "127.0.0.1:0", "--dashboard", "off", "--boot-command", "stop"];
    let served = run(dir.path(), &[&["serve", "--assets", assets.to_str().unwrap()], &flags[..]].concat(), "");
    let log = served.stdout + &served.stderr;
    assert_eq!(served.code, 0, "{log}");
    assert!(log.contains("Booted") && log.lines().count() <= 24, "{log}");
    assert!(!log.contains("error[") && !log.contains("--assets"), "{log}");
}

#[test]
fn only_those_who_have_not_passed_assets_are_advised_to() {
    let dir = flat_folder();
    let files = [
        ("Item/Items/Orphan", r#"{"Parent": "Absent"}"#),
        ("Item/Items/Extension", r#"{"Parent": "super"}"#),
        ("Item/Items/Post", r#"{"BlockType": {"HitboxType": "Absent", "CustomModel": "absent.blockymodel"}}"#),
        ("Item/Block/Sets/Ground", r#"{"Parent": "Absent"}"#),
        ("NPC/Roles/Ghost", r#"{"Type": "Variant", "Reference": "Absent"}"#),
        ("NPC/Spawn/World/Ghosts", r#"{"Environments": ["Env_Zone1_Plains"], "NPCs": [{"Id": "Ghost", "Weight": 1}]}"#),
        ("NPC/Spawn/World/Lost", r#"{"Environments": ["Absent"], "NPCs": [{"Id": "Absent", "Weight": 1}]}"#),
    ];
    for (path, text) in files {
        write(dir.path(), &format!("mods/mod/Server/{path}.json"), text);
    }
    write(dir.path(), "mods/mod/manifest.json", r#"{"Group": "Test", "Name": "Mod"}"#);
    write(dir.path(), "base/Server/Weathers/Calm.json", "{}");
    let commands = [
        "serve --auth-mode insecure --bind 127.0.0.1:0 --dashboard off --boot-command stop",
        "check mods/mod",
        "spawn explain Ghost mods/mod --radius 2",
        "spawn explain Unheard_Of mods/mod --radius 2",
        "spawn simulate mods/mod --radius 4 --days 0.01",
    ];
    for command in commands {
        for assets in ["", "--assets base"] {
            let args: Vec<_> = command.split_whitespace().chain(assets.split_whitespace()).collect();
            let finished = run(dir.path(), &args, "");
            let output = finished.stdout + &finished.stderr;
            assert_eq!(output.contains("--assets"), assets.is_empty(), "{args:?}: {output}");
        }
    }
}
