//! Health and the other stats of any entity: their values, their stored form, and what clients are sent.
//!
//! Hylith knows a stat's limits only in part: the game's plugins change them too, and the pack
//! that defines a piece of armour may be missing. So a value beyond the known limits is never clamped. It stays until it
//! is used up, and only cannot move further out.

use bevy_ecs::prelude::*;
use bson::{Document, doc};
use hylith_content::{Attack, StatId, StatType};
use hylith_ecs::Codec;
use hylith_protocol::packets::*;
use hylith_replication::SyncContext;
use hylith_world::Chunks;

use crate::{Living, hurt};

/// The id of the stat that [`Health`] stands for.
pub(crate) const HEALTH: &str = "Health";
/// The version of the game's component `EntityStats`.
const STORED_VERSION: i32 = 5;

/// An entity's stat `Health`. It is saved and synced.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Health {
    /// What is left.
    pub value: f32,
    /// The most that it can have.
    pub max: f32,
}

/// An entity's stats other than its [`Health`]. One that is not listed has its asset's initial value. They are saved
/// and synced.
#[derive(Component, Clone, Debug, Default, PartialEq)]
pub struct Stats(Vec<Stat>);

/// One of an entity's [`Stats`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stat {
    /// The id of the stat's asset.
    pub name: String,
    /// What the entity has.
    pub value: f32,
    /// The most that it can have.
    pub max: f32,
}

impl Stats {
    /// A stat, by its id in any letter case.
    pub fn get(&self, name: &str) -> Option<&Stat> {
        self.0.iter().find(|stat| is_same_name(&stat.name, name))
    }

    /// Sets a stat's value and its highest value.
    pub fn set(&mut self, name: &str, value: f32, max: f32) {
        match self.0.iter_mut().find(|stat| is_same_name(&stat.name, name)) {
            Some(stat) => (stat.value, stat.max) = (value, max),
            None => self.0.push(Stat { name: name.into(), value, max }),
        }
    }

    /// All that are listed.
    pub fn iter(&self) -> impl Iterator<Item = &Stat> {
        self.0.iter()
    }
}

fn is_same_name(own: &str, other: &str) -> bool {
    // The spelling is nearly always the same, and that is far quicker to test.
    own.len() == other.len() && (own == other || own.eq_ignore_ascii_case(other))
}

/// Adds to a stat of a living entity, in points or in percent of its range. Health is lost as damage, with the cause
/// `Effect`, so that whatever protects from damage protects from this.
pub fn change_stat(world: &mut World, entity: Entity, stat: &StatType, amount: f32, is_percent: bool) {
    let Some(&health) = world.get::<Health>(entity).filter(|health| health.value > 0.0) else { return };
    let (value, max) = value_and_max(&health, world.get(entity), stat);
    let amount = if is_percent { amount / 100.0 * (max - stat.min) } else { amount };
    let new = add_within_limits(value, amount, stat.min, max);
    if stat.name == HEALTH && amount < 0.0 {
        hurt(world, entity, &Attack::new("Effect", -amount), None);
    } else if new != value {
        set(&mut world.entity_mut(entity), stat, new, max);
    }
}

/// A living entity's value of a stat, and its maximum.
pub fn stat_of(world: &World, entity: Entity, stat: &StatType) -> Option<(f32, f32)> {
    Some(value_and_max(world.get(entity)?, world.get(entity), stat))
}

/// Notes that a player's client has made this tick's change of a stat itself, so that it does not apply it again.
pub fn mark_predicted(world: &mut World, player: Entity, stat: StatId) {
    if let Some(mut living) = world.get_mut::<Living>(player) {
        living.predicted_stats |= 1_u64.checked_shl(stat.0).unwrap_or(0);
    }
}

