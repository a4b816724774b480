//! The bytes of a recording, which `docs/recording.md` describes.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use bytes::Bytes;
use hylith_protocol::{Channel, Frame, FrameReader, Frames, Side};
use serde::{Deserialize, Serialize};

use super::fingerprint::PackFingerprint;
use super::{RecordingFault, damaged};
use crate::setup::sha256;

/// The file that holds a recording's header and frames.
pub(super) const FILE_NAME: &str = "setup.bin";
/// The folder of the common files that no pack has, each named by its hash.
pub(super) const FILES: &str = "files";
/// The first bytes of that file.
const MAGIC: &[u8; 8] = b"HYLITHRC";
/// The version of the format.
const VERSION: u32 = 1;
/// The largest recording. The game's own is a few MiB.
pub(super) const MAX_BYTES: usize = 256 << 20;
/// The largest packet, once inflated. The game's largest registry has about 6 MB.
const MAX_PACKET_BYTES: usize = 64 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Header {
    pub(super) build: i32,
    pub(super) crc: i32,
    /// The language of each `UpdateTranslations` among the frames, in their order.
    pub(super) languages: Vec<String>,
    /// The hash and the size of each file in [`FILES`].
    pub(super) stored: Vec<(String, u64)>,
    pub(super) packs: Vec<PackFingerprint>,
}

/// Reads the header and the bytes of the frames. The frames are not decoded yet, because they may be from another build
/// of the game.
pub(super) fn read(dir: &Path) -> Result<(Header, Bytes), RecordingFault> {
    let mut bytes = Vec::new();
    let read = File::open(dir.join(FILE_NAME)).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
    match read {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(RecordingFault::Missing),
        Err(error) => return Err(RecordingFault::Unreadable(format!("{FILE_NAME}: {error}"))),
        Ok(size) if size > MAX_BYTES => return Err(damaged(format!("{FILE_NAME} is over {} MiB", MAX_BYTES >> 20))),
        Ok(_) => {}
    }
    let (bytes, truncated) = (Bytes::from(bytes), || damaged(format!("{FILE_NAME} is cut short")));
    let (magic, rest) = bytes.split_first_chunk::<8>().ok_or_else(truncated)?;
    let (version, rest) = rest.split_first_chunk().ok_or_else(truncated)?;
    match (magic == MAGIC, u32::from_le_bytes(*version)) {
        (true, VERSION) => {}
        (true, version) if version > VERSION => return Err(RecordingFault::Newer(version)),
        _ => return Err(damaged(format!("{FILE_NAME} does not begin as a recording does"))),
    }
    let (checksum, body) = rest.split_first_chunk().ok_or_else(truncated)?;
    if sha256(body) != *checksum {
        return Err(damaged(format!("{FILE_NAME} fails its checksum, so it was changed or cut short")));
    }
    let (length, rest) = body.split_first_chunk().ok_or_else(truncated)?;
    let (header, frames) = rest.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or_else(truncated)?;
    Ok((serde_json::from_slice(header).map_err(damaged)?, bytes.slice_ref(frames)))
}

pub(super) fn split(bytes: &[u8]) -> Result<Vec<Frame>, RecordingFault> {
    let mut reader = FrameReader::new(Side::Client, Channel::Default);
    reader.push(bytes);
    let frames = std::iter::from_fn(|| reader.next(|_| Some(MAX_PACKET_BYTES)).transpose());
    let frames: Vec<Frame> = frames.collect::<Result<_, _>>().map_err(damaged)?;
    let is_whole = frames.iter().map(Frame::wire_size).sum::<usize>() == bytes.len();
    if is_whole { Ok(frames) } else { Err(damaged("its last frame is cut short")) }
}

pub(super) fn write(dir: &Path, header: &Header, frames: &Frames) -> io::Result<()> {
    let header = serde_json::to_vec(header)?;
    let body = [&(header.len() as u32).to_le_bytes(), &header[..], frames.bytes()].concat();
    let bytes = [&MAGIC[..], &VERSION.to_le_bytes(), &sha256(&body), &body].concat();
    if bytes.len() > MAX_BYTES {
        return Err(io::Error::other(format!("it would be over {} MiB", MAX_BYTES >> 20)));
    }
    // The process id keeps two recorders from writing to the same temporary file.
    let temporary = dir.join(format!("{FILE_NAME}.{}.tmp", std::process::id()));
    hylith_storage::replace_file_through(&dir.join(FILE_NAME), &temporary, &bytes)
}
