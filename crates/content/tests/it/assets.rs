use glam::DVec3;
use hylith_content::{
    BlockType, Content, ContentError, DrawType, HitboxId, Material, PackOptions, Packs, StatId, WeatherId,
};
use hylith_voxel::{BlockId, EnvironmentId, FluidId, Opacity};

use crate::{codes, with_mod};

fn block<'a>(content: &'a Content, name: &str) -> &'a BlockType {
    content.block(content.block_id(name).unwrap())
}

#[test]
fn the_starter_pack_is_clean_and_has_the_fixed_indexes() {
    let content = Content::starter().unwrap();
    assert_eq!(content.diagnostics(), []);
    assert_eq!(content.block_names().take(4).collect::<Vec<_>>(), ["Empty", "Unknown", "Debug_Cube", "Debug_Model"]);
    assert_eq!((content.fluid_id("empty"), content.fluid_id("Unknown")), (Some(FluidId(0)), Some(FluidId(1))));
    assert_eq!(content.environment_id("Unknown"), Some(EnvironmentId(0)));
    assert_eq!(content.hitbox_id("Full"), Some(HitboxId(0)));
    assert_eq!((content.weather_id("Unknown"), content.stat_id("Unknown")), (Some(WeatherId(0)), Some(StatId(0))));
    assert_eq!(content.block(BlockId(u32::MAX)).name, "Unknown");
    assert_eq!(content.migration_count(), None);
    assert!(content.block_names().skip(4).all(|name| block(&content, name).color.is_some()));
}

#[test]
fn starter_assets_have_real_properties() {
    let content = Content::starter().unwrap();
    let torch = block(&content, "Furniture_Crude_Torch").light.unwrap();
    assert_eq!((torch.red, torch.green, torch.blue), (11, 10, 9));
    assert_eq!(block(&content, "Furniture_Ancient_Door").bounds.max.y, 2.0);
    assert_eq!(block(&content, "Plant_Leaves_Oak").opacity, Opacity::Cutout);
    assert!(block(&content, "Soil_Grass").is_tinted && block(&content, "Soil_Grass").has_tag("Type=Soil"));

    let slab = block(&content, "Rock_Stone_Brick_Half");
    assert_eq!(slab.bounds.max, DVec3::new(1.0, 0.5, 1.0));
    let double = content.block(slab.states[0].1);
    assert_eq!(double.name, "*Rock_Stone_Brick_Half_State_Definitions_Block");
    assert_eq!((double.hitbox, double.material, double.draw_type), (HitboxId::FULL, Material::Solid, DrawType::Cube));

    let lava = content.fluid(content.fluid_id("Lava").unwrap());
    assert!(lava.max_level == 8 && lava.light.is_some() && lava.damage > 0 && lava.has_tag("Fluid=Lava"));
    let plains = content.environment(content.environment_id("Env_Zone1_Plains").unwrap());
    assert_eq!(content.weather(plains.forecast(23)[0].weather).name, "Zone1_Sunny");
    let shared: Vec<_> =
        content.stats().filter(|(_, stat)| stat.shared).map(|(_, stat)| (&*stat.name, stat.initial_value)).collect();
    assert_eq!(shared, [("Health", 100.0)]);
    assert_eq!((&*content.gameplay("Gone").name, content.gameplay("default").nighttime_seconds), ("Default", 1152));
}

