//! Spreads the encoding of many entities over the ticks before an automatic save.
//!
//! Columns are then encoded at different moments. So that none of their entities is in two of them or in none, an entity
//! that crosses into another ticking column stays filed where it was until the save.

use std::collections::BTreeSet;

use bevy_ecs::prelude::*;
use hylith_voxel::ChunkPos;
use rustc_hash::FxHashSet;

use super::{Chunks, contents};

/// Up to this many entities are encoded in the tick of the save itself.
const FEW: usize = 100;

pub(super) struct Staging {
    /// The columns still to be encoded, each with the number of its entities.
    left: Vec<(ChunkPos, usize)>,
    /// The entities to encode in each tick, and how many of this tick's have been done in advance.
    quota: usize,
    ahead: usize,
    done: FxHashSet<ChunkPos>,
    pub(super) crossed: BTreeSet<Entity>,
}

impl Chunks {
    /// Whether a column's entities have been encoded for the coming save.
    pub(super) fn is_staged(&self, pos: ChunkPos) -> bool {
        self.staging.as_ref().is_some_and(|staging| staging.done.contains(&pos))
    }
}

/// Plans to have all entities encoded within `ticks`.
pub(crate) fn begin(world: &mut World, ticks: usize) {
    let mut chunks = world.resource_mut::<Chunks>();
    let count =
        |pos| chunks.loaded(pos).and_then(|loaded| loaded.live.as_ref()).map_or(0, contents::Live::entity_count);
    let left: Vec<_> = chunks.ticking_columns().map(|pos| (pos, count(pos))).filter(|&(_, count)| count > 0).collect();
    let all: usize = left.iter().map(|(_, count)| count).sum();
    let (done, crossed) = Default::default();
    chunks.staging = (all > FEW).then(|| Staging { left, quota: all.div_ceil(ticks), ahead: 0, done, crossed });
}

/// Encodes this tick's share. A column that fails is left to the save, which reports it.
pub(crate) fn advance(world: &mut World) {
    while let Some(staging) = &mut world.resource_mut::<Chunks>().into_inner().staging {
        if staging.ahead >= staging.quota {
            staging.ahead -= staging.quota;
            return;
        }
        let Some((pos, count)) = staging.left.pop() else { return };
        staging.ahead += count;
        if contents::store(world, pos, false).is_ok() {
            world.resource_mut::<Chunks>().staging.iter_mut().for_each(|staging| _ = staging.done.insert(pos));
        }
    }
}

/// Files every entity where it is again.
pub(crate) fn end(world: &mut World) {
    if let Some(staging) = world.resource_mut::<Chunks>().staging.take() {
        staging.crossed.into_iter().for_each(|entity| contents::refile(world, entity));
    }
}
