//! Builds the snapshot that follows another, in which no index has moved.

use std::sync::Arc;

use hylith_packs::{Change, Diagnostics, Packs};

use super::open::load_tables;
use super::{Content, ContentError, Parts};
use crate::loading::Loading;
use crate::numbering::{Tables, Unnumbered};
use crate::recording::{self, Own};
use crate::setup::{CommonFiles, Labels, Setup};

/// How the paths begin, in lower case, of the files that no registry is made from.
const UNREAD: [&str; 3] = ["server/npc/", "server/responsecurves/", "server/prefabs/"];

impl Content {
    /// Builds the content of the same packs at a later time, as [`Packs::reopen`] gives them. This blocks on I/O.
    ///
    /// Every name keeps its index, and both snapshots share their placeholders. A block, fluid or environment that is
    /// no longer defined becomes a placeholder. Under a recording, the fields that have changed are written into the
    /// recorded entries.
    ///
    /// # Errors
    ///
    /// See [`ContentError`]. Everything else is in [`diagnostics`](Self::diagnostics).
    pub fn reload(&self, packs: &Packs) -> Result<Self, ContentError> {
        let changes = packs.changes_since(&self.packs);
        if !changes.iter().any(Self::is_made_from) {
            let mut diagnostics = Diagnostics::new();
            let of_assets = self.diagnostics.iter().filter(|finding| !self.packs.diagnostics().contains(finding));
            diagnostics.extend(packs.diagnostics().iter().chain(of_assets).cloned());
            let diagnostics = diagnostics.into_iter().collect();
            return Ok(Self { packs: packs.clone(), diagnostics, parts: self.parts.clone() });
        }
        let mut loading = Loading::new(packs);
        let files = CommonFiles::load(&mut loading);
        if self.recording().is_none() {
            let (tables, looks) = load_tables(&mut loading, &files, Some(&self.parts))?;
            let setup = Setup::new(&mut loading, files, &tables, looks, self.setup().labels().clone())?;
            let stored =
                |blocks, fluids, places| self.parts.stored.successor(blocks, fluids, places, Unnumbered::default());
            return Self::assemble(loading, tables, stored, setup).complete();
        }

        let before = match self.setup().own() {
            Some(own) => own.clone(),
            None => {
                let mut loading = Loading::new(&self.packs);
                let files = CommonFiles::load(&mut loading);
                encode_own(&mut loading, files)?.1
            }
        };
        let (tables, after) = encode_own(&mut loading, files)?;
        let patched = recording::patch(self, &self.parts.stored, &before, after)?;
        loading.diagnostics.extend(recording::findings(self, packs, &changes, &patched));
        let (tables, unnumbered) = tables.renumber(patched.numbering);
        let stored = |blocks, fluids, places| self.parts.stored.successor(blocks, fluids, places, unnumbered);
        Self::assemble(loading, tables, stored, patched.setup)
            .under_recording(self.player_model().clone(), self.movement_settings())
    }

    /// Whether a change to a file makes [`reload`](Self::reload) build the registries anew. One to a role or a spawn
    /// rule in a folder does not.
    pub fn is_made_from(change: &Change) -> bool {
        let path = change.path.to_ascii_lowercase();
        change.pack.editable_folder().is_none() || !UNREAD.iter().any(|start| path.starts_with(start))
    }

    /// Whether two snapshots have the very same registries and setup, and differ only in their packs' other files.
    pub fn shares_registries_with(&self, other: &Self) -> bool {
        Arc::<Parts>::ptr_eq(&self.parts, &other.parts)
    }
}

/// What clients would be sent of these packs if there were no recording.
fn encode_own(loading: &mut Loading<'_>, files: CommonFiles) -> Result<(Tables, Arc<Own>), ContentError> {
    let (tables, looks) = load_tables(loading, &files, None)?;
    let setup = Setup::new(loading, files, &tables, looks, Labels::default())?;
    Ok((tables, Arc::new(Own(setup))))
}
