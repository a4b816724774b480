//! Bounds on a register over all lanes and a range of layers.
//!
//! What does not depend on height is computed, and bounded by its least and greatest lane. The rest follows from that
//! by interval arithmetic.

use std::f64::consts::PI;

use super::{Field, Instruction, Op, POINT, Register, Run, SamplePart};
use crate::density::NO_POINT;
use crate::density::arithmetic::{Sampling, lerp};
use crate::interval::Interval;
use crate::lanes::{ALL, Lanes};

impl Run<'_> {
    /// Bounds on a field in the current columns and layers.
    pub(crate) fn bounds(&mut self, field: &Field) -> Interval {
        self.bounds_of(field.register)
    }

    pub(super) fn bounds_of(&mut self, register: Register) -> Interval {
        let instruction = &self.program.instructions[register];
        let changed_at = if instruction.depends_on_height() {
            self.frame.layers_changed_at
        } else {
            self.frame.last_change(instruction.dependencies)
        };
        let state = &self.frame.states[register];
        if state.bounded_at >= changed_at {
            return state.bounds;
        }
        let bounds = if !self.budget().spend(4 + u64::from(instruction.own_cost)) {
            Interval::UNKNOWN
        } else if instruction.depends_on_height() {
            self.derive(register, instruction)
        } else {
            self.demand(register, ALL);
            of_lanes(&self.frame.registers[register])
        };
        let state = &mut self.frame.states[register];
        (state.bounds, state.bounded_at) = (bounds, changed_at);
        bounds
    }

    fn derive(&mut self, register: Register, instruction: &Instruction) -> Interval {
        let Some((bottom, top)) = self.frame.layers else { return Interval::UNKNOWN };
        let [a, b, c] = instruction.args;
        match &instruction.op {
            Op::Input => Interval::between(bottom.into(), top.into()),
            Op::Constant(value) => Interval::exactly(*value),
            Op::Unary(function) => function.bounds(self.bounds_of(a)),
            Op::Add => self.bounds_of(a).combine(self.bounds_of(b), |a, b| a + b),
            Op::Subtract => self.bounds_of(a).combine(self.bounds_of(b), |a, b| a - b),
            Op::Product => match self.bounds_of(a) {
                zero if zero == Interval::exactly(0.0) => zero,
                factor => factor.combine(self.bounds_of(b), |a, b| a * b),
            },
            Op::Min => self.bounds_of(a).min(self.bounds_of(b)),
            Op::Max => self.bounds_of(a).max(self.bounds_of(b)),
            Op::Smooth(smooth) => smooth.bounds(self.bounds_of(a), self.bounds_of(b)),
            Op::Lerp => match self.bounds_of(c) {
                share if share.may_be_nan => Interval::UNKNOWN,
                share if share.high <= 0.0 => self.bounds_of(a),
                share if share.low >= 1.0 => self.bounds_of(b),
                share => of_lerp(self.bounds_of(a), self.bounds_of(b), share),
            },
            Op::Select(range) => match self.bounds_of(c).lies_in(*range) {
                Some(true) => self.bounds_of(a),
                Some(false) => self.bounds_of(b),
                None => self.bounds_of(a).union(self.bounds_of(b)),
            },
            Op::Length => {
                let square = |run: &mut Self, register| run.bounds_of(register).abs().map(|value| value * value);
                let (x, y, z) = (square(self, a), square(self, b), square(self, c));
                x.combine(y, |x, y| x + y).combine(z, |sum, z| sum + z).map(f64::sqrt)
            }
            Op::Angle(_) => Interval { low: 0.0, high: PI, may_be_nan: true },
            Op::Noise(noise) => self.radius(instruction).map_or(Interval::UNKNOWN, |radius| noise.bounds(radius)),
            Op::Terrain => match &mut self.terrain {
                Some(terrain) if instruction.args == POINT => terrain.bounds(bottom, top),
                _ => Interval::UNKNOWN,
            },
            Op::Sample(sampling, part) => of_sample(*sampling, *part, self.bounds_of(a)),
            Op::Measure { measure, may_coincide, .. } => measure.bounds(*may_coincide),
            Op::Warp(_) | Op::Search { .. } => Interval::UNKNOWN,
            Op::Output => self.of_output(&self.program.instructions[a], register - a - 1),
        }
    }

    /// How far from the origin the point of an instruction is at most, on any axis.
    fn radius(&mut self, instruction: &Instruction) -> Option<f64> {
        let mut radius = 0.0f64;
        for coordinate in instruction.args {
            let bounds = self.bounds_of(coordinate);
            if !bounds.is_finite() {
                return None;
            }
            radius = radius.max(bounds.magnitude());
        }
        Some(radius)
    }

    fn of_output(&mut self, source: &Instruction, index: usize) -> Interval {
        let (axis, shift) = match (&source.op, index) {
            (Op::Warp(warp), axis) => (axis, self.radius(source).and_then(|radius| warp.max_shift(radius))),
            (_, 0 | 1) => return Interval::between(0.0, NO_POINT),
            // A Manhattan distance is compared with the square of the maximum.
            (Op::Search { search, .. }, 2..=4) => (index - 2, Some(search.max_distance * search.max_distance.max(1.0))),
            _ => return Interval::UNKNOWN,
        };
        let Some(shift) = shift else { return Interval::UNKNOWN };
        let moved = self.bounds_of(source.args[axis]).combine(Interval::around_zero(shift), |a, b| a + b);
        moved.padded(moved.magnitude())
    }
}

#[inline(never)]
fn of_lanes(values: &Lanes) -> Interval {
    let (mut low, mut high, mut may_be_nan) = ([f64::INFINITY; 4], [f64::NEG_INFINITY; 4], false);
    for four in values.as_chunks::<4>().0 {
        for (index, &value) in four.iter().enumerate() {
            low[index] = if value < low[index] { value } else { low[index] };
            high[index] = if value > high[index] { value } else { high[index] };
            may_be_nan |= value.is_nan();
        }
    }
    let low = low.into_iter().fold(f64::INFINITY, f64::min);
    let high = high.into_iter().fold(f64::NEG_INFINITY, f64::max);
    if low <= high { Interval { low, high, may_be_nan } } else { Interval::UNKNOWN }
}

fn of_lerp(a: Interval, b: Interval, share: Interval) -> Interval {
    if !a.is_finite() || !b.is_finite() {
        return Interval::UNKNOWN;
    }
    let at = |share: f64| Interval::between(lerp(a.low, b.low, share), lerp(a.high, b.high, share));
    at(share.low).union(at(share.high)).padded(a.magnitude() + b.magnitude())
}

fn of_sample(sampling: Sampling, part: SamplePart, y: Interval) -> Interval {
    if !y.is_within(1e9) {
        return Interval::UNKNOWN;
    }
    if sampling.index(y.low) == sampling.index(y.high) {
        return y.map(|y| part.at(sampling, y));
    }
    let magnitude = y.magnitude() + sampling.offset.abs() + sampling.distance;
    match part {
        SamplePart::EvenHeight | SamplePart::OddHeight => {
            Interval::between(sampling.around(y.low).0, sampling.around(y.high).1).padded(magnitude)
        }
        SamplePart::Parity => Interval::between(0.0, 1.0),
        SamplePart::Share => Interval::between(0.0, 1.0).padded(magnitude / sampling.distance),
    }
}
