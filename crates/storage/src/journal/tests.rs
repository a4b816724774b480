//! The journal on a disk in memory.

use bson::doc;
use fastrand::Rng;
use hylith_voxel::ChunkPos;
use serde_json::json;
use uuid::Uuid;

use super::stores::JournaledChunks;
use super::*;
use crate::disk::Mode;
use crate::disk::fake::FakeDisk;
use crate::player_store::has_components;
use crate::region::RegionStore;
use crate::region::tests::marked;
use crate::{ChunkStore, Contents, InternedNames, durable, json};

/// They lie in two worlds and four region files.
const CHUNKS: [(&str, i32, i32); 6] =
    [("a", 0, 0), ("a", 1, 0), ("a", 31, 31), ("a", -1, 0), ("b", 0, 0), ("b", 0, -1)];
/// The chunks, a resource and two players.
pub(super) const ITEMS: usize = CHUNKS.len() + 3;
const PATH: &str = "u/hylith.journal";

/// One process with the universe `u` open.
pub(super) struct Fixture {
    pub(super) journal: Journal,
    disk: FakeDisk,
}

impl Fixture {
    pub(super) fn new_disk() -> FakeDisk {
        let disk = FakeDisk::default();
        for config in ["u/worlds/a/config.json", "u/worlds/b/config.json"].map(Path::new) {
            durable::replace(&disk, config, b"{}", config).unwrap();
        }
        disk
    }

    pub(super) fn open(disk: &FakeDisk) -> Self {
        Self::try_open(disk).unwrap()
    }

    fn try_open(disk: &FakeDisk) -> Result<Self, JournalError> {
        let shared: Arc<dyn Disk> = Arc::new(disk.clone());
        let for_regions = shared.clone();
        let open =
            move |world: &Path| Ok((None, Arc::new(RegionStore::new(world.join("chunks"), for_regions.clone()))));
        let journal = Journal::open_on(shared, Path::new("u"), LockedWorlds::new(Box::new(open)))?;
        Ok(Self { journal, disk: disk.clone() })
    }

    fn chunks(&self, world: &str) -> JournaledChunks {
        let regions = self.journal.0.worlds.lock(Path::new("u"), world).unwrap();
        JournaledChunks { journal: self.journal.clone(), world: world.into(), regions }
    }

    pub(super) fn write(&self, item: usize, save: u32) {
        if let Some(&(world, x, z)) = CHUNKS.get(item) {
            let chunk = (ChunkPos::new(x, z), marked(save * 16 + item as u32));
            self.chunks(world).save(&[chunk], &InternedNames::new()).remove(0).unwrap();
        } else {
            let value = json!({"Components": {}, "Save": save, "Padding": "x".repeat(save as usize * 700 % 3000)});
            self.journal.put_json(file_key(item), json::to_bytes(&value, has_components).unwrap()).unwrap();
        }
    }

    fn read(&self, item: usize) -> u32 {
        if let Some(&(world, x, z)) = CHUNKS.get(item) {
            let chunk = self.chunks(world).load(ChunkPos::new(x, z), &InternedNames::new()).unwrap();
            let mark = chunk.map_or(item as u32, |chunk| chunk.column.tint(0, 0));
            assert_eq!(mark % 16, item as u32);
            return mark / 16;
        }
        let key = file_key(item);
        let value = self.journal.get_json(&key).unwrap().or_else(|| {
            let file = json::read_checked(&self.disk, &key.path(Path::new("u")), has_components).unwrap()?;
            assert!(file.fallback.is_none(), "{key} is read from its backup");
            Some(file.value)
        });
        value.map_or(0, |value| value["Save"].as_u64().unwrap() as u32)
    }

    pub(super) fn read_all(&self) -> [u32; ITEMS] {
        std::array::from_fn(|item| self.read(item))
    }

    fn commit_all(&self, save: u32) -> Result<(), JournalError> {
        let transaction = self.journal.begin();
        (0..ITEMS).for_each(|item| self.write(item, save));
        transaction.commit()
    }
}

