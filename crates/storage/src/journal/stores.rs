//! The stores of chunks, resources and players that write through the journal.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;

use hylith_voxel::ChunkPos;
use serde_json::Value as Json;
use uuid::Uuid;

use super::Journal;
use super::key::Key;
use super::log::Value;
use crate::chunk::Limits;
use crate::json;
use crate::player_store::has_components;
use crate::region::{RegionStore, blob, io_error};
use crate::{
    Chunk, ChunkStore, DecodeError, DiskPlayers, EmptyStore, JsonFile, LoadError, Names, PlayerDocument, PlayerError,
    PlayerStore, SaveError, WorldDir,
};

type BoxedError = Box<dyn Error + Send + Sync>;

/// A world whose chunks and resources are saved through the journal.
#[derive(Clone, Debug)]
pub struct JournaledWorld {
    journal: Journal,
    dir: WorldDir,
}

pub(super) struct JournaledChunks {
    pub(super) journal: Journal,
    pub(super) world: String,
    pub(super) regions: Arc<RegionStore>,
}

struct JournaledPlayers {
    journal: Journal,
    files: DiskPlayers,
}

impl Journal {
    /// Returns the stores of a world of this universe.
    pub fn world(&self, dir: WorldDir) -> JournaledWorld {
        JournaledWorld { journal: self.clone(), dir }
    }

    /// Returns the store of this universe's players.
    pub fn players(&self) -> Arc<dyn PlayerStore> {
        Arc::new(JournaledPlayers { journal: self.clone(), files: DiskPlayers::new(self.0.universe.join("players")) })
    }

    pub(super) fn get_json(&self, key: &Key) -> Result<Option<Json>, BoxedError> {
        let unreadable = |error: &dyn Error| format!("{}: {key} cannot be read: {error}", self.0.log.path().display());
        match self.get(key).map_err(|error| unreadable(&error))? {
            Some(bytes) => Ok(Some(serde_json::from_slice(&bytes).map_err(|error| unreadable(&error))?)),
            None => Ok(None),
        }
    }

    pub(super) fn put_json(&self, key: Key, bytes: Vec<u8>) -> Result<(), BoxedError> {
        Ok(self.put([(key, Value { bytes: bytes.into(), is_oversized: false })].into())?)
    }
}

impl JournaledWorld {
    /// Returns the store of its chunks.
    pub fn chunks(&self) -> Arc<dyn ChunkStore> {
        match self.dir.regions().cloned() {
            Some(regions) => {
                Arc::new(JournaledChunks { journal: self.journal.clone(), world: self.dir.name().into(), regions })
            }
            None => Arc::new(EmptyStore),
        }
    }

    /// As [`WorldDir::read_resource`].
    pub fn read_resource(&self, id: &str) -> Result<Option<JsonFile>, BoxedError> {
        match self.journal.get_json(&self.resource_key(id))? {
            Some(value) => Ok(Some(JsonFile { value, path: self.journal.0.log.path().into(), fallback: None })),
            None => Ok(self.dir.read_resource(id)?),
        }
    }

    /// As [`WorldDir::write_resource`].
    pub fn write_resource(&self, id: &str, value: &Json) -> Result<(), BoxedError> {
        match self.dir.resource_path(id)? {
            Some(_) => self.journal.put_json(self.resource_key(id), json::to_bytes(value, |_| Ok(()))?),
            None => Ok(()),
        }
    }

    fn resource_key(&self, id: &str) -> Key {
        Key::Resource { world: self.dir.name().into(), id: id.into() }
    }
}

impl JournaledChunks {
    fn get(&self, pos: ChunkPos) -> Result<Option<Arc<[u8]>>, LoadError> {
        self.journal.get(&Key::chunk(&self.world, pos)).map_err(|error| io_error(self.journal.0.log.path(), error))
    }
}

impl ChunkStore for JournaledChunks {
    fn load(&self, pos: ChunkPos, names: &dyn Names) -> Result<Option<Chunk>, LoadError> {
        let Some(bytes) = self.get(pos)? else { return self.regions.load(pos, names) };
        match blob::decode_whole(&bytes, names) {
            Ok(chunk) => Ok(Some(chunk)),
            Err(DecodeError::Name(error)) => Err(error.into()),
            Err(error) => {
                let error = std::io::Error::other(format!("the column {pos} cannot be decoded: {error}"));
                Err(io_error(self.journal.0.log.path(), error))
            }
        }
    }

    fn save(&self, chunks: &[(ChunkPos, Chunk)], names: &dyn Names) -> Vec<Result<(), SaveError>> {
        let (mut values, mut results) = (BTreeMap::new(), Vec::new());
        for (pos, chunk) in chunks {
            results.push(blob::encode(chunk, names, Limits::JOURNAL).map(|blob| {
                let value = Value { bytes: blob.bytes.into(), is_oversized: !blob.fits_region };
                values.insert(Key::chunk(&self.world, *pos), value);
            }));
        }
        match self.journal.put(values) {
            Ok(()) => results,
            Err(error) => vec![Err(SaveError::Other(Arc::new(error))); chunks.len()],
        }
    }

    fn contains(&self, pos: ChunkPos) -> Result<bool, LoadError> {
        Ok(self.get(pos)?.is_some() || self.regions.contains(pos)?)
    }

    fn positions(&self) -> Result<Vec<ChunkPos>, LoadError> {
        let mut positions = Vec::new();
        for key in self.journal.keys() {
            if let Key::Chunk { world, x, z } = key
                && world == self.world
            {
                positions.push(ChunkPos::new(x, z));
            }
        }
        positions.extend(self.regions.positions()?);
        positions.sort_unstable();
        positions.dedup();
        Ok(positions)
    }
}

impl PlayerStore for JournaledPlayers {
    fn load(&self, uuid: Uuid) -> Result<Option<PlayerDocument>, PlayerError> {
        let Some(json) = self.journal.get_json(&Key::Player(uuid)).map_err(PlayerError::Other)? else {
            return self.files.load(uuid);
        };
        let path = self.journal.0.log.path().into();
        PlayerDocument::from_json(json).map(Some).map_err(|error| PlayerError::Invalid { path, error })
    }

    fn save(&self, uuid: Uuid, player: &PlayerDocument) -> Result<(), PlayerError> {
        let bytes =
            json::to_bytes(player.json(), has_components).map_err(|error| PlayerError::Unfit(error.to_string()))?;
        self.journal.put_json(Key::Player(uuid), bytes).map_err(PlayerError::Other)
    }
}
