//! Finds the chunks that a backup has and the world has lost.
//!
//! A deleted region file, or an index entry that has become 0, looks exactly like land that was never generated. Hylith
//! never deletes a chunk, so one that a backup has and the world lacks was lost.
//!
//! There are two exceptions: an operator may delete land to have it generated anew, and a restore takes a world back to
//! before the newer backups. In both cases the backups concerned are listed in a file in the world's folder, and are not
//! compared with the world any more.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use hylith_storage::{Damage, LoadError, RawRegion, read_json, write_json};
use hylith_voxel::ChunkPos;
use serde_json::json;

use crate::backup::io_error;
use crate::backup::world_copies::{WorldCopies, has_sound_copy};
use crate::{Backup, BackupError, CareError, files, list_backups, world};

/// The file in a world's folder that lists the backups which the world is not compared with.
const IGNORED_BACKUPS: &str = "hylith.ignored-backups.json";
/// The version of that file's format.
const VERSION: u64 = 1;

/// For each region file, the chunks that it lacks, each with the newest backup that has a sound copy. An emptied file
/// is listed even if no backup has any of its chunks.
pub(crate) type MissingChunks = BTreeMap<PathBuf, BTreeMap<ChunkPos, PathBuf>>;

/// Records that the chunks which a world lacks now were deleted on purpose, so that `verify` does not report them and
/// `repair` does not bring them back. Backups that are made later count as usual. It locks the world and its universe.
pub fn accept_missing_chunks(world: &Path, backup_dir: &Path) -> Result<(), CareError> {
    // This refuses a folder that is no world, before a lock file is put there.
    crate::verify::file_problems(world)?;
    let _lock = world::lock(world)?;
    Ok(ignore_backups(world, &list_backups(backup_dir)?)?)
}

/// Adds backups to those that a world is not compared with.
pub(crate) fn ignore_backups(world: &Path, backups: &[Backup]) -> Result<(), BackupError> {
    if backups.is_empty() {
        return Ok(());
    }
    let mut names = ignored_backups(world);
    names.extend(backups.iter().map(|backup| files::name(&backup.path).to_owned()));
    let path = world.join(IGNORED_BACKUPS);
    let written = write_json(&path, &json!({"Version": VERSION, "Backups": names}));
    written.map_err(|failure| io_error("write", &path)(failure.error))
}

/// A list that cannot be read counts as empty, so that at worst too much is reported.
fn ignored_backups(world: &Path) -> BTreeSet<String> {
    match read_json(world.join(IGNORED_BACKUPS)) {
        Ok(Some(mut file)) if file.value["Version"] == VERSION => {
            serde_json::from_value(file.value["Backups"].take()).unwrap_or_default()
        }
        _ => BTreeSet::new(),
    }
}

/// Compares the index of each region file with its copies in the backups. A copy is unpacked only if it lists a chunk
/// that the world lacks.
pub(crate) fn find(world: &Path, copies: &mut WorldCopies) -> Result<MissingChunks, CareError> {
    let mut missing = MissingChunks::new();
    for file in world::list(world, "chunks")? {
        if RawRegion::has_region_name(&file) && file.metadata().is_ok_and(|metadata| metadata.len() == 0) {
            missing.insert(file, BTreeMap::new());
        }
    }
    let ignored = ignored_backups(world);
    for number in 0..copies.backups().len() {
        if ignored.contains(files::name(&copies.backups()[number].path)) {
            continue;
        }
        for mut index in copies.indexes(number)? {
            let file = world.join("chunks").join(&index.file_name);
            let Some(stored) = stored_chunks(&file)? else { continue };
            let already_found = missing.get(&file);
            index
                .chunks
                .retain(|pos| !stored.contains(pos) && already_found.is_none_or(|found| !found.contains_key(pos)));
            if index.chunks.is_empty() {
                continue;
            }
            let scratch = tempfile::tempdir().map_err(io_error("write in", &std::env::temp_dir()))?;
            let Some((zip, copy)) = copies.region(number, &index.file_name, scratch.path())? else { continue };
            for pos in index.chunks {
                if has_sound_copy(&copy, pos)? {
                    missing.entry(file.clone()).or_default().insert(pos, zip.clone());
                }
            }
        }
    }
    Ok(missing)
}

/// The chunks that a region file lists, or `None` if its header is damaged, which is reported separately.
fn stored_chunks(file: &Path) -> Result<Option<BTreeSet<ChunkPos>>, LoadError> {
    match RawRegion::open(file) {
        Ok(None) => Ok(Some(BTreeSet::new())),
        Ok(Some(region)) if region.header_damage().is_none() => Ok(Some(region.positions().into_iter().collect())),
        Ok(Some(_)) | Err(LoadError::Damaged(_)) => Ok(None),
        Err(error) => Err(error),
    }
}

/// One finding for each file that is deleted or empty, and one for each chunk that any other file lacks.
pub(crate) fn describe(missing: &MissingChunks) -> Vec<Damage> {
    let mut findings = Vec::new();
    for (file, chunks) in missing {
        let state = match file.metadata() {
            Ok(metadata) if metadata.len() > 0 => {
                for (&pos, zip) in chunks {
                    let cause = format!("its index entry is gone, but the backup {} has it", zip.display());
                    findings.push(Damage::missing(file.clone(), Some(pos), cause));
                }
                continue;
            }
            Ok(_) => "it is empty",
            Err(_) => "it is missing",
        };
        let cause = match chunks.len() {
            0 => format!("{state}, and no backup has any of its chunks"),
            count => format!("{state}, but backups have {count} of its chunks"),
        };
        findings.push(Damage::missing(file.clone(), None, cause));
    }
    findings
}
