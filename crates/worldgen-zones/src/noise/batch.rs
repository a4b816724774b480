//! Runs noises on many positions at once.

use std::rc::Rc;

use glam::DVec2;
use rustc_hash::FxHashMap;

use super::cells::LANES;
use super::kernels::{Kernel, MAX_COORDINATE};
use super::source::ramp;
use super::{
    CellCache, Fractal, FractalMode, Move, NEARLY_ONE, NEARLY_ZERO, NoiseId, Noises, Op, Shape, Source, Warp,
    blend_place, larger, slope, smaller,
};
use crate::math::saturate;
use crate::vectors::with_wide_vectors;

/// Positions, and the values that have been computed for them.
///
/// Each operation runs once over all positions, in a tight loop. Its result is kept, so a subexpression that several
/// noises share is computed once. A child that only some positions need runs on just those.
pub(crate) struct Batch<'a> {
    noises: &'a Noises,
    seed: i32,
    xs: Vec<f64>,
    ys: Vec<f64>,
    known: FxHashMap<NoiseId, Rc<Vec<f64>>>,
}

impl<'a> Batch<'a> {
    pub(crate) fn new(noises: &'a Noises, seed: i32, positions: impl Iterator<Item = DVec2>) -> Self {
        let (xs, ys) = positions.map(|at| (at.x, at.y)).unzip();
        Self { noises, seed, xs, ys, known: FxHashMap::default() }
    }

    pub(crate) fn len(&self) -> usize {
        self.xs.len()
    }

    pub(crate) fn position(&self, index: usize) -> DVec2 {
        DVec2::new(self.xs[index], self.ys[index])
    }

    pub(crate) fn positions(&self) -> impl Iterator<Item = DVec2> {
        self.xs.iter().zip(&self.ys).map(|(&x, &y)| DVec2::new(x, y))
    }

    /// A noise's values, if they have been computed.
    #[inline]
    pub(super) fn known(&self, id: NoiseId) -> Option<&[f64]> {
        self.known.get(&id).map(|values| &values[..])
    }

    /// A noise's value at each position.
    pub(crate) fn values(&mut self, id: NoiseId) -> Rc<Vec<f64>> {
        if let Some(values) = self.known.get(&id) {
            return values.clone();
        }
        let values = self.compute(id);
        self.known.insert(id, values.clone());
        values
    }

    /// The positions after a warp.
    pub(crate) fn warped(&mut self, warp: &Warp) -> Self {
        let mut turned = warp.turn.map(|turn| self.moved(turn));
        let mut shifts = [(); 2].map(|()| vec![0.0; self.len()]);
        for (axes, amplitude) in &warp.generators {
            for (shifts, &noise) in shifts.iter_mut().zip(axes) {
                let values = turned.as_mut().unwrap_or(self).values(noise);
                combine(shifts, &values, |shift, value| shift + (value * 2.0 - 1.0) * amplitude);
            }
        }
        let [mut xs, mut ys] = shifts;
        combine(&mut xs, &self.xs, |shift, x| x + shift);
        combine(&mut ys, &self.ys, |shift, y| y + shift);
        self.with_positions(xs, ys)
    }

    fn with_positions(&self, xs: Vec<f64>, ys: Vec<f64>) -> Self {
        Self { noises: self.noises, seed: self.seed, xs, ys, known: FxHashMap::default() }
    }

    fn moved(&self, change: Move) -> Self {
        let (xs, ys) = match change {
            Move::Scale(scale) => (map(&self.xs, |x| x * scale), map(&self.ys, |y| y * scale)),
            _ => self.positions().map(|at| change.apply(at)).map(|at| (at.x, at.y)).unzip(),
        };
        self.with_positions(xs, ys)
    }

