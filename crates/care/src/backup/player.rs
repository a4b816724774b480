//! Restores one player from a backup, and leaves the rest of the universe as it is.

use std::path::{Path, PathBuf};

use hylith_storage::{PlayerDocument, UniverseDir, read_player};
use uuid::Uuid;

use super::archive::{Archive, Entry};
use super::{BackupError, io_error};
use crate::files;

/// What [`restore_player`] did.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RestoredPlayer {
    /// The player.
    pub uuid: Uuid,
    /// The copy of their former file, if they had one.
    pub set_aside: Option<PathBuf>,
}

/// Replaces one player's file by the backup's. `player` is a UUID, or a name in any letter case. It locks the universe.
///
/// The former file is first copied to `<uuid>.json.before-restore-<time>`.
pub fn restore_player(zip: &Path, universe: &Path, player: &str) -> Result<RestoredPlayer, BackupError> {
    if !universe.join("worlds").is_dir() {
        return Err(BackupError::NoUniverse { path: universe.to_owned() });
    }
    let locked = UniverseDir::open(universe)?;
    let (uuid, document) = find_player(&mut Archive::open(zip)?, player.trim())?;

    let players = universe.join("players");
    let file = players.join(format!("{uuid}.json"));
    let mut set_aside = None;
    if file.exists() {
        let copy = files::unused_path(&players, format!("{uuid}.json.before-restore-"));
        hylith_storage::copy_file(&file, &copy).map_err(io_error("write", &copy))?;
        set_aside = Some(copy);
    }
    // Saving through the journal also replaces any value that it still holds for this player.
    locked.journal().players().save(uuid, &document)?;
    Ok(RestoredPlayer { uuid, set_aside })
}

fn find_player(archive: &mut Archive, player: &str) -> Result<(Uuid, PlayerDocument), BackupError> {
    let wanted_uuid = player.parse::<Uuid>().ok();
    let mut found = Vec::new();
    for entry in archive.files_in(&["players"]) {
        let Some(Ok(uuid)) = entry.name().strip_suffix(".json").map(str::parse::<Uuid>) else { continue };
        if wanted_uuid == Some(uuid) {
            return Ok((uuid, read_entry(archive, &entry)?));
        }
        if wanted_uuid.is_some() {
            continue;
        }
        match read_entry(archive, &entry) {
            Ok(document) if document.name().is_some_and(|name| name.eq_ignore_ascii_case(player)) => {
                found.push((uuid, document));
            }
            // Another player's damaged file must not keep this one from being restored.
            Ok(_) | Err(BackupError::BadZip { .. }) => {}
            Err(error) => return Err(error),
        }
    }
    let zip = archive.path.display();
    if found.len() > 1 {
        let uuids: Vec<_> = found.iter().map(|(uuid, _)| uuid).collect();
        let message = format!("{zip} has several players called {player:?}; use one of the UUIDs {uuids:?}");
        return Err(BackupError::NoSuchPlayer(message));
    }
    found.pop().ok_or_else(|| {
        BackupError::NoSuchPlayer(format!("{zip} has no readable file of a player {player:?}; try another backup"))
    })
}

fn read_entry(archive: &mut Archive, entry: &Entry) -> Result<PlayerDocument, BackupError> {
    let scratch = tempfile::tempdir().map_err(io_error("write in", &std::env::temp_dir()))?;
    let copy = scratch.path().join(entry.name());
    archive.extract(entry, &copy)?;
    match read_player(&copy) {
        Ok(Some(file)) => Ok(file.player),
        Ok(None) | Err(_) => {
            let problem = format!("its players/{} is damaged; try another backup", entry.name());
            Err(BackupError::BadZip { path: archive.path.clone(), problem })
        }
    }
}
