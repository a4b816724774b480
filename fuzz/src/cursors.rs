//! The input is a text in an editor. Its first `|` is the cursor, which is at the end if there is none.

use hylith_check::Step;
use hylith_lsp::Cursor;
use serde_json::Value;

use crate::within;

pub(crate) fn check(input: &[u8]) -> bool {
    let marked = String::from_utf8_lossy(input);
    let (text, offset) = (marked.replacen('|', "", 1), marked.find('|').unwrap_or(marked.len()));
    let Some(cursor) = within((64 << 10) + 2048 * input.len(), || Cursor::find(&text, offset)) else { return false };
    assert!(text.get(cursor.range.clone()).is_some() && (cursor.range.start..=cursor.range.end).contains(&offset));
    let json: Value = serde_json::from_str(&cursor.json).unwrap();
    let mut value = &json;
    for step in &cursor.path {
        let inner = match step {
            Step::Key(key) => value.get(key),
            Step::Index(index) => value.get(index),
        };
        value = inner.unwrap_or_else(|| panic!("{cursor:?} leads nowhere"));
    }
    true
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let seeds = [
        r#"{|}"#,
        r#"{"Parent": "Rock", "Max|, "Tags": {"Type": ["Rock"]}}"#,
        "{\r\n  \"Icon\": \"Icons/é\\\"|\r\n  \"Scale\": -1.5e3\r\n}",
        r#"{"Instructions": [{"Sensor": {"Type": "Any"}}, {"Actions": [{}, |]}]}"#,
        "{A: tr|, /* \"x\" */ 'B': null // end\n}",
    ];
    seeds.map(Into::into).into()
}
