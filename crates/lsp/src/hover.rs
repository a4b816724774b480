//! What a key means, and what a name stands for.

use hylith_check::{KeyInfo, Step, Workspace};
use serde_json::{Value, json};

use crate::document::Lines;
use crate::{Cursor, navigation};

/// The most characters of an inherited value that are shown.
const MAX_VALUE_CHARS: usize = 400;
/// The most options that are listed.
const MAX_OPTIONS: usize = 16;

pub(crate) fn hover(workspace: &Workspace, location: &str, text: &str, offset: usize) -> Option<Value> {
    let cursor = Cursor::find(text, offset).filter(|cursor| !cursor.range.is_empty())?;
    let inspection = workspace.inspect(location, &cursor.json)?;
    let mut paragraphs = Vec::new();
    if let Some(kind) = navigation::kind_at(&inspection, &cursor)
        && let Some(definition) = workspace.definitions(kind, &cursor.text).first()
    {
        let (pack, path) = (definition.file.pack().id(), definition.file.path());
        paragraphs.push(format!("The {} `{}` of `{pack}`, in `{path}`.", kind.name, cursor.text));
        paragraphs.extend(definition.text.as_ref().map(|text| format!("> {text:.MAX_VALUE_CHARS$}")));
    }
    // An item of a list is described by the list's key.
    let depth = cursor.path.iter().rposition(|step| matches!(step, Step::Key(_)))?;
    let keys = inspection.keys(&cursor.path[..depth]);
    paragraphs.extend(keys.iter().find(|key| Step::Key(key.name.clone()) == cursor.path[depth]).map(describe));
    if paragraphs.is_empty() {
        return None;
    }
    let contents = json!({"kind": "markdown", "value": paragraphs.join("\n\n")});
    Some(json!({"contents": contents, "range": Lines::new(text).range(cursor.range)}))
}

/// A key's meaning, bounds, default and inherited value, in Markdown.
pub(crate) fn describe(key: &KeyInfo) -> String {
    let keyword = |name: &str| key.schema.get(name);
    let mut paragraphs = vec![match keyword("description").and_then(Value::as_str) {
        Some(meaning) => format!("**{}**: {meaning}.", key.name),
        None => format!("**{}**", key.name),
    }];
    if let Some(options) = keyword("enum").and_then(Value::as_array).filter(|options| options.len() <= MAX_OPTIONS) {
        let options: Vec<String> = options.iter().filter_map(Value::as_str).map(|name| format!("`{name}`")).collect();
        paragraphs.push(format!("One of {}.", options.join(", ")));
    }
    // The range of a whole number's type says nothing.
    let bound = |name| keyword(name).and_then(Value::as_f64).filter(|bound| bound.abs() < f64::from(i32::MAX));
    match (bound("minimum"), bound("maximum")) {
        (Some(min), Some(max)) => paragraphs.push(format!("From {min} to {max}.")),
        (Some(min), None) => paragraphs.push(format!("At least {min}.")),
        _ => {}
    }
    if let Some(default) = keyword("default") {
        paragraphs.push(format!("Default: `{}`", shown(default)));
    }
    if let Some(value) = &key.inherited {
        let file = value.source().name().rsplit('/').next().unwrap_or_default();
        let text = value.text().split_whitespace().collect::<Vec<_>>().join(" ");
        let more = if text.chars().count() > MAX_VALUE_CHARS { "..." } else { "" };
        paragraphs.push(format!("Inherited from {file}: `{text:.MAX_VALUE_CHARS$}{more}`"));
    }
    paragraphs.join("\n\n")
}

/// A value as people write it. Many defaults are single-precision numbers, whose last digits are noise.
fn shown(value: &Value) -> String {
    match value.as_f64() {
        Some(number) if value.is_f64() => (number as f32).to_string(),
        _ => value.to_string(),
    }
}
