//! The little that viewers need to know of each entity in every tick, packed so that looking at it is cheap.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_protocol::EncodedEntityUpdate;

use crate::replica::{Replica, encode_into};
use crate::rings::{OUTERMOST, has_turn};

/// An entity that moves further than this in a tick counts as having appeared.
const MAX_STEP: f64 = 8.0;

#[derive(Default)]
pub(crate) struct Snapshot {
    /// By the index of the entity. An entry counts only if it is of this tick.
    entries: Vec<SnapshotEntry>,
    /// By the index of the entity. It is small enough to stay in the processor's nearest cache.
    activities: Vec<Activity>,
    /// The entities that have appeared in this tick, and where.
    appeared: Vec<(Entity, DVec3)>,
    tick: u64,
}

/// What has become of an entity since the last tick.
#[derive(Clone, Copy)]
enum Activity {
    /// It has come, gone or changed.
    Eventful,
    /// At most it has moved.
    Moving,
    /// It has not moved for so long that every viewer knows where it is.
    Resting,
}

#[derive(Default)]
pub(crate) struct SnapshotEntry {
    pub(crate) id: i32,
    pub(crate) position: DVec3,
    /// The last tick in which it could be seen.
    tick: u64,
    /// As in its [`Replica`].
    pub(crate) moved_at: u64,
    /// As in its [`Replica`].
    pub(crate) motion_at: u64,
    /// Its replica has a change or packets in this tick.
    pub(crate) has_changes: bool,
    /// Players in adventure mode do not see it.
    pub(crate) is_hidden: bool,
    /// The last viewer in this tick who was found to know it.
    pub(crate) known_to: Option<Entity>,
    /// Its transform without and with its movement states, each with the `moved_at` for which it was encoded.
    encoded: [(u64, EncodedEntityUpdate); 2],
}

impl Snapshot {
    pub(crate) fn begin(&mut self, tick: u64) {
        self.tick = tick;
        self.appeared.clear();
        self.activities.fill(Activity::Eventful);
    }

    /// Makes an entity visible for this tick.
    pub(crate) fn add(&mut self, entity: Entity, replica: &Replica, is_hidden: bool) {
        let (index, position) = (entity.index_u32() as usize, replica.transform.position);
        if self.entries.len() <= index {
            self.entries.resize_with(index + 1, SnapshotEntry::default);
            self.activities.resize(index + 1, Activity::Eventful);
        }
        let (entry, appeared_before) = (&mut self.entries[index], self.appeared.len());
        if entry.id != replica.id || entry.tick + 1 != self.tick {
            *entry = SnapshotEntry { id: replica.id, ..SnapshotEntry::default() };
            self.appeared.push((entity, position));
        } else if entry.is_hidden != is_hidden || entry.position.distance_squared(position) > MAX_STEP * MAX_STEP {
            self.appeared.push((entity, position));
        }
        (entry.tick, entry.position, entry.is_hidden, entry.known_to) = (self.tick, position, is_hidden, None);
        (entry.moved_at, entry.motion_at) = (replica.moved_at, replica.motion_at);
        entry.has_changes =
            replica.change.is_some() || !replica.packets().is_empty() || !replica.nearby_packets().is_empty();
        if !entry.has_changes && self.appeared.len() == appeared_before {
            let is_resting = self.tick >= replica.moved_at + (1 << OUTERMOST);
            self.activities[index] = if is_resting { Activity::Resting } else { Activity::Moving };
        }
    }

    /// Whether a viewer who last found an entity in `ring` can leave it out of this tick.
    pub(crate) fn may_skip(&self, entity: Entity, ring: u8, phase: u64) -> bool {
        match self.activities.get(entity.index_u32() as usize) {
            Some(Activity::Moving) => !has_turn(ring, phase),
            Some(Activity::Resting) => !has_turn(OUTERMOST, phase),
            _ => false,
        }
    }

    /// The entry of an entity that can be seen in this tick.
    pub(crate) fn get(&self, entity: Entity) -> Option<&SnapshotEntry> {
        self.entries.get(entity.index_u32() as usize).filter(|entry| entry.tick == self.tick)
    }

    pub(crate) fn get_mut(&mut self, entity: Entity) -> Option<&mut SnapshotEntry> {
        self.entries.get_mut(entity.index_u32() as usize).filter(|entry| entry.tick == self.tick)
    }

    pub(crate) fn appeared_within(&self, centre: DVec3, radius: f64) -> impl Iterator<Item = Entity> {
        let near = self.appeared.iter().filter(move |(_, place)| place.distance_squared(centre) <= radius * radius);
        near.map(|&(entity, _)| entity)
    }
}

impl SnapshotEntry {
    /// The update of where it is. It is encoded for the first viewer who needs it, which is the only time that its
    /// replica is looked up.
    pub(crate) fn movement<'a>(
        &mut self,
        with_states: bool,
        replica: impl FnOnce() -> Option<&'a Replica>,
    ) -> &EncodedEntityUpdate {
        let (encoded_for, encoded) = &mut self.encoded[usize::from(with_states)];
        if std::mem::replace(encoded_for, self.moved_at) != self.moved_at
            && let Some(replica) = replica()
        {
            encode_into(encoded, &replica.movement(with_states));
        }
        encoded
    }
}
