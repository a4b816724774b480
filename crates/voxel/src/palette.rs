//! The block ids of a section: a table of ids, and an array of indexes into it, which are called local ids.

use crate::array::Width;
use crate::{BlockId, CELLS, CellIndex, FOOTPRINT, bricks};

/// The array stops after the last layer that holds anything but `tail`. So a uniform section has
/// no array at all, and the air above a surface costs nothing.
#[derive(Clone, Debug)]
pub(crate) struct Palette {
    /// By local id. Counts are exact, and no two entries in use have the same block.
    entries: Vec<Entry>,
    array: Vec<u8>,
    /// `array` holds all cells as [`bricks`] instead.
    is_packed: bool,
    width: Width,
    /// The local id of the cells past the end of the array.
    tail: u16,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    id: BlockId,
    count: u16,
}

impl Palette {
    pub(crate) fn uniform(id: BlockId) -> Self {
        let entries = vec![Entry { id, count: CELLS as u16 }];
        Self { entries, array: Vec::new(), is_packed: false, width: Width::Nibble, tail: 0 }
    }

    /// Takes a whole array. `id` is asked once for each local id that the array uses.
    ///
    /// The array is copied as it is, unless a narrower one will do or two local ids mean one block.
    pub(crate) fn from_array<E>(
        width: Width,
        array: &[u8],
        mut id: impl FnMut(u16) -> Result<BlockId, E>,
    ) -> Result<Self, E> {
        let tail = width.get(array, CELLS - 1).unwrap_or(0);
        let row: [u8; 32] = std::array::from_fn(|at| width.pattern(tail)[at % 2]);
        let rows = array.as_chunks().0.iter().rposition(|other| *other != row).map_or(0, |last| last + 1);
        let layers = (rows * 32).div_ceil(width.bytes(FOOTPRINT));
        let array = &array[..width.bytes(layers * FOOTPRINT)];

        let mut counts = width.histogram(array);
        counts[usize::from(tail)] += (CELLS - layers * FOOTPRINT) as u16;
        let len = counts.iter().rposition(|&count| count > 0).map_or(0, |last| last + 1);
        let mut entries = Vec::with_capacity(len);
        for (local, &count) in counts[..len].iter().enumerate() {
            entries.push(Entry { id: if count > 0 { id(local as u16)? } else { BlockId::EMPTY }, count });
        }

        let mut ids: Vec<_> = entries.iter().filter(|entry| entry.count > 0).map(|entry| entry.id).collect();
        let used = ids.len();
        ids.sort_unstable();
        ids.dedup();
        if let [only] = ids[..] {
            return Ok(Self::uniform(only));
        }
        let narrowest = Width::fitting(ids.len());
        if ids.len() == used && narrowest == width && width != Width::Short {
            return Ok(Self { entries, array: array.to_vec(), is_packed: false, width, tail });
        }
        let mut merged: Vec<_> = ids.iter().map(|&id| Entry { id, count: 0 }).collect();
        let mut locals = vec![0; entries.len().max(256)];
        for (entry, local) in entries.iter().zip(&mut locals) {
            if let Ok(at) = ids.binary_search(&entry.id) {
                merged[at].count += entry.count;
                *local = at as u16;
            }
        }
        let array = repack(array, width, narrowest, &locals);
        Ok(Self { entries: merged, array, is_packed: false, width: narrowest, tail: locals[usize::from(tail)] })
    }

    /// Packs the array as bricks, if that makes it smaller.
    pub(crate) fn pack(&mut self) {
        if self.is_packed || self.array.is_empty() || self.width == Width::Short {
            return;
        }
        let mut cells = Vec::with_capacity(CELLS);
        match self.width {
            Width::Nibble => cells.extend(self.array.iter().flat_map(|&byte| [byte >> 4, byte & 15])),
            _ => cells.extend_from_slice(&self.array),
        }
        cells.resize(CELLS, self.tail as u8);
        if let Some(packed) = cells.first_chunk().map(bricks::pack).filter(|packed| packed.len() < self.array.len()) {
            (self.array, self.is_packed) = (packed, true);
        }
    }

    fn unpack(&mut self) {
        if self.is_packed {
            let mut array = Vec::with_capacity(self.width.bytes(CELLS));
            self.write_array(&mut array);
            (self.array, self.is_packed) = (array, false);
        }
    }

    #[inline]
    fn local(&self, cell: CellIndex) -> usize {
        if self.is_packed {
            return bricks::get(&self.array, cell).into();
        }
        self.width.get(&self.array, cell.index()).unwrap_or(self.tail).into()
    }

