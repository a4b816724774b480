//! A universe that is saved again and again while the power is cut, the process dies and writes fail.

use std::collections::BTreeSet;
use std::path::Path;

use fastrand::Rng;
use serde_json::json;

use super::Journal;
use super::tests::{Fixture, ITEMS};
use crate::disk::Disk;
use crate::disk::fake::FakeDisk;
use crate::{durable, json};

/// Files that are replaced one by one, beside the journal.
const FILES: [&str; 2] = ["u/worlds/a/config.json", "permissions.json"];
/// How many cuts one universe goes through.
const LIFE: u64 = 10;

/// For each of the [`ITEMS`], the number of the save that last changed it. 0 is none.
type Moment = [u32; ITEMS];

struct Universe {
    disk: FakeDisk,
    rng: Rng,
    saves: u32,
    /// What the universe may hold: the last moment that was reported as saved, and any tried since.
    moments: Vec<Moment>,
    /// The same for each of the [`FILES`].
    files: [BTreeSet<u32>; FILES.len()],
}

/// `HYLITH_POWER_CUTS` sets how many, and `HYLITH_SEED` picks others.
#[test]
fn power_cuts_leave_one_moment_and_lose_nothing_that_was_saved() {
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
            interrupted += u64::from(universe.disk.read(&Path::new("u").join(Journal::FILE), 0).is_ok());
            universe.check();
        }
    }
    assert!(interrupted > cuts / 4, "only {interrupted} cuts left a journal");
}

impl Universe {
    fn new(seed: u64) -> Self {
        let disk = Fixture::new_disk();
        disk.state().lacks_links = seed.is_multiple_of(4);
        Self { disk, rng: Rng::with_seed(seed), saves: 0, moments: vec![[0; ITEMS]], files: FILES.map(|_| [0].into()) }
    }

    /// One process: it may meet a few failing writes, and it ends at a random moment.
    fn run(&mut self) {
        self.disk.state().drops_writes_on_failed_sync = self.rng.bool();
        let has_failures = self.rng.bool();
        self.disk.fail(self.rng.usize(..200), if has_failures { self.rng.usize(1..4) } else { usize::MAX });
        let process = Fixture::open(&self.disk);
        let mut now = process.read_all();
        assert!(self.moments.contains(&now), "{now:?} is none of {:?}", self.moments);
        if has_failures {
            while self.disk.state().has_failures_ahead() {
                self.save(&process, &mut now);
            }
            self.disk.fail(self.rng.usize(..300), usize::MAX);
        }
        let _backup = (self.rng.u8(..5) == 0).then(|| process.journal.freeze_files());
        while self.is_alive() {
            self.save(&process, &mut now);
        }
    }

    fn is_alive(&self) -> bool {
        let state = self.disk.state();
        state.changes <= state.failing.start
    }

    fn save(&mut self, process: &Fixture, now: &mut Moment) {
        self.saves += 1;
        let transaction = process.journal.begin();
        let chosen = self.rng.usize(..ITEMS);
        for item in (0..ITEMS).filter(|&item| item == chosen || self.rng.bool()) {
            process.write(item, self.saves);
            now[item] = self.saves;
        }
        if transaction.commit().is_ok() {
            self.moments.clear();
        }
        self.moments.push(*now);
        if self.rng.u8(..3) > 0 {
            process.journal.checkpoint();
        }

        let value = json!({"Save": self.saves, "Padding": "x".repeat(self.rng.usize(..3000))});
        let [config, permissions] = FILES.map(Path::new);
        let outcomes = [
            json::write_checked(&self.disk, config, &value, |_| Ok(())).is_ok(),
            durable::replace(&self.disk, permissions, value.to_string().as_bytes(), permissions).is_ok(),
        ];
        for (allowed, is_written) in self.files.iter_mut().zip(outcomes) {
            if is_written {
                allowed.clear();
            }
            allowed.insert(self.saves);
        }
    }

    /// Reads everything from the game's files. What it finds has been through a power cut, and so must stay.
    fn check(&mut self) {
        let process = Fixture::open(&self.disk);
        assert_eq!(self.disk.list(Path::new("u")).unwrap().iter().find(|name| name.contains("unused")), None);
        assert!(process.journal.keys().is_empty(), "the journal was not finished");
        let found = process.read_all();
        assert!(self.moments.contains(&found), "{found:?} is none of {:?}", self.moments);
        self.moments = vec![found];

        for (path, allowed) in FILES.map(Path::new).into_iter().zip(&mut self.files) {
            let file = json::read_checked(&self.disk, path, |_| Ok(())).unwrap();
            let held = file.as_ref().and_then(|file| file.value["Save"].as_u64()).unwrap_or(0) as u32;
            assert!(allowed.contains(&held), "{}: {held} in {allowed:?}", path.display());
            assert!(file.is_none_or(|file| file.fallback.is_none()), "{} is read from its backup", path.display());
            *allowed = [held].into();
            json::read_checked(&self.disk, &path.with_added_extension("bak"), |_| Ok(())).unwrap();
        }
    }
}
