//! One move of each body: pushes, falling, breathing, and the gait that clients are shown.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_combat::{Attack, Dead, Effects, Pushed, Sheltered, hurt};
use hylith_content::Content;
use hylith_ecs::{Delta, Raised};
use hylith_npc_assets::MotionController;
use hylith_physics::{BlockView, Gravity, Knockback};
use hylith_protocol::packets::MovementStates;
use hylith_replication::Motion;
use hylith_world::{Chunks, Transform, WorldSettings};

use super::{Body, Gaze, Mover, Pace, Steering};
use crate::memory::ROUNDING;
use crate::riding::Ridden;

/// The seconds after which a body that is held up looks again whether it still is.
const REST_SECONDS: f64 = 0.5;
/// How far a body climbs out of a block that was put where it is.
const MAX_CLIMB_OUT: f64 = 1.5;
/// The game multiplies a controller's `Gravity` by this for a walker.
const WALKER_GRAVITY_FACTOR: f64 = 5.0;
/// The fastest that a push lifts a body, in blocks a second.
const MAX_LIFT: f64 = 40.0;
/// The share of its top speed at which an NPC strolls.
const STROLL_SHARE: f64 = 0.4;
/// How near a goal counts as being there.
const ARRIVAL_DISTANCE: f64 = 0.05;
/// The seconds for which an NPC holds its breath.
const BREATH_SECONDS: f64 = 15.0;
/// The damage in each second after that.
const DROWNING_DAMAGE: f32 = 10.0;

