//! The game's generators in the server and in the tools.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use glam::DVec3;
use hylith_bot::{Bot, Connector, Profile};
use hylith_storage::WorldDir;
use hylith_voxel::{BlockPos, ChunkPos};
use serde_json::{Value, json};

use crate::process::{Served, run};
use crate::{shared, write};

const WORLD: &str = "universe/worlds/default";
const SERVE: [&str; 7] = ["serve", "--auth-mode", "insecure", "--bind", "127.0.0.1:0", "--dashboard", "off"];

/// The sample pack of one of the generators' crates.
fn sample(name: &str) -> String {
    format!("{}/../worldgen-{name}/sample", env!("CARGO_MANIFEST_DIR"))
}

fn report(dir: &Path, args: &[&str], code: i32) -> Value {
    let finished = run(dir, &[args, &["--json"]].concat(), "");
    assert_eq!(finished.code, code, "{}{}", finished.stdout, finished.stderr);
    serde_json::from_str(&finished.stdout).unwrap()
}

fn world_gen(dir: &Path, name: &str) -> Value {
    WorldDir::open(dir.join("universe/worlds").join(name)).unwrap().config().world_gen().clone()
}

fn folder_with_world(world_gen: Value) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    write(&dir.path().join(WORLD), "config.json", json!({"Version": 4, "Seed": 7, "WorldGen": world_gen}).to_string());
    dir
}

fn write_mod(dir: &Path, path: &str, text: &str) {
    write(dir, "mods/Mod/manifest.json", r#"{"Group": "Test", "Name": "Mod"}"#);
    write(dir, &format!("mods/Mod/Server/{path}"), text);
}

fn files(dir: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let entries = walkdir::WalkDir::new(dir).sort_by_file_name().into_iter().map(Result::unwrap);
    let read =
        |file: walkdir::DirEntry| (file.path().strip_prefix(dir).unwrap().into(), fs::read(file.path()).unwrap());
    entries.filter(|entry| entry.file_type().is_file()).map(read).collect()
}

#[test]
fn a_new_default_world_is_the_games_own_and_world_add_makes_either_kind() {
    let dir = tempfile::tempdir().unwrap();
    for (path, bytes) in files(Path::new(&sample("graph"))) {
        write(&dir.path().join("mods/Graph"), path.to_str().unwrap(), bytes);
    }
    let mut served = Served::start_with(dir.path(), &["--dashboard", "off", "--assets", &sample("zones")]);
    let lines = [
        ("second zones", "The world second is open."),
        ("third graph Sample", "The world third is open."),
        ("typo zones Defualt", "no pack has the generator's folder `Server/World/Defualt`"),
        ("typo graph Smaple", "its generator cannot run"),
    ];
    for (line, answer) in lines {
        served.type_line(&format!("world add {line}"));
        served.wait_for(answer);
    }
    served.stop();
    let zones = json!({"Type": "Hytale", "Name": "Default"});
    let graph = json!({"Type": "HytaleGenerator", "WorldStructure": "Sample"});
    assert_eq!(["default", "second", "third"].map(|name| world_gen(dir.path(), name)), [zones.clone(), zones, graph]);
    assert!(!dir.path().join("universe/worlds/typo").exists());
    assert_eq!(report(dir.path(), &["world", "pregen", "universe/worlds/third", "--radius", "0"], 0)["generated"], 1);
}

#[test]
fn compare_tells_the_assets_that_made_a_world_from_others_and_changes_nothing() {
    let (folder, assets) = (folder_with_world(json!({"Type": "Hytale"})), sample("zones"));
    let dir = folder.path();
    assert_eq!(report(dir, &["world", "pregen", WORLD, "--radius", "1", "--assets", &assets], 0)["generated"], 9);
    let (before, compare) = (files(&dir.join("universe")), ["world", "compare", WORLD, "--assets", &assets]);

    let same = report(dir, &compare, 0);
    assert_eq!(
        ["tints", "ground", "cells", "environments"].map(|part| same[part]["share"].as_f64().unwrap()),
        [1.0; 4]
    );
    assert_eq!((&same["chunks"], &same["picture"]["corner"]), (&json!(9), &json!([-32, -32])));
    let picture = png::Decoder::new(std::io::Cursor::new(fs::read(dir.join("differences.png")).unwrap()));
    assert_eq!(picture.read_info().unwrap().info().size(), (96, 96));
    assert_eq!(report(dir, &[&compare[..], &["--sample", "4"]].concat(), 0)["tints"]["of"], 4096);

    let paved = r##"{"TerrainHeightThreshold": {"Positions": [68, 69], "Values": [1, 0]}, "Tint": "#000000",
        "Layers": {"Default": "Rock_Marble"}}"##;
    write_mod(dir, "World/Default/Zones/Start/Tile.Clearing.json", paved);
    let other = report(dir, &compare, 1);
    assert!(other["fits"] == false && other["tints"]["share"].as_f64().unwrap() < 0.99, "{other}");
    let commonest = &other["differing_blocks"][0];
    assert_eq!([&commonest["stored"], &commonest["generated"]], ["Rock_Stone", "Rock_Marble"]);
    assert!(files(&dir.join("universe")) == before);
}

