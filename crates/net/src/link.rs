//! The queues between the game and one connection.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};
use std::task::Waker;
use std::time::Duration;

use hylith_prefetch::prefetch;
use hylith_protocol::packets::{DisconnectType, ServerDisconnect};
use hylith_protocol::{AnyPacket, Channel, EncodeError, FrameBuffer, Frames, Packet};
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::pings::Pings;
use crate::{Close, CloseCode};

/// A client that leaves this many bytes unread on a stream is dropped.
const MAX_BACKLOG: usize = 8 << 20;
/// Above this backlog a stream is not given bulk data.
const BULK_BACKLOG: usize = 256 << 10;
/// Frames for the Default stream up to this size are copied into the queue, which is cheaper than sharing them.
const MAX_COPIED_SIZE: usize = 1024;
/// A client with more packets than this waiting for the world is dropped.
const MAX_INBOX_PACKETS: usize = 4096;
/// A client whose waiting packets take more memory than this is dropped.
const MAX_INBOX_BYTES: usize = 4 << 20;
/// The capacity that an inbox shrinks to after a burst.
const RETAINED_INBOX_CAPACITY: usize = 16;

/// The streams that the server sends on.
pub(crate) const CHANNELS: [Channel; 3] = [Channel::Default, Channel::Chunks, Channel::WorldMap];

/// The game's end of a connection. It never blocks, and clones can be used from any thread.
///
/// Sending only queues. [`Link::flush`] hands the queue to the transport, which a world does once a tick.
#[derive(Clone)]
pub struct Link(Arc<Shared>);

/// The transport's end of a [`Link`]. Dropping it closes the link.
pub struct Peer(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    /// A bit for each of the [`CHANNELS`] that has been flushed since the transport last looked.
    flushed: AtomicU8,
    /// Wakes the QUIC thread to write what is queued, or to resume reading. A link in a test has none.
    transport: Option<Waker>,
    /// Notified when the Default stream has been written.
    written: Notify,
    /// Notified when the link is closed.
    closing: Notify,
    /// The inbox has been filled, or the link has been closed.
    inbox_changed: Notify,
}

#[derive(Default)]
struct State {
    queues: [Queue; 3],
    inbox: Vec<AnyPacket>,
    inbox_bytes: usize,
    /// Whether a task waits for the inbox to change. None does for a player, whose world polls each tick, so that saves
    /// the cost of notifying.
    is_inbox_awaited: bool,
    /// Whether a task waits for room on the Default stream, as during the setup.
    is_room_awaited: bool,
    /// The transport has stopped reading until the inbox is emptied.
    is_reading_paused: bool,
    pings: Pings,
    close: Option<Close>,
}

#[derive(Default)]
struct Queue {
    items: VecDeque<Item>,
    /// The small frames that come after `items`. Only the Default stream has any.
    tail: FrameBuffer,
    /// What is queued or being written.
    bytes: usize,
}

enum Item {
    Frames(Frames),
    /// Nothing passes until the ping of this number is answered.
    Fence(u64),
}

fn queue_index(channel: Channel) -> usize {
    match channel {
        Channel::Chunks => 1,
        Channel::WorldMap => 2,
        _ => 0,
    }
}

impl Link {
    /// A link and its other end.
    pub fn pair() -> (Self, Peer) {
        let shared = Arc::<Shared>::default();
        (Self(shared.clone()), Peer(shared))
    }

    /// A link whose other end is woken when it has something to do.
    pub(crate) fn over(transport: Waker) -> (Self, Peer) {
        let shared = Arc::new(Shared { transport: Some(transport), ..Shared::default() });
        (Self(shared.clone()), Peer(shared))
    }

    /// Queues a packet on the stream that it belongs to. A packet that cannot be encoded ends the connection.
    pub fn send<P: Packet>(&self, packet: &P) {
        thread_local! {
            static BUFFER: RefCell<FrameBuffer> = RefCell::default();
        }
        if P::INFO.channel != Channel::Default {
            return self.send_encoded(&Frames::of(packet));
        }
        BUFFER.with_borrow_mut(|buffer| match buffer.write(packet) {
            Ok(()) => self.send_buffer(buffer),
            Err(error) => self.close(error.into()),
        });
    }

    /// Queues the outcome of an encoding, which many clients may share. A failure ends the connection.
    pub fn send_encoded(&self, frames: &Result<Frames, EncodeError>) {
        match frames {
            Ok(frames) => self.send_frames(frames),
            Err(error) => self.close((*error).into()),
        }
    }

