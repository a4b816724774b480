//! Which packs are loaded, which of them are reported on, and what files they have.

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
        let containing = self.roots.iter().filter(|(root, _)| contains_path(root, file));
        containing.max_by_key(|(root, _)| root.len()).is_none_or(|&(_, is_reported)| is_reported)
    }

    pub(crate) fn reported(&self) -> impl Iterator<Item = &'a Pack> {
        self.packs.iter().filter(|pack| self.is_reported(pack.location()))
    }

    /// The position in the load order of the pack that has a file.
    pub(crate) fn pack_index_of(&self, file: &str) -> Option<usize> {
        let containing = self.packs.iter().enumerate().filter(|(_, pack)| contains_path(pack.location(), file));
        containing.max_by_key(|(_, pack)| pack.location().len()).map(|(pack_index, _)| pack_index)
    }

    pub(crate) fn pack(&self, pack_index: usize) -> &'a Pack {
        &self.packs.iter().as_slice()[pack_index]
    }

    /// For each id of a type, in lower case, the positions of the packs that define it, in load order.
    pub(crate) fn defining_packs(&self, kind: AssetKind) -> FxHashMap<String, Vec<usize>> {
        let mut defining_packs: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (pack_index, pack) in self.packs.iter().enumerate() {
            for file in json_files(pack, kind.folder) {
                defining_packs.entry(file.stem().to_lowercase()).or_default().push(pack_index);
            }
        }
        defining_packs
    }

    /// The id of every file of a type, in all packs.
    pub(crate) fn ids(&self, kind: AssetKind) -> impl Iterator<Item = String> {
        self.packs.iter().flat_map(move |pack| json_files(pack, kind.folder)).map(|file| file.stem().to_owned())
    }

    /// The sources that a pack may refer to but that are not loaded: the base game, and its direct and indirect
    /// dependencies.
    pub(crate) fn unloaded_sources(&self, pack: &Pack) -> Vec<String> {
        let mut unloaded_sources = Vec::new();
        if self.packs.base_game().is_none() {
            unloaded_sources.push("the base game".to_owned());
        }
        if pack.manifest().is_stand_in {
            unloaded_sources.push("a dependency in the manifest that cannot be read".to_owned());
        }
        let is_present = |id: &String| {
            id.starts_with("Hytale:")
                || self.packs.iter().any(|other| other.id() == id || other.manifest().sub_plugins.contains(id))
        };
        for manifest in self.packs.iter().filter(|other| self.packs.can_rely_on(pack, other)).map(Pack::manifest) {
            let declared = manifest.dependencies.iter().chain(&manifest.optional_dependencies);
            unloaded_sources.extend(declared.filter(|link| !is_present(&link.id)).map(|link| format!("`{}`", link.id)));
        }
        unloaded_sources
    }
}

/// The `.json` files in and below a folder of `Server`. An empty name stands for no folder at all.
pub(crate) fn json_files(pack: &Pack, folder: &str) -> impl Iterator<Item = PackFile> + use<> {
    pack.files_in(&format!("Server/{folder}")).filter(is_json)
}

pub(crate) fn is_json(file: &PackFile) -> bool {
    file.path().rsplit_once('.').is_some_and(|(_, end)| end.eq_ignore_ascii_case("json"))
}

fn contains_path(root: &str, file: &str) -> bool {
    file.strip_prefix(root).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '\\']))
}
