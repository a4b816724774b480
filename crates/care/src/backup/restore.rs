//! Puts a backup in the place of a universe.

use std::path::{Path, PathBuf};
use std::{fs, io};

use hylith_storage::UniverseDir;
use walkdir::WalkDir;

use super::archive::Archive;
use super::{BackupError, SETTINGS, io_error, list_backups, lock_universe};
use crate::{files, missing};

/// What [`restore_backup`] did.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Restored {
    /// How many files the universe now has from the zip.
    pub files: u64,
    /// How many files of the zip lay beside the universe's folder, and were not unpacked.
    pub ignored: u64,
    /// Where the former universe is now, if there was one.
    pub set_aside: Option<PathBuf>,
    /// The new folder beside the universe that has the backup's copy of the server's settings, if it had one. The
    /// server's own settings are never replaced.
    pub settings: Option<PathBuf>,
}

/// Replaces `universe` by the contents of a backup. It locks the universe and its worlds.
///
/// The whole zip is unpacked and checked beside the universe first. Then the universe is renamed to
/// `<name>.before-restore-<time>`, and the new folder takes its name. If `backup_dir` lies within the universe, it
/// moves into the new one.
pub fn restore_backup(zip: &Path, universe: &Path, backup_dir: &Path) -> Result<Restored, BackupError> {
    let mut archive = Archive::open(zip)?;
    let is_there = !files::list(universe).map_err(io_error("read", universe))?.is_empty();
    // Any other folder is far more likely a mistyped flag than something to move away.
    if is_there && !["worlds", "players", hylith_storage::LOCK_FILE].iter().any(|name| universe.join(name).exists()) {
        return Err(BackupError::NoUniverse { path: universe.to_owned() });
    }
    let old_lock = if is_there { Some(lock_universe(universe)?) } else { None };
    let root =
        universe.canonicalize().or_else(|_| std::path::absolute(universe)).map_err(io_error("read", universe))?;
    let (Some(parent), Some(name)) = (root.parent(), root.file_name()) else {
        return Err(BackupError::NoUniverse { path: universe.to_owned() });
    };
    let beside =
        |suffix| files::unused_path(parent, [name, std::ffi::OsStr::new(suffix)].join(std::ffi::OsStr::new(".")));
    let inner_backups = backup_dir.canonicalize().ok().and_then(|dir| Some(dir.strip_prefix(&root).ok()?.to_owned()));

    hylith_storage::create_folder(parent).map_err(io_error("make", parent))?;
    let staging = TemporaryFolder(beside("restoring-"));
    fs::create_dir(&staging.0).map_err(io_error("make", &staging.0))?;
    let settings_staging = TemporaryFolder(beside("restoring-settings-"));
    let has_settings = unpack_settings(&mut archive, &settings_staging.0)?;
    let files = unpack(&mut archive, &staging.0)?;
    ignore_later_backups(zip, backup_dir, &staging.0)?;
    let ignored = archive.outside;
    drop(archive);
    // Windows renames no folder that has an open file. Elsewhere both locks are held to the end.
    let locks = (old_lock, UniverseDir::open(&staging.0)?);
    if cfg!(windows) {
        drop(locks);
    }

    let set_aside = if is_there { Some(beside("before-restore-")) } else { None };
    match &set_aside {
        Some(aside) => fs::rename(&root, aside).map_err(io_error("set aside", &root))?,
        None => _ = fs::remove_dir(&root),
    }
    if let Err(error) = fs::rename(&staging.0, &root) {
        if let Some(aside) = &set_aside {
            _ = fs::rename(aside, &root);
        }
        return Err(io_error("replace", &root)(error));
    }
    hylith_storage::sync_entry(&root).map_err(io_error("sync", parent))?;
    if let (Some(aside), Some(inner)) = (&set_aside, inner_backups) {
        move_back(&aside.join(&inner), &root.join(&inner))
            .map_err(io_error("move into the restored universe the backups in", &aside.join(&inner)))?;
    }
    let mut settings = None;
    if has_settings {
        let folder = files::unused_path(parent, "settings.from-backup-");
        fs::rename(&settings_staging.0, &folder).map_err(io_error("make", &folder))?;
        settings = Some(folder);
    }
    Ok(Restored { files, ignored, set_aside, settings })
}

/// Takes the server's settings out of the archive's entries, and unpacks them into a new folder that only its owner can
/// read. It tells whether there were any.
fn unpack_settings(archive: &mut Archive, dir: &Path) -> Result<bool, BackupError> {
    let settings = archive.files_in(&[SETTINGS]);
    archive.entries.retain(|entry| entry.parts[0] != SETTINGS);
    if settings.is_empty() {
        return Ok(false);
    }
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.create(dir).map_err(io_error("make", dir))?;
    for entry in &settings {
        archive.extract(entry, &dir.join(entry.name()))?;
    }
    Ok(true)
}

/// Backups that are newer than the restored one hold land that the restored worlds never had. This keeps `verify` from
/// reporting that land as missing. A zip from elsewhere has no known age, so every backup counts as newer.
fn ignore_later_backups(zip: &Path, backup_dir: &Path, universe: &Path) -> Result<(), BackupError> {
    let mut later = list_backups(backup_dir)?;
    if let Some(index) = later.iter().position(|backup| backup.path.file_name() == zip.file_name()) {
        later.truncate(index);
    }
    let worlds = universe.join("worlds");
    for world in files::list(&worlds).map_err(io_error("read", &worlds))? {
        if world.is_dir() {
            missing::ignore_backups(&world, &later)?;
        }
    }
    Ok(())
}

/// A folder that is deleted unless it was renamed.
struct TemporaryFolder(PathBuf);

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}

fn unpack(archive: &mut Archive, dir: &Path) -> Result<u64, BackupError> {
    let mut count = 0;
    for entry in std::mem::take(&mut archive.entries) {
        let target = dir.join(entry.parts.iter().collect::<PathBuf>());
        let folder = if entry.is_dir { &target } else { target.parent().unwrap_or(dir) };
        fs::create_dir_all(folder).map_err(io_error("make", folder))?;
        if !entry.is_dir {
            archive.extract(&entry, &target)?.sync_all().map_err(io_error("write", &target))?;
            count += 1;
        }
    }
    // Syncing one entry syncs its whole folder, so each folder is synced once.
    let mut synced = std::collections::BTreeSet::new();
    for entry in WalkDir::new(dir) {
        let path = entry.map_err(io_error("read", dir))?.into_path();
        if synced.insert(path.parent().map(Path::to_owned)) {
            hylith_storage::sync_entry(&path).map_err(io_error("sync", &path))?;
        }
    }
    Ok(count)
}

/// Moves a folder, unless the backup brought one of that name.
fn move_back(from: &Path, to: &Path) -> io::Result<()> {
    if to.exists() {
        return Ok(());
    }
    if let Some(parent) = to.parent() {
        hylith_storage::create_folder(parent)?;
    }
    fs::rename(from, to)?;
    hylith_storage::sync_entry(to)
}
