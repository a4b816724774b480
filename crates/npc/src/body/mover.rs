//! Where a body of some size and kind can go. Moving, probing and path finding all use these rules, so a move that a
//! probe has allowed is one that the body can make.

use glam::DVec3;
use hylith_npc_assets::tree::Relaxations;
use hylith_npc_assets::{BlockSet, MotionController, Walk};
use hylith_physics::{Avoid, BlockView, BoundingBox, MAX_STEP, TOUCH};
use hylith_voxel::{BlockPos, HEIGHT};

use crate::geometry::level;

/// How deep an air breather wades unless it is allowed to go in up to its eyes.
const SHALLOW_DEPTH: f64 = 0.25;
/// How much further a walker drops with the relaxation `Drop`.
const EXTRA_DROP: f64 = 3.0;
/// The longest probe, in blocks. A longer way counts as clear if this much of it is.
const MAX_PROBE_LENGTH: f64 = 48.0;

/// An NPC's size and way of moving.
#[derive(Clone, Copy)]
pub(crate) struct Mover<'a> {
    pub(crate) controller: &'a MotionController,
    /// Measured from the feet.
    pub(crate) bounds: BoundingBox,
    pub(crate) eye_height: f64,
    pub(crate) breathes_air: bool,
    pub(crate) breathes_water: bool,
    pub(crate) fences: Option<&'a BlockSet>,
    pub(crate) relaxations: Relaxations,
    /// A walker takes no drop that it could not climb back up.
    pub(crate) avoids_pits: bool,
}

/// The cells of a box's corners and of the eyes, where a step has shown them to be clear and level. Among whole cubes a
/// step depends on nothing else, so no block is looked at again until the body leaves them.
pub(crate) type ClearCells = Option<[BlockPos; 3]>;

/// How far a straight move gets.
pub(crate) struct Probe {
    pub(crate) end: DVec3,
    pub(crate) is_clear: bool,
}

