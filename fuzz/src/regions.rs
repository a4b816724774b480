//! The input is the file `0.0.region.bin` of a world.

use std::fs;

use hylith_storage::{Chunk, ChunkStore, InternedNames, RawRegion, WorldDir};
use hylith_voxel::{BlockPos, ChunkPos};
use tempfile::TempDir;

use crate::chunks::{self, fixture};
use crate::within;

const FILE: &str = "chunks/0.0.region.bin";
/// How many of the listed chunks are read.
const READ: usize = 8;

thread_local! {
    static WORLD: TempDir = {
        let folder = TempDir::new().unwrap();
        fixture::new_world(folder.path());
        fs::create_dir_all(folder.path().join("chunks")).unwrap();
        folder
    };
}

pub(crate) fn check(input: &[u8]) -> bool {
    let world = WORLD.with(|folder| folder.path().to_owned());
    let (file, names) = (world.join(FILE), InternedNames::new());
    let open = || WorldDir::open(&world).unwrap().chunks();
    fs::write(&file, input).unwrap();

    let store = open();
    let listed: Vec<_> = store.positions().unwrap().into_iter().take(READ).collect();
    let before: Vec<_> = listed.iter().map(|&pos| load(&*store, pos, &names)).collect();
    if let Ok(Some(raw)) = RawRegion::open(&file) {
        for (&pos, chunk) in listed.iter().zip(&before) {
            assert_eq!(raw.check(pos).is_ok(), chunk.is_some(), "the tools and the store disagree about {pos}");
        }
    }

    // One chunk is replaced and one is added. That harms no other, and does not overwrite a damaged one.
    let mut new = Chunk::default();
    new.column.set_tints(&[0xff12_3456; _]);
    let written = [ChunkPos::new(0, 0), ChunkPos::new(31, 31)];
    let results = store.save(&written.map(|pos| (pos, new.clone())), &names);
    // A save passes over what a wrong length or entry claims beyond the end: at most one document, and 1,024 segments.
    assert!(fs::metadata(&file).unwrap().len() <= input.len() as u64 + (40 << 20));
    drop(store);

    let store = open();
    let is_saved = |pos| written.iter().zip(&results).any(|(&at, result)| at == pos && result.is_ok());
    for pos in written.into_iter().filter(|&pos| is_saved(pos)) {
        assert_eq!(load(&*store, pos, &names).unwrap().column.tint(0, 0), 0xff12_3456);
    }
    for (&pos, before) in listed.iter().zip(&before) {
        let after = load(&*store, pos, &names);
        match before {
            Some(_) if is_saved(pos) => {}
            Some(before) => assert!(after.is_some_and(|after| after.column == before.column), "{pos} was harmed"),
            None => assert!(!is_saved(pos) && after.is_none(), "the damaged chunk {pos} has become another"),
        }
    }
    !before.is_empty() && before.iter().all(Option::is_some)
}

fn load(store: &dyn ChunkStore, pos: ChunkPos, names: &InternedNames) -> Option<Chunk> {
    // A document may have 32 MiB.
    within(64 << 20, || store.load(pos, names)).ok().flatten()
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let (folder, names) = (TempDir::new().unwrap(), InternedNames::new());
    let store = fixture::new_world(folder.path()).chunks();
    let [empty, peopled, built] = chunks::samples(&names);
    // The last two saves leave a gap, and a chunk of two segments.
    let (mut large, mut rng) = (built.clone(), fastrand::Rng::with_seed(1));
    for cell in 0..12_000 {
        let id = hylith_storage::Names::block_id(&names, &format!("Block_{}", rng.u8(..15))).unwrap();
        large.column.set_block(BlockPos::new(cell % 32, cell / 1024, cell / 32 % 32), id.into());
    }
    let saves = [(0, empty), (1, peopled), (0, built), (2, large)].map(|(x, chunk)| {
        store.save(&[(ChunkPos::new(x, 0), chunk)], &names).remove(0).unwrap();
        fs::read(folder.path().join(FILE)).unwrap()
    });
    saves.into()
}
