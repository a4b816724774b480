//! What comes before an edit: its limits, its permission and its land.

use std::collections::BTreeSet;

use bevy_ecs::prelude::*;
use glam::IVec3;
use hylith_blocks::Reserved;
use hylith_ecs::Store;
use hylith_server::Server;
use hylith_voxel::{ChunkPos, Region, SectionPos};
use hylith_world::{Chunks, ColumnStatus, Unavailable, WORLD_LIMIT};

use crate::BulkEdit;
use crate::queue::{Outcome, Run, Step};
use crate::who::Note;

/// How many columns are asked for at a time, so that the players' own do not wait behind them all.
const LOADING: usize = 32;
/// The most that the history needs for a cell, and for a section besides.
const CELL_BYTES: u64 = 4;
const SECTION_BYTES: u64 = 256;
/// A player who is denied this permission can change no block, by hand or otherwise.
const BUILD: &str = "hylith.build";

/// The part of a world that an edit covers. It is within the limits.
pub(crate) struct Area {
    pub(crate) region: Region,
    pub(crate) sections: Vec<SectionPos>,
    pub(crate) cells: u64,
    /// How much work each cell counts for.
    pub(crate) effort: usize,
}

/// Refuses a box that reaches past the world's edge. After this, sums of coordinates and sizes fit in `i32`.
pub(crate) fn possible(region: Region) -> Result<Region, Note> {
    let limit = IVec3::splat(WORLD_LIMIT as i32);
    let world = Region::new(-limit, limit);
    let is_inside = world.contains(region.min()) && world.contains(region.max());
    is_inside.then_some(region).ok_or_else(|| format!("A coordinate may be at most {WORLD_LIMIT} from 0.").into())
}

impl Area {
    pub(crate) fn of(run: &Run, region: Region) -> Result<Self, Note> {
        Self::of_all(run, [region])
    }

    /// What of these boxes is neither below nor above the world. Nothing is allocated for a box that is too large.
    pub(crate) fn of_all(run: &Run, regions: impl IntoIterator<Item = Region>) -> Result<Self, Note> {
        let (limits, mut whole, mut sum) = (run.desks.limits, None::<Region>, 0u64);
        let (mut columns, mut sections) = (BTreeSet::new(), BTreeSet::new());
        for region in regions {
            let Some(region) = possible(region)?.within_height() else { continue };
            let union = *whole.insert(whole.map_or(region, |whole| whole.union(region)));
            sum = sum.saturating_add(region.volume());
            if sum.min(union.volume()) > limits.max_cells {
                let (cells, limit) = (sum.min(union.volume()), limits.max_cells);
                return Err(format!("That covers {cells} blocks, and the limit is {limit}.").into());
            }
            for column in region.columns() {
                if columns.insert(column) && columns.len() > limits.max_columns {
                    return Err(format!("That touches more than {} chunks.", limits.max_columns).into());
                }
            }
            sections.extend(region.sections().map(|at| (at.chunk(), -at.y)));
        }
        let region = whole.ok_or("That lies outside the world, which reaches from y 0 to 319.")?;
        let sections = sections.into_iter().map(|(column, depth)| column.section(-depth)).collect();
        Ok(Self { region, sections, cells: sum.min(region.volume()), effort: 1 })
    }
}

/// Asks whether an area may be changed, makes room in the history, and adds the stage that loads its land.
pub(crate) fn claim(world: &mut World, run: &mut Run, area: &Area) -> Outcome {
    let (needed, limit) =
        (area.cells * CELL_BYTES + area.sections.len() as u64 * SECTION_BYTES, run.desks.limits.max_history_bytes);
    let left = (limit as u64).checked_sub(needed).or(run.who.desk.is_none().then_some(0)).ok_or_else(|| {
        format!(
            "Undoing that may need {} KiB, and the history is limited to {} KiB.",
            needed.div_ceil(1024),
            limit >> 10
        )
    })?;
    reclaim(world, run, area)?;
    run.then(move |_, run| {
        run.desk(|desk| desk.history.make_room(left as usize));
        Ok(())
    });
    Ok(())
}

/// As [`claim`], for a change that takes the place of another in the history.
pub(crate) fn reclaim(world: &mut World, run: &mut Run, area: &Area) -> Outcome {
    if run.who.uuid().is_some_and(|player| world.resource::<Server>().denies(player, BUILD)) {
        return Err(format!("You may not build: the permission {BUILD} is withheld.").into());
    }
    let by = run.who.entity(world);
    if by.is_none() && run.who.uuid().is_some() {
        return Err("You have left the world of that edit.".into());
    }
    world.raise(BulkEdit { by, region: area.region }).allowed().ok_or("A plugin does not allow that edit.")?;
    let earlier = world.get_resource::<Reserved>().map_or(area.region, |reserved| reserved.0);
    world.insert_resource(Reserved(earlier.union(area.region)));
    load(run, area);
    Ok(())
}

/// Adds the stage that waits until all columns of an area are in memory. They stay until the run ends.
pub(super) fn load(run: &mut Run, area: &Area) {
    let mut wanted = Vec::from_iter(area.sections.iter().map(|at| at.chunk()).collect::<BTreeSet<_>>());
    let (count, mut done) = (wanted.len(), 0);
    run.progress.1 += count;
    run.repeat(move |world, run| {
        let (mut chunks, mut pending) = (world.resource_mut::<Chunks>(), 0);
        let mut missing = Vec::new();
        for pos in wanted.drain(..) {
            let status = if pending < LOADING { hold(&mut chunks, run, pos) } else { ColumnStatus::Pending };
            match status {
                ColumnStatus::Loaded(_) => {}
                ColumnStatus::Unavailable(Unavailable::BeyondEdge(_)) => {
                    return Err(format!("Nothing was changed: the chunk {pos} is beyond the world's edge.").into());
                }
                ColumnStatus::Unavailable(_) => {
                    return Err(format!("Nothing was changed: the chunk {pos} cannot be loaded.").into());
                }
                _ => {
                    pending += 1;
                    missing.push(pos);
                }
            }
        }
        wanted = missing;
        run.progress.0 += count - wanted.len() - std::mem::replace(&mut done, count - wanted.len());
        Ok(if wanted.is_empty() { Step::Done } else { Step::Wait })
    });
}

pub(super) fn hold<'a>(chunks: &'a mut Chunks, run: &mut Run, pos: ChunkPos) -> ColumnStatus<'a> {
    if run.held.insert(pos) {
        chunks.hold(pos);
    }
    chunks.status(pos)
}
