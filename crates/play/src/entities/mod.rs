//! Keeps each client's picture of the entities round it up to date.
//!
//! An entity's state is encoded at most once a tick, whoever sees it, and a viewer's packet is put together from those
//! bytes. Distant entities are sent less often. Since each update is the whole transform, the place where an entity
//! came to rest always arrives. A viewer goes over the entities that it knows in every tick, but searches for others
//! only now and then. One that appears near it is found at once.

mod board;
pub(crate) mod look;
pub(crate) mod replica;
mod rings;
pub(crate) mod shown;
pub(crate) mod tell;

use bevy_ecs::prelude::*;
use board::Board;
use glam::DVec3;
use hylith_protocol::packets::*;
use hylith_protocol::{EncodedEntityUpdate, EntityBatch};
use hylith_server::{Server, Session};
use hylith_world::{Entities, HiddenFromAdventurePlayers, Tick, Transform};
use replica::Replica;
use rings::Rings;

use crate::Player;
use crate::share::Share;
use crate::streaming::View;

/// Entities are introduced in lots, since each brings its whole model and those compress well together. These are the
/// entities in a lot, the most lots that one viewer gets in a tick, and the lots for all viewers together.
const LOT: usize = 8;
const LOTS_A_TICK: usize = 4;
const ALL_LOTS_A_TICK: u64 = 24;
/// The ticks between two searches for entities that have wandered into view.
const SEARCH_TICKS: u64 = 16;
/// The bytes of movement that a world compresses in a tick. Beyond that it spends bandwidth to save time.
const COMPRESSED_A_TICK: usize = 32 << 10;

/// An entity whose client is sent others.
#[derive(Component)]
pub(crate) struct Watcher {
    /// The tick of the join's burst, which has an `EntityUpdates` of its own.
    joined_at: u64,
    known: Vec<Known>,
    rings: Rings,
    /// The outlook at the last search, and whether it has left entities to be introduced.
    searched: Option<Outlook>,
    is_behind: bool,
    /// Updates of single entities that only this client gets.
    asides: Vec<(Entity, ComponentUpdate)>,
}

struct Known {
    entity: Entity,
    id: i32,
    sent_at: u64,
}

/// What decides which entities a viewer sees.
#[derive(Clone, Copy)]
struct Outlook {
    position: DVec3,
    reach: f64,
    sees_hidden: bool,
}

/// What all viewers share.
#[derive(Default)]
pub(crate) struct Scratch {
    board: Board,
    batch: EntityBatch,
    introductions: Share,
    strangers: Vec<(f64, Entity)>,
}

type Replicas<'w, 's> = Query<
    'w,
    's,
    (Entity, &'static mut Replica, Has<HiddenFromAdventurePlayers>, Option<&'static Player>),
    With<Transform>,
>;

pub(crate) fn sync(
    mut replicas: Replicas<'_, '_>,
    mut watchers: Query<(Entity, &mut Watcher, &View, &Transform, &Session, &Player)>,
    (tick, index, server): (Res<Tick>, Res<Entities>, Res<Server>),
    mut scratch: Local<Scratch>,
) {
    let (now, content, mut compressible) = (tick.number, server.content(), COMPRESSED_A_TICK);
    let Scratch { board, batch, introductions, strangers } = &mut *scratch;
    board.begin(now);
    introductions.begin(now);
    for (entity, replica, is_hidden, player) in &replicas {
        if !replica.parts.is_empty() && !player.is_some_and(Player::is_joining) {
            board.post(entity, replica, is_hidden);
        }
    }
    for (own, mut watcher, view, &Transform { position, .. }, session, player) in
        watchers.iter_mut().filter(|(_, watcher, ..)| now > watcher.joined_at)
    {
        let (link, sees_hidden) = (session.link(), player.game_mode != GameMode::Adventure);
        let outlook = Outlook { position, reach: 32.0 * f64::from(view.radius()), sees_hidden };
        if let Ok((_, replica, ..)) = replicas.get(own) {
            // A client wants its model and equipment once more just after the join.
            let is_new = now == watcher.joined_at + 1;
            let news = if is_new { replica.own_introduction(&content) } else { replica.news(true) };
            add(batch, news, take_asides(&mut watcher.asides, own));
            replica.cues.iter().for_each(|cue| link.send_frames(cue));
        }
        watcher.follow((own, outlook, now), board, &replicas, (batch, link));

        let mut claim = || LOT * introductions.claim(own, ALL_LOTS_A_TICK).min(LOTS_A_TICK);
        let granted = watcher.is_behind.then(&mut claim);
        let stranger = |entity| {
            let pin = board.get(entity).filter(|pin| entity != own && pin.known_to != Some(own))?;
            Some((outlook.distance_squared(pin)?, entity))
        };
        strangers.clear();
        if granted.map_or_else(|| watcher.must_search(outlook, now + u64::from(own.index_u32())), |most| most > 0) {
            strangers.extend(index.within(position, outlook.reach).filter_map(|(entity, _)| stranger(entity)));
            (watcher.searched, watcher.is_behind) = (Some(outlook), false);
        } else if !watcher.is_behind {
            strangers.extend(board.appeared_within(position, outlook.reach).filter_map(stranger));
        }
        let most = if strangers.is_empty() { 0 } else { granted.unwrap_or_else(claim) };
        if strangers.len() > most {
            strangers.select_nth_unstable_by(most, |a, b| a.0.total_cmp(&b.0));
            strangers.truncate(most);
            watcher.is_behind = true;
        }
        for &(_, entity) in &*strangers {
            let Ok((_, mut replica, ..)) = replicas.get_mut(entity) else { continue };
            watcher.known.push(Known { entity, id: replica.id, sent_at: now });
            batch.update(replica.bypass_change_detection().introduction(&content));
        }
        let has_models = !strangers.is_empty();
        compressible = compressible.saturating_sub(batch.size());
        link.send_encoded(&if has_models || compressible > 0 { batch.finish() } else { batch.finish_uncompressed() });
    }
}

