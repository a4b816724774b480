//! How each motion controller turns steering into movement.

use glam::DVec3;
use hylith_npc_assets::{Dive, Fly, Handling, MotionController, Walk};
use hylith_physics::{BlockView, MAX_STEP, TOUCH};
use hylith_world::Transform;

use super::{Body, Mover, Steering};
use crate::geometry::{direction, forward, level, pitch_of, turn_towards, wrap, yaw_of};

/// The most steps in one move, however long the tick is.
const MAX_STEPS: f64 = 32.0;
/// Along a wall, at least this share of a step must be left for a slide to be worth taking.
const MIN_SLIDE_SHARE: f64 = 0.3;
/// The same on a path. A probe takes longer steps than a body does, and may have passed a corner that the body grazes.
const MIN_PATH_SLIDE_SHARE: f64 = 0.05;
/// What is left of a walker's top speed in a fluid.
const FLUID_SPEED_FACTOR: f64 = 0.6;

impl Body {
    /// Turns and moves for `seconds`. `factor` is what effects make of its speeds.
    pub(super) fn travel(
        &mut self,
        blocks: &BlockView<'_>,
        mover: &Mover<'_>,
        steering: &Steering,
        place: &mut Transform,
        seconds: f64,
        factor: f64,
    ) {
        let velocity = match mover.controller {
            MotionController::Walk(walk) if self.climb.is_some() => return self.go_on_climbing(walk, place, seconds),
            MotionController::Walk(walk) => self.walk(walk, steering, place, seconds, factor),
            MotionController::Fly(fly) => self.fly(fly, steering, place, seconds, factor),
            MotionController::Dive(dive) if self.state.is_in_fluid => self.dive(dive, steering, place, seconds, factor),
            _ => DVec3::ZERO,
        };
        self.state.is_obstructed = false;
        if velocity == DVec3::ZERO {
            self.state.speed = 0.0;
            return;
        }
        let way = (velocity * seconds).clamp_length_max(steering.max_distance.clamp(0.0, MAX_STEP * MAX_STEPS));
        let (steps, mover) = ((way.length() / MAX_STEP).ceil(), Mover { relaxations: steering.relaxations, ..*mover });
        for _ in 0..steps as usize {
            if !self.take_step(blocks, &mover, &mut place.position, (way / steps, seconds / steps), steering.is_on_path)
            {
                break;
            }
        }
    }

    /// Tells whether it can take another step in this move.
    fn take_step(
        &mut self,
        blocks: &BlockView<'_>,
        mover: &Mover<'_>,
        feet: &mut DVec3,
        (step, seconds): (DVec3, f64),
        is_on_path: bool,
    ) -> bool {
        let from = *feet;
        let next = mover.step(blocks, from, from + step, &mut self.clear).or_else(|| {
            let adapted = mover.starting_at(blocks, from, mover.relaxations);
            if adapted.relaxations != mover.relaxations
                && let Some(next) = adapted.step(blocks, from, from + step, &mut None)
            {
                return Some(next);
            }
            let least = step.length() * if is_on_path { MIN_PATH_SLIDE_SHARE } else { MIN_SLIDE_SHARE };
            let slides = [step * DVec3::X, step * DVec3::Z, step * DVec3::Y].into_iter();
            let mut slides = slides.filter(|&slide| slide != step && slide.length() > least);
            let next = slides.find_map(|slide| adapted.step(blocks, from, from + slide, &mut None));
            self.state.is_obstructed |= next.is_none() || !is_on_path;
            next
        });
        let Some(next) = next else {
            self.state.speed = 0.0;
            return false;
        };
        let (MotionController::Walk(walk), rise) = (mover.controller, next.y - from.y) else {
            *feet = next;
            return true;
        };
        if rise >= walk.jump_height.max(TOUCH) && rise > self.climb_speed(walk) * seconds {
            self.climb = Some(Box::new(next));
            feet.y += self.climb_speed(walk) * seconds;
            return false;
        }
        // A short drop is stepped down, and a longer one is left to gravity.
        if -rise > MAX_STEP.max(step.length()) {
            *feet = next.with_y(from.y);
            (self.rest, self.is_gliding) = (0.0, -rise <= walk.climb_height + TOUCH);
            return false;
        }
        *feet = next;
        true
    }

    fn climb_speed(&self, walk: &Walk) -> f64 {
        let [constant, factor, power] = walk.climb_speed;
        (constant + factor * self.state.speed.powf(power)).max(1.0)
    }

