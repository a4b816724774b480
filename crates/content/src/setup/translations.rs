//! The texts of `.lang` files, by language.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hylith_packs::{Diagnostic, Diagnostics, PackFile, Packs, Source, limits};
use hylith_protocol::packets::{UpdateTranslations, UpdateType};
use hylith_protocol::{EncodeError, Frames};

use crate::loader::Loader;

/// The folder of a pack that has a subfolder for each language.
const FOLDER: &str = "Server/Languages";
/// The language that fills the gaps of all others, normalized.
const FALLBACK_LANGUAGE: &str = "en-us";
/// The most languages over all packs.
const MAX_LANGUAGES: usize = 256;
/// The most bytes of keys and texts in one language.
const MAX_LANGUAGE_BYTES: usize = 64 << 20;
/// The most bytes in one key and its text.
const MAX_ENTRY_BYTES: usize = 1 << 20;

/// One packet for each language that some pack has.
#[derive(Debug, Clone, Default)]
pub(crate) struct Translations {
    fallback: Frames,
    others: BTreeMap<String, Frames>,
}

type Texts = BTreeMap<String, String>;

impl Translations {
    pub(super) fn load(loader: &mut Loader<'_>) -> Result<Self, EncodeError> {
        let diagnostics = &mut loader.diagnostics;
        let mut languages = BTreeMap::from([(FALLBACK_LANGUAGE.to_owned(), Vec::new())]);
        for file in loader.packs.iter().flat_map(|pack| pack.files_in(FOLDER)) {
            let Some((language, _)) = language_and_path(&file) else { continue };
            if !file.matches(FOLDER, "lang", diagnostics) {
                continue;
            }
            let language = normalize(language);
            if languages.len() == MAX_LANGUAGES && !languages.contains_key(&language) {
                let finding = Diagnostic::error("limit", format!("there are more than {MAX_LANGUAGES} languages"));
                diagnostics.push(finding.in_file(file.pack().location()));
                continue;
            }
            languages.entry(language).or_default().push(file);
        }
        let english = read(&languages.remove(FALLBACK_LANGUAGE).unwrap_or_default(), Texts::new(), diagnostics);
        let others =
            languages.into_iter().map(|(name, files)| Ok((name, encode(read(&files, english.clone(), diagnostics))?)));
        Ok(Self { others: others.collect::<Result<_, _>>()?, fallback: encode(english)? })
    }

    /// The texts of a recording. Its first language is the fallback.
    pub(crate) fn recorded(languages: impl IntoIterator<Item = (String, Frames)>) -> Self {
        let mut languages = languages.into_iter().map(|(name, texts)| (normalize(&name), texts));
        Self { fallback: languages.next().unwrap_or_default().1, others: languages.collect() }
    }

    /// For each language that any of `sets` has, combines their packets into one.
    pub(crate) fn combine<const N: usize, E>(
        sets: [&Self; N],
        combine: impl Fn([Frames; N]) -> Result<Frames, E>,
    ) -> Result<Self, E> {
        let languages: BTreeSet<_> = sets.iter().flat_map(|set| set.others.keys()).collect();
        let others = languages.into_iter().map(|name| Ok((name.clone(), combine(sets.map(|set| set.get(name)))?)));
        Ok(Self { others: others.collect::<Result<_, E>>()?, fallback: combine(sets.map(|set| set.fallback.clone()))? })
    }

    pub(super) fn get(&self, language: &str) -> Frames {
        self.others.get(&normalize(language)).unwrap_or(&self.fallback).clone()
    }
}

/// The languages in which the packs have texts, as their folders spell them.
pub(crate) fn languages(packs: &Packs) -> Vec<String> {
    let files = packs.iter().flat_map(|pack| pack.files_in(FOLDER));
    let names = files.filter_map(|file| language_and_path(&file).map(|(name, _)| (normalize(name), name.to_owned())));
    names.collect::<BTreeMap<_, _>>().into_values().take(MAX_LANGUAGES).collect()
}

/// A file's language, and its path within that language's folder.
fn language_and_path(file: &PackFile) -> Option<(&str, &str)> {
    file.path()[FOLDER.len() + 1..].split_once('/')
}

fn normalize(language: &str) -> String {
    language.to_ascii_lowercase().replace('_', "-")
}

fn encode(texts: Texts) -> Result<Frames, EncodeError> {
    Frames::of(&UpdateTranslations { r#type: UpdateType::Init, translations: Some(texts.into_iter().collect()) })
}

/// Adds the texts of `files` to `texts`. A later one replaces an earlier one with the same key.
fn read(files: &[PackFile], mut texts: Texts, diagnostics: &mut Diagnostics) -> Texts {
    let mut bytes = 0;
    for file in files {
        let Some(((_, path), source)) = language_and_path(file).zip(file.read_text(diagnostics)) else { continue };
        let prefix = path[..path.len() - "lang".len()].replace('/', ".");
        for (key, text) in parse(&source, diagnostics) {
            bytes += prefix.len() + key.len() + text.len();
            if bytes > MAX_LANGUAGE_BYTES {
                let message = format!("the language exceeds {} MiB; the rest is left out", MAX_LANGUAGE_BYTES >> 20);
                diagnostics.push(Diagnostic::error("limit", message).in_file(file.location()));
                return texts;
            }
            texts.insert([&prefix, key].concat(), text);
        }
    }
    texts
}

/// Reads lines of `key = text`. A `#` starts a comment line, and a `\` at the end continues the text on the next.
fn parse<'a>(source: &'a Arc<Source>, diagnostics: &mut Diagnostics) -> Vec<(&'a str, String)> {
    let mut offset = 0;
    let mut lines = source.text().split_inclusive('\n').flat_map(split_at_lone_returns).map(|line| {
        offset += line.len();
        (offset - line.len()..offset, line.trim())
    });
    let (mut entries, mut mistakes) = (Vec::new(), Vec::new());
    while let Some((range, line)) = lines.next() {
        if line.starts_with('#') || line.chars().all(char::is_control) {
            continue;
        }
        let Some((key, first)) = line.split_once('=').filter(|(key, _)| !key.is_empty()) else {
            mistakes.push((
                range,
                "lang-syntax",
                "this line is ignored",
                "write `key = text`, or start a comment with `#`",
            ));
            continue;
        };
        let (mut text, mut last) = (String::new(), first.trim_start());
        while let Some(start) = last.strip_suffix('\\') {
            text += start;
            last = lines.next().map_or("", |(_, next)| next);
        }
        text += last;
        if key.len() + text.len() > MAX_ENTRY_BYTES {
            mistakes.push((range, "limit", "this text is longer than 1 MiB, and is ignored", "shorten it"));
        } else {
            entries.push((key.trim_end(), text.replace("\\n", "\n").replace("\\t", "\t")));
        }
    }
    for (range, code, message, help) in mistakes.into_iter().take(limits::FINDINGS_PER_FILE) {
        diagnostics.push(Diagnostic::warning(code, message).at(&source.span(range)).with_help(help));
    }
    entries
}

/// Splits a line further where a carriage return without a line feed ends one.
fn split_at_lone_returns(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line;
    std::iter::from_fn(move || {
        let end = rest.find('\r').map(|at| at + 1).filter(|&end| &rest[end..] != "\n").unwrap_or(rest.len());
        let (first, after) = rest.split_at(end);
        rest = after;
        (!first.is_empty()).then_some(first)
    })
}
