//! Puts a backup in the place of a universe.

use std::path::{Path, PathBuf};
use std::{fs, io};

use hylith_storage::UniverseDir;
use walkdir::WalkDir;

use super::archive::Archive;
use super::{BackupError, failed};
use crate::files;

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
}

/// Replaces `universe` by the contents of a backup. It takes the universe's lock.
///
/// The whole zip is unpacked and checked beside the universe first. Then the universe is renamed to
/// `<name>.before-restore-<time>`, and the new folder takes its name. If `backup_dir` lies within the universe, it
/// moves into the new one.
pub fn restore_backup(zip: &Path, universe: &Path, backup_dir: &Path) -> Result<Restored, BackupError> {
    let mut archive = Archive::open(zip)?;
    let is_there = !files::list(universe).map_err(failed("read", universe))?.is_empty();
    // Any other folder is far more likely a mistyped flag than something to move away.
    if is_there && !["worlds", "players", files::LOCK].iter().any(|name| universe.join(name).exists()) {
        return Err(BackupError::NoUniverse { path: universe.to_owned() });
    }
    let old_lock = is_there.then(|| UniverseDir::open(universe)).transpose()?;
    let root = universe.canonicalize().or_else(|_| std::path::absolute(universe)).map_err(failed("read", universe))?;
    let (Some(parent), Some(name)) = (root.parent(), root.file_name()) else {
        return Err(BackupError::NoUniverse { path: universe.to_owned() });
    };
    let beside = |suffix| files::fresh(parent, [name, std::ffi::OsStr::new(suffix)].join(std::ffi::OsStr::new(".")));
    let inner_backups = backup_dir.canonicalize().ok().and_then(|dir| Some(dir.strip_prefix(&root).ok()?.to_owned()));

    hylith_storage::create_folder(parent).map_err(failed("make", parent))?;
    let staging = Staging(beside("restoring-"));
    fs::create_dir(&staging.0).map_err(failed("make", &staging.0))?;
    let files = unpack(&mut archive, &staging.0)?;
    let ignored = archive.outside;
    drop(archive);
    // Windows renames no folder that has an open file. Elsewhere both locks are held to the end.
    let _locks = Some((old_lock, UniverseDir::open(&staging.0)?)).filter(|_| !cfg!(windows));

    let set_aside = is_there.then(|| beside("before-restore-"));
    match &set_aside {
        Some(aside) => fs::rename(&root, aside).map_err(failed("set aside", &root))?,
        None => _ = fs::remove_dir(&root),
    }
    if let Err(error) = fs::rename(&staging.0, &root) {
        set_aside.iter().for_each(|aside| _ = fs::rename(aside, &root));
        return Err(failed("replace", &root)(error));
    }
    hylith_storage::sync_entry(&root).map_err(failed("sync", parent))?;
    if let (Some(aside), Some(inner)) = (&set_aside, inner_backups) {
        move_back(&aside.join(&inner), &root.join(&inner))
            .map_err(failed("move into the restored universe the backups in", &aside.join(&inner)))?;
    }
    Ok(Restored { files, ignored, set_aside })
}

/// A folder that is deleted unless it was renamed.
struct Staging(PathBuf);

impl Drop for Staging {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}

fn unpack(archive: &mut Archive, dir: &Path) -> Result<u64, BackupError> {
    let mut count = 0;
    for entry in std::mem::take(&mut archive.entries) {
        let target = dir.join(entry.parts.iter().collect::<PathBuf>());
        let folder = if entry.is_dir { &target } else { target.parent().unwrap_or(dir) };
        fs::create_dir_all(folder).map_err(failed("make", folder))?;
        if !entry.is_dir {
            archive.extract(&entry, &target)?.sync_all().map_err(failed("write", &target))?;
            count += 1;
        }
    }
    // One entry stands for its whole folder.
    let mut synced = std::collections::BTreeSet::new();
    for entry in WalkDir::new(dir) {
        let path = entry.map_err(failed("read", dir))?.into_path();
        if synced.insert(path.parent().map(Path::to_owned)) {
            hylith_storage::sync_entry(&path).map_err(failed("sync", &path))?;
        }
    }
    Ok(count)
}

/// Moves a folder, unless the backup brought one of that name.
fn move_back(from: &Path, to: &Path) -> io::Result<()> {
    if to.exists() {
        return Ok(());
    }
    to.parent().map_or(Ok(()), hylith_storage::create_folder)?;
    fs::rename(from, to)?;
    hylith_storage::sync_entry(to)
}
