//! What the tools for one world share: its lock and their error.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use hylith_storage::{LoadError, SaveError, UniverseError, WorldError};

use crate::{BackupError, files};

/// Why a world was not verified, repaired or pregenerated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CareError {
    /// The folder holds no world that Hylith can open.
    #[error(transparent)]
    World(#[from] WorldError),
    /// The world's universe is in use, or cannot be locked.
    #[error(transparent)]
    Universe(#[from] UniverseError),
    /// A region file cannot be read or replaced.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// A generated chunk cannot be saved.
    #[error(transparent)]
    Save(#[from] SaveError),
    /// The backups cannot be listed or unpacked, or damaged bytes cannot be set aside.
    #[error(transparent)]
    Backup(#[from] BackupError),
    /// The world's config does not allow new land to be generated and stored.
    #[error("no land can be generated for {}: {reason}", path.display())]
    NoLand {
        /// The world's folder.
        path: PathBuf,
        /// Why not, and what to do about it.
        reason: String,
    },
    /// The area to generate is absent, or passes a limit.
    #[error("{0}")]
    Area(String),
}

/// Returns the universe in whose `worlds` folder a world lies, if it lies in one.
pub fn universe_of(world: &Path) -> Option<PathBuf> {
    // The path as it was given comes first, because a world's folder may be a link to another disk.
    [std::path::absolute(world), world.canonicalize()].into_iter().flatten().find_map(|path| {
        let worlds = path.file_name().and(path.parent()).filter(|worlds| files::name(worlds) == "worlds")?;
        worlds.parent().map(Path::to_owned)
    })
}

/// Takes the lock of a world's universe. A world outside any universe has a lock of its own.
pub(crate) fn lock(world: &Path) -> Result<File, UniverseError> {
    let path = universe_of(world).unwrap_or_else(|| world.to_owned());
    let failed = |error| UniverseError::Io { path: path.clone(), error };
    let file = File::options().write(true).create(true).truncate(false).open(path.join(files::LOCK)).map_err(failed)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(UniverseError::Locked { path }),
        Err(TryLockError::Error(error)) => Err(failed(error)),
    }
}

/// The paths in one of a world's folders.
pub(crate) fn list(world: &Path, folder: &str) -> Result<Vec<PathBuf>, WorldError> {
    let path = world.join(folder);
    files::list(&path).map_err(|error: io::Error| WorldError::Io { path, error })
}
