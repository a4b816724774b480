//! Finds and parses a generator's files in the packs. Only what is reached is read, since the game's own folder also
//! holds notes and broken files that are named `.json`.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use hylith_packs::{Diagnostic, Diagnostics, Pack, PackFile, Packs, Source, Value, Version};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Checked, limits};

/// The folder of the packs that change the land of worlds from some version on.
const VERSIONS: &str = "Server/World/$Versions";

pub(super) struct Files {
    /// The packs from the highest down, each with the path that stands before `Server`.
    layers: Vec<(Pack, String)>,
    /// The generator's folder, such as `Server/World/Default`.
    pub(super) root: String,
    parsed: RefCell<FxHashMap<String, Option<Value>>>,
    /// Files that the caller has parsed, by their locations.
    pub(super) parsed_before: FxHashMap<String, Value>,
    bytes_read: Cell<usize>,
    /// How many values have been looked at.
    pub(super) reads: Cell<usize>,
}

impl Files {
    /// Mods come first, then the version packs up to the world's version, and then the base game.
    pub(super) fn new(packs: &Packs, name: &str, version: &Version) -> Checked<Self> {
        let whole = |pack: &Pack| (pack.clone(), String::new());
        let mut files = Self {
            layers: packs.mods().iter().rev().map(whole).collect(),
            root: format!("Server/World/{name}"),
            parsed: RefCell::default(),
            parsed_before: FxHashMap::default(),
            bytes_read: Cell::new(0),
            reads: Cell::new(0),
        };
        let mut versioned = Vec::new();
        for file in packs.base_game().into_iter().flat_map(|pack| pack.files_in(VERSIONS)) {
            let Some((folder, "manifest.json")) = file.path()[VERSIONS.len() + 1..].split_once('/') else { continue };
            let manifest = files.parse(&file)?;
            let Some(Ok(own)) = manifest.get("Version").and_then(Value::as_str).map(Version::parse) else {
                let finding = Diagnostic::error("missing-key", "a version pack needs a `Version` such as \"1.0.0\"");
                return Err(finding.at(manifest.span()).into());
            };
            if own <= *version {
                versioned.push((own, (file.pack().clone(), format!("{VERSIONS}/{folder}/"))));
            }
        }
        versioned.sort_by(|(first, _), (second, _)| second.cmp(first));
        files.layers.extend(versioned.into_iter().map(|(_, layer)| layer));
        files.layers.extend(packs.iter().rev().skip(packs.mods().len()).map(whole));
        Ok(files)
    }

    /// The content of a file below the root, from the highest pack that has it. There a file or folder `!X` hides the
    /// `X` of the packs below.
    pub(super) fn open(&self, path: &str) -> Checked<Option<Value>> {
        if let Some(value) = self.parsed.borrow().get(path) {
            return Ok(value.clone());
        }
        let mut value = None;
        for (pack, prefix) in &self.layers {
            let root = format!("{prefix}{}", self.root);
            if let Some(file) = pack.file(&format!("{root}/{path}")) {
                value = Some(self.parse(&file)?);
                break;
            }
            if hides(pack, &root, path) {
                break;
            }
        }
        self.parsed.borrow_mut().insert(path.to_owned(), value.clone());
        Ok(value)
    }

    /// The names of the files that any pack has directly in a folder below the root, in byte order.
    pub(super) fn names_in(&self, folder: &str) -> Vec<String> {
        let mut names = BTreeMap::new();
        for (path, _) in self.files_below(&format!("{}/{folder}", self.root)).into_iter().flatten() {
            if !path.contains('/') {
                names.entry(path.to_lowercase()).or_insert(path);
            }
        }
        let mut names: Vec<String> = names.into_values().collect();
        names.sort_unstable();
        names
    }

    /// For each pack from the highest down, its files below a folder such as `Server/Prefabs`, each with its path there.
    pub(super) fn files_below(&self, folder: &str) -> Vec<Vec<(String, PackFile)>> {
        let in_layer = |(pack, prefix): &(Pack, String)| {
            let folder = format!("{prefix}{folder}");
            pack.files_in(&folder).map(|file| (file.path()[folder.len() + 1..].to_owned(), file)).collect()
        };
        self.layers.iter().map(in_layer).collect()
    }

    pub(super) fn parse(&self, file: &PackFile) -> Checked<Value> {
        let value = self.parsed_before.get(&file.location()).cloned().map_or_else(|| parse_file(file), Ok)?;
        self.bytes_read.set(self.bytes_read.get() + value.span().source().text().len());
        if self.bytes_read.get() > limits::TEXT_BYTES {
            return Err(too_large(file));
        }
        Ok(value)
    }

    /// The files that have been opened, as diagnostics name them.
    pub(super) fn into_locations(self) -> FxHashSet<String> {
        self.parsed.into_inner().into_values().flatten().map(|value| value.span().source().name().to_owned()).collect()
    }
}

pub(super) fn parse_file(file: &PackFile) -> Checked<Value> {
    let refuse = |code, message: String| Box::new(Diagnostic::error(code, message).in_file(file.location()));
    let bytes = file.read().map_err(|error| refuse("unreadable", format!("the file cannot be read: {error}")))?;
    if bytes.len() as u64 > hylith_packs::limits::TEXT_BYTES {
        return Err(too_large(file));
    }
    let source = Source::new(file.location(), with_usual_comments(&hylith_text::decode_lossy(&bytes).text));
    let mut findings = Diagnostics::new();
    Value::parse_lenient(&source, &mut findings).ok_or_else(|| {
        findings.last().cloned().map_or_else(|| refuse("json-syntax", "the file is not JSON".into()), Box::new)
    })
}

fn too_large(file: &PackFile) -> Box<Diagnostic> {
    let (each, all) = (hylith_packs::limits::TEXT_BYTES >> 20, limits::TEXT_BYTES >> 20);
    let message = format!("a generator's files may have {each} MiB each, and {all} MiB in all");
    Diagnostic::error("limit", message).in_file(file.location()).into()
}

/// Whether a pack has a file or folder `!X`, where `X` is a part of `path`.
fn hides(pack: &Pack, root: &str, path: &str) -> bool {
    let mut folder = root.to_owned();
    path.split('/').any(|part| {
        let marker = format!("{folder}/!{part}");
        folder = format!("{folder}/{part}");
        pack.file(&marker).is_some() || pack.files_in(&marker).len() > 0
    })
}

/// Writes `//` for each `#` that starts a comment, which the game's parser allows here and ours does not.
fn with_usual_comments(text: &str) -> Cow<'_, str> {
    let (mut copy, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(found) = text[at..].find(['"', '\'', '/', '#']) {
        at += found;
        let rest = &text[at..];
        let end_of = |closer: &str| rest[1..].find(closer).map_or(rest.len(), |end| end + 1 + closer.len());
        at += match rest.as_bytes() {
            [b'#', ..] => {
                copy += &text[copied..at];
                copy += "//";
                copied = at + 1;
                end_of("\n")
            }
            [b'/', b'/', ..] => end_of("\n"),
            [b'/', b'*', ..] => end_of("*/"),
            &[quote @ (b'"' | b'\''), ref inner @ ..] => {
                let mut is_escaped = false;
                let closes = |&byte: &u8| {
                    let was_escaped = is_escaped;
                    is_escaped = !was_escaped && byte == b'\\';
                    !was_escaped && byte == quote
                };
                inner.iter().position(closes).map_or(rest.len(), |end| end + 2)
            }
            _ => 1,
        };
    }
    if copied == 0 { text.into() } else { (copy + &text[copied..]).into() }
}
