//! An endpoint's thread: it receives datagrams, and visits the connections that have something to do.

use std::collections::VecDeque;
use std::io::{self, IoSliceMut};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::Waker;
use std::time::{Duration, Instant};

use hylith_prefetch::prefetch;
use parking_lot::Mutex;
use quinn_proto::{ConnectionError, ConnectionEvent, ConnectionHandle, DatagramEvent, EcnCodepoint, EndpointEvent};
use quinn_udp::{BATCH_SIZE, RecvMeta};
use tokio::sync::mpsc::UnboundedSender;

use crate::Incoming;
use crate::endpoint::Shared;
use crate::schedule::earliest;
use crate::state::{Scratch, State};

/// The most that one receive can give. The system may join several datagrams of one peer.
const RECEIVE_SIZE: usize = 64 << 10;
/// After this many visits the sockets are read again, so that their buffers do not overflow during a tick's sending.
const VISITS_PER_ROUND: usize = 64;
/// How long the thread rests for each connection, once it has run out of work.
const REST_PER_CONNECTION: Duration = Duration::from_micros(2);
/// A shorter rest is not worth a system call.
const MIN_REST: Duration = Duration::from_micros(100);
/// The longest rest, and so the most delay that batching adds to a packet.
const MAX_REST: Duration = Duration::from_millis(2);

pub(crate) struct Driver {
    shared: Arc<Shared>,
    poll: mio::Poll,
    events: mio::Events,
    newcomers: Option<UnboundedSender<Incoming>>,
    /// For each socket, whether it may have datagrams.
    is_readable: Vec<bool>,
    /// The connections to visit, by their indexes.
    due: VecDeque<usize>,
    /// For each connection, when it must be visited. They change with every packet and rarely pass, so a list that is
    /// searched now and then costs less than a sorted one.
    deadlines: Vec<Option<Instant>>,
    /// No deadline is before this.
    next_deadline: Option<Instant>,
    scratch: Scratch,
}

impl Driver {
    pub(crate) fn new(shared: Arc<Shared>, poll: mio::Poll, newcomers: Option<UnboundedSender<Incoming>>) -> Self {
        let (events, is_readable) =
            (mio::Events::with_capacity(shared.sockets.len() + 1), vec![true; shared.sockets.len()]);
        let (due, deadlines, next_deadline, scratch) = Default::default();
        Self { shared, poll, events, newcomers, is_readable, due, deadlines, next_deadline, scratch }
    }

    pub(crate) fn run(mut self) {
        let mut memory = vec![0; BATCH_SIZE * RECEIVE_SIZE];
        loop {
            if catch_unwind(AssertUnwindSafe(|| self.round(&mut memory))).is_err() {
                tracing::error!("A datagram could not be handled, and is dropped.");
            }
            self.scratch.tasks.drain(..).for_each(Waker::wake);
            // The flag is read first, since no connection is added once it is set.
            let is_dropped = self.shared.is_dropped.load(Ordering::Acquire);
            let connections = self.shared.routes.lock().count;
            if is_dropped && connections == 0 {
                return;
            }
            self.wait(connections);
        }
    }

    fn round(&mut self, memory: &mut [u8]) {
        for socket in 0..self.is_readable.len() {
            if self.is_readable[socket] {
                self.receive(socket, memory);
            }
        }
        self.shared.wakes.move_to(&mut self.due);
        self.collect_deadlines(Instant::now());
        for _ in 0..VISITS_PER_ROUND {
            let Some(index) = self.due.pop_front() else { break };
            let connection = self.shared.routes.lock().connections[index].clone();
            if let Some(connection) = connection {
                self.visit(index, &connection, &mut Vec::new());
            }
        }
    }

    /// Learns which sockets have datagrams. If nothing is left to do, it first waits for that, a wake or a deadline.
    fn wait(&mut self, connections: usize) {
        let mut timeout = Some(Duration::ZERO);
        if self.due.is_empty() && !self.is_readable.contains(&true) {
            let rest = (REST_PER_CONNECTION * connections as u32).min(MAX_REST);
            if rest >= MIN_REST {
                std::thread::sleep(rest);
            }
            timeout = self.next_deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        }
        // A signal ends the wait early with an error, and nothing else can.
        _ = self.poll.poll(&mut self.events, timeout);
        for event in &self.events {
            if let Some(is_readable) = self.is_readable.get_mut(event.token().0) {
                *is_readable = true;
            }
        }
    }

    fn collect_deadlines(&mut self, now: Instant) {
        if self.next_deadline.is_none_or(|deadline| deadline > now) {
            return;
        }
        self.next_deadline = None;
        for (index, deadline) in self.deadlines.iter_mut().enumerate() {
            if deadline.take_if(|deadline| *deadline <= now).is_some() {
                self.due.push_back(index);
            }
            self.next_deadline = earliest(self.next_deadline, *deadline);
        }
    }

