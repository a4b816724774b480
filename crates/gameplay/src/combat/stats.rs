//! Players' stats: where they start, their highest values, and how they regenerate.
//!
//! Hylith knows a stat's limits only in part: the game also changes them by weapons, effects and plugins, and the pack
//! that defines a piece of armour may be missing. So a value beyond the known limits is never clamped. It stays until it
//! is used up, and only cannot move further out.

use bevy_ecs::prelude::*;
use hylith_content::{Attack, Content, RegenerationCondition, StatType};
use hylith_ecs::Delta;
use hylith_play::{Health, Motion, Player, Stats};
use hylith_protocol::packets::GameMode;
use hylith_server::Server;
use hylith_world::{Chunks, Transform};

use super::{death, hazards};
use crate::actor::Actor;
use crate::{Dead, Inventory, Section, hurt};

const HEALTH: &str = "Health";

/// Gives a player who enters the world their stored stats. One who left dead comes back as after a respawn.
pub(crate) fn load(world: &mut World, player: Entity) {
    set_all(world, player, |world, stat| {
        world.get::<Player>(player)?.document().stat(&stat.name).or(Some(stat.initial_value))
    });
    if world.get::<Health>(player).is_some_and(|health| health.value <= 0.0) {
        death::revive(world, player);
    }
}

pub(super) fn reset(world: &mut World, player: Entity) {
    set_all(world, player, |_, stat| (!stat.resets_to_max && stat.name != HEALTH).then_some(stat.initial_value));
}

/// Gives players the stats that a reload has added, and the limits that it has changed.
pub(crate) fn renew(world: &mut World, reload: &mut hylith_ecs::Raised<hylith_server::ContentReloaded>) {
    let mut players = world.query_filtered::<Entity, (With<Player>, With<Health>, With<Stats>)>();
    for player in players.iter(world).filter(|_| reload.has_new_registries()).collect::<Vec<_>>() {
        set_all(world, player, |world, stat| Some(get(world.get(player)?, world.get(player)?, stat).0));
    }
}

/// Sets each stat to a value, or else to its highest.
fn set_all(world: &mut World, player: Entity, value: impl Fn(&World, &StatType) -> Option<f32>) {
    let content = world.resource::<Server>().content();
    let (mut health, mut stats) = (Health { value: 100.0, max: 100.0 }, Stats::default());
    for (_, stat) in content.stats() {
        let max = highest(&content, stat, world.get(player));
        put(&mut health, &mut stats, stat, value(world, stat).unwrap_or(max), max);
    }
    world.entity_mut(player).insert((health, stats));
}

fn highest(content: &Content, stat: &StatType, inventory: Option<&Inventory>) -> f32 {
    let worn = inventory.into_iter().flat_map(|inventory| inventory[Section::Armor].iter());
    let bonuses =
        worn.filter_map(|(_, stack)| content.item(&stack.id)?.armor.as_ref()).flat_map(|armor| &armor.stat_bonuses);
    let max = stat.max + bonuses.filter(|(name, _)| *name == stat.name).map(|(_, bonus)| bonus).sum::<f32>();
    max.clamp(stat.min, f32::MAX)
}

fn put(health: &mut Health, stats: &mut Stats, stat: &StatType, value: f32, max: f32) {
    if stat.name == HEALTH { *health = Health { value, max } } else { stats.set(&stat.name, value, max) }
}

/// A value after `amount` is added. It stops at the limit that it moves towards, or stays put if it is beyond that.
fn add(value: f32, amount: f32, min: f32, max: f32) -> f32 {
    (value + amount).max(min.min(value)).min(max.max(value))
}

/// A value after its maximum has changed. If it has fallen, as when armour is taken off, the value ends up no further
/// above the new maximum than it was above the old one.
fn after_new_max(value: f32, old_max: f32, max: f32) -> f32 {
    if max < old_max { value.min(max + (value - old_max).max(0.0)) } else { value }
}

fn get(health: &Health, stats: &Stats, stat: &StatType) -> (f32, f32) {
    let other = || stats.get(&stat.name).map_or((stat.initial_value, stat.max), |own| (own.value, own.max));
    if stat.name == HEALTH { (health.value, health.max) } else { other() }
}

/// Adds to a stat of a player or an NPC, in points or in percent of its range. Only damage takes the last of health.
pub(super) fn change(world: &mut World, entity: Entity, stat: &StatType, amount: f32, is_percent: bool) {
    let Some(mut health) = world.get::<Health>(entity).copied().filter(|health| health.value > 0.0) else { return };
    let mut stats = world.get::<Stats>(entity).cloned().unwrap_or_default();
    let (value, max) = get(&health, &stats, stat);
    let amount = if is_percent { amount / 100.0 * (max - stat.min) } else { amount };
    if stat.name == HEALTH && amount < 0.0 {
        hurt(world, entity, &Attack::new("Effect", -amount), None);
        return;
    }
    put(&mut health, &mut stats, stat, add(value, amount, stat.min, max), max);
    world.get_mut::<Health>(entity).map(|mut own| own.set_if_neq(health));
    world.get_mut::<Stats>(entity).map(|mut own| own.set_if_neq(stats));
}

type Living = (
    (Entity, &'static Player, &'static Actor, &'static Motion, &'static Transform, &'static Inventory),
    (&'static mut Health, &'static mut Stats),
);

pub(crate) fn regenerate(
    mut players: Query<Living, Without<Dead>>,
    (chunks, delta): (Res<Chunks>, Res<Delta>),
    mut clock: Local<f64>,
    mut commands: Commands,
) {
    let (content, before) = (chunks.content(), *clock);
    *clock += delta.0.as_secs_f64();
    let beats =
        |interval: f32| ((*clock / f64::from(interval)).floor() - (before / f64::from(interval)).floor()) as f32;
    for ((entity, player, actor, motion, transform, inventory), (mut own_health, mut own_stats)) in &mut players {
        let is_met = |condition: &RegenerationCondition| {
            let holds = match condition.id.as_str() {
                "Alive" | "IsPlayer" => true,
                "Player" => condition
                    .game_mode
                    .as_deref()
                    .is_none_or(|mode| (mode == "Creative") == (player.game_mode() == GameMode::Creative)),
                "NoDamageTaken" | "OutOfCombat" => actor.since_hurt >= condition.delay,
                "Sprinting" => motion.0.sprinting,
                "Gliding" => motion.0.gliding,
                "Suffocating" => {
                    player.game_mode() == GameMode::Adventure
                        && hazards::lack_of_air(&chunks, &content, transform.position).is_some()
                }
                _ => return None,
            };
            Some(holds != condition.is_inverse)
        };
        for (_, stat) in content.stats().filter(|_| player.is_playing()) {
            let ((value, old_max), max) =
                (get(&own_health, &own_stats, stat), highest(&content, stat, Some(inventory)));
            // A condition that is not known goes the player's way.
            let rules = stat.regeneration.iter().filter(|rule| {
                beats(rule.interval) > 0.0 && rule.conditions.iter().all(|one| is_met(one).unwrap_or(rule.amount > 0.0))
            });
            let gain: f32 = rules
                .map(|rule| beats(rule.interval) * rule.amount * if rule.is_share { max - stat.min } else { 1.0 })
                .sum();
            let new = add(after_new_max(value, old_max, max), gain, stat.min, max);
            if stat.name == HEALTH && new <= 0.0 {
                commands.queue(move |world: &mut World| death::kill(world, entity, "Environment", None));
            } else if (new, max) != (value, old_max) {
                put(&mut own_health, &mut own_stats, stat, new, max);
            }
        }
    }
}
