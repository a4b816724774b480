//! Region files: 32 x 32 chunks each, behind an index.
//!
//! The rules that keep a world safe:
//!
//! 1. A chunk is written to free segments, never over its old ones.
//! 2. Its data is synced before the index entry that points at it is written.
//! 3. That entry is synced before the old segments are used again.
//! 4. A chunk is replaced only once it has been read without fault.
//! 5. A reader holds the index while it reads, so its segments cannot be freed under it.
//! 6. A file that has been seen is never taken for one that does not exist yet. If it goes, that is damage.
//!
//! Each chunk is thus old or new after a crash. It is the [journal](crate::Journal) that keeps chunks together.

pub(crate) mod blob;
mod commit_file;
mod file;
mod fingerprint;
mod open_files;
mod raw;
mod space;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once, Weak};

use hylith_voxel::ChunkPos;
use parking_lot::Mutex;

use self::file::RegionFile;
pub(crate) use self::file::entry_offset;
pub(crate) use self::fingerprint::{fingerprint, stored_fingerprint};
use self::open_files::OpenFiles;
pub use self::raw::RawRegion;
use crate::chunk::Limits;
use crate::disk::{Disk, Mode, OsDisk};
use crate::{Chunk, ChunkStore, Damage, LoadError, Names, SaveError};

/// The chunks in a region file, each of which has one slot in its index.
const SLOTS: usize = 1024;
/// The size of a segment, the unit in which a file's space is given to chunks.
const SEGMENT: u64 = 4096;
/// The offset of the index, which holds the first segment of each slot, or 0.
const INDEX_START: u64 = 32;
/// The offset of the first segment.
const DATA_START: u64 = INDEX_START + 4 * SLOTS as u64;

pub(crate) fn slot(pos: ChunkPos) -> usize {
    hylith_voxel::footprint_index(pos.x, pos.z)
}

