//! Tells one stored version of a chunk from another, without reading all of it.

use std::io;
use std::path::Path;

use hylith_voxel::ChunkPos;

use super::blob::{HEADER, Lengths};
use super::file::entry_offset;
use super::{RegionPos, segment_offset, slot};
use crate::disk::{Disk, Mode};

/// How many of a chunk's last bytes count. If Hylith wrote it, they hold the checksum of the whole.
const TAIL: usize = 8;

/// The fingerprint of an encoded chunk: a checksum of its lengths and its last bytes.
pub(crate) fn fingerprint(blob: &[u8]) -> u32 {
    crc32fast::hash(&[&blob[..HEADER.min(blob.len())], &blob[blob.len().saturating_sub(TAIL)..]].concat())
}

/// The fingerprint of the chunk that the folder `chunks` holds at `pos`, or `None` if it holds none.
pub(crate) fn stored_fingerprint(disk: &dyn Disk, chunks: &Path, pos: ChunkPos) -> io::Result<Option<u32>> {
    let file = match disk.open(&chunks.join(RegionPos::of(pos).file_name()), Mode::Read) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        file => file?,
    };
    let (mut entry, mut header, mut tail) = ([0; 4], [0; HEADER], [0; TAIL]);
    file.read_at(&mut entry, entry_offset(slot(pos)))?;
    let offset = match u32::from_be_bytes(entry) {
        0 => return Ok(None),
        segment => segment_offset(segment),
    };
    file.read_at(&mut header, offset)?;
    let lengths = Lengths::parse(header).map_err(io::Error::other)?;
    file.read_at(&mut tail, offset + (HEADER + lengths.frame - TAIL) as u64)?;
    Ok(Some(fingerprint(&[header, tail].concat())))
}
