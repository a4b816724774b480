//! Checks by a client that shares no code with Hylith: another QUIC stack and another codec.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::process::Served;
use crate::{flat_folder, shared, write};

fn python(script: &Path, served: &Served, args: &[String]) -> String {
    let mut python = Command::new("python3");
    python.env("PYTHONPATH", shared("tools")).env("PYTHONDONTWRITEBYTECODE", "1");
    let output = python.arg(script).args(["--port", &served.address.port().to_string()]).args(args).output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{args:?}: {text}");
    text
}

/// Joins, says each line, and requires no faults and each of `blocks`, given as `X Y Z BLOCK`.
fn probe(served: &Served, name: &str, lines: &[&str], blocks: &[&str]) {
    let mut args = ["--name", name, "--radius", "2", "--stay", "2"].map(String::from).to_vec();
    args.extend(lines.iter().flat_map(|line| ["--say", line]).map(String::from));
    args.extend(blocks.iter().flat_map(|block| std::iter::once("--expect").chain(block.split(' '))).map(String::from));
    assert!(python(&shared("tools/probe.py"), served, &args).ends_with("no faults\n"));
}

fn copy(from: &Path, to: &Path) {
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(name))
        } else {
            write(to, &name, fs::read(entry.path()).unwrap())
        }
    }
}

#[test]
#[ignore = "needs ../shared, and Python with aioquic and zstandard"]
fn the_probe_joins_a_real_world_builds_and_finds_it_after_a_restart() {
    let (dir, original) = (flat_folder(), shared("data/worlds/adventure-2026-01"));
    let world = dir.path().join("universe/worlds/default");
    copy(&original, &world);
    // Grass spreads and creatures spawn at random, which would change the counts.
    let mut config: Value = serde_json::from_slice(&fs::read(world.join("config.json")).unwrap()).unwrap();
    (config["IsBlockTicking"], config["IsSpawningNPC"]) = (false.into(), false.into());
    write(&world, "config.json", config.to_string());
    let expected: Value = serde_json::from_slice(&fs::read(original.join("expected.json")).unwrap()).unwrap();
    let served = Served::start(dir.path());
    for (index, sample) in expected["samples"].as_array().unwrap().iter().enumerate() {
        let place = format!("{} {} {}", sample["x"], sample["y"], sample["z"]);
        probe(
            &served,
            &format!("Probe{index}"),
            &[&format!("/tp {place}")],
            &[&format!("{place} {}", sample["block"].as_str().unwrap())],
        );
    }
    let built = ["-138 200 1047 Rock_Stone", "-138 40 1047 Deco_Rope"];
    probe(&served, "Builder", &["/tp -138 201 1047", "/setblock -138 200 1047 Rock_Stone"], &built);
    served.stop();

    let served = Served::start(dir.path());
    probe(&served, "Builder", &[], &built);
    served.stop();
    let (before, mut after) = (hylith_storage::stats(original).unwrap(), hylith_storage::stats(world).unwrap());
    *after.blocks.get_mut("Rock_Stone").unwrap() -= 1;
    assert_eq!((after.chunks, after.entities, after.blocks), (before.chunks, before.entities, before.blocks));
}

#[test]
#[ignore = "needs ../shared, and Python with aioquic and zstandard"]
fn another_quic_stack_agrees_on_generated_land_its_wildlife_and_the_transport() {
    let dir = tempfile::tempdir().unwrap();
    let served = Served::start(dir.path());
    for script in ["transport.py", "wildlife.py"] {
        python(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it").join(script), &served, &[]);
    }
    served.wait_for("the client speaks hytale/2 of an earlier build, and this server hytale/3 of build 258");
    served.wait_for("does not speak hytale/3 of this server's build 258");
    served.stop();
}
