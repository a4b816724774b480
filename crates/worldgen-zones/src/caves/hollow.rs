//! The shapes that caves carve. Cells are tested at their whole coordinates, not at their centres.

use std::ops::RangeInclusive;

use glam::{DVec2, DVec3, IVec2, IVec3, Vec3Swizzles};

use crate::math::{ceil, floor};
use crate::noise::Probe;
use crate::profile::Profile;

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
    #[inline]
    pub(crate) fn contains(&self, column: IVec2, y: i32, factor: Option<&Profile>, probe: &mut Probe<'_>) -> bool {
        let cell = IVec3::new(column.x, y, column.y).as_dvec3();
        let mut factor_at = |y| factor.map_or(1.0, |factor| f64::from(factor.at(y, probe)));
        match *self {
            Self::Pipe { start, along, radii: [first, middle, last], has_flat_ends } => {
                // A pipe without length gives NaN here, and so has no cells.
                let fraction = (cell - start).dot(along) / along.dot(along);
                if has_flat_ends && !(0.0..=1.0).contains(&fraction) {
                    return false;
                }
                let (fraction, radius) = if fraction < 0.0 {
                    (0.0, first)
                } else if fraction > 1.0 {
                    (1.0, last)
                } else if fraction < 0.5 {
                    (fraction, (middle - first) * 2.0 * fraction + first)
                } else {
                    (fraction, (last - middle) * 2.0 * (fraction - 0.5) + middle)
                };
                let axis = start + along * fraction;
                let radius = radius * factor_at(floor(axis.y));
                axis.distance_squared(cell) < radius * radius
            }
            Self::Ellipsoid { center, radii } => ((cell - center) / radii).length_squared() <= factor_at(y).powi(2),
        }
    }

    /// Whether no cell can be inside, because the radii are multiplied by 0 all along the node.
    pub(crate) fn is_closed(&self, factor: Option<&Profile>) -> bool {
        let (Self::Pipe { start, .. }, Some(factor)) = (self, factor) else { return false };
        let (from, to) = (start.y, self.end().y);
        factor.is_zero_between(floor(from.min(to) - MARGIN), floor(from.max(to) + MARGIN))
    }

    /// Heights outside which no cell of a column is inside, or `None` if none is. This is much cheaper than testing.
    #[inline]
    pub(crate) fn possible_heights(&self, column: IVec2, factor: Option<&Profile>) -> Option<RangeInclusive<i32>> {
        let factor = factor.map_or(1.0, |factor| f64::from(factor.magnitude)) + MARGIN;
        let (low, high) = match *self {
            Self::Pipe { start, along, radii, .. } => {
                let radius = radii[0].abs().max(radii[1].abs()).max(radii[2].abs()) * factor + MARGIN;
                let (from, to, rise) = near_stretch(column.as_dvec2() - start.xz(), along.xz(), radius)?;
                let (from, to) = (start.y + along.y * from, start.y + along.y * to);
                (from.min(to) - rise, from.max(to) + rise)
            }
            Self::Ellipsoid { center, radii } => {
                let rest = factor * factor - ((column.as_dvec2() - center.xz()) / radii.xz()).length_squared();
                if rest < 0.0 {
                    return None;
                }
                let rise = rest.sqrt() * radii.y.abs() + MARGIN;
                (center.y - rise, center.y + rise)
            }
        };
        Some(ceil(low)..=floor(high))
    }
}

/// Seen from above, the stretch of a pipe's axis that comes within `radius` of a column, as two fractions of the axis.
/// The third number is how far above or below that stretch a cell of the column can still be within `radius`.
#[inline]
fn near_stretch(column: DVec2, along: DVec2, radius: f64) -> Option<(f64, f64, f64)> {
    let length_squared = along.length_squared();
    let is_upright = length_squared < MARGIN * MARGIN * MARGIN;
    let nearest = if is_upright { 0.0 } else { column.dot(along) / length_squared };
    let rest = radius * radius - column.distance_squared(along * nearest.clamp(0.0, 1.0));
    if rest < 0.0 {
        return None;
    }
    if is_upright {
        return Some((0.0, 1.0, rest.sqrt()));
    }
    let half = ((radius * radius - column.distance_squared(along * nearest)).max(0.0) / length_squared).sqrt();
    Some(((nearest - half).max(0.0), (nearest + half).min(1.0), rest.sqrt()))
}
