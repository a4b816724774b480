//! Finds the keys of an operator's file, and the mistakes in them.

use std::collections::HashMap;
use std::sync::Arc;

use hylith_packs::{Diagnostic, Diagnostics, Field, Source, Value};
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;

/// The keys that one object may have. Panels and the game add keys of their own, so an unknown key is reported only
/// if it looks like a misspelling of one of these.
pub(crate) struct Keys<'a> {
    /// The keys that keep players out or limit what they may do. Ignoring a misspelling of one would open the server.
    pub(crate) security: &'a [&'a str],
    /// All other keys, also those of the game that Hylith does not use.
    pub(crate) others: &'a [&'a str],
}

impl Keys<'_> {
    /// Reports each near miss in `object`: as an error if it is near a security key, and otherwise as a warning.
    pub(crate) fn check(&self, object: Field<'_>) {
        let known = || self.security.iter().chain(self.others).copied();
        for (name, _) in object.value().and_then(Value::as_object).unwrap_or_default() {
            let written = name.as_str().unwrap_or_default();
            if known().any(|key| key.eq_ignore_ascii_case(written)) {
                continue;
            }
            let Some(meant) = hylith_packs::nearest(written, known()) else { continue };
            let finding = if self.security.contains(&meant) {
                let message = format!("the key `{written}` is unknown, and ignoring it could leave the server open");
                Diagnostic::error("unknown-key", message)
            } else {
                Diagnostic::warning("unknown-key", format!("the key `{written}` is unknown, and is ignored"))
            };
            object.report(finding.at(name.span()).with_help(format!("did you mean `{meant}`?")));
        }
    }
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

/// Reports each key that an object has twice with different values. The later value would win, so a password that is
/// added above the default `"Password": ""` would be lost. `source` must have been parsed, which limits its nesting.
pub(super) fn refuse_repeated(source: &Arc<Source>, findings: &mut Diagnostics) {
    /// How many are reported. Each finding searches its line, which may be the whole file.
    const MAX_FINDINGS: usize = 20;
    let Ok(parsed) = jsonc_parser::parse_to_ast(source.text(), &Default::default(), &Default::default()) else {
        return;
    };
    let mut unvisited = Vec::from_iter(&parsed.value);
    while let Some(value) = unvisited.pop() {
        if let ast::Value::Array(array) = value {
            unvisited.extend(&array.elements);
        }
        let ast::Value::Object(object) = value else { continue };
        let mut seen = HashMap::new();
        for property in &object.properties {
            unvisited.push(&property.value);
            let (name, text) = (property.name.as_str(), property.value.text(source.text()));
            if seen.insert(name, text).is_some_and(|earlier| earlier != text) {
                let place = source.span(property.name.start()..property.name.end());
                let finding = Diagnostic::error("repeated-key", format!("`{name}` is set twice, to different values"));
                findings.push(finding.at(&place).with_help("keep one"));
                if findings.len() >= MAX_FINDINGS {
                    return;
                }
            }
        }
    }
}
