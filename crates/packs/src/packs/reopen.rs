//! Opens the mods again while they are in use. This is the first step of a reload.
//!
//! The mods in folders are read into a snapshot, so that a running server never sees a file that an editor has half
//! written. Two snapshots are compared to find the changed files. If a changed file turns out to be broken, its earlier
//! contents are put back in memory, and the server goes on with those. Nothing on disk is changed.

use super::{OpenError, PackOptions, Packs};
use crate::diagnostic::printable;
use crate::{Diagnostic, Diagnostics, Pack, discover, order};

/// A file that was added, written or removed between two openings of the mods.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Change {
    /// Its pack: the later opening of it, if there is one.
    pub pack: Pack,
    /// Its path below the pack's root.
    pub path: String,
}

impl Change {
    /// The file as diagnostics name it.
    pub fn location(&self) -> String {
        printable(&format!("{}/{}", self.pack.location(), self.path))
    }

    /// Whether a finding is about this file.
    pub fn has(&self, finding: &Diagnostic) -> bool {
        finding.file.as_ref().is_some_and(|file| *file == self.location())
    }
}

impl Packs {
    /// The options that the packs were opened with.
    pub fn options(&self) -> &PackOptions {
        &self.options
    }

    /// The same packs, with the assets of mods in folders read into memory, so that later edits do not show in them.
    /// Only such packs can be [compared](Self::changes_since). This blocks on I/O.
    #[must_use]
    pub fn snapshot(&self) -> Self {
        self.with_mods(self.mods().iter().map(Pack::with_snapshot))
    }

    /// Finds the mods anew, and takes a [snapshot](Self::snapshot) of them. The built-in packs and the base game stay as they were
    /// opened. A mod whose manifest has become unreadable keeps the one that it had. This blocks on I/O.
    ///
    /// # Errors
    ///
    /// See [`OpenError`].
    pub fn reopen(&self, options: &PackOptions) -> Result<Self, OpenError> {
        let mut diagnostics = Diagnostics::new();
        diagnostics.extend(self.diagnostics[..self.findings_below_mods].iter().cloned());
        let mods = discover::mods(options, self.mods(), &mut diagnostics)?;
        let ordered = order::arrange(&self.packs[..self.below_mods], mods, options, &mut diagnostics)?;
        let (diagnostics, options) = (diagnostics.into_iter().collect(), options.clone().into());
        let prepare = if self.options.check { Pack::caching } else { Pack::with_snapshot };
        Ok(Self { diagnostics, options, ..self.with_mods(ordered.iter().map(prepare)) })
    }

    /// The mods' files that differ from those of an earlier opening.
    pub fn changes_since(&self, earlier: &Self) -> Vec<Change> {
        let change = |pack: &Pack, path: &str| Change { pack: pack.clone(), path: path.to_owned() };
        let mut changes = Vec::new();
        for pack in self.mods() {
            changes.extend(pack.paths_changed_from(earlier.mod_at_same_location(pack)).map(|path| change(pack, path)));
        }
        for old in earlier.mods() {
            let now = self.mod_at_same_location(old);
            changes.extend(old.paths_not_in(now).map(|path| change(now.unwrap_or(old), path)));
        }
        changes
    }

    /// A copy of the packs in which `files` have their contents from `earlier`. Also returns the files for which
    /// `earlier` had other contents in memory.
    pub fn restoring(&self, earlier: &Self, files: &[Change]) -> (Self, Vec<Change>) {
        let mut restored = Vec::new();
        let packs = self.with_mods(self.mods().iter().map(|pack| {
            let own = files.iter().filter(|file| file.pack.location() == pack.location());
            let mut paths = own.map(|file| &*file.path).peekable();
            let (Some(_), Some(old)) = (paths.peek(), earlier.mod_at_same_location(pack)) else { return pack.clone() };
            let (mixed, paths) = pack.restoring(old, paths);
            restored.extend(paths.into_iter().map(|path| Change { pack: pack.clone(), path: path.to_owned() }));
            mixed
        }));
        (packs, restored)
    }

    /// The mod that has the same location as `other`, which is from another snapshot.
    fn mod_at_same_location(&self, other: &Pack) -> Option<&Pack> {
        self.mods().iter().find(|pack| pack.location() == other.location())
    }

    fn with_mods(&self, mods: impl Iterator<Item = Pack>) -> Self {
        Self { packs: self.packs[..self.below_mods].iter().cloned().chain(mods).collect(), ..self.clone() }
    }
}
