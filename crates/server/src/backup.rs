//! Backups of a running server.

use std::path::PathBuf;
use std::time::Duration;

use hylith_care::BackupPolicy;
use hylith_world::Promise;

use crate::Server;

/// When backups are made and how many are kept: `Backup` in `config.json`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BackupSettings {
    /// Whether they are made by the clock.
    pub enabled: bool,
    /// The time from one to the next.
    pub interval: Duration,
    /// Where they go, and how many stay. A relative folder is in the server's.
    pub policy: BackupPolicy,
}

impl Server {
    /// Saves every world and then zips the universe. Play goes on, and further saves wait until the zip is complete.
    /// It gives the zip's path, or why there is none.
    pub fn backup(&self) -> Promise<Result<PathBuf, String>> {
        let (server, (done, zip)) = (self.clone(), Promise::pair());
        let status = |server: &Server, is_world_saving| {
            server.broadcast(&hylith_protocol::packets::WorldSavingStatus { is_world_saving })
        };
        status(self, true);
        self.save().then(move |report| {
            // A component that cannot be encoded may stay so for long, and must not stop all backups.
            let report = report.filter(|report| report.failures.len() > report.unencodable);
            // Every save runs on this one thread, so no file changes under the zip.
            server.workers().clone().write(move || {
                let result =
                    match (report.and_then(|report| report.failures.into_iter().next()), server.0.worlds.universe()) {
                        (Some(failure), _) => Err(format!("the save before it failed: {failure}")),
                        (None, None) => Err("the server has stopped".into()),
                        (None, Some(universe)) => {
                            hylith_care::create_backup(universe.path(), &server.config().backup.policy)
                                .map_err(|error| error.to_string())
                        }
                    };
                match &result {
                    Ok(path) => tracing::info!("Backed up to {}", path.display()),
                    Err(error) => tracing::error!("No backup was made: {error}"),
                }
                status(&server, false);
                done.resolve(result);
            });
        });
        zip
    }
}

pub(crate) async fn by_the_clock(server: Server) {
    loop {
        tokio::time::sleep(server.config().backup.interval).await;
        server.backup().await;
    }
}
