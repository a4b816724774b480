//! What the game does to each new column, whichever generator made it.

use hylith_content::{BlockType, Content};
use hylith_storage::json_to_bson;
use hylith_voxel::{Block, BlockId, BlockPos, CellIndex, ChunkPos, Column, Filler, occupied_cells};

use crate::GeneratedColumn;

/// Completes a column of one of the game's generators.
///
/// Each block that is larger than a cell gets its filler cells, within the column and where no solid block is in the
/// way. Each block whose type has a block entity gets the default one, unless it has its own. Heights come last.
pub fn finish_column(generated: &mut GeneratedColumn, pos: ChunkPos, content: &Content) {
    let GeneratedColumn { column, block_entities, .. } = generated;
    for y in 0..column.sections().len() as i32 {
        let mut special: Vec<BlockId> = column.section(y).block_counts().map(|(id, _)| id).collect();
        special.retain(|&id| is_large(content.block(id)) || content.block(id).block_entity.is_some());
        if special.is_empty() {
            continue;
        }
        let section = column.section(y);
        let cells: Vec<_> = CellIndex::all().filter(|&cell| special.contains(&section.block_id(cell))).collect();
        for cell in cells {
            let origin = pos.section(y).block(cell);
            // The filler of an earlier block may have taken this cell by now.
            let block = column.block(origin);
            if block.filler != Filler::NONE {
                continue;
            }
            add_fillers(column, origin, block, content);
            if let Some(template) = &content.block(block.id).block_entity
                && let Some(holder) = json_to_bson(template).as_document()
            {
                block_entities.entry(origin).or_insert_with(|| holder.clone());
            }
        }
    }
    column.recompute_heights(|id| content.block(id).opacity);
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
