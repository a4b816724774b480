//! One pack that is being edited, with the base game and its dependencies.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hylith_check::Workspace;
use serde_json::Value;

use crate::Options;
use crate::document::Document;

/// Where a mod's source tree keeps its pack.
const SOURCE_ROOT: &str = "src/main/resources";

pub(crate) struct Project {
    /// The pack's real path.
    pub(crate) root: PathBuf,
    pub(crate) workspace: Workspace,
    /// The diagnostics that the editor has, by location. Files without any are left out.
    pub(crate) published: BTreeMap<String, Vec<Value>>,
    /// Whether the whole pack has to be checked again.
    pub(crate) is_stale: bool,
}

impl Project {
    /// Opens and checks a pack. This blocks on I/O.
    pub(crate) fn open(root: &Path, options: &Options) -> Result<Self, String> {
        let real =
            |path: &PathBuf| path.canonicalize().map_err(|error| format!("cannot read {}: {error}", path.display()));
        let mut check = hylith_check::Options::default();
        check.packs = vec![root.to_owned()];
        check.assets = options.assets.as_ref().map(real).transpose()?;
        check.with = options.with.iter().map(real).collect::<Result<_, _>>()?;
        check.with.retain(|other| other != root && other.join(SOURCE_ROOT) != root);
        let workspace = Workspace::open(&check).map_err(|error| error.to_string())?;
        Ok(Self { root: root.to_owned(), workspace, published: BTreeMap::new(), is_stale: false })
    }

    /// A file as diagnostics name it, if it is one of this project's packs'.
    pub(crate) fn location_of(&self, path: &Path) -> Option<String> {
        let root = pack_root(path)?;
        let parts: Vec<_> = path.strip_prefix(&root).ok()?.iter().map(|part| part.to_string_lossy()).collect();
        Some(self.workspace.file(&format!("{}/{}", root.display(), parts.join("/")))?.location())
    }

    /// The texts of the open documents that are this project's, by location.
    pub(crate) fn unsaved(&self, documents: &BTreeMap<PathBuf, Document>) -> BTreeMap<String, Arc<str>> {
        let located =
            documents.iter().filter_map(|(path, document)| Some((self.location_of(path)?, document.text.clone())));
        located.collect()
    }
}

/// The root of the pack that a file is in: the folder that holds its `Server` or `Common`.
pub(crate) fn pack_root(file: &Path) -> Option<PathBuf> {
    let is_content = |path: &&Path| {
        let name = path.file_name().unwrap_or_default();
        ["Server", "Common", "manifest.json"].iter().any(|known| name.eq_ignore_ascii_case(known))
    };
    let roots: Vec<&Path> = file.ancestors().filter(is_content).filter_map(Path::parent).collect();
    // A pack has further folders of these names inside it, and a server's own folder may be called `Server`.
    let with_manifest = roots.iter().find(|root| is_pack(root));
    let without = || roots.iter().rfind(|root| file.starts_with(root.join("Server")));
    with_manifest.or_else(without).map(|root| root.to_path_buf())
}

/// The packs that an editor's folder is or holds: itself, its source tree's, and those one folder down.
pub(crate) fn packs_in(folder: &Path) -> Vec<PathBuf> {
    let mut children: Vec<PathBuf> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    children.sort();
    let candidates = [folder.to_owned(), folder.join(SOURCE_ROOT)].into_iter().chain(children);
    candidates.filter(|path| is_pack(path)).filter_map(|path| path.canonicalize().ok()).collect()
}

/// Other programs have a `manifest.json` too.
fn is_pack(folder: &Path) -> bool {
    folder.join("manifest.json").is_file() && (folder.join("Server").is_dir() || folder.join("Common").is_dir())
}
