//! A chunk while it is being made.

mod pack;

use std::collections::BTreeMap;
use std::ops::Range;

use glam::IVec2;
use hylith_voxel::{BlockPos, FOOTPRINT, HEIGHT, footprint_index};
use hylith_worldgen::Holder;

use crate::materials::{Environment, Material, Palette};
use crate::vectors::prefetch;

const CELLS_HIGH: usize = HEIGHT as usize;

/// A write succeeds if its priority is at least the cell's. The ground's two, 1 and 2, lose against all of these, so
/// they are not stored.
pub(crate) mod priority {
    pub(crate) const COVER: u8 = 3;
    pub(crate) const CAVE_COVER: u8 = 5;
    pub(crate) const CAVE: u8 = 6;
    pub(crate) const PREFAB_IN_CAVE: u8 = 7;
    pub(crate) const CAVE_PREFAB: u8 = 8;
    pub(crate) const PREFAB: u8 = 9;
    /// A flag beside the priority of a cell that water may still fill.
    pub(crate) const SUBMERGED: u8 = 0x80;
}

/// The cells at one x and z, from the bottom up. Every stage works along these.
#[derive(Clone)]
pub(crate) struct Stack {
    blocks: [u16; CELLS_HIGH],
    fluids: [u8; CELLS_HIGH],
    priorities: [u8; CELLS_HIGH],
    environments: [Environment; CELLS_HIGH],
    /// From this height on, nothing has been written since the stack was cleared. More than half of a stack is sky, and
    /// never touching that keeps a chunk within the processor's cache.
    used: usize,
    /// No cell from this height on has had a fluid, so most stacks never touch their fluids.
    wet_below: usize,
    /// Below this height, each cell is a cube or is closed to water.
    lowest_open: i32,
    /// The environment with which it was cleared.
    sky: Environment,
    /// No block above this height [has height](crate::materials::BlockKind::has_height).
    ceiling: i32,
    /// Whether the block at `ceiling` is known to be the highest that has height.
    is_ceiling_exact: bool,
}

/// Memory for the stacks of one chunk, in footprint order. It is reused, since fresh pages would cost more than the
/// ground does.
pub(crate) type Stacks = Vec<Stack>;

pub(crate) struct Canvas<'a> {
    pub(crate) stacks: &'a mut [Stack],
    pub(crate) palette: Palette,
    pub(crate) entities: Vec<Holder>,
    /// Each with the block that it belongs to, which something else may yet replace.
    pub(crate) block_entities: BTreeMap<BlockPos, (u16, Holder)>,
}

impl Stack {
    const EMPTY: Self = Self {
        blocks: [0; CELLS_HIGH],
        fluids: [0; CELLS_HIGH],
        priorities: [0; CELLS_HIGH],
        environments: [0; CELLS_HIGH],
        used: 0,
        wet_below: 0,
        lowest_open: 0,
        sky: 0,
        ceiling: 0,
        is_ceiling_exact: false,
    };

    /// Makes every cell dry air in one environment.
    pub(crate) fn clear(&mut self, environment: Environment) {
        self.blocks[..self.used].fill(0);
        self.fluids[..self.wet_below].fill(0);
        self.priorities[..self.used].fill(0);
        self.environments[..if environment == self.sky { self.used } else { CELLS_HIGH }].fill(environment);
        (self.used, self.wet_below, self.lowest_open, self.sky) = (0, 0, 0, environment);
        (self.ceiling, self.is_ceiling_exact) = (0, false);
    }

    /// Fetches the cells that the last chunk has used, which the next one most likely uses too.
    pub(crate) fn prefetch_used(&self) {
        /// The bytes that the processor fetches at once.
        const CACHE_LINE: usize = 64;
        for y in (0..self.used).step_by(CACHE_LINE / size_of::<u16>()) {
            self.prefetch(y as i32);
        }
    }

    /// What a cell holds. Outside the world that is dry air.
    #[inline]
    pub(crate) fn material(&self, y: i32) -> Material {
        match self.blocks.get(y as usize) {
            Some(&block) if (y as usize) < self.wet_below => Material { block, fluid: self.fluids[y as usize] },
            Some(&block) => Material { block, fluid: 0 },
            None => Material::default(),
        }
    }

    /// Fetches what a write near some height will need. A chunk is larger than the processor's cache, and
    /// fetching for several stacks in a row lets their waits for memory overlap.
    #[inline]
    pub(crate) fn prefetch(&self, y: i32) {
        let y = y.clamp(0, HEIGHT - 1) as usize;
        prefetch(&self.used);
        prefetch(&self.blocks[y]);
        prefetch(&self.priorities[y]);
        prefetch(&self.environments[y]);
    }

    #[inline]
    pub(crate) fn priority(&self, y: i32) -> u8 {
        self.priorities.get(y as usize).map_or(0, |stored| stored & !priority::SUBMERGED)
    }

    /// Sets a cell whatever its priority, and tells whether it lies in the world.
    #[inline]
    pub(crate) fn set(&mut self, y: i32, priority: u8, material: Material, environment: Option<Environment>) -> bool {
        let index = y as usize;
        if index >= CELLS_HIGH {
            return false;
        }
        self.used = self.used.max(index + 1);
        if priority <= priority::COVER || priority & priority::SUBMERGED != 0 {
            self.lowest_open = self.lowest_open.min(y);
        }
        self.blocks[index] = material.block;
        if self.may_be_wet(material, index..index + 1) {
            self.fluids[index] = material.fluid;
        }
        self.priorities[index] = priority;
        if let Some(environment) = environment {
            self.environments[index] = environment;
        }
        if y >= self.ceiling {
            (self.ceiling, self.is_ceiling_exact) = (y, false);
        }
        true
    }

