//! The registers of a running program, and the choice of what to compute.

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::nearest::Candidates;
use super::{ANCHOR, Dependencies, EDGE, FIRST_SAMPLE_BIT, Field, Instruction, Op, POINT, Program, Register};
use crate::budget::Budget;
use crate::density::Scalar;
use crate::interval::{Interval, Range};
use crate::lanes::{self, ALL, LANES, Lanes, Mask};
use crate::positions::Densities;

/// A layer is computed with the bounds of this many layers round it. Halving the world's height comes down to it.
pub(crate) const BOUNDED_LAYERS: i32 = 5;

/// The least cost of an operand of `Min` or `Max` at which trying to skip it pays.
const WORTH_SKIPPING: u32 = 8;

/// The steps of work for one instruction whose lanes are all computed by vector instructions.
const INSTRUCTION_COST: u64 = 8;

/// Answers `Terrain` nodes for a batch.
pub(crate) trait TerrainSource {
    /// Sets the lanes of `mask` in `out` to the terrain's density at their points.
    fn fill(&mut self, points: [&Lanes; 3], mask: Mask, out: &mut Lanes);

    /// Bounds on the density in the tile that is being filled, from one layer to another.
    fn bounds(&mut self, bottom: i32, top: i32) -> Interval;
}

/// The memory that a program runs in. It is large, so it is used again and again.
#[derive(Debug, Default)]
pub(crate) struct Frame {
    pub(super) registers: Vec<Lanes>,
    pub(super) states: Vec<State>,
    /// Counts the changes to the inputs.
    pub(super) clock: u64,
    /// When the input of each bit of [`Dependencies`] last changed.
    changed_at: [u64; Dependencies::BITS as usize],
    /// The current values of the program's sampled heights.
    sample_heights: Vec<f64>,
    /// The lowest and the highest layer that bounds hold for. It is `None` while each lane has a y of its own.
    pub(super) layers: Option<(i32, i32)>,
    /// When the columns or those layers last changed.
    pub(super) layers_changed_at: u64,
    /// The points that each search has last fetched.
    pub(super) candidates: FxHashMap<Register, Candidates>,
}

/// How much of a register is up to date.
#[derive(Debug, Clone, Copy)]
pub(super) struct State {
    /// The lanes that were computed at or after `computed_at`.
    done: Mask,
    computed_at: u64,
    pub(super) bounds: Interval,
    pub(super) bounded_at: u64,
}

impl Frame {
    pub(crate) fn new(program: &Program) -> Self {
        let count = program.instructions.len();
        Self {
            // Zeroed memory costs nothing until it is touched, and most columns use a small part of the program.
            registers: vec![[0.0; LANES]; count],
            states: vec![State { done: 0, computed_at: 0, bounds: Interval::UNKNOWN, bounded_at: 0 }; count],
            clock: 1,
            changed_at: [1; Dependencies::BITS as usize],
            sample_heights: vec![f64::NAN; program.samples.len()],
            layers: None,
            layers_changed_at: 1,
            candidates: FxHashMap::default(),
        }
    }

    /// When any of some inputs last changed.
    #[inline]
    pub(super) fn last_change(&self, dependencies: Dependencies) -> u64 {
        lanes::each(dependencies.into()).fold(1, |latest, bit| latest.max(self.changed_at[bit % 16]))
    }
}

/// A frame at work.
pub(crate) struct Run<'a> {
    pub(super) program: &'a Program,
    pub(super) frame: &'a mut Frame,
    /// Evaluates the densities of the positions that searches ask for, and holds the budget.
    pub(super) scalar: &'a Scalar<'a>,
    pub(super) terrain: Option<&'a mut dyn TerrainSource>,
}

impl<'a> Run<'a> {
    pub(crate) fn new(program: &'a Program, frame: &'a mut Frame, scalar: &'a Scalar<'a>) -> Self {
        Self { program, frame, scalar, terrain: None }
    }

    pub(crate) fn with_terrain(self, terrain: &'a mut dyn TerrainSource) -> Self {
        Self { terrain: Some(terrain), ..self }
    }

    pub(crate) fn budget(&self) -> &Budget {
        self.scalar.budget()
    }

    /// Gives each lane a block column. Choose a layer next.
    pub(crate) fn set_columns(&mut self, x: &Lanes, z: &Lanes, edge: &Lanes, anchor: DVec3) {
        let frame = &mut *self.frame;
        (frame.registers[POINT[0]], frame.registers[POINT[2]], frame.registers[EDGE]) = (*x, *z, *edge);
        for (register, value) in ANCHOR.into_iter().zip(anchor.to_array()) {
            frame.registers[register].fill(value);
        }
        frame.clock += 1;
        frame.changed_at.fill(frame.clock);
        frame.layers = None;
    }

    /// Gives each lane a point of its own. There are from 1 to 64.
    pub(crate) fn set_points(&mut self, points: &[DVec3], anchor: DVec3) {
        let coordinate = |axis: usize| std::array::from_fn(|lane| points[lane.min(points.len() - 1)][axis]);
        self.set_columns(&coordinate(0), &coordinate(2), &[f64::MAX; LANES], anchor);
        self.frame.registers[POINT[1]] = coordinate(1);
    }

    /// Chooses the layers that [`bounds`](Self::bounds) holds for, both inclusive.
    pub(crate) fn set_layers(&mut self, bottom: i32, top: i32) {
        if self.frame.layers != Some((bottom, top)) {
            self.frame.clock += 1;
            self.frame.layers_changed_at = self.frame.clock;
            self.frame.layers = Some((bottom, top));
        }
    }

