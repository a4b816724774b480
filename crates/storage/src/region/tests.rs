//! Region files on a disk that fails, and that loses unsynced writes in a power cut.

use std::collections::BTreeMap;

use fastrand::Rng;
use hylith_voxel::Column;

use super::*;
use crate::InternedNames;
use crate::disk::{DiskFile, Mode};

#[derive(Clone, Default)]
struct FakeDisk(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    files: Vec<Content>,
    names: BTreeMap<PathBuf, usize>,
    synced_names: BTreeMap<PathBuf, usize>,
    /// The changes so far, and those of them that fail.
    changes: usize,
    failing: std::ops::Range<usize>,
    syncs: usize,
    handles: usize,
}

#[derive(Clone, Default)]
struct Content {
    visible: Vec<u8>,
    synced: Vec<u8>,
    pending: Vec<(usize, Vec<u8>)>,
}

struct FakeFile(FakeDisk, usize);

fn put(file: &mut Vec<u8>, offset: usize, bytes: &[u8]) {
    file.resize(file.len().max(offset + bytes.len()), 0);
    file[offset..][..bytes.len()].copy_from_slice(bytes);
}

impl FakeDisk {
    fn change(&self) -> io::Result<parking_lot::MutexGuard<'_, State>> {
        let mut state = self.0.lock();
        state.changes += 1;
        if state.failing.contains(&(state.changes - 1)) { Err(io::ErrorKind::StorageFull.into()) } else { Ok(state) }
    }

    /// The disk after a power cut: all that was synced, and any pieces of the rest.
    fn after_power_cut(&self, rng: &mut Rng) -> Self {
        let state = self.0.lock();
        let files = state.files.iter().map(|file| {
            let mut bytes = file.synced.clone();
            file.pending.iter().filter(|_| rng.bool()).for_each(|(offset, piece)| put(&mut bytes, *offset, piece));
            Content { visible: bytes.clone(), synced: bytes, pending: Vec::new() }
        });
        let files = files.collect();
        let names = if rng.bool() { state.names.clone() } else { state.synced_names.clone() };
        Self(Arc::new(Mutex::new(State { files, synced_names: names.clone(), names, ..State::default() })))
    }

    fn store(&self) -> RegionStore {
        RegionStore::new("chunks".into(), Arc::new(self.clone()))
    }
}

impl Disk for FakeDisk {
    fn open(&self, path: &Path, mode: Mode) -> io::Result<Box<dyn DiskFile>> {
        if mode == Mode::Create {
            let state = &mut *self.change()?;
            state.names.insert(path.into(), state.files.len());
            state.files.push(Content::default());
        }
        let mut state = self.0.lock();
        let number = *state.names.get(path).ok_or(io::ErrorKind::NotFound)?;
        state.handles += 1;
        Ok(Box::new(FakeFile(self.clone(), number)))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut state = self.change()?;
        let number = state.names.remove(from).unwrap();
        state.names.insert(to.into(), number);
        Ok(())
    }

    fn create_dir(&self, _: &Path) -> io::Result<()> {
        self.change().map(drop)
    }

    fn sync_dir(&self, _: &Path) -> io::Result<()> {
        self.change().map(|mut state| state.synced_names = state.names.clone())
    }

    fn list(&self, _: &Path) -> io::Result<Vec<String>> {
        Ok(self.0.lock().names.keys().map(|path| path.file_name().unwrap().to_str().unwrap().into()).collect())
    }
}

impl DiskFile for FakeFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.0.lock().files[self.1].visible.len() as u64)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        buffer.copy_from_slice(&self.0.0.lock().files[self.1].visible[offset as usize..][..buffer.len()]);
        Ok(())
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        for (piece, offset) in bytes.chunks(2048).zip((offset as usize..).step_by(2048)) {
            let file = &mut self.0.change()?.files[self.1];
            put(&mut file.visible, offset, piece);
            file.pending.push((offset, piece.to_vec()));
        }
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let mut state = self.0.change()?;
        state.syncs += 1;
        let file = &mut state.files[self.1];
        (file.synced, file.pending) = (file.visible.clone(), Vec::new());
        Ok(())
    }
}

impl Drop for FakeFile {
    fn drop(&mut self) {
        self.0.0.lock().handles -= 1;
    }
}

/// A chunk of one or two segments whose first tint is `mark`.
fn marked(mark: u32) -> Chunk {
    let (mut rng, mut column) = (Rng::with_seed(mark.into()), Column::new());
    if mark.is_multiple_of(3) {
        column.set_tints(&std::array::from_fn(|_| rng.u32(..)));
    }
    column.set_tint(0, 0, mark);
    column.into()
}

const PLACES: [ChunkPos; 4] = [ChunkPos::new(0, 0), ChunkPos::new(1, 0), ChunkPos::new(2, 0), ChunkPos::new(-1, 0)];

/// Saves in rounds while the given changes fail, and cuts the power after each round.
///
/// Each chunk must then be its last save that was reported as good, or one tried since.
fn survive(failing: std::ops::Range<usize>, restart: bool) -> usize {
    let (disk, names, mut rng) = (FakeDisk::default(), InternedNames::new(), Rng::with_seed(failing.start as u64));
    disk.0.lock().failing = failing.clone();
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
    disk.0.lock().changes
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
    for moment in 0..6 {
        let disk = FakeDisk::default();
        let store = disk.store();
        store.save(&[(PLACES[0], marked(1))], &names).remove(0).unwrap();
        // The data, its sync and the entry go through. Then the process dies, and later the power.
        let now = disk.0.lock().changes;
        disk.0.lock().failing = now + 3..now + 4;
        store.save(&[(PLACES[0], marked(2))], &names).remove(0).unwrap_err();
        disk.0.lock().failing = now + 4 + moment..usize::MAX;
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
    let (now, syncs) = {
        let state = disk.0.lock();
        (state.changes, state.syncs)
    };
    disk.0.lock().failing = now + 5..now + 6;
    assert!(store.save(&batch, &names).iter().map(Result::is_ok).eq((0..20).map(|x| x != 5)));
    assert_eq!(disk.0.lock().syncs, syncs + 2);
    assert_eq!(disk.store().positions().unwrap().len(), 19);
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
    assert_eq!(disk.0.lock().handles, 2 * OPEN_FILES);
    assert_eq!(store.positions().unwrap(), places);
}
