//! `hylith backup`, and the `hylith world` commands that look after a save.

use std::path::Path;

use hylith_storage::UniverseDir;
use serde_json::{Value, json};

use crate::process::{Served, run};
use crate::write;

const WORLD: &str = "universe/worlds/default";

fn seeded_folder() -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    write(&dir.path().join(WORLD), "config.json", r#"{"Version": 4, "Seed": 1, "WorldGen": {"Type": "Flat"}}"#);
    dir
}

fn report(dir: &Path, args: &[&str], code: i32) -> Value {
    let finished = run(dir, &[args, &["--json"]].concat(), "");
    assert_eq!(finished.code, code, "{}", finished.stderr);
    serde_json::from_str(&finished.stdout).unwrap()
}

#[test]
fn a_damaged_chunk_is_found_and_comes_back_from_a_backup() {
    let folder = seeded_folder();
    let dir = folder.path();
    let made = report(dir, &["world", "pregen", WORLD, "--radius", "1", "--center", "-100", "100"], 0);
    assert_eq!(made, json!({"generated": 9, "skipped": 0, "damaged": []}));
    report(dir, &["backup", "create"], 0);
    let region = dir.join(WORLD).join("chunks/-1.0.region.bin");
    let mut bytes = std::fs::read(&region).unwrap();
    bytes[4128 + 30] ^= 0xff;
    std::fs::write(&region, bytes).unwrap();

    let found = report(dir, &["world", "verify", WORLD], 1);
    let repaired = report(dir, &["world", "repair", WORLD], 0);
    assert_eq!(found["sound_chunks"], 8);
    assert_eq!(repaired["regions"][0]["restored"][0]["chunk"], found["damaged"][0]["chunk"]);
    assert_eq!(repaired["after"], json!({"sound_chunks": 9, "damaged": [], "file_problems": []}));
}

#[test]
fn verify_and_doctor_report_a_deleted_region_file_and_a_damaged_player() {
    let folder = seeded_folder();
    let (dir, ada) = (folder.path(), uuid::Uuid::from_u128(0xada));
    let (region, player) = (dir.join(WORLD).join("chunks/0.0.region.bin"), format!("universe/players/{ada}.json"));
    report(dir, &["world", "pregen", WORLD, "--radius", "0"], 0);
    write(dir, &player, hylith_storage::PlayerDocument::new(ada, "Ada").json().to_string());
    report(dir, &["backup", "create"], 0);
    std::fs::remove_file(&region).unwrap();
    write(dir, &player, "");

    let found = report(dir, &["world", "verify", WORLD], 1);
    assert_eq!(found["damaged"][0]["cause"], "it is missing, but backups have 1 of its chunks");
    let findings = &report(dir, &["doctor"], 1)["findings"];
    assert_eq!([&findings[0]["code"], &findings[1]["code"]], ["lost-chunks", "damaged-player"]);
    assert_eq!(report(dir, &["backup", "restore", "--player", "ada"], 0)["player"], ada.to_string());
    assert_eq!(report(dir, &["world", "repair", WORLD], 0)["after"]["sound_chunks"], 1);

    std::fs::remove_file(&region).unwrap();
    assert_eq!(report(dir, &["world", "repair", WORLD, "--accept-missing"], 0)["regions"], json!([]));
    report(dir, &["world", "verify", WORLD], 0);
}

#[test]
fn every_backup_holds_the_settings_and_the_first_one_is_listed() {
    let folder = seeded_folder();
    let dir = folder.path();
    write(dir, "config.json", r#"{"BanStorage": {"Path": "banned.json"}}"#);
    for name in ["permissions.json", "banned.json", "credentials.json"] {
        write(dir, name, "{}");
    }
    let serve = ["serve", "--bind", "127.0.0.1:0", "--auth-mode", "insecure", "--dashboard", "off"];
    assert_eq!(run(dir, &serve, "backup\nstop\n").code, 0);
    report(dir, &["backup", "create"], 0);

    let listed = report(dir, &["backup", "list"], 0);
    let backups = listed["backups"].as_array().unwrap();
    assert_eq!(backups.iter().map(|backup| &backup["first"]).collect::<Vec<_>>(), [false, false, true]);
    for backup in backups {
        let restored = report(dir, &["backup", "restore", backup["path"].as_str().unwrap()], 0);
        let files = std::fs::read_dir(restored["settings"].as_str().unwrap()).unwrap();
        let mut names: Vec<_> = files.map(|file| file.unwrap().file_name()).collect();
        names.sort();
        assert_eq!(names, ["banned.json", "config.json", "permissions.json"]);
    }
}

#[test]
fn restore_takes_the_newest_backup() {
    let folder = seeded_folder();
    let dir = folder.path();
    for text in ["first", "second"] {
        write(dir, "universe/note", text);
        report(dir, &["backup", "create", "--backup-max-count", "1"], 0);
    }
    write(dir, "universe/note", "third");
    let (listed, restored) = (report(dir, &["backup", "list"], 0), report(dir, &["backup", "restore"], 0));
    assert_eq!((&listed["backups"][0]["path"], &listed["backups"][1]["archived"]), (&restored["path"], &json!(true)));
    assert_eq!(std::fs::read(dir.join("universe/note")).unwrap(), b"second");
    assert_eq!(std::fs::read(Path::new(restored["set_aside"].as_str().unwrap()).join("note")).unwrap(), b"third");
}

#[test]
fn commands_that_write_notice_a_running_server() {
    let dir = seeded_folder();
    report(dir.path(), &["backup", "create"], 0);
    let _running = UniverseDir::open(dir.path().join("universe")).unwrap();
    let pregen = ["world", "pregen", WORLD, "--radius", "0"];
    for args in [&["backup", "create"][..], &["backup", "restore"], &["world", "repair", WORLD], &pregen] {
        let refused = run(dir.path(), args, "");
        assert!(refused.code == 1 && refused.stderr.contains("in use"), "{args:?}: {}", refused.stderr);
    }
}

#[test]
fn wrong_calls_exit_with_2_and_make_nothing() {
    let dir = seeded_folder();
    for args in [
        &["backup", "create", "--universe", "typo"][..],
        &["backup", "restore"],
        &["backup", "restore", "typo.zip"],
        &["world", "verify", "typo"],
        &["world", "repair", "universe"],
        &["world", "repair", WORLD, "--backup-dir", "typo"],
        &["world", "pregen", WORLD],
        &["world", "pregen", WORLD, "--radius", "5000"],
    ] {
        assert_eq!(run(dir.path(), args, "").code, 2, "{args:?}");
    }
    assert_eq!(std::fs::read_dir(dir.path()).unwrap().count(), 1);
}

#[test]
#[cfg(unix)]
fn a_signal_during_a_backup_leaves_no_unfinished_zip() {
    let dir = seeded_folder();
    let mut served = Served::start_with(dir.path(), &["--dashboard", "off", "--skip-first-backup"]);
    // The signal comes while this is copied. The test holds just as well if the backup is quicker.
    std::fs::File::create(dir.path().join("universe/large")).unwrap().set_len(256 << 20).unwrap();
    served.type_line("backup");
    served.wait_for("Backing up");
    served.signal("TERM");
    assert_eq!(served.child.wait().unwrap().code(), Some(0));
    for entry in std::fs::read_dir(dir.path().join("backup")).unwrap() {
        assert_eq!(entry.unwrap().path().extension().unwrap(), "zip");
    }
}
