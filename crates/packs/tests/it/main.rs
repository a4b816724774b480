//! Packs as their authors and operators meet them.

#![allow(clippy::unwrap_used, reason = "a failure names its line")]

mod discovery;
mod inheritance;
mod json;
mod real;
mod versions;

use hylith_packs::{Diagnostic, Pack, PackOptions, Packs};

/// Layers of files in memory, lowest first. Each path is below `Server`.
fn layers(packs: &[&[(&str, &str)]]) -> Packs {
    let packs = packs.iter().enumerate().map(|(at, files)| {
        let manifest = ("manifest.json".to_owned(), format!(r#"{{"Group": "Test", "Name": "P{at}"}}"#).into_bytes());
        let files = files.iter().map(|(path, text)| (format!("Server/{path}"), text.as_bytes().to_vec()));
        Pack::from_files(&format!("p{at}"), files.chain([manifest])).unwrap()
    });
    Packs::open(packs.collect(), &PackOptions::default()).unwrap()
}

fn codes(diagnostics: &[Diagnostic]) -> Vec<&'static str> {
    diagnostics.iter().map(|finding| finding.code).collect()
}
