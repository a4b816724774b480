//! Changes an operator's file, and keeps the changes that could not be written yet.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use hylith_packs::{Diagnostics, Field, Source, Value};
use hylith_storage::{copy_file, replace_file};
use parking_lot::Mutex;
use serde_json::{Value as Json, json};

use super::MAX_BYTES;
use crate::BootError;

/// How many changes to one file may wait for the disk.
const MAX_UNWRITTEN: usize = 1000;

/// A change to a file's JSON, which tells whether there was anything to change.
type Change = Box<dyn Fn(&mut Json) -> bool + Send>;

/// A file that commands change while operators and panels may edit it too.
///
/// A change that cannot be written, as on a full disk, takes effect all the same and is kept. It is the change that is
/// kept and not the new text, so that a later attempt can apply it to whatever the file holds by then. Every method
/// blocks, and hands the decoded file to `apply` under the lock, so an older state never replaces a newer one.
pub(crate) struct EditableFile<T> {
    path: PathBuf,
    decode: fn(Field<'_>) -> T,
    unwritten: Mutex<Vec<Change>>,
}

/// Why a change is not in its file.
#[derive(Debug, thiserror::Error)]
pub(crate) enum EditError {
    /// Nothing has changed, because the file has a mistake or a limit is reached.
    #[error("{0}")]
    Refused(String),
    /// The change is in effect, and each save tries to write it.
    #[error("{0}")]
    Unwritten(String),
}

impl From<BootError> for EditError {
    fn from(error: BootError) -> Self {
        Self::Refused(error.to_string())
    }
}

impl<T> EditableFile<T> {
    pub(crate) fn new(path: PathBuf, decode: fn(Field<'_>) -> T) -> Self {
        Self { path, decode, unwritten: Mutex::default() }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Reads the file as it is now, changes it and writes it back. It tells whether there was anything to change.
    /// A file with a mistake is left alone, so `change` can rely on the shape that `decode` takes.
    pub(crate) fn edit(
        &self,
        change: impl Fn(&mut Json) -> bool + Send + 'static,
        apply: impl FnOnce(T),
    ) -> Result<bool, EditError> {
        let mut unwritten = self.unwritten.lock();
        let mut root = self.read_with(&unwritten)?;
        let is_changed = change(&mut root);
        let (text, decoded) = self.encode(&root)?;
        if is_changed {
            self.keep(&mut unwritten, Box::new(change))?;
        }
        apply(decoded);
        self.write(&mut unwritten, &text)?;
        Ok(is_changed)
    }

    /// Keeps a change that the caller has put into effect, for [`Self::write_unwritten`]. Unlike [`Self::edit`], this
    /// does not give up on a file that has a mistake just now.
    pub(crate) fn add_unwritten(&self, change: impl Fn(&mut Json) -> bool + Send + 'static) -> Result<(), EditError> {
        self.keep(&mut self.unwritten.lock(), Box::new(change))
    }

    /// Writes the changes that are waiting. It tells whether there were any.
    pub(crate) fn write_unwritten(&self, apply: impl FnOnce(T)) -> Result<bool, EditError> {
        let mut unwritten = self.unwritten.lock();
        if unwritten.is_empty() {
            return Ok(false);
        }
        let encoded = self.read_with(&unwritten).and_then(|root| self.encode(&root));
        let (text, decoded) = encoded.map_err(|error| EditError::Unwritten(error.to_string()))?;
        apply(decoded);
        self.write(&mut unwritten, &text)?;
        Ok(true)
    }

    /// Takes in what others have written to the file, with the waiting changes on top. This writes nothing.
    pub(crate) fn reload(&self, apply: impl FnOnce(T)) -> Result<(), EditError> {
        let unwritten = self.unwritten.lock();
        if unwritten.is_empty() {
            apply(super::peek(&self.path, self.decode)?);
        } else {
            apply(self.encode(&self.read_with(&unwritten)?)?.1);
        }
        Ok(())
    }

    fn keep(&self, unwritten: &mut Vec<Change>, change: Change) -> Result<(), EditError> {
        if unwritten.len() >= MAX_UNWRITTEN {
            let path = self.path.display();
            return Err(EditError::Refused(format!("{MAX_UNWRITTEN} changes are waiting to be written to {path}")));
        }
        unwritten.push(change);
        Ok(())
    }

    fn read_with(&self, changes: &[Change]) -> Result<Json, EditError> {
        let mut root = super::peek(&self.path, |root| {
            // Decoding reports the file's mistakes.
            (self.decode)(root);
            root.value().map_or(Json::Null, to_json)
        })?;
        for change in changes {
            change(&mut root);
        }
        Ok(root)
    }

    /// The text to write, and what the next boot will read from it.
    fn encode(&self, root: &Json) -> Result<(String, T), EditError> {
        let (name, text) = (self.path.display().to_string(), format!("{root:#}\n"));
        if text.len() as u64 > MAX_BYTES {
            return Err(EditError::Refused(format!("{name} would be larger than {} MiB", MAX_BYTES >> 20)));
        }
        let mut findings = Diagnostics::new();
        match super::parse(&Source::new(name, text.as_str()), &mut findings, self.decode) {
            Some(decoded) => Ok((text, decoded)),
            None => Err(super::refusal(&findings).into()),
        }
    }

    fn write(&self, unwritten: &mut Vec<Change>, text: &str) -> Result<(), EditError> {
        if unwritten.is_empty() {
            return Ok(());
        }
        if let Err(error) = replace_with_backups(&self.path, text) {
            return Err(EditError::Unwritten(format!("cannot write {}: {error}", self.path.display())));
        }
        unwritten.clear();
        Ok(())
    }
}

/// The member of an object that is being edited, in whatever letter case it is written. It is added if need be.
pub(crate) fn member<'a>(object: &'a mut Json, name: &str) -> &'a mut Json {
    if !object.is_object() {
        *object = json!({});
    }
    let written = object.as_object().and_then(|members| members.keys().find(|key| key.eq_ignore_ascii_case(name)));
    let key = written.cloned().unwrap_or_else(|| name.into());
    &mut object[key]
}

/// As [`member`], for one that is an array.
pub(crate) fn list<'a>(object: &'a mut Json, name: &str) -> &'a mut Vec<Json> {
    let mut value = member(object, name);
    loop {
        match value {
            Json::Array(items) => return items,
            other => {
                *other = json!([]);
                value = other;
            }
        }
    }
}

/// Keeps the file as it was in `.old`, and a copy of the new one in `.bak`.
fn replace_with_backups(path: &Path, text: &str) -> io::Result<()> {
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    let (old, backup) = (real.with_added_extension("old"), real.with_added_extension("bak"));
    if let Some(before) = [&real, &backup].into_iter().find(|file| file.metadata().is_ok_and(|file| file.len() > 0)) {
        copy_file(before, &old)?;
    }
    replace_file(&real, text.as_bytes())?;
    // A missing or empty file is read from `.bak`, which must not bring back what has just been taken away.
    if copy_file(&real, &backup).is_err() {
        _ = fs::remove_file(&backup);
    }
    Ok(())
}

fn to_json(value: &Value) -> Json {
    if let Some(members) = value.as_object() {
        members.iter().map(|(key, value)| (key.as_str().unwrap_or_default(), to_json(value))).collect()
    } else if let Some(items) = value.as_array() {
        items.iter().map(to_json).collect()
    } else if let Some(number) = value.as_f64() {
        // From the text, so that a whole number stays one and keeps all its digits.
        value.span().text().parse().map_or_else(|_| number.into(), Json::Number)
    } else {
        value.as_str().map_or_else(|| value.as_bool().into(), Json::from)
    }
}
