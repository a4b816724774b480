//! Where columns come from and go to. Everything here blocks, and so runs on workers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hylith_content::{Content, ContentNames};
use hylith_protocol::Frames;
use hylith_storage::{Chunk, ChunkStore, SaveError, Switches};
use hylith_voxel::{ChunkPos, Column};
use hylith_worldgen::Generator;

use super::frames::whole_column;
use crate::WORLD_LIMIT;
use crate::save::Outcome;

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

pub(crate) type ColumnHook = Arc<dyn Fn(ChunkPos, &mut Column, bool) -> bool + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Source {
    pub(crate) content: Arc<Content>,
    pub(crate) store: Arc<dyn ChunkStore>,
    pub(crate) generator: Option<Arc<dyn Generator>>,
    pub(crate) switches: Switches,
    pub(crate) hooks: Vec<ColumnHook>,
}

pub(super) struct Fetched {
    pub(super) chunk: Chunk,
    pub(super) frames: Frames,
    /// The column's own components, for its entity.
    pub(super) components: bson::Document,
    pub(super) is_new: bool,
    pub(super) needs_saving: bool,
    pub(super) took: Duration,
}

impl Source {
    /// The stored chunk, or else a generated one, and which of the two it is.
    pub(crate) fn chunk(&self, pos: ChunkPos) -> Result<(Chunk, bool), Unavailable> {
        self.chunk_if(pos, || true)
    }

    /// A column with all that a world needs to add it. Nothing is generated or encoded once it is no longer `wanted`.
    pub(super) fn fetch(&self, pos: ChunkPos, wanted: impl Fn() -> bool) -> Option<Result<Box<Fetched>, Unavailable>> {
        let started = Instant::now();
        if !wanted() {
            return None;
        }
        let found = self.chunk_if(pos, &wanted);
        let took = started.elapsed();
        if !wanted() {
            return None;
        }
        Some(found.and_then(|(chunk, is_new)| self.prepare(pos, chunk, is_new, took)))
    }

    /// Runs the hooks on a chunk, encodes it for clients, and compacts it.
    fn prepare(
        &self,
        pos: ChunkPos,
        mut chunk: Chunk,
        is_new: bool,
        took: Duration,
    ) -> Result<Box<Fetched>, Unavailable> {
        let mut has_changed = false;
        for hook in &self.hooks {
            has_changed |= hylith_ecs::contain(|| hook(pos, &mut chunk.column, is_new))
                .map_err(|panic| failed(format!("a hook failed on the column {pos}: {panic}")))?;
        }
        let frames = whole_column(pos, &chunk.column)
            .map_err(|error| failed(format!("the column {pos} cannot be encoded: {error}")))?;
        chunk.column.compact();
        let components =
            chunk.extras.components().map_err(|error| failed(format!("the column {pos} cannot be read: {error}")))?;
        let needs_saving =
            self.switches.is_saving_chunks && if is_new { self.switches.save_new_chunks } else { has_changed };
        Ok(Box::new(Fetched { chunk, frames, components, is_new, needs_saving, took }))
    }

    fn chunk_if(&self, pos: ChunkPos, wanted: impl Fn() -> bool) -> Result<(Chunk, bool), Unavailable> {
        let within_limit = f64::from(pos.x.unsigned_abs().max(pos.z.unsigned_abs())) <= WORLD_LIMIT / 32.0;
        let attempt =
            hylith_ecs::contain(|| match (self.store.load(pos, &ContentNames(&self.content)), &self.generator) {
                (Ok(Some(stored)), Some(generator)) if within_limit && is_gap(&stored, &**generator) => {
                    Ok((generate(&**generator, pos, Some(&stored))?, true))
                }
                (Ok(Some(chunk)), _) => Ok((chunk, false)),
                (Ok(None), Some(generator)) if within_limit && wanted() => {
                    Ok((generate(&**generator, pos, None)?, true))
                }
                (Ok(None), _) => Err(Unavailable::BeyondEdge(pos)),
                (Err(error), _) => Err(failed(error.to_string())),
            });
        attempt.unwrap_or_else(|panic| Err(failed(format!("the column {pos} cannot be loaded or generated: {panic}"))))
    }

    /// Gives the positions that the store has taken, and what became of the others.
    pub(super) fn save(&self, mut chunks: Vec<(ChunkPos, Chunk)>) -> (Vec<ChunkPos>, Outcome) {
        let (mut saved, mut outcome) = (Vec::new(), Outcome::default());
        if chunks.is_empty() {
            return (saved, outcome);
        }
        chunks.sort_unstable_by_key(|(pos, _)| (pos.x >> 5, pos.z >> 5, pos.z, pos.x));
        let results = hylith_ecs::contain(|| self.store.save(&chunks, &ContentNames(&self.content)));
        let results = results.unwrap_or_else(|panic| {
            outcome.refused.push(format!("its columns were not saved: {panic}"));
            Vec::new()
        });
        for (&(pos, _), result) in chunks.iter().zip(results) {
            match result {
                Ok(()) => saved.push(pos),
                Err(SaveError::Encode(error)) => {
                    outcome.unencodable.push(format!("the column {pos} was not saved: {error}"))
                }
                Err(error) => outcome.refused.push(format!("the column {pos} was not saved: {error}")),
            }
        }
        (outcome.columns, outcome.holds_back) = (saved.len(), !outcome.refused.is_empty());
        (saved, outcome)
    }
}

/// Whether a stored chunk holds nothing, and its generator [replaces](Generator::replaces) it.
fn is_gap(stored: &Chunk, generator: &dyn Generator) -> bool {
    stored.extras.entity_count() == 0 && stored.extras.block_entity_count() == 0 && generator.replaces(&stored.column)
}

/// A new chunk. If it takes the place of a stored one, it carries on the components that Hylith does not know.
fn generate(generator: &dyn Generator, pos: ChunkPos, replaced: Option<&Chunk>) -> Result<Chunk, Unavailable> {
    let mut chunk = hylith_worldgen::new_chunk(generator, pos)
        .map_err(|error| failed(format!("the column {pos} cannot be generated: {error}")))?;
    if let Some(replaced) = replaced {
        let carried = replaced.extras.components().and_then(|components| chunk.extras.set_components(components));
        carried.map_err(|error| failed(format!("the column {pos} cannot be read: {error}")))?;
    }
    Ok(chunk)
}

fn failed(cause: String) -> Unavailable {
    Unavailable::Failed(cause.into())
}
