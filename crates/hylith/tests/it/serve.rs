use std::path::Path;

use serde_json::Value;

use crate::process::{Served, run};
use crate::{flat_folder, write};

const SERVE: [&str; 3] = ["serve", "--bind", "127.0.0.1:0"];

fn stored_stone(dir: &Path) -> Value {
    let stats = run(dir, &["world", "stats", "universe/worlds/default", "--json"], "");
    serde_json::from_str::<Value>(&stats.stdout).unwrap()["blocks"]["Rock_Stone"].clone()
}

#[test]
fn piped_commands_run_in_order_and_serving_is_the_default() {
    let dir = flat_folder();
    let served =
        run(dir.path(), &SERVE[1..], "\u{feff}setblock 1 2 3 Rock_Stone\r\n\r\n/setblock 900 2 3 Rock_Stone\nstop");
    assert_eq!(served.code, 0, "{}", served.stderr);
    assert!(
        served.stdout.contains("Not signed in") && served.stdout.contains("Hytale Server Booted!"),
        "{}",
        served.stdout
    );
    assert_eq!(stored_stone(dir.path()), 2);
}

#[cfg(unix)]
#[test]
fn signals_save_and_the_end_of_input_is_survived() {
    let dir = flat_folder();
    for (count, signal, code) in [(1, "-TERM", 0), (2, "-INT", 130), (3, "-HUP", 0)] {
        // Whoever runs the tests may ignore SIGHUP, as under `nohup`, and the server would inherit that.
        let mut command = std::process::Command::new("env");
        if cfg!(target_os = "linux") {
            command.arg("--default-signal");
        }
        command
            .arg(env!("CARGO_BIN_EXE_hylith"))
            .args(SERVE)
            .args(["--auth-mode", "insecure", "--dashboard", "off"])
            .current_dir(dir.path());
        let piped = std::process::Stdio::piped;
        let mut served = Served::watch(command.stdin(piped()).stdout(piped()).spawn().unwrap());
        let port = served.wait_for("Listening on ").rsplit(':').next().unwrap().to_owned();
        served.type_line(&format!("setblock {count} 2 3 Rock_Stone"));
        drop(served.child.stdin.take());
        served.wait_for("to Rock_Stone");
        assert_eq!(run(dir.path(), &["bot", "--server", &port, "--seconds", "0", "--radius", "2"], "").code, 0);
        assert!(
            std::process::Command::new("kill")
                .args([signal, &served.child.id().to_string()])
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(served.child.wait().unwrap().code(), Some(code));
        assert_eq!(stored_stone(dir.path()), count);
    }
}

#[cfg(unix)]
#[test]
fn a_hangup_that_was_ignored_at_the_start_stays_ignored() {
    use std::process::{Command, Stdio};
    let dir = flat_folder();
    let mut nohup = Command::new("nohup");
    nohup
        .arg(env!("CARGO_BIN_EXE_hylith"))
        .args(SERVE)
        .args(["--auth-mode", "insecure", "--dashboard", "off"])
        .current_dir(dir.path());
    let mut served = Served::watch(nohup.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    served.wait_for("Hytale Server Booted!");
    // Had it taken the first signal, its exit code would not be that of the second.
    let signal =
        |name: &str, served: &Served| Command::new("kill").args([name, &served.child.id().to_string()]).status();
    assert!(signal("-HUP", &served).unwrap().success());
    served.type_line("save");
    served.wait_for("Saved.");
    assert!(signal("-INT", &served).unwrap().success());
    assert_eq!(served.child.wait().unwrap().code(), Some(130));
}

#[test]
fn what_save_has_confirmed_survives_a_kill_and_the_lock_is_freed() {
    let dir = flat_folder();
    let mut served = Served::start(dir.path());
    served.type_line("setblock 1 2 3 Rock_Stone\nsave");
    served.wait_for("Saved.");
    let second = run(dir.path(), &SERVE, "stop");
    assert!(second.code == 1 && second.stderr.contains("universe"), "{}", second.stderr);
    drop(served);
    assert_eq!(stored_stone(dir.path()), 1);
    Served::start(dir.path()).stop();
}

#[test]
fn a_failed_boot_names_its_cause_and_has_the_games_exit_code() {
    let boot = |file: (&str, &str), flags: &[&str]| {
        let dir = flat_folder();
        write(dir.path(), file.0, file.1);
        let served = run(dir.path(), &[&SERVE, flags].concat(), "stop");
        (served.code, served.stderr)
    };
    let layers = r#"{"Version": 4, "WorldGen": {"Type": "Flat", "Layers": [{"From": 5, "To": 5}]}}"#;
    let needy = r#"{"Group": "A", "Name": "B", "Dependencies": {"C:D": "*"}}"#;
    for (file, flags, code, cause) in [
        (("config.json", "{\n\"MaxPlayers\": }"), &[][..], 1, "config.json:2:"),
        (("universe/worlds/default/config.json", layers), &[], 3, "Layers"),
        (("note.txt", ""), &["--assets", "Assets.zip"], 7, "Assets.zip"),
        (("mods/b/manifest.json", needy), &[], 9, "C:D"),
        (("note.txt", ""), &["stray"], 1, "stray"),
    ] {
        let failed = boot(file, flags);
        assert!(failed.0 == code && failed.1.contains(cause), "{failed:?}");
    }
}

#[test]
fn bots_report_what_they_saw() {
    let dir = flat_folder();
    let served = Served::start(dir.path());
    for scenario in ["spread", "crowd"] {
        let line =
            format!("bot --server {} --count 22 --scenario {scenario} --radius 2 --seconds 1 --json", served.address);
        let bots = run(dir.path(), &line.split(' ').collect::<Vec<_>>(), "");
        let report: Value = serde_json::from_str(&bots.stdout).unwrap();
        assert_eq!((bots.code, &report["joined"], &report["failed"]), (0, &22.into(), &0.into()), "{report}");
        assert!(report["tps"].as_f64().unwrap() > 0.0 && report["join_ms"]["max"].as_f64().unwrap() > 0.0, "{report}");
    }
    served.stop();
}

#[test]
fn the_demo_needs_nothing_and_leaves_nothing() {
    let dir = tempfile::tempdir().unwrap();
    let demo = run(dir.path(), &["demo", "--port", "0", "--bots", "2", "--seconds", "0"], "");
    assert!(demo.code == 0 && demo.stdout.contains("2 joined, 0 failed"), "{}{}", demo.stdout, demo.stderr);
    let scratch = demo.stdout.split_once("world is in ").unwrap().1.split_once(", which").unwrap().0;
    assert_eq!((Path::new(scratch).exists(), dir.path().read_dir().unwrap().count()), (false, 0));
}

#[test]
fn a_memory_budget_is_a_size_with_its_unit() {
    let dir = flat_folder();
    for (size, code) in [("1.5G", 0), ("512 MiB", 0), ("512m", 0), ("512", 1), ("1M", 1), ("lots", 1)] {
        let served = run(dir.path(), &[&SERVE[..], &["--dashboard", "off", "--memory-budget", size]].concat(), "stop");
        assert_eq!((served.code, served.stderr.contains("such as 512M")), (code, code == 1), "{size}");
    }
}

#[test]
fn there_is_a_memory_budget_without_a_flag() {
    let dir = flat_folder();
    let served = run(dir.path(), &[&SERVE[..], &["--dashboard", "off"]].concat(), "stop");
    let told = served.stdout.split_once("The memory budget is ").unwrap().1.lines().next().unwrap();
    assert!(told.split(' ').next().unwrap().parse::<u64>().unwrap() >= 64 && told.contains("% of the "), "{told}");
}

#[test]
fn explorers_who_fill_the_memory_budget_see_less_far_and_stay_on() {
    let dir = tempfile::tempdir().unwrap();
    let mut served = Served::start_with(dir.path(), &["--dashboard", "off", "--seed", "1", "--memory-budget", "128M"]);
    let port = served.address.port().to_string();
    let flags = ["--scenario", "explore", "--count", "2", "--radius", "32", "--seconds", "600", "--at-once"];
    let bots = Served::spawn(dir.path(), &[&["bot", "--server", &port], &flags[..]].concat());
    assert!(served.wait_for("The view radius is cut to").contains("of its memory budget"));
    served.type_line("who");
    assert!(served.wait_for("Bot0").contains("Bot1"));
    drop(bots);
    served.stop();
}
