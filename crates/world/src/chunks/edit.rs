//! Changes to blocks and fluids.

use bevy_ecs::message::Message;
use bson::Document;
use glam::IVec3;
use hylith_protocol::packets::{BlockParticleEvent, Position, SpawnBlockParticleSystem};
use hylith_storage::Chunk;
use hylith_voxel::{Block, BlockId, BlockPos, ChunkPos, Filler, Fluid, HEIGHT, Rotation, occupied_cells};

use super::contents::Deferred;
use super::{Chunks, ColumnStatus, Loaded, Unavailable};

/// The steps to the six cells that share a face with one.
const FACES: [IVec3; 6] = [IVec3::X, IVec3::NEG_X, IVec3::Y, IVec3::NEG_Y, IVec3::Z, IVec3::NEG_Z];

/// How many edits of one column show particles in a tick.
const MAX_PARTICLES_PER_TICK: usize = 8;

bitflags::bitflags! {
    /// How [`Chunks::set_block_with`] departs from a plain edit. The bits are those of the game's own server.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct SetBlockFlags: u16 {
        /// Raises no [`BlockEntityChanged`](crate::BlockEntityChanged).
        const NO_NOTIFY = 1;
        /// Does not give the block the block entity that its type has.
        const NO_BLOCK_ENTITY = 2;
        /// Shows no particles.
        const NO_PARTICLES = 4;
        /// Sets only the origin's cell, however large the block is.
        const NO_FILLERS = 8;
        /// Has the light worked out again, even if the block is the same.
        const INVALIDATE_LIGHT = 64;
        /// Makes the 27 cells round each changed one tick, so that fluids flow and supports are checked.
        const UPDATE_NEIGHBOURS = 256;
        /// Leaves the heightmap as it is.
        const NO_HEIGHTMAP = 512;
        /// Leaves the block entity and the support value at the origin, as a change of state does. The bit is Hylith's.
        const SAME_BLOCK = 1 << 15;
    }
}

/// A cell's block or fluid has changed. Read these with a `MessageReader`; they are written in `world::publish`.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CellChanged {
    /// The cell.
    pub pos: BlockPos,
    /// The block before.
    pub old: Block,
    /// The block after.
    pub new: Block,
    /// Whether it is the fluid that changed.
    pub fluid_changed: bool,
    /// How the edit was made.
    pub flags: SetBlockFlags,
}

/// Why an edit was not made. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// A cell of the block would lie below or above the world.
    #[error("y {0} is outside the world, which reaches from 0 to 319")]
    OutsideHeight(i32),
    /// The edit touches a column that is not in memory. [`Chunks::when_loaded`] gets it.
    #[error("the column {0} is not loaded")]
    NotLoaded(ChunkPos),
    /// A handler cancelled the edit.
    #[error("a plugin does not allow it")]
    Cancelled,
    /// The edit touches a column that cannot be had.
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
}

/// The cells that an edit fills, and those of the blocks that it removes.
#[derive(Default)]
struct Plan {
    placed: Vec<(BlockPos, Block)>,
    cleared: Vec<BlockPos>,
}

impl Chunks {
    /// The block at `pos`, if its column is in memory.
    pub fn block(&self, pos: BlockPos) -> Option<Block> {
        Some(self.column(pos.chunk())?.block(pos))
    }

    /// As [`Chunks::set_block_with`], with [`SetBlockFlags::UPDATE_NEIGHBOURS`].
    pub fn set_block(&mut self, pos: BlockPos, id: BlockId, rotation: Rotation) -> Result<(), EditError> {
        self.set_block_with(pos, id, rotation, SetBlockFlags::UPDATE_NEIGHBOURS)
    }

