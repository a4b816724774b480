//! Keeps the documents in a chunk up to date with the entities of its ticking column, for saves.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bson::Document;
use hylith_ecs::Store;
use hylith_storage::Contents;
use hylith_voxel::{BlockPos, ChunkPos};

use super::membership::{BlockEntity, OwningColumn, settle};
use super::{Chunks, LoadedColumn};

/// Whether it is worth encoding a column's entities when they have only moved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Motion {
    Include,
    Skip,
}

/// Brings every chunk's documents up to date, and gives a line for each failure.
pub(crate) fn store_all_contents(world: &mut World) -> Vec<String> {
    settle(world);
    let mut positions = world.resource::<Chunks>().regrouped.clone();
    for entity in world.stale_entities() {
        positions.extend(columns_that_store(world.entity(entity)));
    }
    let motion = if world.resource::<Chunks>().staging.is_some() { Motion::Skip } else { Motion::Include };
    positions.into_iter().filter_map(|pos| store(world, pos, motion).err()).collect()
}

/// The columns whose block entities may have changed since they were stored, each with the number of those.
pub(super) fn stale_block_entities(world: &mut World) -> BTreeMap<ChunkPos, usize> {
    let mut counts = BTreeMap::new();
    for entity in world.stale_entities() {
        if let Some(block) = world.get::<BlockEntity>(entity) {
            *counts.entry(block.pos.chunk()).or_default() += 1;
        }
    }
    counts
}

/// The columns whose chunks hold an entity's document. A player has none.
fn columns_that_store(entity: EntityRef<'_>) -> impl Iterator<Item = ChunkPos> {
    let as_entity = entity.get::<OwningColumn>().map(|owner| owner.0);
    let as_block_entity = entity.get::<BlockEntity>().map(|block| block.pos.chunk());
    let as_column = entity.get::<LoadedColumn>().map(|column| column.pos);
    [as_entity, as_block_entity, as_column].into_iter().flatten()
}

/// Whether entities have come to or gone from a column, or changed in more than their motion, since it was stored.
pub(super) fn has_more_than_motion(world: &World, pos: ChunkPos) -> bool {
    let chunks = world.resource::<Chunks>();
    let Some(live) = chunks.loaded(pos).and_then(|loaded| loaded.live.as_ref()) else { return false };
    chunks.regrouped.contains(&pos) || live.entities.iter().any(|&entity| world.has_more_than_motion(entity))
}

/// Brings a chunk's documents up to date with the store, and marks it for saving if any changed.
pub(super) fn store(world: &mut World, pos: ChunkPos, motion: Motion) -> Result<(), String> {
    let Some(loaded) = world.resource::<Chunks>().loaded(pos) else { return Ok(()) };
    let column = loaded.entity;
    let live = loaded.live.as_ref().map(|live| (live.entities.clone(), live.block_entities.clone()));
    if let Some(column) = column
        && world.refresh_saved(column)
        && let Some(own) = world.save_entity(column).and_then(|holder| holder.get_document("Components").ok().cloned())
        && let Some(loaded) = world.resource_mut::<Chunks>().loaded_mut(pos)
    {
        loaded
            .chunk
            .extras
            .set_components(own)
            .map_err(|error| format!("the components of the column {pos} were not saved: {error}"))
            // This is not tried again until they change, and no report is made of a column that stops ticking or unloads.
            .inspect_err(|failure| tracing::error!("{failure}"))?;
        world.resource_mut::<Chunks>().mark_unsaved(pos);
    }
    let Some((entities, block_entities)) = live else { return Ok(()) };
    let is_regrouped = world.resource::<Chunks>().regrouped.contains(&pos);
    let mut has_changed = false;
    for &entity in block_entities.values() {
        has_changed |= world.refresh_saved(entity);
    }
    if has_changed || is_regrouped || motion == Motion::Include || has_more_than_motion(world, pos) {
        for &entity in &entities {
            has_changed |= world.refresh_saved(entity);
        }
    }
    if has_changed || is_regrouped {
        let contents = gather(&entities, &block_entities, |entity| world.save_entity(entity));
        // Comparing is costly. It is needed only where the same entities may have left and come back.
        let outcome = if has_changed || !is_stored(world, pos, &contents) { put(world, pos, contents) } else { Ok(()) };
        world.resource_mut::<Chunks>().set_regrouped(pos, outcome.is_err());
        outcome?;
    }
    Ok(())
}

pub(super) fn gather(
    entities: &[Entity],
    block_entities: &BTreeMap<BlockPos, Entity>,
    mut save: impl FnMut(Entity) -> Option<Document>,
) -> Contents {
    let mut contents = Contents::default();
    contents.entities.extend(entities.iter().filter_map(|&entity| save(entity)));
    let local = |pos: &BlockPos| BlockPos::new(pos.x & 31, pos.y, pos.z & 31);
    contents
        .block_entities
        .extend(block_entities.iter().filter_map(|(pos, &entity)| Some((local(pos), save(entity)?))));
    contents
}

/// Whether the chunk has these contents already.
pub(super) fn is_stored(world: &World, pos: ChunkPos, contents: &Contents) -> bool {
    let Some(loaded) = world.resource::<Chunks>().loaded(pos) else { return false };
    let extras = &loaded.chunk.extras;
    extras.block_entity_count() >= contents.block_entities.len() && extras.contents().is_ok_and(|own| own == *contents)
}

pub(super) fn put(world: &mut World, pos: ChunkPos, contents: Contents) -> Result<(), String> {
    let mut chunks = world.resource_mut::<Chunks>();
    if let Some(loaded) = chunks.loaded_mut(pos) {
        loaded
            .chunk
            .extras
            .set_contents(contents)
            .map_err(|error| format!("the entities of the column {pos} were not saved: {error}"))?;
        chunks.mark_unsaved(pos);
    }
    Ok(())
}
