//! The starter pack's creatures.

use hylith_content::{Content, PackOptions};
use hylith_npc_assets::Bestiary;

#[test]
fn every_rule_is_whole_and_every_role_is_spawned_and_named() {
    let content = Content::starter().unwrap();
    let bestiary = Bestiary::load(&content);
    assert_eq!(bestiary.diagnostics, []);
    let entries = bestiary.world_spawns.iter().flat_map(|spawn| &spawn.entries);
    let entries = entries.chain(bestiary.beacons.iter().flat_map(|beacon| &beacon.entries));
    let mut spawned: Vec<&String> = entries.map(|entry| &entry.role).collect();
    spawned.extend(bestiary.markers.get("Ruin_Guard").unwrap().entries.iter().flat_map(|entry| &entry.role));
    spawned.extend(bestiary.roles.iter().flat_map(|role| &role.flock_roles));

    let starter = content.packs().iter().next().unwrap();
    let texts = starter.file("Server/Languages/en-US/server.lang").unwrap().read().unwrap();
    assert!(bestiary.roles.iter().count() > 12);
    for role in bestiary.roles.iter() {
        assert!(spawned.contains(&&role.name), "{}", role.name);
        let line = format!("\n{} = ", role.name_key.strip_prefix("server.").unwrap());
        assert!(String::from_utf8_lossy(&texts).contains(&line), "{}", role.name);
    }
    assert!(bestiary.suppressions.get("Camp").unwrap().roles.is_none());
    assert!(bestiary.world_spawns.iter().all(|spawn| spawn.origin.vanilla_differences.is_empty()));
}

#[test]
fn the_creatures_step_aside_for_a_base_game() {
    let assets = tempfile::tempdir().unwrap();
    let folder = assets.path().join("Server/NPC/Spawn/Suppression");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("Town.json"), r#"{"Unused": 1}"#).unwrap();
    let mut options = PackOptions::default();
    options.assets = Some(assets.path().to_owned());
    let bestiary = Bestiary::load(&Content::open(&options).unwrap());
    let rules = bestiary.world_spawns.ids().chain(bestiary.beacons.ids()).chain(bestiary.markers.ids());
    assert_eq!(rules.chain(bestiary.roles.ids()).chain(bestiary.suppressions.ids()).collect::<Vec<_>>(), ["Town"]);
    // An operator cannot mend the base game, so its warnings are not logged.
    assert_eq!(bestiary.diagnostics, []);
}