    /// Puts a block with its origin at `pos`, and fillers in the other cells that its hitbox covers. Each block that it
    /// overlaps is removed whole, with its block entity, whether or not the column ticks. Setting what is already
    /// there changes nothing.
    pub fn set_block_with(
        &mut self,
        pos: BlockPos,
        id: BlockId,
        rotation: Rotation,
        flags: SetBlockFlags,
    ) -> Result<(), EditError> {
        let Plan { placed, cleared } = self.plan(pos, id, rotation, flags)?;
        let old = self.block(pos).unwrap_or(Block::EMPTY);
        if placed.is_empty() {
            let unchanged = CellChanged { pos, old, new: old, fluid_changed: false, flags };
            if flags.contains(SetBlockFlags::INVALIDATE_LIGHT) {
                self.changed_cells.push(unchanged);
            }
            return Ok(());
        }
        let emptied = cleared.into_iter().filter(|cell| placed.iter().all(|(other, _)| other != cell));
        for (cell, block) in emptied.map(|cell| (cell, Block::EMPTY)).chain(placed.iter().copied()) {
            self.set_cell(cell, block, flags);
        }
        if !flags.contains(SetBlockFlags::NO_BLOCK_ENTITY) && self.source.content.block(id).block_entity.is_some() {
            self.deferred.push(Deferred::Make(pos, id, flags));
        }
        let shown = self.loaded_mut(pos.chunk()).map(|loaded| &mut loaded.frames.changes.particles);
        if let Some(shown) = shown
            && shown.len() < MAX_PARTICLES_PER_TICK
            && !flags.contains(SetBlockFlags::NO_PARTICLES)
        {
            let (block, particle_type) = if id == BlockId::EMPTY {
                (old.id, BlockParticleEvent::Break)
            } else {
                (id, BlockParticleEvent::Build)
            };
            let [x, y, z] = pos.center().into();
            shown.push(SpawnBlockParticleSystem {
                block_id: block.0 as i32,
                particle_type,
                position: Some(Position { x, y, z }),
            });
        }
        Ok(())
    }

    /// Sets the fluid in one cell, and makes the cells round it tick.
    pub fn set_fluid(&mut self, pos: BlockPos, fluid: Fluid) -> Result<(), EditError> {
        self.check(pos)?;
        if self.column(pos.chunk()).is_some_and(|column| column.fluid(pos) != fluid)
            && let Some(loaded) = self.change(pos.chunk())
        {
            loaded.chunk.column.set_fluid(pos, fluid);
            loaded.frames.changes.fluids.push(pos);
            let (block, flags) = (loaded.chunk.column.block(pos), SetBlockFlags::UPDATE_NEIGHBOURS);
            self.changed_cells.push(CellChanged { pos, old: block, new: block, fluid_changed: true, flags });
            self.wake_around(pos);
        }
        Ok(())
    }

    /// The origins of the blocks that an edit would remove.
    pub(crate) fn displaced(
        &self,
        pos: BlockPos,
        id: BlockId,
        rotation: Rotation,
    ) -> Result<Vec<(BlockPos, Block)>, EditError> {
        let cleared = self.plan(pos, id, rotation, SetBlockFlags::empty())?.cleared.into_iter();
        let mut origins: Vec<_> =
            cleared.filter_map(|cell| self.block(cell).map(|block| (block.filler.origin(cell), block))).collect();
        origins.sort_by_key(|(origin, block)| (*origin, block.filler.bits()));
        origins.dedup_by_key(|(origin, _)| *origin);
        Ok(origins)
    }

    /// What an edit would do, which is nothing if it would change nothing.
    fn plan(&self, pos: BlockPos, id: BlockId, rotation: Rotation, flags: SetBlockFlags) -> Result<Plan, EditError> {
        let rotation = if id == BlockId::EMPTY { Rotation::NONE } else { rotation };
        let (mut plan, mut differs) = (Plan::default(), false);
        for filler in
            self.shape(id, rotation).take(if flags.contains(SetBlockFlags::NO_FILLERS) { 1 } else { usize::MAX })
        {
            let (cell, mut block) = (pos.offset(filler.offset()), Block::new(id));
            (block.filler, block.rotation) = (filler, rotation);
            self.check(cell)?;
            differs |= self.block(cell) != Some(block);
            self.find_cells(cell, &mut plan.cleared)?;
            plan.placed.push((cell, block));
        }
        if differs && !flags.contains(SetBlockFlags::SAME_BLOCK) {
            plan.cleared.iter().try_for_each(|&cell| self.check_block_entity(cell))?;
        }
        Ok(if differs { plan } else { Plan::default() })
    }

    /// Refuses to remove a block whose stored block entity cannot be read, since what it holds would be lost.
    fn check_block_entity(&self, pos: BlockPos) -> Result<(), EditError> {
        if let Some(Loaded { chunk, live: None, .. }) = self.loaded(pos.chunk())
            && chunk.extras.has_block_entity(pos)
            && let Err(error) = chunk.extras.contents()
        {
            let cause = format!("the entities of the column {} cannot be read: {error}", pos.chunk());
            return Err(Unavailable::Failed(cause.into()).into());
        }
        Ok(())
    }

