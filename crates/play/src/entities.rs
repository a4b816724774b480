//! Keeps each client's picture of the entities round it up to date.
//!
//! An entity's state is encoded at most once a tick, whoever sees it, and a viewer's packet is put together from those
//! bytes. Distant entities are sent less often. Since each update is the whole state, the place where an entity came
//! to rest always arrives.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_protocol::packets::*;
use hylith_protocol::{EncodedEntityUpdate, EntityBatch};
use hylith_server::Session;
use hylith_world::{Tick, Transform};
use rustc_hash::FxHashMap;

use crate::movement::Motion;
use crate::streaming::View;

/// The side of a cell in the grid by which nearby entities are found, in blocks.
const GRID: f64 = 128.0;
/// How many entities one viewer is introduced to in a tick. Each brings its whole model.
const NEW_A_TICK: usize = 32;

/// Counts a world's network ids.
#[derive(Resource, Default)]
pub(crate) struct NetworkIds(i32);

/// An entity that clients can see.
#[derive(Component)]
pub(crate) struct Replica {
    /// Every component. The last two are the transform and the movement states.
    whole: EntityUpdate,
    /// `whole` as bytes, or empty if it has changed since.
    introduction: EncodedEntityUpdate,
    movement: EncodedEntityUpdate,
    /// The tick of the latest change.
    moved_at: u64,
}

/// An entity whose client is sent others.
#[derive(Component)]
pub(crate) struct Watcher {
    first_tick: u64,
    own_update: Option<EntityUpdate>,
    known: FxHashMap<i32, Known>,
}

struct Known {
    sent_at: u64,
    seen_at: u64,
}

#[derive(Default)]
pub(crate) struct Scratch {
    grid: FxHashMap<(i32, i32), Vec<(Entity, DVec3)>>,
    batch: EntityBatch,
}

impl NetworkIds {
    pub(crate) fn take(&mut self) -> i32 {
        self.0 = self.0.checked_add(1).unwrap_or(1);
        self.0
    }
}

impl Replica {
    pub(crate) fn new(network_id: i32, mut components: Vec<ComponentUpdate>) -> Self {
        components.extend([TransformUpdate::default().into(), MovementStatesUpdate::default().into()]);
        let whole = EntityUpdate { network_id, removed: None, updates: Some(components) };
        Self {
            whole,
            introduction: EncodedEntityUpdate::default(),
            movement: EncodedEntityUpdate::default(),
            moved_at: 0,
        }
    }

    fn set_state(&mut self, transform: &Transform, motion: Motion, tick: u64) {
        let state = [transform_update(transform), MovementStatesUpdate { movement_states: motion.0 }.into()];
        if let Some(last_two) = self.whole.updates.as_mut().and_then(|updates| updates.last_chunk_mut()) {
            last_two.clone_from(&state);
        }
        encode(
            &mut self.movement,
            &EntityUpdate { network_id: self.whole.network_id, removed: None, updates: Some(state.into()) },
        );
        self.introduction = EncodedEntityUpdate::default();
        self.moved_at = tick;
    }

    fn introduction(&mut self) -> &EncodedEntityUpdate {
        if self.introduction.is_empty() {
            encode(&mut self.introduction, &self.whole);
        }
        &self.introduction
    }
}

impl Watcher {
    /// A watcher who is sent nothing before `first_tick`, and then also `own_update`.
    pub(crate) fn new(first_tick: u64, own_update: EntityUpdate) -> Self {
        Self { first_tick, own_update: Some(own_update), known: FxHashMap::default() }
    }
}

pub(crate) fn sync(
    mut replicas: Query<(Entity, &mut Replica, Ref<Transform>, Ref<Motion>)>,
    mut watchers: Query<(Entity, &mut Watcher, &View, &Transform, &Session)>,
    tick: Res<Tick>,
    mut scratch: Local<Scratch>,
) {
    let (Scratch { grid, batch }, now) = (&mut *scratch, tick.number);
    grid.clear();
    for (entity, mut replica, transform, motion) in &mut replicas {
        if replica.is_added() || transform.is_changed() || motion.is_changed() {
            replica.set_state(&transform, *motion, now);
        }
        grid.entry(cell(transform.position)).or_default().push((entity, transform.position));
    }
    for (own, mut watcher, view, transform, session) in
        watchers.iter_mut().filter(|(_, watcher, ..)| now >= watcher.first_tick)
    {
        if let Some(update) = watcher.own_update.take() {
            let mut encoded = EncodedEntityUpdate::default();
            encode(&mut encoded, &update);
            batch.update(&encoded);
        }
        let (eye, range) = (transform.position, 32.0 * f64::from(view.radius()));
        let ((west, north), (east, south)) = (cell(eye - range), cell(eye + range));
        let cells = (west..=east).flat_map(|x| (north..=south).map(move |z| (x, z)));
        let mut introduced = 0;
        for &(entity, position) in cells.filter_map(|cell| grid.get(&cell)).flatten() {
            let distance_squared = position.distance_squared(eye);
            if entity == own || distance_squared > range * range {
                continue;
            }
            let Ok((_, mut replica, ..)) = replicas.get_mut(entity) else { continue };
            let id = replica.whole.network_id;
            if let Some(known) = watcher.known.get_mut(&id) {
                known.seen_at = now;
                if replica.moved_at > known.sent_at && (now + id as u64).is_multiple_of(interval(distance_squared)) {
                    known.sent_at = now;
                    batch.update(&replica.movement);
                }
            } else if introduced < NEW_A_TICK {
                introduced += 1;
                watcher.known.insert(id, Known { sent_at: now, seen_at: now });
                batch.update(replica.introduction());
            }
        }
        watcher.known.extract_if(|_, known| known.seen_at != now).for_each(|(id, _)| batch.remove(id));
        session.link().send_encoded(&batch.finish());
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

fn cell(position: DVec3) -> (i32, i32) {
    ((position.x / GRID).floor() as i32, (position.z / GRID).floor() as i32)
}

fn encode(encoded: &mut EncodedEntityUpdate, update: &EntityUpdate) {
    if let Err(error) = encoded.set(update) {
        tracing::error!("The entity {} cannot be encoded: {error}", update.network_id);
    }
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
