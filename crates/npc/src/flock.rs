//! Flocks: groups with a leader. A flock moves nobody by itself; its members' instructions follow the leader.

use bevy_ecs::prelude::*;
use hylith_ecs::{EntityAdded, EntityRemoving, Raised, RemoveReason};
use hylith_play::Player;
use rustc_hash::FxHashMap;

use crate::{Mind, StoredUuid};

/// The size up to which others may join a flock, unless its spawn rule says otherwise.
const DEFAULT_MAX_SIZE: usize = 8;

/// The place of an NPC or a player in a flock. It is saved in the game's form.
#[derive(Component, Clone, Debug, PartialEq, Eq)]
pub struct FlockMember {
    pub(crate) flock: StoredUuid,
    pub(crate) is_leader: bool,
}

/// The members of each flock that are in the store.
#[derive(Resource, Default)]
pub struct Flocks(FxHashMap<StoredUuid, Flock>);

pub(crate) struct Flock {
    pub(crate) leader: Option<Entity>,
    pub(crate) members: Vec<Entity>,
    max_size: usize,
    blocked_roles: Vec<String>,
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

    /// Sets up to what size others may join the flock that `member` is in, and the roles that may not. It is not saved.
    pub fn limit(&mut self, member: &FlockMember, max_size: usize, blocked_roles: &[String]) {
        if let Some(flock) = self.0.get_mut(&member.flock) {
            (flock.max_size, flock.blocked_roles) = (max_size, blocked_roles.to_vec());
        }
    }
}

impl Flock {
    /// Whether it has room for an entity, and its leader takes that.
    pub(crate) fn admits(&self, world: &World, joiner: Entity) -> bool {
        let is_blocked = world.get::<Mind>(joiner).is_some_and(|mind| self.blocked_roles.contains(&mind.role().name));
        self.members.len() < self.max_size
            && !is_blocked
            && self.leader.is_some_and(|leader| accepts(world, leader, joiner))
    }
}

/// An NPC accepts players, and the roles in its `FlockAllowedNPC`. A player accepts anyone.
fn accepts(world: &World, leader: Entity, joiner: Entity) -> bool {
    let (Some(leader), Some(joiner)) = (world.get::<Mind>(leader), world.get::<Mind>(joiner)) else { return true };
    leader.role().tree().settings.flock_allowed_roles.iter().any(|role| role.eq_ignore_ascii_case(&joiner.role().name))
}

pub(crate) fn flock_of(world: &World, entity: Entity) -> Option<&Flock> {
    let id = world.get::<FlockMember>(entity)?.flock;
    world.resource::<Flocks>().0.get(&id)
}

pub(crate) fn are_mates(world: &World, one: Entity, other: Entity) -> bool {
    let [one, other] = [one, other].map(|entity| world.get::<FlockMember>(entity).map(|member| member.flock));
    one.is_some() && one == other
}

/// Makes a flock of those of `npcs` that are in none, led by the first. One alone makes no flock.
pub fn form_flock(world: &mut World, npcs: &[Entity]) {
    let is_free =
        |npc: &Entity| world.get_entity(*npc).is_ok_and(|npc| npc.contains::<Mind>() && !npc.contains::<FlockMember>());
    let free: Vec<_> = npcs.iter().copied().filter(is_free).collect();
    if let [leader, followers @ ..] = &free[..] {
        for &follower in followers {
            recruit(world, *leader, follower);
        }
    }
}

/// Puts `joiner` into the flock of `member`, which is founded with `member` as its leader if need be.
pub(crate) fn recruit(world: &mut World, member: Entity, joiner: Entity) {
    if world.get_entity(member).is_err() || world.get_entity(joiner).is_err() {
        return;
    }
    let flock = world.get::<FlockMember>(member).map(|own| own.flock).unwrap_or_else(|| {
        let flock = StoredUuid::new();
        world.entity_mut(member).insert(FlockMember { flock, is_leader: true });
        enter(world, member);
        flock
    });
    world.entity_mut(joiner).insert(FlockMember { flock, is_leader: false });
    enter(world, joiner);
}

