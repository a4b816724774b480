//! A chunk in a region file: two lengths, then one zstd frame that holds the document.

use std::cell::Cell;
use std::io;
use std::sync::Arc;

use zstd::zstd_safe::{self, CCtx, CParameter, DCtx};

use super::SEGMENT;
use crate::chunk::{self, Limits};
use crate::{Chunk, DecodeError, EncodeError, Names, SaveError};

/// The size of the two lengths.
pub(super) const HEADER: usize = 8;
/// The zstd level for chunks.
const COMPRESSION_LEVEL: i32 = 3;
/// The most bytes that a thread keeps for documents between loads.
const MAX_RETAINED_SCRATCH: usize = 1 << 20;

/// A chunk as it is stored: its lengths and its frame.
pub(crate) struct Blob {
    pub(crate) bytes: Vec<u8>,
    /// The chunk is within [`Limits::REGION`], so a region file may take it.
    pub(crate) fits_region: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Lengths {
    document: usize,
    pub(super) frame: usize,
}

impl Lengths {
    pub(super) fn parse(header: [u8; HEADER]) -> Result<Self, String> {
        Self::parse_within(header, Limits::REGION)
    }

    fn parse_within([a, b, c, d, e, f, g, h]: [u8; HEADER], limits: Limits) -> Result<Self, String> {
        let (document, frame) = (i32::from_be_bytes([a, b, c, d]), i32::from_be_bytes([e, f, g, h]));
        let lengths = Self { document: document as usize, frame: frame as usize };
        if (1..=limits.bytes).contains(&lengths.document)
            && (1..=zstd_safe::compress_bound(lengths.document)).contains(&lengths.frame)
        {
            return Ok(lengths);
        }
        Err(format!("its lengths, {document} bytes compressed to {frame}, are impossible or above {}", limits.bytes))
    }

    /// The blob: these lengths, then their frame.
    pub(super) fn with_frame(self, frame: &[u8]) -> Vec<u8> {
        [&(self.document as u32).to_be_bytes()[..], &(self.frame as u32).to_be_bytes(), frame].concat()
    }

    pub(super) fn segments(self) -> u32 {
        segments(HEADER + self.frame)
    }
}

pub(super) fn segments(bytes: usize) -> u32 {
    (bytes as u64).div_ceil(SEGMENT) as u32
}

/// Tells whether these bytes are exactly one frame, without inflating it.
pub(super) fn is_one_frame(frame: &[u8]) -> bool {
    zstd_safe::find_frame_compressed_size(frame) == Ok(frame.len())
}

/// Decodes a chunk of a region file.
pub(super) fn decode(lengths: Lengths, frame: &[u8], names: &dyn Names) -> Result<Chunk, DecodeError> {
    decode_within(lengths, frame, names, Limits::REGION)
}

/// Decodes the bytes of a [`Blob`], which need not fit a region file.
pub(crate) fn decode_whole(blob: &[u8], names: &dyn Names) -> Result<Chunk, DecodeError> {
    let Some((header, frame)) = blob.split_first_chunk() else {
        return Err(DecodeError::Invalid("it ends inside its lengths".into()));
    };
    let lengths = Lengths::parse_within(*header, Limits::JOURNAL).map_err(DecodeError::Invalid)?;
    decode_within(lengths, frame, names, Limits::JOURNAL)
}

fn decode_within(lengths: Lengths, frame: &[u8], names: &dyn Names, limits: Limits) -> Result<Chunk, DecodeError> {
    thread_local! {
        static SCRATCH: Cell<Option<(DCtx<'static>, Vec<u8>)>> = const { Cell::new(None) };
    }
    let (mut context, mut document) = SCRATCH.take().unwrap_or_default();
    document.reserve_exact(lengths.document);
    let chunk = match context.decompress(&mut document, frame) {
        Ok(size) if size == lengths.document => chunk::decode(&document, names, limits),
        Ok(size) => Err(DecodeError::Invalid(format!("it inflates to {size} bytes, not {}", lengths.document))),
        Err(code) => Err(DecodeError::Invalid(format!("zstd: {}", zstd_safe::get_error_name(code)))),
    };
    document.clear();
    document.shrink_to(MAX_RETAINED_SCRATCH);
    SCRATCH.set(Some((context, document)));
    chunk
}

pub(crate) fn encode(chunk: &Chunk, names: &dyn Names, limits: Limits) -> Result<Blob, SaveError> {
    thread_local! {
        static CONTEXT: Cell<Option<CCtx<'static>>> = const { Cell::new(None) };
    }
    let encoded = chunk::encode(chunk, names)?;
    if !encoded.fits(limits) {
        return Err(EncodeError::TooLarge(encoded.document.len()).into());
    }
    let document = &encoded.document;
    let mut context = CONTEXT.take().unwrap_or_default();
    let mut frame = Vec::with_capacity(zstd_safe::compress_bound(document.len()));
    context
        .set_parameter(CParameter::CompressionLevel(COMPRESSION_LEVEL))
        .and_then(|_| context.set_parameter(CParameter::ChecksumFlag(true)))
        .and_then(|_| context.compress2(&mut frame, document))
        .map_err(|code| SaveError::Other(Arc::new(io::Error::other(zstd_safe::get_error_name(code)))))?;
    CONTEXT.set(Some(context));
    let bytes = Lengths { document: document.len(), frame: frame.len() }.with_frame(&frame);
    Ok(Blob { bytes, fits_region: encoded.fits(Limits::REGION) })
}
