//! Finding the cursor in unfinished JSON.

use hylith_check::Step;
use hylith_lsp::Cursor;

/// The cursor at the `|` of a text, as its path, whether it is at a key, and the repaired JSON.
fn find(marked: &str) -> Option<(String, bool, String)> {
    let cursor = Cursor::find(&marked.replace('|', ""), marked.find('|').unwrap())?;
    let step = |step: &Step| match step {
        Step::Key(key) => key.clone(),
        Step::Index(index) => index.to_string(),
    };
    Some((cursor.path.iter().map(step).collect::<Vec<_>>().join("/"), cursor.is_key, cursor.json))
}

#[test]
fn unfinished_text_is_repaired_round_the_cursor() {
    for (marked, path, is_key, json) in [
        (r#"{|}"#, "?", true, r#"{"?":{}}"#),
        (r#"{"A": 1, "Ma|}"#, "Ma", true, r#"{"A":1,"Ma":{}}"#),
        ("{\"Ma|\n\"B\": [1 2]", "Ma", true, r#"{"Ma":{},"B":[1,2]}"#),
        ("{\"A\": |\n\"B\": 2}", "A", false, r#"{"A":"?","B":2}"#),
        (r#"{"A": {"B": ["x", "|"]}}"#, "A/B/1", false, r#"{"A":{"B":["x","?"]}}"#),
        (r#"{"A": [{}, |]}"#, "A/1", false, r#"{"A":[{},"?"]}"#),
        (r#"{A: tr|, /* "x" */ 'B': null}"#, "A", false, r#"{"A":"tr","B":null}"#),
        (r#"{"A": {"é|": 1}, "A": 2}"#, "A/é", true, r#"{"A":{"é":1}}"#),
    ] {
        assert_eq!(find(marked), Some((path.to_owned(), is_key, json.to_owned())), "{marked}");
    }
}

#[test]
fn there_is_no_cursor_outside_the_object_or_in_a_comment() {
    for marked in ["|", "|{}", "{} |", "[|]", "{// a|b\n}", "{[|]}"] {
        assert_eq!(find(marked), None, "{marked}");
    }
    assert_eq!(find(&format!("{}|", "{\"a\":".repeat(100_000))).map(|(path, ..)| path.len() < 200), Some(true));
}
