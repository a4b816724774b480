//! `check` beside reading and parsing the same files with `serde_json` and nothing else.
//!
//! The argument is the folder of a pack, such as the base game. Without one, 20,000 files are generated.

#![allow(clippy::unwrap_used, clippy::print_stdout, reason = "a benchmark prints, and may fail loudly")]

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Instant;

use hylith_check as check;
use hylith_packs::Severity;
use serde_json::{Value, json};

const FILES: usize = 20_000;
const ROUNDS: usize = 11;

// The allocator of the `hylith` binary, for both sides.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let given = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).map(PathBuf::from);
    let paths = given.as_deref().map_or_else(|| generate(folder.path()), json_files);
    let mut options = check::Options::default();
    options.packs = vec![given.clone().unwrap_or_else(|| folder.path().to_owned())];

    let report = check::run(&options).unwrap();
    if given.is_none() {
        assert_eq!((report.count(Severity::Error), report.count(Severity::Warning)), (0, FILES / 100));
    }
    let bytes: u64 = paths.iter().map(|path| path.metadata().unwrap().len()).sum();
    println!("{} files, {:.1} MB, {} findings", paths.len(), bytes as f64 / 1e6, report.findings.len());

    let bare = || {
        for path in &paths {
            black_box(serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).ok());
        }
    };
    // The two take turns, so that other load on the machine hits both alike.
    let rounds = (0..ROUNDS).map(|_| (milliseconds(bare), milliseconds(|| drop(black_box(check::run(&options))))));
    let (mut bare, mut checked): (Vec<f64>, Vec<f64>) = rounds.unzip();
    bare.sort_by(f64::total_cmp);
    checked.sort_by(f64::total_cmp);
    for (name, place) in [("median", ROUNDS / 2), ("best", 0)] {
        let (bare, checked) = (bare[place], checked[place]);
        println!("{name}: serde_json {bare:.0} ms, check {checked:.0} ms, ratio {:.2}", checked / bare);
    }
}

fn milliseconds(work: impl Fn()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1000.0
}

/// The files that `check` parses as JSON.
fn json_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(json_files(&path));
        } else if path.extension().is_some_and(|ending| ending == "json") {
            files.push(path);
        }
    }
    files
}

/// Writes a pack of creatures that each have a model, a role, and rules that also name the base game's assets.
fn generate(root: &Path) -> Vec<PathBuf> {
    std::fs::write(root.join("manifest.json"), r#"{"Group": "Bench", "Name": "Zoo", "ServerVersion": "*"}"#).unwrap();
    let files = (0..).flat_map(creature).take(FILES).enumerate().map(|(place, (folder, id, json))| {
        let folder = root.join(format!("Server/{folder}/Part{}", place / 1000));
        std::fs::create_dir_all(&folder).unwrap();
        let path = folder.join(format!("{id}.json"));
        std::fs::write(&path, format!("{json:#}")).unwrap();
        path
    });
    files.collect()
}

fn creature(number: usize) -> [(&'static str, String, Value); 5] {
    let id = format!("Beast_{number}");
    let corner = |side: f64, y: f64| json!({"X": side, "Y": y, "Z": side});
    let model = json!({
        "Model": format!("NPC/{id}.blockymodel"), "EyeHeight": 0.8, "MinScale": 0.9, "MaxScale": 1.1,
        "HitBox": {"Min": corner(-0.4, 0.0), "Max": corner(0.4, 1.0)},
        "AnimationSets": {"Idle": {"Animations": [{"Animation": "NPC/Idle.blockyanim"}]}},
    });
    // Every tenth role is a whole one, and the next nine are its variants.
    let role = match number % 10 {
        0 => json!({
            "Type": "Generic",
            "Parameters": {"Appearance": {"Value": id}, "MaxHealth": {"Value": 20}, "Speed": {"Value": 3}},
            "Appearance": {"Compute": "Appearance"}, "MaxHealth": {"Compute": "MaxHealth"},
            "NameTranslationKey": format!("server.npcRoles.{id}.name"),
            "MotionControllerList": [{"Type": "Walk", "MaxWalkSpeed": {"Compute": "min(Speed * 1.5, 8)"}}],
        }),
        rest => json!({
            "Type": "Variant", "Reference": format!("Beast_{}", number - rest),
            "Modify": {"Appearance": id, "MaxHealth": 20 + rest, "Speed": 4},
        }),
    };
    let environments = [format!("Env_Zone{}_Plains", number % 40), format!("Env_Zone{}_Forests", number % 40)];
    let entries = json!([
        {"Id": id, "Weight": 10, "SpawnBlockSet": "Soil", "Flock": {"Size": [2, 4]}},
        {"Id": format!("Base_Game_Animal_{}", number / 40), "Weight": 5, "Flock": "Group_Small"},
    ]);
    // One file in a hundred has a trap.
    let moon = &[0.0, 0.5, 1.0, 1.5, 2.0][..if number.is_multiple_of(20) { 4 } else { 5 }];
    let world_spawn = json!({
        "Environments": environments, "NPCs": entries, "DayTimeRange": [6, 18], "MoonPhaseWeightModifiers": moon,
    });
    let beacon = json!({
        "Environments": environments, "NPCs": entries, "LightRanges": {"Light": [0, 30]}, "MaxSpawnedNPCs": 3,
        "SpawnAfterGameTimeRange": ["PT1H", "PT2H30M"], "BeaconRadius": 30, "NPCSpawnState": "Chase",
    });
    let marker = json!({
        "Model": "NPC_Spawn_Marker", "ExclusionRadius": 10, "NPCs": [{"Name": id, "Weight": 1, "SpawnAfterGameTime": "P1D"}],
    });
    [
        ("Models", model),
        ("NPC/Roles", role),
        ("NPC/Spawn/World", world_spawn),
        ("NPC/Spawn/Beacons", beacon),
        ("NPC/Spawn/Markers", marker),
    ]
    .map(|(folder, json)| (folder, id.clone(), json))
}
