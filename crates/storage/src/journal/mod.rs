//! The write-ahead journal, which makes each save atomic across all files.
//!
//! Items move between players, chests and worlds, which the game keeps in separate files. If a crash came between two
//! of those files, an item would be in both or in neither. So a save goes through three steps:
//!
//! 1. **Staging.** Within a [`Transaction`], the journal's stores only collect what they are given, in memory.
//! 2. **The commit** appends all of it to `hylith.journal` as one record, and syncs that file. From this moment the save
//!    survives a crash; before it, none of it does. If the commit fails, everything stays staged for the next.
//! 3. **The checkpoint** writes the journal's values to the game's files, syncs those, and deletes the journal. A value
//!    that cannot be written stays in the journal, and each later checkpoint tries it again.
//!
//! Whoever opens the universe after a crash runs the checkpoint again, which is harmless if part of it was done.
//!
//! The stores look at what is staged, then at the journal, and then at the game's files. So a checkpoint can wait for
//! as long as need be, which is how saves go on during a backup: see [`Journal::freeze_files`].
//!
//! Another program, such as the game's own server, may have changed the files between a crash and the next start. The
//! journal must not undo that, so each entry records a fingerprint of what it replaces. If the files hold anything that
//! is neither that nor one of the journal's values, the whole journal is set aside.

mod checkpoint;
mod format;
mod key;
mod log;
#[cfg(test)]
mod power_cuts;
mod stores;
#[cfg(test)]
mod tests;
mod worlds;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, ThreadId};

use parking_lot::{Condvar, Mutex, MutexGuard};

use self::key::Key;
use self::log::{Log, Value};
pub use self::stores::JournaledWorld;
use self::worlds::LockedWorlds;
use crate::WorldError;
use crate::disk::{Disk, OsDisk};

/// The journal of a universe, from [`UniverseDir::journal`](crate::UniverseDir::journal). Clones share it.
///
/// What its stores are given within a [`Transaction`] is saved as one. Outside of one, each call is a save of its own.
#[derive(Clone)]
pub struct Journal(Arc<Inner>);

struct Inner {
    universe: PathBuf,
    disk: Arc<dyn Disk>,
    log: Log,
    worlds: LockedWorlds,
    staged: Mutex<Staged>,
    /// Held by whoever commits or runs a checkpoint.
    writing: Mutex<WriteState>,
    /// Tells those who wait for the files that a freeze has ended.
    unfrozen: Condvar,
}

#[derive(Default)]
struct Staged {
    /// The thread whose calls to the stores are part of the open transaction.
    owner: Option<ThreadId>,
    values: BTreeMap<Key, Value>,
}

/// What may be written.
#[derive(Default)]
struct WriteState {
    /// How many [`FrozenFiles`] there are.
    freezes: usize,
    /// Freezes no longer hold, because the server has to stop.
    are_freezes_cancelled: bool,
    /// The universe's lock has been given up.
    is_closed: bool,
}

/// A save that is being put together. If it is dropped without a commit, its values go with the next one.
pub struct Transaction<'a> {
    journal: &'a Journal,
    write_state: MutexGuard<'a, WriteState>,
}

/// Keeps the game's files as they are until it is dropped. Saves go on, into the journal.
pub struct FrozenFiles(Journal);

/// Why the journal cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JournalError {
    /// The system could not read it.
    #[error("cannot read {}: {error}", path.display())]
    Read {
        /// The journal's file.
        path: PathBuf,
        /// The system's error.
        error: io::Error,
    },
    /// The system could not write it, for example because the disk is full.
    #[error("cannot write {}: {error}", path.display())]
    Write {
        /// The journal's file.
        path: PathBuf,
        /// The system's error.
        error: io::Error,
    },
    /// The file does not start as a journal does.
    #[error("{} is damaged. It holds the last saves before a crash; to go on without them, move it away", path.display())]
    Damaged {
        /// The journal's file.
        path: PathBuf,
    },
    /// A newer Hylith wrote it.
    #[error("{} is of version {version}, which needs a newer Hylith. Start and stop that one first", path.display())]
    Version {
        /// The journal's file.
        path: PathBuf,
        /// The version in its header.
        version: u32,
    },
}

impl Journal {
    /// The name of the journal's file in a universe's folder. After a clean stop there is none.
    pub const FILE: &str = "hylith.journal";

    /// Opens the journal of a universe that the caller has locked, and finishes the saves that it holds.
    pub(crate) fn open(universe: &Path) -> Result<Self, JournalError> {
        Self::open_on(Arc::new(OsDisk), universe, LockedWorlds::on_os_disk())
    }

    fn open_on(disk: Arc<dyn Disk>, universe: &Path, worlds: LockedWorlds) -> Result<Self, JournalError> {
        let (log, universe) = (Log::recover(disk.clone(), universe)?, universe.to_owned());
        let (staged, writing, unfrozen) = Default::default();
        let journal = Self(Arc::new(Inner { universe, disk, log, worlds, staged, writing, unfrozen }));
        let count = journal.0.log.keys().len();
        let failures = journal.checkpoint();
        match failures.first() {
            None if count == 0 => {}
            None => tracing::info!("Finished an interrupted save of {count} columns and files from the journal."),
            Some(first) => {
                tracing::warn!("An interrupted save is not finished. Of {} failures: {first}", failures.len())
            }
        }
        Ok(journal)
    }

