//! Chunk documents: a column, and all else that is stored with it.
//!
//! Decoding takes the byte strings that a [`Column`] can hold out of the document and keeps the
//! rest, the *skeleton*, as BSON. Encoding puts fresh byte strings back into that skeleton. So
//! whatever this crate does not know stays where it was, at any depth, and so does the layout.

mod column_environments;
mod contents;
mod decode;
mod encode;
mod extras;
mod name;
mod section;
mod tree;

use hylith_voxel::Column;

pub use contents::Contents;
pub(crate) use decode::chunk as decode;
pub(crate) use encode::chunk as encode;
pub use extras::Extras;

use crate::{NameError, Names};

/// How large a chunk's document may be.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) bytes: usize,
    pub(crate) values: usize,
}

impl Limits {
    /// For region files, which may come from anyone. Real chunks stay below 1 MiB.
    pub(crate) const REGION: Self = Self { bytes: 32 << 20, values: 1 << 20 };
    /// For a chunk in memory and in the journal. A column that has outgrown the region files is thus still saved. Its
    /// entities would take several gigabytes of memory before it came near this.
    pub(crate) const JOURNAL: Self = Self { bytes: 512 << 20, values: 16 << 20 };
}

/// The migration count of the game's own assets, for new data when the packs have none.
pub(crate) const DEFAULT_MIGRATION_COUNT: u32 = 11;

/// A column with everything that is stored beside it. A clone is a cheap snapshot.
#[derive(Clone, Debug, Default)]
pub struct Chunk {
    /// The blocks, fluids, environments, heights and tints.
    pub column: Column,
    /// Entities, block entities, and whatever else is carried along.
    pub extras: Extras,
}

impl Chunk {
    /// Reads a chunk from its uncompressed BSON document, in either layout.
    pub fn from_document(document: &[u8], names: &dyn Names) -> Result<Self, DecodeError> {
        decode::chunk(document, names, Limits::REGION)
    }

    /// Writes the chunk's BSON document, in the layout that it was read in.
    pub fn to_document(&self, names: &dyn Names) -> Result<Vec<u8>, EncodeError> {
        let encoded = encode::chunk(self, names)?;
        if !encoded.fits(Limits::REGION) {
            return Err(EncodeError::TooLarge(encoded.document.len()));
        }
        Ok(encoded.document)
    }
}

impl From<Column> for Chunk {
    fn from(column: Column) -> Self {
        Self { column, extras: Extras::default() }
    }
}

/// Why a document is not a chunk.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// The document is damaged, or of a version that Hylith does not know.
    #[error("{0}")]
    Invalid(String),
    /// The document may be sound, but one of its names got no id.
    #[error(transparent)]
    Name(#[from] NameError),
}

impl DecodeError {
    /// Says which part of the document the problem is in.
    fn within(self, part: impl std::fmt::Display) -> Self {
        match self {
            Self::Invalid(problem) => Self::Invalid(format!("{part}: {problem}")),
            other => other,
        }
    }
}

impl From<hylith_voxel::codec::DecodeError> for DecodeError {
    fn from(error: hylith_voxel::codec::DecodeError) -> Self {
        Self::Invalid(error.to_string())
    }
}

/// Why a chunk cannot be written as a document.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EncodeError {
    /// The column holds an id that has no name, or a name of more than 65,535 bytes.
    #[error("{kind} id {id} has no name that can be stored")]
    Unnamed {
        /// `block`, `fluid` or `environment`.
        kind: &'static str,
        /// The id in the column.
        id: u32,
    },
    /// The document could not be read again, because it passes a limit.
    #[error("the document, of {0} bytes, passes the limit on size or on the number of values")]
    TooLarge(usize),
}

fn invalid(problem: impl ToString) -> DecodeError {
    DecodeError::Invalid(problem.to_string())
}
