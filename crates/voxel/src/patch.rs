//! Changes to many cells of a section at once.

use std::convert::Infallible;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::array::Width;
use crate::palette::Palette;
use crate::spans::Spans;
use crate::{Block, BlockId, CELLS, CellIndex, Fluid, Region, Section};

/// What to put in a cell. A part that is `None` is left as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Cell {
    /// The block.
    pub block: Option<Block>,
    /// The block's [support value](Section::support).
    pub support: u8,
    /// The fluid.
    pub fluid: Option<Fluid>,
}

impl Cell {
    /// Leaves a cell alone.
    pub const KEEP: Self = Self { block: None, support: 0, fluid: None };
    /// Dry air.
    pub const AIR: Self = Self::new(Block::EMPTY, Fluid::EMPTY);

    /// Sets both the block and the fluid.
    pub const fn new(block: Block, fluid: Fluid) -> Self {
        Self { block: Some(block), support: 0, fluid: Some(fluid) }
    }

    /// Tells whether it puts nothing but dry air in a cell.
    pub fn is_air(self) -> bool {
        self.block.is_none_or(Block::is_empty) && self.fluid.is_none_or(Fluid::is_empty)
    }

    /// Returns what is there when this is put over `old`.
    #[must_use]
    pub fn over(self, old: Self) -> Self {
        let support = if self.block.is_some() { self.support } else { old.support };
        Self { block: self.block.or(old.block), support, fluid: self.fluid.or(old.fluid) }
    }
}

/// A [`Cell`] for each cell of a section, kept as runs: four bytes for each change along the cells' order.
#[derive(Clone, Debug, Default)]
pub struct Patch {
    table: Vec<Cell>,
    /// For each run: the cell at which it ends, and its index in the table.
    runs: Vec<(u16, u16)>,
    region: Option<Region>,
}

/// Makes a [`Patch`] from the first cell to the last. Cells that it is not given are left alone.
#[derive(Debug, Default)]
pub struct PatchBuilder {
    patch: Patch,
    table_indexes: FxHashMap<Cell, u16>,
    end: usize,
}

impl PatchBuilder {
    /// Sets `count` cells from `first` on. Those that do not lie after all earlier ones are ignored.
    pub fn set(&mut self, first: CellIndex, count: usize, cell: Cell) {
        self.extend(first.index(), Cell::KEEP);
        self.extend(first.index().saturating_add(count).min(CELLS), cell);
    }

    /// Returns the patch.
    pub fn finish(mut self) -> Patch {
        self.extend(CELLS, Cell::KEEP);
        self.patch.runs.shrink_to_fit();
        let (mut start, keep, mut used) = (0, self.table_indexes.get(&Cell::KEEP).copied(), [0u32; 3]);
        for &(end, table_index) in &self.patch.runs {
            let (first, last) = (std::mem::replace(&mut start, end), end - 1);
            if Some(table_index) == keep {
                continue;
            }
            // `used` has a bit for each x, y and z that the patch writes to.
            for (used, shift) in used.iter_mut().zip([0, 10, 5]) {
                // A run that wraps round along an axis reaches both its ends.
                let wraps = first >> shift >> 5 != last >> shift >> 5;
                *used |= if wraps { 1 | 1 << 31 } else { 1 << (first >> shift & 31) | 1 << (last >> shift & 31) };
            }
        }
        let corner = |side: fn(u32) -> u32| used.map(|used| side(used) as i32);
        self.patch.region = (used[0] != 0).then(|| Region::new(corner(u32::trailing_zeros), corner(u32::ilog2)));
        self.patch
    }

    #[inline]
    fn extend(&mut self, end: usize, cell: Cell) {
        if end <= self.end {
            return;
        }
        self.end = end;
        let Patch { table, runs, .. } = &mut self.patch;
        match runs.last_mut() {
            Some(last) if table[usize::from(last.1)] == cell => last.0 = end as u16,
            _ => {
                let table_index = *self.table_indexes.entry(cell).or_insert_with(|| {
                    table.push(cell);
                    (table.len() - 1) as u16
                });
                runs.push((end as u16, table_index));
            }
        }
    }
}

impl Patch {
    /// Lists the runs of like cells, by their indexes.
    pub fn runs(&self) -> impl ExactSizeIterator<Item = (Range<usize>, Cell)> {
        let mut start = 0;
        self.runs.iter().map(move |&(end, table_index)| {
            (std::mem::replace(&mut start, end.into())..end.into(), self.table[usize::from(table_index)])
        })
    }

    /// Lists the cells whose block passes a test, which is made once for each kind of cell.
    pub fn blocks_where(&self, test: impl Fn(Block) -> bool) -> Vec<(CellIndex, Block)> {
        let passes: Vec<_> = self.table.iter().map(|cell| cell.block.filter(|&block| test(block))).collect();
        let (mut found, mut start) = (Vec::new(), 0);
        let runs = if passes.iter().any(Option::is_some) { &self.runs[..] } else { &[] };
        for &(end, table_index) in runs {
            let cells = std::mem::replace(&mut start, end)..end;
            if let Some(block) = passes[usize::from(table_index)] {
                found.extend(cells.map(|cell| (CellIndex::wrapping(cell.into()), block)));
            }
        }
        found
    }

    /// Returns the least box that holds the cells which it writes, measured from the section's corner.
    pub fn region(&self) -> Option<Region> {
        self.region
    }

