//! Which packs are at hand, which of them are reported on, and what files they have.

use std::path::PathBuf;

use hylith_packs::{Pack, PackFile, Packs};
use rustc_hash::FxHashMap;

use crate::Options;
use hylith_content::reading::AssetKind;

pub(crate) struct Catalog<'a> {
    pub(crate) packs: &'a Packs,
    /// Each path that was given, as messages show it, and whether it is reported on.
    roots: Vec<(String, bool)>,
}

impl<'a> Catalog<'a> {
    pub(crate) fn new(packs: &'a Packs, options: &Options) -> Self {
        let shown = |path: &PathBuf| path.to_string_lossy().trim_end_matches(['/', '\\']).to_owned();
        let others = options.assets.iter().chain(&options.with).map(|path| (shown(path), false));
        Self { packs, roots: others.chain(options.packs.iter().map(|path| (shown(path), true))).collect() }
    }

    /// Whether a file, named as diagnostics name it, belongs to a pack that is reported on.
    pub(crate) fn is_reported(&self, file: &str) -> bool {
        let holders = self.roots.iter().filter(|(root, _)| holds(root, file));
        holders.max_by_key(|(root, _)| root.len()).is_none_or(|&(_, is_reported)| is_reported)
    }

    pub(crate) fn reported(&self) -> impl Iterator<Item = &'a Pack> {
        self.packs.iter().filter(|pack| self.is_reported(pack.location()))
    }

    /// The place in the load order of the pack that has a file.
    pub(crate) fn place_of(&self, file: &str) -> Option<usize> {
        let holders = self.packs.iter().enumerate().filter(|(_, pack)| holds(pack.location(), file));
        holders.max_by_key(|(_, pack)| pack.location().len()).map(|(place, _)| place)
    }

    pub(crate) fn pack(&self, place: usize) -> &'a Pack {
        &self.packs.iter().as_slice()[place]
    }

    /// For each id of a type in lower case, the places of the packs that have it, earliest first.
    pub(crate) fn definers(&self, kind: AssetKind) -> FxHashMap<String, Vec<usize>> {
        let mut definers: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (place, pack) in self.packs.iter().enumerate() {
            json_files(pack, kind.folder)
                .for_each(|file| definers.entry(file.stem().to_lowercase()).or_default().push(place));
        }
        definers
    }

    /// The id of every file of a type, in all packs.
    pub(crate) fn ids(&self, kind: AssetKind) -> impl Iterator<Item = String> {
        self.packs.iter().flat_map(move |pack| json_files(pack, kind.folder)).map(|file| file.stem().to_owned())
    }

    /// What a pack may refer to, and is not at hand: the base game, and its dependencies and theirs.
    pub(crate) fn unseen(&self, pack: &Pack) -> Vec<String> {
        let mut unseen = Vec::from_iter(self.packs.base_game().is_none().then(|| "the base game".to_owned()));
        if pack.manifest().is_stand_in {
            unseen.push("a dependency in the manifest that cannot be read".to_owned());
        }
        let is_present = |id: &String| {
            id.starts_with("Hytale:")
                || self.packs.iter().any(|other| other.id() == id || other.manifest().sub_plugins.contains(id))
        };
        for manifest in self.packs.iter().filter(|other| self.packs.is_sure_of(pack, other)).map(Pack::manifest) {
            let declared = manifest.dependencies.iter().chain(&manifest.optional_dependencies);
            unseen.extend(declared.filter(|link| !is_present(&link.id)).map(|link| format!("`{}`", link.id)));
        }
        unseen
    }
}

/// The `.json` files in and below a folder of `Server`. An empty name stands for no folder at all.
pub(crate) fn json_files(pack: &Pack, folder: &str) -> impl Iterator<Item = PackFile> + use<> {
    pack.files_in(&format!("Server/{folder}")).filter(is_json)
}

pub(crate) fn is_json(file: &PackFile) -> bool {
    file.path().rsplit_once('.').is_some_and(|(_, end)| end.eq_ignore_ascii_case("json"))
}

fn holds(root: &str, file: &str) -> bool {
    file.strip_prefix(root).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '\\']))
}
