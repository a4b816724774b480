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

use super::usage;
use crate::{Server, ServerScope, Session, WorldScope, systems};

/// The most characters in a request's type and in its text.
const MAX_TYPE: usize = 128;
const MAX_PARTIAL: usize = 256;
/// The least time between two answers to a client.
const PAUSE: Duration = Duration::from_millis(50);
/// The most values in an answer.
const MAX_VALUES: usize = 256;
/// How often the lists that clients keep are compared with the truth.
const RECHECK: Duration = Duration::from_secs(1);

/// The hash of each list that a client has been given to keep.
#[derive(Default)]
struct Kept(Mutex<HashMap<String, u64>>);

/// A client's latest request, and how long it must still wait.
#[derive(Component, Default)]
struct Asking {
    request: Option<(String, String)>,
    pause: Duration,
}

pub(super) fn add_to_server(server: &mut ServerScope<'_>) {
    server.share(Kept::default());
    server.add_argument("PLAYER", |server| server.players().into_iter().map(|player| player.name).collect());
    server.add_argument("WORLD", |server| server.worlds().iter().map(|world| world.name().into()).collect());
    server.add_argument("COMMAND", |server| server.0.additions.commands.names());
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
        let commands = &self.0.additions.commands;
        let mut words: Vec<_> = match typed.split_whitespace().collect::<Vec<_>>().split_first() {
            None => commands.names(),
            Some((name, typed)) => {
                let Some(command) = commands.get(&name.to_lowercase()) else { return Vec::new() };
                usage::next_words(&command.forms, typed).flat_map(|word| self.values(word)).collect()
            }
        };
        words.retain(|word| word.to_lowercase().starts_with(&partial.to_lowercase()));
        words.sort_unstable();
        words.dedup();
        words
    }

    /// What a word of a usage stands for.
    fn values(&self, word: &str) -> Vec<String> {
        let values = |choice: &str| match self.0.additions.arguments.get(choice) {
            Some(values) => values(self),
            None => Vec::from_iter((!usage::is_placeholder(choice)).then(|| choice.into())),
        };
        let mut values: Vec<_> = word.split('|').flat_map(values).collect();
        values.sort_unstable();
        values.dedup();
        values
    }

    /// A short list goes whole, for the client to keep. Of a long one go the values that hold `partial`.
    fn send_values(&self, player: Uuid, link: &Link, word: String, partial: &str) {
        let Some(kept) = self.shared::<Kept>() else { return };
        let is_theirs = self.commands_of(player).any(|command| command.forms.iter().flatten().any(|own| *own == word));
        // Held until the answer is queued, so that no older list follows an invalidation.
        let mut kept = kept.0.lock();
        let (mut values, is_complete) = match word.as_str() {
            _ if !is_theirs => (Vec::new(), false),
            "COMMAND" => (self.command_names_of(player), false),
            word => (self.values(word), true),
        };
        let is_complete = is_complete && values.len() <= MAX_VALUES;
        if is_complete {
            let hash = FxBuildHasher.hash_one(&values);
            if kept.insert(word.clone(), hash).is_some_and(|before| before != hash) {
                self.broadcast(&ArgCacheInvalidation { arg_type_ids: Some(vec![word.clone()]) });
            }
        } else {
            let partial = partial.to_lowercase();
            values.retain(|value| value.to_lowercase().contains(&partial));
            values.sort_by_cached_key(|value| !value.to_lowercase().starts_with(&partial));
            values.truncate(MAX_VALUES);
        }
        let continuations = Some(vec![false; values.len()]);
        link.send(&ArgValuesResponse { arg_type_id: Some(word), values: Some(values), continuations, is_complete });
    }

    fn invalidate_changed(&self) {
        let Some(kept) = self.shared::<Kept>() else { return };
        let mut kept = kept.0.lock();
        let changed = kept.extract_if(|word, hash| FxBuildHasher.hash_one(self.values(word)) != *hash);
        let words: Vec<_> = changed.map(|(word, _)| word).collect();
        if !words.is_empty() {
            self.broadcast(&ArgCacheInvalidation { arg_type_ids: Some(words) });
        }
    }
}

/// A request takes the place of one that still waits, so the last keystroke is always answered.
fn on_request(world: &mut World, entity: Entity, request: &ArgValuesRequest) {
    let (word, partial) = (request.arg_type_id.as_deref(), request.partial.as_deref().unwrap_or_default());
    if let Some(word) = word.filter(|word| word.chars().count() <= MAX_TYPE && partial.chars().count() <= MAX_PARTIAL)
        && let Ok(mut entity) = world.get_entity_mut(entity)
    {
        let pause = entity.get::<Asking>().map(|asking| asking.pause).unwrap_or_default();
        entity.insert(Asking { request: Some((word.into(), partial.into())), pause });
    }
}

fn answer(
    mut clients: Query<(&Session, &mut Asking)>,
    (server, world, tick): (Res<Server>, Res<WorldHandle>, Res<Tick>),
    mut unchecked: Local<Duration>,
) {
    for (session, mut asking) in &mut clients {
        asking.pause = asking.pause.saturating_sub(tick.elapsed);
        if asking.pause.is_zero()
            && let Some((word, partial)) = asking.request.take()
        {
            asking.pause = PAUSE;
            let (handle, player, link) = (server.clone(), session.client().uuid, session.link().clone());
            server.workers().compute(move || handle.send_values(player, &link, word, &partial));
        }
    }
    *unchecked += tick.elapsed;
    if *unchecked >= RECHECK {
        *unchecked = Duration::ZERO;
        if server.default_world().is_some_and(|default| default.name() == world.name()) {
            let handle = server.clone();
            server.workers().compute(move || handle.invalidate_changed());
        }
    }
}
