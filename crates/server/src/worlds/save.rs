//! Saving the universe, on request and for the last time.

use std::sync::Arc;

use hylith_storage::FrozenFiles;
use hylith_world::{Promise, SaveKind, SaveReport, SaveStage, SaveStatus};

use crate::Server;

impl Server {
    /// Saves every world and player as one moment, and gives the report once all of it is on disk.
    pub fn save(&self) -> Promise<SaveReport> {
        self.0.saver.save(SaveKind::Full)
    }

    /// As [`Server::save`], but cheap enough to ask for often. It has all that anything holds, but maybe not where
    /// entities have moved to, and the game's files are written only by the next other save.
    pub fn save_quickly(&self) -> Promise<SaveReport> {
        self.0.saver.save(SaveKind::Quick)
    }

    /// How saves are going.
    pub fn save_status(&self) -> &SaveStatus {
        self.0.saver.status()
    }

    /// Keeps the chunks, resources and players in the universe's folder as they are until the result is dropped, so that
    /// they can be copied. Saves go on, into the journal. This blocks, and gives `None` once the server has stopped.
    pub fn freeze_files(&self) -> Option<FrozenFiles> {
        Some(self.0.worlds.universe()?.journal().freeze_files())
    }

    /// Gives the saver the hooks of the plugins and the server's own.
    pub(crate) fn connect_saver(&self) {
        for (index, (stage, _)) in self.0.registrations.save_hooks.iter().enumerate() {
            self.add_save_hook(*stage, move |server| server.0.registrations.save_hooks[index].1(server));
        }
        self.add_save_hook(SaveStage::Finished, |server| {
            server.restart_default_world_if_saved();
            server.write_pending_files()
        });
    }

    /// The server owns the saver, so a hook must not keep the server alive.
    fn add_save_hook(&self, stage: SaveStage, hook: impl Fn(&Self) -> Vec<String> + Send + Sync + 'static) {
        let shared = Arc::downgrade(&self.0);
        self.0
            .saver
            .add_hook(stage, move || shared.upgrade().map_or_else(Vec::new, |shared| hook(&Self(shared, None))));
    }

    /// Saves once more after the worlds have ended, and leaves the folder in the game's own form. This blocks.
    pub(crate) fn save_for_the_last_time(&self) -> SaveReport {
        if let Some(universe) = self.0.worlds.universe()
            && universe.journal().is_frozen()
        {
            tracing::info!(
                "The last save is in the journal. Waiting for the backup, before the game's files are written."
            );
            universe.journal().when_unfrozen(|| ());
        }
        let report = self.0.saver.save(SaveKind::Last).wait();
        let mut report = report.unwrap_or_else(|| SaveReport::failure("the last save did not finish"));
        let mut state = self.0.worlds.state.lock();
        report.failures.append(&mut state.failures);
        state.has_made_last_save = true;
        report
    }
}
