//! Holds the schemas against what `check` accepts, key by key.

use hylith_check::Schema;
use hylith_packs::{Diagnostic, Severity};
use serde_json::{Value, json};

use crate::workbench::Workbench;

/// The findings for a file of each text, in the same order.
fn findings(schema: &Schema, files: &[Value]) -> Vec<Vec<Diagnostic>> {
    let name = |place: usize| format!("{}/F{place}.json", schema.folder);
    // No two world spawns may share a pair, so each gets names of its own.
    let text = |place: usize, file: &Value| file.to_string().replace("\"Word\"", &format!("\"Word{place}\""));
    let named: Vec<_> = files.iter().enumerate().map(|(place, file)| (name(place), text(place, file))).collect();
    let report =
        Workbench::new().pack("mod", &named.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>()).run();
    let of = |path: &str| {
        report.findings.iter().filter(|found| found.file.as_ref().unwrap().ends_with(path)).cloned().collect()
    };
    named.iter().map(|(path, _)| of(path)).collect()
}

/// A value that the schema allows. An object has all its keys, but for `Parent`.
fn sound(schema: &Value) -> Value {
    if let Some(given) =
        [&schema["default"], &schema["enum"][0], &schema["examples"][0]].into_iter().find(|given| !given.is_null())
    {
        return given.clone();
    }
    match schema["type"].as_str() {
        Some("object") => properties(schema).map(|(key, inner)| (key.clone(), sound(inner))).collect(),
        Some("array") => vec![sound(&schema["items"]); schema["minItems"].as_u64().unwrap().max(1) as usize].into(),
        Some("string") => "Word".into(),
        _ if schema["anyOf"].is_array() => sound(&schema["anyOf"][0]),
        _ => 1.into(),
    }
}

/// A role's keys from `DefaultSubState` on are those of its behaviour, whose values must also fit each other.
fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let all = schema["properties"].as_object().into_iter().flatten();
    all.filter(|(key, _)| *key != "Parent").take_while(|(key, _)| *key != "DefaultSubState")
}

/// Values that break the schema in one place each.
fn unsound(schema: &Value, good: &Value) -> Vec<Value> {
    let mut bad = vec![if good.is_array() { json!(true) } else { json!([[true]]) }];
    let schema = if schema["type"].is_null() { &schema["anyOf"][0] } else { schema };
    let is_bounded = |bound: &f64| bound.abs() < 1e15;
    bad.extend(schema["minimum"].as_f64().map(|least| json!(least as i64 - 1)));
    bad.extend(schema["exclusiveMinimum"].as_f64().map(|least| json!(least as i64)));
    bad.extend(schema["maximum"].as_f64().filter(is_bounded).map(|most| json!(most as i64 + 1)));
    bad.extend((schema["type"] == "integer").then(|| json!(1.5)));
    bad.extend((schema["enum"].is_array() || schema["pattern"].is_string()).then(|| json!("Other")));
    bad.extend((schema["minLength"] == 1).then(|| json!("")));
    bad.extend((schema["minItems"].as_u64() > Some(0)).then(|| json!([])));
    let replaced = |path: String, value| {
        let mut changed = good.clone();
        *changed.pointer_mut(&path).unwrap() = value;
        changed
    };
    if schema["items"].is_object() {
        bad.extend(unsound(&schema["items"], &good[0]).into_iter().map(|item| replaced("/0".into(), item)));
    }
    for (key, inner) in properties(schema) {
        bad.extend(unsound(inner, &good[key]).into_iter().map(|value| replaced(format!("/{key}"), value)));
    }
    for key in [&schema["required"], &schema["anyOf"][0]["required"]].into_iter().filter_map(Value::as_array).flatten()
    {
        let mut lacking = good.clone();
        lacking.as_object_mut().unwrap().remove(key.as_str().unwrap());
        bad.push(lacking);
    }
    bad
}

#[test]
fn check_accepts_and_refuses_what_the_schemas_do() {
    let schemas = Schema::all();
    assert_eq!(schemas.len(), 10);
    for schema in schemas {
        let is_role = schema.name == "role";
        let shape = if is_role { &schema.json["then"] } else { &schema.json };
        let mut files = vec![sound(shape)];
        files.extend(unsound(shape, &files[0]));
        for file in files.iter_mut().filter(|file| is_role && file.is_object()) {
            file["Type"] = "Generic".into();
        }
        assert!(files.len() > properties(shape).count(), "{}", schema.name);
        let found = findings(&schema, &files);
        let is_refused = |findings: &[Diagnostic]| findings.iter().any(|finding| finding.severity == Severity::Error);
        assert!(!is_refused(&found[0]), "{}: {:#?}", files[0], found[0]);
        assert!(found[0].iter().all(|finding| !finding.message.starts_with("the key")), "{:#?}", found[0]);
        // A key of a motion controller is read only by the types that have it.
        let as_type = |name: &str| -> Vec<Value> {
            files.iter().map(|file| file.to_string().replace("\"Walk\"", name).parse().unwrap()).collect()
        };
        let others = ["\"Fly\"", "\"Dive\""].map(|name| findings(&schema, &as_type(name)));
        for (index, file) in files.iter().enumerate().skip(1) {
            let by_type = [&found[index], &others[0][index], &others[1][index]];
            assert!(by_type.iter().any(|findings| is_refused(findings)), "{}: {file}", schema.name);
        }
    }
}

#[test]
fn the_schemas_know_every_key_of_the_starter_pack() {
    let starter = hylith_content::starter_pack().unwrap();
    let mut count = 0;
    for Schema { folder, json, .. } in Schema::all() {
        for file in starter.files_in(&folder) {
            let asset: Value = serde_json::from_slice(&file.read().unwrap()).unwrap();
            for key in asset.as_object().unwrap().keys() {
                let described =
                    [&json, &json["then"], &json["else"]].map(|schema| &schema["properties"][key]["description"]);
                assert!(described.iter().any(|text| text.is_string()), "{file:?}: {key}");
                count += 1;
            }
        }
    }
    assert!(count > 100);
}
