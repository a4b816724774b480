//! One open region file.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hylith_voxel::ChunkPos;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard, RwLock};
use serde::Deserialize;

use super::blob::{self, Lengths};
use super::space::Space;
use super::{DATA_START, INDEX_START, RegionPos, SEGMENT, SLOTS, io_error, segment_offset};
use crate::disk::{Disk, DiskFile, Mode, folder_of};
use crate::{Chunk, Damage, DecodeError, InternedNames, LoadError, Names, durable};

/// What every region file starts with.
const MAGIC: &[u8; 20] = b"HytaleIndexedStorage";
/// The version of the region format that is read and written.
const VERSION: i32 = 1;

pub(super) struct RegionFile {
    pub(super) region: RegionPos,
    path: PathBuf,
    reader: Box<dyn DiskFile>,
    /// The first segment of each slot, as far as it is known to be synced.
    index: RwLock<[i32; SLOTS]>,
    /// The slots whose chunk was read without fault or written since the file was opened.
    sound: [AtomicBool; SLOTS],
    /// Made by the first save, so that reading needs no right to write.
    writer: Mutex<Option<Writer>>,
}

struct Writer {
    file: Box<dyn DiskFile>,
    space: Space,
    /// A commit has failed, so the disk may hold other entries than the index does.
    needs_rewrite: bool,
}

/// Tells one stored chunk from another: its index entry, its lengths, and its last bytes, which hold its checksum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize))]
pub(super) struct ChunkVersion(i32, u64, u64);

impl RegionFile {
    /// Opens a file for reading. One that is missing or has no bytes gives `None`.
    pub(super) fn open(disk: &dyn Disk, path: PathBuf, region: RegionPos) -> Result<Option<Self>, LoadError> {
        match Self::open_ignoring_header(disk, path, region)? {
            Some((_, Some(damage))) => Err(damage.into()),
            opened => Ok(opened.map(|(file, _)| file)),
        }
    }

