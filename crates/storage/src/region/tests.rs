//! Region files on a disk that fails, and that loses unsynced writes in a power cut.

use fastrand::Rng;
use hylith_voxel::Column;

use super::*;
use crate::InternedNames;
use crate::disk::Mode;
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
/// The changes between the data of a save in one file and its first entry: their sync, and the note.
const BEFORE_ENTRIES: usize = 6;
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
    assert!(changes > 50);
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
    for (moment, is_forgetful) in (0..20).flat_map(|moment| [(moment, false), (moment, true)]) {
        let disk = FakeDisk::default();
        let store = disk.store();
        store.save(&[(PLACES[0], marked(1))], &names).remove(0).unwrap();
        // All but the sync of the entry goes through. Then the process dies, and later the power.
        disk.state().is_forgetful = is_forgetful;
        disk.fail(BEFORE_ENTRIES + 2, 1);
        store.save(&[(PLACES[0], marked(2))], &names).remove(0).unwrap_err();
        assert_eq!(mark(&disk.store(), PLACES[0]), 2);
        disk.remove(Path::new(NOTE)).unwrap();
        disk.fail(moment, usize::MAX);
        disk.store().save(&[(PLACES[1], marked(4))], &names);
        for _ in 0..10 {
            let chunk = disk.after_power_cut(&mut rng).store().load(PLACES[0], &names).unwrap().unwrap();
            assert!([1, 2].contains(&chunk.column.tint(0, 0)));
        }
    }
}

#[test]
fn a_batch_takes_four_syncs_and_one_failure_does_not_stop_it() {
    let (disk, names) = (FakeDisk::default(), InternedNames::new());
    let (store, batch) = (disk.store(), Vec::from_iter((0..20).map(|x| (ChunkPos::new(x, 0), marked(1)))));
    store.save(&batch[..1], &names).remove(0).unwrap();
    let syncs = disk.state().syncs;
    disk.fail(5, 1);
    assert!(store.save(&batch, &names).iter().map(Result::is_ok).eq((0..20).map(|x| x != 5)));
    assert_eq!(disk.state().syncs, syncs + 4);
    assert_eq!(disk.store().positions().unwrap().len(), 19);
}

/// A disk on which the process died after the first of the two entries of a save, which was to turn 1 into 2.
fn cut_short() -> FakeDisk {
    let (disk, names) = (FakeDisk::default(), InternedNames::new());
    let (store, batch) = (disk.store(), |mark| [(PLACES[0], marked(mark)), (PLACES[1], marked(mark))]);
    store.save(&batch(1), &names).into_iter().for_each(Result::unwrap);
    disk.fail(2 + BEFORE_ENTRIES + 1, usize::MAX);
    store.save(&batch(2), &names);
    disk.fail(0, 0);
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
fn the_save_after_a_failed_one_is_not_parted_either() {
    let (names, places) = (InternedNames::new(), [PLACES[3], PLACES[0]]);
    for moment in 0..25 {
        let disk = FakeDisk::default();
        let (store, batch) = (disk.store(), |mark| places.map(|pos| (pos, marked(mark))));
        store.save(&batch(1), &names).into_iter().for_each(Result::unwrap);
        // The last sync fails, though its entry is written.
        disk.fail(3 + BEFORE_ENTRIES + 3, 1);
        assert!(matches!(store.save(&batch(2), &names)[..], [Ok(()), Err(_)]));
        disk.fail(moment, usize::MAX);
        store.save(&batch(4), &names);
        disk.fail(0, 0);
        let store = disk.store();
        store.recover();
        assert!(matches!(places.map(|pos| mark(&store, pos)), [2, 2] | [4, 4]), "{moment}");
    }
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
fn few_files_stay_open() {
    let (disk, names) = (FakeDisk::default(), InternedNames::new());
    let store = disk.store();
    let mut places: Vec<_> = (-25..25).map(|x| ChunkPos::new(x * 32 - 1, -x)).collect();
    places.extend([ChunkPos::new(i32::MIN, i32::MAX), ChunkPos::new(i32::MAX, i32::MIN)]);
    places.sort_unstable();
    let batch: Vec<_> = places.iter().map(|&pos| (pos, marked(1))).collect();
    store.save(&batch, &names).into_iter().for_each(Result::unwrap);
    assert_eq!(disk.state().handles, 2 * OPEN_FILES);
    assert_eq!(store.positions().unwrap(), places);
}
