//! A chunk while it is being made.

use std::collections::BTreeMap;

use glam::IVec2;
use hylith_voxel::{
    BlockId, BlockPos, CELLS, CellIndex, Column, ColumnEnvironments, FOOTPRINT, HEIGHT, SIZE, Section, footprint_index,
};
use hylith_worldgen::{GeneratedColumn, Holder};

use crate::materials::{Environment, Material, Palette};

const CELLS_HIGH: usize = HEIGHT as usize;
const SECTION_HEIGHT: usize = SIZE as usize;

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
        lowest_open: 0,
        sky: 0,
        ceiling: 0,
        is_ceiling_exact: false,
    };

    /// Makes every cell dry air in one environment.
    pub(crate) fn clear(&mut self, environment: Environment) {
        self.blocks[..self.used].fill(0);
        self.fluids[..self.used].fill(0);
        self.priorities[..self.used].fill(0);
        self.environments[..if environment == self.sky { self.used } else { CELLS_HIGH }].fill(environment);
        (self.used, self.lowest_open, self.sky) = (0, 0, environment);
        (self.ceiling, self.is_ceiling_exact) = (0, false);
    }

    /// What a cell holds. Outside the world that is dry air.
    #[inline]
    pub(crate) fn material(&self, y: i32) -> Material {
        match self.blocks.get(y as usize) {
            Some(&block) => Material { block, fluid: self.fluids[y as usize] },
            None => Material::default(),
        }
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
        self.fluids[index] = material.fluid;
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
    pub(crate) fn fill(&mut self, heights: std::ops::Range<i32>, material: Material, palette: &Palette) {
        if heights.start == 0 && palette.kind(material.block).is_cube {
            self.lowest_open = heights.end;
        }
        let cells = self.cells_to_write(heights);
        self.ceiling = self.ceiling.max(cells.end as i32 - 1);
        self.blocks[cells.clone()].fill(material.block);
        self.fluids[cells].fill(material.fluid);
    }

    /// As [`fill`](Self::fill), but only where there is a block.
    pub(crate) fn recolour(
        &mut self,
        heights: std::ops::Range<i32>,
        material: Material,
        environment: Option<Environment>,
        palette: &Palette,
    ) {
        if !palette.kind(material.block).is_cube {
            self.lowest_open = self.lowest_open.min(heights.start);
        }
        let cells = cells_of(heights.start..heights.end.min(self.ceiling + 1));
        let blocks = &mut self.blocks[cells.clone()];
        // These loops write every cell, so that they run on vectors.
        if let Some(environment) = environment {
            for (old, &block) in self.environments[cells.clone()].iter_mut().zip(&*blocks) {
                *old = if block == 0 { *old } else { environment };
            }
        }
        for (fluid, block) in self.fluids[cells].iter_mut().zip(blocks) {
            *fluid = if *block == 0 { *fluid } else { material.fluid };
            *block = if *block == 0 { 0 } else { material.block };
        }
    }

    pub(crate) fn fill_environment(&mut self, heights: std::ops::Range<i32>, environment: Environment) {
        let cells = self.cells_to_write(heights);
        self.environments[cells].fill(environment);
    }

    /// Adds a water entry's block and fluid to the cells that no cave or prefab has taken. A prefab that is submerged
    /// gets the fluid too.
    pub(crate) fn add_water(&mut self, heights: std::ops::Range<i32>, water: Material, palette: &Palette) {
        let start = if water.block == 0 { heights.start.max(self.lowest_open) } else { heights.start };
        if water.block != 0 {
            self.lowest_open = self.lowest_open.min(start);
        }
        let cells = self.cells_to_write(start..heights.end);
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

    fn cells_to_write(&mut self, heights: std::ops::Range<i32>) -> std::ops::Range<usize> {
        let cells = cells_of(heights);
        self.used = self.used.max(cells.end);
        cells
    }

    /// The blocks and the fluids of the section that starts at `bottom`, unless that is all sky.
    #[inline]
    fn section(&self, bottom: usize) -> Option<(&[u16; SECTION_HEIGHT], &[u8; SECTION_HEIGHT])> {
        if bottom >= self.used {
            return None;
        }
        self.blocks[bottom..].first_chunk().zip(self.fluids[bottom..].first_chunk())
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
fn cells_of(heights: std::ops::Range<i32>) -> std::ops::Range<usize> {
    let start = heights.start.clamp(0, HEIGHT);
    start as usize..heights.end.clamp(start, HEIGHT) as usize
}

/// Not stopping at the first other value lets this run on vectors.
#[inline]
fn is_dry(fluids: &[u8; SECTION_HEIGHT]) -> bool {
    fluids.iter().fold(0, |all, fluid| all | fluid) == 0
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

    /// Packs the cells into a column, which has no tints and heights yet.
    pub(crate) fn finish(mut self) -> GeneratedColumn {
        let flowing = self.settle_fluids();
        let mut column = Column::from_sections(std::array::from_fn(|number| self.section(number * SECTION_HEIGHT)));
        column.set_environments(self.environments());
        for cell in flowing {
            column.set_ticking(cell, true);
        }
        let mut block_entities = BTreeMap::new();
        for (at, (block, holder)) in self.block_entities {
            if self.stacks[footprint_index(at.x, at.z)].material(at.y).block == block {
                block_entities.insert(at, holder);
            }
        }
        GeneratedColumn { column, entities: self.entities, block_entities }
    }

    /// Removes fluid from solid cubes, and lists the fluid cells that have an open, dry cell below or beside them in
    /// the chunk. The game lets those flow before it hands the chunk over. Here they are flagged for the world's ticks.
    fn settle_fluids(&mut self) -> Vec<BlockPos> {
        let mut flowing = Vec::new();
        for index in 0..FOOTPRINT {
            let (x, z) = (index as i32 % SIZE, index as i32 / SIZE);
            let sides = [(x - 1, z), (x + 1, z), (x, z - 1), (x, z + 1)];
            // A stack stands in for a neighbour that lies outside the chunk, since it is wet where it matters.
            let sides = sides.map(|(x, z)| footprint_index(x.clamp(0, SIZE - 1), z.clamp(0, SIZE - 1)));
            for bottom in (0..CELLS_HIGH).step_by(SECTION_HEIGHT) {
                let Some((_, own)) = self.stacks[index].section(bottom).filter(|(_, fluids)| !is_dry(fluids)) else {
                    continue;
                };
                // In open sea no neighbour is dry, which is quick to see for a whole section.
                let has_dry_side = sides.iter().any(|&side| {
                    let Some((_, other)) = self.stacks[side].section(bottom) else { return true };
                    own.iter().zip(other).fold(false, |any, (&own, &other)| any | ((own != 0) & (other == 0)))
                });
                for y in bottom..bottom + SECTION_HEIGHT {
                    let stack = &self.stacks[index];
                    if stack.fluids[y] == 0 {
                        continue;
                    }
                    let is_open =
                        |stack: &Stack, y: usize| stack.fluids[y] == 0 && !self.palette.kind(stack.blocks[y]).is_cube;
                    let is_open_beside = || has_dry_side && sides.iter().any(|&side| is_open(&self.stacks[side], y));
                    let kind = self.palette.kind(stack.blocks[y]);
                    if kind.is_cube && kind.is_solid {
                        self.stacks[index].fluids[y] = 0;
                    } else if y > 0 && (is_open(stack, y - 1) || is_open_beside()) {
                        flowing.push(BlockPos::new(x, y as i32, z));
                    }
                }
            }
        }
        flowing
    }

    fn section(&self, bottom: usize) -> Section {
        let has_blocks = self.stacks.iter().any(|stack| stack.used > bottom);
        let mut section = if has_blocks { self.blocks(bottom) } else { Section::new() };
        let mut fluids = None;
        for (index, stack) in self.stacks.iter().enumerate() {
            if let Some((_, own)) = stack.section(bottom).filter(|(_, fluids)| !is_dry(fluids)) {
                let fluids = fluids.get_or_insert_with(|| Box::new([0; CELLS]));
                for (y, &fluid) in own.iter().enumerate() {
                    fluids[y * FOOTPRINT + index] = fluid;
                }
            }
        }
        if let Some(fluids) = fluids {
            section.set_fluids_dense(&fluids, &self.palette.fluids);
        }
        section
    }

    /// Packs the blocks of one section. Most go through a table of up to 256 ids. The others, which are turned, are
    /// fillers or do not fit the table, are set singly afterwards.
    fn blocks(&self, bottom: usize) -> Section {
        let mut cells = [0; CELLS];
        let mut table = vec![BlockId::EMPTY];
        let mut slots: Vec<Option<u8>> = vec![None; self.palette.blocks.len()];
        slots[0] = Some(0);
        let mut others = Vec::new();
        for (z, row) in self.stacks.chunks_exact(SIZE as usize).enumerate() {
            // A row of stacks is turned in a small buffer, since writes that lie 1,024 bytes apart evict each other.
            let mut slice = [[0; SIZE as usize]; SECTION_HEIGHT];
            for (x, stack) in row.iter().enumerate().take(SIZE as usize) {
                let Some((blocks, _)) = stack.section(bottom) else { continue };
                for (y, &block) in blocks.iter().enumerate() {
                    if let Some(slot) = slots[usize::from(block)] {
                        slice[y][x] = slot;
                    } else if let (true, Ok(slot)) = (self.palette.kind(block).is_plain(), u8::try_from(table.len())) {
                        table.push(self.palette.kind(block).block.id);
                        slots[usize::from(block)] = Some(slot);
                        slice[y][x] = slot;
                    } else {
                        others.push((CellIndex::at(x as i32, y as i32, z as i32), block));
                    }
                }
            }
            for (layer, line) in cells.as_chunks_mut::<FOOTPRINT>().0.iter_mut().zip(slice) {
                layer.as_chunks_mut().0[z] = line;
            }
        }
        let mut section = Section::from_dense(&cells, &table);
        others.sort_unstable_by_key(|(cell, _)| cell.index());
        for (cell, block) in others {
            section.set_block(cell, self.palette.kind(block).block);
            section.set_support(cell, self.palette.kind(block).support);
        }
        section
    }

    fn environments(&self) -> ColumnEnvironments {
        /// The cells that are compared at once. Most such stretches hold no change.
        const STEP: usize = 16;
        let mut environments = ColumnEnvironments::default();
        for stack in &*self.stacks {
            let mut current = stack.environments[0];
            let stretches = stack.environments.as_chunks::<STEP>().0.iter().take(stack.used.div_ceil(STEP) + 1);
            for (number, stretch) in stretches.enumerate() {
                if *stretch == [current; STEP] {
                    continue;
                }
                for (y, &next) in ((number * STEP) as i32..).zip(stretch) {
                    if next != current {
                        environments.push(y - 1, self.palette.environments[usize::from(current)]);
                        current = next;
                    }
                }
            }
            environments.push(HEIGHT - 1, self.palette.environments[usize::from(current)]);
        }
        environments
    }
}
