//! Region files below the level of a store, for tools that repair them.

use std::io;
use std::path::Path;

use hylith_voxel::ChunkPos;

use super::file::{RegionFile, entry_offset, header};
use super::{DATA_START, RegionPos, SLOTS, blob, io_error, segment_offset, slot};
use crate::disk::{Disk, Mode, OsDisk, folder_of};
use crate::durable::{self, TempFile};
use crate::{Damage, InternedNames, LoadError};

/// One region file, which is read even if its header is damaged. No store may be writing to it.
pub struct RawRegion {
    file: RegionFile,
    header_damage: Option<Damage>,
    names: InternedNames,
}

impl RawRegion {
    /// The size of the header at the start of a region file, with its index.
    pub const HEADER_BYTES: u64 = DATA_START;

    /// Tells whether a path is named like a region file.
    pub fn has_region_name(path: &Path) -> bool {
        region_of(path).is_some()
    }

    /// Lists the chunks that have an index entry in `header`, the first bytes of the region file at `path`. This is
    /// for a file that is costly to read whole, such as one in a zip.
    pub fn positions_in_header(path: &Path, header: &[u8]) -> Vec<ChunkPos> {
        let Some(region) = region_of(path) else { return Vec::new() };
        let has_entry = |slot: &usize| {
            let start = entry_offset(*slot) as usize;
            header.get(start..start + 4).is_some_and(|entry| entry != [0; 4])
        };
        (0..SLOTS).filter(has_entry).map(|slot| region.chunk(slot)).collect()
    }

    /// Opens a file for reading. One that is missing, empty or not named like a region file gives `None`.
    ///
    /// A file of another version is an error, since its index cannot be trusted to mean the same.
    pub fn open(path: &Path) -> Result<Option<Self>, LoadError> {
        let Some(region) = region_of(path) else { return Ok(None) };
        match RegionFile::open_ignoring_header(&OsDisk, path.to_owned(), region)? {
            Some((_, Some(damage))) if damage.is_other_version() => Err(damage.into()),
            opened => Ok(opened.map(|(file, header_damage)| Self { file, header_damage, names: InternedNames::new() })),
        }
    }

    /// Returns why a store refuses the whole file, if it does.
    pub fn header_damage(&self) -> Option<&Damage> {
        self.header_damage.as_ref()
    }

    /// Lists the chunks that the index has an entry for, sound or not.
    pub fn positions(&self) -> Vec<ChunkPos> {
        self.file.positions()
    }

    /// Decodes a chunk in full, and tells whether there is one.
    pub fn check(&self, pos: ChunkPos) -> Result<bool, LoadError> {
        Ok(RegionPos::of(pos) == self.file.region && self.file.load(slot(pos), &self.names)?.is_some())
    }

    /// Replaces the region file at `path` by one that holds these chunks, each copied byte for byte from the file
    /// that it is paired with. A crash leaves the old file or the new one.
    pub fn replace(path: &Path, chunks: &[(ChunkPos, &Self)]) -> Result<(), LoadError> {
        let failed = |error| io_error(path, error);
        durable::create_dir(&OsDisk, folder_of(path)).map_err(failed)?;
        let replacement = TempFile::reserve(&OsDisk, path);
        let file = OsDisk.open(replacement.temporary(), Mode::Create).map_err(failed)?;
        let (mut index, mut next) = ([0; SLOTS], 1);
        for &(pos, source) in chunks {
            let belongs = region_of(path) == Some(RegionPos::of(pos)) && source.file.region == RegionPos::of(pos);
            let blob = match source.file.blob(slot(pos))? {
                Some(blob) if belongs => blob,
                _ => return Err(failed(io::Error::other(format!("there is no chunk {pos} to copy into it")))),
            };
            file.write_at(&blob, segment_offset(next)).map_err(failed)?;
            index[slot(pos)] = next as i32;
            next += blob::segments(blob.len());
        }
        file.write_at(&header(&index), 0).and_then(|()| file.sync()).map_err(failed)?;
        drop(file);
        replacement.publish().map_err(failed)
    }
}

impl std::fmt::Debug for RawRegion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("RawRegion").field(&self.file.region).finish()
    }
}

fn region_of(path: &Path) -> Option<RegionPos> {
    RegionPos::parse(path.file_name()?.to_str()?)
}
