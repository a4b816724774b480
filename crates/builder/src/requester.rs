//! Who asked for something, and how they are answered.

use bevy_ecs::prelude::*;
use hylith_net::Link;
use hylith_protocol::packets::{FormattedMessage, Notification, NotificationStyle};
use hylith_server::{Call, Sender, Server, Session};
use hylith_world::{Entities, Resolver};
use uuid::Uuid;

/// The permission below `hytale.editor.` that grants all of the builder tools.
pub(crate) const ALL_TOOLS: &str = "builderTools";

/// Whether a player has `hytale.editor.<node>`, or the permission for all tools.
pub(crate) fn has_permission(server: &Server, player: Uuid, node: &str) -> bool {
    [ALL_TOOLS, node].iter().any(|node| server.allows(player, &format!("hytale.editor.{node}")))
}

/// Something to tell a builder: a sentence, and the game's own message for it if there is one.
#[derive(Clone, Debug)]
pub(crate) struct Message {
    pub(crate) text: String,
    message: Option<Box<FormattedMessage>>,
}

impl Message {
    /// `key` is that of the game's translation below `server.builderTools.`.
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

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self { text, message: None }
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

/// A command is answered in chat or on the console, a tool by a notification, and a plugin through its promise.
#[derive(Default)]
pub(crate) struct Requester {
    /// Whose selection, clipboard and history are meant. The console's is the nil UUID, and a plugin has none.
    pub(crate) session: Option<Uuid>,
    pub(crate) link: Option<Link>,
    call: Option<Call>,
    resolver: Option<Resolver<Result<u64, String>>>,
}

impl Requester {
    pub(crate) fn player(world: &World, player: Entity) -> Self {
        let session = world.get::<Session>(player);
        let (session, link) = session.map(|session| (session.client().uuid, session.link().clone())).unzip();
        Self { session, link, ..Self::default() }
    }

    pub(crate) fn sender(world: &World, call: &Call) -> Self {
        let requester = match call.sender() {
            &Sender::Player { entity, .. } => Self::player(world, entity),
            _ => Self { session: Some(Uuid::nil()), ..Self::default() },
        };
        Self { call: Some(call.clone()), ..requester }
    }

    pub(crate) fn plugin(resolver: Resolver<Result<u64, String>>) -> Self {
        Self { resolver: Some(resolver), ..Self::default() }
    }

    /// The player's UUID, if it is a player.
    pub(crate) fn uuid(&self) -> Option<Uuid> {
        if self.link.is_some() { self.session } else { None }
    }

    /// The player's entity, while they are in this world.
    pub(crate) fn entity(&self, world: &World) -> Option<Entity> {
        world.resource::<Entities>().by_uuid(self.uuid()?)
    }

    pub(crate) fn tell(&self, note: impl Into<Message>) {
        match &self.call {
            Some(call) => call.reply(note.into().text),
            None => self.notify(note.into(), NotificationStyle::Default, None),
        }
    }

    /// Answers a command. A tool's user sees the outcome anyway.
    pub(crate) fn confirm(&self, text: String) {
        if let Some(call) = &self.call {
            call.reply(text);
        }
    }

    pub(crate) fn show_progress(&self, text: String) {
        match &self.link {
            Some(_) => self.notify(text.into(), NotificationStyle::Default, Some("hylith.builder.progress")),
            None => self.confirm(text),
        }
    }

    pub(crate) fn finish(self, outcome: Result<u64, Message>) {
        if let Some(resolver) = self.resolver {
            return resolver.resolve(outcome.map_err(|note| note.text));
        }
        match (outcome, &self.call) {
            (Ok(_), _) => {}
            (Err(note), Some(call)) => call.fail(note.text),
            (Err(note), None) => self.notify(note, NotificationStyle::Warning, None),
        }
    }

    fn notify(&self, note: Message, style: NotificationStyle, tag: Option<&str>) {
        if let Some(link) = &self.link {
            let (message, tag) = (Some(note.into_message()), tag.map(Into::into));
            link.send(&Notification { message, style, tag, ..Notification::default() });
        }
    }
}
