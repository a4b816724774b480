//! From the trees of densities to instructions.

use std::ptr;
use std::sync::Arc;

use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    ANCHOR, Dependencies, EDGE, FIRST_SAMPLE_BIT, Field, Instruction, ON_COLUMN, ON_EDGE, ON_HEIGHT, Op, POINT,
    Program, Register, SamplePart,
};
use crate::density::arithmetic::{Sampling, Turn, Unary};
use crate::density::{CellResult, CellSearch, Curve, Density, Move, NO_POINT, Vector};
use crate::interval::Range;
use crate::limits;

/// Where a density is used, which decides what it can see besides its point.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Plain,
    /// It sees an anchor.
    Anchored,
    /// It sees the distance to the biome's edge.
    Biome,
    /// It sees that distance, and the terrain.
    Material,
}

#[derive(Debug)]
pub(crate) struct Compiler {
    program: Program,
    /// The length of the longest chain of operands below each instruction.
    depths: Vec<u32>,
    /// Each instruction, by what it computes.
    known: FxHashMap<(String, [Register; 3]), Register>,
    /// The nodes that are compiled, by address. Each is kept alive, so that no other can get its address.
    visited: FxHashMap<(usize, Inputs), (Register, Arc<Density>)>,
    is_too_large: bool,
}

/// The registers that stand for a node's point and context.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Inputs {
    point: [Register; 3],
    anchor: [Register; 3],
    wall: Register,
    edge: Register,
    sees_terrain: bool,
}

impl Compiler {
    pub(crate) fn new() -> Self {
        let input =
            |dependencies| Instruction { op: Op::Input, args: [0; 3], dependencies, own_cost: 0, layer_cost: 0 };
        let inputs = [ON_COLUMN, ON_HEIGHT, ON_COLUMN, ON_COLUMN, ON_COLUMN, ON_COLUMN, ON_EDGE];
        Self {
            program: Program { instructions: inputs.map(input).into(), ..Program::default() },
            depths: vec![0; inputs.len()],
            known: FxHashMap::default(),
            visited: FxHashMap::default(),
            is_too_large: false,
        }
    }

    /// Adds a density to the program. The result is of no use if the program [is too large](Self::is_too_large).
    pub(crate) fn compile(&mut self, tree: Arc<Density>, scope: Scope) -> Field {
        let mut inputs = self.without_context(POINT, scope == Scope::Material);
        match scope {
            Scope::Plain => {}
            Scope::Anchored => inputs.anchor = ANCHOR,
            Scope::Biome | Scope::Material => inputs.edge = EDGE,
        }
        Field { register: self.node(&tree, inputs), tree }
    }

    pub(crate) fn is_too_large(&self) -> bool {
        self.is_too_large
    }

    pub(crate) fn finish(mut self) -> Program {
        let operands: FxHashSet<Register> = self.program.instructions.iter().flat_map(|it| it.args).collect();
        for (register, instruction) in self.program.instructions.iter_mut().enumerate() {
            if let Op::Search { needs_wall, .. } = &mut instruction.op {
                *needs_wall = operands.contains(&(register + 6));
            }
        }
        self.program
    }

    fn without_context(&mut self, point: [Register; 3], sees_terrain: bool) -> Inputs {
        let (zero, far) = (self.constant(0.0), self.constant(f64::MAX));
        Inputs { point, anchor: [zero; 3], wall: far, edge: far, sees_terrain }
    }

    fn node(&mut self, node: &Arc<Density>, inputs: Inputs) -> Register {
        let key = (Arc::as_ptr(node).addr(), inputs);
        if let Some(&(register, _)) = self.visited.get(&key) {
            return register;
        }
        self.is_too_large |= self.visited.len() > 8 * limits::INSTRUCTIONS;
        if self.is_too_large {
            return 0;
        }
        let register = self.new_node(node, inputs);
        self.visited.insert(key, (register, Arc::clone(node)));
        register
    }

