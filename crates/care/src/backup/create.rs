//! Writes a backup.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use jiff::SignedDuration;
use jiff::civil::DateTime;
use walkdir::{DirEntry, WalkDir};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::rotate::{remove_unfinished, rotate};
use super::{BackupError, BackupPolicy, FIRST_BACKUP_FOLDER, SETTINGS, io_error, list_backups};
use crate::files;

/// The size of the buffers for copying a file into the zip.
const BUFFER_BYTES: usize = 256 << 10;
/// The smallest difference between two backups' names.
const SECOND: SignedDuration = SignedDuration::from_secs(1);
/// The most that a change of time zone can set the local time back.
const MAX_CLOCK_SETBACK: SignedDuration = SignedDuration::from_hours(26);

/// Writes the contents of `universe` and the policy's settings into a new zip, then rotates old backups out, and returns
/// the zip's path.
///
/// This blocks and takes no lock. The backup is consistent if nothing writes to the universe meanwhile, so hold
/// [its locks](crate::lock_universe). A running server uses [`create_backup_while`].
pub fn create_backup(universe: &Path, policy: &BackupPolicy) -> Result<PathBuf, BackupError> {
    create_backup_while(universe, policy, &|| true)
}

/// As [`create_backup`], but gives up as soon as `is_wanted` is false. That is asked after each file.
pub fn create_backup_while(
    universe: &Path,
    policy: &BackupPolicy,
    is_wanted: &dyn Fn() -> bool,
) -> Result<PathBuf, BackupError> {
    if !universe.join("worlds").is_dir() {
        return Err(BackupError::NoUniverse { path: universe.to_owned() });
    }
    let root = universe.canonicalize().map_err(io_error("read", universe))?;
    hylith_storage::create_folder(&policy.dir).map_err(io_error("make", &policy.dir))?;
    let own = policy.dir.canonicalize().map_err(io_error("read", &policy.dir))?;
    if own == root || ["worlds", "players", "resources"].iter().any(|data| own.starts_with(root.join(data))) {
        return Err(BackupError::BadFolder { path: policy.dir.clone() });
    }
    remove_unfinished(&policy.dir);
    let (time, made, file) = reserve(&policy.dir, &policy.settings)?;
    let temporary = made.with_added_extension("tmp");
    // The first backup's folder lies within that of the other backups, which must not be zipped either.
    let backups = match own.parent() {
        Some(parent) if files::name(&own) == FIRST_BACKUP_FOLDER && parent != root => parent,
        _ => &own,
    };
    write_zip(&Contents { root: &root, backups, settings: &policy.settings }, time, &file, &temporary, is_wanted)
        .and_then(|()| fs::rename(&temporary, &made).map_err(io_error("write", &made)))
        .inspect_err(|_| _ = fs::remove_file(&temporary))?;
    hylith_storage::sync_entry(&made).map_err(io_error("sync", &policy.dir))?;
    drop(file);
    match rotate(policy, &made) {
        Ok(()) => Ok(made),
        Err(error) => Err(BackupError::Rotation { made, error: error.into() }),
    }
}

/// Picks a free name that sorts after the other backups, and makes its temporary file.
fn reserve(dir: &Path, settings: &[PathBuf]) -> Result<(DateTime, PathBuf, File), BackupError> {
    let now = files::now();
    let latest = list_backups(dir)?.into_iter().find(|backup| backup.time.duration_since(now) <= MAX_CLOCK_SETBACK);
    let mut time = latest.map_or(now, |backup| now.max(backup.time.saturating_add(SECOND)));
    loop {
        let path = dir.join(format!("{}.zip", files::format_time(time)));
        if !path.exists() {
            let temporary = path.with_added_extension("tmp");
            match create_zip_file(&temporary, settings) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                file => {
                    let file = file.map_err(io_error("write", &temporary))?;
                    // The lock shows that the file is not abandoned. Where locks fail, nobody deletes it either.
                    _ = file.try_lock();
                    return Ok((time, path, file));
                }
            }
        }
        time = time.saturating_add(SECOND);
    }
}

