//! Backups: zips of a universe's contents, named after their time.

pub(crate) mod archive;
mod create;
mod player;
mod restore;
mod rotate;
pub(crate) mod world_copies;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use hylith_storage::{PlayerError, UniverseDir, UniverseError, WorldError};
use jiff::civil::DateTime;

pub use create::{create_backup, create_backup_while};
pub use player::{RestoredPlayer, restore_player};
pub use restore::{Restored, restore_backup};

use crate::files;

/// The folder, within that of the backups, where some are kept for longer.
const ARCHIVE: &str = "archive";
/// The folder, within that of the backups, for the backup that is made before Hylith first writes to a universe.
/// Rotation never deletes from it.
pub const FIRST_BACKUP_FOLDER: &str = "before-hylith";
/// The folder in a zip that holds the server's settings. The game's own server expects the universe's contents at the
/// root of the zip, and does not look into a folder of this name.
const SETTINGS: &str = "hylith-settings";

/// Where backups go, and how many are kept.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct BackupPolicy {
    /// The folder of the backups, which is made if need be.
    pub dir: PathBuf,
    /// How many backups stay in the folder. The one that was just made stays even if this is 0.
    pub max_count: usize,
    /// How many backups stay in its `archive` folder. With 0, that folder is left alone.
    pub archive_max_count: usize,
    /// The server's own files that go into each backup beside the universe, such as `config.json`. Each is stored
    /// under its file name, and one that does not exist is skipped.
    pub settings: Vec<PathBuf>,
}

impl BackupPolicy {
    /// Makes the game's default policy, which keeps five backups and five archived ones.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into(), max_count: 5, archive_max_count: 5, settings: Vec::new() }
    }
}

/// A file that is named like a backup.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Backup {
    /// The zip.
    pub path: PathBuf,
    /// Its size in bytes.
    pub bytes: u64,
    /// Whether it lies in the `archive` folder.
    pub archived: bool,
    /// Whether it was made before Hylith first wrote to the universe, and so lies in [`FIRST_BACKUP_FOLDER`].
    pub is_first: bool,
    time: DateTime,
}

impl Backup {
    /// Returns the local time in its name, in the form `2026-01-31T23:59:59`.
    pub fn time(&self) -> String {
        self.time.to_string()
    }
}

/// Why a backup was not made, listed or restored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BackupError {
    /// The folder has no `worlds` in it.
    #[error("there is no universe in {}; name the folder that holds worlds/ with --universe", path.display())]
    NoUniverse {
        /// The folder.
        path: PathBuf,
    },
    /// Leaving the backups' folder out of a backup would leave out saved data.
    #[error("{} holds the universe's own data; choose another folder with --backup-dir", path.display())]
    BadFolder {
        /// The folder that was to take the backups.
        path: PathBuf,
    },
    /// A file could not be read or written. The backups are as they were.
    #[error("cannot {action} {}: {error}", path.display())]
    Io {
        /// What was tried, such as `read`.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// The system's error.
        error: io::Error,
    },
    /// The zip is damaged, unsafe, too large, or holds no universe. Nothing was changed.
    #[error("{} cannot be used: {problem}", path.display())]
    BadZip {
        /// The zip.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// It was given up before it was complete. The backups are as they were.
    #[error("it was cancelled")]
    Cancelled,
    /// The universe is in use, or cannot be locked.
    #[error(transparent)]
    Universe(#[from] UniverseError),
    /// One of the universe's worlds is in use by another server.
    #[error(transparent)]
    World(#[from] WorldError),
    /// The backup does not hold exactly one such player. Nothing was changed.
    #[error("{0}")]
    NoSuchPlayer(String),
    /// The restored player cannot be saved.
    #[error(transparent)]
    Player(#[from] PlayerError),
    /// The new backup is complete, but old ones could not be moved or deleted.
    #[error("{} is complete, but older backups were not rotated out: {error}", made.display())]
    Rotation {
        /// The new backup.
        made: PathBuf,
        /// What went wrong.
        error: Box<BackupError>,
    },
}

/// Locks a universe and each of its worlds until the result is dropped. A world needs its own lock, since another
/// universe may have a link to its folder.
pub fn lock_universe(path: &Path) -> Result<UniverseDir, BackupError> {
    let universe = UniverseDir::open(path)?;
    let mut locked = BTreeSet::new();
    for name in universe.world_names()? {
        // Two names may lead to one folder, which can be locked only once.
        let is_new = locked.insert(path.join("worlds").join(&name).canonicalize().ok());
        // No server can open a world that fails in any other way, so that one needs no lock.
        if is_new && let Err(error @ WorldError::Locked { .. }) = universe.lock_world_folder(&name) {
            return Err(error.into());
        }
    }
    Ok(universe)
}

/// Lists the backups in a folder, newest first, with the archived ones and the first backup. A folder that does not
/// exist has none.
pub fn list_backups(dir: &Path) -> Result<Vec<Backup>, BackupError> {
    let mut backups = backups_in(&dir.join(FIRST_BACKUP_FOLDER), false)?;
    backups.extend(backups_in(&dir.join(ARCHIVE), true)?);
    backups.extend(backups_in(dir, false)?);
    backups.sort_by_key(|backup| backup.time);
    backups.reverse();
    Ok(backups)
}

/// The backups of one folder, oldest first.
fn backups_in(dir: &Path, archived: bool) -> Result<Vec<Backup>, BackupError> {
    let backup = |path: PathBuf| {
        let time = files::parse_time(files::name(&path).strip_suffix(".zip")?)?;
        let bytes = path.metadata().ok().filter(|metadata| metadata.is_file())?.len();
        Some(Backup { path, bytes, archived, is_first: files::name(dir) == FIRST_BACKUP_FOLDER, time })
    };
    Ok(files::list(dir).map_err(io_error("read", dir))?.into_iter().filter_map(backup).collect())
}

/// For `map_err`: turns a system error into one that names the action and the file.
pub(crate) fn io_error<E: Into<io::Error>>(action: &'static str, path: &Path) -> impl Fn(E) -> BackupError {
    move |error| BackupError::Io { action, path: path.to_owned(), error: error.into() }
}
