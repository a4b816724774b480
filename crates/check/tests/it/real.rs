//! Public mods.

use std::path::{Path, PathBuf};

use hylith_check as check;
use hylith_packs::Severity::{self, Error, Note, Warning};
use serde_json::Value;

pub(crate) fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(path)
}

fn json(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(shared(path)).unwrap()).unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn public_mods_have_no_errors_but_the_broken_beacons() {
    let mut names = Vec::new();
    for path in
        std::fs::read_dir(shared("data/packs")).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir())
    {
        let name = path.file_name().unwrap().to_string_lossy().into_owned();
        let mut options = check::Options::default();
        options.packs = vec![path];
        let report = check::run(&options).unwrap();
        let mut expected = json(&format!("data/packs/{name}/expected.json"));
        expected.as_object_mut().unwrap().remove("notes");
        assert_eq!(report.to_json()["counts"], expected, "{name}");

        let serious = report.findings.iter().filter(|found| {
            found.severity > Severity::Note && !["server-version", "unreachable"].contains(&found.code)
        });
        let serious: Vec<_> = serious.map(|found| (found.severity, found.code)).collect();
        let wanted = match &*name {
            "hydragon-broken-beacons" => vec![(Severity::Error, "duration-for-seconds"); 3],
            "tamework-scarecrow" => vec![(Severity::Warning, "build-placeholder")],
            _ => Vec::new(),
        };
        assert_eq!(serious, wanted, "{name}: {:#?}", report.findings);
        let errors = report.findings.iter().filter(|found| found.severity == Severity::Error);
        let files: std::collections::BTreeSet<_> = errors.flat_map(|found| &found.file).collect();
        assert!(files.len() == report.count(Severity::Error) && files.iter().all(|file| file.contains("/Beacons/")));
        assert!(report.findings.iter().filter(|found| found.code == "not-at-hand").count() <= 1);
        names.push(name);
    }
    assert_eq!(names.len(), 6);
}

fn report(pack: &str, assets: Option<&str>) -> check::Report {
    let mut options = check::Options::default();
    (options.packs, options.assets) = (vec![shared(pack)], assets.map(shared));
    check::run(&options).unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn the_base_game_has_no_error_and_only_the_note_on_what_its_copy_lacks() {
    for assets in [None, Some("data/base-game")] {
        let report = report("data/base-game", assets);
        let others = report.findings.iter().filter(|found| found.severity != Warning);
        assert_eq!(others.map(|found| found.code).collect::<Vec<_>>(), ["not-at-hand"], "{:#?}", report.findings);
        assert!(report.coverage.whole > 14_000);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn mods_with_items_trees_and_biomes_have_no_errors() {
    let folders = ["packs", "packs-items", "packs-npcs", "worldgen"].map(|folder| shared(&format!("data/{folder}")));
    let mut count = 0;
    for path in folders.iter().flat_map(|folder| folder.read_dir().unwrap()).map(|entry| entry.unwrap().path()) {
        let path = if path.join("pack").is_dir() { path.join("pack") } else { path };
        if !path.join("Server").is_dir() || path.ends_with("hydragon-broken-beacons") {
            continue;
        }
        // Without optimisation the base game takes seconds to read, so only the mods with items or trees are put on it.
        let builds_on_it = path.starts_with(&folders[1]) || path.starts_with(&folders[2]);
        for assets in if builds_on_it { vec![None, Some("data/base-game")] } else { vec![None] } {
            let mut errors = report(path.to_str().unwrap(), assets).findings;
            // One variant of memento-mori names itself as its template.
            errors.retain(|found| found.severity == Error && !found.message.contains("Fifth_Regiment_Soldier_Wander"));
            assert!(errors.is_empty(), "{path:?} on {assets:?}: {errors:#?}");
        }
        count += 1;
    }
    assert_eq!(count, 21);
}

#[test]
#[ignore = "needs ../shared"]
fn each_faulty_case_gives_its_findings() {
    /// A finding's severity, its code and a part of its text.
    type Expected = (Severity, &'static str, &'static str);
    let cases: [(&str, &[Expected]); 14] = [
        ("bench-without-entity", &[(Warning, "bench-without-entity", "BenchBlock")]),
        ("broken-hitbox-advice", &[(Error, "wrong-type", "`Boxes`"), (Warning, "broken-reference", "Tall_Post.json")]),
        ("drops-only-references", &[(Error, "only-references", "Mill_Drops")]),
        ("item-missing-icon", &[(Error, "missing-file", "Common/"); 5]),
        ("lang-duplicate-key", &[(Warning, "lang-duplicate", "lang:2:"), (Warning, "lang-empty", "lang:3:")]),
        (
            "lang-key-prefix",
            &[
                (Warning, "missing-text", "did you mean `server.items.Husk.name`?"),
                (Warning, "lang-prefix", "`server.server.items.Straw.name`"),
            ],
        ),
        ("no-server-version", &[(Warning, "no-server-version", "`ServerVersion`")]),
        (
            "recipe-unknown-item",
            &[
                (Error, "missing-reference", "`Huskk`; did you mean `Husk`?"),
                (Error, "unknown-value", "did you mean `Crafting`?"),
                (Error, "missing-reference", "`No_Such_Thing`"),
                (Warning, "out-of-range", "`Quantity`"),
            ],
        ),
        ("respawn-exit-instance", &[(Note, "inert-instances", "instances")]),
        (
            "role-bounds-enum",
            &[
                (Error, "out-of-range", "`HotbarSize`"),
                (Error, "unknown-value", "`Aggressive`"),
                (Warning, "unknown-key", "`AttitudeId`"),
                (Error, "missing-reference", "`No_Such_Group`"),
            ],
        ),
        (
            "role-unknown-type",
            &[
                (Error, "unknown-type", "did you mean `Player`?"),
                (Error, "unknown-type", "`Chase`"),
                (Error, "", "Never_Sensed"),
            ],
        ),
        ("unread-json-syntax", &[(Error, "json-syntax", "Cut_Off"); 6]),
        (
            "vector-as-array",
            &[(Error, "wrong-type", r#"write {"X": -0.3, "Y": 0, "Z": -0.3}"#), (Error, "wrong-type", "`Max`")],
        ),
        ("import-states", &[]),
    ];
    for (case, expected) in cases {
        let findings = report(&format!("cases/packs/{case}"), Some("cases/packs/_base")).findings;
        assert_eq!(findings.len(), expected.len(), "{case}: {findings:#?}");
        for (finding, &(severity, code, says)) in findings.iter().zip(expected) {
            let text = finding.to_string();
            assert!(
                finding.severity == severity && finding.code.contains(code) && text.contains(says),
                "{case}: {text}"
            );
        }
    }
}
