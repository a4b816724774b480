//! The solid cells of a tile, in a form that gives the [`Counts`] of any cell at once.

use hylith_voxel::HEIGHT;

use super::tile::LAYERS;
use crate::lanes::{self, LANES, Mask};
use crate::materials::Counts;

pub(super) struct Stacks {
    /// The solid lanes of each layer.
    pub(super) solid: [Mask; LAYERS],
    /// For each lane, a bit at each y from 1 up where the cell differs from the one below.
    changes: [[u64; LAYERS / 64]; LANES],
}

impl Stacks {
    pub(super) fn new(solid: [Mask; LAYERS]) -> Self {
        let mut changes = [[0; LAYERS / 64]; LANES];
        for y in 1..LAYERS {
            for lane in lanes::each(solid[y] ^ solid[y - 1]) {
                changes[lane][y / 64] |= 1 << (y % 64);
            }
        }
        Self { solid, changes }
    }

    /// Those lanes of `mask` that are solid at `y` and for `depth` cells more, upwards or downwards.
    pub(super) fn deeper_than(&self, depth: i32, y: i32, is_downwards: bool, mut mask: Mask) -> Mask {
        let last = if is_downwards { y.saturating_sub(depth) } else { y.saturating_add(depth) };
        if !(0..HEIGHT).contains(&last) {
            return 0;
        }
        for layer in &self.solid[y.min(last) as usize..=y.max(last) as usize] {
            mask &= layer;
        }
        mask
    }

    pub(super) fn counts(&self, lane: usize, y: i32) -> Counts {
        let (bottom, top) = self.run(lane, y);
        if self.solid[y as usize] >> lane & 1 == 0 {
            let (space_above_floor, space_below_ceiling) = (space_above(y, top), space_below(y, bottom));
            return Counts { depth_into_floor: 0, depth_into_ceiling: 0, space_above_floor, space_below_ceiling };
        }
        // A solid cell has the spaces of the empty cells that its run ends at.
        let above =
            if top == HEIGHT - 1 { Counts::SPACE_AT_TOP } else { space_above(top + 1, self.run(lane, top + 1).1) };
        let below =
            if bottom == 0 { Counts::SPACE_AT_BOTTOM } else { space_below(bottom - 1, self.run(lane, bottom - 1).0) };
        Counts {
            depth_into_floor: top - y + 1,
            depth_into_ceiling: y - bottom + 1,
            space_above_floor: above,
            space_below_ceiling: below,
        }
    }

    /// The lowest and the highest y of the run of solid or of empty cells that a cell is in.
    fn run(&self, lane: usize, y: i32) -> (i32, i32) {
        let (words, own) = (&self.changes[lane], y as usize / 64);
        let up_to_y = u64::MAX >> (63 - y % 64);
        let bottom = (0..=own).rev().find_map(|index| {
            let word = if index == own { words[index] & up_to_y } else { words[index] };
            Some(64 * index as i32 + word.checked_ilog2()? as i32)
        });
        let next = (own..words.len()).find_map(|index| {
            let word = if index == own { words[index] & !up_to_y } else { words[index] };
            Some(64 * index as i32 + lanes::each(word).next()? as i32)
        });
        (bottom.unwrap_or(0), next.unwrap_or(HEIGHT) - 1)
    }
}

/// The space above an empty cell whose run ends at `top`.
fn space_above(y: i32, top: i32) -> i32 {
    top - y + if top == HEIGHT - 1 { Counts::SPACE_AT_TOP } else { 0 }
}

/// The space below an empty cell whose run starts at `bottom`.
fn space_below(y: i32, bottom: i32) -> i32 {
    (y - bottom).wrapping_add(if bottom == 0 { Counts::SPACE_AT_BOTTOM } else { 0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_counts_are_those_of_counting_cell_by_cell() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut layer = random.u64(..);
        let stacks = Stacks::new(std::array::from_fn(|_| {
            // The low lanes change often, and the high ones hardly ever.
            layer ^= random.u64(..) & random.u64(..) >> random.u32(4..64);
            layer
        }));
        for lane in 0..LANES {
            let expected = Counts::of_stack(&stacks.solid.map(|layer| layer >> lane & 1 != 0));
            for (y, expected) in (0..).zip(expected) {
                assert_eq!(stacks.counts(lane, y), expected, "lane {lane}, y {y}");
                assert_eq!(stacks.deeper_than(3, y, false, 1 << lane) != 0, expected.depth_into_floor > 3);
                assert_eq!(stacks.deeper_than(0, y, true, 1 << lane) != 0, expected.depth_into_ceiling > 0);
            }
        }
    }

    #[test]
    fn a_floor_under_a_gap_has_one_less_space_than_the_gap() {
        let counts = Counts::of_stack(&[false, false, true, false, false, false, true]);
        assert_eq!((counts[2].space_above_floor, counts[2].space_below_ceiling), (2, i32::MIN));
    }
}
