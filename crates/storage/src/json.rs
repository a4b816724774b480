//! JSON files that survive a crash: `X`, with the version before it in `X.bak`.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::disk::{Disk, OsDisk, folder_of};
use crate::durable::{self, TempFile};

/// The most bytes that a JSON file may have.
pub(crate) const MAX_SIZE: u64 = 16 << 20;

/// What [`read_json`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct JsonFile {
    /// The content, which is always an object.
    pub value: Value,
    /// The file that the content came from.
    pub path: PathBuf,
    /// Why `X.bak` was read in place of `X`, if it was. Tell the operator.
    pub fallback: Option<ReadError>,
}

/// Why a JSON file could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The system could not read the file.
    #[error("cannot read {}: {error}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's error.
        error: io::Error,
    },
    /// The file has no content.
    #[error("{} is empty; restore it from a backup", path.display())]
    Empty {
        /// The file.
        path: PathBuf,
    },
    /// The file is in an encoding that cannot be read without loss.
    #[error("{}: {error}", path.display())]
    NotText {
        /// The file.
        path: PathBuf,
        /// Where the first wrong byte is.
        error: hylith_text::NotText,
    },
    /// The file is not JSON.
    #[error("{}: {error}; correct it, or restore the file from a backup", path.display())]
    Syntax {
        /// The file.
        path: PathBuf,
        /// The parser's error, with line and column.
        error: serde_json::Error,
    },
    /// The file is too large, or is JSON of the wrong kind.
    #[error("{} {problem}", path.display())]
    Unfit {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: &'static str,
    },
}

/// A file could not be written. Its old content is still in `X` or `X.bak`.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {error}", path.display())]
#[non_exhaustive]
pub struct WriteError {
    /// The file.
    pub path: PathBuf,
    /// The system's error.
    pub error: io::Error,
}

/// Checks the content of a file, and says what is wrong with it.
pub(crate) type Check = fn(&Value) -> Result<(), &'static str>;

/// Reads a JSON object from `path`, or from `path.bak` if that is missing, empty or unreadable.
///
/// Returns `None` if neither exists. If neither can be read, the error is that of the first that
/// exists. The file is text as [`hylith_text::decode`] takes it, and has at most 16 MiB and 128
/// levels of nesting.
pub fn read_json(path: impl AsRef<Path>) -> Result<Option<JsonFile>, ReadError> {
    read_checked(&OsDisk, path.as_ref(), |_| Ok(()))
}

/// Replaces the file at `path` so that a crash leaves the old or the new content.
///
/// The old file becomes `path.bak`. If it cannot be read as JSON it becomes `path.corrupt` instead
/// (or `.corrupt-2` and so on), so that it neither is lost nor replaces a good backup. Missing
/// folders are made. Two threads must not write the same path at once.
pub fn write_json(path: impl AsRef<Path>, value: &Value) -> Result<(), WriteError> {
    write_checked(&OsDisk, path.as_ref(), value, |_| Ok(()))
}

pub(crate) fn read_checked(disk: &dyn Disk, path: &Path, check: Check) -> Result<Option<JsonFile>, ReadError> {
    let error = match read_one(disk, path, check) {
        Ok(value) => return Ok(Some(JsonFile { value, path: path.to_owned(), fallback: None })),
        Err(error) => error,
    };
    let backup = path.with_added_extension("bak");
    match read_one(disk, &backup, check) {
        Ok(value) => Ok(Some(JsonFile { value, path: backup, fallback: Some(error) })),
        Err(second) => [error, second].into_iter().find(|error| !error.is_missing()).map_or(Ok(None), Err),
    }
}

pub(crate) fn write_checked(disk: &dyn Disk, path: &Path, value: &Value, check: Check) -> Result<(), WriteError> {
    replace(disk, path, value, check).map_err(|error| WriteError { path: path.to_owned(), error })
}

impl ReadError {
    fn is_missing(&self) -> bool {
        matches!(self, Self::Io { error, .. } if error.kind() == io::ErrorKind::NotFound)
    }
}

