//! The end of a world: removed, dead, or stopped with the server.

use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use hylith_storage::UniverseDir;
use hylith_world::{Ending, Promise, SaveReport};
use uuid::Uuid;

use super::open::existing;
use super::{Slot, WorldsError};
use crate::Server;

/// How often the default world is opened again after it has died, before the server stops.
const MAX_RESTARTS: u32 = 3;
/// The time between two tries to save a default world that has died.
const RETRY_INTERVAL: Duration = Duration::from_secs(10);

impl Server {
    /// Moves a world's players to the default world, saves it and closes it. Its files stay, unless its config has
    /// `DeleteOnRemove`. What cannot be written stays in memory, and each later save tries again.
    pub fn remove_world(&self, name: &str) -> Result<Promise<SaveReport>, WorldsError> {
        let (key, mut state) = (name.to_lowercase(), self.0.worlds.state.lock());
        let slot = state
            .open
            .get_mut(&key)
            .filter(|slot| slot.handle.is_some())
            .ok_or_else(|| WorldsError::NotFound(name.into()))?;
        if key == self.config().default_world.to_lowercase() {
            return Err(WorldsError::IsDefault);
        }
        slot.removed = true;
        Ok(slot.stop())
    }

    /// Closes a world once its last snapshot has been through a save.
    pub(super) fn ended(&self, name: &str, Ending { saved, failure, delete_on_remove, .. }: Ending) {
        let (server, name) = (self.clone(), name.to_owned());
        saved.then(move |report| {
            let report = report.unwrap_or_else(|| SaveReport::failure("a world stopped before it could save"));
            // Deleting waits for a backup, and opening reads files. Neither may hold up the next save.
            server.workers().clone().background(move || server.close(&name, &report, failure, delete_on_remove));
        });
    }

    fn close(&self, name: &str, report: &SaveReport, failure: Option<String>, delete_on_remove: bool) {
        let (key, worlds) = (name.to_lowercase(), &self.0.worlds.state);
        let is_removed = worlds.lock().open.get(&key).is_some_and(|slot| slot.removed);
        match self.0.worlds.universe() {
            Some(universe) if delete_on_remove && is_removed => delete(&universe, name),
            // The last save looks for deleted files in each world that is still locked.
            Some(universe) if !self.0.saver.has_unwritten(name) && !self.is_stopping() => {
                universe.journal().close_world(name)
            }
            _ => {}
        }
        let slot = worlds.lock().open.remove(&key);
        if let Some(cause) = &failure {
            tracing::error!("The world {name:?} has died, after saving what it could: {cause}");
        }
        if key == self.config().default_world.to_lowercase() && !self.is_stopping() {
            worlds.lock().default_failure = Some(failure.unwrap_or_else(|| "a plugin stopped it".into()));
            if self.0.saver.has_unwritten(name) {
                tracing::error!("The default world opens again once its last save has been written.");
            }
            self.restart_default_world_if_saved();
        }
        for waiter in slot.into_iter().flat_map(|slot| slot.waiting) {
            waiter.resolve(report.clone());
        }
    }

    /// Opens a default world that has died again, unless it would then miss what it could not write.
    pub(super) fn restart_default_world_if_saved(&self) {
        let name = self.config().default_world.clone();
        if self.is_stopping() || self.0.saver.has_unwritten(&name) {
            return;
        }
        let mut state = self.0.worlds.state.lock();
        let Some(cause) = state.default_failure.take() else { return };
        state.restarts += 1;
        let (server, may_restart) = (self.clone(), state.restarts <= MAX_RESTARTS);
        drop(state);
        self.workers().background(move || {
            if !may_restart || server.open(&name, existing).inspect_err(|error| tracing::error!("{error}")).is_err() {
                server.0.worlds.state.lock().failures.push(format!("the default world cannot go on: {cause}"));
                server.stop();
            }
        });
    }

    /// Stops every world. The promise resolves when each has ended and been through a save.
    pub(crate) fn stop_worlds(&self) -> Promise<()> {
        self.0.saver.begin_stop();
        let reports: Vec<_> = self.0.worlds.state.lock().open.values_mut().map(Slot::stop).collect();
        let (done, all_ended) = Promise::pair();
        // Each world holds a reference to the resolver, and whoever releases the last one resolves the promise.
        let release = |done| Arc::into_inner(done).map(|done: hylith_world::Resolver<()>| done.resolve(()));
        let done = Arc::new(done);
        for report in reports {
            let done = done.clone();
            report.then(move |_| _ = release(done));
        }
        release(done);
        all_ended
    }

    /// Gives up the universe's lock.
    pub(crate) fn close_universe(&self) {
        drop(self.0.worlds.take_unthreaded());
        self.0.saver.close();
        let universe = self.0.worlds.state.lock().universe.take();
        drop(universe);
    }
}

impl Slot {
    fn stop(&mut self) -> Promise<SaveReport> {
        let (done, report) = Promise::pair();
        self.waiting.push(done);
        if let Some(handle) = &self.handle {
            handle.stop();
        }
        report
    }
}

/// Saves now and then while the default world waits for a save before it can open again. It is worlds that ask for the
/// periodic saves, and no other may be open.
pub(crate) async fn retry_save_of_failed_default_world(server: Server) {
    loop {
        tokio::time::sleep(RETRY_INTERVAL).await;
        let is_waiting = server.0.worlds.state.lock().default_failure.is_some();
        if is_waiting {
            server.save().await;
        }
    }
}

/// Deletes a world's folder, once no backup is reading it. It is first moved away in one step, so that no half of it is
/// ever opened. This blocks.
pub(crate) fn delete(universe: &UniverseDir, name: &str) {
    let (bin, folder) = (universe.path().join("worlds-deleted"), universe.path().join("worlds").join(name));
    let moved = bin.join(Uuid::new_v4().to_string());
    let delete = || -> io::Result<()> {
        universe.journal().forget_world(name)?;
        fs::create_dir_all(&bin)?;
        universe.journal().when_unfrozen(|| fs::rename(folder, &moved))?;
        fs::remove_dir_all(&moved)
    };
    match delete() {
        Ok(()) => tracing::info!("The world {name:?} is deleted, as its config asks."),
        Err(error) => tracing::error!("The world {name:?} cannot be deleted: {error}"),
    }
}
