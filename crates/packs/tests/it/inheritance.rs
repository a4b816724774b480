use hylith_packs::{AssetType, Assets, Diagnostics, Value, limits};

use crate::{codes, layers};

/// Loads bells, whose `Pitch` is required.
fn load(kind: &AssetType, packs: &[&[(&str, &str)]]) -> (Assets<Value>, Diagnostics) {
    let mut diagnostics = Diagnostics::new();
    let assets = layers(packs).load(kind, &mut diagnostics, |_, bell| {
        bell.get("Pitch").required().f64();
        bell.value().cloned()
    });
    (assets, diagnostics)
}

fn bells() -> AssetType {
    AssetType::new("bell", "Bells")
}

fn number(assets: &Assets<Value>, id: &str, path: &str) -> Option<f64> {
    path.split('.').try_fold(assets.get(id)?, |value, key| value.get(key))?.as_f64()
}

#[test]
fn a_child_merges_only_where_its_type_says() {
    let parent = r#"{"Pitch": 1, "Merged": {"A": 1, "Own": 1}, "Whole": {"A": 1}, "Gone": {"A": 1}, "Own": 1, "Tags": {"Type": ["Old"]}}"#;
    let child = r#"{"Parent": "zed", "Merged": {"B": 2}, "Whole": {"B": 2}, "Gone": null, "Tags": {"Type": ["New"], "Wet": []}}"#;
    let kind = bells().merging(&["Merged", "Gone"]).not_inheriting(&["Own", "*.Own"]);
    let files =
        [("Bells/deep/Zed.json", parent), ("Bells/Mid.json", child), ("Bells/Ann.json", r#"{"Parent": "Mid"}"#)];
    let (assets, mut diagnostics) = load(&kind, &[&files]);
    let found = ["Pitch", "Merged.A", "Merged.B", "Whole.A", "Whole.B", "Gone.A", "Own", "Merged.Own"]
        .map(|path| number(&assets, "ANN", path));
    assert_eq!(found, [Some(1.0), Some(1.0), Some(2.0), None, Some(2.0), None, None, None]);
    let ann = assets.get("Ann").unwrap();
    let tags = ann.read(&mut diagnostics, |bell| Some(bell.get("Tags").tags())).unwrap();
    assert_eq!(tags, ["New", "Old", "Type", "Type=New", "Type=Old", "Wet"]);
    assert_eq!(ann.get("Pitch").unwrap().span().source().name(), "p0/Server/Bells/deep/Zed.json");
    assert!(diagnostics.is_empty());
}

#[test]
fn overrides_replace_and_super_extends() {
    let (assets, diagnostics) = load(
        &bells(),
        &[
            &[("Bells/A.json", r#"{"Pitch": 1, "Old": 1}"#), ("Bells/Child.json", r#"{"Parent": "A"}"#)],
            &[("Bells/x/a.json", r#"{"Pitch": 2, "Mid": 2}"#)],
            &[("Bells/A.json", r#"{"Parent": "super", "Pitch": 3}"#)],
        ],
    );
    assert!(diagnostics.is_empty());
    assert_eq!(["Pitch", "Mid", "Old"].map(|key| number(&assets, "Child", key)), [Some(3.0), Some(2.0), None]);
    let overridden: Vec<_> = assets.iter().next().unwrap().overridden.iter().map(|file| file.pack().id()).collect();
    assert_eq!(overridden, ["Test:P0", "Test:P1"]);
}

#[test]
fn a_broken_file_gives_one_diagnostic_and_takes_its_children() {
    for broken in [r#"{"Pitch": "#, r#"{"Pitch": []}"#, "[]", ""] {
        let files = [
            ("Bells/A.json", r#"{"Parent": "B"}"#),
            ("Bells/B.json", r#"{"Parent": "C"}"#),
            ("Bells/C.json", broken),
            ("Bells/D.json", r#"{"Pitch": 1}"#),
        ];
        let (assets, diagnostics) = load(&bells(), &[&files]);
        assert_eq!(assets.iter().map(|asset| asset.id()).collect::<Vec<_>>(), ["D"]);
        assert_eq!(diagnostics.len(), 1, "{diagnostics:?}");
        assert!(diagnostics[0].consequence.as_ref().unwrap().ends_with(": A, B"));
    }
}

#[test]
fn a_broken_override_leaves_the_earlier_asset() {
    let (assets, diagnostics) = load(
        &bells(),
        &[
            &[("Bells/A.json", r#"{"Pitch": 1}"#), ("Bells/B.json", r#"{"Parent": "A"}"#)],
            &[("Bells/A.json", r#"{"Metal": "Tin"}"#)],
        ],
    );
    assert_eq!((number(&assets, "A", "Pitch"), number(&assets, "B", "Pitch")), (Some(1.0), Some(1.0)));
    assert_eq!(codes(&diagnostics), ["missing-key"]);
    assert!(
        diagnostics[0].to_string().contains("stays as `Test:P0` has it; an override replaces"),
        "{}",
        diagnostics[0]
    );
}

#[test]
fn bad_parents_are_explained() {
    let (assets, diagnostics) = load(
        &bells(),
        &[
            &[
                ("Bells/A.json", r#"{"Parent": "B"}"#),
                ("Bells/B.json", r#"{"Parent": "A"}"#),
                ("Bells/C.json", r#"{"Parent": "c"}"#),
                ("Bells/D.json", r#"{"Parent": "super"}"#),
                ("Bells/E.json", r#"{"Parent": 5}"#),
                ("Bells/F.json", r#"{"Parent": "Late"}"#),
                ("Bells/G.json", r#"{"parent": "Late", "Pitch": 2}"#),
            ],
            &[("Bells/Late.json", r#"{"Pitch": 1}"#)],
        ],
    );
    let expected = ["parent-cycle", "parent-cycle", "missing-parent", "wrong-type", "later-parent", "unknown-key"];
    assert_eq!(codes(&diagnostics), expected);
    assert_eq!(assets.iter().map(|asset| asset.id()).collect::<Vec<_>>(), ["F", "G", "Late"]);
}

#[test]
fn a_long_chain_is_cut_at_the_limit() {
    let link = |at: usize| (format!("Bells/B{at}.json"), format!(r#"{{"Parent": "B{}"}}"#, at + 1));
    let files: Vec<_> = (0..5000).map(link).chain([("Bells/B5000.json".into(), r#"{"Pitch": 1}"#.into())]).collect();
    let files: Vec<_> = files.iter().map(|(path, text)| (&**path, &**text)).collect();
    let (assets, diagnostics) = load(&bells(), &[&files]);
    assert_eq!((assets.len(), codes(&diagnostics)), (limits::PARENT_DEPTH + 1, vec!["limit"]));
}

#[test]
fn an_inline_asset_may_have_a_parent_of_its_own() {
    let packs = layers(&[&[
        ("Bells/A.json", r#"{"Pitch": 1, "Rope": {"Length": 1, "Knots": 1}}"#),
        ("Bells/B.json", r#"{"Parent": "A", "Rope": {"Length": 2}}"#),
        ("Bells/C.json", r#"{"Parent": "A", "Rope": {"Parent": "Loose"}}"#),
        ("Ropes/Loose.json", r#"{"Length": 9}"#),
        ("Ropes/Tied.json", r#"{"Parent": "B"}"#),
    ]]);
    let mut diagnostics = Diagnostics::new();
    let assets = packs.load(&bells().with_inline("Rope", "Ropes"), &mut diagnostics, |_, bell| bell.value().cloned());
    let facts = |id| ["Pitch", "Rope.Length", "Rope.Knots"].map(|path| number(&assets, id, path));
    assert_eq!(facts("B"), [Some(1.0), Some(2.0), Some(1.0)]);
    assert_eq!(facts("C"), [Some(1.0), Some(9.0), None]);
    assert_eq!(facts("Tied"), [None, Some(2.0), Some(1.0)]);
    assert!(diagnostics.is_empty());
}

#[test]
fn names_in_the_wrong_case_load_with_a_warning() {
    let json = r#"{"Pitch": 1}"#;
    let files = [
        ("bells/A.json", json),
        ("Bells/B.JSON", json),
        ("Bells/C.json.bak", json),
        ("Bells2/D.json", json),
        ("Bells/x/b.json", json),
    ];
    let (assets, diagnostics) = load(&bells(), &[&files]);
    assert_eq!(assets.len(), 2);
    assert_eq!(codes(&diagnostics), ["letter-case", "letter-case", "duplicate-id"]);
}
