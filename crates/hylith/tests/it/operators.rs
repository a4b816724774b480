//! The binary in the place of the game's own server.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use hylith_bot::{Connector, Profile};
use hylith_net::AuthMode;
use hylith_protocol::packets::ServerInfo;
use serde_json::Value;
use walkdir::WalkDir;

use crate::process::{Finished, Served, run};
use crate::{flat_folder, write};

fn serve(dir: &Path, flags: &str) -> Finished {
    run(dir, &["--bind", "127.0.0.1:0"].into_iter().chain(flags.split_whitespace()).collect::<Vec<_>>(), "stop")
}

fn files(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = WalkDir::new(dir).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    paths.map(|entry| (entry.path().into(), fs::read(entry.path()).unwrap())).collect()
}

fn doctor(dir: &Path, flags: &[&str]) -> (i32, String) {
    let before = files(dir);
    let report = run(dir, &[&["doctor", "--json"], flags].concat(), "");
    assert_eq!(files(dir), before);
    let findings = serde_json::from_str::<Value>(&report.stdout).unwrap()["findings"].take();
    let codes: Vec<_> = findings.as_array().unwrap().iter().map(|finding| finding["code"].as_str().unwrap()).collect();
    (report.code, codes.join(" "))
}

#[test]
fn a_start_script_of_the_games_works() {
    let dir = flat_folder();
    let flags = "-t quic --disable-sentry --accept-early-plugins --owner-name Ada --validate-prefabs --auth-mode=INSECURE \
                 --validate-assets --log Foo:FINE,INFO --force-network-flush true --boot-command who,time --backup --backup";
    let served = serve(dir.path(), flags);
    assert_eq!(served.code, 0, "{}", served.stderr);
    let log = String::from_utf8(files(&dir.path().join("logs")).into_values().next().unwrap()).unwrap();
    for line in ["--disable-sentry", "Listening on", "Hytale Server Booted!", "Nobody is online.", "It is ", "Stopped."]
    {
        assert!(served.stdout.contains(line) && log.contains(line), "{line}: {log}");
    }
    let quiet = serve(dir.path(), "--log WARNING").stdout;
    assert!(quiet.contains("Hytale Server Booted!") && !quiet.contains("Saving and stopping"), "{quiet}");
    for flags in ["--no-such-flag", "--transport TCP", "--log net:loud"] {
        assert_eq!(serve(dir.path(), flags).code, 1, "{flags}");
    }
    let version = run(dir.path(), &["--version"], "").stdout;
    assert!(version.starts_with("hylith 0.") && version.contains("\nHytaleServer v0.7."), "{version}");
}

