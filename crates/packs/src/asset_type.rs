//! Where a type of asset lives, and how its children inherit.

use std::collections::{HashMap, HashSet};

use crate::parse::Dialect;
use crate::value::Data;
use crate::{Detail, Diagnostics, Source, Value};

/// The description of a type of asset, for [`Packs::load`](crate::Packs::load).
///
/// By default a child starts as a copy of its `Parent`, each key that it writes replaces the parent's whole, and
/// `Tags` add up. The methods change that for single keys, named by paths such as `BlockType.Light`, in which `*`
/// stands for any key.
#[derive(Debug, Clone)]
pub struct AssetType {
    pub(crate) name: String,
    pub(crate) folder: String,
    pub(crate) has_parents: bool,
    pub(crate) is_read_without_parent: bool,
    /// A key that holds an asset of its own, and the folder where such assets stand alone.
    pub(crate) inline: Option<(String, String)>,
    pub(crate) dialect: Dialect,
    pub(crate) skipped_prefix: Option<char>,
    /// The assets that have no file and can be a `Parent`, each with its id.
    built_in: Vec<(String, Value)>,
    merged: Vec<String>,
    not_inherited: Vec<String>,
}

impl AssetType {
    /// A type that messages call `name`, whose files are in and below `Server/<folder>`.
    pub fn new(name: &str, folder: &str) -> Self {
        Self {
            name: name.to_owned(),
            folder: format!("Server/{folder}"),
            has_parents: true,
            is_read_without_parent: false,
            inline: None,
            dialect: Dialect::Strict,
            skipped_prefix: None,
            built_in: Vec::new(),
            merged: Vec::new(),
            not_inherited: Vec::new(),
        }
    }

    /// Makes the objects at these paths merge key by key.
    #[must_use]
    pub fn merging(mut self, paths: &[&str]) -> Self {
        self.merged.extend(paths.iter().map(|&path| path.to_owned()));
        self
    }

    /// Keeps children from inheriting the values at these paths.
    #[must_use]
    pub fn not_inheriting(mut self, paths: &[&str]) -> Self {
        self.not_inherited.extend(paths.iter().map(|&path| path.to_owned()));
        self
    }

    /// Leaves `Parent` to the decoder, for types that give it another meaning or none.
    #[must_use]
    pub fn without_parents(mut self) -> Self {
        self.has_parents = false;
        self
    }

    /// Under [`check`](crate::PackOptions::check), keeps a file whose `Parent` no pack has, with only its own keys. Its
    /// [field is partial](crate::Field::is_partial). Later steps, such as following its links, then cover it too.
    #[must_use]
    pub fn checked_without_parent(mut self) -> Self {
        self.is_read_without_parent = true;
        self
    }

    /// Allows what vanilla allows in role files: a byte-order mark, comments, and single or missing quotes.
    #[must_use]
    pub fn lenient(mut self) -> Self {
        self.dialect = Dialect::Lenient;
        self
    }

    /// Skips the files whose names start with `prefix`.
    #[must_use]
    pub fn skipping(mut self, prefix: char) -> Self {
        self.skipped_prefix = Some(prefix);
        self
    }

    /// Declares that the object under `key` is an asset in its own right, as an item's `BlockType` is.
    ///
    /// It merges with the one in its owner's parent, unless it names a `Parent` itself. Files in `Server/<folder>` are
    /// such assets without an owner, and reach the decoder as an object that has only `key`.
    #[must_use]
    pub fn with_inline(mut self, key: &str, folder: &str) -> Self {
        self.inline = Some((key.to_owned(), format!("Server/{folder}")));
        self.merging(&[key])
    }

    /// Declares an asset that has no file, so that others can name it as their `Parent`. For a type
    /// [`with_inline`](Self::with_inline) assets, it is one of those. It is ignored if `json` cannot be parsed.
    #[must_use]
    pub fn with_built_in(mut self, id: &str, json: &str) -> Self {
        let source = Source::new(format!("<built in>/{id}"), json);
        if let Some(value) = Value::parse(&source, &mut Diagnostics::new()) {
            self.built_in.push((id.to_owned(), value));
        }
        self
    }

