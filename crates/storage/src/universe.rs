//! The `universe` folder.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::disk::{Disk, OsDisk};
use crate::player::same_name;
use crate::world_dir::{check_name, holds_world};
use crate::{DiskPlayers, WorldConfig, WorldDir, WorldError, create_folder};

/// A universe folder, locked against other Hylith processes until this is dropped.
#[derive(Debug)]
pub struct UniverseDir {
    path: PathBuf,
    players: Arc<DiskPlayers>,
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
}

impl UniverseDir {
    /// Opens a universe, making its folder if need be, and locks it.
    ///
    /// The system holds the lock on the file `hylith.lock`, and frees it however the process ends.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, UniverseError> {
        let path = path.as_ref();
        let failed = |error| UniverseError::Io { path: path.to_owned(), error };
        create_folder(&path.join("worlds")).map_err(failed)?;
        let lock = File::options().write(true).create(true).truncate(false).open(path.join("hylith.lock"));
        let lock = lock.map_err(failed)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => UniverseError::Locked { path: path.to_owned() },
            TryLockError::Error(error) => failed(error),
        })?;
        Ok(Self { path: path.to_owned(), players: Arc::new(DiskPlayers::new(path.join("players"))), _lock: lock })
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
    /// A save that a crash cut short is finished first.
    pub fn open_world(&self, name: &str) -> Result<Option<WorldDir>, WorldError> {
        match WorldDir::open(self.world_path(name)?) {
            Err(WorldError::NotFound { .. }) => Ok(None),
            world => world.inspect(WorldDir::recover).map(Some),
        }
    }

    /// Makes a world. It is an error if one has this name, in any case.
    pub fn create_world(&self, name: &str, config: WorldConfig) -> Result<WorldDir, WorldError> {
        WorldDir::create(self.world_path(name)?, config)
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
