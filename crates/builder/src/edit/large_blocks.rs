//! Blocks of several cells, after an edit has written only some of those.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_voxel::{
    Block, BlockId, BlockPos, Cell, Filler, HEIGHT, Patch, PatchBuilder, Rotation, SectionPos, occupied_cells,
};
use hylith_world::{Chunks, ColumnStatus};

use super::{SectionEdit, prepare};
use crate::queue::{Request, Step};
use crate::requester::Message;

/// Each touched block, lowest first, with the cells of it that were written.
#[derive(Default)]
pub(crate) struct LargeBlocks(BTreeMap<Key, Vec<BlockPos>>);

/// A block: the height of its origin, by which blocks are sorted, and then its origin, type and rotation.
type Key = (i32, BlockPos, BlockId, Rotation);

fn key(pos: BlockPos, block: Block) -> Key {
    let origin = block.filler.origin(pos);
    (origin.y, origin, block.id, block.rotation)
}

fn shape(content: &Content, id: BlockId, rotation: Rotation) -> impl Iterator<Item = Filler> + use<> {
    let bounds = content.block(id).bounds;
    occupied_cells(bounds.min, bounds.max, rotation)
}

impl LargeBlocks {
    pub(crate) fn is_large(content: &Content, block: Block) -> bool {
        // The shape of a placeholder is not known, so its cells are taken as they come.
        !block.is_empty()
            && !content.block(block.id).is_placeholder
            && (block.filler != Filler::NONE || shape(content, block.id, block.rotation).nth(1).is_some())
    }

    /// Notes the large blocks in what a section held and now holds, and gives the work that this counts for.
    pub(super) fn note(&mut self, content: &Content, at: SectionPos, old: &Patch, new: &Patch) -> usize {
        let [old, new] = [old, new].map(|patch| patch.blocks_where(|block| Self::is_large(content, block)));
        for &(cell, block) in &old {
            self.0.entry(key(at.block(cell), block)).or_default();
        }
        for &(cell, block) in &new {
            self.0.entry(key(at.block(cell), block)).or_default().push(at.block(cell));
        }
        10 * (old.len() + new.len())
    }

    /// Whether a cell holds the origin of a new block that is yet to get its other cells.
    fn is_waiting(&self, pos: BlockPos, block: Block) -> bool {
        block.filler == Filler::NONE && self.0.get(&key(pos, block)).is_some_and(|written| written.contains(&pos))
    }
}

/// Completes or removes one block. If the edit placed its origin, it is given those of its other cells that are free. If
/// the edit has only cut into it, it is removed whole.
pub(super) fn next(world: &mut World, request: &mut Request) -> Result<Step, Message> {
    let Some((key @ (_, origin, id, rotation), written)) = request.large.0.pop_first() else { return Ok(Step::Done) };
    let mut chunks = world.resource_mut::<Chunks>();
    let own = shape(&chunks.content(), id, rotation);
    let mut cells: BTreeMap<_, _> = written.iter().map(|&pos| (pos, None)).collect();
    cells.extend(own.map(|filler| (origin.offset(filler.offset()), Some(Block { id, filler, rotation }))));
    cells.retain(|pos, _| (0..HEIGHT).contains(&pos.y));
    if !request.is_ending
        && cells.keys().any(|pos| matches!(prepare::hold(&mut chunks, request, pos.chunk()), ColumnStatus::Pending))
    {
        request.large.0.insert(key, written);
        return Ok(Step::Wait);
    }
    let cells: Vec<_> = cells.into_iter().filter_map(|(pos, wanted)| Some((pos, chunks.block(pos)?, wanted))).collect();
    let is_placed =
        written.contains(&origin) && cells.iter().any(|&(pos, now, wanted)| pos == origin && Some(now) == wanted);
    let stays = is_placed || cells.iter().all(|&(_, now, wanted)| wanted.is_none_or(|wanted| now == wanted));
    let mut fixes: Vec<_> = cells
        .into_iter()
        .filter_map(|(pos, now, wanted)| match wanted {
            Some(wanted) if stays => {
                let is_free = now.is_empty() || self::key(pos, now) == key || request.large.is_waiting(pos, now);
                (now != wanted && is_free).then_some((pos, wanted))
            }
            _ => (self::key(pos, now) == key).then_some((pos, Block::EMPTY)),
        })
        .collect();
    fixes.sort_by_key(|(pos, _)| (pos.section(), pos.cell()));
    for fixes in fixes.chunk_by(|a, b| a.0.section() == b.0.section()) {
        let mut patch = PatchBuilder::default();
        for &(pos, block) in fixes {
            let mut cell = Cell::KEEP;
            cell.block = Some(block);
            patch.set(pos.cell(), 1, cell);
        }
        let counted = request.changed;
        SectionEdit::new(fixes[0].0.section(), patch.finish()).write(world, request, false)?;
        request.changed = counted;
    }
    Ok(Step::Again)
}
