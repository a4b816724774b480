//! The cells that a straight line passes through.

use glam::{DVec3, IVec3};
use hylith_voxel::BlockPos;

use crate::TOUCH;

/// The most cells of one line, which is enough for one of a thousand blocks in any direction.
const MAX_CELLS: usize = 2048;

/// Every cell that the line from `from` to `to` passes through, in order, up to 2,048.
///
/// A line that starts or ends on a block's face does not enter that block. This is the grid traversal of Amanatides and
/// Woo, so it misses no cell, however short the line's way through it.
pub fn cells_on_line(from: DVec3, to: DVec3) -> impl Iterator<Item = BlockPos> {
    let direction = (to - from).normalize_or_zero();
    let (start, length) = (from + direction * TOUCH, from.distance(to) - 2.0 * TOUCH);
    let mut cell = start.floor().as_ivec3();
    // For each axis: the distance along the line to the next cell boundary, and from one boundary to the next.
    let (mut to_boundary, mut between_boundaries) = (DVec3::INFINITY, DVec3::INFINITY);
    for axis in 0..3 {
        if direction[axis] != 0.0 {
            let boundary = start[axis].floor() + if direction[axis] > 0.0 { 1.0 } else { 0.0 };
            to_boundary[axis] = (boundary - start[axis]) / direction[axis];
            between_boundaries[axis] = direction[axis].recip().abs();
        }
    }
    let mut has_ended = !length.is_finite();
    let next_cell = move || {
        if has_ended {
            return None;
        }
        let (current, axis) = (cell, to_boundary.min_position());
        has_ended = to_boundary[axis] > length;
        cell = cell.saturating_add(IVec3::AXES[axis] * direction[axis].signum() as i32);
        to_boundary[axis] += between_boundaries[axis];
        Some(BlockPos::from(current))
    };
    std::iter::from_fn(next_cell).take(MAX_CELLS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cells(from: [f64; 3], to: [f64; 3]) -> Vec<[i32; 3]> {
        cells_on_line(from.into(), to.into()).map(|BlockPos { x, y, z }| [x, y, z]).collect()
    }

    #[test]
    fn a_line_meets_a_cell_whose_corner_it_only_clips() {
        assert_eq!(cells([0.5, 0.5, 0.52], [1.5, 0.5, 1.52]), [[0, 0, 0], [0, 0, 1], [1, 0, 1]]);
        assert_eq!(cells([0.5, 0.5, 0.5], [-1.5, 0.5, 0.5]), [[0, 0, 0], [-1, 0, 0], [-2, 0, 0]]);
    }

    #[test]
    fn a_line_does_not_enter_the_blocks_that_its_ends_touch() {
        assert_eq!(cells([0.5, 3.0, 0.5], [0.5, 1.0, 0.5]), [[0, 2, 0], [0, 1, 0]]);
    }

    #[test]
    fn a_line_of_no_length_or_without_end_is_no_trouble() {
        assert_eq!(cells([0.5; 3], [0.5; 3]), [[0; 3]]);
        assert_eq!((cells([0.5; 3], [f64::NAN; 3]).len(), cells([0.5; 3], [1e12; 3]).len()), (0, MAX_CELLS));
    }
}
