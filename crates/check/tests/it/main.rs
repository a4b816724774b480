//! `check` as a modder sees it.

#![allow(clippy::unwrap_used, reason = "a failure names its line")]

mod assets;
mod editing;
mod files;
mod fixing;
mod packs;
mod real;
mod schemas;
mod templates;
mod workbench;

type Files<'a> = &'a [(&'a str, &'a str)];

/// The path of a file that is named as in `World/Wolves`.
fn path(short: &str) -> String {
    let folder = match short.split('/').next().unwrap() {
        "World" | "Beacons" | "Markers" | "Suppression" | "CompanionBlockSpawners" => "Server/NPC/Spawn/",
        "Roles" | "Flocks" | "Groups" => "Server/NPC/",
        "Sets" | "Hitboxes" => "Server/Item/Block/",
        "Items" | "Recipes" | "Interactions" | "RootInteractions" => "Server/Item/",
        "Biomes" | "WorldStructures" => "Server/HytaleGenerator/",
        "Models" | "Environments" | "ResponseCurves" | "Item" | "Drops" | "Entity" | "ProjectileConfigs" => "Server/",
        _ => return short.to_owned(),
    };
    format!("{folder}{short}.json")
}
