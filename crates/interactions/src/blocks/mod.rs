//! What players do to blocks.

pub(crate) mod breaking;
pub(crate) mod chest;
mod door;
pub(crate) mod placing;

use bevy_ecs::prelude::*;
use hylith_blocks::is_reserved;
use hylith_content::{BlockUse, Content, GameplayConfig};
use hylith_play::{actor, has_column, tell_column};
use hylith_protocol::packets::{PlaySoundEvent3D, Position, ServerSetBlock, SoundCategory};
use hylith_server::{Server, Session};
use hylith_voxel::{Block, BlockId, BlockPos, HEIGHT, Rotation, occupied_cells};
use hylith_world::{Chunks, SetBlockFlags, WorldSettings};

/// A visitor who is granted this permission may open and close doors.
const DOORS_PERMISSION: &str = "hylith.doors";

/// Uses the block that covers `pos`, and tells whether that did anything.
pub(crate) fn use_block(world: &mut World, player: Entity, pos: BlockPos) -> bool {
    let Some((origin, block)) = origin(world, pos) else { return false };
    if !actor::can_reach(world, player, pos) || is_reserved(world, origin) {
        return false;
    }
    let content = world.resource::<Server>().content();
    let rules = &content.block(block.id).rules;
    match rules.usage {
        BlockUse::Door | BlockUse::Trapdoor => {
            may_use_doors(world, player) && door::toggle(world, &content, player, origin)
        }
        BlockUse::Container => {
            !actor::refuse_visitor(world, player, "open chests")
                && chest::open(world, player, origin, rules.item.as_deref())
        }
        _ => rules.harvest.as_ref().is_some_and(|gives| breaking::harvest(world, player, origin, gives)),
    }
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

fn may_use_doors(world: &World, player: Entity) -> bool {
    let is_granted = |session: &Session| world.resource::<Server>().allows(session.client().uuid, DOORS_PERMISSION);
    world.get(player).is_some_and(is_granted) || !actor::refuse_visitor(world, player, "use doors")
}

/// The origin of the block that covers `pos`, unless there is only air.
fn origin(world: &World, pos: BlockPos) -> Option<(BlockPos, Block)> {
    let chunks = world.resource::<Chunks>();
    let block = chunks.block(pos).filter(|block| !block.is_empty())?;
    let origin = block.filler.origin(pos);
    match chunks.block(origin) {
        Some(whole) if whole.id == block.id => Some((origin, whole)),
        // Stored worlds have fillers whose origin is gone.
        _ => Some((pos, block)),
    }
}

/// Whether the world, the place and the player's permissions allow an edit. `is_enabled` picks the switch for that kind
/// of edit out of the gameplay config.
fn may_edit(world: &World, player: Entity, pos: BlockPos, is_enabled: fn(&GameplayConfig) -> bool) -> bool {
    let content = world.resource::<Server>().content();
    let Some(column) = world.resource::<Chunks>().column(pos.chunk()) else { return false };
    let environment = content.environment(column.environment(pos));
    actor::can_reach(world, player, pos)
        && !is_reserved(world, origin(world, pos).map_or(pos, |(origin, _)| origin))
        && is_enabled(content.gameplay(&world.resource::<WorldSettings>().gameplay))
        && (environment.block_modification_allowed || actor::is_creative(world, player))
        && !actor::is_visitor(world, player)
}

/// The cells of a block whose origin is at `pos`.
fn cells(content: &Content, pos: BlockPos, id: BlockId, rotation: Rotation) -> impl Iterator<Item = BlockPos> + use<> {
    let bounds = content.block(id).bounds;
    occupied_cells(bounds.min, bounds.max, rotation).map(move |filler| pos.offset(filler.offset()))
}

/// The block that is the state `name` of `id`.
fn state(content: &Content, id: BlockId, name: &str) -> Option<BlockId> {
    content.block(id).states.iter().find(|(state, _)| state == name).map(|&(_, id)| id)
}

/// Puts the block at an origin into a state, and plays the state's sound. It tells whether the block has that state,
/// and room for it.
fn set_state(world: &mut World, pos: BlockPos, name: &str) -> bool {
    let mut chunks = world.resource_mut::<Chunks>();
    let content = chunks.content();
    let Some(block) = chunks.block(pos) else { return false };
    let Some(id) = state(&content, block.id, name) else { return false };
    // A state that is larger must not take another block's place.
    let is_free = |cell| {
        chunks.block(cell).is_some_and(|there| {
            !content.block(there.id).is_solid() && !chunks.has_block_entity(cell) || there.filler.origin(cell) == pos
        })
    };
    let flags = SetBlockFlags::SAME_BLOCK | SetBlockFlags::NO_PARTICLES;
    if !cells(&content, pos, id, block.rotation).all(is_free)
        || chunks.set_block_with(pos, id, block.rotation, flags).is_err()
    {
        return false;
    }
    if let Some(sound_event_index) = content.block(id).rules.sound.as_deref().and_then(|id| content.sound_event(id)) {
        let ([x, y, z], category) = (pos.center().into(), SoundCategory::SFX);
        let position = Some(Position { x, y, z });
        let sound =
            PlaySoundEvent3D { sound_event_index, category, position, volume_modifier: 1.0, pitch_modifier: 1.0 };
        tell_column(world, pos.chunk(), &sound);
    }
    true
}
