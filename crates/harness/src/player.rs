//! A client with no socket.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use hylith_bot::{Mirror, Profile};
use hylith_net::{Close, Peer};
use hylith_protocol::{AnyPacket, Channel, Frames, Packet};

/// A client that answers as the game does, one tick later. It dereferences to its [`Mirror`].
pub struct MockPlayer {
    mirror: Mirror,
    peer: Peer,
    received: Vec<AnyPacket>,
}

impl MockPlayer {
    /// A client that has been through the setup, in which it was sent `registries`.
    pub(crate) fn new(profile: Profile, peer: Peer, registries: &Frames) -> Self {
        let mut player = Self { mirror: Mirror::new(profile), peer, received: Vec::new() };
        player.take_in(registries);
        player.received.clear();
        player
    }

    /// The packets that have come since the setup or the last [`MockPlayer::forget`].
    pub fn packets(&self) -> &[AnyPacket] {
        &self.received
    }

    /// Those of [`MockPlayer::packets`] that are a `P`.
    pub fn received<P: Packet>(&self) -> Vec<&P> {
        self.received.iter().filter_map(AnyPacket::get).collect()
    }

    /// Empties [`MockPlayer::packets`].
    pub fn forget(&mut self) {
        self.received.clear();
    }

    /// Why the connection has ended, if it has.
    pub fn closed(&self) -> Option<Close> {
        self.peer.link().closed()
    }

    pub(crate) fn write(&mut self, elapsed: Duration) {
        self.mirror.advance(elapsed.as_secs_f64());
        for packet in self.mirror.take_outgoing() {
            self.peer.deliver(packet, 0);
        }
    }

    /// Reads chunks first: QUIC keeps no order between streams, and this order shows up a missing announcement.
    pub(crate) fn read(&mut self) {
        for channel in [Channel::Chunks, Channel::WorldMap, Channel::Default] {
            for frames in self.peer.take(channel).iter() {
                self.take_in(frames);
            }
        }
    }

    fn take_in(&mut self, frames: &Frames) {
        for packet in frames.packets().expect("the server's frames decode") {
            self.mirror.receive(&packet).expect("the server's packets make sense to a client");
            self.received.push(packet);
        }
    }
}

impl Deref for MockPlayer {
    type Target = Mirror;

    fn deref(&self) -> &Mirror {
        &self.mirror
    }
}

impl DerefMut for MockPlayer {
    fn deref_mut(&mut self) -> &mut Mirror {
        &mut self.mirror
    }
}
