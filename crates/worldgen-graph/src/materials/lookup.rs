//! The providers of tints and of environments, which have one shape.

use std::sync::Arc;

use glam::DVec3;

use crate::density::{Context, Scalar};
use crate::interval::{Range, first_holding};
use crate::lanes::{self, LANES, Mask};
use crate::positions::Densities;
use crate::program::{Field, Program, Run};

/// Gives a colour or an environment's index at each point.
#[derive(Debug)]
pub(crate) enum Lookup {
    Constant(u32),
    /// The answer of the first range that holds the field's value.
    Delimited {
        field: Field,
        ranges: Vec<(Range, Arc<Lookup>)>,
        otherwise: u32,
    },
}

impl Lookup {
    pub(crate) fn at(&self, point: DVec3, scalar: &Scalar<'_>) -> u32 {
        match self {
            Self::Constant(value) => *value,
            Self::Delimited { field, ranges, otherwise } => {
                scalar.budget().spend(ranges.len() as u64);
                match first_holding(ranges, scalar.at(&field.tree, point, &Context::NONE)) {
                    Some(lookup) => lookup.at(point, scalar),
                    None => *otherwise,
                }
            }
        }
    }

    /// Sets the lanes of `mask` in `row` to the answers for the run's layers, and tells whether it could.
    ///
    /// With `is_one_layer` it always can. Otherwise it fails if an answer may change from layer to layer.
    pub(crate) fn fill(
        &self,
        program: &Program,
        run: &mut Run<'_>,
        is_one_layer: bool,
        mut mask: Mask,
        row: &mut [u32; LANES],
    ) -> bool {
        let rest = match self {
            Self::Constant(value) => value,
            Self::Delimited { field, ranges, otherwise } => {
                for (range, lookup) in ranges {
                    if mask == 0 || !run.budget().spend(4) {
                        break;
                    }
                    if !is_one_layer && program.depends_on_height(field) && run.bounds(field).lies_in(*range).is_none()
                    {
                        return false;
                    }
                    let inside = run.lanes_in(field, *range, mask);
                    if inside != 0 && !lookup.fill(program, run, is_one_layer, inside, row) {
                        return false;
                    }
                    mask &= !inside;
                }
                otherwise
            }
        };
        lanes::fill(row, mask, *rest);
        true
    }
}
