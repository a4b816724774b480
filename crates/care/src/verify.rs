//! Reads all of a world and reports what cannot be read.

use std::path::{Path, PathBuf};

use hylith_storage::{Damage, LoadError, RawRegion, WorldDir, WorldError, read_json};
use hylith_voxel::ChunkPos;

use crate::{CareError, files, workers, world};

/// What [`verify`] found.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verified {
    /// How many chunks were read without fault.
    pub sound_chunks: u64,
    /// The chunks and region files that cannot be read, in the order of the files.
    pub damaged: Vec<Damage>,
    /// What is wrong with the config and the resources. Each message names its file.
    pub file_problems: Vec<String>,
}

impl Verified {
    /// Tells whether nothing is wrong.
    pub fn is_sound(&self) -> bool {
        self.damaged.is_empty() && self.file_problems.is_empty()
    }
}

/// Decodes every chunk of a world, on all cores, and reads its config and resources. Nothing is written or locked.
pub fn verify(world: &Path) -> Result<Verified, CareError> {
    let mut report = Verified { file_problems: file_problems(world)?, ..Verified::default() };
    let paths = world::list(world, "chunks")?;
    let parts = workers::run(paths.len(), |number, part: &mut Verified| {
        match RawRegion::open(&paths[number]) {
            Err(LoadError::Damaged(damage)) => part.damaged.push(damage),
            Err(error) => return Err(error),
            Ok(None) => {}
            Ok(Some(region)) => match region.header_damage() {
                Some(damage) => part.damaged.push(damage.clone()),
                None => {
                    let (sound, damaged) = examine(&region)?;
                    part.sound_chunks += sound.len() as u64;
                    part.damaged.extend(damaged);
                }
            },
        }
        Ok(())
    })?;
    for part in parts {
        report.sound_chunks += part.sound_chunks;
        report.damaged.extend(part.damaged);
    }
    report.damaged.sort_by(|a, b| (&a.file, a.chunk).cmp(&(&b.file, b.chunk)));
    Ok(report)
}

/// Parts a region's chunks into the sound and the damaged.
pub(crate) fn examine(region: &RawRegion) -> Result<(Vec<ChunkPos>, Vec<Damage>), LoadError> {
    let (mut sound, mut damaged) = (Vec::new(), Vec::new());
    for pos in region.positions() {
        match region.check(pos) {
            Ok(_) => sound.push(pos),
            Err(LoadError::Damaged(damage)) => damaged.push(damage),
            Err(error) => return Err(error),
        }
    }
    Ok((sound, damaged))
}

/// What is wrong with the JSON files. A folder that is no world of ours is an error.
pub(crate) fn file_problems(world: &Path) -> Result<Vec<String>, WorldError> {
    let stand_in = |error: &dyn std::fmt::Display| format!("{error} (its .bak file is read in its place)");
    let mut problems = Vec::from_iter(match WorldDir::open(world) {
        Ok(dir) => dir.config_fallback().map(|error| stand_in(error)),
        Err(error @ (WorldError::Config { .. } | WorldError::Read(_) | WorldError::NoConfig { .. })) => {
            Some(error.to_string())
        }
        Err(error) => return Err(error),
    });
    let resource = |path: PathBuf| match files::name(&path) {
        name if name.ends_with(".json.bak") => Some(path.with_extension("")),
        name => name.ends_with(".json").then(|| path.clone()),
    };
    let resources: std::collections::BTreeSet<_> =
        world::list(world, "resources")?.into_iter().filter_map(resource).collect();
    for path in resources {
        match read_json(path) {
            Ok(file) => problems.extend(file.and_then(|file| file.fallback).map(|error| stand_in(&error))),
            Err(error) => problems.push(error.to_string()),
        }
    }
    Ok(problems)
}
