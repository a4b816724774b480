//! Visiting the cells whose ticking bit is set.
//!
//! A pass goes once over the flagged cells of all ticking columns. It takes one tick unless it exceeds the budget, and then
//! goes on in the next, so that everything slows down alike. A bit is cleared only when its cell is dealt with, so a
//! save at any moment holds all that is left to do.

use std::collections::VecDeque;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_server::Server;
use hylith_voxel::{BlockId, BlockPos, CellIndex, Filler, Section, SectionPos};
use hylith_world::{Chunks, GameClock, WorldSettings};

use crate::cells::{CellView, columns_around, is_pending};
use crate::fluid::{self, Flows};
use crate::wake::Resting;
use crate::{BlockTicks, TickOutcome, support};

/// The work of one tick. Looking at one cell counts as 1.
const WORK_PER_TICK: usize = 32_768;
/// What a procedure, a fluid's step or a support check counts as.
const ACTION_COST: usize = 16;
/// The most scheduled ticks that come due in one tick.
const MAX_DUE_PER_TICK: usize = 4096;

#[derive(Default)]
pub(crate) struct Pass {
    number: u64,
    sections: VecDeque<SectionPos>,
    /// The first section's cells that are still to be visited, if it has been begun.
    cells: Option<std::vec::IntoIter<CellIndex>>,
    /// The first section's cells that keep their bit, though nothing can be done for them now.
    parked: Vec<CellIndex>,
    flows: Flows,
}

pub(crate) fn run(world: &mut World, mut pass: Local<Pass>) {
    let (content, now) = (world.resource::<Server>().content(), world.resource::<GameClock>().now);
    for _ in 0..MAX_DUE_PER_TICK {
        let Some(pos) = world.resource_mut::<BlockTicks>().pop_due(now) else { break };
        world.resource_mut::<Chunks>().set_ticking(pos, true);
    }
    if pass.sections.is_empty() {
        world.resource_scope(|world, mut resting: Mut<'_, Resting>| {
            resting.active.extend(world.resource_mut::<Chunks>().take_flagged_columns());
            pass.begin(world.resource(), &mut resting);
        });
    }
    let mut spent = 0;
    while spent < WORK_PER_TICK
        && let Some(&at) = pass.sections.front()
    {
        if pass.cells.is_none() {
            pass.cells = Some(pass.cells_to_visit(world, &content, at, &mut spent).into_iter());
        }
        if let Some(cell) = pass.cells.as_mut().and_then(Iterator::next) {
            spent += 1;
            if pass.visit(world, &content, at.block(cell), &mut spent) {
                pass.parked.push(cell);
            }
            continue;
        }
        let (parked, section) = (std::mem::take(&mut pass.parked), section(world.resource(), at));
        let quiet = section.filter(|section| !parked.is_empty() && section.ticking_cells().eq(parked));
        match quiet.map(Arc::downgrade) {
            Some(section) => world.resource_mut::<Resting>().quiet.insert(at, section),
            None => world.resource_mut::<Resting>().quiet.remove(&at),
        };
        pass.sections.pop_front();
        pass.cells = None;
    }
}

impl Pass {
    /// Lists the sections that have work. A column without any is not looked at again until something happens to it.
    fn begin(&mut self, chunks: &Chunks, Resting { quiet, active, .. }: &mut Resting) {
        self.number += 1;
        // The packs or the world's settings may have changed.
        self.flows = Flows::default();
        active.retain(|&pos| {
            let before = self.sections.len();
            for (y, section) in (0..).zip(chunks.ticking_column(pos).into_iter().flat_map(|column| column.sections())) {
                let is_quiet = |at| quiet.get(&at).is_some_and(|seen| seen.as_ptr() == Arc::as_ptr(section));
                if section.ticking_cells().next().is_some() && !is_quiet(pos.section(y)) {
                    self.sections.push_back(pos.section(y));
                }
            }
            self.sections.len() > before
        });
    }

