//! A section's local ids as 512 *bricks* of 4 x 4 x 4 cells. In land that nobody has built on, nearly every brick holds one
//! to four kinds of block, so this takes a third to a sixth of a plain array's memory, and any cell can still be read at once.
//!
//! The bytes begin with two for each brick: its [`Form`] in the top two bits, and below them its one local id or half the
//! offset of its data. The data is a table of local ids, and then an index into that table for each cell.

use crate::{CELLS, CellIndex};

const BRICKS: usize = CELLS / BRICK_CELLS;
const BRICK_CELLS: usize = 64;
/// The most by which one [`set`] makes the bytes longer.
pub(crate) const MAX_GROWTH: usize = BRICK_CELLS;
const FORM_SHIFT: u32 = 14;

/// How one brick is held. Each can hold all that the one before can.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Form {
    /// No data.
    One,
    /// A table of two, and a bit for each cell.
    Two,
    /// A table of four, and two bits for each cell.
    Four,
    /// No table, and a byte for each cell.
    Many,
}

/// Packs a local id for each cell. The result is of no use if it is longer than `cells`, as offsets then overflow.
pub(crate) fn pack(cells: &[u8; CELLS]) -> Vec<u8> {
    let (rows, mut bytes) = (cells.as_chunks::<4>().0, vec![0; 2 * BRICKS]);
    for brick in 0..BRICKS {
        let own: [_; 16] = std::array::from_fn(|row| rows[row_index(brick, row)]);
        write(&mut bytes, brick, own.as_flattened());
    }
    bytes.shrink_to_fit();
    bytes
}

/// Fills `rows` with what `convert` makes of the local ids of each four cells.
pub(crate) fn unpack<Row: Copy>(bytes: &[u8], rows: &mut [Row], convert: impl Fn([u8; 4]) -> Row) {
    let rows = &mut rows[..CELLS / 4];
    for brick in 0..BRICKS {
        let own: [Row; 16] = match entry(bytes, brick) {
            (Form::One, local) => [convert([local as u8; 4]); 16],
            _ => {
                let cells = read(bytes, brick);
                std::array::from_fn(|row| convert(cells.as_chunks().0[row]))
            }
        };
        for (row, cells) in own.into_iter().enumerate() {
            rows[row_index(brick, row)] = cells;
        }
    }
}

#[inline]
pub(crate) fn get(bytes: &[u8], cell: CellIndex) -> u8 {
    let (brick, at) = locate(cell);
    let (form, value) = entry(bytes, brick);
    let start = 2 * value;
    match form {
        Form::One => value as u8,
        Form::Two => bytes[start + usize::from(bytes[start + 2 + at / 8] >> (at % 8) & 1)],
        Form::Four => bytes[start + usize::from(bytes[start + 4 + at / 4] >> (at % 4 * 2) & 3)],
        Form::Many => bytes[start + at],
    }
}

/// The bytes must be at least [`MAX_GROWTH`] shorter than a section has cells.
pub(crate) fn set(bytes: &mut Vec<u8>, cell: CellIndex, local: u8) {
    let (brick, at) = locate(cell);
    let mut cells = read(bytes, brick);
    cells[at] = local;
    bytes.reserve_exact(MAX_GROWTH);
    write(bytes, brick, &cells);
}

/// A cell's brick, and its place in that. Both count along x, then z, then y, as cells do.
#[inline]
fn locate(cell: CellIndex) -> (usize, usize) {
    let [x, y, z] = [cell.x(), cell.y(), cell.z()].map(|n| n as usize);
    ((y / 4) << 6 | (z / 4) << 3 | (x / 4), (y % 4) << 4 | (z % 4) << 2 | (x % 4))
}

/// Where one of a brick's 16 rows of four cells is among all such rows of the section.
fn row_index(brick: usize, row: usize) -> usize {
    let (x, y, z) = (brick % 8, brick / 64 * 4 + row / 4, brick / 8 % 8 * 4 + row % 4);
    y << 8 | z << 3 | x
}

