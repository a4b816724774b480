//! Placing a block.

use bevy_ecs::prelude::*;
use hylith_combat::Health;
use hylith_content::Content;
use hylith_items::{Section, holds_unknown_items, resend_section};
use hylith_physics::{BoundingBox, solid_boxes};
use hylith_play::actor;
use hylith_protocol::packets::PlaceBlockInteraction;
use hylith_voxel::{BlockId, BlockPos, Rotation};
use hylith_world::{Chunks, Entities, Transform, edit_block};

use super::{can_touch, cells, face_direction, may_edit, position, resend_block};
use crate::Step;
use crate::engine::Flow;
use crate::types::replace_held;

/// The support value of a block that needs none.
pub(super) const NEEDS_NO_SUPPORT: u8 = 15;
/// How far an entity's box may reach into a new block, since its client and the server never quite agree.
const OVERLAP_TOLERANCE: f64 = 0.1;
/// How far from a new block the feet of an entity that it overlaps can be.
const ENTITY_SEARCH_RADIUS: f64 = 8.0;

/// A block that is about to be placed.
#[derive(Clone, Copy)]
struct Placement {
    pos: BlockPos,
    id: BlockId,
    rotation: Rotation,
}

pub(crate) fn run(world: &mut World, step: &mut Step<'_>, sent: &PlaceBlockInteraction) {
    step.once(|step| place(world, step, sent));
    if step.state.record.state == hylith_protocol::packets::InteractionState::Failed {
        // The client has gone on to `Next` already, so a refusal does not take the branch for a failure.
        step.state.flow = Flow::Onward;
    } else {
        step.follow_client();
    }
}

/// A refusal undoes what the client has shown.
fn place(world: &mut World, step: &mut Step<'_>, sent: &PlaceBlockInteraction) -> bool {
    let (content, owner) = (step.content, step.context.owner);
    resend_section(world, owner, Section::Hotbar);
    let pos = match step.client {
        Some(client) => client.block_position.map(position),
        None => step.aimed_cell(world).map(|cell| cell.offset(face_direction(step.block_face()))),
    };
    let Some(pos) = pos else { return false };
    let turns = step.client.and_then(|client| client.block_rotation).unwrap_or_default();
    let rotation = Rotation::new(turns.rotation_yaw as u8, turns.rotation_pitch as u8, turns.rotation_roll as u8);
    let is_creative = actor::is_creative(world, owner);
    let takes_item = sent.remove_item_in_hand && !is_creative && step.context.held_slot().is_some();
    let can_pay = !takes_item || step.context.held_stack(world).is_some() && !step.context.lacks_a_type;

    let id = block_to_place(step, sent, is_creative);
    let may_replace = is_creative && (sent.quick_replace || sent.quick_retype);
    let is_placed = can_pay
        && can_touch(world, content, step.context, pos)
        && id.is_some_and(|id| try_place(world, content, owner, Placement { pos, id, rotation }, may_replace));
    if !is_placed {
        for cell in cells(content, pos, id.unwrap_or_default(), rotation) {
            resend_block(world, owner, cell);
        }
    } else if takes_item {
        replace_held(world, step, None);
    } else if is_creative && sent.no_physics {
        world.resource_mut::<Chunks>().set_support(pos, NEEDS_NO_SUPPORT);
    }
    step.record_cell(world, pos);
    is_placed
}

/// The asset's block, or else the held item's. The client's choice counts if it is a state of that, or in creative mode
/// any block.
fn block_to_place(step: &Step<'_>, sent: &PlaceBlockInteraction, is_creative: bool) -> Option<BlockId> {
    let content = step.content;
    let given = match u32::try_from(sent.block_id) {
        Ok(id) => BlockId(id),
        Err(_) => step.context.held_item(content)?.block?,
    };
    if given.0 <= BlockId::UNKNOWN.0 {
        return None;
    }
    let chosen = step.client.map_or(given, |client| BlockId(client.placed_block_id as u32));
    let worth = |id| {
        let rules = &content.block(id).rules;
        (&rules.breaking, &rules.soft, &rules.harvest, &rules.unsupported)
    };
    // A state that gives something else, or that is a crop's later stage, has to be earned.
    let is_state = content.block(given).states.iter().any(|&(_, state)| state == chosen)
        && worth(given) == worth(chosen)
        && content.block(given).rules.farming.is_none();
    let exists = chosen.0 > BlockId::UNKNOWN.0 && content.block_id(&content.block(chosen).name) == Some(chosen);
    Some(if is_state || is_creative && exists { chosen } else { given })
}

fn try_place(world: &mut World, content: &Content, placer: Entity, placement: Placement, may_replace: bool) -> bool {
    let Placement { pos, id, rotation } = placement;
    let may_replace = may_replace && may_edit(world, placer, pos, |rules| rules.allow_block_breaking);
    let has_room = |world: &mut World, cell| {
        let Some(there) = world.resource::<Chunks>().block(cell) else { return false };
        let gives_way = may_replace || !content.block(there.id).is_solid() && there.id != id;
        gives_way && !holds_unknown_items(world, content, cell)
    };
    let is_placed = may_edit(world, placer, pos, |rules| rules.allow_block_placement)
        && cells(content, pos, id, rotation).all(|cell| has_room(world, cell))
        && !would_bury_someone(world, content, placement)
        && edit_block(world, Some(placer), pos, id, rotation).is_ok();
    if is_placed && content.block(id).rules.floats_when_placed {
        world.resource_mut::<Chunks>().set_support(pos, NEEDS_NO_SUPPORT);
    }
    is_placed
}

fn would_bury_someone(world: &World, content: &Content, Placement { pos, id, rotation }: Placement) -> bool {
    world.resource::<Entities>().within(pos.center(), ENTITY_SEARCH_RADIUS).any(|(entity, _)| {
        let Ok(entity) = world.get_entity(entity) else { return false };
        let Ok((transform, body, health)) = entity.get_components::<(&Transform, &BoundingBox, &Health)>() else {
            return false;
        };
        let bounds = body.at(transform.position);
        health.value > 0.0
            && solid_boxes(content, id, rotation, pos).any(|part| part.shrunk(OVERLAP_TOLERANCE).overlaps(bounds))
    })
}
