//! Where a body of some size and kind can go in one short step. Moving and path finding share these rules.

use glam::DVec3;
use hylith_npc_assets::{MotionController, Role, Walk};
use hylith_voxel::{BlockPos, HEIGHT};

use crate::land::TOUCH;
use crate::{Avoid, Land};

/// How near the ground counts as standing on it.
const CONTACT: f64 = 0.001;

/// An NPC's size and way of moving.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Build {
    pub(crate) controller: MotionController,
    pub(crate) min: DVec3,
    pub(crate) max: DVec3,
    pub(crate) eye_height: f64,
    breathes_water: bool,
}

impl Build {
    pub(crate) fn new(role: &Role, scale: f64, controller: MotionController) -> Self {
        let (min, max) = (role.hitbox.min * scale, role.hitbox.max * scale);
        Self { controller, min, max, eye_height: role.eye_height * scale, breathes_water: role.breathes_water }
    }

    /// Where the body comes to rest if it steps to `to`, at most a block away, or `None` if it cannot or will not.
    /// A walker ignores the height of `to`, which must be its own.
    pub(crate) fn step(&self, land: &Land<'_>, to: DVec3) -> Option<DVec3> {
        match &self.controller {
            MotionController::Walk(walk) => self.walk(land, walk, to),
            MotionController::Dive(_) => {
                (self.is_submerged(land, to) && land.is_free(to + self.min, to + self.max, Avoid::Harm)).then_some(to)
            }
            _ => ((0.0..f64::from(HEIGHT)).contains(&to.y)
                && land.is_free(to + self.min, to + self.max, Avoid::HarmAndFluid))
            .then_some(to),
        }
    }

    /// The cells of the box's corners and of the eyes. Among whole cubes, a step depends on nothing else.
    pub(crate) fn cells(&self, at: DVec3) -> [BlockPos; 3] {
        [self.min + TOUCH, self.max - TOUCH, DVec3::Y * self.eye_height].map(|offset| BlockPos::containing(at + offset))
    }

    pub(crate) fn is_submerged(&self, land: &Land<'_>, at: DVec3) -> bool {
        land.is_wet(at + DVec3::Y * self.eye_height)
    }

    /// Whether it must get its head above water.
    pub(crate) fn is_drowning(&self, land: &Land<'_>, at: DVec3) -> bool {
        !self.breathes_water && self.is_submerged(land, at)
    }

    /// The height at which the body would stand on the ground that is at most `depth` below it.
    pub(crate) fn ground(&self, land: &Land<'_>, at: DVec3, depth: f64) -> Option<f64> {
        let (min, max) = (at + self.min, at + self.max);
        let top = land.obstacle(min - DVec3::Y * (depth + CONTACT), max.with_y(min.y + CONTACT))?;
        Some(if top.is_finite() { (top - self.min.y).min(at.y) } else { at.y })
    }

    /// The place on top of what the body overlaps at `at`, if that is at most `height` up and has room.
    pub(crate) fn climb(&self, land: &Land<'_>, at: DVec3, height: f64) -> Option<DVec3> {
        let Some(top) = land.obstacle(at + self.min, at + self.max) else { return Some(at) };
        let up = at.with_y(top - self.min.y);
        (up.y - at.y <= height && land.obstacle(up + self.min, up + self.max).is_none()).then_some(up)
    }

    fn walk(&self, land: &Land<'_>, walk: &Walk, to: DVec3) -> Option<DVec3> {
        let over = self.climb(land, to, walk.climb_height)?;
        let height = self.ground(land, over, 0.0).or_else(|| self.ground(land, over, walk.drop_height))?;
        let landing = over.with_y(height);
        let is_safe = land.harm(landing + self.min, over + self.max) <= 0 && !self.is_drowning(land, landing);
        is_safe.then_some(landing)
    }
}
