//! What the readers do not say about keys: the game's keys that Hylith has no use for, which keys name other assets,
//! and what keys mean.
//!
//! The data is in the text files of the folder `glossary`. A line in square brackets lists the places that the next
//! entries apply to, with commas between them:
//!
//! | Place | Stands for |
//! |---|---|
//! | `item` | an object that is an item, in a file of its own or written inline |
//! | `.Bench` | an object under the key `Bench`, or in a list there |
//! | `.Stages.*` | an object under any key of the object under `Stages` |
//! | `generator` | any object of the node-graph generator |
//! | `*` | any other object |
//!
//! An entry is `KEYS [LINK KIND] [: MEANING]`. Keys have spaces between them. A `+` before them says that the game has
//! them there although no reader asks for them, and a key that starts with `*` stands for all with that ending. The link
//! `->` says that the value, or each item of it, is a name that must exist. With `~>` the game does without it, and with
//! `#>` the names are the keys of the value. Of several entries for a key, the one for the narrowest place counts.

use std::sync::LazyLock;

use hylith_content::reading::AssetKind;
use rustc_hash::FxHashMap;

const FILES: [&str; 7] = [
    include_str!("glossary/anywhere.txt"),
    include_str!("glossary/items.txt"),
    include_str!("glossary/blocks.txt"),
    include_str!("glossary/interactions.txt"),
    include_str!("glossary/entities.txt"),
    include_str!("glossary/roles.txt"),
    include_str!("glossary/generator.txt"),
];

pub(crate) static GLOSSARY: LazyLock<Glossary> = LazyLock::new(Glossary::parse);

/// Where an object stands.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Scope<'a> {
    /// What the object is, if it is a file's outermost object or a reader has said so.
    pub(crate) shape: &'static str,
    /// The key that holds it.
    pub(crate) holder: &'a str,
    /// The key that holds the object with that key.
    pub(crate) outer: &'a str,
    pub(crate) is_in_generator: bool,
}

/// What kind of name a key has.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LinkRule {
    pub(crate) kind: AssetKind,
    /// Whether the game refuses a file in which the name does not exist.
    pub(crate) is_required: bool,
    /// Whether the names are the keys of the value.
    pub(crate) is_in_keys: bool,
}

#[derive(Default)]
pub(crate) struct Glossary {
    /// The entries of each key, for the narrowest place first.
    by_key: FxHashMap<&'static str, Vec<Entry>>,
    /// The entries for all keys with an ending.
    by_ending: Vec<(&'static str, Entry)>,
}

#[derive(Clone, Copy)]
struct Entry {
    place: Place,
    is_unread: bool,
    link: Option<LinkRule>,
    meaning: Option<&'static str>,
}

/// The narrowest comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Shape(&'static str),
    Under(&'static str),
    UnderAnyKeyOf(&'static str),
    Generator,
    Anywhere,
}

impl<'a> Scope<'a> {
    /// The scope of a value under one of the object's keys.
    pub(crate) fn inner(self, key: &'a str) -> Self {
        Self { shape: "", holder: key, outer: self.holder, ..self }
    }
}

impl Glossary {
    /// Whether the game has a key there that no reader asks for.
    pub(crate) fn is_unread(&self, scope: Scope<'_>, key: &str) -> bool {
        self.entries(scope, key).any(|entry| entry.is_unread)
    }

    /// All such keys, sorted.
    pub(crate) fn unread_keys(&self, scope: Scope<'_>) -> Vec<&'static str> {
        let mut keys: Vec<_> = self.by_key.keys().copied().filter(|key| self.is_unread(scope, key)).collect();
        keys.sort_unstable();
        keys
    }

    pub(crate) fn link(&self, scope: Scope<'_>, key: &str) -> Option<LinkRule> {
        self.entries(scope, key).find_map(|entry| entry.link)
    }

    pub(crate) fn meaning(&self, scope: Scope<'_>, key: &str) -> Option<&'static str> {
        self.entries(scope, key).find_map(|entry| entry.meaning)
    }

    fn entries(&self, scope: Scope<'_>, key: &str) -> impl Iterator<Item = &Entry> {
        let exact = self.by_key.get(key).map_or(&[][..], Vec::as_slice);
        let by_ending = self.by_ending.iter().filter(move |(ending, _)| key.ends_with(ending));
        exact.iter().chain(by_ending.map(|(_, entry)| entry)).filter(move |entry| entry.place.contains(scope))
    }

    fn parse() -> Self {
        let (mut glossary, mut places) = (Self::default(), Vec::new());
        for line in
            FILES.iter().flat_map(|text| text.lines()).filter(|line| !line.is_empty() && !line.starts_with("# "))
        {
            if let Some(list) = line.strip_prefix('[') {
                places = list.trim_end_matches(']').split(", ").map(Place::parse).collect();
                continue;
            }
            let (head, meaning) = line.split_once(": ").map_or((line, None), |(head, meaning)| (head, Some(meaning)));
            let (keys, link) = split_link(head);
            for &place in &places {
                let entry = Entry { place, is_unread: keys.starts_with('+'), link, meaning };
                for key in keys.trim_start_matches('+').split_whitespace() {
                    match key.strip_prefix('*') {
                        Some(ending) => glossary.by_ending.push((ending, entry)),
                        None => glossary.by_key.entry(key).or_default().push(entry),
                    }
                }
            }
        }
        for entries in glossary.by_key.values_mut() {
            entries.sort_by_key(|entry| entry.place);
        }
        glossary
    }
}

fn split_link(head: &'static str) -> (&'static str, Option<LinkRule>) {
    for arrow in [" -> ", " ~> ", " #> "] {
        if let Some((keys, kind)) = head.split_once(arrow) {
            let kind = AssetKind::named(kind);
            return (keys, Some(LinkRule { kind, is_required: arrow != " ~> ", is_in_keys: arrow == " #> " }));
        }
    }
    (head, None)
}

impl Place {
    fn parse(text: &'static str) -> Self {
        match text.strip_prefix('.') {
            Some(key) => key.strip_suffix(".*").map_or(Self::Under(key), Self::UnderAnyKeyOf),
            None if text == "*" => Self::Anywhere,
            None if text == "generator" => Self::Generator,
            None => Self::Shape(text),
        }
    }

    fn contains(self, scope: Scope<'_>) -> bool {
        match self {
            Self::Shape(shape) => scope.shape == shape,
            Self::Generator => scope.is_in_generator,
            _ if scope.is_in_generator => false,
            Self::Under(key) => scope.holder == key,
            Self::UnderAnyKeyOf(key) => scope.outer == key,
            Self::Anywhere => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_link_is_to_a_known_kind() {
        let by_key = GLOSSARY.by_key.iter().flat_map(|(key, entries)| entries.iter().map(move |entry| (*key, *entry)));
        for (key, entry) in by_key.chain(GLOSSARY.by_ending.iter().copied()) {
            assert!(key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'), "{key}");
            assert!(entry.link.is_none_or(|link| link.kind != AssetKind::named("")), "{key}");
        }
    }
}
