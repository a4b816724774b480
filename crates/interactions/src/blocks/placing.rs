//! Placing the block in hand.

use bevy_ecs::prelude::*;
use hylith_combat::Health;
use hylith_content::Content;
use hylith_items::{Inventory, Section, holds_unknown_items, resend_section};
use hylith_physics::{BoundingBox, solid_boxes};
use hylith_play::actor::{self, Action};
use hylith_server::Server;
use hylith_voxel::{BlockId, BlockPos, Rotation};
use hylith_world::{Chunks, Entities, Transform, edit_block};

use super::{cells, may_edit, resend_block};

/// The support value of a block that needs none.
pub(super) const NEEDS_NO_SUPPORT: u8 = 15;
/// How far an entity's box may reach into a new block, since its client and the server never quite agree.
const OVERLAP_TOLERANCE: f64 = 0.1;
/// How far from a new block the feet of an entity that it overlaps can be.
const ENTITY_SEARCH_RADIUS: f64 = 8.0;

/// Places the held item's block, or the state of it that the client has chosen. A refusal undoes what the client showed.
pub(crate) fn place(world: &mut World, player: Entity, pos: BlockPos, chosen: i32, rotation: Rotation) {
    let (content, is_creative) = (world.resource::<Server>().content(), actor::is_creative(world, player));
    let held =
        world.get::<Inventory>(player).and_then(Inventory::held).and_then(|stack| content.item(&stack.id)?.block);
    let id = held.map(|held| block_to_place(&content, held, BlockId(chosen as u32), is_creative));
    if !id.is_some_and(|id| try_place(world, &content, player, pos, id, rotation)) {
        for cell in cells(&content, pos, id.unwrap_or_default(), rotation) {
            resend_block(world, player, cell);
        }
    } else if !is_creative
        && let Some(mut inventory) = world.get_mut::<Inventory>(player)
        && let Some((section, slot)) = inventory.hand()
    {
        inventory[section].take(slot, 1);
    }
    resend_section(world, player, Section::Hotbar);
}

/// The client's choice counts if it is a state of the held block, or in creative mode any block.
fn block_to_place(content: &Content, held: BlockId, chosen: BlockId, is_creative: bool) -> BlockId {
    let yields = |id| {
        let rules = &content.block(id).rules;
        (&rules.breaking, &rules.soft, &rules.harvest, &rules.unsupported)
    };
    // A state that gives something else, such as a ripe crop, has to be earned.
    let is_state =
        content.block(held).states.iter().any(|&(_, state)| state == chosen) && yields(held) == yields(chosen);
    let exists = chosen.0 > BlockId::UNKNOWN.0 && content.block_id(&content.block(chosen).name) == Some(chosen);
    if is_state || is_creative && exists { chosen } else { held }
}

fn try_place(
    world: &mut World,
    content: &Content,
    player: Entity,
    pos: BlockPos,
    id: BlockId,
    rotation: Rotation,
) -> bool {
    let may_replace =
        actor::replaces_blocks(world, player) && may_edit(world, player, pos, |rules| rules.allow_block_breaking);
    let has_room = |world: &mut World, cell| {
        let Some(there) = world.resource::<Chunks>().block(cell) else { return false };
        let gives_way = may_replace || !content.block(there.id).is_solid() && there.id != id;
        gives_way && !holds_unknown_items(world, content, cell)
    };
    let is_placed = actor::try_action(world, player, Action::Edit)
        && may_edit(world, player, pos, |rules| rules.allow_block_placement)
        && cells(content, pos, id, rotation).all(|cell| has_room(world, cell))
        && !would_bury_someone(world, content, pos, id, rotation)
        && edit_block(world, Some(player), pos, id, rotation).is_ok();
    if is_placed && content.block(id).rules.floats_when_placed {
        world.resource_mut::<Chunks>().set_support(pos, NEEDS_NO_SUPPORT);
    }
    is_placed
}

fn would_bury_someone(world: &World, content: &Content, pos: BlockPos, id: BlockId, rotation: Rotation) -> bool {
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
