//! What players do to blocks.

pub(crate) mod breaking;
pub(crate) mod chest;
mod door;
pub(crate) mod placing;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::{BlockUse, Content, GameplayConfig, HitboxId};
use hylith_play::{has_column, tell_column};
use hylith_protocol::packets::{PlaySoundEvent3D, Position, ServerSetBlock, SoundCategory};
use hylith_server::Server;
use hylith_voxel::{Block, BlockId, BlockPos, HEIGHT, Region, Rotation, occupied_cells};
use hylith_world::{Chunks, SetBlockFlags, WorldSettings};

use crate::{actor, visitor};

/// A box that is being rewritten over several ticks. Nobody places, breaks or uses a block in it meanwhile, and its
/// chests are closed, since their items could be doubled or lost.
#[derive(Resource, Clone, Copy, Debug)]
pub struct Reserved(pub Region);

fn is_reserved(world: &World, pos: BlockPos) -> bool {
    world.get_resource::<Reserved>().is_some_and(|reserved| reserved.0.contains(pos.into()))
}

/// Uses the block that covers `pos`, and tells whether that did anything.
pub(crate) fn use_block(world: &mut World, player: Entity, pos: BlockPos) -> bool {
    let Some((origin, block)) =
        origin(world, pos).filter(|&(origin, _)| actor::reaches(world, player, pos) && !is_reserved(world, origin))
    else {
        return false;
    };
    let content = world.resource::<Server>().content();
    let rules = &content.block(block.id).rules;
    match rules.usage {
        BlockUse::Door | BlockUse::Trapdoor => {
            !visitor::refuse_door(world, player) && door::toggle(world, &content, player, origin)
        }
        BlockUse::Container => {
            !visitor::refuse(world, player, "open chests") && chest::open(world, player, origin).is_some()
        }
        _ => rules.harvest.as_ref().is_some_and(|gives| breaking::harvest(world, player, origin, gives)),
    }
}

/// The origin of the block that covers `pos`, unless there is only air.
fn origin(world: &World, pos: BlockPos) -> Option<(BlockPos, Block)> {
    let block = world.resource::<Chunks>().block(pos).filter(|block| !block.is_empty())?;
    let origin = block.filler.origin(pos);
    // Stored worlds have fillers whose origin is gone.
    let whole = world.resource::<Chunks>().block(origin).filter(|other| other.id == block.id);
    Some(whole.map_or((pos, block), |whole| (origin, whole)))
}

/// Whether the world, the place and the player's permissions allow an edit that `rule` is the switch for.
fn may_edit(world: &World, player: Entity, pos: BlockPos, rule: fn(&GameplayConfig) -> bool) -> bool {
    let (server, is_creative) = (world.resource::<Server>(), actor::is_creative(world, player));
    let content = server.content();
    let place =
        world.resource::<Chunks>().column(pos.chunk()).map(|column| content.environment(column.environment(pos)));
    actor::reaches(world, player, pos)
        && !is_reserved(world, origin(world, pos).map_or(pos, |(origin, _)| origin))
        && rule(content.gameplay(&world.resource::<WorldSettings>().gameplay))
        && place.is_some_and(|place| place.block_modification_allowed || is_creative)
        && !visitor::is_visitor(world, player)
}

/// Sends a player the true block, in place of what their client has shown.
pub(crate) fn correct(world: &World, player: Entity, pos: BlockPos) {
    if (0..HEIGHT).contains(&pos.y)
        && has_column(world, player, pos.chunk())
        && let Some((link, block)) = actor::link(world, player).zip(world.resource::<Chunks>().block(pos))
    {
        let (BlockPos { x, y, z }, block_id) = (pos, block.id.0 as i32);
        let (filler, rotation) = (block.filler.bits() as i16, block.rotation.index() as i8);
        link.send(&ServerSetBlock { x, y, z, block_id, filler, rotation });
    }
}

/// The cells of a block whose origin is at `pos`.
fn cells(content: &Content, pos: BlockPos, id: BlockId, rotation: Rotation) -> impl Iterator<Item = BlockPos> + use<> {
    let bounds = content.block(id).bounds;
    occupied_cells(bounds.min, bounds.max, rotation).map(move |filler| pos.offset(filler.offset()))
}

/// The block that is a state of `id`.
fn state(content: &Content, id: BlockId, name: &str) -> Option<BlockId> {
    content.block(id).states.iter().find(|(state, _)| state == name).map(|&(_, id)| id)
}

/// Puts the block at an origin into a state, if it has that, and plays the state's sound.
fn set_state(world: &mut World, pos: BlockPos, name: &str) -> Option<()> {
    let mut chunks = world.resource_mut::<Chunks>();
    let (content, block) = (chunks.content(), chunks.block(pos)?);
    let id = state(&content, block.id, name)?;
    // A state that is larger must not take another block's place.
    let is_free = |cell| {
        chunks.block(cell).is_some_and(|there| {
            !content.block(there.id).is_solid() && !chunks.has_block_entity(cell) || there.filler.origin(cell) == pos
        })
    };
    cells(&content, pos, id, block.rotation).all(is_free).then_some(())?;
    chunks.set_block_with(pos, id, block.rotation, SetBlockFlags::SAME_BLOCK | SetBlockFlags::NO_PARTICLES).ok()?;
    if let Some(sound_event_index) = content.block(id).rules.sound.as_deref().and_then(|id| content.sound_event(id)) {
        let ([x, y, z], category) = (pos.center().into(), SoundCategory::SFX);
        let position = Some(Position { x, y, z });
        let sound =
            PlaySoundEvent3D { sound_event_index, category, position, volume_modifier: 1.0, pitch_modifier: 1.0 };
        tell_column(world, pos.chunk(), &sound);
    }
    Some(())
}

/// Whether a point is inside a whole, solid cube that a pack defines.
pub(crate) fn is_wall(chunks: &Chunks, content: &Content, point: DVec3) -> bool {
    let pos = BlockPos::containing(point);
    let block = chunks.column(pos.chunk()).map(|column| content.block(column.block_id(pos)));
    block.is_some_and(|block| block.is_solid() && block.hitbox == HitboxId::FULL && !block.is_placeholder)
}

/// Points along a line, close enough together to meet every wall that it crosses.
pub(crate) fn points_between(from: DVec3, to: DVec3) -> impl Iterator<Item = DVec3> {
    let count = (from.distance(to) * 4.0).ceil().min(1024.0) as u32;
    (1..count).map(move |step| from.lerp(to, f64::from(step) / f64::from(count)))
}
