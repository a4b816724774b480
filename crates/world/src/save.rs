//! Saving a world, by the clock and on request.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, PoisonError};
use std::time::Instant;

use bevy_ecs::prelude::*;
use hylith_ecs::{Stored, contain};
use parking_lot::Mutex;

use crate::chunks::staging;
use crate::config_writer::ConfigWriter;
use crate::{Chunks, GameClock, TICKS_PER_SECOND, Tick, Workers, WorldHandle, WorldStorage, chunks};

const AUTOSAVE_SECONDS: u32 = 10;
/// The ticks before it at which the encoding of entities begins, and at which it goes over those that have changed.
const STAGING: usize = 9 * TICKS_PER_SECOND as usize;
const CATCHING_UP: usize = TICKS_PER_SECOND as usize;
/// An automatic save writes the time of day only this often, since it is in a file that operators edit.
const CLOCK_SECONDS: u32 = 300;

/// A plugin's share of a save. It runs on the disk's thread, and gives a line for each thing that it could not save.
pub type SaveJob = Box<dyn FnOnce() -> Vec<String> + Send>;

/// A share of a save that can be run again if it has failed.
pub(crate) type Write = Box<dyn FnMut() -> Vec<String> + Send>;
type Hook<Job> = Arc<dyn Fn(&mut World) -> Job + Send + Sync>;
type Done = Box<dyn FnOnce(SaveReport) + Send>;

/// How a save went.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SaveReport {
    /// How many columns were written.
    pub columns: usize,
    /// A line for each thing that was not saved. It stays in memory, and the next save tries again.
    pub failures: Vec<String>,
    /// How many of the failures are components that cannot be encoded. Their last saved value is stored.
    pub unencodable: usize,
}

/// The columns, resources and config changes that a world's last save could not write. It outlives the world.
#[derive(Clone, Default)]
pub struct Unwritten(Arc<std::sync::Mutex<Vec<Write>>>);

/// How a world's latest save went.
#[derive(Resource, Clone, Debug, Default)]
pub struct SaveStatus(Arc<Mutex<Option<(Instant, SaveReport)>>>);

impl SaveStatus {
    /// When the latest save finished, and its report.
    pub fn last(&self) -> Option<(Instant, SaveReport)> {
        self.0.lock().clone()
    }
}

#[derive(Resource)]
pub(crate) struct Saving {
    pub(crate) storage: WorldStorage,
    pub(crate) workers: Workers,
    pub(crate) hooks: Vec<Hook<SaveJob>>,
    pub(crate) resources: Vec<Hook<Write>>,
    /// Only the disk's thread locks it.
    pub(crate) config: Arc<Mutex<ConfigWriter>>,
    /// Each save that is under way holds a clone.
    under_way: Arc<()>,
    /// Who waits for the entities that are being encoded, and who asked after that began.
    requests: Mutex<[Vec<Done>; 2]>,
    unwritten: Unwritten,
}

impl Saving {
    pub(crate) fn new(storage: WorldStorage, workers: Workers) -> Self {
        let config = Arc::new(Mutex::new(ConfigWriter::new(storage.config.clone())));
        let (hooks, resources, under_way, requests, unwritten) = Default::default();
        Self { storage, workers, hooks, resources, config, under_way, requests, unwritten }
    }
}

impl Unwritten {
    /// Tries the writes again, and gives a line for each failure. This blocks. The world must not have been opened since.
    pub fn retry(&self) -> Vec<String> {
        run_writes(&mut self.writes())
    }

    pub(crate) fn of(world: &World) -> Option<Self> {
        Some(world.get_resource::<Saving>()?.unwritten.clone()).filter(|unwritten| !unwritten.writes().is_empty())
    }

    fn writes(&self) -> std::sync::MutexGuard<'_, Vec<Write>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Unwritten {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Unwritten").finish_non_exhaustive()
    }
}

impl SaveReport {
    /// The report of a save that failed as a whole.
    pub fn failure(cause: impl Into<String>) -> Self {
        Self { failures: vec![cause.into()], ..Self::default() }
    }
}

/// Saves all that has changed up to now, and calls `done` from the disk's thread when it is durable.
pub fn save(world: &mut World, done: impl FnOnce(SaveReport) + Send + 'static) {
    let mut waiting: Vec<_> = std::mem::take(&mut *requests(world)).into_iter().flatten().collect();
    waiting.push(Box::new(done));
    staging::end(world);
    start(world, true, waiting);
    staging::begin_encoded(world);
}

/// As [`save`], but many entities are encoded over the coming ticks, so that none of those is long.
pub fn save_gradually(world: &mut World, done: impl FnOnce(SaveReport) + Send + 'static) {
    let is_busy = requests(world).iter().any(|waiting| !waiting.is_empty());
    if is_busy || staging::begin_brisk(world) {
        requests(world)[usize::from(is_busy)].push(Box::new(done));
    } else {
        save(world, done);
    }
}