    fn new_node(&mut self, node: &Density, inputs: Inputs) -> Register {
        match node {
            Density::Constant(value) => self.constant(*value),
            Density::Coordinate(axis) => inputs.point[*axis],
            Density::Length => self.emit(Op::Length, inputs.point),
            Density::LargestCoordinate => {
                let [x, y, z] = inputs.point.map(|coordinate| self.unary(Unary::Abs, coordinate));
                let flat = self.binary(Op::Max, x, z);
                self.binary(Op::Max, flat, y)
            }
            Density::Edge => inputs.edge,
            Density::Wall => inputs.wall,
            Density::Terrain if inputs.sees_terrain => self.emit(Op::Terrain, inputs.point),
            Density::Terrain => self.constant(0.0),
            Density::Noise(noise) => self.emit(Op::Noise(Arc::clone(noise)), inputs.point),
            Density::Unary(function, input) => {
                let input = self.node(input, inputs);
                self.unary(function.clone(), input)
            }
            Density::Sum(terms) => self.fold(|| Op::Add, 0.0, terms, inputs),
            Density::Product(factors) => self.fold(|| Op::Product, 1.0, factors, inputs),
            Density::Min(terms) => self.fold(|| Op::Min, f64::INFINITY, terms, inputs),
            Density::Max(terms) => self.fold(|| Op::Max, f64::NEG_INFINITY, terms, inputs),
            Density::Smooth(smooth, [a, b]) => {
                let (a, b) = (self.node(a, inputs), self.node(b, inputs));
                self.binary(Op::Smooth(*smooth), a, b)
            }
            Density::Mix([a, b, share]) => {
                let args = [self.node(a, inputs), self.node(b, inputs), self.node(share, inputs)];
                self.emit(Op::Lerp, args)
            }
            Density::MultiMix { gauge, keys } => self.multi_mix(gauge, keys, inputs),
            Density::Moved(movement, input) => {
                let point = self.moved(movement, inputs);
                self.node(input, Inputs { point, ..inputs })
            }
            Density::Cache(input) => self.node(input, inputs),
            Density::Angle(angle, vector) => {
                let vector = self.vector(vector, inputs);
                self.emit(Op::Angle(*angle), vector)
            }
            Density::YSampled { sampling, interpolates, input } => {
                self.sampled(*sampling, *interpolates, input, inputs)
            }
            Density::Cells(search, result) => self.cells(search, result, inputs),
        }
    }

    #[inline(never)]
    fn fold(&mut self, op: fn() -> Op, start: f64, nodes: &[Arc<Density>], inputs: Inputs) -> Register {
        let mut result = self.constant(start);
        for node in nodes {
            let next = self.node(node, inputs);
            result = self.binary(op(), result, next);
        }
        result
    }

    #[inline(never)]
    fn multi_mix(&mut self, gauge: &Arc<Density>, keys: &[(f64, Arc<Density>)], inputs: Inputs) -> Register {
        let gauge = self.node(gauge, inputs);
        let keys: Vec<_> = keys.iter().map(|(value, node)| (*value, self.node(node, inputs))).collect();
        let mut result = keys[keys.len() - 1].1;
        for pair in keys.windows(2).rev() {
            let ((min, a), (max, b)) = (pair[0], pair[1]);
            let from = Range { min, max };
            let share = self.unary(Unary::Normalize { from, to: Range { min: 0.0, max: 1.0 } }, gauge);
            let mixed = self.emit(Op::Lerp, [a, b, share]);
            result = self.emit(Op::Select(from), [mixed, result, gauge]);
        }
        self.emit(Op::Select(Range { min: f64::NEG_INFINITY, max: keys[0].0 }), [keys[0].1, result, gauge])
    }

    #[inline(never)]
    fn moved(&mut self, movement: &Move, inputs: Inputs) -> [Register; 3] {
        let mut point = inputs.point;
        match movement {
            Move::Override { axis, value } => point[*axis] = self.constant(*value),
            Move::Add(offset) => point = self.offset(point, *offset),
            Move::Multiply(factors) => {
                for axis in 0..3 {
                    point[axis] = self.scaled(point[axis], factors[axis]);
                }
            }
            Move::Anchor { sign } => {
                for (coordinate, anchor) in point.iter_mut().zip(inputs.anchor) {
                    let shift = self.scaled(anchor, *sign);
                    *coordinate = self.binary(Op::Add, *coordinate, shift);
                }
            }
            Move::Turn(turn) => point = self.turned(turn, point),
            Move::Warp(warp) => {
                let first = self.with_outputs(Op::Warp(Arc::clone(warp)), point, 3);
                point = [first, first + 1, first + 2];
            }
            Move::Along { direction, distance } => {
                let distance = self.node(distance, inputs);
                for axis in 0..3 {
                    let shift = self.scaled(distance, direction[axis]);
                    point[axis] = self.binary(Op::Add, shift, point[axis]);
                }
            }
        }
        point
    }

    fn offset(&mut self, point: [Register; 3], by: DVec3) -> [Register; 3] {
        [0, 1, 2].map(|axis| self.unary(Unary::Add(by[axis]), point[axis]))
    }

