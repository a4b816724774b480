//! Findings as the protocol's diagnostics, and their fixes as its code actions.

use std::collections::BTreeMap;
use std::ops::Range;

use hylith_check::Workspace;
use hylith_packs::{Diagnostic, Diagnostics, Severity};
use serde_json::{Value, json};

use crate::document::Lines;

/// The diagnostics of each file that has any, or of `only` one. Those about a whole pack are shown on its manifest.
pub(crate) fn by_location(workspace: &Workspace, manifest: &str, only: Option<&str>) -> BTreeMap<String, Vec<Value>> {
    let mut findings: BTreeMap<&str, Vec<&Diagnostic>> = BTreeMap::new();
    for finding in &workspace.report().findings {
        let file = finding.file.as_deref().unwrap_or(manifest);
        if only.is_some_and(|only| only != file && only != manifest) {
            continue;
        }
        let location = if workspace.file(file).is_some() { file } else { manifest };
        if only.is_none_or(|only| only == location) {
            findings.entry(location).or_default().push(finding);
        }
    }
    let convert = |(location, findings): (&str, Vec<&Diagnostic>)| {
        let source = workspace.file(location).and_then(|file| file.read_text(&mut Diagnostics::new()));
        let lines = Lines::new(source.as_ref().map_or("", |source| source.text()));
        (location.to_owned(), findings.into_iter().map(|finding| to_json(finding, &lines)).collect())
    };
    findings.into_iter().map(convert).collect()
}

/// The quick fixes for the findings that touch some bytes of a file.
pub(crate) fn quick_fixes(workspace: &Workspace, location: &str, uri: &str, text: &str, wanted: Range<usize>) -> Value {
    let (lines, mut actions) = (Lines::new(text), Vec::new());
    for finding in workspace.report().findings.iter().filter(|finding| finding.file.as_deref() == Some(location)) {
        let place = place_of(finding, &lines);
        if place.start > wanted.end || place.end < wanted.start {
            continue;
        }
        let Some((title, edits)) = edits_of(finding, text, place) else { continue };
        let edits = edits.into_iter().map(|(range, new)| json!({"range": lines.range(range), "newText": new}));
        actions.push(json!({
            "title": title,
            "kind": "quickfix",
            "isPreferred": finding.fix.as_ref().is_some_and(|fix| fix.is_certain),
            "diagnostics": [to_json(finding, &lines)],
            "edit": {"changes": {uri: edits.collect::<Vec<_>>()}},
        }));
    }
    actions.into()
}

/// Some bytes of a text, and what to write in their place.
type Replacement = (Range<usize>, String);

/// A title, and the replacements of a finding's fix or else of its suggestion.
fn edits_of(finding: &Diagnostic, text: &str, place: Range<usize>) -> Option<(String, Vec<Replacement>)> {
    let title = match finding.suggestion() {
        Some(name) => format!("Write `{name}`"),
        None => {
            let help = finding.help.as_ref()?;
            help.chars().take(1).flat_map(char::to_uppercase).chain(help.chars().skip(1)).collect()
        }
    };
    if let Some(fix) = &finding.fix {
        let is_current =
            !fix.edits.is_empty() && fix.edits.iter().all(|edit| text.get(edit.range.clone()) == Some(&edit.old));
        return is_current
            .then(|| (title, fix.edits.iter().map(|edit| (edit.range.clone(), edit.new.clone())).collect()));
    }
    // The suggestion replaces a whole string, and only one that is the name which the finding is about.
    let written: String = serde_json::from_str(text.get(place.clone())?).ok()?;
    let is_the_name = finding.code == "missing-key" || finding.message.contains(&format!("{written}`"));
    is_the_name.then_some((title, vec![(place, Value::from(finding.suggestion()?).to_string())]))
}

/// The bytes that a finding underlines. A value of several lines is underlined on its first.
fn place_of(finding: &Diagnostic, lines: &Lines<'_>) -> Range<usize> {
    let start = lines.offset_of_column(finding.line.unwrap_or(1), finding.column.unwrap_or(1));
    start..start + finding.marked_text().map_or(0, str::len)
}

fn to_json(finding: &Diagnostic, lines: &Lines<'_>) -> Value {
    let severity = match finding.severity {
        Severity::Error => 1,
        Severity::Warning => 2,
        Severity::Note => 3,
    };
    let parts = [Some(&finding.message), finding.consequence.as_ref(), finding.help.as_ref()];
    let message = parts.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join("; ");
    let range = lines.range(place_of(finding, lines));
    json!({"range": range, "severity": severity, "code": finding.code, "source": "hylith", "message": message})
}
