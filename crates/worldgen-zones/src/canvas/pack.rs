//! Packs a finished canvas into the sections that a world keeps.

use std::collections::BTreeMap;

use bson::Bson;
use hylith_content::Content;
use hylith_storage::json_to_bson;
use hylith_voxel::{
    BlockId, BlockPos, CELLS, ChunkPos, Column, ColumnEnvironments, FOOTPRINT, Filler, HEIGHT, SIZE, Section,
    footprint_index,
};
use hylith_worldgen::GeneratedColumn;

use super::{CELLS_HIGH, Canvas, Stack};
use crate::materials::Palette;

const SIDE: usize = SIZE as usize;

/// The cells of the sections that are in use, one byte each, in the order of a section.
struct Dense {
    blocks: Vec<[u8; CELLS]>,
    /// These are the canvas's own indexes. A dry section has none.
    fluids: Vec<Option<Box<[u8; CELLS]>>>,
    /// The ids that `blocks` point to.
    table: Vec<BlockId>,
    /// For each of the palette's blocks, its index in `table`.
    slots: Vec<Option<u8>>,
    /// The blocks that are not plain, or do not fit the table. They are set singly afterwards.
    others: Vec<(BlockPos, u16)>,
}

impl Canvas<'_> {
    /// Packs the cells into a column, which has no tints yet.
    ///
    /// Prefabs list their own filler cells. Tall plants get none, as in the game's land up to March 2026.
    pub(crate) fn finish(self, pos: ChunkPos, content: &Content) -> GeneratedColumn {
        let flowing = self.unsettled_fluids();
        let sections = self.stacks.iter().map(|stack| stack.used).max().unwrap_or(0).div_ceil(SIDE);
        let (mut dense, mut environments) = (Dense::new(sections, &self.palette), ColumnEnvironments::default());
        for (z, row) in self.stacks.as_chunks::<SIDE>().0.iter().enumerate() {
            dense.add_row(z, row, &self.palette);
            row.iter().for_each(|stack| stack.push_environments(&mut environments, &self.palette));
        }
        let mut block_entities = BTreeMap::new();
        for &(at, block) in &dense.others {
            let block = self.palette.kind(block).block;
            if block.filler == Filler::NONE
                && let Some(Bson::Document(holder)) = content.block(block.id).block_entity.as_ref().map(json_to_bson)
            {
                block_entities.insert(pos.block(at.x, at.y, at.z), holder);
            }
        }
        let mut column = dense.into_column(&self.palette);
        column.set_heights(|x, z| {
            let stack = &mut self.stacks[footprint_index(x, z)];
            let surface = stack.surface(&self.palette);
            if self.palette.kind(stack.material(surface).block).has_height { Some(surface) } else { None }
        });
        column.set_environments(environments);
        for cell in flowing {
            column.set_ticking(cell, true);
        }
        for (at, (block, holder)) in self.block_entities {
            if self.stacks[footprint_index(at.x, at.z)].material(at.y).block == block {
                block_entities.insert(at, holder);
            }
        }
        GeneratedColumn { column, entities: self.entities, block_entities }
    }

    /// The fluid cells that lie in a solid cube, or have an open, dry cell below or beside them in the chunk. The game lets
    /// those settle before it hands the chunk over. Here they are flagged for the world's ticks.
    fn unsettled_fluids(&self) -> Vec<BlockPos> {
        let mut flowing = Vec::new();
        for index in 0..FOOTPRINT {
            let (x, z) = (index as i32 % SIZE, index as i32 / SIZE);
            let sides = [(x - 1, z), (x + 1, z), (x, z - 1), (x, z + 1)];
            // A stack stands in for a neighbour that lies outside the chunk, since it is wet where it matters.
            let sides = sides.map(|(x, z)| footprint_index(x.clamp(0, SIZE - 1), z.clamp(0, SIZE - 1)));
            for bottom in (0..CELLS_HIGH).step_by(SIDE) {
                let Some(own) = self.stacks[index].wet_section(bottom) else {
                    continue;
                };
                // In open sea no neighbour is dry, which is quick to see for a whole section.
                let has_dry_side = sides.iter().any(|&side| {
                    let Some(other) = self.stacks[side].wet_section(bottom) else { return true };
                    own.iter().zip(other).fold(false, |any, (&own, &other)| any | ((own != 0) & (other == 0)))
                });
                for y in bottom..bottom + SIDE {
                    let stack = &self.stacks[index];
                    if stack.fluids[y] == 0 {
                        continue;
                    }
                    let is_open =
                        |stack: &Stack, y: usize| stack.fluids[y] == 0 && !self.palette.kind(stack.blocks[y]).is_cube;
                    let is_open_beside = || has_dry_side && sides.iter().any(|&side| is_open(&self.stacks[side], y));
                    let kind = self.palette.kind(stack.blocks[y]);
                    let can_spread = y > 0 && (is_open(stack, y - 1) || is_open_beside());
                    if can_spread || (kind.is_cube && kind.is_solid) {
                        flowing.push(BlockPos::new(x, y as i32, z));
                    }
                }
            }
        }
        flowing
    }
}

