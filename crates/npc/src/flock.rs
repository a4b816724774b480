//! Groups that keep together.

use bevy_ecs::prelude::*;
use hylith_ecs::{EntityRemoving, Raised, RemoveReason};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Mind, StoredUuid};

/// An NPC's place in a flock. It is saved.
#[derive(Component, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct FlockMember {
    version: i32,
    flock: StoredUuid,
    is_leader: bool,
}

/// The members of each flock that are in the store.
#[derive(Resource, Default)]
pub struct Flocks(FxHashMap<StoredUuid, Flock>);

#[derive(Default)]
struct Flock {
    leader: Option<Entity>,
    members: Vec<Entity>,
}

impl Flocks {
    /// The leader of the flock that `member` is in.
    pub fn leader(&self, member: &FlockMember) -> Option<Entity> {
        self.0.get(&member.flock)?.leader
    }

    /// Everyone in the flock that `member` is in.
    pub fn members(&self, member: &FlockMember) -> &[Entity] {
        self.0.get(&member.flock).map_or(&[], |flock| &flock.members)
    }
}

/// Makes a flock of those of `npcs` that are in none, led by the first. One alone makes no flock.
pub fn form_flock(world: &mut World, npcs: &[Entity]) {
    let is_free =
        |npc: &Entity| world.get_entity(*npc).is_ok_and(|npc| npc.contains::<Mind>() && !npc.contains::<FlockMember>());
    let (free, flock): (Vec<_>, _) = (npcs.iter().copied().filter(is_free).collect(), StoredUuid::new());
    if free.len() < 2 {
        return;
    }
    for (index, &npc) in free.iter().enumerate() {
        world.entity_mut(npc).insert(FlockMember { version: 1, flock, is_leader: index == 0 });
        enter(world, npc);
    }
}

pub(crate) fn enter(world: &mut World, npc: Entity) {
    let Some(member) = world.get::<FlockMember>(npc).cloned() else { return };
    let flock = world.resource_mut::<Flocks>().into_inner().0.entry(member.flock).or_default();
    flock.members.push(npc);
    if member.is_leader && flock.leader.is_none() {
        flock.leader = Some(npc);
    }
}

/// Takes an NPC off its flock's list until it [enters](enter) again. It stays a member.
pub(crate) fn suspend(world: &mut World, npc: Entity) {
    let Some(member) = world.get::<FlockMember>(npc).cloned() else { return };
    if let Some(flock) = world.resource_mut::<Flocks>().0.get_mut(&member.flock) {
        flock.members.retain(|&other| other != npc);
        flock.leader.take_if(|leader| *leader == npc);
    }
}

/// A flock that loses its leader for good is taken over by a member that can lead. Without one, or with only one
/// member left, it dissolves.
pub(crate) fn on_member_removed(world: &mut World, removing: &mut Raised<EntityRemoving>) {
    let Some(member) = world.get::<FlockMember>(removing.entity).cloned() else { return };
    let Some(mut flock) = world.resource_mut::<Flocks>().0.remove(&member.flock) else { return };
    flock.members.retain(|&other| other != removing.entity && world.get_entity(other).is_ok());
    let was_leader = flock.leader.take_if(|leader| *leader == removing.entity).is_some();
    if removing.reason == RemoveReason::Remove {
        if was_leader {
            let can_lead = |npc: &Entity| world.get::<Mind>(*npc).is_some_and(|mind| mind.role().can_lead);
            flock.leader = flock.members.iter().copied().find(can_lead);
            if let Some(mut successor) = flock.leader.and_then(|leader| world.get_mut::<FlockMember>(leader)) {
                successor.is_leader = true;
            }
        }
        if flock.members.len() < 2 || was_leader && flock.leader.is_none() {
            for npc in flock.members.drain(..) {
                world.entity_mut(npc).remove::<FlockMember>();
            }
        }
    }
    if !flock.members.is_empty() {
        world.resource_mut::<Flocks>().0.insert(member.flock, flock);
    }
}