impl Watcher {
    pub(crate) fn new(joined_at: u64) -> Self {
        let (known, rings, searched, is_behind, asides) = Default::default();
        Self { joined_at, known, rings, searched, is_behind, asides }
    }

    /// Sends what has become of the entities that the client knows.
    fn follow(
        &mut self,
        (own, outlook, now): (Entity, Outlook, u64),
        board: &mut Board,
        replicas: &Replicas<'_, '_>,
        (batch, link): (&mut EntityBatch, &hylith_net::Link),
    ) {
        let mut asides = std::mem::take(&mut self.asides);
        self.known.retain_mut(|known| {
            let seen = board.get_mut(known.entity).filter(|pin| pin.id == known.id);
            let Some((distance_squared, pin)) = seen.and_then(|pin| Some((outlook.distance_squared(pin)?, pin))) else {
                batch.remove(known.id);
                return false;
            };
            pin.known_to = Some(own);
            let (entity, sent_at) = (known.entity, &mut known.sent_at);
            let replica = || replicas.get(entity).ok().map(|(_, replica, ..)| replica);
            if let Some(replica) = (pin.has_news || !asides.is_empty()).then(replica).flatten() {
                let aside = take_asides(&mut asides, entity);
                if !aside.is_empty() {
                    *sent_at = now;
                    add(batch, replica.news(false), aside);
                } else if let Some(restyled) = replica.restyled.as_ref().filter(|news| !news.encoded.is_empty()) {
                    *sent_at = now;
                    batch.update(&restyled.encoded);
                }
                replica.cues.iter().for_each(|cue| link.send_frames(cue));
            }
            if pin.moved_at > *sent_at && self.rings.is_due(distance_squared, now + pin.id as u64) {
                batch.update(pin.movement(pin.motion_at > *sent_at, replica));
                *sent_at = now;
            }
            true
        });
        self.rings.adjust();
    }

    fn must_search(&self, outlook: Outlook, beat: u64) -> bool {
        let is_alike = |then: Outlook| {
            (then.reach, then.sees_hidden) == (outlook.reach, outlook.sees_hidden)
                && then.position.distance_squared(outlook.position) < 16.0 * 16.0
        };
        beat.is_multiple_of(SEARCH_TICKS) || !self.searched.is_some_and(is_alike)
    }
}

impl Outlook {
    /// The square of the distance to an entity, if it is in view.
    fn distance_squared(&self, pin: &board::Pin) -> Option<f64> {
        Some(pin.position.distance_squared(self.position))
            .filter(|&squared| squared <= self.reach * self.reach && (self.sees_hidden || !pin.is_hidden))
    }
}

fn take_asides(asides: &mut Vec<(Entity, ComponentUpdate)>, entity: Entity) -> Vec<ComponentUpdate> {
    asides.extract_if(.., |(about, _)| *about == entity).map(|(_, part)| part).collect()
}

/// Adds an update that only one client gets, unless it says nothing.
fn add(batch: &mut EntityBatch, mut update: EntityUpdate, more: Vec<ComponentUpdate>) {
    let parts = update.updates.get_or_insert_default();
    parts.extend(more);
    if !parts.is_empty() || update.removed.is_some() {
        batch.update(&encode(&update));
    }
}

fn encode(update: &EntityUpdate) -> EncodedEntityUpdate {
    let mut encoded = EncodedEntityUpdate::default();
    encode_into(&mut encoded, update);
    encoded
}

fn encode_into(encoded: &mut EncodedEntityUpdate, update: &EntityUpdate) {
    encoded
        .set(update)
        .unwrap_or_else(|error| tracing::error!("The entity {} cannot be encoded: {error}", update.network_id));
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
