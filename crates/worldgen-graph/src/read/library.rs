//! The generator's files of all packs, and the names that they export.

use std::collections::BTreeMap;

use hylith_content::Content;
use hylith_packs::{Diagnostic, Diagnostics, Field as Json, PackFile, Severity, Value, limits};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Reader;
use super::object::Warnings;
use crate::density::Density;
use crate::positions::Positions;
use crate::props::{Assignments, Distribution, Prop};
use crate::seed::Prefix;

const ROOT: &str = "Server/HytaleGenerator";

pub(super) const STRUCTURES: &str = "WorldStructures";
pub(super) const BIOMES: &str = "Biomes";

type ReadFile = fn(&mut Reader<'_>, Json<'_>);

/// Each folder, with the way to read a file in it.
const FOLDERS: [(&str, ReadFile); 8] = [
    ("Density", |reader, json| _ = reader.node::<Density>(json)),
    ("Positions", |reader, json| _ = reader.node::<Positions>(json)),
    ("MaterialMasks", |reader, json| _ = reader.mask(json)),
    ("Props", |reader, json| _ = reader.node::<Prop>(json)),
    ("Assignments", |reader, json| _ = reader.node::<Assignments>(json)),
    ("PropDistributions", |reader, json| _ = reader.node::<Distribution>(json)),
    (BIOMES, |reader, json| _ = reader.biome(json, "")),
    (STRUCTURES, |reader, json| reader.list_exports_of_structure(json)),
];

#[derive(Default)]
pub(crate) struct Library {
    /// In load order.
    files: Vec<File>,
    /// The index of each file, by its folder and its id in lower case.
    ids: BTreeMap<(&'static str, String), usize>,
    /// Each family's exports, by name.
    exports: FxHashMap<&'static str, FxHashMap<String, Export>>,
    /// The names that a file seems to export from a part that could not be read, with the last such file.
    hidden_exports: FxHashMap<String, usize>,
    /// A file of which not even the text is known.
    unreadable: Option<usize>,
}

pub(super) struct File {
    pub(super) id: String,
    /// It is `None` if the file is not JSON.
    pub(super) json: Option<Value>,
    /// What was found about its text and syntax.
    pub(super) findings: Vec<Diagnostic>,
    /// The first mistake in it, of any kind.
    error: Option<Diagnostic>,
}

struct Export {
    file: usize,
    value: Value,
    /// Another file of the same pack that exports the name too.
    rival: Option<usize>,
}

impl Library {
    /// Reads all files. It fails only if they are too many bytes.
    pub(crate) fn open(content: &Content) -> Result<Self, Box<Diagnostic>> {
        let mut library = Self::default();
        let (mut bytes, mut first_of_pack) = (0, 0);
        let sources = sources(content);
        for (index, (folder, source, findings)) in sources.iter().enumerate() {
            bytes += source.size().min(limits::TEXT_BYTES);
            if bytes > limits::TYPE_BYTES {
                let problem = format!("with this file, those in `{ROOT}` pass {} MiB", limits::TYPE_BYTES >> 20);
                return Err(Diagnostic::error("limit", problem)
                    .in_file(source.location())
                    .with_help("remove some")
                    .into());
            }
            if source.pack().id() != sources[first_of_pack].1.pack().id() {
                first_of_pack = index;
            }
            library.add(content, *folder, source, findings.clone(), first_of_pack);
        }
        Ok(library)
    }

    fn add(
        &mut self,
        content: &Content,
        folder: usize,
        source: &PackFile,
        mut findings: Diagnostics,
        first_of_pack: usize,
    ) {
        let ((folder, read), index) = (FOLDERS[folder], self.files.len());
        let json = source.read_json(&mut findings);
        let (mut reader, mut all_findings) = (Reader::new(content, None, Prefix::of_world(0, None)), findings.clone());
        if let Some(json) = &json {
            json.read(&mut all_findings, |json| {
                read(&mut reader, json);
                Some(())
            });
        }
        let error = all_findings.into_iter().find(|finding| finding.severity == Severity::Error);
        if error.is_some() {
            let listed: FxHashSet<&str> = reader.exports.iter().map(|(_, name, _)| &**name).collect();
            match source.read_text(&mut Diagnostics::new()) {
                Some(text) => {
                    let hidden = exported_names(text.text()).filter(|name| !listed.contains(name));
                    self.hidden_exports.extend(hidden.map(|name| (name.to_owned(), index)));
                }
                None => self.unreadable = Some(index),
            }
        }
        for (family, name, value) in reader.exports {
            let exports = self.exports.entry(family).or_default();
            let rival =
                exports.get(&name).map(|earlier| earlier.file).filter(|file| (first_of_pack..index).contains(file));
            exports.insert(name, Export { file: index, value, rival });
        }
        self.ids.insert((folder, source.stem().to_lowercase()), index);
        self.files.push(File { id: source.stem().to_owned(), json, findings: findings.into_iter().collect(), error });
    }

