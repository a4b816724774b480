//! Writes the parts of a section, with true counts and no unused entries.

use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Endian;
use crate::array::Width;
use crate::{BlockId, CELLS, EnvironmentId, Environments, FluidId, Section};

/// Writes the block palette in full, even for air. `key` writes a block's key.
pub fn write_blocks(section: &Section, out: &mut Vec<u8>, endian: Endian, key: impl FnMut(BlockId, &mut Vec<u8>)) {
    let blocks = &section.blocks;
    write_entries(out, endian, blocks.width(), blocks.entries(), key);
    let start = out.len();
    blocks.write_array(out);
    apply_endianness(&mut out[start..], endian, blocks.width());
}

/// Writes the filler palette. `key` writes a filler's bits.
pub fn write_fillers(section: &Section, out: &mut Vec<u8>, endian: Endian, key: impl FnMut(u16, &mut Vec<u8>)) {
    write_spans(out, endian, section.fillers.iter().map(|(cells, filler)| (cells, filler.bits())), key);
}

/// Writes the rotation palette. `key` writes a rotation's index.
pub fn write_rotations(section: &Section, out: &mut Vec<u8>, endian: Endian, key: impl FnMut(u8, &mut Vec<u8>)) {
    write_spans(out, endian, section.rotations.iter().map(|(cells, rotation)| (cells, rotation.index())), key);
}

/// Writes the fluid palette and the levels. `key` writes a fluid's key.
pub fn write_fluids(section: &Section, out: &mut Vec<u8>, endian: Endian, key: impl FnMut(FluidId, &mut Vec<u8>)) {
    write_spans(out, endian, section.fluids.iter().map(|(cells, fluid)| (cells, fluid.id)), key);
    let levels = write_nibbles(out, section.fluids.iter().map(|(cells, fluid)| (cells, fluid.level)));
    // Unlike all other nibble arrays, fluid levels keep the even cell in the low half of a byte.
    for byte in levels.iter_mut() {
        *byte = byte.rotate_left(4);
    }
}

/// Writes a flag and, if any cell has one, the support values. Tells whether any has.
pub fn write_support(section: &Section, out: &mut Vec<u8>) -> bool {
    !write_nibbles(out, section.support.iter()).is_empty()
}

/// Writes the ticking bits of a save.
pub fn write_ticking(section: &Section, out: &mut Vec<u8>) {
    let (mut count, mut words) = (0u16, Vec::<u64>::new());
    for cell in section.ticking_cells() {
        words.resize(cell.index() / 64 + 1, 0);
        words[cell.index() / 64] |= 1 << (cell.index() % 64);
        count += 1;
    }
    out.extend(count.to_be_bytes());
    out.extend((words.len() as u16).to_be_bytes());
    out.extend(words.iter().flat_map(|word| word.to_be_bytes()));
}

/// Writes the runs of all 1,024 stacks, with `number` for each environment.
pub fn write_environment_stacks(
    environments: &Environments,
    out: &mut Vec<u8>,
    mut number: impl FnMut(EnvironmentId) -> u32,
) {
    let (mut stack, mut len) = ([(0, 0); 32], 0);
    for (last_y, id) in environments.runs() {
        stack[len] = (last_y, number(id));
        len += 1;
        if last_y == 31 {
            out.push(len as u8 - 1);
            out.extend(stack[..len - 1].iter().map(|&(last_y, _)| last_y));
            for &(_, number) in stack[..len].iter() {
                write_varint(out, number);
            }
            len = 0;
        }
    }
}

/// Writes a number in groups of seven bits, lowest first.
#[inline]
pub fn write_varint(out: &mut Vec<u8>, mut value: u32) {
    while value >= 128 {
        out.push(value as u8 | 128);
        value >>= 7;
    }
    out.push(value as u8);
}

fn write_entries<T>(
    out: &mut Vec<u8>,
    endian: Endian,
    width: Width,
    entries: impl Iterator<Item = (u16, T, u16)> + Clone,
    mut key: impl FnMut(T, &mut Vec<u8>),
) {
    out.push(width as u8);
    out.extend(endian.bytes(entries.clone().count() as u16));
    for (local, value, count) in entries {
        if width == Width::Short {
            out.extend(endian.bytes(local));
        } else {
            out.push(local as u8);
        }
        key(value, out);
        out.extend(endian.bytes(count));
    }
}

fn apply_endianness(array: &mut [u8], endian: Endian, width: Width) {
    if (width, endian) == (Width::Short, Endian::Big) {
        for pair in array.as_chunks_mut::<2>().0.iter_mut() {
            pair.reverse();
        }
    }
}

/// Writes a palette in which every cell outside `spans` has the default value.
fn write_spans<T: Copy + Default + Eq + Hash>(
    out: &mut Vec<u8>,
    endian: Endian,
    spans: impl Iterator<Item = (Range<usize>, T)> + Clone,
    key: impl FnMut(T, &mut Vec<u8>),
) {
    let covered: usize = spans.clone().map(|(cells, _)| cells.len()).sum();
    if covered == 0 {
        return out.push(0);
    }
    let mut entries = Vec::new();
    if covered < CELLS {
        entries.push((0, T::default(), (CELLS - covered) as u16));
    }
    let mut locals = FxHashMap::default();
    for (cells, value) in spans.clone() {
        let local = *locals.entry(value).or_insert_with(|| {
            entries.push((entries.len() as u16, value, 0));
            entries.len() - 1
        });
        entries[local].2 += cells.len() as u16;
    }
    let width = Width::fitting(entries.len());
    write_entries(out, endian, width, entries.iter().copied(), key);
    let array = append_zeros(out, width.bytes(CELLS));
    for (cells, value) in spans {
        width.fill(array, cells, locals[&value] as u16);
    }
    apply_endianness(array, endian, width);
}

/// Writes whether there are spans, then an array of them if so. Returns that array.
fn write_nibbles(out: &mut Vec<u8>, spans: impl Iterator<Item = (Range<usize>, u8)> + Clone) -> &mut [u8] {
    let present = spans.clone().next().is_some();
    out.push(present.into());
    let array = append_zeros(out, if present { CELLS / 2 } else { 0 });
    for (cells, value) in spans {
        Width::Nibble.fill(array, cells, value.into());
    }
    array
}

fn append_zeros(out: &mut Vec<u8>, len: usize) -> &mut [u8] {
    let start = out.len();
    out.resize(start + len, 0);
    &mut out[start..]
}
