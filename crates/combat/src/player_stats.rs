//! Players' stats: where they start, their highest values, and how they regenerate.

use bevy_ecs::prelude::*;
use hylith_content::{Content, RegenerationCondition, StatType};
use hylith_ecs::{Delta, Raised};
use hylith_items::{Inventory, Section};
use hylith_physics::BlockView;
use hylith_play::Player;
use hylith_protocol::packets::GameMode;
use hylith_replication::Motion;
use hylith_server::{ContentReloaded, Server};
use hylith_world::{Chunks, Transform};

use crate::stats::{self, HEALTH};
use crate::{Dead, Health, Living, Stats, hazards, kill};

/// A player's health where the packs have no such stat.
const DEFAULT_HEALTH: Health = Health { value: 100.0, max: 100.0 };

/// Gives a player each stat that the packs have, with its limit. The values that they have stay.
pub(crate) fn fill_in(world: &mut World, player: Entity) {
    set_all(world, player, |player, stat, _| {
        let own = if stat.name == HEALTH {
            player.get::<Health>().map(|health| health.value)
        } else {
            player.get::<Stats>().and_then(|stats| stats.get(&stat.name)).map(|own| own.value)
        };
        own.unwrap_or(stat.initial_value)
    });
}

/// Sets a player's stats as a respawn leaves them.
pub(crate) fn reset(world: &mut World, player: Entity) {
    world.entity_mut(player).insert(DEFAULT_HEALTH);
    set_all(
        world,
        player,
        |_, stat, max| if stat.resets_to_max || stat.name == HEALTH { max } else { stat.initial_value },
    );
}

/// Gives players the stats that a reload has added, and the limits that it has changed.
pub(crate) fn on_reload(world: &mut World, reload: &mut Raised<ContentReloaded>) {
    if reload.has_new_registries() {
        for player in world.query_filtered::<Entity, (With<Player>, With<Living>)>().iter(world).collect::<Vec<_>>() {
            fill_in(world, player);
        }
    }
}

/// Sets each stat that the packs have to what `value` gives for it and its maximum.
fn set_all(world: &mut World, player: Entity, value: impl Fn(EntityRef<'_>, &StatType, f32) -> f32) {
    let (content, mut player) = (world.resource::<Server>().content(), world.entity_mut(player));
    for (_, stat) in content.stats() {
        let max = max_with_armor(&content, stat, player.get());
        let value = value(player.as_readonly(), stat, max);
        stats::set(&mut player, stat, value, max);
    }
    player.insert_if_new((DEFAULT_HEALTH, Stats::default()));
}

fn max_with_armor(content: &Content, stat: &StatType, inventory: Option<&Inventory>) -> f32 {
    let worn = inventory.into_iter().flat_map(|inventory| inventory[Section::Armor].iter());
    let bonuses =
        worn.filter_map(|(_, stack)| content.item(&stack.id)?.armor.as_ref()).flat_map(|armor| &armor.stat_bonuses);
    let max = stat.max + bonuses.filter(|(name, _)| *name == stat.name).map(|(_, bonus)| bonus).sum::<f32>();
    max.clamp(stat.min, f32::MAX)
}

/// A value after its maximum has changed. If it has fallen, as when armour is taken off, the value ends up no further
/// above the new maximum than it was above the old one.
fn after_new_max(value: f32, old_max: f32, max: f32) -> f32 {
    if max < old_max { value.min(max + (value - old_max).max(0.0)) } else { value }
}

/// What the conditions of regeneration ask about.
#[derive(bevy_ecs::query::QueryData)]
pub(crate) struct Situation {
    player: &'static Player,
    living: &'static Living,
    motion: &'static Motion,
    transform: &'static Transform,
}

impl SituationItem<'_, '_> {
    /// Whether a condition holds, or `None` for a kind that Hylith does not know.
    fn meets(&self, condition: &RegenerationCondition, blocks: &BlockView<'_>) -> Option<bool> {
        let is_creative = self.player.game_mode() == GameMode::Creative;
        let holds = match condition.id.as_str() {
            "Alive" | "IsPlayer" => true,
            "Player" => condition.game_mode.as_deref().is_none_or(|mode| (mode == "Creative") == is_creative),
            "NoDamageTaken" | "OutOfCombat" => self.living.seconds_since_hurt >= condition.delay,
            "Sprinting" => self.motion.0.sprinting,
            "Gliding" => self.motion.0.gliding,
            "Suffocating" => !is_creative && hazards::lack_of_air(blocks, self.transform.position).is_some(),
            _ => return None,
        };
        Some(holds != condition.is_inverse)
    }
}

type Regenerating = (Entity, Situation, &'static Inventory, &'static mut Health, &'static mut Stats);

pub(crate) fn regenerate(
    mut players: Query<Regenerating, Without<Dead>>,
    (chunks, delta): (Res<Chunks>, Res<Delta>),
    mut clock: Local<f64>,
    mut commands: Commands,
) {
    let (content, before) = (chunks.content(), *clock);
    *clock += delta.0.as_secs_f64();
    let blocks = BlockView::loaded(&chunks, &content);
    // How many times a rule with this interval has come due since the last run.
    let times_due =
        |interval: f32| ((*clock / f64::from(interval)).floor() - (before / f64::from(interval)).floor()) as f32;
    for (entity, situation, inventory, mut health, mut own_stats) in &mut players {
        if !situation.player.is_playing() {
            continue;
        }
        for (_, stat) in content.stats() {
            let (value, old_max) = stats::value_and_max(&health, Some(&own_stats), stat);
            let (max, mut gain) = (max_with_armor(&content, stat, Some(inventory)), 0.0);
            for rule in &stat.regeneration {
                // A condition that is not known goes the player's way.
                let is_met = |condition| situation.meets(condition, &blocks).unwrap_or(rule.amount > 0.0);
                let times = times_due(rule.interval);
                if times > 0.0 && rule.conditions.iter().all(is_met) {
                    gain += times * rule.amount * if rule.is_share { max - stat.min } else { 1.0 };
                }
            }
            let new = stats::add_within_limits(after_new_max(value, old_max, max), gain, stat.min, max);
            if stat.name == HEALTH && new <= 0.0 {
                commands.queue(move |world: &mut World| kill(world, entity, "Environment", None));
            } else if stat.name == HEALTH {
                health.set_if_neq(Health { value: new, max });
            } else if (new, max) != (value, old_max) {
                own_stats.set(&stat.name, new, max);
            }
        }
    }
}
