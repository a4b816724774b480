//! Paths from an editor, which must stay inside their pack, and writing to them.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::refusal::{Outcome, because, known};

/// The most bytes in a path, which is what the protocol allows a `Common` file, and in one name.
const LONGEST_PATH: usize = 512;
const LONGEST_NAME: usize = 200;

/// Refuses a path that is not plain names below `Server` or `Common`.
pub(crate) fn check_path(path: &str) -> Outcome {
    if path.len() > LONGEST_PATH {
        return Err(because(format!("A path may have at most {LONGEST_PATH} bytes.")));
    }
    if !matches!(path.split('/').next(), Some("Server" | "Common")) {
        return Err(known("directoryOutsideAssetTypeRoot"));
    }
    path.split('/').try_for_each(check_name)
}

/// Refuses a name that some system would take for something else, or that no pack would load.
pub(crate) fn check_name(name: &str) -> Outcome {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    let is_reserved = matches!(&*stem, "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$")
        || port.is_some_and(|number| number.chars().count() == 1 && number.chars().all(char::is_numeric));
    let fault = match () {
        () if name.is_empty() || name.len() > LONGEST_NAME => format!("must have 1 to {LONGEST_NAME} bytes"),
        () if name.starts_with('.') || name.ends_with(['.', ' ']) => {
            "must not begin with a dot, or end with a dot or a space".into()
        }
        () if name.contains(|c: char| c.is_control() || r#"<>:"|?*\/"#.contains(c)) => {
            r#"must have none of < > : " | ? * \ / and no control character"#.into()
        }
        () if is_reserved => "is reserved on Windows".into(),
        () => return Ok(()),
    };
    Err(because(format!("The name {:?} {fault}.", &name[..name.floor_char_boundary(LONGEST_NAME)])))
}

/// Where a path lies on disk. No part of it that exists may be a link, or anything but a file or a folder.
pub(crate) fn resolve(root: &Path, path: &str) -> Outcome<PathBuf> {
    check_path(path)?;
    let mut place = root.to_owned();
    for name in path.split('/') {
        place.push(name);
        match place.symlink_metadata() {
            Ok(found) if !found.is_dir() && !found.is_file() => {
                return Err(because(format!(
                    "{name:?} is a link or a special file, which the editor does not follow."
                )));
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error.into()),
            _ => {}
        }
    }
    Ok(place)
}

/// Reads a file, unless it has more than `limit` bytes.
pub(crate) fn read(place: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(place)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
}

/// Writes a file and the folders above it. A reader or a crash finds the old file or the new one.
pub(crate) fn write(place: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = place.parent().unwrap_or(place);
    fs::create_dir_all(folder)?;
    // Packs and the watcher pass over names that begin with a dot.
    let draft = folder.join(format!(".{}.tmp", uuid::Uuid::new_v4()));
    let written = File::create_new(&draft).and_then(|mut file| {
        if let Ok(old) = place.metadata() {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        file.sync_all()
    });
    written.and_then(|()| fs::rename(&draft, place)).inspect_err(|_| _ = fs::remove_file(&draft))
}
