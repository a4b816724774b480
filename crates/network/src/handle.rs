//! The network, for other plugins.

use std::sync::Arc;

use hylith_server::Server;
use hylith_world::Promise;
use uuid::Uuid;

use crate::bans::Ban;
use crate::channel::Message;
use crate::node::Node;
use crate::{Member, NetworkError, Outcome, RemotePlayer};

/// The most bytes of a plugin's message, with its topic.
const MAX_MESSAGE_BYTES: usize = 64 << 10;

/// The network that this server is in, from [`Server::shared`].
///
/// No call blocks. They are carried out in order, and a promise gives `None` if over 4,096 were waiting or the server
/// has stopped.
#[derive(Clone)]
pub struct Network(pub(crate) Arc<Node>);

type Answer<T> = Promise<Result<T, NetworkError>>;

impl Network {
    /// This server's name.
    pub fn name(&self) -> &str {
        &self.0.options.name
    }

    /// The name of this server's group.
    pub fn group(&self) -> &str {
        &self.0.options.group
    }

    /// Whether it is a member at the moment.
    pub fn is_joined(&self) -> bool {
        self.0.membership().is_ok()
    }

    /// The servers that are running, by name.
    pub fn servers(&self) -> Answer<Vec<Member>> {
        self.ask(|node, _| node.members())
    }

    /// The players on all of them.
    pub fn players(&self) -> Answer<Vec<RemotePlayer>> {
        self.ask(|node, _| node.players())
    }

    /// Sends a player of this server to another, or to the emptiest other one of a group, and tells which.
    pub fn transfer(&self, player: Uuid, to: &str) -> Answer<Member> {
        let to = to.to_owned();
        self.ask(move |node, server| node.transfer(server, player, &to, |_| true))
    }

    /// Disconnects a player wherever they are, and shows them `reason`.
    pub fn kick(&self, player: Uuid, reason: &str) -> Answer<()> {
        let reason = reason.to_owned();
        self.ask(move |node, server| node.kick(server, player, &reason))
    }

    /// Disconnects a player, and keeps them out of every server.
    pub fn ban(&self, player: Uuid, reason: Option<&str>) -> Answer<()> {
        let ban = Ban::new(&player.to_string(), Uuid::nil(), None, reason);
        self.ask(move |node, server| node.ban(server, player, &ban))
    }

    /// Lifts such a ban, and tells whether there was one.
    pub fn unban(&self, player: Uuid) -> Answer<bool> {
        self.ask(move |node, _| node.unban(player))
    }

    /// Sends a text to the other servers that are in touch with the store now. With its topic it may have 64 KiB.
    pub fn publish(&self, topic: &str, text: &str) -> Answer<()> {
        if topic.len() + text.len() > MAX_MESSAGE_BYTES {
            return Promise::ready(Err(NetworkError::Refused(format!(
                "A message may have {MAX_MESSAGE_BYTES} bytes."
            ))));
        }
        let message = Message::Custom { topic: topic.into(), text: text.into() };
        self.ask(move |node, _| node.publish_message(None, message))
    }

    /// Calls `listener` with the sender's name and the text of each message on a topic. It must not block.
    pub fn on_message(&self, topic: &str, listener: impl Fn(&Server, &str, &str) + Send + Sync + 'static) {
        self.0.listeners.write().push(Arc::new((topic.into(), Box::new(listener))));
    }

    fn ask<T: Send + 'static>(&self, work: impl FnOnce(&Node, &Server) -> Outcome<T> + Send + 'static) -> Answer<T> {
        let (done, answer) = Promise::pair();
        self.0.run_later(move |node, server| done.resolve(work(node, server)));
        answer
    }
}
