//! Reads the JSON files that operators and hosting panels edit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use hylith_packs::{Diagnostic, Diagnostics, Field, Severity, Source, Value};

use crate::BootError;

/// The largest such file. A permissions file with 50,000 users is smaller.
const MAX_BYTES: u64 = 16 << 20;

/// Decodes the file at `path`, and first writes `default` there if there is none.
///
/// A file with a mistake stops the boot, since running without its password or its denials would not be safe. Findings
/// are given without the text of their line, which may hold the password.
pub(crate) fn load<T>(
    path: &Path,
    default: &serde_json::Value,
    decode: impl FnOnce(Field<'_>) -> T,
) -> Result<T, BootError> {
    let mut findings = Diagnostics::new();
    let source = match text(path, &mut findings)? {
        Some(source) => source,
        // The game's own server renames the old file before it puts the new one in place.
        None if let Some(backup) = text(&path.with_added_extension("bak"), &mut findings)? => {
            tracing::warn!("{} is missing or empty; using {}", path.display(), backup.name());
            backup
        }
        None => {
            if path.exists() {
                tracing::warn!("{} is empty and has no backup, so the default settings apply.", path.display());
            }
            if let Err(error) = hylith_storage::write_json(path, default) {
                tracing::warn!("The default settings could not be written: {error}");
            }
            Source::new(path.display().to_string(), default.to_string())
        }
    };
    let value =
        Value::parse(&source, &mut findings).and_then(|value| value.read(&mut findings, |root| Some(decode(root))));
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

fn text(path: &Path, findings: &mut Diagnostics) -> Result<Option<std::sync::Arc<Source>>, BootError> {
    let fail = |cause: &dyn std::fmt::Display| BootError::Settings(format!("{}: {cause}", path.display()));
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(size) if size as u64 > MAX_BYTES => {
            Err(fail(&format_args!("the file is larger than {} MiB", MAX_BYTES >> 20)))
        }
        Ok(0) => Ok(None),
        Ok(_) => Ok(Some(Source::decode(path.display().to_string(), &bytes, findings))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(fail(&error)),
    }
}
