//! Other views of opened packs, with which a checker reads unsaved text, or one file and what it needs.

use std::sync::Arc;

use crate::{Pack, PackFile, Packs};

impl Packs {
    /// The file that diagnostics name `location`.
    pub fn file_at(&self, location: &str) -> Option<PackFile> {
        self.iter().find_map(|pack| pack.file(location.strip_prefix(pack.location())?.strip_prefix('/')?))
    }

    /// The same packs, in which one file has another text. Nothing on disk is changed.
    #[must_use]
    pub fn with_text(&self, file: &PackFile, text: &str) -> Self {
        let edit = |pack: &Pack| {
            let edited =
                if pack.location() == file.pack().location() { pack.with_text(file.path(), text) } else { None };
            edited.unwrap_or_else(|| pack.clone())
        };
        Self { packs: self.iter().map(edit).collect(), ..self.clone() }
    }

    /// The same packs in the same order, with no other files than `files`, and without diagnostics. Loading them takes
    /// time in proportion to those files alone.
    #[must_use]
    pub fn with_only(&self, files: &[PackFile]) -> Self {
        let packs = self.iter().map(|pack| pack.with_only(files)).collect();
        Self { packs, diagnostics: Arc::new([]), findings_below_mods: 0, ..self.clone() }
    }
}