    #[inline]
    pub(crate) fn get(&self, cell: CellIndex) -> BlockId {
        self.entries[self.local(cell)].id
    }

    /// Sets one cell and returns what it held.
    pub(crate) fn set(&mut self, cell: CellIndex, id: BlockId) -> BlockId {
        let old = self.local(cell);
        let old_id = self.entries[old].id;
        if old_id == id {
            return id;
        }
        self.entries[old].count -= 1;
        let local = self.local_for(id);
        self.entries[local].count += 1;
        if usize::from(self.entries[local].count) == CELLS {
            *self = Self::uniform(id);
            return old_id;
        }
        if self.is_packed && self.array.len() + bricks::MAX_GROWTH <= self.width.bytes(CELLS) {
            bricks::set(&mut self.array, cell, local as u8);
            return old_id;
        }
        self.unpack();
        let needed = self.width.bytes((cell.y() as usize + 1) * FOOTPRINT);
        if self.array.len() < needed {
            self.array.reserve_exact(needed - self.array.len());
            self.width.extend(&mut self.array, needed, self.tail);
        }
        self.width.set(&mut self.array, cell.index(), local as u16);
        old_id
    }

    fn local_for(&mut self, id: BlockId) -> usize {
        if let Some(local) = self.entries.iter().position(|entry| entry.id == id && entry.count > 0) {
            return local;
        }
        if let Some(local) = self.entries.iter().position(|entry| entry.count == 0) {
            self.entries[local].id = id;
            return local;
        }
        if self.entries.len() == self.width.capacity() {
            self.unpack();
            let wider = Width::fitting(self.entries.len() + 1);
            self.array = repack(&self.array, self.width, wider, &std::array::from_fn::<_, 256, _>(|at| at as u16));
            self.width = wider;
        }
        self.entries.push(Entry { id, count: 0 });
        self.entries.len() - 1
    }

    /// The local id, block and count of each entry in use.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (u16, BlockId, u16)> + Clone {
        let used = self.entries.iter().enumerate().filter(|(_, entry)| entry.count > 0);
        used.map(|(local, entry)| (local as u16, entry.id, entry.count))
    }

    /// The block of every cell, if they all hold the same.
    pub(crate) fn only(&self) -> Option<BlockId> {
        self.array.is_empty().then(|| self.entries[usize::from(self.tail)].id)
    }

    pub(crate) fn width(&self) -> Width {
        self.width
    }

    /// Calls `visit` for each run of one block, in order.
    pub(crate) fn runs(&self, mut visit: impl FnMut(std::ops::Range<usize>, BlockId)) {
        if let Some(id) = self.only() {
            return visit(0..CELLS, id);
        }
        let mut array = Vec::new();
        self.write_array(&mut array);
        self.width.runs(&array, |cells, local| visit(cells, self.entries[usize::from(local)].id));
    }

    /// Appends the whole array.
    pub(crate) fn write_array(&self, out: &mut Vec<u8>) {
        let (start, end) = (out.len(), out.len() + self.width.bytes(CELLS));
        if self.is_packed {
            out.resize(end, 0);
            let (array, as_nibbles) = (&mut out[start..], |[a, b, c, d]: [u8; 4]| [a << 4 | b, c << 4 | d]);
            return match self.width {
                Width::Nibble => bricks::unpack(&self.array, array.as_chunks_mut().0, as_nibbles),
                _ => bricks::unpack(&self.array, array.as_chunks_mut().0, |cells| cells),
            };
        }
        out.extend_from_slice(&self.array);
        self.width.extend(out, end, self.tail);
    }

    pub(crate) fn heap_size(&self) -> usize {
        self.array.capacity() + self.entries.capacity() * size_of::<Entry>()
    }
}

/// Copies an array into another width, changing each local id to `locals[id]`.
fn repack(array: &[u8], from: Width, to: Width, locals: &[u16]) -> Vec<u8> {
    let local = |old: u8| locals[usize::from(old)] as u8;
    match (from, to) {
        (Width::Byte, Width::Nibble) => array.as_chunks().0.iter().map(|&[a, b]| local(a) << 4 | local(b)).collect(),
        (Width::Byte, Width::Byte) => array.iter().map(|&old| local(old)).collect(),
        _ => {
            let cells = array.len() * 2 / from.bytes(2);
            let mut packed = vec![0; to.bytes(cells)];
            for cell in 0..cells {
                to.set(&mut packed, cell, locals[usize::from(from.get(array, cell).unwrap_or(0))]);
            }
            packed
        }
    }
}
