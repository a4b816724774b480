//! Densities: functions from a point to a number, as the trees that the assets describe.
//!
//! [`Scalar`] walks such a tree for one point. [`crate::program`] compiles it for batches.

pub(crate) mod arithmetic;
mod cells;
pub(crate) mod curve;
mod scalar;

use std::sync::Arc;

use arithmetic::{Angle, Sampling, Smooth, Turn, Unary};
pub(crate) use cells::{CellResult, CellSearch, Measure, NO_POINT, Nearest};
pub(crate) use curve::Curve;
use glam::DVec3;
pub(crate) use scalar::{Context, Scalar, TerrainProbe};

use crate::noise::{Noise, Warp};

/// A node with its inputs. Many of the game's types are written here in terms of the others.
#[derive(Debug)]
pub(crate) enum Density {
    Constant(f64),
    /// The point's x, y or z.
    Coordinate(usize),
    /// The point's distance from the origin.
    Length,
    /// The largest magnitude among the point's coordinates.
    LargestCoordinate,
    /// The distance to the nearest other biome.
    Edge,
    /// The distance to the wall of the cell that a [`Cells`](Self::Cells) above has found.
    Wall,
    /// The blended density of the terrain.
    Terrain,
    Noise(Arc<Noise>),
    Unary(Unary, Arc<Density>),
    Sum(Vec<Arc<Density>>),
    Product(Vec<Arc<Density>>),
    Min(Vec<Arc<Density>>),
    Max(Vec<Arc<Density>>),
    Smooth(Smooth, [Arc<Density>; 2]),
    /// From the first input to the second, by the third.
    Mix([Arc<Density>; 3]),
    /// Mixes the two keys that the gauge lies between. There is at least one key, and they are sorted.
    MultiMix {
        gauge: Arc<Density>,
        keys: Vec<(f64, Arc<Density>)>,
    },
    /// The input at another point.
    Moved(Move, Arc<Density>),
    /// The input, which is worth remembering.
    Cache(Arc<Density>),
    /// In radians.
    Angle(Angle, Arc<Vector>),
    YSampled {
        sampling: Sampling,
        interpolates: bool,
        input: Arc<Density>,
    },
    Cells(Arc<CellSearch>, CellResult),
}

/// A way to get from one point to another.
#[derive(Debug)]
pub(crate) enum Move {
    /// Replaces one coordinate.
    Override {
        axis: usize,
        value: f64,
    },
    Add(DVec3),
    Multiply(DVec3),
    /// Adds the anchor times 1 or -1.
    Anchor {
        sign: f64,
    },
    Turn(Turn),
    Warp(Arc<Warp>),
    /// Adds `direction` times a density.
    Along {
        direction: DVec3,
        distance: Arc<Density>,
    },
}

/// A function from a point to a vector.
#[derive(Debug)]
pub(crate) enum Vector {
    Constant(DVec3),
    /// How much a density changes over `step` along each axis. It is read without anchor, wall and edge.
    Gradient {
        density: Arc<Density>,
        step: f64,
    },
    /// The magnitudes of those changes, read in the context of the node above.
    Slope {
        density: Arc<Density>,
        step: f64,
    },
}
