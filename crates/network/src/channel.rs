//! What servers tell each other. A server that is cut off misses it.

use std::sync::Arc;
use std::time::Duration;

use hylith_protocol::packets::{FormattedMessage, ServerMessage};
use hylith_server::Server;
use redis::{Commands, RedisResult};
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use crate::Outcome;
use crate::node::Node;

const RETRY: Duration = Duration::from_millis(250);
const EVERYONE: &str = "*";

/// A plugin's topic, and what it does with the sender's name and the text.
pub(crate) type Listener = (String, Box<dyn Fn(&Server, &str, &str) + Send + Sync>);

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Note {
    Chat { name: String, text: String },
    Say { line: String },
    Kick { player: Uuid, text: String },
    Evict { player: Uuid, fence: u64 },
    Message { topic: String, text: String },
}

#[derive(Serialize, Deserialize)]
struct Letter {
    from: String,
    #[serde(flatten)]
    note: Note,
}

pub(crate) fn say(server: &Server, line: String) {
    show(server, FormattedMessage::text(line).with_color("#ffcc55"));
}

fn show(server: &Server, message: FormattedMessage) {
    server.broadcast(&ServerMessage { message: Some(message), ..ServerMessage::default() });
}

impl Node {
    /// Tells one server, or all others.
    pub(crate) fn tell(&self, server: Option<&str>, note: Note) -> Outcome<()> {
        let letter = json!(Letter { from: self.options.name.clone(), note }).to_string();
        self.store.run(|store| store.publish(self.store.channel(server.unwrap_or(EVERYONE)), letter))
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
        let mut connection = self.store.connect()?;
        let mut letters = connection.as_pubsub();
        [EVERYONE, &self.options.name].into_iter().try_for_each(|name| letters.subscribe(self.store.channel(name)))?;
        while !self.is_over(server) {
            match letters.get_message() {
                // One of a kind that only a later release knows is passed over.
                Ok(letter) => serde_json::from_slice(letter.get_payload_bytes())
                    .into_iter()
                    .for_each(|letter| self.hear(server, letter)),
                Err(error) if error.is_timeout() => _ = letters.ping::<redis::Value>()?,
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn hear(&self, server: &Server, Letter { from, note }: Letter) {
        match note {
            _ if from == self.options.name => {}
            Note::Chat { name, text } => {
                tracing::info!("<{name}@{from}> {text}");
                let line = FormattedMessage::translated("server.chat.playerMessage");
                show(server, line.with_param("username", name).with_param("message", text));
            }
            Note::Say { line } => {
                tracing::info!("From {from}: {line}");
                say(server, line);
            }
            Note::Kick { player, text } => _ = server.kick(player, &text),
            // A second server under this name must not give up the first one's players.
            Note::Evict { player, fence } => self.membership().into_iter().for_each(|_| self.evict(player, fence)),
            Note::Message { topic, text } => {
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
