use std::fs::File;
use std::path::{Path, PathBuf};

use hylith_care::{BackupError, BackupPolicy, create_backup, list_backups};
use tempfile::TempDir;
use zip::{CompressionMethod, ZipArchive};

use crate::{names, write};

fn universe() -> (TempDir, PathBuf, BackupPolicy) {
    let dir = tempfile::tempdir().unwrap();
    write(dir.path(), "universe/worlds/default/config.json", "{}");
    let (universe, policy) = (dir.path().join("universe"), BackupPolicy::new(dir.path().join("backup")));
    (dir, universe, policy)
}

fn paths(dir: &Path) -> Vec<PathBuf> {
    list_backups(dir).unwrap().into_iter().map(|backup| backup.path).collect()
}

#[test]
fn a_backup_stores_the_contents_and_nothing_transient() {
    let (_dir, universe, _) = universe();
    for path in ["players/a.json", "hylith.lock", "players/a.json.tmp", "worlds-deleted/old/config.json", "own/x"] {
        write(&universe, path, "text");
    }
    let made = create_backup(&universe, &BackupPolicy::new(universe.join("own"))).unwrap();
    let mut zip = ZipArchive::new(File::open(made).unwrap()).unwrap();
    assert_eq!(zip.len(), 5);
    for name in ["players/", "players/a.json", "worlds/", "worlds/default/", "worlds/default/config.json"] {
        assert_eq!(zip.by_name(name).unwrap().compression(), CompressionMethod::Stored);
    }
    assert_eq!(std::io::read_to_string(zip.by_name("players/a.json").unwrap()).unwrap(), "text");
}

#[test]
fn backups_in_quick_succession_keep_their_order() {
    let (_dir, universe, mut policy) = universe();
    policy.max_count = 2;
    let made: Vec<_> = (0..5).map(|_| create_backup(&universe, &policy).unwrap()).collect();
    assert!(made.is_sorted_by(|a, b| a < b));
    let archived = policy.dir.join("archive").join(made[0].file_name().unwrap());
    assert_eq!(paths(&policy.dir), [made[4].clone(), made[3].clone(), archived]);
}

#[test]
fn the_oldest_is_archived_only_after_more_than_twelve_hours() {
    let (_dir, universe, mut policy) = universe();
    (policy.max_count, policy.archive_max_count) = (2, 2);
    let archived = ["2019-01-01_00-00-00.zip", "2020-01-01_00-00-00.zip", "2020-01-01_12-00-01.zip"];
    archived[..2].iter().for_each(|name| write(&policy.dir.join("archive"), name, ""));
    ["2020-01-01_12-00-00.zip", archived[2]].iter().for_each(|name| write(&policy.dir, name, ""));
    create_backup(&universe, &policy).unwrap();
    assert_eq!(names(&policy.dir.join("archive")), archived[..2]);
    create_backup(&universe, &policy).unwrap();
    assert_eq!(names(&policy.dir.join("archive")), archived[1..]);
    assert_eq!(names(&policy.dir).len(), 3);
}

#[test]
fn only_backups_are_deleted_and_never_the_new_one() {
    let (_dir, universe, mut policy) = universe();
    (policy.max_count, policy.archive_max_count) = (0, 0);
    let foreign = ["mine.zip", "2020-1-1_0-0-0.zip", "notes.zip.tmp", "2020-01-01_00-00-00.zip/inside"];
    let ours = ["9000-01-01_00-00-00.zip", "2020-01-02_00-00-00.zip.tmp"];
    foreign.iter().chain(&ours).for_each(|name| write(&policy.dir, name, ""));
    let made = create_backup(&universe, &policy).unwrap();
    assert_eq!(paths(&policy.dir), [made]);
    assert!(foreign.iter().all(|name| policy.dir.join(name).exists()));
    assert_eq!(names(&policy.dir).len(), 5);
}

#[cfg(unix)]
#[test]
fn a_failed_backup_leaves_the_old_ones() {
    let (dir, universe, mut policy) = universe();
    policy.max_count = 1;
    write(&policy.dir, "2020-01-01_00-00-00.zip", "");
    std::os::unix::fs::symlink(dir.path().join("unmounted"), universe.join("worlds/far")).unwrap();
    assert!(create_backup(&universe, &policy).unwrap_err().to_string().contains("worlds/far"));
    assert_eq!(names(&policy.dir), ["2020-01-01_00-00-00.zip"]);
}

#[test]
fn wrong_folders_are_refused() {
    let (dir, universe, policy) = universe();
    assert!(matches!(create_backup(dir.path(), &policy), Err(BackupError::NoUniverse { .. })));
    for folder in [universe.clone(), universe.join("worlds/default")] {
        assert!(matches!(create_backup(&universe, &BackupPolicy::new(folder)), Err(BackupError::BadFolder { .. })));
    }
}
