//! A disk in memory that fails on request, and that in a power cut keeps any part of what was not synced.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fastrand::Rng;
use parking_lot::{Mutex, MutexGuard};

use super::{Disk, DiskFile, Mode, folder_of};

/// Writes tear at multiples of this.
const SECTOR: usize = 2048;

#[derive(Clone, Default)]
pub(crate) struct FakeDisk(Arc<Mutex<State>>);

#[derive(Default)]
pub(crate) struct State {
    files: Vec<Content>,
    names: Names,
    synced_names: Names,
    /// Each of these happens whole or not at all, and lies in one folder.
    pending_names: Vec<Vec<(PathBuf, Option<Node>)>>,
    /// The changes so far, and those of them that fail.
    pub(crate) changes: usize,
    pub(crate) failing: Range<usize>,
    /// A sync that fails drops what it was to write, which still shows until the power is cut. Linux does so.
    pub(crate) drops_writes_on_failed_sync: bool,
    pub(crate) lacks_links: bool,
    pub(crate) syncs: usize,
    pub(crate) handles: usize,
}

type Names = BTreeMap<PathBuf, Node>;

#[derive(Clone, Copy, PartialEq)]
enum Node {
    Folder,
    File(usize),
}

#[derive(Clone, Default)]
struct Content {
    visible: Vec<u8>,
    synced: Vec<u8>,
    pending: Vec<(usize, Vec<u8>)>,
}

struct FakeFile(FakeDisk, usize);

impl FakeDisk {
    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock()
    }

    /// Lets `count` changes fail, after `passing` that do not.
    pub(crate) fn fail(&self, passing: usize, count: usize) {
        let state = &mut *self.state();
        state.failing = state.changes + passing..(state.changes + passing).saturating_add(count);
    }

    /// The disk after a power cut: all that was synced, and any of the other writes, renames and removals.
    pub(crate) fn after_power_cut(&self, rng: &mut Rng) -> Self {
        let (state, share) = (self.state(), [0.0, 0.2, 0.5, 0.8, 1.0][rng.usize(..5)]);
        let mut names = state.synced_names.clone();
        state.pending_names.iter().filter(|_| rng.f64() < share).for_each(|change| apply(&mut names, change));
        let all = names.clone();
        names.retain(|path, _| path.ancestors().all(|above| is_root(above) || all.contains_key(above)));

        let (mut files, mut numbers, share) = (Vec::new(), BTreeMap::new(), rng.f64());
        for node in names.values_mut() {
            let Node::File(number) = node else { continue };
            let file = &state.files[*number];
            *number = *numbers.entry(*number).or_insert_with(|| {
                let (mut bytes, mut pieces) = (file.synced.clone(), Vec::from_iter(&file.pending));
                rng.shuffle(&mut pieces);
                pieces.iter().filter(|_| rng.f64() < share).for_each(|(offset, piece)| put(&mut bytes, *offset, piece));
                files.push(Content { visible: bytes.clone(), synced: bytes, pending: Vec::new() });
                files.len() - 1
            });
        }
        let lacks_links = state.lacks_links;
        Self(Arc::new(Mutex::new(State { files, synced_names: names.clone(), names, lacks_links, ..State::default() })))
    }

    fn change(&self) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.state();
        state.changes += 1;
        if state.failing.contains(&(state.changes - 1)) { Err(ErrorKind::StorageFull.into()) } else { Ok(state) }
    }
}

impl State {
    pub(crate) fn has_failures_ahead(&self) -> bool {
        self.changes < self.failing.end
    }

    fn file(&self, path: &Path) -> io::Result<usize> {
        match self.names.get(path) {
            Some(&Node::File(number)) => Ok(number),
            _ => Err(ErrorKind::NotFound.into()),
        }
    }

    fn add(&mut self, path: &Path, node: Node) -> io::Result<()> {
        if self.names.contains_key(path) {
            return Err(ErrorKind::AlreadyExists.into());
        }
        if !is_root(folder_of(path)) && !self.names.contains_key(folder_of(path)) {
            return Err(ErrorKind::NotFound.into());
        }
        self.change_names(vec![(path.into(), Some(node))]);
        Ok(())
    }

