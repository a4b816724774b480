//! A world's generator, for the tools that run it without a server.

use std::sync::Arc;

use hylith_content::{Content, Severity};
use hylith_storage::{Chunk, WorldDir};
use hylith_voxel::ChunkPos;
use hylith_worldgen::{Generator, Generators, Selection};
use serde_json::Value;

use crate::CareError;

/// Builds the generator that the world's `WorldGen` and `plugin` name, and lists the warnings about it.
pub(crate) fn open(
    dir: &WorldDir,
    plugin: &Value,
    content: &Content,
    generators: &Generators,
) -> Result<(Arc<dyn Generator>, Vec<String>), CareError> {
    let no_seed = "its config.json has no \"Seed\"; add one, or start the server once so that it picks one";
    let seed = dir.config().seed().ok_or_else(|| no_land(dir, no_seed.into()))?;
    let selection = generators.select(dir.config().world_gen(), plugin, seed, content);
    match selection.map_err(|error| no_land(dir, format!("in its config.json, {error}")))? {
        Selection::Ready { generator, mut warnings, findings } => {
            warnings.extend(dir.config_fallback().map(ToString::to_string));
            let serious = findings.iter().filter(|finding| finding.severity > Severity::Note);
            warnings.extend(serious.map(ToString::to_string));
            Ok((generator, warnings))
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
