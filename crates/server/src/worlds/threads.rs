//! Runs each world on a thread of its own, or in tests on the caller's thread.

use std::time::Duration;

use hylith_world::Simulation;

use super::{Worlds, WorldsError};
use crate::Server;

impl Server {
    /// Gives each world a thread, now and from now on.
    pub(crate) fn start_threads(&self, worlds: Vec<Simulation>) -> Result<(), WorldsError> {
        self.0.worlds.state.lock().threaded = true;
        worlds.into_iter().chain(self.0.worlds.take_unthreaded()).try_for_each(|world| self.start(world))
    }

    /// Ticks the worlds that have no thread, and ends those that are stopping.
    pub(crate) fn tick_unthreaded(&self, worlds: &mut Vec<Simulation>, elapsed: Duration) {
        worlds.extend(self.0.worlds.take_unthreaded());
        worlds.iter_mut().for_each(|world| world.tick(elapsed));
        for world in worlds.extract_if(.., |world| world.handle().is_stopping()) {
            let handle = world.handle().clone();
            self.ended(handle.name(), world.finish());
        }
        worlds.extend(self.0.worlds.take_unthreaded());
    }

    pub(super) fn start(&self, world: Simulation) -> Result<(), WorldsError> {
        let mut state = self.0.worlds.state.lock();
        // No caller ticks worlds once the server stops, so a world that opens that late needs a thread to end on.
        if !state.threaded && !self.is_stopping() {
            state.unthreaded.push(world);
            return Ok(());
        }
        drop(state);
        let (server, name) = (self.clone(), world.handle().name().to_owned());
        world.spawn(move |ending| server.ended(&name, ending)).map_err(WorldsError::Thread)
    }
}

impl Worlds {
    pub(crate) fn is_threaded(&self) -> bool {
        self.state.lock().threaded
    }

    pub(crate) fn take_unthreaded(&self) -> Vec<Simulation> {
        std::mem::take(&mut self.state.lock().unthreaded)
    }
}
