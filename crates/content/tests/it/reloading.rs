//! Snapshots that follow each other.

use std::collections::BTreeMap;
use std::fs;

use hylith_content::{Content, PackOptions, PlaceholderMark};
use hylith_protocol::packets::{self as p, AnyPacket, UpdateType};
use hylith_voxel::BlockId;
use tempfile::TempDir;

use crate::taking::take;
use crate::{codes, packet, write};

const LAMP: &str = r##"{"BlockType": {"Material": "Solid", "Light": {"Color": "#8ae"},
    "State": {"Definitions": {"Off": {"Light": null}}}}}"##;

struct Folder(TempDir, PackOptions);

impl Folder {
    fn new() -> Self {
        let (dir, mut options) = (tempfile::tempdir().unwrap(), PackOptions::default());
        options.mod_folders.push(dir.path().join("mods"));
        let folder = Self(dir, options);
        folder.write("manifest.json", r#"{"Group": "Test", "Name": "Mod"}"#);
        folder.write("Server/Item/Items/Lamp.json", LAMP);
        folder
    }

    fn write(&self, path: &str, text: &str) {
        write(&self.0.path().join("mods/Mod"), path, text);
    }

    fn remove(&self, path: &str) {
        _ = fs::remove_file(self.0.path().join("mods/Mod").join(path));
    }

    fn reload(&self, earlier: &Content) -> Content {
        earlier.reload(&earlier.packs().reopen(&self.1).unwrap()).unwrap()
    }

    /// Content under a recording whose block indexes are moved, and whose blocks have a field that Hylith does not encode.
    fn recorded(&self) -> Content {
        let (dir, moved) = (self.0.path().join("recording"), |index: i32| if index < 2 { index } else { 500 - index });
        let change = |packet: &mut AnyPacket| {
            if let AnyPacket::UpdateBlockTypes(update) = packet {
                update.max_id = 500;
                for (index, block) in update.block_types.iter_mut().flatten() {
                    (*index, block.transition_to_groups) = (moved(*index), Some(vec![7]));
                    block.states.iter_mut().flatten().for_each(|(_, state)| *state = moved(*state));
                }
            } else if let AnyPacket::UpdateItems(update) = packet {
                update.items.iter_mut().flatten().for_each(|(_, item)| item.block_id = moved(item.block_id));
            }
            true
        };
        take(&dir, &self.1, &Content::open(&self.1).unwrap(), change).unwrap();
        Content::open_recorded(&self.1, &dir).unwrap()
    }
}

type Blocks = BTreeMap<i32, p::BlockType>;

fn learn(blocks: &mut Blocks, frames: &hylith_protocol::Frames) {
    for packet in frames.packets().unwrap() {
        blocks.extend(
            packet.get::<p::UpdateBlockTypes>().into_iter().flat_map(|update| update.block_types.clone().unwrap()),
        );
    }
}

#[test]
fn whatever_is_edited_no_index_moves_and_an_old_client_knows_what_a_new_one_does() {
    for is_recorded in [false, true] {
        let (folder, mut rng) = (Folder::new(), fastrand::Rng::with_seed(7));
        let mut content = if is_recorded { folder.recorded() } else { Content::open(&folder.1).unwrap() };
        let (mut known, mut old_client, mut mark) = (BTreeMap::new(), Blocks::new(), PlaceholderMark::default());
        learn(&mut old_client, &content.setup().registries());
        for _ in 0..16 {
            let name = format!("A{}", rng.u8(..5));
            let path = format!("Server/Item/Items/{name}.json");
            match rng.u8(..4) {
                0 => folder.remove(&path),
                1 => _ = content.intern_block(&name).unwrap(),
                level => folder.write(&path, &LAMP.replace("8ae", &format!("{level}ae"))),
            }
            let next = folder.reload(&content);
            // A worker with the earlier snapshot still agrees with the later one.
            let late = format!("B{}", rng.u8(..4));
            assert_eq!(content.intern_block(&late).unwrap(), next.intern_block(&late).unwrap());
            learn(&mut old_client, &next.update_from(&content).unwrap().registries);
            content = next;
            let (placeholders, announced) = content.announce_placeholders(mark);
            learn(&mut old_client, &placeholders);
            mark = announced;

            let mut new_client = Blocks::new();
            learn(&mut new_client, &content.setup().registries());
            learn(&mut new_client, &content.announce_placeholders(PlaceholderMark::default()).0);
            let sense = |client: &Blocks| {
                client
                    .iter()
                    .map(|(at, block)| (*at, block.name.clone(), block.light, block.states.clone()))
                    .collect::<Vec<_>>()
            };
            assert_eq!(sense(&old_client), sense(&new_client));
            for (&index, block) in &new_client {
                let (name, own) = (block.name.clone().unwrap(), content.block(BlockId(index as u32)));
                assert_eq!((&own.name, content.intern_block(&name).unwrap().0), (&name, index as u32));
                assert_eq!(*known.entry(name).or_insert(index), index);
                assert!(own.states.iter().all(|(state, id)| content.block(*id).name.ends_with(state)), "{own:?}");
            }
        }
        assert!(known.contains_key("*A1_State_Definitions_Off"));
    }
}

#[test]
fn an_update_holds_only_what_has_changed() {
    let folder = Folder::new();
    folder.write("Common/Old.png", "old");
    folder.write("Server/Item/Items/Gone.json", "{}");
    let first = Content::open(&folder.1).unwrap();
    folder.write("Server/NPC/Flocks/Pair.json", "{}");
    let second = folder.reload(&first);
    assert!(
        second.shares_registries_with(&first) && second.packs().mods()[0].file("Server/NPC/Flocks/Pair.json").is_some()
    );

    folder.write("Server/Item/Items/Lamp.json", &LAMP.replace(r#""Light": {"#, r#""Tags": {"Aaa": []}, "Light": {"#));
    folder.write("Server/Entity/Effects/Aaa.json", r#"{"Duration": 4}"#);
    folder.write("Server/Languages/en-US/mod.lang", "hello = Hello");
    folder.write("Common/New.png", "new");
    ["Common/Old.png", "Server/Item/Items/Gone.json"].into_iter().for_each(|path| folder.remove(path));
    let third = folder.reload(&second);
    let update = third.update_from(&second).unwrap();
    let names: Vec<_> = update.registries.packets().unwrap().iter().map(|packet| packet.info().name).collect();
    assert_eq!(names, ["UpdateBlockTypes", "UpdateEntityEffects", "UpdateItems"]);
    let blocks: p::UpdateBlockTypes = packet(&update.registries);
    assert_eq!(
        (blocks.r#type, blocks.block_types.unwrap().len(), blocks.update_block_textures),
        (UpdateType::AddOrUpdate, 2, false)
    );
    assert_eq!(packet::<p::UpdateItems>(&update.registries).removed_items.unwrap(), ["Gone"]);
    assert_eq!(
        (third.effect("Aaa").unwrap().0, third.effect("Poison").unwrap().0),
        (3, first.effect("Poison").unwrap().0)
    );
    assert_eq!((update.files[0].name(), &*update.removed_files[0].name, update.files.len()), ("New.png", "Old.png", 1));
    let texts: p::UpdateTranslations = packet(&update.translations("de-DE"));
    assert_eq!(texts.translations.unwrap(), [("mod.hello".into(), "Hello".into())]);

    folder.remove("Server/Entity/Effects/Aaa.json");
    folder.write("Server/Entity/Effects/Bbb.json", "{}");
    let fourth = folder.reload(&third);
    assert_eq!((fourth.effect("Aaa").is_some(), fourth.effect("Bbb").unwrap().0), (false, 4));
    folder.write("Server/Entity/Effects/Aaa.json", "{}");
    assert_eq!(folder.reload(&fourth).effect("Aaa").unwrap().0, 3);
}

#[test]
fn a_recorded_entry_keeps_all_but_the_edited_fields_and_the_next_start_is_warned_of() {
    let folder = Folder::new();
    let first = folder.recorded();
    folder.write("Server/Drops/Mine.json", "{}");
    let second = folder.reload(&first);
    assert_eq!((codes(&second), second.update_from(&first).unwrap().registries.len()), (vec![], 0));

    folder.write("Server/Item/Items/Lamp.json", &LAMP.replace("8ae", "123"));
    folder.write("Server/Item/Items/Stick.json", r#"{"MaxStack": 3}"#);
    folder.write("Server/Audio/Bang.json", "{}");
    let third = folder.reload(&second);
    let update = third.update_from(&second).unwrap();
    let (lamp, blocks) =
        (first.block_id("Lamp").unwrap(), packet::<p::UpdateBlockTypes>(&update.registries).block_types.unwrap());
    let [(index, block)] = &blocks[..] else { panic!("{blocks:?}") };
    assert_eq!(
        (*index as u32, block.light.unwrap().blue, block.transition_to_groups.clone()),
        (lamp.0, 3, Some(vec![7]))
    );
    assert_eq!((third.block(lamp).light.unwrap().blue, third.item("Stick").unwrap().max_stack), (3, 3));
    let items = packet::<p::UpdateItems>(&update.registries).items.unwrap();
    assert!(items.len() == 1 && !items[0].1.interactions.as_ref().unwrap().is_empty());
    assert_eq!(codes(&third), ["needs-recording", "stale-recording"]);
    assert!(third.diagnostics()[0].file.as_ref().unwrap().ends_with("Bang.json"));
    let refusal = Content::open_recorded(&folder.1, &folder.0.path().join("recording")).unwrap_err().to_string();
    assert!(refusal.contains("Lamp.json\" has changed") && refusal.contains("hylith record"), "{refusal}");
}
