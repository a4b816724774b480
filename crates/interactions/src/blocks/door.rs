//! Doors, double doors and trapdoors.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::{Action, Content};
use hylith_play::actor;
use hylith_server::{Server, Session};
use hylith_voxel::{Block, BlockPos, Filler};
use hylith_world::{Chunks, Transform};

use super::{InteractBlock, breaking, cells, may_edit, origin, set_state};
use crate::Step;

/// A visitor who is granted this permission may open and close doors.
const DOORS_PERMISSION: &str = "hylith.doors";
/// The states of a door that has opened, by its direction: inwards or outwards.
const OPEN: [&str; 2] = ["OpenDoorIn", "OpenDoorOut"];
/// The states of one that has closed from there.
const CLOSED: [&str; 2] = ["CloseDoorIn", "CloseDoorOut"];
const INWARDS: usize = 0;
const OUTWARDS: usize = 1;

/// Opens or closes the target door, and its other half. It tells whether it moved.
pub(crate) fn toggle(world: &mut World, step: &mut Step<'_>) -> bool {
    let (content, user) = (step.content, step.context.owner);
    let (Some((pos, door)), Some(&transform)) = (step.block(world), world.get::<Transform>(user)) else { return false };
    let is_granted = |session: &Session| world.resource::<Server>().allows(session.client().uuid, DOORS_PERMISSION);
    if !world.get(user).is_some_and(is_granted) && actor::refuse_visitor(world, user, "use doors") {
        return false;
    }
    let other_half =
        other_half(world.resource(), content, pos, door).filter(|&(other, _)| InteractBlock::ask(world, user, other));
    if let Some(direction) = open_direction(content, door) {
        let has_closed = swing(world, content, user, pos, CLOSED[direction]);
        if has_closed
            && let Some((other_pos, other)) = other_half
            && let Some(direction) = open_direction(content, other)
        {
            swing(world, content, user, other_pos, CLOSED[direction]);
        }
        return has_closed;
    }

    // A door swings away from the player if it has room, and otherwise towards them.
    let is_behind = (transform.position - pos.center()).dot(door.rotation.turn(DVec3::Z)) < 0.0;
    let directions: &[usize] = if matches!(step.interaction.action, Action::Door { is_horizontal: true }) {
        &[OUTWARDS]
    } else if is_behind {
        &[INWARDS, OUTWARDS]
    } else {
        &[OUTWARDS, INWARDS]
    };
    for &direction in directions {
        if swing(world, content, user, pos, OPEN[direction]) {
            // The other half faces the other way, so the same swing is its opposite direction.
            if let Some((other_pos, _)) = other_half {
                swing(world, content, user, other_pos, OPEN[if direction == INWARDS { OUTWARDS } else { INWARDS }]);
            }
            return true;
        }
    }
    set_state(world, pos, "DoorBlocked");
    false
}

/// Puts a door into a state. What it swings through breaks, unless that is solid or the user may not break it.
fn swing(world: &mut World, content: &Content, user: Entity, pos: BlockPos, state: &str) -> bool {
    let door = world.resource::<Chunks>().block(pos).unwrap_or_default();
    let Some(id) = content.block_state(door.id, state) else { return false };
    let others = cells(content, pos, id, door.rotation).filter_map(|cell| origin(world, cell));
    let mut in_the_way: Vec<_> = others.filter(|&(other, _)| other != pos).collect();
    in_the_way.sort_by_key(|&(other, _)| other);
    in_the_way.dedup();
    let gives_way = |&(other, block): &(BlockPos, Block)| {
        !content.block(block.id).is_solid()
            && !world.resource::<Chunks>().has_block_entity(other)
            && may_edit(world, user, other, |rules| rules.allow_block_breaking)
    };
    in_the_way.iter().all(gives_way)
        && in_the_way.into_iter().all(|other| {
            breaking::break_block(world, content, user, other, content.block(other.1.id).rules.soft.as_ref())
        })
        && set_state(world, pos, state)
}

fn open_direction(content: &Content, door: Block) -> Option<usize> {
    OPEN.iter().position(|name| content.block_state(door.id, name) == Some(door.id))
}

/// The other half of a double door: of the same shape when closed, facing the other way, and beside it.
fn other_half(chunks: &Chunks, content: &Content, pos: BlockPos, door: Block) -> Option<(BlockPos, Block)> {
    let closed = |door: Block| Some(content.block(content.item(content.block(door.id).rules.item.as_ref()?)?.block?));
    let own = closed(door)?;
    // A door's leaf reaches from its origin's cell along x, one way or the other.
    let (width, leans_west) = ((own.bounds.max.x - own.bounds.min.x).ceil(), own.bounds.min.x < 0.0);
    let sides: &[f64] = if width <= 1.0 {
        &[1.0, -1.0]
    } else if leans_west {
        &[-1.0]
    } else {
        &[1.0]
    };
    sides.iter().find_map(|side| {
        let at = pos.offset(door.rotation.turn(DVec3::X * side * (2.0 * width - 1.0)).as_ivec3());
        let is_opposite =
            |other: &Block| other.filler == Filler::NONE && other.rotation.yaw() == (door.rotation.yaw() + 2) % 4;
        let other = chunks.block(at).filter(is_opposite)?;
        closed(other)
            .filter(|kind| kind.hitbox == own.hitbox && kind.states.iter().any(|(state, _)| OPEN.contains(&&**state)))
            .map(|_| (at, other))
    })
}
