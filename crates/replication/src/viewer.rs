//! Puts together each client's packet about the entities round it.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_net::Link;
use hylith_prefetch::prefetch;
use hylith_protocol::packets::*;
use hylith_protocol::{Channel, EntityBatch, FrameBuffer, Frames};
use hylith_server::{Server, Session};
use hylith_world::{Entities, HiddenFromAdventurePlayers, Tick, Transform};

use crate::replica::{Replica, encode};
use crate::rings::Rings;
use crate::snapshot::{Snapshot, SnapshotEntry};
use crate::{Avatar, FairShare};

/// Entities are introduced in groups of this many, since each brings its whole model and those compress well together.
const GROUP_SIZE: usize = 8;
/// The most groups that one viewer is introduced to in a tick.
const MAX_GROUPS_PER_VIEWER: usize = 4;
/// The most groups that all viewers together are introduced to in a tick.
const MAX_GROUPS_PER_TICK: u64 = 24;
/// The ticks between two searches for entities that have wandered into view.
const SEARCH_TICKS: u64 = 16;
/// A viewer who has moved this many blocks since the last search does not wait for the next.
const SEARCH_DISTANCE: f64 = 16.0;
/// The bytes of movement that a world compresses in a tick. Beyond that it spends bandwidth to save time.
const MAX_COMPRESSED_PER_TICK: usize = 32 << 10;
/// A world that sends more than this in a tick compresses no movement, since that would be too small a share to matter.
const MAX_WORTH_COMPRESSING: usize = 8 * MAX_COMPRESSED_PER_TICK;

/// On an entity whose client, in its `Session`, is sent the entities round it.
#[derive(Component)]
pub struct Viewer {
    /// How far it sees, in blocks.
    pub range: f64,
    /// Whether it sees the entities that are hidden from players in adventure mode.
    pub sees_hidden: bool,
    /// The tick in which the client was introduced to its own entity. It is sent no others before the next.
    joined_at: u64,
    known: Vec<Known>,
    rings: Rings,
    /// The view at the last search.
    last_search: Option<View>,
    /// The last search found more entities than could be introduced.
    is_behind: bool,
    /// Updates of single entities that only this client gets.
    private_updates: Vec<(Entity, ComponentUpdate)>,
}

/// An entity that a client has been introduced to.
struct Known {
    entity: Entity,
    id: i32,
    /// The last tick in which the client was told where it is.
    sent_at: u64,
    /// The ring that it was in when it was last looked at.
    ring: u8,
}

/// What decides which entities a viewer sees.
#[derive(Clone, Copy)]
struct View {
    position: DVec3,
    range: f64,
    sees_hidden: bool,
}

/// What all viewers share. It is kept from tick to tick for its allocations.
#[derive(Default)]
pub(crate) struct Scratch {
    snapshot: Snapshot,
    batch: EntityBatch,
    /// The packets about entities for one viewer.
    packets: FrameBuffer,
    introductions: FairShare,
    /// The entities in one viewer's range that it does not know yet, each with the square of its distance.
    newly_visible: Vec<(f64, Entity)>,
    /// The bytes of updates that all viewers have got in this tick.
    sent_bytes: usize,
}

