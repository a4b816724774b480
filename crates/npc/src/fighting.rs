//! NPCs that hit, are hit, and leave loot.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_combat::{Attack, Damage, Damaged, Health, hurt};
use hylith_ecs::{Delta, Raised};
use hylith_items::{roll_loot, scatter};
use hylith_physics::{BlockView, BoundingBox};
use hylith_play::{Player, actor};
use hylith_protocol::packets::{AnimationSlot, GameMode};
use hylith_replication::play_animation;
use hylith_server::Server;
use hylith_world::{Chunks, Transform, WorldSettings};
use rustc_hash::FxHashMap;

use crate::{Body, Leaving, Mind, NpcDeath, Pace, Scripted};

/// The damage of an NPC whose role states none.
const DEFAULT_DAMAGE: f32 = 5.0;
/// How far beyond its own box an NPC hits, unless its role gives it a longer reach.
const MIN_REACH: f64 = 1.5;
/// The seconds that an NPC takes before its first hit.
const WIND_UP_SECONDS: f64 = 0.5;
/// The seconds from one hit to the next.
const COOLDOWN_SECONDS: f64 = 1.5;
/// How many blocks a peaceful NPC runs when it is hit.
const FLEE_DISTANCE: f64 = 10.0;

type Attacker = (Entity, &'static mut Mind, &'static Transform, &'static BoundingBox);

/// Has each chasing NPC that stays within reach of its target hit it. `waits` has the seconds until each may.
pub(crate) fn attack(
    mut npcs: Query<Attacker, (Without<Leaving>, Without<Scripted>)>,
    victims: Query<(&Transform, &Health, Option<&Player>)>,
    (chunks, settings, delta): (Res<Chunks>, Res<WorldSettings>, Res<Delta>),
    mut waits: Local<FxHashMap<Entity, f64>>,
    mut commands: Commands,
) {
    let (content, before) = (chunks.content(), std::mem::take(&mut *waits));
    if settings.switches.is_all_npc_frozen {
        return;
    }
    let blocks = BlockView::loaded(&chunks, &content);
    for (npc, mut mind, own, bounds) in &mut npcs {
        let Some(victim) = mind.chase_target() else { continue };
        let Ok((other, health, player)) = victims.get(victim) else { continue };
        if health.value <= 0.0 || player.is_some_and(|player| player.game_mode() != GameMode::Adventure) {
            mind.forget(victim);
            continue;
        }
        let reach = mind.role().attack_distance.unwrap_or(0.0).max(MIN_REACH + bounds.max.x);
        let is_near = own.position.distance(other.position) <= reach
            && blocks.has_line_of_sight(own.position + DVec3::Y * bounds.max.y / 2.0, other.position + DVec3::Y);
        let mut wait = before.get(&npc).map_or(WIND_UP_SECONDS, |wait| wait - delta.0.as_secs_f64());
        if is_near && wait <= 0.0 {
            wait = COOLDOWN_SECONDS;
            let attack = mind.role().attack.clone().unwrap_or_else(|| Attack::new("Physical", DEFAULT_DAMAGE));
            commands.queue(move |world: &mut World| {
                play_animation(world, npc, AnimationSlot::Action, Some("Attack"));
                hurt(world, victim, &attack, Some(npc));
            });
        }
        // One whose target has got away winds up anew, but a cooldown still runs out first.
        if is_near || wait > WIND_UP_SECONDS {
            waits.insert(npc, wait);
        }
    }
}

/// A visitor may only defend themselves: they hurt an NPC only while it chases them.
pub(crate) fn protect_from_visitors(world: &mut World, damage: &mut Raised<Damage>) {
    if let (Some(by), Some(mind)) = (damage.by, world.get::<Mind>(damage.victim))
        && mind.chase_target() != Some(by)
        && actor::is_visitor(world, by)
    {
        damage.cancel();
    }
}

/// A hostile NPC turns on a player who hits it, and any other runs.
pub(crate) fn react(world: &mut World, hit: &mut Raised<Damaged>) {
    let Some(by) = hit.by else { return };
    let (Some(_), Some(&Transform { position: threat, .. })) = (world.get::<Player>(by), world.get(by)) else { return };
    let Ok(mut npc) = world.get_entity_mut(hit.victim) else { return };
    if npc.contains::<Scripted>() || npc.contains::<Leaving>() {
        return;
    }
    let Ok((mut mind, mut body, &Transform { position, .. })) =
        npc.get_components_mut::<(&mut Mind, &mut Body, &Transform)>()
    else {
        return;
    };
    if mind.role().temper.is_hostile {
        mind.start_chase(by);
    } else {
        body.go_to(position + (position - threat).with_y(0.0).normalize_or_zero() * FLEE_DISTANCE, Pace::Run);
    }
}

/// Only a kill gives loot, so that lava fills no cave with items.
pub(crate) fn drop_loot(world: &mut World, death: &mut Raised<NpcDeath>) {
    if death.by.is_some()
        && let Some(list) = world.get::<Mind>(death.npc).and_then(|mind| mind.role().drops.clone())
        && let Some(&Transform { position, .. }) = world.get(death.npc)
    {
        let stacks = roll_loot(world, &world.resource::<Server>().content(), &list);
        scatter(world, &stacks, position + DVec3::Y);
    }
}