/// Makes a new file that nobody can read who cannot read each of the settings, since those may hold the password.
#[cfg(unix)]
fn create_zip_file(path: &Path, settings: &[PathBuf]) -> io::Result<File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
    let mut mode = 0o666;
    for metadata in settings.iter().filter_map(|file| file.metadata().ok()) {
        mode &= metadata.mode() | 0o600;
    }
    File::options().write(true).create_new(true).mode(mode).open(path)
}

#[cfg(not(unix))]
fn create_zip_file(path: &Path, _settings: &[PathBuf]) -> io::Result<File> {
    File::create_new(path)
}

/// What goes into a zip.
struct Contents<'a> {
    /// The universe's folder.
    root: &'a Path,
    /// The folder of the backups, which is left out if it lies in the universe.
    backups: &'a Path,
    settings: &'a [PathBuf],
}

fn write_zip(
    &Contents { root, backups, settings }: &Contents<'_>,
    time: DateTime,
    file: &File,
    path: &Path,
    is_wanted: &dyn Fn() -> bool,
) -> Result<(), BackupError> {
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(i8::cast_unsigned);
    let modified = zip::DateTime::from_date_and_time(time.year().cast_unsigned(), month, day, hour, minute, second);
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Stored)
        .last_modified_time(modified.unwrap_or_default());
    let mut zip = ZipWriter::new(BufWriter::with_capacity(BUFFER_BYTES, file));
    let walk = WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(|entry| !is_left_out(entry, backups)) {
        let entry = entry.map_err(|error| {
            let path = error.path().unwrap_or(root).to_owned();
            BackupError::Io { action: "read", path, error: error.into() }
        })?;
        let (source, name) = (entry.path(), entry_name(root, entry.path())?);
        if entry.file_type().is_dir() {
            zip.add_directory(name, options).map_err(io_error("write", path))?;
        } else if entry.file_type().is_file() {
            let input = match File::open(source) {
                // A running server may delete a file that is not part of a save, such as a prefab.
                Err(error) if error.kind() == io::ErrorKind::NotFound && !source.is_symlink() => continue,
                input => input.map_err(io_error("read", source))?,
            };
            let size = input.metadata().map_err(io_error("read", source))?.len();
            zip.start_file(name, options.large_file(size >= u32::MAX.into())).map_err(io_error("write", path))?;
            let mut input = BufReader::with_capacity(BUFFER_BYTES, input.take(size));
            io::copy(&mut input, &mut zip).map_err(io_error("back up", source))?;
        }
        if !is_wanted() {
            return Err(BackupError::Cancelled);
        }
    }
    let mut stored_names = Vec::new();
    for source in settings {
        let name = files::name(source);
        let mut input = match File::open(source) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            input => input.map_err(io_error("read", source))?,
        };
        if !stored_names.contains(&name) {
            stored_names.push(name);
            zip.start_file(format!("{SETTINGS}/{name}"), options.unix_permissions(0o600))
                .map_err(io_error("write", path))?;
            io::copy(&mut input, &mut zip).map_err(io_error("back up", source))?;
        }
    }
    zip.finish().map_err(io_error("write", path))?.flush().map_err(io_error("write", path))?;
    file.sync_all().map_err(io_error("write", path))
}

fn is_left_out(entry: &DirEntry, backups: &Path) -> bool {
    let name = files::name(entry.path());
    if entry.file_type().is_dir() {
        // A backup that was unzipped by hand leaves its copy of the settings in the universe.
        (entry.depth() == 1 && ["worlds-deleted", SETTINGS].contains(&name))
            || entry.path().canonicalize().is_ok_and(|dir| dir == backups)
    } else {
        name == hylith_storage::LOCK_FILE || name.ends_with(".tmp")
    }
}

fn entry_name(root: &Path, path: &Path) -> Result<String, BackupError> {
    let parts: Option<Vec<_>> = path.strip_prefix(root).unwrap_or(path).iter().map(|part| part.to_str()).collect();
    let unfit = || io_error("back up", path)(io::Error::other("its name is not UTF-8; rename it"));
    parts.map(|parts| parts.join("/")).ok_or_else(unfit)
}
