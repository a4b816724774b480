//! One connection, and the visit in which its endpoint's thread runs it.

use std::any::Any;
use std::sync::Arc;
use std::task::Waker;
use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::{ConnectionError, ConnectionEvent, Event, StreamEvent, VarInt};

use crate::Streams;
use crate::schedule::{Schedule, earliest};
use crate::socket::Socket;
use crate::wake::ConnectionWaker;

/// The most system calls that send for one connection in one visit, so that a download does not hold up the others.
const MAX_SENDS: usize = 4;
/// For how long, beyond two round trips, a connection stays busy after its last reason to be.
const BUSY_MARGIN: Duration = Duration::from_millis(100);

/// Reads and writes a connection's streams on its endpoint's thread. It must not block.
pub trait Handler: Any + Send {
    /// Whether an event concerns only this handler, so that no task that awaits the connection is woken for it.
    fn owns(&self, event: &StreamEvent) -> bool;

    /// Is called after each datagram, after each wake of the connection's [waker](crate::Connection::waker), and no later
    /// than the time that it returns.
    fn run(&mut self, streams: &mut Streams, now: Instant) -> Option<Instant>;
}

pub(crate) struct State {
    pub(crate) streams: Streams,
    pub(crate) handler: Option<Box<dyn Handler>>,
    /// The tasks that await an event.
    pub(crate) waiting: Vec<Waker>,
    pub(crate) is_established: bool,
    /// Why the connection has ended.
    pub(crate) end: Option<ConnectionError>,
    pub(crate) waker: Arc<ConnectionWaker>,
    /// The index of its socket.
    pub(crate) socket: usize,
    schedule: Schedule,
    /// How many packets had been lost, and how many challenges of the path had come, at the last visit.
    mishaps: u64,
}

/// What a visit needs from the endpoint's thread.
#[derive(Default)]
pub(crate) struct Scratch {
    pub(crate) datagrams: Vec<u8>,
    /// The tasks to wake once no connection is locked.
    pub(crate) tasks: Vec<Waker>,
}

impl State {
    pub(crate) fn new(quic: quinn_proto::Connection, socket: usize, waker: Arc<ConnectionWaker>) -> Self {
        Self {
            streams: Streams::new(quic),
            handler: None,
            waiting: Vec::new(),
            is_established: false,
            end: None,
            waker,
            socket,
            schedule: Schedule::new(Instant::now()),
            mishaps: 0,
        }
    }

    pub(crate) fn receive(&mut self, datagram: ConnectionEvent, now: Instant) {
        self.streams.quic.handle_event(datagram);
        self.schedule.count_received(now);
        let stats = self.streams.quic.stats();
        let mishaps = stats.path.lost_packets + stats.frame_rx.path_challenge;
        if std::mem::replace(&mut self.mishaps, mishaps) != mishaps {
            self.stay_busy(now);
        }
    }

    pub(crate) fn close(&mut self, code: VarInt, reason: Bytes) {
        self.streams.quic.close(Instant::now(), code, reason);
        self.end.get_or_insert(ConnectionError::LocallyClosed);
        self.waiting.drain(..).for_each(Waker::wake);
    }

    /// Hands on what has arrived and sends what is due. It returns when the next visit must be.
    pub(crate) fn visit(&mut self, socket: &Socket, now: Instant, scratch: &mut Scratch) -> Option<Instant> {
        // A client's last packet of the handshake is still to be sent when it learns that it is established.
        if !self.is_established || self.streams.quic.is_closed() {
            self.stay_busy(now);
        }
        self.dispatch_events(scratch);
        let handler_deadline = self.handler.as_mut().and_then(|handler| handler.run(&mut self.streams, now));
        let timer = self.streams.quic.poll_timeout();
        if std::mem::take(&mut self.streams.has_news)
            || self.streams.quic.has_pending_retransmits()
            || self.streams.quic.is_closed()
            || self.schedule.is_due(now, timer)
        {
            if timer.is_some_and(|timer| timer <= now) {
                self.streams.quic.handle_timeout(now);
            }
            self.send(socket, now, &mut scratch.datagrams);
            self.dispatch_events(scratch);
        }
        if self.streams.has_news {
            return Some(now);
        }
        earliest(self.schedule.deadline(now, self.streams.quic.poll_timeout()), handler_deadline)
    }

    /// Sets `has_news` again if it has had to stop early.
    fn send(&mut self, socket: &Socket, now: Instant, buffer: &mut Vec<u8>) {
        self.schedule.count_turn();
        let mut sends = 0;
        while sends < MAX_SENDS {
            buffer.clear();
            let Some(transmit) = self.streams.quic.poll_transmit(now, socket.max_segments(), buffer) else { break };
            socket.send(&transmit, buffer);
            self.streams.unsent = self.streams.unsent.saturating_sub(transmit.size);
            sends += 1;
        }
        self.streams.has_news = sends == MAX_SENDS;
        // Headers count as sent data, so a little may be left when this reaches 0. The margin covers that.
        if self.streams.unsent > 0 {
            self.stay_busy(now);
        }
    }

    fn stay_busy(&mut self, now: Instant) {
        self.schedule.stay_busy_until(now + 2 * self.streams.quic.rtt() + BUSY_MARGIN);
    }

    fn dispatch_events(&mut self, scratch: &mut Scratch) {
        while let Some(event) = self.streams.quic.poll() {
            match event {
                Event::Connected => self.is_established = true,
                Event::ConnectionLost { reason } => _ = self.end.get_or_insert(reason),
                Event::Stream(event) => {
                    if let StreamEvent::Readable { id } = event {
                        self.streams.mark_readable(id);
                    }
                    if self.handler.as_ref().is_some_and(|handler| handler.owns(&event)) {
                        continue;
                    }
                }
                _ => {}
            }
            scratch.tasks.append(&mut self.waiting);
        }
    }
}
