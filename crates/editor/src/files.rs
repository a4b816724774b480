//! Paths from an editor, which must stay inside their pack, and writing to them.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::error::{RequestResult, error_text, game_error};

/// The most bytes in a path. It is what the protocol allows for a `Common` file.
const MAX_PATH_BYTES: usize = 512;
/// The most bytes in the name of one file or folder.
const MAX_NAME_BYTES: usize = 200;

/// Refuses a path that is not plain names below `Server` or `Common`.
pub(crate) fn check_path(path: &str) -> RequestResult {
    if path.len() > MAX_PATH_BYTES {
        return Err(error_text(format!("A path may have at most {MAX_PATH_BYTES} bytes.")));
    }
    if !matches!(path.split('/').next(), Some("Server" | "Common")) {
        return Err(game_error("directoryOutsideAssetTypeRoot"));
    }
    path.split('/').try_for_each(check_name)
}

/// Refuses a name that some system would take for something else, or that no pack would load.
pub(crate) fn check_name(name: &str) -> RequestResult {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    let is_reserved = matches!(&*stem, "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$")
        || port.is_some_and(|number| number.chars().count() == 1 && number.chars().all(char::is_numeric));
    let fault = if name.is_empty() || name.len() > MAX_NAME_BYTES {
        format!("must have 1 to {MAX_NAME_BYTES} bytes")
    } else if name.starts_with('.') || name.ends_with(['.', ' ']) {
        "must not begin with a dot, or end with a dot or a space".into()
    } else if name.contains(|c: char| c.is_control() || r#"<>:"|?*\/"#.contains(c)) {
        r#"must have none of < > : " | ? * \ / and no control character"#.into()
    } else if is_reserved {
        "is reserved on Windows".into()
    } else {
        return Ok(());
    };
    Err(error_text(format!("The name {:?} {fault}.", &name[..name.floor_char_boundary(MAX_NAME_BYTES)])))
}

/// Where a path lies on disk. No part of it that exists may be a link, or anything but a file or a folder.
pub(crate) fn resolve(root: &Path, path: &str) -> RequestResult<PathBuf> {
    check_path(path)?;
    let mut disk_path = root.to_owned();
    for name in path.split('/') {
        disk_path.push(name);
        match disk_path.symlink_metadata() {
            Ok(found) if !found.is_dir() && !found.is_file() => {
                return Err(error_text(format!(
                    "{name:?} is a link or a special file, which the editor does not follow."
                )));
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error.into()),
            _ => {}
        }
    }
    Ok(disk_path)
}

/// Reads a file, unless it has more than `limit` bytes.
pub(crate) fn read(disk_path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(disk_path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
}

/// Writes a file and the folders above it. A reader or a crash finds the old file or the new one.
pub(crate) fn write(disk_path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = disk_path.parent().unwrap_or(disk_path);
    // Packs and the watcher ignore names that begin with a dot.
    let temporary = folder.join(format!(".{}.tmp", uuid::Uuid::new_v4()));
    hylith_storage::replace_file_through(disk_path, &temporary, bytes)
}
