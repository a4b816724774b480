//! Most of these guard against a mistake that is reported to stall or crash the game's client.

use std::collections::BTreeMap;
use std::fs;

use hylith_content::{Content, PackOptions, PlaceholderMark};
use hylith_protocol::packets::*;
use hylith_protocol::{Frames, Packet};
use serde_json::Value;

use crate::{codes, packet, with_mod};

/// The SHA-256 of `abc`.
const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

/// Content with entries that say as little as they may.
fn sparse() -> Content {
    with_mod(&[
        ("Server/Item/Items/Bare.json", r#"{"BlockType": {"DrawType": "Model", "Textures": [], "Effect": null}}"#),
        ("Server/Item/Groups/Few.json", r#"{"Blocks": ["Bare", "Absent"]}"#),
        ("Server/Weathers/Bare.json", r#"{"SunScales": [{"Hour": 1, "Value": 1}, {"Hour": 1, "Value": 2}]}"#),
    ])
}

fn registry<P: Packet + Clone>() -> P {
    packet(&sparse().setup().registries())
}

/// Every block that a client may be told of: built in, defined and placeholder.
fn all_blocks(content: &Content) -> Vec<BlockType> {
    content.intern_block("Undefined").unwrap();
    let frames = [content.setup().registries(), content.announce_placeholders(PlaceholderMark::default()).0];
    frames
        .iter()
        .flat_map(|frames| packet::<UpdateBlockTypes>(frames).block_types.unwrap())
        .map(|(_, block)| block)
        .collect()
}

fn as_json(frames: &Frames) -> Vec<(i64, Value)> {
    frames.packets().unwrap().iter().map(|packet| (packet.info().id as i64, packet.to_json())).collect()
}

#[test]
fn all_51_registries_are_sent_and_none_is_absent() {
    let packets = as_json(&sparse().setup().registries());
    let mut ids: Vec<_> = packets.iter().map(|&(id, _)| id).collect();
    ids.sort_unstable();
    assert_eq!(ids, (40..=63).chain(65..=68).chain(72..=94).collect::<Vec<_>>());
    for (id, packet) in packets {
        assert_eq!(packet["type"], "Init");
        for (key, value) in packet.as_object().unwrap() {
            assert_eq!(value.is_null(), key.starts_with("removed"), "{id} {key}");
            assert_ne!(value.as_bool(), Some(false), "{id} {key}");
            if let (Some(entries), Some(max_id)) = (value.as_array(), packet["maxId"].as_i64()) {
                assert!(entries.iter().map(|entry| entry[0].as_i64().unwrap()).eq(0..max_id), "{id}");
            }
        }
    }
}

#[test]
fn block_groups_name_only_blocks_that_clients_have_and_are_never_sent_empty() {
    let groups = registry::<UpdateBlockGroups>().groups.unwrap();
    assert!(groups.contains(&("Few".into(), BlockGroup { names: Some(vec!["Bare".into()]) })), "{groups:?}");
    let without_any: UpdateBlockGroups = packet(&Content::starter().unwrap().setup().registries());
    assert_eq!(without_any.groups.unwrap().len(), 1);
}

#[test]
fn the_fixed_entries_are_present() {
    assert_eq!(registry::<UpdateBlockTypes>().block_types.unwrap()[1].1.name.as_deref(), Some("Unknown"));
    assert_eq!(registry::<UpdateBlockHitboxes>().block_base_hitboxes.unwrap()[0].1[0].max_y, 1.0);
    assert_eq!(registry::<UpdateFluids>().fluids.unwrap()[0].1.id.as_deref(), Some("Empty"));
    assert_eq!(registry::<UpdateEnvironments>().environments.unwrap()[0].1.id.as_deref(), Some("Unknown"));
    assert_eq!(registry::<UpdateWeathers>().weathers.unwrap()[0].1.id.as_deref(), Some("Unknown"));
    assert_eq!(registry::<UpdateSoundEvents>().sound_events.unwrap()[0].1.id.as_deref(), Some("EMPTY"));
    assert_eq!(packet::<ServerTags>(&sparse().setup().server_tags()).tags.unwrap(), [("Allows=Movement".into(), 0)]);
}

#[test]
fn there_is_an_item_category_with_a_name_and_an_icon() {
    let (content, category) = (sparse(), registry::<UpdateItemCategories>().item_categories.unwrap().remove(0));
    assert!(texts(&content, "en-US").contains_key(&category.name.unwrap()));
    assert!(content.setup().common_files().iter().any(|file| Some(file.name()) == category.icon.as_deref()));
}

#[test]
fn every_weather_has_fog() {
    let fogs: Vec<_> =
        registry::<UpdateWeathers>().weathers.unwrap().into_iter().map(|(_, weather)| weather.fog).collect();
    assert_eq!(fogs, vec![Some(NearFar { near: -96.0, far: 1024.0 }); 3]);
}

#[test]
fn no_interaction_leads_to_index_0() {
    let frames = Frames::of(&registry::<UpdateInteractions>()).unwrap();
    let steps = as_json(&frames).remove(0).1["interactions"].take();
    let records = steps.as_array().unwrap().iter().flat_map(|entry| entry[1].as_object().unwrap().values());
    let links: Vec<_> = records.flat_map(|step| [step.get("next"), step.get("failed")]).flatten().collect();
    assert!(!links.is_empty() && links.iter().all(|link| **link == i32::MIN || link.as_i64() > Some(0)), "{links:?}");
}

#[test]
fn every_block_has_its_tints_effects_and_textures() {
    for block in all_blocks(&sparse()) {
        assert!(block.tint.is_some() && block.biome_tint.is_some(), "{:?}", block.name);
        let lengths = [
            block.shader_effect.unwrap().len(),
            block.model_texture.unwrap().len(),
            block.cube_textures.unwrap().len(),
        ];
        assert!(
            !lengths.contains(&0) && (block.draw_type != DrawType::Model || block.model.is_some()),
            "{:?}",
            block.name
        );
    }
}

#[test]
fn every_block_has_tag_indexes_and_interactions() {
    assert!(all_blocks(&sparse()).iter().all(|block| block.tag_indexes.is_some() && block.interactions.is_some()));
}

#[test]
fn no_block_refers_to_an_item_that_clients_lack() {
    let content = sparse();
    let items = packet::<UpdateItems>(&content.setup().registries()).items.unwrap();
    assert!(
        all_blocks(&content)
            .iter()
            .filter_map(|block| block.item.as_ref())
            .all(|id| items.iter().any(|(own, _)| own == id))
    );
}

#[test]
fn the_unarmed_set_is_complete() {
    use InteractionType::{Ability3, Pick, Primary, Secondary, SwapFrom, Use};
    let unarmed = registry::<UpdateUnarmedInteractions>().interactions.unwrap();
    assert_eq!(
        unarmed.iter().map(|&(input, _)| input).collect::<Vec<_>>(),
        [Primary, Secondary, Use, Pick, Ability3, SwapFrom]
    );
    let (roots, steps) =
        (registry::<UpdateRootInteractions>().interactions.unwrap(), registry::<UpdateInteractions>().max_id);
    assert!(unarmed.iter().all(|&(_, root)| (0..steps).contains(&roots[root as usize].1.interactions[0])));
}

#[test]
fn the_player_is_whole_and_every_named_file_is_listed() {
    let content = sparse();
    let player = content.player_model();
    assert!(player.hitbox.is_some() && player.camera.is_some() && player.eye_height > 1.0 && player.scale == 1.0);
    assert_eq!(player.detail_boxes.iter().flatten().map(|(name, _)| &**name).collect::<Vec<_>>(), ["Head", "Body"]);

    let listed = packet::<WorldSettings>(&content.setup().world_settings()).required_assets.unwrap();
    let models: Vec<_> = content.model_names().map(|name| content.model(name).unwrap().record(1.0, &[])).collect();
    let everything = format!("{models:?} {:?} {:?}", content.setup().registries().packets(), all_blocks(&content));
    let is_path = |text: &&str| [".png", ".blockymodel", ".blockyanim"].iter().any(|end| text.ends_with(end));
    let named: std::collections::BTreeSet<_> = everything.split('"').filter(is_path).collect();
    assert_eq!(named, listed.iter().map(|asset| &*asset.name).collect());
    assert!(listed.iter().all(|asset| content.setup().common_file(&asset.hash).unwrap().read().is_ok()));
}

#[test]
fn a_later_file_wins_and_is_found_by_hash() {
    let content = with_mod(&[("Common/BlockTextures/Unknown.png", "abc")]);
    let setup = content.setup();
    assert_eq!(setup.common_files().len(), Content::starter().unwrap().setup().common_files().len());
    let file = setup.common_file(ABC).unwrap();
    assert_eq!((file.name(), file.size(), &file.read().unwrap()[..]), ("BlockTextures/Unknown.png", 3, &b"abc"[..]));
    assert!(["", "../x", &"0".repeat(64)].iter().all(|hash| setup.common_file(hash).is_none()));
}

#[test]
fn listed_hashes_are_trusted_at_boot_and_checked_on_reading() {
    let assets = tempfile::tempdir().unwrap();
    fs::create_dir(assets.path().join("Common")).unwrap();
    fs::write(assets.path().join("Common/A b.png"), "not abc").unwrap();
    fs::write(assets.path().join("CommonAssetsIndex.hashes"), format!("{ABC} A b.png\r\n")).unwrap();
    let mut options = PackOptions::default();
    options.assets = Some(assets.path().to_owned());
    let content = Content::open(&options).unwrap();
    assert_eq!(content.diagnostics(), []);
    assert!(content.setup().common_file(ABC).unwrap().read().unwrap_err().to_string().contains("has changed"));
}

fn texts(content: &Content, language: &str) -> BTreeMap<String, String> {
    packet::<UpdateTranslations>(&content.setup().translations(language)).translations.unwrap().into_iter().collect()
}

#[test]
fn english_fills_the_gaps_of_a_language() {
    let german =
        "# Kommentar\r\nchat.playerMessage = {username} sagt: a=b\r\nlong = eins \\\r\n  zwei\\ndrei\roops\nlast=Ende";
    let content = with_mod(&[
        ("Server/Languages/de-DE/server.lang", german),
        ("Server/Languages/en-US/ui/menu.lang", "title = Menu"),
    ]);
    assert_eq!(codes(&content), ["lang-syntax"]);
    let german = texts(&content, "de-de");
    let keys = ["server.chat.playerMessage", "server.long", "server.last", "ui.menu.title"];
    assert_eq!(keys.map(|key| &*german[key]), ["{username} sagt: a=b", "eins zwei\ndrei", "Ende", "Menu"]);
    assert_eq!(texts(&content, "../../fr"), texts(&content, "en-US"));
    assert_eq!(texts(&content, "")["server.general.playerJoinedWorld"], "{username} has joined {world}");
}
