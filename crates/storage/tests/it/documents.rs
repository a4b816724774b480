use std::borrow::Cow;

use bson::{Bson, Document, doc};
use hylith_storage::*;
use hylith_voxel::*;

use crate::fixture::{at, bin, column_layout, mixed_layout, section_layout};
use crate::naive::{difference, meaning};

const CHEST: BlockPos = BlockPos::new(-31, 32, 64);

fn load(document: &Document, names: &dyn Names) -> Chunk {
    Chunk::from_document(&document.to_vec().unwrap(), names).unwrap()
}

fn save(chunk: &Chunk, names: &dyn Names) -> Document {
    Document::from_reader(&chunk.to_document(names).unwrap()[..]).unwrap()
}

fn changes(before: &Document, after: &Document) -> Option<String> {
    let [before, after] = [before, after].map(|document| meaning(&document.to_vec().unwrap()).into());
    difference(&before, &after)
}

fn data(document: &mut Document, path: &str) -> Vec<u8> {
    at(document, path).as_document().unwrap().get_binary_generic("Data").unwrap().clone()
}

fn environment(chunk: &Chunk, names: &dyn Names, x: i32, y: i32) -> String {
    names.environment_name(chunk.column.environment(BlockPos::new(x, y, 0))).unwrap().into()
}

#[test]
fn every_layout_gives_the_same_cells() {
    for document in [column_layout(), section_layout(), mixed_layout()] {
        let names = InternedNames::new();
        let Chunk { column, extras } = load(&document, &names);
        let chest = Block {
            id: names.block_id("Old_Chest").unwrap(),
            filler: Filler::from_offset(glam::IVec3::Y).unwrap(),
            rotation: Rotation::new(1, 1, 1),
        };
        assert_eq!(column.block(CHEST), chest);
        assert_eq!(column.block(BlockPos::new(0, 32, 0)), names.block_id("Rock_Stone").unwrap().into());
        assert_eq!(column.fluid(CHEST), Fluid::new(names.fluid_id("Water").unwrap(), 8));
        assert!(column.section(1).ticking_cells().map(CellIndex::get).eq([1, 127]));
        assert_eq!([column.height(0, 0), column.height(1, 0)], [Some(63), None]);
        assert_eq!([column.tint(0, 0), column.tint(1, 0)], [0xff5b_9e28, 0xff01_0203]);
        assert!(extras.has_block_entity(CHEST) && !extras.has_block_entity(BlockPos::new(1, 33, 0)));
    }
}

#[test]
fn both_layouts_are_written_back_with_nothing_lost() {
    for (document, entities) in [(column_layout(), 2), (section_layout(), 3)] {
        let names = InternedNames::new();
        let chunk = load(&document, &names);
        assert_eq!(chunk.extras.entity_count(), entities);
        assert_eq!(changes(&document, &save(&chunk, &names)), None);
    }
}

#[test]
fn a_key_that_stands_twice_is_damage() {
    // In a section, which a save would make unreadable, and in an entity, which would lose a value.
    for (path, key) in [("ChunkColumn.Sections.1.Components", "Fluid"), ("EntityChunk.Entities.0.Components", "Modded")]
    {
        let (mut document, stand_in) = (column_layout(), "#".repeat(key.len()));
        at(&mut document, path).as_document_mut().unwrap().insert(&stand_in, doc! {"Version": 6});
        let mut bytes = document.to_vec().unwrap();
        let start = bytes.windows(key.len()).position(|bytes| bytes == stand_in.as_bytes()).unwrap();
        bytes[start..][..key.len()].copy_from_slice(key.as_bytes());
        let error = Chunk::from_document(&bytes, &InternedNames::new()).unwrap_err().to_string();
        assert_eq!(error, format!("BSON: a document has the key {key:?} twice"));
    }
}

#[test]
fn a_chunk_that_could_not_take_entities_says_so_before_it_is_given_any() {
    let old_binary = bson::Binary { subtype: bson::spec::BinarySubtype::BinaryOld, bytes: b"####".into() };
    // The byte to spoil, counted back from the mark: one of the text, and one of the inner length.
    for (value, back) in [(Bson::from("####"), 0), (old_binary.into(), 4)] {
        let (mut document, names) = (column_layout(), InternedNames::new());
        let components = document.get_document_mut("Components").unwrap();
        components.extend(doc! {"EntityChunk": {}, "BlockComponentChunk": {}, "ModChunk": {"Note": value}});
        assert_eq!(load(&document, &names).extras.contents().unwrap(), Contents::default());
        let mut bytes = document.to_vec().unwrap();
        let spoilt = bytes.windows(4).position(|bytes| bytes == b"####").unwrap() - back;
        bytes[spoilt] = 0xff;
        let chunk = Chunk::from_document(&bytes, &names).unwrap();
        assert!(chunk.extras.contents().unwrap_err().to_string().contains("Note"));
        let kept = &bytes[spoilt - 4..spoilt + 4];
        assert!(chunk.to_document(&names).unwrap().windows(8).any(|bytes| bytes == kept));
    }
}