    /// Begins a save, which takes in what this thread gives to the journal's stores. It waits for any other.
    pub fn begin(&self) -> Transaction<'_> {
        let write_state = self.0.writing.lock();
        self.0.staged.lock().owner = Some(thread::current().id());
        Transaction { journal: self, write_state }
    }

    /// Writes what has been committed to the game's files, unless they are frozen. It gives a line for each thing that
    /// the files then lack, be it one that stays in the journal or a file that someone has deleted.
    pub fn checkpoint(&self) -> Vec<String> {
        self.checkpoint_if_allowed(&self.0.writing.lock())
    }

    /// Runs a checkpoint, and then none until the result is dropped. Meanwhile the game's files hold one save and can be
    /// copied, with or without the journal.
    pub fn freeze_files(&self) -> FrozenFiles {
        let mut write_state = self.0.writing.lock();
        // What this cannot write stays in the journal, and the next checkpoint reports it.
        self.checkpoint_if_allowed(&write_state);
        write_state.freezes += 1;
        FrozenFiles(self.clone())
    }

    /// Whether the files are [frozen](Self::freeze_files). This waits for a save that is being written.
    pub fn is_frozen(&self) -> bool {
        self.0.writing.lock().is_frozen()
    }

    /// Waits until the files are not frozen, and runs `work` before they can be again. It must not use the journal.
    pub fn when_unfrozen<T>(&self, work: impl FnOnce() -> T) -> T {
        let mut write_state = self.0.writing.lock();
        self.0.unfrozen.wait_while(&mut write_state, |write_state| write_state.is_frozen());
        work()
    }

    /// Lets checkpoints go on in spite of any freeze, now and from now on. See [`FrozenFiles::is_intact`].
    pub fn cancel_freezes(&self) {
        self.0.writing.lock().are_freezes_cancelled = true;
        self.0.unfrozen.notify_all();
    }

    /// Gives up the lock of a world that is no longer used, unless it has saves that its files lack.
    pub fn close_world(&self, folder: &str) {
        let _no_saves = self.0.writing.lock();
        let is_its = |key: &Key| key.world() == Some(folder);
        if !self.0.staged.lock().values.keys().any(is_its) && !self.0.log.keys().iter().any(is_its) {
            self.0.worlds.unlock(folder);
        }
    }

    /// Drops all that is held of a world whose folder is deleted, and its lock.
    pub fn forget_world(&self, folder: &str) -> io::Result<()> {
        let _no_saves = self.0.writing.lock();
        let is_another = |key: &Key| key.world() != Some(folder);
        self.0.staged.lock().values.retain(|key, _| is_another(key));
        if !self.0.log.keys().iter().all(is_another) {
            self.0.log.retain(is_another)?;
        }
        self.0.worlds.unlock(folder);
        Ok(())
    }

    pub(crate) fn lock_world(&self, folder: &str) -> Result<(), WorldError> {
        self.0.worlds.lock(&self.0.universe, folder).map(drop)
    }

    pub(crate) fn close(&self) {
        self.0.writing.lock().is_closed = true;
        self.0.worlds.unlock_all();
    }

    fn checkpoint_if_allowed(&self, write_state: &WriteState) -> Vec<String> {
        if write_state.is_closed || write_state.is_frozen() { Vec::new() } else { checkpoint::run(&self.0) }
    }

    /// The latest value of a key, unless only the game's files have it.
    fn get(&self, key: &Key) -> io::Result<Option<Arc<[u8]>>> {
        // A commit adds a value to the log before it removes it from the staged ones, so in this order none is missed.
        if let Some(value) = self.0.staged.lock().values.get(key) {
            return Ok(Some(value.bytes.clone()));
        }
        Ok(self.0.log.get(key)?.map(|value| value.bytes))
    }

    /// The keys that [`Journal::get`] has a value for.
    fn keys(&self) -> Vec<Key> {
        let mut keys: Vec<_> = self.0.staged.lock().values.keys().cloned().collect();
        keys.extend(self.0.log.keys());
        keys
    }

    /// Stages values if this thread has the transaction, and otherwise saves them by themselves.
    fn put(&self, values: BTreeMap<Key, Value>) -> Result<(), JournalError> {
        let mut staged = self.0.staged.lock();
        if staged.owner == Some(thread::current().id()) {
            staged.values.extend(values);
            return Ok(());
        }
        drop(staged);
        let write_state = self.0.writing.lock();
        self.commit(&write_state, &values)?;
        self.checkpoint_if_allowed(&write_state);
        Ok(())
    }

    /// Appends `values`, which replace any that are staged for the same keys.
    fn commit(&self, write_state: &WriteState, values: &BTreeMap<Key, Value>) -> Result<(), JournalError> {
        let appended = if write_state.is_closed {
            Err(io::Error::other("the universe has been closed"))
        } else {
            self.0.log.append(values)
        };
        appended.map_err(|error| JournalError::Write { path: self.0.log.path().into(), error })?;
        self.0.staged.lock().values.retain(|key, _| !values.contains_key(key));
        Ok(())
    }
}

impl std::fmt::Debug for Journal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Journal").field(&self.0.log.path()).finish()
    }
}

impl WriteState {
    fn is_frozen(&self) -> bool {
        self.freezes > 0 && !self.are_freezes_cancelled
    }
}

impl Transaction<'_> {
    /// Saves all that is staged as one. After an error none of it is saved, and it stays staged.
    pub fn commit(self) -> Result<(), JournalError> {
        let values = self.journal.0.staged.lock().values.clone();
        self.journal.commit(&self.write_state, &values)
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        self.journal.0.staged.lock().owner = None;
    }
}

impl FrozenFiles {
    /// Whether the files have been left alone so far. A copy of them counts only if this holds once it is complete.
    pub fn is_intact(&self) -> bool {
        let write_state = self.0.0.writing.lock();
        !write_state.are_freezes_cancelled && !write_state.is_closed
    }
}

impl Drop for FrozenFiles {
    fn drop(&mut self) {
        self.0.0.writing.lock().freezes -= 1;
        self.0.0.unfrozen.notify_all();
    }
}