/// The action `JoinFlock`: whichever of the two has no flock joins the other's. With `force`, no flock refuses.
pub(crate) fn bring_together(world: &mut World, npc: Entity, other: Entity, force: bool) {
    let can_lead = world.get::<Mind>(npc).is_some_and(|mind| mind.role().can_lead);
    let (member, joiner) = match (flock_of(world, npc), flock_of(world, other)) {
        (Some(_), Some(_)) => return,
        (Some(_), None) => (npc, other),
        (None, None) if can_lead => (npc, other),
        (None, _) => (other, npc),
    };
    let is_admitted =
        flock_of(world, member).map_or_else(|| accepts(world, member, joiner), |flock| flock.admits(world, joiner));
    if npc != other && (force || is_admitted) {
        recruit(world, member, joiner);
    }
}

/// Puts a member on its flock's list.
pub(crate) fn enter(world: &mut World, entity: Entity) {
    let Some(member) = world.get::<FlockMember>(entity).cloned() else { return };
    let new = || Flock { leader: None, members: Vec::new(), max_size: DEFAULT_MAX_SIZE, blocked_roles: Vec::new() };
    let flock = world.resource_mut::<Flocks>().into_inner().0.entry(member.flock).or_insert_with(new);
    if !flock.members.contains(&entity) {
        flock.members.push(entity);
    }
    if member.is_leader && flock.leader.is_none() {
        flock.leader = Some(entity);
    }
}

/// Takes a member off its flock's list until it [enters](enter) again. It stays a member.
pub(crate) fn suspend(world: &mut World, entity: Entity) {
    let Some(member) = world.get::<FlockMember>(entity).cloned() else { return };
    let flocks = &mut world.resource_mut::<Flocks>().into_inner().0;
    let Some(flock) = flocks.get_mut(&member.flock) else { return };
    flock.members.retain(|&other| other != entity);
    flock.leader.take_if(|leader| *leader == entity);
    if flock.members.is_empty() {
        flocks.remove(&member.flock);
    }
}

/// Takes an entity out of its flock for good. A flock that loses its leader is taken over by a member that can lead.
/// Without one, or with only one member left, it dissolves.
pub(crate) fn leave(world: &mut World, entity: Entity) {
    suspend(world, entity);
    let Some(member) = world.get_entity_mut(entity).ok().and_then(|mut own| own.take::<FlockMember>()) else { return };
    let Some(mut flock) = world.resource_mut::<Flocks>().0.remove(&member.flock) else { return };
    flock.members.retain(|&other| world.get_entity(other).is_ok());
    if member.is_leader && flock.leader.is_none() {
        let can_lead = |npc: &Entity| world.get::<Mind>(*npc).is_some_and(|mind| mind.role().can_lead);
        flock.leader = flock.members.iter().copied().find(can_lead);
        if let Some(mut successor) = flock.leader.and_then(|leader| world.get_mut::<FlockMember>(leader)) {
            successor.is_leader = true;
        }
    }
    // A leader that is not loaded, such as a pet's owner, still counts as a member.
    let size = flock.members.len() + usize::from(!member.is_leader && flock.leader.is_none());
    if size >= 2 && (!member.is_leader || flock.leader.is_some()) {
        world.resource_mut::<Flocks>().0.insert(member.flock, flock);
        return;
    }
    for other in flock.members {
        world.entity_mut(other).remove::<FlockMember>();
    }
}

pub(crate) fn on_player_added(world: &mut World, added: &mut Raised<EntityAdded>) {
    enter(world, added.entity);
}

/// A player who goes stays a member, so that their pets know them again.
pub(crate) fn on_member_removed(world: &mut World, removing: &mut Raised<EntityRemoving>) {
    if removing.reason == RemoveReason::Remove && world.get::<Player>(removing.entity).is_none() {
        leave(world, removing.entity);
    } else {
        suspend(world, removing.entity);
    }
}
