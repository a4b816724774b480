//! Gravity, and going where the mind wants.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::Delta;
use hylith_npc_assets::MotionController;
use hylith_play::Motion;
use hylith_protocol::packets::{Direction, MovementStates};
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, Transform, WorldSettings};

use crate::Land;
use crate::stride::Build;

/// The longest step that is tested at once, in blocks, so that nothing passes through a wall.
const STRIDE: f64 = 0.45;
/// The most steps in one tick, however long it is.
const MOST_STRIDES: usize = 32;
/// How near a goal counts as being there.
const ARRIVED: f64 = 0.05;
/// The seconds after which a resting body looks again whether its ground is still there.
const REST: f64 = 0.5;
/// The share of its top speed at which an NPC strolls.
const STROLL: f64 = 0.4;
/// How fast an NPC rises in water that it cannot breathe.
const BUOYANCY: f64 = 2.0;
/// How far a walker climbs out of a block that was put where it stands.
const UNBURY: f64 = 1.5;

/// The least seconds for which a body that no player is near moves at once. Clients are told of it more rarely still.
const DISTANT_STEP: f64 = 0.12;

/// The share of a shove that is left after a second, and the fastest one.
const SHOVE_LEFT: f64 = 0.005;
const HARDEST_SHOVE: f64 = 40.0;

/// What moves an NPC. One whose role is missing has none, and stays as it was stored.
#[derive(Component, Debug)]
pub struct Body {
    pub(crate) build: Build,
    /// The places to pass, the next one last.
    pub(crate) route: Vec<DVec3>,
    pace: Pace,
    is_blocked: bool,
    fall_speed: f64,
    /// The level velocity that a blow has given it.
    shove: DVec3,
    /// The seconds for which it is known to stand firmly.
    rest: f64,
    /// The cells that its last step has shown to be clear. Until it rests or leaves them, no block is looked at again.
    clear: Option<[BlockPos; 3]>,
    /// The damage that it has touched, and that has not been dealt yet.
    pub(crate) harm: f32,
    /// No player is near it. It then moves in longer steps, and these seconds are not moved yet.
    pub(crate) is_distant: bool,
    owed: f64,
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
    pub(crate) fn new(build: Build) -> Self {
        Self {
            build,
            route: Vec::new(),
            pace: Pace::Stroll,
            is_blocked: false,
            fall_speed: 0.0,
            shove: DVec3::ZERO,
            rest: 0.0,
            clear: None,
            harm: 0.0,
            is_distant: false,
            owed: 0.0,
        }
    }

    /// Gives it another size or way of moving, and has it look at its ground again.
    pub(crate) fn set_build(&mut self, build: Build) {
        (self.build, self.rest, self.clear) = (build, 0.0, None);
    }

    /// Sets off towards `goal` in a straight line. A walker climbs steps, and stops at cliffs, deep water and harm.
    pub fn go_to(&mut self, goal: DVec3, pace: Pace) {
        self.stop();
        self.route.extend(Transform::is_possible(goal).then_some(goal));
        self.pace = pace;
    }

    /// Knocks it along the level part of `velocity`, which soon fades. Walls stop it; cliffs and harm do not.
    pub fn push(&mut self, velocity: DVec3) {
        if velocity.is_finite() {
            self.shove = (self.shove + velocity.with_y(0.0)).clamp_length_max(HARDEST_SHOVE);
        }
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
        &self.build.controller
    }

    pub(crate) fn follow(&mut self, route: Vec<DVec3>) {
        (self.is_blocked, self.route, self.pace) = (route.is_empty(), route, Pace::Run);
    }

    fn speed(&self) -> f64 {
        let top = match self.build.controller {
            MotionController::Walk(walk) => walk.speed,
            MotionController::Fly(fly) => fly.speed,
            MotionController::Dive(dive) => dive.speed,
            _ => 0.0,
        };
        if self.pace == Pace::Run { top } else { top * STROLL }
    }

    /// Lets it sink or rise for `seconds`, and tells whether it is held up afterwards.
    fn settle(&mut self, land: &Land<'_>, at: &mut DVec3, seconds: f64) -> bool {
        let build = self.build;
        let (gravity, fastest) = match build.controller {
            MotionController::Walk(walk) => (walk.gravity, walk.fall_speed),
            MotionController::Dive(dive) if !build.is_submerged(land, *at) => (dive.gravity, 8.0),
            _ => return true,
        };
        *at = build.climb(land, *at, UNBURY).unwrap_or(*at);
        if build.is_drowning(land, *at) {
            let up = *at + DVec3::Y * (BUOYANCY * seconds).min(STRIDE);
            *at = if land.obstacle(up + build.min, up + build.max).is_none() { up } else { *at };
            self.fall_speed = 0.0;
            return true;
        }
        self.fall_speed = (self.fall_speed + gravity * seconds).min(fastest);
        let drop = self.fall_speed * seconds;
        let ground = build.ground(land, *at, drop);
        let lower = at.with_y(ground.unwrap_or(at.y - drop));
        let floats = lower.y < at.y && build.is_drowning(land, lower);
        *at = if floats { *at } else { lower };
        let is_held = floats || ground.is_some();
        self.fall_speed = if is_held { 0.0 } else { self.fall_speed };
        is_held
    }

