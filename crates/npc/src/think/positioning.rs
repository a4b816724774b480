//! The motions that keep a distance, follow a patrol path, or teleport. None of them finds paths.

use std::f64::consts::FRAC_PI_4;

use glam::DVec3;
use hylith_npc_assets::tree::{FollowPath, MaintainDistance, Orientation, PathShape, Range, Relaxations, Teleport};
use hylith_world::Transform;

use super::combat::BEARING_TOLERANCE;
use super::motions::Advance;
use super::navigation::slowed;
use super::{BodyProgress, Sensed, Thinker};
use crate::Body;
use crate::body::Steering;
use crate::geometry::{draw, forward, jitter, level, yaw_of};

/// The `Falloff` with which `MaintainDistance` slows down.
const APPROACH_FALLOFF: f64 = 3.0;
/// How near a distance counts as reached.
const TOLERANCE: f64 = 0.01;
/// How many places `Teleport` tries until its target has moved a block.
const MAX_TELEPORT_TRIES: u32 = 10;
/// The seconds for which it rests after it has teleported.
const TELEPORT_REST: f64 = 0.5;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct KeptDistance {
    course: Course,
    /// 1 or -1 while it strafes to one side, and 0 in the pause between two strafes.
    strafe_side: f64,
    /// When that strafe or that pause ends.
    strafe_until: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Course {
    #[default]
    Standing,
    Approaching,
    Retreating,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Patrol {
    /// The waypoint that it is going to.
    next: usize,
    is_backward: bool,
    share: f64,
    pause_until: f64,
}

impl Thinker<'_> {
    pub(super) fn maintain_distance(&mut self, keep: &MaintainDistance, sensed: Sensed) -> Option<Steering> {
        let way = level(sensed.position()? - self.place.position);
        let (mut range, mut bearing_error) = (keep.desired_distance, None);
        if let Sensed::CombatTarget(target) = sensed {
            range = self.memory.combat.as_ref().and_then(|combat| combat.wanted_distance).unwrap_or(range);
            bearing_error = self.bearing_error(target);
        }
        let mut kept = match self.memory.body_progress {
            BodyProgress::KeepingDistance(kept) => kept,
            _ => KeptDistance::default(),
        };
        let (mut steering, course) = radial_steering(keep, range, way, kept.course);
        kept.course = course;
        let side = match bearing_error {
            Some(error) if error.abs() > BEARING_TOLERANCE => -error.signum(),
            Some(_) => 0.0,
            None => self.strafe_side(keep, &mut kept),
        };
        if side != 0.0 {
            let (yaw, share) = (yaw_of(way), steering.direction.length());
            let sideways = forward(yaw + side * 2.0 * FRAC_PI_4);
            steering = match course {
                Course::Standing => Steering::along(sideways, keep.relative_forwards_speed),
                _ => Steering::along(steering.direction.normalize_or_zero() + sideways, share),
            };
            steering.yaw = Some(yaw + side * FRAC_PI_4);
        }
        if course == Course::Approaching {
            self.memory.is_backing_away = false;
        } else if course == Course::Retreating || side != 0.0 {
            self.memory.is_backing_away = true;
        }
        self.memory.body_progress = BodyProgress::KeepingDistance(kept);
        self.note(|_| format!("{course:?} at {:.1}, to keep {} to {}", way.length(), range[0], range[1]));
        Some(Steering { relaxations: Relaxations { wade: true, ..Relaxations::default() }, ..steering })
    }

    fn strafe_side(&mut self, keep: &MaintainDistance, kept: &mut KeptDistance) -> f64 {
        if keep.strafing_duration[1] <= 0.0 {
            return 0.0;
        }
        match kept.strafe_until {
            Some(until) if !self.memory.has_reached(until) => {}
            Some(_) if kept.strafe_side == 0.0 => {
                kept.strafe_side = if self.rng.bool() { 1.0 } else { -1.0 };
                kept.strafe_until = Some(self.deadline(keep.strafing_duration));
            }
            _ => (kept.strafe_side, kept.strafe_until) = (0.0, Some(self.deadline(keep.strafing_frequency))),
        }
        kept.strafe_side
    }

    /// It gives `None` if there is no path, or at the end of a `Chain`.
    pub(super) fn patrol(&mut self, path: &FollowPath) -> Option<Steering> {
        let (feet, mover, is_obstructed) = (self.place.position, self.mover()?, self.body?.is_obstructed);
        let waypoints = &self.memory.extras.as_ref()?.patrol_path;
        let (count, distance_to) = (waypoints.len(), |index: &usize| waypoints[*index].distance(feet));
        let mut patrol = match self.memory.body_progress {
            BodyProgress::Patrolling(patrol) => patrol,
            _ => {
                let nearest = (0..count).min_by(|a, b| distance_to(a).total_cmp(&distance_to(b)))?;
                let next = if path.start_at_nearest_node { nearest } else { 0 };
                Patrol {
                    next,
                    is_backward: path.is_backward,
                    share: draw(self.rng, path.relative_speed),
                    pause_until: 0.0,
                }
            }
        };
        let way = mover.project(*waypoints.get(patrol.next)? - feet);
        let mut steering = Steering::STAND;
        // A waypoint that it cannot walk to is skipped, or it would stand at the wall for ever.
        if way.length() <= path.node_width.max(TOLERANCE) || is_obstructed && self.body?.speed == 0.0 {
            let is_at_end = patrol.next == if patrol.is_backward { 0 } else { count - 1 };
            if is_at_end && path.shape == PathShape::Chain {
                self.memory.extras().patrol_path.clear();
                self.memory.body_progress = BodyProgress::NotStarted;
                return None;
            }
            patrol.is_backward ^= is_at_end && path.shape == PathShape::Line;
            let step = match path.shape {
                PathShape::Points => self.rng.usize(1..count.max(2)),
                _ if patrol.is_backward => count - 1,
                _ => 1,
            };
            patrol.next = (patrol.next + step) % count;
            (patrol.share, patrol.pause_until) = (draw(self.rng, path.relative_speed), self.deadline(path.node_delay));
        } else if self.memory.has_reached(patrol.pause_until) {
            steering = Steering { max_distance: way.length(), is_on_path: true, ..Steering::along(way, patrol.share) };
        }
        self.memory.body_progress = BodyProgress::Patrolling(patrol);
        Some(steering)
    }

    pub(super) fn teleport(&mut self, teleport: &Teleport, sensed: Sensed) -> Advance<Steering> {
        let (Some(target), Some(mover)) = (sensed.position(), self.mover()) else { return Advance::FINISHED };
        let (tries, tried_for, rest_until) = match self.memory.body_progress {
            BodyProgress::Teleporting { tries, tried_for, rest_until } if tried_for.distance(target) < 1.0 => {
                (tries, tried_for, rest_until)
            }
            BodyProgress::Teleporting { rest_until, .. } => (0, target, rest_until),
            _ => (0, target, 0.0),
        };
        if self.move_distance_to(target) <= teleport.offset[1] + TOLERANCE || tries >= MAX_TELEPORT_TRIES {
            return Advance::FINISHED;
        }
        if !self.memory.has_reached(rest_until) {
            return Advance::WAITING;
        }
        let bearing = yaw_of(self.place.position - target) + jitter(self.rng, teleport.offset_sector / 2.0);
        let near = target + forward(bearing) * draw(self.rng, teleport.offset);
        let Some(position) = mover.footing(&self.blocks(), near, teleport.max_y_offset) else {
            self.memory.body_progress = BodyProgress::Teleporting { tries: tries + 1, tried_for, rest_until };
            self.wake();
            return Advance::WAITING;
        };
        let of_target = sensed.entity().and_then(|target| self.world.get::<Transform>(target));
        self.place.body.yaw = match (teleport.orientation, of_target) {
            (Orientation::TowardsTarget, _) => yaw_of(target - position) as f32,
            (Orientation::UseTarget, Some(of_target)) => of_target.body.yaw,
            _ => self.place.body.yaw,
        };
        (self.place.position, self.place.look.yaw) = (position, self.place.body.yaw);
        if let Ok(mut npc) = self.world.get_entity_mut(self.entity)
            && let Ok((mut place, mut body)) = npc.get_components_mut::<(&mut Transform, &mut Body)>()
        {
            *place = self.place;
            body.disturb();
        }
        self.memory.body_progress =
            BodyProgress::Teleporting { tries: 0, tried_for, rest_until: self.memory.now + TELEPORT_REST };
        Advance::FINISHED
    }
}

/// The steering towards or away from a target at the offset `way`, and the course that it is on afterwards.
fn radial_steering(keep: &MaintainDistance, [near, far]: Range, way: DVec3, course: Course) -> (Steering, Course) {
    let (distance, margin) = (way.length(), keep.target_distance_factor * (far - near));
    let (to_approach, to_retreat) = (distance - (far - margin), near + margin - distance);
    let (steering, max_distance, course) =
        if distance > far + keep.move_threshold || course == Course::Approaching && to_approach > TOLERANCE {
            let share = keep.relative_forwards_speed * slowed(to_approach, keep.slowdown_threshold, APPROACH_FALLOFF);
            (Steering::along(way, share), to_approach, Course::Approaching)
        } else if distance < near - keep.move_threshold || course == Course::Retreating && to_retreat > TOLERANCE {
            (Steering::along(-way, keep.relative_backwards_speed), to_retreat, Course::Retreating)
        } else {
            (Steering::STAND, f64::INFINITY, Course::Standing)
        };
    (Steering { yaw: Some(yaw_of(way)), max_distance, ..steering }, course)
}