    fn go_on_climbing(&mut self, walk: &Walk, place: &mut Transform, seconds: f64) {
        let Some(&top) = self.climb.as_deref() else { return };
        // Something else, such as a command, has moved it away from the step.
        if level(top - place.position).length() > 2.0 * MAX_STEP || top.y - place.position.y > walk.climb_height {
            return self.disturb();
        }
        place.position.y += self.climb_speed(walk) * seconds;
        if place.position.y >= top.y {
            (place.position, self.climb) = (top, None);
        }
    }

    fn walk(&mut self, walk: &Walk, steering: &Steering, place: &mut Transform, seconds: f64, factor: f64) -> DVec3 {
        let way = level(steering.direction);
        let (yaw, turn_left) = turn_body(&walk.handling, steering, place, seconds * factor);
        (place.body.pitch, place.body.roll) = (0.0, 0.0);
        if way == DVec3::ZERO {
            return DVec3::ZERO;
        }
        let top = walk.speed * factor * if self.state.is_in_fluid { FLUID_SPEED_FACTOR } else { 1.0 };
        let is_turning_sharply = steering.is_on_path && turn_left > walk.blend_angle;
        let share = way.length().min(if is_turning_sharply { walk.blend_speed } else { 1.0 });
        let reachable = self.state.speed + walk.handling.acceleration * seconds;
        self.state.speed = (share * top).min(reachable).max(walk.min_speed.min(top));
        let heading =
            if steering.yaw.is_some() || steering.is_on_path { way.normalize_or_zero() } else { forward(yaw) };
        heading * self.state.speed
    }

    fn fly(&mut self, fly: &Fly, steering: &Steering, place: &mut Transform, seconds: f64, factor: f64) -> DVec3 {
        let (share, yaw_before) = (steering.direction.length().min(1.0), f64::from(place.body.yaw));
        let turn_limit = fly.handling.turn_speed * seconds * factor;
        let (yaw, _) = turn_body(&fly.handling, steering, place, seconds * factor);
        let wanted_pitch = match share {
            0.0 if fly.auto_level => 0.0,
            0.0 => place.body.pitch.into(),
            _ => pitch_of(steering.direction).clamp(fly.pitch_range[0], fly.pitch_range[1]),
        };
        let pitch = turn_towards(place.body.pitch.into(), wanted_pitch, turn_limit);
        let bank = wrap(yaw - yaw_before) / turn_limit.max(f64::EPSILON) * fly.roll_angle;
        (place.body.pitch, place.body.roll) =
            (pitch as f32, turn_towards(place.body.roll.into(), bank, turn_limit) as f32);

        let vertical_top = if pitch > 0.0 { fly.climb_speed } else { fly.descent_speed };
        let wanted = (share * factor * (fly.speed * pitch.cos()).hypot(vertical_top * pitch.sin())).max(fly.min_speed);
        let change =
            (wanted - self.state.speed).clamp(-fly.deceleration * seconds, fly.handling.acceleration * seconds);
        self.state.speed = (self.state.speed + change).max(fly.min_speed);
        let heading = if steering.is_on_path { steering.direction.normalize_or_zero() } else { direction(yaw, pitch) };
        heading * self.state.speed
    }

    fn dive(&mut self, dive: &Dive, steering: &Steering, place: &mut Transform, seconds: f64, factor: f64) -> DVec3 {
        let (way, limit) = (steering.direction.clamp_length_max(1.0), dive.handling.acceleration * seconds);
        let (yaw, turn_left) = turn_body(&dive.handling, steering, place, seconds * factor);
        let wanted = if turn_left > dive.turn_angle { 0.0 } else { level(way).length() * dive.speed * factor };
        self.state.speed += (wanted - self.state.speed).clamp(-limit, limit);
        // It rises no faster than its way is steep, or it would overshoot a goal that is only a little higher.
        let wanted_vertical = way.y * dive.dive_speed.min(dive.speed) * factor;
        self.vertical_speed += (wanted_vertical - self.vertical_speed).clamp(-limit, limit);
        let heading = if steering.is_on_path { level(way).normalize_or_zero() } else { forward(yaw) };
        (heading * self.state.speed).with_y(self.vertical_speed)
    }
}

/// Turns the body to its steered yaw, or else towards its direction. It gives the new yaw, and the turn that is left.
fn turn_body(handling: &Handling, steering: &Steering, place: &mut Transform, seconds: f64) -> (f64, f64) {
    let yaw = f64::from(place.body.yaw);
    let wanted = match steering.yaw {
        Some(wanted) => wanted,
        None if level(steering.direction) == DVec3::ZERO => return (yaw, 0.0),
        None => yaw_of(steering.direction),
    };
    let limit = (handling.turn_speed * steering.turn_factor * seconds).max(handling.epsilon_angle);
    let yaw = turn_towards(yaw, wanted, limit);
    place.body.yaw = yaw as f32;
    (yaw, wrap(wanted - yaw).abs())
}