    /// Handles up to as many datagrams from one socket as there are visits in a round.
    fn receive(&mut self, socket: usize, memory: &mut [u8]) {
        let (mut details, mut datagrams) = ([RecvMeta::default(); BATCH_SIZE], Vec::new());
        let mut parts = memory.chunks_mut(RECEIVE_SIZE);
        let mut buffers: [_; BATCH_SIZE] = std::array::from_fn(|_| IoSliceMut::new(parts.next().unwrap_or_default()));
        for _ in 0..VISITS_PER_ROUND.div_ceil(BATCH_SIZE) {
            match self.shared.sockets[socket].receive(&mut buffers, &mut details) {
                Ok(count) => {
                    for (details, buffer) in details.iter().zip(&buffers).take(count) {
                        self.route(socket, details, &buffer[..details.len], &mut datagrams);
                    }
                }
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    self.is_readable[socket] = false;
                    return;
                }
                // Some systems report here that an earlier datagram found no listener. QUIC must ignore that.
                Err(_) => {}
            }
        }
    }

    /// Hands on what one receive has given. The datagrams in a row that are for one connection share a visit.
    fn route(&mut self, socket: usize, details: &RecvMeta, bytes: &[u8], datagrams: &mut Vec<ConnectionEvent>) {
        let (now, ecn) = (Instant::now(), details.ecn.and_then(|ecn| EcnCodepoint::from_bits(ecn as u8)));
        let mut receiver: Option<(usize, Arc<Mutex<State>>)> = None;
        for datagram in bytes.chunks(details.stride.max(1)) {
            let (mut routes, answer) = (self.shared.routes.lock(), &mut self.scratch.datagrams);
            answer.clear();
            match routes.quic.handle(now, details.addr, details.dst_ip, ecn, datagram.into(), answer) {
                Some(DatagramEvent::ConnectionEvent(ConnectionHandle(index), event)) => {
                    if receiver.as_ref().is_none_or(|(other, _)| *other != index) {
                        let next = routes.connections[index].clone().map(|connection| (index, connection));
                        drop(routes);
                        if let Some((index, connection)) = std::mem::replace(&mut receiver, next) {
                            self.visit(index, &connection, datagrams);
                        }
                    }
                    datagrams.extend(receiver.is_some().then_some(event));
                }
                Some(DatagramEvent::NewConnection(first_packet)) => {
                    drop(routes);
                    let incoming = Incoming::new(first_packet, socket, self.shared.clone());
                    if let Some(newcomers) = &self.newcomers {
                        _ = newcomers.send(incoming);
                    }
                }
                Some(DatagramEvent::Response(transmit)) => {
                    drop(routes);
                    self.shared.sockets[socket].send(&transmit, answer);
                }
                None => {}
            }
        }
        if let Some((index, connection)) = receiver {
            self.visit(index, &connection, datagrams);
        }
    }

    /// Runs one connection after giving it `datagrams`. A panic ends only that connection.
    fn visit(&mut self, index: usize, connection: &Mutex<State>, datagrams: &mut Vec<ConnectionEvent>) {
        prefetch(connection);
        let (mut state, now) = (connection.lock(), Instant::now());
        if let Some(handler) = state.handler.as_deref() {
            prefetch(handler);
        }
        if datagrams.is_empty() {
            state.waker.reset();
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            datagrams.drain(..).for_each(|datagram| state.receive(datagram, now));
            let socket = &self.shared.sockets[state.socket];
            state.visit(socket, now, &mut self.scratch)
        }));
        let Ok(mut deadline) = outcome else {
            tracing::error!("The connection to {} has failed, and is dropped.", state.streams.quic.remote_address());
            return self.remove(index, &mut state);
        };
        while let Some(event) = state.streams.quic.poll_endpoint_events() {
            if event.is_drained() {
                return self.remove(index, &mut state);
            }
            let answer = self.shared.routes.lock().quic.handle_event(ConnectionHandle(index), event);
            if let Some(answer) = answer {
                state.streams.quic.handle_event(answer);
                deadline = Some(now);
            }
        }
        self.set_deadline(index, deadline);
    }

    fn set_deadline(&mut self, index: usize, deadline: Option<Instant>) {
        if self.deadlines.len() <= index {
            self.deadlines.resize(index + 1, None);
        }
        self.deadlines[index] = deadline;
        self.next_deadline = earliest(self.next_deadline, deadline);
    }

    fn remove(&mut self, index: usize, state: &mut State) {
        state.end.get_or_insert(ConnectionError::LocallyClosed);
        self.scratch.tasks.append(&mut state.waiting);
        self.set_deadline(index, None);
        let mut routes = self.shared.routes.lock();
        routes.quic.handle_event(ConnectionHandle(index), EndpointEvent::drained());
        routes.connections[index] = None;
        routes.count -= 1;
        self.shared.connection_gone.notify_waiters();
    }
}
