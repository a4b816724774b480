//! Saves on disk, as an operator's tools meet them.

#![allow(clippy::unwrap_used, reason = "a failure names its line")]

mod backup;
mod pregen;
mod repair;
mod restore;

use std::fs;
use std::path::Path;

fn write(dir: &Path, path: &str, contents: impl AsRef<[u8]>) {
    let path = dir.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

/// The names in a folder, in order.
fn names(dir: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Makes the world `universe/worlds/default`, with these keys in its config besides a seed and a flat generator.
fn world(dir: &Path, keys: serde_json::Value) -> std::path::PathBuf {
    let mut config = serde_json::json!({"Version": 4, "Seed": 7, "WorldGen": {"Type": "Flat"}});
    config.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    write(dir, "universe/worlds/default/config.json", config.to_string());
    dir.join("universe/worlds/default")
}
