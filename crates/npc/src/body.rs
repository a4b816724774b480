//! Moves NPCs: along their route, under gravity, and when they are knocked back.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::Delta;
use hylith_npc_assets::MotionController;
use hylith_physics::{BlockView, Gravity, Knockback, MAX_STEP, sweep};
use hylith_protocol::packets::{Direction, MovementStates};
use hylith_replication::Motion;
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, Transform, WorldSettings};

use crate::step::MoveProfile;

/// The most steps in one tick, however long it is.
const MAX_STEPS_PER_TICK: usize = 32;
/// How near a goal counts as being there.
const ARRIVAL_DISTANCE: f64 = 0.05;
/// The seconds after which a resting body looks again whether its ground is still there.
const REST_SECONDS: f64 = 0.5;
/// The share of its top speed at which an NPC strolls.
const STROLL_SHARE: f64 = 0.4;
/// How fast an NPC rises in water that it cannot breathe.
const BUOYANCY: f64 = 2.0;
/// How far a walker climbs out of a block that was put where it stands.
const MAX_CLIMB_OUT: f64 = 1.5;

/// The least seconds for which a body that no player is near moves at once. Clients are told of it more rarely still.
const DISTANT_STEP_SECONDS: f64 = 0.12;

/// The fastest that a swimmer falls when it is out of the water.
const STRANDED_FALL_SPEED: f64 = 8.0;

/// What moves an NPC. One whose role is missing has none, and stays as it was stored.
#[derive(Component, Debug)]
#[require(Knockback)]
pub struct Body {
    pub(crate) profile: MoveProfile,
    /// The places to pass, the next one last.
    pub(crate) route: Vec<DVec3>,
    pace: Pace,
    is_blocked: bool,
    /// It is negative while it falls.
    vertical_speed: f64,
    /// The seconds for which it is known to stand firmly.
    rest: f64,
    /// The cells that its last step has shown to be clear. Until it rests or leaves them, no block is looked at again.
    clear: Option<[BlockPos; 3]>,
    /// No player is near it, so it moves less often and in longer steps.
    pub(crate) is_distant: bool,
    /// The time that has passed since it last moved.
    unmoved_seconds: f64,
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

impl Body {
    pub(crate) fn new(profile: MoveProfile) -> Self {
        Self {
            profile,
            route: Vec::new(),
            pace: Pace::Stroll,
            is_blocked: false,
            vertical_speed: 0.0,
            rest: 0.0,
            clear: None,
            is_distant: false,
            unmoved_seconds: 0.0,
        }
    }

    /// Gives it another size or way of moving, and has it look at its ground again.
    pub(crate) fn set_profile(&mut self, profile: MoveProfile) {
        (self.profile, self.rest, self.clear) = (profile, 0.0, None);
    }

    /// Sets off towards `goal` in a straight line. A walker climbs steps, and stops at cliffs, deep water and harm.
    pub fn go_to(&mut self, goal: DVec3, pace: Pace) {
        self.stop();
        if Transform::is_possible(goal) {
            self.route.push(goal);
        }
        self.pace = pace;
    }

    /// Stands still.
    pub fn stop(&mut self) {
        self.route.clear();
        self.is_blocked = false;
    }

    /// Whether it is on its way somewhere.
    pub fn is_moving(&self) -> bool {
        !self.route.is_empty()
    }

    /// Whether it has stopped short of its last goal.
    pub fn is_blocked(&self) -> bool {
        self.is_blocked
    }

    /// The way in which it moves.
    pub fn controller(&self) -> &MotionController {
        &self.profile.controller
    }

    pub(crate) fn follow(&mut self, route: Vec<DVec3>) {
        (self.is_blocked, self.route, self.pace) = (route.is_empty(), route, Pace::Run);
    }

    fn speed(&self) -> f64 {
        let top = match self.profile.controller {
            MotionController::Walk(walk) => walk.speed,
            MotionController::Fly(fly) => fly.speed,
            MotionController::Dive(dive) => dive.speed,
            _ => 0.0,
        };
        if self.pace == Pace::Run { top } else { top * STROLL_SHARE }
    }

    /// Lets it sink or rise for `seconds`, and tells whether it is held up afterwards.
    fn settle(&mut self, blocks: &BlockView<'_>, at: &mut DVec3, seconds: f64) -> bool {
        let profile = self.profile;
        let gravity = match profile.controller {
            MotionController::Walk(walk) => Gravity { acceleration: walk.gravity, max_speed: walk.fall_speed },
            MotionController::Dive(dive) if !profile.is_submerged(blocks, *at) => {
                Gravity { acceleration: dive.gravity, max_speed: STRANDED_FALL_SPEED }
            }
            _ => return true,
        };
        if let Some(on_top) = profile.climb(blocks, *at, MAX_CLIMB_OUT) {
            *at = on_top;
        }
        if profile.is_drowning(blocks, *at) {
            *at = sweep(blocks, profile.bounds, *at, DVec3::Y * (BUOYANCY * seconds).min(MAX_STEP)).feet;
            self.vertical_speed = 0.0;
            return true;
        }
        let fall = gravity.fall(blocks, profile.bounds, *at, self.vertical_speed, seconds);
        // It floats where sinking further would put its head under water.
        if fall.feet.y < at.y && profile.is_drowning(blocks, fall.feet) {
            self.vertical_speed = 0.0;
            return true;
        }
        (*at, self.vertical_speed) = (fall.feet, fall.vertical_speed);
        fall.has_landed
    }

