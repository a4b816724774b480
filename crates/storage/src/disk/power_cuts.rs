//! A universe that is saved again and again while the power is cut, the process dies and writes fail.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use hylith_voxel::ChunkPos;
use serde_json::json;

use super::Disk;
use super::fake::FakeDisk;
use crate::region::RegionStore;
use crate::region::tests::marked;
use crate::{ChunkStore, InternedNames, durable, json};

const PLACES: [(i32, i32); 8] = [(0, 0), (1, 0), (2, 0), (31, 31), (-1, 0), (-2, 0), (0, -1), (-1, -1)];
const FILES: [&str; 4] =
    ["u/worlds/w/config.json", "u/worlds/w/resources/A.json", "u/players/ada.json", "permissions.json"];
/// How many cuts one universe goes through.
const LIFE: u64 = 10;

/// The saves that a chunk or a file may hold: the last that was reported as good, and any tried since. 0 is none.
#[derive(Clone, Debug)]
struct Allowed(BTreeSet<u32>);

struct Universe {
    disk: FakeDisk,
    rng: Rng,
    names: InternedNames,
    saves: u32,
    chunks: Vec<Allowed>,
    files: Vec<Allowed>,
    /// The chunks of the latest save, if nothing but the end of the process has disturbed it.
    together: Vec<usize>,
}

/// `HYLITH_POWER_CUTS` sets how many, and `HYLITH_SEED` picks others.
#[test]
fn power_cuts_lose_nothing_that_was_saved() {
    let number = |name, default: u64| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (cuts, seed) = (number("HYLITH_POWER_CUTS", 200), number("HYLITH_SEED", 1));
    let mut interrupted = 0;
    for life in 0..cuts.div_ceil(LIFE) {
        let mut universe = Universe::new(seed << 32 | life);
        for _ in 0..LIFE {
            // What a dead process leaves unsynced is still to be lost when the power goes.
            (0..universe.rng.usize(..3)).for_each(|_| universe.run());
            universe.run();
            universe.disk = universe.disk.after_power_cut(&mut universe.rng);
            interrupted += u64::from(universe.disk.read(Path::new("u/worlds/w/chunks/hylith.commit"), 0).is_ok());
            universe.check();
        }
    }
    assert!(interrupted > cuts / 20, "only {interrupted} cuts came while index entries were written");
}

impl Allowed {
    fn note(&mut self, save: u32, is_good: bool) {
        if is_good {
            self.0.clear();
        }
        self.0.insert(save);
    }
}

impl Universe {
    fn new(seed: u64) -> Self {
        let (disk, none) = (FakeDisk::default(), Allowed([0].into()));
        disk.state().lacks_links = seed.is_multiple_of(4);
        let (chunks, files) = (vec![none.clone(); PLACES.len()], vec![none; FILES.len()]);
        let (rng, names) = (Rng::with_seed(seed), InternedNames::new());
        Self { disk, rng, names, saves: 0, chunks, files, together: Vec::new() }
    }

    fn store(&self) -> RegionStore {
        let store = RegionStore::new("u/worlds/w/chunks".into(), Arc::new(self.disk.clone()));
        store.recover();
        store
    }

    /// One process: it may meet a few failing writes, and it ends at a random moment.
    fn run(&mut self) {
        self.disk.fail(0, 0);
        self.disk.state().is_forgetful = self.rng.bool();
        let mut store = None;
        if self.rng.bool() {
            self.disk.fail(self.rng.usize(..70), self.rng.usize(1..4));
            self.save(store.insert(self.store()));
            // A failure that the process lives through can part the chunks of a save.
            self.together.clear();
        }
        self.disk.fail(self.rng.usize(..120), usize::MAX);
        let store = store.unwrap_or_else(|| self.store());
        while self.is_alive() {
            self.save(&store);
        }
    }

    fn is_alive(&self) -> bool {
        let state = self.disk.state();
        state.changes <= state.failing.start
    }

    fn save(&mut self, store: &RegionStore) {
        self.saves += 1;
        let (save, chosen) = (self.saves, Vec::from_iter((0..PLACES.len()).filter(|_| self.rng.u8(..4) > 0)));
        let batch = Vec::from_iter(chosen.iter().map(|&at| (place(at), marked(save * 8 + at as u32))));
        for (&at, result) in chosen.iter().zip(store.save(&batch, &self.names)) {
            self.chunks[at].note(save, result.is_ok());
        }
        self.together = chosen;
        for (at, path) in FILES.map(Path::new).into_iter().enumerate() {
            let value = json!({"Save": save, "Padding": "x".repeat(self.rng.usize(..3000))});
            let is_good = match at {
                3 => durable::replace(&self.disk, path, value.to_string().as_bytes(), path).is_ok(),
                _ => json::write_checked(&self.disk, path, &value, |_| Ok(())).is_ok(),
            };
            self.files[at].note(save, is_good);
        }
    }

    /// Reads everything. What it finds has been through a power cut, and so must stay.
    fn check(&mut self) {
        let (store, save) = (self.store(), self.saves);
        let mut found = Vec::new();
        for (at, allowed) in self.chunks.iter_mut().enumerate() {
            let mark = store.load(place(at), &self.names).unwrap().map_or(at as u32, |chunk| chunk.column.tint(0, 0));
            assert!(mark % 8 == at as u32 && allowed.0.contains(&(mark / 8)), "chunk {at}: {mark} in {allowed:?}");
            allowed.note(mark / 8, true);
            found.push(mark / 8);
        }
        let is_new = BTreeSet::from_iter(self.together.drain(..).map(|at| found[at] == save));
        assert!(is_new.len() < 2, "save {save} is there in part: {found:?}");

        for (path, allowed) in FILES.map(Path::new).into_iter().zip(&mut self.files) {
            let file = json::read_checked(&self.disk, path, |_| Ok(())).unwrap();
            let held = file.as_ref().map_or(0, |file| file.value["Save"].as_u64().unwrap() as u32);
            assert!(allowed.0.contains(&held), "{}: {held} in {allowed:?}", path.display());
            assert!(file.is_none_or(|file| file.fallback.is_none()), "{} is read from its backup", path.display());
            allowed.note(held, true);
            json::read_checked(&self.disk, &path.with_added_extension("bak"), |_| Ok(())).unwrap();
        }
    }
}

fn place(at: usize) -> ChunkPos {
    ChunkPos::new(PLACES[at].0, PLACES[at].1)
}