impl Dense {
    fn new(sections: usize, palette: &Palette) -> Self {
        let mut slots = vec![None; palette.blocks.len()];
        slots[0] = Some(0);
        let (blocks, fluids) = (vec![[0; CELLS]; sections], vec![None; sections]);
        Self { blocks, fluids, table: vec![BlockId::EMPTY], slots, others: Vec::new() }
    }

    fn add_row(&mut self, z: usize, row: &[Stack; SIDE], palette: &Palette) {
        // The row is turned in a small buffer, since writes that lie 1,024 bytes apart evict each other from the cache.
        let mut lines = [[0; SIDE]; CELLS_HIGH];
        for (x, stack) in row.iter().enumerate() {
            if let Some(next) = row.get(x + 1) {
                next.prefetch_used();
            }
            for (y, (line, &block)) in lines.iter_mut().zip(&stack.blocks[..stack.used]).enumerate() {
                line[x] = match self.slots[usize::from(block)] {
                    Some(slot) => slot,
                    None => self.new_slot(block, BlockPos::new(x as i32, y as i32, z as i32), palette),
                };
            }
            for (number, fluids) in self.fluids.iter_mut().enumerate() {
                let Some(own) = stack.wet_section(number * SIDE) else { continue };
                let layers = fluids.get_or_insert_with(|| Box::new([0; CELLS])).as_chunks_mut::<FOOTPRINT>().0;
                for (layer, &fluid) in layers.iter_mut().zip(own) {
                    layer[z * SIDE + x] = fluid;
                }
            }
        }
        for (layer, line) in self.blocks.as_flattened_mut().as_chunks_mut::<FOOTPRINT>().0.iter_mut().zip(&lines) {
            layer.as_chunks_mut().0[z] = *line;
        }
    }

    #[cold]
    fn new_slot(&mut self, block: u16, at: BlockPos, palette: &Palette) -> u8 {
        let (true, Ok(slot)) = (palette.kind(block).is_plain(), u8::try_from(self.table.len())) else {
            self.others.push((at, block));
            return 0;
        };
        self.table.push(palette.kind(block).block.id);
        *self.slots[usize::from(block)].insert(slot)
    }

    fn into_column(mut self, palette: &Palette) -> Column {
        let mut sections: [Section; _] = std::array::from_fn(|_| Section::new());
        for (section, (blocks, fluids)) in sections.iter_mut().zip(self.blocks.iter().zip(&self.fluids)) {
            *section = Section::from_dense(blocks, &self.table);
            if let Some(fluids) = fluids {
                section.set_fluids_dense(fluids, &palette.fluids);
            }
        }
        // Sparse values are cheapest to set in the order of their cells.
        self.others.sort_unstable_by_key(|(at, _)| (at.y, at.z, at.x));
        for (at, block) in self.others {
            let (section, kind) = (&mut sections[at.y as usize / SIDE], palette.kind(block));
            section.set_block(at.cell(), kind.block);
            section.set_support(at.cell(), kind.support);
        }
        Column::from_sections(sections)
    }
}

impl Stack {
    /// The fluids of the section that starts at `bottom`, unless it is dry.
    #[inline]
    fn wet_section(&self, bottom: usize) -> Option<&[u8; SIDE]> {
        if bottom >= self.wet_below {
            return None;
        }
        self.fluids[bottom..].first_chunk().filter(|fluids| **fluids != [0; SIDE])
    }

    fn push_environments(&self, out: &mut ColumnEnvironments, palette: &Palette) {
        /// The cells that are compared at once. Most such stretches hold no change.
        const STEP: usize = 8;
        let mut current = self.environments[0];
        let stretches = self.environments.as_chunks::<STEP>().0.iter().take(self.used.div_ceil(STEP) + 1);
        for (number, stretch) in stretches.enumerate() {
            if *stretch == [current; STEP] {
                continue;
            }
            for (y, &next) in ((number * STEP) as i32..).zip(stretch) {
                if next != current {
                    out.push(y - 1, palette.environments[usize::from(current)]);
                    current = next;
                }
            }
        }
        out.push(HEIGHT - 1, palette.environments[usize::from(current)]);
    }
}