    /// Opens a file as if its header were right, and says what is wrong with that.
    pub(super) fn open_ignoring_header(
        disk: &dyn Disk,
        path: PathBuf,
        region: RegionPos,
    ) -> Result<Option<(Self, Option<Damage>)>, LoadError> {
        let reader = match disk.open(&path, Mode::Read) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            reader => reader.map_err(|error| io_error(&path, error))?,
        };
        let size = reader.size().map_err(|error| io_error(&path, error))?;
        if size == 0 {
            return Ok(None);
        }
        let mut header = [0; DATA_START as usize];
        reader.read_at(&mut header[..size.min(DATA_START) as usize], 0).map_err(|error| io_error(&path, error))?;
        let number = |offset: usize| i32::from_be_bytes(header.as_chunks().0[offset / 4]);
        let fault = match (number(20), number(24), number(28)) {
            _ if size < DATA_START => Some((size, "it ends inside its index".to_owned())),
            _ if !header.starts_with(MAGIC) => Some((0, "it does not start with \"HytaleIndexedStorage\"".to_owned())),
            (0, 1.., _) => Some((
                20,
                "it is of version 0, from before the game's release. To convert it, open the world once \
                             with a Hytale server of April 2026 or earlier"
                    .to_owned(),
            )),
            (version @ 2..=255, ..) => Some((20, format!("version {version} is unknown; it needs a newer Hylith"))),
            (version, ..) if version != VERSION => Some((20, format!("its version, {version}, is impossible"))),
            (_, slots, _) if slots != SLOTS as i32 => Some((24, format!("it has {slots} slots, not {SLOTS}"))),
            (.., size) if size != SEGMENT as i32 => {
                Some((28, format!("its segments have {size} bytes, not {SEGMENT}")))
            }
            _ => None,
        };
        let damage = fault.map(|(offset, cause)| Damage { file: path.clone(), chunk: None, offset, cause });
        let index = RwLock::new(std::array::from_fn(|slot| number(entry_offset(slot) as usize)));
        let sound = std::array::from_fn(|_| AtomicBool::new(false));
        Ok(Some((Self { region, path, reader, index, sound, writer: Mutex::new(None) }, damage)))
    }

    /// Makes a file without chunks, which appears whole or not at all.
    pub(super) fn create(disk: &dyn Disk, path: &Path) -> io::Result<()> {
        durable::replace(disk, path, &header(&[0; SLOTS]), path)
    }

    /// Whether the file at this one's path is still this one, and still has its index.
    pub(super) fn is_in_place(&self) -> bool {
        self.reader.is_at(&self.path) && self.reader.size().is_ok_and(|size| size >= DATA_START)
    }

    /// Writes a file that was deleted back to its path, from the open handle.
    pub(super) fn restore(&self, disk: &dyn Disk) -> io::Result<()> {
        let _no_writes = self.writer.lock();
        let mut bytes = vec![0; self.reader.size()? as usize];
        self.reader.read_at(&mut bytes, 0)?;
        if !bytes.starts_with(MAGIC) {
            return Err(io::Error::other("it was emptied"));
        }
        durable::replace(disk, &self.path, &bytes, &self.path)
    }

    pub(super) fn entry(&self, slot: usize) -> i32 {
        self.index.read()[slot]
    }

    pub(super) fn contains(&self, slot: usize) -> bool {
        self.entry(slot) != 0
    }

    pub(super) fn positions(&self) -> Vec<ChunkPos> {
        let index = self.index.read();
        (0..SLOTS).filter(|&slot| index[slot] != 0).map(|slot| self.region.chunk(slot)).collect()
    }

    pub(super) fn load(&self, slot: usize, names: &dyn Names) -> Result<Option<Chunk>, LoadError> {
        let chunk = self.read(slot, names);
        match &chunk {
            Ok(_) => self.sound[slot].store(true, Relaxed),
            Err(LoadError::Damaged(_)) => self.sound[slot].store(false, Relaxed),
            Err(_) => {}
        }
        chunk
    }

    /// A slot's lengths and frame as they are stored.
    pub(super) fn blob(&self, slot: usize) -> Result<Option<Vec<u8>>, LoadError> {
        Ok(self.frame(slot)?.map(|(_, lengths, frame)| lengths.with_frame(&frame)))
    }

    fn damage(&self, slot: usize, offset: u64, cause: String) -> LoadError {
        Damage { file: self.path.clone(), chunk: Some(self.region.chunk(slot)), offset, cause }.into()
    }

    /// A slot's index entry, and what that points at.
    fn frame(&self, slot: usize) -> Result<Option<(i32, Lengths, Vec<u8>)>, LoadError> {
        let failed = |error| io_error(&self.path, error);
        let damage = |offset, cause| self.damage(slot, offset, cause);
        let index = self.index.read();
        let entry = index[slot];
        if entry == 0 {
            return Ok(None);
        }
        let size = self.reader.size().map_err(failed)?;
        if entry < 0 || segment_offset(entry as u32) + blob::HEADER as u64 > size {
            return Err(damage(entry_offset(slot), format!("its index entry, {entry}, points outside the file")));
        }
        // A chunk does not state its position, so there is no telling which entry is right.
        if index.iter().filter(|&&other| other == entry).count() > 1 {
            let other = (0..SLOTS).find(|&other| other != slot && index[other] == entry).unwrap_or(slot);
            let cause = format!("it overlaps chunk {}, which has the same index entry", self.region.chunk(other));
            return Err(damage(entry_offset(slot), cause));
        }
        let offset = segment_offset(entry as u32);
        let mut header = [0; blob::HEADER];
        self.reader.read_at(&mut header, offset).map_err(failed)?;
        let lengths = Lengths::parse(header).map_err(|cause| damage(offset, cause))?;
        if offset + (blob::HEADER + lengths.frame) as u64 > size {
            return Err(damage(offset, format!("its {} bytes pass the end of the file", lengths.frame)));
        }
        let mut frame = vec![0; lengths.frame];
        self.reader.read_at(&mut frame, offset + blob::HEADER as u64).map_err(failed)?;
        Ok(Some((entry, lengths, frame)))
    }

    fn read(&self, slot: usize, names: &dyn Names) -> Result<Option<Chunk>, LoadError> {
        let Some((entry, lengths, frame)) = self.frame(slot)? else { return Ok(None) };
        let damage = |cause| self.damage(slot, segment_offset(entry as u32), cause);
        // Of two chunks that overlap in part, the one that still reads is the one that is right.
        blob::decode(lengths, &frame, names).map(Some).map_err(|error| {
            let inside = entry.saturating_add(1)..entry.saturating_add_unsigned(lengths.segments());
            match (error, self.index.read().iter().position(|other| inside.contains(other))) {
                (DecodeError::Name(error), _) => error.into(),
                (error, None) => damage(error.to_string()),
                (error, Some(other)) => damage(format!("it overlaps chunk {}; {error}", self.region.chunk(other))),
            }
        })
    }

    /// Identifies the stored chunk that an index entry points at.
    pub(super) fn chunk_version(&self, entry: i32) -> io::Result<ChunkVersion> {
        let (mut header, mut tail) = ([0; blob::HEADER], [0; 8]);
        if entry > 0 {
            let offset = segment_offset(entry as u32);
            self.reader.read_at(&mut header, offset)?;
            let frame = Lengths::parse(header).map_or(0, |lengths| lengths.frame);
            self.reader.read_at(&mut tail, offset + (blob::HEADER + frame - 8) as u64)?;
        }
        Ok(ChunkVersion(entry, u64::from_be_bytes(header), u64::from_be_bytes(tail)))
    }

    /// Writes each blob to free segments, with one sync for them all. The segments stay taken until they are
    /// [committed](Self::commit) or [given back](Self::unstage).
    pub(super) fn stage(
        &self,
        disk: &dyn Disk,
        blobs: &[(usize, &[u8])],
    ) -> Result<Vec<Result<Range<u32>, LoadError>>, LoadError> {
        let failed = |error| io_error(&self.path, error);
        self.prepare(disk)?;
        let Writer { file, space, needs_rewrite } = &mut *self.writer()?;
        if *needs_rewrite {
            // Segments are about to be freed by the index in memory, so the disk must agree with it again.
            file.write_at(&header(&self.index.read()), 0).map_err(failed)?;
        }
        let mut write_data = |(slot, blob): &(usize, &[u8])| -> Result<Range<u32>, LoadError> {
            if !self.sound[*slot].load(Relaxed) {
                self.load(*slot, &InternedNames::new())?;
            }
            let run = space.take(blob::segments(blob.len())).map_err(failed)?;
            file.write_at(blob, segment_offset(run.start))
                .inspect_err(|_| space.release(run.clone()))
                .map_err(failed)?;
            Ok(run)
        };
        let runs: Vec<_> = blobs.iter().map(&mut write_data).collect();
        if let Err(error) = file.sync() {
            runs.into_iter().flatten().for_each(|run| space.release(run));
            return Err(failed(error));
        }
        *needs_rewrite = false;
        Ok(runs)
    }

    /// Takes the segments of a chunk that an earlier process staged, if it is still whole in free space.
    pub(super) fn restage(&self, chunk_version: ChunkVersion) -> Result<Option<Range<u32>>, LoadError> {
        let (ChunkVersion(entry, header, _), failed) = (chunk_version, |error| io_error(&self.path, error));
        let (Ok(lengths), 1..) = (Lengths::parse(header.to_be_bytes()), entry) else { return Ok(None) };
        let (run, mut frame) = (entry as u32..entry as u32 + lengths.segments(), vec![0; lengths.frame]);
        let data = segment_offset(run.start) + blob::HEADER as u64;
        if data + frame.len() as u64 > self.reader.size().map_err(failed)? {
            return Ok(None);
        }
        self.reader.read_at(&mut frame, data).map_err(failed)?;
        let is_whole = self.chunk_version(entry).map_err(failed)? == chunk_version
            && blob::decode(lengths, &frame, &InternedNames::new()).is_ok();
        if is_whole && self.writer()?.space.claim(run.clone()) { Ok(Some(run)) } else { Ok(None) }
    }

    /// Frees segments that were staged and will not be committed.
    pub(super) fn unstage(&self, runs: &[(usize, Range<u32>)]) {
        if let Ok(mut writer) = self.writer() {
            runs.iter().for_each(|(_, run)| writer.space.release(run.clone()));
        }
    }

    /// Points each slot at its staged segments, with one sync for them all.
    ///
    /// A failure leaves open which entry the disk holds. The old segments and the new then both stay taken.
    pub(super) fn commit(&self, runs: &[(usize, Range<u32>)]) -> Vec<Result<(), LoadError>> {
        let failed = |error| io_error(&self.path, error);
        let commit_all = || -> Result<_, LoadError> {
            let Writer { file, space, needs_rewrite } = &mut *self.writer()?;
            let write =
                |(slot, run): &(usize, Range<u32>)| file.write_at(&run.start.to_be_bytes(), entry_offset(*slot));
            let results: Vec<_> = runs.iter().map(|run| write(run).map_err(failed)).collect();
            let synced = file.sync().map_err(failed);
            *needs_rewrite |= synced.is_err() || results.iter().any(Result::is_err);
            synced?;
            let mut index = self.index.write();
            for ((slot, run), _) in runs.iter().zip(&results).filter(|(_, result)| result.is_ok()) {
                index[*slot] = run.start as i32;
                self.sound[*slot].store(true, Relaxed);
                space.assign(*slot, run.clone());
            }
            Ok(results)
        };
        commit_all().unwrap_or_else(|error| vec![Err(error); runs.len()])
    }

    /// Opens the file for writing, unless it is already.
    pub(super) fn prepare(&self, disk: &dyn Disk) -> Result<(), LoadError> {
        let mut writer = self.writer.lock();
        if writer.is_none() {
            *writer = Some(self.open_writer(disk).map_err(|error| io_error(&self.path, error))?);
        }
        Ok(())
    }

    fn writer(&self) -> Result<MappedMutexGuard<'_, Writer>, LoadError> {
        MutexGuard::try_map(self.writer.lock(), Option::as_mut)
            .map_err(|_| io_error(&self.path, io::Error::other("it is not open for writing")))
    }

    fn open_writer(&self, disk: &dyn Disk) -> io::Result<Writer> {
        let (file, entries) = (disk.open(&self.path, Mode::Write)?, *self.index.read());
        // The file may be new, or its last writer may have died before it synced the index. If that sync failed, the
        // system still shows the entries but no longer means to write them, so a sync alone would not do.
        file.write_at(&header(&entries), 0)?;
        file.sync()?;
        disk.sync_dir(folder_of(&self.path))?;
        Ok(Writer { space: Space::scan(&*file, &entries)?, file, needs_rewrite: false })
    }
}

/// All that comes before the first segment.
pub(super) fn header(index: &[i32; SLOTS]) -> Vec<u8> {
    let numbers = [VERSION, SLOTS as i32, SEGMENT as i32].into_iter().chain(*index);
    MAGIC.iter().copied().chain(numbers.flat_map(i32::to_be_bytes)).collect()
}

pub(crate) fn entry_offset(slot: usize) -> u64 {
    INDEX_START + 4 * slot as u64
}
