//! Furnaces, and the other benches that work by themselves.
//!
//! Work is done in stretches of any length, so the same code runs one tick for a bench that someone watches, a second
//! for any other, and the whole time for which a bench was not loaded.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_blocks::is_reserved;
use hylith_content::{Bench, Content, Recipe};
use hylith_items::{Container, Stack, scatter};
use hylith_protocol::packets::BenchType;
use hylith_world::{BlockEntity, Chunks, GameClock, MadeByGame, TICKS_PER_SECOND, Tick};
use jiff::Timestamp;

use crate::bench::{PlacedBench, asset_at};
use crate::book::RecipeBook;
use crate::materials::products;
use crate::slots::Layout;

/// The most seconds that a bench catches up when it is loaded.
const MAX_CATCH_UP: f64 = 86_400.0;
/// Times that differ by less than this many seconds count as the same.
const ROUNDING: f32 = 1e-3;

/// On the block entity of a bench that works by itself, beside the [`Container`] with its slots. It is saved.
#[derive(Component, Clone, Debug)]
#[non_exhaustive]
pub struct Processor {
    /// Whether it is switched on. One without fuel slots always is.
    pub is_active: bool,
    /// The seconds that it has spent on the present unit.
    pub progress: f32,
    /// The seconds for which the fuel that it has taken still burns.
    pub fuel_seconds: f32,
    /// The id of the recipe that it works on.
    pub recipe: Option<String>,
    /// How many fuel items are left until the next extra output, or -1 before the first.
    pub(crate) next_extra: i32,
    pub(crate) last_worked: Option<Timestamp>,
    pub(crate) layout: Layout,
    pub(crate) saved_as: &'static str,
    /// `fuel_seconds` just after the last item went in.
    pub(crate) full_fuel_seconds: f32,
    /// The asset and the tier that its slots were made for, once that has happened.
    pub(crate) fitted_to: Option<(Arc<Bench>, i32)>,
    /// The seconds that have passed since it last worked.
    pub(crate) pending_seconds: f32,
}

/// One stretch of work.
struct WorkStep<'a> {
    content: &'a Content,
    book: &'a RecipeBook,
    placed: &'a PlacedBench,
    tier: i32,
    own: &'a mut Processor,
    slots: &'a mut Container,
    /// The outputs that did not fit.
    overflow: Vec<Stack>,
    has_completed: bool,
}

impl Processor {
    pub(crate) fn new(saved_as: &'static str) -> Self {
        let (recipe, last_worked, layout, fitted_to) = Default::default();
        Self {
            is_active: false,
            progress: 0.0,
            fuel_seconds: 0.0,
            recipe,
            next_extra: -1,
            last_worked,
            layout,
            saved_as,
            full_fuel_seconds: 0.0,
            fitted_to,
            pending_seconds: 0.0,
        }
    }

    /// The item that drops for each stored second of fuel, and how many seconds there are.
    pub(crate) fn fuel_drop(&self) -> Option<(&str, i32)> {
        Some((self.fitted_to.as_ref()?.0.processing.fuel_drop_item.as_deref()?, self.fuel_seconds as i32))
    }

    pub(crate) fn has_fuel_item(&self, slots: &Container) -> bool {
        self.layout.fuel().any(|slot| slots.get(slot).is_some())
    }
}

pub(crate) fn run(world: &mut World, processors: &mut QueryState<(Entity, &BlockEntity, &mut Processor)>) {
    let (tick, mut due) = (*world.resource::<Tick>(), Vec::new());
    for (entity, block, mut processor) in processors.iter_mut(world) {
        let processor = processor.bypass_change_detection();
        processor.pending_seconds += tick.elapsed.as_secs_f32();
        // Each has its own turn in the second, so that the work is spread over the ticks.
        if (tick.number + u64::from(entity.index_u32())).is_multiple_of(TICKS_PER_SECOND.into()) {
            due.push((entity, block.pos));
        }
    }
    for (entity, pos) in due {
        if let Some(asset) = asset_at(world, pos).filter(|asset| asset.kind == BenchType::Processing) {
            work(world, &PlacedBench { pos, entity, asset });
        }
    }
}

