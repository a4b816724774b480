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
    pub(crate) blocks: [u16; CELLS_HIGH],
    pub(crate) fluids: [u8; CELLS_HIGH],
    pub(crate) priorities: [u8; CELLS_HIGH],
    pub(crate) environments: [Environment; CELLS_HIGH],
    /// No block above this height [has height](crate::materials::BlockKind::has_height).
    ceiling: i32,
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
        ceiling: 0,
    };

    /// Makes every cell dry air in one environment.
    pub(crate) fn clear(&mut self, environment: Environment) {
        self.blocks.fill(0);
        self.fluids.fill(0);
        self.priorities.fill(0);
        self.environments.fill(environment);
        self.ceiling = 0;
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
        self.blocks[index] = material.block;
        self.fluids[index] = material.fluid;
        self.priorities[index] = priority;
        if let Some(environment) = environment {
            self.environments[index] = environment;
        }
        self.ceiling = self.ceiling.max(y);
        true
    }

    /// Sets the cells of some heights, as the ground does.
    pub(crate) fn fill(&mut self, heights: std::ops::Range<i32>, material: Material) {
        let cells = cells_of(heights);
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
    ) {
        let cells = cells_of(heights);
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
        self.environments[cells_of(heights)].fill(environment);
    }

    /// The highest block that is not transparent, or 0. It is remembered for the next call.
    #[inline]
    pub(crate) fn surface(&mut self, palette: &Palette) -> i32 {
        self.ceiling = self.surface_below(self.ceiling, palette);
        self.ceiling
    }

    /// The highest block at or below `from` that is not transparent, or 0.
    #[inline]
    pub(crate) fn surface_below(&self, from: i32, palette: &Palette) -> i32 {
        self.blocks[..=from as usize].iter().rposition(|&block| palette.kind(block).has_height).unwrap_or(0) as i32
    }
}

/// The indexes of those heights that lie in the world.
pub(crate) fn cells_of(heights: std::ops::Range<i32>) -> std::ops::Range<usize> {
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
                if self.stacks[index].fluids[bottom..bottom + SECTION_HEIGHT] == [0; SECTION_HEIGHT] {
                    continue;
                }
                for y in bottom..bottom + SECTION_HEIGHT {
                    let stack = &self.stacks[index];
                    if stack.fluids[y] == 0 {
                        continue;
                    }
                    let is_open =
                        |stack: &Stack, y: usize| stack.fluids[y] == 0 && !self.palette.kind(stack.blocks[y]).is_cube;
                    let kind = self.palette.kind(stack.blocks[y]);
                    if kind.is_cube && kind.is_solid {
                        self.stacks[index].fluids[y] = 0;
                    } else if y > 0
                        && (is_open(stack, y - 1) || sides.iter().any(|&side| is_open(&self.stacks[side], y)))
                    {
                        flowing.push(BlockPos::new(x, y as i32, z));
                    }
                }
            }
        }
        flowing
    }

    fn section(&self, bottom: usize) -> Section {
        let heights = bottom..bottom + SECTION_HEIGHT;
        let has_blocks = self.stacks.iter().any(|stack| stack.blocks[heights.clone()] != [0; SECTION_HEIGHT]);
        let mut section = if has_blocks { self.blocks(bottom) } else { Section::new() };
        let mut fluids = None;
        for (index, stack) in self.stacks.iter().enumerate() {
            if stack.fluids[heights.clone()] != [0; SECTION_HEIGHT] {
                let fluids = fluids.get_or_insert_with(|| Box::new([0; CELLS]));
                for (y, &fluid) in stack.fluids[heights.clone()].iter().enumerate() {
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
            for y in 0..SECTION_HEIGHT {
                let first = y * FOOTPRINT + z * SIZE as usize;
                for (x, (cell, stack)) in cells[first..].iter_mut().zip(row).enumerate() {
                    let block = stack.blocks[bottom + y];
                    if let Some(slot) = slots[usize::from(block)] {
                        *cell = slot;
                    } else if let (true, Ok(slot)) = (self.palette.kind(block).is_plain(), u8::try_from(table.len())) {
                        table.push(self.palette.kind(block).block.id);
                        slots[usize::from(block)] = Some(slot);
                        *cell = slot;
                    } else {
                        others.push((CellIndex::at(x as i32, y as i32, z as i32), block));
                    }
                }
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
            for (number, stretch) in stack.environments.as_chunks::<STEP>().0.iter().enumerate() {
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
