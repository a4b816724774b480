//! A client's first stream, as packets that have passed every limit.

use std::pin::Pin;
use std::sync::Arc;

use hylith_protocol::packets::ClientType;
use hylith_protocol::{AnyPacket, Channel, FrameReader, Side};
use quinn::RecvStream;
use tokio::time::{Instant, Sleep, sleep_until};

use crate::connection::lost;
use crate::packet_filter::{PacketFilter, Stage};
use crate::rate::PacketRateLimiter;
use crate::traffic::TrafficRecorder;
use crate::{Close, CloseCode, RateLimit, login};

pub(crate) struct Input {
    stream: RecvStream,
    reader: FrameReader,
    recorder: Arc<TrafficRecorder>,
    rate_limiter: Option<PacketRateLimiter>,
    /// It may be set earlier than the deadline, and is moved only when it fires, which is cheaper than moving it for
    /// each packet.
    timer: Pin<Box<Sleep>>,
    last_packet_at: Instant,
}

impl Input {
    pub(crate) fn new(stream: RecvStream, recorder: Arc<TrafficRecorder>, rate: RateLimit) -> Self {
        let (reader, now) = (FrameReader::new(Side::Server, Channel::Default), Instant::now());
        let rate_limiter = if rate.enabled { Some(PacketRateLimiter::new(rate)) } else { None };
        Self { stream, reader, recorder, rate_limiter, timer: Box::pin(sleep_until(now)), last_packet_at: now }
    }

    /// When the latest packet came.
    pub(crate) fn last_packet_at(&self) -> Instant {
        self.last_packet_at
    }

    /// The next packet, and the memory that it takes.
    pub(crate) async fn next(
        &mut self,
        packet_filter: PacketFilter,
        deadline: Instant,
    ) -> Result<(AnyPacket, usize), Close> {
        let refuse = |error| packet_filter.refuse(error);
        let (frame, limit) = loop {
            let mut limit = None;
            let frame = self.reader.next(|packet| {
                limit = packet_filter.limit(packet);
                Some(limit?.bytes)
            });
            match (frame.map_err(refuse)?, limit) {
                (Some(frame), Some(limit)) => break (frame, limit),
                _ => self.read(packet_filter, deadline).await?,
            }
        };
        self.recorder.received(&frame);
        if packet_filter.stage == Stage::Connect {
            login::check_version(frame.payload())?;
        }
        let (packet, memory) = frame.decode_within(limit.decoded).map_err(refuse)?;

        let now = Instant::now();
        let silence = now - std::mem::replace(&mut self.last_packet_at, now);
        // A compressed or a large packet counts as several against the rate limit, since it takes longer to decode.
        // Those of the setup count as one, since each can come only once.
        let unit = if packet_filter.kind == ClientType::Editor { 256 << 10 } else { 4 << 10 };
        let cost = if frame.info().compressed { 16 } else { 1 } + memory.max(frame.wire_size()) / unit;
        let cost = if packet_filter.stage == Stage::Play { cost as u32 } else { 1 };
        if self.rate_limiter.as_mut().is_some_and(|rate_limiter| !rate_limiter.take(cost, silence)) {
            return Err(Close::text("You are sending too fast.").with_code(CloseCode::RateLimited));
        }
        Ok((packet, memory))
    }

    async fn read(&mut self, packet_filter: PacketFilter, deadline: Instant) -> Result<(), Close> {
        if deadline < self.timer.deadline() {
            self.timer.as_mut().reset(deadline);
        }
        loop {
            tokio::select! {
                biased;
                chunk = self.stream.read_chunk(usize::MAX, true) => {
                    let chunk = chunk.map_err(lost)?.ok_or_else(|| Close::silent("the client closed its stream"))?;
                    self.reader.push(&chunk.bytes);
                    return Ok(());
                }
                () = &mut self.timer => {
                    if self.timer.deadline() >= deadline {
                        return Err(timed_out(packet_filter.awaited()));
                    }
                    self.timer.as_mut().reset(deadline);
                }
            }
        }
    }
}

pub(crate) fn timed_out(what: &str) -> Close {
    Close::text(format!("Timed out waiting for {what}.")).with_code(CloseCode::Timeout)
}
