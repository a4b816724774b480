//! How saves have gone.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bevy_ecs::prelude::*;
use parking_lot::Mutex;

/// A save that takes longer than this is late: the next one is due.
const LATE_AFTER: Duration = Duration::from_secs(10);

/// How a save went.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SaveReport {
    /// How many columns were written.
    pub columns: usize,
    /// A line for each thing that was not saved, or that the game's files lack. The next save tries again.
    pub failures: Vec<String>,
    /// Whether the save survives a crash, apart from its failures. If not, the one before it does.
    pub is_committed: bool,
}

/// How the server's saves are going. Each world has this as a resource.
#[derive(Resource, Clone, Debug, Default)]
pub struct SaveStatus(Arc<Mutex<Times>>);

#[derive(Debug, Default)]
struct Times {
    /// When the save that is under way began.
    begun: Option<Instant>,
    last: Option<(Instant, SaveReport)>,
    last_commit: Option<Instant>,
}

/// How one share of a save went.
#[derive(Default)]
pub(crate) struct Outcome {
    pub(crate) columns: usize,
    /// A line for each thing that a store has refused, and may take at another try.
    pub(crate) refused: Vec<String>,
    /// A line for each thing that has no saved form, so that another try would not help.
    pub(crate) unencodable: Vec<String>,
    /// Something that may hold items was refused, so the rest of the save must not be committed without it.
    pub(crate) holds_back: bool,
}

impl SaveReport {
    /// The report of a save that failed as a whole.
    pub fn failure(cause: impl Into<String>) -> Self {
        Self { failures: vec![cause.into()], ..Self::default() }
    }
}

impl SaveStatus {
    /// When the latest save finished, and its report.
    pub fn last(&self) -> Option<(Instant, SaveReport)> {
        self.0.lock().last.clone()
    }

    /// When the save that a crash would go back to was committed, if this run has made one.
    pub fn last_commit(&self) -> Option<Instant> {
        self.0.lock().last_commit
    }

    /// By how much the save that is under way has overrun the ten seconds between two saves. It is zero if none has.
    pub fn lateness(&self) -> Duration {
        self.0.lock().begun.map_or(Duration::ZERO, |begun| begun.elapsed().saturating_sub(LATE_AFTER))
    }

    pub(super) fn begin(&self) {
        self.0.lock().begun = Some(Instant::now());
    }

    pub(super) fn finish(&self, report: &SaveReport) {
        let (mut times, now) = (self.0.lock(), Instant::now());
        times.begun = None;
        times.last = Some((now, report.clone()));
        if report.is_committed {
            times.last_commit = Some(now);
        }
    }
}

impl Outcome {
    pub(crate) fn refused(lines: impl IntoIterator<Item = String>) -> Self {
        Self { refused: lines.into_iter().collect(), ..Self::default() }
    }

    pub(crate) fn unencodable(line: String) -> Self {
        Self { unencodable: vec![line], ..Self::default() }
    }
}
