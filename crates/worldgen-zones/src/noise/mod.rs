//! Two-dimensional noise. A position's x and y are the world's x and z.
//!
//! All the noises of a generator are compiled into one flat list of operations, [`Noises`], in which equal
//! subexpressions are one entry. There are two ways to run it: [`Noises::value`] for one position, which is the plain
//! definition, and [`Batch`] for many at once, which gives the same bits.

mod batch;
mod cells;
mod kernels;
mod probe;
mod source;

use std::mem::{Discriminant, discriminant};

pub(crate) use batch::Batch;
pub(crate) use cells::{CellCache, Cells, Distances, Metric};
use glam::DVec2;
pub(crate) use probe::{Columns, Probe};
use rustc_hash::FxHashMap;
pub(crate) use source::{CellValue, Fractal, FractalMode, Interpolation, Source};

use crate::math::saturate;

/// `MIN` answers 0 as soon as it is below this, without reading its other children.
const NEARLY_ZERO: f64 = 0.00001;
/// `MAX` answers 1 as soon as it is above this.
const NEARLY_ONE: f64 = 0.999999;
/// How many similar operations are searched for an equal one. Missing one costs only time.
const MAX_CANDIDATES: usize = 64;

/// An entry of [`Noises`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct NoiseId(u32);

/// One step of a noise. Lists of children are never empty.
#[derive(Debug, PartialEq)]
pub(crate) enum Op {
    Fractal(Box<Fractal>),
    Min(Vec<NoiseId>),
    Max(Vec<NoiseId>),
    /// The children, each with its factor.
    Sum(Vec<(NoiseId, f64)>),
    Product(Vec<NoiseId>),
    /// Fades from child to child as `alpha` passes their thresholds.
    Blend {
        alpha: NoiseId,
        children: Vec<(NoiseId, f64)>,
    },
    Warp(NoiseId, Warp),
    /// Changes the position at which the child is read.
    Move(NoiseId, Move),
    /// Changes the child's value.
    Shape(NoiseId, Shape),
    /// The steepness of the child, measured over `distance`.
    Slope {
        child: NoiseId,
        distance: f64,
        factor: f64,
    },
}

/// A change of position.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Move {
    Scale(f64),
    Offset(DVec2),
    /// A matrix, by its rows.
    Turn(DVec2, DVec2),
}

/// A change of value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Ridge,
    /// A ridge that reaches 1.
    FullRidge,
    Square,
    Root,
    Invert,
    Curve {
        a: f64,
        b: f64,
    },
    Normalize {
        from: f64,
        width: f64,
    },
}

/// Moves a position by noises.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Warp {
    /// The noises are read at the position after this.
    pub(crate) turn: Option<Move>,
    /// The noise for x, the noise for y, and their amplitude.
    pub(crate) generators: Vec<([NoiseId; 2], f64)>,
}

/// The compiled noises of one generator. An operation refers only to earlier ones.
#[derive(Debug, Default)]
pub(crate) struct Noises {
    ops: Vec<Op>,
    /// For each operation, the octaves and operations that one value takes.
    costs: Vec<u64>,
}

/// Builds [`Noises`], and finds the operations that are there already.
#[derive(Default)]
pub(crate) struct NoiseBuilder {
    pub(crate) noises: Noises,
    /// The operations by their kind and their last child or salt.
    similar: FxHashMap<(Discriminant<Op>, u32), Vec<NoiseId>>,
}

impl NoiseBuilder {
    pub(crate) fn add(&mut self, op: Op) -> NoiseId {
        let (children, own_cost) = op.children_and_cost();
        let key = match &op {
            Op::Fractal(fractal) => fractal.salt as u32,
            _ => children.last().map_or(0, |child| child.0),
        };
        let similar = self.similar.entry((discriminant(&op), key)).or_default();
        if let Some(&equal) = similar.iter().rev().take(MAX_CANDIDATES).find(|&&other| *self.noises.op(other) == op) {
            return equal;
        }
        let id = NoiseId(self.noises.ops.len() as u32);
        similar.push(id);
        self.noises.costs.push(own_cost + children.iter().map(|&child| self.noises.cost(child)).sum::<u64>());
        self.noises.ops.push(op);
        id
    }
}

impl Op {
    /// Each child as often as it is read, and the work that the operation adds to theirs.
    fn children_and_cost(&self) -> (Vec<NoiseId>, u64) {
        let without_numbers = |children: &[(NoiseId, f64)]| children.iter().map(|&(child, _)| child).collect();
        let children = match self {
            Self::Fractal(fractal) => return fractal.children_and_cost(),
            Self::Min(children) | Self::Max(children) | Self::Product(children) => children.clone(),
            Self::Sum(children) => without_numbers(children),
            Self::Blend { alpha, children } => [vec![*alpha], without_numbers(children)].concat(),
            Self::Warp(child, warp) => warp.generators.iter().flat_map(|(axes, _)| *axes).chain([*child]).collect(),
            Self::Move(child, _) | Self::Shape(child, _) => vec![*child],
            Self::Slope { child, .. } => vec![*child; 3],
        };
        (children, 1)
    }
}