    /// Goes along its route for `seconds`, and gives the direction of its last step.
    fn travel(&mut self, blocks: &BlockView<'_>, at: &mut DVec3, seconds: f64) -> Option<DVec3> {
        let walks = matches!(self.profile.controller, MotionController::Walk(_));
        let (mut left, mut heading) = (self.speed() * seconds, None);
        for _ in 0..MAX_STEPS_PER_TICK {
            let Some(&goal) = self.route.last() else { break };
            if left <= 0.0 {
                break;
            }
            let way = if walks { (goal - *at).with_y(0.0) } else { goal - *at };
            let distance = way.length();
            if distance < ARRIVAL_DISTANCE {
                self.route.pop();
                continue;
            }
            let length = distance.min(left).min(MAX_STEP);
            let step = way * (length / distance);
            // Along a wall, what is left of the step must be worth taking.
            let slides = [step * DVec3::X, step * DVec3::Z].into_iter().filter(|slide| slide.length() > 0.3 * length);
            let Some(next) = [step].into_iter().chain(slides).find_map(|step| self.step(blocks, *at + step)) else {
                self.route.clear();
                self.is_blocked = true;
                break;
            };
            // A short drop is stepped down, and a longer one is left to gravity.
            let falls = walks && at.y - next.y > self.speed() * seconds + MAX_STEP;
            (*at, left, heading) = (if falls { next.with_y(at.y) } else { next }, left - length, Some(step));
            if falls {
                self.rest = 0.0;
                break;
            }
        }
        heading
    }

    fn step(&mut self, blocks: &BlockView<'_>, to: DVec3) -> Option<DVec3> {
        let cells = self.profile.cells(to);
        if self.clear == Some(cells) {
            return Some(to);
        }
        blocks.take_has_met_partial_block();
        let next = self.profile.step(blocks, to)?;
        self.clear = (next == to && !blocks.take_has_met_partial_block()).then_some(cells);
        Some(next)
    }

    fn states(&self, is_held: bool, is_moving: bool, in_fluid: bool) -> MovementStates {
        let flying = matches!(self.profile.controller, MotionController::Fly(_));
        let swimming = in_fluid && matches!(self.profile.controller, MotionController::Dive(_));
        MovementStates {
            idle: is_held && !is_moving,
            horizontal_idle: !is_moving,
            walking: is_moving && self.pace == Pace::Stroll,
            running: is_moving && self.pace == Pace::Run,
            falling: !is_held,
            on_ground: is_held && !flying && !swimming,
            flying,
            swimming,
            in_fluid,
            ..MovementStates::default()
        }
    }
}

pub(crate) fn advance(
    mut npcs: Query<(&mut Body, &mut Knockback, &mut Transform, &mut Motion)>,
    (chunks, settings, delta): (Res<Chunks>, Res<WorldSettings>, Res<Delta>),
) {
    if settings.switches.is_all_npc_frozen {
        return;
    }
    let content = chunks.content();
    let blocks = BlockView::ticking(&chunks, &content);
    for (mut body, mut knockback, mut transform, mut motion) in &mut npcs {
        body.unmoved_seconds += delta.0.as_secs_f64();
        if body.is_distant && body.unmoved_seconds < DISTANT_STEP_SECONDS {
            continue;
        }
        let seconds = std::mem::take(&mut body.unmoved_seconds);
        body.rest -= seconds;
        if knockback.is_active() {
            transform.position = knockback.carry(&blocks, body.profile.bounds, transform.position, seconds);
            body.rest = 0.0;
        }
        if body.rest > 0.0 && !body.is_moving() && motion.0.idle {
            continue;
        }
        if body.rest <= 0.0 {
            body.clear = None;
        }
        let (mut at, clear) = (transform.position, body.clear);
        let is_held = body.rest > 0.0 || body.settle(&blocks, &mut at, seconds);
        if body.rest <= 0.0 && is_held {
            body.rest = if body.profile.is_drowning(&blocks, at) { 0.0 } else { REST_SECONDS };
        }
        let heading = if is_held { body.travel(&blocks, &mut at, seconds) } else { None };
        let mut next = *transform;
        next.position = at;
        if let Some(heading) = heading.filter(|heading| heading.x != 0.0 || heading.z != 0.0) {
            next.body = Direction { yaw: (-heading.x as f32).atan2(-heading.z as f32), pitch: 0.0, roll: 0.0 };
            next.look = next.body;
        }
        transform.set_if_neq(next);
        let in_fluid = if clear.is_some() && clear == body.clear { motion.0.in_fluid } else { blocks.is_wet(at) };
        motion.set_if_neq(Motion(body.states(is_held, heading.is_some(), in_fluid)));
    }
}
