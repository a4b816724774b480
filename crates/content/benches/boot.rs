//! Opening content of the game's size under a recording, beside reading and inflating the same bytes and nothing else.

#![allow(clippy::unwrap_used, clippy::print_stdout, reason = "a benchmark prints, and may fail loudly")]

#[path = "../tests/it/taking.rs"]
mod taking;

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{self, BufReader, BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use hylith_content::{Content, PackOptions};
use hylith_protocol::packets::{AnyPacket, Interaction, SoundEvent};
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

const COMMON_FILES: usize = 30_000;
/// Three quarters are blocks, and a third of those have three states, which makes 6,000 block types.
const ITEMS: usize = 4_000;
const MODELS: usize = 500;
const INTERACTIONS: i32 = 9_000;
const ROUNDS: usize = 11;

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let (assets, dir) = (folder.path().join("Assets.zip"), folder.path().join("recording"));
    generate(&assets);
    let mut options = PackOptions::default();
    options.assets = Some(assets.clone());
    let taken = taking::take(&dir, &options, &Content::open(&options).unwrap(), fatten).unwrap();
    let content = Content::open_recorded(&options, &dir).unwrap();
    assert_eq!(content.diagnostics(), []);
    let frames = taking::split(&content.setup().registries());
    let size: usize = frames.iter().map(|frame| frame.decode().unwrap().encode().unwrap().len()).sum();
    let (blocks, items, files) = (taken.blocks, taken.items, taken.common_files);
    println!("{blocks} blocks, {items} items, {files} common files, {:.1} MB of registries", size as f64 / 1e6);

    let bare = || {
        black_box(fs::read(dir.join("setup.bin")).unwrap());
        for frame in frames.iter().filter(|frame| frame.info().compressed) {
            black_box(zstd::decode_all(&frame.payload()[..]).unwrap());
        }
        let mut archive = zip::ZipArchive::new(BufReader::new(File::open(&assets).unwrap())).unwrap();
        // The files that are written first are those that a boot has to read.
        for index in 0..=ITEMS + MODELS {
            io::copy(&mut archive.by_index(index).unwrap(), &mut io::sink()).unwrap();
        }
    };
    // They take turns, so that other load on the machine hits all alike.
    let rounds: Vec<[f64; 3]> = (0..ROUNDS)
        .map(|_| {
            let recorded = milliseconds(|| Content::open_recorded(&options, &dir).unwrap());
            [milliseconds(bare), recorded, milliseconds(|| Content::open(&options).unwrap())]
        })
        .collect();
    for (at, name) in ["read and inflate", "with the recording", "from the packs alone"].into_iter().enumerate() {
        let mut times: Vec<f64> = rounds.iter().map(|round| round[at]).collect();
        times.sort_by(f64::total_cmp);
        println!(
            "{name}: median {:.0} ms, best {:.0} ms, worst {:.0} ms",
            times[ROUNDS / 2],
            times[0],
            times[ROUNDS - 1]
        );
    }
}

fn milliseconds<T>(work: impl Fn() -> T) -> f64 {
    let start = Instant::now();
    let _kept = black_box(work());
    start.elapsed().as_secs_f64() * 1000.0
}

fn texture(number: usize) -> String {
    format!("BlockTextures/Family_{}/Texture_Of_Some_Block_{number}.png", number / 100)
}

