//! The backup of a universe that Hylith is about to write to for the first time.

use std::path::Path;

use hylith_care::{BackupPolicy, FIRST_BACKUP_FOLDER};
use hylith_storage::WorldDir;
use serde_json::json;

use crate::BootError;

/// The file that marks a universe which Hylith has made or has backed up. The first backup lacks it, so a universe that
/// is restored from that is backed up again.
const MARKER: &str = "hylith.json";

/// Whether a universe holds something that Hylith did not make, and has not been served yet.
pub(crate) fn is_due(universe: &Path) -> bool {
    let entries = |folder| std::fs::read_dir(universe.join(folder)).into_iter().flatten().flatten();
    let worlds: Vec<_> = entries("worlds").map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    let is_empty = worlds.is_empty() && entries("players").next().is_none();
    let is_ours = !worlds.is_empty() && worlds.iter().all(|world| has_our_terrain(world));
    !(universe.join(MARKER).exists() || is_empty || is_ours)
}

/// Makes the backup if it is due and wanted, and marks the universe. The caller holds its lock.
pub(crate) fn make(universe: &Path, regular: &BackupPolicy, is_wanted: bool) -> Result<(), BootError> {
    if is_wanted && is_due(universe) {
        tracing::info!("Backing up {} before Hylith first writes to it.", universe.display());
        let mut policy = BackupPolicy::new(regular.dir.join(FIRST_BACKUP_FOLDER));
        policy.settings.clone_from(&regular.settings);
        policy.max_count = usize::MAX;
        let zip = hylith_care::create_backup(universe, &policy).map_err(BootError::FirstBackup)?;
        tracing::info!("Backed up to {}", zip.display());
    }
    let marker = universe.join(MARKER);
    if !marker.exists()
        && let Err(error) = hylith_storage::write_json(marker, &json!({"Version": 1}))
    {
        tracing::warn!("The next start may back the universe up again: {error}");
    }
    Ok(())
}

/// Only Hylith makes such a world, which is how a universe without the marker shows that it is ours. A world of the
/// game's that was given our terrain keeps its own `WorldGen`.
fn has_our_terrain(world: &Path) -> bool {
    let ours = hylith_world::new_world_config(0);
    WorldDir::open(world).is_ok_and(|dir| {
        dir.config().world_gen() == ours.world_gen()
            && ours.plugin().keys().all(|key| dir.config().plugin().contains_key(key))
    })
}