#[test]
fn nesting_cannot_hide_in_a_script() {
    let mut document = column_layout();
    document.insert("Note", bson::JavaScriptCodeWithScope { code: String::new(), scope: doc! {} });
    let error = Chunk::from_document(&document.to_vec().unwrap(), &InternedNames::new()).unwrap_err();
    assert_eq!(error.to_string(), "BSON: a value is JavaScript with a scope");
}

#[test]
fn short_palettes_and_all_environment_modes_are_read() {
    let names = InternedNames::new();
    let chunk = load(&section_layout(), &names);
    assert_eq!(names.block_name(chunk.column.block_id(BlockPos::new(11, 0, 9))).unwrap(), "Block_299");
    assert_eq!(chunk.column.block(BlockPos::new(12, 0, 9)), Block::EMPTY);
    let cells = [(5, 5), (0, 41), (0, 42), (1, 32), (0, 68), (0, 69), (1, 64), (2, 64), (9, 126), (9, 127)];
    let expected = ["Caves", "Caves", "Plains", "Sky", "Caves", "Sky", "Plains", "Sky", "Plains", "Sky"];
    assert_eq!(cells.map(|(x, y)| environment(&chunk, &names, x, y)), expected.map(|name| format!("Env_{name}")));
    assert_eq!(environment(&chunk, &names, 0, 200), "Unknown");
}

#[test]
fn in_a_mixed_chunk_a_sections_own_data_wins() {
    let (names, mut document) = (InternedNames::new(), mixed_layout());
    let chunk = load(&document, &names);
    assert_eq!([31, 32].map(|y| environment(&chunk, &names, 1, y)), ["Env_Caves", "Env_Sky"]);
    assert_eq!(chunk.extras.entity_count(), 5);
    let mut saved = save(&chunk, &names);
    assert!(load(&saved, &names).column == chunk.column);
    // The column's environments now agree with the section's. Nothing else has changed.
    *at(&mut saved, "EnvironmentChunk") = at(&mut document, "EnvironmentChunk").clone();
    assert_eq!(changes(&document, &saved), None);
}

#[test]
fn an_edit_fills_a_null_section_in_its_chunks_layout() {
    let names = InternedNames::new();
    let mut chunk = load(&section_layout(), &names);
    chunk.column.set_block(BlockPos::new(0, 200, 0), names.block_id("Soil_Dirt").unwrap().into());
    let mut saved = save(&chunk, &names);
    assert_eq!(*at(&mut saved, "ChunkColumn.Sections.6.Components.Block.Version"), Bson::Int32(7));
    assert_eq!(data(&mut saved, "ChunkColumn.Sections.6.Components.Environment"), b"\x01\0\x07Unknown\0\0");
    assert_eq!(*at(&mut saved, "ChunkColumn.Sections.7"), Bson::Null);
    assert!(load(&saved, &names).column == chunk.column);
}

#[test]
fn a_new_chunk_gets_the_column_layout() {
    let names = InternedNames::new();
    let mut chunk = Chunk::default();
    chunk.column.set_ticking(BlockPos::new(0, 0, 0), true);
    chunk.column.set_support(BlockPos::new(0, 0, 0), 3);
    chunk.column.set_environment(BlockPos::new(4, 319, 4), names.environment_id("Env_Sky").unwrap());
    let mut saved = save(&chunk, &names);
    let mut keys: Vec<_> = saved.get_document("Components").unwrap().keys().cloned().collect();
    keys.sort();
    let expected =
        "BlockChunk BlockComponentChunk BlockHealthChunk ChunkColumn EntityChunk EnvironmentChunk WorldChunk";
    assert_eq!(keys.join(" "), expected);
    let air = doc! {"Components": {
        "ChunkSection": {},
        "Block": {"Version": 6, "Data": bin(&[&[0, 0, 0, 11], &[0; 13]])},
        "Fluid": {"Data": bin(&[&[0, 0]])},
    }};
    assert_eq!(*at(&mut saved, "ChunkColumn.Sections.9"), air.into());
    assert!(load(&saved, &names).column == chunk.column);
}

