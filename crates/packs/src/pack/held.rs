//! What a pack's files were at one moment, so that a later moment can be compared with it and can borrow from it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::SystemTime;

use super::{Files, Pack};
use crate::store::{Entry, Store};

/// The largest file that is kept in memory, and the most bytes of one pack.
const FILE_BYTES: u64 = 4 << 20;
const PACK_BYTES: usize = 256 << 20;

pub(super) type Holdings = HashMap<Box<str>, Held>;

#[derive(Clone, PartialEq)]
pub(super) enum Held {
    Bytes(Arc<[u8]>),
    /// A file's length, and when it was written.
    Stamp(Option<(u64, SystemTime)>),
    /// The CRC-32 of a file in an archive.
    Sum(Option<u32>),
}

impl Pack {
    /// The same pack, with the assets of a folder read into memory and a note of every other file's state.
    pub(crate) fn hold(&self) -> Self {
        let (files, mut spent) = (&self.0.files, 0);
        let mut hold = |entry: &Entry| {
            let Store::Folder(root) = &*files.store else { return Held::Sum(files.store.crc32(entry).ok()) };
            let path = entry.path.to_ascii_lowercase();
            let is_asset = !path.starts_with("common/") && !path.starts_with("server/prefabs/");
            if let Some(bytes) =
                (is_asset && spent < PACK_BYTES).then(|| files.store.read(entry, FILE_BYTES).ok()).flatten()
            {
                spent += bytes.len();
                return Held::Bytes(bytes.into());
            }
            let found = root.join(&*entry.path).metadata();
            Held::Stamp(found.and_then(|found| Ok((found.len(), found.modified()?))).ok())
        };
        let held = files.entries.iter().map(|entry| (entry.path.clone(), hold(entry))).collect();
        Self::new(self.manifest().clone(), Files { held, ..files.clone() })
    }

    /// The paths of the files that `other` lacks.
    pub(crate) fn paths_not_in<'a>(&'a self, other: Option<&'a Self>) -> impl Iterator<Item = &'a str> {
        self.paths().filter(move |path| other.is_none_or(|other| !other.0.files.held.contains_key(*path)))
    }

    /// The paths of the files that `other` lacks or has otherwise.
    pub(crate) fn paths_unlike<'a>(&'a self, other: Option<&'a Self>) -> impl Iterator<Item = &'a str> {
        self.paths()
            .filter(move |path| other.is_none_or(|other| other.0.files.held.get(*path) != self.0.files.held.get(*path)))
    }

    /// The same pack with some files as `earlier` has them, and the paths of those for which that could be done.
    pub(crate) fn borrowing<'a>(&self, earlier: &Self, paths: impl Iterator<Item = &'a str>) -> (Self, Vec<&'a str>) {
        let mut files = self.0.files.clone();
        let borrowed = paths.filter(|&path| match (files.held.get_mut(path), earlier.0.files.held.get(path)) {
            (Some(own), Some(old @ Held::Bytes(_))) if own != old => {
                own.clone_from(old);
                true
            }
            _ => false,
        });
        let borrowed = borrowed.collect();
        (Self::new(self.manifest().clone(), files), borrowed)
    }

    fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.files.entries.iter().map(|entry| &*entry.path)
    }
}

impl Files {
    pub(super) fn held_bytes(&self, entry: &Entry) -> Option<&[u8]> {
        match self.held.get(&entry.path)? {
            Held::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }
}