impl Mover<'_> {
    pub(crate) fn walks(&self) -> bool {
        matches!(self.controller, MotionController::Walk(_))
    }

    /// The part of an offset that it can move along: a walker does not choose its height.
    pub(crate) fn project(&self, way: DVec3) -> DVec3 {
        if self.walks() { level(way) } else { way }
    }

    pub(crate) fn is_submerged(&self, blocks: &BlockView<'_>, feet: DVec3) -> bool {
        blocks.is_wet(feet + DVec3::Y * self.eye_height)
    }

    pub(crate) fn can_breathe(&self, blocks: &BlockView<'_>, feet: DVec3) -> bool {
        if self.is_submerged(blocks, feet) { self.breathes_water } else { self.breathes_air }
    }

    /// The same body under some relaxations. One that is already in harm or in water may go on through that, or it
    /// could never get out.
    pub(crate) fn starting_at(mut self, blocks: &BlockView<'_>, feet: DVec3, relaxations: Relaxations) -> Self {
        self.relaxations = Relaxations {
            wade: relaxations.wade || blocks.is_wet(feet + DVec3::Y * SHALLOW_DEPTH),
            damage: relaxations.damage || blocks.harm(self.bounds.at(feet)) > 0,
            breathe: relaxations.breathe || !self.can_breathe(blocks, feet),
            ..relaxations
        };
        self
    }

    /// Tries a straight move, climbing and dropping as the body would.
    pub(crate) fn probe(&self, blocks: &BlockView<'_>, from: DVec3, way: DVec3) -> Probe {
        let way = self.project(way).clamp_length_max(MAX_PROBE_LENGTH);
        let (steps, mut end, mut clear) = ((way.length() / MAX_STEP).ceil(), from, None);
        for _ in 0..steps as usize {
            match self.step(blocks, end, end + way / steps, &mut clear) {
                Some(next) => end = next,
                None => return Probe { end, is_clear: false },
            }
        }
        Probe { end, is_clear: true }
    }

    /// Where the body comes to rest if it steps to `to`, at most [`MAX_STEP`] away, or `None` if it cannot or will not.
    /// For a walker, `to` must be at its present height.
    pub(crate) fn step(&self, blocks: &BlockView<'_>, from: DVec3, to: DVec3, clear: &mut ClearCells) -> Option<DVec3> {
        let BoundingBox { min, max } = self.bounds.shrunk(TOUCH);
        let cells = [min, max, DVec3::Y * self.eye_height].map(|offset| BlockPos::containing(to + offset));
        if *clear == Some(cells) {
            return Some(to);
        }
        blocks.take_has_met_partial_block();
        let next = match self.controller {
            MotionController::Walk(walk) => self.walk(blocks, walk, from, to)?,
            _ => self.fits(blocks, to).then_some(to)?,
        };
        *clear = (next == to && !blocks.take_has_met_partial_block()).then_some(cells);
        Some(next)
    }

    /// Whether a flyer or a diver may be at a place.
    fn fits(&self, blocks: &BlockView<'_>, feet: DVec3) -> bool {
        let (bounds, is_diver) = (self.bounds.at(feet), matches!(self.controller, MotionController::Dive(_)));
        if is_diver && !self.is_submerged(blocks, feet) || !(0.0..f64::from(HEIGHT)).contains(&feet.y) {
            return false;
        }
        if self.relaxations.damage {
            return blocks.obstacle(bounds).is_none();
        }
        blocks.is_free(bounds, if is_diver || self.relaxations.breathe { Avoid::Harm } else { Avoid::HarmAndFluid })
    }

    /// The place on top of what the body overlaps, if that is at most `height` up and has room.
    pub(crate) fn climb(&self, blocks: &BlockView<'_>, feet: DVec3, height: f64) -> Option<DVec3> {
        let Some(top) = blocks.obstacle(self.bounds.at(feet)) else { return Some(feet) };
        let on_top = feet.with_y(top - self.bounds.min.y);
        (on_top.y - feet.y <= height + TOUCH && blocks.obstacle(self.bounds.at(on_top)).is_none()).then_some(on_top)
    }

    /// The nearest place within `height` above or below a point where the body can stay.
    pub(crate) fn footing(&self, blocks: &BlockView<'_>, near: DVec3, height: f64) -> Option<DVec3> {
        (0..=height as u32).find_map(|rise| {
            let above = near + DVec3::Y * f64::from(rise);
            if !self.walks() {
                return self.fits(blocks, above).then_some(above);
            }
            if blocks.obstacle(self.bounds.at(above)).is_some() {
                return None;
            }
            let feet = above.with_y(blocks.ground(self.bounds, above, height + f64::from(rise))?);
            (blocks.harm(self.bounds.at(feet)) <= 0 && self.can_breathe(blocks, feet)).then_some(feet)
        })
    }

    fn walk(&self, blocks: &BlockView<'_>, walk: &Walk, from: DVec3, to: DVec3) -> Option<DVec3> {
        let over = self.climb(blocks, to, walk.climb_height)?;
        if over.y > to.y && !self.may_rise(blocks, from.with_y(over.y), to) {
            return None;
        }
        let drop_height = if self.avoids_pits {
            walk.drop_height.min(walk.climb_height.max(1.0))
        } else {
            walk.drop_height + if self.relaxations.drop { EXTRA_DROP } else { 0.0 }
        };
        // Level ground is the usual case, and much quicker to find.
        let height = blocks.ground(self.bounds, over, 0.0).or_else(|| blocks.ground(self.bounds, over, drop_height))?;
        let landing = over.with_y(height);
        let way_down = BoundingBox { min: landing + self.bounds.min, max: over + self.bounds.max };
        let is_harmless = self.relaxations.damage || blocks.harm(way_down) <= 0;
        (is_harmless && self.accepts_water_at(blocks, landing)).then_some(landing)
    }

    /// Whether it has the headroom to rise to `raised`, and what it would climb at `wall` is no fence.
    fn may_rise(&self, blocks: &BlockView<'_>, raised: DVec3, wall: DVec3) -> bool {
        let is_fence = |pos: BlockPos| {
            let (Some(fences), Some(column)) = (self.fences, blocks.column(pos.chunk())) else { return false };
            fences.contains(column.block_id(pos))
        };
        blocks.obstacle(self.bounds.at(raised)).is_none()
            && (self.relaxations.fence || !blocks.solid_cells(self.bounds.at(wall)).any(is_fence))
    }

    fn accepts_water_at(&self, blocks: &BlockView<'_>, feet: DVec3) -> bool {
        if self.relaxations.breathe {
            true
        } else if self.breathes_water || self.relaxations.wade {
            self.can_breathe(blocks, feet)
        } else {
            !blocks.is_wet(feet + DVec3::Y * SHALLOW_DEPTH)
        }
    }
}