    /// Returns what it puts in one cell.
    pub fn get(&self, cell: CellIndex) -> Cell {
        let run = self.runs.get(self.runs.partition_point(|&(end, _)| end <= cell.get()));
        run.map_or(Cell::KEEP, |&(_, table_index)| self.table[usize::from(table_index)])
    }

    /// Returns the bytes of heap that it owns.
    pub fn heap_size(&self) -> usize {
        self.table.capacity() * size_of::<Cell>() + self.runs.capacity() * size_of::<(u16, u16)>()
    }
}

/// What [`Section::patched`] did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Patched {
    /// The patch that puts back what was overwritten.
    pub undo: Patch,
    /// The runs of cells whose block is now another.
    pub blocks: Vec<Range<u16>>,
    /// The runs of cells whose fluid is now another.
    pub fluids: Vec<Range<u16>>,
    /// How many cells differ in any way.
    pub changed: usize,
    /// How many runs were gone through, as a measure of the work.
    pub steps: usize,
}

impl Section {
    /// Returns the blocks, support values and fluids of all cells.
    pub fn to_patch(&self) -> Patch {
        let mut builder = PatchBuilder::default();
        self.each_run(|cells, cell| builder.extend(cells.end, cell));
        builder.finish()
    }

    /// Returns this section with a patch applied, unless that changes nothing. Its environments and ticking bits stay.
    pub fn patched(&self, patch: &Patch) -> (Option<Self>, Patched) {
        let (mut new, mut undo, mut report) = (SectionBuilder::default(), PatchBuilder::default(), Patched::default());
        let (mut runs, mut current) = (patch.runs(), (0..0, Cell::KEEP));
        self.each_run(|mut cells, old| {
            while !cells.is_empty() {
                if current.0.end <= cells.start {
                    current = runs.next().unwrap_or((0..CELLS, Cell::KEEP));
                }
                let (part, put) = (cells.start..cells.end.min(current.0.end), current.1);
                let (now, block) = (put.over(old), put.block.and(old.block));
                let support = if block.is_some() { old.support } else { 0 };
                undo.extend(part.end, Cell { block, support, fluid: put.fluid.and(old.fluid) });
                let note = |list: &mut Vec<Range<u16>>| match list.last_mut() {
                    Some(last) if usize::from(last.end) == part.start => last.end = part.end as u16,
                    _ => list.push(part.start as u16..part.end as u16),
                };
                if now.block != old.block {
                    note(&mut report.blocks);
                }
                if now.fluid != old.fluid {
                    note(&mut report.fluids);
                }
                report.changed += if now == old { 0 } else { part.len() };
                (report.steps, cells.start) = (report.steps + 1, part.end);
                new.push(part, now);
            }
        });
        report.undo = undo.finish();
        ((report.changed > 0).then(|| new.finish(self)), report)
    }

    /// Calls `visit` for runs of like cells, in order, with every part of the cell set.
    fn each_run(&self, mut visit: impl FnMut(Range<usize>, Cell)) {
        let (mut fillers, mut rotations) = (self.fillers.cursor(), self.rotations.cursor());
        let (mut fluids, mut supports) = (self.fluids.cursor(), self.support.cursor());
        self.blocks.runs(|mut cells, id| {
            while !cells.is_empty() {
                let (at, mut end) = (cells.start, cells.end);
                let block = Block { id, filler: fillers(at, &mut end), rotation: rotations(at, &mut end) };
                let (support, fluid) = (supports(at, &mut end), fluids(at, &mut end));
                visit(at..end, Cell { block: Some(block), support, fluid: Some(fluid) });
                cells.start = end;
            }
        });
    }
}

/// Builds a section from runs, given in order.
#[derive(Default)]
struct SectionBuilder {
    section: Section,
    ids: Vec<BlockId>,
    locals: FxHashMap<BlockId, u16>,
    runs: Vec<(u16, u16)>,
}

impl SectionBuilder {
    #[inline]
    fn push(&mut self, cells: Range<usize>, cell: Cell) {
        let (block, fluid) = (cell.block.unwrap_or_default(), cell.fluid.unwrap_or_default());
        let local = *self.locals.entry(block.id).or_insert_with(|| {
            self.ids.push(block.id);
            (self.ids.len() - 1) as u16
        });
        self.runs.push((cells.end as u16, local));
        self.section.fillers.push(cells.clone(), block.filler);
        self.section.rotations.push(cells.clone(), block.rotation);
        self.section.support.push(cells.clone(), cell.support.min(15));
        self.section.fluids.push(cells, Fluid::new(fluid.id, fluid.level));
    }

    fn finish(self, old: &Section) -> Section {
        let Self { mut section, ids, runs, .. } = self;
        if let [only] = ids[..] {
            section.blocks = Palette::uniform(only);
        } else {
            let width = Width::fitting(ids.len());
            let (mut array, mut start) = (vec![0; width.bytes(CELLS)], 0);
            for (end, local) in runs {
                width.fill(&mut array, std::mem::replace(&mut start, end.into())..end.into(), local);
            }
            let Ok(blocks) = Palette::from_array(width, &array, |local| Ok::<_, Infallible>(ids[usize::from(local)]));
            section.blocks = blocks;
        }
        section.ticking = Spans::clone(&old.ticking);
        section.set_environments(old.environments().clone());
        section
    }
}
