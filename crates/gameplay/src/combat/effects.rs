//! What effects do while they last. Their time runs down in the world, and clients learn of them with the entity.

use bevy_ecs::prelude::*;
use hylith_content::Overlap;
use hylith_ecs::Delta;
use hylith_npc::Kept;
use hylith_play::Health;
use hylith_server::Server;
use hylith_world::Effects;
use rustc_hash::FxHashMap;

use super::stats;
use crate::hurt;

/// How often one effect acts in one tick, however long that is.
const MOST_BEATS: usize = 16;

/// Puts an entity under an effect, for `seconds` or else for the asset's own time, as its `OverlapBehavior` says. An
/// effect without an interval acts at once. It tells whether the packs have the effect.
pub fn apply_effect(world: &mut World, entity: Entity, name: &str, seconds: Option<f32>) -> bool {
    let content = world.resource::<Server>().content();
    let (Some((_, effect)), Ok(mut target)) = (content.effect(name), world.get_entity_mut(entity)) else {
        return false;
    };
    let mut effects = target.entry::<Effects>().or_default().into_mut();
    let seconds = seconds.filter(|seconds| seconds.is_finite()).or((!effect.infinite).then_some(effect.duration));
    let running = effects.active.iter().find(|active| active.id.eq_ignore_ascii_case(name));
    let left = running.map(|active| (!active.infinite).then_some(active.remaining_duration));
    match (effect.overlap, left) {
        (Overlap::Ignore, Some(_)) => return true,
        (Overlap::Extend, Some(left)) => effects.add(&effect.name, left.zip(seconds).map(|(left, more)| left + more)),
        _ => effects.add(&effect.name, seconds),
    }
    if effect.interval == 0.0 {
        act(world, entity, name);
    }
    true
}

type Mortal = (With<Health>, Without<Kept>);

pub(crate) fn run(
    all: Query<(Entity, &Effects), Mortal>,
    (server, delta): (Res<Server>, Res<Delta>),
    mut waits: Local<FxHashMap<(Entity, i32), f32>>,
    mut commands: Commands,
) {
    let (content, before) = (server.content(), std::mem::take(&mut *waits));
    for (entity, active) in all.iter().flat_map(|(entity, effects)| effects.active.iter().map(move |one| (entity, one)))
    {
        let Some((index, effect)) = content.effect(&active.id).filter(|(_, effect)| effect.interval > 0.0) else {
            continue;
        };
        let seconds = if active.infinite { f32::MAX } else { active.remaining_duration }.min(delta.0.as_secs_f32());
        let mut wait = before.get(&(entity, index)).unwrap_or(&effect.interval) - seconds;
        // The last beat falls on the effect's end, whatever the rounding.
        for _ in 0..MOST_BEATS {
            if wait < 1e-3 {
                wait += effect.interval;
                let name = active.id.clone();
                commands.queue(move |world: &mut World| act(world, entity, &name));
            }
        }
        waits.insert((entity, index), wait.max(0.0));
    }
}

fn act(world: &mut World, entity: Entity, name: &str) {
    let content = world.resource::<Server>().content();
    let Some((_, effect)) = content.effect(name) else { return };
    effect.damage.iter().for_each(|attack| _ = hurt(world, entity, attack, None));
    for (stat, amount) in effect.stat_changes.iter().filter_map(|(stat, amount)| Some((content.stat_id(stat)?, amount)))
    {
        stats::change(world, entity, content.stat(stat), *amount, effect.changes_are_percent);
    }
}
