//! NPCs' bodies. The mind says where to go and where to look, and the body does that as far as its motion controller,
//! gravity and the blocks let it.

mod advance;
mod head;
mod mover;
mod travel;

use std::sync::Arc;

pub(crate) use advance::{advance, on_pushed};
use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_npc_assets::tree::{Range, Relaxations};
use hylith_npc_assets::{ControllerKind, MotionController, Role};
use hylith_physics::{BoundingBox, Knockback};
use hylith_world::{TICK, Transform};
pub(crate) use mover::Mover;

use crate::memory::ROUNDING;

/// What moves an NPC. One whose role is missing has none, and stays as it was stored.
#[derive(Component, Debug)]
#[require(Knockback)]
pub struct Body {
    role: Arc<Role>,
    pub(crate) state: BodyState,
    /// What the mind wants of its next move. With none it has not thought, and a flyer hovers.
    pub(crate) steering: Option<Steering>,
    pub(crate) gaze: Option<Gaze>,
    /// Where a plugin has sent it. This overrides the mind.
    goal: Option<Box<(DVec3, Pace)>>,
    is_blocked: bool,
    /// The seconds since it last moved.
    unmoved_seconds: f64,
    /// It does not move until that many have passed, since the mind of a distant NPC steers less often.
    pause: f64,
    /// The pause after each move under the present steering.
    next_pause: f64,
    /// How many more moves it makes under that steering, after the next.
    further_moves: u8,
    /// It is negative while it falls or dives.
    vertical_speed: f64,
    /// Its speed over the last few moves, which decides its gait.
    smoothed_speed: f64,
    /// The top of the step up which it is climbing.
    climb: Option<Box<DVec3>>,
    /// It is dropping down a step, which does not keep it from walking on.
    is_gliding: bool,
    /// The seconds for which it is known to be held up and to have air.
    rest: f64,
    clear: mover::ClearCells,
    breathless_seconds: f64,
    pub(crate) is_crouching: bool,
    /// How far the head turns from the body: in yaw, and in pitch.
    head_ranges: [Range; 2],
}

/// What the mind knows of the body.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BodyState {
    /// A position in the role's `controllers`.
    pub(crate) controller: usize,
    pub(crate) bounds: BoundingBox,
    pub(crate) eye_height: f64,
    pub(crate) speed: f64,
    /// Its last move was cut short by a wall, or by an edge that it refuses.
    pub(crate) is_obstructed: bool,
    /// It stands, flies or swims, and does not fall.
    pub(crate) is_held: bool,
    pub(crate) is_in_fluid: bool,
}

/// Where a body is to go.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Steering {
    /// Its length is the share of the top speed.
    pub(crate) direction: DVec3,
    /// With a yaw, a walker faces that and moves sideways if need be. Without, it turns and walks where it faces.
    pub(crate) yaw: Option<f64>,
    pub(crate) turn_factor: f64,
    /// It goes no further than this, however long the tick is.
    pub(crate) max_distance: f64,
    pub(crate) relaxations: Relaxations,
    /// A probe has allowed exactly this line, so a walker keeps to it while it turns.
    pub(crate) is_on_path: bool,
}

/// Where a head is to look.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gaze {
    pub(crate) yaw: f64,
    pub(crate) pitch: f64,
    pub(crate) turn_factor: f64,
}

/// How fast an NPC goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pace {
    /// At two fifths of its top speed.
    Stroll,
    /// At its top speed.
    Run,
}

impl Steering {
    pub(crate) const STAND: Self = Self {
        direction: DVec3::ZERO,
        yaw: None,
        turn_factor: 1.0,
        max_distance: f64::INFINITY,
        relaxations: Relaxations { wade: false, damage: false, drop: false, breathe: false, fence: false },
        is_on_path: false,
    };

    /// Along a way of any length, at a share of the top speed.
    pub(crate) fn along(way: DVec3, share: f64) -> Self {
        Self { direction: way.normalize_or_zero() * share, ..Self::STAND }
    }

    pub(crate) fn facing(yaw: f64) -> Self {
        Self { yaw: Some(yaw), ..Self::STAND }
    }
}

impl BodyState {
    /// `controller` must be a position in the role's `controllers`.
    pub(crate) fn new(role: &Role, controller: usize, scale: f64) -> Self {
        let (bounds, eye_height) = (bounds_of(role, scale), role.eye_height * scale);
        Self { controller, bounds, eye_height, speed: 0.0, is_obstructed: false, is_held: true, is_in_fluid: false }
    }