type Replicas<'w, 's> = Query<
    'w,
    's,
    (Entity, &'static mut Replica, Has<HiddenFromAdventurePlayers>, Has<Avatar>, Has<Viewer>),
    With<Transform>,
>;

/// Adds a passing update of `entity`, such as a `CombatTextUpdate`, to what one viewer is sent in this tick.
pub fn show_to(world: &mut World, viewer: Entity, entity: Entity, update: ComponentUpdate) {
    if let Some(mut viewer) = world.get_mut::<Viewer>(viewer) {
        viewer.private_updates.push((entity, update));
    }
}

pub(crate) fn send(
    mut replicas: Replicas<'_, '_>,
    mut viewers: Query<(Entity, &mut Viewer, &Transform, &Session)>,
    (tick, entities, server): (Res<Tick>, Res<Entities>, Res<Server>),
    mut scratch: Local<Scratch>,
) {
    let (now, content) = (tick.number, server.content());
    let may_compress = std::mem::take(&mut scratch.sent_bytes) <= MAX_WORTH_COMPRESSING;
    scratch.snapshot.begin(now);
    scratch.introductions.begin(now);
    for (entity, replica, is_hidden, is_avatar, is_viewer) in &replicas {
        let is_joining = is_avatar && !is_viewer;
        if !replica.updates.all.is_empty() && !is_joining {
            scratch.snapshot.add(entity, replica, is_hidden);
        }
    }
    let (mut viewers, mut last_size) = (viewers.iter_mut().peekable(), 0);
    while let Some((own, mut viewer, transform, session)) = viewers.next() {
        if let Some((_, next, _, session)) = viewers.peek() {
            prefetch(&next.known[..]);
            session.link().prefetch();
        }
        if now <= viewer.joined_at {
            continue;
        }
        let link = session.link();
        // Viewers are sent about as much as each other.
        link.prefetch_queue(last_size);
        let view = View { position: transform.position, range: viewer.range, sees_hidden: viewer.sees_hidden };
        // A client wants its model and equipment once more just after the join.
        let has_just_joined = now == viewer.joined_at + 1;
        let has_changes = scratch.snapshot.get(own).is_none_or(|entry| entry.has_changes);
        if (has_just_joined || has_changes || !viewer.private_updates.is_empty())
            && let Ok((_, replica, ..)) = replicas.get(own)
        {
            let update =
                if has_just_joined { replica.own_introduction(&content) } else { replica.changes_for_own_client() };
            add_private(&mut scratch.batch, update, take_updates(&mut viewer.private_updates, own));
            for packet in replica.packets() {
                queue(&mut scratch.packets, link, packet);
            }
        }
        viewer.send_known(own, view, now, &mut scratch, &replicas, link);
        viewer.find_newly_visible(own, view, now, &mut scratch, &entities);

        let Scratch { batch, packets, newly_visible, sent_bytes, .. } = &mut *scratch;
        for &(_, entity) in &*newly_visible {
            let Ok((_, mut replica, ..)) = replicas.get_mut(entity) else { continue };
            viewer.known.push(Known { entity, id: replica.id, sent_at: now, ring: 0 });
            batch.update(replica.bypass_change_detection().introduction(&content));
        }
        *sent_bytes += batch.size();
        let is_worth_compressing = !newly_visible.is_empty() || may_compress && *sent_bytes < MAX_COMPRESSED_PER_TICK;
        match if is_worth_compressing { batch.finish() } else { batch.finish_uncompressed() } {
            Ok(updates) => packets.push(&updates),
            Err(error) => link.close(error.into()),
        }
        last_size = packets.len();
        link.send_buffer(packets);
    }
}

impl Viewer {
    /// A viewer whose client has been sent its [own introduction](crate::own_introduction) in the tick `joined_at`.
    pub fn new(joined_at: u64) -> Self {
        let (known, rings, last_search, is_behind, private_updates) = Default::default();
        Self { range: 0.0, sees_hidden: false, joined_at, known, rings, last_search, is_behind, private_updates }
    }

    /// Sends what has become of the entities that the client knows.
    fn send_known(
        &mut self,
        own: Entity,
        view: View,
        now: u64,
        Scratch { snapshot, batch, packets, .. }: &mut Scratch,
        replicas: &Replicas<'_, '_>,
        link: &Link,
    ) {
        // A search for further entities needs all the known ones marked.
        let may_skip = self.private_updates.is_empty()
            && !self.is_behind
            && !self.is_search_due(own, view, now)
            && snapshot.appeared_within(view.position, view.range).next().is_none();
        let mut private_updates = std::mem::take(&mut self.private_updates);
        self.known.retain_mut(|Known { entity, id, sent_at, ring }| {
            let phase = now + *id as u64;
            if may_skip && snapshot.may_skip(*entity, *ring, phase) {
                return true;
            }
            let entry = snapshot.get_mut(*entity).filter(|entry| entry.id == *id);
            let distance_squared = entry.as_deref().and_then(|entry| view.distance_squared(entry));
            let (Some(entry), Some(distance_squared)) = (entry, distance_squared) else {
                batch.remove(*id);
                return false;
            };
            (entry.known_to, *ring) = (Some(own), self.rings.ring(distance_squared));
            let replica = || replicas.get(*entity).ok().map(|(_, replica, ..)| replica);
            if (entry.has_changes || !private_updates.is_empty())
                && let Some(replica) = replica()
            {
                let private = take_updates(&mut private_updates, *entity);
                if !private.is_empty() {
                    *sent_at = now;
                    add_private(batch, replica.changes_for_others(), private);
                } else if let Some(change) = replica.change.as_ref().filter(|change| !change.encoded.is_empty()) {
                    *sent_at = now;
                    batch.update(&change.encoded);
                }
                for packet in replica.packets() {
                    queue(packets, link, packet);
                }
                for (frames, distance) in replica.nearby_packets() {
                    if distance_squared <= f64::from(distance * distance) {
                        queue(packets, link, frames);
                    }
                }
            }
            if entry.moved_at > *sent_at && self.rings.is_due(*ring, phase) {
                batch.update(entry.movement(entry.motion_at > *sent_at, replica));
                *sent_at = now;
            }
            true
        });
        self.rings.adjust();
    }

    /// Fills `newly_visible` with the nearest entities that the client does not know, as many as it may be sent now.
    fn find_newly_visible(&mut self, own: Entity, view: View, now: u64, scratch: &mut Scratch, entities: &Entities) {
        let Scratch { snapshot, introductions, newly_visible, .. } = scratch;
        let mut claim = || GROUP_SIZE * introductions.claim(own, MAX_GROUPS_PER_TICK).min(MAX_GROUPS_PER_VIEWER);
        let if_unknown = |entity| {
            let entry = snapshot.get(entity).filter(|entry| entity != own && entry.known_to != Some(own))?;
            Some((view.distance_squared(entry)?, entity))
        };
        newly_visible.clear();
        // One who is behind asks for a share first, since the search is wasted without one.
        let share = if self.is_behind { Some(claim()) } else { None };
        let is_search_due = match share {
            Some(share) => share > 0,
            None => self.is_search_due(own, view, now),
        };
        if is_search_due {
            newly_visible
                .extend(entities.within(view.position, view.range).filter_map(|(entity, _)| if_unknown(entity)));
            (self.last_search, self.is_behind) = (Some(view), false);
        } else if !self.is_behind {
            newly_visible.extend(snapshot.appeared_within(view.position, view.range).filter_map(if_unknown));
        }
        if newly_visible.is_empty() {
            return;
        }
        let share = share.unwrap_or_else(claim);
        if newly_visible.len() > share {
            newly_visible.select_nth_unstable_by(share, |a, b| a.0.total_cmp(&b.0));
            newly_visible.truncate(share);
            self.is_behind = true;
        }
    }

    /// The viewer's own index keeps viewers from all searching in the same tick.
    fn is_search_due(&self, own: Entity, view: View, now: u64) -> bool {
        let Some(last) = self.last_search else { return true };
        (now + u64::from(own.index_u32())).is_multiple_of(SEARCH_TICKS)
            || (last.range, last.sees_hidden) != (view.range, view.sees_hidden)
            || last.position.distance_squared(view.position) >= SEARCH_DISTANCE * SEARCH_DISTANCE
    }
}

impl View {
    /// The square of the distance to an entity, if it is in view.
    fn distance_squared(&self, entry: &SnapshotEntry) -> Option<f64> {
        let squared = entry.position.distance_squared(self.position);
        (squared <= self.range * self.range && (self.sees_hidden || !entry.is_hidden)).then_some(squared)
    }
}

/// Adds to what a viewer is sent in one piece. A packet for another stream goes by itself.
fn queue(packets: &mut FrameBuffer, link: &Link, frames: &Frames) {
    if frames.channel() == Channel::Default {
        packets.push(frames);
    } else {
        link.send_frames(frames);
    }
}

fn take_updates(private_updates: &mut Vec<(Entity, ComponentUpdate)>, entity: Entity) -> Vec<ComponentUpdate> {
    private_updates.extract_if(.., |(about, _)| *about == entity).map(|(_, update)| update).collect()
}

/// Adds an update that only one client gets, unless it says nothing.
fn add_private(batch: &mut EntityBatch, mut update: EntityUpdate, more: Vec<ComponentUpdate>) {
    let updates = update.updates.get_or_insert_default();
    updates.extend(more);
    if !updates.is_empty() || update.removed.is_some() {
        batch.update(&encode(&update));
    }
}
