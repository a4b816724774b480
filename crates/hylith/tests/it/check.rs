//! `hylith check` and `hylith schema`.

use serde_json::Value;

use crate::process::{Served, run};
use crate::write;

const ZONE: &str = "mod/Server/NPC/Spawn/Suppression/Zone.json";

fn folder_with_mod() -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    write(dir.path(), "mod/manifest.json", r#"{"Name": "Mod", "ServerVersion": "*"}"#);
    write(dir.path(), ZONE, "{\n  \"SupressionRadius\": 5\n}");
    dir
}

#[test]
fn the_exit_code_tells_warnings_from_errors_and_wrong_calls() {
    let dir = folder_with_mod();
    let warned = run(dir.path(), &["check", "mod"], "");
    assert_eq!(warned.code, 0);
    let pointer = format!("--> {ZONE}:2:3");
    for part in
        ["warning[unknown-key]", &pointer, "^^^^^^^^^^^^^^^^^^", "did you mean `SuppressionRadius`?", "1 warning,"]
    {
        assert!(warned.stdout.contains(part), "{}", warned.stdout);
    }
    write(dir.path(), ZONE, "{/* Hylith reads past this. */}");
    let refused = run(dir.path(), &["check", "--json", "mod"], "");
    let report: Value = serde_json::from_str(&refused.stdout).unwrap();
    assert_eq!((refused.code, &report["findings"][0]["code"]), (1, &"json-comment".into()));
    for args in
        [&["check"][..], &["check", "gone"], &["check", "--watch", "gone"], &["check", "mod", "--assets", "gone"]]
    {
        let wrong = run(dir.path(), args, "");
        assert_eq!((wrong.code, &*wrong.stdout), (2, ""), "{args:?}");
    }
}

#[test]
fn watching_reports_again_after_each_change() {
    let dir = folder_with_mod();
    let watching = Served::spawn(dir.path(), &["check", "--watch", "--json", "mod"]);
    watching.wait_for("unknown-key");
    write(dir.path(), ZONE, r#"{"SuppressionRadius": 0}"#);
    watching.wait_for("out-of-range");
    std::fs::remove_file(dir.path().join(ZONE)).unwrap();
    watching.wait_for(r#""findings":[{"severity":"warning","code":"empty-pack""#);
}

#[test]
fn schemas_are_written_where_the_settings_say() {
    let dir = tempfile::tempdir().unwrap();
    let settings: Value = serde_json::from_str(&run(dir.path(), &["schema", "--json"], "").stdout).unwrap();
    let beacon = &settings["json.schemas"][1];
    assert_eq!(beacon["fileMatch"][0], "**/Server/NPC/Spawn/Beacons/**/*.json");
    let schema: Value =
        serde_json::from_slice(&std::fs::read(dir.path().join(beacon["url"].as_str().unwrap())).unwrap()).unwrap();
    assert_eq!(schema["properties"]["BeaconRadius"]["default"], 20.0);
}

#[test]
fn fixing_leaves_the_findings_that_need_an_author() {
    let dir = folder_with_mod();
    write(dir.path(), ZONE, "{\n  'suppressionRadius': \"5\",\n  \"Colour\": 1,\n}");
    assert!(run(dir.path(), &["check", "mod"], "").stdout.contains("`--fix` can mend 3 findings"));
    let fixed = run(dir.path(), &["check", "mod", "--fix"], "");
    assert_eq!((fixed.code, fixed.stdout.contains("0 errors, 1 warning")), (0, true), "{}", fixed.stdout);
    assert!(fixed.stderr.contains(ZONE));
    let text = std::fs::read_to_string(dir.path().join(ZONE)).unwrap();
    assert_eq!(text, "{\n  \"SuppressionRadius\": 5,\n  \"Colour\": 1\n}");
}

#[test]
fn a_pull_request_gets_annotations_and_the_summary_says_what_was_left_out() {
    let dir = folder_with_mod();
    write(dir.path(), "mod/Server/Audio/SoundEvents/A,b.json", "[");
    write(dir.path(), "mod/Common/Bell.png", "");
    let output = run(dir.path(), &["check", "./mod", "--format", "github"], "");
    let lines: Vec<&str> = output.stdout.lines().collect();
    assert!(lines[0].starts_with("::error file=mod/Server/Audio/SoundEvents/A%2Cb.json,line=1,"), "{lines:?}");
    let place = format!("file={ZONE},line=2,col=3,endColumn=20,title=unknown-key");
    assert_eq!(
        lines[1],
        format!("::warning {place}::the key `SupressionRadius` is not used%0Adid you mean `SuppressionRadius`?")
    );
    let summary = [
        "Examined only for syntax and plain references: Server/Audio/SoundEvents (1).",
        "Not opened: .png (1).",
        "Checked 3 files (with 1 suppression), 2 in full: 1 error, 1 warning, 0 notes.",
    ];
    assert_eq!((output.code, &lines[2..]), (1, &summary[..]));
}

#[test]
fn a_simulated_drop_list_gives_each_chance_and_mean() {
    let dir = folder_with_mod();
    let single = |item, weight, max| serde_json::json!({"Type": "Single", "Weight": weight, "Item": {"ItemId": item, "QuantityMax": max}});
    let containers =
        serde_json::json!([single("Ingredient_Stick", 3, 3), single("Pearl", 1, 1), {"Type": "Empty", "Weight": 4}]);
    let list = serde_json::json!({"Container": {"Type": "Choice", "Containers": containers}});
    write(dir.path(), "mod/Server/Drops/Clam.json", list.to_string());
    for args in [&["clam", "mod"][..], &["mod/Server/Drops/Clam.json"]] {
        let output = run(dir.path(), &[&["drops", "simulate", "--json"], args].concat(), "");
        let result: Value = serde_json::from_str(&output.stdout).unwrap();
        for (pointer, expected) in
            [("/items/0/chance", 0.375), ("/items/0/mean", 0.75), ("/items/1/chance", 0.125), ("/nothing", 0.5)]
        {
            assert!(
                (result.pointer(pointer).unwrap().as_f64().unwrap() - expected).abs() < 0.01,
                "{pointer}: {result}"
            );
        }
        assert_eq!((&result["items"][1]["item"], &result["items"][1]["defined"]), (&"Pearl".into(), &false.into()));
    }
    let wrong = run(dir.path(), &["drops", "simulate", "Clamm", "mod"], "");
    assert!(wrong.code == 1 && wrong.stderr.contains("did you mean `Clam`?"), "{}", wrong.stderr);
}