    pub(crate) fn mover<'a>(&self, role: &'a Role) -> Mover<'a> {
        let (controller, mut bounds) = (&role.controllers[self.controller], self.bounds);
        if let MotionController::Walk(walk) = controller {
            // It stands on a box that reaches down to the ground.
            bounds.min.y -= walk.hover;
        }
        Mover {
            controller,
            bounds,
            eye_height: self.eye_height,
            breathes_air: role.breathes_air,
            breathes_water: role.breathes_water,
            fences: role.tree().settings.fence_blocks.as_deref(),
            relaxations: Relaxations::default(),
            avoids_pits: false,
        }
    }
}

impl Body {
    pub(crate) fn new(role: Arc<Role>, state: BodyState, head_ranges: [Range; 2]) -> Self {
        Self {
            role,
            state,
            steering: None,
            gaze: None,
            goal: None,
            is_blocked: false,
            unmoved_seconds: 0.0,
            pause: 0.0,
            next_pause: 0.0,
            further_moves: 0,
            vertical_speed: 0.0,
            smoothed_speed: 0.0,
            climb: None,
            is_gliding: false,
            rest: 0.0,
            clear: None,
            breathless_seconds: 0.0,
            is_crouching: false,
            head_ranges,
        }
    }

    /// Takes on the role and the size of `other`, and goes on as it was.
    pub(crate) fn reshape(&mut self, other: Self) {
        let state = BodyState { speed: self.state.speed, ..other.state };
        *self = Self { state, goal: self.goal.take(), is_crouching: self.is_crouching, ..other };
    }

    /// Sets off towards `goal` in a straight line, whatever its mind wants. A walker climbs steps, and stops at cliffs,
    /// deep water and harm.
    pub fn go_to(&mut self, goal: DVec3, pace: Pace) {
        self.stop();
        if Transform::is_possible(goal) {
            self.goal = Some(Box::new((goal, pace)));
        }
    }

    /// Ends a [`go_to`](Self::go_to).
    pub fn stop(&mut self) {
        (self.goal, self.steering, self.is_blocked, self.pause) = (None, None, false, 0.0);
    }

    /// Whether it is on its way somewhere.
    pub fn is_moving(&self) -> bool {
        self.goal.is_some() || self.state.speed > 0.0
    }

    /// Whether it has stopped short of the goal of its last [`go_to`](Self::go_to).
    pub fn is_blocked(&self) -> bool {
        self.is_blocked
    }

    /// The way in which it moves.
    pub fn controller(&self) -> &MotionController {
        &self.role.controllers[self.state.controller]
    }

    /// Changes to the role's controller of a kind, and tells whether it has one.
    pub fn set_controller(&mut self, kind: ControllerKind) -> bool {
        let Some(position) = self.role.controllers.iter().position(|own| own.kind() == kind) else { return false };
        self.state.controller = position;
        self.disturb();
        true
    }

    /// Has it move in this tick as the mind wants, and then every `interval` seconds until the mind's next thought.
    pub(crate) fn steer(
        &mut self,
        steering: Steering,
        gaze: Option<Gaze>,
        seconds_to_next_thought: f64,
        interval: f64,
    ) {
        (self.steering, self.gaze) = (Some(steering), gaze);
        (self.pause, self.next_pause) = (0.0, seconds_to_next_thought.min(interval));
        // Ticks vary in length, so the next thought may come a tick late. A body that moves in every tick gets one more
        // move, or it would visibly stop for that tick.
        let spare = if interval == 0.0 && seconds_to_next_thought > 0.0 { TICK.as_secs_f64() } else { 0.0 };
        self.further_moves = ((seconds_to_next_thought + spare - ROUNDING) / interval.max(TICK.as_secs_f64())) as u8;
    }

    /// Has it look at the blocks round it again, since it was moved or has changed.
    pub(crate) fn disturb(&mut self) {
        (self.rest, self.clear, self.climb, self.pause) = (0.0, None, None, 0.0);
    }
}

/// The box of a role at a scale, measured from the feet.
pub(crate) fn bounds_of(role: &Role, scale: f64) -> BoundingBox {
    BoundingBox { min: role.hitbox.min * scale, max: role.hitbox.max * scale }
}
