//! The arithmetic of density nodes, which the scalar evaluator and the compiled program share.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::Arc;

use glam::DVec3;

use super::Curve;
use crate::interval::{Interval, Range};

/// A function of one density.
#[derive(Debug, Clone)]
pub(crate) enum Unary {
    Add(f64),
    Multiply(f64),
    Abs,
    /// The square root of the magnitude, with the input's sign.
    Sqrt,
    /// A power of the magnitude, with the input's sign.
    Pow(f64),
    /// Maps one range onto another, and goes on beyond its ends.
    Normalize {
        from: Range,
        to: Range,
    },
    Clamp {
        low: f64,
        high: f64,
    },
    Curve(Arc<Curve>),
}

impl Unary {
    #[inline]
    pub(crate) fn at(&self, value: f64) -> f64 {
        let with_sign = |magnitude: f64| if value < 0.0 { -magnitude } else { magnitude };
        match self {
            Self::Add(term) => value + term,
            Self::Multiply(factor) => value * factor,
            Self::Abs => value.abs(),
            Self::Sqrt => with_sign(value.abs().sqrt()),
            Self::Pow(exponent) => with_sign(value.abs().powf(*exponent)),
            Self::Normalize { from, to } => normalize(value, *from, *to),
            Self::Clamp { low, high } => clamp(value, *low, *high),
            Self::Curve(curve) => curve.at(value),
        }
    }

    pub(crate) fn bounds(&self, input: Interval) -> Interval {
        match self {
            Self::Add(_) | Self::Multiply(_) | Self::Sqrt => input.map(|value| self.at(value)),
            Self::Abs => input.abs(),
            Self::Pow(exponent) if *exponent >= 0.0 => {
                let bounds = input.map(|value| self.at(value));
                bounds.padded(bounds.magnitude())
            }
            Self::Pow(_) => Interval::UNKNOWN,
            Self::Normalize { from, .. } => {
                // A range without width gives an infinity on either side of it, and NaN on it.
                let may_be_nan = from.min == from.max && (input.low..=input.high).contains(&from.min);
                if may_be_nan { Interval::UNKNOWN } else { input.map(|value| self.at(value)) }
            }
            Self::Clamp { low, high } => clamp_bounds(input, *low, *high),
            Self::Curve(curve) => curve.bounds(input),
        }
    }

    /// The steps of work for one value.
    pub(crate) fn cost(&self) -> u64 {
        match self {
            Self::Pow(_) => 4,
            Self::Curve(curve) => curve.cost(),
            _ => 1,
        }
    }
}

#[inline]
pub(crate) fn normalize(value: f64, from: Range, to: Range) -> f64 {
    (value - from.min) / (from.max - from.min) * (to.max - to.min) + to.min
}

/// NaN stays NaN, unless the two limits are equal.
#[inline]
pub(crate) fn clamp(value: f64, low: f64, high: f64) -> f64 {
    if value < low || low == high {
        low
    } else if value > high {
        high
    } else {
        value
    }
}

pub(super) fn clamp_bounds(input: Interval, low: f64, high: f64) -> Interval {
    Interval { low: clamp(input.low, low, high), high: clamp(input.high, low, high), may_be_nan: input.may_be_nan }
}

/// Gives exactly `a` or `b` at and beyond the ends, whatever the other is.
#[inline]
pub(crate) fn lerp(a: f64, b: f64, share: f64) -> f64 {
    if share <= 0.0 {
        a
    } else if share >= 1.0 {
        b
    } else {
        a * (1.0 - share) + b * share
    }
}

/// A minimum or maximum whose corner is rounded where the inputs differ by less than `range`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Smooth {
    pub(crate) is_max: bool,
    pub(crate) range: f64,
}

impl Smooth {
    #[inline]
    pub(crate) fn at(self, a: f64, b: f64) -> f64 {
        if (a - b).abs() >= self.range {
            return if (a < b) == self.is_max { b } else { a };
        }
        let share = 0.5 + 0.5 * (b - a) / self.range;
        let rounding = self.range * share * (1.0 - share);
        if self.is_max { lerp(a, b, share) + rounding } else { lerp(b, a, share) - rounding }
    }

    pub(crate) fn bounds(self, a: Interval, b: Interval) -> Interval {
        if !a.is_finite() || !b.is_finite() {
            return Interval::UNKNOWN;
        }
        // The result rises with each input.
        Interval::between(self.at(a.low, b.low), self.at(a.high, b.high))
            .padded(a.magnitude() + b.magnitude() + self.range.abs())
    }
}

/// The angle that a vector makes with a direction.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Angle {
    pub(crate) direction: DVec3,
    /// Whether the direction stands for its opposite too, so that no angle is above a right one.
    pub(crate) is_axis: bool,
}

impl Angle {
    /// The angle in radians, which is NaN for a vector without length.
    pub(crate) fn of(self, vector: DVec3) -> f64 {
        let angle = (self.direction.dot(vector) / (self.direction.length() * vector.length())).acos();
        if self.is_axis && angle > FRAC_PI_2 { PI - angle } else { angle }
    }
}

/// A turn about an axis through the origin.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Turn {
    /// A unit vector.
    pub(crate) axis: DVec3,
    pub(crate) sin: f64,
    pub(crate) cos: f64,
}

impl Turn {
    pub(crate) fn new(axis: DVec3, angle: f64) -> Self {
        Self { axis, sin: angle.sin(), cos: angle.cos() }
    }

    pub(crate) fn apply(&self, point: DVec3) -> DVec3 {
        self.axis * self.axis.dot(point) * (1.0 - self.cos) + point * self.cos + self.axis.cross(point) * self.sin
    }
}

/// Evenly spaced heights at which a density is sampled.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Sampling {
    /// Above 0.
    pub(crate) distance: f64,
    pub(crate) offset: f64,
}

impl Sampling {
    /// The number of the sample at or below a height.
    pub(crate) fn index(self, y: f64) -> f64 {
        ((y - self.offset) * (1.0 / self.distance)).floor()
    }

    /// The heights of the samples below and above a height, and how far that lies between them.
    pub(crate) fn around(self, y: f64) -> (f64, f64, f64) {
        let below = self.index(y) * self.distance + self.offset;
        (below, below + self.distance, (y - below) * (1.0 / self.distance))
    }
}