    /// The operations of [`Turn::apply`], in its order.
    fn turned(&mut self, turn: &Turn, point: [Register; 3]) -> [Register; 3] {
        let [x, y, z] = [0, 1, 2].map(|axis| self.scaled(point[axis], turn.axis[axis]));
        let partial = self.binary(Op::Add, x, y);
        let dot = self.binary(Op::Add, partial, z);
        [0, 1, 2].map(|axis| {
            let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
            let projected = self.scaled(dot, turn.axis[axis]);
            let along = self.scaled(projected, 1.0 - turn.cos);
            let kept = self.scaled(point[axis], turn.cos);
            let (plus, minus) = (self.scaled(point[last], turn.axis[next]), self.scaled(point[next], turn.axis[last]));
            let cross = self.binary(Op::Subtract, plus, minus);
            let across = self.scaled(cross, turn.sin);
            let partial = self.binary(Op::Add, along, kept);
            self.binary(Op::Add, partial, across)
        })
    }

    #[inline(never)]
    fn vector(&mut self, vector: &Vector, inputs: Inputs) -> [Register; 3] {
        match vector {
            Vector::Constant(vector) => vector.to_array().map(|part| self.constant(part)),
            Vector::Gradient { density, step } => {
                let inputs = self.without_context(inputs.point, inputs.sees_terrain);
                self.changes(density, *step, inputs)
            }
            Vector::Slope { density, step } => {
                self.changes(density, *step, inputs).map(|change| self.unary(Unary::Abs, change))
            }
        }
    }

    fn changes(&mut self, density: &Arc<Density>, step: f64, inputs: Inputs) -> [Register; 3] {
        let here = self.node(density, inputs);
        DVec3::AXES.map(|axis| {
            let point = self.offset(inputs.point, axis * step);
            let there = self.node(density, Inputs { point, ..inputs });
            self.binary(Op::Subtract, there, here)
        })
    }

    #[inline(never)]
    fn sampled(&mut self, sampling: Sampling, interpolates: bool, input: &Arc<Density>, inputs: Inputs) -> Register {
        let [x, y, z] = inputs.point;
        let [even, odd] = [SamplePart::EvenHeight, SamplePart::OddHeight].map(|part| {
            let height = self.emit(Op::Sample(sampling, part), [y; 3]);
            self.node(input, Inputs { point: [x, height, z], ..inputs })
        });
        let parity = self.emit(Op::Sample(sampling, SamplePart::Parity), [y; 3]);
        let share = self.emit(Op::Sample(sampling, SamplePart::Share), [y; 3]);
        let below_half = Range { min: f64::NEG_INFINITY, max: 0.5 };
        let op = || if interpolates { Op::Lerp } else { Op::Select(below_half) };
        let args = [self.emit(op(), [even, odd, share]), self.emit(op(), [odd, even, share]), parity];
        self.emit(Op::Select(below_half), args)
    }

    #[inline(never)]
    fn cells(&mut self, search: &Arc<CellSearch>, result: &CellResult, inputs: Inputs) -> Register {
        let first = self.with_outputs(Op::Search { search: Arc::clone(search), needs_wall: false }, inputs.point, 6);
        let (second, centre, wall) = (first + 1, [first + 2, first + 3, first + 4], first + 5);
        let (found, default) = match result {
            CellResult::Measure(measure) => {
                let (max, may_coincide) = (search.max_distance, search.positions.may_coincide());
                return self.binary(Op::Measure { measure: *measure, max, may_coincide }, first, second);
            }
            CellResult::Curve(curve) => return self.unary(Unary::Curve(Arc::clone(curve)), first),
            CellResult::AtCentre { density, default } => {
                (self.node(density, Inputs { point: centre, ..inputs }), self.constant(*default))
            }
            CellResult::Chosen { choice, densities, default } => {
                let (choice, default) = (self.node(choice, inputs), self.constant(*default));
                let mut chosen = default;
                for (range, density) in densities.iter().rev() {
                    let value = self.node(density, Inputs { anchor: centre, wall, ..inputs });
                    chosen = self.emit(Op::Select(*range), [value, chosen, choice]);
                }
                (chosen, default)
            }
        };
        self.emit(Op::Select(Range { min: 0.0, max: NO_POINT }), [found, default, first])
    }

    fn constant(&mut self, value: f64) -> Register {
        self.emit(Op::Constant(value), [0; 3])
    }

    fn value_of(&self, register: Register) -> Option<f64> {
        if let Op::Constant(value) = self.program.instructions[register].op { Some(value) } else { None }
    }

