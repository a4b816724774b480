//! Backups of a running server.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use hylith_care::BackupPolicy;
use hylith_protocol::packets::WorldSavingStatus;
use hylith_storage::FrozenFiles;
use hylith_world::Promise;

use crate::Server;

/// When backups are made and how many are kept: `Backup` in `config.json`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BackupSettings {
    /// Whether they are made periodically.
    pub enabled: bool,
    /// The time from one to the next.
    pub interval: Duration,
    /// Where they go, and how many stay. A relative folder is in the server's.
    pub policy: BackupPolicy,
}

impl Server {
    /// Saves everything and then zips the universe. Play and saves go on meanwhile, and the zip has the moment of that
    /// first save. It gives the zip's path, or why there is none.
    pub fn backup(&self) -> Promise<Result<PathBuf, String>> {
        if self.0.is_backing_up.swap(true, SeqCst) {
            return Promise::ready(logged(Err("another backup is still running".into())));
        }
        let (server, (done, zip)) = (self.clone(), Promise::pair());
        self.broadcast(&WorldSavingStatus { is_world_saving: true });
        self.save().then(move |report| {
            let frozen = match report {
                Some(report) if !report.is_committed => {
                    Err(format!("the save before it failed: {}", report.failures.first().map_or("", String::as_str)))
                }
                _ => server.freeze_files().zip(server.universe_dir()).ok_or_else(|| "the server has stopped".into()),
            };
            server.workers().clone().background(move || {
                // A stopping server waits for the freeze, so that lasts until the result is logged.
                let result = match &frozen {
                    Ok((frozen, universe)) => logged(server.zip(universe, frozen)),
                    Err(cause) => logged(Err(cause.clone())),
                };
                drop(frozen);
                server.0.is_backing_up.store(false, SeqCst);
                server.broadcast(&WorldSavingStatus { is_world_saving: false });
                done.resolve(result);
            });
        });
        zip
    }

    /// Gives up the backup that is running, and any later one, so that a stop does not wait for it.
    pub fn cancel_backup(&self) {
        if let Some(universe) = self.0.worlds.universe() {
            universe.journal().cancel_freezes();
        }
        if self.0.is_backing_up.load(SeqCst) {
            tracing::warn!("The backup that was running is cancelled.");
        }
    }

    /// Blocks until a cancelled backup has removed its unfinished zip.
    pub(crate) fn wait_for_backup_cleanup(&self) {
        drop(self.0.zipping.lock());
    }

    fn zip(&self, universe: &Path, frozen: &FrozenFiles) -> Result<PathBuf, String> {
        let _zipping = self.0.zipping.lock();
        if !frozen.is_intact() {
            return Err(hylith_care::BackupError::Cancelled.to_string());
        }
        tracing::info!("Backing up {}.", universe.display());
        let made = hylith_care::create_backup_while(universe, &self.config().backup.policy, &|| frozen.is_intact());
        made.map_err(|error| error.to_string())
    }
}

fn logged(result: Result<PathBuf, String>) -> Result<PathBuf, String> {
    match &result {
        Ok(path) => tracing::info!("Backed up to {}", path.display()),
        Err(error) => tracing::error!("No backup was made: {error}"),
    }
    result
}

pub(crate) async fn run_periodic_backups(server: Server) {
    loop {
        tokio::time::sleep(server.config().backup.interval).await;
        server.backup().await;
    }
}
