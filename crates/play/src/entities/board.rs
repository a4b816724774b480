//! The little that viewers need to know of each entity in every tick, packed so that looking at it is cheap.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_protocol::EncodedEntityUpdate;

use super::replica::Replica;

/// An entity that moves further than this in a tick counts as having appeared.
const JUMP: f64 = 8.0;

#[derive(Default)]
pub(crate) struct Board {
    /// By the index of the entity.
    pins: Vec<Pin>,
    /// The entities that have appeared in this tick, and where.
    appeared: Vec<(Entity, DVec3)>,
    now: u64,
}

#[derive(Default)]
pub(super) struct Pin {
    pub(super) id: i32,
    pub(super) position: DVec3,
    /// The last ticks in which it could be seen, in which it moved, and in which its movement states changed.
    posted_at: u64,
    pub(super) moved_at: u64,
    pub(super) motion_at: u64,
    /// It has new looks or cues in this tick.
    pub(super) has_news: bool,
    /// Players in adventure mode do not see it.
    pub(super) is_hidden: bool,
    /// The last viewer in this tick who was found to know it.
    pub(super) known_to: Option<Entity>,
    /// Its transform without and with its movement states, each with the `moved_at` for which it was encoded.
    encoded: [(u64, EncodedEntityUpdate); 2],
}

impl Board {
    pub(super) fn begin(&mut self, now: u64) {
        self.now = now;
        self.appeared.clear();
    }

    /// Shows an entity for this tick.
    pub(super) fn post(&mut self, entity: Entity, replica: &Replica, is_hidden: bool) {
        let (index, position) = (entity.index_u32() as usize, replica.state.0.position);
        if self.pins.len() <= index {
            self.pins.resize_with(index + 1, Pin::default);
        }
        let pin = &mut self.pins[index];
        if pin.id != replica.id || pin.posted_at + 1 != self.now {
            *pin = Pin { id: replica.id, ..Pin::default() };
            self.appeared.push((entity, position));
        } else if pin.is_hidden != is_hidden || pin.position.distance_squared(position) > JUMP * JUMP {
            self.appeared.push((entity, position));
        }
        (pin.posted_at, pin.position, pin.is_hidden, pin.known_to) = (self.now, position, is_hidden, None);
        (pin.moved_at, pin.motion_at) = (replica.moved_at, replica.motion_at);
        pin.has_news = replica.restyled.is_some() || !replica.cues.is_empty();
    }

    /// The pin of an entity that can be seen.
    pub(super) fn get(&self, entity: Entity) -> Option<&Pin> {
        self.pins.get(entity.index_u32() as usize).filter(|pin| pin.posted_at == self.now)
    }

    pub(super) fn get_mut(&mut self, entity: Entity) -> Option<&mut Pin> {
        self.pins.get_mut(entity.index_u32() as usize).filter(|pin| pin.posted_at == self.now)
    }

    pub(super) fn appeared_within(&self, centre: DVec3, radius: f64) -> impl Iterator<Item = Entity> {
        let near = self.appeared.iter().filter(move |(_, place)| place.distance_squared(centre) <= radius * radius);
        near.map(|&(entity, _)| entity)
    }
}

impl Pin {
    /// The update of where it is. It is encoded for the first viewer who needs it.
    pub(super) fn movement<'a>(
        &mut self,
        with_motion: bool,
        replica: impl FnOnce() -> Option<&'a Replica>,
    ) -> &EncodedEntityUpdate {
        let (moved_at, encoded) = &mut self.encoded[usize::from(with_motion)];
        if std::mem::replace(moved_at, self.moved_at) != self.moved_at
            && let Some(replica) = replica()
        {
            super::encode_into(encoded, &replica.movement(with_motion));
        }
        encoded
    }
}
