//! The order in which the game goes through a prefab's columns, which is that of its hash table.
//!
//! Chances and children draw from a random stream in this order. So a village that straddles the edge of the stored
//! land continues only if the order is the game's.

use glam::IVec2;

const FIRST_SIZE: usize = 32;

/// An open-addressing set of columns, whose coordinates fit 16 bits.
pub(super) struct ColumnTable {
    /// 0 marks a free slot, so the key 0 is kept apart.
    slots: Vec<i32>,
    has_origin: bool,
    count: usize,
}

impl ColumnTable {
    pub(super) fn of(columns: impl Iterator<Item = IVec2>) -> Self {
        let mut table = Self { slots: vec![0; FIRST_SIZE], has_origin: false, count: 0 };
        for column in columns {
            table.insert(column.x << 16 | column.y & 0xffff);
        }
        table
    }

    /// The origin first, and then the slots from the highest down.
    pub(super) fn columns(&self) -> impl Iterator<Item = IVec2> {
        let others = self.slots.iter().rev().filter(|&&key| key != 0);
        let others = others.map(|&key| IVec2::new(key >> 16, (key as i16).into()));
        self.has_origin.then_some(IVec2::ZERO).into_iter().chain(others)
    }

    fn insert(&mut self, key: i32) {
        let is_new = if key == 0 { !std::mem::replace(&mut self.has_origin, true) } else { self.put(key) };
        self.count += usize::from(is_new);
        if self.count > self.slots.len() / 4 * 3 {
            let larger = vec![0; 2 * self.slots.len()];
            for key in std::mem::replace(&mut self.slots, larger).into_iter().rev().filter(|&key| key != 0) {
                self.put(key);
            }
        }
    }

    /// Tells whether the key was new.
    fn put(&mut self, key: i32) -> bool {
        let mixed = (key as u32).wrapping_mul(0x9E37_79B9);
        let mut slot = (mixed ^ mixed >> 16) as usize % self.slots.len();
        while self.slots[slot] != 0 && self.slots[slot] != key {
            slot = (slot + 1) % self.slots.len();
        }
        std::mem::replace(&mut self.slots[slot], key) == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_origin_comes_first_and_then_the_slots_from_the_top() {
        // The keys 1, 2 and 3 have the slots 14, 28 and 13.
        let columns = [[0, 1], [0, 2], [0, 0], [0, 3], [0, 2]].map(IVec2::from);
        let order: Vec<_> = ColumnTable::of(columns.into_iter()).columns().map(|column| column.y).collect();
        assert_eq!(order, [0, 2, 1, 3]);
    }

    #[test]
    fn growing_loses_no_column() {
        let square = crate::grid::Rect::at(IVec2::ZERO).widened(20);
        let mut found: Vec<_> = ColumnTable::of(square.columns()).columns().collect();
        found.sort_by_key(|column| column.to_array());
        assert!(found.into_iter().eq(square.columns()));
    }
}