    pub(super) fn file(&self, folder: &'static str, id: &str) -> Option<&File> {
        Some(&self.files[*self.ids.get(&(folder, id.to_lowercase()))?])
    }

    pub(super) fn ids(&self, folder: &str) -> impl Iterator<Item = &str> {
        self.ids.iter().filter(move |((known, _), _)| *known == folder).map(|(_, &index)| &*self.files[index].id)
    }

    /// The first mistake in each file that has one.
    pub(crate) fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.files.iter().filter_map(|file| file.error.as_ref())
    }

    /// The node that an import at `place` stands for.
    ///
    /// An unknown name is a warning, since the game takes it as nothing. But if a broken file may export the name, the
    /// land would not be the intended one, and that file's mistake is an error.
    pub(super) fn export(&self, family: &str, name: &str, place: Json<'_>, warnings: &Warnings) -> Option<&Value> {
        let exports = self.exports.get(family);
        let export = exports.and_then(|exports| exports.get(name));
        let broken = match (self.hidden_exports.get(name), export) {
            (Some(&hiding), Some(export)) if hiding < export.file => None,
            (Some(&hiding), _) => Some(hiding),
            (None, Some(_)) => None,
            (None, None) => self.unreadable,
        };
        if let Some(mut error) = broken.and_then(|file| self.files[file].error.clone()) {
            error.consequence = Some(format!("so the {family} {name:.100?} cannot be imported"));
            place.report(error);
            return None;
        }
        let Some(export) = export else {
            warnings.once(format!("import {family} {name}"), || {
                let problem = format!("no file exports the {family} `{name}`, so the import stands for nothing");
                let warning = Diagnostic::warning("missing-export", problem).at(&place.span());
                let known = exports.into_iter().flat_map(|exports| exports.keys().map(String::as_str));
                warning.with_help("correct the name, or add the pack that exports it").with_suggestion(name, known)
            });
            return None;
        };
        let file = &self.files[export.file];
        for (number, finding) in file.findings.iter().enumerate() {
            warnings.once(format!("finding {number} of {}", export.file), || finding.clone());
        }
        if let Some(rival) = export.rival {
            warnings.once(format!("import {family} {name}"), || {
                let problem = format!(
                    "`{}` exports the {family} `{name}` too, and the game may use either",
                    self.files[rival].id
                );
                Diagnostic::note("duplicate-export", problem).at(export.value.span()).with_help("Hylith uses this one")
            });
        }
        Some(&export.value)
    }
}

/// Reads one file by itself, skipped nodes included, and reports all that is wrong in it.
pub(crate) fn examine_json(content: &Content, path: &str, json: &Value, findings: &mut Diagnostics) {
    let folder = path.split('/').nth(2).unwrap_or_default();
    let Some((folder, read)) = FOLDERS.iter().find(|(known, _)| known.eq_ignore_ascii_case(folder)) else { return };
    let mut reader = Reader::new(content, None, Prefix::of_world(0, None));
    json.read(findings, |json| {
        if *folder == STRUCTURES {
            reader.examine_structure(json)
        } else {
            read(&mut reader, json)
        }
        Some(())
    });
    findings.extend(reader.warnings.take());
}

/// The files that no later one replaces, in load order, each with its folder's index and the findings about its name.
fn sources(content: &Content) -> Vec<(usize, PackFile, Diagnostics)> {
    let mut sources = Vec::new();
    for pack in content.packs() {
        for (index, (folder, _)) in FOLDERS.iter().enumerate() {
            let path = format!("{ROOT}/{folder}");
            for file in pack.files_in(&path) {
                let mut findings = Diagnostics::new();
                if file.matches(&path, "json", &mut findings) {
                    sources.push((index, file, findings));
                }
            }
        }
    }
    let mut seen = FxHashSet::default();
    sources.reverse();
    sources.retain(|(folder, file, _)| seen.insert((*folder, file.stem().to_lowercase())));
    sources.reverse();
    sources
}

/// The names that follow the word `ExportAs` in a text that need not be JSON.
fn exported_names(text: &str) -> impl Iterator<Item = &str> {
    text.split("ExportAs").skip(1).filter_map(|rest| {
        let value = rest.trim_start_matches('"').trim_start().trim_start_matches(':').trim_start();
        value.strip_prefix('"')?.split('"').next().filter(|name| !name.is_empty())
    })
}
