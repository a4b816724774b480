//! Moves bytes between a [`Link`] and its connection's streams, on the thread that runs QUIC.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use hylith_protocol::packets::ClientType;
use hylith_protocol::{Channel, Frames};
use hylith_quic::{Handler, Streams};
use quinn_proto::{Dir, StreamEvent, StreamId};

use crate::connection::lost;
use crate::input::{Input, timed_out};
use crate::link::CHANNELS;
use crate::packet_filter::PacketFilter;
use crate::traffic::TrafficRecorder;
use crate::{Close, CloseCode, Link};

/// QUIC's priority for each of the link's streams. What moves the player goes before land, and that before the map.
const PRIORITIES: [i32; 3] = [1, 0, -1];

/// Writes what the link queues from the start, and reads the client's packets once it plays.
pub(crate) struct Pump {
    link: Link,
    recorder: Arc<TrafficRecorder>,
    /// For how long the client may send no packet, or read nothing of the Default stream.
    timeout: Duration,
    /// In the order of [`CHANNELS`].
    outputs: [Output; 3],
    reading: Reading,
    /// Since when the Default stream has had bytes waiting, and taken none.
    stalled_since: Option<Instant>,
    /// Kept for its allocation.
    taken: Vec<Frames>,
}

/// What the login hands over when it is done.
pub(crate) struct Play {
    pub(crate) input: Input,
    pub(crate) packet_filter: PacketFilter,
}

enum Reading {
    /// The login's task reads.
    Login,
    Play(Play),
    Ended,
}

#[derive(Default)]
struct Output {
    stream: Option<StreamId>,
    /// The link has been flushed since its queue was last taken.
    is_flushed: bool,
    /// What has been taken from the link, and QUIC has had no room for.
    unwritten: Vec<Bytes>,
}

impl Pump {
    /// Takes over the writing of `first`, the stream that the client has opened.
    pub(crate) fn new(
        link: Link,
        recorder: Arc<TrafficRecorder>,
        timeout: Duration,
        streams: &mut Streams,
        first: StreamId,
    ) -> Self {
        streams.set_priority(first, PRIORITIES[0]);
        let outputs = [Output { stream: Some(first), ..Output::default() }, Output::default(), Output::default()];
        Self { link, recorder, timeout, outputs, reading: Reading::Login, stalled_since: None, taken: Vec::new() }
    }

    /// Takes over the reading, and reads at once: the connection may have ended already, and its last packet may say why.
    pub(crate) fn begin_play(&mut self, play: Play, streams: &mut Streams) {
        self.reading = Reading::Play(play);
        self.run(streams, Instant::now());
    }

    /// Delivers the packets that have arrived, and gives the time by which the next must have come.
    fn read(&mut self, streams: &mut Streams, now: Instant) -> Result<Option<Instant>, Close> {
        let Reading::Play(Play { input, packet_filter }) = &mut self.reading else { return Ok(None) };
        loop {
            // An editor's requests take long and may be large, so it is made to wait where a player would be dropped.
            if packet_filter.kind == ClientType::Editor && !self.link.inbox_has_room() {
                return Ok(None);
            }
            let Some((packet, memory)) = input.poll(streams, *packet_filter, now)? else { break };
            self.link.deliver(packet, memory);
        }
        let deadline = input.last_packet_at() + self.timeout;
        if deadline <= now { Err(timed_out(packet_filter.awaited())) } else { Ok(Some(deadline)) }
    }

    /// Writes what has been flushed, and gives the time by which the Default stream must have taken more.
    fn write(&mut self, streams: &mut Streams, now: Instant) -> Result<Option<Instant>, Close> {
        let (flushed, is_playing) = (self.link.take_flushed(), matches!(self.reading, Reading::Play(_)));
        for (output, is_flushed) in self.outputs.iter_mut().zip(flushed) {
            output.is_flushed |= is_flushed;
        }
        for (index, output) in self.outputs.iter_mut().enumerate() {
            // The client tells Chunks from WorldMap only by the order of opening.
            if output.stream.is_none() && is_playing {
                output.stream = streams.open(Dir::Uni, PRIORITIES[index]);
            }
            let (Some(stream), channel) = (output.stream, CHANNELS[index]) else { break };
            let (mut written, mut ends) = (streams.write(stream, &mut output.unwritten).map_err(lost)?, false);
            if output.unwritten.is_empty() && output.is_flushed {
                let is_last = self.link.begin_write(channel, &mut self.taken);
                for frames in self.taken.drain(..) {
                    self.recorder.sent(&frames);
                    output.unwritten.push(frames.bytes().clone());
                }
                written += streams.write(stream, &mut output.unwritten).map_err(lost)?;
                // A last batch that did not fit is followed by an empty one, which then ends the stream.
                (output.is_flushed, ends) =
                    (is_last && !output.unwritten.is_empty(), is_last && output.unwritten.is_empty());
            }
            if written > 0 {
                self.link.end_write(channel, written);
            }
            if channel == Channel::Default {
                let waiting_since = if written > 0 { now } else { self.stalled_since.unwrap_or(now) };
                self.stalled_since = if output.unwritten.is_empty() { None } else { Some(waiting_since) };
                if ends {
                    streams.finish(stream);
                }
            }
        }
        match self.stalled_since.map(|since| since + self.timeout) {
            Some(deadline) if deadline <= now => {
                Err(Close::text("Your client has stopped reading.").with_code(CloseCode::Timeout))
            }
            deadline => Ok(deadline),
        }
    }
}

impl Handler for Pump {
    fn owns(&self, event: &StreamEvent) -> bool {
        match *event {
            StreamEvent::Readable { id } => {
                Some(id) == self.outputs[0].stream && !matches!(self.reading, Reading::Login)
            }
            StreamEvent::Writable { id } => self.outputs.iter().any(|output| output.stream == Some(id)),
            _ => false,
        }
    }

    fn run(&mut self, streams: &mut Streams, now: Instant) -> Option<Instant> {
        let read_deadline = self.read(streams, now).unwrap_or_else(|close| {
            self.reading = Reading::Ended;
            self.link.close(close);
            None
        });
        let write_deadline = self.write(streams, now).unwrap_or_else(|close| {
            self.link.close(close);
            None
        });
        read_deadline.into_iter().chain(write_deadline).min()
    }
}
