//! A world's generator, for the tools that run it without a server.

use std::sync::Arc;

use hylith_content::{Content, Diagnostic, Severity};
use hylith_storage::{Chunk, WorldDir};
use hylith_voxel::ChunkPos;
use hylith_worldgen::{Generator, Generators, Selection};
use serde_json::Value;

use crate::CareError;

/// A generator, with what was doubtful about it.
pub(crate) struct Opened {
    pub(crate) generator: Arc<dyn Generator>,
    /// About the world's config.
    pub(crate) warnings: Vec<String>,
    /// The warnings about the generator's files.
    pub(crate) findings: Vec<Diagnostic>,
}

/// Builds the generator that the world's `WorldGen` and `plugin` name.
pub(crate) fn open(
    dir: &WorldDir,
    plugin: &Value,
    content: &Content,
    generators: &Generators,
) -> Result<Opened, CareError> {
    let no_seed = "its config.json has no \"Seed\"; add one, or start the server once so that it picks one";
    let seed = dir.config().seed().ok_or_else(|| no_land(dir, no_seed.into()))?;
    let selection = generators.select(dir.config().world_gen(), plugin, seed, content);
    match selection.map_err(|error| no_land(dir, format!("in its config.json, {error}")))? {
        Selection::Ready { generator, mut warnings, mut findings } => {
            warnings.extend(dir.config_fallback().map(ToString::to_string));
            findings.retain(|finding| finding.severity > Severity::Note);
            Ok(Opened { generator, warnings, findings })
        }
        Selection::Unusable { type_name, findings } => {
            let cause = findings.first().map(ToString::to_string).unwrap_or_default();
            Err(no_land(dir, format!("the generator {type_name:?} cannot run: {cause}")))
        }
        Selection::Unavailable { type_name } => Err(no_land(dir, hylith_worldgen::opt_in_hint(&type_name))),
    }
}

pub(crate) fn new_chunk(dir: &WorldDir, generator: &dyn Generator, pos: ChunkPos) -> Result<Chunk, CareError> {
    hylith_worldgen::new_chunk(generator, pos)
        .map_err(|error| no_land(dir, format!("the chunk {pos} cannot be generated: {error}")))
}

fn no_land(dir: &WorldDir, reason: String) -> CareError {
    CareError::NoLand { path: dir.path().to_owned(), reason }
}
