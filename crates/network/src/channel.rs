//! Messages between servers, over the store's publish and subscribe. A server that is cut off misses them.

use std::sync::Arc;
use std::time::Duration;

use hylith_protocol::packets::{FormattedMessage, ServerMessage};
use hylith_server::Server;
use redis::{Cmd, RedisResult};
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use crate::Outcome;
use crate::node::Node;

/// The wait before a failed subscription is made again.
const RETRY: Duration = Duration::from_millis(250);
/// The name of the channel that every server subscribes to.
pub(crate) const EVERYONE: &str = "*";

/// A plugin's topic, and what it does with the sender's name and the text.
pub(crate) type Listener = (String, Box<dyn Fn(&Server, &str, &str) + Send + Sync>);

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Message {
    Chat {
        name: String,
        text: String,
    },
    Say {
        line: String,
    },
    Kick {
        player: Uuid,
        text: String,
    },
    /// Another server wants this player's lease.
    Evict {
        player: Uuid,
        fence: u64,
    },
    /// From a plugin.
    #[serde(rename = "message")]
    Custom {
        topic: String,
        text: String,
    },
}

#[derive(Serialize, Deserialize)]
struct Envelope {
    from: String,
    #[serde(flatten)]
    note: Message,
}

pub(crate) fn say(server: &Server, line: String) {
    show(server, FormattedMessage::text(line).with_color("#ffcc55"));
}

fn show(server: &Server, message: FormattedMessage) {
    server.broadcast(&ServerMessage { message: Some(message), ..ServerMessage::default() });
}

impl Node {
    /// Sends a message to one server, or with `None` to all others.
    pub(crate) fn publish_message(&self, server: Option<&str>, note: Message) -> Outcome<()> {
        let envelope = json!(Envelope { from: self.options.name.clone(), note }).to_string();
        self.store.query(&Cmd::publish(self.store.channel(server.unwrap_or(EVERYONE)), envelope))
    }

    pub(crate) fn listen(self: Arc<Self>, server: Server) {
        while !self.is_over(&server) {
            if let Err(error) = self.subscribe(&server) {
                tracing::debug!("The network's messages cannot be heard: {error}");
                std::thread::sleep(RETRY);
            }
        }
    }

    fn subscribe(&self, server: &Server) -> RedisResult<()> {
        let mut connection = self.store.connect_alone()?;
        let mut subscription = connection.as_pubsub();
        [EVERYONE, &self.options.name]
            .into_iter()
            .try_for_each(|name| subscription.subscribe(self.store.channel(name)))?;
        while !self.is_over(server) {
            match subscription.get_message() {
                Ok(received) => {
                    // A kind of message that only a later release knows is ignored.
                    if let Ok(envelope) = serde_json::from_slice(received.get_payload_bytes()) {
                        self.handle_message(server, envelope);
                    }
                }
                Err(error) if error.is_timeout() => _ = subscription.ping::<redis::Value>()?,
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn handle_message(&self, server: &Server, Envelope { from, note }: Envelope) {
        match note {
            _ if from == self.options.name => {}
            Message::Chat { name, text } => {
                tracing::info!("<{name}@{from}> {text}");
                let line = FormattedMessage::translated("server.chat.playerMessage");
                show(server, line.with_param("username", name).with_param("message", text));
            }
            Message::Say { line } => {
                tracing::info!("From {from}: {line}");
                say(server, line);
            }
            Message::Kick { player, text } => _ = server.kick(player, &text),
            // A second server under this name must not give up the first one's players.
            Message::Evict { player, fence } => {
                if self.membership().is_ok() {
                    self.evict(player, fence);
                }
            }
            Message::Custom { topic, text } => {
                let listeners: Vec<_> =
                    self.listeners.read().iter().filter(|listener| listener.0 == topic).cloned().collect();
                for panic in listeners
                    .iter()
                    .filter_map(|listener| hylith_ecs::contain(|| listener.1(server, &from, &text)).err())
                {
                    tracing::error!("A listener to {topic:?} failed: {panic}");
                }
            }
        }
    }
}
