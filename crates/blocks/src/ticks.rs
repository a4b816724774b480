//! The procedures that plugins add, and the ticks that they schedule.

use std::collections::BTreeSet;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_content::Procedure;
use hylith_voxel::{Block, BlockPos};
use jiff::Timestamp;
use rustc_hash::FxHashMap;

/// The most ticks that may be scheduled in one world.
const MAX_SCHEDULED: usize = 262_144;

pub(crate) type Callback<T> = Arc<dyn Fn(&mut World, &BlockTick<'_>) -> T + Send + Sync>;

/// A world's tick procedures and scheduled ticks.
///
/// Get it with `get_resource_or_init` while building a world, so that the order of plugins does not matter.
#[derive(Resource, Default)]
pub struct BlockTicks {
    procedures: FxHashMap<String, Callback<TickOutcome>>,
    random_procedures: FxHashMap<String, Callback<()>>,
    scheduled: BTreeSet<(Timestamp, BlockPos)>,
}

/// The block whose procedure is running.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BlockTick<'a> {
    /// Where it is. For a block that fills several cells, this is its origin.
    pub pos: BlockPos,
    /// What it is.
    pub block: Block,
    /// The procedure's object in the block's asset.
    pub settings: &'a serde_json::Value,
}

/// When a tick procedure wants to run again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TickOutcome {
    /// On the next tick.
    Continue,
    /// When its cell is next flagged, by an edit beside it or by a scheduled tick.
    Sleep,
    /// When a column beside its own is loaded, or earlier: when anything in its section changes, and every 10 seconds.
    WaitForNeighbour,
}

/// A world has as many scheduled ticks as it may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{MAX_SCHEDULED} block ticks are scheduled already")]
#[non_exhaustive]
pub struct ScheduleFull;

impl BlockTicks {
    /// Runs `procedure` for each flagged block whose `TickProcedure` has the `Type` `kind`, in place of an earlier one.
    pub fn add_procedure(
        &mut self,
        kind: &str,
        procedure: impl Fn(&mut World, &BlockTick<'_>) -> TickOutcome + Send + Sync + 'static,
    ) {
        self.procedures.insert(kind.to_owned(), Arc::new(procedure));
    }

    /// Runs `procedure` when a random tick hits a block whose `RandomTickProcedure` has the `Type` `kind`, in place of
    /// an earlier one.
    pub fn add_random_procedure(
        &mut self,
        kind: &str,
        procedure: impl Fn(&mut World, &BlockTick<'_>) + Send + Sync + 'static,
    ) {
        self.random_procedures.insert(kind.to_owned(), Arc::new(procedure));
    }

    /// Flags the cell at `pos` once the game's clock reaches `time`, if its column is then in memory. It is not saved.
    ///
    /// # Errors
    ///
    /// A world holds at most 262,144 scheduled ticks.
    pub fn schedule(&mut self, pos: BlockPos, time: Timestamp) -> Result<(), ScheduleFull> {
        if self.scheduled.len() >= MAX_SCHEDULED {
            return Err(ScheduleFull);
        }
        self.scheduled.insert((time, pos));
        Ok(())
    }

    pub(crate) fn pop_due(&mut self, now: Timestamp) -> Option<BlockPos> {
        if self.scheduled.first()?.0 > now {
            return None;
        }
        self.scheduled.pop_first().map(|(_, pos)| pos)
    }

    pub(crate) fn procedure(&self, kind: &str) -> Option<Callback<TickOutcome>> {
        self.procedures.get(kind).cloned()
    }

    pub(crate) fn random_procedure(&self, kind: &str) -> Option<Callback<()>> {
        self.random_procedures.get(kind).cloned()
    }

    /// Runs a procedure. One that panics is logged and removed, which leaves its blocks' flags alone from then on.
    pub(crate) fn call<T>(
        world: &mut World,
        callback: &Callback<T>,
        asset: &Procedure,
        at: (BlockPos, Block),
    ) -> Option<T> {
        let tick = BlockTick { pos: at.0, block: at.1, settings: &asset.settings };
        let outcome = hylith_ecs::contain(|| callback(world, &tick));
        if let Err(panic) = &outcome {
            tracing::error!("The block procedure {} failed at {} and is switched off: {panic}", asset.kind, tick.pos);
            let (mut ticks, failed) = (world.resource_mut::<Self>(), Arc::as_ptr(callback));
            ticks.procedures.retain(|_, callback| !std::ptr::addr_eq(Arc::as_ptr(callback), failed));
            ticks.random_procedures.retain(|_, callback| !std::ptr::addr_eq(Arc::as_ptr(callback), failed));
        }
        outcome.ok()
    }
}
