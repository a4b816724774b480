//! Keeps edits from filling a column with more entities and block entities than can be saved.

use bevy_ecs::prelude::*;
use bson::Document;
use hylith_ecs::Store;
use hylith_voxel::{ChunkPos, HEIGHT, Region, SECTIONS, SIZE};
use hylith_world::Chunks;

use super::entities_in;
use crate::queue::{Outcome, Request};

/// The most stored bytes of entities and block entities that an edit may bring a column to. A chunk's document may
/// have 32 MiB, so this leaves room for its blocks and for what players then put into its chests.
const MAX_COLUMN_BYTES: usize = 8 << 20;

/// How full a column is that a request has touched.
pub(crate) struct ColumnUsage {
    bytes: usize,
    /// It is above [`MAX_COLUMN_BYTES`] for a column that was fuller than that before the request.
    limit: usize,
}

/// The size of an entity's saved form.
pub(super) fn stored_size(holder: &Document) -> usize {
    holder.to_vec().map_or(0, |bytes| bytes.len())
}

/// Notes that `bytes` are about to be taken out of a column.
pub(super) fn release(world: &mut World, request: &mut Request, pos: ChunkPos, bytes: usize) {
    if bytes > 0 && !request.is_replaying {
        let usage = usage(world, request, pos);
        usage.bytes = usage.bytes.saturating_sub(bytes);
    }
}

/// Notes that `bytes` are about to be put into a column. If they do not fit, the request is refused and rolled back.
/// What an undo or a redo puts back always fits.
pub(super) fn reserve(world: &mut World, request: &mut Request, pos: ChunkPos, bytes: usize) -> Outcome {
    if bytes == 0 || request.is_replaying {
        return Ok(());
    }
    let usage = usage(world, request, pos);
    usage.bytes += bytes;
    if usage.bytes <= usage.limit {
        return Ok(());
    }
    request.must_roll_back = true;
    let most = MAX_COLUMN_BYTES >> 20;
    Err(format!("Nothing was changed: the chunk {pos} would hold more than {most} MiB of entities and block entities.")
        .into())
}

/// A column is measured once in each request, before the request first changes what it holds.
fn usage<'a>(world: &mut World, request: &'a mut Request, pos: ChunkPos) -> &'a mut ColumnUsage {
    request.usage.entry(pos).or_insert_with(|| {
        let mut entities = Vec::new();
        for y in 0..SECTIONS as i32 {
            entities.extend(Chunks::block_entities(world, pos.section(y)).into_iter().map(|(_, entity)| entity));
        }
        entities.extend(entities_in(world, Region::new(pos.block(0, 0, 0), pos.block(SIZE - 1, HEIGHT - 1, SIZE - 1))));
        let holders = entities.into_iter().filter_map(|entity| world.save_entity(entity));
        let bytes = holders.map(|holder| stored_size(&holder)).sum();
        ColumnUsage { bytes, limit: MAX_COLUMN_BYTES.max(bytes) }
    })
}
