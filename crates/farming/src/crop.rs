//! A plant that grows.
//!
//! Its state is its progress and the time at which that was true. An update spends the time since then, so growing
//! while loaded and catching up after a load are the same thing. As long as the speed stays the same, an older pair
//! leads to the same result, and so mere progress is not worth saving.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_blocks::is_reserved;
use hylith_content::{Content, Farming, Stage};
use hylith_ecs::{RemoveReason, Store, Stored};
use hylith_voxel::BlockPos;
use hylith_world::{BlockEntity, Chunks, GameClock, MadeByGame};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{MAX_UPDATES_PER_TICK, after, modifiers, next_check, rng_at, stages};

/// The id under which a [`Crop`] is saved.
pub(crate) const ID: &str = "FarmingBlock";

/// On the block entity of a plant that is still growing. It is saved as the game's `FarmingBlock`.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
#[require(CropDue)]
#[non_exhaustive]
pub struct Crop {
    /// The set of stages that it grows through.
    pub current_stage_set: String,
    /// The whole part is its stage, and the rest is the share of that which is done.
    pub growth_progress: f64,
    /// The game time at which that was so. A new plant has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_tick_game_time: Option<Timestamp>,
    /// How many stages it has been through, in all its lives.
    pub generation: i32,
    /// The block whose `Farming` applies, if that is not the present one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_block_type: Option<String>,
    /// The chance, from 0 to 1, that it seeds its neighbours at a stage that spreads.
    pub spread_rate: f64,
    /// The factor on its speed in the last update, if there has been one since it was loaded.
    #[serde(skip)]
    speed: Option<f64>,
}

/// The game time of a crop's next update. With `None` that is now. It is kept apart from the crop, so that looking
/// through all of them in each tick reads little memory.
#[derive(Component, Default)]
pub(crate) struct CropDue(Option<Timestamp>);

/// A plant in the world, with the rules that it grows by.
pub(crate) struct Plant {
    pub(crate) pos: BlockPos,
    pub(crate) farming: Arc<Farming>,
    pub(crate) crop: Crop,
}

impl Default for Crop {
    fn default() -> Self {
        let (last_tick_game_time, previous_block_type, speed) = Default::default();
        Self {
            current_stage_set: "Default".into(),
            growth_progress: 0.0,
            last_tick_game_time,
            generation: 0,
            previous_block_type,
            spread_rate: 1.0,
            speed,
        }
    }
}

pub(crate) fn run(world: &mut World, crops: &mut QueryState<(Entity, &BlockEntity, &CropDue), With<Crop>>) {
    let now = world.resource::<GameClock>().now;
    let due = crops.iter(world).filter(|(_, _, due)| due.0.is_none_or(|due| due <= now));
    for (entity, pos) in
        due.map(|(entity, block, _)| (entity, block.pos)).take(MAX_UPDATES_PER_TICK).collect::<Vec<_>>()
    {
        update(world, entity, pos);
    }
}

/// Spends the time since a crop's last update. One whose block no pack has is left as it is.
pub(crate) fn update(world: &mut World, entity: Entity, pos: BlockPos) {
    let (content, check) = (world.resource::<Chunks>().content(), next_check(world, entity));
    set_due(world, entity, check);
    let Some(crop) = world.get::<Crop>(entity).cloned() else { return };
    let (is_new, old_generation, old_speed) = (crop.last_tick_game_time.is_none(), crop.generation, crop.speed);
    let Some(mut plant) = Plant::with(world, &content, pos, crop) else { return };
    if is_new {
        plant.begin(world, &content);
    }
    let speed = modifiers::speed(world, &content, pos, &plant.farming, old_speed.is_none());
    plant.crop.speed = Some(speed);
    let Some(seconds_left) = plant.grow(world, &content, speed) else { return finish(world, entity) };
    set_due(world, entity, check.min(after(world.resource::<GameClock>().now, seconds_left)));
    let is_worth_saving =
        is_new || old_generation != plant.crop.generation || old_speed.is_some_and(|old| old != speed);
    if let Some(mut stored) = world.get_mut::<Crop>(entity) {
        *stored.bypass_change_detection() = plant.crop;
        if is_worth_saving {
            stored.set_changed();
        }
    }
}

fn set_due(world: &mut World, entity: Entity, time: Timestamp) {
    if let Some(mut due) = world.get_mut::<CropDue>(entity) {
        due.0 = Some(time);
    }
}

