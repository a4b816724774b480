//! Builds frames: length, id and payload, compressed where the packet's type says so.

use std::cell::{Cell, RefCell};
use std::mem::MaybeUninit;

use bytes::Bytes;
use zstd::zstd_safe::{self, CCtx};

use crate::frame_reader::{Frame, HEADER_SIZE};
use crate::packets::PacketType;
use crate::wire::Writer;
use crate::{AnyPacket, Channel, EncodeError, Fault, FrameError, Packet, PacketInfo};

/// The zstd level that the game's own server uses.
const COMPRESSION_LEVEL: i32 = 3;
/// A smaller payload that only one client gets is sent uncompressed, inside a zstd frame. Compressing it is not worth
/// zstd's fixed cost of several microseconds.
pub(crate) const MIN_COMPRESSED_SIZE: usize = 1024;
/// The most scratch memory that a thread keeps between frames.
const MAX_RETAINED_SCRATCH: usize = 256 << 10;
/// The most memory that an empty [`FrameBuffer`] keeps. Each connection has one.
const MAX_RETAINED_BUFFER: usize = 16 << 10;

/// Any number of whole frames for one stream, ready to be written. Clones share the bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frames {
    channel: Channel,
    bytes: Bytes,
}

/// Collects small frames for the Default stream, so that they take one allocation and one place in a client's queue.
#[derive(Debug, Default)]
pub struct FrameBuffer(Vec<u8>);

impl Frames {
    /// The frame of one packet.
    pub fn of<P: Packet>(packet: &P) -> Result<Self, EncodeError> {
        with_payload(&|w| packet.write(w), |payload| Self::build(P::INFO, payload, COMPRESSION_LEVEL))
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
        Ok(Self::wrap(P::INFO, &[&stored_zstd_header(payload), payload]))
    }

    fn build(info: &PacketInfo, payload: &[u8], level: i32) -> Result<Self, EncodeError> {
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
        let mut bytes = Vec::with_capacity(HEADER_SIZE + parts.iter().map(|part| part.len()).sum::<usize>());
        append_frame(&mut bytes, info, parts);
        Self { channel: info.channel, bytes: bytes.into() }
    }
}

impl FrameBuffer {
    /// Adds the frame of a packet. A small one is not compressed. On failure nothing is added.
    ///
    /// # Panics
    /// If the packet is for another stream.
    pub fn write<P: Packet>(&mut self, packet: &P) -> Result<(), EncodeError> {
        self.write_with(P::INFO, &|w| packet.write(w))
    }

    /// Adds a copy of some frames.
    ///
    /// # Panics
    /// If they are for another stream.
    pub fn push(&mut self, frames: &Frames) {
        assert_eq!(frames.channel, Channel::Default, "frames for different streams cannot be joined");
        self.0.extend_from_slice(&frames.bytes);
    }

    /// Adds a copy of the frames of another buffer.
    pub fn extend(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    /// The number of bytes.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there is no frame.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The memory that the next frames will be written to.
    pub fn spare_capacity(&mut self) -> &[MaybeUninit<u8>] {
        self.0.spare_capacity_mut()
    }

    /// Removes all frames. The buffer keeps some memory for the next use.
    pub fn clear(&mut self) {
        self.0.clear();
        self.0.shrink_to(MAX_RETAINED_BUFFER);
    }

    /// Takes out all that was added.
    pub fn finish(&mut self) -> Frames {
        let bytes = Bytes::copy_from_slice(&self.0);
        self.clear();
        Frames { channel: Channel::Default, bytes }
    }

    fn write_with(&mut self, info: &PacketInfo, write: &dyn Fn(&mut Writer<'_>)) -> Result<(), EncodeError> {
        assert_eq!(info.channel, Channel::Default, "frames for different streams cannot be joined");
        with_payload(write, |payload| {
            info.check_size(payload.len())?;
            if !info.compressed || payload.is_empty() {
                append_frame(&mut self.0, info, &[payload]);
            } else if payload.len() < MIN_COMPRESSED_SIZE {
                append_frame(&mut self.0, info, &[&stored_zstd_header(payload), payload]);
            } else {
                self.push(&Frames::build(info, payload, COMPRESSION_LEVEL)?);
            }
            Ok(())
        })
    }
}

/// Lays a payload out in the thread's scratch memory, which saves allocating for it, and calls `read` with it.
fn with_payload<T>(
    write: &dyn Fn(&mut Writer<'_>),
    read: impl FnOnce(&[u8]) -> Result<T, EncodeError>,
) -> Result<T, EncodeError> {
    thread_local! {
        static PAYLOAD: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
    }
    let mut payload = PAYLOAD.take();
    let outcome = Writer::append(&mut payload, write).and_then(|()| read(&payload));
    payload.clear();
    payload.shrink_to(MAX_RETAINED_SCRATCH);
    PAYLOAD.set(payload);
    outcome
}

/// The start of a single-segment zstd frame with a four-byte content size, and one last, raw block.
fn stored_zstd_header(payload: &[u8]) -> [u8; 12] {
    let [a, b, c, d] = (payload.len() as u32).to_le_bytes();
    let [e, f, g, _] = ((payload.len() as u32) << 3 | 1).to_le_bytes();
    [0x28, 0xb5, 0x2f, 0xfd, 0xa0, a, b, c, d, e, f, g]
}

/// Adds a frame whose payload is the parts in a row.
fn append_frame(out: &mut Vec<u8>, info: &PacketInfo, parts: &[&[u8]]) {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    out.extend((length as u32).to_le_bytes());
    out.extend(u32::from(info.id).to_le_bytes());
    for part in parts {
        out.extend_from_slice(part);
    }
}

/// The frame byte for byte as it arrived, so that it can be sent on without being decoded.
impl From<&Frame> for Frames {
    fn from(frame: &Frame) -> Self {
        Self::wrap(frame.info(), &[frame.payload()])
    }
}
