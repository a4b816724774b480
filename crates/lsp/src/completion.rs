//! Completion of keys, of types and other options, and of ids.

use hylith_check::{Inspection, Workspace};
use hylith_content::reading::AssetKind;
use serde_json::{Value, json};

use crate::document::Lines;
use crate::{Cursor, hover};

/// The most ids in one answer. The editor asks again as more is typed.
const MAX_IDS: usize = 200;

/// The protocol's `CompletionItemKind`s.
const PROPERTY: u8 = 10;
const REFERENCE: u8 = 18;
const ENUM_MEMBER: u8 = 20;

/// One thing that may be written at the cursor.
struct Candidate {
    value: Value,
    kind: u8,
    detail: Option<String>,
    documentation: Option<String>,
}

pub(crate) fn complete(workspace: &Workspace, location: &str, text: &str, offset: usize) -> Option<Value> {
    let cursor = Cursor::find(text, offset)?;
    let inspection = workspace.inspect(location, &cursor.json)?;
    let (mut candidates, kind) = if cursor.is_key { keys(&inspection, &cursor) } else { values(&inspection, &cursor) };
    let typed = text.get(cursor.range.start..offset).unwrap_or_default().trim_start_matches(['"', '\'']).to_lowercase();
    let mut is_incomplete = false;
    if let Some(kind) = kind {
        let mut names = workspace.names(kind);
        // The editor can narrow a whole list by itself.
        is_incomplete = names.len() > MAX_IDS;
        if is_incomplete {
            names.retain(|(name, _)| name.to_lowercase().contains(&typed));
            names.sort_by_cached_key(|(name, _)| !name.to_lowercase().starts_with(&typed));
        }
        candidates.extend(names.into_iter().take(MAX_IDS).map(|(name, pack)| Candidate {
            value: name.into(),
            kind: REFERENCE,
            detail: Some(format!("{} of {pack}", kind.name)),
            documentation: None,
        }));
    }
    let (range, has_quote) =
        (Lines::new(text).range(cursor.range.clone()), text[cursor.range.clone()].starts_with('"'));
    let item = |(rank, Candidate { value, kind, detail, documentation }): (usize, Candidate)| {
        let (written, colon) = (value.to_string(), if cursor.is_key && !cursor.has_colon { ": " } else { "" });
        let label = value.as_str().unwrap_or(&written);
        let mut item = json!({
            "label": label,
            "kind": kind,
            "sortText": format!("{rank:04}"),
            // The editor compares this with what stands in the range.
            "filterText": if has_quote { &written } else { label },
            "textEdit": {"range": range, "newText": format!("{written}{colon}")},
        });
        if let Some(detail) = detail {
            item["detail"] = detail.into();
        }
        if let Some(text) = documentation {
            item["documentation"] = json!({"kind": "markdown", "value": text});
        }
        item
    };
    Some(
        json!({"isIncomplete": is_incomplete, "items": candidates.into_iter().enumerate().map(item).collect::<Vec<_>>()}),
    )
}

/// The keys that the cursor's object lacks, and the kind of id that its keys are.
fn keys(inspection: &Inspection, cursor: &Cursor) -> (Vec<Candidate>, Option<AssetKind>) {
    let object = &cursor.path[..cursor.path.len() - 1];
    let mut keys = inspection.keys(object);
    keys.retain(|key| !key.is_written || key.name == cursor.text);
    let candidate = |key: &hylith_check::KeyInfo| Candidate {
        value: key.name.clone().into(),
        kind: PROPERTY,
        detail: None,
        documentation: Some(hover::describe(key)),
    };
    (keys.iter().map(candidate).collect(), inspection.kind_of_keys(object))
}

/// The fixed options at the cursor, and the kind of id that may stand there.
fn values(inspection: &Inspection, cursor: &Cursor) -> (Vec<Candidate>, Option<AssetKind>) {
    let candidate = |value| Candidate { value, kind: ENUM_MEMBER, detail: None, documentation: None };
    (inspection.options(&cursor.path).into_iter().map(candidate).collect(), inspection.kind_of_value(&cursor.path))
}
