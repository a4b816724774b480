//! File operations and names that several tools share.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use jiff::civil::DateTime;

/// How the game writes the time into the name of a backup.
const TIME_FORMAT: &str = "%Y-%m-%d_%H-%M-%S";

/// The local time, in whole seconds.
pub(crate) fn now() -> DateTime {
    let now = jiff::ZonedDateTime::now().datetime();
    now.date().at(now.hour(), now.minute(), now.second(), 0)
}

/// A time as the game writes it into the names of backups.
pub(crate) fn format_time(time: DateTime) -> String {
    time.strftime(TIME_FORMAT).to_string()
}

pub(crate) fn parse_time(text: &str) -> Option<DateTime> {
    DateTime::strptime(TIME_FORMAT, text).ok().filter(|&time| format_time(time) == text)
}

/// A path that does not exist yet, whose name is `prefix` and the time.
pub(crate) fn unused_path(dir: &Path, prefix: impl AsRef<OsStr>) -> PathBuf {
    let mut time = now();
    loop {
        let mut name = prefix.as_ref().to_owned();
        name.push(format_time(time));
        if dir.join(&name).symlink_metadata().is_err() {
            return dir.join(name);
        }
        time = time.saturating_add(jiff::SignedDuration::from_secs(1));
    }
}

/// The paths in a folder, in order. A folder that does not exist has none.
pub(crate) fn list(dir: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = match fs::read_dir(dir) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?,
    };
    paths.sort_unstable();
    Ok(paths)
}

/// The last part of a path, or nothing if that is not UTF-8.
pub(crate) fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
