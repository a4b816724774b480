//! The journal's file, and an index of the latest value of each key in it.
//!
//! Any thread may read. Only the one that holds the journal's lock for writing calls the other methods.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::format::{self, EntryHeader, Extent, RecordWriter, ScanError};
use super::key::{FileState, Key};
use super::{Journal, JournalError};
use crate::disk::{Disk, DiskFile, Mode};
use crate::durable::TempFile;
use crate::json;

/// What is saved for a key: an encoded chunk, or the bytes of a JSON file.
#[derive(Clone)]
pub(super) struct Value {
    pub(super) bytes: Arc<[u8]>,
    /// It is a chunk that is too large for a region file.
    pub(super) is_oversized: bool,
}

pub(super) struct Log {
    disk: Arc<dyn Disk>,
    universe: PathBuf,
    path: PathBuf,
    state: Mutex<State>,
}

#[derive(Clone, Default)]
struct State {
    /// The file that the index points into. There is none between a checkpoint and the next commit.
    file: Option<Arc<dyn DiskFile>>,
    index: BTreeMap<Key, (EntryHeader, Extent)>,
    /// Where the next record goes.
    end: u64,
    /// After a power cut, the journal's path might not lead to what `file` holds: the last process died with it open,
    /// or replacing it failed halfway. It has to be written anew before anything builds on it.
    needs_rewrite: bool,
}

impl Log {
    /// Reads the file that a crash has left, if there is one. If the game's files have been changed since, it is set
    /// aside.
    pub(super) fn recover(disk: Arc<dyn Disk>, universe: &Path) -> Result<Self, JournalError> {
        let path = universe.join(Journal::FILE);
        let log = Self { disk, universe: universe.into(), path: path.clone(), state: Mutex::default() };
        let file: Arc<dyn DiskFile> = match log.disk.open(&path, Mode::Read) {
            Ok(file) => file.into(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                // The last process may have deleted a journal and died before that was synced. The game's files are
                // about to move on, so it must not come back.
                log.state.lock().needs_rewrite = true;
                return Ok(log);
            }
            Err(error) => return Err(JournalError::Read { path, error }),
        };
        let mut index = BTreeMap::<Key, (EntryHeader, Extent)>::new();
        let scanned = format::scan(&*file, |mut entry| {
            let earlier = index.remove(&entry.head.key).map(|(head, _)| head.found);
            for found in earlier.into_iter().flatten().chain([entry.written]) {
                entry.head.note(found);
            }
            index.insert(entry.head.key.clone(), (entry.head, entry.extent));
        });
        scanned.map_err(|refusal| match refusal {
            ScanError::Io(error) => JournalError::Read { path: path.clone(), error },
            ScanError::NotAJournal => JournalError::Damaged { path: path.clone() },
            ScanError::Version(version) => JournalError::Version { path: path.clone(), version },
        })?;
        match index.values().find(|(head, _)| log.was_changed_by_another(head)) {
            Some((head, _)) => log.set_aside(&head.key).map_err(|error| JournalError::Write { path, error })?,
            None => *log.state.lock() = State { file: Some(file), index, end: 0, needs_rewrite: true },
        }
        Ok(log)
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn has_file(&self) -> bool {
        self.state.lock().file.is_some()
    }

    pub(super) fn keys(&self) -> Vec<Key> {
        self.state.lock().index.keys().cloned().collect()
    }

    pub(super) fn get(&self, key: &Key) -> io::Result<Option<Value>> {
        let state = self.state.lock();
        let (Some(file), Some((head, extent))) = (state.file.clone(), state.index.get(key).cloned()) else {
            return Ok(None);
        };
        drop(state);
        Ok(Some(Value { bytes: extent.read(&*file)?.into(), is_oversized: head.is_oversized }))
    }

    /// Adds one record and syncs it. After a failure, the next record is written over what there is of this one.
    pub(super) fn append(&self, values: &BTreeMap<Key, Value>) -> io::Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        self.rewrite_if_needed()?;
        let (file, start) = self.file_for_appending()?;
        let (mut record, mut added) = (RecordWriter::new(&*file, start)?, Vec::new());
        for (key, value) in values {
            let known = self.state.lock().index.get(key).map(|(head, _)| head.found.clone());
            let found = known.unwrap_or_else(|| vec![key.current_file_state(&*self.disk, &self.universe)]);
            let head = EntryHeader { key: key.clone(), found, is_oversized: value.is_oversized };
            let extent = record.add(&head, &value.bytes)?;
            added.push((key.clone(), (head, extent)));
        }
        let end = record.finish()?;
        if start == 0 {
            self.disk.sync_dir(&self.universe)?;
        }
        let mut state = self.state.lock();
        state.index.extend(added);
        state.end = end;
        Ok(())
    }

