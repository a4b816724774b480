//! Where chunks are kept: the trait, its errors, and the stores that need no disk.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, io};

use hylith_voxel::ChunkPos;
use parking_lot::RwLock;

use crate::{Chunk, DecodeError, EncodeError, NameError, Names};

/// Loads and saves the chunks of one world. Any number of threads may call it at once.
///
/// Calls block, so they belong on workers.
pub trait ChunkStore: Send + Sync {
    /// Loads a chunk, or returns `None` if it was never stored.
    ///
    /// After an error the chunk may well exist, so it must not be generated anew.
    fn load(&self, pos: ChunkPos, names: &dyn Names) -> Result<Option<Chunk>, LoadError>;

    /// Saves a batch, and returns one result for each chunk in order. `Ok` means that the chunk
    /// will survive a power cut, or in a store of the [journal](crate::Journal), that it will once
    /// the transaction is committed. One failure does not stop the rest.
    fn save(&self, chunks: &[(ChunkPos, Chunk)], names: &dyn Names) -> Vec<Result<(), SaveError>>;

    /// Tells whether a chunk is stored, sound or not, without reading it.
    fn contains(&self, pos: ChunkPos) -> Result<bool, LoadError>;

    /// Lists the stored chunks in order, without reading them.
    ///
    /// A region file whose header is damaged adds none; loading from it gives the error.
    fn positions(&self) -> Result<Vec<ChunkPos>, LoadError>;
}

/// Stored bytes that cannot be read. They are left as they are.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Damage {
    /// The region file.
    pub file: PathBuf,
    /// The chunk, or `None` if the whole file is refused.
    pub chunk: Option<ChunkPos>,
    /// Where in the file the chunk's data or its faulty index entry starts.
    pub offset: u64,
    /// What is wrong.
    pub cause: String,
}

impl Damage {
    /// Describes a chunk that is missing from a region file, or with `None`, a whole file that is missing.
    pub fn missing(file: PathBuf, chunk: Option<ChunkPos>, cause: String) -> Self {
        let offset = chunk.map_or(0, |pos| crate::region::entry_offset(crate::region::slot(pos)));
        Self { file, chunk, offset, cause }
    }

    /// Tells whether the data is only of a version that this Hylith does not read, and so must not be discarded.
    pub fn is_other_version(&self) -> bool {
        ["needs a newer Hylith", "from before the game's release"].iter().any(|words| self.cause.contains(words))
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, Self { offset, cause, .. }) = (self.file.display(), self);
        match self.chunk {
            Some(pos) => {
                let slot = crate::region::slot(pos);
                write!(f, "{file}: chunk {pos} (slot {slot}, byte {offset}) cannot be read: {cause}")
            }
            None => write!(f, "{file}: the region file cannot be read (byte {offset}): {cause}"),
        }
    }
}

/// Why a chunk was not loaded.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The stored bytes are damaged, or of an unknown version. Trying again will not help.
    #[error(transparent)]
    Damaged(#[from] Damage),
    /// The system could not read a file.
    #[error("cannot read {}: {error}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// The system's error.
        error: Arc<io::Error>,
    },
    /// The chunk holds a name that got no id.
    #[error(transparent)]
    Name(#[from] NameError),
    /// A store of another kind failed.
    #[error(transparent)]
    Other(Arc<dyn Error + Send + Sync>),
}

/// Why a chunk was not saved. What was stored before is still there.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// Saving would replace bytes that cannot be read. Trying again will not help.
    #[error("not saved over damaged data: {0}")]
    Damaged(Damage),
    /// The system could not write a file, for example because the disk is full.
    #[error("cannot write {}: {error}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// The system's error.
        error: Arc<io::Error>,
    },
    /// The chunk cannot be put into a document.
    #[error(transparent)]
    Encode(#[from] EncodeError),
    /// A store of another kind failed.
    #[error(transparent)]
    Other(Arc<dyn Error + Send + Sync>),
}

/// A save reads first, to learn what it would replace.
impl From<LoadError> for SaveError {
    fn from(error: LoadError) -> Self {
        match error {
            LoadError::Damaged(damage) => Self::Damaged(damage),
            LoadError::Io { path, error } => Self::Io { path, error },
            other => Self::Other(Arc::new(other)),
        }
    }
}

/// The store of a world whose `ChunkStorage` is `Empty`: it holds nothing and discards saves.
#[derive(Clone, Copy, Debug, Default)]
pub struct EmptyStore;

impl ChunkStore for EmptyStore {
    fn load(&self, _: ChunkPos, _: &dyn Names) -> Result<Option<Chunk>, LoadError> {
        Ok(None)
    }

    fn save(&self, chunks: &[(ChunkPos, Chunk)], _: &dyn Names) -> Vec<Result<(), SaveError>> {
        vec![Ok(()); chunks.len()]
    }

    fn contains(&self, _: ChunkPos) -> Result<bool, LoadError> {
        Ok(false)
    }

    fn positions(&self) -> Result<Vec<ChunkPos>, LoadError> {
        Ok(Vec::new())
    }
}

/// A store in memory, for tests. It holds documents, so chunks are encoded and decoded as for a disk.
#[derive(Debug, Default)]
pub struct MemoryStore(RwLock<BTreeMap<ChunkPos, Arc<[u8]>>>);

impl MemoryStore {
    /// Makes a store without chunks.
    pub fn new() -> Self {
        Self::default()
    }
}

impl ChunkStore for MemoryStore {
    fn load(&self, pos: ChunkPos, names: &dyn Names) -> Result<Option<Chunk>, LoadError> {
        let Some(document) = self.0.read().get(&pos).cloned() else { return Ok(None) };
        Chunk::from_document(&document, names).map(Some).map_err(|error| match error {
            DecodeError::Name(error) => error.into(),
            other => LoadError::Other(Arc::new(other)),
        })
    }

    fn save(&self, chunks: &[(ChunkPos, Chunk)], names: &dyn Names) -> Vec<Result<(), SaveError>> {
        let save = |(pos, chunk): &(ChunkPos, Chunk)| {
            let document = chunk.to_document(names)?;
            self.0.write().insert(*pos, document.into());
            Ok(())
        };
        chunks.iter().map(save).collect()
    }

    fn contains(&self, pos: ChunkPos) -> Result<bool, LoadError> {
        Ok(self.0.read().contains_key(&pos))
    }

    fn positions(&self) -> Result<Vec<ChunkPos>, LoadError> {
        Ok(self.0.read().keys().copied().collect())
    }
}
