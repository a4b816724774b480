//! What `check` says about whole packs: manifests, layout, references between packs, and overrides.

use hylith_check as check;
use hylith_packs::Severity::{Error, Note, Warning};

use crate::workbench::{BASE, Workbench, summary};

const ZONE: (&str, &str) = ("Suppression/Zone", "{}");
const BAD_ZONE: (&str, &str) = ("Suppression/Zone", r#"{"SuppressionRadius": 0}"#);
const FLOCK: (&str, &str) = ("Flocks/Covey", r#"{"Size": [2, 3]}"#);
const NEEDS_FLOCK: (&str, &str) =
    ("Beacons/Birds", r#"{"Environments": [], "NPCs": [{"Id": "Hare", "Weight": 1, "Flock": "Covey"}]}"#);

fn needing(name: &str, other: &str) -> String {
    format!(r#"{{"Group": "Test", "Name": "{name}", "ServerVersion": "*", "Dependencies": {{"Test:{other}": "*"}}}}"#)
}

#[test]
fn a_pack_that_vanilla_would_skip_is_still_looked_into() {
    let manifest = |keys| format!(r#"{{"Name": "Mod", "ServerVersion": "*", {keys}}}"#);
    for (name, manifest, severity, code, says) in [
        ("mod.jar", manifest(r#""Version": "1.0.0""#), Warning, "jar-without-assets", "IncludesAssetPack"),
        ("mod.zip", manifest(r#""ServerVersion": "0.5.1""#), Error, "bad-range", "`=0.5.1`"),
        ("mod", manifest(r#""ServerVersion": "=^0.5.X""#), Error, "bad-range", "`0.7.x`"),
        ("mod", manifest(r#""SubPlugins": {}"#), Error, "wrong-type", "`[]`"),
        ("mod", manifest(r#""Version": "${version}""#), Warning, "build-placeholder", "source tree"),
        ("mod", "\u{feff}".to_owned() + &manifest(r#""Group": "A""#), Error, "byte-order-mark", "UTF-8 without"),
        ("mod", "{".to_owned(), Error, "json-syntax", "the file ends"),
    ] {
        let report = Workbench::new().pack(name, &[("manifest.json", &manifest), BAD_ZONE]).run();
        let (zone, others): (Vec<_>, Vec<_>) =
            report.findings.into_iter().partition(|found| found.code == "out-of-range");
        assert_eq!(
            (summary(&others), zone.len(), report.counts.suppressions),
            (vec![(severity, code)], 1, 1),
            "{manifest}"
        );
        assert!(others[0].to_string().contains(says), "{}", others[0]);
    }
}

#[test]
fn packs_are_found_in_source_trees_and_wrapping_folders() {
    let check = |name, root: &str| {
        let (manifest, zone) =
            (format!("{root}manifest.json"), format!("{root}Server/NPC/Spawn/Suppression/Zone.json"));
        let report = Workbench::new()
            .pack(name, &[(&manifest, r#"{"Name": "Mod", "ServerVersion": "*"}"#), (&zone, "{}")])
            .run();
        (summary(&report.findings), report.counts.suppressions)
    };
    assert_eq!(check("repo", "src/main/resources/"), (vec![(Note, "source-tree")], 1));
    assert_eq!(check("mod.zip", "Mod/"), (vec![(Error, "wrapped-pack")], 1));
}

#[test]
fn a_pack_that_cannot_be_opened_does_not_hide_the_others() {
    let mut bench = Workbench::new().pack("a", &[BAD_ZONE]);
    let root = bench.write("b", &[("broken.zip", "no zip"), ("bare/Server/NPC/Flocks/Pair.json", "{}")]);
    bench.options.packs.extend([root.join("broken.zip"), root.join("bare")]);
    let errors = summary(&bench.run().findings);
    assert_eq!(errors, [(Error, "out-of-range"), (Error, "no-manifest"), (Error, "unreadable"), (Note, "load-order")]);
}

#[test]
fn a_wrong_path_is_no_finding() {
    let mut bench = Workbench::new().pack("mod", &[ZONE]);
    for (path, says) in
        [("mod/Server/NPC", "name the whole"), ("gone", "gone"), ("mod/manifest.json", "name the whole")]
    {
        bench.options.packs = vec![bench.root().join(path)];
        assert!(check::run(&bench.options).unwrap_err().to_string().contains(says), "{path}");
    }
}

#[test]
fn packs_that_cannot_load_together_are_checked_apart() {
    let twin = ("manifest.json", r#"{"Name": "Same", "ServerVersion": "*"}"#);
    let report = Workbench::new().pack("a", &[twin, BAD_ZONE]).pack("b", &[twin, ZONE]).run();
    assert_eq!(
        (summary(&report.findings), report.counts.suppressions),
        (vec![(Error, "out-of-range"), (Error, "duplicate-pack")], 2)
    );
    let (a, b) = (needing("a", "b"), needing("b", "a"));
    let report =
        Workbench::new().pack("a", &[("manifest.json", &a), ZONE]).pack("b", &[("manifest.json", &b), ZONE]).run();
    assert_eq!((report.findings[0].code, report.count(Error)), ("pack-cycle", 1));
}

#[test]
fn files_that_no_server_reads_are_pointed_out() {
    for (path, severity, code, says) in [
        ("Server/NPC/Spawn/Instance/Boss.json", Warning, "stray-file", "World, Beacons, Markers, Suppression"),
        ("Server/NPC/Spawn/Boss.json", Warning, "stray-file", "World, Beacons"),
        ("Server/NPC/Spawns/Beacon/Boss.json", Warning, "stray-file", "did you mean `Server/NPC/Spawn/Beacons`?"),
        ("Server/NPC/Role/Boss.json", Warning, "stray-file", "did you mean `Server/NPC/Roles`?"),
        ("Server/NPC/Flocks/Pair.json.txt", Warning, "stray-file", "`Pair.json`"),
        ("Server/NPC/flocks/Pair.json", Error, "letter-case", "`Server/NPC/Flocks`"),
        ("Server/NPC/Flocks/big_Pair.json", Note, "id-format", "`Big_Pair.json`"),
        ("Assets/Flocks/Pair.json", Warning, "empty-pack", "`Server`"),
    ] {
        let findings = Workbench::new().pack("mod", &[(path, "{}")]).run().findings;
        assert_eq!(summary(&findings), [(severity, code)], "{path}");
        assert!(findings[0].to_string().contains(says), "{}", findings[0]);
    }
    let others = [("Server/Drops/Loot.json", "{}"), ("Server/NPC/Flocks/README.md", "")];
    assert_eq!(Workbench::new().pack("mod", &others).run().findings, []);
}

#[test]
fn without_the_base_game_only_near_misses_are_warned_of() {
    let role = r#"{"Type": "Variant", "Reference": "Template_Wolf"}"#;
    let names = ["Rat", "Golem_T2", "Woolbak", "Woolback", "Snow_Wofl", "SnowWolf"];
    let entries = names.map(|id| format!(r#"{{"Id": "{id}", "Weight": 1}}"#)).join(",");
    let spawn = format!(r#"{{"Environments": ["Env_Zone1_Swamps"], "NPCs": [{entries}]}}"#);
    let roles = ["Roles/Cat", "Roles/Golem_T1", "Roles/Snow_Wolf", "Roles/Template_Wolfs"].map(|path| (path, role));
    let findings = Workbench::new().pack("mod", &[&roles[..3], &[("World/Test", &spawn)]].concat()).run().findings;
    assert_eq!(summary(&findings), [(Warning, "near-miss"), (Warning, "near-miss"), (Note, "not-at-hand")]);
    assert!(findings[..2].iter().all(|finding| finding.help.as_deref() == Some("did you mean `Snow_Wolf`?")));
    // The starter pack's `Woolback` and environments are neither found nor suggested.
    assert!(findings[2].message.contains("1 environment (`Env_Zone1_Swamps`), 5 roles"), "{}", findings[2]);
    assert_eq!(summary(&Workbench::new().pack("mod", &roles[3..]).run().findings), [(Note, "not-at-hand")]);
}

#[test]
fn a_reference_is_wrong_only_when_every_dependency_is_at_hand() {
    let manifest = needing("mod", "lib");
    let bench = || Workbench::new().base(BASE).pack("mod", &[("manifest.json", &manifest), NEEDS_FLOCK]);
    let findings = bench().run().findings;
    assert_eq!(summary(&findings), [(Note, "missing-dependency"), (Note, "not-at-hand")]);
    assert!(findings[1].message.contains("may be in `Test:lib`: 1 flock"), "{}", findings[1]);
    let report = bench().pack("lib", &[BAD_ZONE]).unreported().run();
    assert_eq!(
        (summary(&report.findings), report.counts.suppressions),
        (vec![(Error, "missing-reference"), (Note, "load-order")], 0)
    );
    assert_eq!(summary(&bench().pack("lib", &[FLOCK]).run().findings), [(Note, "load-order")]);
    let broken = bench().pack("lib", &[("Flocks/Covey", "[]")]).unreported().run();
    assert_eq!(summary(&broken.findings), [(Error, "broken-reference"), (Note, "load-order")]);
}

#[test]
fn the_order_is_printed_and_references_must_not_lean_on_it() {
    let child = ("Flocks/Child", r#"{"Parent": "Covey"}"#);
    let findings = Workbench::new().base(BASE).pack("b", &[NEEDS_FLOCK, child]).pack("a", &[FLOCK]).run().findings;
    assert_eq!(
        summary(&findings),
        [(Warning, "undeclared-dependency"), (Warning, "undeclared-dependency"), (Note, "load-order")]
    );
    assert!(findings[2].message.ends_with("`Hytale:Hytale`, `Test:a`, `Test:b`"));
    let findings = Workbench::new().base(BASE).pack("a", &[NEEDS_FLOCK, child]).pack("b", &[FLOCK]).run().findings;
    assert_eq!(summary(&findings), [(Error, "later-parent"), (Error, "later-reference"), (Note, "load-order")]);
}

#[test]
fn overrides_are_listed_with_the_winner() {
    let copy = BASE[BASE.len() - 1];
    let findings = Workbench::new().base(BASE).pack("b", &[copy, ZONE]).pack("a", &[copy, ZONE]).run().findings;
    assert_eq!(summary(&findings), [(Warning, "override"), (Warning, "override"), (Note, "load-order")]);
    assert_eq!(findings[1].message, "for the world spawn `Moor_Life`, `Test:b` wins over `Hytale:Hytale` and `Test:a`");
    assert!(findings[1].help.as_ref().unwrap().contains("`Moor_Life_b.json`"));

    let with = |text| Workbench::new().base(BASE).pack("mod", &[(copy.0, text)]).run().findings;
    assert_eq!(summary(&with(r#"{"Parent": "super", "DayTimeRange": [6, 18]}"#)), [(Note, "override")]);
    let partial = with(r#"{"Environments": ["Moor"]}"#);
    assert_eq!(summary(&partial), [(Warning, "override"), (Error, "missing-key")]);
    assert!(partial[1].help.as_ref().unwrap().contains(r#""Parent": "super""#));
    let alone = Workbench::new().pack("mod", &[(copy.0, r#"{"Environments": ["Moor"]}"#)]).run().findings;
    assert!(alone[0].help.as_ref().unwrap().contains(r#""Parent": "super""#));
}

#[test]
fn a_world_says_why_each_marker_is_idle() {
    let marker =
        |manual| format!(r#"{{"ManualTrigger": {manual}, "NPCs": [{{"Weight": 1, "SpawnAfterGameTime": "P1D"}}]}}"#);
    let mut bench = Workbench::new().pack("mod", &[("Markers/Gate", &marker(false)), ("Markers/Trap", &marker(true))]);
    bench.options.world = Some(bench.write("world", &[("config.json", r#"{"IsSpawnMarkersEnabled": false}"#)]));
    let findings = bench.run().findings;
    assert_eq!(summary(&findings), [(Note, "manual-marker"), (Warning, "world-switch")]);
    assert_eq!(findings[1].message, "the marker `Gate` is idle in this world, because `IsSpawnMarkersEnabled` is off");
}