    fn scaled(&mut self, register: Register, factor: f64) -> Register {
        self.unary(Unary::Multiply(factor), register)
    }

    fn unary(&mut self, function: Unary, input: Register) -> Register {
        match (self.value_of(input), &function) {
            (Some(value), _) => self.constant(function.at(value)),
            (None, Unary::Add(0.0) | Unary::Multiply(1.0)) => input,
            (None, _) => self.emit(Op::Unary(function), [input; 3]),
        }
    }

    fn binary(&mut self, op: Op, a: Register, b: Register) -> Register {
        match (&op, self.value_of(a), self.value_of(b)) {
            (Op::Add, Some(term), _) => self.unary(Unary::Add(term), b),
            (Op::Add, _, Some(term)) => self.unary(Unary::Add(term), a),
            (Op::Product, Some(0.0), _) => a,
            (Op::Product, Some(factor), _) => self.scaled(b, factor),
            _ => self.emit(op, [a, b, b]),
        }
    }

    /// Makes an instruction with several results, and gives the register of the first.
    fn with_outputs(&mut self, op: Op, args: [Register; 3], count: usize) -> Register {
        let register = self.emit(op, args);
        if self.is_too_large {
            return 0;
        }
        if register + 1 == self.program.instructions.len() {
            for _ in 0..count {
                self.push(Op::Output, [register; 3]);
            }
        }
        register + 1
    }

    fn emit(&mut self, op: Op, args: [Register; 3]) -> Register {
        self.is_too_large |= self.program.instructions.len() >= limits::INSTRUCTIONS;
        if self.is_too_large {
            return 0;
        }
        let key = (signature(&op), args);
        if let Some(&register) = self.known.get(&key) {
            return register;
        }
        let register = self.push(op, args);
        self.known.insert(key, register);
        register
    }

    fn push(&mut self, op: Op, args: [Register; 3]) -> Register {
        let (mut dependencies, mut depth, mut layer_cost) = (0, 0, 0u32);
        if !matches!(op, Op::Constant(_)) {
            for (index, &arg) in args.iter().enumerate() {
                let operand = &self.program.instructions[arg];
                dependencies |= operand.dependencies;
                depth = depth.max(self.depths[arg] + 1);
                if !args[..index].contains(&arg) {
                    layer_cost = layer_cost.saturating_add(operand.layer_cost);
                }
            }
        }
        match op {
            Op::Terrain => {
                self.program.reads_terrain = true;
                dependencies |= ON_COLUMN;
            }
            Op::Sample(sampling, part @ (SamplePart::EvenHeight | SamplePart::OddHeight)) if args[0] == POINT[1] => {
                let bit = FIRST_SAMPLE_BIT + self.program.samples.len();
                if bit < Dependencies::BITS as usize {
                    self.program.samples.push((sampling, part));
                    dependencies = 1 << bit;
                }
            }
            _ => {}
        }
        let own_cost = cost(&op).min(u32::MAX.into()) as u32;
        let mut instruction = Instruction { op, args, dependencies, own_cost, layer_cost: 0 };
        if instruction.depends_on_height() && instruction.depends_on_column() {
            instruction.layer_cost = layer_cost.saturating_add(own_cost.saturating_mul(8)).saturating_add(1);
        }
        self.is_too_large |= depth > limits::INSTRUCTION_DEPTH;
        self.depths.push(depth);
        self.program.instructions.push(instruction);
        self.program.instructions.len() - 1
    }
}

/// A text that is equal for two operations only if they compute the same. Floats print with all their digits.
///
/// What may be large is told apart by its address, which the instruction keeps alive. Imports share theirs.
fn signature(op: &Op) -> String {
    match op {
        Op::Search { search, .. } => {
            format!("search {:p} {:?} {}", Arc::as_ptr(&search.positions), search.max_distance, search.is_manhattan)
        }
        Op::Unary(Unary::Curve(curve)) => match &**curve {
            Curve::Manual(points) if points.len() <= 16 => format!("{op:?}"),
            other => format!("curve {:p}", ptr::from_ref(other)),
        },
        _ => format!("{op:?}"),
    }
}

fn cost(op: &Op) -> u64 {
    match op {
        Op::Unary(function @ (Unary::Curve(_) | Unary::Pow(_) | Unary::Sqrt)) => function.cost(),
        Op::Noise(noise) => noise.cost(),
        Op::Warp(warp) => warp.cost(),
        Op::Search { .. } | Op::Terrain | Op::Angle(_) => 4,
        Op::Smooth(_) | Op::Sample(..) | Op::Measure { .. } => 1,
        _ => 0,
    }
}
