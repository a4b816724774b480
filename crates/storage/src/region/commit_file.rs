//! Finishes a save from `chunks/hylith.commit`, the file that the first release of Hylith left if it crashed in one.
//!
//! That release had no journal. It wrote the chunks of a save to free space, listed their old and new places in the
//! file, and then changed the index entries one by one. Whoever finds the file writes the rest of them.
//!
//! The file is not trusted: the game's server or `repair` may have been at the files since. It counts only while every
//! chunk that it lists is as the save found it or as the save left it.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use hylith_voxel::ChunkPos;
use serde::Deserialize;

use super::file::{ChunkVersion, RegionFile};
use super::{RegionPos, RegionStore, io_error, slot};
use crate::LoadError;

/// The name of the file, in the folder `chunks`.
const FILE_NAME: &str = "hylith.commit";
/// The only version of its format.
const VERSION: u32 = 1;
/// The most bytes that are read. The largest save of that release wrote fewer.
const MAX_BYTES: u64 = 16 << 20;

/// Chunks of one file whose data is synced, and at which no index entry points yet.
struct Staged {
    file: Arc<RegionFile>,
    runs: Vec<(usize, Range<u32>)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct CommitFile {
    version: u32,
    /// Each chunk's x and z, its old data and its new.
    chunks: Vec<(i32, i32, ChunkVersion, ChunkVersion)>,
}

impl RegionStore {
    /// Finishes a save that a crash cut short. Only the first call does anything.
    pub(crate) fn recover(&self) {
        self.recovery.call_once(|| match self.finish_interrupted_save() {
            Ok(0) => {}
            Ok(count) => tracing::info!("Finished an interrupted save of {count} chunks in {}.", self.dir.display()),
            Err(error) => tracing::warn!("An interrupted save is not finished; each chunk is old or new: {error}"),
        });
    }

    fn commit_file_path(&self) -> PathBuf {
        self.dir.join(FILE_NAME)
    }

    fn write_entries(&self, staged: &[Staged]) -> Vec<Result<(), LoadError>> {
        let results: Vec<_> = staged.iter().flat_map(|part| part.file.commit(&part.runs)).collect();
        if results.iter().all(Result::is_ok) {
            // This needs no sync: a file that comes back asks for what is there already.
            _ = self.disk.remove(&self.commit_file_path());
        }
        results
    }

    fn finish_interrupted_save(&self) -> Result<usize, LoadError> {
        let path = self.commit_file_path();
        let bytes = match self.disk.read(&path, MAX_BYTES) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(0);
            }
            bytes => bytes.map_err(|error| io_error(&path, error))?,
        };
        let refused = |why: &str| io_error(&path, io::Error::other(why));
        let commit_file = match serde_json::from_slice::<CommitFile>(&bytes) {
            Ok(parsed) if parsed.version == VERSION => parsed,
            _ => return Err(refused("it is damaged, or of a newer Hylith")),
        };
        let mut staged = BTreeMap::new();
        let outcome = self.restage(&commit_file, &mut staged);
        let staged: Vec<_> = staged.into_values().collect();
        if !matches!(outcome, Ok(true)) {
            staged.iter().for_each(|part| part.file.unstage(&part.runs));
            outcome?;
            _ = self.disk.remove(&path);
            return Err(refused("the chunks that it lists have changed since"));
        }
        self.write_entries(&staged).into_iter().try_fold(0, |count, result| result.map(|()| count + 1))
    }

    /// Stages again what a file lists and the indexes lack. It tells whether the file fits the files.
    fn restage(&self, commit_file: &CommitFile, staged: &mut BTreeMap<RegionPos, Staged>) -> Result<bool, LoadError> {
        for &(x, z, old, new) in &commit_file.chunks {
            let pos = ChunkPos::new(x, z);
            let Some(file) = self.file(RegionPos::of(pos))? else { return Ok(false) };
            let Staged { file, runs } = staged.entry(file.region).or_insert(Staged { file, runs: Vec::new() });
            // The entries that were written may not be synced yet.
            file.prepare(&*self.disk)?;
            let now = file.chunk_version(file.entry(slot(pos))).map_err(|error| io_error(&self.dir, error))?;
            if now != new {
                let run = if now == old { file.restage(new)? } else { None };
                let Some(run) = run else { return Ok(false) };
                runs.push((slot(pos), run));
            }
        }
        Ok(true)
    }
}
