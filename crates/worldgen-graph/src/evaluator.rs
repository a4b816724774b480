//! What one job evaluates densities with.

use std::ops::RangeInclusive;

use glam::{DVec3, IVec3};
use parking_lot::Mutex;

use crate::budget::Budget;
use crate::density::Scalar;
use crate::lanes::{self, LANES};
use crate::positions::Densities;
use crate::program::{Field, Frame, Program, Run};

/// For fewer points than this, a batch costs more than it saves.
const MIN_BATCH: usize = 4;

/// How a generator computes its densities and materials. Both ways give the same land.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Evaluation {
    /// By the compiled program, 64 cells at a time, skipping what bounds rule out.
    #[default]
    Compiled,
    /// Cell by cell, by walking the trees. This is many times slower: it is the oracle of the tests and the baseline of
    /// the benchmark.
    Scalar,
}

pub(crate) struct Evaluator<'a> {
    pub(crate) evaluation: Evaluation,
    pub(crate) program: &'a Program,
    pub(crate) scalar: Scalar<'a>,
    /// The frames that no job is using.
    pub(crate) idle_frames: &'a Mutex<Vec<Frame>>,
}

impl<'a> Evaluator<'a> {
    /// Takes a frame, which goes back when the result is dropped.
    pub(crate) fn frame(&'a self) -> BorrowedFrame<'a> {
        let idle = self.idle_frames.lock().pop();
        BorrowedFrame { frame: idle.unwrap_or_else(|| Frame::new(self.program)), owner: self }
    }

    /// Whether a field is above 0 in each cell of some stacks: the first stack from the bottom up, then the next.
    pub(crate) fn positive_cells(
        &self,
        field: &Field,
        stacks: &[IVec3],
        layers: RangeInclusive<i32>,
        anchor: DVec3,
    ) -> Vec<bool> {
        if self.evaluation == Evaluation::Scalar {
            let cells = stacks.iter().flat_map(|stack| layers.clone().map(|y| stack.with_y(y).as_dvec3()));
            return self
                .values(field, &cells.collect::<Vec<_>>(), anchor)
                .into_iter()
                .map(|value| value > 0.0)
                .collect();
        }
        let height = layers.clone().count();
        let mut is_positive = vec![false; stacks.len() * height];
        let mut frame = self.frame();
        let mut run = frame.run();
        for (stacks, is_positive) in stacks.chunks(LANES).zip(is_positive.chunks_mut(LANES * height)) {
            let coordinate = |axis: usize| std::array::from_fn(|lane| stacks[lane.min(stacks.len() - 1)][axis].into());
            run.set_columns(&coordinate(0), &coordinate(2), &[f64::MAX; LANES], anchor);
            let mask = lanes::first(stacks.len());
            for (index, y) in layers.clone().enumerate() {
                run.set_layer(y);
                let bounds = run.bounds(field);
                if bounds.high <= 0.0 {
                    continue;
                }
                let is_all_positive = bounds.low > 0.0 && !bounds.may_be_nan;
                let positive = if is_all_positive { mask } else { mask & lanes::above(run.values(field, mask), 0.0) };
                for lane in lanes::each(positive) {
                    is_positive[lane * height + index] = true;
                }
            }
        }
        is_positive
    }
}

impl Densities for Evaluator<'_> {
    fn budget(&self) -> &Budget {
        self.scalar.budget()
    }

    fn values(&self, field: &Field, points: &[DVec3], anchor: DVec3) -> Vec<f64> {
        if self.evaluation == Evaluation::Scalar || points.len() < MIN_BATCH {
            return self.scalar.values(field, points, anchor);
        }
        let mut frame = self.frame();
        let mut run = frame.run();
        let mut values = Vec::with_capacity(points.len());
        for batch in points.chunks(LANES) {
            run.set_points(batch, anchor);
            values.extend_from_slice(&run.values(field, lanes::first(batch.len()))[..batch.len()]);
        }
        values
    }
}

pub(crate) struct BorrowedFrame<'a> {
    frame: Frame,
    owner: &'a Evaluator<'a>,
}

impl BorrowedFrame<'_> {
    pub(crate) fn run(&mut self) -> Run<'_> {
        Run::new(self.owner.program, &mut self.frame, &self.owner.scalar)
    }
}

impl Drop for BorrowedFrame<'_> {
    fn drop(&mut self) {
        // After the budget has run out, the frame may remember incomplete results.
        if !self.owner.budget().is_spent() {
            self.owner.idle_frames.lock().push(std::mem::take(&mut self.frame));
        }
    }
}
