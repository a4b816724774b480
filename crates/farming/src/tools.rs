//! The interactions with which players tend and harvest crops.

use bevy_ecs::prelude::*;
use glam::IVec3;
use hylith_content::Action;
use hylith_interactions::{InteractBlock, Step, harvest_yield, may_edit};
use hylith_items::{Stack, give};
use hylith_play::actor;
use hylith_voxel::{BlockId, BlockPos, Rotation};
use hylith_world::{Chunks, GameClock, edit_block};

use crate::crop::{self, Plant};
use crate::{Soil, after, soil};

pub(crate) fn water(world: &mut World, step: &mut Step<'_>) -> bool {
    let Action::UseWateringCan { game_seconds } = step.interaction.action else { return false };
    let until = after(world.resource::<GameClock>().now, game_seconds);
    change_soil(world, step, |soil| {
        soil.watered_until = Some(until);
        true
    })
}

pub(crate) fn fertilize(world: &mut World, step: &mut Step<'_>) -> bool {
    change_soil(world, step, |soil| !std::mem::replace(&mut soil.fertilized, true))
}

/// Changes the target soil, or the soil under the target crop. It fails if there is none, or if `change` gives `false`.
fn change_soil(world: &mut World, step: &Step<'_>, change: impl FnOnce(&mut Soil) -> bool) -> bool {
    let Some((target, block)) = step.block(world) else { return false };
    if actor::is_visitor(world, step.context.owner) {
        return false;
    }
    let is_crop =
        step.content.block(block.id).rules.farming.as_ref().is_some_and(|farming| !farming.stage_sets.is_empty());
    let pos = if is_crop { target.offset(IVec3::NEG_Y) } else { target };
    if is_crop && !InteractBlock::ask(world, step.context.owner, pos) {
        return false;
    }
    let Some(entity) = Chunks::block_entity(world, pos) else { return false };
    // The time so far is spent at the old speed, and the second update finds the new one.
    update_crop(world, pos.offset(IVec3::Y));
    let has_changed = world.get_mut::<Soil>(entity).is_some_and(|mut soil| change(&mut soil));
    soil::update(world, entity, pos);
    update_crop(world, pos.offset(IVec3::Y));
    has_changed
}

fn update_crop(world: &mut World, pos: BlockPos) {
    if let Some(entity) = Chunks::block_entity(world, pos) {
        crop::update(world, entity, pos);
    }
}

/// Gives the target's harvest to the user. The plant starts over if its asset has stages for that, and else it goes.
pub(crate) fn harvest(world: &mut World, step: &mut Step<'_>) -> bool {
    let (content, owner, Some((pos, block))) = (step.content, step.context.owner, step.block(world)) else {
        return false;
    };
    let needs_whole_tool = matches!(step.interaction.action, Action::HarvestCrop { require_not_broken: true });
    if content.block(block.id).rules.harvest.is_none()
        || needs_whole_tool && step.context.held_stack(world).is_some_and(Stack::is_broken)
        || !may_edit(world, owner, pos, |rules| rules.allow_block_gathering)
    {
        return false;
    }
    let regrowing = Plant::at(world, content, pos).and_then(|mut plant| {
        plant.crop.current_stage_set = plant.farming.set_after_harvest.clone()?;
        (!plant.stages().is_empty()).then_some(plant)
    });
    let is_taken = match regrowing {
        Some(plant) => restart(world, step, plant, 0),
        None => edit_block(world, Some(owner), pos, BlockId::EMPTY, Rotation::NONE).is_ok(),
    };
    if is_taken {
        let stacks = harvest_yield(world, content, block.id);
        give(world, owner, stacks);
    }
    is_taken
}

pub(crate) fn change_stage(world: &mut World, step: &mut Step<'_>) -> bool {
    let (Action::ChangeFarmingStage(change), Some((pos, _))) = (&step.interaction.action, step.block(world)) else {
        return false;
    };
    let Some(mut plant) = Plant::at(world, step.content, pos) else { return false };
    if actor::is_visitor(world, step.context.owner) {
        return false;
    }
    if let Some(set) = &change.set {
        plant.crop.current_stage_set.clone_from(set);
    }
    let Some(last) = plant.stages().len().checked_sub(1) else { return false };
    let stage = match change.by {
        Some(by) => (plant.crop.growth_progress as usize).saturating_add_signed(by as isize),
        None => usize::try_from(change.stage).unwrap_or(last),
    };
    restart(world, step, plant, stage.min(last))
}

fn restart(world: &mut World, step: &Step<'_>, mut plant: Plant, stage: usize) -> bool {
    let is_applied = plant.go_to(world, step.content, stage);
    if is_applied {
        plant.store(world);
    }
    is_applied
}