    /// Sets the cells of some heights, as the ground does first.
    pub(crate) fn fill(&mut self, heights: Range<i32>, material: Material, palette: &Palette) {
        if heights.start == 0 && palette.kind(material.block).is_cube {
            self.lowest_open = heights.end;
        }
        let cells = self.cells_to_write(heights);
        self.ceiling = self.ceiling.max(cells.end as i32 - 1);
        self.blocks[cells.clone()].fill(material.block);
        if self.may_be_wet(material, cells.clone()) {
            self.fluids[cells].fill(material.fluid);
        }
    }

    /// As [`fill`](Self::fill), but only where there is a block.
    pub(crate) fn recolour(
        &mut self,
        heights: Range<i32>,
        material: Material,
        environment: Option<Environment>,
        palette: &Palette,
    ) {
        if !palette.kind(material.block).is_cube {
            self.lowest_open = self.lowest_open.min(heights.start);
        }
        let cells = cells_of(heights.start..heights.end.min(self.ceiling + 1));
        let may_be_wet = self.may_be_wet(material, cells.clone());
        let blocks = &mut self.blocks[cells.clone()];
        // These loops write every cell, so that they run on vectors.
        if let Some(environment) = environment {
            for (old, &block) in self.environments[cells.clone()].iter_mut().zip(&*blocks) {
                *old = if block == 0 { *old } else { environment };
            }
        }
        if may_be_wet {
            for (fluid, &block) in self.fluids[cells].iter_mut().zip(&*blocks) {
                *fluid = if block == 0 { *fluid } else { material.fluid };
            }
        }
        for block in blocks {
            *block = if *block == 0 { 0 } else { material.block };
        }
    }

    pub(crate) fn fill_environment(&mut self, heights: Range<i32>, environment: Environment) {
        let cells = self.cells_to_write(heights);
        self.environments[cells].fill(environment);
    }

    /// Adds a water entry's block and fluid to the cells that no cave or prefab has taken. A prefab that is submerged
    /// gets the fluid too.
    pub(crate) fn add_water(&mut self, heights: Range<i32>, water: Material, palette: &Palette) {
        let start = if water.block == 0 { heights.start.max(self.lowest_open) } else { heights.start };
        if water.block != 0 {
            self.lowest_open = self.lowest_open.min(start);
            (self.ceiling, self.is_ceiling_exact) = (self.ceiling.max(heights.end - 1).min(HEIGHT - 1), false);
        }
        let cells = self.cells_to_write(start..heights.end);
        self.may_be_wet(water, cells.clone());
        let (blocks, priorities) = (&mut self.blocks[cells.clone()], &self.priorities[cells.clone()]);
        if water.block != 0 {
            for (block, &priority) in blocks.iter_mut().zip(priorities) {
                *block = if priority <= priority::COVER { water.block } else { *block };
            }
        }
        for ((fluid, &block), &priority) in self.fluids[cells].iter_mut().zip(&*blocks).zip(priorities) {
            if !palette.kind(block).is_cube && (priority <= priority::COVER || priority & priority::SUBMERGED != 0) {
                *fluid = water.fluid;
            }
        }
    }

    /// Notes that a material is about to be written to some cells, and tells whether their fluids need writing.
    #[inline]
    fn may_be_wet(&mut self, material: Material, cells: Range<usize>) -> bool {
        if material.fluid != 0 && !cells.is_empty() {
            self.wet_below = self.wet_below.max(cells.end);
        }
        cells.start < self.wet_below
    }

    fn cells_to_write(&mut self, heights: Range<i32>) -> Range<usize> {
        let cells = cells_of(heights);
        self.used = self.used.max(cells.end);
        cells
    }

    /// The highest block that is not transparent, or 0. It is remembered until a cell at or above it is [set](Self::set),
    /// so the ground must be complete.
    #[inline]
    pub(crate) fn surface(&mut self, palette: &Palette) -> i32 {
        if !self.is_ceiling_exact {
            (self.ceiling, self.is_ceiling_exact) = (self.surface_below(self.ceiling, palette), true);
        }
        self.ceiling
    }

    /// The highest block at or below `from` that is not transparent, or 0.
    #[inline]
    pub(crate) fn surface_below(&self, from: i32, palette: &Palette) -> i32 {
        self.blocks[..=from as usize].iter().rposition(|&block| palette.kind(block).has_height).unwrap_or(0) as i32
    }
}

/// The indexes of those heights that lie in the world.
fn cells_of(heights: Range<i32>) -> Range<usize> {
    let start = heights.start.clamp(0, HEIGHT);
    start as usize..heights.end.clamp(start, HEIGHT) as usize
}

impl<'a> Canvas<'a> {
    /// The stacks may hold an earlier chunk. The ground clears each.
    pub(crate) fn new(stacks: &'a mut Stacks, palette: Palette) -> Self {
        stacks.resize(FOOTPRINT, Stack::EMPTY);
        Self { stacks, palette, entities: Vec::new(), block_entities: BTreeMap::new() }
    }

    /// The stack of a column, by its coordinates in the world.
    #[inline]
    pub(crate) fn stack(&mut self, column: IVec2) -> (&mut Stack, &Palette) {
        (&mut self.stacks[footprint_index(column.x, column.y)], &self.palette)
    }
}
