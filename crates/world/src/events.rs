//! The events that a world raises.

use bevy_ecs::prelude::*;
use hylith_ecs::{Cancellable, GameEvent, Store};
use hylith_voxel::{Block, BlockId, BlockPos, Rotation};

use crate::{Chunks, EditError, SetBlockFlags};

/// A player or a command is about to place a block. A handler may change `block` and `rotation`, or cancel.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PlaceBlock {
    /// The player, unless it is the console.
    pub by: Option<Entity>,
    /// Where the block's origin goes.
    pub pos: BlockPos,
    /// The block.
    pub block: BlockId,
    /// How it is turned.
    pub rotation: Rotation,
}

/// A player or a command is about to remove a block, or to replace it. A handler may cancel.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BreakBlock {
    /// The player, unless it is the console.
    pub by: Option<Entity>,
    /// The block's origin.
    pub pos: BlockPos,
    /// The block.
    pub block: Block,
}

/// An edit has given a block a block entity, or has taken one away with its block.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BlockEntityChanged {
    /// The block.
    pub pos: BlockPos,
    /// The new block entity, if one was made.
    pub entity: Option<Entity>,
}

/// The world is about to save for the last time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WorldStopping {
    /// What went wrong, if the world has died.
    pub failure: Option<String>,
}

impl BlockEntityChanged {
    /// For a plugin that adds or removes a block entity itself, to raise.
    pub fn new(pos: BlockPos, entity: Option<Entity>) -> Self {
        Self { pos, entity }
    }
}

impl GameEvent for PlaceBlock {
    fn entity(&self) -> Option<Entity> {
        self.by
    }
}

impl GameEvent for BreakBlock {
    fn entity(&self) -> Option<Entity> {
        self.by
    }
}

impl Cancellable for PlaceBlock {}
impl Cancellable for BreakBlock {}
impl GameEvent for BlockEntityChanged {}
impl GameEvent for WorldStopping {}

/// Sets a block on someone's behalf: raises [`BreakBlock`] for each block that would go and [`PlaceBlock`] unless the
/// new one is air, and makes the edit if no handler cancels. The neighbours react to it, but the block itself stays
/// until one of them changes, even where it has no support.
pub fn edit_block(
    world: &mut World,
    by: Option<Entity>,
    pos: BlockPos,
    block: BlockId,
    rotation: Rotation,
) -> Result<(), EditError> {
    let mut place = PlaceBlock { by, pos, block, rotation };
    // An edit that cannot be made raises no event.
    world.resource::<Chunks>().displaced(pos, block, rotation)?;
    if block != BlockId::EMPTY {
        place = world.raise(place).allowed().ok_or(EditError::Cancelled)?;
    }
    for (pos, block) in world.resource::<Chunks>().displaced(pos, place.block, place.rotation)? {
        world.raise(BreakBlock { by, pos, block }).allowed().ok_or(EditError::Cancelled)?;
    }
    let mut chunks = world.resource_mut::<Chunks>();
    chunks.set_block_with(pos, place.block, place.rotation, SetBlockFlags::UPDATE_NEIGHBOURS)?;
    if place.block != BlockId::EMPTY && chunks.column(pos.chunk()).is_some_and(|column| column.fluid(pos).is_empty()) {
        chunks.set_ticking(pos, false);
    }
    Ok(())
}