#[inline]
fn entry(bytes: &[u8], brick: usize) -> (Form, usize) {
    let entry = usize::from(u16::from_le_bytes(bytes.as_chunks().0[brick]));
    let form = match entry >> FORM_SHIFT {
        0 => Form::One,
        1 => Form::Two,
        2 => Form::Four,
        _ => Form::Many,
    };
    (form, entry % (1 << FORM_SHIFT))
}

fn read(bytes: &[u8], brick: usize) -> [u8; BRICK_CELLS] {
    let (form, value) = entry(bytes, brick);
    let mut cells = [value as u8; BRICK_CELLS];
    match form {
        Form::One => {}
        Form::Two => read_indexes::<8>(&bytes[2 * value..], &mut cells),
        Form::Four => read_indexes::<4>(&bytes[2 * value..], &mut cells),
        Form::Many => cells.copy_from_slice(&bytes[2 * value..][..BRICK_CELLS]),
    }
    cells
}

/// Reads a table, and indexes of which `PER_BYTE` share a byte.
fn read_indexes<const PER_BYTE: usize>(data: &[u8], cells: &mut [u8; BRICK_CELLS]) {
    let bits = 8 / PER_BYTE;
    let (table, indexes) = data.split_at(1 << bits);
    for (cells, &byte) in cells.as_chunks_mut::<PER_BYTE>().0.iter_mut().zip(indexes) {
        *cells = std::array::from_fn(|at| table[(usize::from(byte) >> (at * bits)) % (1 << bits)]);
    }
}

/// A brick keeps its form and its place while they do. Otherwise it moves to the end, which it does at most three times.
fn write(bytes: &mut Vec<u8>, brick: usize, cells: &[u8]) {
    let (table, needed) = table_of(cells);
    let (mut form, mut value) = entry(bytes, brick);
    if needed > form {
        (form, value) = (needed, bytes.len() / 2);
        bytes.resize(bytes.len() + form.size(), 0);
    }
    match form {
        Form::One => value = cells[0].into(),
        Form::Two => write_indexes::<8>(&mut bytes[2 * value..], table, cells),
        Form::Four => write_indexes::<4>(&mut bytes[2 * value..], table, cells),
        Form::Many => bytes[2 * value..][..BRICK_CELLS].copy_from_slice(cells),
    }
    bytes.as_chunks_mut().0[brick] = ((form as u16) << FORM_SHIFT | value as u16).to_le_bytes();
}

fn write_indexes<const PER_BYTE: usize>(data: &mut [u8], table: [u8; 4], cells: &[u8]) {
    let bits = 8 / PER_BYTE;
    let (own_table, indexes) = data.split_at_mut(1 << bits);
    own_table.copy_from_slice(&table[..1 << bits]);
    // The number of entries before the first that matches. It has no branches, which random cells would mispredict.
    let index_of = |cell: u8| {
        let [first, second, third] = [0, 1, 2].map(|at| u8::from(cell != table[at]));
        first + (first & second) + (first & second & third)
    };
    for (byte, cells) in indexes.iter_mut().zip(cells.as_chunks::<PER_BYTE>().0) {
        *byte = cells.iter().rev().fold(0, |byte, &cell| byte << bits | index_of(cell));
    }
}

/// The first four different local ids of a brick, and the smallest form that holds all.
fn table_of(cells: &[u8]) -> ([u8; 4], Form) {
    let (mut table, mut count) = ([cells[0]; 4], 1);
    if *cells == [cells[0]; BRICK_CELLS] {
        return (table, Form::One);
    }
    for &cell in cells {
        if table.iter().fold(true, |is_new, &known| is_new & (known != cell)) {
            let Some(free) = table.get_mut(count) else { return (table, Form::Many) };
            (*free, count) = (cell, count + 1);
        }
    }
    (table, if count == 2 { Form::Two } else { Form::Four })
}

impl Form {
    /// The bytes of a brick's data.
    fn size(self) -> usize {
        match self {
            Self::One => 0,
            Self::Two => 2 + BRICK_CELLS / 8,
            Self::Four => 4 + BRICK_CELLS / 4,
            Self::Many => BRICK_CELLS,
        }
    }
}
