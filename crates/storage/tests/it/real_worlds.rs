use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use hylith_storage::*;
use hylith_voxel::BlockPos;
use serde_json::{Value, json};

use crate::fixture::new_world;
use crate::naive::{difference, frames, meaning};

/// Each sample world with its `expected.json`.
fn worlds() -> Vec<(PathBuf, Value)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/worlds");
    let worlds = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let worlds: Vec<_> =
        worlds.map(|path| (path.clone(), read_json(path.join("expected.json")).unwrap().unwrap().value)).collect();
    assert!(!worlds.is_empty());
    worlds
}

/// Loads every chunk of a world and saves it in a new one.
fn rewrite(world: &Path) -> tempfile::TempDir {
    let (from, names) = (WorldDir::open(world).unwrap().chunks(), InternedNames::new());
    let folder = tempfile::tempdir().unwrap();
    let load = |pos| (pos, from.load(pos, &names).unwrap().unwrap());
    let chunks: Vec<_> = from.positions().unwrap().into_iter().map(load).collect();
    new_world(folder.path()).chunks().save(&chunks, &names).into_iter().for_each(Result::unwrap);
    folder
}

#[test]
#[ignore = "needs ../shared"]
fn stats_and_samples_are_as_expected() {
    for (path, expected) in worlds() {
        let stats = stats(&path).unwrap();
        assert_eq!(stats.damaged, []);
        assert_eq!([stats.chunks, stats.entities], ["chunks", "entities"].map(|key| expected[key].as_u64().unwrap()));
        assert_eq!(json!(stats.blocks), expected["blocks"], "{path:?}");

        let (store, names) = (WorldDir::open(&path).unwrap().chunks(), InternedNames::new());
        for sample in expected["samples"].as_array().unwrap() {
            let [x, y, z] = ["x", "y", "z"].map(|axis| sample[axis].as_i64().unwrap() as i32);
            let pos = BlockPos::new(x, y, z);
            let id = store.load(pos.chunk(), &names).unwrap().unwrap().column.block_id(pos);
            assert_eq!(names.block_name(id).unwrap(), sample["block"].as_str().unwrap(), "{path:?} {pos}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_chunk_holds_the_same_data_after_a_save() {
    for (path, _) in worlds() {
        let (before, after) = (frames(&path), frames(rewrite(&path).path()));
        assert!(before.keys().eq(after.keys()));
        for ((pos, before), after) in before.iter().zip(after.values()) {
            let [before, after] = [before, after].map(|frame| meaning(&zstd::decode_all(&frame[..]).unwrap()).into());
            assert_eq!(difference(&before, &after), None, "{path:?} {pos:?}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn an_independent_parser_reads_what_was_saved() {
    for (path, expected) in worlds() {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/count_with_parser.py");
        let output = Command::new("python3").arg(script).arg(rewrite(&path).path()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let counted: BTreeMap<String, Value> = serde_json::from_slice(&output.stdout).unwrap();
        for key in ["chunks", "entities", "blocks"] {
            assert_eq!(counted[key], expected[key], "{path:?} {key}");
        }
    }
}
