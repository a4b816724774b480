//! A column's entities and block entities: in the store while it ticks, and documents in the chunk otherwise.

use bevy_ecs::prelude::*;
use bson::Document;
use hylith_ecs::{AddReason, RemoveReason, Store};
use hylith_storage::json_to_bson;
use hylith_voxel::{BlockId, BlockPos, ChunkPos, HEIGHT};

use super::documents::{Motion, gather, is_stored, put, store};
use super::membership::{BlockEntity, LiveEntities, OwningColumn, assign_column_now};
use super::{Chunks, SetBlockFlags, lifecycle};
use crate::BlockEntityChanged;

/// What an edit leaves for the world to do, since [`Chunks`] alone cannot reach the store.
pub(super) enum Deferred {
    /// Start a column's ticking.
    Wake(ChunkPos),
    /// Give a column its entity back, since its unload was called off.
    Return(ChunkPos),
    /// Give a new block the block entity of its type.
    Make(BlockPos, BlockId, SetBlockFlags),
    /// Remove the block entity of a block that has gone.
    Remove(BlockPos, Option<Entity>, SetBlockFlags),
    /// A block entity that went with its block while it was only a document. It is loaded and then removed, so that
    /// handlers see the same as in a ticking column, and a chest drops its items.
    RemoveStored(BlockPos, Document, SetBlockFlags),
}

impl Chunks {
    /// Whether the block whose origin is at `pos` has a block entity, in the store or as a document.
    pub fn has_block_entity(&self, pos: BlockPos) -> bool {
        self.loaded(pos.chunk()).is_some_and(|loaded| match &loaded.live {
            Some(live) => live.block_entities.contains_key(&pos),
            None => loaded.chunk.extras.has_block_entity(pos),
        })
    }

    /// The block entities of a ticking column, each with its block's origin.
    pub fn block_entities_in(&self, column: ChunkPos) -> impl Iterator<Item = (BlockPos, Entity)> {
        let live = self.loaded(column).and_then(|loaded| loaded.live.as_ref());
        live.into_iter().flat_map(|live| &live.block_entities).map(|(&pos, &entity)| (pos, entity))
    }

    /// The block entity of the block that covers `pos`. Its column must be in memory, and is made to tick.
    pub fn block_entity(world: &mut World, pos: BlockPos) -> Option<Entity> {
        run_deferred(world);
        let origin = world.resource::<Self>().block(pos)?.filler.origin(pos);
        wake(world, origin.chunk());
        world.resource::<Self>().loaded(origin.chunk())?.live.as_ref()?.block_entities.get(&origin).copied()
    }

    /// As [`Chunks::block_entity`], and makes an empty one if there is none.
    pub fn ensure_block_entity(world: &mut World, pos: BlockPos) -> Option<Entity> {
        Self::block_entity(world, pos).or_else(|| {
            let chunks = world.resource::<Self>();
            let pos = chunks.block(pos)?.filler.origin(pos);
            if !(0..HEIGHT).contains(&pos.y) || !chunks.has_live_entities(pos.chunk()) {
                return None;
            }
            world.add_entity(BlockEntity { pos }, AddReason::Spawn)
        })
    }

    /// Whether a column's entities are in the store. They are not if it does not tick, or if they cannot be read.
    pub(super) fn has_live_entities(&self, pos: ChunkPos) -> bool {
        self.loaded(pos).is_some_and(|loaded| loaded.live.is_some())
    }

    pub(super) fn set_regrouped(&mut self, pos: ChunkPos, is_regrouped: bool) {
        if is_regrouped {
            self.regrouped.insert(pos);
        } else {
            self.regrouped.remove(&pos);
        }
    }

    pub(super) fn live_mut(&mut self, pos: ChunkPos) -> Option<&mut LiveEntities> {
        self.loaded_mut(pos)?.live.as_mut()
    }
}

