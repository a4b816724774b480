//! Material providers, and their answer for one cell. The terrain asks them for whole layers, in `land::fill`.

use std::sync::Arc;

use glam::IVec3;

use super::Material;
use crate::density::{Context, Scalar};
use crate::interval::{Range, first_holding};
use crate::positions::Densities;
use crate::program::Field;
use crate::seed::{Seed, pick};

/// Gives a material for a cell, or no answer.
#[derive(Debug)]
pub(crate) enum Provider {
    Nothing,
    Constant(Material),
    /// The first answer.
    Queue(Vec<Arc<Provider>>),
    /// The answer of the first range that holds the field's value.
    Delimited {
        field: Field,
        ranges: Vec<(Range, Arc<Provider>)>,
    },
    /// Answers only where y lies in one of the ranges.
    Heights(Vec<Range>, Arc<Provider>),
    Depth(DepthLayers),
    Solidity {
        solid: Arc<Provider>,
        empty: Arc<Provider>,
    },
    Weighted {
        seed: Seed,
        skip_chance: f64,
        entries: Vec<(f64, Arc<Provider>)>,
    },
}

/// Layers that follow a floor or a ceiling: the game's `SpaceAndDepth`.
#[derive(Debug)]
pub(crate) struct DepthLayers {
    pub(crate) is_ceiling: bool,
    pub(crate) max_depth: i32,
    pub(crate) condition: Condition,
    pub(crate) layers: Vec<(Thickness, Arc<Provider>)>,
}

#[derive(Debug)]
pub(crate) enum Thickness {
    Constant(i32),
    /// From `min` to `max`, both inclusive.
    Random {
        seed: Seed,
        min: i32,
        max: i32,
    },
    Weighted {
        seed: Seed,
        entries: Vec<(f64, i32)>,
    },
    Field(Field),
}

/// A test of the room above a floor or below a ceiling.
#[derive(Debug)]
pub(crate) enum Condition {
    /// The room is from `min` to `max`, both inclusive.
    Space {
        is_below_ceiling: bool,
        min: i64,
        max: i64,
    },
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
}

/// Where a cell lies in its stack of solid and empty cells.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    /// 1 in the top cell of a solid run, and 0 in an empty cell.
    pub(crate) depth_into_floor: i32,
    /// 1 in the bottom cell of a solid run, and 0 in an empty cell.
    pub(crate) depth_into_ceiling: i32,
    pub(crate) space_above_floor: i32,
    pub(crate) space_below_ceiling: i32,
}

/// All that a provider sees.
pub(crate) struct Site<'a> {
    pub(crate) cell: IVec3,
    pub(crate) counts: Counts,
    pub(crate) context: Context<'a>,
}

impl Provider {
    pub(crate) fn at(&self, site: &Site<'_>, scalar: &Scalar<'_>) -> Option<Material> {
        if !scalar.budget().spend(self.cost()) {
            return None;
        }
        match self {
            Self::Nothing => None,
            Self::Constant(material) => Some(*material),
            Self::Queue(providers) => providers.iter().find_map(|provider| provider.at(site, scalar)),
            Self::Delimited { field, ranges } => {
                first_holding(ranges, scalar.at(&field.tree, site.cell.as_dvec3(), &site.context))?.at(site, scalar)
            }
            Self::Heights(ranges, provider) => {
                if ranges.iter().any(|range| range.contains(site.cell.y.into())) {
                    provider.at(site, scalar)
                } else {
                    None
                }
            }
            Self::Depth(layers) => layers.layer_at(site, scalar)?.at(site, scalar),
            Self::Solidity { solid, .. } if site.counts.depth_into_floor > 0 => solid.at(site, scalar),
            Self::Solidity { empty, .. } => empty.at(site, scalar),
            Self::Weighted { seed, skip_chance, entries } => {
                let mut random = seed.at_cell(site.cell);
                if random.unit() < *skip_chance { None } else { pick(entries, &mut random)?.at(site, scalar) }
            }
        }
    }

    /// The steps of work for one cell, without the nodes below.
    pub(crate) fn cost(&self) -> u64 {
        1 + match self {
            Self::Delimited { ranges, .. } => ranges.len(),
            Self::Heights(ranges, _) => ranges.len(),
            Self::Weighted { entries, .. } => entries.len(),
            Self::Depth(depth) => {
                depth.condition.size() + depth.layers.iter().map(|(layer, _)| layer.size()).sum::<usize>()
            }
            _ => 0,
        } as u64
    }
}

