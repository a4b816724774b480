//! Keeps each client's picture of the entities round it up to date.
//!
//! An entity's state is encoded at most once a tick, whoever sees it, and a viewer's packet is put together from those
//! bytes. Distant entities are sent less often. Since each update is the whole state, the place where an entity came
//! to rest always arrives.

pub(crate) mod look;
pub(crate) mod replica;
pub(crate) mod shown;
pub(crate) mod tell;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_protocol::packets::*;
use hylith_protocol::{EncodedEntityUpdate, EntityBatch};
use hylith_server::{Server, Session};
use hylith_world::{Entities, HiddenFromAdventurePlayers, Tick, Transform};
use replica::Replica;
use rustc_hash::FxHashMap;

use crate::Player;
use crate::streaming::View;

/// How many entities one viewer is introduced to in a tick. Each brings its whole model.
const NEW_A_TICK: usize = 32;

/// An entity whose client is sent others.
#[derive(Component)]
pub(crate) struct Watcher {
    /// The tick of the join's burst, which has an `EntityUpdates` of its own.
    joined_at: u64,
    known: FxHashMap<i32, Known>,
    /// Updates of single entities that only this client gets.
    asides: Vec<(Entity, ComponentUpdate)>,
}

struct Known {
    sent_at: u64,
    seen_at: u64,
}

impl Watcher {
    pub(crate) fn new(joined_at: u64) -> Self {
        Self { joined_at, known: FxHashMap::default(), asides: Vec::new() }
    }
}

pub(crate) fn sync(
    mut replicas: Query<(&mut Replica, Has<HiddenFromAdventurePlayers>, Option<&Player>)>,
    mut watchers: Query<(Entity, &mut Watcher, &View, &Transform, &Session, &Player)>,
    (tick, index, server): (Res<Tick>, Res<Entities>, Res<Server>),
    mut batch: Local<EntityBatch>,
) {
    let (now, content) = (tick.number, server.content());
    for (own, mut watcher, view, transform, session, player) in
        watchers.iter_mut().filter(|(_, watcher, ..)| now > watcher.joined_at)
    {
        let (mut introduced, mut asides) = (0, std::mem::take(&mut watcher.asides));
        for (entity, position) in index.within(transform.position, 32.0 * f64::from(view.radius())) {
            let Ok((mut replica, hidden, other)) = replicas.get_mut(entity) else { continue };
            let aside: Vec<_> = asides.extract_if(.., |(about, _)| *about == entity).map(|(_, part)| part).collect();
            if entity == own {
                // A client wants its model and equipment once more just after the join.
                let is_new = now == watcher.joined_at + 1;
                add(&mut batch, if is_new { replica.own_introduction(&content) } else { replica.news(true) }, aside);
                replica.cues.iter().for_each(|cue| session.link().send_frames(cue));
                continue;
            }
            if replica.parts.is_empty()
                || hidden && player.game_mode == GameMode::Adventure
                || other.is_some_and(Player::is_joining)
            {
                continue;
            }
            if let Some(known) = watcher.known.get_mut(&replica.id) {
                known.seen_at = now;
                let id = replica.id as u64;
                let is_due = || (now + id).is_multiple_of(interval(position.distance_squared(transform.position)));
                if !aside.is_empty() {
                    known.sent_at = now;
                    add(&mut batch, replica.news(false), aside);
                } else if let Some(restyled) = replica.restyled.as_ref().filter(|news| !news.encoded.is_empty()) {
                    known.sent_at = now;
                    batch.update(&restyled.encoded);
                } else if replica.moved_at > known.sent_at && is_due() {
                    known.sent_at = now;
                    batch.update(replica.bypass_change_detection().movement());
                }
                replica.cues.iter().for_each(|cue| session.link().send_frames(cue));
            } else if introduced < NEW_A_TICK {
                introduced += 1;
                watcher.known.insert(replica.id, Known { sent_at: now, seen_at: now });
                batch.update(replica.bypass_change_detection().introduction(&content));
            }
        }
        watcher.known.extract_if(|_, known| known.seen_at != now).for_each(|(id, _)| batch.remove(id));
        session.link().send_encoded(&batch.finish());
    }
}

/// Adds an update that only one client gets, unless it says nothing.
fn add(batch: &mut EntityBatch, mut update: EntityUpdate, more: Vec<ComponentUpdate>) {
    let parts = update.updates.get_or_insert_default();
    parts.extend(more);
    if !parts.is_empty() || update.removed.is_some() {
        batch.update(&encode(&update));
    }
}

/// The ticks between two updates of an entity that far away.
fn interval(distance_squared: f64) -> u64 {
    match distance_squared as u64 {
        ..1024 => 1,
        1024..4096 => 2,
        4096..16_384 => 4,
        _ => 8,
    }
}

fn encode(update: &EntityUpdate) -> EncodedEntityUpdate {
    let mut encoded = EncodedEntityUpdate::default();
    encoded
        .set(update)
        .unwrap_or_else(|error| tracing::error!("The entity {} cannot be encoded: {error}", update.network_id));
    encoded
}

pub(crate) fn model_transform(transform: &Transform) -> ModelTransform {
    let DVec3 { x, y, z } = transform.position;
    ModelTransform {
        position: Some(Position { x, y, z }),
        body_orientation: Some(transform.body),
        look_orientation: Some(transform.look),
    }
}

pub(crate) fn transform_update(transform: &Transform) -> ComponentUpdate {
    TransformUpdate { transform: model_transform(transform) }.into()
}