/// Brings a bench up to the present.
pub(crate) fn work(world: &mut World, placed: &PlacedBench) {
    // An edit that moves the bench may have copied it already.
    if is_reserved(world, placed.pos) || MadeByGame::lacks_its_assets(world) {
        return;
    }
    let (content, book) = (world.resource::<Chunks>().content(), RecipeBook::get(world));
    let (clock, tier) = (*world.resource::<GameClock>(), placed.tier(world));
    let mut entity = world.entity_mut(placed.entity);
    let Ok((mut processor, mut slots)) = entity.get_components_mut::<(&mut Processor, &mut Container)>() else {
        return;
    };
    let own = processor.bypass_change_detection();
    let mut seconds = std::mem::take(&mut own.pending_seconds);
    if let (None, Some(then)) = (&own.fitted_to, own.last_worked) {
        seconds = (clock.now.duration_since(then).as_secs_f64() / clock.speed()).clamp(0.0, MAX_CATCH_UP) as f32;
    }
    let before = (own.is_active, own.progress, own.fuel_seconds, own.layout);
    let (slots, overflow) = (slots.bypass_change_detection(), Vec::new());
    let mut step =
        WorkStep { content: &content, book: &book, placed, tier, own, slots, overflow, has_completed: false };
    step.fit_slots();
    let is_working = step.run(seconds);
    let WorkStep { own, overflow, has_completed, .. } = step;
    if is_working || has_completed || before != (own.is_active, own.progress, own.fuel_seconds, own.layout) {
        // The container is saved with this component, so it needs no mark of its own.
        processor.last_worked = Some(clock.now);
    }

    let Some(block) = world.resource::<Chunks>().block(placed.pos) else { return };
    scatter(world, &overflow, placed.pos.center() + block.rotation.turn(DVec3::Z));
    let (state, sounds) = (content.block(block.id).state_name(), &placed.asset.sounds);
    if has_completed {
        placed.show(world, "ProcessCompleted");
        placed.play(world, &sounds.completed);
    } else if is_working {
        if state != "Processing" {
            placed.show(world, "Processing");
        }
    } else if state == "Processing" || state == "ProcessCompleted" {
        placed.rest(world);
        placed.play(world, if state == "Processing" { &sounds.failed } else { &sounds.end });
    }
}

impl<'a> WorkStep<'a> {
    /// Gives the container the slots of the asset and the tier, if one of these has changed.
    fn fit_slots(&mut self) {
        let (asset, tier) = (&self.placed.asset, self.tier);
        if self.own.fitted_to.as_ref().is_some_and(|(old, old_tier)| Arc::ptr_eq(old, asset) && *old_tier == tier) {
            return;
        }
        let layout = Layout::of(asset, tier);
        (*self.slots, self.overflow) = layout.fill(&self.own.layout.split(self.slots));
        self.slots.set_slot_rules(layout.rules(self.content, self.book, asset, tier));
        (self.own.layout, self.own.fitted_to) = (layout, Some((asset.clone(), tier)));
    }

