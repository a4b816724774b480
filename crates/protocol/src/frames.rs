//! Builds frames: length, id and payload, compressed where the packet's type says so.

use std::cell::RefCell;

use bytes::Bytes;
use zstd::zstd_safe::{self, CCtx};

use crate::frame_reader::{Frame, HEADER_SIZE};
use crate::packets::PacketType;
use crate::{AnyPacket, Channel, EncodeError, Fault, FrameError, Packet, PacketInfo};

/// The zstd level that the game's own server uses.
const COMPRESSION_LEVEL: i32 = 3;

/// Any number of whole frames for one stream, ready to be written. Clones share the bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frames {
    channel: Channel,
    bytes: Bytes,
}

impl Frames {
    /// The frame of one packet.
    pub fn of<P: Packet>(packet: &P) -> Result<Self, EncodeError> {
        Self::from_payload::<P>(&packet.encode()?)
    }

    /// The frame of a packet whose type is known only at run time.
    pub fn of_any(packet: &AnyPacket) -> Result<Self, EncodeError> {
        Self::build(packet.info(), &packet.encode()?, COMPRESSION_LEVEL)
    }

    /// The frame of a `P` whose uncompressed payload the caller has laid out.
    pub fn from_payload<P: Packet>(payload: &[u8]) -> Result<Self, EncodeError> {
        Self::build(P::INFO, payload, COMPRESSION_LEVEL)
    }

    /// Joins frames that travel on one stream.
    ///
    /// # Panics
    /// If the parts are for different streams.
    pub fn concat(parts: impl IntoIterator<Item = Self>) -> Self {
        let parts: Vec<Self> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        let channel = parts.first().map_or(Channel::Default, |part| part.channel);
        let mut bytes = Vec::with_capacity(parts.iter().map(Self::len).sum());
        for part in &parts {
            assert_eq!(part.channel, channel, "frames for different streams cannot be joined");
            bytes.extend_from_slice(&part.bytes);
        }
        Self { channel, bytes: bytes.into() }
    }

    /// The stream on which the server sends these frames.
    pub fn channel(&self) -> Channel {
        self.channel
    }

    /// The bytes to write.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// The number of bytes.
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Whether there is no frame.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Decodes the frames again.
    pub fn packets(&self) -> Result<Vec<AnyPacket>, FrameError> {
        let (mut rest, mut packets) = (self.bytes.clone(), Vec::new());
        while let Some(header) = rest.first_chunk() {
            let (kind, length): (PacketType, _) = Frame::parse_header(header)?;
            let payload = rest.split_to(HEADER_SIZE + length as usize).split_off(HEADER_SIZE);
            packets.push(Frame { kind, payload, limit: kind.info().max_size }.decode()?);
        }
        Ok(packets)
    }

    /// As [`Self::from_payload`], at the fastest zstd level. A payload below `min_compressed_size`, which must fit one
    /// zstd block, is wrapped in a zstd frame without being compressed.
    pub(crate) fn with_fast_compression<P: Packet>(
        payload: &[u8],
        min_compressed_size: usize,
    ) -> Result<Self, EncodeError> {
        if !P::INFO.compressed || !(1..min_compressed_size).contains(&payload.len()) {
            return Self::build(P::INFO, payload, 1);
        }
        // A single-segment zstd frame with a four-byte content size, and one last, raw block.
        let [a, b, c, d] = (payload.len() as u32).to_le_bytes();
        let [e, f, g, _] = ((payload.len() as u32) << 3 | 1).to_le_bytes();
        Ok(Self::wrap(P::INFO, &[&[0x28, 0xb5, 0x2f, 0xfd, 0xa0, a, b, c, d, e, f, g], payload]))
    }

    fn build(info: &PacketInfo, payload: &[u8], level: i32) -> Result<Self, EncodeError> {
        /// The most scratch memory that a thread keeps between frames.
        const MAX_RETAINED_SCRATCH: usize = 256 << 10;
        thread_local! {
            static ZSTD: RefCell<(CCtx<'static>, Vec<u8>)> = RefCell::default();
        }
        info.check_size(payload.len())?;
        if !info.compressed || payload.is_empty() {
            return Ok(Self::wrap(info, &[payload]));
        }
        ZSTD.with_borrow_mut(|(context, scratch)| {
            scratch.reserve(zstd_safe::compress_bound(payload.len()));
            let frames = context.compress(scratch, payload, level).map(|_| Self::wrap(info, &[scratch]));
            scratch.clear();
            scratch.shrink_to(MAX_RETAINED_SCRATCH);
            frames.map_err(|_| EncodeError { place: info.name, fault: Fault::Compression })
        })
    }

    fn wrap(info: &PacketInfo, parts: &[&[u8]]) -> Self {
        let length: usize = parts.iter().map(|part| part.len()).sum();
        let mut bytes = Vec::with_capacity(HEADER_SIZE + length);
        bytes.extend((length as u32).to_le_bytes());
        bytes.extend(u32::from(info.id).to_le_bytes());
        parts.iter().for_each(|part| bytes.extend_from_slice(part));
        Self { channel: info.channel, bytes: bytes.into() }
    }
}

/// The frame byte for byte as it arrived, so that it can be sent on without being decoded.
impl From<&Frame> for Frames {
    fn from(frame: &Frame) -> Self {
        Self::wrap(frame.info(), &[frame.payload()])
    }
}
