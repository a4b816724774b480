//! Reads the JSON files that operators and hosting panels edit.
//!
//! These files hold the password, the whitelist, the denials and the bans, so they fail closed: a file whose meaning is
//! in doubt is refused, and never read as the defaults. Findings are given without the text of their line, which may
//! hold the password.

mod editing;
mod keys;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

pub(crate) use editing::{EditError, EditableFile, list, member};
use hylith_packs::{Diagnostic, Diagnostics, Field, Severity, Source, Value};
pub(crate) use keys::{Keys, key};
use serde_json::Value as Json;
use uuid::Uuid;

use crate::BootError;

/// The largest such file. A permissions file with 50,000 users is smaller.
const MAX_BYTES: u64 = 16 << 20;

/// Decodes the file at `path` and logs its warnings. If there is no file, this first writes `default` there.
pub(crate) fn load<T>(path: &Path, default: &Json, decode: impl FnOnce(Field<'_>) -> T) -> Result<T, BootError> {
    let is_missing = matches!(source(path, &mut Diagnostics::new()), Ok(None));
    if is_missing && let Err(error) = hylith_storage::write_json(path, default) {
        tracing::warn!("The default settings could not be written: {error}");
    }
    read(path, decode)
}

/// Decodes the file at `path` and logs its warnings. A file that is not there reads as `{}`.
pub(crate) fn read<T>(path: &Path, decode: impl FnOnce(Field<'_>) -> T) -> Result<T, BootError> {
    let mut findings = Diagnostics::new();
    let value = examine(path, &mut findings, decode);
    for warning in findings.iter().filter(|finding| finding.severity != Severity::Error) {
        tracing::warn!("{warning}");
    }
    value.ok_or_else(|| refusal(&findings))
}

/// As [`read`], but logs nothing, for a file whose warnings have been given already.
pub(crate) fn peek<T>(path: &Path, decode: impl FnOnce(Field<'_>) -> T) -> Result<T, BootError> {
    let mut findings = Diagnostics::new();
    examine(path, &mut findings, decode).ok_or_else(|| refusal(&findings))
}

/// Decodes the file at `path`, and adds what it finds to `findings`. It gives `None` if that includes an error.
pub(crate) fn examine<T>(path: &Path, findings: &mut Diagnostics, decode: impl FnOnce(Field<'_>) -> T) -> Option<T> {
    match source(path, findings) {
        Ok(Some(source)) => parse(&source, findings, decode),
        Ok(None) => parse(&Source::new(path.display().to_string(), "{}"), findings, decode),
        Err(error) => {
            findings.push(*error);
            None
        }
    }
}

/// Refuses a file whose `Version` is above `newest`.
pub(crate) fn check_version(root: Field<'_>, newest: u32) {
    let version = key(root, "Version");
    if let Some(newer) = version.int(0..=u32::MAX).filter(|&version| version > newest) {
        let finding =
            Diagnostic::error("newer-version", format!("version {newer} is newer than {newest}, which Hylith reads"));
        version.report(finding.with_help("update Hylith"));
    }
}

pub(crate) fn uuid(field: Field<'_>) -> Option<Uuid> {
    uuid_in(field.str()?, field)
}

pub(crate) fn uuid_in(text: &str, field: Field<'_>) -> Option<Uuid> {
    text.trim().parse().ok().or_else(|| {
        let finding = Diagnostic::error("bad-uuid", format!("`{text}` is not a UUID"));
        field.report(finding.with_help("users are listed by UUID, which the log shows when they join"));
        None
    })
}

fn refusal(findings: &Diagnostics) -> BootError {
    let errors = findings.iter().filter(|finding| finding.severity == Severity::Error);
    BootError::Settings(errors.map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
}

/// The text of the file, or of its `.bak` if the file is missing or empty. `None` means that there never was one.
fn source(path: &Path, findings: &mut Diagnostics) -> Result<Option<Arc<Source>>, Box<Diagnostic>> {
    if let Some(source) = text(path, findings)? {
        return Ok(Some(source));
    }
    // The game's own server renames the old file before it puts the new one in place.
    let (name, backup_path) = (path.display().to_string(), path.with_added_extension("bak"));
    if let Some(backup) = text(&backup_path, findings)? {
        let message = format!("the file is missing or empty, so {} is read in its place", backup.name());
        findings.push(Diagnostic::warning("backup-used", message).in_file(name));
        return Ok(Some(backup));
    }
    // A full disk or a broken upload leaves an empty file, and the defaults would let everyone in.
    if path.exists() {
        let message = format!("the file is empty, and there is no {} to read in its place", backup_path.display());
        let help = "restore it from a backup, or delete it to start again with the defaults, which keep nobody out";
        return Err(Diagnostic::error("empty-file", message).in_file(name).with_help(help).into());
    }
    Ok(None)
}

/// The text of one file, unless it is missing or holds only white space.
fn text(path: &Path, findings: &mut Diagnostics) -> Result<Option<Arc<Source>>, Box<Diagnostic>> {
    let name = path.display().to_string();
    let fail = |code, message: String| Err(Diagnostic::error(code, message).in_file(&name).into());
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(_) => {}
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return fail("unreadable", error.to_string()),
    }
    if bytes.len() as u64 > MAX_BYTES {
        return fail("limit", format!("the file is larger than {} MiB", MAX_BYTES >> 20));
    }
    let decoded = hylith_text::decode_lossy(&bytes);
    if let Some(fault) = decoded.fault {
        return fail("encoding", fault.to_string());
    }
    if decoded.text.trim().is_empty() {
        return Ok(None);
    }
    Ok(Some(Source::from_decoded(name, decoded, findings)))
}

fn parse<T>(source: &Arc<Source>, findings: &mut Diagnostics, decode: impl FnOnce(Field<'_>) -> T) -> Option<T> {
    let mut syntax = Diagnostics::new();
    let root = Value::parse(source, &mut syntax);
    let mut own = Diagnostics::new();
    for mut finding in syntax {
        // What follows the closing brace may be a setting that was added in the wrong place.
        if finding.code == "trailing-text" {
            finding.severity = Severity::Error;
            finding.message = "there is text after the closing brace".into();
        }
        own.push(finding);
    }
    let mut value = None;
    if let Some(root) = root {
        if root.is_null() {
            let finding = Diagnostic::error("wrong-type", "the file holds only `null`").at(root.span());
            own.push(finding.with_help("restore it from a backup"));
        }
        keys::refuse_repeated(source, &mut own);
        value = root.read(&mut own, |root| Some(decode(root)));
    }
    let has_errors = own.has_errors();
    findings.extend(own);
    if has_errors { None } else { value }
}
