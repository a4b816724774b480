//! Spreads the encoding of many entities over the ticks before a save.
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
/// The longest that a requested save waits for entities.
const MOST_BRISK_TICKS: usize = 90;

#[derive(Default)]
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
    fn populated(&self) -> impl Iterator<Item = (ChunkPos, &contents::Live)> {
        let live = self.ticking_columns().filter_map(|pos| Some((pos, self.loaded(pos)?.live.as_ref()?)));
        live.filter(|(_, live)| live.entity_count() > 0)
    }

    /// Whether a column's entities have been encoded for the coming save.
    pub(super) fn is_staged(&self, pos: ChunkPos) -> bool {
        self.staging.as_ref().is_some_and(|staging| staging.done.contains(&pos))
    }
}

/// Plans to have all entities encoded within `ticks`.
pub(crate) fn begin(world: &mut World, ticks: usize) {
    end(world);
    let mut chunks = world.resource_mut::<Chunks>();
    let all: usize = chunks.populated().map(|(_, live)| live.entity_count()).sum();
    chunks.staging = (all > FEW).then(Staging::default);
    plan(world, ticks);
}

/// Plans to have all entities encoded soon, but few in each tick. It tells whether there are enough for that.
pub(crate) fn begin_brisk(world: &mut World) -> bool {
    let all: usize = world.resource::<Chunks>().populated().map(|(_, live)| live.entity_count()).sum();
    begin(world, all.div_ceil(FEW).clamp(1, MOST_BRISK_TICKS));
    !is_done(world)
}

/// Whether all that was planned is encoded.
pub(crate) fn is_done(world: &World) -> bool {
    world.resource::<Chunks>().staging.as_ref().is_none_or(|staging| staging.left.is_empty())
}

/// Takes all entities as encoded, which they are just after a save.
pub(crate) fn begin_encoded(world: &mut World) {
    begin(world, 1);
    if let Some(staging) = &mut world.resource_mut::<Chunks>().staging {
        staging.done.extend(staging.left.drain(..).map(|(pos, _)| pos));
    }
}

/// Plans the columns that are not encoded yet, or that entities have come to or gone from since.
pub(crate) fn plan(world: &mut World, ticks: usize) {
    let mut chunks = world.resource_mut::<Chunks>();
    let stale = chunks.populated().filter(|&(pos, live)| !chunks.is_staged(pos) || live.is_regrouped());
    let left: Vec<_> = stale.map(|(pos, live)| (pos, live.entity_count())).collect();
    if let Some(staging) = &mut chunks.staging {
        staging.quota = left.iter().map(|(_, count)| count).sum::<usize>().div_ceil(ticks).max(1);
        (staging.left, staging.ahead) = (left, 0);
    }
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
