//! A cube of 32,768 cells.

use std::convert::Infallible;

use crate::array::Width;
use crate::palette::Palette;
use crate::spans::Spans;
use crate::{Block, BlockId, CELLS, CellIndex, EnvironmentId, Environments, Filler, Fluid, Rotation};

/// The blocks, fluids, environments, support values and ticking bits of 32 x 32 x 32 cells.
///
/// Block ids take half a byte or a byte a cell, up to the highest layer that differs from the top
/// one. Everything else costs memory only where it is set. Each setter returns the old value.
#[derive(Clone, Debug)]
pub struct Section {
    pub(crate) blocks: Palette,
    pub(crate) fillers: Spans<Filler>,
    pub(crate) rotations: Spans<Rotation>,
    pub(crate) fluids: Spans<Fluid>,
    pub(crate) support: Spans<u8>,
    pub(crate) ticking: Spans<bool>,
    environments: Environments,
}

impl Section {
    /// Makes a dry section of air.
    pub fn new() -> Self {
        Self::filled(BlockId::EMPTY)
    }

    /// Makes a section with the same block in every cell.
    pub fn filled(id: BlockId) -> Self {
        Self::with_blocks(Palette::uniform(id))
    }

    /// Makes a section whose cell `i` holds the block `table[cells[i]]`.
    ///
    /// The table may have unused and repeated entries. A cell that points past its end holds
    /// [`BlockId::UNKNOWN`].
    pub fn from_dense(cells: &[u8; CELLS], table: &[BlockId]) -> Self {
        let id = |local: u16| Ok::<_, Infallible>(table.get(usize::from(local)).copied().unwrap_or(BlockId::UNKNOWN));
        let Ok(blocks) = Palette::from_array(Width::Byte, cells, id);
        Self::with_blocks(blocks)
    }

    fn with_blocks(blocks: Palette) -> Self {
        Self {
            blocks,
            fillers: Spans::default(),
            rotations: Spans::default(),
            fluids: Spans::default(),
            support: Spans::default(),
            ticking: Spans::default(),
            environments: Environments::default(),
        }
    }

    /// Returns the type of the block in a cell, which is quicker than [`block`](Self::block).
    #[inline]
    pub fn block_id(&self, cell: CellIndex) -> BlockId {
        self.blocks.get(cell)
    }

    /// Returns the block in a cell.
    pub fn block(&self, cell: CellIndex) -> Block {
        Block { id: self.blocks.get(cell), filler: self.fillers.get(cell), rotation: self.rotations.get(cell) }
    }

    /// Sets the block in a cell. Its fluid, support value and ticking bit stay as they are.
    pub fn set_block(&mut self, cell: CellIndex, block: Block) -> Block {
        Block {
            id: self.blocks.set(cell, block.id),
            filler: self.fillers.set(cell, block.filler),
            rotation: self.rotations.set(cell, block.rotation),
        }
    }

    /// Tells whether every block is air. The section may still hold fluids.
    pub fn is_air(&self) -> bool {
        self.blocks.only() == Some(BlockId::EMPTY)
    }

    /// Lists each block type in the section, air included, with its number of cells.
    pub fn block_counts(&self) -> impl Iterator<Item = (BlockId, usize)> {
        self.blocks.entries().map(|(_, id, count)| (id, count.into()))
    }

    /// Returns the fluid in a cell.
    #[inline]
    pub fn fluid(&self, cell: CellIndex) -> Fluid {
        self.fluids.get(cell)
    }

    /// Sets the fluid in a cell, normalized as by [`Fluid::new`].
    pub fn set_fluid(&mut self, cell: CellIndex, fluid: Fluid) -> Fluid {
        self.fluids.set(cell, Fluid::new(fluid.id, fluid.level))
    }

    /// Replaces all fluids: cell `i` gets `table[cells[i]]`, and is dry past the table's end.
    ///
    /// A generator can pass the same `cells` as to [`from_dense`](Self::from_dense).
    pub fn set_fluids_dense(&mut self, cells: &[u8; CELLS], table: &[Fluid]) {
        self.fluids = Spans::default();
        Width::Byte.runs(cells, |cells, local| {
            if let Some(fluid) = table.get(usize::from(local)) {
                self.fluids.push(cells, Fluid::new(fluid.id, fluid.level));
            }
        });
        self.fluids.shrink_to_fit();
    }

    /// Tells whether any cell holds a fluid.
    pub fn has_fluid(&self) -> bool {
        !self.fluids.is_empty()
    }

    /// Returns the environment of a cell.
    pub fn environment(&self, cell: CellIndex) -> EnvironmentId {
        self.environments.get(cell)
    }

    /// Sets the environment of a cell.
    pub fn set_environment(&mut self, cell: CellIndex, id: EnvironmentId) -> EnvironmentId {
        self.environments.set(cell, id)
    }

    /// Returns the environments of all cells.
    pub fn environments(&self) -> &Environments {
        &self.environments
    }

    /// Replaces the environments of all cells.
    pub fn set_environments(&mut self, environments: Environments) {
        self.environments = environments;
    }

    /// Returns a cell's support value: 0 for none, 1 to 14 for a distance, 15 for a decoration.
    pub fn support(&self, cell: CellIndex) -> u8 {
        self.support.get(cell)
    }

    /// Sets a cell's support value, which stops at 15.
    pub fn set_support(&mut self, cell: CellIndex, support: u8) -> u8 {
        self.support.set(cell, support.min(15))
    }

    /// Tells whether a cell is flagged for the next block tick.
    pub fn is_ticking(&self, cell: CellIndex) -> bool {
        self.ticking.get(cell)
    }

    /// Flags a cell for the next block tick, or clears its flag.
    pub fn set_ticking(&mut self, cell: CellIndex, ticking: bool) -> bool {
        self.ticking.set(cell, ticking)
    }

    /// Lists the flagged cells in index order.
    pub fn ticking_cells(&self) -> impl Iterator<Item = CellIndex> {
        self.ticking.cells()
    }

    /// Packs the block ids and the environments more tightly, which suits a section that is kept for long. Edits then take longer, and may undo it.
    pub fn compact(&mut self) {
        self.blocks.pack();
        self.environments.pack();
    }

    /// Returns the bytes of heap that the section owns, without its own size.
    pub fn heap_size(&self) -> usize {
        self.blocks.heap_size()
            + self.fillers.heap_size()
            + self.rotations.heap_size()
            + self.fluids.heap_size()
            + self.support.heap_size()
            + self.ticking.heap_size()
            + self.environments.heap_size()
    }
}

impl Default for Section {
    fn default() -> Self {
        Self::new()
    }
}

/// Sections are equal when their cells are, however those are packed.
impl PartialEq for Section {
    fn eq(&self, other: &Self) -> bool {
        self.fillers == other.fillers
            && self.rotations == other.rotations
            && self.fluids == other.fluids
            && self.support == other.support
            && self.ticking == other.ticking
            && self.environments == other.environments
            && match (self.blocks.only(), other.blocks.only()) {
                (Some(ours), Some(theirs)) => ours == theirs,
                _ => CellIndex::all().all(|cell| self.block_id(cell) == other.block_id(cell)),
            }
    }
}

impl Eq for Section {}