fn generate(path: &Path) {
    let mut zip = zip::ZipWriter::new(BufWriter::new(File::create(path).unwrap()));
    let mut add = |name: String, text: String| {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    };
    let hash = |number: usize| hex::encode(ring::digest::digest(&ring::digest::SHA256, number.to_string().as_bytes()));
    let index = (0..COMMON_FILES).map(|number| format!("{} {}\n", hash(number), texture(number)));
    add("CommonAssetsIndex.hashes".into(), index.collect());
    (0..ITEMS).for_each(|n| add(format!("Server/Item/Items/Set_{}/Item_{n}.json", n / 50), format!("{:#}", item(n))));
    (0..MODELS).for_each(|n| add(format!("Server/Models/Model_{n}.json"), format!("{:#}", model(n))));
    for n in 0..INTERACTIONS {
        add(format!("Server/Item/Interactions/Step_{n}.json"), r#"{"Type": "Simple"}"#.into());
    }
    (0..COMMON_FILES).for_each(|number| add(format!("Common/{}", texture(number)), number.to_string()));
    zip.finish().unwrap();
}

fn item(number: usize) -> Value {
    let input = |n: usize| json!({"ItemId": format!("Item_{}", (number + n) % ITEMS), "Quantity": n + 1});
    let mut item = json!({
        "TranslationProperties": {"Name": format!("server.items.Item_{number}.name")},
        "Icon": texture(number), "MaxStack": 100, "ItemLevel": 10, "PlayerAnimationsId": "Block",
        "IconProperties": {"Scale": 0.58, "Rotation": [22.5, 45, 22.5], "Translation": [0, -13.5]},
        "Categories": ["Blocks.Rocks"], "Tags": {"Type": ["Rock"], "Family": [format!("Family_{}", number / 50)]},
        "Recipe": {"Input": [input(0), input(1), input(2)], "BenchRequirement": [{"Id": "Builders", "Type": "Crafting"}]},
        "ResourceTypes": [{"Id": "Rock"}], "ItemSoundSetId": "ISS_Blocks_Stone",
    });
    if !number.is_multiple_of(4) {
        let faces = |n: usize| json!({"Up": texture(n), "Down": texture(n + 1), "Sides": texture(n + 2), "Weight": 1});
        item["BlockType"] = json!({
            "Material": "Solid", "DrawType": "Cube", "Group": "Stone", "ParticleColor": "#737055",
            "Textures": [faces(number * 6), faces(number * 6 + 3)], "BlockSoundSetId": "Stone",
            "Gathering": {"Breaking": {"GatherType": "Rocks", "ItemId": "Item_0"}},
            "Support": {"Down": [{"FaceType": "Full"}]},
        });
    }
    if number % 4 == 1 {
        let state = json!({"Light": {"Color": "#a86"}, "InteractionSoundEventId": "Sound_1"});
        item["BlockType"]["State"] = json!({"Definitions": {"On": state, "Off": state, "Broken": state}});
    }
    item
}

fn model(number: usize) -> Value {
    let set = |n| (format!("Set_{n}"), json!({"Animations": [{"Animation": texture(n), "SoundEventId": "Sound_1"}]}));
    json!({
        "Model": texture(number), "AnimationSets": (0..25).map(set).collect::<serde_json::Map<_, _>>(),
        "HitBox": {"Min": {"X": -0.5, "Y": 0, "Z": -0.5}, "Max": {"X": 0.5, "Y": 1, "Z": 0.5}},
    })
}

/// Brings the registries to the game's sizes: 5.9 MB of blocks, 2.7 MB of items and 18 MB in all.
fn fatten(packet: &mut AnyPacket) -> bool {
    match packet {
        AnyPacket::UpdateBlockTypes(update) => {
            update.block_types.iter_mut().flatten().for_each(|(index, block)| {
                block.transition_to_groups = Some((0..12).map(|n| n * *index).collect());
            });
        }
        AnyPacket::UpdateItems(update) => update.items.iter_mut().flatten().for_each(|(_, item)| {
            item.interaction_vars = Some((0..16).map(|n| (format!("Some_Variable_{n}"), n)).collect());
        }),
        AnyPacket::UpdateSoundEvents(update) => {
            let sound = |n| (n, SoundEvent { id: Some(format!("Sound_{n}")), ..Default::default() });
            update.sound_events.get_or_insert_default().extend((1..2_000).map(sound));
            update.max_id = 2_000;
        }
        AnyPacket::UpdateInteractions(update) => {
            for (index, interaction) in update.interactions.iter_mut().flatten() {
                if let Interaction::SimpleInteraction(simple) = interaction {
                    simple.tags = Some((0..245).map(|tag| tag * *index % 997).collect());
                }
            }
        }
        _ => {}
    }
    true
}
