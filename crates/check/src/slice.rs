//! Chooses the few files that the readers need in order to judge one.
//!
//! Loading the base game takes far longer than a keystroke may. But what the readers say about a file depends only on
//! that file and on those that it names, so the same readers are run on packs that are cut down to these. No types are
//! needed to find them: any string that is the id of a file brings that file in. From there only the links that the
//! readers follow too are followed further, such as `Parent`.

use hylith_content::reading::AssetKind;
use hylith_packs::{Diagnostics, PackFile, Value};
use rustc_hash::FxHashSet;

use crate::catalog::Catalog;
use crate::files::FileType;
use crate::references::owner_of_state;

/// The most files in a slice. The nearest are taken first.
const MAX_FILES: usize = 1000;

/// `focus`, and the files that it needs.
pub(crate) fn needed_by(catalog: &Catalog, focus: &PackFile) -> Vec<PackFile> {
    let focus_type = FileType::of(focus);
    let mut slice = Slice { catalog, focus_type, files: Vec::new(), seen: FxHashSet::default() };
    slice.add(focus.clone());
    let folders: &[&str] = match focus_type {
        FileType::Prefab => &["Server/Item/Block/Migrations"],
        FileType::NpcAsset(_) => &["Server/Item/Block/Fluids", "Server/GameplayConfigs"],
        FileType::Asset(kind) if kind.name == "block migration" => &["Server/Item/Block/Migrations"],
        _ => &[],
    };
    for file in folders.iter().flat_map(|folder| catalog.packs.iter().flat_map(|pack| pack.files_in(folder))) {
        slice.add(file);
    }
    let mut next = 0;
    while let Some(file) = slice.files.get(next).cloned() {
        slice.follow(&file, next == 0);
        next += 1;
    }
    slice.files
}

struct Slice<'a> {
    catalog: &'a Catalog,
    focus_type: FileType,
    files: Vec<PackFile>,
    /// The locations of `files`.
    seen: FxHashSet<String>,
}

impl Slice<'_> {
    fn add(&mut self, file: PackFile) {
        if self.files.len() < MAX_FILES && self.seen.insert(file.location()) {
            self.files.push(file);
        }
    }

    fn follow(&mut self, file: &PackFile, is_focus: bool) {
        let (FileType::Asset(kind) | FileType::NpcAsset(kind)) = FileType::of(file) else { return };
        let Some(json) = self.json(file) else { return };
        // The files of the same id are those that it overrides or extends.
        self.add_named(file.stem(), |_, other| other == kind);
        let mut names = Vec::new();
        collect_names(&json, "", &mut names);
        for (key, name) in names {
            if is_focus && let Some((_, definition)) = self.catalog.definitions(AssetKind::FILE, name).pop() {
                self.add(definition.file);
            }
            let focus_is_role = self.focus_type == FileType::NpcAsset(AssetKind::ROLE);
            let follows_chains = focus_is_role || self.focus_type.kind().is_some_and(is_chain);
            self.add_named(name, |slice: &Self, other| {
                is_focus
                    || (key == "Parent" && other == kind)
                    || (follows_chains && is_chain(kind) && is_chain(other))
                    || (kind == AssetKind::ROLE && slice.role_needs(key, name, other))
            });
        }
    }

    /// Whether a role that is not the focus needs the asset of a kind that it names under a key.
    fn role_needs(&self, key: &str, name: &str, kind: AssetKind) -> bool {
        if kind != AssetKind::ROLE {
            return kind == AssetKind::MODEL || self.focus_type == FileType::NpcAsset(AssetKind::ROLE);
        }
        // A component may also be named by a parameter.
        let json = self.catalog.definitions(kind, name).pop().and_then(|(_, definition)| self.json(&definition.file));
        key == "Reference" || json.is_some_and(|json| json.get("Type").and_then(Value::as_str) == Some("Component"))
    }

    fn add_named(&mut self, name: &str, is_wanted: impl Fn(&Self, AssetKind) -> bool) {
        let catalog = self.catalog;
        for file in catalog.indexes().iter().flat_map(|index| index.files_with_id(owner_of_state(name))) {
            if let FileType::Asset(kind) | FileType::NpcAsset(kind) | FileType::NotRead(kind) = FileType::of(file)
                && is_wanted(self, kind)
            {
                self.add(file.clone());
            }
        }
    }

    /// The JSON of a file as it is now. The index may hold an earlier view of it.
    fn json(&self, file: &PackFile) -> Option<Value> {
        let (file, mut ignored) = (self.catalog.packs.file_at(&file.location())?, Diagnostics::new());
        let is_role = AssetKind::ROLE.contains_path(file.path());
        if is_role { file.read_lenient_json(&mut ignored) } else { file.read_json(&mut ignored) }
    }
}

fn is_chain(kind: AssetKind) -> bool {
    matches!(kind.name, "interaction" | "root interaction")
}

/// Lists each string of a value with the key that it stands under. The keys of maps can be ids too.
fn collect_names<'a>(value: &'a Value, key: &'a str, names: &mut Vec<(&'a str, &'a str)>) {
    names.extend(value.as_str().map(|name| (key, name)));
    for item in value.as_array().unwrap_or_default() {
        collect_names(item, key, names);
    }
    for (name, member) in value.as_object().unwrap_or_default() {
        let name = name.as_str().unwrap_or_default();
        if member.as_object().is_none() {
            names.push((key, name));
        }
        collect_names(member, name, names);
    }
}