    /// A section's flagged cells, without the fluids that merely wait for their turn. In land whose water settles those are
    /// nearly all, and it costs far less to pass over them here than in [`Pass::visit`].
    fn cells_to_visit(
        &mut self,
        world: &World,
        content: &Content,
        at: SectionPos,
        spent: &mut usize,
    ) -> Vec<CellIndex> {
        let (chunks, settings) = (world.resource::<Chunks>(), world.resource::<WorldSettings>());
        let Some(section) = section(chunks, at) else { return Vec::new() };
        let may_be_parked = world.resource::<Resting>().has_dormant_cells(at)
            || columns_around(at.chunk()).into_iter().flatten().any(|near| is_pending(chunks, near));
        let mut cells = Vec::new();
        for cell in section.ticking_cells() {
            let (fluid, block) = (section.fluid(cell), section.block_id(cell));
            let is_only_fluid = !may_be_parked && block == BlockId::EMPTY && !fluid.is_empty();
            let flow = if is_only_fluid { self.flows.get(fluid.id, content, settings) } else { None };
            if flow.is_some_and(|flow| !flow.is_due(at.block(cell), self.number)) {
                *spent += 1;
            } else {
                cells.push(cell);
            }
        }
        cells
    }

    /// Deals with one cell, and tells whether it is parked: it keeps its bit, because it waits for a column to load
    /// or needs a procedure or a fluid that Hylith lacks.
    fn visit(&mut self, world: &mut World, content: &Content, pos: BlockPos, spent: &mut usize) -> bool {
        let (cells, settings) = (CellView { chunks: world.resource(), content }, world.resource::<WorldSettings>());
        let Some((block, fluid)) = cells.known(pos).map(|cell| (cell.block, cell.fluid)) else { return true };
        let kind = content.block(block.id);
        let asset = if block.filler == Filler::NONE { kind.tick_procedure.as_ref() } else { None };
        let callback = match asset {
            Some(asset) if settings.switches.is_block_ticking => world.resource::<BlockTicks>().procedure(&asset.kind),
            _ => None,
        };
        let is_dormant = world.resource::<Resting>().is_dormant(pos);
        let can_flow = !fluid.is_empty() && !is_dormant && !cells.is_pending_near(pos, fluid::REACH);
        let flow = if can_flow { self.flows.get(fluid.id, content, settings) } else { None };
        let mut is_parked = is_dormant || asset.is_some() && callback.is_none() || !fluid.is_empty() && flow.is_none();

        // A parked cell is not looked at on every pass, so its fluid cannot wait for its turn.
        let is_early = !is_parked && flow.is_some_and(|flow| !flow.is_due(pos, self.number));
        let support_outcome = (!is_dormant && !kind.support.rules.is_empty()).then(|| support::check(cells, pos));
        is_parked |= support_outcome == Some(support::SupportOutcome::Wait);
        if !is_parked && !is_early {
            world.resource_mut::<Chunks>().set_ticking(pos, false);
        }

        if !is_early && let Some(flow) = flow {
            *spent += ACTION_COST;
            flow.step(world, content, pos);
        }
        if let Some(support_outcome) = support_outcome {
            *spent += ACTION_COST;
            support_outcome.apply(world, content);
        }
        if let (Some(asset), Some(callback)) = (asset, callback)
            && world.resource::<Chunks>().block(pos) == Some(block)
        {
            *spent += ACTION_COST;
            let outcome = BlockTicks::call(world, &callback, asset, (pos, block));
            if outcome != Some(TickOutcome::Sleep) {
                world.resource_mut::<Chunks>().set_ticking(pos, true);
                return outcome != Some(TickOutcome::Continue) && !is_early;
            }
        }
        is_parked
    }
}

fn section(chunks: &Chunks, at: SectionPos) -> Option<&Arc<Section>> {
    chunks.column(at.chunk()).map(|column| column.section(at.y))
}
