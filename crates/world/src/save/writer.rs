//! The phase of a save that runs on the disk's thread.

use std::sync::Arc;

use hylith_ecs::contain;
use hylith_storage::Journal;
use parking_lot::Mutex;

use super::{Outcome, SaveJob, SaveKind, SaveReport, Write};

type Hook = Arc<dyn Fn() -> Vec<String> + Send + Sync>;

/// When in a save a hook of the whole server runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SaveStage {
    /// After the worlds' shares, in the same transaction. A failure here holds the whole save back.
    Write,
    /// Just before the commit, if there is to be one.
    BeforeCommit,
    /// Just after a commit that has succeeded.
    Committed,
    /// At the end, whatever has become of the save.
    Finished,
}

/// What one world has captured.
pub(super) struct Snapshot {
    pub(super) world: String,
    /// The world has closed, so no later snapshot makes up for a write that fails.
    pub(super) is_last: bool,
    pub(super) writes: Vec<Write>,
    pub(super) jobs: Vec<SaveJob>,
    /// A line for each thing that could not be captured.
    pub(super) unencodable: Vec<String>,
}

pub(super) struct Writer {
    journal: Journal,
    hooks: Mutex<Vec<(SaveStage, Hook)>>,
    /// The writes of closed worlds that a store has refused. Each save tries them again.
    retries: Mutex<Vec<Snapshot>>,
    /// The names of those worlds in lower case, which stay listed while a save has taken their writes.
    unwritten_worlds: Mutex<Vec<String>>,
    /// What the game's files lacked after the latest checkpoint.
    file_failures: Mutex<Vec<String>>,
    /// While the server stops: the columns written so far, and what the closed worlds could not encode.
    stop_total: Mutex<Option<SaveReport>>,
}

impl Writer {
    pub(super) fn new(journal: Journal) -> Self {
        let (hooks, retries, unwritten_worlds, file_failures, stop_total) = Default::default();
        Self { journal, hooks, retries, unwritten_worlds, file_failures, stop_total }
    }

    pub(super) fn add_hook(&self, stage: SaveStage, hook: Hook) {
        self.hooks.lock().push((stage, hook));
    }

    pub(super) fn has_unwritten(&self, world: &str) -> bool {
        self.unwritten_worlds.lock().contains(&world.to_lowercase())
    }

    pub(super) fn begin_stop(&self) {
        self.stop_total.lock().get_or_insert_default();
    }

    pub(super) fn close(&self) {
        let retries = std::mem::take(&mut *self.retries.lock());
        drop(retries);
    }

    /// Writes one save. `failures` are those that are known already.
    pub(super) fn write(&self, kind: SaveKind, snapshots: Vec<Snapshot>, failures: Vec<String>) -> SaveReport {
        let mut report = SaveReport { failures, ..SaveReport::default() };
        let transaction = self.journal.begin();
        let mut is_held_back = self.write_snapshots(snapshots, &mut report);
        let refused = self.run_hooks(SaveStage::Write);
        is_held_back |= !refused.is_empty();
        report.failures.extend(refused);

        // Without what was refused, a crash could double or lose an item that had moved into or out of it. But the
        // last save has no next one to wait for.
        if is_held_back && kind != SaveKind::Last {
            drop(transaction);
        } else {
            report.failures.extend(self.run_hooks(SaveStage::BeforeCommit));
            match transaction.commit() {
                Ok(()) => report.is_committed = true,
                Err(error) => report.failures.insert(0, format!("the save stays in memory: {error}")),
            }
        }
        if report.is_committed {
            report.failures.extend(self.run_hooks(SaveStage::Committed));
        }

        if kind > SaveKind::Quick && !self.journal.is_frozen() {
            *self.file_failures.lock() = self.journal.checkpoint();
        }
        report.failures.extend(self.file_failures.lock().iter().cloned());
        report.failures.extend(self.run_hooks(SaveStage::Finished));
        if let Some(total) = &mut *self.stop_total.lock() {
            total.columns += report.columns;
            if kind == SaveKind::Last {
                report.columns = total.columns;
                report.failures.append(&mut total.failures);
            }
        }
        report
    }

    /// Gives the snapshots to the stores, and tells whether one of them holds the save back.
    fn write_snapshots(&self, snapshots: Vec<Snapshot>, report: &mut SaveReport) -> bool {
        let earlier = std::mem::take(&mut *self.retries.lock());
        let (mut holds_back, mut retries) = (false, Vec::new());
        for mut snapshot in earlier.into_iter().chain(snapshots) {
            let Outcome { columns, refused, unencodable, holds_back: is_essential } = snapshot.write();
            let place = format!("in the {}world {:?}", if snapshot.is_last { "closed " } else { "" }, snapshot.world);
            let placed = |line: &String| format!("{place}, {line}");
            report.columns += columns;
            report.failures.extend(refused.iter().chain(&unencodable).map(placed));
            holds_back |= is_essential;
            if !snapshot.is_last {
                continue;
            }
            if let Some(total) = &mut *self.stop_total.lock() {
                total.failures.extend(unencodable.iter().map(placed));
            }
            if !snapshot.writes.is_empty() {
                retries.push(snapshot);
            }
        }
        *self.unwritten_worlds.lock() = retries.iter().map(|snapshot| snapshot.world.to_lowercase()).collect();
        *self.retries.lock() = retries;
        holds_back
    }

    fn run_hooks(&self, stage: SaveStage) -> Vec<String> {
        let hooks = self.hooks.lock().clone();
        let due = hooks.iter().filter(|(its_stage, _)| *its_stage == stage);
        due.flat_map(|(_, hook)| contain(|| hook()).unwrap_or_else(|panic| vec![panic])).collect()
    }
}

impl Snapshot {
    /// Runs each write and job, and keeps only the writes of which a store has refused something.
    fn write(&mut self) -> Outcome {
        let mut total = Outcome { unencodable: std::mem::take(&mut self.unencodable), ..Outcome::default() };
        self.writes.retain_mut(|write| {
            let outcome = contain(write).unwrap_or_else(|panic| Outcome::refused([panic]));
            let is_left = !outcome.refused.is_empty();
            total.columns += outcome.columns;
            total.holds_back |= outcome.holds_back;
            total.refused.extend(outcome.refused);
            total.unencodable.extend(outcome.unencodable);
            is_left
        });
        // A job runs only once, so what it could not save is as good as unencodable.
        for job in self.jobs.drain(..) {
            total.unencodable.extend(contain(job).unwrap_or_else(|panic| vec![panic]));
        }
        total
    }
}
