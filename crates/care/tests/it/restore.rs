use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use hylith_care::{BackupError, BackupPolicy, Restored, create_backup, list_backups, restore_backup, restore_player};
use hylith_storage::{PlayerDocument, UniverseDir, UniverseError};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::{names, write};

fn zip(dir: &Path, method: CompressionMethod, entries: &[&str]) {
    let mut zip = ZipWriter::new(File::create(dir.join("given.zip")).unwrap());
    for name in entries {
        zip.start_file(*name, SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(b"from the zip").unwrap();
    }
    zip.finish().unwrap();
}

fn restore(dir: &Path) -> Result<Restored, BackupError> {
    restore_backup(&dir.join("given.zip"), &dir.join("universe"), &dir.join("backup"))
}

#[test]
fn the_present_universe_is_set_aside_and_backups_within_it_stay() {
    let dir = tempfile::tempdir().unwrap();
    let universe = dir.path().join("universe");
    let policy = BackupPolicy::new(universe.join("kept/backup"));
    write(&universe, "worlds/a/config.json", "old");
    let made = create_backup(&universe, &policy).unwrap();
    write(&universe, "worlds/a/config.json", "new");
    write(&universe, "players/late.json", "new");
    let restored = restore_backup(&made, &universe, &policy.dir).unwrap();
    assert_eq!(fs::read_to_string(universe.join("worlds/a/config.json")).unwrap(), "old");
    assert_eq!(fs::read_to_string(restored.set_aside.unwrap().join("worlds/a/config.json")).unwrap(), "new");
    assert!(!universe.join("players").exists());
    assert_eq!((restored.files, list_backups(&policy.dir).unwrap().len()), (1, 1));
    restore_backup(&made, &universe, &policy.dir).unwrap();
    assert_eq!(names(dir.path()).len(), 3);
}

#[test]
fn backslashes_compression_and_wrapping_folders_are_accepted() {
    let dir = tempfile::tempdir().unwrap();
    let entries = [r"My Save\universe\worlds\a\config.json", r"My Save\universe\players\p.json", r"My Save\bans.json"];
    zip(dir.path(), CompressionMethod::Deflated, &entries);
    let restored = restore(dir.path()).unwrap();
    assert_eq!((restored.files, restored.ignored, restored.set_aside), (2, 1, None));
    assert_eq!(fs::read(dir.path().join("universe/worlds/a/config.json")).unwrap(), b"from the zip");
}

#[test]
fn a_bad_zip_changes_nothing() {
    let dir = tempfile::tempdir().unwrap();
    write(dir.path(), "universe/worlds/a/config.json", "mine");
    let refused = |words: &str| {
        let error = restore(dir.path()).unwrap_err();
        assert!(matches!(error, BackupError::BadZip { .. }) && error.to_string().contains(words), "{error}");
        assert_eq!(names(dir.path()), ["given.zip", "universe"]);
        assert_eq!(fs::read(dir.path().join("universe/worlds/a/config.json")).unwrap(), b"mine");
    };
    let absolute = dir.path().join("out");
    for name in ["../out", r"worlds\..\..\out", absolute.to_str().unwrap(), r"C:\out"] {
        zip(dir.path(), CompressionMethod::Stored, &["worlds/a/config.json", name]);
        refused("not a plain relative path");
    }
    zip(dir.path(), CompressionMethod::Stored, &["config.json", "chunks/0.0.region.bin"]);
    refused("no folder called worlds");
    zip(dir.path(), CompressionMethod::Stored, &["one/worlds/a/config.json", "two/worlds/a/config.json"]);
    refused("several universes");

    let mut linking = ZipWriter::new(File::create(dir.path().join("given.zip")).unwrap());
    linking.add_symlink("worlds/a", "../..", SimpleFileOptions::default()).unwrap();
    linking.finish().unwrap();
    refused("is a link");

    zip(dir.path(), CompressionMethod::Stored, &["worlds/a/config.json", "worlds/a/last"]);
    let mut bytes = fs::read(dir.path().join("given.zip")).unwrap();
    let at = bytes.windows(4).rposition(|window| window == b"from").unwrap();
    bytes[at] ^= 1;
    write(dir.path(), "given.zip", &bytes);
    refused("worlds/a/last");
    write(dir.path(), "given.zip", &bytes[..at]);
    refused("given.zip");
}

#[test]
fn a_folder_that_is_in_use_or_no_universe_is_not_replaced() {
    let dir = tempfile::tempdir().unwrap();
    zip(dir.path(), CompressionMethod::Stored, &["worlds/a/config.json"]);
    write(dir.path(), "universe/holiday.png", "");
    assert!(matches!(restore(dir.path()), Err(BackupError::NoUniverse { .. })));
    let _running = UniverseDir::open(dir.path().join("universe")).unwrap();
    assert!(matches!(restore(dir.path()), Err(BackupError::Universe(UniverseError::Locked { .. }))));
}

#[test]
fn settings_are_backed_up_privately_and_restored_beside_the_universe() {
    let dir = tempfile::tempdir().unwrap();
    let (universe, config) = (dir.path().join("universe"), dir.path().join("config.json"));
    write(&universe, "worlds/a/config.json", "{}");
    fs::write(&config, "old").unwrap();
    #[cfg(unix)]
    fs::set_permissions(&config, std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
    let mut policy = BackupPolicy::new(dir.path().join("backup"));
    policy.settings = vec![config.clone(), dir.path().join("bans.json")];
    let made = create_backup(&universe, &policy).unwrap();
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&made.metadata().unwrap()) & 0o777, 0o600);

    fs::write(&config, "new").unwrap();
    let settings = restore_backup(&made, &universe, &policy.dir).unwrap().settings.unwrap();
    assert_eq!([&settings.join("config.json"), &config].map(|file| fs::read_to_string(file).unwrap()), ["old", "new"]);
    assert_eq!(names(&universe), ["hylith.lock", "worlds"]);
}

#[test]
fn one_player_is_restored_by_name_or_uuid_and_nothing_else_changes() {
    let dir = tempfile::tempdir().unwrap();
    let universe = dir.path().join("universe");
    let [ada, bob] = [1, 2].map(uuid::Uuid::from_u128);
    let file = |uuid| format!("players/{uuid}.json");
    write(&universe, "worlds/a/config.json", "{}");
    write(&universe, &file(ada), PlayerDocument::new(ada, "Ada").json().to_string());
    write(&universe, &file(bob), "damaged in the backup");
    let made = create_backup(&universe, &BackupPolicy::new(dir.path().join("backup"))).unwrap();
    write(&universe, &file(bob), "newer");

    for player in ["ADA".to_owned(), ada.to_string()] {
        write(&universe, &file(ada), "{");
        let restored = restore_player(&made, &universe, &player).unwrap();
        assert_eq!(fs::read_to_string(restored.set_aside.unwrap()).unwrap(), "{");
        let stored = hylith_storage::read_player(&universe.join(file(ada))).unwrap().unwrap();
        assert_eq!((stored.player.name(), stored.fallback.is_none()), (Some("Ada"), true));
    }
    assert!(matches!(restore_player(&made, &universe, "Eve"), Err(BackupError::NoSuchPlayer(_))));
    assert!(matches!(restore_player(&made, &universe, &bob.to_string()), Err(BackupError::BadZip { .. })));
    assert_eq!(fs::read_to_string(universe.join(file(bob))).unwrap(), "newer");
    let _running = UniverseDir::open(&universe).unwrap();
    assert!(matches!(restore_player(&made, &universe, "Ada"), Err(BackupError::Universe(_))));
}
