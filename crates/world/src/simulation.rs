//! A world that can be ticked, by its own thread or by hand.

use std::time::{Duration, Instant};
use std::{io, thread};

use bevy_ecs::prelude::*;
use hylith_ecs::{RunMode, Store, contain};

use crate::{Chunks, Promise, SaveReport, TICK, Tick, WorldHandle, WorldStopping, save};

/// For how many ticks a stopping world waits for columns that an edit or a new entity needs.
const FINAL_TICKS: usize = 90;

/// A world with its systems. It has no clock of its own: time passes only in [`Simulation::tick`].
pub struct Simulation {
    pub(crate) world: World,
    pub(crate) handle: WorldHandle,
    pub(crate) failure: Option<String>,
}

/// How a world ended.
#[non_exhaustive]
pub struct Ending {
    /// The report of the save that has its last snapshot. That save may wait for other worlds to tick.
    pub saved: Promise<SaveReport>,
    /// What went wrong, if it died.
    pub failure: Option<String>,
    /// Whether its config asks for its folder to be deleted when it is removed.
    pub delete_on_remove: bool,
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
        let started = Instant::now();
        let outcome = contain(|| {
            let mut tick = self.world.resource_mut::<Tick>();
            (tick.number, tick.elapsed) = (tick.number + 1, elapsed);
            hylith_ecs::run_systems(&mut self.world, elapsed).map_err(|fatal| fatal.to_string())
        });
        self.handle.ticks.note(elapsed, started.elapsed());
        if let Err(cause) = outcome.flatten() {
            self.failure.get_or_insert(cause);
            self.handle.stop();
        }
    }

    /// Runs the queued tasks, raises [`WorldStopping`], and hands in a last snapshot to be saved.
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
        let saved = contain(|| save::leave(&mut self.world))
            .and_then(|saved| saved.ok_or_else(|| "a plugin has removed what it needs for saving".into()))
            .unwrap_or_else(|cause| {
                Promise::ready(SaveReport::failure(format!(
                    "the world {:?} was not saved: {cause}",
                    self.handle.name()
                )))
            });
        let settings = self.world.get_resource::<crate::WorldSettings>();
        let delete_on_remove = settings.is_some_and(|settings| settings.switches.delete_on_remove);
        Ending { saved, failure: self.failure, delete_on_remove }
    }

    /// Ticks on a new thread until the handle is stopped, finishes, and calls `ended`.
    pub fn spawn(mut self, ended: impl FnOnce(Ending) + Send + 'static) -> io::Result<()> {
        let thread = thread::Builder::new().name(format!("world {}", self.handle.name()));
        let run = move || {
            let (mut last, mut due) = (Instant::now(), Instant::now());
            while !self.handle.is_stopping() {
                let now = Instant::now();
                self.tick(now - std::mem::replace(&mut last, now));
                if let Some(mut tick) = self.world.get_resource_mut::<Tick>() {
                    tick.busy = now.elapsed();
                }
                due = next_due(due, Instant::now());
                thread::sleep(due.saturating_duration_since(Instant::now()));
            }
            let failed = |panic| Ending {
                saved: Promise::ready(SaveReport::failure(panic)),
                failure: None,
                delete_on_remove: false,
            };
            ended(contain(|| self.finish()).unwrap_or_else(failed));
        };
        thread.spawn(run).map(drop)
    }
}

/// When the tick after the one that was `due` starts. A slightly late tick does not shift the schedule. Ticks
/// that were missed entirely are not made up.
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