fn requests(world: &mut World) -> &mut [Vec<Done>; 2] {
    world.resource_mut::<Saving>().into_inner().requests.get_mut()
}

/// Does this tick's share of a requested save, and tells whether there is one.
fn serve_requests(world: &mut World) -> bool {
    match requests(world) {
        [now, next] if now.is_empty() && next.is_empty() => return false,
        [now, next] if now.is_empty() => {
            std::mem::swap(now, next);
            staging::begin_brisk(world);
        }
        _ => {}
    }
    staging::advance(world);
    if staging::is_done(world) {
        let waiting = std::mem::take(&mut requests(world)[0]);
        start(world, true, waiting);
    }
    true
}

pub(crate) fn autosave(world: &mut World) {
    if serve_requests(world) {
        return;
    }
    let tick = *world.resource::<Tick>();
    let period = u64::from(AUTOSAVE_SECONDS * TICKS_PER_SECOND);
    match ((period - tick.number % period) % period) as usize {
        0 => {
            // On a slow disk, saves must not pile up.
            if Arc::strong_count(&world.resource::<Saving>().under_way) == 1 {
                start(world, tick.is_every(CLOCK_SECONDS), Vec::new());
            }
            staging::end(world);
        }
        STAGING => staging::begin(world, STAGING - CATCHING_UP),
        CATCHING_UP => staging::plan(world, CATCHING_UP),
        _ => {}
    }
    staging::advance(world);
}

fn start(world: &mut World, with_clock: bool, waiting: Vec<Done>) {
    let Saving { workers, hooks, resources, config, under_way, unwritten, .. } = world.resource();
    let (workers, hooks, resources) = (workers.clone(), hooks.clone(), resources.clone());
    let (config, under_way, unwritten) = (config.clone(), under_way.clone(), unwritten.clone());
    let (handle, status) = (world.resource::<WorldHandle>().clone(), world.resource::<SaveStatus>().clone());
    let jobs: Vec<_> = hooks.iter().map(|hook| contain(|| hook(world))).collect();
    // Whatever becomes of the entities, the blocks are still saved.
    let mut unsaved = contain(|| chunks::store_all_contents(world)).unwrap_or_else(|panic| vec![panic]);
    let (mut save_columns, columns) = (world.resource_mut::<Chunks>().save_job(), Arc::new(AtomicUsize::new(0)));
    let counted = columns.clone();
    let mut writes: Vec<Write> = vec![Box::new(move || {
        let (count, failures) = save_columns();
        counted.store(count, Relaxed);
        failures
    })];
    for resource in resources {
        contain(|| resource(world)).map_or_else(|panic| unsaved.push(panic), |write| writes.push(write));
    }
    let now = with_clock.then(|| world.resource::<GameClock>().now);
    writes.push(Box::new(move || config.lock().write(now)));
    let unencodable = unencodable(world);
    workers.write(move || {
        let mut failures = run_writes(&mut writes);
        for job in jobs {
            failures.extend(job.and_then(contain).unwrap_or_else(|panic| vec![panic]));
        }
        let mut report = SaveReport { columns: columns.load(Relaxed), failures, unencodable: unencodable.len() };
        report.failures.extend(unsaved.into_iter().chain(unencodable));
        // A world that goes on still has all of it in memory.
        *unwritten.writes() = if handle.is_stopping() { writes } else { Vec::new() };
        drop(under_way);
        let before = status.0.lock().replace((Instant::now(), report.clone()));
        tell(handle.name(), &report, before.is_some_and(|(_, before)| !before.failures.is_empty()));
        waiting.into_iter().for_each(|done| done(report.clone()));
    });
}

/// Runs each write and keeps those that fail.
fn run_writes(writes: &mut Vec<Write>) -> Vec<String> {
    let mut all = Vec::new();
    writes.retain_mut(|write| {
        let failures = contain(write).unwrap_or_else(|panic| vec![panic]);
        all.extend_from_slice(&failures);
        !failures.is_empty()
    });
    all
}

fn unencodable(world: &mut World) -> Vec<String> {
    let mut all = world.query::<&Stored>();
    let failures = all.iter(world).flat_map(Stored::failures);
    failures.map(|(id, cause)| format!("a component {id} was not saved: {cause}")).collect()
}

fn tell(world: &str, report: &SaveReport, was_failing: bool) {
    match &report.failures[..] {
        [] if was_failing => tracing::info!("The world {world:?} is fully saved again."),
        [] => {}
        [only] => tracing::error!("The world {world:?} is not fully saved: {only}"),
        [first, others @ ..] => {
            tracing::error!("The world {world:?} is not fully saved: {first} (and {} more failures)", others.len())
        }
    }
}
