//! What `--fix` changes, and what it leaves alone.

use std::fs;

use hylith_check::apply_fixes;

use crate::path;
use crate::workbench::Workbench;

/// The bytes of a file after all rounds of fixing.
fn fixed(short: &str, bytes: &[u8]) -> Vec<u8> {
    let bench = Workbench::new().pack("mod", &[(short, "")]);
    let file = bench.root().join("mod").join(path(short));
    fs::write(&file, bytes).unwrap();
    let rounds = (0..8).take_while(|_round| !apply_fixes(&bench.run()).unwrap().is_empty()).count();
    assert!(rounds < 8, "fixing does not end");
    assert_eq!(file.parent().unwrap().read_dir().unwrap().count(), 1);
    fs::read(file).unwrap()
}

#[test]
fn certain_fixes_keep_the_layout() {
    let before = "\u{feff}{\r\n\tmaxStack:   \"5\", // é\r\n\t'BlockType': {\"Material\": \"solid\",\r\n\t\t\
                  \"DamageToEntities\": 2.0, \"Seats\": [{\"Offset\": [0, 0.50, 0]},],},\r\n}\r\n";
    let after = "{\r\n\t\"MaxStack\":   5, // é\r\n\t\"BlockType\": {\"Material\": \"Solid\",\r\n\t\t\
                 \"DamageToEntities\": 2, \"Seats\": [{\"Offset\": {\"X\": 0, \"Y\": 0.50, \"Z\": 0}}]}\r\n}\r\n";
    assert_eq!(String::from_utf8(fixed("Items/A", before.as_bytes())).unwrap(), after);
}

#[test]
fn utf_16_becomes_utf_8_and_a_roles_harmless_mark_stays() {
    let wide: Vec<u8> = "\u{feff}{\"$Comment\": \"é\"}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(fixed("Items/A", &wide), "{\"$Comment\": \"é\"}".as_bytes());
    let role = |comma| format!("\u{feff}{{\"Type\": \"Variant\", \"Reference\": \"Far\"{comma}}}");
    assert_eq!(fixed("Roles/A", role(",").as_bytes()), role("").as_bytes());
}

#[test]
fn a_required_key_in_the_wrong_case_is_mended() {
    let role = r#"{"Type": "Generic", "Appearance": "Woolback", "MaxHealth": 20, "NameTranslationKey": "a",
        "MotionControllerList": [{"Type": "Walk"}], "Instructions": [{"Sensor": {"Type": "Player", "Range": 3}}]}"#;
    let wrong = role.replace("MaxHealth", "maxHealth").replace("Range", "range");
    assert_eq!(String::from_utf8(fixed("Roles/A", wrong.as_bytes())).unwrap(), role);
}

#[test]
fn what_is_uncertain_or_would_lose_something_is_left() {
    for text in [
        &b"{\"MaxStak\": 5}"[..],
        b"{\"MaxStack\": 5 \"Scale\": 1}",
        b"{\"MaxStack\": \"007\"}",
        b"{\"MaxStack\": 5, \"maxStack\": 6}",
        b"{\"$Comment\": \"caf\xe9\",}",
    ] {
        assert_eq!(fixed("Items/A", text), text, "{}", String::from_utf8_lossy(text));
    }
}

#[test]
fn a_file_that_has_changed_since_the_check_and_an_archive_are_left() {
    let bench = Workbench::new()
        .pack("mod", &[("Items/A", "{\"Scale\": 1,}")])
        .pack("other.zip", &[("Items/B", "{\"Scale\": 1,}")]);
    let (report, file) = (bench.run(), bench.root().join("mod").join(path("Items/A")));
    fs::write(&file, "{\"Scale\": 12}").unwrap();
    assert_eq!(apply_fixes(&report).unwrap(), []);
    assert_eq!(fs::read_to_string(file).unwrap(), "{\"Scale\": 12}");
}
