//! The input is a chunk's document, uncompressed.

#[allow(dead_code, reason = "the storage tests use the rest")]
#[path = "../../crates/storage/tests/it/fixture.rs"]
pub(crate) mod fixture;

use bson::doc;
use hylith_storage::{Chunk, Contents, InternedNames, Names};
use hylith_voxel::{BlockPos, Fluid, Opacity};

use crate::within;

pub(crate) fn check(input: &[u8]) -> bool {
    let names = InternedNames::new();
    let decoded = within((16 << 20) + 128 * input.len(), || Chunk::from_document(input, &names));
    let Ok(mut chunk) = decoded else { return false };

    // What was read can be saved, and a save loses nothing.
    let saved = save_and_load(&chunk, &names);
    assert!(saved.column == chunk.column);
    assert_eq!(counts(&saved), counts(&chunk));
    assert_eq!(carried(&saved), carried(&chunk));

    // A world takes the entities out, and puts them back when it saves an edit.
    if let Ok(contents) = chunk.extras.contents() {
        let sizes = |contents: &Contents| (contents.entities.len(), contents.block_entities.len());
        let expected = sizes(&contents);
        chunk.extras.set_contents(contents).unwrap();
        let (pos, block) = (BlockPos::new(3, 40, 5), names.block_id("Edited").unwrap().into());
        chunk.column.set_block(pos, block);
        let edited = save_and_load(&chunk, &names);
        assert_eq!((edited.column.block(pos), sizes(&edited.extras.contents().unwrap())), (block, expected));
    }
    true
}

fn save_and_load(chunk: &Chunk, names: &InternedNames) -> Chunk {
    Chunk::from_document(&chunk.to_document(names).unwrap(), names).unwrap()
}

fn counts(chunk: &Chunk) -> (usize, usize) {
    (chunk.extras.entity_count(), chunk.extras.block_entity_count())
}

/// The entities and foreign components as text, in which a NaN equals itself.
fn carried(chunk: &Chunk) -> String {
    format!("{:?} {:?}", chunk.extras.contents().ok(), chunk.extras.components().ok())
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let names = InternedNames::new();
    let own = samples(&names).map(|chunk| chunk.to_document(&names).unwrap());
    let layouts = [fixture::column_layout(), fixture::section_layout(), fixture::mixed_layout()];
    own.into_iter().chain(layouts.map(|document| document.to_vec().unwrap())).collect()
}

/// An empty chunk, one with entities and a foreign component, and one that has blocks and water too.
pub(crate) fn samples(names: &InternedNames) -> [Chunk; 3] {
    let (mut peopled, pos) = (Chunk::default(), BlockPos::new(1, 33, 2));
    let holder = doc! {"Components": {"Transform": {"Position": {"X": 1.0, "Y": 70.0, "Z": 2.0}}, "List": [1, "two"]}};
    let mut contents = peopled.extras.contents().unwrap();
    contents.entities.push(holder.clone());
    contents.block_entities.insert(pos, holder);
    peopled.extras.set_contents(contents).unwrap();
    peopled.extras.set_components(doc! {"Modded": {"Version": 2}}).unwrap();

    let mut built = peopled.clone();
    built.column.set_block(pos, names.block_id("Rock_Stone").unwrap().into());
    built.column.set_fluid(pos, Fluid::new(names.fluid_id("Water").unwrap(), 8));
    built.column.recompute_heights(|_| Opacity::Solid);
    [Chunk::default(), peopled, built]
}
