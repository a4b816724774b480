//! The shapes that caves carve. Cells are tested at their whole coordinates, not at their centres.

use glam::{DVec3, IVec2, IVec3, Vec3Swizzles};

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
    #[inline(always)]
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

    /// The factor of the radii, if it is the same all along the node.
    pub(crate) fn constant_factor(&self, factor: &Profile) -> Option<f32> {
        let (low, high) = match self {
            Self::Pipe { start, .. } => (start.y.min(self.end().y), start.y.max(self.end().y)),
            Self::Ellipsoid { .. } => (self.bounds().0.y.into(), self.bounds().1.y.into()),
        };
        factor.constant_between(floor(low - MARGIN), floor(high + MARGIN))
    }

    /// A capsule that holds every cell which is inside.
    pub(crate) fn envelope(&self, factor: Option<&Profile>) -> Envelope {
        let (start, along, radii) = match *self {
            Self::Pipe { start, along, radii, .. } => (start, along, radii.into()),
            Self::Ellipsoid { center, radii } => (center, DVec3::ZERO, radii),
        };
        let radius = radii.abs().max_element() * factor.map_or(1.0, |factor| f64::from(factor.magnitude)) + MARGIN;
        let level_squared = along.xz().length_squared();
        // An axis that is all but upright is taken for upright. The margin covers the difference.
        let inverse = if level_squared < MARGIN.powi(3) { 0.0 } else { 1.0 / level_squared };
        Envelope { start, along, radius_squared: radius * radius, inverse }
    }
}

/// All that lies within some distance of a line segment. Asking it about a column is much cheaper than testing the
/// column's cells.
pub(crate) struct Envelope {
    start: DVec3,
    along: DVec3,
    radius_squared: f64,
    /// 1 over the squared length of `along` as seen from above, or 0 if it is upright.
    inverse: f64,
}

impl Envelope {
    /// The lowest and highest cell of a column that may lie within it.
    #[inline]
    pub(crate) fn heights(&self, column: IVec2) -> Option<(i32, i32)> {
        // Seen from above, find how near the segment comes, and which stretch of it is within the radius.
        let (column, level) = (column.as_dvec2() - self.start.xz(), self.along.xz());
        let nearest = column.dot(level) * self.inverse;
        let rise_squared = self.radius_squared - column.distance_squared(level * nearest.clamp(0.0, 1.0));
        if rise_squared < 0.0 {
            return None;
        }
        let (from, to) = if self.inverse == 0.0 {
            (0.0, 1.0)
        } else {
            let half = ((self.radius_squared - column.distance_squared(level * nearest)).abs() * self.inverse).sqrt();
            ((nearest - half).clamp(0.0, 1.0), (nearest + half).clamp(0.0, 1.0))
        };
        let (low, high) = if self.along.y < 0.0 { (to, from) } else { (from, to) };
        let rise = rise_squared.sqrt();
        Some((ceil(self.start.y + self.along.y * low - rise), floor(self.start.y + self.along.y * high + rise)))
    }
}
