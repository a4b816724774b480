//! The server over real connections, and the binary as people run it.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a failed test names its line")]

mod accounts;
mod bad_lines;
mod browsers;
mod building;
mod care;
mod check;
mod connections;
mod creatures;
mod dashboard;
mod departures;
mod deployment;
mod disk;
mod docs;
mod examples;
mod first_mod;
mod front_door;
mod landmarks;
mod layers;
mod lsp;
mod misbehaving;
mod network;
mod operators;
mod playing;
mod probe;
mod process;
mod recording;
mod relay;
mod released;
mod reloading;
mod scenarios;
mod scripts;
mod serve;
mod sound_packs;
mod spawn;
mod stages;
mod survival;
mod terrain;
mod tools;

use std::path::{Path, PathBuf};

/// A path in the reference material, which lies beside the checkout.
fn shared(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

fn write(dir: &Path, path: &str, contents: impl AsRef<[u8]>) {
    let path = dir.join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, contents).unwrap();
}

/// A server folder with a flat world, in which everyone may use every command.
fn flat_folder() -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    write(dir.path(), "universe/worlds/default/config.json", r#"{"Version": 4, "WorldGen": {"Type": "Flat"}}"#);
    write(dir.path(), "permissions.json", r#"{"groups": {"Default": ["*"]}}"#);
    dir
}
