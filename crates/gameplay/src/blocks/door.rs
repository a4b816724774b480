//! Doors, double doors and trapdoors.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::{BlockUse, Content};
use hylith_voxel::{Block, BlockPos, Filler};
use hylith_world::{Chunks, Transform};

use super::set_state;

/// The states for a door that opens inwards and outwards, and for one that closes from there.
const OPEN: [&str; 2] = ["OpenDoorIn", "OpenDoorOut"];
const CLOSED: [&str; 2] = ["CloseDoorIn", "CloseDoorOut"];

/// Opens or closes the door whose origin is at `pos`, and its other half. It tells whether it moved.
pub(super) fn toggle(world: &mut World, content: &Content, player: Entity, pos: BlockPos) -> bool {
    let Some((door, feet)) = world.resource::<Chunks>().block(pos).zip(world.get::<Transform>(player)) else {
        return false;
    };
    let is_behind = (feet.position - pos.center()).dot(door.rotation.turn(DVec3::Z)) < 0.0;
    let (twin, is_flat) =
        (twin(world.resource(), content, pos, door), content.block(door.id).rules.usage == BlockUse::Trapdoor);
    if let Some(way) = open_way(content, door) {
        let twin_way = twin.and_then(|(pos, twin)| Some((pos, open_way(content, twin)?)));
        let has_closed = set_state(world, pos, CLOSED[way]).is_some();
        twin_way.filter(|_| has_closed).and_then(|(pos, way)| set_state(world, pos, CLOSED[way]));
        return has_closed;
    }
    let ways: &[usize] = match (is_flat, is_behind) {
        (true, _) => &[1],
        (false, true) => &[0, 1],
        (false, false) => &[1, 0],
    };
    let Some(&way) = ways.iter().find(|&&way| set_state(world, pos, OPEN[way]).is_some()) else {
        set_state(world, pos, "DoorBlocked");
        return false;
    };
    twin.and_then(|(pos, _)| set_state(world, pos, OPEN[1 - way]));
    true
}

fn open_way(content: &Content, door: Block) -> Option<usize> {
    OPEN.iter().position(|name| super::state(content, door.id, name) == Some(door.id))
}

/// The other half of a double door: of the same shape when closed, facing the other way, and beside it.
fn twin(chunks: &Chunks, content: &Content, pos: BlockPos, door: Block) -> Option<(BlockPos, Block)> {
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
            .filter(|kind| kind.hitbox == own.hitbox && kind.rules.usage == own.rules.usage)
            .map(|_| (at, other))
    })
}
