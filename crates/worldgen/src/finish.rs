//! What the game does to each new column, whichever generator made it.

use bson::Bson;
use hylith_content::{BlockType, Content};
use hylith_storage::json_to_bson;
use hylith_voxel::{Block, BlockPos, CELLS, CellIndex, ChunkPos, Column, Filler, occupied_cells};

use crate::GeneratedColumn;

/// Completes a column of one of the game's generators.
///
/// Each block that is larger than a cell gets its filler cells, within the column and where no solid block is in the
/// way. Each block whose type has a block entity gets the default one, unless it has its own. Heights come last.
pub fn finish_column(generated: &mut GeneratedColumn, pos: ChunkPos, content: &Content) {
    for origin in find_blocks(&generated.column, pos, content, is_large) {
        // The filler of an earlier block may have taken this cell by now.
        let block = generated.column.block(origin);
        if block.filler == Filler::NONE {
            add_fillers(&mut generated.column, origin, block, content);
        }
    }
    let GeneratedColumn { column, block_entities, .. } = generated;
    for at in find_blocks(column, pos, content, |kind| kind.block_entity.is_some()) {
        let block = column.block(at);
        if block.filler == Filler::NONE
            && let Some(Bson::Document(holder)) = content.block(block.id).block_entity.as_ref().map(json_to_bson)
        {
            block_entities.entry(at).or_insert(holder);
        }
    }
    column.recompute_heights(|id| content.block(id).opacity);
}

/// The cells whose block types pass a test, by y, then x, then z. Only the sections that have such a type are searched.
fn find_blocks(column: &Column, pos: ChunkPos, content: &Content, test: fn(&BlockType) -> bool) -> Vec<BlockPos> {
    let mut found = Vec::new();
    for (y, section) in (0..).zip(column.sections()) {
        let wanted: Vec<_> = section.block_counts().filter(|&(id, _)| test(content.block(id))).collect();
        for (id, count) in wanted {
            let cells = (0..CELLS as u16).filter_map(CellIndex::new).filter(|&cell| section.block_id(cell) == id);
            found.extend(cells.take(count).map(|cell| pos.section(y).block(cell)));
        }
    }
    found.sort_unstable_by_key(|at| (at.y, at.x, at.z));
    found
}

fn is_large(kind: &BlockType) -> bool {
    kind.bounds.min.min_element() < 0.0 || kind.bounds.max.max_element() > 1.0
}

fn add_fillers(column: &mut Column, origin: BlockPos, block: Block, content: &Content) {
    let bounds = content.block(block.id).bounds;
    for filler in occupied_cells(bounds.min, bounds.max, block.rotation).skip(1) {
        let at = origin.offset(filler.offset());
        if at.chunk() == origin.chunk() && !content.block(column.block_id(at)).is_solid() {
            column.set_block(at, Block { filler, ..block });
        }
    }
}
