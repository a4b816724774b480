//! What comes before an edit writes anything. To *claim* an area is to check its limits and the permission for it,
//! reserve it against players, and load its columns.

use std::collections::BTreeSet;

use bevy_ecs::prelude::*;
use glam::IVec3;
use hylith_blocks::Reserved;
use hylith_ecs::Store;
use hylith_server::Server;
use hylith_voxel::{ChunkPos, Region, SectionPos};
use hylith_world::{Chunks, ColumnStatus, Unavailable, WORLD_LIMIT};

use crate::BulkEdit;
use crate::queue::{Outcome, Request, Step};
use crate::requester::Message;

/// How many columns are asked for at a time, so that the players' own do not wait behind them all.
const MAX_LOADING: usize = 32;
/// The most bytes that the history needs for a cell.
const CELL_BYTES: u64 = 4;
/// What it needs for each section besides.
const SECTION_BYTES: u64 = 256;
/// A player who is denied this permission can change no block, by hand or otherwise.
const BUILD: &str = "hylith.build";

/// The part of a world that an edit covers. It is within the limits.
pub(crate) struct Area {
    pub(crate) region: Region,
    pub(crate) sections: Vec<SectionPos>,
    pub(crate) cells: u64,
    /// How much work each cell counts for.
    pub(crate) cost_per_cell: usize,
}

/// Refuses a box that reaches past the world's edge. After this, sums of coordinates and sizes fit in `i32`.
pub(crate) fn check_within_world(region: Region) -> Result<Region, Message> {
    let limit = IVec3::splat(WORLD_LIMIT as i32);
    let world = Region::new(-limit, limit);
    if !world.contains(region.min()) || !world.contains(region.max()) {
        return Err(format!("A coordinate may be at most {WORLD_LIMIT} from 0.").into());
    }
    Ok(region)
}

impl Area {
    pub(crate) fn of(request: &Request, region: Region) -> Result<Self, Message> {
        Self::of_all(request, [region])
    }

    /// What of these boxes is neither below nor above the world. Nothing is allocated for a box that is too large.
    pub(crate) fn of_all(request: &Request, regions: impl IntoIterator<Item = Region>) -> Result<Self, Message> {
        let (limits, mut whole, mut sum) = (request.sessions.limits, None::<Region>, 0u64);
        let (mut columns, mut sections) = (BTreeSet::new(), BTreeSet::new());
        for region in regions {
            let Some(region) = check_within_world(region)?.within_height() else { continue };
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
        Ok(Self { region, sections, cells: sum.min(region.volume()), cost_per_cell: 1 })
    }
}

/// Asks whether an area may be changed, makes room in the history, and adds the stage that loads its land.
pub(crate) fn claim(world: &mut World, request: &mut Request, area: &Area) -> Outcome {
    let (needed, limit) = (
        area.cells * CELL_BYTES + area.sections.len() as u64 * SECTION_BYTES,
        request.sessions.limits.max_history_bytes,
    );
    // A plugin has no history.
    if needed > limit as u64 && request.requester.session.is_some() {
        let (needed, limit) = (needed.div_ceil(1024), limit >> 10);
        return Err(format!("Undoing that may need {needed} KiB, and the history is limited to {limit} KiB.").into());
    }
    let left = (limit as u64).saturating_sub(needed);
    claim_for_undo(world, request, area)?;
    request.then(move |_, request| {
        request.session(|session| session.history.make_room(left as usize));
        Ok(())
    });
    Ok(())
}

/// As [`claim`], for a change that takes the place of another in the history.
pub(crate) fn claim_for_undo(world: &mut World, request: &mut Request, area: &Area) -> Outcome {
    if request.requester.uuid().is_some_and(|player| world.resource::<Server>().denies(player, BUILD)) {
        return Err(format!("You may not build: the permission {BUILD} is withheld.").into());
    }
    let by = request.requester.entity(world);
    if by.is_none() && request.requester.uuid().is_some() {
        return Err("You have left the world of that edit.".into());
    }
    world.raise(BulkEdit { by, region: area.region }).allowed().ok_or("A plugin does not allow that edit.")?;
    let earlier = world.get_resource::<Reserved>().map_or(area.region, |reserved| reserved.0);
    world.insert_resource(Reserved(earlier.union(area.region)));
    load(request, area);
    Ok(())
}

/// Adds the stage that waits until all columns of an area are in memory. They stay until the request ends.
pub(super) fn load(request: &mut Request, area: &Area) {
    let mut wanted = Vec::from_iter(area.sections.iter().map(|at| at.chunk()).collect::<BTreeSet<_>>());
    let (count, mut done) = (wanted.len(), 0);
    request.progress.1 += count;
    request.repeat(move |world, request| {
        let (mut chunks, mut pending) = (world.resource_mut::<Chunks>(), 0);
        let mut missing = Vec::new();
        for pos in wanted.drain(..) {
            let status = if pending < MAX_LOADING { hold(&mut chunks, request, pos) } else { ColumnStatus::Pending };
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
        request.progress.0 += count - wanted.len() - std::mem::replace(&mut done, count - wanted.len());
        Ok(if wanted.is_empty() { Step::Done } else { Step::Wait })
    });
}

pub(super) fn hold<'a>(chunks: &'a mut Chunks, request: &mut Request, pos: ChunkPos) -> ColumnStatus<'a> {
    if request.held.insert(pos) {
        chunks.hold(pos);
    }
    chunks.status(pos)
}
