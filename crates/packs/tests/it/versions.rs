use hylith_packs::{RangeError, VersionRange};

#[test]
fn ranges_admit_and_refuse() {
    for (range, inside, outside) in [
        ("*", "0.0.1 9.0.0 1.0.0-pre", ""),
        ("", "3.1.4", ""),
        (">=0.7.5 <0.8.0", "0.7.5 0.7.99", "0.7.4 0.8.0 0.7.6-pre"),
        (">= 1.2", "1.2.0 7.0.0", "1.1.9"),
        (">1.2", "1.3.0", "1.2.9"),
        ("1.x || ^3.1.4", "1.0.0 1.9.9 3.1.4 3.9.0", "2.0.0 3.1.3 4.0.0"),
        ("1.0.1 - 1.4.0", "1.0.1 1.4.0", "1.0.0 1.4.1"),
        ("^0.2.3", "0.2.3 0.2.9", "0.3.0"),
        ("^0.0.3", "0.0.3", "0.0.4"),
        ("~1.2.3", "1.2.3 1.2.9", "1.2.2 1.3.0"),
        ("=1.2.3", "1.2.3 1.2.3+build", "1.2.4"),
        ("0.5.x", "0.5.0 0.5.7", "0.4.9 0.6.0"),
        ("0.5.0", "0.5.0 0.5.7", "0.6.0"),
        (">=0.6.0-pre.1 <0.7.0", "0.6.0-pre.2 0.6.3", "0.6.0-pre.0 0.6.1-pre.2"),
    ] {
        let parsed: VersionRange = range.parse().unwrap();
        for (versions, expected) in [(inside, true), (outside, false)] {
            for version in versions.split_whitespace() {
                assert_eq!(parsed.contains(&version.parse().unwrap()), expected, "{version} in {range}");
            }
        }
    }
}

#[test]
fn bad_ranges_offer_a_valid_form() {
    let bare = "0.5.1".parse::<VersionRange>().unwrap_err();
    assert!(bare.to_string().contains("`=0.5.1`"), "{bare}");
    for text in ["=^0.5.X", ">=", "1 ||", "latest", "1.x.3", "1.2.3.4", "^18446744073709551615"] {
        assert!(matches!(text.parse::<VersionRange>(), Err(RangeError::Malformed(_))), "{text}");
    }
}
