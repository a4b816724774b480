//! Which packs are loaded, which of them are reported on, and what they define.

use std::path::PathBuf;
use std::sync::Arc;

use hylith_content::GAME_VERSION;
use hylith_content::reading::AssetKind;
use hylith_packs::{OpenError, Pack, PackFile, PackOptions, Packs};

use crate::Options;
use crate::index::{Definition, PackIndex};

/// The loaded packs. Cloning is cheap.
#[derive(Clone)]
pub(crate) struct Catalog {
    pub(crate) packs: Packs,
    /// Each path that was given, as messages show it, and whether it is reported on.
    roots: Arc<[(String, bool)]>,
    /// One for each pack, in load order.
    indexes: Vec<Arc<PackIndex>>,
}

impl Catalog {
    pub(crate) fn open(options: &Options) -> Result<Self, OpenError> {
        let mut pack_options = pack_options();
        pack_options.assets.clone_from(&options.assets);
        pack_options.packs = [&options.packs[..], &options.with].concat();
        let shown = |path: &PathBuf| path.to_string_lossy().trim_end_matches(['/', '\\']).to_owned();
        let others = options.assets.iter().chain(&options.with).map(|path| (shown(path), false));
        let roots = others.chain(options.packs.iter().map(|path| (shown(path), true))).collect();
        Ok(Self::new(Packs::open(Vec::new(), &pack_options)?, roots))
    }

    /// A catalog of one pack in memory.
    pub(crate) fn of_pack(pack: Pack) -> Result<Self, OpenError> {
        Ok(Self::new(Packs::open(vec![pack], &pack_options())?, Arc::new([])))
    }

    fn new(packs: Packs, roots: Arc<[(String, bool)]>) -> Self {
        let indexes = packs.iter().map(|pack| Arc::new(PackIndex::new(pack.clone()))).collect();
        Self { packs, roots, indexes }
    }

    /// Reads the mods from disk again. The base game stays as it was parsed and indexed, unless it is reported on.
    pub(crate) fn reopen(&self) -> Result<Self, OpenError> {
        if self.is_base_game_reported() {
            return Ok(Self::new(Packs::open(Vec::new(), self.packs.options())?, self.roots.clone()));
        }
        let mut next = Self::new(self.packs.reopen(self.packs.options())?, self.roots.clone());
        let below_mods = self.indexes.len() - self.packs.mods().len();
        next.indexes[..below_mods].clone_from_slice(&self.indexes[..below_mods]);
        Ok(next)
    }

    /// Gives a file another text, in memory.
    pub(crate) fn edit(&mut self, file: &PackFile, text: &str) {
        self.packs = self.packs.with_text(file, text);
        for (index, pack) in self.indexes.iter_mut().zip(&self.packs) {
            if pack.location() == file.pack().location() {
                *index = Arc::new(index.after_edit(pack.clone(), file));
            }
        }
    }

    /// Whether a file, named as diagnostics name it, belongs to a pack that is reported on.
    pub(crate) fn is_reported(&self, file: &str) -> bool {
        let containing = self.roots.iter().filter(|(root, _)| contains_path(root, file));
        containing.max_by_key(|(root, _)| root.len()).is_none_or(|&(_, is_reported)| is_reported)
    }

    pub(crate) fn reported(&self) -> impl Iterator<Item = &Pack> {
        self.packs.iter().filter(|pack| self.is_reported(pack.location()))
    }

    pub(crate) fn is_base_game(&self, pack: &Pack) -> bool {
        self.packs.base_game().is_some_and(|base| base.location() == pack.location())
    }

    pub(crate) fn is_base_game_reported(&self) -> bool {
        self.packs.base_game().is_some_and(|base| self.is_reported(base.location()))
    }

    /// The position in the load order of the pack that has a file.
    pub(crate) fn pack_index_of(&self, file: &str) -> Option<usize> {
        let containing = self.packs.iter().enumerate().filter(|(_, pack)| contains_path(pack.location(), file));
        containing.max_by_key(|(_, pack)| pack.location().len()).map(|(pack_index, _)| pack_index)
    }

