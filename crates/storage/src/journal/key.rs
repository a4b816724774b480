//! What an entry of the journal stands for, and what the game's files hold in its place.

use std::path::{Component, Path, PathBuf};
use std::{fmt, io};

use hylith_voxel::ChunkPos;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::disk::Disk;
use crate::{json, region};

/// One thing that is saved whole. A world is named by its folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all_fields = "PascalCase")]
pub(super) enum Key {
    Chunk { world: String, x: i32, z: i32 },
    Resource { world: String, id: String },
    Player(Uuid),
}

/// What the game's files were found to hold for a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum FileState {
    Nothing,
    Unreadable,
    Fingerprint(u32),
}

impl Key {
    pub(super) fn chunk(world: &str, pos: ChunkPos) -> Self {
        Self::Chunk { world: world.into(), x: pos.x, z: pos.z }
    }

    pub(super) fn world(&self) -> Option<&str> {
        match self {
            Self::Chunk { world, .. } | Self::Resource { world, .. } => Some(world),
            Self::Player(_) => None,
        }
    }

    /// Whether each name is that of one file, so that the key cannot lead out of the universe.
    pub(super) fn has_plain_names(&self) -> bool {
        let is_plain = |name: &str| Path::new(name).components().eq([Component::Normal(name.as_ref())]);
        match self {
            Self::Chunk { world, .. } => is_plain(world),
            Self::Resource { world, id } => is_plain(world) && is_plain(id),
            Self::Player(_) => true,
        }
    }

    /// The JSON file, or for a chunk the folder of its region file.
    pub(super) fn path(&self, universe: &Path) -> PathBuf {
        match self {
            Self::Chunk { world, .. } => world_path(universe, world).join("chunks"),
            Self::Resource { world, id } => world_path(universe, world).join("resources").join(format!("{id}.json")),
            Self::Player(uuid) => universe.join("players").join(format!("{uuid}.json")),
        }
    }

    /// What [`Key::current_file_state`] finds once `value` has been written to the game's files.
    pub(super) fn file_state_after(&self, value: &[u8]) -> FileState {
        FileState::Fingerprint(match self {
            Self::Chunk { .. } => region::fingerprint(value),
            _ => crc32fast::hash(value),
        })
    }

    /// Looks at what the game's files hold now.
    pub(super) fn current_file_state(&self, disk: &dyn Disk, universe: &Path) -> FileState {
        let path = self.path(universe);
        let fingerprint = match self {
            Self::Chunk { x, z, .. } => region::stored_fingerprint(disk, &path, ChunkPos::new(*x, *z)),
            _ => disk.read(&path, json::MAX_SIZE).map(|bytes| Some(crc32fast::hash(&bytes))),
        };
        match fingerprint {
            Ok(Some(fingerprint)) => FileState::Fingerprint(fingerprint),
            Ok(None) => FileState::Nothing,
            Err(error) if error.kind() == io::ErrorKind::NotFound => FileState::Nothing,
            Err(_) => FileState::Unreadable,
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Chunk { world, x, z } => write!(f, "the column {} of the world {world:?}", ChunkPos::new(*x, *z)),
            Self::Resource { world, id } => write!(f, "the resource {id:?} of the world {world:?}"),
            Self::Player(uuid) => write!(f, "the player {uuid}"),
        }
    }
}

pub(super) fn world_path(universe: &Path, world: &str) -> PathBuf {
    universe.join("worlds").join(world)
}
