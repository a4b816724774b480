//! What the loaded base game lacks.
//!
//! People pass a part of the game's assets too: an unpacked `Server` without `Common`, or an old copy. A name that such
//! a base game lacks may well exist. The evidence is the base game's own files, since the whole game has what they name.

use hylith_content::reading::{AssetKind, ReferenceStatus};
use hylith_packs::{Diagnostics, Trace, parallel};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::catalog::Catalog;
use crate::files::FileType;
use crate::reading::{Document, Reading};
use crate::references::exists;
use crate::walk::{Link, walk};

/// A base game is taken to lack others of a kind too if it misses one name for each so many that it has.
const PRESENT_PER_MISSING: usize = 25;

/// By kind, the names in lower case that the base game's files have and that no pack defines.
#[derive(Default)]
pub(crate) struct Gaps(FxHashMap<&'static str, FxHashSet<String>>);

/// What follows from the base game's lacking a name.
#[derive(PartialEq)]
pub(crate) enum Lack {
    /// The game has no such name.
    Certain,
    /// The loaded copy lacks many of that kind.
    Doubtful,
    /// The loaded copy has no such folder, or names it too.
    Meaningless,
}

impl Gaps {
    pub(crate) fn new(catalog: &Catalog, reading: &Reading) -> Self {
        let mut gaps = Self::default();
        let Some(base) = catalog.packs.base_game() else { return gaps };
        let root = format!("{}/", base.location());
        let mut add = |kind: AssetKind, name: &str| {
            if !exists(catalog, kind, name) {
                gaps.0.entry(group(kind)).or_default().insert(name.to_lowercase());
            }
        };
        for finding in &reading.findings {
            if let (Some(absent), Some(file)) = (&finding.absent, &finding.file)
                && file.starts_with(&root)
            {
                add(AssetKind::named(&absent.kind), &absent.id);
            }
        }
        for reference in reading.references.iter().filter(|reference| reference.status != ReferenceStatus::Found) {
            if reference.name.span().source().name().starts_with(&root) {
                add(reference.kind, reference.name.as_str().unwrap_or_default());
            }
        }
        let unreported = if catalog.is_base_game_reported() { Vec::new() } else { links_of_base_game(catalog) };
        for link in reading.links.iter().chain(&unreported) {
            if link.span.source().name().starts_with(&root) {
                add(link.kind, &link.name);
            }
        }
        gaps
    }

    /// Whether the base game names anything that it lacks.
    pub(crate) fn is_partial(&self) -> bool {
        !self.0.is_empty()
    }

    /// Whether the base game's own files have a name, which is then no typo.
    pub(crate) fn is_named(&self, kind: AssetKind, name: &str) -> bool {
        self.0.get(group(kind)).is_some_and(|missing| missing.contains(&name.to_lowercase()))
    }

    pub(crate) fn judge(&self, catalog: &Catalog, kind: AssetKind, name: &str) -> Lack {
        let Some(index) = catalog.base_game_index() else { return Lack::Meaningless };
        let (missing, present) = (self.0.get(group(kind)), index.count(kind));
        match missing {
            Some(_) if present == 0 || self.is_named(kind, name) => Lack::Meaningless,
            Some(missing) if missing.len() * PRESENT_PER_MISSING > present => Lack::Doubtful,
            // A small base game may need no items, NPCs or pictures, but none is whole without sounds and the like.
            None if present == 0 && AssetKind::NOT_READ.contains(&kind) && !kind.folder.starts_with("NPC/") => {
                Lack::Meaningless
            }
            _ => Lack::Certain,
        }
    }
}

/// Items and blocks are defined by the same files.
fn group(kind: AssetKind) -> &'static str {
    if kind.folder == AssetKind::ITEM.folder { AssetKind::ITEM.name } else { kind.name }
}

/// The links that the glossary knows in the base game's assets, which the readers have parsed already.
fn links_of_base_game(catalog: &Catalog) -> Vec<Link> {
    let files: Vec<_> = catalog.packs.base_game().into_iter().flat_map(|base| base.files_in("Server")).collect();
    let walked = parallel::map(&files, |file| {
        let file_type @ FileType::Asset(_) = FileType::of(file) else { return None };
        let json = file.read_json(&mut Diagnostics::new())?;
        Some(walk(&Document { file: file.clone(), file_type, json, trace: Trace::default() }).links)
    });
    walked.into_iter().flatten().flatten().collect()
}
