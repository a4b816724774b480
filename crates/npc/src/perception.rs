//! Tells NPCs what happens to them and round them: damage, deaths, being used, and changes to blocks.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_combat::{Damage, Death};
use hylith_ecs::Raised;
use hylith_interactions::{DamageBlock, InteractBlock, NpcUsed};
use hylith_npc_assets::tree::{EventSource, EventType};
use hylith_play::actor;
use hylith_voxel::{BlockId, BlockPos};
use hylith_world::{BreakBlock, Transform};

use crate::memory::{HeardEvent, Recent};
use crate::spatial::SharedSpatialIndex;
use crate::{Mind, flock};

/// The seconds for which an event waits in a mailbox.
const EVENT_SECONDS: f64 = 2.0;

/// The greatest range at which any NPC of this world has listened for events.
#[derive(Resource, Default)]
pub(crate) struct ListeningRange(pub(crate) f64);

/// What an event has befallen.
#[derive(Clone, Copy)]
enum Subject {
    Block(BlockId),
    Creature(Entity),
}

fn role_index(world: &World, entity: Entity) -> Option<u32> {
    world.get::<Mind>(entity).map(|mind| mind.role().index)
}

/// Changes what an NPC knows has happened since it last thought, and has it think in the next tick.
fn tell(world: &mut World, npc: Entity, change: impl FnOnce(&mut Recent)) {
    if let Some(mut mind) = world.get_mut::<Mind>(npc) {
        change(mind.memory.recent());
        mind.wake();
    }
}

/// A visitor may only defend themselves: they hurt an NPC only while it has them as a target, and has attacked.
pub(crate) fn protect_from_visitors(world: &mut World, damage: &mut Raised<Damage>) {
    let (Some(by), Some(mind)) = (damage.by, world.get::<Mind>(damage.victim)) else { return };
    let has_attacked = mind.memory.attack.as_ref().is_some_and(|attack| attack.latest.is_some());
    if !(has_attacked && mind.memory.slots.contains(&Some(by))) && actor::is_visitor(world, by) {
        damage.cancel();
    }
}

/// Cancels the damage from an NPC's flock mates, and from the members of its `DisableDamageGroups`.
pub(crate) fn spare_friends(world: &mut World, damage: &mut Raised<Damage>) {
    let (victim, Some(by)) = (damage.victim, damage.by) else { return };
    let Some(role) = world.get::<Mind>(victim).map(Mind::role) else { return };
    if by == victim {
        return;
    }
    let (settings, attacker) = (&role.tree().settings, world.get::<Mind>(by));
    if settings.disable_damage_flock && flock::are_mates(world, victim, by) {
        return damage.cancel();
    }
    let is_creature = attacker.is_some() || world.resource::<SharedSpatialIndex>().0.get(by).is_some();
    let is_in_groups =
        settings.disable_damage_groups.as_ref().is_some_and(|set| set.has(role_index(world, by), role.index));
    if !is_creature || !is_in_groups {
        return;
    }
    if !attacker.and_then(|mind| mind.memory.attack.as_ref()).is_some_and(|attack| attack.damages_friends) {
        damage.cancel();
    }
    tell(world, victim, |recent| recent.friendly_attacker = Some(by));
}

pub(crate) fn on_damage(world: &mut World, damage: &mut Raised<Damage>) {
    let (victim, amount) = (damage.victim, damage.amount);
    tell(world, victim, |recent| {
        match damage.cause.as_str() {
            "Physical" | "Projectile" => recent.damage.combat = true,
            "Drowning" => recent.damage.drowning = true,
            "Environment" => recent.damage.environment = true,
            "Fall" | "OutOfWorld" | "Suffocation" | "Command" => recent.damage.other = true,
            _ => {}
        }
        if let Some(by) = damage.by.filter(|&by| by != victim)
            && recent.attacker.is_none_or(|(_, most)| amount > most)
        {
            recent.attacker = Some((by, amount));
        }
    });
    if let Some(mut mind) = world.get_mut::<Mind>(victim)
        && let Some(combat) = &mut mind.memory.combat
    {
        combat.recent_damage += f64::from(amount);
        combat.total_damage += f64::from(amount);
    }
    let Some(by) = damage.by.filter(|&by| by != victim) else { return };
    tell(world, by, |recent| recent.victim = Some(victim));
    tell_flock(world, victim, by, |recent| &mut recent.flock_attackers);
    tell_flock(world, by, victim, |recent| &mut recent.flock_victims);
    announce_about(world, victim, EventType::Damage, by);
}

