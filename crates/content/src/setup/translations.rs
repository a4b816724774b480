//! The texts of `.lang` files, by language.

use std::collections::{BTreeMap, BTreeSet};

use hylith_packs::{Diagnostic, Diagnostics, PackFile, Packs};
use hylith_protocol::packets::{UpdateTranslations, UpdateType};
use hylith_protocol::{EncodeError, Frames};

use crate::loader::Loader;
use crate::reading::lang::{self, FOLDER, language_and_path};

/// The language that fills the gaps of all others, normalized.
const FALLBACK_LANGUAGE: &str = "en-us";
/// The most languages over all packs.
const MAX_LANGUAGES: usize = 256;
/// The most bytes of keys and texts in one language.
const MAX_LANGUAGE_BYTES: usize = 64 << 20;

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
        let prefix = lang::key_prefix(path);
        for lang::Entry { key, text } in lang::parse(&source, diagnostics) {
            let key = key.text();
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
