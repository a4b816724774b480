//! Who asked for something, and how they are answered.

use bevy_ecs::prelude::*;
use hylith_net::Link;
use hylith_protocol::packets::{FormattedMessage, Notification, NotificationStyle};
use hylith_server::{Call, Sender, Server, Session};
use hylith_world::{Entities, Resolver};
use uuid::Uuid;

/// It stands for every other permission under `hytale.editor.`, as far as the builder tools go.
pub(crate) const ALL_TOOLS: &str = "builderTools";

/// Whether a player has `hytale.editor.<node>`, or the permission for all tools.
pub(crate) fn may(server: &Server, player: Uuid, node: &str) -> bool {
    [ALL_TOOLS, node].iter().any(|node| server.allows(player, &format!("hytale.editor.{node}")))
}

/// Something to tell a builder: a sentence, and the game's own message for it if there is one.
#[derive(Clone, Debug)]
pub(crate) struct Note {
    pub(crate) text: String,
    message: Option<Box<FormattedMessage>>,
}

impl Note {
    pub(crate) fn keyed(key: &str, text: impl Into<String>) -> Self {
        let message = FormattedMessage::translated(format!("server.builderTools.{key}"));
        Self { text: text.into(), message: Some(message.into()) }
    }

    pub(crate) fn with_count(self, count: u64) -> Self {
        Self { message: self.message.map(|message| message.with_param("count", count.to_string()).into()), ..self }
    }

    pub(crate) fn denied() -> Self {
        Self::keyed("usageDenied", "You may not use this tool.")
    }

    pub(crate) fn into_message(self) -> FormattedMessage {
        self.message.map_or_else(|| FormattedMessage::text(self.text), |message| *message)
    }
}

impl From<String> for Note {
    fn from(text: String) -> Self {
        Self { text, message: None }
    }
}

impl From<&str> for Note {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

/// A command is answered in chat or on the console, a tool by a notification, and a plugin through its promise.
#[derive(Default)]
pub(crate) struct Who {
    /// Whose selection, clipboard and history are meant. The console's is the nil UUID, and a plugin has none.
    pub(crate) desk: Option<Uuid>,
    pub(crate) link: Option<Link>,
    call: Option<Call>,
    resolver: Option<Resolver<Result<u64, String>>>,
}

impl Who {
    pub(crate) fn player(world: &World, player: Entity) -> Self {
        let session = world.get::<Session>(player);
        let (desk, link) = session.map(|session| (session.client().uuid, session.link().clone())).unzip();
        Self { desk, link, ..Self::default() }
    }

    pub(crate) fn sender(world: &World, call: &Call) -> Self {
        let who = match call.sender() {
            &Sender::Player { entity, .. } => Self::player(world, entity),
            _ => Self { desk: Some(Uuid::nil()), ..Self::default() },
        };
        Self { call: Some(call.clone()), ..who }
    }

    pub(crate) fn plugin(resolver: Resolver<Result<u64, String>>) -> Self {
        Self { resolver: Some(resolver), ..Self::default() }
    }

    /// The player's UUID, if it is a player.
    pub(crate) fn uuid(&self) -> Option<Uuid> {
        self.desk.filter(|_| self.link.is_some())
    }

    /// The player's entity, while they are in this world.
    pub(crate) fn entity(&self, world: &World) -> Option<Entity> {
        world.resource::<Entities>().by_uuid(self.uuid()?)
    }

    pub(crate) fn tell(&self, note: impl Into<Note>) {
        match &self.call {
            Some(call) => call.reply(note.into().text),
            None => self.notify(note.into(), NotificationStyle::Default, None),
        }
    }

    /// Answers a command. A tool's user sees the outcome anyway.
    pub(crate) fn confirm(&self, text: String) {
        self.call.iter().for_each(|call| call.reply(&text));
    }

    pub(crate) fn show_progress(&self, text: String) {
        match &self.link {
            Some(_) => self.notify(text.into(), NotificationStyle::Default, Some("hylith.builder.progress")),
            None => self.confirm(text),
        }
    }

    pub(crate) fn finish(self, outcome: Result<u64, Note>) {
        match (outcome, &self.call) {
            (outcome, _) if self.resolver.is_some() => {
                self.resolver
                    .into_iter()
                    .for_each(|resolver| resolver.resolve(outcome.clone().map_err(|note| note.text)));
            }
            (Ok(_), _) => {}
            (Err(note), Some(call)) => call.fail(note.text),
            (Err(note), None) => self.notify(note, NotificationStyle::Warning, None),
        }
    }

    fn notify(&self, note: Note, style: NotificationStyle, tag: Option<&str>) {
        if let Some(link) = &self.link {
            let (message, tag) = (Some(note.into_message()), tag.map(Into::into));
            link.send(&Notification { message, style, tag, ..Notification::default() });
        }
    }
}
