//! Reads the generator's files for a checker.

use std::collections::BTreeMap;

use hylith_content::Content;
use hylith_packs::{Diagnostic, Diagnostics, PackFile, Severity, Value};
use rustc_hash::FxHashSet;

use super::files::{Files, parse_file};
use super::{biome, caves, climate, noise, zone};
use crate::{Checked, Settings};

/// A kind of file of the generator's, for editors.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct FileKind {
    /// What it holds, such as `biome`.
    pub name: &'static str,
    /// The patterns of its file names, in which `*` stands for any text.
    pub patterns: &'static [&'static str],
    /// The keys of its outermost object, with spaces between them.
    pub keys: &'static str,
}

/// The kinds of file that can be told by their names.
pub const FILE_KINDS: [FileKind; 7] = [
    FileKind { name: "world", patterns: &["World.json"], keys: super::WORLD_KEYS },
    FileKind { name: "mask", patterns: &["Mask.json"], keys: climate::MASK_KEYS },
    FileKind { name: "zone list", patterns: &["Zones.json"], keys: climate::ZONE_LIST_KEYS },
    FileKind { name: "zone", patterns: &["Zone.json"], keys: zone::ZONE_KEYS },
    FileKind { name: "biome", patterns: &["Tile.*.json", "Custom.*.json"], keys: biome::BIOME_KEYS },
    FileKind { name: "cave list", patterns: &["Caves.json"], keys: caves::LIST_KEYS },
    FileKind { name: "cave node", patterns: &["*.node.json"], keys: caves::NODE_KEYS },
];

/// The keys of a noise, with spaces between them.
pub const NOISE_KEYS: &str = noise::NOISE_KEYS;

/// JSON files below `Server/World`. Parsing them needs no [`Content`], so it can be done while that loads.
#[derive(Debug)]
pub struct ParsedFiles(Vec<(PackFile, Checked<Value>)>);

impl ParsedFiles {
    /// Reads and parses files. This blocks on I/O.
    pub fn new(files: &[PackFile]) -> Self {
        Self(files.iter().map(|file| (file.clone(), parse_file(file))).collect())
    }

    /// The mistakes in their syntax.
    pub fn syntax_errors(&self) -> Vec<Diagnostic> {
        self.0.iter().filter_map(|(_, parsed)| parsed.as_ref().err().map(|finding| (**finding).clone())).collect()
    }
}

/// Loads each generator that one of `files` belongs to, and checks the syntax of those that it does not reach. Loading
/// ends at a generator's first error. Also returns how many of `files` were reached.
///
/// A broken file that a sound generator never reads is only a warning, and none at all in the base game, whose folder
/// also holds notes and drafts that are named `.json`.
pub fn examine(content: &Content, ParsedFiles(files): &ParsedFiles) -> (Vec<Diagnostic>, usize) {
    let (packs, mut findings, mut reached_count) = (content.packs(), Diagnostics::new(), 0);
    let mut by_generator: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for (file, parsed) in files {
        by_generator.entry(file.path().split('/').nth(2).unwrap_or_default()).or_default().push((file, parsed));
    }
    for (name, files) in by_generator {
        let settings = Settings { name: name.to_owned(), ..Settings::new(0) };
        let has_world =
            packs.iter().any(|pack| pack.file(&format!("Server/World/{}/World.json", settings.name)).is_some());
        let (mut is_sound, mut reached) = (false, FxHashSet::default());
        if has_world {
            let loaded = Files::new(packs, &settings.name, &settings.version).and_then(|mut own| {
                let values =
                    files.iter().filter_map(|(file, parsed)| Some((file.location(), parsed.as_ref().ok()?.clone())));
                own.parsed_before = values.collect();
                let rules = super::load_files(&own, content, &settings, &mut findings);
                reached = own.into_locations();
                rules
            });
            match loaded {
                Ok(_) => is_sound = true,
                Err(finding) => findings.push(*finding),
            }
        }
        for (file, parsed) in files {
            if reached.contains(&file.location()) {
                reached_count += 1;
            } else if let Err(finding) = parsed {
                let mut finding = (**finding).clone();
                if is_sound && packs.base_game().is_some_and(|base| base.id() == file.pack().id()) {
                    continue;
                }
                if is_sound {
                    finding.severity = Severity::Warning;
                    finding.consequence = Some("the generator does not read this file".to_owned());
                }
                findings.push(finding);
            }
        }
    }
    (findings.into_iter().collect(), reached_count)
}
