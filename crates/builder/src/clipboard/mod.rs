//! The selection and the clipboard, and the edits that copy from one place to another.

mod preview;

use std::sync::Arc;

use bevy_ecs::prelude::*;
use glam::IVec3;
use hylith_storage::Prefab;
use hylith_voxel::{Cell, Orientation, Region};
use hylith_world::Chunks;
use hylith_worldgen::Placement;
pub(crate) use preview::{Shown, show, show_selection};
use uuid::Uuid;

use crate::desk::Clipboard;
use crate::edit::{self, Area, Piece};
use crate::queue::{Outcome, Run};
use crate::who::Note;

/// The most copies in a stack.
pub(crate) const MOST_COPIES: i32 = 256;
/// The work of looking up one section's share of a prefab.
const LOOKUP: usize = 2000;

pub(crate) fn select(run: &Run, region: Region) -> Outcome {
    let region = edit::possible(region)?;
    run.desk(|desk| desk.corners = [Some(region.min()), Some(region.max())]);
    Ok(())
}

pub(crate) fn set_corner(run: &Run, corner: usize, pos: IVec3) -> Outcome {
    let region = run.desk(|desk| {
        desk.corners[corner] = Some(pos);
        desk.selection()
    })?;
    show_selection(run, region);
    run.who.confirm(format!("Corner {} is at {} {} {}: {} blocks.", corner + 1, pos.x, pos.y, pos.z, region.volume()));
    Ok(())
}

/// Reads a box, anchored at the middle of its floor, and calls `then` with the copy and the anchor's place.
pub(crate) fn take(
    run: &mut Run,
    region: Region,
    then: impl FnOnce(&mut World, &mut Run, Arc<Prefab>, IVec3) -> Outcome + Send + Sync + 'static,
) -> Outcome {
    let (min, max) = (edit::possible(region)?.min(), region.max());
    let origin = (min + (max - min) / 2).with_y(min.y);
    edit::read(run, region, origin)?;
    run.then(move |world, run| run.copied.take().map_or(Ok(()), |prefab| then(world, run, prefab.into(), origin)));
    Ok(())
}

/// Copies the selection to the clipboard, and with `cuts` empties it.
pub(crate) fn copy(world: &mut World, run: &mut Run, cuts: bool) -> Outcome {
    let region = run.desk(|desk| desk.selection())?;
    if cuts {
        let area = Area::of(run, region)?;
        edit::claim(world, run, &area)?;
    }
    take(run, region, move |world, run, prefab, _| {
        let (cells, entities) = (prefab.cells.region().volume(), prefab.entities.len());
        run.desk(|desk| desk.clipboard = Some(Clipboard { prefab, orientation: Orientation::NONE }));
        if cuts {
            clear(world, run, region);
        }
        run.then(move |world, run| {
            let verb = if cuts { "Cut" } else { "Copied" };
            run.who.confirm(format!("{verb} {cells} blocks and {entities} entities."));
            show_clipboard(world, run)
        });
        Ok(())
    })
}

pub(crate) fn show_clipboard(world: &World, run: &mut Run) -> Outcome {
    let clipboard = run.desk(|desk| desk.clipboard().cloned())?;
    show(world, run, clipboard, Shown::Clipboard);
    Ok(())
}

/// Turns or mirrors the clipboard further, or with `None` back to how it was copied.
pub(crate) fn turn(world: &World, run: &mut Run, by: Option<Orientation>) -> Outcome {
    let turn = |clipboard: &mut Clipboard| {
        clipboard.orientation = by.map_or(Orientation::NONE, |by| clipboard.orientation.then(by));
    };
    run.desk(|desk| desk.clipboard().map(turn))?;
    show_clipboard(world, run)
}

/// A turn about the axis x, y or z, which are 0, 1 and 2.
pub(crate) fn quarter_turns(axis: usize, degrees: i32) -> Result<Orientation, Note> {
    if degrees % 90 != 0 {
        return Err(format!("An angle must be a multiple of 90, and {degrees} is not.").into());
    }
    let [pitch, yaw, roll] = [0, 1, 2].map(|other| if other == axis { (degrees / 90).rem_euclid(4) as u8 } else { 0 });
    Ok(hylith_voxel::Rotation::new(yaw, pitch, roll).into())
}

impl Clipboard {
    pub(crate) fn placed(self, world: &World, at: IVec3, with_air: bool) -> Placement {
        let content = world.resource::<Chunks>().content();
        let placement = Placement::new(self.prefab, at.into(), self.orientation, &content);
        if with_air { placement } else { placement.without_air() }
    }
}

