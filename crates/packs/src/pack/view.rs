//! Other views of an opened pack, for a checker: with unsaved text, with only some files, and with parsed files kept.

use std::sync::{Arc, OnceLock};

use super::snapshot::FileState;
use super::{Files, Pack, PackFile};
use crate::parse::Dialect;
use crate::{Diagnostic, Value};

/// A file's JSON and the findings about its syntax, once it has been parsed. All views of a pack share it.
pub(crate) type ParseCache = Arc<OnceLock<(Dialect, Option<Value>, Vec<Diagnostic>)>>;

impl Pack {
    /// The same pack, which parses each file once and then gives the same [`Value`] to every reader.
    pub(crate) fn caching(&self) -> Self {
        let mut files = self.0.files.clone();
        for entry in &mut files.entries {
            entry.parsed = Some(ParseCache::default());
        }
        Self::new(self.manifest().clone(), files)
    }

    /// The same pack, in which the file at `path` has another text. Returns `None` if it has no such file.
    pub(crate) fn with_text(&self, path: &str, text: &str) -> Option<Self> {
        let index = self.0.files.find(path)?;
        let mut files = self.0.files.clone();
        let entry = &mut files.entries[index];
        entry.parsed = Some(ParseCache::default());
        files.snapshot.insert(entry.path.clone(), FileState::Bytes(text.as_bytes().into()));
        Some(Self::new(self.manifest().clone(), files))
    }

    /// A pack that has only those of `wanted` that are its own. They may come from any view of it.
    pub(crate) fn with_only(&self, wanted: &[PackFile]) -> Self {
        let all = &self.0.files;
        let own = wanted.iter().filter(|file| file.pack().location() == all.location);
        let mut indexes: Vec<usize> = own.filter_map(|file| all.find(file.path())).collect();
        indexes.sort_unstable();
        indexes.dedup();
        let entries: Vec<_> = indexes.into_iter().map(|index| all.entries[index].clone()).collect();
        let states = entries.iter().filter_map(|entry| all.snapshot.get_key_value(&entry.path));
        let snapshot = states.map(|(path, state)| (path.clone(), state.clone())).collect();
        let files = Files { location: all.location.clone(), store: all.store.clone(), entries, snapshot };
        Self::new(self.manifest().clone(), files)
    }
}
