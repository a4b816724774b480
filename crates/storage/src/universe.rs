//! The `universe` folder.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::disk::{Disk, OsDisk};
use crate::player::same_name;
use crate::world_dir::{check_name, holds_world};
use crate::{DiskPlayers, Journal, JournalError, WorldConfig, WorldDir, WorldError, create_folder, lock};

/// A universe folder, locked against other Hylith processes until this is dropped.
#[derive(Debug)]
pub struct UniverseDir {
    path: PathBuf,
    players: Arc<DiskPlayers>,
    journal: Journal,
    _lock: File,
}

/// Why a universe was not opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum UniverseError {
    /// Another Hylith holds the lock.
    #[error("{} is in use by another Hylith; stop that one, or choose another folder with --universe", path.display())]
    Locked {
        /// The universe folder.
        path: PathBuf,
    },
    /// The folder could not be made or locked.
    #[error("cannot open the universe at {}: {error}", path.display())]
    Io {
        /// The universe folder.
        path: PathBuf,
        /// The system's error.
        error: io::Error,
    },
    /// The journal that a crash has left cannot be read.
    #[error(transparent)]
    Journal(#[from] JournalError),
}

impl UniverseDir {
    /// Opens a universe, making its folder if need be, and locks it. Saves that a crash has left in its
    /// [`Journal`] are written to the game's files.
    ///
    /// The system holds the lock on the file `hylith.lock`, and frees it however the process ends.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, UniverseError> {
        let path = path.as_ref();
        let failed = |error| UniverseError::Io { path: path.to_owned(), error };
        create_folder(&path.join("worlds")).map_err(failed)?;
        let lock = lock::try_lock(path).map_err(|error| match error {
            TryLockError::WouldBlock => UniverseError::Locked { path: path.to_owned() },
            TryLockError::Error(error) => failed(error),
        })?;
        let journal = Journal::open(path)?;
        let players = Arc::new(DiskPlayers::new(path.join("players")));
        Ok(Self { path: path.to_owned(), players, journal, _lock: lock })
    }

    /// Returns the journal, whose stores save several things as one.
    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    /// Returns the folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the store of the `players` folder.
    pub fn players(&self) -> Arc<DiskPlayers> {
        self.players.clone()
    }

    /// Lists the folders under `worlds` that hold a config or chunks, in order.
    pub fn world_names(&self) -> Result<Vec<String>, WorldError> {
        let mut names = self.folders()?;
        // A folder that cannot be examined is listed, so that opening it gives the error.
        names.retain(|name| holds_world(&self.worlds().join(name)).unwrap_or(true));
        Ok(names)
    }

    /// Opens the world with this name, in any case, or returns `None` if there is none.
    ///
    /// It is locked too, since another universe may have a link to its folder, until it is
    /// [closed](Journal::close_world) or this is dropped.
    pub fn open_world(&self, name: &str) -> Result<Option<WorldDir>, WorldError> {
        match WorldDir::open(self.world_path(name)?) {
            Err(WorldError::NotFound { .. }) => Ok(None),
            world => self.lock_world(world?).map(Some),
        }
    }

    /// Makes a world. It is an error if one has this name, in any case.
    pub fn create_world(&self, name: &str, config: WorldConfig) -> Result<WorldDir, WorldError> {
        let path = self.world_path(name)?;
        if !holds_world(&path)? {
            // A deleted world of the same name may have left saves, which must not land in this one.
            let folder = path.file_name().unwrap_or_default().to_string_lossy();
            self.journal.forget_world(&folder).map_err(|error| WorldError::Io { path: path.clone(), error })?;
        }
        self.lock_world(WorldDir::create(path, config)?)
    }

    /// Locks the world in this folder without reading its config, for a tool that works on its files.
    pub fn lock_world_folder(&self, folder: &str) -> Result<(), WorldError> {
        self.journal.lock_world(folder)
    }

    fn lock_world(&self, world: WorldDir) -> Result<WorldDir, WorldError> {
        self.journal.lock_world(world.name())?;
        Ok(world)
    }

    fn worlds(&self) -> PathBuf {
        self.path.join("worlds")
    }

    fn folders(&self) -> Result<Vec<String>, WorldError> {
        let worlds = self.worlds();
        let mut names = OsDisk.list(&worlds).map_err(|error| WorldError::Io { path: worlds.clone(), error })?;
        names.retain(|name| worlds.join(name).is_dir());
        names.sort_unstable();
        Ok(names)
    }

    /// The folder that has this name, or the one that a new world would get.
    fn world_path(&self, name: &str) -> Result<PathBuf, WorldError> {
        let folders = self.folders()?;
        let exact = folders.iter().find(|folder| *folder == name);
        match exact.or_else(|| folders.iter().find(|folder| same_name(folder, name))) {
            Some(folder) => Ok(self.worlds().join(folder)),
            None => check_name(name).map(|()| self.worlds().join(name)),
        }
    }
}

/// The journal's stores may outlive the universe, but must not write to it or keep its worlds locked.
impl Drop for UniverseDir {
    fn drop(&mut self) {
        self.journal.close();
    }
}
