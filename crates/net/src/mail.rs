//! A client's packet on its way to the game.

use hylith_protocol::packets::ClientMovement;
use hylith_protocol::{AnyPacket, Budget, Frame, FrameError, Packet};

/// An [`AnyPacket`] takes 4 KiB, which is slow to move and to queue, while nearly all that players send are steps.
pub(crate) enum Mail {
    Step(ClientMovement),
    Other(Box<AnyPacket>),
}

impl Mail {
    /// The packet in a frame, and the memory that its contents take.
    pub(crate) fn decode(frame: &Frame, budget: Budget) -> Result<(Self, usize), FrameError> {
        if frame.info().id == ClientMovement::INFO.id {
            return Ok((Self::Step(frame.decode_as()?), size_of::<ClientMovement>()));
        }
        frame.decode_within(budget).map(|(packet, memory)| (packet.into(), memory))
    }
}

impl From<AnyPacket> for Mail {
    fn from(packet: AnyPacket) -> Self {
        match packet {
            AnyPacket::ClientMovement(step) => Self::Step(step),
            other => Self::Other(other.into()),
        }
    }
}

impl From<Mail> for AnyPacket {
    fn from(mail: Mail) -> Self {
        match mail {
            Mail::Step(step) => step.into(),
            Mail::Other(packet) => *packet,
        }
    }
}
