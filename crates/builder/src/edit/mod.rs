//! Reading and writing boxes of a world.

mod capacity;
mod change;
mod claim;
mod mend;
mod read;

use bevy_ecs::prelude::*;
pub(crate) use capacity::ColumnUsage;
pub(crate) use change::{Change, Piece, add_entity, remove_entity};
pub(crate) use claim::{Area, claim, possible, reclaim};
use glam::IVec3;
use hylith_voxel::{BlockPos, Cell, CellIndex, ChunkPos, Column, HEIGHT, PatchBuilder, Region, SectionPos};
use hylith_world::Chunks;
pub(crate) use mend::Large;
pub(crate) use read::{entities_in, read};
use rustc_hash::FxHashMap;

use crate::pattern::Pattern;
use crate::queue::{Outcome, Run};

/// The land round an edit as it was before that began, so that the order of the cells makes no difference.
pub(crate) struct Before(FxHashMap<ChunkPos, Column>);

impl Before {
    /// What is not loaded reads as air.
    pub(crate) fn cell(&self, pos: IVec3) -> Cell {
        let pos = BlockPos::from(pos);
        let column = self.0.get(&pos.chunk()).filter(|_| (0..HEIGHT).contains(&pos.y));
        column.map_or(Cell::AIR, |column| Cell::new(column.block(pos), column.fluid(pos)))
    }
}

/// Adds the stages that write a piece into each of some sections, which must be claimed, and mend what that cuts.
pub(crate) fn write(
    run: &mut Run,
    sections: Vec<SectionPos>,
    mut piece: impl FnMut(&mut Run, SectionPos) -> Piece + Send + Sync + 'static,
) {
    run.each(sections, move |world, run, at| {
        let piece = piece(run, at);
        piece.furnished(world).write(world, run, true)
    });
    run.repeat(mend::next);
}

/// Fills a box with a pattern.
pub(crate) fn fill(world: &mut World, run: &mut Run, region: Region, pattern: Pattern) -> Outcome {
    let area = Area::of(run, region)?;
    pattern.check_size(area.cells)?;
    let Some(cell) = pattern.only() else { return paint(world, run, area, move |_, _, rng| pattern.pick(rng)) };
    claim(world, run, &area)?;
    fill_claimed(run, region, cell);
    Ok(())
}

/// Puts the same thing in each cell of a box that is claimed.
pub(crate) fn fill_claimed(run: &mut Run, region: Region, cell: Cell) {
    write(run, region.sections().collect(), move |_, at| {
        let mut patch = PatchBuilder::default();
        rows(region, at).for_each(|(first, count)| patch.set(cell_of(first), count as usize, cell));
        Piece::new(at, patch.finish())
    });
}

/// Claims an area, and asks `choose` what to put in each of its cells.
pub(crate) fn paint(
    world: &mut World,
    run: &mut Run,
    area: Area,
    choose: impl Fn(IVec3, &Before, &mut fastrand::Rng) -> Cell + Send + Sync + 'static,
) -> Outcome {
    claim(world, run, &area)?;
    run.then(move |world, run| {
        let chunks = world.resource::<Chunks>();
        let near =
            run.held.iter().flat_map(|pos| (0..9).map(|at| ChunkPos::new(pos.x + at % 3 - 1, pos.z + at / 3 - 1)));
        let mut before = Before(FxHashMap::default());
        for (pos, column) in near.filter_map(|pos| Some((pos, chunks.column(pos)?))) {
            before.0.entry(pos).or_insert_with(|| column.clone());
        }
        write(run, area.sections, move |run, at| {
            let mut patch = PatchBuilder::default();
            for (first, count) in rows(area.region, at) {
                run.spent += count as usize * area.effort;
                for pos in (0..count).map(|step| first + IVec3::X * step) {
                    patch.set(cell_of(pos), 1, choose(pos, &before, &mut run.rng));
                }
            }
            Piece::new(at, patch.finish())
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
