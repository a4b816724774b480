//! Changes to a whole section at once.

use std::ops::Range;

use bevy_ecs::message::Message;
use bevy_ecs::prelude::*;
use bson::Document;
use hylith_ecs::{AddReason, Store};
use hylith_voxel::{BlockPos, CellIndex, ChunkPos, FOOTPRINT, Patch, Patched, Region, SectionPos};

use super::contents::{run_deferred, wake};
use super::frames::RESEND_CELLS;
use super::{BlockEntity, Chunks, EditError, Loaded};

/// [`Chunks::patch`] has changed a section. No [`CellChanged`](super::CellChanged) is written for its cells. Read
/// these with a `MessageReader`; they are written in `world::publish`.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SectionChanged {
    /// The section.
    pub pos: SectionPos,
}

impl Chunks {
    /// Writes cells exactly as a patch has them, and keeps the heightmap and the viewers right.
    ///
    /// The rest is the caller's: it neither adds nor removes fillers and block entities, and wakes no neighbours.
    pub fn patch(&mut self, at: SectionPos, patch: &Patch) -> Result<Patched, EditError> {
        let (pos, region, content) = (at.chunk(), Region::from(at), self.content());
        self.check(region.min().into())?;
        let (section, report) = self.column(pos).ok_or(EditError::NotLoaded(pos))?.section(at.y).patched(patch);
        let Some(section) = section else { return Ok(report) };
        let Loaded { chunk, frames, .. } = self.change(pos).ok_or(EditError::NotLoaded(pos))?;
        chunk.column.set_section(at.y, section);
        let (changes, resend, y) = (&mut frames.changes, &mut frames.resend, at.y as usize);
        list_or_resend(at, &report.blocks, &mut changes.blocks, &mut resend.blocks[y]);
        list_or_resend(at, &report.fluids, &mut changes.fluids, &mut resend.fluids[y]);

        // A stored height is kept unless the patch has changed a block at or above it.
        let mut reached = [false; FOOTPRINT];
        let stacks = report.blocks.iter().flat_map(|cells| cells.clone().take(FOOTPRINT));
        stacks.for_each(|cell| reached[usize::from(cell) % FOOTPRINT] = true);
        let before = chunk.column.clone();
        let is_reached = |x, z| reached[(z << 5 | x) as usize] && before.height(x, z) <= Some(region.max().y);
        let stacks = || (0..FOOTPRINT as i32).map(|stack| (stack & 31, stack >> 5));
        if stacks().any(|(x, z)| is_reached(x, z)) {
            let mut after = before.clone();
            after.recompute_heights(|id| content.block(id).opacity);
            chunk.column.set_heights(|x, z| if is_reached(x, z) { &after } else { &before }.height(x, z));
            let moved = stacks().filter(|&(x, z)| chunk.column.height(x, z) != before.height(x, z));
            changes.heights.extend(moved.map(|(x, z)| pos.block(x, 0, z)));
        }
        self.changed_sections.push(SectionChanged { pos: at });
        Ok(report)
    }

    /// Puts the entities and block entities of a column that is in memory into the store at once. If it has any stored
    /// ones, it is made to tick.
    pub fn wake_contents(world: &mut World, pos: ChunkPos) {
        run_deferred(world);
        let extras = world.resource::<Self>().loaded(pos).map(|loaded| &loaded.chunk.extras);
        if extras.is_some_and(|extras| extras.entity_count() + extras.block_entity_count() > 0) {
            wake(world, pos);
        }
    }

    /// The block entities of a section, by their blocks' origins, after [`Chunks::wake_contents`].
    pub fn block_entities(world: &mut World, at: SectionPos) -> Vec<(BlockPos, Entity)> {
        Self::wake_contents(world, at.chunk());
        let live = world.resource::<Self>().loaded(at.chunk()).and_then(|loaded| loaded.live.as_ref());
        let all = live.into_iter().flat_map(|live| &live.block_entities);
        all.filter(|(pos, _)| pos.section() == at).map(|(&pos, &entity)| (pos, entity)).collect()
    }

    /// Gives the block at `pos` a block entity from its saved form, unless it has one. Its column is made to tick.
    pub fn load_block_entity(world: &mut World, pos: BlockPos, holder: Document) -> Option<Entity> {
        wake(world, pos.chunk());
        let chunks = world.resource::<Self>();
        if chunks.check(pos).is_err() || !chunks.has_live_entities(pos.chunk()) || chunks.has_block_entity(pos) {
            return None;
        }
        world.load_entity(holder, BlockEntity { pos }, AddReason::Load)
    }
}

fn list_or_resend(at: SectionPos, runs: &[Range<u16>], listed: &mut Vec<BlockPos>, resend: &mut bool) {
    if runs.iter().map(Range::len).sum::<usize>() >= RESEND_CELLS {
        *resend = true;
    } else {
        listed.extend(runs.iter().cloned().flatten().filter_map(CellIndex::new).map(|cell| at.block(cell)));
    }
}
