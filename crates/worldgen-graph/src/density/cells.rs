//! `PositionsCellNoise`: values that follow from the nearest of some positions.

use std::sync::Arc;

use glam::DVec3;

use super::{Curve, Density};
use crate::interval::{Interval, Range};
use crate::positions::{Bounds, Densities, Positions};

/// The distance to a point that is missing: the square root of the largest `f64`.
pub(crate) const NO_POINT: f64 = 1.340_780_792_994_259_6e154;

/// The search for the two nearest points.
#[derive(Debug)]
pub(crate) struct CellSearch {
    pub(crate) positions: Arc<Positions>,
    pub(crate) max_distance: f64,
    pub(crate) is_manhattan: bool,
}

/// What a search has found.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Nearest {
    /// The square roots of the two smallest measures, or [`NO_POINT`].
    pub(crate) distances: [f64; 2],
    /// The nearest point. Without one it is the point that was searched from.
    pub(crate) centre: DVec3,
    /// The distance to the cell's wall.
    pub(crate) wall: f64,
}

/// What becomes of a search's result.
#[derive(Debug)]
pub(crate) enum CellResult {
    Measure(Measure),
    /// A curve of the distance to the nearest point.
    Curve(Arc<Curve>),
    /// A density at the nearest point.
    AtCentre {
        density: Arc<Density>,
        default: f64,
    },
    /// The density that `choice` selects, with the nearest point as its anchor.
    Chosen {
        choice: Arc<Density>,
        densities: Vec<(Range, Arc<Density>)>,
        default: f64,
    },
}

/// A formula of the two distances.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Measure {
    First,
    Second,
    Add,
    Sub,
    Mul,
    Div,
}

impl CellSearch {
    /// The box in which the points for a value are sought.
    pub(crate) fn bounds_around(&self, point: DVec3) -> Bounds {
        Bounds { min: point - self.max_distance, max: point + self.max_distance }
    }

    pub(crate) fn search(&self, point: DVec3, densities: &dyn Densities) -> Nearest {
        let mut points = Vec::new();
        self.positions.collect(self.bounds_around(point), DVec3::ZERO, densities, &mut points);
        self.nearest(point, &points)
    }

    /// The squared distance, or for Manhattan the plain one. The game treats both as squares.
    #[inline]
    pub(crate) fn measure(&self, offset: DVec3) -> f64 {
        if self.is_manhattan { offset.abs().element_sum() } else { offset.length_squared() }
    }

    pub(crate) fn nearest(&self, from: DVec3, points: &[DVec3]) -> Nearest {
        let limit = self.max_distance * self.max_distance;
        let mut measures = [f64::MAX; 2];
        // The game measures the wall against the point that was nearest before, which need not be the second nearest.
        let (mut centre, mut displaced) = (None, None);
        for &point in points {
            let measure = self.measure(point - from);
            if measure > limit {
                continue;
            }
            if measure < measures[0] {
                measures = [measure, measures[0]];
                displaced = centre.replace(point);
            } else if measure < measures[1] {
                measures[1] = measure;
            }
        }
        let centre = centre.unwrap_or(from);
        let wall = match displaced {
            Some(other) => (from.distance(other) - from.distance(centre)).abs() / 2.0,
            None => (self.max_distance - from.distance(centre)).abs(),
        };
        Nearest { distances: measures.map(f64::sqrt), centre, wall }
    }
}

impl Measure {
    pub(crate) fn at(self, [first, second]: [f64; 2], max: f64) -> f64 {
        if max == 0.0 {
            return 0.0;
        }
        if first >= NO_POINT {
            return if matches!(self, Self::Sub) { -1.0 } else { 1.0 };
        }
        match self {
            Self::First => first / max * 2.0 - 1.0,
            Self::Second => second / max * 2.0 - 1.0,
            Self::Add => (first + second) / max - 1.0,
            Self::Sub => (second - first) / max * 2.0 - 1.0,
            Self::Mul => (second / max) * (first / max) * 2.0 - 1.0,
            Self::Div => (first / max) / (second / max) * 2.0 - 1.0,
        }
    }

    /// `may_coincide` tells whether two of the positions can be the same point.
    pub(crate) fn bounds(self, may_coincide: bool) -> Interval {
        let unit = Interval::around_zero(1.0).padded(1.0);
        match self {
            Self::First => unit,
            Self::Div => Interval { may_be_nan: may_coincide, ..unit },
            // Without a second point these are huge.
            Self::Second | Self::Add | Self::Sub | Self::Mul => Interval { high: f64::INFINITY, ..unit },
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_missing_point_is_as_far_as_the_game_has_it() {
        assert_eq!(super::NO_POINT, f64::MAX.sqrt());
    }
}
