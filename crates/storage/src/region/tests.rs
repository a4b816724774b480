//! Region files on a disk that fails, and that loses unsynced writes in a power cut.

use fastrand::Rng;
use hylith_voxel::Column;

use super::*;
use crate::InternedNames;
use crate::disk::fake::FakeDisk;

impl FakeDisk {
    fn store(&self) -> RegionStore {
        RegionStore::new("chunks".into(), Arc::new(self.clone()))
    }
}

/// A chunk of one or two segments whose first tint is `mark`.
pub(crate) fn marked(mark: u32) -> Chunk {
    let (mut rng, mut column) = (Rng::with_seed(mark.into()), Column::new());
    if mark.is_multiple_of(3) {
        column.set_tints(&std::array::from_fn(|_| rng.u32(..)));
    }
    column.set_tint(0, 0, mark);
    column.into()
}

fn mark(store: &RegionStore, pos: ChunkPos) -> u32 {
    store.load(pos, &InternedNames::new()).unwrap().unwrap().column.tint(0, 0)
}

const NOTE: &str = "chunks/hylith.commit";
const PLACES: [ChunkPos; 4] = [ChunkPos::new(0, 0), ChunkPos::new(1, 0), ChunkPos::new(2, 0), ChunkPos::new(-1, 0)];

/// Saves in rounds while the given changes fail, and cuts the power after each round.
///
/// Each chunk must then be its last save that was reported as good, or one tried since.
fn survive(failing: std::ops::Range<usize>, restart: bool) -> usize {
    let (disk, names, mut rng) = (FakeDisk::default(), InternedNames::new(), Rng::with_seed(failing.start as u64));
    disk.state().failing = failing.clone();
    let (mut store, mut allowed) = (disk.store(), PLACES.map(|_| vec![None]));
    for round in 0..4 {
        let marks = [0, 1, 2, 3].map(|at| round * 4 + at);
        let batch: Vec<_> = PLACES.into_iter().zip(marks.map(marked)).collect();
        for ((result, allowed), mark) in store.save(&batch, &names).into_iter().zip(&mut allowed).zip(marks) {
            match result {
                Ok(()) => *allowed = vec![Some(mark)],
                Err(SaveError::Io { .. }) => allowed.push(Some(mark)),
                Err(other) => panic!("{failing:?}: {other}"),
            }
        }
        for store in [&store, &disk.after_power_cut(&mut rng).store(), &disk.after_power_cut(&mut rng).store()] {
            for (pos, allowed) in PLACES.into_iter().zip(&allowed) {
                let mark = store.load(pos, &names).unwrap().map(|chunk| chunk.column.tint(0, 0));
                assert!(allowed.contains(&mark), "{failing:?}: {pos} holds {mark:?}, not one of {allowed:?}");
            }
        }
        if restart {
            store = disk.store();
        }
    }
    disk.state().changes
}

#[test]
fn a_power_cut_at_any_moment_leaves_the_old_or_the_new_chunk() {
    let changes = survive(0..0, false);
    assert!(changes > 40);
    (0..changes).for_each(|moment| _ = survive(moment..usize::MAX, false));
}

#[test]
fn failures_that_pass_lose_nothing_that_was_saved() {
    for moment in 0..survive(0..0, true) {
        survive(moment..moment + 1 + moment % 3, moment % 2 == 0);
    }
}

#[test]
fn an_entry_that_was_never_synced_does_not_free_its_old_segments() {
    let (names, mut rng) = (InternedNames::new(), Rng::with_seed(1));
    for (moment, drops_writes_on_failed_sync) in (0..20).flat_map(|moment| [(moment, false), (moment, true)]) {
        let disk = FakeDisk::default();
        let store = disk.store();
        store.save(&[(PLACES[0], marked(1))], &names).remove(0).unwrap();
        // All but the sync of the entry goes through. Then the process dies, and later the power.
        disk.state().drops_writes_on_failed_sync = drops_writes_on_failed_sync;
        disk.fail(3, 1);
        store.save(&[(PLACES[0], marked(2))], &names).remove(0).unwrap_err();
        assert_eq!(mark(&disk.store(), PLACES[0]), 2);
        disk.fail(moment, usize::MAX);
        disk.store().save(&[(PLACES[1], marked(4))], &names);
        for _ in 0..10 {
            let chunk = disk.after_power_cut(&mut rng).store().load(PLACES[0], &names).unwrap().unwrap();
            assert!([1, 2].contains(&chunk.column.tint(0, 0)));
        }
    }
}

