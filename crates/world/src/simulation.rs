//! A world that can be ticked, by its own thread or by hand.

use std::time::{Duration, Instant};
use std::{io, thread};

use bevy_ecs::prelude::*;
use hylith_ecs::{RunMode, Store, contain};

use crate::{Chunks, Promise, SaveReport, TICK, Tick, Unwritten, WorldHandle, WorldStopping, chunks, save};

/// How often the last save is tried before its failures are final.
const FINAL_SAVE_ATTEMPTS: usize = 3;
/// For how many ticks a stopping world waits for columns that an edit or a new entity needs.
const FINAL_TICKS: usize = 90;

/// A world with its systems. It has no clock of its own: time passes only in [`Simulation::tick`].
pub struct Simulation {
    pub(crate) world: World,
    pub(crate) handle: WorldHandle,
    pub(crate) failure: Option<String>,
}

/// How a world ended.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Ending {
    /// Its last save.
    pub report: SaveReport,
    /// What went wrong, if it died.
    pub failure: Option<String>,
    /// Whether its config asks for its folder to be deleted when it is removed.
    pub delete_on_remove: bool,
    /// What its last save could not write, to be tried again.
    pub unwritten: Option<Unwritten>,
}

impl Simulation {
    /// The way to reach this world from other threads.
    pub fn handle(&self) -> &WorldHandle {
        &self.handle
    }

    /// The entities and resources.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Runs every system once, as if `elapsed` had passed since the tick before. A world that cannot go on marks its
    /// handle as stopping, and should then be [finished](Simulation::finish).
    pub fn tick(&mut self, elapsed: Duration) {
        let outcome = contain(|| {
            let mut tick = self.world.resource_mut::<Tick>();
            (tick.number, tick.elapsed) = (tick.number + 1, elapsed);
            hylith_ecs::run_systems(&mut self.world, elapsed).map_err(|fatal| fatal.to_string())
        });
        if let Err(cause) = outcome.flatten() {
            self.failure.get_or_insert(cause);
            self.handle.stop();
        }
    }

    /// Runs the queued tasks, raises [`WorldStopping`], saves everything that it can, and waits for that.
    pub fn finish(mut self) -> Ending {
        self.handle.stop();
        self.world.insert_resource(RunMode::Stopped);
        for _ in 0..FINAL_TICKS {
            self.tick(Duration::ZERO);
            if self.failure.is_some() || !self.world.get_resource::<Chunks>().is_some_and(Chunks::is_anyone_waiting) {
                break;
            }
            thread::sleep(TICK);
        }
        _ = contain(|| self.world.raise(WorldStopping { failure: self.failure.clone() }));
        let mut report = self.save_and_wait();
        for _ in 1..FINAL_SAVE_ATTEMPTS {
            if !report.failures.is_empty() {
                // What has been written must not be written, and so fail, again.
                _ = contain(|| chunks::collect(&mut self.world));
                let written = report.columns;
                report = self.save_and_wait();
                report.columns += written;
            }
        }
        let settings = self.world.get_resource::<crate::WorldSettings>();
        Ending {
            report,
            failure: self.failure,
            unwritten: Unwritten::of(&self.world),
            delete_on_remove: settings.is_some_and(|settings| settings.switches.delete_on_remove),
        }
    }

    /// Ticks on a new thread until the handle is stopped, finishes, and calls `ended`.
    pub fn spawn(mut self, ended: impl FnOnce(Ending) + Send + 'static) -> io::Result<()> {
        let thread = thread::Builder::new().name(format!("world {}", self.handle.name()));
        let run = move || {
            let (mut last, mut due) = (Instant::now(), Instant::now());
            while !self.handle.is_stopping() {
                let now = Instant::now();
                self.tick(now - std::mem::replace(&mut last, now));
                self.world.get_resource_mut::<Tick>().into_iter().for_each(|mut tick| tick.busy = now.elapsed());
                due = next_due(due, Instant::now());
                thread::sleep(due.saturating_duration_since(Instant::now()));
            }
            ended(
                contain(|| self.finish())
                    .unwrap_or_else(|panic| Ending { report: SaveReport::failure(panic), ..Ending::default() }),
            );
        };
        thread.spawn(run).map(drop)
    }

    fn save_and_wait(&mut self) -> SaveReport {
        let (done, report) = Promise::pair();
        let started = contain(|| save(&mut self.world, move |report| done.resolve(report)));
        report
            .wait()
            .unwrap_or_else(|| SaveReport::failure(started.err().unwrap_or_else(|| "the save did not finish".into())))
    }
}

/// When the tick after the one that was `due` starts. One that is merely late keeps the beat; missed ones are not made up.
fn next_due(due: Instant, now: Instant) -> Instant {
    if now < due + 2 * TICK { due + TICK } else { now }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_tick_keeps_the_beat_and_missed_ones_are_dropped() {
        let due = Instant::now();
        let wait_after = |took| next_due(due, due + took) - due;
        assert_eq!([TICK / 2, TICK * 3 / 2, TICK * 10].map(wait_after), [TICK, TICK, TICK * 10]);
    }
}