    /// Queues frames, without copying large ones.
    pub fn send_frames(&self, frames: &Frames) {
        if !frames.is_empty() {
            self.send_with(frames.channel(), |queue| queue.push(frames));
        }
    }

    /// Queues the frames of a buffer, and empties it.
    pub fn send_buffer(&self, buffer: &mut FrameBuffer) {
        if !buffer.is_empty() {
            self.send_with(Channel::Default, |queue| {
                queue.bytes += buffer.len();
                queue.tail.extend(buffer);
            });
            buffer.clear();
        }
    }

    /// Calls `add` with a stream's queue, unless the connection has ended or the client is too far behind.
    fn send_with(&self, channel: Channel, add: impl FnOnce(&mut Queue)) {
        let mut state = self.0.state.lock();
        let queue = &state.queues[queue_index(channel)];
        if queue.bytes + queue.items.len() * size_of::<Item>() > MAX_BACKLOG {
            for queue in &mut state.queues {
                queue.items.clear();
                queue.tail.clear();
            }
            drop(state);
            self.close(Close::text("Your connection is too slow to keep up.").with_code(CloseCode::Timeout));
        } else if state.close.is_none() {
            add(&mut state.queues[queue_index(channel)]);
        }
    }

    /// Starts to load the link into the processor's cache. A loop over many links is quicker if it does so for all first.
    pub fn prefetch(&self) {
        prefetch(&self.0.state);
    }

    /// Starts to load the memory that the next `bytes` on the Default stream will be queued in.
    pub fn prefetch_queue(&self, bytes: usize) {
        let mut state = self.0.state.lock();
        let spare = state.queues[queue_index(Channel::Default)].tail.spare_capacity();
        prefetch(&spare[..bytes.min(spare.len())]);
    }

    /// Wakes the transport for each stream that has something queued.
    pub fn flush(&self) {
        let waiting =
            self.0.state.lock().queues.each_ref().map(|queue| !queue.items.is_empty() || !queue.tail.is_empty());
        let flushed = (0..).zip(waiting).map(|(index, is_waiting)| u8::from(is_waiting) << index).sum();
        if flushed != 0 {
            self.wake_transport(flushed);
        }
    }

    /// Whether a stream is keeping up, so that bulk data may be added.
    pub fn has_room(&self, channel: Channel) -> bool {
        let state = self.0.state.lock();
        let queue = &state.queues[queue_index(channel)];
        queue.bytes < BULK_BACKLOG && !queue.items.iter().any(|item| state.blocks(item))
    }

    /// Holds back what is sent on the Chunks stream from now on, until the client has handled all that was sent on
    /// the Default stream so far. QUIC keeps no order between streams; the answer to a ping is the proof.
    pub fn fence(&self) {
        let number = self.send_ping();
        self.0.state.lock().queues[queue_index(Channel::Chunks)].items.push_back(Item::Fence(number));
    }

    /// Queues a ping.
    pub fn ping(&self) {
        self.send_ping();
    }

    /// The latest measured round trip.
    pub fn round_trip(&self) -> Duration {
        self.0.state.lock().pings.round_trip()
    }

    /// Moves the packets that have arrived to the end of `packets`.
    pub fn receive(&self, packets: &mut Vec<AnyPacket>) {
        let mut state = self.0.state.lock();
        packets.append(&mut state.inbox);
        state.inbox.shrink_to(RETAINED_INBOX_CAPACITY);
        state.inbox_bytes = 0;
        if std::mem::take(&mut state.is_reading_paused) {
            self.wake_transport(0);
        }
    }

    /// Completes when there are packets to [receive](Self::receive), or the connection has ended.
    pub async fn arrival(&self) {
        let check = || {
            let mut state = self.0.state.lock();
            state.is_inbox_awaited = true;
            (!state.inbox.is_empty() || state.close.is_some()).then_some(())
        };
        wait_until(&self.0.inbox_changed, check).await;
    }

    /// Flushes, and completes when the Default stream [has room](Self::has_room), or the connection has ended.
    pub async fn room(&self) {
        self.flush();
        let check = || {
            self.0.state.lock().is_room_awaited = true;
            (self.has_room(Channel::Default) || self.is_closed()).then_some(())
        };
        wait_until(&self.0.written, check).await;
    }

