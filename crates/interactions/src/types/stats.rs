//! The types that test and change the user's stats.

use bevy_ecs::prelude::*;
use hylith_combat::{change_stat, mark_predicted, stat_of, worn_armor};
use hylith_content::{Action, StatId, StatsWithModifier};
use hylith_protocol::packets::{ChangeStatBehaviour, ChangeStatInteraction, StatsConditionInteraction, ValueType};

use crate::Step;

/// The index of the stat `Unknown`, which stands for one that no pack has.
const UNKNOWN_STAT: StatId = StatId(0);

pub(super) fn condition(world: &World, step: &Step<'_>, condition: &StatsConditionInteraction) -> bool {
    let test = (condition.value_type, condition.less_than, condition.lenient);
    condition.costs.iter().flatten().all(|&(stat, cost)| can_afford(world, step, StatId(stat as u32), cost, test))
}

pub(super) fn change(world: &mut World, step: &Step<'_>, change: &ChangeStatInteraction) -> bool {
    for &(stat, amount) in change.stat_modifiers.iter().flatten() {
        apply(world, step, StatId(stat as u32), amount, (change.value_type, change.change_stat_behaviour));
        if step.is_with_client {
            mark_predicted(world, step.context.user, StatId(stat as u32));
        }
    }
    true
}

pub(super) fn condition_with_modifier(world: &mut World, step: &mut Step<'_>) -> bool {
    let Action::WithModifier(keys) = &step.interaction.action else { return false };
    let test = (keys.value_type, keys.less_than, keys.lenient);
    modified_amounts(world, step, keys).into_iter().all(|(stat, cost)| can_afford(world, step, stat, cost, test))
}

pub(super) fn change_with_modifier(world: &mut World, step: &mut Step<'_>) -> bool {
    let Action::WithModifier(keys) = &step.interaction.action else { return false };
    for (stat, amount) in modified_amounts(world, step, keys) {
        apply(world, step, stat, amount, (keys.value_type, keys.behaviour));
    }
    true
}

/// Each amount after the modifiers that the user's armour has for it.
fn modified_amounts(world: &World, step: &Step<'_>, keys: &StatsWithModifier) -> Vec<(StatId, f32)> {
    let modify = |(name, amount): &(String, f32)| {
        let all = worn_armor(world, step.content, step.context.user).flat_map(|armor| &armor.interaction_modifiers);
        let sums = all.filter(|(id, _)| *id == keys.modifier_id).map(|(_, modifiers)| modifiers.sums(name));
        let (flat, fraction) = sums.fold((0.0, 0.0_f32), |total, own| (total.0 + own.0, total.1 + own.1));
        (step.content.stat_id(name).unwrap_or(UNKNOWN_STAT), (amount + flat) * (1.0 - fraction).max(0.0))
    };
    keys.amounts.iter().map(modify).collect()
}

fn can_afford(
    world: &World,
    step: &Step<'_>,
    id: StatId,
    cost: f32,
    (unit, less_than, lenient): (ValueType, bool, bool),
) -> bool {
    let stat = step.content.stat(id);
    let Some((value, max)) = stat_of(world, step.context.user, stat) else { return false };
    let value = match unit {
        ValueType::Absolute => value,
        ValueType::Percent if max > stat.min => 100.0 * ((value - stat.min) / (max - stat.min)),
        ValueType::Percent => 0.0,
    };
    if less_than { value < cost } else { value >= cost || lenient && value > 0.0 && stat.min < 0.0 }
}

fn apply(
    world: &mut World,
    step: &Step<'_>,
    id: StatId,
    amount: f32,
    (unit, behaviour): (ValueType, ChangeStatBehaviour),
) {
    if id == UNKNOWN_STAT {
        return;
    }
    let (stat, user) = (step.content.stat(id), step.context.user);
    let Some((value, max)) = stat_of(world, user, stat) else { return };
    let amount = if unit == ValueType::Percent { amount / 100.0 * (max - stat.min) } else { amount };
    let new = match behaviour {
        ChangeStatBehaviour::Add => value + amount,
        ChangeStatBehaviour::Set => amount,
        ChangeStatBehaviour::Min => value.min(amount),
        ChangeStatBehaviour::Max => value.max(amount),
    };
    change_stat(world, user, stat, new - value, false);
}