    pub(crate) fn pack(&self, pack_index: usize) -> &Pack {
        &self.packs.iter().as_slice()[pack_index]
    }

    /// What each pack defines, in load order.
    pub(crate) fn indexes(&self) -> &[Arc<PackIndex>] {
        &self.indexes
    }

    pub(crate) fn base_game_index(&self) -> Option<&PackIndex> {
        Some(&self.indexes[self.pack_index_of(self.packs.base_game()?.location())?])
    }

    /// Each pack's definition of a name, in load order, with the pack's position.
    pub(crate) fn definitions(&self, kind: AssetKind, name: &str) -> Vec<(usize, Definition)> {
        let indexes = self.indexes.iter().enumerate();
        indexes.filter_map(|(position, index)| Some((position, index.find(kind, name)?))).collect()
    }

    /// The names of a kind in all packs.
    pub(crate) fn ids(&self, kind: AssetKind) -> impl Iterator<Item = String> {
        self.indexes.iter().flat_map(move |index| index.names(kind))
    }

    /// The sources that a pack may refer to but that are not loaded: the base game, and its direct and indirect
    /// dependencies.
    pub(crate) fn unloaded_sources(&self, pack: &Pack) -> Vec<String> {
        let mut sources = Vec::new();
        if self.packs.base_game().is_none() {
            sources.push("the base game".to_owned());
        }
        sources.extend(self.unloaded_dependencies(pack));
        sources
    }

    /// Whether Java code may add types for a pack: its own, or that of a dependency, loaded or not.
    pub(crate) fn may_have_plugin_types(&self, pack: &Pack) -> bool {
        let has_code = |other: &Pack| other.manifest().main.is_some() && self.packs.can_rely_on(pack, other);
        self.packs.iter().any(has_code) || !self.unloaded_dependencies(pack).is_empty()
    }

    fn unloaded_dependencies(&self, pack: &Pack) -> Vec<String> {
        let mut unloaded = Vec::new();
        if pack.manifest().is_stand_in {
            unloaded.push("a dependency in the manifest that cannot be read".to_owned());
        }
        let is_present = |id: &String| {
            id.starts_with("Hytale:")
                || self.packs.iter().any(|other| other.id() == id || other.manifest().sub_plugins.contains(id))
        };
        for manifest in self.packs.iter().filter(|other| self.packs.can_rely_on(pack, other)).map(Pack::manifest) {
            let declared = manifest.dependencies.iter().chain(&manifest.optional_dependencies);
            unloaded.extend(declared.filter(|link| !is_present(&link.id)).map(|link| format!("`{}`", link.id)));
        }
        unloaded
    }
}

fn pack_options() -> PackOptions {
    let mut options = PackOptions::default();
    options.game_version = Some(GAME_VERSION);
    (options.allow_missing_dependencies, options.examine, options.check) = (true, true, true);
    options
}

/// The `.json` files in and below a folder of `Server`.
pub(crate) fn json_files(pack: &Pack, folder: &str) -> impl Iterator<Item = PackFile> + use<> {
    pack.files_in(&format!("Server/{folder}")).filter(is_json)
}

pub(crate) fn is_json(file: &PackFile) -> bool {
    ends_with(file.path(), ".json")
}

/// Whether a path starts with `start`, in any letter case.
pub(crate) fn starts_with(path: &str, start: &str) -> bool {
    path.get(..start.len()).is_some_and(|found| found.eq_ignore_ascii_case(start))
}

/// Whether a path ends with `end`, in any letter case.
pub(crate) fn ends_with(path: &str, end: &str) -> bool {
    path.get(path.len().saturating_sub(end.len())..).is_some_and(|found| found.eq_ignore_ascii_case(end))
}

fn contains_path(root: &str, file: &str) -> bool {
    file.strip_prefix(root).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '\\']))
}
