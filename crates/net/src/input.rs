//! A client's first stream, as packets that have passed every limit.

use std::sync::Arc;
use std::time::Instant;

use hylith_protocol::packets::ClientType;
use hylith_protocol::{AnyPacket, Channel, FrameReader, Side};
use hylith_quic::{Connection, ReadEnd, Streams};
use quinn_proto::StreamId;
use tokio::time::timeout_at;

use crate::connection::lost;
use crate::packet_filter::{PacketFilter, Stage};
use crate::rate::PacketRateLimiter;
use crate::traffic::TrafficRecorder;
use crate::{Close, CloseCode, RateLimit, login};

pub(crate) struct Input {
    stream: StreamId,
    reader: FrameReader,
    recorder: Arc<TrafficRecorder>,
    rate_limiter: Option<PacketRateLimiter>,
    last_packet_at: Instant,
}

impl Input {
    pub(crate) fn new(stream: StreamId, recorder: Arc<TrafficRecorder>, rate: RateLimit) -> Self {
        let reader = FrameReader::new(Side::Server, Channel::Default);
        let rate_limiter = if rate.enabled { Some(PacketRateLimiter::new(rate)) } else { None };
        Self { stream, reader, recorder, rate_limiter, last_packet_at: Instant::now() }
    }

    /// When the latest packet came.
    pub(crate) fn last_packet_at(&self) -> Instant {
        self.last_packet_at
    }

    /// Waits for the next packet.
    pub(crate) async fn next(
        &mut self,
        connection: &Connection,
        packet_filter: PacketFilter,
        deadline: tokio::time::Instant,
    ) -> Result<AnyPacket, Close> {
        let arrival = connection.until(|streams| self.poll(streams, packet_filter, Instant::now()).transpose());
        let outcome = timeout_at(deadline, arrival).await.map_err(|_| timed_out(packet_filter.awaited()))?;
        outcome.map_err(lost)?.map(|(packet, _)| packet)
    }

    /// The next packet if all of it has arrived, and the memory that it takes.
    pub(crate) fn poll(
        &mut self,
        streams: &mut Streams,
        packet_filter: PacketFilter,
        now: Instant,
    ) -> Result<Option<(AnyPacket, usize)>, Close> {
        let refuse = |error| packet_filter.refuse(error);
        let (frame, limit) = loop {
            let mut limit = None;
            let frame = self.reader.next(|packet| {
                limit = packet_filter.limit(packet);
                Some(limit?.bytes)
            });
            if let (Some(frame), Some(limit)) = (frame.map_err(refuse)?, limit) {
                break (frame, limit);
            }
            match streams.read(self.stream, |bytes| self.reader.push(bytes)) {
                Ok(true) => {}
                Ok(false) => return Ok(None),
                Err(ReadEnd::Finished) => return Err(Close::silent("the client closed its stream")),
                Err(ReadEnd::Reset(code)) => {
                    return Err(Close::silent(format!("the client reset its stream ({code})")));
                }
            }
        };
        self.recorder.received(&frame);
        if packet_filter.stage == Stage::Connect {
            login::check_version(frame.payload())?;
        }
        let (packet, memory) = frame.decode_within(limit.decoded).map_err(refuse)?;

        let silence = now.saturating_duration_since(std::mem::replace(&mut self.last_packet_at, now));
        // A compressed or a large packet counts as several against the rate limit, since it takes longer to decode.
        // Those of the setup count as one, since each can come only once.
        let unit = if packet_filter.kind == ClientType::Editor { 256 << 10 } else { 4 << 10 };
        let cost = if frame.info().compressed { 16 } else { 1 } + memory.max(frame.wire_size()) / unit;
        let cost = if packet_filter.stage == Stage::Play { cost as u32 } else { 1 };
        if self.rate_limiter.as_mut().is_some_and(|rate_limiter| !rate_limiter.take(cost, silence)) {
            return Err(Close::text("You are sending too fast.").with_code(CloseCode::RateLimited));
        }
        Ok(Some((packet, memory)))
    }
}

pub(crate) fn timed_out(what: &str) -> Close {
    Close::text(format!("Timed out waiting for {what}.")).with_code(CloseCode::Timeout)
}
