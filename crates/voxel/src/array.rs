//! Arrays of local ids, in the layout that packets and saves share. A *local id* is an index into a section's palette.

use std::ops::Range;

use crate::CELLS;

/// The size of a local id. The discriminant is the palette's type byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Width {
    /// Two cells a byte, the even one in the high half.
    Nibble = 1,
    Byte = 2,
    /// Little-endian.
    Short = 3,
}

impl Width {
    /// The narrowest width that tells this many values apart.
    pub(crate) fn fitting(values: usize) -> Self {
        match values {
            0..=16 => Self::Nibble,
            17..=256 => Self::Byte,
            _ => Self::Short,
        }
    }

    /// The number of bytes that an even number of cells take.
    pub(crate) const fn bytes(self, cells: usize) -> usize {
        (cells << self as usize) / 4
    }

    /// The number of different local ids.
    pub(crate) const fn capacity(self) -> usize {
        1 << (2 << self as usize)
    }

    /// Two bytes that, repeated, give every cell this local id.
    pub(crate) fn pattern(self, local: u16) -> [u8; 2] {
        match self {
            Self::Nibble => [local as u8 * 0x11; 2],
            Self::Byte => [local as u8; 2],
            Self::Short => local.to_le_bytes(),
        }
    }

    /// Reads a cell, or gives `None` past the end of the array.
    #[inline]
    pub(crate) fn get(self, array: &[u8], cell: usize) -> Option<u16> {
        match self {
            Self::Nibble => array.get(cell / 2).map(|byte| u16::from(byte >> (!cell % 2 * 4) & 15)),
            Self::Byte => array.get(cell).map(|&byte| byte.into()),
            Self::Short => array.as_chunks().0.get(cell).map(|&pair| u16::from_le_bytes(pair)),
        }
    }

    #[inline]
    pub(crate) fn set(self, array: &mut [u8], cell: usize, local: u16) {
        match self {
            Self::Nibble => {
                let shift = !cell % 2 * 4;
                array[cell / 2] = array[cell / 2] & !(15 << shift) | (local as u8) << shift;
            }
            Self::Byte => array[cell] = local as u8,
            Self::Short => array.as_chunks_mut().0[cell] = local.to_le_bytes(),
        }
    }

    /// Sets a range of cells, which must not be empty.
    #[inline]
    pub(crate) fn fill(self, array: &mut [u8], cells: Range<usize>, local: u16) {
        self.set(array, cells.start, local);
        if cells.len() == 1 {
            return;
        }
        self.set(array, cells.end - 1, local);
        let pattern = self.pattern(local);
        match self {
            Self::Nibble => array[cells.start.div_ceil(2)..cells.end / 2].fill(pattern[0]),
            Self::Byte => array[cells].fill(pattern[0]),
            Self::Short => array.as_chunks_mut().0[cells].fill(pattern),
        }
    }

    /// Appends bytes that hold `local` in every cell, until `array` is `len` long.
    pub(crate) fn extend(self, array: &mut Vec<u8>, len: usize, local: u16) {
        let (start, pattern) = (array.len(), self.pattern(local));
        array.resize(len, pattern[0]);
        if pattern[0] != pattern[1] {
            array[start..].as_chunks_mut().0.fill(pattern);
        }
    }

    /// Calls `visit` for each run of one local id in a whole array, in order.
    #[inline]
    pub(crate) fn runs(self, array: &[u8], mut visit: impl FnMut(Range<usize>, u16)) {
        match self {
            Self::Nibble => runs::<4>(array, u64::from_be_bytes, visit),
            Self::Byte => runs::<8>(array, u64::from_be_bytes, visit),
            Self::Short => runs::<16>(array, u64::from_be_bytes, |cells, local| visit(cells, local.swap_bytes())),
        }
    }

    /// Counts the cells of each local id. The result has [`Self::capacity`] entries.
    pub(crate) fn histogram(self, array: &[u8]) -> Vec<u16> {
        let mut counts = vec![0; self.capacity()];
        match self {
            Self::Nibble => {
                for (byte, count) in byte_histogram(array).into_iter().enumerate() {
                    counts[byte >> 4] += count;
                    counts[byte & 15] += count;
                }
            }
            Self::Byte => counts.copy_from_slice(&byte_histogram(array)),
            Self::Short => {
                for &pair in array.as_chunks().0 {
                    counts[usize::from(u16::from_le_bytes(pair))] += 1;
                }
            }
        }
        counts
    }
}

/// Like [`Width::runs`] for fluid levels, which keep the even cell in the low half of a byte.
pub(crate) fn level_runs(array: &[u8], visit: impl FnMut(Range<usize>, u16)) {
    /// The low half of every byte.
    const LOW: u64 = 0x0f0f_0f0f_0f0f_0f0f;
    let load = |bytes| {
        let word = u64::from_be_bytes(bytes);
        (word & LOW) << 4 | word >> 4 & LOW
    };
    runs::<4>(array, load, visit);
}

/// Finds runs a word at a time. `load` must put the first cell in the highest bits.
#[inline]
fn runs<const BITS: usize>(array: &[u8], load: impl Fn([u8; 8]) -> u64, mut visit: impl FnMut(Range<usize>, u16)) {
    let mask = (1u64 << BITS) - 1;
    let ones = u64::MAX / mask;
    let (mut start, mut local, mut same) = (0, 0, 0);
    for (index, block) in array.as_chunks::<32>().0.iter().enumerate() {
        let words = block.as_chunks::<8>().0;
        if words.iter().fold(0, |differs, &word| differs | u64::from_ne_bytes(word) ^ same) == 0 {
            continue;
        }
        for (offset, &word) in words.iter().enumerate() {
            let word = load(word);
            let mut edges = word ^ (word >> BITS | local << (64 - BITS));
            while edges != 0 {
                let position = edges.leading_zeros() as usize / BITS;
                let cell = (index * 4 + offset) * (64 / BITS) + position;
                if cell > start {
                    visit(start..cell, local as u16);
                }
                let shift = 64 - BITS - position * BITS;
                (start, local) = (cell, word >> shift & mask);
                edges &= !(mask << shift);
            }
        }
        same = (local * ones).to_be();
    }
    visit(start..CELLS, local as u16);
}

/// Counts at most 32,768 bytes, whose number is a multiple of 32.
fn byte_histogram(array: &[u8]) -> [u16; 256] {
    // Terrain repeats a few values. With one table, each increment would have to wait for the store before it, so eight
    // are used in turn.
    let mut tables = [[0u16; 256]; 8];
    for (index, row) in array.as_chunks::<32>().0.iter().enumerate() {
        if *row == [row[0]; 32] {
            tables[index % 8][usize::from(row[0])] += 32;
            continue;
        }
        for (position, &byte) in row.iter().enumerate() {
            tables[position % 8][usize::from(byte)] += 1;
        }
    }
    std::array::from_fn(|byte| tables.iter().map(|table| table[byte]).sum())
}