impl DepthLayers {
    /// The depth that the layers are measured against, unless they do not apply.
    pub(crate) fn depth(&self, counts: Counts) -> Option<i32> {
        let depth = if self.is_ceiling { counts.depth_into_ceiling } else { counts.depth_into_floor };
        if depth <= self.max_depth && self.condition.holds(counts) { Some(depth) } else { None }
    }

    fn layer_at(&self, site: &Site<'_>, scalar: &Scalar<'_>) -> Option<&Provider> {
        let depth = self.depth(site.counts)?;
        let mut start = 0i32;
        for (thickness, provider) in &self.layers {
            let context = Context { terrain: None, ..site.context };
            let field_value = |field: &Field| scalar.at(&field.tree, site.cell.as_dvec3(), &context);
            let end = start.wrapping_add(thickness.at(site.cell, field_value));
            if start < depth && depth <= end {
                return Some(provider);
            }
            start = end;
        }
        None
    }
}

impl Thickness {
    pub(crate) fn at(&self, cell: IVec3, field_value: impl FnOnce(&Field) -> f64) -> i32 {
        match self {
            Self::Constant(thickness) => *thickness,
            Self::Random { min, max, .. } if max <= min => *min,
            Self::Random { seed, min, max } => {
                min + seed.at_column(cell.x, cell.z).below(max.saturating_sub(*min).saturating_add(1))
            }
            Self::Weighted { seed, entries } => pick(entries, &mut seed.at_column(cell.x, cell.z)).map_or(0, |&it| it),
            Self::Field(field) => field_value(field) as i32,
        }
    }

    /// Whether the layers after this one may start above the surface.
    pub(crate) fn may_be_negative(&self) -> bool {
        match self {
            Self::Constant(min) | Self::Random { min, .. } => *min < 0,
            Self::Weighted { entries, .. } => entries.iter().any(|&(_, thickness)| thickness < 0),
            Self::Field(_) => true,
        }
    }

    fn size(&self) -> usize {
        if let Self::Weighted { entries, .. } = self { 1 + entries.len() } else { 1 }
    }
}

impl Condition {
    pub(crate) const ALWAYS: Self = Self::All(Vec::new());

    fn holds(&self, counts: Counts) -> bool {
        match self {
            Self::Space { is_below_ceiling, min, max } => {
                let space = if *is_below_ceiling { counts.space_below_ceiling } else { counts.space_above_floor };
                (*min..=*max).contains(&space.into())
            }
            Self::All(conditions) => conditions.iter().all(|condition| condition.holds(counts)),
            Self::Any(conditions) => conditions.iter().any(|condition| condition.holds(counts)),
            Self::Not(condition) => !condition.holds(counts),
        }
    }

    fn size(&self) -> usize {
        match self {
            Self::Space { .. } => 1,
            Self::All(conditions) | Self::Any(conditions) => 1 + conditions.iter().map(Self::size).sum::<usize>(),
            Self::Not(condition) => 1 + condition.size(),
        }
    }
}

impl Counts {
    /// The space above the highest cell.
    pub(crate) const SPACE_AT_TOP: i32 = (1 << 30) - 1;
    /// The space below the lowest cell. Counting on from it wraps round, as in the game.
    pub(crate) const SPACE_AT_BOTTOM: i32 = i32::MAX;

    /// The counts of each cell of a stack, from the bottom up.
    pub(crate) fn of_stack(is_solid: &[bool]) -> Vec<Self> {
        /// The depth and the space of a cell, from those of the one before it, if there is one.
        fn step(before: Option<(i32, i32)>, is_solid: bool, first_space: i32) -> (i32, i32) {
            match before {
                None => (is_solid.into(), first_space),
                Some((depth, space)) if is_solid => (depth + 1, space),
                Some((0, space)) => (0, space.wrapping_add(1)),
                Some(_) => (0, 0),
            }
        }
        let mut stack = vec![Self::default(); is_solid.len()];
        let (mut above, mut below) = (None, None);
        for (counts, &is_solid) in stack.iter_mut().zip(is_solid).rev() {
            (counts.depth_into_floor, counts.space_above_floor) =
                *above.insert(step(above, is_solid, Self::SPACE_AT_TOP));
        }
        for (counts, &is_solid) in stack.iter_mut().zip(is_solid) {
            (counts.depth_into_ceiling, counts.space_below_ceiling) =
                *below.insert(step(below, is_solid, Self::SPACE_AT_BOTTOM));
        }
        stack
    }
}