impl Noises {
    fn op(&self, id: NoiseId) -> &Op {
        &self.ops[id.0 as usize]
    }

    /// The octaves and operations that one value of a noise takes.
    pub(crate) fn cost(&self, id: NoiseId) -> u64 {
        self.costs[id.0 as usize]
    }

    /// A noise's value at one position. It nearly always lies from 0 to 1.
    pub(crate) fn value(&self, id: NoiseId, seed: i32, at: DVec2) -> f64 {
        match self.op(id) {
            Op::Fractal(fractal) => fractal.value(self, seed, at),
            Op::Min(children) => {
                let mut least = self.value(children[0], seed, at);
                for &child in &children[1..] {
                    if least < NEARLY_ZERO {
                        return 0.0;
                    }
                    least = smaller(least, self.value(child, seed, at));
                }
                least
            }
            Op::Max(children) => {
                let mut greatest = self.value(children[0], seed, at);
                for &child in &children[1..] {
                    if greatest > NEARLY_ONE {
                        return 1.0;
                    }
                    greatest = larger(greatest, self.value(child, seed, at));
                }
                greatest
            }
            Op::Sum(children) => {
                saturate(children.iter().fold(0.0, |sum, &(child, factor)| sum + self.value(child, seed, at) * factor))
            }
            Op::Product(children) => children.iter().map(|&child| self.value(child, seed, at)).product(),
            Op::Blend { alpha, children } => match blend_place(children, self.value(*alpha, seed, at)) {
                (first, None) => self.value(children[first].0, seed, at),
                (first, Some(fraction)) => {
                    let from = self.value(children[first].0, seed, at);
                    from + fraction * (self.value(children[first + 1].0, seed, at) - from)
                }
            },
            Op::Warp(child, warp) => self.value(*child, seed, self.warp(warp, seed, at)),
            Op::Move(child, change) => self.value(*child, seed, change.apply(at)),
            Op::Shape(child, shape) => shape.apply(self.value(*child, seed, at)),
            &Op::Slope { child, distance, factor } => {
                let along_x = self.value(child, seed, at.with_x(at.x + distance));
                let along_y = self.value(child, seed, at.with_y(at.y + distance));
                slope(self.value(child, seed, at), along_x, along_y, factor)
            }
        }
    }

    /// Where a warp moves a position.
    pub(crate) fn warp(&self, warp: &Warp, seed: i32, at: DVec2) -> DVec2 {
        let turned = warp.turn.map_or(at, |turn| turn.apply(at));
        let mut shift = DVec2::ZERO;
        for (axes, amplitude) in &warp.generators {
            shift += (DVec2::from(axes.map(|noise| self.value(noise, seed, turned))) * 2.0 - 1.0) * *amplitude;
        }
        at + shift
    }
}

impl Move {
    #[inline(always)]
    fn apply(self, at: DVec2) -> DVec2 {
        match self {
            Self::Scale(scale) => at * scale,
            Self::Offset(offset) => at + offset,
            Self::Turn(first, second) => DVec2::new(at.dot(first), at.dot(second)),
        }
    }
}

impl Shape {
    #[inline(always)]
    fn apply(self, value: f64) -> f64 {
        match self {
            Self::Ridge => (value - 0.5).abs(),
            Self::FullRidge => (value * 2.0 - 1.0).abs(),
            Self::Square => value * value,
            Self::Root => value.sqrt(),
            Self::Invert => 1.0 - value,
            Self::Curve { a, b } => {
                let rest = 1.0 - value;
                1.0 - rest.powf(a + b * rest)
            }
            Self::Normalize { from, width } => saturate((value - from) / width),
        }
    }
}

/// Unlike `f64::min`, this keeps a NaN that came first.
#[inline(always)]
fn smaller(first: f64, second: f64) -> f64 {
    if second < first { second } else { first }
}

#[inline(always)]
fn larger(first: f64, second: f64) -> f64 {
    if second > first { second } else { first }
}

/// The child of a blend at which `alpha` lies, and how far it is towards the next one, if it lies between two.
fn blend_place(children: &[(NoiseId, f64)], alpha: f64) -> (usize, Option<f64>) {
    let last = children.len() - 1;
    if alpha <= children[0].1 {
        return (0, None);
    }
    match children.iter().position(|&(_, threshold)| threshold >= alpha) {
        Some(next) if alpha < children[last].1 => {
            let (below, above) = (children[next - 1].1, children[next].1);
            (next - 1, Some(saturate((alpha - below) * (1.0 / (above - below)))))
        }
        _ => (last, None),
    }
}

#[inline]
fn slope(here: f64, along_x: f64, along_y: f64, factor: f64) -> f64 {
    saturate(DVec2::new(along_x - here, along_y - here).length() * factor)
}
