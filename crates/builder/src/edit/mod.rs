//! Reading and writing boxes of a world.

mod capacity;
mod change;
mod large_blocks;
mod prepare;
mod read;

use bevy_ecs::prelude::*;
pub(crate) use capacity::ColumnUsage;
pub(crate) use change::{Change, SectionEdit, add_entity, remove_entity};
use glam::IVec3;
use hylith_voxel::{BlockPos, Cell, CellIndex, ChunkPos, Column, HEIGHT, PatchBuilder, Region, SectionPos};
use hylith_world::Chunks;
pub(crate) use large_blocks::LargeBlocks;
pub(crate) use prepare::{Area, check_within_world, claim, claim_for_undo};
use read::entities_in;
pub(crate) use read::read;
use rustc_hash::FxHashMap;

use crate::pattern::Pattern;
use crate::queue::{Outcome, Request};

/// The land round an edit as it was before that began, so that the order of the cells makes no difference.
pub(crate) struct Before(FxHashMap<ChunkPos, Column>);

impl Before {
    /// What is not loaded reads as air.
    pub(crate) fn cell(&self, pos: IVec3) -> Cell {
        let pos = BlockPos::from(pos);
        match self.0.get(&pos.chunk()) {
            Some(column) if (0..HEIGHT).contains(&pos.y) => Cell::new(column.block(pos), column.fluid(pos)),
            _ => Cell::AIR,
        }
    }
}

/// Adds the stages that write into each of some sections, which must be claimed, and then complete or remove the
/// blocks of several cells that this has cut.
pub(crate) fn write(
    request: &mut Request,
    sections: Vec<SectionPos>,
    mut piece: impl FnMut(&mut Request, SectionPos) -> SectionEdit + Send + Sync + 'static,
) {
    request.each(sections, move |world, request, at| {
        let piece = piece(request, at);
        piece.with_default_block_entities(world).write(world, request, true)
    });
    request.repeat(large_blocks::next);
}

/// Fills a box with a pattern.
pub(crate) fn fill(world: &mut World, request: &mut Request, region: Region, pattern: Pattern) -> Outcome {
    let area = Area::of(request, region)?;
    pattern.check_size(area.cells)?;
    let Some(cell) = pattern.only() else { return paint(world, request, area, move |_, _, rng| pattern.pick(rng)) };
    claim(world, request, &area)?;
    fill_claimed(request, region, cell);
    Ok(())
}

/// Puts the same thing in each cell of a box that is claimed.
pub(crate) fn fill_claimed(request: &mut Request, region: Region, cell: Cell) {
    write(request, region.sections().collect(), move |_, at| {
        let mut patch = PatchBuilder::default();
        rows(region, at).for_each(|(first, count)| patch.set(cell_of(first), count as usize, cell));
        SectionEdit::new(at, patch.finish())
    });
}

/// Claims an area, and asks `choose` what to put in each of its cells.
pub(crate) fn paint(
    world: &mut World,
    request: &mut Request,
    area: Area,
    choose: impl Fn(IVec3, &Before, &mut fastrand::Rng) -> Cell + Send + Sync + 'static,
) -> Outcome {
    claim(world, request, &area)?;
    request.then(move |world, request| {
        let chunks = world.resource::<Chunks>();
        let near =
            request.held.iter().flat_map(|pos| (0..9).map(|at| ChunkPos::new(pos.x + at % 3 - 1, pos.z + at / 3 - 1)));
        let mut before = Before(FxHashMap::default());
        for (pos, column) in near.filter_map(|pos| Some((pos, chunks.column(pos)?))) {
            before.0.entry(pos).or_insert_with(|| column.clone());
        }
        write(request, area.sections, move |request, at| {
            let mut patch = PatchBuilder::default();
            for (first, count) in rows(area.region, at) {
                request.spent += count as usize * area.cost_per_cell;
                for pos in (0..count).map(|step| first + IVec3::X * step) {
                    patch.set(cell_of(pos), 1, choose(pos, &before, &mut request.rng));
                }
            }
            SectionEdit::new(at, patch.finish())
        });
        Ok(())
    });
    Ok(())
}

/// The first cell and the length of each row that a box has in a section, in the order of the cells.
fn rows(region: Region, at: SectionPos) -> impl Iterator<Item = (IVec3, i32)> {
    region.intersection(at.into()).into_iter().flat_map(|part| {
        let (min, max) = (part.min(), part.max());
        (min.y..=max.y).flat_map(move |y| (min.z..=max.z).map(move |z| (IVec3::new(min.x, y, z), part.size().x)))
    })
}

fn cell_of(pos: IVec3) -> CellIndex {
    CellIndex::at(pos.x, pos.y, pos.z)
}
