//! The locks that keep two Hylith processes from writing to the same files.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::WorldError;

/// The file in a universe's or a world's folder on which the system holds its lock.
pub const LOCK_FILE: &str = "hylith.lock";

/// Locks a world's folder until the file is dropped. Two universes can reach one world through a link, so the
/// universe's lock is not enough.
///
/// A folder in which no file can be made gives `None`, since nobody can save a config there either.
pub fn lock_world(path: &Path) -> Result<Option<File>, WorldError> {
    match try_lock(path) {
        Ok(file) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Err(WorldError::Locked { path: path.to_owned() }),
        Err(TryLockError::Error(error)) if is_read_only(&error) => Ok(None),
        Err(TryLockError::Error(error)) => Err(WorldError::Io { path: path.join(LOCK_FILE), error }),
    }
}

pub(crate) fn try_lock(folder: &Path) -> Result<File, TryLockError> {
    let path = folder.join(LOCK_FILE);
    let file = match File::options().write(true).create(true).truncate(false).open(&path) {
        // Another user's server may have made the file.
        Err(error) if is_read_only(&error) => File::open(&path).map_err(|_| error),
        file => file,
    };
    let file = file.map_err(TryLockError::Error)?;
    file.try_lock()?;
    Ok(file)
}

fn is_read_only(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::ReadOnlyFilesystem | ErrorKind::PermissionDenied)
}
