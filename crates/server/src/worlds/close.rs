//! The end of a world: removed, dead, or stopped with the server.

use std::fs;
use std::path::Path;

use hylith_world::{Ending, Promise, SaveReport, WorldHandle};
use uuid::Uuid;

use super::open::existing;
use super::save::sum;
use super::{Slot, Worlds, WorldsError};
use crate::Server;

/// How often the default world is opened again after it has died, before the server stops.
const MAX_REVIVALS: u32 = 3;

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

    pub(super) fn ended(&self, name: &str, Ending { report, failure, delete_on_remove, unwritten, .. }: Ending) {
        let (key, worlds) = (name.to_lowercase(), &self.0.worlds.state);
        let is_default = key == self.config().default_world.to_lowercase();
        if delete_on_remove && worlds.lock().open.get(&key).is_some_and(|slot| slot.removed) {
            self.delete_between_backups(name);
        } else if !is_default {
            worlds.lock().unwritten.extend(unwritten.map(|unwritten| (key.clone(), unwritten)));
        }
        let slot = worlds.lock().open.remove(&key);
        if let Some(cause) = &failure {
            tracing::error!("The world {name:?} has died, after saving what it could: {cause}");
        }
        if is_default && !self.is_stopping() {
            self.revive(name, failure.unwrap_or_else(|| "a plugin stopped it".into()));
        }
        slot.into_iter().flat_map(|slot| slot.waiting).for_each(|waiter| waiter.resolve(report.clone()));
    }

    /// Deletes on the disk's thread, since a backup that is being written there fails if its files go. This blocks.
    fn delete_between_backups(&self, name: &str) {
        let Some(universe) = self.0.worlds.universe() else { return };
        let (path, name, (done, deleted)) = (universe.path().to_owned(), name.to_owned(), Promise::pair());
        self.workers().write(move || {
            delete(&path, &name);
            done.resolve(());
        });
        deleted.wait();
    }

    fn revive(&self, name: &str, cause: String) {
        let revivals = {
            let mut state = self.0.worlds.state.lock();
            state.revivals += 1;
            state.revivals
        };
        if revivals > MAX_REVIVALS || self.open(name, existing).inspect_err(|error| tracing::error!("{error}")).is_err()
        {
            self.0.worlds.state.lock().failures.push(format!("the default world cannot go on: {cause}"));
            self.stop();
        }
    }
}

impl Worlds {
    /// Stops every world, and gives the sum of their last saves.
    pub(crate) fn stop_all(&self) -> Promise<SaveReport> {
        let mut state = self.state.lock();
        let mut reports: Vec<_> = state.open.values_mut().map(Slot::stop).collect();
        for failure in std::mem::take(&mut state.failures) {
            let (done, report) = Promise::pair();
            done.resolve(SaveReport::failure(failure));
            reports.push(report);
        }
        drop(state);
        sum(reports)
    }

    /// Gives up the universe's lock.
    pub(crate) fn close(&self) {
        drop(self.unpark());
        // Like a world, it may hold a handle to the server.
        let unwritten = std::mem::take(&mut self.state.lock().unwritten);
        drop(unwritten);
        self.state.lock().universe = None;
    }
}

impl Slot {
    fn stop(&mut self) -> Promise<SaveReport> {
        let (done, report) = Promise::pair();
        self.waiting.push(done);
        self.handle.iter().for_each(WorldHandle::stop);
        report
    }
}

/// Deletes a world's folder. It is first moved away in one step, so that no half of it is ever opened.
pub(crate) fn delete(universe: &Path, name: &str) {
    let (bin, folder) = (universe.join("worlds-deleted"), universe.join("worlds").join(name));
    let moved = bin.join(Uuid::new_v4().to_string());
    match fs::create_dir_all(&bin).and_then(|()| fs::rename(folder, &moved)).and_then(|()| fs::remove_dir_all(&moved)) {
        Ok(()) => tracing::info!("The world {name:?} is deleted, as its config asks."),
        Err(error) => tracing::error!("The world {name:?} cannot be deleted: {error}"),
    }
}