#[test]
fn a_broken_file_stops_generation_and_the_log_and_the_tools_name_it() {
    let (folder, assets) = (folder_with_world(json!({"Type": "Hytale"})), sample("zones"));
    let dir = folder.path();
    let pregen = ["world", "pregen", WORLD, "--assets", &assets, "--radius"];
    report(dir, &[&pregen[..], &["0"]].concat(), 0);
    write_mod(dir, "World/Default/Zones/Sea/Tile.Sea.json", "{\n\"Layers\": ");

    let served = run(dir, &[&SERVE[..], &["--assets", &assets]].concat(), "stop\n");
    assert_eq!(served.code, 0);
    let log = served.stdout + &served.stderr;
    assert!(log.contains("Tile.Sea.json:2:") && log.contains("ends where its stored land ends"), "{log}");
    let refused = run(dir, &[&pregen[..], &["1"]].concat(), "");
    assert!(refused.code == 1 && refused.stderr.contains("Tile.Sea.json:2:"), "{}", refused.stderr);
    assert_eq!(report(dir, &["world", "stats", WORLD], 0)["chunks"], 1);

    let doctor = ["doctor", "--auth-mode", "insecure", "--assets", &assets];
    let findings = &report(dir, &doctor, 1)["findings"];
    assert_eq!([&findings[0]["code"], &findings[1]["code"]], ["json-syntax", "no-generator"]);
    assert!(findings[0]["file"].as_str().unwrap().ends_with("Tile.Sea.json"));

    // A prefab is read only when land needs it, but the doctor reads them all.
    fs::remove_dir_all(dir.join("mods")).unwrap();
    write_mod(dir, "Prefabs/Trees/Oak.prefab.json", "{}");
    assert_eq!(report(dir, &doctor, 1)["findings"][0]["code"], "bad-prefab");
}

#[test]
fn a_preview_is_drawn_without_a_world() {
    let dir = tempfile::tempdir().unwrap();
    report(dir.path(), &["world", "preview", &sample("graph"), "--structure", "Sample", "--size", "32"], 0);
    let picture = png::Decoder::new(std::io::Cursor::new(fs::read(dir.path().join("map.png")).unwrap()));
    assert_eq!(picture.read_info().unwrap().info().size(), (32, 32));
}

/// Walks east along the ground for one tick.
async fn step(bot: &mut Bot, from: DVec3) -> DVec3 {
    let ahead = BlockPos::containing(from + DVec3::X * 0.25);
    bot.until(|seen| seen.column(ahead.chunk()).is_some()).await.unwrap();
    let ground = bot.column(ahead.chunk()).unwrap().height(ahead.x, ahead.z).unwrap();
    let to = DVec3::new(from.x + 0.25, from.y + (f64::from(ground + 1) - from.y).clamp(-0.25, 0.25), from.z);
    bot.move_to(to);
    while bot.next().await.unwrap().info().name != "NetworkTick" {}
    to
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn a_bot_walks_off_the_edge_of_a_real_world_into_new_land_where_the_games_creatures_spawn() {
    let dir = tempfile::tempdir().unwrap();
    for (path, bytes) in files(&shared("data/worlds/adventure-2026-01")) {
        write(&dir.path().join(WORLD), path.to_str().unwrap(), bytes);
    }
    write(dir.path(), "permissions.json", r#"{"groups": {"Default": ["*"]}}"#);
    let stored_chunks =
        || BTreeSet::from_iter(WorldDir::open(dir.path().join(WORLD)).unwrap().chunks().positions().unwrap());
    let before = stored_chunks();
    let edge = *before.iter().max_by_key(|pos| (pos.x, pos.z)).unwrap();
    let assets = shared("data/base-game");
    let served = Served::start_with(dir.path(), &["--dashboard", "off", "--assets", assets.to_str().unwrap()]);

    let mut bot = Connector::new(served.address).unwrap().join(Profile::named("Ada")).await.unwrap();
    let start = edge.block(24, 0, 16);
    bot.say(&format!("/tp {}.5 200 {}.5", start.x, start.z));
    bot.until(|seen| seen.column(edge).is_some() && seen.position().map(ChunkPos::containing) == Some(edge))
        .await
        .unwrap();
    let mut at = start.center().with_y(f64::from(bot.column(edge).unwrap().height(start.x, start.z).unwrap() + 1));
    bot.say(&format!("/tp {} {} {}", at.x, at.y, at.z));
    bot.until(|seen| seen.position() == Some(at)).await.unwrap();
    while ChunkPos::containing(at).x < edge.x + 3 {
        at = step(&mut bot, at).await;
    }
    assert_eq!(bot.position(), Some(at), "the bot was put back");

    // Without prefabs new land has no entities of its own, and a stored creature does not wander this far so soon.
    let own_id = bot.network_id();
    let is_new_creature = |(&id, entity): (&i32, &hylith_bot::SeenEntity)| {
        Some(id) != own_id && ChunkPos::containing(entity.position).x > edge.x + 2
    };
    bot.until(|seen| seen.entities().iter().any(is_new_creature)).await.unwrap();
    bot.leave().await;
    served.stop();
    let after = stored_chunks();
    assert!(after.is_superset(&before) && after.contains(&ChunkPos::containing(at)));
}
