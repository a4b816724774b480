//! Batches of 64 values, and masks with a bit for each of them.

use wide::f64x2;

/// The number of values in a batch, which is also the number of block columns in a tile.
pub(crate) const LANES: usize = 64;

/// One value for each lane.
pub(crate) type Lanes = [f64; LANES];

/// A set of lanes.
pub(crate) type Mask = u64;

pub(crate) const ALL: Mask = Mask::MAX;

/// The lanes of a mask, in ascending order.
#[inline]
pub(crate) fn each(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if mask == 0 {
            return None;
        }
        let lane = mask.trailing_zeros() as usize % LANES;
        mask &= mask - 1;
        Some(lane)
    })
}

/// The lanes of a mask in groups of four. A last group that is not full repeats its first lane.
#[inline]
pub(crate) fn in_fours(mask: Mask) -> impl Iterator<Item = [usize; 4]> {
    let mut lanes = each(mask);
    std::iter::from_fn(move || {
        let first = lanes.next()?;
        let mut next = || lanes.next().unwrap_or(first);
        Some([first, next(), next(), next()])
    })
}

/// The first `count` lanes, for a count from 1 to 64.
pub(crate) fn first(count: usize) -> Mask {
    ALL >> (LANES - count)
}

/// The lanes whose value is above `limit`.
pub(crate) fn above(values: &Lanes, limit: f64) -> Mask {
    matching(values, |pair| pair.simd_gt(f64x2::splat(limit)))
}

/// The lanes whose value is from `low` to `high`, both inclusive.
pub(crate) fn within(values: &Lanes, low: f64, high: f64) -> Mask {
    matching(values, |pair| pair.simd_ge(f64x2::splat(low)) & pair.simd_le(f64x2::splat(high)))
}

/// The lanes whose value is in a range.
pub(crate) fn in_range(values: &Lanes, range: crate::interval::Range) -> Mask {
    matching(values, |pair| pair.simd_ge(f64x2::splat(range.min)) & pair.simd_lt(f64x2::splat(range.max)))
}

#[inline]
fn matching(values: &Lanes, test: impl Fn(f64x2) -> f64x2) -> Mask {
    let mut mask = 0;
    for (index, eight) in values.as_chunks::<8>().0.iter().enumerate() {
        let bits = |at: usize| Mask::from(test(f64x2::from_array([eight[at], eight[at + 1]])).to_bitmask()) << at;
        mask |= (bits(0) | bits(2) | bits(4) | bits(6)) << (8 * index);
    }
    mask
}

/// Sets the lanes of a mask to one value.
#[inline]
pub(crate) fn fill(row: &mut [u32; LANES], mask: Mask, value: u32) {
    if mask == ALL {
        row.fill(value);
    } else {
        for lane in each(mask) {
            row[lane] = value;
        }
    }
}