/// Removes the block entity of a plant that is fully grown, unless it holds something else too.
fn finish(world: &mut World, entity: Entity) {
    let has_more =
        world.save_entity(entity).is_some_and(|saved| saved.get_document("Components").is_ok_and(|all| all.len() > 1));
    if has_more || world.get::<Stored>(entity).is_some_and(|stored| stored.unread().next().is_some()) {
        world.entity_mut(entity).remove::<(Crop, CropDue)>();
    } else {
        world.remove_entity_with(entity, RemoveReason::Remove, |_| ());
    }
}

impl Plant {
    /// The plant whose origin is at `pos`. One that is fully grown has no state, and is given a new one. There
    /// is none if its stored state cannot be read.
    pub(crate) fn at(world: &mut World, content: &Content, pos: BlockPos) -> Option<Self> {
        let entity = Chunks::block_entity(world, pos);
        if entity.is_some_and(|entity| Stored::is_unread(world, entity, ID)) {
            return None;
        }
        let crop = entity.and_then(|entity| world.get::<Crop>(entity)).cloned();
        let mut plant = Self::with(world, content, pos, crop.unwrap_or_default())?;
        if plant.crop.last_tick_game_time.is_none() {
            plant.begin(world, content);
        }
        Some(plant)
    }

    fn with(world: &World, content: &Content, pos: BlockPos, crop: Crop) -> Option<Self> {
        let block = match &crop.previous_block_type {
            Some(name) => content.block_id(name)?,
            None => world.resource::<Chunks>().block(pos)?.id,
        };
        let farming = content.block(block).rules.farming.clone().filter(|farming| !farming.stage_sets.is_empty())?;
        (!is_reserved(world, pos) && !MadeByGame::lacks_its_assets(world)).then_some(Self { pos, farming, crop })
    }

    /// A new plant starts now, at the stage whose block it already is.
    fn begin(&mut self, world: &World, content: &Content) {
        self.crop.last_tick_game_time = Some(world.resource::<GameClock>().now);
        if self.crop.growth_progress == 0.0 {
            self.crop.current_stage_set.clone_from(&self.farming.starting_set);
            let block = world.resource::<Chunks>().block(self.pos).unwrap_or_default().id;
            let stage = self.stages().iter().position(|stage| stages::block_of(content, block, stage) == Some(block));
            self.crop.growth_progress = stage.unwrap_or(0) as f64;
        }
    }

    pub(crate) fn stages(&self) -> &[Stage] {
        self.farming.stages(&self.crop.current_stage_set).unwrap_or_default()
    }

    /// Gives the game seconds until the next stage, or `None` if there is none.
    fn grow(&mut self, world: &mut World, content: &Content, speed: f64) -> Option<f64> {
        let now = world.resource::<GameClock>().now;
        let mut seconds = now.duration_since(self.crop.last_tick_game_time.replace(now)?).as_secs_f64().max(0.0);
        if self.stages().is_empty() || !self.crop.growth_progress.is_finite() {
            // The set may be one of a pack that is missing.
            return Some(f64::MAX);
        }
        loop {
            let stage = self.crop.growth_progress.max(0.0).floor();
            let [least, most] = self.stages().get(stage as usize)?.duration?;
            let duration = least + (most - least) * rng_at(self.pos, self.crop.generation).f64();
            let needed = ((duration * (stage + 1.0 - self.crop.growth_progress)).round() / speed).round();
            if speed <= 0.0 || seconds < needed {
                let progress = self.crop.growth_progress + seconds * speed / duration.max(1.0);
                self.crop.growth_progress = progress.min((stage + 1.0).next_down());
                return Some(if speed > 0.0 { needed - seconds } else { f64::MAX });
            }
            if !self.go_to(world, content, stage as usize + 1) {
                // It waits at the end of its stage until there is room.
                self.crop.growth_progress = (stage + 1.0).next_down();
                return Some(f64::MAX);
            }
            seconds -= needed;
        }
    }

    /// Applies a stage, and tells whether that was possible.
    pub(crate) fn go_to(&mut self, world: &mut World, content: &Content, stage: usize) -> bool {
        let is_applied = stage >= self.stages().len() || stages::apply(world, content, self, stage);
        if is_applied {
            (self.crop.growth_progress, self.crop.generation) = (stage as f64, self.crop.generation.wrapping_add(1));
        }
        is_applied
    }

    /// Has the plant go on from now with this state.
    pub(crate) fn store(mut self, world: &mut World) {
        self.crop.last_tick_game_time = Some(world.resource::<GameClock>().now);
        if let Some(entity) = Chunks::ensure_block_entity(world, self.pos) {
            world.entity_mut(entity).insert((self.crop, CropDue(None)));
        }
    }
}
