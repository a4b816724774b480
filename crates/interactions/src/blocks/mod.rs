//! What interactions do to blocks.

pub(crate) mod breaking;
pub(crate) mod chest;
pub(crate) mod door;
pub(crate) mod fluids;
pub(crate) mod placing;
mod target;

use bevy_ecs::prelude::*;
pub use breaking::{DamageBlock, harvest_yield};
use glam::IVec3;
use hylith_blocks::is_reserved;
use hylith_content::{Action, Content, GameplayConfig};
use hylith_items::Stack;
use hylith_play::{actor, feedback, has_column};
use hylith_protocol::packets::{self as p, BlockFace, BlockPosition, BlockRotation, ServerSetBlock};
use hylith_server::Server;
use hylith_voxel::{Block, BlockId, BlockPos, HEIGHT, Rotation, occupied_cells};
use hylith_world::{Chunks, SetBlockFlags, WorldSettings, edit_block};
pub use target::InteractBlock;
pub(crate) use target::{can_touch, reach};

use crate::Step;

/// Enters the root that the target block has for this type of chain.
pub(crate) fn use_block(world: &World, step: &mut Step<'_>) {
    let block = step.visible_block(world);
    step.enter(block.and_then(|(_, block)| step.content.block(block.id).interactions.get(step.context.kind)));
}

/// Replaces the target block by another, as a hoe does.
pub(crate) fn change_block(world: &mut World, step: &mut Step<'_>, change: &p::ChangeBlockInteraction) -> bool {
    let (content, owner) = (step.content, step.context.owner);
    let Some((pos, block)) = step.visible_block(world) else { return false };
    let new = change.block_changes.iter().flatten().find(|&&(old, _)| old == block.id.0 as i32);
    let Some(new) = new.map(|&(_, new)| BlockId(new as u32)) else { return false };
    let is_tool_broken = change.require_not_broken && step.context.held_stack(world).is_some_and(Stack::is_broken);
    let is_changed = !is_tool_broken
        && may_edit(world, owner, pos, |rules| rules.allow_block_placement)
        && has_room(world.resource(), content, pos, new, block.rotation)
        && breaking::may_remove(world, content, owner, pos)
        && edit_block(world, Some(owner), pos, new, block.rotation).is_ok();
    if !is_changed {
        resend_block(world, owner, pos);
    } else if let Action::ChangeBlock { sound } = &step.interaction.action {
        feedback::play_sound_at(world, sound.as_deref(), pos.center());
    }
    step.record_cell(world, pos);
    is_changed
}

/// Puts the target block into the state that follows its present one, as a lamp's switch does.
pub(crate) fn change_state(world: &mut World, step: &mut Step<'_>, change: &p::ChangeStateInteraction) -> bool {
    let owner = step.context.owner;
    let Some((pos, block)) = step.block(world) else { return false };
    let present = step.content.block(block.id).state_name();
    let Some((_, next)) = change.state_changes.iter().flatten().find(|(state, _)| state == present) else {
        return false;
    };
    let renews_entity = matches!(step.interaction.action, Action::ChangeState { update_block_state: true });
    let flags = if renews_entity { SetBlockFlags::empty() } else { KEEP_BLOCK_ENTITY };
    let is_changed = !actor::is_visitor(world, owner)
        && (!renews_entity || breaking::may_remove(world, step.content, owner, pos))
        && set_state_with(world, pos, next, flags);
    if !is_changed {
        resend_block(world, owner, pos);
    }
    is_changed
}

/// The flags of an edit after which the block has the block entity that it had.
const KEEP_BLOCK_ENTITY: SetBlockFlags = SetBlockFlags::SAME_BLOCK.union(SetBlockFlags::NO_BLOCK_ENTITY);

/// Puts the block whose origin is at `pos` into a state, and plays the state's sound. The base block's state is
/// `default`. It tells whether the block has that state, and room for it. The block entity stays.
pub fn set_state(world: &mut World, pos: BlockPos, name: &str) -> bool {
    set_state_with(world, pos, name, KEEP_BLOCK_ENTITY)
}

fn set_state_with(world: &mut World, pos: BlockPos, name: &str, flags: SetBlockFlags) -> bool {
    let chunks = world.resource::<Chunks>();
    let content = chunks.content();
    let Some(block) = chunks.block(pos) else { return false };
    let Some(id) = content.block_state(block.id, name) else { return false };
    if id == block.id {
        return true;
    }
    let flags = flags | SetBlockFlags::NO_PARTICLES;
    if !has_room(chunks, &content, pos, id, block.rotation)
        || world.resource_mut::<Chunks>().set_block_with(pos, id, block.rotation, flags).is_err()
    {
        return false;
    }
    feedback::play_sound_at(world, content.block(id).rules.sound.as_deref(), pos.center());
    true
}

