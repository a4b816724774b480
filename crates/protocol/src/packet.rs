//! What all records and packets have in common.

use std::any::Any;

use serde_json::Value;

use crate::json::{Json, ToJson};
use crate::wire::{Reader, Wire, Writer};
use crate::{Budget, DecodeError, EncodeError, Fault, JsonError};

/// A packet or a struct of the schema. Only generated types implement it.
pub trait Record: Wire + Json + Clone + Default + Send + Sync + 'static {
    /// The record's bytes.
    fn encode(&self) -> Result<Vec<u8>, EncodeError> {
        encode(Self::MIN_SIZE, &|w| self.write(w))
    }

    /// The record that `bytes` hold, with nothing left over.
    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        Reader::whole(bytes, Budget::ANY).map(|(record, _)| record)
    }

    /// The record's JSON form.
    fn to_json(&self) -> Value {
        self.json()
    }

    /// The record that has this JSON form.
    fn from_json(value: &Value) -> Result<Self, JsonError> {
        Self::parse(value)
    }
}

/// The part of [`Record::encode`] that is compiled once for all types.
#[inline(never)]
fn encode(capacity: usize, write: &dyn Fn(&mut Writer<'_>)) -> Result<Vec<u8>, EncodeError> {
    let mut out = Vec::with_capacity(capacity);
    Writer::append(&mut out, write)?;
    Ok(out)
}

/// A record that travels in a frame of its own.
pub trait Packet: Record {
    /// What the schema says about the packet.
    const INFO: &'static PacketInfo;
}

/// A packet's line in the schema.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PacketInfo {
    /// The number in the frame's header.
    pub id: u16,
    /// The packet's name, which is also its type's.
    pub name: &'static str,
    /// Who may receive it.
    pub to: Recipient,
    /// The stream on which the server sends it.
    pub channel: Channel,
    /// Whether the payload is a zstd frame.
    pub compressed: bool,
    /// The largest legal payload, uncompressed.
    pub max_size: usize,
}

/// Who may receive a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipient {
    /// Only clients.
    Client,
    /// Only the server.
    Server,
    /// Both sides.
    Both,
}

/// One end of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The game client, or a bot.
    Client,
    /// The server.
    Server,
}

/// A QUIC stream of a connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Channel {
    /// The first bidirectional stream, which the client opens.
    #[default]
    Default,
    /// The server's first unidirectional stream.
    Chunks,
    /// The server's second unidirectional stream.
    WorldMap,
    /// A further bidirectional stream, which the client may open.
    Voice,
}

impl PacketInfo {
    pub(crate) fn check_size(&self, length: usize) -> Result<(), EncodeError> {
        if length > self.max_size {
            return Err(EncodeError { place: self.name, fault: Fault::TooLong { length, limit: self.max_size } });
        }
        Ok(())
    }
}

/// A packet whose type is known only at run time.
pub(crate) trait Erased: Any + ToJson {
    fn info(&self) -> &'static PacketInfo;
    fn payload(&self) -> Result<Vec<u8>, EncodeError>;
}

impl<P: Packet> Erased for P {
    fn info(&self) -> &'static PacketInfo {
        P::INFO
    }

    fn payload(&self) -> Result<Vec<u8>, EncodeError> {
        self.encode()
    }
}

/// A value and the memory that it takes.
type Decoded<A> = Result<(A, usize), DecodeError>;

/// The functions that decode one type of packet into `A`, which is the `AnyPacket` of its build.
pub(crate) struct Codec<A> {
    pub(crate) info: &'static PacketInfo,
    pub(crate) decode: fn(&[u8], Budget) -> Decoded<A>,
    pub(crate) parse: fn(&Value) -> Result<A, JsonError>,
}

impl<A> Codec<A> {
    pub(crate) const fn of<P: Packet + Into<A>>() -> Self {
        Self {
            info: P::INFO,
            decode: |payload, budget| Reader::whole::<P>(payload, budget).map(|(packet, size)| (packet.into(), size)),
            parse: |value| P::parse(value).map(P::into),
        }
    }
}
