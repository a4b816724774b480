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
    let schemas = Schema::of_npcs();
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
        let is_refused = |findings: &[Diagnostic]| {
            findings.iter().any(|finding| finding.severity == Severity::Error || finding.code == "limit")
        };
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
    for Schema { folder, json, .. } in Schema::of_npcs() {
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

/// Every key in and below a schema, with the path of keys to it.
fn all_keys(schema: &Value, path: &str, keys: &mut Vec<(String, Value)>) {
    for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
        keys.push((format!("{path}.{key}"), inner.clone()));
        all_keys(inner, &format!("{path}.{key}"), keys);
    }
    for (name, definition) in schema["definitions"].as_object().into_iter().flatten() {
        all_keys(definition, name, keys);
    }
    let conditional = schema["allOf"].as_array().into_iter().flatten().map(|condition| &condition["then"]);
    for inner in
        conditional.chain([&schema["items"], &schema["additionalProperties"]]).filter(|inner| inner.is_object())
    {
        all_keys(inner, path, keys);
    }
}

#[test]
fn every_type_that_is_read_has_a_schema_with_its_keys() {
    let (schemas, mut keys) = (Schema::all(), Vec::new());
    for kind in hylith_content::reading::AssetKind::WITH_FILES {
        let pattern = if kind.name == "prefab" { ".prefab.json".to_owned() } else { format!("/{}/", kind.folder) };
        assert!(schemas.iter().flat_map(|schema| &schema.patterns).any(|own| own.contains(&pattern)), "{kind:?}");
    }
    for schema in &schemas {
        all_keys(&schema.json, &schema.name, &mut keys);
        for target in schema.json.to_string().split("\"$ref\":\"#").skip(1).filter_map(|rest| rest.split('"').next()) {
            assert!(schema.json.pointer(target).is_some(), "{}: {target}", schema.name);
        }
    }
    for (path, keyword, expected) in [
        ("item.MaxStack", "minimum", json!(1)),
        ("item.Icon", "type", json!("string")),
        ("block.Material", "enum", json!(["Empty", "Solid"])),
        ("block.Bench.TierLevels.UpgradeRequirement.Material.Quantity", "default", json!(1)),
        ("block.Farming.Stages.Duration", "type", json!(["object", "array"])),
        ("recipe.KnowledgeRequired", "type", json!("boolean")),
        ("drop-container.Item.QuantityMax", "type", json!("integer")),
        ("interaction.Selector.TestLineOfSight", "default", json!(true)),
        ("interaction.Failed", "anyOf", json!([{"$ref": "#/definitions/interaction"}, {"type": "string"}])),
        ("projectile-config.Physics.Density", "default", json!(700.0)),
        ("entity-effect.Debuff", "default", json!(false)),
        ("density.Octaves", "default", json!(1)),
        ("prefab.blocks.rotation", "maximum", json!(63)),
        ("adventure-biome.HeightmapNoise", "$ref", json!("#/definitions/noise")),
        ("manifest.IncludesAssetPack", "default", json!(false)),
    ] {
        let found: Vec<_> = keys.iter().filter(|(own, _)| own == path).map(|(_, schema)| &schema[keyword]).collect();
        assert!(found.contains(&&expected), "{path}: {found:?}");
    }
    // A key that has a type is one that a reader asks for. The adventure generator's have neither.
    let is_of_npcs = |path: &str| Schema::of_npcs().iter().any(|schema| path.starts_with(&format!("{}.", schema.name)));
    let bare = keys.iter().filter(|(_, schema)| !schema["type"].is_null() && schema["description"].is_null());
    let bare: std::collections::BTreeSet<_> = bare.map(|(path, _)| path).collect();
    let bare: Vec<_> = bare.into_iter().filter(|path| !is_of_npcs(path)).collect();
    assert!(bare.is_empty(), "the glossary has no meaning for {bare:#?}");
}
