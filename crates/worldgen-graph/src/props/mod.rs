//! Props: what is put on the land after the terrain, such as plants, ores and prefabs.

mod canvas;
mod distribution;
mod extent;
mod pattern;
mod prefab;
mod run;
mod scanner;
mod shapes;

use std::sync::Arc;

pub(crate) use distribution::{Assignments, Distribution, origins, place};
pub(crate) use extent::Extent;
use glam::IVec3;
use hylith_voxel::{Orientation, Region, Rotation};
pub(crate) use pattern::{Directionality, Pattern, Test};
pub(crate) use prefab::{Molding, PrefabProp, Template, TemplateCell};
pub(crate) use scanner::{Heights, Scan, Scanner, Search};
pub(crate) use shapes::cells_of;

use crate::density::Curve;
use crate::interval::Range;
use crate::materials::{BlockMask, Material, Provider};
use crate::program::Field;
use crate::seed::Seed;

/// A prop with the cells that it declares, relative to the one that it is run at.
///
/// These are the game's declarations, which are not always the truth. They are part of the land all the same: a prop is
/// run only for the tiles that `writes` touches, and a `Cluster` chooses its children by both.
#[derive(Debug)]
pub(crate) struct Prop {
    pub(crate) action: Action,
    pub(crate) reads: Extent,
    pub(crate) writes: Extent,
}

#[derive(Debug)]
pub(crate) enum Action {
    Nothing,
    Manual(Vec<(IVec3, Material)>),
    Column {
        scanner: Arc<Scanner>,
        directionality: Arc<Directionality>,
        mask: Arc<BlockMask>,
        blocks: Vec<(i32, Material)>,
    },
    Box {
        search: Search,
        cells: Option<Region>,
        material: Material,
    },
    Cuboid {
        cells: Option<Region>,
        provider: Arc<Provider>,
    },
    Density(DensityShape),
    Prefab(PrefabProp),
    Cluster {
        search: Search,
        seed: Seed,
        range: i32,
        chance: Arc<Curve>,
        children: Vec<(f64, Arc<Prop>)>,
    },
    Locator {
        search: Search,
        cap: i32,
        prop: Arc<Prop>,
    },
    Orienter {
        search: Search,
        rotations: Vec<Rotation>,
        selection: Selection,
        prop: Arc<Prop>,
    },
    Union(Vec<Arc<Prop>>),
    Weighted {
        seed: Seed,
        entries: Vec<(f64, Arc<Prop>)>,
    },
    Selector {
        field: Field,
        ranges: Vec<(Range, Arc<Prop>)>,
    },
    /// Turns the prop by one of the rotations, which have equal weights.
    Rotator {
        seed: Seed,
        rotations: Vec<(f64, Rotation)>,
        prop: Arc<Prop>,
    },
    Masked(Arc<BlockMask>, Arc<Prop>),
    Moved(IVec3, Arc<Prop>),
}

/// A box that is filled by a density.
#[derive(Debug)]
pub(crate) struct DensityShape {
    /// The older form searches for its place, writes through a mask, and asks the provider only about that one cell.
    pub(crate) older_form: Option<(Search, Arc<BlockMask>)>,
    pub(crate) cells: Option<Region>,
    pub(crate) field: Field,
    pub(crate) provider: Arc<Provider>,
}

/// Which of the rotations that fit an `Orienter` uses.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Selection {
    First,
    All,
    Random(Seed),
}

impl Prop {
    pub(crate) const NOTHING: Self = Self { action: Action::Nothing, reads: Extent::EMPTY, writes: Extent::EMPTY };

    pub(crate) fn new(action: Action) -> Self {
        let joined = |props: &mut dyn Iterator<Item = &Arc<Self>>| {
            props.fold((Extent::EMPTY, Extent::EMPTY), |all, prop| (all.0.union(prop.reads), all.1.union(prop.writes)))
        };
        let (reads, writes) = match &action {
            Action::Nothing => (Extent::EMPTY, Extent::EMPTY),
            Action::Manual(blocks) => (Extent::EMPTY, Extent::of(blocks.iter().map(|block| block.0)).reaching_origin()),
            Action::Column { scanner, directionality, blocks, .. } => {
                let blocks = Extent::of(blocks.iter().map(|&(y, _)| IVec3::new(0, y, 0)));
                (directionality.pattern.extent, blocks.plus(scanner.extent))
            }
            Action::Box { search, cells, .. } => {
                let range = cells.map(|cells| cells.max() / IVec3::new(1, 2, 1));
                (search.reads(), Extent(range.map(|range| Region::new(-range, range))).plus(search.pattern.extent))
            }
            Action::Cuboid { cells, .. } | Action::Density(DensityShape { older_form: None, cells, .. }) => {
                (Extent::EMPTY, Extent(*cells))
            }
            Action::Density(DensityShape { older_form: Some((search, _)), cells, .. }) => {
                (search.reads(), Extent(*cells).plus(search.scanner.extent))
            }
            Action::Prefab(prefab) => prefab.extents(),
            Action::Cluster { search, range, .. } => {
                let square = Extent::up_to(IVec3::new(-range, 0, -range), IVec3::new(*range, 1, *range));
                (search.reads(), square.plus(search.scanner.extent))
            }
            Action::Locator { search, prop, .. } => {
                let reads = search.reads().plus(prop.reads);
                (reads, prop.writes.plus(reads))
            }
            Action::Orienter { search, rotations, prop, .. } => {
                let turned = |extent: Extent| extent.in_each(rotations.iter().copied());
                let reads = search.scanner.extent.plus(turned(search.pattern.extent)).plus(turned(prop.reads));
                (reads, turned(prop.writes).plus(reads))
            }
            Action::Union(props) => joined(&mut props.iter()),
            Action::Weighted { entries, .. } => joined(&mut entries.iter().map(|(_, prop)| prop)),
            Action::Selector { ranges, .. } => joined(&mut ranges.iter().map(|(_, prop)| prop)),
            Action::Rotator { rotations, prop, .. } => {
                let turned = |extent: Extent| extent.in_each(rotations.iter().map(|&(_, rotation)| rotation));
                (turned(prop.reads), turned(prop.writes))
            }
            Action::Masked(_, prop) => (prop.reads, prop.writes),
            Action::Moved(offset, prop) => (prop.reads.moved(*offset), prop.writes.moved(*offset)),
        };
        Self { action, reads, writes }
    }

    pub(crate) fn is_nothing(&self) -> bool {
        matches!(self.action, Action::Nothing)
    }
}

/// How a prop is turned by a rotation: pitch first, then yaw, then roll. Blocks turn in another order.
fn orientation(rotation: Rotation) -> Orientation {
    let pitch_and_yaw = Orientation::from(Rotation::new(rotation.yaw(), rotation.pitch(), 0));
    pitch_and_yaw.then(Rotation::new(0, 0, rotation.roll()).into())
}
