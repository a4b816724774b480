//! Chunk documents laid out byte by byte, without the crate's writer.

use std::path::Path;

use bson::spec::BinarySubtype;
use bson::{Binary, Bson, Document, doc};
use hylith_storage::{WorldConfig, WorldDir};
use serde_json::{Map, json};

pub(crate) fn new_config() -> WorldConfig {
    WorldConfig::new(uuid::Uuid::from_u128(1), 7, json!({"Type": "Void"}), Map::new())
}

pub(crate) fn new_world(path: &Path) -> WorldDir {
    WorldDir::create(path, new_config()).unwrap()
}

pub(crate) fn bin(parts: &[&[u8]]) -> Bson {
    Binary { subtype: BinarySubtype::Generic, bytes: parts.concat() }.into()
}

/// The value at a dotted path, in which numbers index arrays.
pub(crate) fn at<'a>(document: &'a mut Document, path: &str) -> &'a mut Bson {
    path.split('.').fold(document.get_mut("Components").unwrap(), |value, key| match value {
        Bson::Array(items) => &mut items[key.parse::<usize>().unwrap()],
        other => other.as_document_mut().unwrap().entry(key.to_owned()).or_insert(Bson::Null),
    })
}

fn name(text: &str) -> Vec<u8> {
    [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat()
}

fn ints(numbers: &[i32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_be_bytes()).collect()
}

fn array(start: &[u8], fill: u8, len: usize) -> Vec<u8> {
    [start, &vec![fill; len - start.len()]].concat()
}

/// A grid whose stack 1 has the second key, and all others the first.
fn grid(keys: &[u8]) -> Vec<u8> {
    [&[2, 0], keys, &[0, 5, 0, 0], &array(&[0, 4], 0, 1280)].concat()
}

fn tints() -> Vec<u8> {
    grid(&[0x28, 0x9e, 0x5b, 0xff, 3, 2, 1, 0xff])
}

/// Stone, but for a ticking, turned filler cell of `Old_Chest` in cell 1. Both light trees are there.
fn stone_with_chest(migration_count: u8) -> Vec<u8> {
    let tree = [&[0b10, 0xf0, 0, 0][..], &[0; 16], &[0; 12]].concat();
    let light = [&[0, 2, 1][..], &(tree.len() as u32).to_le_bytes(), &tree].concat();
    let parts: [&[u8]; _] = [
        &[0, 0, 0, migration_count, 1, 0, 3, 9],
        &name("Old_Chest"),
        &[0, 1, 5],
        &name("Never_Used"),
        &[0, 0, 3],
        &name("Rock_Stone"),
        &[0x7f, 0xff],
        &array(&[0x39], 0x33, 16384),
        &[0, 2, 0, 2, 0, 0, 0, 0, 0, 0, 0, 2, 0x80, 0, 0, 0, 0, 0, 0, 0],
        &[1, 0, 2, 0, 0, 0, 0x7f, 0xff, 1, 4, 0, 0, 1],
        &array(&[0x01], 0, 16384),
        &[2, 0, 2, 7, 0, 0x7f, 0xff, 0, 21, 0, 1],
        &array(&[7, 0], 7, 32768),
        &light,
        &light,
        &[0, 2, 0, 2],
    ];
    parts.concat()
}

/// A Short palette: cell `i` below 300 holds `Block_i`, and the rest is air.
fn many_blocks() -> Vec<u8> {
    let mut data = [&[0, 0, 0, 11, 3][..], &301u16.to_be_bytes()].concat();
    for number in 0..300u16 {
        data.extend([&(1000 + 3 * number).to_be_bytes()[..], &name(&format!("Block_{number}")), &[0, 1]].concat());
    }
    data.extend([&[1, 2][..], &name("Empty"), &(32768u16 - 300).to_be_bytes()].concat());
    data.extend((0..32768u16).flat_map(|cell| if cell < 300 { 1000 + 3 * cell } else { 258 }.to_be_bytes()));
    [data, vec![0; 4 + 2 + 10]].concat()
}

/// Water of level 8 in cell 1.
fn water() -> Bson {
    let entries = [&[1, 0, 2, 0][..], &name("Empty"), &[0x7f, 0xff, 1], &name("Water"), &[0, 1]].concat();
    bin(&[&entries, &array(&[0x01], 0, 16384), &[1], &array(&[0x80], 0, 16384)])
}

fn air(version: i32) -> Document {
    let data = bin(&[&[0, 0, 0, 11], &[0; 13], if version == 7 { &[0; 8] } else { &[] }]);
    doc! {"Version": version, "Data": data}
}

fn entity() -> Document {
    let id = Binary { subtype: BinarySubtype::Uuid, bytes: vec![7; 16] };
    doc! {"Components": {"UUID": {"UUID": id}, "Modded": {"Big": 1i64 << 40, "Nothing": null, "List": [1.5, "two"]}}}
}

/// A chunk of the column layout at (-1, 2), with unknown keys at every level.
pub(crate) fn column_layout() -> Document {
    let mut sections =
        vec![doc! {"Components": {"ChunkSection": {}, "Block": air(6), "Fluid": {"Data": bin(&[&[0, 0]])}}}; 10];
    sections[1] = doc! {"Note": 1, "Components": {
        "Fluid": {"Version": 0, "Data": water(), "Note": 2},
        "ChunkSection": {},
        "ModSection": {"Version": 9, "Data": bin(&[&[1, 2, 3]])},
        "BlockPhysics": {"Data": bin(&[&[1], &array(&[0x0f], 0, 16384)])},
        "Block": {"Note": 3, "Version": 6, "Data": bin(&[&stone_with_chest(10)])},
    }};
    let table = [ints(&[2, 40]), name("Env_Caves"), ints(&[41]), name("Env_Sky")].concat();
    // Stack 0 changes below and above the column, and uses the unlisted number 0 from 100 to 149.
    let first = ints(&[5, -20, 40, 99, 149, 400, 41, 40, 41, 0, 41, 40]);
    let health =
        [&[2][..], &ints(&[2, -31, 32, 64, 5, 0, 9, -30, 32, 64, 5, 0, 9]), &ints(&[1, -31, 32, 64, 5])].concat();
    doc! {"Note": 4, "Components": {
        "BlockComponentChunk": {"BlockComponents": {"32769": entity(), "5": entity()}},
        "EnvironmentChunk": {"Data": bin(&[&table, &first, &ints(&[1, 63, 40, 41]).repeat(1023)]), "Note": 5},
        "ChunkColumn": {"Sections": sections, "Note": 6},
        "WorldChunk": {},
        "BlockHealthChunk": {"Data": bin(&[&health]), "LastRepairGameTime": "0001-01-01T06:00:00Z"},
        "BlockChunk": {"Version": 3, "Data": bin(&[&[1], &grid(&[63, 0, 0, 0]), &tints()]), "Note": 7},
        "EntityChunk": {"Entities": [entity(), entity()]},
        "ModChunk": {"Version": 12},
    }}
}

/// A chunk of the section layout, with every environment mode and with null sections.
pub(crate) fn section_layout() -> Document {
    let table = [&[3][..], &name("Env_Caves"), &name("Env_Plains"), &name("Env_Sky")].concat();
    let (dry, stamp) = (bin(&[&[0, 0]]), [0, 0, 0, 0, 0, 0, 0, 5]);
    let section = |block: Document, environments: &[u8]| -> Bson {
        let environments = bin(&[&table, environments]);
        doc! {"Components": {"Block": block, "Fluid": {"Data": dry.clone()}, "Environment": {"Data": environments}}}
            .into()
    };
    let mut sections = vec![Bson::Null; 10];
    sections[0] = section(doc! {"Version": 7, "Data": bin(&[&many_blocks(), &stamp])}, &[0, 0]);
    let by_stack = [&[1, 1, 9, 0, 1][..], &[0, 2].repeat(1023)].concat();
    sections[1] = section(doc! {"Version": 7, "Data": bin(&[&stone_with_chest(11), &stamp])}, &by_stack);
    // Three different stacks, so two bits each: stacks 0 to 3 have numbers 2, 1, 0 and 0.
    sections[2] = section(air(7), &[&[2, 3, 0, 2, 0, 1, 1, 4, 0, 2][..], &array(&[0b1001_0000], 0, 256)].concat());
    sections[3] = section(air(7), &[2, 1, 1, 30, 1, 2]);
    let mut document = doc! {"Components": {
        "WorldChunk": {},
        "BlockChunk": {"Version": 4, "Data": bin(&[&[0], &tints()])},
        "HeightmapColumn": {"Heightmap": {"Id": "Legacy", "Height": bin(&[&grid(&[63, 0, 0, 0x80])])}},
        "ChunkColumn": {"Sections": sections},
    }};
    at(&mut document, "ChunkColumn.Sections.1.Components").as_document_mut().unwrap().extend(doc! {
        "Fluid": {"Data": water()},
        "Entity": {"Version": 3, "Residents": [entity(), entity(), entity()]},
        "BlockComponent": {"Holders": {"1": entity(), "2": entity()}},
        "BlockHealthSection": {
            "Health": {"1": {"Health": 0.5, "LastDamage": 9i64}},
            "Fragility": {"1": 2.0, "3": 1.0},
        },
    });
    document
}

/// The column layout, in which section 1 has already moved on.
pub(crate) fn mixed_layout() -> Document {
    let mut document = column_layout();
    *at(&mut document, "ChunkColumn.Sections.1") = at(&mut section_layout(), "ChunkColumn.Sections.1").clone();
    document
}
