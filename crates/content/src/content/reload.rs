//! Reloading: builds the next [`Content`] from edited packs while the server runs.
//!
//! A `Content` is immutable, so worlds and workers read it without locks. A reload therefore builds a whole new one off
//! the worlds' threads, and each world switches to it between two ticks.
//!
//! Loaded chunks, entities and connected clients all hold registry indexes, and rewriting those would stall the server.
//! So no index may move: a name keeps its index, a new name gets the next free one, and a removed block, fluid or
//! environment becomes a placeholder. The old and the new snapshot share their placeholders, so a worker that still
//! uses the old one agrees on every index. Clients are then sent only the entries that differ.
//!
//! There are three cases. If only files such as roles and spawn rules have changed, the registries are shared as they
//! are. Without a recording they are built and encoded again. With a recording, the changed fields are patched into the
//! recorded entries; see `recording::patch`.

use std::sync::Arc;

use hylith_packs::{Change, Diagnostics, Packs};

use super::open::load_tables;
use super::{Content, ContentError, Registries};
use crate::loader::Loader;
use crate::numbering::{ClientRegistries, Unnumbered};
use crate::recording::{self, OwnEncoding};
use crate::setup::{CommonFiles, Setup};

/// The folders, in lower case, whose files no registry is built from.
const NON_REGISTRY_PATHS: [&str; 4] = ["scripts/", "server/npc/", "server/responsecurves/", "server/prefabs/"];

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
        if !changes.iter().any(Self::is_made_from) && self.interactions().has_inline_roots_of(packs) {
            let mut diagnostics = Diagnostics::new();
            let of_assets = self.diagnostics.iter().filter(|finding| !self.packs.diagnostics().contains(finding));
            diagnostics.extend(packs.diagnostics().iter().chain(of_assets).cloned());
            let diagnostics = diagnostics.into_iter().collect();
            return Ok(Self { packs: packs.clone(), diagnostics, parts: self.parts.clone() });
        }
        let mut loader = Loader::new(packs);
        let files = CommonFiles::load(&mut loader);
        if self.recording().is_none() {
            let (tables, appearances) = load_tables(&mut loader, &files, Some(&self.parts))?;
            let setup = Setup::new(&mut loader, files, &tables, appearances)?;
            let stored = |blocks, fluids, environments| {
                self.parts.stored.successor(blocks, fluids, environments, Unnumbered::default())
            };
            return Self::assemble(loader, tables, stored, setup)?.complete();
        }

        let before = match self.setup().own() {
            Some(own) => own.clone(),
            None => {
                let mut loader = Loader::new(&self.packs);
                let files = CommonFiles::load(&mut loader);
                encode_own(&mut loader, files)?.1
            }
        };
        let (tables, after) = encode_own(&mut loader, files)?;
        let patched = recording::patch(self, &self.parts.stored, &before, after)?;
        loader.diagnostics.extend(recording::findings(self, packs, &changes, &patched));
        let (tables, unnumbered) = tables.renumber(patched.numbering, &mut loader.diagnostics);
        let stored =
            |blocks, fluids, environments| self.parts.stored.successor(blocks, fluids, environments, unnumbered);
        Self::assemble(loader, tables, stored, patched.setup)?
            .with_recorded_player(self.player_model().clone(), self.movement_settings())
    }

    /// Whether a change to a file makes [`reload`](Self::reload) build the registries anew. One to a role or a spawn
    /// rule in a folder does not, unless it brings a new inline root.
    pub fn is_made_from(change: &Change) -> bool {
        let path = change.path.to_ascii_lowercase();
        change.pack.editable_folder().is_none() || !NON_REGISTRY_PATHS.iter().any(|start| path.starts_with(start))
    }

    /// Whether two snapshots have the very same registries and setup, and differ only in their packs' other files.
    pub fn shares_registries_with(&self, other: &Self) -> bool {
        Arc::<Registries>::ptr_eq(&self.parts, &other.parts)
    }
}

/// Encodes the setup as Hylith would send it without a recording.
fn encode_own(
    loader: &mut Loader<'_>,
    files: CommonFiles,
) -> Result<(ClientRegistries, Arc<OwnEncoding>), ContentError> {
    let (tables, appearances) = load_tables(loader, &files, None)?;
    let setup = Setup::new(loader, files, &tables, appearances)?;
    Ok((tables, Arc::new(OwnEncoding(setup))))
}
