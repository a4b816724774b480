//! Players' stats: where they start, their highest values, and how they regenerate.

use bevy_ecs::prelude::*;
use hylith_content::{Content, Modifiers, RegenerationCondition, StatType};
use hylith_ecs::{Delta, Raised};
use hylith_items::{Inventory, Section};
use hylith_physics::BlockView;
use hylith_play::Player;
use hylith_protocol::packets::{ComparisonOperator, GameMode};
use hylith_replication::Motion;
use hylith_server::{ContentReloaded, Server};
use hylith_world::{Chunks, Transform, WorldSettings};

use crate::protection::effects_of;
use crate::stats::{self, HEALTH};
use crate::{Dead, Effects, Health, Living, Stat, Stats, hazards, kill};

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
    let modifiers = modifiers_of(&content, player.get(), player.get());
    for (_, stat) in content.stats() {
        let max = highest_value(stat, &modifiers);
        let value = value(player.as_readonly(), stat, max);
        stats::set(&mut player, stat, value, max);
    }
    player.insert_if_new((DEFAULT_HEALTH, Stats::default()));
}

/// What a player's armour, held items and effects do to the highest values of their stats.
fn modifiers_of<'a>(
    content: &'a Content,
    inventory: Option<&Inventory>,
    effects: Option<&Effects>,
) -> Vec<&'a Modifiers> {
    let mut all = Vec::new();
    if let Some(inventory) = inventory {
        let worn = inventory[Section::Armor].iter().filter_map(|(_, stack)| content.item(&stack.id)?.armor.as_ref());
        all.extend(worn.map(|armor| &armor.stat_modifiers));
        let off_hand = inventory.active_slot(Section::Utility).and_then(|slot| inventory[Section::Utility].get(slot));
        all.extend(inventory.held().and_then(|stack| content.item(&stack.id)).map(|item| &item.weapon_stats.modifiers));
        all.extend(off_hand.and_then(|stack| content.item(&stack.id)).map(|item| &item.utility_stats.modifiers));
    }
    all.extend(effects_of(effects, content).map(|effect| &effect.stat_modifiers));
    all.retain(|modifiers| !modifiers.is_empty());
    all
}

/// The flat amounts are added first, and then each factor is applied.
fn highest_value(stat: &StatType, modifiers: &[&Modifiers]) -> f32 {
    let (mut sum, mut factor) = (stat.max, 1.0);
    for modifier in modifiers.iter().flat_map(|modifiers| modifiers.of(&stat.name)) {
        if modifier.is_multiplicative {
            factor *= modifier.amount;
        } else {
            sum += modifier.amount;
        }
    }
    (sum * factor).max(stat.min).min(f32::MAX)
}

/// A value after its maximum has changed. If it has fallen, as when armour is taken off, the value ends up no further
/// above the new maximum than it was above the old one.
fn after_new_max(value: f32, old_max: f32, max: f32) -> f32 {
    if max < old_max { value.min(max + (value - old_max).max(0.0)) } else { value }
}

/// Whether `value` stands to `other` as the operator says.
pub fn compare(value: f32, operator: ComparisonOperator, other: f32) -> bool {
    match operator {
        ComparisonOperator::LessThan => value < other,
        ComparisonOperator::LessOrEqual => value <= other,
        ComparisonOperator::GreaterThan => value > other,
        ComparisonOperator::GreaterOrEqual => value >= other,
        ComparisonOperator::Equal => value == other,
        ComparisonOperator::NotEqual => value != other,
    }
}

/// What a player held and did when their stats last regenerated.
#[derive(Component, Default)]
pub(crate) struct Previous {
    /// The id of the item in the main hand, which is empty for none. It is not known at first.
    held: Option<String>,
    was_sprinting: bool,
}