    pub(super) fn check(&self, pos: BlockPos) -> Result<(), EditError> {
        match self.status(pos.chunk()) {
            _ if !(0..HEIGHT).contains(&pos.y) => Err(EditError::OutsideHeight(pos.y)),
            ColumnStatus::Loaded(_) => Ok(()),
            ColumnStatus::Pending => Err(EditError::NotLoaded(pos.chunk())),
            ColumnStatus::Unavailable(why) => Err(why.clone().into()),
        }
    }

    /// The fillers of a block type, the origin's first.
    fn shape(&self, id: BlockId, rotation: Rotation) -> impl Iterator<Item = Filler> + use<> {
        let bounds = self.source.content.block(id).bounds;
        let others = occupied_cells(bounds.min, bounds.max, rotation).filter(|&filler| filler != Filler::NONE);
        std::iter::once(Filler::NONE).chain(others)
    }

    /// Adds the cells of the block that covers `start` to `found`. They are found by their fillers, since the hitbox
    /// of a stored block may be unknown, or may have changed since it was placed.
    fn find_cells(&self, start: BlockPos, found: &mut Vec<BlockPos>) -> Result<(), EditError> {
        let Some(block) = self.block(start) else { return Ok(()) };
        if block.is_empty() || found.contains(&start) {
            return Ok(());
        }
        let origin = block.filler.origin(start);
        let may_be_large = start != origin
            || self.source.content.block(block.id).is_placeholder
            || self.shape(block.id, block.rotation).nth(1).is_some();
        let mut next = found.len();
        found.push(start);
        while let Some(&cell) = found.get(next) {
            next += 1;
            for neighbour in FACES.map(|face| cell.offset(face)) {
                match self.block(neighbour) {
                    Some(other)
                        if other.id == block.id
                            && other.filler.origin(neighbour) == origin
                            && !found.contains(&neighbour) =>
                    {
                        found.push(neighbour);
                    }
                    None if may_be_large && matches!(self.status(neighbour.chunk()), ColumnStatus::Pending) => {
                        return Err(EditError::NotLoaded(neighbour.chunk()));
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn set_cell(&mut self, pos: BlockPos, new: Block, flags: SetBlockFlags) {
        let source = self.source.clone();
        let Some(Loaded { chunk, frames, live, .. }) = self.change(pos.chunk()) else { return };
        let old = chunk.column.set_block(pos, new);
        frames.changes.blocks.push(pos);
        if !flags.contains(SetBlockFlags::NO_HEIGHTMAP)
            && chunk.column.update_height(pos, |id| source.content.block(id).opacity)
        {
            frames.changes.heights.push(BlockPos::new(pos.x, 0, pos.z));
        }
        if !flags.contains(SetBlockFlags::SAME_BLOCK) || new.is_empty() || new.filler != Filler::NONE {
            chunk.column.set_support(pos, 0);
            let removal = match live {
                Some(live) => live.block_entities.remove(&pos).map(|entity| Deferred::Remove(pos, Some(entity), flags)),
                None => stored_block_entity(chunk, pos).map(|holder| Deferred::RemoveStored(pos, holder, flags)),
            };
            chunk.extras.remove_block_entity(pos);
            if matches!(removal, Some(Deferred::Remove(..))) {
                self.regrouped.insert(pos.chunk());
            }
            self.deferred.extend(removal);
        }
        self.changed_cells.push(CellChanged { pos, old, new, fluid_changed: false, flags });
        if flags.contains(SetBlockFlags::UPDATE_NEIGHBOURS) {
            self.wake_around(pos);
        }
    }

    /// A column that is about to change, marked for saving and for its viewers.
    pub(super) fn change(&mut self, pos: ChunkPos) -> Option<&mut Loaded> {
        self.edited.insert(pos);
        self.mark_unsaved(pos);
        self.loaded_mut(pos)
    }
}

/// The saved form of the block entity at `pos`, in a column that does not tick.
fn stored_block_entity(chunk: &Chunk, pos: BlockPos) -> Option<Document> {
    if !chunk.extras.has_block_entity(pos) {
        return None;
    }
    chunk.extras.contents().ok()?.block_entities.remove(&BlockPos::new(pos.x & 31, pos.y, pos.z & 31))
}
