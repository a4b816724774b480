//! What `check` says about items, interactions, generators, prefabs, texts and their references.

use hylith_packs::Severity::{self, Error, Note, Warning};

use crate::Files;
use crate::workbench::{Workbench, summary};

const TEXTS: &str = "Server/Languages/en-US/server.lang";

/// A small base game that has all that it names.
const BASE: Files<'_> = &[
    ("Items/Pebble", r#"{"Icon": "Icons/Pebble.png", "BlockType": {"Material": "Solid"}}"#),
    ("Items/Twig", "{}"),
    ("Entity/Stats/MaxHealth", "{}"),
    ("Interactions/Wait", r#"{"Type": "Simple", "RunTime": 1}"#),
    ("Server/Audio/SoundEvents/SFX_Clack.json", "{}"),
    ("Common/Icons/Pebble.png", ""),
    (TEXTS, "items.Pebble.name = Pebble"),
];

fn findings(base: Files<'_>, files: Files<'_>) -> Vec<hylith_packs::Diagnostic> {
    Workbench::new().base(base).pack("mod", files).run().findings
}

/// Each file has one mistake, and gets one finding that underlines the text between the two `^`.
fn assert_each(cases: &[(&str, &str, Severity, &str, &str)]) {
    for &(path, marked, severity, code, says) in cases {
        let found = findings(BASE, &[(path, &marked.replace('^', ""))]);
        assert_eq!(summary(&found), [(severity, code)], "{marked}: {found:#?}");
        assert_eq!(found[0].marked_text(), marked.split('^').nth(1), "{marked}");
        assert!(found[0].to_string().contains(says), "{marked}: {}", found[0]);
    }
}

#[test]
fn mistakes_in_items_and_blocks() {
    assert_each(&[
        ("Items/A", r#"{^"MaxStak"^: 5}"#, Warning, "unknown-key", "did you mean `MaxStack`?"),
        ("Items/A", r#"{^"Durability"^: 5}"#, Warning, "unknown-key", "did you mean `MaxDurability`?"),
        ("Items/A", r#"{"MaxStack": ^0^}"#, Error, "out-of-range", "from 1"),
        ("Items/A", r#"{"BlockType": {^"Hardness"^: 2}}"#, Warning, "unknown-key", "not used"),
        (
            "Items/A",
            r#"{"BlockType": {"State": {"Definitions": {"On": {^"Ligth"^: {}}}}}}"#,
            Warning,
            "unknown-key",
            "`Light`",
        ),
        ("Items/A", r#"{"BlockType": {"DrawType": ^"Model"^}}"#, Warning, "no-model", "`CustomModel`"),
        ("Items/A", r#"{"BlockType": {"Bench": ^{"Id": "Loom"}^}}"#, Warning, "bench-without-entity", "BenchBlock"),
        (
            "Items/A",
            r#"{"BlockType": {"Seats": [{"Offset": ^[0, 1, 0]^}]}}"#,
            Error,
            "wrong-type",
            r#"{"X": 0, "Y": 1, "Z": 0}"#,
        ),
        (
            "Items/A",
            r#"{"BlockType": {"Farming": {"Stages": {"Default": [{"Type": ^"BlokState"^}]}}}}"#,
            Error,
            "unknown-type",
            "`BlockState`",
        ),
        ("Items/A", r#"{"BlockType": ^"Twig"^}"#, Error, "missing-reference", "the item `Twig` is not a block"),
        ("Items/A", r#"{"Icon": ^"Pebble.png"^}"#, Error, "missing-file", "did you mean `Icons/Pebble.png`?"),
        ("Items/A", r#"{"SoundEventId": ^"SFX_Clak"^}"#, Error, "missing-reference", "did you mean `SFX_Clack`?"),
        (
            "Items/A",
            r#"{"TranslationProperties": {"Name": ^"items.Pebble.name"^}}"#,
            Warning,
            "missing-text",
            "`server.items.Pebble.name`",
        ),
        (
            "Items/A",
            r#"{"Armor": {"StatModifiers": {^"Health"^: [{"Amount": 1}]}}}"#,
            Error,
            "missing-reference",
            "did you mean `MaxHealth`?",
        ),
        ("Hitboxes/A", r#"{"Boxes": [{"Max": ^[1, 2, 1]^}]}"#, Error, "wrong-type", r#""Y": 2"#),
    ]);
}

#[test]
fn mistakes_in_recipes_and_drops() {
    assert_each(&[
        ("Items/A", r#"{"Recipe": {^"Inputs"^: [{"ItemId": "Twig"}]}}"#, Error, "missing-key", "did you mean `Input`?"),
        (
            "Items/A",
            r#"{"Recipe": {"Input": [{"ItemId": ^"Twigg"^}]}}"#,
            Error,
            "missing-reference",
            "did you mean `Twig`?",
        ),
        (
            "Items/A",
            r#"{"Recipe": {"Input": [{"ItemId": "Twig", "Quantity": ^1.5^}]}}"#,
            Error,
            "out-of-range",
            "whole",
        ),
        (
            "Items/A",
            r#"{"Recipe": {"Input": [], "BenchRequirement": [{"Id": ^"Loom"^}]}}"#,
            Warning,
            "missing-reference",
            "bench",
        ),
        ("Drops/A", r#"{^"Items"^: [{"Id": "Twig"}]}"#, Warning, "unknown-key", "not used"),
        ("Drops/A", r#"{"Container": ^{^"Item": {"ItemId": "Twig"}}}"#, Error, "missing-key", "`Type`"),
        ("Drops/A", r#"{"Container": {"Type": "Single", "Item": ^"Twig"^}}"#, Error, "wrong-type", "an object"),
        (
            "Drops/A",
            r#"{"Container": ^{"Type": "Droplist", "DroplistId": "A"}^}"#,
            Error,
            "only-references",
            "`Single`",
        ),
    ]);
}

#[test]
fn mistakes_in_interactions_effects_and_projectiles() {
    assert_each(&[
        ("Interactions/A", r#"{"Type": ^"Simpel"^, "Whatever": 1}"#, Error, "unknown-type", "did you mean `Simple`?"),
        ("Interactions/A", r#"{"Type": ^"CastFireball"^, "Whatever": 1}"#, Warning, "unknown-type", "plugin"),
        (
            "Interactions/A",
            r#"{"Type": "Simple", "Next": ^"Wiat"^}"#,
            Error,
            "missing-reference",
            "did you mean `Wait`?",
        ),
        (
            "Interactions/A",
            r#"{"Parent": "Wait", "Next": {"Parent": "Wait", ^"Costs"^: {}}}"#,
            Warning,
            "unknown-key",
            "`Costs`",
        ),
        (
            "Interactions/A",
            r#"{"Type": "ChangeStat", "StatModifiers": {^"Mirth"^: 1}}"#,
            Error,
            "missing-reference",
            "stat",
        ),
        (
            "Interactions/A",
            r#"{"Type": "Projectile", "Config": ^"Dart"^}"#,
            Error,
            "missing-reference",
            "projectile config",
        ),
        ("RootInteractions/A", r#"{"Interactions": ^"Wait"^}"#, Error, "wrong-type", "square brackets"),
        (
            "Items/A",
            r#"{"Interactions": {^"Primery"^: {"Interactions": ["Wait"]}}}"#,
            Error,
            "unknown-value",
            "`Primary`",
        ),
        ("Entity/Effects/A", r#"{"OverlapBehavior": ^"Stack"^}"#, Error, "unknown-value", "Extend"),
        ("ProjectileConfigs/A", r#"{"Physics": {"Gravity": ^true^}}"#, Error, "wrong-type", "a number"),
    ]);
}

#[test]
fn mistakes_in_generators_prefabs_and_texts() {
    let (prefab, zone) = ("Server/Prefabs/Hut.prefab.json", "Server/World/Default/Zone.json");
    assert_each(&[
        (
            "Biomes/A",
            r#"{"Terrain": {"Type": "DAOTerrain", "Density": {"Type": ^"Summ"^}}}"#,
            Error,
            "unknown-type",
            "`Sum`",
        ),
        (
            "Biomes/A",
            r#"{"TintProvider": {"Type": "Imported", "Name": ^"Moss"^}}"#,
            Warning,
            "missing-export",
            "`Moss`",
        ),
        (
            "Biomes/A",
            r#"{"MaterialProvider": {"Type": "Constant", "Material": {"Solid": ^"Peble"^}}}"#,
            Warning,
            "missing-reference",
            "`Pebble`",
        ),
        (
            "WorldStructures/A",
            r#"{"Type": "NoiseRange", "DefaultBiome": ^"Dunes"^}"#,
            Error,
            "missing-reference",
            "biome",
        ),
        (zone, "# a note\n{\"A\": 1 ^\"B\"^: 2}", Error, "json-syntax", "add a comma"),
        (
            prefab,
            r#"{"blocks": [{"x": 0, "y": 0, "z": 0, "name": ^"30%Peble|Yaw=90"^}]}"#,
            Warning,
            "missing-reference",
            "`Pebble`",
        ),
        (prefab, r#"{"blocks": [^{^"x": 0, "y": 0, "name": "Pebble"}]}"#, Error, "missing-key", "`z`"),
        (
            prefab,
            r#"{"blocks": [{"x": 0, "y": 0, "z": 0, "name": "Pebble", "rotation": ^64^}]}"#,
            Error,
            "out-of-range",
            "63",
        ),
        ("Server/Languages/de-DE/ui.lang", "a = 1\r\n  ^a^ = 2", Warning, "lang-duplicate", "line 1"),
        ("Server/Languages/de-DE/ui.lang", "^a^ =", Warning, "lang-empty", "no text"),
        ("Server/Languages/de-DE/ui.lang", "^ui.a^ = 1", Warning, "lang-prefix", "`ui.ui.a`"),
        ("Common/Blocks/A.blockymodel", r#"{"a": 1e^}^"#, Error, "json-syntax", "not a decimal number"),
        ("Server/BarterShops/A.json", r#"{"Trades": [{"ItemId": ^"Twigg"^}]}"#, Warning, "missing-reference", "`Twig`"),
    ]);
}

#[test]
fn a_file_is_checked_throughout_although_its_parent_is_not_at_hand() {
    let item = r#"{"Parent": "Far", "Interactions": {"Use": {"Interactions": [{"Type": "Simple", "Runtme": 1}]}}}"#;
    let files = [("Items/A", item), ("Interactions/B", r#"{"Parent": "Far", "Costs": {}}"#)];
    let found = Workbench::new().pack("mod", &files).run().findings;
    assert_eq!(summary(&found), [(Warning, "unknown-key"), (Note, "not-at-hand")]);
    assert_eq!(found[0].suggestion(), Some("RunTime"));
}

#[test]
fn a_reference_to_a_broken_file_points_at_that_file() {
    let found = findings(BASE, &[("Hitboxes/Post", "{}"), ("Items/A", r#"{"BlockType": {"HitboxType": "Post"}}"#)]);
    assert_eq!(summary(&found), [(Error, "missing-key"), (Warning, "broken-reference")]);
    assert!(found[1].message.contains("Post.json:1"), "{}", found[1]);
}

#[test]
fn what_a_partial_base_game_lacks_is_one_note() {
    let base = [("Items/Pebble", r#"{"Icon": "Icons/Pebble.png"}"#)];
    let item = r#"{"Icon": "Icons/A.png", "Model": "A.blockymodel", "SoundEventId": "SFX_A", "Quality": "Rare"}"#;
    let found = findings(&base, &[("Items/A", item)]);
    assert_eq!(summary(&found), [(Note, "not-at-hand")]);
    assert!(found[0].message.contains("2 files") && found[0].message.contains("1 item quality"), "{}", found[0]);

    // This one lacks many of the interactions that it names, and so may lack the mod's too.
    let base = [("Interactions/Wait", r#"{"Type": "Simple", "Next": "Rest"}"#)];
    let found = findings(&base, &[("RootInteractions/A", r#"{"Interactions": ["Rest", "Leap"]}"#)]);
    assert_eq!(summary(&found), [(Warning, "missing-reference"), (Note, "not-at-hand")]);
}

#[test]
fn a_type_that_java_code_may_supply_is_a_note() {
    let manifest = r#"{"Name": "Mod", "ServerVersion": "*", "Main": "mod.Main"}"#;
    let files = [
        ("manifest.json", manifest),
        ("Drops/A", r#"{"Container": {"Type": "LuckTable", "Luck": 3}}"#),
        ("Interactions/A", r#"{"Type": "CastFireball", "Config": "Hot"}"#),
    ];
    assert_eq!(summary(&findings(BASE, &files)), [(Note, "java-plugin"), (Note, "plugin-type"), (Note, "plugin-type")]);
}

#[test]
fn hyliths_own_limits_fail_no_mod() {
    let model = r#"{"HitBox": {"Max": {"X": 5000, "Y": 1, "Z": 1}}}"#;
    let drops = r#"{"Container": {"Type": "Single", "Item": {"ItemId": "Twig", "QuantityMax": 2000000}}}"#;
    let post = [
        ("Hitboxes/Far", r#"{"Boxes": [{"Max": {"X": 5000, "Y": 1, "Z": 1}}]}"#),
        ("Items/A", r#"{"BlockType": {"HitboxType": "Far"}}"#),
    ];
    let found = findings(BASE, &[("Models/A", model), ("Drops/A", drops), post[0], post[1]]);
    assert!(found.len() == 4 && found.iter().all(|finding| finding.severity == Warning), "{found:#?}");
}

#[test]
fn a_manifest_needs_a_server_version_and_may_have_keys_of_tools() {
    let check =
        |keys| findings(BASE, &[("manifest.json", &format!(r#"{{"Name": "Mod", {keys}}}"#)), ("Items/A", "{}")]);
    assert_eq!(summary(&check(r#""UpdateChecker": {}"#)), [(Warning, "no-server-version")]);
    assert_eq!(summary(&check(r#""ServerVerson": "*""#)), [(Warning, "unknown-key")]);
}

#[test]
fn the_report_says_what_was_examined() {
    let files =
        [("Items/A", "{}"), ("Items/B", "{"), ("Server/Quests/Main/A.json", "[]"), ("Common/A.png", ""), (TEXTS, "")];
    let json = Workbench::new().pack("mod", &files).run().to_json();
    let expected = r#"{"whole":3,"syntax_only":{"Server/Item/Items":1,"Server/Quests":1},"not_opened":{".png":1}}"#;
    assert_eq!(json["coverage"].to_string(), expected);
}