#[test]
fn checks_exit_with_6_and_do_not_serve() {
    let dir = flat_folder();
    for flags in ["--validate-assets --shutdown-after-validate", "--verify-worlds"] {
        let checked = serve(dir.path(), flags);
        assert!(checked.code == 0 && !checked.stdout.contains("Booted"), "{}{}", checked.stdout, checked.stderr);
    }
    write(dir.path(), "mods/a/manifest.json", r#"{"Group": "A", "Name": "B"}"#);
    write(dir.path(), "mods/a/Server/Item/Items/Bad.json", "{");
    write(dir.path(), "universe/worlds/default/chunks/0.0.region.bin", "no region");
    assert_eq!(["--validate-assets", "--verify-worlds"].map(|flag| serve(dir.path(), flag).code), [6, 6]);
    let logs: Vec<_> = files(&dir.path().join("logs")).into_values().collect();
    assert!(String::from_utf8_lossy(&logs[3]).contains("a world is damaged"), "the cause of an exit is in the file");
}

#[test]
fn a_foreign_universe_is_backed_up_once_before_it_is_written_to() {
    let zips = |dir: &Path| files(&dir.join("backup/before-hylith")).into_values().collect::<Vec<_>>();
    let dir = flat_folder();
    let before = files(&dir.path().join("universe/worlds"));
    write(dir.path(), "taken", "");
    let failed = serve(dir.path(), "--backup-dir taken");
    assert!(failed.code == 1 && failed.stderr.contains("--skip-first-backup"), "{}", failed.stderr);
    assert_eq!(files(&dir.path().join("universe/worlds")), before);
    assert_eq!([serve(dir.path(), "").code, serve(dir.path(), "").code], [0, 0]);
    let ([zip], config) = (<[_; 1]>::try_from(zips(dir.path())).unwrap(), before.values().next().unwrap());
    assert!(zip.windows(config.len()).any(|stored| stored == config));

    let (skipped, own) = (flat_folder(), tempfile::tempdir().unwrap());
    assert_eq!([serve(skipped.path(), "--skip-first-backup").code, serve(own.path(), "").code], [0, 0]);
    fs::remove_file(own.path().join("universe/hylith.json")).unwrap();
    assert_eq!(serve(own.path(), "").code, 0);
    assert_eq!([zips(skipped.path()).len(), zips(own.path()).len()], [0, 0]);
}

#[test]
fn doctor_names_what_the_folder_holds_and_changes_nothing() {
    let dir = tempfile::tempdir().unwrap();
    assert_eq!(doctor(dir.path(), &["--auth-mode", "insecure"]), (0, String::new()));
    assert_eq!(doctor(dir.path(), &[]), (0, "no-sign-in no-recording no-assets".into()));

    write(dir.path(), "mods/a/manifest.json", r#"{"Group": "A", "Name": "B", "Main": "a.B"}"#);
    write(
        dir.path(),
        "mods/a/Server/Item/Items/Pie.json",
        r#"{"Interactions": {"Use": {"Interactions": [{"Type": "Bake"}]}}}"#,
    );
    write(dir.path(), "earlyplugins/early.jar", "");
    write(dir.path(), "universe/worlds/default/config.json", r#"{"Version": 4, "WorldGen": {"Type": "Hytale"}}"#);
    write(dir.path(), "whitelist.json", "{}");
    let found = "java-plugin java-plugin inert-interactions no-generator first-backup";
    assert_eq!(doctor(dir.path(), &["--auth-mode", "insecure"]), (0, found.into()));
    let log = serve(dir.path(), "").stdout;
    for line in [
        "`A:B` has Java code, which Hylith does not run. Its assets load",
        "early.jar",
        "use up nothing: Bake",
        "--assets",
    ] {
        assert!(log.contains(line), "{line}: {log}");
    }

    write(dir.path(), "mods/c/manifest.json", r#"{"Group": "A", "Name": "C", "Dependencies": {"No:Such": "*"}}"#);
    let (code, found) = doctor(dir.path(), &["--auth-mode", "insecure"]);
    assert!(code == 1 && found.starts_with("packs java-plugin "), "{found}");

    write(dir.path(), "bans.json", "[1]");
    fs::remove_dir_all(dir.path().join("mods/c")).unwrap();
    let (code, found) = doctor(dir.path(), &["--recording", "none"]);
    assert!(code == 1 && found.starts_with("settings bad-recording "), "{found}");
    assert_eq!(run(dir.path(), &["doctor", "no-such-folder"], "").code, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_trace_shows_a_join_without_its_secrets() {
    let dir = tempfile::tempdir().unwrap();
    write(
        dir.path(),
        "config.json",
        r#"{"Password": "pw", "FallbackServer": {"Host": "lobby.example", "Port": 40000}}"#,
    );
    let flags = ["--auth-mode", "insecure", "--bind", "127.0.0.1:0", "--trace", "t.jsonl", "--allow-op"];
    let served = Served::spawn(dir.path(), &flags);
    let address = served.wait_for("Listening on ").rsplit(' ').next().unwrap().parse().unwrap();
    let (connector, mut profile) = (Connector::new(address).unwrap(), Profile::named("Ada"));
    (profile.password, profile.view_radius) = ("pw".into(), 2);
    let mut ada = connector.join(profile).await.unwrap();
    for (line, answer) in [("/op add Ada", "only use /op self"), ("/op self", "Ada is now an operator.")] {
        ada.say(line);
        ada.until(|ada| ada.heard(answer)).await.unwrap();
    }
    served.stop();

    let text = fs::read_to_string(dir.path().join("t.jsonl")).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let packet = |name: &str| lines.iter().find(|line| line["packet"] == name).unwrap();
    assert_eq!([&lines[0]["event"], &packet("Connect")["event"], &packet("JoinWorld")["event"]], ["open", "in", "out"]);
    assert_eq!(packet("PasswordResponse")["value"]["hash"], "(left out)");
    assert_eq!(packet("ConnectAccept")["value"]["passwordChallenge"], "(left out)");
    let fallback =
        <ServerInfo as hylith_protocol::Record>::from_json(&packet("ServerInfo")["value"]).unwrap().fallback_server;
    assert_eq!(fallback.map(|to| (to.host, to.port.cast_unsigned())), Some(("lobby.example".into(), 40000)));
    assert!(packet("UpdateBlockTypes")["value"].is_null() && packet("UpdateBlockTypes")["bytes"].is_u64());
    assert_eq!(packet("ServerDisconnect")["event"], "out");
    assert_eq!(lines.last().unwrap()["event"], "close");
}

#[tokio::test(flavor = "multi_thread")]
async fn packets_are_counted_in_both_directions() {
    let dir = flat_folder();
    let booted = hylith::server(dir.path()).auth_mode(AuthMode::Insecure).boot().unwrap();
    let running = booted.listen(&[([127, 0, 0, 1], 0).into()]).unwrap();
    let connector = Connector::new(running.addresses()[0]).unwrap();
    let _ada = connector.join(Profile::named("Ada")).await.unwrap();
    let counts = running.server().traffic().counts();
    let count = |name| counts.iter().find(|count| count.packet.name == name).unwrap();
    assert_eq!((count("Connect").received, count("Connect").sent, count("UpdateBlockTypes").sent), (1, 0, 1));
    assert_eq!((count("WorldLoadFinished").sent_bytes, count("Connect").received_bytes > 8), (8, true));
    running.shut_down().await;
}

#[test]
fn a_failed_boot_leaves_the_whitelist_and_no_level_hides_an_answer() {
    let dir = crate::flat_folder();
    crate::write(dir.path(), "whitelist.json", r#"{"enabled": true, "list": []}"#);
    let serve = |flags: &[&str], input| {
        let usual = ["serve", "--auth-mode", "insecure", "--bind", "127.0.0.1:0", "--dashboard", "off"];
        crate::process::run(dir.path(), &[&usual, flags].concat(), input)
    };
    assert_eq!((serve(&["--assets", "none.zip"], "").code, dir.path().join("whitelist.json").exists()), (7, true));
    assert_eq!(serve(&["--verify-worlds", "--universe", "none"], "").code, 1);
    assert!(serve(&["--log", "warn"], "whitelist status\nstop\n").stdout.contains("The whitelist is on."));
}

#[test]
fn a_misspelt_key_stops_the_boot_if_it_guards_access_and_otherwise_warns() {
    let dir = flat_folder();
    for (config, code, hint) in
        [(r#"{"Pasword": "pw"}"#, 1, "`Password`?"), (r#"{"MaxPlayer": 2}"#, 0, "`MaxPlayers`?")]
    {
        write(dir.path(), "config.json", config);
        let served = serve(dir.path(), "--auth-mode insecure --dashboard off");
        assert_eq!((served.code, (served.stdout + &served.stderr).matches(hint).count()), (code, 1), "{config}");
        let report = run(dir.path(), &["doctor", "--auth-mode", "insecure"], "");
        assert!(report.code == code && report.stdout.contains(hint), "{}", report.stdout);
    }
}

#[tokio::test]
async fn the_log_has_no_direction_marks_and_only_the_names_of_refused_commands() {
    let dir = flat_folder();
    write(dir.path(), "permissions.json", "{}");
    let mut served = Served::start(dir.path());
    let mut bot = Connector::new(served.address).unwrap().join(Profile::named("Ada")).await.unwrap();
    let lines = ["/login hunter2", "/ban Boss hunter2", "/who hunter2", "/help who", "one\u{202e}owt"];
    lines.iter().for_each(|line| bot.say(line));
    bot.until(|seen| seen.heard("owt")).await.unwrap();
    for logged in ["was refused /login", "was refused /ban", "was refused /who", "ran /help who", r"one\u{202e}owt"] {
        let line = served.wait_for(logged);
        assert!(line.ends_with(logged), "{line}");
    }
    served.type_line("say a\u{2067}b");
    assert!(served.wait_for("[Server]").ends_with(r"a\u{2067}b"));
}
