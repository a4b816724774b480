//! Where players are kept.

use std::collections::HashMap;
use std::error::Error;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use serde_json::Value;
use uuid::Uuid;

use crate::disk::OsDisk;
use crate::{KeyError, PlayerDocument, ReadError, WriteError, json};

/// Loads and saves players. Calls block, so they belong on workers.
pub trait PlayerStore: Send + Sync {
    /// Loads a player, or returns `None` for one who was never saved.
    ///
    /// After an error the player must not be let in as a new one.
    fn load(&self, uuid: Uuid) -> Result<Option<PlayerDocument>, PlayerError>;

    /// Saves a player. A store of the [journal](crate::Journal) holds them back until the transaction is committed.
    fn save(&self, uuid: Uuid, player: &PlayerDocument) -> Result<(), PlayerError>;
}

/// Why a player was not loaded or saved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PlayerError {
    /// Neither the file nor its backup can be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// The file holds a wrong value, or is of a newer version.
    #[error("{}: {error}", path.display())]
    Invalid {
        /// The file.
        path: PathBuf,
        /// The key and what is wrong with it.
        error: KeyError,
    },
    /// The player cannot be put into a file, such as one that would pass the limit on its size. Trying again will not
    /// help.
    #[error("{0}")]
    Unfit(String),
    /// The file cannot be written.
    #[error(transparent)]
    Write(#[from] WriteError),
    /// A store of another kind failed.
    #[error(transparent)]
    Other(Box<dyn Error + Send + Sync>),
}

/// The `players` folder of a universe, from [`UniverseDir::players`](crate::UniverseDir::players).
///
/// When a player is loaded from the backup of a damaged file, a warning is logged.
#[derive(Debug)]
pub struct DiskPlayers {
    dir: PathBuf,
    /// A player's UUID picks one of these locks, so that no two threads write one file while most players need not wait
    /// for each other.
    locks: [Mutex<()>; 16],
}

impl DiskPlayers {
    pub(crate) fn new(dir: PathBuf) -> Self {
        Self { dir, locks: Default::default() }
    }

    fn lock(&self, uuid: Uuid) -> (PathBuf, impl Sized) {
        (self.dir.join(format!("{uuid}.json")), self.locks[uuid.as_u128() as usize % self.locks.len()].lock())
    }
}

impl PlayerStore for DiskPlayers {
    fn load(&self, uuid: Uuid) -> Result<Option<PlayerDocument>, PlayerError> {
        let (path, _guard) = self.lock(uuid);
        let Some(file) = read_player(&path)? else { return Ok(None) };
        if let Some(reason) = &file.fallback {
            tracing::warn!("using {}.bak because {reason}", path.display());
        }
        Ok(Some(file.player))
    }

    fn save(&self, uuid: Uuid, player: &PlayerDocument) -> Result<(), PlayerError> {
        let (path, _guard) = self.lock(uuid);
        Ok(json::write_checked(&OsDisk, &path, player.json(), has_components)?)
    }
}

/// What [`read_player`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct PlayerFile {
    /// The content.
    pub player: PlayerDocument,
    /// Why the `.bak` file was read instead, if it was.
    pub fallback: Option<ReadError>,
}

/// Reads and checks a player's file, or its `.bak` if the file is unreadable. Returns `None` if neither exists.
pub fn read_player(path: &Path) -> Result<Option<PlayerFile>, PlayerError> {
    let Some(file) = json::read_checked(&OsDisk, path, has_components)? else { return Ok(None) };
    match PlayerDocument::from_json(file.value) {
        Ok(player) => Ok(Some(PlayerFile { player, fallback: file.fallback })),
        Err(error) => Err(PlayerError::Invalid { path: file.path, error }),
    }
}

pub(crate) fn has_components(value: &Value) -> Result<(), &'static str> {
    value["Components"].as_object().map(drop).ok_or("has no `Components`; restore it from a backup")
}

/// A store in memory, for tests.
#[derive(Debug, Default)]
pub struct MemoryPlayers(Mutex<HashMap<Uuid, PlayerDocument>>);

impl MemoryPlayers {
    /// Makes a store without players.
    pub fn new() -> Self {
        Self::default()
    }
}

impl PlayerStore for MemoryPlayers {
    fn load(&self, uuid: Uuid) -> Result<Option<PlayerDocument>, PlayerError> {
        Ok(self.0.lock().get(&uuid).cloned())
    }

    fn save(&self, uuid: Uuid, player: &PlayerDocument) -> Result<(), PlayerError> {
        self.0.lock().insert(uuid, player.clone());
        Ok(())
    }
}