    /// Gives all lanes one y. Bounds then hold for a few layers round it.
    pub(crate) fn set_layer(&mut self, y: i32) {
        let bottom = y - y.rem_euclid(BOUNDED_LAYERS);
        self.set_layers(bottom, bottom + BOUNDED_LAYERS - 1);
        let frame = &mut *self.frame;
        frame.clock += 1;
        frame.changed_at[FIRST_SAMPLE_BIT - 1] = frame.clock;
        frame.registers[POINT[1]].fill(y.into());
        for (index, &(sampling, part)) in self.program.samples.iter().enumerate() {
            let height = part.at(sampling, y.into());
            if std::mem::replace(&mut frame.sample_heights[index], height) != height {
                frame.changed_at[FIRST_SAMPLE_BIT + index] = frame.clock;
            }
        }
    }

    /// The values of a field. Only the lanes of `mask` have a meaning.
    pub(crate) fn values(&mut self, field: &Field, mask: Mask) -> &Lanes {
        self.demand(field.register, mask);
        &self.frame.registers[field.register]
    }

    /// Those lanes of `mask` in which a field's value lies in a range.
    pub(crate) fn lanes_in(&mut self, field: &Field, range: Range, mask: Mask) -> Mask {
        match self.bounds(field).lies_in(range) {
            Some(true) => mask,
            Some(false) => 0,
            None => mask & lanes::in_range(self.values(field, mask), range),
        }
    }

    /// Brings some lanes of a register up to date.
    #[inline]
    pub(super) fn demand(&mut self, register: Register, mask: Mask) {
        let instruction = &self.program.instructions[register];
        let changed_at = self.frame.last_change(instruction.dependencies);
        let state = &mut self.frame.states[register];
        if state.computed_at < changed_at {
            (state.done, state.computed_at) = (0, changed_at);
        }
        let missing = mask & !state.done;
        if missing != 0 {
            self.compute(register, instruction, missing);
        }
    }

    fn compute(&mut self, register: Register, instruction: &Instruction, mut mask: Mask) {
        if matches!(instruction.op, Op::Input) {
            self.frame.states[register].done = ALL;
            return;
        }
        // What is the same in all lanes is computed in the first one alone.
        let is_uniform =
            instruction.dependencies == 0 || !instruction.depends_on_column() && self.frame.layers.is_some();
        if is_uniform {
            mask = 1;
        }
        let steps = INSTRUCTION_COST + u64::from(instruction.own_cost) * u64::from(mask.count_ones());
        if !self.budget().spend(steps) {
            return;
        }
        let [a, b, c] = instruction.args;
        match instruction.op {
            Op::Constant(_) => {}
            Op::Lerp => {
                self.demand(c, mask);
                let share = &self.frame.registers[c];
                let only_a = lanes::within(share, f64::NEG_INFINITY, 0.0);
                let only_b = lanes::within(share, 1.0, f64::INFINITY);
                self.demand(a, mask & !only_b);
                self.demand(b, mask & !only_a);
            }
            Op::Select(range) => {
                self.demand(c, mask);
                let inside = lanes::in_range(&self.frame.registers[c], range);
                self.demand(a, mask & inside);
                self.demand(b, mask & !inside);
            }
            Op::Product => {
                self.demand(a, mask);
                self.demand(b, mask & !lanes::within(&self.frame.registers[a], 0.0, 0.0));
            }
            Op::Min | Op::Max if instruction.layer_cost > WORTH_SKIPPING && self.frame.layers.is_some() => {
                return self.compute_extreme(register, instruction, mask);
            }
            _ => {
                self.demand(a, mask);
                if b != a {
                    self.demand(b, mask);
                }
                if c != b {
                    self.demand(c, mask);
                }
            }
        }
        self.apply(register, instruction, mask);
        if is_uniform {
            let values = &mut self.frame.registers[register];
            let value = values[0];
            values.fill(value);
            mask = ALL;
        }
        self.frame.states[register].done |= mask;
    }

    /// Computes a `Min` or a `Max`: first one operand, and then the other only where its bounds leave it a chance.
    #[inline(never)]
    fn compute_extreme(&mut self, register: Register, instruction: &Instruction, mask: Mask) {
        let is_min = matches!(instruction.op, Op::Min);
        let [mut first, mut second, _] = instruction.args;
        let cost = |register: Register| self.program.instructions[register].layer_cost;
        if cost(second) < cost(first) {
            (first, second) = (second, first);
        }
        let always_wins = |winner: Interval, loser: Interval| {
            !winner.may_be_nan && if is_min { winner.high <= loser.low } else { winner.low >= loser.high }
        };
        let (of_first, mut of_second) = (self.bounds_of(first), self.bounds_of(second));
        if always_wins(of_second, of_first) {
            (first, second, of_second) = (second, first, of_first);
        }
        self.demand(first, mask);
        let values = &self.frame.registers[first];
        let settled = if is_min {
            lanes::within(values, f64::NEG_INFINITY, of_second.low)
        } else {
            lanes::within(values, of_second.high, f64::INFINITY)
        };
        let contested = mask & !settled;
        self.demand(second, contested);

        let (earlier, rest) = self.frame.registers.split_at_mut(register);
        let (first, second, out) = (&earlier[first], &earlier[second], &mut rest[0]);
        let state = &mut self.frame.states[register];
        if state.done == 0 {
            *out = *first;
        } else {
            for lane in lanes::each(mask) {
                out[lane] = first[lane];
            }
        }
        for lane in lanes::each(contested) {
            out[lane] = if is_min { first[lane].min(second[lane]) } else { first[lane].max(second[lane]) };
        }
        state.done |= mask;
    }
}
