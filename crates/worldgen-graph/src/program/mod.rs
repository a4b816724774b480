//! All densities of a structure, compiled into one flat program that works on 64 points at a time.
//!
//! Each instruction has a register of its own, and reads only earlier ones. Coordinates are ordinary values, so a
//! `Scale` is a multiplication and a `YOverride` a constant, and equal instructions are made only once: a noise that
//! the terrain, the materials and a neighbouring biome all read is computed once.
//!
//! A [`Frame`] runs the program on demand. Usually its lanes are the 64 block columns of a tile, and it goes through
//! them layer by layer. Three things keep that short:
//!
//! - Each instruction knows which inputs it [depends on](Dependencies). Its register stays valid until one of them
//!   changes, so what does not depend on y is computed once for a tile.
//! - A register is asked for with a mask of lanes, and the side of a `Mix` that a lane does not use is not asked for.
//! - The frame can bound any register over a range of layers, by interval arithmetic. That proves most of a tile to be
//!   all air or all rock, and rules out one side of many a `Min` and `Max`.
//!
//! None of this changes a value, apart from the sign of a zero.

mod bounds;
mod compile;
mod frame;
mod nearest;
mod operations;

use std::sync::Arc;

pub(crate) use compile::{Compiler, Scope};
pub(crate) use frame::{BOUNDED_LAYERS, Frame, Run, TerrainSource};

use crate::density::arithmetic::{Angle, Sampling, Smooth, Unary};
use crate::density::{CellSearch, Density, Measure};
use crate::interval::Range;
use crate::noise::{Noise, Warp};

/// A density in both of its forms.
#[derive(Debug, Clone)]
pub(crate) struct Field {
    pub(crate) tree: Arc<Density>,
    pub(crate) register: Register,
}

/// The index of an instruction, and of the register that holds its value.
pub(crate) type Register = usize;

/// The registers of the point's x, y and z.
const POINT: [Register; 3] = [0, 1, 2];
/// The registers of the anchor's x, y and z.
const ANCHOR: [Register; 3] = [3, 4, 5];
/// The register of the distance to the nearest other biome.
const EDGE: Register = 6;

/// The inputs that a value depends on, as a set of bits.
type Dependencies = u16;

/// The point's x and z, or the anchor.
const ON_COLUMN: Dependencies = 1;
/// The distance to the nearest other biome, which changes together with the column.
const ON_EDGE: Dependencies = 2;
/// The point's y.
const ON_HEIGHT: Dependencies = 4;
/// The higher bits each stand for a height that a `YSampled` samples at, and which changes only every few layers.
const FIRST_SAMPLE_BIT: usize = 3;

#[derive(Debug, Default)]
pub(crate) struct Program {
    instructions: Vec<Instruction>,
    /// The sampled height that each bit from [`FIRST_SAMPLE_BIT`] on stands for.
    samples: Vec<(Sampling, SamplePart)>,
    /// Whether any instruction is an [`Op::Terrain`].
    pub(crate) reads_terrain: bool,
}

impl Program {
    pub(crate) fn depends_on_edge(&self, field: &Field) -> bool {
        self.instructions[field.register].dependencies & ON_EDGE != 0
    }

    pub(crate) fn depends_on_height(&self, field: &Field) -> bool {
        self.instructions[field.register].depends_on_height()
    }
}

#[derive(Debug)]
struct Instruction {
    op: Op,
    /// The operands. An operation that has fewer than three repeats its last.
    args: [Register; 3],
    dependencies: Dependencies,
    /// The steps of work for one lane of this instruction alone. It is 0 where vector instructions do all lanes.
    own_cost: u32,
    /// A rough measure of the work for a new layer, with the operands.
    layer_cost: u32,
}

impl Instruction {
    fn depends_on_height(&self) -> bool {
        self.dependencies & !(ON_COLUMN | ON_EDGE) != 0
    }

    fn depends_on_column(&self) -> bool {
        self.dependencies & (ON_COLUMN | ON_EDGE) != 0
    }
}

#[derive(Debug)]
enum Op {
    /// Set by the frame's user.
    Input,
    Constant(f64),
    Unary(Unary),
    Add,
    Subtract,
    /// A multiplication that gives 0 if the first operand is 0, whatever the second is.
    Product,
    /// Passes over NaN.
    Min,
    /// Passes over NaN.
    Max,
    Smooth(Smooth),
    /// From the first operand to the second, by the third.
    Lerp,
    /// The first operand where the third lies in the range, and the second elsewhere.
    Select(Range),
    Length,
    Angle(Angle),
    Noise(Arc<Noise>),
    Terrain,
    Sample(Sampling, SamplePart),
    /// A formula of the two distances that a search has found, and of its maximum.
    Measure {
        measure: Measure,
        max: f64,
        may_coincide: bool,
    },
    /// Gives the warped x, y and z in the next three registers.
    Warp(Arc<Warp>),
    /// Gives the two distances, the centre's x, y and z and the wall in the next six registers. The wall has a meaning
    /// only if it is needed.
    Search {
        search: Arc<CellSearch>,
        needs_wall: bool,
    },
    /// One of the results of the instruction that is its operand.
    Output,
}

/// What is computed from a height for a `YSampled`.
///
/// The samples below and above a height are one with an even and one with an odd number. Going up, each of the two
/// stays for twice the sample distance, so a sample that was the upper one is not computed again as the lower one.
#[derive(Debug, Clone, Copy, PartialEq)]
enum SamplePart {
    EvenHeight,
    OddHeight,
    /// 0 if the even sample is the lower one, and otherwise 1.
    Parity,
    /// How far the height lies from the lower sample towards the upper one.
    Share,
}

impl SamplePart {
    fn at(self, sampling: Sampling, y: f64) -> f64 {
        let (below, above, share) = sampling.around(y);
        let is_even = sampling.index(y) as i64 % 2 == 0;
        match self {
            Self::EvenHeight | Self::OddHeight if is_even == (self == Self::EvenHeight) => below,
            Self::EvenHeight | Self::OddHeight => above,
            Self::Parity => f64::from(u8::from(!is_even)),
            Self::Share => share,
        }
    }
}