fn file_key(item: usize) -> Key {
    match item - CHUNKS.len() {
        0 => Key::Resource { world: "a".into(), id: "Time".into() },
        number => Key::Player(Uuid::from_u128(number as u128)),
    }
}

/// What a program finds that knows nothing of the journal.
fn game_files(disk: &FakeDisk) -> [u32; ITEMS] {
    let copy = disk.after_power_cut(&mut Rng::with_seed(1));
    _ = copy.remove(Path::new(PATH));
    Fixture::open(&copy).read_all()
}

/// A disk whose files hold save 1, and whose journal holds save 2.
fn crashed() -> FakeDisk {
    let disk = Fixture::new_disk();
    let process = Fixture::open(&disk);
    process.commit_all(1).unwrap();
    assert_eq!(process.journal.checkpoint(), [""; 0]);
    process.commit_all(2).unwrap();
    disk
}

#[test]
fn a_commit_takes_one_sync_of_the_journal_and_a_checkpoint_leaves_only_the_games_files() {
    let disk = crashed();
    let process = Fixture::open(&disk);
    assert_eq!(
        (game_files(&disk), disk.list(Path::new("u")).unwrap()),
        ([2; ITEMS], vec!["players".into(), "worlds".into()])
    );
    // The first commit after a checkpoint makes the file, and so syncs its folder too.
    for (save, expected) in [(3, 2), (4, 1)] {
        let before = disk.state().syncs;
        process.commit_all(save).unwrap();
        assert_eq!(disk.state().syncs - before, expected);
    }
}

#[test]
fn a_failed_commit_stays_staged_and_goes_with_the_next() {
    let disk = Fixture::new_disk();
    let process = Fixture::open(&disk);
    disk.fail(4, usize::MAX);
    assert!(matches!(process.commit_all(1), Err(JournalError::Write { .. })));
    disk.fail(0, 0);
    assert_eq!(
        (process.journal.checkpoint().len(), process.read_all(), game_files(&disk)),
        (0, [1; ITEMS], [0; ITEMS])
    );
    process.journal.begin().commit().unwrap();
    assert_eq!(Fixture::open(&disk).read_all(), [1; ITEMS]);
}

#[test]
fn saves_go_on_while_the_files_are_frozen() {
    let disk = Fixture::new_disk();
    let process = Fixture::open(&disk);
    process.commit_all(1).unwrap();
    let frozen = process.journal.freeze_files();
    process.commit_all(2).unwrap();
    process.journal.checkpoint();
    assert_eq!((game_files(&disk), process.read_all()), ([1; ITEMS], [2; ITEMS]));
    assert_eq!(Fixture::open(&disk.after_power_cut(&mut Rng::with_seed(1))).read_all(), [2; ITEMS]);
    assert!(frozen.is_intact());
    process.journal.cancel_freezes();
    process.journal.checkpoint();
    assert_eq!((game_files(&disk), frozen.is_intact()), ([2; ITEMS], false));
}

#[test]
fn a_column_that_cannot_be_written_stays_in_the_journal_until_it_can() {
    let (disk, region) = (crashed(), Path::new("u/worlds/a/chunks/-1.0.region.bin"));
    disk.open(region, Mode::Write).unwrap().write_at(b"damage", 0).unwrap();
    for _ in 0..2 {
        let process = Fixture::open(&disk);
        let lines = process.journal.checkpoint();
        let expected =
            "the column (-1, 0) of the world \"a\" is saved only in the journal: not saved over damaged data";
        assert!(lines.len() == 1 && lines[0].starts_with(expected), "{lines:?}");
        assert_eq!(process.read_all(), [2; ITEMS]);
    }
    disk.remove(region).unwrap();
    Fixture::open(&disk);
    assert_eq!(game_files(&disk), [2; ITEMS]);
}

