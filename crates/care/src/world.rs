//! What the tools for one world share: its lock and their error.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use hylith_storage::{LoadError, SaveError, UniverseDir, UniverseError, WorldError};

use crate::{BackupError, files};

/// Why a world was not verified, repaired, pregenerated or compared.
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
    Some(locate(world)?.0)
}

/// The universe that a world lies in, and the name of the world's folder there.
fn locate(world: &Path) -> Option<(PathBuf, String)> {
    // The path as it was given comes first, because a world's folder may be a link to another disk.
    [std::path::absolute(world), world.canonicalize()].into_iter().flatten().find_map(|path| {
        let worlds = path.file_name().and(path.parent()).filter(|worlds| files::name(worlds) == "worlds")?;
        Some((worlds.parent()?.to_owned(), files::name(&path).to_owned()))
    })
}

/// The name of a world's folder, under which backups hold it.
pub(crate) fn folder_name(world: &Path) -> String {
    match locate(world) {
        Some((_, name)) => name,
        None => files::name(&world.canonicalize().unwrap_or_else(|_| world.to_owned())).to_owned(),
    }
}

/// Keeps every other Hylith out of a world and its universe until it is dropped.
pub(crate) struct WorldLock {
    _universe: Option<UniverseDir>,
    /// The world's own lock, where the universe does not hold it.
    _world: Option<File>,
}

/// Locks a world and its universe. Saves that a crash has left in the universe's journal are finished first.
pub(crate) fn lock(world: &Path) -> Result<WorldLock, CareError> {
    let Some((universe, name)) = locate(world) else {
        return Ok(WorldLock { _universe: None, _world: hylith_storage::lock_world(world)? });
    };
    let universe = UniverseDir::open(universe)?;
    let own_lock = match universe.lock_world_folder(&name) {
        Ok(()) => None,
        // A universe locks only worlds that have a config, but one that has lost it can still be repaired.
        Err(WorldError::NotFound { .. }) => hylith_storage::lock_world(world)?,
        Err(error) => return Err(error.into()),
    };
    Ok(WorldLock { _universe: Some(universe), _world: own_lock })
}

/// The paths in one of a world's folders.
pub(crate) fn list(world: &Path, folder: &str) -> Result<Vec<PathBuf>, WorldError> {
    let path = world.join(folder);
    files::list(&path).map_err(|error: io::Error| WorldError::Io { path, error })
}
