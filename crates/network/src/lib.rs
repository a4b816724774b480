#![doc = include_str!("../README.md")]

mod admission;
mod arrival;
mod bans;
mod channel;
mod commands;
mod connection;
mod directory;
mod document;
mod handle;
mod lease;
mod node;
mod options;
mod player_state;
mod rights;
mod saving;
mod session;
mod store;
mod ticket;
mod unused_states;

use std::sync::Arc;

pub use directory::{Member, RemotePlayer};
pub use handle::Network;
use hylith_ecs::SystemSpec;
use hylith_server::{Plugin, ServerScope, WorldScope};
use hylith_world::SaveStage;
use node::Node;
pub use options::Options;

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// The last handler of `Chat`: shows the line on the other servers.
    pub const RELAY: &str = "network::relay";
}

/// Why something was not done. The text suits a player, except for that of [`Options`](Self::Options).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NetworkError {
    /// The options cannot be used.
    #[error("{0}")]
    Options(String),
    /// The store does not answer, or this server is not a member at the moment. The log has the cause.
    #[error("The network's store cannot be reached just now. Please try again later.")]
    Unavailable,
    /// What was asked for is not possible.
    #[error("{0}")]
    Refused(String),
}

type Outcome<T> = Result<T, NetworkError>;

/// Makes the server a member of a network while it listens. It needs Hylith's own plugins before it.
pub struct NetworkPlugin(Arc<Node>);

impl NetworkPlugin {
    /// Checks the options. Nothing is contacted yet.
    ///
    /// # Errors
    ///
    /// The URL, a name or the address is not valid.
    pub fn new(options: Options) -> Result<Self, NetworkError> {
        Node::new(options.checked()?).map(|node| Self(Arc::new(node)))
    }
}

impl Plugin for NetworkPlugin {
    fn build_server(&self, server: &mut ServerScope<'_>) {
        _ = self.0.disk.set(server.player_store());
        server.set_player_store(self.0.clone());
        server.share(Network(self.0.clone()));
        let node = self.0.clone();
        server.add_task(move |server| async move { node.start(&server) });
        let node = self.0.clone();
        server.add_admission_check(move |_, client| admission::check_ticket(node.clone(), client));
        let node = self.0.clone();
        server.add_session_guard(move |server, client, link| {
            admission::begin_session(node.clone(), server, client, link)
        });
        let node = self.0.clone();
        server.set_overflow_redirect(move |server, player| node.redirect_to_emptiest(server, player));
        let node = self.0.clone();
        server.on_stopped(move |server| node.leave(server));
        let (before, after) = (self.0.clone(), self.0.clone());
        server.on_save(SaveStage::BeforeCommit, move |_| {
            before.before_commit();
            Vec::new()
        });
        server.on_save(SaveStage::Committed, move |server| {
            after.after_commit(server);
            Vec::new()
        });
        commands::add(server, &self.0);
    }

    fn build_world(&self, world: &mut WorldScope<'_>) {
        world.add_system(SystemSpec::on(systems::RELAY, commands::relay_chat).last());
    }
}
