//! Where columns come from and go to. Everything here blocks, and so runs on workers.

use std::sync::Arc;

use hylith_content::Content;
use hylith_protocol::Frames;
use hylith_storage::{Chunk, ChunkStore, Switches};
use hylith_voxel::ChunkPos;
use hylith_worldgen::Generator;

use super::frames::whole_column;
use crate::WORLD_LIMIT;
use crate::names::ContentNames;

/// How many columns are encoded and synced together.
const SAVE_BATCH: usize = 512;

/// Why a column cannot be had.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unavailable {
    /// It is not stored, and the world has no generator.
    #[error("the column {0} is beyond the edge of the stored land, and nothing is generated there")]
    BeyondEdge(ChunkPos),
    /// It is damaged, or reading or generating it failed. The text names the file and the cause.
    #[error("{0}")]
    Failed(Arc<str>),
}

pub(crate) struct Source {
    pub(crate) content: Arc<Content>,
    pub(crate) store: Arc<dyn ChunkStore>,
    pub(crate) generator: Option<Arc<dyn Generator>>,
    pub(crate) switches: Switches,
}

pub(super) struct Fetched {
    pub(super) chunk: Chunk,
    pub(super) frames: Frames,
    pub(super) needs_saving: bool,
}

impl Source {
    /// The stored chunk, or else a generated one, and which of the two it is. A failure is logged.
    pub(crate) fn chunk(&self, pos: ChunkPos) -> Result<(Chunk, bool), Unavailable> {
        let within_limit = f64::from(pos.x.unsigned_abs().max(pos.z.unsigned_abs())) <= WORLD_LIMIT / 32.0;
        let attempt =
            hylith_ecs::contain(|| match (self.store.load(pos, &ContentNames(&self.content)), &self.generator) {
                (Ok(Some(chunk)), _) => Ok((chunk, false)),
                (Ok(None), Some(generator)) if within_limit => Ok((generator.generate(pos).into(), true)),
                (Ok(None), _) => Err(Unavailable::BeyondEdge(pos)),
                (Err(error), _) => Err(failed(error.to_string())),
            });
        attempt.unwrap_or_else(|panic| Err(failed(format!("the column {pos} cannot be loaded or generated: {panic}"))))
    }

    pub(super) fn fetch(&self, pos: ChunkPos) -> Result<Box<Fetched>, Unavailable> {
        let (chunk, is_new) = self.chunk(pos)?;
        let frames = whole_column(pos, &chunk.column)
            .map_err(|error| failed(format!("the column {pos} cannot be encoded: {error}")))?;
        let needs_saving = is_new && self.switches.save_new_chunks && self.switches.is_saving_chunks;
        Ok(Box::new(Fetched { chunk, frames, needs_saving }))
    }

    /// Gives the positions that are now on disk, and a line for each failure.
    pub(super) fn save(&self, mut chunks: Vec<(ChunkPos, Chunk)>) -> (Vec<ChunkPos>, Vec<String>) {
        // Each region file that a batch touches costs syncs of its own.
        chunks.sort_unstable_by_key(|(pos, _)| (pos.x >> 5, pos.z >> 5, pos.z, pos.x));
        let (mut saved, mut failures) = (Vec::new(), Vec::new());
        for batch in chunks.chunks(SAVE_BATCH) {
            for (&(pos, _), result) in batch.iter().zip(self.store.save(batch, &ContentNames(&self.content))) {
                match result {
                    Ok(()) => saved.push(pos),
                    Err(error) => failures.push(format!("the column {pos} was not saved: {error}")),
                }
            }
        }
        (saved, failures)
    }
}

fn failed(cause: String) -> Unavailable {
    tracing::error!("{cause}. It is left as it is, and players are kept out of it.");
    Unavailable::Failed(cause.into())
}
