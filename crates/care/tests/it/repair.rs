use std::fs;
use std::path::PathBuf;

use hylith_care::{
    BackupError, BackupPolicy, CareError, Repaired, Verified, accept_missing_chunks, create_backup, lock_universe,
    repair, restore_backup, verify, verify_with_backups,
};
use hylith_storage::{Chunk, InternedNames, UniverseDir, WorldDir, WorldError};
use hylith_voxel::{ChunkPos, Column};
use serde_json::json;

use crate::{names, world, write};

/// A world whose chunks 0, 1 and 2 along x are told apart by a tint.
struct Saved {
    dir: tempfile::TempDir,
    world: PathBuf,
    region: PathBuf,
}

fn pos(x: i32) -> ChunkPos {
    ChunkPos::new(x, 0)
}

fn number(bytes: &[u8], at: usize) -> usize {
    u32::from_be_bytes(bytes[at..at + 4].try_into().unwrap()) as usize
}

/// Where a chunk's lengths start.
fn offset(bytes: &[u8], x: usize) -> usize {
    4128 + (number(bytes, 32 + 4 * x) - 1) * 4096
}

fn uuid(base64: &str) -> serde_json::Value {
    json!({"UUID": {"$binary": base64, "$type": "04"}})
}

impl Saved {
    fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let world = world(dir.path(), uuid("AAAAAAAAAAAAAAAAAAAAAQ=="));
        let saved = Self { region: world.join("chunks/0.0.region.bin"), dir, world };
        saved.save(&[0, 1, 2], 1);
        saved
    }

    fn save(&self, xs: &[i32], tint: u32) {
        let mut column = Column::new();
        column.set_tint(0, 0, tint);
        let chunks: Vec<_> = xs.iter().map(|&x| (pos(x), Chunk::from(column.clone()))).collect();
        let results = WorldDir::open(&self.world).unwrap().chunks().save(&chunks, &InternedNames::new());
        assert!(results.iter().all(Result::is_ok));
    }

    fn tints(&self) -> [Option<u32>; 4] {
        let store = WorldDir::open(&self.world).unwrap().chunks();
        [0, 1, 2, 3].map(|x| store.load(pos(x), &InternedNames::new()).unwrap().map(|chunk| chunk.column.tint(0, 0)))
    }

    fn edit(&self, change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
        let mut bytes = fs::read(&self.region).unwrap();
        change(&mut bytes);
        fs::write(&self.region, &bytes).unwrap();
        bytes
    }

    fn harm(&self, x: usize) -> Vec<u8> {
        self.edit(|bytes| {
            let at = offset(bytes, x) + 30;
            bytes[at] ^= 0xff;
        })
    }

    fn back_up(&self) -> PathBuf {
        create_backup(&self.dir.path().join("universe"), &BackupPolicy::new(self.dir.path().join("backup"))).unwrap()
    }

    fn verify(&self) -> Verified {
        verify_with_backups(&self.world, Some(&self.dir.path().join("backup"))).unwrap()
    }

    fn repair(&self) -> Repaired {
        repair(&self.world, Some(&self.dir.path().join("backup"))).unwrap()
    }
}