    fn slide(&mut self, land: &Land<'_>, at: &mut DVec3, seconds: f64) {
        let way = (self.shove * seconds).clamp_length_max(STRIDE * MOST_STRIDES as f64);
        let strides = (way.length() / STRIDE).ceil();
        let places = (1..=strides as usize).map(|stride| *at + way * stride as f64 / strides);
        let free = places.take_while(|&to| land.obstacle(to + self.build.min, to + self.build.max).is_none());
        *at = free.last().unwrap_or(*at);
        self.shove = Some(self.shove * SHOVE_LEFT.powf(seconds)).filter(|left| left.length() > 0.2).unwrap_or_default();
        self.rest = 0.0;
    }

    /// Goes along its route for `seconds`, and gives the direction of its last step.
    fn travel(&mut self, land: &Land<'_>, at: &mut DVec3, seconds: f64) -> Option<DVec3> {
        let walks = matches!(self.build.controller, MotionController::Walk(_));
        let (mut left, mut heading) = (self.speed() * seconds, None);
        for _ in 0..MOST_STRIDES {
            let Some(&goal) = self.route.last().filter(|_| left > 0.0) else { break };
            let way = if walks { (goal - *at).with_y(0.0) } else { goal - *at };
            let distance = way.length();
            if distance < ARRIVED {
                self.route.pop();
                continue;
            }
            let length = distance.min(left).min(STRIDE);
            let step = way * (length / distance);
            // Along a wall, what is left of the step must be worth taking.
            let slides = [step * DVec3::X, step * DVec3::Z].into_iter().filter(|slide| slide.length() > 0.3 * length);
            let Some(next) = [step].into_iter().chain(slides).find_map(|step| self.step(land, *at + step)) else {
                self.route.clear();
                self.is_blocked = true;
                break;
            };
            // A short drop is stepped down, and a longer one is left to gravity.
            let falls = walks && at.y - next.y > self.speed() * seconds + STRIDE;
            (*at, left, heading) = (if falls { next.with_y(at.y) } else { next }, left - length, Some(step));
            if falls {
                self.rest = 0.0;
                break;
            }
        }
        heading
    }

    fn step(&mut self, land: &Land<'_>, to: DVec3) -> Option<DVec3> {
        let cells = self.build.cells(to);
        if self.clear == Some(cells) {
            return Some(to);
        }
        land.met_a_shape.set(false);
        let next = self.build.step(land, to)?;
        self.clear = (next == to && !land.met_a_shape.get()).then_some(cells);
        Some(next)
    }

    fn states(&self, is_held: bool, is_moving: bool, in_fluid: bool) -> MovementStates {
        let flying = matches!(self.build.controller, MotionController::Fly(_));
        let swimming = in_fluid && matches!(self.build.controller, MotionController::Dive(_));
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
    mut npcs: Query<(&mut Body, &mut Transform, &mut Motion)>,
    (chunks, settings, delta): (Res<Chunks>, Res<WorldSettings>, Res<Delta>),
) {
    if settings.switches.is_all_npc_frozen {
        return;
    }
    let content = chunks.content();
    let land = Land::new(&chunks, &content);
    for (mut body, mut transform, mut motion) in &mut npcs {
        body.owed += delta.0.as_secs_f64();
        if body.is_distant && body.owed < DISTANT_STEP {
            continue;
        }
        let seconds = std::mem::take(&mut body.owed);
        body.rest -= seconds;
        if body.shove != DVec3::ZERO {
            body.slide(&land, &mut transform.position, seconds);
        }
        if body.rest > 0.0 && !body.is_moving() && motion.0.idle {
            continue;
        }
        body.clear = body.clear.filter(|_| body.rest > 0.0);
        let (mut at, clear) = (transform.position, body.clear);
        let is_held = body.rest > 0.0 || body.settle(&land, &mut at, seconds);
        if body.rest <= 0.0 && is_held {
            body.rest = if body.build.is_drowning(&land, at) { 0.0 } else { REST };
            let exposure = seconds.max(body.rest) as f32;
            body.harm += land.harm(at + body.build.min, at + body.build.max).max(0) as f32 * exposure;
        }
        let heading = if is_held { body.travel(&land, &mut at, seconds) } else { None };
        let mut next = *transform;
        next.position = at;
        if let Some(heading) = heading.filter(|heading| heading.x != 0.0 || heading.z != 0.0) {
            next.body = Direction { yaw: (-heading.x as f32).atan2(-heading.z as f32), pitch: 0.0, roll: 0.0 };
            next.look = next.body;
        }
        transform.set_if_neq(next);
        let in_fluid = if clear.is_some() && clear == body.clear { motion.0.in_fluid } else { land.is_wet(at) };
        motion.set_if_neq(Motion(body.states(is_held, heading.is_some(), in_fluid)));
    }
}
