//! Reads single entries of a zip that stays open.

use std::fs::File;
use std::io::{self, BufReader, Read};

use flate2::{Crc, Decompress, FlushDecompress};
use zip::{CompressionMethod, ZipArchive};

/// An open zip, with one inflater that is reused for all entries. Allocating an inflater for each entry, between the
/// small allocations of parsing, would fragment the heap by tens of kilobytes a file.
#[derive(Debug)]
pub(crate) struct Archive {
    zip: ZipArchive<BufReader<File>>,
    inflater: Decompress,
}

impl Archive {
    pub(crate) fn new(zip: ZipArchive<BufReader<File>>) -> Self {
        Self { zip, inflater: Decompress::new(false) }
    }

    /// The CRC-32 that the archive's directory states for an entry.
    pub(crate) fn crc32(&self, index: usize) -> io::Result<u32> {
        Ok(self.zip.by_index_data(index)?.crc32())
    }

    /// Reads an entry. `size` is the length that the archive states, which the caller has checked against a limit. No
    /// more than that is inflated.
    pub(crate) fn read(&mut self, index: usize, size: u64) -> io::Result<Vec<u8>> {
        let entry = self.zip.by_index_raw(index)?;
        let (method, checksum) = (entry.compression(), entry.crc32());
        if entry.encrypted() || !matches!(method, CompressionMethod::Stored | CompressionMethod::Deflated) {
            return Err(io::Error::other("it is encrypted or compressed in an unusual way; pack it as a plain zip"));
        }
        // Deflate adds only a little overhead, so this bounds what a sound entry needs.
        let max_compressed = entry.compressed_size().min(2 * size + 1024);
        let mut bytes = Vec::with_capacity(max_compressed as usize);
        entry.take(max_compressed).read_to_end(&mut bytes)?;
        if method == CompressionMethod::Deflated {
            let mut inflated = Vec::with_capacity(size as usize + 1);
            self.inflater.reset(false);
            self.inflater.decompress_vec(&bytes, &mut inflated, FlushDecompress::Finish)?;
            bytes = inflated;
        }
        let mut crc = Crc::new();
        crc.update(&bytes);
        if bytes.len() as u64 != size || crc.sum() != checksum {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "the archive is damaged; get a fresh copy"));
        }
        Ok(bytes)
    }
}