    fn change_names(&mut self, change: Vec<(PathBuf, Option<Node>)>) {
        apply(&mut self.names, &change);
        self.pending_names.push(change);
    }
}

impl Disk for FakeDisk {
    fn open(&self, path: &Path, mode: Mode) -> io::Result<Box<dyn DiskFile>> {
        if mode == Mode::Create {
            let state = &mut *self.change()?;
            state.add(path, Node::File(state.files.len()))?;
            state.files.push(Content::default());
        }
        let mut state = self.state();
        let number = state.file(path)?;
        state.handles += 1;
        Ok(Box::new(FakeFile(self.clone(), number)))
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let state = self.state();
        Ok(state.files[state.file(path)?].visible.iter().copied().take(limit as usize).collect())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut state = self.change()?;
        let node = Node::File(state.file(from)?);
        if state.names.get(to) != Some(&node) {
            state.change_names(vec![(from.into(), None), (to.into(), Some(node))]);
        }
        Ok(())
    }

    fn link(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut state = self.change()?;
        let node = Node::File(state.file(from)?);
        if state.lacks_links { Err(ErrorKind::Unsupported.into()) } else { state.add(to, node) }
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.state().file(path)?;
        self.change().map(|mut state| state.change_names(vec![(path.into(), None)]))
    }

    fn copy_permissions(&self, _: &Path, _: &Path) {}

    fn is_missing_or_empty(&self, path: &Path) -> bool {
        self.list(path).unwrap().is_empty()
    }

    fn make_dir(&self, path: &Path) -> io::Result<()> {
        let mut state = self.change()?;
        if state.names.contains_key(path) { Ok(()) } else { state.add(path, Node::Folder) }
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        let state = &mut *self.change()?;
        for change in state.pending_names.extract_if(.., |change| folder_of(&change[0].0) == path) {
            apply(&mut state.synced_names, &change);
        }
        state.syncs += 1;
        Ok(())
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        let state = self.state();
        let inside = state.names.keys().filter(|name| folder_of(name) == path);
        Ok(inside.map(|name| name.file_name().unwrap().to_str().unwrap().into()).collect())
    }
}

impl DiskFile for FakeFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.state().files[self.1].visible.len() as u64)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let (state, start) = (self.0.state(), offset as usize);
        let bytes = state.files[self.1].visible.get(start..start + buffer.len());
        buffer.copy_from_slice(bytes.ok_or(ErrorKind::UnexpectedEof)?);
        Ok(())
    }

    fn write_at(&self, mut bytes: &[u8], offset: u64) -> io::Result<()> {
        let mut offset = offset as usize;
        while let Some(piece) = bytes.split_off(..bytes.len().min(SECTOR - offset % SECTOR)).filter(|p| !p.is_empty()) {
            let file = &mut self.0.change()?.files[self.1];
            put(&mut file.visible, offset, piece);
            file.pending.push((offset, piece.to_vec()));
            offset += piece.len();
        }
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let outcome = self.0.change().map(|mut state| state.syncs += 1);
        let state = &mut *self.0.state();
        let file = &mut state.files[self.1];
        if outcome.is_ok() {
            file.pending.iter().for_each(|(offset, piece)| put(&mut file.synced, *offset, piece));
        }
        if outcome.is_ok() || state.drops_writes_on_failed_sync {
            file.pending.clear();
        }
        outcome
    }

    fn is_at(&self, path: &Path) -> bool {
        self.0.state().file(path).is_ok_and(|number| number == self.1)
    }
}

impl Drop for FakeFile {
    fn drop(&mut self) {
        self.0.state().handles -= 1;
    }
}

fn is_root(path: &Path) -> bool {
    path.as_os_str().is_empty()
}

fn apply(names: &mut Names, change: &[(PathBuf, Option<Node>)]) {
    for (path, node) in change {
        match node {
            Some(node) => names.insert(path.clone(), *node),
            None => names.remove(path),
        };
    }
}

fn put(file: &mut Vec<u8>, offset: usize, bytes: &[u8]) {
    file.resize(file.len().max(offset + bytes.len()), 0);
    file[offset..][..bytes.len()].copy_from_slice(bytes);
}