/// As [`stat_of`], from an entity's components. A stat that it has no entry for is as its asset says.
pub fn value_and_max(health: &Health, stats: Option<&Stats>, stat: &StatType) -> (f32, f32) {
    if stat.name == HEALTH {
        return (health.value, health.max);
    }
    match stats.and_then(|stats| stats.get(&stat.name)) {
        Some(own) => (own.value, own.max),
        None => (stat.initial_value, stat.max),
    }
}

pub(crate) fn set(entity: &mut EntityWorldMut<'_>, stat: &StatType, value: f32, max: f32) {
    if stat.name == HEALTH {
        entity.insert(Health { value, max });
    } else {
        entity.entry::<Stats>().or_default().get_mut().set(&stat.name, value, max);
    }
}

/// A value after `amount` is added. It stops at the limit that it moves towards, or stays put if it is beyond that.
pub(crate) fn add_within_limits(value: f32, amount: f32, min: f32, max: f32) -> f32 {
    (value + amount).max(min.min(value)).min(max.max(value))
}

/// The game stores each stat's value beside its modifiers, which are carried along. It stores no limits, so whoever
/// brings an entity to life sets those.
pub(crate) fn codec() -> Codec {
    let encode = |entity: EntityRef<'_>, _| {
        let health = entity.get::<Health>().map(|health| (HEALTH, health.value));
        let others = entity.get::<Stats>().into_iter().flat_map(Stats::iter).map(|stat| (&*stat.name, stat.value));
        let stats: Document = health
            .into_iter()
            .chain(others)
            .map(|(id, value)| (id.into(), doc! {"Id": id, "Value": value}.into()))
            .collect();
        let has_stats = entity.contains::<Health>() || entity.contains::<Stats>();
        Ok(has_stats.then(|| doc! {"Version": STORED_VERSION, "Stats": stats}))
    };
    let codec = Codec::custom::<Health>("EntityStats", encode, |document, entity| {
        let content = entity.world().resource::<Chunks>().content();
        let mut others = Stats::default();
        for (id, stat) in document.get_document("Stats").into_iter().flatten() {
            let stored = stat.as_document().and_then(|stat| stat.get("Value")).cloned();
            let value = stored.and_then(|value| bson::deserialize_from_bson::<f32>(value).ok());
            match value.filter(|value| value.is_finite()) {
                Some(value) if id == HEALTH => _ = entity.insert(Health { value, max: value }),
                Some(value) => {
                    others.set(id, value, content.stat_id(id).map_or(value, |known| content.stat(known).max))
                }
                None => {}
            }
        }
        // Most NPCs have only their health. Without either component, the stored one would count as not understood.
        if !others.0.is_empty() || !entity.contains::<Health>() {
            entity.insert(others);
        }
        Ok(())
    });
    codec.also_when_changed::<Stats>()
}

/// Other clients than an entity's own see only the stats that are shared.
pub(crate) fn update_for_clients(context: &SyncContext<'_>) -> Option<ComponentUpdate> {
    let (health, stats) = (context.entity.get::<Health>()?, context.entity.get::<Stats>());
    let predicted = context.entity.get::<Living>().map_or(0, |living| living.predicted_stats);
    let mut entity_stat_updates = Vec::new();
    for (id, stat) in context.content.stats().filter(|(_, stat)| context.is_own || stat.shared) {
        let (value, max) = value_and_max(health, stats, stat);
        let predictable = context.is_own && predicted.checked_shr(id.0).is_some_and(|bits| bits & 1 == 1);
        let mut update = EntityStatUpdate { op: EntityStatOp::Init, value, predictable, ..Default::default() };
        if stat.name == HEALTH || stats.is_some_and(|stats| stats.get(&stat.name).is_some()) {
            // A client takes the maximum from the asset, so it is told the difference.
            let (target, calculation_type) = (ModifierTarget::Max, CalculationType::Additive);
            update.modifiers =
                Some(vec![("Max".into(), Modifier { target, calculation_type, amount: max - stat.max })]);
        }
        entity_stat_updates.push((id.0 as i32, vec![update]));
    }
    Some(EntityStatsUpdate { entity_stat_updates }.into())
}
