//! What `check` says about single files: the mistakes and traps of spawn rules and roles.

use hylith_check::{self as check, Options};
use hylith_packs::Severity::{Error, Note, Warning};

use crate::workbench::{BASE, Workbench, summary};

/// A mod's file, and the one finding that it should give beside the base game.
fn only(path: &str, text: &str, severity: hylith_packs::Severity, code: &str, says: &str) {
    let findings = Workbench::new().base(BASE).pack("mod", &[(path, text)]).run().findings;
    assert_eq!(summary(&findings), [(severity, code)], "{text}: {findings:#?}");
    assert!(findings[0].help.is_some() && findings[0].line.is_some(), "{}", findings[0]);
    assert!(findings[0].to_string().contains(says), "{}", findings[0]);
}

fn rule(keys: &str) -> String {
    format!(r#"{{"Environments": ["Moor"], "NPCs": [{{"Id": "Stoat", "Weight": 1}}], {keys}}}"#)
}

#[test]
fn the_starter_pack_has_no_finding() {
    let mut options = Options::default();
    options.packs = vec![concat!(env!("CARGO_MANIFEST_DIR"), "/../content/starter").into()];
    let report = check::run(&options).unwrap();
    assert_eq!(report.findings, []);
    assert!(report.counts.world_spawns > 10 && report.counts.beacons > 0);
}

#[test]
fn mistakes_in_beacons() {
    for (keys, severity, code, says) in [
        (r#""InitialSpawnDelayRange": ["PT10M", "PT30M"]"#, Error, "duration-for-seconds", "write [600, 1800]"),
        (r#""NPCIdleDespawnTime": "PT1M""#, Error, "duration-for-seconds", "write 60"),
        (r#""BeaconVacantDespawnGameTime": 90"#, Error, "bad-duration", r#""PT90S""#),
        (r#""BeaconVacantDespawnGameTime": "P90M""#, Error, "bad-duration", r#"did you mean "PT90M"?"#),
        (r#""BeaconVacantDespawnGameTime": "PT1.5H""#, Error, "bad-duration", r#""PT5400S""#),
        (r#""MinDistanceFromPlayer": 22"#, Warning, "min-distance", "21.2"),
        (r#""ConcurrentSpawnsRange": [3, 1]"#, Warning, "reversed-range", "write [1, 3]"),
        (r#""SpawnAfterRealTimeRange": ["PT1M", "PT1S"]"#, Warning, "reversed-range", r#"["PT1S", "PT1M"]"#),
        (r#""LightRanges": {"Light": [80, 20]}"#, Error, "reversed-range", "write [20, 80]"),
        (
            r#""LightRanges": {"Light": [0, 12]}"#,
            Note,
            "light-percent",
            "levels 0 to 2 of 15; if those numbers were meant as levels, write [0, 80]",
        ),
        (r#""LightRanges": {"SunLight": [0, 50]}"#, Error, "letter-case", "`Sunlight`"),
        (
            r#""SpawnAfterGameTimeRange": ["P1D", "P2D"], "SpawnAfterRealTimeRange": ["PT1S", "PT2S"]"#,
            Warning,
            "both-timers",
            "`SpawnAfterRealTimeRange` is not used",
        ),
        (r#""MaxSpawnedNpcs": 3"#, Warning, "unknown-key", "did you mean `MaxSpawnedNPCs`?"),
        (r#""MaxSpawnedNPCs": 3.0"#, Error, "integer-form", "write 3"),
        (
            r#""MaxSpawnsScalingCurve": {"Points": [[1, 0], [4, 3]]}"#,
            Error,
            "points-curve",
            r#""XRange": [1, 4], "YRange": [0, 3]"#,
        ),
        (r#""MaxSpawnsScalingCurve": {"Type": "Switch", "SwitchPoint": 2}"#, Error, "unknown-value", "`Switch`"),
        (r#""Environments": ["Moor", "moor"]"#, Error, "repeated-entry", "twice"),
        (r#""Id": "Other""#, Warning, "id-key", "`Other.json`"),
        (r#""Id": "Test""#, Note, "id-key", "remove the key"),
        (r#""SpawnRadius": 5000"#, Warning, "limit", "Hylith's limit of 256"),
        (
            r#""Environments": ["Cave"], "NPCs": [{"Id": "Troll", "Weight": 1}]"#,
            Note,
            "tall-model",
            "needs 5 free cells",
        ),
    ] {
        only("Beacons/Test", &rule(keys), severity, code, says);
    }
}

#[test]
fn mistakes_in_world_spawns() {
    for (keys, severity, code, says) in [
        (r#""NPCs": [{"Id": "Hare", "Weight": 1}]"#, Error, "spawn-clash", "World/Moor_Life.json"),
        (r#""Environments": ["Cave"]"#, Warning, "no-spawn-density", r#"add "SpawnDensity""#),
        (r#""NPCs": [{"Id": "Stoat"}]"#, Warning, "no-weight", "never drawn"),
        (r#""NPCs": [{"Id": "Stoat", "Weight": 0}]"#, Error, "out-of-range", "above 0"),
        (r#""MoonPhaseWeightModifiers": [2, 1]"#, Warning, "moon-modifiers", "write [2, 1, 1, 1, 1]"),
        (r#""DayTimeRange": [20, 6], "Despawn": {"DayTimeRange": [5, 18]}"#, Warning, "despawn-overlap", "[6, 20]"),
        (r#""Despawn": {}"#, Warning, "despawn-overlap", "leave again"),
        (r#""DayTimeRange": [20, 30]"#, Warning, "empty-window", "write [20, 6]"),
        (r#""DayTimeRange": [12, 12]"#, Warning, "empty-window", "instant"),
        (r#""MoonPhaseRange": [5, 5]"#, Warning, "empty-window", "0 to 4"),
        (r#""NPCs": [{"Id": "Stoet", "Weight": 1}]"#, Error, "missing-reference", "did you mean `Stoat`?"),
        (r#""NPCs": [{"Id": "Template_Beast", "Weight": 1}]"#, Error, "unusable-role", "template"),
        (
            r#""NPCs": [{"Id": "Stoat", "Weight": 1, "SpawnFluidTag": "Milk"}]"#,
            Warning,
            "missing-reference",
            "fluid tag",
        ),
        (
            r#""NPCs": [{"Id": "Stoat", "Weight": 1, "MovementModes": {"Fly": 1}}]"#,
            Warning,
            "no-movement-mode",
            "never spawns",
        ),
        (
            r#""NPCs": [{"Id": "Stoat", "Weight": 1, "Flock": {"MinSize": 2}}]"#,
            Warning,
            "unknown-key",
            r#""Type": "Weighted""#,
        ),
        (r#""NPCs": []"#, Error, "out-of-range", "empty"),
    ] {
        only("World/Test", &rule(keys), severity, code, says);
    }
}

#[test]
fn windows_that_only_touch_or_differ_in_the_moon_do_not_overlap() {
    for keys in [
        r#""DayTimeRange": [18, 6], "Despawn": {"DayTimeRange": [6, 18]}"#,
        r#""MoonPhaseRange": [4, 0], "Despawn": {"MoonPhaseRange": [1, 3]}"#,
    ] {
        assert_eq!(
            Workbench::new().base(BASE).pack("mod", &[("World/Test", &rule(keys))]).run().findings,
            [],
            "{keys}"
        );
    }
}

#[test]
fn mistakes_in_markers() {
    for (entry, severity, code, says) in [
        (r#""Id": "Hare", "SpawnAfterGameTime": "P1D""#, Warning, "marker-id", r#"write "Name": "Hare""#),
        (r#""Name": "Hare", "RealtimeRespawnTime": 5"#, Error, "missing-key", r#"add "RealtimeRespawn": true"#),
        (
            r#""Name": "Hare", "RealtimeRespawnTime": 5, "SpawnAfterGameTime": "P1D""#,
            Warning,
            "both-timers",
            "not used",
        ),
        (r#""Name": "", "SpawnAfterGameTime": "P1D""#, Error, "out-of-range", "empty"),
    ] {
        only("Markers/Test", &format!(r#"{{"NPCs": [{{"Weight": 1, {entry}}}]}}"#), severity, code, says);
    }
    let spawner = r#"{"SpawnerBlockTypeKey": "Empty", "SpawnMarker": "Nest", "RequiredBlocks": [{"Value": "Empty"}]}"#;
    only("CompanionBlockSpawners/Test", spawner, Error, "missing-reference", "the marker `Nest`");
}

#[test]
fn mistakes_in_roles() {
    let variant = |keys| format!(r#"{{"Type": "Variant", "Reference": "Template_Beast", {keys}}}"#);
    let whole = |keys| {
        let body = r#""Appearance": "Small", "MaxHealth": 1, "NameTranslationKey": "k", "MotionControllerList": [{"Type": "Walk"}]"#;
        format!(r#"{{"Type": "Generic", {body}, {keys}}}"#)
    };
    let misspelt = "`Test` modifies `Helth`, which `Template_Beast` does not declare; did you mean `Health`?";
    for (text, severity, code, says) in [
        (variant(r#""Modify": {"Helth": 5}"#), Error, "unknown-parameter", misspelt),
        (variant(r#""Modify": {"Look": "Smal"}"#), Error, "missing-reference", "did you mean `Small`?"),
        (variant(r#""MaxHealth": 5"#), Warning, "unknown-key", "under `Modify`"),
        (variant(r#""Parameters": {"Mates": {"Value": []}}"#), Error, "missing-key", "TypeHint"),
        (variant(r#""Parameters": {"Age": 4}"#), Error, "wrong-type", r#"{"Value": 4}"#),
        (variant(r#""Modify": {},"#), Error, "json-trailing-comma", "remove it"),
        (whole(r#""Instructions": [{"Weight": {"Compute": "Sight * 2"}}]"#), Error, "unknown-parameter", "`Sight`"),
        (whole(r#""Instructions": [{"Reference": "Component_Rest"}]"#), Error, "missing-reference", "`Component_Rest`"),
        (whole(r#""MotionControllerList": [{"Type": "Ride"}]"#), Note, "plugin-controller", "skips `Ride`"),
        (whole(r#""MotionControllerList": [{"Type": "walk"}]"#), Warning, "plugin-controller", "did you mean `Walk`?"),
        (whole(r#""DefaultPlayerAttitude": "Hostle""#), Error, "unknown-value", "did you mean `Hostile`?"),
        (whole(r#""InitialMotionController": "Fly""#), Warning, "unknown-value", "no controller of the type `Fly`"),
        (whole(r#""TestType": "x""#), Note, "skipped-role", "`TestType`"),
    ] {
        only("Roles/Test", &text, severity, code, says);
    }
}

#[test]
fn a_spawn_is_told_of_a_broken_link_in_its_roles_chain() {
    let files = [
        ("Roles/Middle", r#"{"Type": "Variant", "Reference": "Template_Beast", "Modify": {"Size": 2}}"#),
        ("Roles/Top", r#"{"Type": "Variant", "Reference": "Middle"}"#),
        ("World/Test", &rule(r#""NPCs": [{"Id": "Top", "Weight": 1}]"#)),
    ];
    let findings = Workbench::new().base(BASE).pack("mod", &files).run().findings;
    assert_eq!(summary(&findings), [(Error, "unknown-parameter"), (Warning, "unusable-role")]);
    assert!(findings[1].message.contains("Middle.json:1: `Middle` modifies `Size`"), "{}", findings[1]);
}

#[test]
fn every_mistake_of_a_file_comes_in_one_run_even_without_its_parent() {
    let text = "\u{feff}{\n\"Parent\": \"Far\",\n  \"SpawnRadius\": 0,\n\"YRange\": [1],\n\"Colour\": 1}";
    let report = Workbench::new().pack("mod", &[("Beacons/Test", text)]).run();
    let wanted = [
        (Error, "byte-order-mark"),
        (Error, "out-of-range"),
        (Error, "out-of-range"),
        (Warning, "unknown-key"),
        (Note, "not-at-hand"),
    ];
    assert_eq!(summary(&report.findings), wanted);
    let json = report.to_json();
    assert_eq!(json["counts"].to_string(), r#"{"world_spawns":0,"beacons":1,"markers":0,"suppressions":0,"roles":0}"#);
    let finding = json["findings"][1].as_object().unwrap();
    assert_eq!(finding.keys().collect::<Vec<_>>(), ["severity", "code", "file", "line", "column", "message", "help"]);
    assert_eq!((&finding["severity"], &finding["line"], &finding["column"]), (&"error".into(), &3.into(), &18.into()));
}

#[test]
fn a_file_without_its_parent_is_not_blamed_for_what_the_parent_may_set() {
    let child = rule(r#""Parent": "super", "MinDistanceFromPlayer": 40, "Despawn": {"DayTimeRange": [6, 18]}"#);
    let findings = Workbench::new().pack("mod", &[("Beacons/Test", &child)]).run().findings;
    assert_eq!(summary(&findings), [(Note, "not-at-hand")]);
}

#[test]
fn import_states_is_a_bare_array() {
    let check = |states| {
        let component =
            serde_json::json!({"Type": "Component", "Class": "Instruction", "Parameters": {"_ImportStates": states}});
        Workbench::new().base(BASE).pack("mod", &[("Roles/Component_Rest", &component.to_string())]).run().findings
    };
    assert_eq!(check(serde_json::json!(["Done"])), []);
    assert_eq!(check(serde_json::json!({"Value": ["Done"]}))[0].code, "wrong-type");
}

#[test]
fn an_empty_fluid_tag_is_only_a_warning() {
    let rule = r#"{"Environments": ["Moor"], "NPCs": [{"Id": "Stoat", "Weight": 1, "SpawnFluidTag": ""}]}"#;
    let findings = Workbench::new().base(BASE).pack("mod", &[("Beacons/Stoats", rule)]).run().findings;
    assert_eq!(summary(&findings), [(Warning, "empty-tag")]);
}
