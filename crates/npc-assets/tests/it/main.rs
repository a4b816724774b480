//! Roles and spawn rules as a server and a modder see them.

#![allow(clippy::unwrap_used, reason = "a failure names its line")]

mod examples;
mod real;
mod roles;
mod rules;
mod sets;
mod sound;
mod starter;

use hylith_content::{Content, PackOptions, Packs, starter_pack};
use hylith_npc_assets::Bestiary;
use hylith_packs::Pack;

type Files<'a> = &'a [(&'a str, &'a str)];

/// The path of a file that is named as in `World/Wolves`.
fn path(short: &str) -> String {
    let folder = match short.split('/').next().unwrap() {
        "World" | "Beacons" | "Markers" | "Suppression" | "CompanionBlockSpawners" => "Server/NPC/Spawn/",
        "Roles" | "Flocks" | "Groups" => "Server/NPC/",
        "Sets" => "Server/Item/Block/",
        "Models" | "Environments" | "ResponseCurves" | "Item" => "Server/",
        _ => return short.to_owned(),
    };
    format!("{folder}{short}.json")
}

/// The starter pack with mods on top, in this order.
fn content(mods: &[Files<'_>]) -> Content {
    let mods = mods.iter().enumerate().map(|(place, files)| {
        let manifest = ("manifest.json".to_owned(), format!(r#"{{"Name": "Mod{place}"}}"#).into_bytes());
        let files = files.iter().map(|(short, text)| (path(short), text.as_bytes().to_vec()));
        Pack::from_files(&format!("mod{place}"), files.chain([manifest])).unwrap()
    });
    let packs = [starter_pack().unwrap()].into_iter().chain(mods).collect();
    Content::load(&Packs::open(packs, &PackOptions::default()).unwrap()).unwrap()
}

fn load(files: Files<'_>) -> Bestiary {
    Bestiary::load(&content(&[files]))
}

fn codes(bestiary: &Bestiary) -> Vec<&'static str> {
    bestiary.diagnostics.iter().map(|finding| finding.code).collect()
}

/// A sound world spawn or beacon, with more keys.
fn rule(keys: &str) -> String {
    let comma = if keys.is_empty() { "" } else { "," };
    format!(r#"{{"Environments": ["Env_Zone1_Shores"], "NPCs": [{{"Id": "Woolback", "Weight": 1}}]{comma} {keys}}}"#)
}
