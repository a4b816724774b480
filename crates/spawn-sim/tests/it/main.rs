//! Both tools, on packs and worlds that each test writes.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a failed test names its line")]

mod explain;
mod real;
mod simulate;
mod stored;

use std::fs;
use std::path::Path;

use hylith_spawn_sim::{Run, Setup};
use serde_json::{Value, json};
use tempfile::TempDir;

const PLAINS: &str = "Env_Zone1_Plains";

fn write(dir: &Path, path: &str, json: &Value) {
    let path = dir.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, json.to_string()).unwrap();
}

/// A pack with the role `Hare` and these files below `Server`, and a small setup that names it.
fn pack(files: &[(&str, Value)]) -> (TempDir, Setup) {
    let (dir, mut setup) = (tempfile::tempdir().unwrap(), Setup::default());
    write(dir.path(), "pack/manifest.json", &manifest(json!({})));
    write(dir.path(), "pack/Server/NPC/Roles/Hare.json", &json!({"Type": "Variant", "Reference": "Woolback"}));
    files.iter().for_each(|(path, json)| write(dir.path(), &format!("pack/Server/{path}.json"), json));
    (setup.packs, setup.radius) = (vec![dir.path().join("pack")], 2);
    (dir, setup)
}

fn manifest(more: Value) -> Value {
    merged(json!({"Group": "Test", "Name": "Pack", "Version": "1.0.0", "ServerVersion": "*"}), more)
}

fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

/// A world spawn or a beacon with one role.
fn rule(role: &str, environment: &str, more: Value) -> Value {
    merged(json!({"Environments": [environment], "NPCs": [{"Id": role, "Weight": 100}]}), more)
}

fn environment(density: f64) -> Value {
    json!({"Parent": "Default", "SpawnDensity": density})
}

fn explained(setup: &Setup, subject: &str) -> Value {
    serde_json::to_value(hylith_spawn_sim::explain(setup, subject).unwrap()).unwrap()
}

fn run(subject: Option<&str>, days: f64) -> Run {
    let mut run = Run::default();
    (run.subject, run.days, run.step) = (subject.map(Into::into), days, 10.0);
    run
}

fn simulated(setup: &Setup, run: &Run) -> Value {
    serde_json::to_value(hylith_spawn_sim::simulate(setup, run).unwrap()).unwrap()
}

/// The name of the first condition that fails in the first rule.
fn obstacle(report: &Value) -> &str {
    let mut conditions = report["rules"][0]["conditions"].as_array().unwrap().iter();
    conditions.find(|condition| condition["outcome"] == "fails").map_or("", |first| first["name"].as_str().unwrap())
}

#[track_caller]
fn assert_says(value: &Value, text: &str) {
    assert!(value.to_string().contains(text), "no {text:?} in {value:#}");
}