    fn compute(&mut self, id: NoiseId) -> Rc<Vec<f64>> {
        let noises = self.noises;
        Rc::new(match noises.op(id) {
            Op::Warp(child, warp) => return self.warped(warp).compute(*child),
            Op::Move(child, change) => match noises.op(*child) {
                Op::Fractal(fractal) => self.moved(*change).into_fractal(fractal),
                _ => return self.moved(*change).compute(*child),
            },
            Op::Fractal(fractal) => self.with_positions(self.xs.clone(), self.ys.clone()).into_fractal(fractal),
            Op::Min(children) => self.extreme(children, |least| least < NEARLY_ZERO, 0.0, smaller),
            Op::Max(children) => self.extreme(children, |greatest| greatest > NEARLY_ONE, 1.0, larger),
            Op::Sum(children) => {
                let mut sums = vec![0.0; self.len()];
                for &(child, factor) in children {
                    combine(&mut sums, &self.values(child), |sum, value| sum + value * factor);
                }
                sums.into_iter().map(saturate).collect()
            }
            Op::Product(children) => {
                let mut products = vec![1.0; self.len()];
                for &child in children {
                    combine(&mut products, &self.values(child), |product, value| product * value);
                }
                products
            }
            Op::Blend { alpha, children } => self.blend(*alpha, children),
            &Op::Shape(child, shape) => reshape(&self.values(child), shape),
            &Op::Slope { child, distance, factor } => {
                let here = self.values(child);
                let [along_x, along_y] =
                    [DVec2::X, DVec2::Y].map(|axis| self.moved(Move::Offset(axis * distance)).compute(child));
                (0..self.len()).map(|index| slope(here[index], along_x[index], along_y[index], factor)).collect()
            }
        })
    }

    /// A noise's values at some of the positions, in the order of `indexes`, which ascend.
    fn values_at(&mut self, id: NoiseId, indexes: &[usize]) -> Rc<Vec<f64>> {
        let gather = |all: &[f64]| indexes.iter().map(|&index| all[index]).collect();
        if indexes.len() == self.len() {
            self.values(id)
        } else if let Some(all) = self.known(id) {
            Rc::new(gather(all))
        } else if indexes.is_empty() {
            Rc::default()
        } else {
            self.with_positions(gather(&self.xs), gather(&self.ys)).compute(id)
        }
    }

    /// `MIN` or `MAX`. A position that `is_settled` gets the value `bound`, and no further child is read there.
    fn extreme(
        &mut self,
        children: &[NoiseId],
        is_settled: impl Fn(f64) -> bool,
        bound: f64,
        choose: impl Fn(f64, f64) -> f64,
    ) -> Vec<f64> {
        let mut results = self.values(children[0]).to_vec();
        let mut open: Vec<usize> = (0..self.len()).collect();
        for &child in &children[1..] {
            open.retain(|&index| {
                let is_settled = is_settled(results[index]);
                if is_settled {
                    results[index] = bound;
                }
                !is_settled
            });
            for (&index, &value) in open.iter().zip(self.values_at(child, &open).iter()) {
                results[index] = choose(results[index], value);
            }
        }
        results
    }

    fn blend(&mut self, alpha: NoiseId, children: &[(NoiseId, f64)]) -> Vec<f64> {
        let places: Vec<_> = self.values(alpha).iter().map(|&alpha| blend_place(children, alpha)).collect();
        let mut results = vec![0.0; self.len()];
        for (number, &(child, _)) in children.iter().enumerate() {
            let is_needed = |&index: &usize| {
                let (first, fraction) = places[index];
                first == number || (first + 1 == number && fraction.is_some())
            };
            let indexes: Vec<usize> = (0..self.len()).filter(is_needed).collect();
            for (&index, &value) in indexes.iter().zip(self.values_at(child, &indexes).iter()) {
                results[index] = match places[index] {
                    (first, Some(fraction)) if first != number => results[index] + fraction * (value - results[index]),
                    _ => value,
                };
            }
        }
        results
    }

    /// Sums the octaves of a source. The positions are scaled in place for each.
    fn into_fractal(mut self, fractal: &Fractal) -> Vec<f64> {
        with_wide_vectors(
            #[inline(always)]
            || self.sum_octaves(fractal),
        )
    }

