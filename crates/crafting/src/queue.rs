//! What takes time at a bench while its window is open: a player's queue of units, or an upgrade.

use bevy_ecs::prelude::*;
use hylith_content::{Content, Ingredient, Recipe};
use hylith_items::give;
use hylith_play::{actor, feedback};
use hylith_protocol::packets::{BenchType, Notification, NotificationStyle};

use crate::escrow::{self, Escrow};
use crate::session::BenchSession;
use crate::{BenchBlock, knowledge, materials};

/// The most units in one queue.
const MAX_UNITS: i32 = 10_000;
/// The most units that one queue finishes in a tick.
const MAX_UNITS_PER_TICK: usize = 16;
/// Tick lengths are rounded, so a task that is this many seconds from its end has reached it.
const ROUNDING: f32 = 1e-3;

pub(crate) struct Task {
    pub(crate) kind: TaskKind,
    /// The seconds spent on the present unit, or on the upgrade.
    elapsed: f32,
    /// The seconds that this takes.
    duration: f32,
}

pub(crate) enum TaskKind {
    /// The present unit's inputs are in the player's [`Escrow`] once it is paid for.
    Craft { recipe: Box<Recipe>, units: i32, is_paid: bool },
    /// The materials are taken at the end.
    Upgrade { from_tier: i32, materials: Vec<Ingredient> },
}

impl Task {
    /// From 0 to 1, in twentieths, so that the window is not sent in every tick.
    pub(crate) fn progress(&self) -> f64 {
        (20.0 * f64::from(self.elapsed / self.duration.max(ROUNDING)).min(1.0)).floor() / 20.0
    }
}

/// Queues some units. A queue holds only one recipe.
pub(crate) fn add(world: &mut World, place: &mut BenchSession, wanted: &Recipe, count: i32) {
    match &mut place.task {
        _ if count <= 0 => return,
        Some(Task { kind: TaskKind::Craft { recipe, units, .. }, .. }) if recipe.name == wanted.name => {
            *units = units.saturating_add(count).min(MAX_UNITS);
        }
        Some(_) => return,
        None => {
            let kind =
                TaskKind::Craft { recipe: Box::new(wanted.clone()), units: count.min(MAX_UNITS), is_paid: false };
            let duration = place.placed.time_for(wanted.seconds, place.placed.tier(world));
            place.task = Some(Task { kind, elapsed: 0.0, duration });
        }
    }
    place.placed.show(world, "CraftCompleted");
    place.placed.play(world, &place.placed.asset.sounds.completed);
}

pub(crate) fn start_upgrade(world: &mut World, content: &Content, place: &mut BenchSession) {
    let from_tier = place.placed.tier(world);
    let Some((materials, duration)) = place.placed.asset.tier(from_tier).and_then(|tier| tier.upgrade.clone()) else {
        return;
    };
    let sources = place.pockets_and_chests(world, content);
    let is_upgrading = matches!(place.task, Some(Task { kind: TaskKind::Upgrade { .. }, .. }));
    if !is_upgrading && materials::has_all(world, content, place.player, &sources, &materials) {
        cancel(world, place);
        place.task = Some(Task { kind: TaskKind::Upgrade { from_tier, materials }, elapsed: 0.0, duration });
        place.placed.show(world, "BenchUpgrading");
        place.placed.play(world, &place.placed.asset.sounds.upgrade);
    }
}

/// Ends the task, and gives back the inputs of the present unit.
pub(crate) fn cancel(world: &mut World, place: &mut BenchSession) {
    escrow::refund(world, place.player);
    let was_busy = place.task.take().is_some();
    // Another block may stand there by now.
    if world.get_entity(place.placed.entity).is_ok() && (was_busy || place.placed.asset.kind != BenchType::Processing) {
        place.placed.rest(world);
    }
    if was_busy {
        place.placed.play(world, &place.placed.asset.sounds.failed);
    }
}

pub(crate) fn advance(world: &mut World, content: &Content, place: &mut BenchSession, seconds: f32) {
    let Some(mut task) = place.task.take() else { return };
    let before = task.progress();
    task.elapsed += seconds;
    let goes_on = match &task.kind {
        TaskKind::Craft { .. } => craft(world, content, place, &mut task),
        TaskKind::Upgrade { .. } if task.elapsed < task.duration - ROUNDING => true,
        TaskKind::Upgrade { from_tier, materials } => {
            finish_upgrade(world, content, place, *from_tier, materials);
            false
        }
    };
    place.is_stale |= !goes_on || task.progress() != before;
    if goes_on {
        place.task = Some(task);
    } else {
        place.placed.rest(world);
    }
}

/// Pays for units and finishes them as far as the time goes, and tells whether any are left.
fn craft(world: &mut World, content: &Content, place: &mut BenchSession, task: &mut Task) -> bool {
    let (TaskKind::Craft { recipe, units, is_paid }, player) = (&mut task.kind, place.player) else { return false };
    for _ in 0..MAX_UNITS_PER_TICK {
        if !*is_paid {
            let sources = place.sources(world, content);
            let Some(inputs) = materials::take(world, content, player, &sources, &recipe.inputs, 1) else {
                tell_missing(world, content, player, recipe);
                return false;
            };
            world.entity_mut(player).insert(Escrow(inputs));
            *is_paid = true;
        }
        if task.elapsed < task.duration - ROUNDING {
            break;
        }
        world.entity_mut(player).insert(Escrow::default());
        give(world, player, materials::products(content, &recipe.outputs, 1));
        if place.placed.asset.kind == BenchType::DiagramCrafting {
            knowledge::learn(world, player, &recipe.name);
        }
        (*units, *is_paid, task.elapsed, place.is_stale) = (*units - 1, false, task.elapsed - task.duration, true);
        if *units == 0 {
            return false;
        }
    }
    true
}

/// Nothing is taken if another player has upgraded the bench meanwhile.
fn finish_upgrade(
    world: &mut World,
    content: &Content,
    place: &mut BenchSession,
    from_tier: i32,
    materials: &[Ingredient],
) {
    let sources = place.pockets_and_chests(world, content);
    if world.get::<BenchBlock>(place.placed.entity).is_some_and(|bench| bench.tier == from_tier)
        && let Some(paid) = materials::take(world, content, place.player, &sources, materials, 1)
        && let Some(mut bench) = world.get_mut::<BenchBlock>(place.placed.entity)
    {
        bench.tier += 1;
        bench.upgrade_items.extend(paid);
        place.placed.play(world, &place.placed.asset.sounds.upgrade_completed);
    }
}

pub(crate) fn tell_missing(world: &World, content: &Content, player: Entity, recipe: &Recipe) {
    if let (Some(link), Some(item)) = (actor::link(world, player), content.item(&recipe.primary_output.item)) {
        let message =
            Some(feedback::text_about_item("server.general.crafting.missingIngredient", "item", &item.name_key));
        link.send(&Notification { message, style: NotificationStyle::Danger, ..Notification::default() });
    }
}
