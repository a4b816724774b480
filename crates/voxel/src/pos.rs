//! Positions of blocks, sections and columns.

use std::fmt;

use glam::{DVec3, IVec3};

/// The width, depth and height of a section, in blocks.
pub const SIZE: i32 = 32;
/// The number of sections in a column.
pub const SECTIONS: usize = 10;
/// The height of a column, in blocks.
pub const HEIGHT: i32 = 320;
/// The number of cells in a section.
pub const CELLS: usize = 32_768;
/// The number of cells in one horizontal layer of a section.
pub const FOOTPRINT: usize = 1024;

/// The position of a block in a world. Y is up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockPos {
    /// The coordinate from west to east.
    pub x: i32,
    /// The height.
    pub y: i32,
    /// The coordinate from north to south.
    pub z: i32,
}

impl BlockPos {
    /// Makes a position from block coordinates.
    #[inline]
    pub const fn new(x: i32, y: i32, z: i32) -> Self {
        Self { x, y, z }
    }

    /// Returns the block that holds a point. Coordinates beyond `i32` saturate, and NaN gives 0.
    #[inline]
    pub fn containing(point: DVec3) -> Self {
        // `f64::floor` is a call into the C library unless the build assumes SSE4.1.
        let floor = |value: f64| (value as i32).saturating_sub(i32::from(f64::from(value as i32) > value));
        Self::new(floor(point.x), floor(point.y), floor(point.z))
    }

    /// Returns the point in the middle of the block.
    #[inline]
    pub fn center(self) -> DVec3 {
        IVec3::from(self).as_dvec3() + 0.5
    }

    /// Returns this position moved by `by`, wrapping at the ends of `i32`.
    #[inline]
    pub fn offset(self, by: IVec3) -> Self {
        IVec3::from(self).wrapping_add(by).into()
    }

    /// Returns the column that holds the block.
    #[inline]
    pub const fn chunk(self) -> ChunkPos {
        ChunkPos::new(self.x >> 5, self.z >> 5)
    }

    /// Returns the section that holds the block.
    #[inline]
    pub const fn section(self) -> SectionPos {
        SectionPos::new(self.x >> 5, self.y >> 5, self.z >> 5)
    }

    /// Returns the block's cell within its section.
    #[inline]
    pub const fn cell(self) -> CellIndex {
        CellIndex::at(self.x, self.y, self.z)
    }

    /// Returns the block's number within its column, `y << 10 | z << 5 | x`, or `None` above or below the column.
    pub const fn column_index(self) -> Option<u32> {
        if 0 <= self.y && self.y < HEIGHT { Some((self.y as u32) << 10 | self.cell().footprint() as u32) } else { None }
    }
}

impl From<IVec3> for BlockPos {
    fn from(v: IVec3) -> Self {
        Self::new(v.x, v.y, v.z)
    }
}

impl From<BlockPos> for IVec3 {
    fn from(pos: BlockPos) -> Self {
        Self::new(pos.x, pos.y, pos.z)
    }
}

impl fmt::Display for BlockPos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", self.x, self.y, self.z)
    }
}

/// The position of a section, in units of 32 blocks on each axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SectionPos {
    /// The coordinate from west to east.
    pub x: i32,
    /// The height; 0 to 9 in a column.
    pub y: i32,
    /// The coordinate from north to south.
    pub z: i32,
}

impl SectionPos {
    /// Makes a position from section coordinates.
    #[inline]
    pub const fn new(x: i32, y: i32, z: i32) -> Self {
        Self { x, y, z }
    }

    /// Returns the column that holds the section.
    #[inline]
    pub const fn chunk(self) -> ChunkPos {
        ChunkPos::new(self.x, self.z)
    }

    /// Returns the position in the world of one of this section's cells.
    pub const fn block(self, cell: CellIndex) -> BlockPos {
        BlockPos::new(self.x << 5 | cell.x(), self.y << 5 | cell.y(), self.z << 5 | cell.z())
    }
}

impl fmt::Display for SectionPos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", self.x, self.y, self.z)
    }
}

/// The position of a column (a "chunk"), in units of 32 blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ChunkPos {
    /// The coordinate from west to east.
    pub x: i32,
    /// The coordinate from north to south.
    pub z: i32,
}

impl ChunkPos {
    /// Makes a position from column coordinates.
    #[inline]
    pub const fn new(x: i32, z: i32) -> Self {
        Self { x, z }
    }

    /// Returns the column that holds a point.
    #[inline]
    pub fn containing(point: DVec3) -> Self {
        BlockPos::containing(point).chunk()
    }

    /// Returns the column of a [`ChunkPos::key`].
    pub const fn from_key(key: i64) -> Self {
        Self::new((key >> 32) as i32, key as i32)
    }

    /// Returns the number by which the game's own server knows the column: x in the upper 32 bits, z in the lower.
    pub const fn key(self) -> i64 {
        (self.x as i64) << 32 | self.z as u32 as i64
    }

    /// Returns the position of the column's section number `y`.
    #[inline]
    pub const fn section(self, y: i32) -> SectionPos {
        SectionPos::new(self.x, y, self.z)
    }

    /// Returns the block at height `y` whose `x` and `z` within the column are given, modulo 32.
    pub const fn block(self, x: i32, y: i32, z: i32) -> BlockPos {
        BlockPos::new(self.x << 5 | x & 31, y, self.z << 5 | z & 31)
    }

