//! Content under a recording whose indexes are shuffled and have gaps.

use hylith_content::{Content, HitboxId, Material, PackOptions, PlaceholderMark, StatId};
use hylith_protocol::Frames;
use hylith_protocol::packets::{self as p, AnyPacket};
use hylith_voxel::{BlockId, Opacity};
use tempfile::TempDir;

use crate::taking::take;
use crate::{packet, with_mod, write};

/// A server with things that the starter pack lacks, and another `Health`.
fn source() -> Content {
    let lamp = r##"{"MaxStack": 7, "BlockType": {"Material": "Solid", "Opacity": "Cutout", "HitboxType": "Tall",
        "Light": {"Color": "#8ae"}, "Gathering": {"Breaking": {"GatherType": "Rocks"}},
        "State": {"Definitions": {"Off": {"Light": null}}}}}"##;
    with_mod(&[
        ("Server/Item/Items/Lamp.json", lamp),
        ("Server/Item/Block/Hitboxes/Tall.json", r#"{"Boxes": [{"Min": {}, "Max": {"X": 1, "Y": 2, "Z": 1}}]}"#),
        ("Server/Item/Block/Fluids/Tar.json", r#"{"MaxFluidLevel": 3}"#),
        ("Server/Entity/Stats/Health.json", r#"{"InitialValue": 40, "Max": 40}"#),
        ("Server/Entity/Effects/Burn.json", r#"{"Duration": 4}"#),
        ("Common/Grey.png", "grey"),
    ])
}

/// Reverses the indexes from 2 on, and leaves a gap beside each.
fn moved(index: i32) -> i32 {
    if index < 2 { index } else { 1000 - 2 * index }
}

fn shuffle(packet: &mut AnyPacket) -> bool {
    macro_rules! shuffle {
        ($update:ident.$field:ident) => {{
            $update.$field.iter_mut().flatten().for_each(|(index, _)| *index = moved(*index));
            $update.max_id = 1000;
        }};
    }
    match packet {
        AnyPacket::UpdateBlockTypes(update) => {
            shuffle!(update.block_types);
            let blocks = update.block_types.as_mut().unwrap();
            blocks.retain(|(_, block)| block.name.as_deref() != Some("Furniture_Crude_Torch"));
            blocks[1].1.cube_textures =
                Some(vec![p::BlockTextures { top: Some("Grey.png".into()), ..Default::default() }]);
            for (_, block) in blocks {
                block.hitbox = moved(block.hitbox);
                block.states.iter_mut().flatten().for_each(|(_, index)| *index = moved(*index));
            }
        }
        AnyPacket::UpdateItems(update) => {
            update.items.as_mut().unwrap().retain(|(name, _)| name != "Furniture_Crude_Torch");
            update.items.iter_mut().flatten().for_each(|(_, item)| item.block_id = moved(item.block_id));
        }
        AnyPacket::UpdateBlockHitboxes(update) => shuffle!(update.block_base_hitboxes),
        AnyPacket::UpdateFluids(update) => shuffle!(update.fluids),
        AnyPacket::UpdateEnvironments(update) => shuffle!(update.environments),
        AnyPacket::UpdateEntityStatTypes(update) => shuffle!(update.types),
        AnyPacket::UpdateWeathers(update) => update.weathers.as_mut().unwrap()[1].0 = 9,
        AnyPacket::UpdateEntityEffects(update) => update.entity_effects.as_mut().unwrap()[0].0 = 900,
        AnyPacket::UpdateSoundEvents(update) => {
            let bark = p::SoundEvent { id: Some("SFX_Bark".into()), ..Default::default() };
            update.sound_events.as_mut().unwrap().push((41, bark));
        }
        AnyPacket::WorldSettings(settings) => {
            settings.required_assets.as_mut().unwrap().retain(|asset| !asset.name.ends_with("Bird.blockymodel"));
        }
        _ => {}
    }
    true
}

fn recorded() -> (Content, TempDir) {
    let (dir, mut options) = (tempfile::tempdir().unwrap(), PackOptions::default());
    let dog = r#"{"Parent": "Woolback", "AnimationSets": {"Idle": {"Animations": [{"SoundEventId": "sfx_bark"}]}}}"#;
    write(dir.path(), "mods/Dog/manifest.json", r#"{"Group": "Test", "Name": "Dog"}"#);
    write(dir.path(), "mods/Dog/Server/Models/Dog.json", dog);
    write(dir.path(), "mods/Dog/Common/Alike.png", "grey");
    options.mod_folders = vec![dir.path().join("mods")];
    take(dir.path(), &options, &source(), shuffle).unwrap();
    (Content::open_recorded(&options, dir.path()).unwrap(), dir)
}

#[test]
fn the_frames_are_replayed_untouched() {
    let (dir, source, options) = (tempfile::tempdir().unwrap(), source(), PackOptions::default());
    take(dir.path(), &options, &source, |_| true).unwrap();
    let sent = |content: &Content| {
        let setup = content.setup();
        Frames::concat([setup.world_settings(), setup.registries(), setup.server_tags(), setup.translations("fr-FR")])
    };
    assert!(sent(&Content::open_recorded(&options, dir.path()).unwrap()) == sent(&source));
}

#[test]
fn every_name_has_the_recorded_index() {
    let ((content, _dir), source) = (recorded(), source());
    let new = |index: u32| moved(index as i32) as u32;
    for name in source.block_names().filter(|name| *name != "Furniture_Crude_Torch") {
        let (old, id) = (source.block_id(name).unwrap(), content.block_id(name).unwrap());
        let (before, block) = (source.block(old), content.block(id));
        assert_eq!((id.0, &*block.name, block.hitbox.0), (new(old.0), name, new(before.hitbox.0)));
        assert_eq!(
            (block.bounds, &content.hitbox(block.hitbox).boxes),
            (before.bounds, &source.hitbox(before.hitbox).boxes)
        );
        assert!(block.states.iter().map(|(_, id)| id.0).eq(before.states.iter().map(|(_, id)| new(id.0))), "{name}");
    }
    assert!(
        source.fluid_names().all(|name| content.fluid_id(name).unwrap().0 == new(source.fluid_id(name).unwrap().0))
    );
    let plains = content.environment_id("env_zone1_plains").unwrap();
    assert_eq!(plains.0, new(source.environment_id("Env_Zone1_Plains").unwrap().0));
    assert_eq!(content.environment(plains).forecast(12)[0].weather.0, 9);
    let mut stats: Vec<_> = content.stats().map(|(id, stat)| (id, &*stat.name)).collect();
    stats.sort_by_key(|&(_, name)| name);
    assert_eq!(stats, source.stats().map(|(id, stat)| (StatId(new(id.0)), &*stat.name)).collect::<Vec<_>>());
    assert_eq!(
        (content.effect("Burn").unwrap().0, content.effect_names().count()),
        (900, source.effect_names().count())
    );
    assert_eq!(content.hitbox_id("Door").unwrap().0, new(source.hitbox_id("Door").unwrap().0));
    assert_eq!(content.item("Rock_Stone").unwrap().block, content.block_id("Rock_Stone"));
    assert_eq!((&*content.block(BlockId(999)).name, content.block_id("Unknown")), ("Unknown", Some(BlockId::UNKNOWN)));
}

#[test]
fn a_name_in_the_recording_alone_has_the_recorded_properties() {
    let (content, _dir) = recorded();
    let (id, item) = (content.block_id("Lamp").unwrap(), content.item("Lamp").unwrap());
    let lamp = content.block(id);
    assert_eq!((lamp.material, lamp.opacity, lamp.bounds.max.y), (Material::Solid, Opacity::Cutout, 2.0));
    assert_eq!(lamp.light.map(|light| [light.red, light.green, light.blue]), Some([8, 10, 14]));
    assert_eq!(content.block(lamp.states[0].1).name, "*Lamp_State_Definitions_Off");
    assert_eq!((item.block, item.max_stack), (Some(id), 7));
    assert_eq!(content.fluid(content.fluid_id("Tar").unwrap()).max_level, 3);
    assert_eq!(content.effect("Burn").unwrap().1.duration, 4.0);
}

#[test]
fn the_recording_says_what_clients_see_and_the_packs_say_the_rest() {
    let ((content, _dir), starter) = (recorded(), Content::starter().unwrap());
    let [health, own] = [&content, &starter].map(|content| content.stat(content.stat_id("Health").unwrap()));
    assert_eq!((health.max, health.shared, own.shared), (40.0, true, true));
    assert!(content.block(content.block_id("Soil_Dirt").unwrap()).has_tag("Soil"));
    assert!(content.fluid(content.fluid_id("Water").unwrap()).ticker.is_some());
    assert_eq!(content.packs().iter().flat_map(|pack| pack.files_in("Server/NPC")).count(), 0);
}

#[test]
fn a_name_in_the_packs_alone_is_a_placeholder_that_acts_as_they_say() {
    let (content, _dir) = recorded();
    assert!(content.block_id("Furniture_Crude_Torch").is_none() && content.item("Furniture_Crude_Torch").is_none());
    let ids = ["Furniture_Crude_Torch", "Gone"].map(|name| content.intern_block(name).unwrap());
    let torch = content.block(ids[0]);
    assert_eq!(ids, [BlockId(1000), BlockId(1001)]);
    assert!(torch.is_placeholder && torch.light.is_some() && torch.hitbox == HitboxId::FULL);

    content.intern_fluid("Slime").unwrap();
    let frames = content.announce_placeholders(PlaceholderMark::default()).0;
    let (blocks, fluids) = (packet::<p::UpdateBlockTypes>(&frames), packet::<p::UpdateFluids>(&frames));
    assert_eq!((blocks.max_id, fluids.max_id), (1002, 1001));
    let top = |textures: &Option<Vec<p::BlockTextures>>| textures.as_ref().unwrap()[0].top.clone().unwrap();
    assert!(blocks.block_types.unwrap().iter().all(|(_, b)| b.model.is_none() && top(&b.cube_textures) == "Grey.png"));
    assert_eq!(top(&fluids.fluids.unwrap()[0].1.cube_textures), "Grey.png");
}

#[test]
fn the_join_has_the_recorded_values() {
    let (content, _dir) = recorded();
    let (join, movement) = (content.setup().join_defaults(), content.movement_settings());
    assert_eq!((content.player_model().eye_height, movement.mass, movement.fly), (7.0, 70.0, p::FlyMode::Disabled));
    assert_eq!((join.builder_sound_set, join.hitbox_collision, &join.ui_components), (3, Some(7), &vec![7, 2]));
    assert_eq!((join.tools.as_ref().unwrap().capacity, &*join.enabled_tools[0]), (21, "Paint"));
    assert_eq!(join.gameplay, Some(p::WorldGameplayConfig::default()));
    assert_eq!(packet::<p::UpdateKnownRecipes>(&join.known_recipes).known.unwrap()[0].0, "Bread");
}

#[test]
fn models_have_the_recorded_sounds_and_only_files_that_clients_have() {
    let (content, _dir) = recorded();
    assert_eq!(["SFX_Bark", "EMPTY", "Other"].map(|name| content.sound_event(name)), [Some(41), Some(0), None]);
    let sets = content.model("Dog").unwrap().record(1.0, &[]).animation_sets.unwrap();
    let (_, idle) = sets.into_iter().find(|(name, _)| name == "Idle").unwrap();
    assert_eq!(idle.animations.unwrap()[0].sound_event_index, 41);
    let (lark, own) = (content.model("Meadow_Lark").unwrap(), source());
    assert_eq!(lark.record(1.0, &[]).path, content.player_model().path);
    assert_eq!(lark.record(1.0, &[]).hitbox, own.model("Meadow_Lark").unwrap().record(1.0, &[]).hitbox);
}

#[test]
fn files_come_by_hash_from_the_packs_or_else_from_the_recording() {
    let (content, dir) = recorded();
    let setup = content.setup();
    let listed = packet::<p::WorldSettings>(&setup.world_settings()).required_assets.unwrap();
    assert_eq!(listed.len(), setup.common_files().len());
    for asset in &listed {
        let (file, is_in_pack) = (setup.common_file_named(&asset.name).unwrap(), asset.name == "Grey.png");
        assert_eq!((file.hash(), file.size()), (asset.hash.clone(), file.read().unwrap().len() as u64));
        assert_eq!(dir.path().join("files").join(&asset.hash).exists(), !is_in_pack, "{}", asset.name);
    }
    assert!(setup.common_file_named("Alike.png").is_none());
}
