//! What one pack defines: assets by their files' names, files by path, texts by key, and the generator's exports.
//!
//! An index knows a name without decoding its asset. So a reference can be judged when only the file that it stands in
//! has been read, and also when Hylith does not read the type that it names. Each part is built when it is first used.

use std::sync::{Arc, OnceLock};

use hylith_content::reading::{AssetKind, lang};
use hylith_packs::{Diagnostics, Pack, PackFile, Span, Value};
use rustc_hash::FxHashMap;

use crate::catalog::{ends_with, is_json, starts_with};
use crate::declared;
use crate::files::FileType;

/// The endings of the files whose names are ids.
const ASSET_ENDINGS: [&str; 2] = [".json", ".particlesystem"];
/// The language whose keys every other falls back on.
const MAIN_LANGUAGE: &str = "en-US";

/// Where a name is defined.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Definition {
    /// The file.
    pub file: PackFile,
    /// The place in it, for a name that is not the file's own.
    pub span: Option<Span>,
    /// The text of a translation key.
    pub text: Option<String>,
}

pub(crate) type Definitions = FxHashMap<String, Definition>;

pub(crate) struct PackIndex {
    pack: Pack,
    /// The files below `Server`, by id in lower case. They may be of an earlier view of the pack.
    by_id: Arc<OnceLock<FxHashMap<String, Vec<PackFile>>>>,
    texts: Arc<OnceLock<Definitions>>,
    exports: Arc<OnceLock<Definitions>>,
    /// The names that are declared inside files, by kind.
    declared: Arc<OnceLock<FxHashMap<&'static str, Definitions>>>,
}

impl PackIndex {
    pub(crate) fn new(pack: Pack) -> Self {
        Self { pack, by_id: Arc::default(), texts: Arc::default(), exports: Arc::default(), declared: Arc::default() }
    }

    /// The index of `pack`, which differs from this one's in the text of one file.
    pub(crate) fn after_edit(&self, pack: Pack, edited: &PackFile) -> Self {
        let file_type = FileType::of(edited);
        Self {
            pack,
            by_id: self.by_id.clone(),
            texts: if file_type == FileType::Texts { Arc::default() } else { self.texts.clone() },
            exports: if matches!(file_type, FileType::Graph(_)) { Arc::default() } else { self.exports.clone() },
            declared: if declared::is_source(edited) { Arc::default() } else { self.declared.clone() },
        }
    }

    /// Builds all parts now, so that no later lookup has to wait.
    pub(crate) fn build(&self) {
        self.build_ids_and_texts();
        self.exports();
        self.declared(AssetKind::BENCH);
    }

    /// Builds the parts that nearly every check needs.
    pub(crate) fn build_ids_and_texts(&self) {
        self.by_id();
        self.texts();
    }

    pub(crate) fn find(&self, kind: AssetKind, name: &str) -> Option<Definition> {
        let file = match kind {
            AssetKind::TEXT => return self.texts().get(name).cloned(),
            AssetKind::EXPORT => return self.exports().get(name).cloned(),
            AssetKind::FILE => self.common_file(name)?,
            AssetKind::PREFAB => self.prefab(name)?,
            _ => {
                let is_of_kind = |file: &&PackFile| folders(kind).any(|folder| folder.contains_path(file.path()));
                match self.files_with_id(name).iter().rfind(is_of_kind) {
                    Some(file) => file.clone(),
                    None => return self.declared(kind)?.get(name).cloned(),
                }
            }
        };
        Some(Definition { file, span: None, text: None })
    }

    /// The files of any type that have an id.
    pub(crate) fn files_with_id(&self, id: &str) -> &[PackFile] {
        self.by_id().get(&id.to_lowercase()).map_or(&[], Vec::as_slice)
    }

    /// The names of a kind, as references write them.
    pub(crate) fn names(&self, kind: AssetKind) -> Vec<String> {
        let paths_below =
            |folder: &str| self.pack.files_in(folder).map(|file| file.path()[folder.len() + 1..].to_owned()).collect();
        match kind {
            AssetKind::TEXT => self.texts().keys().cloned().collect(),
            AssetKind::EXPORT => self.exports().keys().cloned().collect(),
            AssetKind::FILE => paths_below("Common"),
            AssetKind::PREFAB => paths_below("Server/Prefabs"),
            _ => {
                let files = folders(kind).flat_map(|kind| self.pack.files_in(&format!("Server/{}", kind.folder)));
                let declared = self.declared(kind).into_iter().flat_map(|names| names.keys().cloned());
                files.filter(is_asset).map(|file| file.stem().to_owned()).chain(declared).collect()
            }
        }
    }

