//! One open region file.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hylith_voxel::ChunkPos;
use parking_lot::{Mutex, RwLock};

use super::blob::{self, Lengths};
use super::space::Space;
use super::{DATA_START, INDEX_START, RegionPos, SEGMENT, SLOTS, io_error, segment_offset};
use crate::disk::{Disk, DiskFile, Mode};
use crate::{Chunk, Damage, DecodeError, InternedNames, LoadError, Names};

const MAGIC: &[u8; 20] = b"HytaleIndexedStorage";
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
}

impl RegionFile {
    /// Opens a file for reading. One that is missing or has no bytes gives `None`.
    pub(super) fn open(disk: &dyn Disk, path: PathBuf, region: RegionPos) -> Result<Option<Self>, LoadError> {
        match Self::open_anyway(disk, path, region)? {
            Some((_, Some(damage))) => Err(damage.into()),
            opened => Ok(opened.map(|(file, _)| file)),
        }
    }

    /// Opens a file as if its header were right, and says what is wrong with that.
    pub(super) fn open_anyway(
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
    pub(super) fn create(disk: &dyn Disk, dir: &Path, path: &Path) -> io::Result<()> {
        disk.create_dir(dir)?;
        let temporary = path.with_added_extension("tmp");
        let file = disk.open(&temporary, Mode::Create)?;
        file.write_at(&header(&[0; SLOTS]), 0)?;
        file.sync()?;
        drop(file);
        disk.rename(&temporary, path)
    }

    pub(super) fn contains(&self, slot: usize) -> bool {
        self.index.read()[slot] != 0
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
        Ok(self.frame(slot)?.map(|(_, lengths, frame)| lengths.before(&frame)))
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

    /// Stores each blob in its slot, with two syncs for them all.
    pub(super) fn save(
        &self,
        disk: &dyn Disk,
        blobs: &[(usize, Vec<u8>)],
    ) -> Result<Vec<Result<(), LoadError>>, LoadError> {
        let failed = |error| io_error(&self.path, error);
        let mut writer = self.writer.lock();
        let Writer { file, space } = match &mut *writer {
            Some(writer) => writer,
            empty => empty.insert(self.open_writer(disk).map_err(failed)?),
        };

        let mut write_data = |(slot, blob): &(usize, Vec<u8>)| -> Result<Range<u32>, LoadError> {
            if !self.sound[*slot].load(Relaxed) {
                self.load(*slot, &InternedNames::new())?;
            }
            let run = space.take(blob::segments(blob.len())).map_err(failed)?;
            file.write_at(blob, segment_offset(run.start))
                .inspect_err(|_| space.release(run.clone()))
                .map_err(failed)?;
            Ok(run)
        };
        let mut runs: Vec<_> = blobs.iter().map(&mut write_data).collect();
        if let Err(error) = file.sync() {
            runs.into_iter().flatten().for_each(|run| space.release(run));
            return Err(failed(error));
        }

        // From here on, a failure leaves open which entry the disk holds. Both runs then stay taken.
        for ((slot, _), result) in blobs.iter().zip(&mut runs) {
            if let Ok(run) = result
                && let Err(error) = file.write_at(&run.start.to_be_bytes(), entry_offset(*slot))
            {
                *result = Err(failed(error));
            }
        }
        file.sync().map_err(failed)?;

        let mut index = self.index.write();
        let commit = |(&(slot, _), run): (&(usize, _), Result<Range<u32>, _>)| {
            let run = run?;
            index[slot] = run.start as i32;
            self.sound[slot].store(true, Relaxed);
            space.assign(slot, run);
            Ok(())
        };
        Ok(blobs.iter().zip(runs).map(commit).collect())
    }

    fn open_writer(&self, disk: &dyn Disk) -> io::Result<Writer> {
        let file = disk.open(&self.path, Mode::Write)?;
        // The file may be new, or its last writer may have died before it synced the index.
        file.sync()?;
        disk.sync_dir(self.path.parent().unwrap_or(Path::new("")))?;
        let entries = *self.index.read();
        Ok(Writer { space: Space::survey(&*file, &entries)?, file })
    }
}

/// All that comes before the first segment.
pub(super) fn header(index: &[i32; SLOTS]) -> Vec<u8> {
    let numbers = [VERSION, SLOTS as i32, SEGMENT as i32].into_iter().chain(*index);
    MAGIC.iter().copied().chain(numbers.flat_map(i32::to_be_bytes)).collect()
}

fn entry_offset(slot: usize) -> u64 {
    INDEX_START + 4 * slot as u64
}
