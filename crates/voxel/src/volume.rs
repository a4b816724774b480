//! A box of cells that belongs to no world.

use glam::IVec3;
use rustc_hash::FxHashMap;

use crate::{Cell, CellIndex, Orientation, Patch, PatchBuilder, Region, Section, SectionPos};

/// A [`Cell`] for each position in a box, at two bytes a cell. All start as [`Cell::KEEP`].
#[derive(Clone, Debug)]
pub struct Volume {
    region: Region,
    cells: Vec<u16>,
    table: Vec<Cell>,
    table_indexes: FxHashMap<Cell, u16>,
}

/// Why a [`Volume`] cannot hold something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum VolumeError {
    /// The box has this many cells, which is more than [`Volume::MAX_CELLS`].
    #[error("it spans {0} cells, and the limit is {limit}", limit = Volume::MAX_CELLS)]
    TooLarge(u64),
    /// There are too many kinds of cell.
    #[error("it has more than 65535 different combinations of block, rotation and fluid")]
    TooVaried,
}

impl Volume {
    /// The most cells that a volume has.
    pub const MAX_CELLS: u64 = 1 << 26;

    /// Makes a volume that leaves every cell alone.
    pub fn new(region: Region) -> Result<Self, VolumeError> {
        if region.volume() > Self::MAX_CELLS {
            return Err(VolumeError::TooLarge(region.volume()));
        }
        let (cells, table_indexes) = (vec![0; region.volume() as usize], [(Cell::KEEP, 0)].into_iter().collect());
        Ok(Self { region, cells, table: vec![Cell::KEEP], table_indexes })
    }

    /// Returns the box.
    pub fn region(&self) -> Region {
        self.region
    }

    /// Returns a cell, which outside the box is [`Cell::KEEP`].
    pub fn get(&self, pos: IVec3) -> Cell {
        if self.region.contains(pos) { self.table[usize::from(self.cells[self.index(pos)])] } else { Cell::KEEP }
    }

    /// Sets a cell. Outside the box nothing happens.
    pub fn set(&mut self, pos: IVec3, cell: Cell) -> Result<(), VolumeError> {
        if self.region.contains(pos) {
            let (index, table_index) = (self.index(pos), self.table_index(cell)?);
            self.cells[index] = table_index;
        }
        Ok(())
    }

    /// Lists the cells that are not left alone, by x, then z, then y.
    pub fn iter(&self) -> impl Iterator<Item = (IVec3, Cell)> {
        let (min, max) = (self.region.min(), self.region.max());
        let stack = move |x, z| (min.y..=max.y).map(move |y| IVec3::new(x, y, z));
        let positions = (min.x..=max.x).flat_map(move |x| (min.z..=max.z).flat_map(move |z| stack(x, z)));
        positions.map(|pos| (pos, self.get(pos))).filter(|(_, cell)| *cell != Cell::KEEP)
    }

    /// Counts the cells that pass a test.
    pub fn count(&self, test: impl Fn(Cell) -> bool) -> usize {
        let passes: Vec<_> = self.table.iter().map(|&cell| test(cell)).collect();
        self.cells.iter().filter(|&&table_index| passes[usize::from(table_index)]).count()
    }

    /// Returns each kind of cell that was ever set, in the order that [`Volume::patch`] expects.
    pub fn kinds(&self) -> &[Cell] {
        &self.table
    }

    /// Copies in what a section has of the box, when the volume's 0, 0, 0 lies at `origin` in the world. It returns the
    /// number of runs that it went through.
    pub fn copy_from(&mut self, section: &Section, at: SectionPos, origin: IVec3) -> Result<usize, VolumeError> {
        let (patch, corner) = (section.to_patch(), Region::from(at).min() - origin);
        let (min, max) = (self.region.min(), self.region.max());
        for (mut cells, cell) in patch.runs() {
            let mut known = None;
            while !cells.is_empty() {
                let (first, end) = (CellIndex::wrapping(cells.start), cells.end.min((cells.start | 31) + 1));
                let pos = corner + IVec3::new(first.x(), first.y(), first.z());
                let (from, to) = (pos.x.max(min.x), (pos.x + (end - cells.start) as i32 - 1).min(max.x));
                if from <= to && self.region.contains(pos.with_x(from)) {
                    let table_index = known.map_or_else(|| self.table_index(cell), Ok)?;
                    let index = self.index(pos.with_x(from));
                    self.cells[index..=index + (to - from) as usize].fill(table_index);
                    known = Some(table_index);
                }
                cells.start = end;
            }
        }
        Ok(patch.runs().len())
    }

    /// Returns what lands in a section when the volume is turned about its 0, 0, 0 and that is put at `origin`.
    /// `kinds` has the cell to put for each of [`Volume::kinds`].
    pub fn patch(&self, at: SectionPos, origin: IVec3, orientation: Orientation, kinds: &[Cell]) -> Patch {
        let placed = Region::new(orientation.turn(self.region.min()), orientation.turn(self.region.max()));
        let (mut builder, back) = (PatchBuilder::default(), orientation.inverse());
        if let Some(part) = placed.offset(origin).intersection(at.into()) {
            let (min, max, stride) = (part.min(), part.max(), self.strides().dot(back.turn(IVec3::X)) as isize);
            for (y, z) in (min.y..=max.y).flat_map(|y| (min.z..=max.z).map(move |z| (y, z))) {
                let first = self.index(back.turn(IVec3::new(min.x, y, z) - origin));
                let mut row = [0; 32];
                let row = &mut row[..part.size().x as usize];
                for (step, table_index) in row.iter_mut().enumerate() {
                    *table_index = self.cells[first.wrapping_add_signed(stride * step as isize)];
                }
                let mut x = min.x;
                for run in row.chunk_by(|a, b| a == b) {
                    let cell = kinds.get(usize::from(run[0])).copied().unwrap_or_default();
                    builder.set(CellIndex::at(x, y, z), run.len(), cell);
                    x = x.wrapping_add(run.len() as i32);
                }
            }
        }
        builder.finish()
    }

    fn strides(&self) -> IVec3 {
        let size = self.region.size();
        IVec3::new(1, size.x * size.z, size.x)
    }

    #[inline]
    fn index(&self, pos: IVec3) -> usize {
        (pos - self.region.min()).dot(self.strides()) as usize
    }

    fn table_index(&mut self, cell: Cell) -> Result<u16, VolumeError> {
        if let Some(&table_index) = self.table_indexes.get(&cell) {
            return Ok(table_index);
        }
        let table_index = u16::try_from(self.table.len()).map_err(|_| VolumeError::TooVaried)?;
        self.table.push(cell);
        self.table_indexes.insert(cell, table_index);
        Ok(table_index)
    }
}