#[test]
fn verify_finds_chunks_configs_and_resources_and_writes_nothing() {
    let saved = Saved::new();
    write(&saved.world, "resources/Time.json", "{}");
    assert!(verify(&saved.world).unwrap().is_sound());
    let harmed = saved.harm(1);
    write(&saved.world, "chunks/-1.0.region.bin", [7; 5000]);
    write(&saved.world, "config.json", r#"{"Seed": "seven"}"#);
    write(&saved.world, "resources/Cut.json", "{");
    write(&saved.world, "resources/Lost.json.bak", "{}");
    let report = verify(&saved.world).unwrap();
    assert_eq!(report.damaged.iter().map(|damage| damage.chunk).collect::<Vec<_>>(), [None, Some(pos(1))]);
    assert_eq!((report.sound_chunks, report.file_problems.len()), (2, 3));
    for (problem, words) in report.file_problems.iter().zip(["Seed", "Cut.json", "Lost.json"]) {
        assert!(problem.contains(words), "{problem}");
    }
    assert_eq!(fs::read(&saved.region).unwrap(), harmed);
    assert_eq!(names(&saved.dir.path().join("universe")), ["worlds"]);
}

#[test]
fn each_chunk_comes_from_the_newest_backup_with_a_sound_copy() {
    let saved = Saved::new();
    let older = saved.back_up();
    saved.save(&[0, 1, 2], 2);
    saved.harm(1);
    let newer = saved.back_up();
    write(saved.dir.path(), "backup/9000-01-01_00-00-00.zip", "cut short");
    saved.save(&[0, 2, 3], 3);
    saved.harm(2);
    let before = saved.harm(3);

    let repaired = saved.repair();
    let region = &repaired.regions[0];
    assert_eq!(region.restored, [(pos(1), older), (pos(2), newer)]);
    assert_eq!((region.kept, &region.freed[..], repaired.warnings.len()), (1, &[pos(3)][..], 1));
    assert_eq!(saved.tints(), [Some(3), Some(1), Some(2), None]);
    assert_eq!(fs::read(region.set_aside.as_ref().unwrap()).unwrap(), before);
    assert_eq!(names(region.set_aside.as_ref().unwrap().parent().unwrap()), ["0.0.region.bin"]);
    assert!(repaired.after.is_sound() && saved.repair().regions.is_empty());
    saved.save(&[3], 4);
    assert_eq!(saved.tints(), [Some(3), Some(1), Some(2), Some(4)]);
}

#[test]
fn a_damaged_header_costs_no_chunk_that_the_index_or_a_backup_has() {
    let saved = Saved::new();
    for harmed in [0..4, 20..22, 20..32, 24..32] {
        saved.edit(|bytes| bytes[harmed.clone()].fill(if harmed.len() == 2 { 9 } else { 0 }));
        assert!(saved.repair().regions[0].header_rebuilt);
        assert_eq!(saved.tints(), [Some(1), Some(1), Some(1), None]);
    }
    saved.back_up();
    saved.save(&[0, 1, 2], 2);
    saved.edit(|bytes| bytes[..36].fill(0));
    saved.repair();
    assert_eq!(saved.tints(), [Some(1), Some(2), Some(2), None]);
    saved.edit(|bytes| bytes.truncate(10));
    saved.repair();
    assert_eq!(saved.tints(), [Some(1), Some(1), Some(1), None]);
}

#[test]
fn a_region_file_that_was_emptied_or_deleted_is_reported_and_comes_back() {
    let saved = Saved::new();
    saved.back_up();
    let empty = || fs::write(&saved.region, "").unwrap();
    let delete = || fs::remove_file(&saved.region).unwrap();
    let delete_folder = || fs::remove_dir_all(saved.world.join("chunks")).unwrap();
    let losses: [(&dyn Fn(), _); 3] = [(&empty, "empty"), (&delete, "missing"), (&delete_folder, "missing")];
    for (lose, state) in losses {
        lose();
        let causes: Vec<_> = saved.verify().damaged.into_iter().map(|damage| damage.cause).collect();
        assert_eq!(causes, [format!("it is {state}, but backups have 3 of its chunks")]);
        let repaired = saved.repair();
        assert!(repaired.after.is_sound() && repaired.regions[0].set_aside.is_none());
        assert_eq!(saved.tints(), [Some(1), Some(1), Some(1), None]);
    }
}

#[test]
fn a_lost_index_entry_is_found_though_a_newer_backup_lacks_it_too() {
    let saved = Saved::new();
    saved.back_up();
    saved.save(&[0, 2], 2);
    saved.edit(|bytes| bytes[36..40].fill(0));
    saved.back_up();
    let found: Vec<_> = saved.verify().damaged.iter().map(|damage| (damage.chunk, damage.offset)).collect();
    assert_eq!(found, [(Some(pos(1)), 36)]);
    saved.repair();
    assert_eq!(saved.tints(), [Some(2), Some(1), Some(2), None]);
}

#[test]
fn an_emptied_region_file_is_reported_without_any_backup() {
    let saved = Saved::new();
    fs::write(&saved.region, "").unwrap();
    assert!(verify(&saved.world).unwrap().damaged[0].cause.starts_with("it is empty"));
    assert!(saved.repair().after.is_sound());
}

#[test]
fn land_that_was_deleted_on_purpose_or_undone_by_a_restore_is_not_missing() {
    let saved = Saved::new();
    let (universe, backups) = (saved.dir.path().join("universe"), saved.dir.path().join("backup"));
    let older = saved.back_up();
    saved.save(&[3], 2);
    saved.back_up();
    restore_backup(&older, &universe, &backups).unwrap();
    assert!(saved.verify().is_sound());

    fs::remove_file(&saved.region).unwrap();
    assert!(saved.verify().damaged[0].cause.ends_with("3 of its chunks"), "the restored backup still counts");
    accept_missing_chunks(&saved.world, &backups).unwrap();
    assert!(saved.verify().is_sound() && saved.repair().regions.is_empty());
}

#[test]
fn verify_reads_the_players_and_mentions_a_journal() {
    let (saved, player) = (Saved::new(), "00000000-0000-0000-0000-000000000ada");
    write(saved.dir.path(), &format!("universe/players/{player}.json"), "{");
    write(saved.dir.path(), "universe/hylith.journal", "");
    let report = verify(&saved.world).unwrap();
    assert!(report.file_problems[0].contains(&format!("restore --player {player}")), "{report:?}");
    assert!(report.warnings[0].contains("hylith.journal"), "{report:?}");
}

#[test]
fn a_world_that_another_server_has_open_is_left_alone() {
    let saved = Saved::new();
    let (universe, zip) = (saved.dir.path().join("universe"), saved.back_up());
    let _other_server = hylith_storage::lock_world(&saved.world).unwrap();
    assert!(matches!(repair(&saved.world, None), Err(CareError::World(WorldError::Locked { .. }))));
    assert!(matches!(lock_universe(&universe), Err(BackupError::World(WorldError::Locked { .. }))));
    let restored = restore_backup(&zip, &universe, zip.parent().unwrap());
    assert!(matches!(restored, Err(BackupError::World(WorldError::Locked { .. }))));
}

#[test]
fn the_backup_of_another_world_of_that_name_is_not_used() {
    let saved = Saved::new();
    saved.back_up();
    world(saved.dir.path(), uuid("AAAAAAAAAAAAAAAAAAAAAg=="));
    saved.harm(0);
    assert!(saved.repair().warnings[0].contains("another UUID"));
    assert_eq!(saved.tints(), [None, Some(1), Some(1), None]);
}

#[test]
fn data_of_another_version_is_kept() {
    for version in [0, 2] {
        let saved = Saved::new();
        let before = saved.edit(|bytes| bytes[23] = version);
        assert!(saved.repair().after.damaged[0].is_other_version());
        assert_eq!(fs::read(&saved.region).unwrap(), before);
    }
    for version in [1, 99] {
        let saved = Saved::new();
        let mut document = Chunk::default().to_document(&InternedNames::new()).unwrap();
        let component = document.windows(11).position(|window| window == b"BlockChunk\0").unwrap();
        let key = document[component..].windows(8).position(|window| window == b"Version\0").unwrap();
        document[component + key + 8] = version;
        let frame = zstd::bulk::compress(&document, 3).unwrap();
        let blob = [&(document.len() as u32).to_be_bytes()[..], &(frame.len() as u32).to_be_bytes(), &frame].concat();
        saved.edit(|bytes| {
            let at = offset(bytes, 0);
            bytes[at..at + blob.len()].copy_from_slice(&blob);
        });
        saved.harm(1);
        let repaired = saved.repair();
        assert_eq!((&repaired.regions[0].freed[..], repaired.after.damaged.len()), (&[pos(1)][..], 1));
        let bytes = fs::read(&saved.region).unwrap();
        assert!(bytes[offset(&bytes, 0)..].starts_with(&blob));
    }
}

#[test]
fn a_repair_that_cannot_go_through_leaves_the_file() {
    let saved = Saved::new();
    let before = saved.harm(0);
    let running = UniverseDir::open(saved.dir.path().join("universe")).unwrap();
    assert!(matches!(repair(&saved.world, None), Err(CareError::Universe(_))));
    drop(running);
    write(&saved.world, "damaged", "a file in the way of the copy");
    assert!(matches!(repair(&saved.world, None), Err(CareError::Backup(_))));
    fs::remove_file(saved.world.join("damaged")).unwrap();
    fs::create_dir(saved.region.with_added_extension("tmp")).unwrap();
    assert!(matches!(repair(&saved.world, None), Err(CareError::Load(_))));
    assert_eq!(fs::read(&saved.region).unwrap(), before);
}

#[test]
#[ignore = "needs ../shared"]
fn real_worlds_are_sound_and_come_back_whole_from_a_backup() {
    let worlds = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/worlds");
    for name in ["adventure-2026-01", "adventure-2026-05", "converted-2026-04", "creative-2026-06", "flat-2026-03"] {
        let (real, dir) = (worlds.join(name), tempfile::tempdir().unwrap());
        let (stats, report) = (hylith_storage::stats(&real).unwrap(), verify(&real).unwrap());
        assert!(report.is_sound() && report.sound_chunks == stats.chunks, "{name}: {report:?}");

        let (world, backups) = (world(dir.path(), json!({})), dir.path().join("backup"));
        let copy = |wiped: usize| {
            for file in names(&real.join("chunks")) {
                let mut bytes = fs::read(real.join("chunks").join(&file)).unwrap();
                bytes[..wiped].fill(0);
                write(&world.join("chunks"), &file, bytes);
            }
        };
        copy(0);
        create_backup(&dir.path().join("universe"), &BackupPolicy::new(&backups)).unwrap();
        copy(2048);
        assert!(!repair(&world, Some(&backups)).unwrap().regions.is_empty());
        assert_eq!(hylith_storage::stats(&world).unwrap(), stats, "{name}");
    }
}
