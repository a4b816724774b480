//! Ranges of numbers: those that assets write, and those that bound a computed value.

/// The numbers from `min` up to, but not including, `max`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Range {
    pub(crate) min: f64,
    pub(crate) max: f64,
}

impl Range {
    pub(crate) fn contains(self, value: f64) -> bool {
        self.min <= value && value < self.max
    }
}

/// The entry of the first range that holds a value.
pub(crate) fn first_holding<T>(entries: &[(Range, T)], value: f64) -> Option<&T> {
    entries.iter().find(|(range, _)| range.contains(value)).map(|(_, entry)| entry)
}

/// Bounds on a value as floating-point arithmetic computes it, both inclusive.
///
/// Rounding never reverses an order, so an operation that is monotonic can be applied to the ends as it is. The others
/// are [padded](Self::padded).
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Interval {
    pub(crate) low: f64,
    pub(crate) high: f64,
    pub(crate) may_be_nan: bool,
}

impl Interval {
    pub(crate) const UNKNOWN: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY, may_be_nan: true };

    /// The numbers between two, in either order.
    pub(crate) fn between(a: f64, b: f64) -> Self {
        if a <= b {
            Self { low: a, high: b, may_be_nan: false }
        } else if b < a {
            Self { low: b, high: a, may_be_nan: false }
        } else {
            Self::UNKNOWN
        }
    }

    pub(crate) fn exactly(value: f64) -> Self {
        Self::between(value, value)
    }

    pub(crate) fn around_zero(radius: f64) -> Self {
        Self::between(-radius, radius)
    }

    pub(crate) fn is_finite(self) -> bool {
        !self.may_be_nan && self.low.is_finite() && self.high.is_finite()
    }

    /// Whether every value is a number that is no farther from 0 than `radius`.
    pub(crate) fn is_within(self, radius: f64) -> bool {
        !self.may_be_nan && -radius <= self.low && self.high <= radius
    }

    pub(crate) fn magnitude(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    pub(crate) fn union(self, other: Self) -> Self {
        let may_be_nan = self.may_be_nan || other.may_be_nan;
        Self { low: self.low.min(other.low), high: self.high.max(other.high), may_be_nan }
    }

    /// Widens the bounds by far more than the rounding errors of a few operations on numbers up to `magnitude`.
    pub(crate) fn padded(self, magnitude: f64) -> Self {
        if !self.is_finite() {
            return Self::UNKNOWN;
        }
        let margin = magnitude * 1e-12 + f64::MIN_POSITIVE;
        Self::between(self.low - margin, self.high + margin)
    }

    /// Applies a function that only rises or only falls.
    pub(crate) fn map(self, function: impl Fn(f64) -> f64) -> Self {
        if self.is_finite() { Self::between(function(self.low), function(self.high)) } else { Self::UNKNOWN }
    }

    /// Applies a function that is monotonic in each argument while the other is held.
    pub(crate) fn combine(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        self.map(|a| function(a, other.low)).union(self.map(|a| function(a, other.high))).if_finite(other)
    }

    fn if_finite(self, other: Self) -> Self {
        if other.is_finite() { self } else { Self::UNKNOWN }
    }

    pub(crate) fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, ..self }
    }

    pub(crate) fn abs(self) -> Self {
        Self { low: self.low.max(-self.high).max(0.0), high: self.magnitude(), ..self }
    }

    /// The bounds of a minimum that passes over NaN.
    pub(crate) fn min(self, other: Self) -> Self {
        let high = match (self.may_be_nan, other.may_be_nan) {
            (false, false) => self.high.min(other.high),
            (false, true) => self.high,
            (true, false) => other.high,
            (true, true) => self.high.max(other.high),
        };
        Self { low: self.low.min(other.low), high, may_be_nan: self.may_be_nan && other.may_be_nan }
    }

    /// The bounds of a maximum that passes over NaN.
    pub(crate) fn max(self, other: Self) -> Self {
        self.negated().min(other.negated()).negated()
    }

    /// Whether the value is in a range, if the bounds settle that.
    pub(crate) fn lies_in(self, range: Range) -> Option<bool> {
        if self.high < range.min || self.low >= range.max {
            Some(false)
        } else if !self.may_be_nan && range.min <= self.low && self.high < range.max {
            Some(true)
        } else {
            None
        }
    }
}
