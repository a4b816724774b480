//! Writes the journal's values to the game's files, and then takes them out of the journal.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hylith_voxel::ChunkPos;

use super::Inner;
use super::key::{Key, world_path};
use crate::disk::folder_of;
use crate::json::{self, Check};
use crate::player_store::has_components;
use crate::region::RegionPos;
use crate::world_dir::has_config;

/// How many JSON files share their syncs, and so are in memory at once.
const MAX_FILES_PER_BATCH: usize = 2048;
/// Why a column that is too large for a region file stays in the journal.
const OVERSIZED: &str = "it holds too many entities and chests for a region file; remove some";

/// The keys that were not written, each with the cause.
type Failures = BTreeMap<Key, String>;

/// Runs a checkpoint, and returns a message for each thing that the game's files still lack afterwards.
pub(super) fn run(journal: &Inner) -> Vec<String> {
    let mut lines = find_deleted_files(journal);
    let cannot_write = |error| format!("cannot write {}: {error}", journal.log.path().display());
    if let Err(error) = journal.log.rewrite_if_needed() {
        lines.push(cannot_write(error));
        return lines;
    }
    let keys = journal.log.keys();
    if keys.is_empty() && !journal.log.has_file() {
        return lines;
    }

    let mut regions = BTreeMap::<(&str, RegionPos), Vec<(&Key, ChunkPos)>>::new();
    let mut folders = BTreeMap::<PathBuf, Vec<&Key>>::new();
    for key in &keys {
        if let Key::Chunk { world, x, z } = key {
            let pos = ChunkPos::new(*x, *z);
            regions.entry((world, RegionPos::of(pos))).or_default().push((key, pos));
        } else {
            folders.entry(folder_of(&key.path(&journal.universe)).into()).or_default().push(key);
        }
    }
    let mut failures = Failures::new();
    for ((world, region), chunks) in regions {
        if let Err(cause) = write_chunks(journal, world, region, &chunks, &mut failures) {
            failures.extend(chunks.iter().map(|&(key, _)| (key.clone(), cause.clone())));
        }
    }
    for (folder, keys) in folders {
        for keys in keys.chunks(MAX_FILES_PER_BATCH) {
            if let Err(cause) = write_files(journal, &folder, keys, &mut failures) {
                failures.extend(keys.iter().map(|&key| (key.clone(), cause.clone())));
            }
        }
    }

    for (key, cause) in &failures {
        journal.log.record_current_file_state(key);
        lines.push(format!("{key} is saved only in the journal: {cause}"));
    }
    if let Err(error) = journal.log.retain(|key| failures.contains_key(key)) {
        lines.push(cannot_write(error));
    }
    lines
}

/// Reports region files and configs that were deleted under the server. A save writes only what has changed, so it
/// relies on the rest still being there.
fn find_deleted_files(journal: &Inner) -> Vec<String> {
    let mut lines = Vec::new();
    for (folder, regions) in journal.worlds.all() {
        lines.extend(regions.check_files().iter().map(ToString::to_string));
        let path = world_path(&journal.universe, &folder);
        if matches!(has_config(&*journal.disk, &path), Ok(false)) {
            let config = path.join("config.json");
            lines.push(format!("{} was deleted while the server ran; restore it from a backup", config.display()));
        }
    }
    lines
}

/// Writes chunks of one region. An error is the cause for which none was written.
fn write_chunks(
    journal: &Inner,
    world: &str,
    region: RegionPos,
    chunks: &[(&Key, ChunkPos)],
    failures: &mut Failures,
) -> Result<(), String> {
    let store = journal.worlds.lock(&journal.universe, world).map_err(|error| error.to_string())?;
    let mut values = Vec::new();
    for &(key, pos) in chunks {
        match journal.log.get(key).map_err(|error| format!("it cannot be read from there: {error}"))? {
            Some(value) if value.is_oversized => _ = failures.insert(key.clone(), OVERSIZED.into()),
            Some(value) => values.push((key, pos, value.bytes)),
            None => {}
        }
    }
    if values.is_empty() {
        return Ok(());
    }
    let blobs: Vec<_> = values.iter().map(|(_, pos, bytes)| (*pos, &bytes[..])).collect();
    for (&(key, ..), result) in values.iter().zip(store.write(region, &blobs)) {
        if let Err(error) = result {
            failures.insert(key.clone(), crate::SaveError::from(error).to_string());
        }
    }
    Ok(())
}

/// Writes JSON files of one folder. An error is the cause for which none is known to be written.
fn write_files(journal: &Inner, folder: &Path, keys: &[&Key], failures: &mut Failures) -> Result<(), String> {
    let check: Check = match keys.first().and_then(|key| key.world()) {
        Some(world) => {
            journal.worlds.lock(&journal.universe, world).map_err(|error| error.to_string())?;
            |_| Ok(())
        }
        None => has_components,
    };
    let (mut files, mut written) = (Vec::new(), Vec::new());
    for &key in keys {
        if let Some(value) = journal.log.get(key).map_err(|error| format!("it cannot be read from there: {error}"))? {
            files.push((key.path(&journal.universe), value.bytes.to_vec()));
            written.push(key);
        }
    }
    let results = json::replace_many(&*journal.disk, folder, &files, check)
        .map_err(|error| format!("cannot write to {}: {error}", folder.display()))?;
    for ((key, (path, _)), result) in written.into_iter().zip(&files).zip(results) {
        if let Err(error) = result {
            failures.insert(key.clone(), format!("cannot write {}: {error}", path.display()));
        }
    }
    Ok(())
}
