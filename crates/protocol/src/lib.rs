#![doc = include_str!("../README.md")]

mod budget;
mod entity_batch;
mod error;
mod frame_reader;
mod frames;
mod interaction;
mod json;
#[macro_use]
mod macros;
mod packet;
mod text;
mod wire;

include!(concat!(env!("OUT_DIR"), "/builds.rs"));

/// The packets of the build that Hylith speaks.
pub use v258 as packets;

pub use budget::Budget;
pub use entity_batch::{EncodedEntityUpdate, EntityBatch};
pub use error::{DecodeError, EncodeError, Fault, FrameError, JsonError};
pub use frame_reader::{Frame, FrameReader};
pub use frames::{FrameBuffer, Frames};
pub use interaction::{InteractionCommon, InteractionCommonMut};
pub use packet::{Channel, Packet, PacketInfo, Recipient, Record, Side};
pub use packets::AnyPacket;
