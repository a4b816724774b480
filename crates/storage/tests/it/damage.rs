use std::fs;
use std::path::PathBuf;

use hylith_storage::*;
use hylith_voxel::*;

use crate::fixture::new_world;

/// Chunks 0, 1 and 2 of this row are slots 32 to 34 of the region (-1, 0).
fn pos(number: i32) -> ChunkPos {
    ChunkPos::new(number - 32, 1)
}

/// A chunk that takes two segments, and that `seed` tells from others.
fn chunk(seed: u64, names: &InternedNames) -> Chunk {
    let (mut rng, mut cells) = (fastrand::Rng::with_seed(seed), [0; CELLS]);
    cells[..10_000].fill_with(|| rng.u8(..16));
    let table: Vec<_> = (0..16).map(|number| names.block_id(&format!("Block_{number}")).unwrap()).collect();
    let mut column = Column::new();
    column.set_section(0, Section::from_dense(&cells, &table));
    column.recompute_heights(|_| Opacity::Solid);
    column.into()
}

struct Scene {
    folder: tempfile::TempDir,
    file: PathBuf,
    names: InternedNames,
}

/// Where the index entry and the data of chunk 1 are.
const ENTRY: usize = 32 + 4 * 33;
const DATA: usize = 4128 + 2 * 4096;

/// A world with three chunks, whose region file `spoil` has changed.
fn scene(spoil: impl FnOnce(&mut Vec<u8>)) -> Scene {
    let (folder, names) = (tempfile::tempdir().unwrap(), InternedNames::new());
    let chunks = [0, 1, 2].map(|number| (pos(number), chunk(number as u64, &names)));
    new_world(folder.path()).chunks().save(&chunks, &names).into_iter().for_each(Result::unwrap);
    let file = folder.path().join("chunks/-1.0.region.bin");
    let mut bytes = fs::read(&file).unwrap();
    assert_eq!(bytes[ENTRY - 4..ENTRY + 8], [0, 0, 0, 1, 0, 0, 0, 3, 0, 0, 0, 5]);
    spoil(&mut bytes);
    fs::write(&file, bytes).unwrap();
    Scene { folder, file, names }
}

impl Scene {
    fn store(&self) -> std::sync::Arc<dyn ChunkStore> {
        WorldDir::open(self.folder.path()).unwrap().chunks()
    }

    fn damage(&self, number: i32) -> Damage {
        match self.store().load(pos(number), &self.names) {
            Err(LoadError::Damaged(damage)) => damage,
            other => panic!("{:?}", other.map(|chunk| chunk.is_some())),
        }
    }

    fn holds(&self, number: i32, seed: u64) -> bool {
        self.store().load(pos(number), &self.names).unwrap().unwrap().column == chunk(seed, &self.names).column
    }
}

#[test]
fn a_damaged_chunk_is_named_kept_and_harms_no_other() {
    type Spoil = fn(&mut Vec<u8>);
    let not_bson: Spoil = |file| {
        let frame = zstd::bulk::compress(b"not BSON", 3).unwrap();
        file[DATA..][..8 + frame.len()]
            .copy_from_slice(&[&[0, 0, 0, 8, 0, 0, 0, frame.len() as u8], &frame[..]].concat());
    };
    let cases: [(Spoil, usize, &str); _] = [
        (|file| file[ENTRY] = 0x80, ENTRY, "points outside the file"),
        (|file| file[ENTRY + 3] = 9, ENTRY, "points outside the file"),
        (|file| file[ENTRY + 3] = 2, DATA - 4096, "are impossible"),
        (|file| file[DATA] = 0x70, DATA, "are impossible"),
        (|file| file[DATA + 3] ^= 1, DATA, "inflates to"),
        (|file| file[DATA + 6] = 0x21, DATA, "overlaps chunk (-30, 1)"),
        (|file| file[DATA + 6] = 0x50, DATA, "pass the end of the file"),
        (|file| file[DATA + 6] = 0x01, DATA, "zstd: "),
        (|file| file[DATA + 3000] ^= 0x10, DATA, "checksum"),
        (not_bson, DATA, "BSON: "),
    ];
    for (spoil, offset, cause) in cases {
        let scene = scene(spoil);
        let (before, damage) = (fs::read(&scene.file).unwrap(), scene.damage(1));
        let start = format!("{}: chunk (-31, 1) (slot 33, byte {offset}) cannot be read: ", scene.file.display());
        assert!(damage.to_string().starts_with(&start) && damage.cause.contains(cause), "{damage}");
        assert!(scene.holds(0, 0) && scene.holds(2, 2));
        let stats = stats(scene.folder.path()).unwrap();
        assert_eq!((stats.chunks, stats.damaged), (3, vec![damage]));

        // Each round opens the file afresh, and saves without having loaded.
        for round in 10..13 {
            let results =
                scene.store().save(&[0, 1, 2, 3].map(|at| (pos(at), chunk(round, &scene.names))), &scene.names);
            assert!(
                matches!(results[..], [Ok(()), Err(SaveError::Damaged(_)), Ok(()), Ok(())]),
                "{cause}: {results:?}"
            );
            assert!([0, 2, 3].iter().all(|&at| scene.holds(at, round)));
        }
        let after = fs::read(&scene.file).unwrap();
        assert_eq!(after[ENTRY..ENTRY + 4], before[ENTRY..ENTRY + 4]);
        let own = if cause == "BSON: " { 4096 } else { 8192 };
        assert!(after[DATA..DATA + own] == before[DATA..DATA + own], "{cause}");
        assert!(scene.store().contains(pos(1)).unwrap());
        assert_eq!(scene.damage(1).chunk, Some(pos(1)));
    }
}

