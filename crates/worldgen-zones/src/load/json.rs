//! Reads values as leniently as the game's generator does, and follows its references to other files.

use hylith_packs::{Diagnostic, Span, Value};

use super::files::Files;
use crate::{Checked, limits};

/// A value in a generator's files. It is never a reference: an object with the key `File` is that file's content.
#[derive(Clone)]
pub(super) struct Json<'a> {
    files: &'a Files,
    value: Value,
    /// The key that holds it, for messages.
    key: &'static str,
    /// How many values and references it lies within.
    depth: u32,
}

impl<'a> Json<'a> {
    /// The content of a file below the generator's folder, if a pack has it.
    pub(super) fn open(files: &'a Files, path: &str) -> Checked<Option<Self>> {
        files.open(path)?.map(|value| Self::new(files, value, "", 0)).transpose()
    }

    pub(super) fn new(files: &'a Files, value: Value, key: &'static str, depth: u32) -> Checked<Self> {
        let json = Self { files, value, key, depth };
        files.reads.set(files.reads.get() + 1);
        if files.reads.get() > limits::READS {
            let message = format!("the generator has more than {} values, counting each use of a file", limits::READS);
            return Err(json.error("limit", message));
        }
        if depth > limits::NESTING {
            let message = format!("values are nested more than {} deep", limits::NESTING);
            return Err(json.error_with_help("limit", message, "look for a `File` that leads back to itself"));
        }
        let Some(reference) = json.value.get("File") else { return Ok(json) };
        let reference = Self { files, value: reference.clone(), key: "File", depth };
        // The name cannot leave the folder, since each dot in it becomes a slash.
        let path = format!("{}.json", reference.text()?.replace('.', "/"));
        let content = files.open(&path)?.ok_or_else(|| reference.missing_file(&path))?;
        Self::new(files, content, key, depth + 1)
    }

    pub(super) fn span(&self) -> &Span {
        self.value.span()
    }

    /// What tells this value from any other that is written elsewhere.
    pub(super) fn identity(&self) -> (usize, usize) {
        (std::sync::Arc::as_ptr(self.span().source()).addr(), self.span().range().start)
    }

    pub(super) fn error(&self, code: &'static str, message: impl AsRef<str>) -> Box<Diagnostic> {
        Diagnostic::error(code, message).at(self.span()).into()
    }

    pub(super) fn error_with_help(&self, code: &'static str, message: impl AsRef<str>, help: &str) -> Box<Diagnostic> {
        self.error(code, message).with_help(help).into()
    }

    /// The error for a file below the generator's folder that this value names, and no pack has.
    pub(super) fn missing_file(&self, path: &str) -> Box<Diagnostic> {
        let message = format!("no pack has the file `{}/{path}`", self.files.root);
        self.error_with_help("missing-reference", message, "correct the name, or add the pack that has it")
    }

    /// The error for a feature of the game's that Hylith lacks.
    pub(super) fn unsupported(&self, what: &str) -> Box<Diagnostic> {
        self.error("unsupported", format!("Hylith cannot generate land with {what}"))
    }

    pub(super) fn expected(&self, what: &str) -> Box<Diagnostic> {
        let subject = if self.key.is_empty() { "the file".to_owned() } else { format!("`{}`", self.key) };
        self.error("wrong-type", format!("{subject} must be {what}"))
    }

    pub(super) fn is_object(&self) -> bool {
        self.value.as_object().is_some()
    }

    pub(super) fn is_list(&self) -> bool {
        self.value.as_array().is_some()
    }

    /// Its keys as they are written, with their values. Those are not looked into.
    pub(super) fn members(&self) -> Checked<&[(Value, Value)]> {
        self.value.as_object().ok_or_else(|| self.expected("an object, in { and }"))
    }

    /// One of its [`members`](Self::members), or a key of one.
    pub(super) fn inner(&self, value: &Value) -> Checked<Self> {
        Self::new(self.files, value.clone(), self.key, self.depth + 1)
    }

    /// The value of a key, in exactly that letter case. `null` counts as absent.
    pub(super) fn get(&self, key: &'static str) -> Checked<Option<Self>> {
        match self.value.get(key) {
            Some(value) if !value.is_null() => Self::new(self.files, value.clone(), key, self.depth + 1).map(Some),
            _ => Ok(None),
        }
    }