pub(super) fn run_deferred(world: &mut World) {
    for work in std::mem::take(&mut world.resource_mut::<Chunks>().deferred) {
        let (pos, entity, flags) = match work {
            Deferred::Wake(pos) => {
                start_ticking(world, pos);
                continue;
            }
            Deferred::Return(pos) => {
                lifecycle::restore_entity(world, pos);
                continue;
            }
            Deferred::Remove(pos, entity, flags) => {
                if let Some(entity) = entity {
                    world.remove_entity_with(entity, RemoveReason::Remove, |_| ());
                }
                (pos, None, flags)
            }
            Deferred::RemoveStored(pos, holder, flags) => {
                wake(world, pos.chunk());
                if let Some(entity) = world.load_entity(holder, BlockEntity { pos }, AddReason::Load) {
                    world.remove_entity_with(entity, RemoveReason::Remove, |_| ());
                }
                (pos, None, flags)
            }
            Deferred::Make(pos, id, flags) => {
                let Some(entity) = make_block_entity(world, pos, id) else { continue };
                (pos, Some(entity), flags)
            }
        };
        if !flags.contains(SetBlockFlags::NO_NOTIFY) {
            world.raise(BlockEntityChanged { pos, entity });
        }
    }
}

fn make_block_entity(world: &mut World, pos: BlockPos, id: BlockId) -> Option<Entity> {
    wake(world, pos.chunk());
    let chunks = world.resource::<Chunks>();
    // A later edit in the same tick may have replaced the block, or given it an entity.
    if !chunks.has_live_entities(pos.chunk()) || chunks.block(pos)?.id != id || chunks.has_block_entity(pos) {
        return None;
    }
    let holder = json_to_bson(chunks.source.content.block(id).block_entity.as_ref()?).as_document()?.clone();
    world.load_entity(holder, BlockEntity { pos }, AddReason::Spawn)
}

/// Has a column that is in memory tick, from now and for its full time.
pub(super) fn wake(world: &mut World, pos: ChunkPos) {
    if world.resource::<Chunks>().loaded(pos).is_some() {
        world.resource_mut::<Chunks>().activate(pos);
        start_ticking(world, pos);
    }
}

/// Starts a column's ticking, and puts its documents into the store.
fn start_ticking(world: &mut World, pos: ChunkPos) {
    let chunks = world.resource_mut::<Chunks>().into_inner();
    if chunks.loaded(pos).is_none() || !chunks.ticking.insert(pos) {
        return;
    }
    chunks.flagged.insert(pos);
    let Some(loaded) = chunks.loaded_mut(pos) else { return };
    loaded.is_ticking = true;
    let contents = match loaded.chunk.extras.contents() {
        Ok(contents) => contents,
        Err(error) => {
            return tracing::error!(
                "The entities of the column {pos} cannot be read, and are kept as they are: {error}"
            );
        }
    };
    loaded.live = Some(LiveEntities::default());
    let stored = contents.entities.len() + contents.block_entities.len();
    for (local, holder) in contents.block_entities {
        world.load_entity(holder, BlockEntity { pos: pos.block(local.x, local.y, local.z) }, AddReason::Load);
    }
    for holder in contents.entities {
        world.load_entity(holder, OwningColumn(pos), AddReason::Load);
    }
    let mut chunks = world.resource_mut::<Chunks>();
    if let Some(live) = chunks.live_mut(pos) {
        let is_regrouped = live.entities.len() + live.block_entities.len() != stored;
        chunks.set_regrouped(pos, is_regrouped);
    }
}

/// Ends a column's ticking, and turns its entities into documents. If they cannot be stored, it ticks on.
pub(super) fn stop_ticking(world: &mut World, pos: ChunkPos) {
    let crossed = world.resource::<Chunks>().staging.iter().flat_map(|staging| &staging.crossed).copied();
    let own: Vec<_> =
        crossed.filter(|&entity| world.get::<OwningColumn>(entity).is_some_and(|owner| owner.0 == pos)).collect();
    for entity in own {
        assign_column_now(world, entity);
    }
    if store(world, pos, Motion::Include).is_err() {
        return;
    }
    let live = world.resource_mut::<Chunks>().loaded_mut(pos).and_then(|loaded| loaded.live.take());
    if let Some(LiveEntities { entities, block_entities, .. }) = live {
        let contents = gather(&entities, &block_entities, |entity| world.remove_entity(entity, RemoveReason::Unload));
        if !is_stored(world, pos, &contents)
            && let Err(error) = put(world, pos, contents)
        {
            tracing::error!("{error}");
        }
    }
    let mut chunks = world.resource_mut::<Chunks>();
    chunks.ticking.remove(&pos);
    chunks.populated.remove(&pos);
    chunks.regrouped.remove(&pos);
    if let Some(loaded) = chunks.loaded_mut(pos) {
        loaded.is_ticking = false;
    }
}