type Moving = (Entity, &'static mut Body, &'static mut Knockback, &'static mut Transform, &'static mut Motion);
type Circumstances = (Option<&'static Effects>, Has<Dead>, Has<Sheltered>);

pub(crate) fn advance(
    mut npcs: Query<(Moving, Circumstances), Without<Ridden>>,
    (chunks, settings, delta): (Res<Chunks>, Res<WorldSettings>, Res<Delta>),
    mut commands: Commands,
) {
    if settings.switches.is_all_npc_frozen || delta.0.is_zero() {
        return;
    }
    let (content, tick_seconds) = (chunks.content(), delta.0.as_secs_f64());
    let blocks = BlockView::ticking(&chunks, &content);
    for ((entity, body, mut knockback, mut transform, mut motion), (effects, is_dead, is_sheltered)) in &mut npcs {
        let body = body.into_inner();
        body.unmoved_seconds += tick_seconds;
        if body.unmoved_seconds + ROUNDING < body.pause {
            continue;
        }
        let (seconds, role, mut next) = (std::mem::take(&mut body.unmoved_seconds), Arc::clone(&body.role), *transform);
        let (mover, is_pushed) = (body.state.mover(&role), knockback.is_active());
        body.pause = body.next_pause;
        if is_pushed {
            next.position = knockback.carry(&blocks, mover.bounds, next.position, seconds);
            body.disturb();
        }
        body.settle(&blocks, &mover, &mut next.position, seconds, is_dead);
        if body.breathless_seconds >= BREATH_SECONDS + 1.0 {
            body.breathless_seconds = BREATH_SECONDS;
            if !is_sheltered {
                let drowning = Attack::new("Drowning", DROWNING_DAMAGE);
                commands.queue(move |world: &mut World| _ = hurt(world, entity, &drowning, None));
            }
        }

        let (wanted, gaze) = (body.steering.take(), body.gaze.take());
        let steering = body.steering_to_goal(&mover, next.position).or(wanted);
        let obeys = (body.state.is_held || body.is_gliding) && !is_pushed && !is_dead;
        let (speed_factor, yaw_before) = (speed_factor(effects, &content), next.body.yaw);
        match steering {
            Some(steering) if obeys => body.travel(&blocks, &mover, &steering, &mut next, seconds, speed_factor),
            _ => (body.state.speed, body.state.is_obstructed) = (0.0, false),
        }
        if body.state.is_obstructed && body.state.speed == 0.0 && body.goal.take().is_some() {
            body.is_blocked = true;
        }
        let may_turn_body = obeys && steering.is_none_or(|own| own.yaw.is_none() && own.direction == DVec3::ZERO);
        body.turn_head(mover.controller, gaze, &mut next, (yaw_before, may_turn_body), seconds * speed_factor);
        body.keep_steering(wanted, gaze, next.position.distance(transform.position));
        if !body.state.is_held {
            body.pause = 0.0;
        }
        transform.set_if_neq(next);
        let states = body.movement_states(mover.controller, &motion.0);
        motion.set_if_neq(Motion(states));
    }
}

/// The product of its effects' factors on speed.
fn speed_factor(effects: Option<&Effects>, content: &Content) -> f64 {
    let active = effects.iter().flat_map(|effects| &effects.active);
    let factors = active.filter_map(|active| Some(f64::from(content.effect(&active.id)?.1.speed_factor)));
    factors.product::<f64>().clamp(0.0, 16.0)
}

/// Applies the role's `KnockbackScale`, and the upward part of a push, which `Knockback` does not carry.
pub(crate) fn on_pushed(world: &mut World, pushed: &mut Raised<Pushed>) {
    let Ok(mut npc) = world.get_entity_mut(pushed.entity) else { return };
    let Ok((mut body, mut knockback)) = npc.get_components_mut::<(&mut Body, &mut Knockback)>() else { return };
    let (velocity, scale) = (pushed.velocity.as_dvec3(), body.role.tree().settings.knockback_scale);
    knockback.add(velocity * (scale - 1.0));
    if velocity.y > 0.0 && matches!(body.controller(), MotionController::Walk(_)) {
        body.vertical_speed = (velocity.y * scale).min(MAX_LIFT);
        body.is_gliding = false;
    }
    body.disturb();
}

impl Body {
    /// Keeps the steering of a move that has covered `distance`, if the mind has meant it for further moves too.
    fn keep_steering(&mut self, steering: Option<Steering>, gaze: Option<Gaze>, distance: f64) {
        if self.further_moves == 0 {
            self.next_pause = 0.0;
            return;
        }
        self.further_moves -= 1;
        self.steering = steering.map(|own| Steering { max_distance: own.max_distance - distance, ..own });
        self.gaze = gaze;
    }

    /// Lets it fall for `seconds` unless something holds it up, and notes whether it is in a fluid and can breathe.
    fn settle(&mut self, blocks: &BlockView<'_>, mover: &Mover<'_>, feet: &mut DVec3, seconds: f64, is_dead: bool) {
        self.rest -= seconds;
        if self.rest > 0.0 || self.climb.is_some() {
            return;
        }
        self.clear = None;
        if let Some(on_top) = mover.climb(blocks, *feet, MAX_CLIMB_OUT) {
            *feet = on_top;
        }
        self.state.is_in_fluid = blocks.is_wet(*feet);
        self.state.is_held = match mover.controller {
            MotionController::Fly(_) if !is_dead => true,
            MotionController::Dive(_) if !is_dead && mover.is_submerged(blocks, *feet) => true,
            _ => self.fall(blocks, mover, feet, seconds),
        };
        self.is_gliding &= !self.state.is_held;
        if mover.can_breathe(blocks, *feet) {
            self.breathless_seconds = 0.0;
            self.rest = if self.state.is_held { REST_SECONDS } else { 0.0 };
        } else {
            self.breathless_seconds += seconds;
        }
    }

    /// Tells whether it is on the ground afterwards.
    fn fall(&mut self, blocks: &BlockView<'_>, mover: &Mover<'_>, feet: &mut DVec3, seconds: f64) -> bool {
        let handling = mover.controller.handling();
        let max_speed = if self.state.is_in_fluid { handling.sink_speed } else { handling.fall_speed };
        let share_of_max = (-self.vertical_speed / max_speed.max(f64::EPSILON)).clamp(0.0, 1.0);
        let factor = if mover.walks() { WALKER_GRAVITY_FACTOR } else { 1.0 };
        let gravity = Gravity { acceleration: factor * handling.gravity * (1.0 - share_of_max.powi(3)), max_speed };
        let fall = gravity.fall(blocks, mover.bounds, *feet, self.vertical_speed, seconds);
        (*feet, self.vertical_speed) = (fall.feet, fall.vertical_speed);
        fall.has_landed
    }

    fn steering_to_goal(&mut self, mover: &Mover<'_>, feet: DVec3) -> Option<Steering> {
        let (goal, pace) = **self.goal.as_ref()?;
        let way = mover.project(goal - feet);
        if way.length() < ARRIVAL_DISTANCE {
            self.goal = None;
            return None;
        }
        let mut steering = Steering::along(way, if pace == Pace::Run { 1.0 } else { STROLL_SHARE });
        (steering.max_distance, steering.is_on_path, steering.relaxations.wade) = (way.length(), true, true);
        Some(steering)
    }

    fn movement_states(&mut self, controller: &MotionController, before: &MovementStates) -> MovementStates {
        let super::BodyState { speed, is_held, is_in_fluid, .. } = self.state;
        let is_moving = speed > 0.0 || self.climb.is_some();
        self.smoothed_speed = if is_moving { 0.7 * self.smoothed_speed + 0.3 * speed } else { 0.0 };
        let [stop_running, start_running] =
            controller.handling().run_thresholds.map(|share| share * controller.speed());
        let running = is_moving && self.smoothed_speed > if before.running { stop_running } else { start_running };
        let (flying, swimming, jumping) = match controller {
            MotionController::Walk(walk) => (walk.hover > 0.0, false, self.climb.is_some()),
            MotionController::Dive(_) => (false, is_in_fluid, false),
            _ => (is_held, false, false),
        };
        let falling = !is_held && !self.is_gliding;
        MovementStates {
            idle: !falling && !is_moving,
            horizontal_idle: !is_moving,
            walking: is_moving && !running,
            running,
            jumping,
            falling,
            on_ground: is_held && !flying && !swimming && !jumping,
            flying,
            swimming,
            in_fluid: is_in_fluid,
            crouching: self.is_crouching,
            ..MovementStates::default()
        }
    }
}