#[test]
fn two_slots_with_one_entry_are_both_refused() {
    let scene = scene(|file| file[ENTRY + 3] = 5);
    assert!(scene.damage(1).cause.contains("overlaps chunk (-30, 1)"));
    assert!(scene.damage(2).cause.contains("overlaps chunk (-31, 1)"));
    assert!(scene.holds(0, 0));
}

#[test]
fn a_damaged_header_refuses_that_file_only() {
    type Spoil = fn(&mut Vec<u8>);
    let cases: [(Spoil, &str); _] = [
        (|file| file[0] = b'h', "does not start with"),
        (|file| file[23] = 0, "To convert it"),
        (|file| file[23] = 2, "version 2 is unknown"),
        (|file| file[26] = 8, "2048 slots"),
        (|file| file[30] = 0, "have 0 bytes"),
        (|file| file.truncate(100), "ends inside its index"),
    ];
    for (spoil, cause) in cases {
        let scene = scene(spoil);
        let (before, damage) = (fs::read(&scene.file).unwrap(), scene.damage(7));
        assert!(damage.chunk.is_none() && damage.cause.contains(cause), "{damage}");
        let results = scene.store().save(&[7, 40].map(|at| (pos(at), Chunk::default())), &scene.names);
        assert!(matches!(results[..], [Err(SaveError::Damaged(_)), Ok(())]), "{results:?}");
        assert_eq!(scene.store().positions().unwrap(), [pos(40)]);
        assert_eq!(stats(scene.folder.path()).unwrap().damaged, [damage]);
        assert!(fs::read(&scene.file).unwrap() == before);
    }
}

#[test]
fn a_file_without_bytes_has_no_chunks_and_reading_makes_no_files() {
    let scene = scene(Vec::clear);
    assert!(scene.store().load(pos(1), &scene.names).unwrap().is_none());
    assert!(scene.store().load(pos(99), &scene.names).unwrap().is_none());
    assert_eq!(stats(scene.folder.path()).unwrap(), WorldStats::default());
    assert_eq!(fs::read_dir(scene.file.parent().unwrap()).unwrap().count(), 1);
    assert_eq!(fs::metadata(&scene.file).unwrap().len(), 0);
    scene.store().save(&[(pos(1), chunk(9, &scene.names))], &scene.names).remove(0).unwrap();
    assert!(scene.holds(1, 9));
}

#[test]
fn freed_segments_are_used_again() {
    let scene = scene(|_| {});
    for round in 0..8 {
        scene.store().save(&[(pos(round % 3), chunk(round as u64, &scene.names))], &scene.names).remove(0).unwrap();
    }
    assert!(scene.holds(0, 6) && scene.holds(1, 7) && scene.holds(2, 5));
    assert!(fs::metadata(&scene.file).unwrap().len() <= 4128 + 8 * 4096);
}

#[test]
fn readers_see_whole_chunks_while_others_save() {
    let scene = scene(|_| {});
    let (store, names) = (scene.store(), &scene.names);
    std::thread::scope(|threads| {
        for number in 0..3 {
            // Opening the world again must not give a second, rival store.
            let (own, store) = (scene.store(), &store);
            let batch = [(pos(number), chunk(number as u64, names))];
            let expected = batch[0].1.column.clone();
            threads.spawn(move || (0..15).for_each(|_| own.save(&batch, names).remove(0).unwrap()));
            threads.spawn(move || {
                (0..60).for_each(|_| assert!(store.load(pos(number), names).unwrap().unwrap().column == expected));
            });
        }
    });
    assert_eq!(stats(scene.folder.path()).unwrap().damaged, []);
}

#[test]
fn the_memory_store_keeps_chunks_and_reports_each_failure() {
    let (store, names) = (MemoryStore::new(), InternedNames::new());
    let mut unnamed = Chunk::default();
    unnamed.column.set_block(BlockPos::default(), BlockId(999).into());
    let results = store.save(&[(pos(0), unnamed), (pos(1), chunk(1, &names))], &names);
    assert!(matches!(results[..], [Err(SaveError::Encode(_)), Ok(())]));
    assert_eq!(store.positions().unwrap(), [pos(1)]);
    assert!(store.load(pos(1), &names).unwrap().unwrap().column == chunk(1, &names).column);
}
