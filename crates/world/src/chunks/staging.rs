//! Spreads the encoding of many entities over the ticks before a save.
//!
//! Encoding thousands of entities takes longer than a tick, and nearly all of them have only moved. So in a world with
//! many, the columns are encoded ahead of time, a few in each tick. The save itself then encodes only the columns in
//! which something other than motion has changed since. An entity's position may thus be some seconds older than the
//! save, but what it holds and whether it exists never are.
//!
//! An entity that walks into another ticking column stays assigned to the old one until the next period begins.
//! Otherwise each such step would make the save encode two columns again.

use std::collections::BTreeSet;

use bevy_ecs::prelude::*;
use hylith_voxel::ChunkPos;

use super::{Chunks, documents, membership};
use crate::SaveKind;

/// So many entities can be encoded in one tick. A world with no more than that needs no staging.
const ENTITIES_PER_TICK: usize = 100;
/// The most ticks of a pass that a save waits for. With very many, each tick encodes more.
const MAX_PREPARING_TICKS: u32 = 90;

#[derive(Default)]
pub(super) struct Staging {
    /// The work towards the next periodic save.
    ahead: Pass,
    /// The work that the current save waits for.
    preparation: Pass,
    /// The entities that are in another column than the one that they are saved with.
    pub(super) crossed: BTreeSet<Entity>,
}

/// Columns to encode over several ticks.
#[derive(Default)]
struct Pass {
    /// The columns still to be encoded, each with the number of its entities.
    left: Vec<(ChunkPos, usize)>,
    /// The entities to encode in each tick.
    quota: usize,
    /// The entities that earlier ticks have encoded beyond their quota, since a column is encoded whole.
    credit: usize,
    /// The entities that it began with.
    size: usize,
}

impl Pass {
    fn new(left: Vec<(ChunkPos, usize)>, ticks: u32) -> Self {
        let size = count(&left);
        Self { left, quota: size.div_ceil(ticks as usize).max(1), credit: 0, size }
    }

    /// A pass that a save waits for.
    fn urgent(left: Vec<(ChunkPos, usize)>) -> Self {
        let pass = Self::new(left, MAX_PREPARING_TICKS);
        Self { quota: pass.quota.max(ENTITIES_PER_TICK), ..pass }
    }

    fn take_share(&mut self) -> Vec<ChunkPos> {
        let mut share = Vec::new();
        while self.credit < self.quota
            && let Some((pos, entities)) = self.left.pop()
        {
            self.credit += entities;
            share.push(pos);
        }
        self.credit = self.credit.saturating_sub(self.quota);
        share
    }
}

/// Begins the time between two periodic saves, and plans to encode every column within `ticks`.
pub(crate) fn begin_period(world: &mut World, ticks: u32) {
    end(world);
    let columns = populated(world);
    if count(&columns) > ENTITIES_PER_TICK {
        let ahead = Pass::new(columns, ticks);
        world.resource_mut::<Chunks>().staging = Some(Staging { ahead, ..Staging::default() });
    }
}

/// Plans to encode, within `ticks`, the columns that the next periodic save would otherwise have to.
pub(crate) fn catch_up(world: &mut World, ticks: u32) {
    if staging(world).is_none() {
        return;
    }
    // Block entities are encoded only now, since some, as furnaces, change in every tick.
    let mut columns = documents::stale_block_entities(world);
    for (pos, entities) in outstanding(world) {
        *columns.entry(pos).or_default() += entities;
    }
    if let Some(staging) = staging(world) {
        staging.ahead = Pass::new(columns.into_iter().collect(), ticks);
    }
}

/// Does this tick's share of the work towards the next periodic save.
pub(crate) fn work_ahead(world: &mut World) {
    let share = staging(world).map(|staging| staging.ahead.take_share());
    encode(world, share.unwrap_or_default());
}

/// Plans what a save of this kind has to wait for.
pub(crate) fn begin_preparing(world: &mut World, kind: SaveKind) {
    if kind >= SaveKind::Full {
        end(world);
    }
    let all = populated(world);
    if count(&all) <= ENTITIES_PER_TICK {
        return end(world);
    }
    let columns = match kind {
        _ if staging(world).is_none() && kind > SaveKind::Quick => all,
        SaveKind::Quick => changed(world),
        _ => outstanding(world),
    };
    world.resource_mut::<Chunks>().staging.get_or_insert_default().preparation = Pass::urgent(columns);
}

/// Does this tick's share of the preparation, and tells whether that was the last.
pub(crate) fn keep_preparing(world: &mut World) -> bool {
    let Some(Staging { preparation, .. }) = staging(world) else { return true };
    let (share, is_over, size) = (preparation.take_share(), preparation.left.is_empty(), preparation.size);
    encode(world, share);
    if !is_over {
        return false;
    }
    // What has changed meanwhile would be encoded in one tick. Another pass is worth it while that keeps shrinking.
    let again = Pass::urgent(changed(world));
    if again.size <= ENTITIES_PER_TICK || again.size > size * 2 / 3 {
        return true;
    }
    world.resource_mut::<Chunks>().staging.get_or_insert_default().preparation = again;
    false
}

/// Assigns every entity to the column that it is in. Until more staging begins, a save encodes all that has changed.
pub(crate) fn end(world: &mut World) {
    if let Some(staging) = world.resource_mut::<Chunks>().staging.take() {
        for entity in staging.crossed {
            membership::assign_column_now(world, entity);
        }
    }
}

fn staging(world: &mut World) -> Option<&mut Staging> {
    world.resource_mut::<Chunks>().into_inner().staging.as_mut()
}

/// The ticking columns that have entities, each with their number.
fn populated(world: &World) -> Vec<(ChunkPos, usize)> {
    let chunks = world.resource::<Chunks>();
    let counted =
        chunks.populated.iter().filter_map(|&pos| Some((pos, chunks.loaded(pos)?.live.as_ref()?.entity_count())));
    counted.filter(|&(_, entities)| entities > 0).collect()
}

/// The columns that have had more than motion since they were encoded.
fn changed(world: &World) -> Vec<(ChunkPos, usize)> {
    let mut columns = populated(world);
    columns.retain(|&(pos, _)| documents::has_more_than_motion(world, pos));
    columns
}

/// The columns that have not been encoded in this period, or have had more than motion since.
fn outstanding(world: &World) -> Vec<(ChunkPos, usize)> {
    let staging = world.resource::<Chunks>().staging.as_ref();
    let left: BTreeSet<_> = staging.iter().flat_map(|staging| &staging.ahead.left).map(|&(pos, _)| pos).collect();
    let mut columns = populated(world);
    columns.retain(|(pos, _)| left.contains(pos) || documents::has_more_than_motion(world, *pos));
    columns
}

/// A column that fails is left to the save, which reports it.
fn encode(world: &mut World, columns: Vec<ChunkPos>) {
    for pos in columns {
        _ = documents::store(world, pos, documents::Motion::Include);
    }
}

fn count(columns: &[(ChunkPos, usize)]) -> usize {
    columns.iter().map(|(_, entities)| entities).sum()
}
