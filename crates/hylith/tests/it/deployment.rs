//! Panels, terminals, and the files in `deploy/`.
#![cfg(unix)]

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use hylith_auth::MockServices;
use serde_json::Value;

use crate::process::{Served, command, run};
use crate::{flat_folder, write};

const LOCAL: [&str; 6] = ["--bind", "127.0.0.1:0", "--auth-mode", "insecure", "--dashboard", "off"];

fn deployed(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../deploy").join(name)).unwrap()
}

/// What a server at a terminal shows from its boot to its end, if three lines are pasted at once.
fn paste_at_terminal(flags: &[&str], variables: &[(&str, &str)]) -> String {
    let (dir, terminal) = (flat_folder(), nix::pty::openpty(None, None).unwrap());
    let mut server = command(dir.path(), &[&LOCAL, flags].concat());
    server.env("TERM", "xterm").envs(variables.iter().copied());
    let mut child = server.stdin(terminal.slave.try_clone().unwrap()).stdout(terminal.slave).spawn().unwrap();
    drop(server);
    let (mut screen, mut shown) = (BufReader::new(File::from(terminal.master)), Vec::new());
    while !String::from_utf8_lossy(&shown).contains("Hytale Server Booted!") {
        screen.read_until(b'\n', &mut shown).unwrap();
    }
    if flags.is_empty() && variables.is_empty() {
        // The prompt is the first thing with this sign in it, and shows once the terminal is set up.
        screen.read_until(b'>', &mut shown).unwrap();
    }
    screen.get_mut().write_all(b"who\ntime\nstop\n").unwrap();
    // Reading fails once the server has closed its end.
    _ = screen.read_to_end(&mut shown);
    assert!(child.wait().unwrap().success());
    String::from_utf8_lossy(&shown).into()
}

#[test]
fn every_pasted_line_runs_and_a_panels_terminal_gets_no_prompt() {
    let has_prompt = |shown: String| {
        assert!(shown.contains("Nobody is online.") && shown.contains("It is "), "{shown}");
        shown.contains("> ")
    };
    assert!(has_prompt(paste_at_terminal(&[], &[])));
    assert!(!has_prompt(paste_at_terminal(&["--console", "plain"], &[])));
    assert!(!has_prompt(paste_at_terminal(&[], &[("P_SERVER_UUID", "1")])));
}

#[test]
fn an_image_that_signs_in_at_each_boot_gets_the_answers_that_it_waits_for() {
    let (mock, dir) = (MockServices::start(), flat_folder());
    let url = mock.url().to_string();
    let services = ["--sessions-url", &url, "--oauth-url", &url, "--account-data-url", &url];
    let args = [&["--bind", "127.0.0.1:0", "--dashboard", "off", "--transport", "QUICHE"], &services[..]].concat();
    for answer in ["Authentication successful!", "Server is already authenticated."] {
        let mut served = Served::spawn(dir.path(), &args);
        served.wait_for("Hytale Server Booted!");
        served.type_line("/auth login device");
        served.wait_for(answer);
        served.type_line("/auth persistence Encrypted");
        served.wait_for("The sign-in is always kept");
        served.type_line("/auth cancel");
        served.stop();
    }
    assert_eq!(mock.take_calls().iter().filter(|call| call.contains("device/auth")).count(), 1);
}

/// A server folder with assets, and a recording of them.
fn game_folder() -> tempfile::TempDir {
    let (source_dir, dir) = (flat_folder(), flat_folder());
    crate::recording::write_assets(dir.path());
    let source = Served::start(source_dir.path());
    let recorded = run(dir.path(), &["record", "--server", &source.address.to_string(), "--assets", "Assets.zip"], "");
    assert_eq!(recorded.code, 0, "{}", recorded.stderr);
    dir
}

/// Runs a shell command in which `./hylith` is the server, on loopback.
fn run_shell(dir: &Path, line: &str) -> Served {
    let program = env!("CARGO_BIN_EXE_hylith");
    let line = line.replace("./hylith serve", &format!("'{program}' serve --auth-mode insecure"));
    let mut shell = Command::new("sh");
    Served::watch(
        shell.args(["-c", &line]).current_dir(dir).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap(),
    )
}

#[test]
fn the_commands_of_the_egg_the_compose_file_and_the_service_boot_a_server() {
    let dir = game_folder();
    let egg: Value = serde_json::from_str(&deployed("pterodactyl-egg.json")).unwrap();
    let startup = egg["startup"].as_str().unwrap().replace("0.0.0.0:{{SERVER_PORT}}", "127.0.0.1:0");
    let mut served = run_shell(dir.path(), &format!("exec {}", startup.replace("{{ASSETS}}", "Assets.zip")));
    let ready: Value = serde_json::from_str(egg["config"]["startup"].as_str().unwrap()).unwrap();
    served.wait_for(ready["done"].as_str().unwrap());
    served.type_line(egg["config"]["stop"].as_str().unwrap());
    assert!(served.child.wait().unwrap().success());

    let compose = deployed("compose.yaml");
    let commands: Vec<_> = compose.lines().filter_map(|line| line.trim().strip_prefix("command: serve ")).collect();
    let files = "--assets /game/Assets.zip --recording /game/recording";
    assert!(commands.len() == 3 && commands.iter().all(|line| line.starts_with(files)), "{commands:?}");
    assert_eq!(compose.matches(", *assets, *recording]").count(), 3);
    let local = "--bind 127.0.0.1:0 --dashboard off";
    let served = run_shell(dir.path(), &format!("exec ./hylith serve {local} {}", files.replace("/game/", "")));
    served.wait_for("Using the recording");
    served.wait_for("Hytale Server Booted!");
    served.stop();

    // The service makes its FIFO at each start and removes it at each stop, so a line for a stopped server starts nothing.
    let unit = deployed("hylith.service").replace("/run/", "./").replace("chown hylith", "ls");
    let unit = unit.replace("/usr/local/bin/hylith serve", &format!("./hylith serve {local}"));
    let step = |key: &str| {
        let line = unit.lines().find(|line| line.starts_with(key)).unwrap();
        run_shell(dir.path(), line.split('\'').nth(1).unwrap())
    };
    assert!(step("ExecStartPre=").child.wait().unwrap().success());
    let mut served = step("ExecStart=");
    served.wait_for("Hytale Server Booted!");
    write(dir.path(), "hylith.console", "who\n");
    served.wait_for("Nobody is online.");
    write(dir.path(), "hylith.console", "stop\n");
    assert!(served.child.wait().unwrap().success() && step("ExecStopPost=").child.wait().unwrap().success());
    assert!(!dir.path().join("hylith.console").exists());
}
