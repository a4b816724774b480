//! A server that is ticked by hand.

use std::net::{IpAddr, Ipv4Addr};
use std::ops::{Index, IndexMut};
use std::path::Path;
use std::sync::mpsc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use bevy_ecs::world::World;
use hylith_bot::Profile;
use hylith_net::{Client, Close, Host, Link};
use hylith_server::{Booted, Reply, Sender, Server};
use hylith_world::{SaveReport, TICK};

use crate::{HarnessBuilder, MockPlayer};

/// How many ticks anything may take before the test fails.
const MAX_WAIT_TICKS: usize = 2000;

/// A server and its mock players. Index it with a [`PlayerId`] to reach one.
pub struct Harness {
    booted: Booted,
    players: Vec<MockPlayer>,
    builder: HarnessBuilder,
}

/// Names one connection to a [`Harness`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlayerId(usize);

impl Harness {
    /// Begins a server with all of Hylith's default plugins, as `hylith serve` runs them.
    pub fn builder() -> HarnessBuilder {
        HarnessBuilder::minimal().with_default_plugins()
    }

    /// Begins a server with only the commands and the players. No block ticks, nothing spawns, players carry nothing and
    /// may move as they like, so nothing happens that a test has not asked for.
    pub fn minimal() -> HarnessBuilder {
        HarnessBuilder::minimal()
    }

    pub(crate) fn new(booted: Booted, builder: HarnessBuilder) -> Self {
        Self { booted, players: Vec::new(), builder }
    }

    /// The server's handle.
    pub fn server(&self) -> &Server {
        self.booted.server()
    }

    /// The default world's entities and resources.
    pub fn world(&mut self) -> &mut World {
        self.world_named(&self.server().config().default_world.clone())
    }

    /// The entities and resources of an open world.
    #[track_caller]
    pub fn world_named(&mut self, name: &str) -> &mut World {
        self.booted.world_mut(name).unwrap_or_else(|| panic!("no world {name:?} is open")).world_mut()
    }

    /// Ticks until a future, such as a `Promise`, is ready, and gives its result.
    #[track_caller]
    pub fn wait<F: Future>(&mut self, future: F) -> F::Output {
        let (mut future, mut outcome) = (std::pin::pin!(future), Poll::Pending);
        self.tick_until(|_| {
            outcome = future.as_mut().poll(&mut Context::from_waker(Waker::noop()));
            outcome.is_ready()
        });
        let Poll::Ready(output) = outcome else { unreachable!("tick_until returns only once it is ready") };
        output
    }

    /// The server's folder.
    pub fn dir(&self) -> &Path {
        self.builder.dir()
    }

    /// Runs `count` ticks. Before each the players send what they have queued, and after each they read.
    pub fn tick(&mut self, count: usize) {
        for _ in 0..count {
            self.tick_for(TICK);
        }
    }

    /// Runs one tick as if `elapsed` had passed since the last, which gets through long waits quickly.
    pub fn tick_for(&mut self, elapsed: Duration) {
        for player in &mut self.players {
            player.write(elapsed);
        }
        self.booted.tick(elapsed);
        self.players.iter_mut().for_each(MockPlayer::read);
    }

    /// Ticks until `holds` is true.
    #[track_caller]
    pub fn tick_until(&mut self, mut holds: impl FnMut(&mut Self) -> bool) {
        for _ in 0..MAX_WAIT_TICKS {
            if holds(self) {
                return;
            }
            self.tick(1);
        }
        panic!("what was waited for did not happen in {MAX_WAIT_TICKS} ticks");
    }

    /// Connects a player with a view radius of 2 from this machine, and ticks until they play and have their view.
    #[track_caller]
    pub fn join(&mut self, name: &str) -> PlayerId {
        let mut profile = Profile::named(name);
        profile.view_radius = 2;
        let player = self
            .connect(profile, Ipv4Addr::LOCALHOST.into())
            .unwrap_or_else(|close| panic!("{name} was refused: {close}"));
        self.tick_until(|harness| {
            assert_eq!(harness[player].closed(), None, "{name} was disconnected");
            harness[player].position().is_some() && harness[player].columns().len() >= 13
        });
        self.tick(1);
        player
    }

    /// Takes a client as far as the end of its setup. Only an admission that has to wait makes the server tick.
    pub fn connect(&mut self, profile: Profile, from: IpAddr) -> Result<PlayerId, Close> {
        let (server, (link, peer)) = (self.server().clone(), Link::pair());
        let mut client = Client::new(profile.uuid, &profile.name, (from, 1).into());
        client.view_radius = Some(32 * i32::from(profile.view_radius));
        server.check_client_kind(client.kind)?;
        server.enter(self.wait(server.admit(&client, &link))?, client.clone());
        self.players.push(MockPlayer::new(profile, peer, &server.content().setup().registries()));
        Ok(PlayerId(self.players.len() - 1))
    }

    /// Runs a console command, ticks until it has finished, and gives its replies.
    pub fn console(&mut self, line: &str) -> Vec<Reply> {
        let (server, (replies, received)) = (self.server().clone(), mpsc::channel());
        let call = server.dispatch(self.world(), Sender::Console, line, move |reply| _ = replies.send(reply));
        self.tick_until(|_| call.is_finished());
        received.try_iter().collect()
    }

    /// Stops the server with a last save. Its folder and plugins can be started again.
    pub fn stop(self) -> (SaveReport, HarnessBuilder) {
        drop(self.players);
        (self.booted.finish(), self.builder)
    }

    /// Stops the server without saving, as a crash would.
    pub fn crash(self) -> HarnessBuilder {
        self.builder
    }

    /// Stops the server, which must save everything, and boots it again.
    pub fn restart(self) -> Self {
        let (report, builder) = self.stop();
        assert_eq!(report.failures, [""; 0]);
        builder.start()
    }
}

impl Index<PlayerId> for Harness {
    type Output = MockPlayer;

    fn index(&self, player: PlayerId) -> &MockPlayer {
        &self.players[player.0]
    }
}

impl IndexMut<PlayerId> for Harness {
    fn index_mut(&mut self, player: PlayerId) -> &mut MockPlayer {
        &mut self.players[player.0]
    }
}
