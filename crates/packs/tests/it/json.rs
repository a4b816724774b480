use hylith_packs::{Diagnostics, Severity, Source, Value, limits};

use crate::codes;

fn parse(text: &str) -> (Option<Value>, Diagnostics) {
    let mut diagnostics = Diagnostics::new();
    (Value::parse(&Source::new("A.json", text), &mut diagnostics), diagnostics)
}

#[test]
fn liberties_are_read_and_noted_once() {
    for (text, code) in [
        ("{/* a */ \"A\": 1} // b", "json-comment"),
        (r#"{"B": [2,], "A": 1,}"#, "json-trailing-comma"),
        ("{A: 1, B: 2}", "json-quotes"),
        ("{'A': 1, 'B': 'x'}", "json-quotes"),
        ("{\"B\": \"a\tb\", \"A\": 1}", "json-control-character"),
    ] {
        let (value, diagnostics) = parse(text);
        assert_eq!(value.unwrap().get("A").unwrap().as_f64(), Some(1.0), "{text}");
        assert_eq!(codes(&diagnostics), [code]);
        assert!(diagnostics[0].vanilla_refuses);
    }
}

#[test]
fn what_vanilla_accepts_is_not_refused() {
    let (value, diagnostics) =
        parse("{\r\n\"A\": 7, \"A\": +1, \"B\": True, \"C\": [FALSE,NULL], \"D\": \"\\u00e9\"}\r\n");
    let value = value.unwrap();
    assert_eq!(codes(&diagnostics), [""; 0]);
    assert_eq!(value.as_object().unwrap().len(), 4);
    assert_eq!(value.get("A").unwrap().as_f64(), Some(1.0));
    assert_eq!(value.get("B").unwrap().as_bool(), Some(true));
    assert!(value.get("C").unwrap().as_array().unwrap()[1].is_null());
    assert_eq!(value.get("D").unwrap().as_str(), Some("é"));

    let (value, diagnostics) = parse(r#"{"A": 1}, "B": 2}"#);
    assert!(value.is_some() && !diagnostics[0].vanilla_refuses);
    assert_eq!(codes(&diagnostics), ["trailing-text"]);
}

#[test]
fn a_syntax_error_is_shown_in_place() {
    let (value, diagnostics) = parse("{\r\n  \"É\": 1 \"B\": 2\r\n}");
    assert!(value.is_none());
    assert!(
        diagnostics[0].to_string().starts_with("A.json:2:10: error[json-syntax]: expected `,` or `}`; add a comma")
    );
    let rendered = diagnostics[0].render(false);
    assert!(
        rendered.contains("--> A.json:2:10") && rendered.contains("2 |   \"É\": 1 \"B\": 2\n  |          ^^^"),
        "{rendered}"
    );
}

#[test]
fn nesting_is_limited() {
    let nested = |depth| parse(&("[".repeat(depth) + &"]".repeat(depth))).1;
    assert!(nested(limits::NESTING).is_empty());
    assert_eq!(codes(&nested(100_000)), ["limit"]);
}

#[test]
fn a_decoder_reports_every_mistake_in_one_run() {
    let text = r#"{"Size": "big", "Count": 300, "Kind": "Sloid", "Flag": null, "List": "a", "name": "x", "Colour": 1}"#;
    let (value, mut diagnostics) = parse(text);
    let decoded = value.unwrap().read(&mut diagnostics, |asset| {
        assert_eq!(asset.get("Size").f32(), None);
        assert_eq!(asset.get("Count").int(0..=u8::MAX), None);
        assert_eq!(asset.get("Kind").choice(&[("Solid", 1), ("Empty", 0)]), None);
        assert_eq!(asset.get("Flag").bool(), None);
        assert_eq!(asset.get("List").items().len(), 0);
        assert_eq!(asset.get("Name").required().str(), None);
        assert_eq!(asset.get("Absent").get("Inner").required().str(), None);
        asset.known_keys(&["Size", "Count", "Kind", "Flag", "List", "Name", "Color"]);
        Some(())
    });
    assert_eq!(decoded, None);
    let expected = [
        "wrong-type",
        "out-of-range",
        "unknown-value",
        "wrong-type",
        "wrong-type",
        "unknown-key",
        "missing-key",
        "unknown-key",
    ];
    assert_eq!(codes(&diagnostics), expected);
    assert_eq!(diagnostics[2].help.as_deref(), Some("did you mean `Solid`?"));
    assert_eq!(diagnostics[7].help.as_deref(), Some("did you mean `Color`?"));
}

#[test]
fn clear_intentions_are_read_with_a_warning() {
    let (value, mut diagnostics) =
        parse(r#"{"A": 1.0, "B": "5", "C": "solid", "D": "?", "Tags": {"Type": ["Soil"], "Wet": []}}"#);
    let decoded = value.unwrap().read(&mut diagnostics, |asset| {
        assert_eq!(asset.get("D").forgiving().f64(), None);
        assert_eq!(asset.get("Tags").tags(), ["Soil", "Type", "Type=Soil", "Wet"]);
        Some((asset.get("A").int(0..=9)?, asset.get("B").int(0..=9)?, asset.get("C").choice(&[("Solid", 'S')])?))
    });
    assert_eq!(decoded, Some((1, 5, 'S')));
    assert_eq!(codes(&diagnostics), ["wrong-type", "integer-form", "quoted-value", "letter-case"]);
    assert!(diagnostics.iter().all(|finding| finding.severity == Severity::Warning));
}

#[test]
fn text_from_a_pack_cannot_forge_a_log_line() {
    let (value, mut diagnostics) = parse(r#"{"A": "x\nerror: \u001b[31m"}"#);
    value.unwrap().read(&mut diagnostics, |asset| asset.get("A").choice(&[("B", ())]));
    assert!(!diagnostics[0].to_string().contains(char::is_control), "{:?}", diagnostics[0]);
}

#[test]
fn damaged_text_is_either_read_or_explained() {
    let sample: Vec<char> =
        r#"{"Näme": "é\n", /* c */ "List": [1.5e3, -2, True, null, {'a': [[]]}], "Z": "𝄞"}"#.chars().collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let mut text = sample.clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..text.len());
            match random.u8(..8) {
                0 => text.truncate(at + 1),
                1..4 => text[at] = sample[random.usize(..sample.len())],
                _ => text.insert(at, random.choice(['\r', '\n', '\\', '"', '\0', '“', 'u', '\u{feff}']).unwrap()),
            }
        }
        let text: String = text.into_iter().collect();
        let (value, diagnostics) = parse(&text);
        assert_eq!(value.is_none(), diagnostics.has_errors(), "{text:?}");
        assert!(diagnostics.iter().all(|finding| finding.render(false).contains("A.json")), "{text:?}");
        assert!(value.is_some() || serde_json::from_str::<serde_json::Value>(&text).is_err(), "{text:?}");
    }
}
