//! Changes to blocks and fluids.

use glam::IVec3;
use hylith_voxel::{Block, BlockId, BlockPos, ChunkPos, Filler, Fluid, HEIGHT, Rotation, occupied_cells};

use super::{Chunks, ColumnStatus, Loaded, Unavailable};

const FACES: [IVec3; 6] = [IVec3::X, IVec3::NEG_X, IVec3::Y, IVec3::NEG_Y, IVec3::Z, IVec3::NEG_Z];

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
    /// The edit touches a column that cannot be had.
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
}

impl Chunks {
    /// The block at `pos`, if its column is in memory.
    pub fn block(&self, pos: BlockPos) -> Option<Block> {
        Some(self.column(pos.chunk())?.block(pos))
    }

    /// Puts a block with its origin at `pos`, and fillers in the other cells that its hitbox covers. Each block that it
    /// overlaps is removed whole, with its block entity. Setting what is already there changes nothing.
    pub fn set_block(&mut self, pos: BlockPos, id: BlockId, rotation: Rotation) -> Result<(), EditError> {
        let rotation = if id == BlockId::EMPTY { Rotation::NONE } else { rotation };
        let block = |filler| {
            let mut block = Block::new(id);
            (block.filler, block.rotation) = (filler, rotation);
            block
        };
        let placed: Vec<_> =
            self.shape(id, rotation).map(|filler| (pos.offset(filler.offset()), block(filler))).collect();
        let (mut cleared, mut differs) = (Vec::new(), false);
        for &(cell, block) in &placed {
            self.check(cell)?;
            differs |= self.block(cell) != Some(block);
            self.find_cells(cell, &mut cleared)?;
        }
        if differs {
            cleared.into_iter().for_each(|cell| self.set_cell(cell, Block::EMPTY));
            placed.into_iter().for_each(|(cell, block)| self.set_cell(cell, block));
        }
        Ok(())
    }

    /// Sets the fluid in one cell.
    pub fn set_fluid(&mut self, pos: BlockPos, fluid: Fluid) -> Result<(), EditError> {
        self.check(pos)?;
        if self.column(pos.chunk()).is_some_and(|column| column.fluid(pos) != fluid)
            && let Some(loaded) = self.change(pos.chunk())
        {
            loaded.chunk.column.set_fluid(pos, fluid);
            loaded.frames.changes.fluids.push(pos);
        }
        Ok(())
    }

    fn check(&self, pos: BlockPos) -> Result<(), EditError> {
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
        let Some(block) = self.block(start).filter(|block| !block.is_empty() && !found.contains(&start)) else {
            return Ok(());
        };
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

    fn set_cell(&mut self, pos: BlockPos, block: Block) {
        let source = self.source.clone();
        let Some(Loaded { chunk, frames, .. }) = self.change(pos.chunk()) else { return };
        chunk.column.set_block(pos, block);
        chunk.column.set_support(pos, 0);
        chunk.extras.remove_block_entity(pos);
        frames.changes.blocks.push(pos);
        if chunk.column.update_height(pos, |id| source.content.block(id).opacity) {
            frames.changes.heights.push(BlockPos::new(pos.x, 0, pos.z));
        }
    }

    /// A column that is about to change, marked for saving and for its viewers.
    fn change(&mut self, pos: ChunkPos) -> Option<&mut Loaded> {
        if self.loaded(pos)?.frames.changes.is_empty() {
            self.edited.push(pos);
        }
        self.revision += 1;
        let revision = self.revision;
        let loaded = self.loaded_mut(pos)?;
        loaded.changed_at = revision;
        Some(loaded)
    }
}
