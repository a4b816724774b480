//! Chat lines, and the commands among them.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use hylith_ecs::Store;
use hylith_net::{Link, TokenBucket};
use hylith_protocol::packets::{ChatMessage, FormattedMessage, UpdateLanguage};
use hylith_server::{Reply, Sender, Server, Session, Unfinished, Words};
use hylith_text::escape_controls;
use hylith_world::{DisplayName, Tick};

use crate::Chat;
use crate::player::{chat_line, disconnect_with, send_error};

/// How many lines may wait for an earlier command.
const MAX_WAITING: usize = 512;
/// How many of one player's lines are run in a tick.
const MAX_LINES_PER_TICK: usize = 64;
/// How many characters of a refused command's name are logged.
const MAX_LOGGED_NAME: usize = 32;

/// A player's chat lines and commands, which run one after the other.
#[derive(Component)]
pub(crate) struct ChatQueue {
    waiting: VecDeque<String>,
    running: Unfinished,
    /// Each chat line goes to everyone, so it is limited far below the packet rate.
    chat: TokenBucket,
    commands: TokenBucket,
    /// Anyone can have commands refused, and must not be able to push everything else out of the log that way.
    logged_refusals: TokenBucket,
}

impl Default for ChatQueue {
    fn default() -> Self {
        let (chat, commands) = (TokenBucket::new(2, 20), TokenBucket::new(100, MAX_WAITING as u32));
        let logged_refusals = TokenBucket::new(1, 10);
        Self { waiting: VecDeque::new(), running: Unfinished::default(), chat, commands, logged_refusals }
    }
}

pub(crate) fn on_chat(world: &mut World, entity: Entity, chat: &ChatMessage) {
    let Some(link) = world.get::<Session>(entity).map(|session| session.link().clone()) else { return };
    let Some(mut lines) = world.get_mut::<ChatQueue>(entity) else { return };
    let line = chat.message.as_deref().unwrap_or_default();
    let rate_limit = if line.starts_with('/') { &mut lines.commands } else { &mut lines.chat };
    if line.is_empty() {
        disconnect_with(&link, "invalidChatMessage");
    } else if line.contains(|character: char| character.is_control() || matches!(character, '\u{2028}' | '\u{2029}')) {
        send_error(&link, "A message may not hold control characters.");
    } else if line.starts_with('.') {
        send_error(&link, "A message may not start with a dot. Commands start with a slash.");
    } else if !rate_limit.take(1) || lines.waiting.len() >= MAX_WAITING {
        send_error(&link, "You are sending messages too fast; that one was dropped.");
    } else {
        lines.waiting.push_back(line.into());
    }
}

pub(crate) fn on_language(world: &mut World, entity: Entity, request: &UpdateLanguage) {
    // The answer is large, so it costs as much as several chat lines.
    if world.get_mut::<ChatQueue>(entity).is_some_and(|mut lines| lines.chat.take(4))
        && let Some(session) = world.get::<Session>(entity)
    {
        session.link().send_frames(&world.resource::<Server>().content().setup().translations(&request.language));
        session.set_language(&request.language);
    }
}

pub(crate) fn run_lines(world: &mut World, players: &mut QueryState<(Entity, &Session, &mut ChatQueue)>) {
    let (server, elapsed) = (world.resource::<Server>().clone(), world.resource::<Tick>().elapsed);
    let mut speakers = Vec::new();
    for (entity, session, mut lines) in players.iter_mut(world) {
        lines.chat.refill(elapsed);
        lines.commands.refill(elapsed);
        lines.logged_refusals.refill(elapsed);
        if !lines.waiting.is_empty() {
            speakers.push((entity, session.client().clone(), session.link().clone()));
        }
    }
    for (entity, client, link) in speakers {
        for _ in 0..MAX_LINES_PER_TICK {
            let ready = world.get_mut::<ChatQueue>(entity).filter(|lines| lines.running.is_finished());
            let Some(line) = ready.and_then(|mut lines| lines.waiting.pop_front()) else { break };
            if !line.starts_with('/') {
                if let Some(mute) = server.mute_of(client.uuid) {
                    send_error(&link, mute.notice());
                    continue;
                }
                let chat = Chat { player: entity, message: line, prefix: String::new() };
                let Some(Chat { message, prefix, .. }) = world.raise(chat).allowed() else { continue };
                tracing::info!("<{}> {}", client.name, escape_controls(&message));
                let name = prefix + world.get::<DisplayName>(entity).map_or(&client.name, |name| &name.0);
                let line = FormattedMessage::translated("server.chat.playerMessage").with_param("username", name);
                server.broadcast(&chat_line(line.with_param("message", message)));
                continue;
            }
            let (sender, link) =
                (Sender::Player { entity, uuid: client.uuid, name: client.name.clone() }, link.clone());
            let running = server.dispatch(world, sender, &line, move |reply| show(&link, reply));
            if let Some(mut lines) = world.get_mut::<ChatQueue>(entity) {
                log_command(&client.name, &line, running.was_refused(), &mut lines.logged_refusals);
                lines.running = running;
            }
        }
    }
}

/// Logs a command that ran whole, and of a refused one only the name. Its arguments may be a secret that was meant
/// for another server, as in `/login hunter2`.
fn log_command(player: &str, line: &str, was_refused: bool, logged_refusals: &mut TokenBucket) {
    if !was_refused {
        tracing::info!("{player} ran {}", escape_controls(line));
    } else if logged_refusals.take(1) {
        let name = Words::new(line).next().unwrap_or_default();
        tracing::info!("{player} was refused {}", escape_controls(&format!("{name:.MAX_LOGGED_NAME$}")));
    }
}

fn show(link: &Link, reply: Reply) {
    if reply.is_error {
        send_error(link, reply.text)
    } else {
        link.send(&chat_line(FormattedMessage::text(reply.text)))
    }
}
