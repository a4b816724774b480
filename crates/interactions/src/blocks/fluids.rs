//! Pouring a fluid out, and filling a container with one.

use bevy_ecs::prelude::*;
use hylith_content::{Action, Content};
use hylith_items::Stack;
use hylith_physics::cells_on_line;
use hylith_voxel::{BlockPos, Fluid};
use hylith_world::{Chunks, forward};

use super::{InteractBlock, face_direction, may_edit, reach};
use crate::Step;
use crate::types::{Viewpoint, replace_held};

/// Puts a full cell of fluid into the target cell, or beyond the face that is aimed at if that cell is solid.
pub(crate) fn place(world: &mut World, step: &mut Step<'_>) -> bool {
    let (Action::PlaceFluid { fluid }, content) = (&step.interaction.action, step.content) else { return false };
    let (Some(fluid), Some(aimed), Some(_)) = (full(content, fluid), step.aimed_cell(world), step.block(world)) else {
        return false;
    };
    let is_solid = |world: &World, cell| {
        world.resource::<Chunks>().block(cell).is_none_or(|block| content.block(block.id).is_solid())
    };
    let cell = if is_solid(world, aimed) { aimed.offset(face_direction(step.block_face())) } else { aimed };
    !is_solid(world, cell)
        && may_edit(world, step.context.owner, cell, |rules| rules.allow_block_placement)
        && (cell == aimed || InteractBlock::ask(world, step.context.owner, cell))
        && world.resource_mut::<Chunks>().set_fluid(cell, fluid).is_ok()
}

/// Follows the user's look to a fluid that the held item can take, and turns one held item into its filled state.
pub(crate) fn refill(world: &mut World, step: &mut Step<'_>) -> bool {
    let (Action::RefillContainer(refills), content) = (&step.interaction.action, step.content) else { return false };
    let owner = step.context.owner;
    let found = fluids_in_sight(world, step).into_iter().find_map(|(cell, fluid)| {
        let name = &content.fluid(fluid.id).name;
        Some((cell, refills.iter().find(|refill| refill.fluids.contains(name))?))
    });
    let (Some((pos, refill)), Some(held)) = (found, step.context.held_stack(world)) else { return false };
    let Some(filled) = content.item(&held.id).and_then(|item| content.item_state(item, &refill.state)) else {
        return false;
    };
    let mut new = Stack::new(filled, 1);
    new.durability = refill.durability.unwrap_or(new.durability);
    if held.id == new.id && held.durability >= new.durability {
        return false;
    }
    if let Some(name) = &refill.transform_fluid {
        let is_taken = may_edit(world, owner, pos, |rules| rules.allow_block_gathering)
            && InteractBlock::ask(world, owner, pos)
            && world.resource_mut::<Chunks>().set_fluid(pos, full(content, name).unwrap_or(Fluid::EMPTY)).is_ok();
        if !is_taken {
            return false;
        }
    }
    replace_held(world, step, Some(new))
}

/// The fluids along the user's look, within reach and up to the first solid block.
fn fluids_in_sight(world: &World, step: &Step<'_>) -> Vec<(BlockPos, Fluid)> {
    let Some(user) = Viewpoint::of(world, step.content, step.context.user) else { return Vec::new() };
    let mut fluids = Vec::new();
    for cell in cells_on_line(user.eye, user.eye + forward(user.look) * reach(world, step.content, step.context)) {
        let Some(column) = world.resource::<Chunks>().column(cell.chunk()) else { break };
        if step.content.block(column.block_id(cell)).is_solid() {
            break;
        }
        if !column.fluid(cell).is_empty() {
            fluids.push((cell, column.fluid(cell)));
        }
    }
    fluids
}

fn full(content: &Content, name: &str) -> Option<Fluid> {
    content.fluid_id(name).map(|id| Fluid::new(id, content.fluid(id).max_level))
}
