//! A world that can be ticked, by its own thread or by hand.

use std::io;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use bevy_ecs::prelude::*;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use hylith_ecs::Runner;

use crate::{SaveReport, TICK, Tick, WorldHandle, save};

/// How often the last save is tried before its failures are final.
const FINAL_SAVE_ATTEMPTS: usize = 3;

/// A world with its systems. It has no clock of its own: time passes only in [`Simulation::tick`].
pub struct Simulation {
    pub(crate) world: World,
    pub(crate) runner: Runner,
}

/// A world that is ticking on its own thread. Dropping this stops the world too, but does not wait for its last save.
pub struct WorldThread {
    stop: Sender<()>,
    thread: JoinHandle<SaveReport>,
}

impl Simulation {
    /// The way to reach this world from other threads.
    pub fn handle(&self) -> &WorldHandle {
        self.world.resource()
    }

    /// The entities and resources.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Runs every system once, as if `elapsed` had passed since the tick before.
    pub fn tick(&mut self, elapsed: Duration) {
        let mut tick = self.world.resource_mut::<Tick>();
        (tick.number, tick.elapsed) = (tick.number + 1, elapsed);
        self.runner.run(&mut self.world);
    }

    /// Runs one more tick, so that queued tasks and departures are seen, then saves everything and waits for that.
    pub fn finish(mut self) -> SaveReport {
        self.tick(Duration::ZERO);
        let mut report = self.save_and_wait();
        for _ in 1..FINAL_SAVE_ATTEMPTS {
            if !report.failures.is_empty() {
                report = self.save_and_wait();
            }
        }
        report
    }

    /// Starts ticking on a new thread.
    pub fn spawn(self) -> io::Result<WorldThread> {
        let (stop, stopped) = crossbeam_channel::bounded(0);
        let name = format!("world {}", self.handle().name());
        Ok(WorldThread { stop, thread: thread::Builder::new().name(name).spawn(move || self.run(&stopped))? })
    }

    fn run(mut self, stopped: &Receiver<()>) -> SaveReport {
        let (mut last, mut due) = (Instant::now(), Instant::now());
        while stopped.recv_deadline(due) == Err(RecvTimeoutError::Timeout) {
            let now = Instant::now();
            self.tick(now - std::mem::replace(&mut last, now));
            // Missed ticks are not made up.
            due = (due + TICK).max(Instant::now());
        }
        self.finish()
    }

    fn save_and_wait(&mut self) -> SaveReport {
        let (done, report) = crossbeam_channel::bounded(1);
        save(&mut self.world, move |report| _ = done.send(report));
        report.recv().unwrap_or_else(|_| SaveReport::failure("the save did not finish"))
    }
}

impl WorldThread {
    /// Stops the world, and waits for its last save.
    pub fn stop(self) -> SaveReport {
        drop(self.stop);
        self.thread.join().unwrap_or_else(|_| SaveReport::failure("the world's thread died before it could save"))
    }
}