#[test]
fn a_batch_takes_two_syncs_and_one_failure_does_not_stop_it() {
    let (disk, names) = (FakeDisk::default(), InternedNames::new());
    let (store, batch) = (disk.store(), Vec::from_iter((0..20).map(|x| (ChunkPos::new(x, 0), marked(1)))));
    store.save(&batch[..1], &names).remove(0).unwrap();
    let syncs = disk.state().syncs;
    disk.fail(5, 1);
    assert!(store.save(&batch, &names).iter().map(Result::is_ok).eq((0..20).map(|x| x != 5)));
    assert_eq!(disk.state().syncs, syncs + 2);
    assert_eq!(disk.store().positions().unwrap().len(), 19);
}

/// A disk as the first release left it if it died after the first of the two entries of a save, which was to turn 1
/// into 2.
fn cut_short() -> FakeDisk {
    let (disk, names) = (FakeDisk::default(), InternedNames::new());
    let store = disk.store();
    store.save(&[(PLACES[0], marked(1)), (PLACES[1], marked(1))], &names).into_iter().for_each(Result::unwrap);
    let file = store.file_for_saving(RegionPos(0, 0)).unwrap();
    let new = blob::encode(&marked(2), &names, Limits::REGION).unwrap().bytes;
    let runs = file.stage(&disk, &[(0, &new), (1, &new)]).unwrap().into_iter().map(Result::unwrap);
    let runs: Vec<_> = runs.enumerate().collect();
    let chunk_version = |entry| file.chunk_version(entry).unwrap();
    let chunks: Vec<_> =
        runs.iter().map(|(x, run)| (x, 0, chunk_version(file.entry(*x)), chunk_version(run.start as i32))).collect();
    let note = serde_json::json!({"Version": 1, "Chunks": chunks}).to_string();
    disk.open(Path::new(NOTE), Mode::Create).unwrap().write_at(note.as_bytes(), 0).unwrap();
    file.commit(&runs[..1]).remove(0).unwrap();
    assert_eq!([0, 1].map(|at| mark(&disk.store(), PLACES[at])), [2, 1]);
    disk
}

#[test]
fn a_save_that_was_cut_short_is_finished() {
    let disk = cut_short();
    disk.store().recover();
    assert_eq!([0, 1].map(|at| mark(&disk.store(), PLACES[at])), [2, 2]);
    assert_eq!(disk.list(Path::new("chunks")).unwrap(), ["0.0.region.bin"]);
}

#[test]
fn a_note_does_not_undo_what_another_server_has_saved_since() {
    for (at, expected) in [(0, [4, 1]), (1, [2, 4]), (2, [2, 1])] {
        let (disk, path) = (cut_short(), Path::new(NOTE));
        let note = disk.read(path, u64::MAX).unwrap();
        disk.remove(path).unwrap();
        // The third chunk is not in the note, but takes the room of the one that is left to finish.
        let others = [(PLACES[at], marked(4)), (ChunkPos::new(5, 0), marked(2)), (ChunkPos::new(6, 0), marked(2))];
        disk.store().save(&others, &InternedNames::new()).into_iter().for_each(Result::unwrap);
        disk.open(path, Mode::Create).unwrap().write_at(&note, 0).unwrap();
        disk.store().recover();
        assert_eq!([0, 1].map(|at| mark(&disk.store(), PLACES[at])), expected);
    }
}

#[test]
fn a_damaged_note_leaves_each_chunk_whole() {
    let path = Path::new(NOTE);
    let note = cut_short().read(path, u64::MAX).unwrap();
    for (at, bit) in (0..note.len()).flat_map(|at| [(at, 1), (at, 4)]) {
        let disk = cut_short();
        disk.open(path, Mode::Write).unwrap().write_at(&[note[at] ^ bit], at as u64).unwrap();
        let store = disk.store();
        store.recover();
        assert!(matches!([0, 1].map(|at| mark(&store, PLACES[at])), [2, 1 | 2]), "byte {at}");
        assert_eq!(store.positions().unwrap(), PLACES[..2], "byte {at}");
    }
}

#[test]
fn a_file_that_goes_is_damage_and_not_new_land() {
    let (disk, names) = (FakeDisk::default(), InternedNames::new());
    disk.store().save(&[(PLACES[0], marked(1))], &names).remove(0).unwrap();
    let store = disk.store();
    store.rescan_files();
    disk.remove(Path::new("chunks/0.0.region.bin")).unwrap();
    assert!(store.check_files()[0].cause.starts_with("it was deleted or emptied while the server ran"));
    assert!(matches!(store.load(PLACES[0], &names), Err(LoadError::Damaged(_))));
    assert!(matches!(store.save(&[(PLACES[1], marked(1))], &names)[..], [Err(SaveError::Damaged(_))]));
}
