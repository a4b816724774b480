//! Reads and changes the JSON files that operators and hosting panels edit.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use hylith_packs::{Diagnostic, Diagnostics, Field, Severity, Source, Value};
use hylith_storage::{copy_file, replace_file};
use serde_json::{Value as Json, json};
use uuid::Uuid;

use crate::BootError;

/// The largest such file. A permissions file with 50,000 users is smaller.
const MAX_BYTES: u64 = 16 << 20;

/// Decodes the file at `path`, and first writes `default` there if there is none.
///
/// A file with a mistake stops the boot, since running without its password or its denials would not be safe. Findings
/// are given without the text of their line, which may hold the password.
pub(crate) fn load<T>(path: &Path, default: &Json, decode: impl FnOnce(Field<'_>) -> T) -> Result<T, BootError> {
    let mut findings = Diagnostics::new();
    let source = source(path, &mut findings)?.unwrap_or_else(|| {
        if let Err(error) = hylith_storage::write_json(path, default) {
            tracing::warn!("The default settings could not be written: {error}");
        }
        Source::new(path.display().to_string(), default.to_string())
    });
    parse(&source, findings, decode)
}

/// As [`load`], but writes nothing. A file that is not there reads as `{}`.
pub(crate) fn peek<T>(path: &Path, decode: impl FnOnce(Field<'_>) -> T) -> Result<T, BootError> {
    let mut findings = Diagnostics::new();
    let source = source(path, &mut findings)?.unwrap_or_else(|| Source::new(path.display().to_string(), "{}"));
    parse(&source, findings, decode)
}

/// Reads the file as it is now, and writes it back if `change` says that it has changed something. It gives that
/// answer and the new content. A file with a mistake is left alone, so `change` can rely on the shape that `decode` takes.
pub(crate) fn edit<T>(
    path: &Path,
    decode: fn(Field<'_>) -> T,
    change: impl FnOnce(&mut Json) -> bool,
) -> Result<(bool, T), BootError> {
    let (before, mut root) = peek(path, |root| (decode(root), root.value().map_or(Json::Null, to_json)))?;
    if !change(&mut root) {
        return Ok((false, before));
    }
    let fail = |cause: &dyn std::fmt::Display| BootError::Settings(format!("cannot write {}: {cause}", path.display()));
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    let (old, backup) = (real.with_added_extension("old"), real.with_added_extension("bak"));
    let before = [&real, &backup].into_iter().find(|file| file.metadata().is_ok_and(|file| file.len() > 0));
    let text = format!("{root:#}\n");
    if text.len() as u64 > MAX_BYTES {
        return Err(fail(&format_args!("it would be larger than {} MiB", MAX_BYTES >> 20)));
    }
    before.map_or(Ok(()), |before| copy_file(before, &old)).map_err(|error| fail(&error))?;
    replace_file(&real, text.as_bytes()).map_err(|error| fail(&error))?;
    // A missing or empty file is read from `.bak`, which must not bring back what has just been taken away.
    _ = copy_file(&real, &backup).or_else(|_| fs::remove_file(&backup));
    Ok((true, peek(path, decode)?))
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

fn source(path: &Path, findings: &mut Diagnostics) -> Result<Option<Arc<Source>>, BootError> {
    if let Some(source) = text(path, findings)? {
        return Ok(Some(source));
    }
    // The game's own server renames the old file before it puts the new one in place.
    let backup = text(&path.with_added_extension("bak"), findings)?;
    match &backup {
        Some(backup) => tracing::warn!("{} is missing or empty; using {}", path.display(), backup.name()),
        None if path.exists() => {
            tracing::warn!("{} is empty and has no backup, so the default settings apply.", path.display())
        }
        None => {}
    }
    Ok(backup)
}

fn parse<T>(
    source: &Arc<Source>,
    mut findings: Diagnostics,
    decode: impl FnOnce(Field<'_>) -> T,
) -> Result<T, BootError> {
    let value =
        Value::parse(source, &mut findings).and_then(|value| value.read(&mut findings, |root| Some(decode(root))));
    let (errors, others): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|finding| finding.severity == Severity::Error);
    others.iter().for_each(|finding| tracing::warn!("{finding}"));
    value.ok_or_else(|| BootError::Settings(errors.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n")))
}

/// The member of an object, in whatever letter case it is written.
pub(crate) fn key<'a>(object: Field<'a>, name: &'a str) -> Field<'a> {
    let members = object.value().and_then(Value::as_object).unwrap_or_default();
    let mut spellings = members.iter().filter_map(|(key, _)| key.as_str()).filter(|key| key.eq_ignore_ascii_case(name));
    let first = spellings.next().unwrap_or(name);
    if let Some(second) = spellings.find(|&other| other != first) {
        let finding = Diagnostic::error("letter-case", format!("both `{first}` and `{second}` are set"));
        object.get(second).report(finding.with_help(format!("keep one, spelled `{name}`")));
    }
    object.get(first)
}

fn text(path: &Path, findings: &mut Diagnostics) -> Result<Option<Arc<Source>>, BootError> {
    let fail = |cause: &dyn std::fmt::Display| BootError::Settings(format!("{}: {cause}", path.display()));
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(size) if size as u64 > MAX_BYTES => {
            Err(fail(&format_args!("the file is larger than {} MiB", MAX_BYTES >> 20)))
        }
        Ok(0) => Ok(None),
        Ok(_) => {
            let decoded = hylith_text::decode_lossy(&bytes);
            match decoded.fault {
                Some(fault) => Err(fail(&fault)),
                None => Ok(Some(Source::from_decoded(path.display().to_string(), decoded, findings))),
            }
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(fail(&error)),
    }
}