#[test]
fn a_mod_overrides_and_extends_without_a_warning() {
    let content = with_mod(&[
        (
            "Server/Item/Items/Rock_Stone.json",
            r##"{"Parent": "super", "Recipe": {"Input": [{"ItemId": "Soil_Dirt"}]}, "BlockType": {"Bench": {}, "Light": {"Color": "#ff2210", "Radius": 3}}}"##,
        ),
        ("Server/Item/Items/Dim.json", r#"{"Parent": "Rock_Stone", "BlockType": {"Light": {"Radius": 1}}}"#),
        ("Server/Item/Items/Sword.json", r#"{"MaxStack": 1}"#),
        ("Server/Item/Block/Blocks/Ghost.json", r#"{"Tags": {"Spooky": []}}"#),
        ("Server/Item/Block/Blocks/Empty.json", r#"{"Material": "Solid"}"#),
        ("Server/GameplayConfigs/Short.json", r#"{"Parent": "Default", "World": {"DaytimeDurationSeconds": 60}}"#),
        ("Server/Entity/MovementConfig/Default.json", r#"{"JumpForce": 20}"#),
    ]);
    assert_eq!(content.diagnostics(), []);
    let light = block(&content, "Dim").light.unwrap();
    assert_eq!((light.red, light.green, light.blue, light.radius), (15, 2, 0, 1));
    assert!(block(&content, "Rock_Stone_Cobble").light.is_some());
    assert_eq!(content.block_id("Sword"), None);
    let ghost = block(&content, "Ghost");
    assert!((ghost.material, ghost.opacity) == (Material::Empty, Opacity::Solid) && ghost.has_tag("Spooky"));
    assert!(!content.block(BlockId::EMPTY).is_solid());
    assert_eq!((content.gameplay("Short").daytime_seconds, content.gameplay("Short").nighttime_seconds), (60, 1728));
    assert_eq!((content.movement_settings().jump_force, content.movement_settings().base_speed), (20.0, 5.5));
}

#[test]
fn mistakes_cost_no_more_than_they_must() {
    let content = with_mod(&[
        ("Server/Item/Items/Rock_Stone.json", r#"{"BlockType": {"Material": "Soild"}}"#),
        (
            "Server/Item/Items/Shelf.json",
            r#"{"BlockType": {"Textures": [{"All": "Gone.png"}], "HitboxType": "Blok_Half"}}"#,
        ),
        ("Server/Item/Block/Hitboxes/None.json", r#"{"Boxes": []}"#),
        ("Server/Environments/Bare.json", "{}"),
        ("Server/Models/Player.json", r#"{"EyeHeight": 9}"#),
    ]);
    assert_eq!(
        codes(&content),
        ["out-of-range", "unknown-value", "missing-reference", "missing-file", "missing-key", "missing-key"]
    );
    assert_eq!(content.diagnostics()[2].help.as_deref(), Some("did you mean `Block_Half`?"));
    assert!(block(&content, "Rock_Stone").is_solid());
    assert_eq!(block(&content, "Shelf").hitbox, HitboxId::FULL);
    assert_eq!((content.environment_id("Bare"), content.player_model().eye_height), (None, 1.6));
}

#[test]
fn packs_without_the_starter_are_refused() {
    let packs = Packs::open(Vec::new(), &PackOptions::default()).unwrap();
    assert!(matches!(Content::load(&packs), Err(ContentError::Missing(_))));
}

#[test]
fn a_model_is_scaled_and_dressed() {
    let giant = r#"{"Parent": "Player", "Model": "A/Giant.blockymodel", "Texture": null,
        "AnimationSets": {"Despawn": {"Animations": [{"Animation": "A/Fade.blockyanim"}]}},
        "Phobia": "Arachnophobia", "PhobiaModelAssetId": "Player",
        "RandomAttachmentSets": {"Hat": {"Bare": {"Weight": 3}, "Cap": {"Model": "Cap.blockymodel", "Texture": "Cap.png"}}}}"#;
    let content = with_mod(&[("Server/Models/Giant.json", giant)]);
    let giant = content.model("giant").unwrap();
    assert!(giant.has_animation("Despawn") && giant.has_animation("Walk"));
    assert_eq!(giant.record(1.0, &giant.pick_attachments(|| 0.7)).attachments, None);
    let record = giant.record(2.0, &giant.pick_attachments(|| 0.8));
    assert_eq!(record.attachments.unwrap()[0].texture.as_deref(), Some("Cap.png"));
    assert_eq!((record.eye_height, record.hitbox.unwrap().max_y), (3.2, 3.7));
    assert_eq!(record.detail_boxes.unwrap()[0].1[0].offset, [0.0, 2.7, 0.0]);
    assert_eq!(record.texture.as_deref(), Some("A/Giant.png"));
    assert_eq!(record.phobia_model.unwrap().eye_height, 3.2);
}

#[test]
fn migrations_apply_in_turn_from_the_stored_count() {
    let content = with_mod(&[
        (
            "Server/Item/Block/Migrations/0.json",
            r#"{"NameMigrations": {"A": "B", "X": "Wrong"}, "DirectMigrations": {"X": "Y"}}"#,
        ),
        ("Server/Item/Block/Migrations/1.json", r#"{"NameMigrations": {"B": "C"}}"#),
        ("Server/Item/Block/Migrations/3.json", r#"{"NameMigrations": {"C": "D"}}"#),
    ]);
    assert_eq!((content.migration_count(), codes(&content)), (Some(2), vec!["migration-gap"]));
    let renamed = [("A", 0), ("A", 1), ("B", 1), ("B", 2), ("X", 0), ("B", 11)]
        .map(|(name, count)| content.migrate_block(name, count));
    assert_eq!(renamed, ["C", "A", "C", "B", "Y", "B"]);
}