/// The offset of a segment in the file. Segments are numbered from 1.
fn segment_offset(segment: u32) -> u64 {
    DATA_START + (u64::from(segment) - 1) * SEGMENT
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RegionPos(i32, i32);

impl RegionPos {
    pub(crate) fn of(pos: ChunkPos) -> Self {
        Self(pos.x >> 5, pos.z >> 5)
    }

    fn chunk(self, slot: usize) -> ChunkPos {
        ChunkPos::new(self.0 << 5 | slot as i32 & 31, self.1 << 5 | slot as i32 >> 5)
    }

    fn file_name(self) -> String {
        format!("{}.{}.region.bin", self.0, self.1)
    }

    fn parse(name: &str) -> Option<Self> {
        let (x, z) = name.strip_suffix(".region.bin")?.split_once('.')?;
        let region = Self(x.parse().ok()?, z.parse().ok()?);
        (Self::of(region.chunk(0)).file_name() == name).then_some(region)
    }
}

/// The `chunks` folder of a world.
pub(crate) struct RegionStore {
    dir: PathBuf,
    disk: Arc<dyn Disk>,
    open: OpenFiles,
    /// The regions that are known to have had a file with an index. It is locked while a file is opened or made, so
    /// that none is open twice.
    seen: Mutex<BTreeSet<RegionPos>>,
    /// Makes sure that a `hylith.commit` file is looked for only once.
    recovery: Once,
}

impl RegionStore {
    pub(crate) fn new(dir: PathBuf, disk: Arc<dyn Disk>) -> Self {
        Self { dir, disk, open: OpenFiles::new(), seen: Mutex::default(), recovery: Once::new() }
    }

    /// The one store of this process for a world's folder: two would hand out the same segments.
    ///
    /// With `is_new`, a store that is left from a deleted world of the same name is not reused.
    pub(crate) fn shared(world: &Path, is_new: bool) -> io::Result<Arc<Self>> {
        static STORES: Mutex<BTreeMap<PathBuf, Weak<RegionStore>>> = Mutex::new(BTreeMap::new());
        let key = world.canonicalize()?;
        let mut stores = STORES.lock();
        stores.retain(|_, store| store.strong_count() > 0);
        if !is_new && let Some(store) = stores.get(&key).and_then(Weak::upgrade) {
            return Ok(store);
        }
        let store = Arc::new(Self::new(world.join("chunks"), Arc::new(OsDisk)));
        stores.insert(key, Arc::downgrade(&store));
        Ok(store)
    }

    /// The regions that have a file, in order.
    pub(crate) fn regions(&self) -> Result<Vec<RegionPos>, LoadError> {
        let names = self.disk.list(&self.dir).map_err(|error| io_error(&self.dir, error))?;
        let mut regions: Vec<_> = names.iter().filter_map(|name| RegionPos::parse(name)).collect();
        regions.sort_unstable();
        Ok(regions)
    }

    /// The chunks that one region's index lists.
    pub(crate) fn positions_in(&self, region: RegionPos) -> Result<Vec<ChunkPos>, LoadError> {
        Ok(self.file(region)?.map(|file| file.positions()).unwrap_or_default())
    }

    /// Writes encoded chunks that all lie in `region`, with two syncs, and gives a result for each in order.
    pub(crate) fn write(&self, region: RegionPos, blobs: &[(ChunkPos, &[u8])]) -> Vec<Result<(), LoadError>> {
        self.recover();
        let by_slot: Vec<_> = blobs.iter().map(|&(pos, blob)| (slot(pos), blob)).collect();
        let staged = self.file_for_saving(region).and_then(|file| Ok((file.stage(&*self.disk, &by_slot)?, file)));
        let (runs, file) = match staged {
            Ok(staged) => staged,
            Err(error) => return vec![Err(error); blobs.len()],
        };
        let (mut results, mut written, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
        for (number, run) in runs.into_iter().enumerate() {
            if let Ok(run) = &run {
                written.push((by_slot[number].0, run.clone()));
                numbers.push(number);
            }
            results.push(run.map(drop));
        }
        if !written.is_empty() {
            for (number, result) in numbers.into_iter().zip(file.commit(&written)) {
                results[number] = result;
            }
        }
        results
    }

    /// Forgets what is known from before the world was locked, and notes which region files there are now, so that
    /// [`check_files`](Self::check_files) notices if one disappears.
    pub(crate) fn rescan_files(&self) {
        let mut seen = self.seen.lock();
        seen.iter().for_each(|&region| self.open.close(region));
        // If the files cannot be listed, reading any of them gives the cause.
        *seen = self.regions().into_iter().flatten().filter(|&region| self.has_bytes(region)).collect();
    }

    /// Looks for region files that were deleted or emptied under this process. It puts back each that is still open,
    /// and gives the damage for each of the others.
    pub(crate) fn check_files(&self) -> Vec<Damage> {
        let seen = self.seen.lock();
        let mut lost = Vec::new();
        for &region in seen.iter() {
            self.close_if_moved(region);
            if !self.has_bytes(region) {
                lost.push(self.lost(region));
            }
        }
        lost
    }

    fn path(&self, region: RegionPos) -> PathBuf {
        self.dir.join(region.file_name())
    }

    /// A file that cannot be examined counts as there, so that reading it gives the cause.
    fn has_bytes(&self, region: RegionPos) -> bool {
        match self.disk.open(&self.path(region), Mode::Read).and_then(|file| file.size()) {
            Ok(size) => size > 0,
            Err(error) => error.kind() != io::ErrorKind::NotFound,
        }
    }

    fn lost(&self, region: RegionPos) -> Damage {
        let cause = "it was deleted or emptied while the server ran. Stop the server; `hylith world repair` then \
                     brings its chunks back from a backup";
        Damage { file: self.path(region), chunk: None, offset: 0, cause: cause.into() }
    }

    /// Closes a file that is no longer the one at its path. If there is none, it is first written there again.
    /// The caller holds the lock on `seen`.
    fn close_if_moved(&self, region: RegionPos) {
        let Some(file) = self.open.get(region).filter(|file| !file.is_in_place()) else { return };
        let path = self.path(region);
        if self.disk.open(&path, Mode::Read).is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
            if let Err(error) = file.restore(&*self.disk) {
                // The handle is all that is left of the chunks, so it stays open for the next try.
                tracing::error!("{} was deleted while the server ran, and cannot be put back: {error}", path.display());
                return;
            }
            tracing::warn!("{} was deleted while the server ran, and has been put back.", path.display());
        }
        self.open.close(region);
    }

    fn file(&self, region: RegionPos) -> Result<Option<Arc<RegionFile>>, LoadError> {
        self.open_file(region, &mut self.seen.lock())
    }

    fn open_file(
        &self,
        region: RegionPos,
        seen: &mut BTreeSet<RegionPos>,
    ) -> Result<Option<Arc<RegionFile>>, LoadError> {
        if let Some(file) = self.open.get(region) {
            return Ok(Some(file));
        }
        match RegionFile::open(&*self.disk, self.path(region), region)? {
            Some(file) => {
                seen.insert(region);
                Ok(Some(self.open.add(file)))
            }
            None if seen.contains(&region) => Err(self.lost(region).into()),
            None => Ok(None),
        }
    }

    fn file_for_saving(&self, region: RegionPos) -> Result<Arc<RegionFile>, LoadError> {
        let (mut seen, path) = (self.seen.lock(), self.path(region));
        self.close_if_moved(region);
        if self.open_file(region, &mut seen)?.is_none() {
            RegionFile::create(&*self.disk, &path).map_err(|error| io_error(&path, error))?;
        }
        match self.open_file(region, &mut seen)? {
            Some(file) if file.is_in_place() => Ok(file),
            _ => Err(self.lost(region).into()),
        }
    }
}

impl ChunkStore for RegionStore {
    fn load(&self, pos: ChunkPos, names: &dyn Names) -> Result<Option<Chunk>, LoadError> {
        self.file(RegionPos::of(pos))?.map_or(Ok(None), |file| file.load(slot(pos), names))
    }

    fn save(&self, chunks: &[(ChunkPos, Chunk)], names: &dyn Names) -> Vec<Result<(), SaveError>> {
        let mut by_region = BTreeMap::<_, Vec<_>>::new();
        for (number, (pos, _)) in chunks.iter().enumerate() {
            by_region.entry(RegionPos::of(*pos)).or_default().push(number);
        }
        let mut results = vec![Ok(()); chunks.len()];
        for (region, numbers) in by_region {
            let mut encoded = Vec::new();
            for number in numbers {
                match blob::encode(&chunks[number].1, names, Limits::REGION) {
                    Ok(blob) => encoded.push((number, blob.bytes)),
                    Err(error) => results[number] = Err(error),
                }
            }
            if encoded.is_empty() {
                continue;
            }
            let blobs: Vec<_> = encoded.iter().map(|(number, bytes)| (chunks[*number].0, &bytes[..])).collect();
            for ((number, _), result) in encoded.iter().zip(self.write(region, &blobs)) {
                results[*number] = result.map_err(SaveError::from);
            }
        }
        results
    }

    fn contains(&self, pos: ChunkPos) -> Result<bool, LoadError> {
        Ok(self.file(RegionPos::of(pos))?.is_some_and(|file| file.contains(slot(pos))))
    }

    fn positions(&self) -> Result<Vec<ChunkPos>, LoadError> {
        let mut positions = Vec::new();
        for region in self.regions()? {
            match self.positions_in(region) {
                Err(LoadError::Damaged(_)) => {}
                listed => positions.extend(listed?),
            }
        }
        positions.sort_unstable();
        Ok(positions)
    }
}

pub(crate) fn io_error(path: &Path, error: io::Error) -> LoadError {
    LoadError::Io { path: path.to_owned(), error: Arc::new(error) }
}
