//! What authors start from. Each example brings its own test, and they run here so that they share one binary.

#[path = "../../examples/generator.rs"]
mod generator;
#[path = "../../examples/health.rs"]
mod health;
#[path = "../../examples/minigame.rs"]
mod minigame;

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::write;

#[test]
#[ignore = "builds Hylith a second time, as a dependency"]
fn a_crate_outside_the_workspace_adds_a_component_a_system_and_a_command() {
    let (own, scratch) = (Path::new(env!("CARGO_MANIFEST_DIR")), Path::new(env!("CARGO_TARGET_TMPDIR")));
    let read = |path| fs::read_to_string(own.join(path)).unwrap();
    let source = read("tests/outsider/src/lib.rs");
    assert!(source.lines().count() < 60);

    // With the workspace's versions, profile and target folder, other people's crates need not be built again.
    let crates = own.parent().unwrap();
    let mut manifest =
        read("tests/outsider/Cargo.toml").replace("../../..", &crates.to_str().unwrap().replace('\\', "/"));
    manifest +=
        "[profile.dev]\ndebug = false\nincremental = false\nbuild-override = { opt-level = 0, debug = false }\n";
    manifest += "[profile.dev.package]\n\"*\" = { opt-level = 2, debug = false }\nhylith.opt-level = 0\n";
    for name in crates.read_dir().unwrap().map(|entry| entry.unwrap().file_name()).filter(|name| name != "hylith") {
        manifest += &format!("hylith-{}.opt-level = 0\n", name.display());
    }
    let dir = scratch.join("outsider");
    write(&dir, "Cargo.toml", manifest);
    write(&dir, "Cargo.lock", read("../../Cargo.lock"));
    write(&dir, "src/lib.rs", source);

    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["test", "--lib", "--offline", "--target-dir"]).arg(scratch.parent().unwrap()).current_dir(dir);
    let output = cargo.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    assert!(output.status.success() && text.contains("playtime_survives_a_restart ... ok"), "{text}");
}
