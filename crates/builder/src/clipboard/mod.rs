//! The selection and the clipboard, and the edits that copy from one place to another.

mod preview;

use std::sync::Arc;

use bevy_ecs::prelude::*;
use glam::IVec3;
use hylith_storage::Prefab;
use hylith_voxel::{Cell, Orientation, Region};
use hylith_world::Chunks;
use hylith_worldgen::Placement;
pub(crate) use preview::{PreviewKind, show, show_selection};
use uuid::Uuid;

use crate::edit::{self, Area, SectionEdit};
use crate::queue::{Outcome, Request};
use crate::requester::Message;
use crate::session::Clipboard;

/// The most copies in a stack.
pub(crate) const MAX_COPIES: i32 = 256;
/// The work of looking up one section's share of a prefab.
const LOOKUP_COST: usize = 2000;

pub(crate) fn select(request: &Request, region: Region) -> Outcome {
    let region = edit::check_within_world(region)?;
    request.session(|session| session.corners = [Some(region.min()), Some(region.max())]);
    Ok(())
}

pub(crate) fn set_corner(request: &Request, corner: usize, pos: IVec3) -> Outcome {
    let region = request.session(|session| {
        session.corners[corner] = Some(pos);
        session.selection()
    })?;
    show_selection(request, region);
    request.requester.confirm(format!(
        "Corner {} is at {} {} {}: {} blocks.",
        corner + 1,
        pos.x,
        pos.y,
        pos.z,
        region.volume()
    ));
    Ok(())
}

/// Reads a box, anchored at the middle of its floor, and calls `then` with the copy and the anchor's place.
pub(crate) fn take(
    request: &mut Request,
    region: Region,
    then: impl FnOnce(&mut World, &mut Request, Arc<Prefab>, IVec3) -> Outcome + Send + Sync + 'static,
) -> Outcome {
    let (min, max) = (edit::check_within_world(region)?.min(), region.max());
    let origin = (min + (max - min) / 2).with_y(min.y);
    edit::read(request, region, origin)?;
    request.then(move |world, request| match request.copied.take() {
        Some(prefab) => then(world, request, prefab.into(), origin),
        None => Ok(()),
    });
    Ok(())
}

/// Copies the selection to the clipboard, and with `cuts` empties it.
pub(crate) fn copy(world: &mut World, request: &mut Request, cuts: bool) -> Outcome {
    let region = request.session(|session| session.selection())?;
    if cuts {
        let area = Area::of(request, region)?;
        edit::claim(world, request, &area)?;
    }
    take(request, region, move |_, request, prefab, _| {
        let (cells, entities) = (prefab.cells.region().volume(), prefab.entities.len());
        request.session(|session| session.clipboard = Some(Clipboard { prefab, orientation: Orientation::NONE }));
        if cuts {
            clear(request, region);
        }
        request.then(move |world, request| {
            let verb = if cuts { "Cut" } else { "Copied" };
            request.requester.confirm(format!("{verb} {cells} blocks and {entities} entities."));
            show_clipboard(world, request)
        });
        Ok(())
    })
}

pub(crate) fn show_clipboard(world: &World, request: &mut Request) -> Outcome {
    let clipboard = request.session(|session| session.clipboard().cloned())?;
    show(world, request, clipboard, PreviewKind::Clipboard);
    Ok(())
}

/// Turns or mirrors the clipboard further, or with `None` back to how it was copied.
pub(crate) fn turn(world: &World, request: &mut Request, by: Option<Orientation>) -> Outcome {
    let turn = |clipboard: &mut Clipboard| {
        clipboard.orientation = by.map_or(Orientation::NONE, |by| clipboard.orientation.then(by));
    };
    request.session(|session| session.clipboard().map(turn))?;
    show_clipboard(world, request)
}