    /// Ends the connection, after what is queued on the Default stream and the reason. Only the first call counts.
    pub fn close(&self, close: Close) {
        let mut state = self.0.state.lock();
        if state.close.is_some() {
            return;
        }
        if let Some(referral) = &close.referral {
            state.push(Frames::of(&**referral).unwrap_or_default());
        } else if let Some(reason) = &close.message {
            let r#type =
                if close.code == CloseCode::Crash { DisconnectType::Crash } else { DisconnectType::Disconnect };
            state.push(Frames::of(&ServerDisconnect { reason: Some((**reason).clone()), r#type }).unwrap_or_default());
        }
        state.close = Some(close);
        self.wake_transport(1 << queue_index(Channel::Default));
        for waiters in [&self.0.closing, &self.0.inbox_changed, &self.0.written] {
            waiters.notify_waiters();
        }
    }

    /// Whether the connection has ended.
    pub fn is_closed(&self) -> bool {
        self.0.state.lock().close.is_some()
    }

    /// Why the connection has ended, if it has.
    pub fn closed(&self) -> Option<Close> {
        self.0.state.lock().close.clone()
    }

    pub(crate) fn deliver(&self, packet: AnyPacket, size: usize) {
        let mut state = self.0.state.lock();
        let close = match packet {
            AnyPacket::Pong(pong) => return state.pings.receive(&pong),
            AnyPacket::ClientDisconnect(disconnect) => Close::by_client(&disconnect),
            _ if state.is_inbox_full() => {
                Close::text("You sent more than the server could handle.").with_code(CloseCode::RateLimited)
            }
            _ if state.close.is_some() => return,
            packet => {
                state.inbox_bytes += size;
                state.inbox.push(packet);
                if std::mem::take(&mut state.is_inbox_awaited) {
                    self.0.inbox_changed.notify_waiters();
                }
                return;
            }
        };
        drop(state);
        self.close(close);
    }

    /// Whether the inbox can take another packet. If not, the transport is woken when it can.
    pub(crate) fn inbox_has_room(&self) -> bool {
        let mut state = self.0.state.lock();
        state.is_reading_paused = state.is_inbox_full();
        !state.is_reading_paused
    }

    /// For each of the [`CHANNELS`], whether it has been flushed since the last call.
    pub(crate) fn take_flushed(&self) -> [bool; 3] {
        let flushed = self.0.flushed.swap(0, Ordering::AcqRel);
        std::array::from_fn(|index| flushed >> index & 1 == 1)
    }

    /// Moves what may be written now to `taken`, and tells whether the stream is to end after that. It stays open for a
    /// client that is sent to another server, which closes by itself.
    pub(crate) fn begin_write(&self, channel: Channel, taken: &mut Vec<Frames>) -> bool {
        let mut state = self.0.state.lock();
        state.queues[queue_index(channel)].end_tail();
        while state.queues[queue_index(channel)].items.front().is_some_and(|item| !state.blocks(item)) {
            if let Some(Item::Frames(frames)) = state.queues[queue_index(channel)].items.pop_front() {
                taken.push(frames);
            }
        }
        state.close.as_ref().is_some_and(|close| close.referral.is_none())
    }

    /// Counts bytes that were taken as written.
    pub(crate) fn end_write(&self, channel: Channel, bytes: usize) {
        let mut state = self.0.state.lock();
        state.queues[queue_index(channel)].bytes -= bytes;
        if channel == Channel::Default && std::mem::take(&mut state.is_room_awaited) {
            self.0.written.notify_waiters();
        }
    }

    fn wake_transport(&self, flushed: u8) {
        self.0.flushed.fetch_or(flushed, Ordering::AcqRel);
        if let Some(transport) = &self.0.transport {
            transport.wake_by_ref();
        }
    }

    fn send_ping(&self) -> u64 {
        let (ping, number) = self.0.state.lock().pings.next();
        self.send(&ping);
        number
    }
}

impl State {
    fn push(&mut self, frames: Frames) {
        self.queues[queue_index(frames.channel())].push(&frames);
    }

    fn is_inbox_full(&self) -> bool {
        self.inbox.len() >= MAX_INBOX_PACKETS || self.inbox_bytes > MAX_INBOX_BYTES
    }

    fn blocks(&self, item: &Item) -> bool {
        matches!(*item, Item::Fence(number) if !self.pings.is_answered(number))
    }
}

impl Queue {
    fn push(&mut self, frames: &Frames) {
        self.bytes += frames.len();
        if frames.channel() == Channel::Default && frames.len() <= MAX_COPIED_SIZE {
            self.tail.push(frames);
        } else {
            self.end_tail();
            self.items.push_back(Item::Frames(frames.clone()));
        }
    }

    /// Makes an item of the small frames that have gathered.
    fn end_tail(&mut self) {
        if !self.tail.is_empty() {
            self.items.push_back(Item::Frames(self.tail.finish()));
        }
    }
}

impl Peer {
    /// The game's end.
    pub fn link(&self) -> Link {
        Link(self.0.clone())
    }

    /// Hands over a packet from the client, which takes `size` bytes of memory.
    pub fn deliver(&self, packet: AnyPacket, size: usize) {
        self.link().deliver(packet, size);
    }

    /// Takes what may be written to a stream now, and counts it as written.
    pub fn take(&self, channel: Channel) -> Vec<Frames> {
        let (link, mut taken) = (self.link(), Vec::new());
        link.begin_write(channel, &mut taken);
        link.end_write(channel, taken.iter().map(Frames::len).sum());
        taken
    }

    /// Sends on the Default stream, and waits until that has room for more.
    pub(crate) async fn write(&self, frames: &Frames) {
        let link = self.link();
        link.send_frames(frames);
        link.room().await;
    }

    pub(crate) async fn closing(&self) -> Close {
        wait_until(&self.0.closing, || self.link().closed()).await
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.link().close(Close::silent("the connection was lost"));
    }
}

async fn wait_until<T>(changed: &Notify, condition: impl Fn() -> Option<T>) -> T {
    loop {
        // Made before the check, so that a change in between is not missed.
        let change = changed.notified();
        match condition() {
            Some(value) => return value,
            None => change.await,
        }
    }
}

#[cfg(test)]
mod tests {
    use hylith_protocol::packets::*;

    use super::*;

    fn take(peer: &Peer, channel: Channel) -> Vec<AnyPacket> {
        Frames::concat(peer.take(channel)).packets().unwrap()
    }

    #[test]
    fn a_fence_holds_chunks_until_its_ping_is_answered() {
        let (link, peer) = Link::pair();
        link.send(&ViewRadius { value: 1 });
        link.fence();
        link.send(&ViewRadius { value: 2 });
        assert_eq!(take(&peer, Channel::Chunks), [ViewRadius { value: 1 }.into()]);
        let id = take(&peer, Channel::Default)[0].get::<Ping>().unwrap().id;
        peer.deliver(Pong { id: id ^ 1, r#type: PongType::Tick, ..Pong::default() }.into(), 0);
        peer.deliver(Pong { id, r#type: PongType::Raw, ..Pong::default() }.into(), 0);
        assert!(!link.has_room(Channel::Chunks) && peer.take(Channel::Chunks).is_empty());
        peer.deliver(Pong { id, r#type: PongType::Tick, ..Pong::default() }.into(), 0);
        assert_eq!(take(&peer, Channel::Chunks), [ViewRadius { value: 2 }.into()]);
    }

    #[test]
    fn a_client_that_does_not_read_is_dropped_with_a_reason() {
        let (link, peer) = Link::pair();
        let megabyte = Frames::of(&ServerInfo { motd: Some("x".repeat(1 << 20)), ..ServerInfo::default() }).unwrap();
        (0..8).for_each(|_| link.send_frames(&megabyte));
        assert_eq!(link.closed(), None);
        link.send_frames(&megabyte);
        assert_eq!(link.closed().unwrap().code, CloseCode::Timeout);
        assert!(matches!(take(&peer, Channel::Default)[..], [AnyPacket::ServerDisconnect(_)]));
    }

    #[test]
    fn copied_and_shared_frames_keep_their_order() {
        let (link, peer) = Link::pair();
        let info = |length| ServerInfo { motd: Some("x".repeat(length)), ..ServerInfo::default() };
        let inventory = UpdatePlayerInventory::default();
        link.send(&info(1));
        link.send_frames(&Frames::of(&info(5000)).unwrap());
        link.send_frames(&Frames::of(&info(2)).unwrap());
        link.send(&inventory);
        link.send(&info(6000));
        let expected = [info(1).into(), info(5000).into(), info(2).into(), inventory.into(), info(6000).into()];
        assert_eq!(take(&peer, Channel::Default), expected);
        assert_eq!(link.0.state.lock().queues[0].bytes, 0);
    }

    #[test]
    fn the_inbox_is_bounded() {
        let (link, peer) = Link::pair();
        (0..=MAX_INBOX_PACKETS).for_each(|_| peer.deliver(ClientMovement::default().into(), 1));
        let mut packets = Vec::new();
        link.receive(&mut packets);
        assert_eq!((packets.len(), link.closed().unwrap().code), (MAX_INBOX_PACKETS, CloseCode::RateLimited));
    }
}
