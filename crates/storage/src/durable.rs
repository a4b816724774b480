//! Replaces whole files and makes folders so that they survive a power cut.
//!
//! A file is replaced in three steps: the new content is written to a temporary file and synced, that file is renamed
//! over the old one, and the folder is synced. Without the last step the rename itself could be lost. Every crate that
//! replaces a file does it through this module.

use std::io;
use std::path::{Path, PathBuf};

use crate::disk::{Disk, DiskFile, Mode, OsDisk, folder_of};

/// Puts `bytes` in the place of the file at `path`, so that a crash leaves the old or the new content.
///
/// The file keeps its permissions, and missing folders are made. Two threads must not write the same path at once.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace(&OsDisk, path, bytes, path)
}

/// As [`replace_file`], with a temporary file of the caller's choice, which must be in the same folder. This is for
/// folders in which `X.tmp` could be somebody's file, or would be noticed by a watcher.
pub fn replace_file_through(path: &Path, temporary: &Path, bytes: &[u8]) -> io::Result<()> {
    create_dir(&OsDisk, folder_of(path))?;
    let temp_file = TempFile { disk: &OsDisk, path, temporary: temporary.to_owned() };
    temp_file.fill(bytes, path)?;
    temp_file.publish()
}

/// As [`replace_file`], for a secret. On Unix only the owner can read the new file, from the moment it is made.
pub fn replace_private_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    create_dir(&OsDisk, folder_of(path))?;
    let temp_file = TempFile::reserve(&OsDisk, path);
    let file = OsDisk.open(temp_file.temporary(), Mode::CreatePrivate)?;
    file.write_at(bytes, 0)?;
    file.sync()?;
    drop(file);
    temp_file.publish()
}

/// As [`replace_file`], with the content and the permissions of the file at `from`.
pub fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    replace(&OsDisk, to, &OsDisk.read(from, u64::MAX)?, from)
}

/// Makes a folder and any above it, so that they survive a power cut.
pub fn create_folder(path: &Path) -> io::Result<()> {
    // The second call fails if a file is in the way.
    create_dir(&OsDisk, path).and_then(|()| std::fs::create_dir_all(path))
}

/// Makes the entry of `path` in its folder survive a power cut.
pub fn sync_entry(path: &Path) -> io::Result<()> {
    OsDisk.sync_dir(folder_of(path))
}

/// Makes a folder and its parents, and syncs the entry of each before anything is put into it. An empty folder may be
/// left from an attempt that failed before its sync, so it is treated as missing.
pub(crate) fn create_dir(disk: &dyn Disk, path: &Path) -> io::Result<()> {
    let Some(parent) = path.parent() else { return Ok(()) };
    if !disk.is_missing_or_empty(path) {
        return Ok(());
    }
    create_dir(disk, parent)?;
    disk.make_dir(path)?;
    match disk.sync_dir(parent) {
        // The server may have no right to open the folder above its own.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
        synced => synced,
    }
}

pub(crate) fn replace(disk: &dyn Disk, path: &Path, bytes: &[u8], permissions_from: &Path) -> io::Result<()> {
    TempFile::write(disk, path, bytes, permissions_from)?.publish()
}

/// Makes `X.bak` what `X` is now. `X` stays in place all the while, and the caller syncs the folder.
pub(crate) fn back_up(disk: &dyn Disk, path: &Path) -> io::Result<()> {
    let backup = path.with_added_extension("bak");
    let temp_file = TempFile::reserve(disk, &backup);
    if disk.link(path, &temp_file.temporary).is_err() {
        // Some file systems have no links.
        temp_file.fill(&disk.read(path, u64::MAX)?, path)?;
    }
    temp_file.rename()
}

/// The next content of a file `X`, in `X.tmp`. That is removed if it is not put in place, since the disk may be full.
pub(crate) struct TempFile<'a> {
    disk: &'a dyn Disk,
    path: &'a Path,
    temporary: PathBuf,
}

impl<'a> TempFile<'a> {
    /// Writes and syncs the content, with the permissions of the file at `permissions_from` if there is one.
    pub(crate) fn write(disk: &'a dyn Disk, path: &'a Path, bytes: &[u8], permissions_from: &Path) -> io::Result<Self> {
        create_dir(disk, folder_of(path))?;
        let temp_file = Self::reserve(disk, path);
        temp_file.fill(bytes, permissions_from).map(|()| temp_file)
    }

    /// As [`TempFile::write`] without the sync, which the caller does for many drafts at once. The folder must exist.
    pub(crate) fn write_unsynced(disk: &'a dyn Disk, path: &'a Path, bytes: &[u8]) -> io::Result<Self> {
        let temp_file = Self::reserve(disk, path);
        temp_file.create(bytes, path)?;
        Ok(temp_file)
    }

    pub(crate) fn temporary(&self) -> &Path {
        &self.temporary
    }

    /// Puts the file in place, and syncs its folder.
    pub(crate) fn publish(self) -> io::Result<()> {
        let (disk, path) = (self.disk, self.path);
        self.rename().and_then(|()| disk.sync_dir(folder_of(path)))
    }

    /// Takes the name `X.tmp`, at which there is then no file.
    pub(crate) fn reserve(disk: &'a dyn Disk, path: &'a Path) -> Self {
        let temporary = path.with_added_extension("tmp");
        // One that a crash left may be a link to a file in use, so it is never written into.
        _ = disk.remove(&temporary);
        Self { disk, path, temporary }
    }

    fn fill(&self, bytes: &[u8], permissions_from: &Path) -> io::Result<()> {
        self.create(bytes, permissions_from)?.sync()
    }

    fn create(&self, bytes: &[u8], permissions_from: &Path) -> io::Result<Box<dyn DiskFile>> {
        let file = self.disk.open(&self.temporary, Mode::Create)?;
        self.disk.copy_permissions(permissions_from, &self.temporary);
        file.write_at(bytes, 0)?;
        Ok(file)
    }

    /// Puts the file in place. The caller syncs its folder.
    pub(crate) fn rename(self) -> io::Result<()> {
        self.disk.rename(&self.temporary, self.path)
    }
}

impl Drop for TempFile<'_> {
    fn drop(&mut self) {
        // A rename between two links to one file leaves both, so this is done after a success too.
        _ = self.disk.remove(&self.temporary);
    }
}
