//! The values that complete an argument, for the console and for clients.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::time::Duration;

use bevy_ecs::prelude::*;
use hylith_ecs::{Phase, SystemSpec};
use hylith_net::Link;
use hylith_protocol::packets::{ArgCacheInvalidation, ArgValuesRequest, ArgValuesResponse};
use hylith_world::{Tick, WorldHandle};
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use uuid::Uuid;

use super::{Words, usage, words};
use crate::{Server, ServerScope, Session, WorldScope, systems};

/// The most characters in the argument type of a request.
const MAX_TYPE: usize = 128;
/// The most characters of typed text in a request.
const MAX_PARTIAL: usize = 256;
/// The least time between two answers to a client.
const MIN_ANSWER_INTERVAL: Duration = Duration::from_millis(50);
/// The most values in an answer.
const MAX_VALUES: usize = 256;
/// How often the lists that clients have cached are checked for changes.
const RECHECK_INTERVAL: Duration = Duration::from_secs(1);

/// For each argument type whose list clients have cached, the hash of that list.
#[derive(Default)]
struct CachedLists(Mutex<HashMap<String, u64>>);

/// A client's latest request, and how long it must still wait.
#[derive(Component, Default)]
struct PendingRequest {
    request: Option<(String, String)>,
    pause: Duration,
}

pub(super) fn add_to_server(server: &mut ServerScope<'_>) {
    server.share(CachedLists::default());
    server.add_argument("PLAYER", |server| server.players().into_iter().map(|player| player.name).collect());
    server.add_argument("WORLD", |server| server.worlds().iter().map(|world| world.name().into()).collect());
    server.add_argument("COMMAND", |server| server.0.registrations.commands.names());
    server.add_argument("GROUP", |server| server.0.access.permissions.read().group_names().to_vec());
    server.add_argument("BLOCK", |server| {
        let content = server.content();
        content.block_names().chain(content.fluid_names()).map(Into::into).collect()
    });
}

pub(super) fn add_to_world(world: &mut WorldScope<'_>) {
    world.on_packet(on_request);
    world.add_system(SystemSpec::new(systems::COMPLETE, Phase::Receive, answer).after(systems::PACKETS));
}

impl Server {
    /// The words that could stand in place of the last one of a console line, sorted. This may block.
    pub fn complete(&self, line: &str) -> Vec<String> {
        let line = line.trim_start();
        let line = line.strip_prefix('/').unwrap_or(line);
        let (typed, partial) = line.rsplit_once(char::is_whitespace).unwrap_or(("", line));
        let commands = &self.0.registrations.commands;
        let mut words: Vec<_> = match Words::new(typed).collect::<Vec<_>>().split_first() {
            None => commands.names(),
            Some((name, typed)) => {
                let Some(command) = commands.get(&name.to_lowercase()) else { return Vec::new() };
                usage::next_words(&command.forms, typed).flat_map(|word| self.values(word)).collect()
            }
        };
        words.retain(|word| starts_with(word, partial));
        words.sort_unstable();
        words.dedup();
        words
    }

    /// What a word of a usage stands for.
    fn values(&self, word: &str) -> Vec<String> {
        let values = |choice: &str| match self.0.registrations.arguments.get(choice) {
            Some(values) => values(self).into_iter().map(words::quote).collect(),
            None if usage::is_placeholder(choice) => Vec::new(),
            None => vec![choice.into()],
        };
        let mut values: Vec<_> = word.split('|').flat_map(values).collect();
        values.sort_unstable();
        values.dedup();
        values
    }

    /// Answers a request. A short list is sent whole, for the client to cache. Of a long one, only the values that
    /// contain `partial` are sent.
    fn send_values(&self, player: Uuid, link: &Link, word: String, partial: &str) {
        let Some(cached) = self.shared::<CachedLists>() else { return };
        let is_in_their_commands =
            self.commands_of(player).any(|command| command.forms.iter().flatten().any(|own| *own == word));
        // Held until the answer is queued, so that no older list follows an invalidation.
        let mut cached = cached.0.lock();
        let (mut values, is_complete) = match word.as_str() {
            _ if !is_in_their_commands => (Vec::new(), false),
            "COMMAND" => (self.command_names_of(player), false),
            word => (self.values(word), true),
        };
        let is_complete = is_complete && values.len() <= MAX_VALUES;
        if is_complete {
            let hash = FxBuildHasher.hash_one(&values);
            if cached.insert(word.clone(), hash).is_some_and(|before| before != hash) {
                self.broadcast(&ArgCacheInvalidation { arg_type_ids: Some(vec![word.clone()]) });
            }
        } else {
            let partial = partial.to_lowercase();
            values.retain(|value| value.to_lowercase().contains(&partial));
            values.sort_by_cached_key(|value| !starts_with(value, &partial));
            values.truncate(MAX_VALUES);
        }
        let continuations = Some(vec![false; values.len()]);
        link.send(&ArgValuesResponse { arg_type_id: Some(word), values: Some(values), continuations, is_complete });
    }

    fn invalidate_changed(&self) {
        let Some(cached) = self.shared::<CachedLists>() else { return };
        let mut cached = cached.0.lock();
        let changed = cached.extract_if(|word, hash| FxBuildHasher.hash_one(self.values(word)) != *hash);
        let words: Vec<_> = changed.map(|(word, _)| word).collect();
        if !words.is_empty() {
            self.broadcast(&ArgCacheInvalidation { arg_type_ids: Some(words) });
        }
    }
}

/// Whether a value starts with what was typed, in any letter case and with or without its quote.
fn starts_with(value: &str, typed: &str) -> bool {
    let [value, typed] = [value, typed].map(|text| text.trim_start_matches(['"', '\'']).to_lowercase());
    value.starts_with(&typed)
}

/// A request takes the place of one that still waits, so the last keystroke is always answered.
fn on_request(world: &mut World, entity: Entity, request: &ArgValuesRequest) {
    let (word, partial) = (request.arg_type_id.as_deref(), request.partial.as_deref().unwrap_or_default());
    if let Some(word) = word.filter(|word| word.chars().count() <= MAX_TYPE && partial.chars().count() <= MAX_PARTIAL)
        && let Ok(mut entity) = world.get_entity_mut(entity)
    {
        let pause = entity.get::<PendingRequest>().map(|pending| pending.pause).unwrap_or_default();
        entity.insert(PendingRequest { request: Some((word.into(), partial.into())), pause });
    }
}

fn answer(
    mut clients: Query<(&Session, &mut PendingRequest)>,
    (server, world, tick): (Res<Server>, Res<WorldHandle>, Res<Tick>),
    mut since_last_check: Local<Duration>,
) {
    for (session, mut pending) in &mut clients {
        pending.pause = pending.pause.saturating_sub(tick.elapsed);
        if pending.pause.is_zero()
            && let Some((word, partial)) = pending.request.take()
        {
            pending.pause = MIN_ANSWER_INTERVAL;
            let (handle, player, link) = (server.clone(), session.client().uuid, session.link().clone());
            server.workers().compute(move || handle.send_values(player, &link, word, &partial));
        }
    }
    *since_last_check += tick.elapsed;
    if *since_last_check >= RECHECK_INTERVAL {
        *since_last_check = Duration::ZERO;
        if server.default_world().is_some_and(|default| default.name() == world.name()) {
            let handle = server.clone();
            server.workers().compute(move || handle.invalidate_changed());
        }
    }
}