    /// The JSON of the built-in asset with this id, in any letter case.
    pub(crate) fn built_in(&self, id: &str) -> Option<&Value> {
        let (_, json) = self.built_in.iter().find(|(own, _)| own.eq_ignore_ascii_case(id))?;
        Some(json)
    }

    /// Merges `child` into `parent` by this type's rules. `path` says where both are within an asset, and is empty for
    /// whole assets.
    pub fn inherit(&self, path: &[&str], parent: &Value, child: &Value) -> Value {
        let (Some(inherited), Some(own)) = (parent.as_object(), child.as_object()) else { return child.clone() };
        child.trace(Detail::Full, |trace, offset| trace.add_parent(offset, parent));
        let mut members = self.inherited_members(path, inherited);
        let earlier: HashMap<&str, &Value> = inherited.iter().map(|(key, value)| (key.key(), value)).collect();
        for (name, value) in own {
            let key = name.key();
            let is_inherited = !matches_any_path(&self.not_inherited, path, key);
            let value = match earlier.get(key) {
                Some(_) if !is_inherited => value.clone(),
                Some(earlier) if key == "Tags" => add_tags(earlier, value),
                Some(earlier) if matches_any_path(&self.merged, path, key) && value.get("Parent").is_none() => {
                    self.inherit(&[path, &[key]].concat(), earlier, value)
                }
                _ => value.clone(),
            };
            members.push((name.clone(), value));
        }
        Value::object(child.span.clone(), members)
    }

    /// The members of a parent's object at `path` that a child inherits.
    fn inherited_members(&self, path: &[&str], members: &[(Value, Value)]) -> Vec<(Value, Value)> {
        (members.iter())
            .filter(|(key, _)| key.key() != "Parent" && !matches_any_path(&self.not_inherited, path, key.key()))
            .map(|(key, value)| (key.clone(), self.inherited_value(path, key.key(), value)))
            .collect()
    }

    /// The value that a child inherits for a key that it does not write: the parent's, without any nested keys that are
    /// not inherited.
    fn inherited_value(&self, path: &[&str], key: &str, value: &Value) -> Value {
        if self.not_inherited.is_empty() || value.as_object().is_none() || !matches_any_path(&self.merged, path, key) {
            return value.clone();
        }
        let (path, members) = ([path, &[key]].concat(), value.as_object().unwrap_or_default());
        Value::object(value.span.clone(), self.inherited_members(&path, members))
    }
}

/// Whether `path` followed by `key` matches one of the dotted patterns, in which `*` stands for any key.
fn matches_any_path(patterns: &[String], path: &[&str], key: &str) -> bool {
    patterns.iter().any(|pattern| {
        let mut parts = pattern.split('.');
        path.iter().chain([&key]).all(|&step| parts.next().is_some_and(|part| part == step || part == "*"))
            && parts.next().is_none()
    })
}

/// Merges two `Tags` objects. Lists under the same key are joined, without repeats.
fn add_tags(parent: &Value, child: &Value) -> Value {
    let (Some(inherited), Some(own)) = (parent.as_object(), child.as_object()) else { return child.clone() };
    let earlier: HashMap<&str, &Value> = inherited.iter().map(|(key, value)| (key.key(), value)).collect();
    let added = own.iter().map(|(key, value)| {
        let Some((old, new)) = earlier.get(key.key()).and_then(|old| old.as_array()).zip(value.as_array()) else {
            return (key.clone(), value.clone());
        };
        let mut seen = HashSet::new();
        let all = old.iter().chain(new).filter(|tag| tag.as_str().is_none_or(|tag| seen.insert(tag)));
        (key.clone(), Value { span: value.span.clone(), data: Data::Array(all.cloned().collect()) })
    });
    Value::object(child.span.clone(), inherited.iter().cloned().chain(added))
}
