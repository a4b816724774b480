//! A client's first stream, as packets that have passed every limit.

use std::pin::Pin;
use std::sync::Arc;

use hylith_protocol::packets::ClientType;
use hylith_protocol::{AnyPacket, Channel, FrameReader, Side};
use quinn::RecvStream;
use tokio::time::{Instant, Sleep, sleep_until};

use crate::connection::lost;
use crate::gate::{Gate, Stage};
use crate::rate::Allowance;
use crate::traffic::Tap;
use crate::{Close, CloseCode, RateLimit, login};

pub(crate) struct Input {
    stream: RecvStream,
    reader: FrameReader,
    tap: Arc<Tap>,
    allowance: Option<Allowance>,
    /// It may be set earlier than the deadline, and is moved only when it rings.
    alarm: Pin<Box<Sleep>>,
    last: Instant,
}

impl Input {
    pub(crate) fn new(stream: RecvStream, tap: Arc<Tap>, rate: RateLimit) -> Self {
        let (reader, now) = (FrameReader::new(Side::Server, Channel::Default), Instant::now());
        let allowance = rate.enabled.then(|| Allowance::new(rate));
        Self { stream, reader, tap, allowance, alarm: Box::pin(sleep_until(now)), last: now }
    }

    /// When the latest packet came.
    pub(crate) fn last(&self) -> Instant {
        self.last
    }

    /// The next packet, and the memory that it takes.
    pub(crate) async fn next(&mut self, gate: Gate, deadline: Instant) -> Result<(AnyPacket, usize), Close> {
        let refuse = |error| gate.refuse(error);
        let (frame, limit) = loop {
            let mut limit = None;
            let frame = self.reader.next(|packet| {
                limit = gate.limit(packet);
                Some(limit?.bytes)
            });
            match frame.map_err(refuse)?.zip(limit) {
                Some(found) => break found,
                None => self.read(gate, deadline).await?,
            }
        };
        self.tap.received(&frame);
        if gate.stage == Stage::Connect {
            login::check_version(frame.payload())?;
        }
        let (packet, memory) = frame.decode_within(limit.decoded).map_err(refuse)?;

        let now = Instant::now();
        let silence = now - std::mem::replace(&mut self.last, now);
        // Inflating costs more than its bytes suggest, and so does a large packet. Each of the setup's comes once.
        let unit = if gate.kind == ClientType::Editor { 256 << 10 } else { 4 << 10 };
        let cost = if frame.info().compressed { 16 } else { 1 } + memory.max(frame.wire_size()) / unit;
        let cost = if gate.stage == Stage::Play { cost as u32 } else { 1 };
        if self.allowance.as_mut().is_some_and(|allowance| !allowance.take(cost, silence)) {
            return Err(Close::text("You are sending too fast.").with_code(CloseCode::RateLimited));
        }
        Ok((packet, memory))
    }

    async fn read(&mut self, gate: Gate, deadline: Instant) -> Result<(), Close> {
        if deadline < self.alarm.deadline() {
            self.alarm.as_mut().reset(deadline);
        }
        loop {
            tokio::select! {
                biased;
                chunk = self.stream.read_chunk(usize::MAX, true) => {
                    let chunk = chunk.map_err(lost)?.ok_or_else(|| Close::silent("the client closed its stream"))?;
                    self.reader.push(&chunk.bytes);
                    return Ok(());
                }
                () = &mut self.alarm => {
                    if self.alarm.deadline() >= deadline {
                        return Err(timed_out(gate.awaited()));
                    }
                    self.alarm.as_mut().reset(deadline);
                }
            }
        }
    }
}

pub(crate) fn timed_out(what: &str) -> Close {
    Close::text(format!("Timed out waiting for {what}.")).with_code(CloseCode::Timeout)
}
