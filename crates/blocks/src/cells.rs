//! Reading cells for fluids, support and grass.

use glam::IVec3;
use hylith_content::{BlockType, Content};
use hylith_voxel::{Block, BlockPos, ChunkPos, Fluid};
use hylith_world::{Chunks, ColumnStatus};

/// A world's cells, for reading.
#[derive(Clone, Copy)]
pub(crate) struct CellView<'a> {
    pub(crate) chunks: &'a Chunks,
    pub(crate) content: &'a Content,
}

#[derive(Clone, Copy)]
pub(crate) struct Cell<'a> {
    pub(crate) block: Block,
    pub(crate) kind: &'a BlockType,
    pub(crate) fluid: Fluid,
}

impl<'a> CellView<'a> {
    /// The cell at `pos`, unless nothing is known of it: its column is not in memory, or no pack defines its block.
    pub(crate) fn known(self, pos: BlockPos) -> Option<Cell<'a>> {
        self.cell(pos).filter(|cell| !cell.kind.is_placeholder)
    }

    pub(crate) fn cell(self, pos: BlockPos) -> Option<Cell<'a>> {
        let column = self.chunks.column(pos.chunk())?;
        let block = column.block(pos);
        Some(Cell { block, kind: self.content.block(block.id), fluid: column.fluid(pos) })
    }

    /// Whether a column within `reach` blocks of `pos` may yet be loaded. The reach is at most 16.
    pub(crate) fn is_pending_near(self, pos: BlockPos, reach: i32) -> bool {
        let corners = [(-1, -1), (-1, 1), (1, -1), (1, 1)].map(|(x, z)| pos.offset(IVec3::new(x, 0, z) * reach));
        corners.iter().any(|corner| corner.chunk() != pos.chunk() && is_pending(self.chunks, corner.chunk()))
    }

    /// Whether the block that covers `pos` must be left in place, since it is unknown or may hold items.
    pub(crate) fn is_protected(self, pos: BlockPos) -> bool {
        self.known(pos).is_none_or(|cell| {
            cell.kind.block_entity.is_some() || self.chunks.has_block_entity(cell.block.filler.origin(pos))
        })
    }
}

pub(crate) fn is_pending(chunks: &Chunks, pos: ChunkPos) -> bool {
    matches!(chunks.status(pos), ColumnStatus::Pending)
}

/// The 27 steps to a cell and its neighbours.
pub(crate) fn around() -> impl Iterator<Item = IVec3> {
    (0..27).map(|n| IVec3::new(n % 3, n / 9, n / 3 % 3) - 1)
}

/// A column and its eight neighbours, as `[z][x]`.
pub(crate) fn columns_around(pos: ChunkPos) -> [[ChunkPos; 3]; 3] {
    [-1, 0, 1].map(|z| [-1, 0, 1].map(|x| ChunkPos::new(pos.x.wrapping_add(x), pos.z.wrapping_add(z))))
}

/// A number that differs between neighbours, with which their work is spread over the ticks.
pub(crate) fn stagger(x: i32, y: i32, z: i32) -> u64 {
    let mixed = [x, y, z].iter().fold(0u64, |hash, &n| (hash ^ n as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    mixed >> 32
}