    /// Makes sure that a power cut leaves all that the index has, and nothing older. This also covers a file that
    /// someone has deleted, whose content is still within reach through its handle.
    pub(super) fn rewrite_if_needed(&self) -> io::Result<()> {
        let state = self.state.lock();
        let is_durable = !state.needs_rewrite && state.file.as_ref().is_none_or(|file| file.is_at(&self.path));
        drop(state);
        if is_durable { Ok(()) } else { self.retain(|_| true) }
    }

    /// Replaces the file by one with the latest value of each key that is to be kept, or deletes it if there is none.
    pub(super) fn retain(&self, keep: impl Fn(&Key) -> bool) -> io::Result<()> {
        let mut state = self.state.lock();
        state.needs_rewrite = true;
        state.index.retain(|key, _| keep(key));
        let old = state.clone();
        drop(state);
        let new = match old.file {
            Some(file) if !old.index.is_empty() => self.rewrite(&*file, old.index)?,
            _ => {
                self.remove()?;
                State::default()
            }
        };
        *self.state.lock() = new;
        Ok(())
    }

    /// Records what the game's files hold for a key now, after an attempt to write it that may have got partway.
    pub(super) fn record_current_file_state(&self, key: &Key) {
        let found = key.current_file_state(&*self.disk, &self.universe);
        if let Some((head, _)) = self.state.lock().index.get_mut(key) {
            head.note(found);
        }
    }

    fn file_for_appending(&self) -> io::Result<(Arc<dyn DiskFile>, u64)> {
        let mut state = self.state.lock();
        let file = match &state.file {
            Some(file) => file.clone(),
            None => state.file.insert(self.disk.open(&self.path, Mode::Create)?.into()).clone(),
        };
        Ok((file, state.end))
    }

    fn rewrite(&self, old: &dyn DiskFile, mut index: BTreeMap<Key, (EntryHeader, Extent)>) -> io::Result<State> {
        let temp_file = TempFile::reserve(&*self.disk, &self.path);
        let file: Arc<dyn DiskFile> = self.disk.open(temp_file.temporary(), Mode::Create)?.into();
        let mut record = RecordWriter::new(&*file, 0)?;
        for (head, extent) in index.values_mut() {
            *extent = record.add(head, &extent.read(old)?)?;
        }
        let end = record.finish()?;
        temp_file.publish()?;
        Ok(State { file: Some(file), index, end, needs_rewrite: false })
    }

    fn remove(&self) -> io::Result<()> {
        match self.disk.remove(&self.path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => self.disk.sync_dir(&self.universe),
        }
    }

    /// Whether another program has saved this key since the journal's entry was made. Missing or damaged data does not
    /// count as such a save, nor does anything that has replaced damaged data.
    fn was_changed_by_another(&self, head: &EntryHeader) -> bool {
        let now = head.key.current_file_state(&*self.disk, &self.universe);
        matches!(now, FileState::Fingerprint(_))
            && !head.found.contains(&now)
            && !head.found.contains(&FileState::Unreadable)
    }

    /// Renames the journal to `hylith.journal.unused`, so that it is kept but not applied.
    fn set_aside(&self, changed: &Key) -> io::Result<()> {
        let aside = json::unused_name(&*self.disk, &self.path, "unused")?;
        self.disk.rename(&self.path, &aside)?;
        self.disk.sync_dir(&self.universe)?;
        tracing::warn!(
            "The last saves before a crash are not used, since another program has changed {changed} after them. \
             They are kept as {}.",
            aside.display()
        );
        Ok(())
    }
}

impl EntryHeader {
    fn note(&mut self, found: FileState) {
        if !self.found.contains(&found) {
            self.found.push(found);
        }
    }
}
