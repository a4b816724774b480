//! Saving a world, by the clock and on request.

use std::sync::Arc;
use std::time::Instant;

use bevy_ecs::prelude::*;
use jiff::Timestamp;
use parking_lot::Mutex;

use crate::chunks::staging;
use crate::{
    Chunks, ConfigStore, GameClock, StoreError, TICKS_PER_SECOND, Tick, Workers, WorldHandle, WorldStorage, chunks,
};

const AUTOSAVE_SECONDS: u32 = 10;
/// The ticks before it at which the encoding of entities begins, and at which it goes over those that have changed.
const STAGING: usize = 9 * TICKS_PER_SECOND as usize;
const CATCHING_UP: usize = TICKS_PER_SECOND as usize;
/// An automatic save writes the time of day only this often, since it is in a file that operators edit.
const CLOCK_SECONDS: u32 = 300;

/// A plugin's share of a save. It runs on the disk's thread, and gives a line for each thing that it could not save.
pub type SaveJob = Box<dyn FnOnce() -> Vec<String> + Send>;

pub(crate) type SaveHook = Arc<dyn Fn(&mut World) -> SaveJob + Send + Sync>;

/// How a save went.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SaveReport {
    /// How many columns were written.
    pub columns: usize,
    /// A line for each thing that was not saved. It stays in memory, and the next save tries again.
    pub failures: Vec<String>,
}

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
    pub(crate) hooks: Vec<SaveHook>,
    /// Each save that is under way holds a clone.
    pub(crate) under_way: Arc<()>,
}

impl SaveReport {
    /// The report of a save that failed as a whole.
    pub fn failure(cause: impl Into<String>) -> Self {
        Self { columns: 0, failures: vec![cause.into()] }
    }
}

/// Saves all that has changed up to now, and calls `done` from the disk's thread when it is durable.
pub fn save(world: &mut World, done: impl FnOnce(SaveReport) + Send + 'static) {
    staging::end(world);
    start(world, true, done);
    staging::begin_encoded(world);
}

pub(crate) fn autosave(world: &mut World) {
    let tick = *world.resource::<Tick>();
    let period = u64::from(AUTOSAVE_SECONDS * TICKS_PER_SECOND);
    match ((period - tick.number % period) % period) as usize {
        0 => {
            // On a slow disk, saves must not pile up.
            if Arc::strong_count(&world.resource::<Saving>().under_way) == 1 {
                start(world, tick.is_every(CLOCK_SECONDS), |_| {});
            }
            staging::end(world);
        }
        STAGING => staging::begin(world, STAGING - CATCHING_UP),
        CATCHING_UP => staging::plan(world, CATCHING_UP),
        _ => {}
    }
    staging::advance(world);
}

fn start(world: &mut World, with_clock: bool, done: impl FnOnce(SaveReport) + Send + 'static) {
    let Saving { storage, workers, hooks, under_way } = world.resource();
    let (config, workers, hooks, under_way) =
        (storage.config.clone(), workers.clone(), hooks.clone(), under_way.clone());
    let (handle, status) = (world.resource::<WorldHandle>().clone(), world.resource::<SaveStatus>().clone());
    let mut jobs: Vec<_> = hooks.iter().map(|hook| hylith_ecs::contain(|| hook(world))).collect();
    if with_clock {
        let now = world.resource::<GameClock>().now;
        let failure = |error| format!("the time of day was not saved: {error}");
        jobs.push(Ok(Box::new(move || save_clock(&*config, now).err().map(failure).into_iter().collect())));
    }
    // Whatever becomes of the entities, the blocks are still saved.
    let unsaved_entities = hylith_ecs::contain(|| chunks::store_all_contents(world));
    jobs.push(unsaved_entities.map(|failures| Box::new(move || failures) as SaveJob));
    let columns = world.resource_mut::<Chunks>().save_job();
    workers.write(move || {
        let (columns, mut failures) = hylith_ecs::contain(columns).unwrap_or_else(|panic| (0, vec![panic]));
        for job in jobs {
            failures.extend(job.and_then(hylith_ecs::contain).unwrap_or_else(|panic| vec![panic]));
        }
        if let [first, others @ ..] = &failures[..] {
            tracing::error!(
                "The world {:?} is not fully saved: {first} (and {} more failures)",
                handle.name(),
                others.len()
            );
        }
        drop(under_way);
        let report = SaveReport { columns, failures };
        *status.0.lock() = Some((Instant::now(), report.clone()));
        done(report);
    });
}

/// Reads the config afresh, so that what the operator has changed in it since the boot is kept.
fn save_clock(store: &dyn ConfigStore, now: Timestamp) -> Result<(), StoreError> {
    let mut config = store.load()?;
    if config.game_time() == now {
        return Ok(());
    }
    config.set_game_time(now);
    store.save(&config)
}