    #[inline(always)]
    fn sum_octaves(&mut self, fractal: &Fractal) -> Vec<f64> {
        let (mut totals, mut values) = (vec![0.0; self.len()], vec![0.0; self.len()]);
        let (mode, mut amplitude, mut amplitudes) = (fractal.mode, 1.0, 0.0);
        let kernel = self.kernel(fractal);
        for octave in 0..fractal.octaves {
            if octave > 0 {
                for coordinates in [&mut self.xs, &mut self.ys] {
                    coordinates.iter_mut().for_each(|coordinate| *coordinate *= fractal.lacunarity);
                }
            }
            let seed = fractal.seed(self.seed, octave);
            match kernel {
                Some(kernel) => kernel.run(seed, &self.xs, &self.ys, &mut values),
                None => self.octave(&fractal.source, fractal.lookup_seed(self.seed), seed, &mut values),
            }
            if matches!(mode, FractalMode::Fbm | FractalMode::OldSchool) {
                combine(&mut totals, &values, |total, value| FractalMode::Fbm.add(total, value, amplitude, false));
            } else {
                combine(&mut totals, &values, |total, value| mode.add(total, value, amplitude, octave == 0));
            }
            amplitudes += amplitude;
            amplitude *= fractal.persistence;
        }
        if mode == FractalMode::OldSchool {
            combine(&mut totals, &values, |total, _| FractalMode::OldSchool.finish(total, amplitudes));
        } else {
            combine(&mut totals, &values, |total, _| FractalMode::Fbm.finish(total, amplitudes));
        }
        totals
    }

    /// The kernel for a source, if it has one and no octave leaves the kernel's range.
    #[inline(always)]
    fn kernel(&self, fractal: &Fractal) -> Option<Kernel> {
        let kernel = match fractal.source {
            Source::Simplex => Kernel::Simplex,
            Source::OpenSimplex => Kernel::OpenSimplex,
            _ => return None,
        };
        let limit = MAX_COORDINATE / fractal.lacunarity.abs().max(1.0).powi(fractal.octaves - 1);
        // Counting runs on vectors, where stopping at the first would not. NaN counts as too far.
        let mut near = 0;
        for (x, y) in self.xs.iter().zip(&self.ys) {
            near += usize::from(x.abs() + y.abs() < limit);
        }
        if near == self.len() { Some(kernel) } else { None }
    }

    #[inline(always)]
    fn octave(&self, source: &Source, lookup_seed: i32, seed: i32, out: &mut [f64]) {
        if let Source::Cells(cells, value) = source {
            let mut cache = CellCache::new(cells, seed);
            for (start, out) in (0..).step_by(LANES).zip(out.chunks_mut(LANES)) {
                if let (Some(&xs), Some(&ys)) = (self.xs[start..].first_chunk(), self.ys[start..].first_chunk())
                    && let Some(values) = value.at_lanes(&mut cache, [xs, ys])
                {
                    out.copy_from_slice(&values);
                    continue;
                }
                for (index, out) in (start..).zip(out) {
                    *out = value.at(&mut cache, self.noises, lookup_seed, self.position(index));
                }
            }
        } else if let &Source::Point { center, inner, outer } = source {
            for (out, at) in out.iter_mut().zip(self.positions()) {
                *out = ramp(at.distance_squared(center), inner, outer);
            }
        } else {
            for (out, at) in out.iter_mut().zip(self.positions()) {
                *out = source.value(self.noises, lookup_seed, seed, at);
            }
        }
    }
}

/// Each shape has a loop of its own, so that the choice is made once and the loop runs on vectors.
fn reshape(values: &[f64], shape: Shape) -> Vec<f64> {
    match shape {
        Shape::Ridge => map(values, |value| Shape::Ridge.apply(value)),
        Shape::Square => map(values, |value| Shape::Square.apply(value)),
        Shape::Root => map(values, |value| Shape::Root.apply(value)),
        Shape::Invert => map(values, |value| Shape::Invert.apply(value)),
        Shape::Normalize { from, width } => map(values, |value| Shape::Normalize { from, width }.apply(value)),
        Shape::FullRidge | Shape::Curve { .. } => map(values, |value| shape.apply(value)),
    }
}

#[inline(always)]
fn map(values: &[f64], function: impl Fn(f64) -> f64) -> Vec<f64> {
    values.iter().map(|&value| function(value)).collect()
}

/// Replaces each of `totals` by a function of it and the value at its place.
#[inline(always)]
fn combine(totals: &mut [f64], values: &[f64], function: impl Fn(f64, f64) -> f64) {
    for (total, &value) in totals.iter_mut().zip(values) {
        *total = function(*total, value);
    }
}
