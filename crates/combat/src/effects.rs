//! Effects: what they do while they last, their time, and what clients are sent.

use bevy_ecs::prelude::*;
use hylith_content::Overlap;
use hylith_ecs::Delta;
use hylith_protocol::packets::{ComponentUpdate, EffectOp, EntityEffectUpdate, EntityEffectsUpdate};
use hylith_replication::SyncContext;
use hylith_server::Server;
use hylith_world::Tick;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Living, Sheltered, change_stat, hurt};

/// How often one effect acts in one tick, however long that is.
const MAX_ACTS_PER_TICK: usize = 16;
/// An effect's last act falls on its end, whatever the rounding of the ticks up to it.
const ROUNDING: f32 = 1e-3;

/// The effects that an entity is under. They run out by themselves, are saved, and are synced if a pack has them.
#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Effects {
    /// One entry for each effect.
    #[serde(rename = "ActiveEntityEffects", default, skip_serializing_if = "Vec::is_empty")]
    pub active: Vec<ActiveEffect>,
}

/// One of an entity's [`Effects`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct ActiveEffect {
    /// The effect asset's id.
    #[serde(rename = "EntityEffectId")]
    pub id: String,
    /// The seconds left.
    #[serde(default)]
    pub remaining_duration: f32,
    /// Whether it lasts until it is removed.
    #[serde(default)]
    pub infinite: bool,
    #[serde(flatten)]
    unknown: bson::Document,
}

impl Effects {
    /// Starts an effect, or starts it anew. With no `seconds` it lasts until it is removed.
    pub fn add(&mut self, id: &str, seconds: Option<f32>) {
        self.remove(id);
        let (remaining_duration, infinite) = (seconds.unwrap_or(0.0), seconds.is_none());
        self.active.push(ActiveEffect { id: id.into(), remaining_duration, infinite, unknown: bson::Document::new() });
    }

    /// Ends an effect.
    pub fn remove(&mut self, id: &str) {
        self.active.retain(|effect| !effect.id.eq_ignore_ascii_case(id));
    }
}

/// Puts an entity under an effect, for `seconds` or else for the asset's own time, as its `OverlapBehavior` says. An
/// effect without an interval acts at once. It tells whether the packs have the effect.
pub fn apply_effect(world: &mut World, entity: Entity, name: &str, seconds: Option<f32>) -> bool {
    let content = world.resource::<Server>().content();
    let (Some((_, effect)), Ok(mut target)) = (content.effect(name), world.get_entity_mut(entity)) else {
        return false;
    };
    let seconds = match seconds {
        Some(seconds) if seconds.is_finite() => Some(seconds),
        _ if effect.infinite => None,
        _ => Some(effect.duration),
    };
    let mut effects = target.entry::<Effects>().or_default().into_mut();
    let running = effects.active.iter().find(|active| active.id.eq_ignore_ascii_case(name));
    let seconds = match (effect.overlap, running) {
        (Overlap::Ignore, Some(_)) => return true,
        (Overlap::Extend, Some(running)) if running.infinite => None,
        (Overlap::Extend, Some(running)) => seconds.map(|more| running.remaining_duration + more),
        _ => seconds,
    };
    effects.add(&effect.name, seconds);
    if effect.interval == 0.0 {
        act(world, entity, name);
    }
    true
}

type Exposed = (With<Living>, Without<Sheltered>);

/// Lets each effect that has an interval act when that has passed. `countdowns` has the seconds until each acts next,
/// by the entity and the effect's index.
pub(crate) fn apply(
    entities: Query<(Entity, &Effects), Exposed>,
    (server, delta): (Res<Server>, Res<Delta>),
    mut countdowns: Local<FxHashMap<(Entity, i32), f32>>,
    mut commands: Commands,
) {
    let (content, before) = (server.content(), std::mem::take(&mut *countdowns));
    for (entity, effects) in &entities {
        for active in &effects.active {
            let Some((index, effect)) = content.effect(&active.id).filter(|(_, effect)| effect.interval > 0.0) else {
                continue;
            };
            let seconds = if active.infinite { f32::MAX } else { active.remaining_duration }.min(delta.0.as_secs_f32());
            let mut countdown = before.get(&(entity, index)).unwrap_or(&effect.interval) - seconds;
            for _ in 0..MAX_ACTS_PER_TICK {
                if countdown < ROUNDING {
                    countdown += effect.interval;
                    let name = active.id.clone();
                    commands.queue(move |world: &mut World| act(world, entity, &name));
                }
            }
            countdowns.insert((entity, index), countdown.max(0.0));
        }
    }
}

/// An effect whose asset is missing keeps its time, since the pack may come back.
pub(crate) fn count_down(mut all: Query<&mut Effects>, (tick, server): (Res<Tick>, Res<Server>)) {
    let content = server.content();
    for mut effects in &mut all {
        let mut counts_as_change = false;
        effects.bypass_change_detection().active.retain_mut(|effect| {
            if effect.infinite || content.effect(&effect.id).is_none() {
                return true;
            }
            let before = effect.remaining_duration;
            effect.remaining_duration -= tick.elapsed.as_secs_f32();
            // Whole seconds are enough for saves and for new viewers.
            counts_as_change |= before.ceil() != effect.remaining_duration.ceil() || effect.remaining_duration <= 0.0;
            effect.remaining_duration > 0.0
        });
        if counts_as_change {
            effects.set_changed();
        }
    }
}

pub(crate) fn update_for_clients(effects: &Effects, context: &SyncContext<'_>) -> Option<ComponentUpdate> {
    let update = |active: &ActiveEffect| {
        let (id, effect) = context.content.effect(&active.id)?;
        Some(EntityEffectUpdate {
            r#type: EffectOp::Add,
            id,
            remaining_time: active.remaining_duration,
            infinite: active.infinite,
            debuff: effect.debuff,
            status_effect_icon: effect.icon.clone(),
        })
    };
    Some(EntityEffectsUpdate { entity_effect_updates: effects.active.iter().filter_map(update).collect() }.into())
}

fn act(world: &mut World, entity: Entity, name: &str) {
    let content = world.resource::<Server>().content();
    let Some((_, effect)) = content.effect(name) else { return };
    if let Some(attack) = &effect.damage {
        hurt(world, entity, attack, None);
    }
    for (stat, amount) in &effect.stat_changes {
        if let Some(stat) = content.stat_id(stat) {
            change_stat(world, entity, content.stat(stat), *amount, effect.changes_are_percent);
        }
    }
}
