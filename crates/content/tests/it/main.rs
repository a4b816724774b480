//! Content as the server and a client see it.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a failure names its line")]

mod assets;
mod entities;
mod inheritance;
mod placeholders;
mod real;
mod recorded;
mod reloading;
mod renewing;
mod setup;
mod taking;

use hylith_content::{Content, PackOptions, Packs, starter_pack};
use hylith_packs::Pack;
use hylith_protocol::{Frames, Packet};

/// The starter pack with one mod on top.
fn with_mod(files: &[(&str, &str)]) -> Content {
    let files = files.iter().chain(&[("manifest.json", r#"{"Group": "Test", "Name": "Mod"}"#)]);
    let pack = Pack::from_files("mod", files.map(|(path, text)| (path, text.as_bytes().to_vec()))).unwrap();
    Content::load(&Packs::open(vec![starter_pack().unwrap(), pack], &PackOptions::default()).unwrap()).unwrap()
}

fn write(dir: &std::path::Path, path: &str, text: &str) {
    let path = dir.join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

fn codes(content: &Content) -> Vec<&'static str> {
    content.diagnostics().iter().map(|finding| finding.code).collect()
}

/// The first packet of a type, decoded again.
fn packet<P: Packet + Clone>(frames: &Frames) -> P {
    frames.packets().unwrap().iter().find_map(|packet| packet.get::<P>().cloned()).unwrap()
}
