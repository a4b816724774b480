//! Makes the chunks of one save appear together, whichever files they are in.
//!
//! Things move between chunks, so a save that is cut short between two index entries would double or lose them. Before
//! the first entry changes, all of them are therefore listed in a note, and whoever finds the note writes the rest.
//!
//! The note is never needed to read a world, and is not trusted: the game's server or `repair` may have been at the
//! files since. It counts only while every chunk that it lists is as the save found it or as the save left it.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use hylith_voxel::ChunkPos;
use serde::{Deserialize, Serialize};

use super::file::{RegionFile, Stamp};
use super::{RegionPos, RegionStore, io_error, slot};
use crate::{LoadError, durable};

const NOTE: &str = "hylith.commit";
const VERSION: u32 = 1;
/// A note with every chunk of the most files that one commit has is smaller.
const MAX_BYTES: u64 = 16 << 20;

/// Chunks of one file whose data is synced, and at which no index entry points yet.
pub(super) struct Staged {
    pub(super) file: Arc<RegionFile>,
    pub(super) runs: Vec<(usize, Range<u32>)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Note {
    version: u32,
    /// Each chunk's x and z, its old data and its new.
    chunks: Vec<(i32, i32, Stamp, Stamp)>,
}

impl RegionStore {
    /// Points the indexes at staged chunks, and gives a result for each in order.
    pub(super) fn commit(&self, staged: &[Staged]) -> Vec<Result<(), LoadError>> {
        let _only_committer = self.committing.lock();
        if let Err(error) = self.write_note(staged).or_else(|_| self.withdraw_note()) {
            staged.iter().for_each(|part| part.file.unstage(&part.runs));
            let failure = Err(io_error(&self.note_path(), error));
            return staged.iter().flat_map(|part| &part.runs).map(|_| failure.clone()).collect();
        }
        self.write_entries(staged)
    }

    /// Finishes a save that a crash cut short. Only the first call does anything.
    pub(crate) fn recover(&self) {
        self.recovery.call_once(|| match self.finish_noted() {
            Ok(0) => {}
            Ok(count) => tracing::info!("Finished an interrupted save of {count} chunks in {}.", self.dir.display()),
            Err(error) => tracing::warn!("An interrupted save is not finished; each chunk is old or new: {error}"),
        });
    }

    fn note_path(&self) -> PathBuf {
        self.dir.join(NOTE)
    }

    fn write_note(&self, staged: &[Staged]) -> io::Result<()> {
        let mut chunks = Vec::new();
        for Staged { file, runs } in staged {
            for (slot, run) in runs {
                let pos = file.region.chunk(*slot);
                chunks.push((pos.x, pos.z, file.stamp(file.entry(*slot))?, file.stamp(run.start as i32)?));
            }
        }
        let path = self.note_path();
        durable::replace(&*self.disk, &path, &serde_json::to_vec(&Note { version: VERSION, chunks })?, &path)
    }

    /// Lets a save go on without a note, as on a disk that has room only inside the region files. An earlier note must
    /// then be gone for good, or it could take back what this save writes.
    fn withdraw_note(&self) -> io::Result<()> {
        match self.disk.remove(&self.note_path()) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => self.disk.sync_dir(&self.dir),
        }
    }

    fn write_entries(&self, staged: &[Staged]) -> Vec<Result<(), LoadError>> {
        let results: Vec<_> = staged.iter().flat_map(|part| part.file.commit(&part.runs)).collect();
        if results.iter().all(Result::is_ok) {
            // This needs no sync: a note that comes back asks for what is there already.
            _ = self.disk.remove(&self.note_path());
        }
        results
    }

    fn finish_noted(&self) -> Result<usize, LoadError> {
        let (_only_committer, path) = (self.committing.lock(), self.note_path());
        let bytes = match self.disk.read(&path, MAX_BYTES) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(0);
            }
            bytes => bytes.map_err(|error| io_error(&path, error))?,
        };
        let refused = |why: &str| io_error(&path, io::Error::other(why));
        let note = serde_json::from_slice(&bytes).ok().filter(|note: &Note| note.version == VERSION);
        let note = note.ok_or_else(|| refused("it is damaged, or of a newer Hylith"))?;
        let mut staged = BTreeMap::new();
        let outcome = self.restage(&note, &mut staged);
        let staged: Vec<_> = staged.into_values().collect();
        if !matches!(outcome, Ok(true)) {
            staged.iter().for_each(|part| part.file.unstage(&part.runs));
            outcome?;
            _ = self.disk.remove(&path);
            return Err(refused("the chunks that it lists have changed since"));
        }
        self.write_entries(&staged).into_iter().try_fold(0, |count, result| result.map(|()| count + 1))
    }

    /// Stages again what a note lists and the indexes lack. It tells whether the note fits the files.
    fn restage(&self, note: &Note, staged: &mut BTreeMap<RegionPos, Staged>) -> Result<bool, LoadError> {
        for &(x, z, old, new) in &note.chunks {
            let pos = ChunkPos::new(x, z);
            let Some(file) = self.file(RegionPos::of(pos))? else { return Ok(false) };
            let Staged { file, runs } = staged.entry(file.region).or_insert(Staged { file, runs: Vec::new() });
            // The entries that were written may not be synced yet.
            file.prepare(&*self.disk)?;
            let now = file.stamp(file.entry(slot(pos))).map_err(|error| io_error(&self.dir, error))?;
            if now != new {
                let run = if now == old { file.restage(new)? } else { None };
                let Some(run) = run else { return Ok(false) };
                runs.push((slot(pos), run));
            }
        }
        Ok(true)
    }
}
