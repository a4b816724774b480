//! How much of each packet has passed.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use hylith_protocol::packets::PacketType;
use hylith_protocol::{Frame, Frames, PacketInfo};

use crate::trace::{ConnectionTrace, HEADER_SIZE};

/// Counters for each type of packet, over all connections since the start. Clones share them.
#[derive(Clone)]
pub struct Traffic(Arc<[Counters]>);

/// What [`Traffic`] has counted of one type. Bytes are those of whole frames as they travel, without QUIC's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PacketCount {
    /// The type.
    pub packet: &'static PacketInfo,
    /// How many came from clients.
    pub received: u64,
    /// Their size.
    pub received_bytes: u64,
    /// How many went to clients.
    pub sent: u64,
    /// Their size.
    pub sent_bytes: u64,
    /// How many came that nothing acts on.
    pub unhandled: u64,
}

#[derive(Default)]
struct Counters {
    received: Flow,
    sent: Flow,
    unhandled: AtomicU64,
}

#[derive(Default)]
struct Flow {
    packets: AtomicU64,
    bytes: AtomicU64,
}

/// Counts and traces the frames of one connection. It runs on the network's threads.
pub(crate) struct TrafficRecorder {
    pub(crate) traffic: Traffic,
    pub(crate) trace: Option<ConnectionTrace>,
}

impl Default for Traffic {
    fn default() -> Self {
        let last = PacketType::all().map(|kind| kind.info().id).max().unwrap_or(0);
        Self((0..=last).map(|_| Counters::default()).collect())
    }
}

impl Traffic {
    /// The counts of each type that has occurred.
    pub fn counts(&self) -> Vec<PacketCount> {
        let count = |packet: &'static PacketInfo| {
            let Counters { received, sent, unhandled } = self.of(packet);
            PacketCount {
                packet,
                received: received.packets.load(Relaxed),
                received_bytes: received.bytes.load(Relaxed),
                sent: sent.packets.load(Relaxed),
                sent_bytes: sent.bytes.load(Relaxed),
                unhandled: unhandled.load(Relaxed),
            }
        };
        let counts = PacketType::all().map(|kind| count(kind.info()));
        counts.filter(|count| count.received + count.sent + count.unhandled > 0).collect()
    }

    /// Notes a valid packet that nothing acts on. The first of each type is logged at the debug level.
    pub fn count_unhandled(&self, packet: &PacketInfo) {
        if self.of(packet).unhandled.fetch_add(1, Relaxed) == 0 {
            tracing::debug!("Nothing acts on the packet {}.", packet.name);
        }
    }

    fn of(&self, packet: &PacketInfo) -> &Counters {
        &self.0[usize::from(packet.id)]
    }
}

impl Flow {
    fn add(&self, bytes: usize) {
        self.packets.fetch_add(1, Relaxed);
        self.bytes.fetch_add(bytes as u64, Relaxed);
    }
}

impl TrafficRecorder {
    pub(crate) fn received(&self, frame: &Frame) {
        self.traffic.of(frame.info()).received.add(frame.wire_size());
        if let Some(trace) = &self.trace {
            trace.received(frame);
        }
    }

    pub(crate) fn sent(&self, frames: &Frames) {
        let mut rest = &frames.bytes()[..];
        while let Some((&[a, b, c, d, e, f, _, _], tail)) = rest.split_first_chunk::<HEADER_SIZE>()
            && let Some(kind) = PacketType::by_id(u16::from_le_bytes([e, f]))
            && let Some((payload, tail)) = tail.split_at_checked(u32::from_le_bytes([a, b, c, d]) as usize)
        {
            self.traffic.of(kind.info()).sent.add(HEADER_SIZE + payload.len());
            if let Some(trace) = &self.trace {
                trace.sent(kind.info(), payload);
            }
            rest = tail;
        }
    }
}
