//! Grids: one value for each of a column's 1,024 x and z positions, stored as a table of keys and a 10-bit index into
//! it for each position.

use rustc_hash::FxHashMap;

use super::{DecodeError, Endian, Reader};
use crate::FOOTPRINT;

/// The bytes that the 1,024 indexes take.
const PACKED_LEN: usize = FOOTPRINT * 10 / 8;

/// Reads a grid whose keys are `N` bytes long.
pub fn read_grid<const N: usize>(reader: &mut Reader<'_>) -> Result<[[u8; N]; FOOTPRINT], DecodeError> {
    let count = usize::from(reader.u16(Endian::Little)?);
    let keys = reader.take(count * N)?.as_chunks::<N>().0;
    let len = u32::from_le_bytes(reader.array()?);
    if len as usize != PACKED_LEN {
        return Err(reader.error(format_args!("a grid has {len} bytes of entries, not {PACKED_LEN}")));
    }
    let mut grid = [[0; N]; FOOTPRINT];
    let packed = reader.take(PACKED_LEN)?.as_chunks::<5>().0;
    for (four, &[a, b, c, d, e]) in grid.as_chunks_mut::<4>().0.iter_mut().zip(packed) {
        let bits = u64::from_le_bytes([a, b, c, d, e, 0, 0, 0]);
        for (position, value) in four.iter_mut().enumerate() {
            let entry = (bits >> (10 * position)) as usize % 1024;
            *value = *keys.get(entry).ok_or_else(|| reader.error("a grid uses an entry that it does not list"))?;
        }
    }
    Ok(grid)
}

/// Writes a grid whose keys are `N` bytes long.
pub fn write_grid<const N: usize>(out: &mut Vec<u8>, grid: &[[u8; N]; FOOTPRINT]) {
    let start = out.len();
    out.extend([0, 0]);
    let mut entries = FxHashMap::with_capacity_and_hasher(128, Default::default());
    let mut packed = [[0; 5]; FOOTPRINT / 4];
    for (four, bytes) in grid.as_chunks::<4>().0.iter().zip(&mut packed) {
        let mut bits = 0;
        for (position, key) in four.iter().enumerate() {
            let next = entries.len() as u64;
            let number = key.iter().fold(0u64, |number, &byte| number << 8 | u64::from(byte));
            let entry = entries.entry(number).or_insert_with(|| {
                out.extend_from_slice(key);
                next
            });
            bits |= *entry << (10 * position);
        }
        bytes.copy_from_slice(&bits.to_le_bytes()[..5]);
    }
    out[start..start + 2].copy_from_slice(&(entries.len() as u16).to_le_bytes());
    out.extend((PACKED_LEN as u32).to_le_bytes());
    out.extend_from_slice(packed.as_flattened());
}