fn read_one(disk: &dyn Disk, path: &Path, check: Check) -> Result<Value, ReadError> {
    let bytes = disk.read(path, MAX_SIZE + 1).map_err(|error| ReadError::Io { path: path.to_owned(), error })?;
    parse(path, &bytes, check)
}

fn parse(path: &Path, bytes: &[u8], check: Check) -> Result<Value, ReadError> {
    let unfit = |problem| ReadError::Unfit { path: path.to_owned(), problem };
    if bytes.len() as u64 > MAX_SIZE {
        return Err(unfit("is larger than the limit of 16 MiB"));
    }
    let text = hylith_text::decode(bytes).map_err(|error| ReadError::NotText { path: path.to_owned(), error })?;
    if text.trim().is_empty() {
        return Err(ReadError::Empty { path: path.to_owned() });
    }
    let value: Value = serde_json::from_str(&text).map_err(|error| ReadError::Syntax { path: path.into(), error })?;
    if !value.is_object() {
        return Err(unfit("must hold a JSON object, in { and }"));
    }
    check(&value).map_err(unfit)?;
    Ok(value)
}

/// The bytes of the file that holds `value`. What could not be read again must not take the place of what can.
pub(crate) fn to_bytes(value: &Value, check: Check) -> io::Result<Vec<u8>> {
    let bytes = format!("{value:#}\n").into_bytes();
    parse(Path::new("the new content"), &bytes, check).map_err(io::Error::other)?;
    Ok(bytes)
}

/// Replaces many files of one folder as [`write_json`] does, but shares the syncs between them. It gives a result for
/// each file in order, or the error that stopped them all.
pub(crate) fn replace_many(
    disk: &dyn Disk,
    folder: &Path,
    files: &[(PathBuf, Vec<u8>)],
    check: Check,
) -> io::Result<Vec<io::Result<()>>> {
    durable::create_dir(disk, folder)?;
    let temp_files: Vec<_> = files.iter().map(|(path, bytes)| TempFile::write_unsynced(disk, path, bytes)).collect();
    disk.sync_files(&Vec::from_iter(temp_files.iter().flatten().map(TempFile::temporary)))?;
    let mut results = Vec::new();
    for ((path, _), temp_file) in files.iter().zip(temp_files) {
        results.push(temp_file.and_then(|temp_file| {
            keep_old_content(disk, path, check)?;
            temp_file.rename()
        }));
    }
    disk.sync_dir(folder)?;
    Ok(results)
}

fn replace(disk: &dyn Disk, path: &Path, value: &Value, check: Check) -> io::Result<()> {
    let temp_file = TempFile::write(disk, path, &to_bytes(value, check)?, path)?;
    keep_old_content(disk, path, check)?;
    temp_file.publish()
}

/// Makes the file that is about to be replaced `X.bak`, or `X.corrupt` if it cannot be read.
fn keep_old_content(disk: &dyn Disk, path: &Path, check: Check) -> io::Result<()> {
    match read_one(disk, path, check) {
        Ok(_) => durable::back_up(disk, path)?,
        Err(ReadError::Empty { .. }) => {}
        Err(error) if error.is_missing() => {}
        Err(ReadError::Io { error, .. }) => return Err(error),
        Err(_) => {
            disk.rename(path, &unused_name(disk, path, "corrupt")?)?;
            disk.sync_dir(folder_of(path))?;
        }
    }
    Ok(())
}

/// The first of `X.corrupt`, `X.corrupt-2` and so on that is free, with `extension` in the place of `corrupt`.
pub(crate) fn unused_name(disk: &dyn Disk, path: &Path, extension: &str) -> io::Result<PathBuf> {
    let taken = disk.list(folder_of(path))?;
    let mut name = path.with_added_extension(extension);
    let mut number = 1;
    while taken.iter().any(|taken| name.ends_with(taken)) {
        number += 1;
        name = path.with_added_extension(format!("{extension}-{number}"));
    }
    Ok(name)
}