/// Whether `id` can take the place of the block at `pos` without removing a neighbour.
pub fn has_room(chunks: &Chunks, content: &Content, pos: BlockPos, id: BlockId, rotation: Rotation) -> bool {
    let is_free = |cell| chunks.block(cell).is_some_and(|there| there.is_empty() || there.filler.origin(cell) == pos);
    cells(content, pos, id, rotation).all(is_free)
}

/// Whether the world, the place and the editor's permissions allow an edit. `is_enabled` picks the switch for that kind
/// of edit out of the gameplay config.
pub fn may_edit(world: &World, editor: Entity, pos: BlockPos, is_enabled: fn(&GameplayConfig) -> bool) -> bool {
    let content = world.resource::<Server>().content();
    let Some(column) = world.resource::<Chunks>().column(pos.chunk()) else { return false };
    let environment = content.environment(column.environment(pos));
    !is_reserved(world, origin(world, pos).map_or(pos, |(origin, _)| origin))
        && is_enabled(content.gameplay(&world.resource::<WorldSettings>().gameplay))
        && (environment.block_modification_allowed || actor::is_creative(world, editor))
        && !actor::is_visitor(world, editor)
}

/// Sends a player the true block, in place of what their client has shown.
pub(crate) fn resend_block(world: &World, player: Entity, pos: BlockPos) {
    if (0..HEIGHT).contains(&pos.y)
        && has_column(world, player, pos.chunk())
        && let (Some(link), Some(block)) = (actor::link(world, player), world.resource::<Chunks>().block(pos))
    {
        let (BlockPos { x, y, z }, block_id) = (pos, block.id.0 as i32);
        let (filler, rotation) = (block.filler.bits() as i16, block.rotation.index() as i8);
        link.send(&ServerSetBlock { x, y, z, block_id, filler, rotation });
    }
}

/// The origin of the block that covers `pos`, unless there is only air.
pub(crate) fn origin(world: &World, pos: BlockPos) -> Option<(BlockPos, Block)> {
    let chunks = world.resource::<Chunks>();
    let block = chunks.block(pos).filter(|block| !block.is_empty())?;
    let origin = block.filler.origin(pos);
    match chunks.block(origin) {
        Some(whole) if whole.id == block.id => Some((origin, whole)),
        // Stored worlds have fillers whose origin is gone.
        _ => Some((pos, block)),
    }
}

/// The cells of a block whose origin is at `pos`.
fn cells(content: &Content, pos: BlockPos, id: BlockId, rotation: Rotation) -> impl Iterator<Item = BlockPos> + use<> {
    let bounds = content.block(id).bounds;
    occupied_cells(bounds.min, bounds.max, rotation).map(move |filler| pos.offset(filler.offset()))
}

pub(crate) fn position(BlockPosition { x, y, z }: BlockPosition) -> BlockPos {
    BlockPos::new(x, y, z)
}

/// The step from a cell to its neighbour beyond a face.
pub(crate) fn face_direction(face: BlockFace) -> IVec3 {
    match face {
        BlockFace::None => IVec3::ZERO,
        BlockFace::Up => IVec3::Y,
        BlockFace::Down => IVec3::NEG_Y,
        BlockFace::North => IVec3::NEG_Z,
        BlockFace::South => IVec3::Z,
        BlockFace::East => IVec3::X,
        BlockFace::West => IVec3::NEG_X,
    }
}

impl Step<'_> {
    /// Tells the client what a cell holds after this step.
    fn record_cell(&mut self, world: &World, pos @ BlockPos { x, y, z }: BlockPos) {
        let block = world.resource::<Chunks>().block(pos).unwrap_or_default();
        let quarters = [block.rotation.yaw(), block.rotation.pitch(), block.rotation.roll()];
        let [rotation_yaw, rotation_pitch, rotation_roll] = quarters.map(|turn| p::Rotation::ALL[usize::from(turn)]);
        let record = &mut self.state.record;
        (record.block_position, record.placed_block_id) = (Some(BlockPosition { x, y, z }), block.id.0 as i32);
        record.block_rotation = Some(BlockRotation { rotation_yaw, rotation_pitch, rotation_roll });
    }
}