#[test]
fn an_edit_to_an_environment_leaves_what_is_around_it() {
    let names = InternedNames::new();
    let mut chunk = load(&column_layout(), &names);
    assert_eq!(environment(&chunk, &names, 0, 120), "Unknown");
    for y in [0, 120] {
        chunk.column.set_environment(BlockPos::new(0, y, 0), names.environment_id("Env_New").unwrap());
    }
    let mut saved = meaning(&chunk.to_document(&names).unwrap());
    let text = at(&mut saved, "EnvironmentChunk.Data").as_str().unwrap().replace(['"', '(', ')', ','], "");
    let expected = "[[Env_Sky 2147483629 Env_Caves 19 Env_New 1 Env_Caves 40 Env_Sky 59 unlisted 0 20 Env_New 1 \
                    unlisted 0 29 Env_Sky 251 Env_Caves 2147483247] 1 ";
    assert!(text.starts_with(expected), "{text}");
}

#[test]
fn a_section_that_had_light_asks_for_it_again() {
    let names = InternedNames::new();
    let mut saved = save(&load(&column_layout(), &names), &names);
    assert!(data(&mut saved, "ChunkColumn.Sections.1.Components.Block").ends_with(&[0, 0, 0, 0, 0, 0, 0, 1, 0, 1]));
    assert!(data(&mut saved, "ChunkColumn.Sections.2.Components.Block").ends_with(&[0; 10]));
}

#[test]
fn a_heightmap_of_unknown_kind_stays_until_a_height_moves() {
    let (names, mut document) = (InternedNames::new(), section_layout());
    *at(&mut document, "HeightmapColumn.Heightmap") = doc! {"Id": "Tree", "Nodes": bin(&[&[9]])}.into();
    let mut chunk = load(&document, &names);
    assert_eq!(chunk.column.height(1, 0), Some(63));
    assert_eq!(changes(&document, &save(&chunk, &names)), None);
    chunk.column.set_heights(|_, _| Some(70));
    assert_eq!(load(&save(&chunk, &names), &names).column.height(1, 0), Some(70));
}

#[test]
fn a_replaced_block_leaves_no_block_entity_or_damage() {
    let names = InternedNames::new();
    let mut chunk = load(&mixed_layout(), &names);
    let snapshot = chunk.clone();
    assert!(chunk.extras.remove_block_entity(CHEST));
    assert!(!chunk.extras.remove_block_entity(CHEST));
    assert!(snapshot.extras.has_block_entity(CHEST) && !chunk.extras.has_block_entity(CHEST));

    let mut expected = save(&snapshot, &names);
    let section = "ChunkColumn.Sections.1.Components";
    for (path, key) in [
        ("BlockComponentChunk.BlockComponents".to_owned(), "32769"),
        (format!("{section}.BlockComponent.Holders"), "1"),
        (format!("{section}.BlockHealthSection.Health"), "1"),
        (format!("{section}.BlockHealthSection.Fragility"), "1"),
    ] {
        at(&mut expected, &path).as_document_mut().unwrap().remove(key).unwrap();
    }
    let health = data(&mut expected, "BlockHealthChunk");
    *at(&mut expected, "BlockHealthChunk.Data") = bin(&[&[2, 0, 0, 0, 1], &health[29..53], &[0; 4]]);
    assert_eq!(changes(&expected, &save(&chunk, &names)), None);
}

/// Has `count` migrations, of which number 10 renames `Old_Chest` to `Rock_Stone`. Has no room for fluids.
struct Packs {
    names: InternedNames,
    count: u32,
}

impl Names for Packs {
    fn block_id(&self, name: &str) -> Result<BlockId, NameError> {
        self.names.block_id(name)
    }
    fn fluid_id(&self, name: &str) -> Result<FluidId, NameError> {
        if self.count == 0 { Err(NameError::new(name, "the table is full")) } else { self.names.fluid_id(name) }
    }
    fn environment_id(&self, name: &str) -> Result<EnvironmentId, NameError> {
        self.names.environment_id(name)
    }
    fn block_name(&self, id: BlockId) -> Option<Cow<'_, str>> {
        self.names.block_name(id)
    }
    fn fluid_name(&self, id: FluidId) -> Option<Cow<'_, str>> {
        self.names.fluid_name(id)
    }
    fn environment_name(&self, id: EnvironmentId) -> Option<Cow<'_, str>> {
        self.names.environment_name(id)
    }
    fn opacity(&self, id: BlockId) -> Opacity {
        self.names.opacity(id)
    }
    fn migration_count(&self) -> u32 {
        self.count
    }
    fn migrate<'a>(&'a self, name: &'a str, from_count: u32) -> Cow<'a, str> {
        if name == "Old_Chest" && (from_count..self.count).contains(&10) { "Rock_Stone" } else { name }.into()
    }
}

