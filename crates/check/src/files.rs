//! Tells from a file's path how it is checked.

use hylith_content::reading::{AssetKind, lang};
use hylith_packs::PackFile;

use crate::catalog::{ends_with, is_json, starts_with};

/// The endings of the files that hold JSON under another name.
const OTHER_JSON_ENDINGS: [&str; 4] = [".blockymodel", ".blockyanim", ".particlesystem", ".particlespawner"];

/// How a file is checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileType {
    Manifest,
    /// A `.lang` file.
    Texts,
    /// An asset whose readers ask for the keys that they need, and leave unknown keys to the checker.
    Asset(AssetKind),
    /// A role, a spawn rule or a type that those refer to. Their readers report unknown keys themselves.
    NpcAsset(AssetKind),
    /// A file of the node-graph generator.
    Graph(AssetKind),
    /// A file of the adventure generator.
    Zones,
    Prefab,
    /// JSON of a type that the game reads and Hylith does not.
    NotRead(AssetKind),
    /// Any other JSON. A plugin or the client may read it, with a parser that is not known.
    OtherJson,
    /// Anything else, such as a picture.
    NotOpened,
}

impl FileType {
    pub(crate) fn of(file: &PackFile) -> Self {
        let path = file.path();
        if path.eq_ignore_ascii_case("manifest.json") {
            return Self::Manifest;
        }
        if ends_with(path, ".lang") {
            return Self::Texts;
        }
        if !is_json(file) && !OTHER_JSON_ENDINGS.iter().any(|ending| ends_with(path, ending)) {
            return Self::NotOpened;
        }
        if !starts_with(path, "Server/") || starts_with(path, lang::FOLDER) {
            return Self::OtherJson;
        }
        if ends_with(path, ".prefab.json") {
            return Self::Prefab;
        }
        if starts_with(path, "Server/World/") && is_json(file) {
            return Self::Zones;
        }
        let read_kind = if is_json(file) { AssetKind::of_path(path) } else { None };
        match read_kind {
            Some(AssetKind::PREFAB) => Self::OtherJson,
            Some(AssetKind::ROLE) if file.stem().starts_with('!') => Self::NotOpened,
            Some(kind) if kind.folder.starts_with("HytaleGenerator/") => Self::Graph(kind),
            Some(kind @ (AssetKind::CURVE | AssetKind::BLOCK_SET)) => Self::NpcAsset(kind),
            Some(kind) if kind.folder.starts_with("NPC/") => Self::NpcAsset(kind),
            Some(kind) => Self::Asset(kind),
            None => match AssetKind::NOT_READ.iter().find(|kind| kind.contains_path(path)) {
                Some(&kind) => Self::NotRead(kind),
                None => Self::OtherJson,
            },
        }
    }

    /// The kind of asset that such a file is.
    pub(crate) fn kind(self) -> Option<AssetKind> {
        match self {
            Self::Asset(kind) | Self::NpcAsset(kind) | Self::Graph(kind) | Self::NotRead(kind) => Some(kind),
            Self::Prefab => Some(AssetKind::PREFAB),
            _ => None,
        }
    }

    /// What the glossary and the schemas call the file's outermost object.
    pub(crate) fn shape(self) -> &'static str {
        match self.kind() {
            Some(kind) => kind.name,
            None if self == Self::Manifest => "manifest",
            None => "",
        }
    }
}