impl Previous {
    /// Clears the stats of a weapon that is taken up or put away, and delays stamina after a sprint.
    fn catch_up(
        &mut self,
        content: &Content,
        settings: &WorldSettings,
        inventory: &Inventory,
        motion: &Motion,
        stats: &mut Mut<'_, Stats>,
    ) {
        let mut lower_to = |name: &str, value: Option<f32>| {
            if let (Some(id), Some(&Stat { value: now, max, .. })) = (content.stat_id(name), stats.get(name)) {
                stats.set(name, value.unwrap_or(content.stat(id).min).min(now), max);
            }
        };
        let held = inventory.held().map_or("", |stack| &stack.id);
        if self.held.as_deref() != Some(held)
            && let Some(before) = self.held.replace(held.to_owned())
        {
            let items = [&before, held].into_iter().filter_map(|id| content.item(id));
            for stat in items.flat_map(|item| &item.weapon_stats.cleared) {
                lower_to(stat, None);
            }
        }
        if std::mem::replace(&mut self.was_sprinting, motion.0.sprinting)
            && !motion.0.sprinting
            && let Some((stat, value)) = &content.gameplay(&settings.gameplay).survival.sprint_regen_delay
        {
            lower_to(stat, Some(*value));
        }
    }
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
    fn meets(
        &self,
        condition: &RegenerationCondition,
        blocks: &BlockView<'_>,
        stat_value: &dyn Fn(&str) -> Option<f32>,
    ) -> Option<bool> {
        let is_creative = self.player.game_mode() == GameMode::Creative;
        let holds = match condition.id.as_str() {
            "Alive" | "IsPlayer" => true,
            // Only NPCs have this switch.
            "RegenHealth" => false,
            "Wielding" => self.living.guard.is_some(),
            "Charging" => self.living.is_charging,
            "Stat" => {
                let (stat, amount, operator) = condition.comparison.as_ref()?;
                compare(stat_value(stat)?, *operator, *amount)
            }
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

type Regenerating = (
    Entity,
    Situation,
    &'static Inventory,
    Option<&'static Effects>,
    &'static mut Health,
    &'static mut Stats,
    &'static mut Previous,
);

pub(crate) fn regenerate(
    mut players: Query<Regenerating, Without<Dead>>,
    (chunks, settings, delta): (Res<Chunks>, Res<WorldSettings>, Res<Delta>),
    mut clock: Local<f64>,
    mut commands: Commands,
) {
    let (content, before) = (chunks.content(), *clock);
    *clock += delta.0.as_secs_f64();
    let blocks = BlockView::loaded(&chunks, &content);
    // How many times a rule with this interval has come due since the last run.
    let times_due =
        |interval: f32| ((*clock / f64::from(interval)).floor() - (before / f64::from(interval)).floor()) as f32;
    for (entity, situation, inventory, effects, mut health, mut own_stats, mut previous) in &mut players {
        if !situation.player.is_playing() {
            continue;
        }
        previous.catch_up(&content, &settings, inventory, situation.motion, &mut own_stats);
        let modifiers = modifiers_of(&content, Some(inventory), effects);
        for (_, stat) in content.stats() {
            let stat_value = |name: &str| {
                content.stat_id(name).map(|id| stats::value_and_max(&health, Some(&own_stats), content.stat(id)).0)
            };
            let (value, old_max) = stats::value_and_max(&health, Some(&own_stats), stat);
            let (max, mut gain) = (highest_value(stat, &modifiers), 0.0);
            // Most stats are full most of the time, and then no rule that adds can change them.
            let stays_full = value == max && stat.regeneration.iter().all(|rule| rule.amount >= 0.0);
            if stays_full && max == old_max && value > 0.0 {
                continue;
            }
            for rule in &stat.regeneration {
                // A condition that is not known goes the player's way.
                let is_met = |condition| situation.meets(condition, &blocks, &stat_value).unwrap_or(rule.amount > 0.0);
                let times = times_due(rule.interval);
                if times > 0.0 && rule.conditions.iter().all(is_met) {
                    let change = times * rule.amount * if rule.is_share { max - stat.min } else { 1.0 };
                    gain += if rule.stops_at_zero { change.max(-(value + gain).max(0.0)) } else { change };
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