/// Tells all in the flock of `member` that it has fought with `other`.
fn tell_flock(world: &mut World, member: Entity, other: Entity, record: fn(&mut Recent) -> &mut [Option<Entity>; 2]) {
    let Some((members, leader)) = flock::flock_of(world, member).map(|flock| (flock.members.clone(), flock.leader))
    else {
        return;
    };
    for npc in members {
        tell(world, npc, |recent| {
            let [of_any, of_leader] = record(recent);
            *of_any = Some(other);
            if leader == Some(member) {
                *of_leader = Some(other);
            }
        });
    }
}

pub(crate) fn on_death(world: &mut World, death: &mut Raised<Death>) {
    let (victim, Some(by)) = (death.victim, death.by) else { return };
    let position = world.get::<Transform>(victim).map(|place| place.position).unwrap_or_default();
    tell(world, by, |recent| recent.kill = Some((victim, position)));
    announce_about(world, victim, EventType::Destruction, by);
}

/// An NPC deals with a player whom its `SetInteractable` has marked, unless it is busy.
pub(crate) fn on_used(world: &mut World, used: &mut Raised<NpcUsed>) {
    let (user, is_visitor) = (used.user, actor::is_visitor(world, used.user));
    let Some(mut mind) = world.get_mut::<Mind>(used.npc) else { return };
    let is_marked =
        mind.memory.extras.as_ref().is_some_and(|extras| extras.interactable_for.iter().any(|(own, _)| *own == user));
    if is_visitor || !is_marked || mind.is_busy() {
        return;
    }
    match used.context.clone() {
        Some(context) => mind.memory.recent().contexts.push((user, context)),
        None if mind.memory.extras().used_by.contains(&user) => {}
        None => mind.memory.extras().used_by.push(user),
    }
    mind.wake();
    used.is_accepted = true;
    announce_about(world, used.npc, EventType::Interaction, user);
}

pub(crate) fn on_block_hit(world: &mut World, hit: &mut Raised<DamageBlock>) {
    announce_block(world, (hit.pos, hit.block.id), EventType::Damage, Some(hit.by));
}

pub(crate) fn on_block_broken(world: &mut World, broken: &mut Raised<BreakBlock>) {
    announce_block(world, (broken.pos, broken.block.id), EventType::Destruction, broken.by);
}

pub(crate) fn on_block_used(world: &mut World, used: &mut Raised<InteractBlock>) {
    announce_block(world, (used.pos, used.block.id), EventType::Interaction, Some(used.by));
}

fn announce_block(world: &mut World, (pos, block): (BlockPos, BlockId), event: EventType, causer: Option<Entity>) {
    if let Some(causer) = causer {
        announce(world, (Subject::Block(block), pos.center()), event, causer);
    }
}

fn announce_about(world: &mut World, subject: Entity, event: EventType, causer: Entity) {
    if let Some(&Transform { position, .. }) = world.get(subject) {
        announce(world, (Subject::Creature(subject), position), event, causer);
    }
}

/// Puts an event into the mailbox of each NPC in range that listens for it.
fn announce(world: &mut World, (subject, position): (Subject, DVec3), event: EventType, causer: Entity) {
    let (range, index) = (world.resource::<ListeningRange>().0, world.resource::<SharedSpatialIndex>().0.clone());
    let Some(is_by_player) = index.get(causer).map(|causer| causer.role.is_none()) else { return };
    index.for_npcs_within(position, range, |npc| {
        let Some(role) =
            world.get::<Mind>(npc.entity).map(Mind::role).filter(|role| !role.tree().listeners.is_empty()).cloned()
        else {
            return;
        };
        let distance = npc.position.distance(position);
        for (listener, own) in role.tree().listeners.iter().enumerate() {
            let is_of_interest = match (&own.source, subject) {
                (EventSource::Blocks(set), Subject::Block(block)) => set.contains(block),
                (EventSource::Entities { group, flock_only }, Subject::Creature(other)) => {
                    other != npc.entity
                        && group.has(role_index(world, other), role.index)
                        && (!flock_only || flock::are_mates(world, npc.entity, other))
                }
                _ => false,
            };
            if !is_of_interest || own.event != event || distance > own.range || causer == npc.entity {
                continue;
            }
            let Some(mut mind) = world.get_mut::<Mind>(npc.entity) else { return };
            let heard = HeardEvent { listener, causer, is_by_player, position, expires_at: mind.now() + EVENT_SECONDS };
            let (now, events) = (mind.now(), &mut mind.memory.extras().events);
            match events.iter_mut().find(|earlier| earlier.listener == listener && earlier.is_by_player == is_by_player)
            {
                Some(earlier) if earlier.expires_at >= now && earlier.position.distance(npc.position) < distance => {}
                Some(earlier) => *earlier = heard,
                None => events.push(heard),
            }
            mind.wake();
        }
    });
}