#[test]
fn migrations_apply_once_and_the_count_never_falls() {
    for (count, name, written) in [(3, "Old_Chest", [10, 11]), (12, "Rock_Stone", [12, 12])] {
        let packs = Packs { names: InternedNames::new(), count };
        let chunk = load(&column_layout(), &packs);
        assert_eq!(packs.block_name(chunk.column.block_id(CHEST)).unwrap(), name);
        assert_eq!(chunk.column.section(1).block_counts().count(), if count == 3 { 2 } else { 1 });
        let mut saved = save(&chunk, &packs);
        assert_eq!([1, 2].map(|y| data(&mut saved, &format!("ChunkColumn.Sections.{y}.Components.Block"))[3]), written);
    }
}

#[test]
fn names_that_fail_are_errors_and_not_damage() {
    let packs = Packs { names: InternedNames::new(), count: 0 };
    let error = Chunk::from_document(&column_layout().to_vec().unwrap(), &packs).unwrap_err();
    assert_eq!(error, DecodeError::Name(NameError::new("Water", "the table is full")));
    let mut chunk = Chunk::default();
    chunk.column.set_block(CHEST, BlockId(999).into());
    assert_eq!(chunk.to_document(&packs), Err(EncodeError::Unnamed { kind: "block", id: 999 }));
}

#[test]
fn what_cannot_be_read_is_refused_by_name() {
    let block = "ChunkColumn.Sections.1.Components.Block";
    let deep = (0..100).fold(doc! {}, |inner, _| doc! {"In": inner});
    let missing_entry = bin(&[&[0, 0, 0, 11, 1, 0, 0], &[0; 16384]]);
    for (path, value, expected) in [
        (format!("{block}.Version"), 8.into(), "section 1: Block: Version 8 is newer than 7"),
        (format!("{block}.Version"), 5.into(), "section 1: Block: Version 5 is from before"),
        (format!("{block}.Data"), missing_entry, "section 1: Block: the palette lacks local id 0"),
        ("BlockChunk.Version".into(), 5i64.into(), "BlockChunk: Version 5 is newer"),
        ("BlockChunk".into(), Bson::Null, "BlockChunk is missing"),
        ("EnvironmentChunk.Data".into(), bin(&[&[0; 9]]), "EnvironmentChunk: the data ends early at byte 8"),
        ("ModChunk".into(), deep.into(), "BSON: nested more than 100 deep"),
    ] {
        let mut document = column_layout();
        *at(&mut document, &path) = value;
        let error = Chunk::from_document(&document.to_vec().unwrap(), &InternedNames::new()).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn a_mutated_document_is_refused_or_survives_a_save() {
    let (mut rng, names, mut refused) = (fastrand::Rng::with_seed(5), InternedNames::new(), 0);
    for document in [column_layout(), section_layout(), mixed_layout()] {
        let good = document.to_vec().unwrap();
        // Most bytes are the insides of arrays, where a change finds nothing new.
        let edges: Vec<_> =
            (8..good.len()).filter(|&at| good[at] != good[at - 2] && good[at] != good[at - 8]).collect();
        let structure: Vec<_> =
            (0..good.len() - 8).filter(|&at| good[at + 4..at + 8].is_ascii() && good[at + 6] > 64).collect();
        for _ in 0..500 {
            let mut bad = good.clone();
            for _ in 0..rng.usize(1..3) {
                let places = if rng.bool() { &edges } else { &structure };
                bad[places[rng.usize(..places.len())]] = if rng.bool() { rng.u8(..) } else { rng.u8(..20) };
            }
            match Chunk::from_document(&bad, &names) {
                Err(_) => refused += 1,
                Ok(mut chunk) => {
                    chunk.extras.remove_block_entity(CHEST);
                    let again = Chunk::from_document(&chunk.to_document(&names).unwrap(), &names).unwrap();
                    assert!(again.column == chunk.column);
                    assert_eq!(again.extras.entity_count(), chunk.extras.entity_count());
                }
            }
        }
    }
    assert!((300..1400).contains(&refused), "{refused}");
}
