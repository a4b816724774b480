//! What a column holds besides blocks and fluids: heights, tints, environments, ticking bits and support values.

use glam::IVec3;
use hylith_voxel::{BlockId, BlockPos, ChunkPos, EnvironmentId, HEIGHT};
use rustc_hash::FxHashMap;

use super::{Chunks, EditError};

impl Chunks {
    /// Sets the height that clients are told for the x and z of `pos`, until an edit there moves it. `None` is no block.
    pub fn set_height(&mut self, x: i32, z: i32, height: Option<i32>) -> Result<(), EditError> {
        let pos = BlockPos::new(x, 0, z);
        self.check(BlockPos::new(x, height.unwrap_or(0), z))?;
        if let Some(loaded) = self.change(pos.chunk()) {
            let before = loaded.chunk.column.clone();
            loaded.chunk.column.set_heights(|at_x, at_z| {
                if (at_x, at_z) == (x & 31, z & 31) { height } else { before.height(at_x, at_z) }
            });
            loaded.frames.changes.heights.push(pos);
        }
        Ok(())
    }

    /// Sets the colour of grass and leaves at an x and z, as `0xAARRGGBB`.
    pub fn set_tint(&mut self, x: i32, z: i32, tint: u32) -> Result<(), EditError> {
        let pos = BlockPos::new(x, 0, z);
        self.check(pos)?;
        if let Some(loaded) = self.change(pos.chunk()) {
            loaded.chunk.column.set_tint(x, z, tint);
            loaded.frames.resend.tints = true;
        }
        Ok(())
    }

    /// Sets the environment of one cell.
    pub fn set_environment(&mut self, pos: BlockPos, environment: EnvironmentId) -> Result<(), EditError> {
        self.check(pos)?;
        if let Some(loaded) = self.change(pos.chunk()) {
            loaded.chunk.column.set_environment(pos, environment);
            loaded.frames.resend.environments[pos.section().y as usize] = true;
        }
        Ok(())
    }

    /// How many cells of a loaded column hold each block, air included.
    pub fn block_counts(&self, pos: ChunkPos) -> Option<Vec<(BlockId, usize)>> {
        let mut counts = FxHashMap::<_, usize>::default();
        self.column(pos)?
            .sections()
            .iter()
            .flat_map(|section| section.block_counts())
            .for_each(|(id, count)| *counts.entry(id).or_default() += count);
        let mut counts = Vec::from_iter(counts);
        counts.sort_unstable();
        Some(counts)
    }

    /// Sets or clears the bit that makes a cell tick. Nothing happens outside the loaded columns.
    pub fn set_ticking(&mut self, pos: BlockPos, ticking: bool) {
        let differs = |section: &hylith_voxel::Section| section.is_ticking(pos.cell()) != ticking;
        if (0..HEIGHT).contains(&pos.y)
            && let Some(loaded) =
                self.loaded_mut(pos.chunk()).filter(|loaded| differs(loaded.chunk.column.section(pos.section().y)))
        {
            loaded.chunk.column.set_ticking(pos, ticking);
            self.mark_unsaved(pos.chunk());
        }
    }

    /// The columns in which a ticking bit may have been set since the last call, or that have begun to tick.
    pub fn take_flagged_columns(&mut self) -> impl Iterator<Item = ChunkPos> + use<> {
        std::mem::take(&mut self.flagged).into_iter()
    }

    /// The cells of a loaded column whose ticking bit is set, from the bottom up.
    pub fn ticking_cells(&self, pos: ChunkPos) -> impl Iterator<Item = BlockPos> {
        let sections = (0..).zip(self.column(pos).into_iter().flat_map(|column| column.sections()));
        sections.flat_map(move |(y, section)| section.ticking_cells().map(move |cell| pos.section(y).block(cell)))
    }

    /// As [`Chunks::ticking_cells`], and clears their bits.
    pub fn take_ticking(&mut self, pos: ChunkPos) -> Vec<BlockPos> {
        let cells: Vec<_> = self.ticking_cells(pos).collect();
        for &cell in cells.iter() {
            self.set_ticking(cell, false);
        }
        cells
    }

    /// Makes those of the 27 cells round `pos` tick that hold a block or a fluid.
    pub fn wake_around(&mut self, pos: BlockPos) {
        for cell in (0..27).map(|at| pos.offset(IVec3::new(at % 3, at / 9, at / 3 % 3) - 1)) {
            if self
                .column(cell.chunk())
                .is_some_and(|column| column.block_id(cell) != BlockId::EMPTY || !column.fluid(cell).is_empty())
            {
                self.set_ticking(cell, true);
            }
        }
    }

    /// Sets a block's support value: 0 where it is held directly, 1 to 14 for its distance, 15 if it needs none.
    pub fn set_support(&mut self, pos: BlockPos, support: u8) {
        if self.loaded_mut(pos.chunk()).is_some_and(|loaded| loaded.chunk.column.set_support(pos, support) != support) {
            self.mark_unsaved(pos.chunk());
        }
    }

    /// Whether a loaded column was stored with the request to be scanned for ticking blocks.
    pub fn needs_scan(&self, pos: ChunkPos) -> bool {
        self.loaded(pos).is_some_and(|loaded| loaded.chunk.extras.needs_physics())
    }
}
