//! Fluids that flow from sources.

use bevy_ecs::prelude::*;
use glam::{DVec3, IVec3};
use hylith_content::{Content, DrawType};
use hylith_ecs::{Cancellable, GameEvent, Store};
use hylith_voxel::{BlockId, BlockPos, Fluid, FluidId, Rotation};
use hylith_world::{Chunks, TICKS_PER_SECOND, WorldSettings};
use rustc_hash::FxHashMap;

use crate::cells::{Cell, CellView, stagger};

/// How far a fluid looks for a way down.
pub(crate) const REACH: i32 = 4;
/// The four level directions.
const SIDES: [IVec3; 4] = [IVec3::NEG_Z, IVec3::X, IVec3::Z, IVec3::NEG_X];

/// A fluid is about to flow into a neighbouring cell, and to change it. A handler may cancel.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FluidSpread {
    /// The cell that it comes from.
    pub from: BlockPos,
    /// The cell that it flows into.
    pub to: BlockPos,
    /// The fluid, as it would be there.
    pub fluid: Fluid,
}

impl GameEvent for FluidSpread {}
impl Cancellable for FluidSpread {}

/// The rules of each fluid met so far, or `None` for one that must be left alone.
#[derive(Default)]
pub(crate) struct Flows(FxHashMap<FluidId, Option<Flow>>);

/// A fluid's ticker, with its names looked up.
pub(crate) struct Flow {
    id: FluidId,
    /// The passes from one step to the next.
    period: u64,
    /// Whether its level sinks when nothing feeds it. That of a source does not.
    can_demote: bool,
    /// The form in which it spreads, at its highest level.
    full: Fluid,
    /// The fluid that feeds it at any level.
    source: Option<FluidId>,
    collisions: Vec<Collision>,
}

/// What happens where it flows into another fluid, as lava turns water to stone.
struct Collision {
    with: FluidId,
    block: Option<BlockId>,
    places_fluid: bool,
}

impl Flows {
    pub(crate) fn get(&mut self, id: FluidId, content: &Content, settings: &WorldSettings) -> Option<&Flow> {
        self.0.entry(id).or_insert_with(|| Flow::new(id, content, settings)).as_ref()
    }
}

impl Flow {
    fn new(id: FluidId, content: &Content, settings: &WorldSettings) -> Option<Self> {
        let fluid = content.fluid(id);
        let ticker = fluid.ticker.as_ref().filter(|ticker| ticker.kind == "Default" && !fluid.is_placeholder)?;
        if settings.disabled_fluid_tickers.iter().any(|tag| fluid.has_tag(tag)) {
            return None;
        }
        let defined = |name: &str| content.fluid_id(name).filter(|&id| !content.fluid(id).is_placeholder);
        // A name that no pack defines leaves the fluid standing, since draining it would be for good.
        let optional = |name: &Option<String>| name.as_deref().map_or(Some(None), |name| defined(name).map(Some));
        let spread = optional(&ticker.spread_fluid)?.unwrap_or(id);
        let collisions = ticker.collisions.iter().filter_map(|collision| {
            let block = collision.block.as_deref().map_or(Some(None), |name| content.block_id(name).map(Some))?;
            Some(Collision { with: defined(&collision.fluid)?, block, places_fluid: collision.places_fluid })
        });
        Some(Self {
            id,
            period: ((ticker.seconds_per_step * TICKS_PER_SECOND as f32).round() as u64).max(1),
            can_demote: ticker.can_demote,
            full: Fluid::new(spread, content.fluid(spread).max_level),
            source: optional(&ticker.supported_by)?,
            collisions: collisions.collect(),
        })
    }

    pub(crate) fn is_due(&self, pos: BlockPos, pass: u64) -> bool {
        (pass + stagger(pos.x, pos.y, pos.z)).is_multiple_of(self.period)
    }

    /// Moves the fluid at `pos` on. No column within [`REACH`] may be pending. Each edit wakes the cells around it.
    pub(crate) fn step(&self, world: &mut World, content: &Content, pos: BlockPos) {
        let chunks = world.resource_mut::<Chunks>().into_inner();
        let cells = CellView { chunks, content };
        let Some(here) = cells.known(pos) else { return };
        if here.kind.is_solid() && is_cube(here) {
            _ = chunks.set_fluid(pos, Fluid::EMPTY);
        } else if self.can_demote && !self.is_fed(cells, pos, here) {
            _ = chunks.set_fluid(pos, Fluid::new(self.id, here.fluid.level - 1));
        } else if pos.y > 0 {
            let (sides, level) = self.spread_directions(cells, pos, here);
            for side in sides {
                let spread = FluidSpread { from: pos, to: pos.offset(side), fluid: Fluid::new(self.full.id, level) };
                self.enter(world, content, spread);
            }
        }
    }