pub(crate) fn paste(world: &mut World, run: &mut Run, at: IVec3, with_air: bool) -> Outcome {
    let placement = run.desk(|desk| desk.clipboard().cloned())?.placed(world, at, with_air);
    paste_all(world, run, vec![placement])?;
    run.then(|_, run| {
        run.who.tell(Note::keyed("pastedBlocks", format!("Pasted {} blocks.", run.changed)).with_count(run.changed));
        Ok(())
    });
    Ok(())
}

/// Claims the land of some placements, and writes them as copies.
pub(crate) fn paste_all(world: &mut World, run: &mut Run, placements: Vec<Placement>) -> Outcome {
    let area = Area::of_all(run, placements.iter().map(Placement::region))?;
    let sum = |count: fn(&Placement) -> usize| placements.iter().map(count).sum::<usize>();
    if sum(Placement::entity_count).max(sum(Placement::block_entity_count)) > Prefab::MAX_ENTITIES {
        return Err(format!("That makes more than {} entities or block entities.", Prefab::MAX_ENTITIES).into());
    }
    edit::claim(world, run, &area)?;
    placements.into_iter().for_each(|placement| put(run, placement, true));
    Ok(())
}

/// Lays copies of a box side by side, from the box on.
pub(crate) fn stack(run: &mut Run, region: Region, direction: IVec3, copies: i32) -> Outcome {
    if !(1..=MOST_COPIES).contains(&copies) {
        return Err(format!("A stack has from 1 to {MOST_COPIES} copies.").into());
    }
    let step = edit::possible(region)?.size() * direction;
    let offsets = move || (1..=copies).map(move |copy| step.saturating_mul(IVec3::splat(copy)));
    Area::of_all(run, offsets().map(|offset| region.offset(offset)))?;
    take(run, region, move |world, run, prefab, origin| {
        let copy = Clipboard { prefab, orientation: Orientation::NONE };
        let placements = offsets().map(|offset| copy.clone().placed(world, origin + offset, true)).collect();
        paste_all(world, run, placements)
    })
}

/// How a box is taken somewhere else.
#[derive(Clone, Copy)]
pub(crate) struct Shift {
    pub(crate) orientation: Orientation,
    /// The cell at `pos` goes to `orientation.turn(pos) + offset`.
    pub(crate) offset: IVec3,
    pub(crate) cuts: bool,
    pub(crate) with_air: bool,
    pub(crate) selects: bool,
}

impl Shift {
    pub(crate) fn of(self, pos: IVec3) -> IVec3 {
        self.orientation.turn(pos).saturating_add(self.offset)
    }

    pub(crate) fn select(self, run: &Run, region: Region) -> Outcome {
        if self.selects {
            select(run, region)?;
            show_selection(run, region);
        }
        Ok(())
    }
}

pub(crate) fn shift(world: &mut World, run: &mut Run, region: Region, how: Shift) -> Outcome {
    let region = edit::possible(region)?;
    let there = move |region: Region| Region::new(how.of(region.min()), how.of(region.max()));
    if how.cuts && region.within_height().map(there).is_some_and(|goal| goal.within_height() != Some(goal)) {
        return Err("That would move blocks out of the world, which reaches from y 0 to 319.".into());
    }
    let area = Area::of_all(run, [there(region)].into_iter().chain(how.cuts.then_some(region)))?;
    edit::claim(world, run, &area)?;
    take(run, region, move |world, run, prefab, origin| {
        if how.cuts {
            run.change.is_move = true;
            clear(world, run, region);
        }
        let placement = Clipboard { prefab, orientation: how.orientation }.placed(world, how.of(origin), how.with_air);
        put(run, placement, !how.cuts);
        run.then(move |_, run| how.select(run, there(region)));
        Ok(())
    })
}

/// Empties a box that is claimed and was just read.
fn clear(world: &World, run: &mut Run, region: Region) {
    let entities = region.within_height().map(|region| edit::entities_in(world, region));
    run.each(entities.unwrap_or_default(), |world, run, entity| {
        edit::remove_entity(world, run, entity);
        Ok(())
    });
    edit::fill_claimed(run, region, Cell::AIR);
}

/// Writes a placement whose land is claimed. Its entities are new ones if it `is_copy`.
fn put(run: &mut Run, placement: Placement, is_copy: bool) {
    let cells = Arc::new(placement);
    let placement = cells.clone();
    edit::write(run, placement.region().sections().collect(), move |run, at| {
        run.spent += LOOKUP;
        let mut piece = Piece::new(at, cells.patch(at));
        piece.block_entities = cells.block_entities(at);
        piece
    });
    run.each(Vec::from_iter(0..placement.entity_count()), move |world, run, index| {
        if let Some((at, holder)) = placement.entity(index, is_copy.then(Uuid::new_v4)) {
            edit::add_entity(world, run, at, holder)?;
        }
        Ok(())
    });
}