/// A turn about the axis x, y or z, which are 0, 1 and 2.
pub(crate) fn quarter_turns(axis: usize, degrees: i32) -> Result<Orientation, Message> {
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

pub(crate) fn paste(world: &mut World, request: &mut Request, at: IVec3, with_air: bool) -> Outcome {
    let placement = request.session(|session| session.clipboard().cloned())?.placed(world, at, with_air);
    paste_all(world, request, vec![placement])?;
    request.then(|_, request| {
        request.requester.tell(
            Message::keyed("pastedBlocks", format!("Pasted {} blocks.", request.changed)).with_count(request.changed),
        );
        Ok(())
    });
    Ok(())
}

/// Claims the land of some placements, and writes them as copies.
pub(crate) fn paste_all(world: &mut World, request: &mut Request, placements: Vec<Placement>) -> Outcome {
    let area = Area::of_all(request, placements.iter().map(Placement::region))?;
    let sum = |count: fn(&Placement) -> usize| placements.iter().map(count).sum::<usize>();
    if sum(Placement::entity_count).max(sum(Placement::block_entity_count)) > Prefab::MAX_ENTITIES {
        return Err(format!("That makes more than {} entities or block entities.", Prefab::MAX_ENTITIES).into());
    }
    edit::claim(world, request, &area)?;
    for placement in placements {
        put(request, placement, true);
    }
    Ok(())
}

/// Lays copies of a box side by side, from the box on.
pub(crate) fn stack(request: &mut Request, region: Region, direction: IVec3, copies: i32) -> Outcome {
    if !(1..=MAX_COPIES).contains(&copies) {
        return Err(format!("A stack has from 1 to {MAX_COPIES} copies.").into());
    }
    let step = edit::check_within_world(region)?.size() * direction;
    let offsets = move || (1..=copies).map(move |copy| step.saturating_mul(IVec3::splat(copy)));
    Area::of_all(request, offsets().map(|offset| region.offset(offset)))?;
    take(request, region, move |world, request, prefab, origin| {
        let copy = Clipboard { prefab, orientation: Orientation::NONE };
        let placements = offsets().map(|offset| copy.clone().placed(world, origin + offset, true)).collect();
        paste_all(world, request, placements)
    })
}

/// How a box is taken somewhere else.
#[derive(Clone, Copy)]
pub(crate) struct Shift {
    pub(crate) orientation: Orientation,
    /// The cell at `pos` goes to `orientation.turn(pos) + offset`.
    pub(crate) offset: IVec3,
    /// Whether the old place is emptied.
    pub(crate) cuts: bool,
    /// Whether air overwrites what is at the new place.
    pub(crate) with_air: bool,
    /// Whether the selection moves along.
    pub(crate) selects: bool,
}

impl Shift {
    pub(crate) fn of(self, pos: IVec3) -> IVec3 {
        self.orientation.turn(pos).saturating_add(self.offset)
    }

    pub(crate) fn select(self, request: &Request, region: Region) -> Outcome {
        if self.selects {
            select(request, region)?;
            show_selection(request, region);
        }
        Ok(())
    }
}

pub(crate) fn shift(world: &mut World, request: &mut Request, region: Region, how: Shift) -> Outcome {
    let region = edit::check_within_world(region)?;
    let there = move |region: Region| Region::new(how.of(region.min()), how.of(region.max()));
    if how.cuts && region.within_height().map(there).is_some_and(|goal| goal.within_height() != Some(goal)) {
        return Err("That would move blocks out of the world, which reaches from y 0 to 319.".into());
    }
    let area = Area::of_all(request, [there(region)].into_iter().chain(how.cuts.then_some(region)))?;
    edit::claim(world, request, &area)?;
    take(request, region, move |world, request, prefab, origin| {
        if how.cuts {
            request.change.is_move = true;
            clear(request, region);
        }
        let placement = Clipboard { prefab, orientation: how.orientation }.placed(world, how.of(origin), how.with_air);
        put(request, placement, !how.cuts);
        request.then(move |_, request| how.select(request, there(region)));
        Ok(())
    })
}

/// Empties a box that is claimed and was just read. An entity that has come in since is not in the copy, so it stays.
fn clear(request: &mut Request, region: Region) {
    let entities = std::mem::take(&mut request.copied_entities);
    request.each(entities, |world, request, entity| {
        edit::remove_entity(world, request, entity);
        Ok(())
    });
    edit::fill_claimed(request, region, Cell::AIR);
}

/// Writes a placement whose land is claimed. Its entities are new ones if it `is_copy`.
fn put(request: &mut Request, placement: Placement, is_copy: bool) {
    let cells = Arc::new(placement);
    let placement = cells.clone();
    edit::write(request, placement.region().sections().collect(), move |request, at| {
        request.spent += LOOKUP_COST;
        let mut piece = SectionEdit::new(at, cells.patch(at));
        piece.block_entities = cells.block_entities(at);
        piece
    });
    request.each(Vec::from_iter(0..placement.entity_count()), move |world, request, index| {
        if let Some((at, holder)) = placement.entity(index, is_copy.then(Uuid::new_v4)) {
            edit::add_entity(world, request, at, holder)?;
        }
        Ok(())
    });
}
