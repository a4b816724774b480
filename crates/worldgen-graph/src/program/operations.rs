//! What each instruction does, once its operands are there.
//!
//! A cheap operation goes over all lanes, in a loop that the compiler turns into vector instructions. The lanes that
//! nobody has asked for get meaningless values, and those that were done get the same ones again. A costly operation
//! goes over the lanes of its mask alone. No operation is fused or reordered, so the results are the scalar ones.

use glam::DVec3;

use super::{Instruction, Op, Register, Run};
use crate::density::arithmetic::{Unary, clamp, lerp, normalize};
use crate::lanes::{self, LANES, Lanes, Mask};

impl Run<'_> {
    #[inline(never)]
    pub(super) fn apply(&mut self, register: Register, instruction: &Instruction, mask: Mask) {
        let (earlier, rest) = self.frame.registers.split_at_mut(register);
        let [a, b, c] = instruction.args;
        let (a, b, c) = (&earlier[a], &earlier[b], &earlier[c]);
        let point = |lane: usize| DVec3::new(a[lane], b[lane], c[lane]);
        let (out, outputs) = rest.split_at_mut(1);
        let out = &mut out[0];
        match &instruction.op {
            Op::Input | Op::Output => {}
            Op::Constant(value) => out.fill(*value),
            Op::Unary(function) => unary(function, a, mask, out),
            Op::Add => all(out, [a, b, c], |a, b, _| a + b),
            Op::Subtract => all(out, [a, b, c], |a, b, _| a - b),
            Op::Product => all(out, [a, b, c], |a, b, _| if a == 0.0 { 0.0 } else { a * b }),
            Op::Min => all(out, [a, b, c], |a, b, _| a.min(b)),
            Op::Max => all(out, [a, b, c], |a, b, _| a.max(b)),
            Op::Lerp => all(out, [a, b, c], lerp),
            &Op::Select(range) => all(out, [a, b, c], |a, b, c| if range.contains(c) { a } else { b }),
            Op::Length => all(out, [a, b, c], |x, y, z| DVec3::new(x, y, z).length()),
            Op::Smooth(smooth) => masked(out, mask, |lane| smooth.at(a[lane], b[lane])),
            Op::Angle(angle) => masked(out, mask, |lane| angle.of(point(lane))),
            Op::Sample(sampling, part) => masked(out, mask, |lane| part.at(*sampling, a[lane])),
            Op::Measure { measure, max, .. } => masked(out, mask, |lane| measure.at([a[lane], b[lane]], *max)),
            Op::Noise(noise) => noise.fill([a, b, c], mask, out),
            Op::Terrain => match &mut self.terrain {
                Some(terrain) => terrain.fill([a, b, c], mask, out),
                None => out.fill(0.0),
            },
            Op::Warp(warp) => {
                for lane in lanes::each(mask) {
                    let warped = warp.apply(point(lane));
                    (outputs[0][lane], outputs[1][lane], outputs[2][lane]) = warped.into();
                }
            }
            Op::Search { search, needs_wall } => {
                let candidates = self.frame.candidates.entry(register).or_default();
                candidates.search(search, *needs_wall, [a, b, c], mask, self.scalar, outputs);
            }
        }
    }
}

fn unary(function: &Unary, input: &Lanes, mask: Mask, out: &mut Lanes) {
    let inputs = [input; 3];
    match *function {
        Unary::Add(term) => all(out, inputs, |value, _, _| value + term),
        Unary::Multiply(factor) => all(out, inputs, |value, _, _| value * factor),
        Unary::Abs => all(out, inputs, |value, _, _| value.abs()),
        Unary::Normalize { from, to } if mask != 1 => all(out, inputs, |value, _, _| normalize(value, from, to)),
        Unary::Clamp { low, high } => all(out, inputs, |value, _, _| clamp(value, low, high)),
        Unary::Curve(ref curve) => curve.fill(input, mask, out),
        _ => masked(out, mask, |lane| function.at(input[lane])),
    }
}

#[inline(never)]
fn all(out: &mut Lanes, [a, b, c]: [&Lanes; 3], function: impl Fn(f64, f64, f64) -> f64) {
    for lane in 0..LANES {
        out[lane] = function(a[lane], b[lane], c[lane]);
    }
}

#[inline]
fn masked(out: &mut Lanes, mask: Mask, function: impl Fn(usize) -> f64) {
    for lane in lanes::each(mask) {
        out[lane] = function(lane);
    }
}