    fn is_fed(&self, cells: CellView<'_>, pos: BlockPos, here: Cell<'_>) -> bool {
        let feeds = |fluid: Fluid, over: u8| Some(fluid.id) == self.source || fluid.id == self.id && fluid.level > over;
        // What cannot be read may well hold the source.
        let from_side = |&side: &IVec3| {
            cells
                .cell(pos.offset(side))
                .is_none_or(|there| feeds(there.fluid, here.fluid.level) && is_open(cells, here, there, side))
        };
        cells.cell(pos.offset(IVec3::Y)).is_some_and(|above| feeds(above.fluid, 0)) || SIDES.iter().any(from_side)
    }

    /// The directions in which the fluid goes, and the level that it has there.
    fn spread_directions(&self, cells: CellView<'_>, pos: BlockPos, here: Cell<'_>) -> (Vec<IVec3>, u8) {
        let non_cube = |pos| cells.known(pos).filter(|&cell| !is_cube(cell));
        if non_cube(pos.offset(IVec3::NEG_Y)).is_some_and(|below| self.can_demote || below.fluid.id != self.id) {
            return (vec![IVec3::NEG_Y], self.full.level);
        }
        let level = if self.can_demote { here.fluid.level } else { self.full.level }.saturating_sub(1);
        // It flows only towards the nearest place where it can fall, or in all directions if none is in reach.
        let distance_to_drop = |side: IVec3| {
            let is_clear = |cell: Cell<'_>| cell.fluid.is_empty() || cell.fluid.id == self.full.id;
            let line = (1..=REACH).map(|distance| pos.offset(side * distance));
            let mut line = line.take_while(|&pos| non_cube(pos).is_some_and(is_clear));
            line.position(|pos| non_cube(pos.offset(IVec3::NEG_Y)).is_some()).unwrap_or(usize::MAX)
        };
        let open = |&side: &IVec3| cells.known(pos.offset(side)).is_some_and(|there| is_open(cells, here, there, side));
        let drops: Vec<_> =
            SIDES.into_iter().filter(|side| level > 0 && open(side)).map(|s| (s, distance_to_drop(s))).collect();
        let nearest = drops.iter().map(|&(_, drop)| drop).min();
        (drops.into_iter().filter(|&(_, drop)| Some(drop) == nearest).map(|(side, _)| side).collect(), level)
    }

    fn enter(&self, world: &mut World, content: &Content, spread: FluidSpread) {
        let (cells, FluidSpread { to: pos, fluid, .. }) = (CellView { chunks: world.resource(), content }, spread);
        let Some(there) = cells.known(pos).map(|cell| cell.fluid) else { return };
        if there.is_empty() || there.id == fluid.id && there.level < fluid.level {
            if !world.raise(spread).is_cancelled() {
                _ = world.resource_mut::<Chunks>().set_fluid(pos, fluid);
            }
        } else if let Some(collision) = self.collisions.iter().find(|collision| collision.with == there.id)
            && !cells.is_protected(pos)
            && !world.raise(spread).is_cancelled()
        {
            let mut chunks = world.resource_mut::<Chunks>();
            if collision.block.is_none_or(|block| chunks.set_block(pos, block, Rotation::NONE).is_ok()) {
                _ = chunks.set_fluid(pos, if collision.places_fluid { fluid } else { Fluid::EMPTY });
            }
        }
    }
}

fn is_cube(cell: Cell<'_>) -> bool {
    matches!(cell.kind.draw_type, DrawType::Cube | DrawType::CubeWithModel)
}

fn is_open(cells: CellView<'_>, here: Cell<'_>, there: Cell<'_>, side: IVec3) -> bool {
    !closes(cells, here, side) && !closes(cells, there, -side)
}

/// Whether a cell's block covers over 90% of one of its sides. A block that no pack defines is taken not to,
/// since a fluid is stored in it.
fn closes(cells: CellView<'_>, cell: Cell<'_>, side: IVec3) -> bool {
    if !cell.kind.is_solid() || cell.kind.is_placeholder {
        return false;
    }
    let (origin, side) = (cell.block.filler.offset().as_dvec3(), side.as_dvec3());
    let covered = cells.content.hitbox(cell.kind.hitbox).boxes.iter().map(|part| {
        let (min, max) = cell.block.rotation.turn_box(part.min, part.max);
        let [min, max] = [min, max].map(|corner| (corner - origin).clamp(DVec3::ZERO, DVec3::ONE));
        let reaches = (min - 0.5).dot(side).max((max - 0.5).dot(side)) > 0.49 && (max - min).min_element() > 0.0;
        if reaches { DVec3::select(side.cmpeq(DVec3::ZERO), max - min, DVec3::ONE).element_product() } else { 0.0 }
    });
    covered.sum::<f64>() > 0.9
}
