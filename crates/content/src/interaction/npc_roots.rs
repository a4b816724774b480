//! Finds the roots that are written inline in NPCs' files, such as a role's `InteractionVars`.
//!
//! Roles are read much later, by another crate, but clients must be sent every root when they join. So the inline ones
//! are linked here with all others. Each is found again by its text, which stays the same when the rest of its file is
//! edited. An edit to a role therefore rebuilds the registries only if it touches a root.

use std::hash::BuildHasher;

use hylith_packs::{AssetType, Diagnostics, Packs, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::linker::{Linker, Owner};

/// The folders whose files can hold inline roots.
const FOLDERS: [&str; 3] = ["NPC/Roles", "NPC/Balancing", "NPC/DecisionMaking/CombatActions"];

/// Identifies a root that is written inline in an NPC's file. See [`Interactions::inline_root`](super::Interactions).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InlineRoot {
    length: usize,
    hash: u64,
}

/// One file, and the inline roots in it, each with the keys on the way to it.
struct FileRoots {
    id: String,
    json: Value,
    roots: Vec<(String, Value)>,
}

impl InlineRoot {
    /// The key of the object `root`.
    pub fn of(root: &Value) -> Self {
        let text = root.span().text();
        Self { length: text.len(), hash: FxBuildHasher.hash_one(text) }
    }
}

/// Links every inline root, and gives their indexes. Several files may hold the same text.
pub(super) fn link(
    packs: &Packs,
    linker: &mut Linker<'_>,
    diagnostics: &mut Diagnostics,
) -> FxHashMap<InlineRoot, Vec<i32>> {
    let mut indexes = FxHashMap::<_, Vec<_>>::default();
    for FileRoots { id, json, roots } in find(packs) {
        for (path, root) in roots {
            let owner = Owner { id: &id, json: &json };
            let index = root.read(diagnostics, |link| Some(linker.root(owner, &path, link.forgiving())));
            indexes.entry(InlineRoot::of(&root)).or_default().extend(index);
        }
    }
    indexes
}

/// The keys of all inline roots in the packs.
pub(super) fn keys(packs: &Packs) -> impl Iterator<Item = InlineRoot> {
    find(packs).into_iter().flat_map(|file| file.roots).map(|(_, root)| InlineRoot::of(&root))
}

/// Mistakes in the files are left to their own readers.
fn find(packs: &Packs) -> Vec<FileRoots> {
    let mut files = Vec::new();
    for folder in FOLDERS {
        let kind = AssetType::new("NPC asset", folder).without_parents().lenient().skipping('!');
        for asset in packs.load(&kind, &mut Diagnostics::new(), |_, _| Some(())).into_assets() {
            let (text, mut roots) = (asset.json.span().text(), Vec::new());
            if text.contains("InteractionVars") || text.contains("Ability") || text.contains("DeathInteraction") {
                collect(&asset.json, &mut Vec::new(), &mut roots);
                files.push(FileRoots { id: asset.id().to_owned(), json: asset.json, roots });
            }
        }
    }
    files
}

/// `path` holds the keys and the array indexes on the way to `value`.
fn collect(value: &Value, path: &mut Vec<String>, roots: &mut Vec<(String, Value)>) {
    for (index, item) in value.as_array().unwrap_or_default().iter().enumerate() {
        if item.as_object().is_some() {
            path.push(index.to_string());
            collect(item, path, roots);
            path.pop();
        }
    }
    for (key, member) in value.as_object().unwrap_or_default() {
        if member.as_object().is_none() && member.as_array().is_none() {
            continue;
        }
        let key = key.as_str().unwrap_or_default();
        let owner_key = path.last().map_or("", String::as_str);
        let is_link = owner_key.ends_with("InteractionVars") || matches!(key, "Ability" | "DeathInteraction");
        let is_of_variant = owner_key == "_InteractionVars";
        path.push(key.to_owned());
        if !is_link {
            collect(member, path, roots);
        } else if member.as_object().is_some() && member.get("Compute").is_none() {
            // The game names a variant's root after its variable alone.
            roots.push((if is_of_variant { key.to_owned() } else { path.join("_") }, member.clone()));
        }
        path.pop();
    }
}