    pub(super) fn require(&self, key: &'static str) -> Checked<Self> {
        let members = self.members()?;
        self.get(key)?.ok_or_else(|| {
            let keys = members.iter().filter_map(|(key, _)| key.as_str());
            let help = match hylith_packs::nearest(key, keys) {
                Some(near) => format!("is `{near}` meant to be it?"),
                None => "add it".to_owned(),
            };
            self.error_with_help("missing-key", format!("the key `{key}` is missing"), &help)
        })
    }

    /// The items of a list. Any other value counts as a list of itself.
    pub(super) fn items(&self) -> Checked<Vec<Self>> {
        match self.value.as_array() {
            Some(items) => items.iter().map(|item| self.inner(item)).collect(),
            None => Ok(vec![self.clone()]),
        }
    }

    /// As [`items`](Self::items), for a list that must have some.
    pub(super) fn some_items(&self) -> Checked<Vec<Self>> {
        let items = self.items()?;
        if items.is_empty() { Err(self.expected("a list with at least one item")) } else { Ok(items) }
    }

    /// The items under a key that each column or chunk goes through, of which there may be only so many.
    pub(super) fn entries(&self, key: &'static str) -> Checked<Vec<Self>> {
        let Some(list) = self.get(key)? else { return Ok(Vec::new()) };
        let items = list.items()?;
        if items.len() > limits::ENTRIES {
            return Err(list.error("limit", format!("`{key}` may have at most {} items", limits::ENTRIES)));
        }
        Ok(items)
    }

    /// The value, or the only item of a list.
    fn scalar(&self) -> &Value {
        if let Some([only]) = self.value.as_array() { only } else { &self.value }
    }

    /// Text. A number counts as its digits.
    pub(super) fn text(&self) -> Checked<&str> {
        let value = self.scalar();
        let digits = || value.as_f64().map(|_| value.span().text());
        value.as_str().or_else(digits).ok_or_else(|| self.expected("text"))
    }

    /// A number, which may be in quotes.
    pub(super) fn number(&self) -> Checked<f64> {
        let value = self.scalar();
        match value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()) {
            Some(number) if number.abs() <= f64::from(i32::MAX) => Ok(number),
            Some(_) => Err(self.expected("a number of ordinary size")),
            None => Err(self.expected("a number")),
        }
    }

    pub(super) fn number_within(&self, low: f64, high: f64) -> Checked<f64> {
        let number = self.number()?;
        if (low..=high).contains(&number) {
            return Ok(number);
        }
        Err(self.error("out-of-range", format!("`{}` must be from {low} to {high}", self.key)))
    }

    pub(super) fn numbers(&self) -> Checked<Vec<f64>> {
        self.items()?.iter().map(Self::number).collect()
    }

    pub(super) fn number_or(&self, key: &'static str, default: f64) -> Checked<f64> {
        self.get(key)?.map_or(Ok(default), |value| value.number())
    }

    /// A number from `-limit` to `limit`.
    pub(super) fn bounded_or(&self, key: &'static str, default: f64, limit: f64) -> Checked<f64> {
        self.get(key)?.map_or(Ok(default), |value| value.number_within(-limit, limit))
    }

    /// A number of blocks. A fraction is cut off.
    pub(super) fn blocks_or(&self, key: &'static str, default: i32) -> Checked<i32> {
        Ok(self.bounded_or(key, default.into(), limits::REACH.into())? as i32)
    }

    pub(super) fn flag_or(&self, key: &'static str, default: bool) -> Checked<bool> {
        let Some(json) = self.get(key)? else { return Ok(default) };
        let quoted = || json.scalar().as_str()?.to_lowercase().parse().ok();
        json.scalar().as_bool().or_else(quoted).ok_or_else(|| json.expected("true or false"))
    }

    /// The meaning of a name, in any letter case. A name that is not listed may be of a later game.
    pub(super) fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Checked<T> {
        let text = self.text()?;
        let known = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        known.map(|&(_, meaning)| meaning).ok_or_else(|| {
            let names: Vec<&str> = choices.iter().map(|&(name, _)| name).collect();
            let message = format!("Hylith does not know the `{}` `{text}`", self.key);
            self.error_with_help("unknown-type", message, &format!("it knows {}", names.join(", ")))
        })
    }

    pub(super) fn choice_or<T: Copy>(&self, key: &'static str, default: T, choices: &[(&str, T)]) -> Checked<T> {
        self.get(key)?.map_or(Ok(default), |value| value.choice(choices))
    }
}
