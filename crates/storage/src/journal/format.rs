//! The bytes of `hylith.journal`.
//!
//! The file starts with [`MAGIC`] and its version. Records follow, one for each save. A record is a row of entries, each
//! a JSON head and a value behind their two lengths, and ends with a length of 0 and the CRC-32 of all its entries. So a
//! record that was not written whole is recognised, and counts for nothing. Numbers are big-endian and 32 bits wide.

use std::io;

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

use super::key::{FileState, Key};
use crate::chunk::Limits;
use crate::disk::DiskFile;

/// What every journal starts with.
const MAGIC: &[u8; 12] = b"HylithJourn\n";
/// The version of the journal's format.
const VERSION: u32 = 1;
/// Where the first record starts.
pub(super) const HEADER: u64 = 16;
/// The most bytes of an entry's head. Real ones have about a hundred.
const MAX_HEAD: u32 = 1 << 20;
/// The most bytes of a value, which is above what the largest chunk can be compressed to.
const MAX_VALUE: u32 = 2 * Limits::JOURNAL.bytes as u32;

/// What an entry says about its value.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct EntryHeader {
    pub(super) key: Key,
    /// Each thing that the game's files have been seen to hold for the key since it entered the journal.
    pub(super) found: Vec<FileState>,
    /// The value is a chunk that is too large for a region file.
    pub(super) is_oversized: bool,
}

/// Where in the file a value lies.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    offset: u64,
    length: u32,
}

/// An entry of a whole record.
pub(super) struct Scanned {
    pub(super) head: EntryHeader,
    pub(super) extent: Extent,
    /// What the game's files hold once they have this value.
    pub(super) written: FileState,
}

/// Writes one record.
pub(super) struct RecordWriter<'a> {
    file: &'a dyn DiskFile,
    end: u64,
    checksum: Hasher,
}

/// Why a file is not read as a journal.
pub(super) enum ScanError {
    Io(io::Error),
    NotAJournal,
    Version(u32),
}

impl From<io::Error> for ScanError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl Extent {
    pub(super) fn read(self, file: &dyn DiskFile) -> io::Result<Vec<u8>> {
        let mut value = vec![0; self.length as usize];
        file.read_at(&mut value, self.offset)?;
        Ok(value)
    }
}

impl<'a> RecordWriter<'a> {
    /// Begins a record at `start`. At 0, the file's header is written first.
    pub(super) fn new(file: &'a dyn DiskFile, start: u64) -> io::Result<Self> {
        if start == 0 {
            file.write_at(&[&MAGIC[..], &VERSION.to_be_bytes()].concat(), 0)?;
        }
        Ok(Self { file, end: start.max(HEADER), checksum: Hasher::new() })
    }

    pub(super) fn add(&mut self, head: &EntryHeader, value: &[u8]) -> io::Result<Extent> {
        let head = serde_json::to_vec(head)?;
        let (head_length, length) = (head.len() as u32, value.len() as u32);
        let entry = [&head_length.to_be_bytes()[..], &length.to_be_bytes(), &head, value].concat();
        self.file.write_at(&entry, self.end)?;
        self.checksum.update(&entry);
        self.end += entry.len() as u64;
        Ok(Extent { offset: self.end - u64::from(length), length })
    }

    /// Ends the record and syncs the file. It gives the offset of the next record.
    pub(super) fn finish(self) -> io::Result<u64> {
        self.file.write_at(&[[0; 4], self.checksum.finalize().to_be_bytes()].concat(), self.end)?;
        self.file.sync()?;
        Ok(self.end + 8)
    }
}

/// Gives the entries of all whole records to `take`, oldest first.
pub(super) fn scan(file: &dyn DiskFile, mut take: impl FnMut(Scanned)) -> Result<(), ScanError> {
    let size = file.size()?;
    let mut header = [0; HEADER as usize];
    if size >= HEADER {
        file.read_at(&mut header, 0)?;
    }
    // The power was cut before the first record was synced.
    if header == [0; HEADER as usize] {
        return Ok(());
    }
    let [magic @ .., a, b, c, d] = header;
    if magic != *MAGIC {
        return Err(ScanError::NotAJournal);
    }
    let version = u32::from_be_bytes([a, b, c, d]);
    if version != VERSION {
        return Err(ScanError::Version(version));
    }
    let mut offset = HEADER;
    while let Some(record) = read_record(file, &mut offset, size)? {
        record.into_iter().for_each(&mut take);
    }
    Ok(())
}

/// Reads the record at `offset` and moves that past it. There is none if it is not whole.
fn read_record(file: &dyn DiskFile, offset: &mut u64, size: u64) -> io::Result<Option<Vec<Scanned>>> {
    let (mut entries, mut checksum) = (Vec::new(), Hasher::new());
    while *offset + 8 <= size {
        let mut lengths = [0; 8];
        file.read_at(&mut lengths, *offset)?;
        *offset += 8;
        let [a, b, c, d, e, f, g, h] = lengths;
        let (head_length, second) = (u32::from_be_bytes([a, b, c, d]), u32::from_be_bytes([e, f, g, h]));
        if head_length == 0 {
            // No record is empty, so a stretch of zeros does not pass for one.
            let is_whole = !entries.is_empty() && second == checksum.finalize();
            return Ok(is_whole.then_some(entries));
        }
        let extent = Extent { offset: *offset + u64::from(head_length), length: second };
        let end = extent.offset + u64::from(extent.length);
        if head_length > MAX_HEAD || extent.length > MAX_VALUE || end > size {
            break;
        }
        let head_bytes = Extent { offset: *offset, length: head_length }.read(file)?;
        let Some(head) =
            serde_json::from_slice(&head_bytes).ok().filter(|head: &EntryHeader| head.key.has_plain_names())
        else {
            break;
        };
        let value = extent.read(file)?;
        for part in [&lengths[..], &head_bytes, &value] {
            checksum.update(part);
        }
        entries.push(Scanned { written: head.key.file_state_after(&value), head, extent });
        *offset = end;
    }
    Ok(None)
}
