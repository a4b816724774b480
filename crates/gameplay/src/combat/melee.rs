//! Players and NPCs that hit each other.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::Attack;
use hylith_ecs::{Delta, Raised};
use hylith_npc::{Body, Leaving, Mind, NpcDeath, Pace, Scripted};
use hylith_play::{Health, Player};
use hylith_protocol::packets::{AnimationSlot, GameMode};
use hylith_server::Server;
use hylith_world::{BoundingBox, Chunks, Entities, Transform, WorldSettings};
use rustc_hash::FxHashMap;

use super::damage::animate;
use crate::blocks::{is_wall, points_between};
use crate::items::dropped;
use crate::{Inventory, actor, hurt, visitor};

/// How far a player hits, from the eye to the victim's box: a sword's 2.75 blocks, and 2 for lag.
const REACH: f64 = 4.75;
/// The damage of a hand or of an item that states none, and of such an NPC.
const FIST: f32 = 2.0;
const CLAW: f32 = 5.0;
/// The share of its damage that a worn-out weapon does.
const BROKEN_WEAPON: f32 = 0.25;
/// How far beyond its own box an NPC hits, unless its role says.
const NPC_REACH: f64 = 1.5;
/// The seconds that an NPC takes before its first hit, and from one to the next.
const WIND_UP: f64 = 0.5;
const NPC_COOLDOWN: f64 = 1.5;
/// How far a peaceful NPC runs when it is hit.
const FLIGHT: f64 = 10.0;

/// A player's hit on the entity that their client names.
pub(crate) fn attack(world: &mut World, player: Entity, network_id: i32) -> Option<()> {
    let content = world.resource::<Server>().content();
    let victim = world.resource::<Entities>().by_network_id(network_id).filter(|&victim| victim != player)?;
    // A visitor may only defend themselves against NPCs. Among players, the world's `IsPvpEnabled` decides.
    let is_attacker =
        world.get::<Mind>(victim).is_some_and(|mind| mind.quarry() == Some(player) && mind.state() == "Chase");
    if world.get::<Player>(victim).is_none() && !is_attacker && visitor::is_visitor(world, player) {
        return None;
    }
    let (eye, feet) = (actor::eye(world, player)?, world.get::<Transform>(victim)?.position);
    let own_box = world.get::<BoundingBox>(victim).map(|bounds| (feet + bounds.min, feet + bounds.max));
    let (min, max) = own_box.unwrap_or_else(|| actor::box_at(&content, feet));
    let nearest = eye.max(min).min(max);
    let is_seen = [nearest, min.midpoint(max)].into_iter().any(|point| is_in_sight(world.resource(), eye, point));
    (eye.distance(nearest) <= REACH && is_seen).then_some(())?;

    let held = world.get::<Inventory>(player)?.held();
    let item = held.and_then(|stack| content.item(&stack.id));
    let mut attack = item.and_then(|item| item.attack.clone()).unwrap_or_else(|| Attack::new("Physical", FIST));
    if held.is_some_and(|stack| stack.is_broken()) {
        attack.damage.iter_mut().for_each(|(_, amount)| *amount *= BROKEN_WEAPON);
    }
    (hurt(world, victim, &attack, Some(player)) > 0.0).then_some(())?;
    provoke(world, victim, player, feet - eye);
    let wear = item.filter(|_| !actor::is_creative(world, player))?.wear;
    world.get_mut::<Inventory>(player)?.held_mut().map(|stack| stack.wear(wear))
}

/// A hostile NPC turns on whoever hits it, and any other runs.
fn provoke(world: &mut World, npc: Entity, by: Entity, away: DVec3) -> Option<()> {
    let is_free = |npc: &EntityWorldMut<'_>| !npc.contains::<Scripted>() && !npc.contains::<Leaving>();
    let mut npc = world.get_entity_mut(npc).ok().filter(is_free)?;
    let (mut mind, mut body, place) = npc.get_components_mut::<(&mut Mind, &mut Body, &Transform)>().ok()?;
    if mind.role().temper.is_hostile {
        mind.set_target("LockedTarget", Some(by));
        mind.set_state("Chase", None);
    } else {
        body.go_to(place.position + away.with_y(0.0).normalize_or_zero() * FLIGHT, Pace::Run);
    }
    Some(())
}

type Hunter = (Entity, &'static mut Mind, &'static Transform, &'static BoundingBox);

/// Has each chasing NPC that stays within reach of its quarry hit it.
pub(crate) fn strike(
    mut npcs: Query<Hunter, (Without<Leaving>, Without<Scripted>)>,
    victims: Query<(&Transform, &Health, Option<&Player>)>,
    (chunks, settings, delta): (Res<Chunks>, Res<WorldSettings>, Res<Delta>),
    mut waits: Local<FxHashMap<Entity, f64>>,
    mut commands: Commands,
) {
    let before = std::mem::take(&mut *waits);
    for (npc, mut mind, own, bounds) in npcs.iter_mut().filter(|_| !settings.switches.is_all_npc_frozen) {
        let Some(victim) = mind.quarry().filter(|_| mind.state() == "Chase") else { continue };
        let Ok((other, health, player)) = victims.get(victim) else { continue };
        if health.value <= 0.0 || player.is_some_and(|player| player.game_mode() != GameMode::Adventure) {
            mind.forget(victim);
            continue;
        }
        let reach = mind.role().attack_distance.unwrap_or(0.0).max(NPC_REACH + bounds.max.x);
        let is_near = own.position.distance(other.position) <= reach
            && is_in_sight(&chunks, own.position + DVec3::Y * bounds.max.y / 2.0, other.position + DVec3::Y);
        let mut wait = before.get(&npc).map_or(WIND_UP, |wait| wait - delta.0.as_secs_f64());
        if is_near && wait <= 0.0 {
            wait = NPC_COOLDOWN;
            let attack = mind.role().attack.clone().unwrap_or_else(|| Attack::new("Physical", CLAW));
            commands.queue(move |world: &mut World| {
                animate(world, npc, AnimationSlot::Action, Some("Attack"));
                hurt(world, victim, &attack, Some(npc));
            });
        }
        waits.extend((is_near || wait > WIND_UP).then_some((npc, wait)));
    }
}

/// Only a kill gives loot, so that lava fills no cave with items.
pub(crate) fn loot(world: &mut World, death: &mut Raised<NpcDeath>) {
    let list = world.get::<Mind>(death.npc).and_then(|mind| mind.role().drops.clone()).filter(|_| death.by.is_some());
    if let Some((list, &Transform { position, .. })) = list.zip(world.get(death.npc)) {
        let stacks = dropped::roll(world, &world.resource::<Server>().content(), &list);
        dropped::scatter(world, &stacks, position + DVec3::Y);
    }
}

fn is_in_sight(chunks: &Chunks, from: DVec3, to: DVec3) -> bool {
    let content = chunks.content();
    !points_between(from, to).any(|point| is_wall(chunks, &content, point))
}
