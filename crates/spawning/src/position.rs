//! Whether a role fits in a span.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_npc::NpcAssets;
use hylith_npc_assets::{MotionController, MovementMode, Role};
use hylith_physics::{Avoid, BoundingBox};
use hylith_voxel::{BlockPos, HEIGHT};
use hylith_world::Chunks;

use crate::span::{BlockStack, Span, headroom};
use crate::view::SpawnView;

/// The outcome of the position test.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum SpawnTestResult {
    /// The NPC fits, with its feet here.
    Ok(DVec3),
    /// The role is missing, broken or a template.
    NotSpawnable,
    /// The role has no way to move that Hylith knows.
    NoMotionControllers,
    /// None of its ways to move serves the mode.
    NoMotionControllerMatch,
    /// There is no span, or it is the wrong kind: too shallow for a fish, too low for a bird, or not loaded.
    NoPosition,
    /// Its box overlaps something solid or harmful, or for a flyer a fluid.
    InvalidPosition,
    /// It could not breathe.
    NotBreathable,
    /// A player or another NPC is in the way.
    IntersectsEntity,
}

/// A place that has passed the test.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spot {
    pub(crate) position: DVec3,
    pub(crate) controller: MotionController,
    pub(crate) scale: f64,
}

/// Tests a role, at its largest, in the span that is nearest to `pos`. With no `mode`, one of its controllers must pass.
pub fn test_position(world: &World, role: &str, pos: BlockPos, mode: Option<MovementMode>) -> SpawnTestResult {
    let Ok(role) = world.resource::<NpcAssets>().roles.get(role) else { return SpawnTestResult::NotSpawnable };
    let content = world.resource::<Chunks>().content();
    let (view, scaled_role) = (SpawnView::new(world, &content), ScaledRole { role, scale: role.scale[1] });
    let stack = view.stack(pos.x, pos.z);
    let Some((stack, span)) = stack.and_then(|stack| Some((stack, stack.nearest_span(pos.y, scaled_role.headroom())?)))
    else {
        return SpawnTestResult::NoPosition;
    };
    scaled_role
        .test(&view, &stack, &span, mode)
        .map_or_else(|failure| failure, |spot| SpawnTestResult::Ok(spot.position))
}

/// A role at one size.
#[derive(Clone, Copy)]
pub(crate) struct ScaledRole<'a> {
    pub(crate) role: &'a Role,
    pub(crate) scale: f64,
}

impl<'a> SpawnView<'a> {
    pub(crate) fn stack(&self, x: i32, z: i32) -> Option<BlockStack<'a>> {
        Some(BlockStack {
            column: self.land.column(BlockPos::new(x, 0, z).chunk())?,
            content: self.land.content(),
            x,
            z,
        })
    }
}

pub(crate) fn supports_mode(controller: &MotionController, mode: MovementMode) -> bool {
    match mode {
        MovementMode::Dive => matches!(controller, MotionController::Dive(_)),
        MovementMode::Fly => matches!(controller, MotionController::Fly(_)),
        _ => matches!(controller, MotionController::Walk(_)),
    }
}

impl ScaledRole<'_> {
    pub(crate) fn bounds(&self) -> (DVec3, DVec3) {
        (self.role.hitbox.min * self.scale, self.role.hitbox.max * self.scale)
    }

    pub(crate) fn headroom(&self) -> i32 {
        let (min, max) = self.bounds();
        headroom(max.y - min.y)
    }

    /// The first controller that serves `mode` and passes wins. If none does, the first one's failure is given.
    pub(crate) fn test(
        &self,
        view: &SpawnView<'_>,
        stack: &BlockStack<'_>,
        span: &Span,
        mode: Option<MovementMode>,
    ) -> Result<Spot, SpawnTestResult> {
        let mut failure = None;
        for controller in
            self.role.controllers.iter().filter(|controller| mode.is_none_or(|mode| supports_mode(controller, mode)))
        {
            match self.test_controller(view, stack, span, controller, mode) {
                Ok(position) => return Ok(Spot { position, controller: *controller, scale: self.scale }),
                Err(why) => failure = failure.or(Some(why)),
            }
        }
        Err(failure.unwrap_or(if self.role.controllers.is_empty() {
            SpawnTestResult::NoMotionControllers
        } else {
            SpawnTestResult::NoMotionControllerMatch
        }))
    }

    fn test_controller(
        &self,
        view: &SpawnView<'_>,
        stack: &BlockStack<'_>,
        span: &Span,
        controller: &MotionController,
        mode: Option<MovementMode>,
    ) -> Result<DVec3, SpawnTestResult> {
        let (min, max) = self.bounds();
        let bottom = self.bottom_height(stack, span, controller, mode).ok_or(SpawnTestResult::NoPosition)?;
        let position = stack.at(0).center().with_y(bottom - min.y);
        let avoid = if matches!(controller, MotionController::Fly(_)) { Avoid::HarmAndFluid } else { Avoid::Harm };
        if !view.land.is_free(BoundingBox { min, max }.at(position), avoid) {
            return Err(SpawnTestResult::InvalidPosition);
        }
        if !(if self.is_under_water(span, position.y) { self.role.breathes_water } else { self.role.breathes_air }) {
            return Err(SpawnTestResult::NotBreathable);
        }
        if view.is_occupied(position + min, position + max) {
            return Err(SpawnTestResult::IntersectsEntity);
        }
        Ok(position)
    }

    fn is_under_water(&self, span: &Span, feet: f64) -> bool {
        span.water.is_some_and(|water| f64::from(water + 1) - feet >= self.role.eye_height * self.scale)
    }

    /// The height of the bottom of the box.
    fn bottom_height(
        &self,
        stack: &BlockStack<'_>,
        span: &Span,
        controller: &MotionController,
        mode: Option<MovementMode>,
    ) -> Option<f64> {
        let (min, max) = self.bounds();
        let within = |y: i32| ((span.bottom..=span.top).contains(&y) && y < HEIGHT).then_some(f64::from(y));
        match controller {
            MotionController::Walk(_) => {
                let (pos, content) = (stack.at(span.ground), stack.content);
                let block = stack.column.block(pos);
                let bounds = content.block(block.id).bounds;
                let top = f64::from(block.filler.origin(pos).y) + block.rotation.turn_box(bounds.min, bounds.max).1.y;
                let suits = match (mode, span.water) {
                    (Some(MovementMode::Walk) | None, None) => !stack.is_wet(span.ground),
                    (None, Some(_)) => true,
                    (Some(MovementMode::Wade), Some(_)) => !self.is_under_water(span, top - min.y),
                    (Some(MovementMode::UnderwaterWalk), Some(_)) => self.is_under_water(span, top - min.y),
                    _ => false,
                };
                suits.then_some(top)
            }
            MotionController::Dive(dive) => {
                let (eye, water) = (self.role.eye_height * self.scale, span.water?);
                let reach = if dive.swim_depth < 0.0 { eye - min.y } else { max.y - eye };
                let depth = (eye + dive.swim_depth * reach - min.y).ceil() as i32;
                if water - span.ground > depth { within(water - depth) } else { None }
            }
            _ => within(span.air? + 2),
        }
    }
}
