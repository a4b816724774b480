//! Where a body of some size and kind can go in one short step. Moving and path finding share these rules.

use glam::DVec3;
use hylith_npc_assets::{MotionController, Role, Walk};
use hylith_physics::{Avoid, BlockView, BoundingBox, TOUCH};
use hylith_voxel::{BlockPos, HEIGHT};

/// An NPC's size and way of moving.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MoveProfile {
    pub(crate) controller: MotionController,
    /// Measured from the feet.
    pub(crate) bounds: BoundingBox,
    eye_height: f64,
    breathes_water: bool,
}

/// The box of a role at a scale, measured from the feet.
pub(crate) fn bounds_of(role: &Role, scale: f64) -> BoundingBox {
    BoundingBox { min: role.hitbox.min * scale, max: role.hitbox.max * scale }
}

impl MoveProfile {
    pub(crate) fn new(role: &Role, scale: f64, controller: MotionController) -> Self {
        let (bounds, eye_height) = (bounds_of(role, scale), role.eye_height * scale);
        Self { controller, bounds, eye_height, breathes_water: role.breathes_water }
    }

    /// Where the body comes to rest if it steps to `to`, at most a block away, or `None` if it cannot or will not.
    /// For a walker, `to` must be at its present height.
    pub(crate) fn step(&self, blocks: &BlockView<'_>, to: DVec3) -> Option<DVec3> {
        let is_possible = match &self.controller {
            MotionController::Walk(walk) => return self.walk(blocks, walk, to),
            MotionController::Dive(_) => {
                self.is_submerged(blocks, to) && blocks.is_free(self.bounds.at(to), Avoid::Harm)
            }
            _ => (0.0..f64::from(HEIGHT)).contains(&to.y) && blocks.is_free(self.bounds.at(to), Avoid::HarmAndFluid),
        };
        is_possible.then_some(to)
    }

    /// The cells of the box's corners and of the eyes. Among whole cubes, a step depends on nothing else.
    pub(crate) fn cells(&self, feet: DVec3) -> [BlockPos; 3] {
        let BoundingBox { min, max } = self.bounds.shrunk(TOUCH);
        [min, max, DVec3::Y * self.eye_height].map(|offset| BlockPos::containing(feet + offset))
    }

    pub(crate) fn is_submerged(&self, blocks: &BlockView<'_>, feet: DVec3) -> bool {
        blocks.is_wet(feet + DVec3::Y * self.eye_height)
    }

    /// Whether it must get its head above water.
    pub(crate) fn is_drowning(&self, blocks: &BlockView<'_>, feet: DVec3) -> bool {
        !self.breathes_water && self.is_submerged(blocks, feet)
    }

    /// The place on top of what the body overlaps, if that is at most `height` up and has room.
    pub(crate) fn climb(&self, blocks: &BlockView<'_>, feet: DVec3, height: f64) -> Option<DVec3> {
        let Some(top) = blocks.obstacle(self.bounds.at(feet)) else { return Some(feet) };
        let on_top = feet.with_y(top - self.bounds.min.y);
        (on_top.y - feet.y <= height && blocks.obstacle(self.bounds.at(on_top)).is_none()).then_some(on_top)
    }

    fn walk(&self, blocks: &BlockView<'_>, walk: &Walk, to: DVec3) -> Option<DVec3> {
        let over = self.climb(blocks, to, walk.climb_height)?;
        // Level ground is the usual case, and much quicker to find.
        let height =
            blocks.ground(self.bounds, over, 0.0).or_else(|| blocks.ground(self.bounds, over, walk.drop_height))?;
        let landing = over.with_y(height);
        let way_down = BoundingBox { min: landing + self.bounds.min, max: over + self.bounds.max };
        let is_safe = blocks.harm(way_down) <= 0 && !self.is_drowning(blocks, landing);
        is_safe.then_some(landing)
    }
}