    /// Works for some seconds, and tells whether it is still working then.
    fn run(&mut self, mut seconds: f32) -> bool {
        let asset = &self.placed.asset.processing;
        let needs_fuel = !asset.fuel.is_empty();
        self.own.is_active |= !needs_fuel;
        loop {
            let job = self.choose_recipe();
            let can_go_on = match &job {
                Some((recipe, _)) => {
                    self.own.layout.has_room_for(self.content, self.slots, products(self.content, &recipe.outputs, 1))
                }
                None => asset.burns_idle && needs_fuel && !self.has_completed,
            };
            if !self.own.is_active || !can_go_on {
                self.own.is_active = !needs_fuel;
                return false;
            }
            let time_left =
                job.as_ref().map(|(recipe, _)| self.placed.time_for(recipe.seconds, self.tier) - self.own.progress);
            if let Some((recipe, inputs)) = job
                && time_left.is_some_and(|left| left <= ROUNDING)
            {
                self.complete(recipe, &inputs);
                continue;
            }
            if seconds <= 0.0 {
                return true;
            }
            if needs_fuel && self.own.fuel_seconds <= ROUNDING {
                self.own.is_active = self.burn_an_item();
                continue;
            }
            let fuel_left = if needs_fuel { self.own.fuel_seconds } else { f32::MAX };
            let stretch = seconds.min(fuel_left).min(time_left.unwrap_or(f32::MAX));
            seconds -= stretch;
            self.own.fuel_seconds = (self.own.fuel_seconds - stretch).max(0.0);
            self.own.progress += if time_left.is_some() { stretch } else { 0.0 };
            // This is the usual end. No slot has changed, so the recipe need not be chosen again.
            if seconds <= 0.0 && time_left.is_none_or(|left| left - stretch > 2.0 * ROUNDING) {
                return true;
            }
        }
    }

    /// The present recipe while it fits, or else the one with the most inputs, with the slots of its inputs.
    fn choose_recipe(&mut self) -> Option<(&'a Recipe, Vec<(u16, i32)>)> {
        let (book, placed, layout) = (self.book, self.placed, self.own.layout);
        let fit = |recipe: &'a Arc<Recipe>| Some((&**recipe, layout.find_inputs(self.content, self.slots, recipe)?));
        let present = self.own.recipe.as_ref().and_then(|id| book.find(&placed.asset, self.tier, id)).and_then(fit);
        if present.is_some() {
            return present;
        }
        let has_inputs = layout.inputs().any(|slot| self.slots.get(slot).is_some());
        let recipes = book.at(&placed.asset, self.tier).map(|(recipe, _)| recipe);
        let best = if has_inputs { recipes.filter_map(fit).max_by_key(|(_, inputs)| inputs.len()) } else { None };
        // Saves of early 2026 hold the progress without the recipe's id.
        if self.own.recipe.is_some() || best.is_none() {
            self.own.progress = 0.0;
        }
        self.own.recipe = best.as_ref().map(|(recipe, _)| recipe.name.clone());
        best
    }

    fn complete(&mut self, recipe: &Recipe, inputs: &[(u16, i32)]) {
        for &(slot, count) in inputs {
            self.slots.take(slot, count);
        }
        self.add_outputs(products(self.content, &recipe.outputs, 1));
        (self.own.progress, self.has_completed) = (0.0, true);
    }

    /// Takes one fuel item, and tells whether there was one.
    fn burn_an_item(&mut self) -> bool {
        let (content, asset) = (self.content, &self.placed.asset.processing);
        let fuel = self.own.layout.fuel().find_map(|slot| Some((slot, content.item(&self.slots.get(slot)?.id)?)));
        let Some((_, item)) = fuel.filter(|&(slot, _)| self.slots.take(slot, 1).is_some()) else { return false };
        self.own.fuel_seconds = (self.own.fuel_seconds + item.fuel_seconds).min(asset.max_fuel.unwrap_or(f32::MAX));
        self.own.full_fuel_seconds = self.own.fuel_seconds;
        if !asset.extra_outputs.is_empty() && !asset.ignored_fuel.contains(&item.name) {
            self.own.next_extra = if self.own.next_extra > 0 { self.own.next_extra } else { asset.fuel_per_extra } - 1;
            if self.own.next_extra == 0 {
                self.own.next_extra = asset.fuel_per_extra;
                self.add_outputs(products(content, &asset.extra_outputs, 1));
            }
        }
        true
    }

    fn add_outputs(&mut self, stacks: Vec<Stack>) {
        self.overflow.extend(self.own.layout.add_outputs(self.content, self.slots, stacks));
    }
}
