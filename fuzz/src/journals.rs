//! The input is the `hylith.journal` of a universe with one world.

use std::fs;
use std::path::Path;

use hylith_storage::{InternedNames, Journal, PlayerDocument, UniverseDir};
use hylith_voxel::ChunkPos;
use tempfile::TempDir;
use uuid::Uuid;

use crate::chunks::{self, fixture};

const HEADER: usize = 16;
/// A record ends with four zeros and its checksum.
const TRAILER: usize = 8;

pub(crate) fn check(input: &[u8]) -> bool {
    // A mutation would otherwise never get past the checksum.
    let mut input = input.to_vec();
    if let Some(entries) = input.len().checked_sub(TRAILER).and_then(|end| input.get(HEADER..end)) {
        let (checksum, start) = (crc32fast::hash(entries), input.len() - 4);
        input[start..].copy_from_slice(&checksum.to_be_bytes());
    }
    let folder = TempDir::new().unwrap();
    let path = new_universe(folder.path());
    fs::write(path.join(Journal::FILE), &input).unwrap();
    let Ok(universe) = UniverseDir::open(&path) else {
        assert!(fs::read(path.join(Journal::FILE)).unwrap() == input, "a journal that was refused has changed");
        return false;
    };
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "something was written outside the universe");

    let store = universe.journal().world(universe.open_world("w").unwrap().unwrap()).chunks();
    let positions = store.positions().unwrap();
    let are_chunks_sound = positions.iter().all(|&pos| store.load(pos, &InternedNames::new()).is_ok());
    let is_player_sound = universe.journal().players().load(Uuid::nil()).is_ok();
    drop((store, universe));
    let universe = UniverseDir::open(&path).unwrap();
    let store = universe.journal().world(universe.open_world("w").unwrap().unwrap()).chunks();
    assert_eq!(store.positions().unwrap(), positions, "a second start finds something else");
    !positions.is_empty() && are_chunks_sound && is_player_sound
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let names = InternedNames::new();
    let seed = |chunk| {
        let folder = TempDir::new().unwrap();
        let universe = UniverseDir::open(new_universe(folder.path())).unwrap();
        let world = universe.journal().world(universe.open_world("w").unwrap().unwrap());
        let transaction = universe.journal().begin();
        world.chunks().save(&[(ChunkPos::new(-1, 2), chunk)], &names).remove(0).unwrap();
        world.write_resource("Time", &serde_json::json!({"Now": 1})).unwrap();
        universe.journal().players().save(Uuid::nil(), &PlayerDocument::new(Uuid::nil(), "Ada")).unwrap();
        transaction.commit().unwrap();
        fs::read(universe.path().join(Journal::FILE)).unwrap()
    };
    chunks::samples(&names).map(seed).into()
}

fn new_universe(folder: &Path) -> std::path::PathBuf {
    let path = folder.join("universe");
    fixture::new_world(&path.join("worlds/w"));
    path
}
