//! The shapes that caves carve. Cells are tested at their whole coordinates, not at their centres.

use glam::{DVec3, IVec2, IVec3};

use crate::math::{ceil, floor, saturate};
use crate::noise::Probe;
use crate::profile::Profile;
use crate::vectors::with_wide_vectors;

/// What a bound is widened by, so that rounding cannot make it too tight.
const MARGIN: f64 = 1e-3;

#[derive(Debug, Clone)]
pub(crate) enum Hollow {
    /// Its radii are those at the start, in the middle and at the end.
    Pipe {
        start: DVec3,
        along: DVec3,
        radii: [f64; 3],
        has_flat_ends: bool,
    },
    Ellipsoid {
        center: DVec3,
        radii: DVec3,
    },
}

impl Hollow {
    /// Where the node's children start.
    pub(crate) fn end(&self) -> DVec3 {
        match *self {
            Self::Pipe { start, along, .. } => start + along,
            Self::Ellipsoid { center, radii } => center.with_y(floor(center.y - radii.y).into()),
        }
    }

    /// The lowest and highest corner of the cells that the game tries. A pipe that bulges is cut off by them.
    pub(crate) fn bounds(&self) -> (IVec3, IVec3) {
        let (low, high) = match *self {
            Self::Pipe { start, radii: [first, _, last], .. } => {
                let (end, radius) = (self.end(), first.max(last));
                (start.min(end) - radius, start.max(end) + radius)
            }
            Self::Ellipsoid { center, radii } => (center - radii, center + radii),
        };
        (low.to_array().map(floor).into(), high.to_array().map(ceil).into())
    }

    /// Whether a cell is inside. `probe` is that of its column.
    #[inline(always)]
    pub(crate) fn contains(&self, column: IVec2, y: i32, factor: Option<&Profile>, probe: &mut Probe<'_>) -> bool {
        let cell = IVec3::new(column.x, y, column.y).as_dvec3();
        let mut factor_at = |y: f64| factor.map_or(1.0, |factor| f64::from(factor.at(floor(y), probe)));
        match *self {
            Self::Pipe { start, along, radii, has_flat_ends } => {
                let (fraction, axis, radius) = nearest_on_axis(start, along, radii, cell);
                if has_flat_ends && !(0.0..=1.0).contains(&fraction) {
                    return false;
                }
                let radius = radius * factor_at(axis.y);
                axis.distance_squared(cell) < radius * radius
            }
            Self::Ellipsoid { center, radii } => {
                ((cell - center) / radii).length_squared() <= factor_at(cell.y).powi(2)
            }
        }
    }

    /// For a pipe with round ends: what its radii are multiplied by, if that is the same all along it.
    pub(crate) fn constant_factor(&self, factor: Option<&Profile>) -> Option<f32> {
        let Self::Pipe { start, has_flat_ends: false, .. } = self else { return None };
        let (low, high) = (start.y.min(self.end().y), start.y.max(self.end().y));
        factor.map_or(Some(1.0), |factor| factor.constant_between(floor(low - MARGIN), floor(high + MARGIN)))
    }

    /// For a pipe whose radii have no factor: the least and the greatest z at which a cell with this x can be inside.
    pub(crate) fn reach_along_z(&self, x: i32) -> (i32, i32) {
        let Self::Pipe { start, along, radii, .. } = *self else { return (i32::MIN, i32::MAX) };
        let (radius, x) = (DVec3::from(radii).abs().max_element() + MARGIN, f64::from(x) - start.x);
        // Only the stretch of the axis that is within the radius along x matters.
        let [from, to] =
            if along.x.abs() < MARGIN { [0.0, 1.0] } else { [x - radius, x + radius].map(|x| saturate(x / along.x)) };
        let (from, to) = (start.z + along.z * from, start.z + along.z * to);
        let beyond_end = x - x.clamp(along.x.min(0.0), along.x.max(0.0));
        let width = (radius * radius - beyond_end * beyond_end).max(0.0).sqrt();
        (ceil(from.min(to) - width), floor(from.max(to) + width))
    }

    /// For a pipe whose radii have no factor: sets each of `flags` to 1 if a cell at this x is inside. `ys` and `zs`
    /// have the cells' other coordinates. It is one loop without branches, and runs on vectors.
    pub(crate) fn test_slice(&self, x: i32, ys: &[f64], zs: &[f64], flags: &mut [u8]) {
        let Self::Pipe { start, along, radii, .. } = *self else { return };
        with_wide_vectors(
            #[inline(always)]
            || {
                for ((flag, &y), &z) in flags.iter_mut().zip(ys).zip(zs) {
                    let cell = DVec3::new(x.into(), y, z);
                    let (_, axis, radius) = nearest_on_axis(start, along, radii, cell);
                    *flag = u8::from(axis.distance_squared(cell) < radius * radius);
                }
            },
        );
    }
}

/// How far along a pipe a cell lies, the nearest point of the pipe's axis, and its radius there. A pipe without length
/// gives NaN, and so has no cells.
#[inline(always)]
fn nearest_on_axis(start: DVec3, along: DVec3, [first, middle, last]: [f64; 3], cell: DVec3) -> (f64, DVec3, f64) {
    let fraction = (cell - start).dot(along) / along.dot(along);
    let in_first_half = (middle - first) * 2.0 * fraction + first;
    let in_second_half = (last - middle) * 2.0 * (fraction - 0.5) + middle;
    let radius = if fraction < 0.5 { in_first_half } else { in_second_half };
    let radius = if fraction < 0.0 { first } else { radius };
    let radius = if fraction > 1.0 { last } else { radius };
    (fraction, start + along * saturate(fraction), radius)
}
