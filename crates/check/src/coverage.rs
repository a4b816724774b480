//! What a check has examined, and what it has not.

use std::collections::BTreeMap;

use hylith_packs::PackFile;
use serde_json::{Value, json};

use crate::files::FileType;

/// The files of the checked packs, by how far they were examined.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Coverage {
    /// How many were checked for syntax, keys, values and references.
    pub whole: usize,
    /// By folder, how many were checked only for syntax and for the references that can be told by their keys.
    pub syntax_only: BTreeMap<String, usize>,
    /// By ending, how many were not opened, such as pictures.
    pub not_opened: BTreeMap<String, usize>,
}

impl Coverage {
    /// `is_partly_read` tells the files that their readers have not gone through, such as those with broken syntax.
    pub(crate) fn new(
        files: &[PackFile],
        reached_zone_files: usize,
        is_partly_read: impl Fn(&PackFile) -> bool,
    ) -> Self {
        let mut coverage = Self::default();
        let mut zone_files = 0;
        for file in files {
            match FileType::of(file) {
                FileType::NotOpened => {
                    let name = file.path().rsplit('/').next().unwrap_or_default();
                    let ending = name.rfind('.').map_or("other", |dot| &name[dot..]);
                    *coverage.not_opened.entry(ending.to_lowercase()).or_default() += 1;
                }
                FileType::Zones => zone_files += 1,
                FileType::NotRead(kind) => coverage.add_syntax_only(format!("Server/{}", kind.folder), 1),
                FileType::OtherJson => coverage.add_syntax_only(top_folder(file), 1),
                file_type if is_partly_read(file) => {
                    let folder = file_type.kind().map(|kind| format!("Server/{}", kind.folder));
                    coverage.add_syntax_only(folder.unwrap_or_else(|| top_folder(file)), 1);
                }
                _ => coverage.whole += 1,
            }
        }
        coverage.whole += reached_zone_files;
        if zone_files > reached_zone_files {
            coverage.add_syntax_only("Server/World".to_owned(), zone_files - reached_zone_files);
        }
        coverage
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.whole += other.whole;
        for (folder, count) in other.syntax_only {
            self.add_syntax_only(folder, count);
        }
        for (ending, count) in other.not_opened {
            *self.not_opened.entry(ending).or_default() += count;
        }
    }

    pub(crate) fn to_json(&self) -> Value {
        json!({"whole": self.whole, "syntax_only": self.syntax_only, "not_opened": self.not_opened})
    }

    fn add_syntax_only(&mut self, folder: String, count: usize) {
        *self.syntax_only.entry(folder).or_default() += count;
    }
}

/// The first two folders of a file's path, or three where the second holds many types.
fn top_folder(file: &PackFile) -> String {
    let Some((folder, _)) = file.path().rsplit_once('/') else { return file.path().to_owned() };
    let parts: Vec<&str> = folder.split('/').collect();
    let depth = match parts[..] {
        ["Server", "Item" | "NPC" | "Entity" | "Audio" | "HytaleGenerator", ..] => 3,
        ["Server", ..] => 2,
        _ => 1,
    };
    parts[..depth.min(parts.len())].join("/")
}
