//! Reads all of a world and reports what cannot be read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hylith_storage::{Damage, Journal, LoadError, RawRegion, WorldDir, WorldError, read_json, read_player};
use hylith_voxel::ChunkPos;

use crate::backup::world_copies::WorldCopies;
use crate::missing::{self, MissingChunks};
use crate::{CareError, files, universe_of, workers, world};

/// What [`verify`] found.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verified {
    /// How many chunks were read without fault.
    pub sound_chunks: u64,
    /// The chunks and region files that are missing or cannot be read, in the order of the files.
    pub damaged: Vec<Damage>,
    /// What is wrong with the config, the resources and the universe's players. Each message names its file.
    pub file_problems: Vec<String>,
    /// What limits the check: backups that were skipped, and saves that are still in the journal.
    pub warnings: Vec<String>,
}

impl Verified {
    /// Tells whether nothing is wrong.
    pub fn is_sound(&self) -> bool {
        self.damaged.is_empty() && self.file_problems.is_empty()
    }
}

/// Decodes every chunk of a world, on all cores, and reads its config, its resources and its universe's players.
/// Nothing in the universe is written or locked.
pub fn verify(world: &Path) -> Result<Verified, CareError> {
    verify_with_backups(world, None)
}

/// As [`verify`], and also reports the chunks that a backup in `backup_dir` has and the world lacks.
pub fn verify_with_backups(world: &Path, backup_dir: Option<&Path>) -> Result<Verified, CareError> {
    Ok(verify_against(world, &mut WorldCopies::new(world, backup_dir)?)?.0)
}

/// Reports only emptied region files, and the chunks that a backup has and the world lacks. This is quick, since it
/// compares indexes and decodes none of the world's chunks.
pub fn find_missing_chunks(world: &Path, backup_dir: Option<&Path>) -> Result<Vec<Damage>, CareError> {
    Ok(missing::describe(&missing::find(world, &mut WorldCopies::new(world, backup_dir)?)?))
}

/// Reads each player's file of a universe, and gives a message for each that is damaged.
pub fn find_damaged_players(universe: &Path) -> Result<Vec<String>, CareError> {
    let mut problems = Vec::new();
    for path in json_files(universe, "players")? {
        let Some(Ok(uuid)) = files::name(&path).strip_suffix(".json").map(str::parse::<uuid::Uuid>) else { continue };
        match read_player(&path) {
            Ok(file) => problems.extend(file.and_then(|file| file.fallback).map(|error| with_fallback_note(&error))),
            Err(error) => problems.push(format!("{error} (run `hylith backup restore --player {uuid}`)")),
        }
    }
    Ok(problems)
}

pub(crate) fn verify_against(world: &Path, copies: &mut WorldCopies) -> Result<(Verified, MissingChunks), CareError> {
    let mut report = Verified { file_problems: file_problems(world)?, ..Verified::default() };
    let missing = missing::find(world, copies)?;
    report.damaged = missing::describe(&missing);
    report.warnings.clone_from(&copies.warnings);
    if let Some(universe) = universe_of(world) {
        report.file_problems.extend(find_damaged_players(&universe)?);
        let journal = universe.join(Journal::FILE);
        if journal.exists() {
            report.warnings.push(format!(
                "{} holds saves that were not checked. Unless the server is running, start and stop it once",
                journal.display()
            ));
        }
    }
    let paths = world::list(world, "chunks")?;
    let parts = workers::run(paths.len(), |number, part: &mut Verified| {
        match RawRegion::open(&paths[number]) {
            Err(LoadError::Damaged(damage)) => part.damaged.push(damage),
            Err(error) => return Err(error),
            Ok(None) => {}
            Ok(Some(region)) => match region.header_damage() {
                Some(damage) => part.damaged.push(damage.clone()),
                None => {
                    let (sound, damaged) = check_chunks(&region)?;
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
    Ok((report, missing))
}

/// Decodes each chunk of a region, and returns the sound ones and the damaged ones.
pub(crate) fn check_chunks(region: &RawRegion) -> Result<(Vec<ChunkPos>, Vec<Damage>), LoadError> {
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
    let mut problems = Vec::from_iter(match WorldDir::open(world) {
        Ok(dir) => dir.config_fallback().map(|error| with_fallback_note(error)),
        Err(error @ (WorldError::Config { .. } | WorldError::Read(_) | WorldError::NoConfig { .. })) => {
            Some(error.to_string())
        }
        Err(error) => return Err(error),
    });
    for path in json_files(world, "resources")? {
        match read_json(path) {
            Ok(file) => problems.extend(file.and_then(|file| file.fallback).map(|error| with_fallback_note(&error))),
            Err(error) => problems.push(error.to_string()),
        }
    }
    Ok(problems)
}

/// The JSON files in a subfolder, with those of which only the `.bak` is left.
fn json_files(dir: &Path, folder: &str) -> Result<BTreeSet<PathBuf>, WorldError> {
    let mut paths = BTreeSet::new();
    for path in world::list(dir, folder)? {
        if files::name(&path).ends_with(".json.bak") {
            paths.insert(path.with_extension(""));
        } else if files::name(&path).ends_with(".json") {
            paths.insert(path);
        }
    }
    Ok(paths)
}

fn with_fallback_note(error: &dyn std::fmt::Display) -> String {
    format!("{error} (its .bak file is read in its place)")
}
