//! Snapshots of a pack's files, for reloading. Comparing two snapshots tells which files have changed. An earlier
//! snapshot also supplies the last good version of a file that an edit has broken.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::SystemTime;

use super::{Files, Pack};
use crate::store::{Entry, Store};

/// The largest file whose bytes are kept in memory.
const MAX_FILE_BYTES: u64 = 4 << 20;
/// The most bytes that are kept of one pack.
const MAX_PACK_BYTES: usize = 256 << 20;

/// The state of each file, by path.
pub(super) type Snapshot = HashMap<Box<str>, FileState>;

/// What is remembered of a file: its bytes if it is an asset in a folder, or else just enough to notice a change.
#[derive(Clone, PartialEq)]
pub(super) enum FileState {
    Bytes(Arc<[u8]>),
    /// A file's length, and when it was written.
    Metadata(Option<(u64, SystemTime)>),
    /// The CRC-32 of a file in an archive.
    Crc32(Option<u32>),
}

impl Pack {
    /// The same pack, with the assets of a folder read into memory and a note of every other file's state.
    pub(crate) fn with_snapshot(&self) -> Self {
        let (files, mut bytes_kept) = (&self.0.files, 0);
        let mut with_snapshot = |entry: &Entry| {
            let Store::Folder(root) = &*files.store else { return FileState::Crc32(files.store.crc32(entry).ok()) };
            let path = entry.path.to_ascii_lowercase();
            let is_asset = !path.starts_with("common/") && !path.starts_with("server/prefabs/");
            if is_asset
                && bytes_kept < MAX_PACK_BYTES
                && let Ok(bytes) = files.store.read(entry, MAX_FILE_BYTES)
            {
                bytes_kept += bytes.len();
                return FileState::Bytes(bytes.into());
            }
            let found = root.join(&*entry.path).metadata();
            FileState::Metadata(found.and_then(|found| Ok((found.len(), found.modified()?))).ok())
        };
        let snapshot = files.entries.iter().map(|entry| (entry.path.clone(), with_snapshot(entry))).collect();
        Self::new(self.manifest().clone(), Files { snapshot, ..files.clone() })
    }

    /// The paths of the files that `other` lacks.
    pub(crate) fn paths_not_in<'a>(&'a self, other: Option<&'a Self>) -> impl Iterator<Item = &'a str> {
        self.paths().filter(move |path| other.is_none_or(|other| !other.0.files.snapshot.contains_key(*path)))
    }

    /// The paths of the files that `other` lacks, or has with other contents.
    pub(crate) fn paths_changed_from<'a>(&'a self, other: Option<&'a Self>) -> impl Iterator<Item = &'a str> {
        self.paths().filter(move |path| {
            other.is_none_or(|other| other.0.files.snapshot.get(*path) != self.0.files.snapshot.get(*path))
        })
    }

    /// A copy of the pack in which the files at `paths` have their contents from `earlier`. Also returns the paths for
    /// which `earlier` had other contents in memory.
    pub(crate) fn restoring<'a>(&self, earlier: &Self, paths: impl Iterator<Item = &'a str>) -> (Self, Vec<&'a str>) {
        let mut files = self.0.files.clone();
        let restored = paths.filter(|&path| match (files.snapshot.get_mut(path), earlier.0.files.snapshot.get(path)) {
            (Some(own), Some(old @ FileState::Bytes(_))) if own != old => {
                own.clone_from(old);
                true
            }
            _ => false,
        });
        let restored = restored.collect();
        (Self::new(self.manifest().clone(), files), restored)
    }

    fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.files.entries.iter().map(|entry| &*entry.path)
    }
}

impl Files {
    pub(super) fn snapshot_bytes(&self, entry: &Entry) -> Option<&[u8]> {
        match self.snapshot.get(&entry.path)? {
            FileState::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }
}