#[test]
fn a_column_that_is_too_large_for_a_region_file_is_saved_in_the_journal() {
    let (disk, names, pos) = (Fixture::new_disk(), InternedNames::new(), ChunkPos::new(9, 9));
    let (mut chunk, process) = (marked(1), Fixture::open(&disk));
    let entities = vec![doc! {"Components": {"Note": {"Text": "x".repeat(17 << 20)}}}; 2];
    chunk.extras.set_contents(Contents { entities, ..Contents::default() }).unwrap();
    process.chunks("a").save(&[(pos, chunk)], &names).remove(0).unwrap();

    let process = Fixture::open(&disk);
    assert!(process.journal.checkpoint()[0].contains("too many entities and chests"));
    assert_eq!(process.chunks("a").load(pos, &names).unwrap().unwrap().extras.entity_count(), 2);
    assert_eq!(process.chunks("a").positions().unwrap(), [pos]);
    process.chunks("a").save(&[(pos, marked(1))], &names).remove(0).unwrap();
    assert!(process.journal.keys().is_empty());
}

#[test]
fn a_journal_does_not_undo_what_another_server_has_saved_since() {
    for item in [0, ITEMS - 1] {
        let (disk, path) = (crashed(), Path::new(PATH));
        let journal = disk.read(path, u64::MAX).unwrap();
        disk.remove(path).unwrap();
        Fixture::open(&disk).write(item, 7);
        durable::replace(&disk, path, &journal, path).unwrap();
        assert_eq!(Fixture::open(&disk).read_all(), std::array::from_fn(|other| if other == item { 7 } else { 1 }));
        assert_eq!(disk.read(Path::new("u/hylith.journal.unused"), u64::MAX).unwrap(), journal);
    }
}

#[test]
fn a_damaged_journal_is_refused_or_counts_for_nothing() {
    let (path, mut rng) = (Path::new(PATH), Rng::with_seed(1));
    let original = crashed();
    let journal = original.read(path, u64::MAX).unwrap();
    for offset in (0..40).chain(std::iter::repeat_with(|| rng.usize(40..journal.len())).take(60).collect::<Vec<_>>()) {
        let disk = original.after_power_cut(&mut rng);
        disk.open(path, Mode::Write).unwrap().write_at(&[journal[offset] ^ 1 << rng.u8(..8)], offset as u64).unwrap();
        match (offset, Fixture::try_open(&disk)) {
            (..12, Err(JournalError::Damaged { .. })) | (12..16, Err(JournalError::Version { .. })) => {}
            (16.., Ok(process)) => assert_eq!(process.read_all(), [1; ITEMS], "byte {offset}"),
            (_, outcome) => panic!("byte {offset}: {:?}", outcome.err()),
        }
    }
}

#[test]
fn a_name_cannot_lead_out_of_the_universe() {
    let resource = |world: &str, id: &str| Key::Resource { world: world.into(), id: id.into() };
    assert!(resource("My World", "Time").has_plain_names());
    for name in ["..", "../x", "/etc", "a/b", "", "."] {
        assert!(!resource(name, "Time").has_plain_names() && !resource("a", name).has_plain_names(), "{name}");
    }
}

#[test]
fn files_that_are_deleted_under_the_journal_are_put_back_or_reported() {
    let disk = Fixture::new_disk();
    let process = Fixture::open(&disk);
    process.commit_all(1).unwrap();
    process.journal.checkpoint();
    process.commit_all(2).unwrap();
    for path in [PATH, "u/worlds/a/chunks/0.0.region.bin", "u/worlds/b/config.json"] {
        disk.remove(Path::new(path)).unwrap();
    }
    let lines = process.journal.checkpoint();
    assert!(lines.len() == 1 && lines[0].contains("config.json was deleted while the server ran"), "{lines:?}");
    assert_eq!(game_files(&disk), [2; ITEMS]);
}

#[test]
fn the_saves_of_a_deleted_world_are_forgotten() {
    let disk = Fixture::new_disk();
    let process = Fixture::open(&disk);
    process.commit_all(1).unwrap();
    process.journal.forget_world("b").unwrap();
    assert_eq!(Fixture::open(&disk).read_all(), [1, 1, 1, 1, 0, 0, 1, 1, 1]);
}
