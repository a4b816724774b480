//! `hylith check` and `hylith schema`.

use serde_json::Value;

use crate::process::{Served, run};
use crate::write;

const ZONE: &str = "mod/Server/NPC/Spawn/Suppression/Zone.json";

fn folder_with_mod() -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    write(dir.path(), "mod/manifest.json", r#"{"Name": "Mod"}"#);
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
