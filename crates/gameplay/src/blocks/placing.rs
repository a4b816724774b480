//! Placing the block in hand.

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_play::{Health, Player};
use hylith_server::Server;
use hylith_voxel::{BlockId, BlockPos, Rotation};
use hylith_world::{BoundingBox, Chunks, Entities, Transform, edit_block};

use super::{breaking, cells, correct, may_edit};
use crate::actor::{self, Actor, Deed};
use crate::items::shown;
use crate::{Inventory, Section};

/// The support value of a block that needs none.
pub(super) const DECORATION: u8 = 15;
/// How far an entity's box may reach into a new block, since its client and the server never quite agree.
const GRAZE: f64 = 0.1;

/// Places the held item's block, or the state of it that the client has chosen. A refusal undoes what the client showed.
pub(crate) fn place(world: &mut World, player: Entity, pos: BlockPos, chosen: i32, rotation: Rotation) {
    let content = world.resource::<Server>().content();
    let held =
        world.get::<Inventory>(player).and_then(Inventory::held).and_then(|stack| content.item(&stack.id)?.block);
    let is_creative = actor::is_creative(world, player);
    let id = held.map(|held| {
        let chosen = BlockId(chosen as u32);
        let gives = |id| {
            let rules = &content.block(id).rules;
            (&rules.breaking, &rules.soft, &rules.harvest, &rules.unsupported)
        };
        // A state that gives something else, such as a ripe crop, has to be earned.
        let is_state =
            content.block(held).states.iter().any(|&(_, state)| state == chosen) && gives(held) == gives(chosen);
        let exists = chosen.0 > BlockId::UNKNOWN.0 && content.block_id(&content.block(chosen).name) == Some(chosen);
        if is_state || is_creative && exists { chosen } else { held }
    });
    if id.is_some_and(|id| attempt(world, &content, player, pos, id, rotation)) {
        let inventory = world.get_mut::<Inventory>(player).filter(|_| !is_creative);
        inventory
            .and_then(|mut inventory| inventory.hand().and_then(|(section, slot)| inventory[section].take(slot, 1)));
    } else {
        cells(&content, pos, id.unwrap_or_default(), rotation).for_each(|cell| correct(world, player, cell));
    }
    shown::resend(world, player, Section::Hotbar);
}

fn attempt(
    world: &mut World,
    content: &Content,
    player: Entity,
    pos: BlockPos,
    id: BlockId,
    rotation: Rotation,
) -> bool {
    let replaces = actor::is_creative(world, player)
        && world.get::<Actor>(player).is_some_and(|actor| actor.replaces)
        && may_edit(world, player, pos, |rules| rules.allow_block_breaking);
    let has_room = |world: &mut World, cell| {
        let there = world.resource::<Chunks>().block(cell);
        let gives_way = there.is_some_and(|there| replaces || !content.block(there.id).is_solid() && there.id != id);
        gives_way && !breaking::holds_unknown_items(world, content, cell)
    };
    let is_placed = actor::may(world, player, Deed::Edit)
        && may_edit(world, player, pos, |rules| rules.allow_block_placement)
        && cells(content, pos, id, rotation).all(|cell| has_room(world, cell))
        && !buries_someone(world, content, pos, id, rotation)
        && edit_block(world, Some(player), pos, id, rotation).is_ok();
    if is_placed && content.block(id).rules.floats_when_placed {
        world.resource_mut::<Chunks>().set_support(pos, DECORATION);
    }
    is_placed
}

fn buries_someone(world: &World, content: &Content, pos: BlockPos, id: BlockId, rotation: Rotation) -> bool {
    let (block, corner) = (content.block(id), pos.center() - 0.5);
    let near = world.resource::<Entities>().within(pos.center(), 8.0).filter_map(|(entity, _)| {
        let (entity, feet) = (world.get_entity(entity).ok()?, world.get::<Transform>(entity)?.position);
        let own = entity.get::<BoundingBox>().map(|bounds| (feet + bounds.min, feet + bounds.max));
        let bounds = if entity.contains::<Player>() { Some(actor::box_at(content, feet)) } else { own };
        bounds.filter(|_| entity.get::<Health>().is_some_and(|health| health.value > 0.0))
    });
    near.filter(|_| block.is_solid()).any(|(min, max)| {
        let mut parts = content.hitbox(block.hitbox).boxes.iter().map(|part| rotation.turn_box(part.min, part.max));
        parts.any(|(low, high)| (corner + low + GRAZE).cmplt(max).all() && (corner + high - GRAZE).cmpgt(min).all())
    })
}
