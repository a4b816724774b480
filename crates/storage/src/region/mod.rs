//! Region files: 32 x 32 chunks each, behind an index.
//!
//! The rules that keep a world safe:
//!
//! 1. A chunk is written to free segments, never over its old ones.
//! 2. Its data is synced before the index entry that points at it is written.
//! 3. That entry is synced before the old segments are used again.
//! 4. A chunk is replaced only once it has been read without fault.
//! 5. A reader holds the index while it reads, so its segments cannot be freed under it.
//! 6. The entries of one save are listed in a note before the first is written, so that a crash cannot part them.

mod blob;
mod commit;
mod file;
mod raw;
mod space;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once, Weak};

use hylith_voxel::ChunkPos;
use parking_lot::Mutex;

use self::commit::Staged;
use self::file::RegionFile;
pub use self::raw::RawRegion;
use crate::disk::{Disk, OsDisk};
use crate::{Chunk, ChunkStore, LoadError, Names, SaveError};

/// How many region files of a world stay open when idle. One that was written to has two handles.
const OPEN_FILES: usize = 32;
/// How many region files one commit may have, all of which are open meanwhile.
const FILES_PER_COMMIT: usize = 64;
const SLOTS: usize = 1024;
const SEGMENT: u64 = 4096;
const INDEX_START: u64 = 32;
const DATA_START: u64 = INDEX_START + 4 * SLOTS as u64;

pub(crate) fn slot(pos: ChunkPos) -> usize {
    hylith_voxel::footprint_index(pos.x, pos.z)
}

/// Segments are counted from 1.
fn segment_offset(segment: u32) -> u64 {
    DATA_START + (u64::from(segment) - 1) * SEGMENT
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RegionPos(i32, i32);

impl RegionPos {
    fn of(pos: ChunkPos) -> Self {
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
    /// The most recently used is last. A file in use is never closed, so none is open twice.
    open: Mutex<Vec<Arc<RegionFile>>>,
    /// Held while there is a note, of which a world has one.
    committing: Mutex<()>,
    recovery: Once,
}

impl RegionStore {
    pub(crate) fn new(dir: PathBuf, disk: Arc<dyn Disk>) -> Self {
        Self { dir, disk, open: Mutex::default(), committing: Mutex::default(), recovery: Once::new() }
    }

    /// The one store of this process for a world's folder: two would hand out the same segments.
    ///
    /// With `is_new`, a store that is left from a deleted world of the same name is not reused.
    pub(crate) fn shared(world: &Path, is_new: bool) -> io::Result<Arc<Self>> {
        static STORES: Mutex<BTreeMap<PathBuf, Weak<RegionStore>>> = Mutex::new(BTreeMap::new());
        let key = world.canonicalize()?;
        let mut stores = STORES.lock();
        stores.retain(|_, store| store.strong_count() > 0);
        if let Some(store) = stores.get(&key).and_then(Weak::upgrade).filter(|_| !is_new) {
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

    fn file(&self, region: RegionPos) -> Result<Option<Arc<RegionFile>>, LoadError> {
        let mut open = self.open.lock();
        let file = match open.iter().rposition(|file| file.region == region) {
            Some(at) => open.remove(at),
            None => match RegionFile::open(&*self.disk, self.dir.join(region.file_name()), region)? {
                Some(file) => Arc::new(file),
                None => return Ok(None),
            },
        };
        open.push(file.clone());
        close_idle(&mut open);
        Ok(Some(file))
    }

    fn file_for_saving(&self, region: RegionPos) -> Result<Arc<RegionFile>, LoadError> {
        static CREATING: Mutex<()> = Mutex::new(());
        if let Some(file) = self.file(region)? {
            return Ok(file);
        }
        let _only_creator = CREATING.lock();
        let path = self.dir.join(region.file_name());
        if self.file(region)?.is_none() {
            RegionFile::create(&*self.disk, &path).map_err(|error| io_error(&path, error))?;
        }
        self.file(region)?.ok_or_else(|| io_error(&path, io::ErrorKind::NotFound.into()))
    }

    /// Writes the data of the `chunks` with these numbers, which lie in one region, and notes each failure in `results`.
    fn stage(
        &self,
        (region, numbers): &(RegionPos, Vec<usize>),
        chunks: &[(ChunkPos, Chunk)],
        names: &dyn Names,
        results: &mut [Result<(), SaveError>],
    ) -> Option<Staged> {
        let (mut encoded, mut blobs) = (Vec::new(), Vec::new());
        for &number in numbers {
            let (pos, chunk) = &chunks[number];
            match blob::encode(chunk, names) {
                Ok(blob) => {
                    encoded.push(number);
                    blobs.push((slot(*pos), blob));
                }
                Err(error) => results[number] = Err(error),
            }
        }
        let written = (!blobs.is_empty())
            .then(|| self.file_for_saving(*region))?
            .and_then(|file| Ok((file.stage(&*self.disk, &blobs)?, file)));
        let (each, file) =
            written.inspect_err(|error| encoded.iter().for_each(|&at| results[at] = Err(error.clone().into()))).ok()?;
        let mut runs = Vec::new();
        for ((number, (slot, _)), run) in encoded.into_iter().zip(blobs).zip(each) {
            match run {
                Ok(run) => runs.push((slot, run)),
                Err(error) => results[number] = Err(error.into()),
            }
        }
        (!runs.is_empty()).then_some(Staged { file, runs })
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
        self.recover();
        let mut results = vec![Ok(()); chunks.len()];
        for group in Vec::from_iter(by_region).chunks(FILES_PER_COMMIT) {
            let staged: Vec<_> =
                group.iter().filter_map(|region| self.stage(region, chunks, names, &mut results)).collect();
            if !staged.is_empty() {
                let numbers = group.iter().flat_map(|(_, numbers)| numbers).filter(|&&number| results[number].is_ok());
                for (&number, result) in Vec::from_iter(numbers).into_iter().zip(self.commit(&staged)) {
                    results[number] = result.map_err(SaveError::from);
                }
            }
            drop(staged);
            close_idle(&mut self.open.lock());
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

fn close_idle(open: &mut Vec<Arc<RegionFile>>) {
    while open.len() > OPEN_FILES
        && let Some(idle) = open.iter().position(|file| Arc::strong_count(file) == 1)
    {
        open.remove(idle);
    }
}

fn io_error(path: &Path, error: io::Error) -> LoadError {
    LoadError::Io { path: path.to_owned(), error: Arc::new(error) }
}
