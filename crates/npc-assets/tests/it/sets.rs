//! Block sets and NPC groups.

use hylith_npc_assets::Bestiary;

use crate::{codes, content, load, rule};

const BLOCKS: [&str; 5] = ["Soil_Grass", "Soil_Snow", "Rock_Stone", "Rock_Stone_Brick_Half", "Wood_Oak_Trunk"];

fn members(set: &str) -> Vec<&'static str> {
    let spawn = rule(r#""NPCs": [{"Id": "Woolback", "Weight": 1, "SpawnBlockSet": "Test"}]"#);
    let content = content(&[&[("Sets/Test", set), ("World/Test", &spawn)]]);
    let placeholder = content.intern_block("Soil_Unheard_Of").unwrap();
    let bestiary = Bestiary::load(&content);
    let set = bestiary.world_spawns.get("Test").unwrap().entries[0].block_set.clone().unwrap();
    assert!(!set.contains(placeholder));
    BLOCKS.into_iter().filter(|name| set.contains(content.block_id(name).unwrap())).collect()
}

#[test]
fn block_sets_add_and_remove_in_order() {
    assert_eq!(
        members(r#"{"IncludeAll": true, "ExcludeBlockGroups": ["Stone"], "ExcludeBlockTypes": ["Soil_Sn?w"]}"#),
        [BLOCKS[0], BLOCKS[4]]
    );
    assert_eq!(members(r#"{"Parent": "Soil", "IncludeBlockTypes": ["rock_stone", "wood_*"]}"#), BLOCKS[..3]);
    assert_eq!(members(r#"{"IncludeHitboxTypes": ["Block_*"]}"#), [BLOCKS[3]]);
    assert_eq!(members(r#"{"ExcludeBlockTypes": ["*"], "IncludeCategories": [["Blocks.Wood"]]}"#), [BLOCKS[4]]);
    assert_eq!(members(r#"{"Parent": "Soil", "ExcludeCategories": [["Blocks.Soils", "Blocks.Wood"]]}"#), [""; 0]);
    assert_eq!(members(r#"{"Parent": "Test", "IncludeAll": true}"#), [""; 0]);
}

#[test]
fn a_block_set_can_extend_the_one_that_it_replaces() {
    let spawn = rule(r#""NPCs": [{"Id": "Woolback", "Weight": 1, "SpawnBlockSet": "Soil"}]"#);
    let set = r#"{"Parent": "super", "IncludeBlockTypes": ["Rock_Stone"]}"#;
    let content = content(&[&[("Sets/Soil", set), ("World/Test", &spawn)]]);
    let bestiary = Bestiary::load(&content);
    let set = bestiary.world_spawns.get("Test").unwrap().entries[0].block_set.clone().unwrap();
    assert_eq!(BLOCKS.map(|name| set.contains(content.block_id(name).unwrap())), [true, true, true, false, false]);
}

#[test]
fn groups_take_groups_and_then_roles() {
    let bestiary = load(&[
        ("Groups/Folk", r#"{"IncludeRoles": ["Brigand*", "ruin_sentinel", "Nobody"]}"#),
        ("Groups/Scouts", r#"{"IncludeRoles": ["*_Scout", "Ruin_Sentinel"]}"#),
        ("Groups/Mixed", r#"{"IncludeGroups": ["Folk"], "ExcludeGroups": ["Scouts"], "IncludeRoles": ["Ruin_*"]}"#),
        ("Groups/Heir", r#"{"Parent": "Scouts"}"#),
        ("Suppression/Some", r#"{"SuppressedGroups": ["Mixed", "Heir"]}"#),
        ("Suppression/All", r#"{"SuppressedGroups": []}"#),
    ]);
    let roles = bestiary.suppressions.get("Some").unwrap().roles.clone().unwrap();
    let held = ["BRIGAND", "Brigand_Scout", "Ruin_Sentinel", "Woolback"].map(|role| roles.contains(role));
    assert_eq!(held, [true, false, true, false]);
    assert!(bestiary.suppressions.get("All").unwrap().roles.is_none());
}

#[test]
fn circles_and_long_chains_of_groups_are_errors() {
    let circle = [("Groups/A", r#"{"IncludeGroups": ["B"]}"#), ("Groups/B", r#"{"ExcludeGroups": ["A"]}"#)];
    assert_eq!(codes(&load(&circle)), ["reference-cycle"]);
    let link = |n: u32| (format!("Groups/G{n:03}"), format!(r#"{{"IncludeGroups": ["G{:03}"]}}"#, n + 1));
    let chain: Vec<_> = (0..100).map(link).collect();
    assert_eq!(codes(&load(&chain.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>())), ["limit"]);
}
