//! Cuts a stream into frames, and validates each before it is buffered, inflated or decoded.

use std::cell::RefCell;

use bytes::{Buf, Bytes, BytesMut};
use zstd::zstd_safe::{self, DCtx};

use crate::packets::PacketType;
use crate::{AnyPacket, Budget, Channel, FrameError, Packet, PacketInfo, Recipient, Side};

/// The size of a frame's header: the payload's length and the packet's id.
pub(crate) const HEADER_SIZE: usize = 8;
/// After a larger frame the buffer is freed, so that a stream does not keep the memory of its largest frame.
const MAX_RETAINED_BUFFER: usize = 64 << 10;

/// Collects the bytes of one stream and gives out its frames.
#[derive(Debug)]
pub struct FrameReader {
    side: Side,
    channel: Channel,
    buffer: BytesMut,
}

/// A frame whose header has passed every check. Its payload has not been looked at.
#[derive(Clone)]
pub struct Frame {
    pub(crate) kind: PacketType,
    pub(crate) payload: Bytes,
    pub(crate) limit: usize,
}

impl FrameReader {
    /// A reader for what `side` receives on `channel`.
    pub fn new(side: Side, channel: Channel) -> Self {
        Self { side, channel, buffer: BytesMut::new() }
    }

    /// Adds bytes from the stream.
    pub fn push(&mut self, bytes: &[u8]) {
        // A buffer that one large frame has grown is not kept, and a new one is still in the processor's cache.
        if self.buffer.is_empty() {
            self.buffer = BytesMut::new();
        }
        self.buffer.extend_from_slice(bytes);
    }

    /// The next whole frame, if it has arrived.
    ///
    /// `size_limit` gives the largest payload that the caller takes of a packet at this stage, or `None` to refuse it. The
    /// schema's own maximum holds as well. A frame is refused as soon as its header is in; the stream is then unusable.
    pub fn next(&mut self, size_limit: impl FnOnce(&PacketInfo) -> Option<usize>) -> Result<Option<Frame>, FrameError> {
        let Some(header) = self.buffer.first_chunk() else { return Ok(None) };
        let (kind, length) = Frame::parse_header(header)?;
        let info @ &PacketInfo { name, id, .. } = kind.info();
        let on_channel = match (self.side, info.to) {
            (Side::Client, Recipient::Server) | (Side::Server, Recipient::Client) => {
                return Err(FrameError::WrongDirection(name));
            }
            // A client sends all packets but voice on the default stream. `StreamOpen` arrives on the stream that it
            // opens.
            (Side::Server, _) => info.channel != Channel::Voice || self.channel == Channel::Voice,
            (Side::Client, _) => info.channel == self.channel || self.channel == Channel::Voice,
        };
        if !on_channel {
            return Err(FrameError::WrongChannel(name, self.channel));
        }
        let limit = size_limit(info).ok_or(FrameError::Unexpected { name, id })?.min(info.max_size);
        let length = check_length(name, length.into(), limit)?;
        if self.buffer.len() < HEADER_SIZE + length {
            return Ok(None);
        }
        self.buffer.advance(HEADER_SIZE);
        let payload = self.buffer.split_to(length).freeze();
        if length > MAX_RETAINED_BUFFER && self.buffer.len() < length {
            self.buffer = self.buffer[..].into();
        }
        Ok(Some(Frame { kind, payload, limit }))
    }
}

impl Frame {
    /// What the schema says about the packet.
    pub fn info(&self) -> &'static PacketInfo {
        self.kind.info()
    }

    /// The frame's size on the wire.
    pub fn wire_size(&self) -> usize {
        HEADER_SIZE + self.payload.len()
    }

    /// The payload as it arrived, so still compressed where the packet's type says so.
    pub fn payload(&self) -> &Bytes {
        &self.payload
    }

    /// Inflates the payload if it is compressed, and decodes it.
    pub fn decode(&self) -> Result<AnyPacket, FrameError> {
        self.decode_within(Budget::ANY).map(|(packet, _)| packet)
    }

    /// As [`decode`](Self::decode), and gives the bytes of the budget's memory that the packet has taken.
    pub fn decode_within(&self, budget: Budget) -> Result<(AnyPacket, usize), FrameError> {
        if self.info().compressed && !self.payload.is_empty() {
            return Ok(self.kind.decode_within(&self.decompress()?, budget)?);
        }
        Ok(self.kind.decode_within(&self.payload, budget)?)
    }

    /// As [`decode`](Self::decode), for a frame that must hold a `P`.
    pub fn decode_as<P: Packet>(&self) -> Result<P, FrameError> {
        let info @ &PacketInfo { name, id, compressed, .. } = self.info();
        if info != P::INFO {
            return Err(FrameError::Unexpected { name, id });
        }
        if compressed && !self.payload.is_empty() {
            return Ok(P::decode(&self.decompress()?)?);
        }
        Ok(P::decode(&self.payload)?)
    }

    pub(crate) fn parse_header(&[a, b, c, d, e, f, g, h]: &[u8; HEADER_SIZE]) -> Result<(PacketType, i32), FrameError> {
        let id = i32::from_le_bytes([e, f, g, h]);
        let kind = id.try_into().ok().and_then(PacketType::by_id).ok_or(FrameError::UnknownId(id))?;
        Ok((kind, i32::from_le_bytes([a, b, c, d])))
    }

    fn decompress(&self) -> Result<Vec<u8>, FrameError> {
        thread_local! {
            static ZSTD: RefCell<DCtx<'static>> = RefCell::default();
        }
        let name = self.info().name;
        let is_one_frame = zstd_safe::find_frame_compressed_size(&self.payload) == Ok(self.payload.len());
        let size = match zstd_safe::get_frame_content_size(&self.payload) {
            Ok(Some(size)) if is_one_frame => check_length(name, size.into(), self.limit)?,
            _ => return Err(FrameError::BadCompression(name)),
        };
        let mut payload = Vec::with_capacity(size);
        match ZSTD.with_borrow_mut(|context| context.decompress(&mut payload, &self.payload)) {
            Ok(decompressed) if decompressed == size => Ok(payload),
            _ => Err(FrameError::BadCompression(name)),
        }
    }
}

fn check_length(name: &'static str, length: i128, limit: usize) -> Result<usize, FrameError> {
    usize::try_from(length).ok().filter(|&length| length <= limit).ok_or(FrameError::BadLength { name, length, limit })
}