    /// About how many names of a kind there are.
    pub(crate) fn count(&self, kind: AssetKind) -> usize {
        match kind {
            AssetKind::TEXT => self.texts().len(),
            AssetKind::EXPORT => self.exports().len(),
            AssetKind::FILE => self.pack.files_in("Common").len(),
            _ if declared::KINDS.contains(&kind.name) => self.names(kind).len(),
            _ => folders(kind).map(|kind| self.pack.files_in(&format!("Server/{}", kind.folder)).len()).sum(),
        }
    }

    fn common_file(&self, path: &str) -> Option<PackFile> {
        // The interface's pictures may exist only at twice the size.
        let doubled = || self.pack.file(&format!("Common/{}@2x.png", path.strip_suffix(".png")?));
        self.pack.file(&format!("Common/{path}")).or_else(doubled)
    }

    /// The prefab at a path, or the first in the folder of that path.
    fn prefab(&self, path: &str) -> Option<PackFile> {
        let path = format!("Server/Prefabs/{}", path.replace('\\', "/").trim_matches('/'));
        let file = self.pack.file(&path).or_else(|| self.pack.file(&format!("{path}.prefab.json")));
        file.or_else(|| self.pack.files_in(&path).next())
    }

    fn by_id(&self) -> &FxHashMap<String, Vec<PackFile>> {
        self.by_id.get_or_init(|| {
            let mut by_id: FxHashMap<String, Vec<PackFile>> = FxHashMap::default();
            for file in self.pack.files_in("Server").filter(is_asset) {
                if !starts_with(file.path(), "Server/World/") && !starts_with(file.path(), "Server/Prefabs/") {
                    by_id.entry(file.stem().to_lowercase()).or_default().push(file);
                }
            }
            by_id
        })
    }

    fn texts(&self) -> &Definitions {
        self.texts.get_or_init(|| {
            let mut texts = Definitions::default();
            for file in self.pack.files_in(&format!("{}/{MAIN_LANGUAGE}", lang::FOLDER)) {
                let Some((_, path)) = lang::language_and_path(&file) else { continue };
                if !ends_with(path, ".lang") {
                    continue;
                }
                let Some(source) = file.read_text(&mut Diagnostics::new()) else { continue };
                let prefix = lang::key_prefix(path);
                for entry in lang::parse(&source, &mut Diagnostics::new()) {
                    let key = [&prefix, entry.key.text()].concat();
                    texts.insert(key, Definition { file: file.clone(), span: Some(entry.key), text: Some(entry.text) });
                }
            }
            texts
        })
    }

    /// The names of a kind that are declared inside files, if it is such a kind and there are any.
    fn declared(&self, kind: AssetKind) -> Option<&Definitions> {
        if !declared::KINDS.contains(&kind.name) {
            return None;
        }
        self.declared.get_or_init(|| declared::names(&self.pack)).get(kind.name)
    }

    fn exports(&self) -> &Definitions {
        self.exports.get_or_init(|| {
            let mut exports = Definitions::default();
            for file in self.pack.files_in("Server/HytaleGenerator").filter(is_json) {
                if let Some(json) = file.read_json(&mut Diagnostics::new()) {
                    add_exports(&file, &json, &mut exports);
                }
            }
            exports
        })
    }
}

fn add_exports(file: &PackFile, json: &Value, exports: &mut Definitions) {
    for (key, value) in json.as_object().unwrap_or_default() {
        match value.as_str() {
            Some(name) if !name.is_empty() && key.as_str() == Some("ExportAs") => {
                let definition = Definition { file: file.clone(), span: Some(value.span().clone()), text: None };
                exports.insert(name.to_owned(), definition);
            }
            _ => add_exports(file, value, exports),
        }
    }
    for item in json.as_array().unwrap_or_default() {
        add_exports(file, item, exports);
    }
}

/// The types in whose folders an asset of this kind can be.
fn folders(kind: AssetKind) -> impl Iterator<Item = AssetKind> {
    static ALL: [&[AssetKind]; 2] = [&AssetKind::WITH_FILES, &AssetKind::NOT_READ];
    let name = match kind.name {
        "item or block" => AssetKind::BLOCK.name,
        "gather type" => "unarmed gathering",
        name => name,
    };
    ALL.iter().flat_map(|kinds| kinds.iter().copied()).filter(move |other| other.name == name)
}

fn is_asset(file: &PackFile) -> bool {
    ASSET_ENDINGS.iter().any(|ending| ends_with(file.path(), ending))
}