    /// Returns the block of this column that has a [`BlockPos::column_index`], or `None` if no block has it.
    pub const fn block_at(self, index: u32) -> Option<BlockPos> {
        let y = (index >> 10) as i32;
        if y < HEIGHT { Some(self.block(index as i32, y, (index >> 5) as i32)) } else { None }
    }

    /// Returns the column's block with the least coordinates.
    pub const fn min_block(self) -> BlockPos {
        self.block(0, 0, 0)
    }

    /// Returns the column's block with the greatest coordinates.
    pub const fn max_block(self) -> BlockPos {
        self.block(SIZE - 1, HEIGHT - 1, SIZE - 1)
    }

    /// Returns the square of the distance to `other`, in columns.
    pub const fn distance_squared(self, other: Self) -> u64 {
        let dx = self.x.abs_diff(other.x) as u64;
        let dz = self.z.abs_diff(other.z) as u64;
        (dx * dx).saturating_add(dz * dz)
    }
}

impl fmt::Display for ChunkPos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.z)
    }
}

/// One of the 32,768 cells of a section: `y << 10 | z << 5 | x`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CellIndex(u16);

impl CellIndex {
    /// Returns the cell with this index, or `None` from 32,768 on.
    #[inline]
    pub const fn new(index: u16) -> Option<Self> {
        if (index as usize) < CELLS { Some(Self(index)) } else { None }
    }

    /// Returns the cell at these block coordinates, each taken modulo 32.
    #[inline]
    pub const fn at(x: i32, y: i32, z: i32) -> Self {
        Self(((y & 31) << 10 | (z & 31) << 5 | x & 31) as u16)
    }

    /// Iterates over every cell in index order.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
        (0..CELLS as u16).map(Self)
    }

    pub(crate) const fn wrapping(index: usize) -> Self {
        Self((index % CELLS) as u16)
    }

    /// Returns the index as packets carry it.
    #[inline]
    pub const fn get(self) -> u16 {
        self.0
    }

    /// Returns the index for use with an array of [`CELLS`] values.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize % CELLS
    }

    /// Returns the cell's index within its layer; see [`footprint_index`].
    #[inline]
    pub const fn footprint(self) -> usize {
        self.0 as usize % FOOTPRINT
    }

    /// Returns the cell's x within the section, 0 to 31.
    pub const fn x(self) -> i32 {
        self.0 as i32 & 31
    }

    /// Returns the cell's y within the section, 0 to 31.
    pub const fn y(self) -> i32 {
        self.0 as i32 >> 10
    }

    /// Returns the cell's z within the section, 0 to 31.
    pub const fn z(self) -> i32 {
        self.0 as i32 >> 5 & 31
    }
}

/// Returns `z << 5 | x`, each taken modulo 32: the order of heightmaps and tints.
pub const fn footprint_index(x: i32, z: i32) -> usize {
    ((z & 31) << 5 | x & 31) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn negative_coordinates_round_down() {
        let pos = BlockPos::containing(DVec3::new(-0.1, 33.9, -32.5));
        assert_eq!(pos, BlockPos::new(-1, 33, -33));
        assert_eq!(pos.chunk(), ChunkPos::new(-1, -2));
        assert_eq!(pos.section(), SectionPos::new(-1, 1, -2));
        assert_eq!(pos.cell().get(), 1 << 10 | 31 << 5 | 31);
        assert_eq!(pos.section().block(pos.cell()), pos);
        assert_eq!(pos.chunk().block(31, 33, 31), pos);
    }

    #[test]
    fn a_column_key_keeps_both_signs() {
        assert_eq!(ChunkPos::new(1, -1).key(), 0x1_ffff_ffff);
        assert_eq!(ChunkPos::new(-1, 2).key(), -0x1_0000_0000 + 2);
        for (x, z) in [(0, 0), (-1, -1), (i32::MIN, i32::MAX), (i32::MAX, i32::MIN)] {
            assert_eq!(ChunkPos::from_key(ChunkPos::new(x, z).key()), ChunkPos::new(x, z));
        }
    }

    #[test]
    fn a_column_numbers_its_blocks_from_corner_to_corner() {
        let column = ChunkPos::new(-1, -2);
        assert_eq!([column.min_block(), column.max_block()], [BlockPos::new(-32, 0, -64), BlockPos::new(-1, 319, -33)]);
        assert_eq!(BlockPos::new(-31, 33, -62).column_index(), Some(33 << 10 | 2 << 5 | 1));
        let count = (SECTIONS * CELLS) as u32;
        for index in 0..count {
            let pos = column.block_at(index).unwrap();
            assert_eq!((pos.chunk(), pos.column_index()), (column, Some(index)));
        }
        assert_eq!([count, u32::MAX].map(|index| column.block_at(index)), [None; 2]);
        assert_eq!([-1, HEIGHT].map(|y| column.block(0, y, 0).column_index()), [None; 2]);
    }

    #[test]
    fn far_columns_do_not_overflow() {
        let (a, b) = (ChunkPos::new(i32::MIN, i32::MIN), ChunkPos::new(i32::MAX, i32::MAX));
        assert_eq!(a.distance_squared(b), u64::MAX);
        assert_eq!(ChunkPos::new(-1, 2).distance_squared(ChunkPos::new(2, -2)), 25);
    }
}
