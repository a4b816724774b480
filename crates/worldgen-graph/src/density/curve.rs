//! Curves, which map one number to another.

use std::f64::consts::PI;
use std::sync::Arc;

use super::arithmetic::{clamp, clamp_bounds};
use crate::interval::{Interval, Range};
use crate::lanes::{self, Lanes, Mask};

#[derive(Debug)]
pub(crate) enum Curve {
    Constant(f64),
    /// Straight lines through at least one point, sorted by their distinct inputs.
    Manual(Vec<Point>),
    DistanceS(DistanceS),
    Negated(Arc<Curve>),
    Clamped {
        curve: Arc<Curve>,
        low: f64,
        high: f64,
    },
    Sum(Vec<Arc<Curve>>),
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Point {
    pub(crate) input: f64,
    pub(crate) output: f64,
}

/// Falls from 1 at 0 to 0 at `range`, by one power at first and by another at last.
#[derive(Debug)]
pub(crate) struct DistanceS {
    pub(crate) range: f64,
    pub(crate) exponents: [f64; 2],
    pub(crate) transition: f64,
    pub(crate) smoothness: f64,
}

impl Curve {
    pub(crate) fn at(&self, input: f64) -> f64 {
        match self {
            Self::Constant(value) => *value,
            Self::Manual(points) => through_points(points, input),
            Self::DistanceS(curve) => curve.at(input),
            Self::Negated(curve) => -curve.at(input),
            Self::Clamped { curve, low, high } => clamp(curve.at(input), *low, *high),
            Self::Sum(curves) => curves.iter().fold(0.0, |sum, curve| sum + curve.at(input)),
        }
    }

    /// Sets the lanes of `mask` in `out` to the curve at their inputs.
    pub(crate) fn fill(&self, inputs: &Lanes, mut mask: Mask, out: &mut Lanes) {
        // Neighbouring lanes mostly lie on one line, or beyond one end, which vector instructions then do at once.
        if let Self::Manual(points) = self
            && mask.count_ones() >= 16
        {
            let sample = inputs[mask.trailing_zeros() as usize];
            let next = points.partition_point(|point| point.input <= sample);
            let (before, after) = (points[next.saturating_sub(1)], points.get(next));
            let min = if next == 0 { f64::NEG_INFINITY } else { before.input };
            let range = Range { min, max: after.map_or(f64::INFINITY, |after| after.input) };
            match after {
                Some(&after) if next > 0 => fill_where(range, inputs, out, |input| on_line(before, after, input)),
                _ => fill_where(range, inputs, out, |_| before.output),
            }
            mask &= !lanes::in_range(inputs, range);
        }
        for lane in lanes::each(mask) {
            out[lane] = self.at(inputs[lane]);
        }
    }

    pub(crate) fn bounds(&self, input: Interval) -> Interval {
        match self {
            Self::Constant(value) => Interval::exactly(*value),
            Self::Manual(points) => {
                // These bounds are exact, so a level stretch at 0 or 1 can rule out one side of a `Mix`.
                let mut bounds = Interval::between(self.at(input.low), self.at(input.high));
                let first = points.partition_point(|point| point.input <= input.low);
                for (index, point) in points.iter().enumerate().skip(first) {
                    if point.input > input.high {
                        break;
                    }
                    // The line that arrives at a point may miss it by a rounding error.
                    let before = points[index.saturating_sub(1)].output;
                    bounds = bounds.union(Interval::between(point.output, before + (point.output - before)));
                }
                if input.may_be_nan { bounds.union(Interval::exactly(0.0)) } else { bounds }
            }
            Self::DistanceS(curve) => curve.bounds(input),
            Self::Negated(curve) => curve.bounds(input).negated(),
            Self::Clamped { curve, low, high } => clamp_bounds(curve.bounds(input), *low, *high),
            Self::Sum(curves) => {
                curves.iter().fold(Interval::exactly(0.0), |sum, curve| sum.combine(curve.bounds(input), |a, b| a + b))
            }
        }
    }

    /// The steps of work for one value.
    pub(crate) fn cost(&self) -> u64 {
        match self {
            Self::Constant(_) | Self::Manual(_) => 1,
            Self::DistanceS(_) => 10,
            Self::Negated(curve) | Self::Clamped { curve, .. } => 1 + curve.cost(),
            Self::Sum(curves) => 1 + curves.iter().map(|curve| curve.cost()).sum::<u64>(),
        }
    }
}

#[inline]
fn through_points(points: &[Point], input: f64) -> f64 {
    if input.is_nan() {
        return 0.0;
    }
    let next = points.partition_point(|point| point.input <= input);
    let before = points[next.saturating_sub(1)];
    match points.get(next) {
        Some(&after) if next > 0 => on_line(before, after, input),
        _ => before.output,
    }
}

#[inline]
fn on_line(before: Point, after: Point, input: f64) -> f64 {
    before.output + (after.output - before.output) * ((input - before.input) / (after.input - before.input))
}

/// Applies a function in the lanes whose input lies in a range, and leaves the others as they are.
#[inline(never)]
fn fill_where(range: Range, inputs: &Lanes, out: &mut Lanes, function: impl Fn(f64) -> f64) {
    for (out, &input) in out.iter_mut().zip(inputs) {
        *out = std::hint::select_unpredictable((range.min <= input) & (input < range.max), function(input), *out);
    }
}

impl DistanceS {
    fn at(&self, input: f64) -> f64 {
        let power = |exponent| if input >= self.range { 0.0 } else { (1.0 - input / self.range).powf(exponent) };
        let [first, second] = self.exponents.map(power);
        let width = self.transition * self.range;
        let start = self.range / 2.0 - width / 2.0;
        if input < start {
            first
        } else if input > start + width {
            second
        } else if width == 0.0 {
            (first + second) * 0.5
        } else {
            let along = (input - start) / width;
            let share = (1.0 - ((along * PI).cos() + 1.0) / 2.0) * self.smoothness + along * (1.0 - self.smoothness);
            (1.0 - share) * first + share * second
        }
    }

    fn bounds(&self, input: Interval) -> Interval {
        let is_ordinary = self.range > 0.0
            && self.exponents.iter().all(|&exponent| exponent >= 0.0)
            && [self.transition, self.smoothness].iter().all(|share| (0.0..=1.0).contains(share));
        if is_ordinary && !input.may_be_nan && input.low >= 0.0 {
            Interval::between(0.0, 1.0).padded(1.0)
        } else {
            Interval::UNKNOWN
        }
    }
}
