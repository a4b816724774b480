//! The motions that go to or from a target, straight while they can and along a path when they cannot.

use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use glam::DVec3;
use hylith_npc_assets::MotionController;
use hylith_npc_assets::tree::{Flee, NavState, Navigation, SearchLimits, Seek};

use super::motions::Advance;
use super::{BodyProgress, Sensed, Thinker};
use crate::body::{Mover, Steering};
use crate::geometry::{contains, direction, forward, is_in_sector, jitter, level, yaw_of};
use crate::path::{Goal, PathQueue, Route};

/// How far beyond its goal a move may carry, so that it does arrive.
const OVERSHOOT: f64 = 0.05;
/// The seconds from one probe to the next while the way is blocked and there is no path finding.
const REPROBE_SECONDS: f64 = 0.25;
/// The slowest share of its speed at which a flyer or a diver closes in on its target.
const MIN_APPROACH_SHARE: f64 = 0.1;

/// A [`Journey`] that takes memory only once it is changed, since most NPCs stand or wander.
#[derive(Debug, Default)]
pub(crate) struct Navigator(Option<Box<Journey>>);

impl Deref for Navigator {
    type Target = Journey;

    fn deref(&self) -> &Journey {
        static UNUSED: LazyLock<Journey> = LazyLock::new(Journey::default);
        self.0.as_deref().unwrap_or_else(|| &UNUSED)
    }
}

impl DerefMut for Navigator {
    fn deref_mut(&mut self) -> &mut Journey {
        self.0.get_or_insert_default()
    }
}

/// How a motion is getting to its goal.
#[derive(Debug, Default)]
pub(crate) struct Journey {
    pub(crate) progress: Progress,
    pub(crate) state: NavState,
    /// Where the target was when the latest search was asked for.
    searched_for: DVec3,
    /// Where it is now.
    target: DVec3,
    /// How many searches in a row have not led to the goal.
    failures: u32,
    /// It tries nothing new before this time.
    rest_until: f64,
    throttled_since: Option<f64>,
    /// The yaw that a fleeing NPC holds, and until when.
    heading: Option<(f64, f64)>,
}

#[derive(Debug, Default)]
pub(crate) enum Progress {
    #[default]
    Undecided,
    Straight,
    /// It is in the queue for a search.
    Waiting(Box<(Goal, SearchLimits)>),
    /// The next waypoint is the last.
    Following(Vec<DVec3>),
}

impl Journey {
    pub(crate) fn follow(&mut self, route: Route) {
        self.failures = if route.reaches_goal { self.failures } else { self.failures + 1 };
        self.progress = Progress::Following(route.waypoints);
    }

    pub(super) fn drop_path(&mut self) {
        if matches!(self.progress, Progress::Following(_)) {
            self.progress = Progress::Undecided;
        }
    }

    /// The waypoints that are left, in order.
    pub(crate) fn waypoints(&self) -> Vec<DVec3> {
        match &self.progress {
            Progress::Following(waypoints) => waypoints.iter().rev().copied().collect(),
            Progress::Straight if self.heading.is_none() => vec![self.target],
            _ => Vec::new(),
        }
    }
}

/// The share of its speed at which it moves, where `left` of a stretch of `length` is left to slow down in.
pub(super) fn slowed(left: f64, length: f64, falloff: f64) -> f64 {
    if left >= length { 1.0 } else { (left.max(0.0) / length).powf(1.0 / falloff) }
}

impl<'a> Thinker<'a> {
    /// `lenience` widens the goal, as `Land` does.
    pub(super) fn seek(&mut self, seek: &Seek, sensed: Sensed, lenience: f64) -> Advance<Steering> {
        let (Some(target), Some(mover)) = (sensed.position(), self.mover()) else {
            return self.stop_navigating(NavState::Aborted);
        };
        let (way, distance) = (target - self.place.position, self.move_distance_to(target));
        self.note(|_| format!("{distance:.1} from its target, and stops at {}", seek.stop_distance));
        if distance > seek.abort_distance {
            return self.stop_navigating(NavState::Aborted);
        }
        let widths = mover.bounds.max.x + sensed.creature().map_or(0.0, |other| self.bounds_of(other).max.x - target.x);
        let stop = seek.stop_distance + if seek.adjust_range_by_hitbox_size { widths } else { 0.0 };
        let goal = Goal::Near { place: target, distance: stop + lenience, heights: seek.height_difference };
        let can_touch = || {
            let rest = mover.project(way).normalize_or_zero() * (distance - widths).max(0.0);
            mover.probe(&self.blocks(), self.place.position, rest).is_clear
        };
        if goal.is_met(&mover, self.place.position) && (!seek.reachable || can_touch()) {
            return self.stop_navigating(NavState::AtGoal);
        }
        let mut share = slowed(distance - stop, seek.slow_down_distance - seek.stop_distance, seek.falloff);
        if !mover.walks() {
            share = share.max(MIN_APPROACH_SHARE);
        }
        let heading = self.heed_altitude(&mover, mover.project(way), &seek.navigation);
        let straight = Steering {
            max_distance: distance - stop + OVERSHOOT,
            ..Steering::along(heading, share * seek.navigation.relative_speed)
        };
        // It is near enough but at the wrong height, or behind a wall, so going straight on would not help.
        let straight = (distance > stop).then_some(straight);
        let steering = self.navigate(&seek.navigation, goal, straight);
        let is_deferred = self.memory.navigator.state == NavState::Defer;
        Advance { output: steering.or(is_deferred.then(|| Steering::facing(yaw_of(way)))), is_finished: false }
    }

    pub(super) fn flee(&mut self, flee: &Flee, sensed: Sensed) -> Advance<Steering> {
        let (Some(threat), Some(mover)) = (sensed.position(), self.mover()) else {
            return self.stop_navigating(NavState::Aborted);
        };
        let (way, distance) = (threat - self.place.position, self.move_distance_to(threat));
        self.note(|_| format!("{distance:.1} from its target, and stops at {}", flee.stop_distance));
        if distance >= flee.stop_distance {
            return self.stop_navigating(NavState::AtGoal);
        }
        let is_held = |&(yaw, until): &(f64, f64)| {
            !self.memory.has_reached(until) && !is_in_sector(way, yaw, flee.change_direction_view_sector)
        };
        let (yaw, until) = self.memory.navigator.heading.filter(is_held).unwrap_or_else(|| {
            let is_erratic = distance < flee.erratic_distance;
            let spread = flee.direction_jitter + if is_erratic { flee.erratic_extra_jitter } else { 0.0 };
            let factor = if is_erratic { flee.erratic_change_duration_multiplier } else { 1.0 };
            (yaw_of(-way) + jitter(self.rng, spread), self.deadline(flee.hold_direction_time.map(|time| time * factor)))
        });
        let is_obstructed = self.body.is_some_and(|body| body.is_obstructed);
        self.memory.navigator.heading = Some((yaw, if is_obstructed { 0.0 } else { until }));
        let share = slowed(flee.stop_distance - distance, flee.stop_distance - flee.slow_down_distance, flee.falloff);
        let heading = self.heed_altitude(&mover, forward(yaw), &flee.navigation);
        let straight = Steering::along(heading, share * flee.navigation.relative_speed);
        let goal = Goal::Away { place: threat, distance: flee.stop_distance };
        Advance { output: self.navigate(&flee.navigation, goal, Some(straight)), is_finished: false }
    }

    pub(super) fn leave(&mut self, navigation: &Navigation, distance: f64) -> Advance<Steering> {
        let from = match self.memory.body_progress {
            BodyProgress::Leaving { from } => from,
            _ => self.place.position,
        };
        self.memory.body_progress = BodyProgress::Leaving { from };
        if self.move_distance_to(from) >= distance {
            return self.stop_navigating(NavState::AtGoal);
        }
        Advance { output: self.navigate(navigation, Goal::Away { place: from, distance }, None), is_finished: false }
    }

    fn stop_navigating(&mut self, state: NavState) -> Advance<Steering> {
        *self.memory.navigator = Journey { state, ..Journey::default() };
        Advance::FINISHED
    }

    /// A flyer that heeds its band of heights flies level within that, and climbs or sinks towards it from outside.
    fn heed_altitude(&self, mover: &Mover<'_>, way: DVec3, navigation: &Navigation) -> DVec3 {
        let MotionController::Fly(fly) = mover.controller else { return way };
        let weight = navigation.desired_altitude_weight.unwrap_or(fly.altitude_weight).min(1.0);
        if weight <= 0.0 {
            return way;
        }
        let band = self.altitude_override.unwrap_or(fly.height_over_ground);
        let pitch = match self.height_over_ground(self.place.position, band[1] + 1.0) {
            height if contains(band, height) => 0.0,
            height => weight * fly.pitch_range[usize::from(height < band[0])],
        };
        direction(yaw_of(way), pitch)
    }

    /// `straight` is how it would steer without a path, if that can be of use. With no steering it stands.
    fn navigate(&mut self, navigation: &Navigation, goal: Goal, straight: Option<Steering>) -> Option<Steering> {
        let (is_obstructed, relaxations) = (self.body?.is_obstructed, navigation.search.relaxations);
        let straight = if navigation.use_steering { straight.map(|own| Steering { relaxations, ..own }) } else { None };
        let navigator = &mut *self.memory.navigator;
        (navigator.target, navigator.state) = (goal.place(), NavState::Progressing);
        let has_target_moved = goal.place().distance(navigator.searched_for) >= navigation.recompute_distance.max(1.0);
        let mut may_go_straight = !is_obstructed;
        match std::mem::take(&mut navigator.progress) {
            Progress::Waiting(request) => {
                navigator.progress = Progress::Waiting(request);
                return None;
            }
            Progress::Straight if !is_obstructed && straight.is_some() => {
                navigator.progress = Progress::Straight;
                return straight;
            }
            // What has stopped it will stop it again, so it counts towards the throttle as a failed search does.
            Progress::Following(_) if is_obstructed => navigator.failures += 1,
            Progress::Following(waypoints) if waypoints.is_empty() => {
                may_go_straight = matches!(goal, Goal::Away { .. })
            }
            Progress::Following(waypoints) if !has_target_moved => {
                if let Some(steering) = self.follow_path(navigation, goal, waypoints, straight) {
                    return Some(steering);
                }
            }
            _ => {}
        }
        let is_resting = !self.memory.has_reached(self.memory.navigator.rest_until);
        if may_go_straight
            && (!is_resting || matches!(goal, Goal::Away { .. }))
            && straight.is_some()
            && self.can_go_straight(goal, navigation)
        {
            self.memory.navigator.progress = Progress::Straight;
            return straight;
        }
        self.ask_for_path(navigation, goal, is_resting);
        None
    }

    fn can_go_straight(&self, goal: Goal, navigation: &Navigation) -> bool {
        let (Goal::Near { place, distance, .. }, Some(mover)) = (goal, self.mover()) else { return true };
        let (blocks, feet) = (self.blocks(), self.place.position);
        let way = mover.project(place - feet);
        let stretch = way.normalize_or_zero() * (way.length() - distance + OVERSHOOT);
        let probe = mover.starting_at(&blocks, feet, navigation.search.relaxations).probe(&blocks, feet, stretch);
        // A probe gives up after a long way, and the rest is left for later.
        let is_cut_short = mover.project(probe.end - feet).length() < stretch.length() - OVERSHOOT;
        probe.is_clear && (is_cut_short || goal.is_met(&mover, probe.end))
    }

    fn ask_for_path(&mut self, navigation: &Navigation, goal: Goal, is_resting: bool) {
        let (now, throttle_end) = (self.memory.now, self.deadline(navigation.throttle_delay));
        let navigator = &mut *self.memory.navigator;
        if !navigation.use_pathfinder {
            navigator.state = NavState::Blocked;
            navigator.rest_until = if is_resting { navigator.rest_until } else { now + REPROBE_SECONDS };
            return self.note(|_| "the way is blocked, and `UsePathfinder` is off");
        }
        if navigator.failures > navigation.throttle_ignore_count {
            let is_newly_throttled = navigator.throttled_since.is_none();
            let has_target_stayed = goal.place().distance(navigator.searched_for) < navigation.wait_distance;
            navigator.throttled_since.get_or_insert(now);
            navigator.rest_until = if is_resting { navigator.rest_until } else { throttle_end };
            if is_newly_throttled || is_resting || has_target_stayed {
                navigator.state = NavState::Defer;
                return self.note(|_| "it has found no path, and waits for its target to move");
            }
        }
        (navigator.searched_for, navigator.progress) =
            (goal.place(), Progress::Waiting(Box::new((goal, navigation.search))));
        self.world.resource_mut::<PathQueue>().waiting.push_back(self.entity);
        self.note(|_| "it waits for a path");
    }

    /// It gives `None` at the path's end.
    fn follow_path(
        &mut self,
        navigation: &Navigation,
        goal: Goal,
        mut waypoints: Vec<DVec3>,
        straight: Option<Steering>,
    ) -> Option<Steering> {
        let (feet, relaxations) = (self.place.position, navigation.search.relaxations);
        let (blocks, mut has_passed_one) = (self.blocks(), false);
        let mover = self.mover()?;
        let reaches = |waypoint: DVec3| {
            let probe = mover.starting_at(&blocks, feet, relaxations).probe(&blocks, feet, waypoint - feet);
            probe.is_clear && (probe.end.y - waypoint.y).abs() < 1.0
        };
        while let Some(&next) = waypoints.last() {
            let distance = mover.project(next - feet).length();
            // A corner is cut only where a probe allows it.
            let may_cut = || {
                distance <= navigation.waypoint_radius
                    && waypoints.iter().nth_back(1).is_none_or(|&after| reaches(after))
            };
            if distance > OVERSHOOT && !may_cut() {
                break;
            }
            waypoints.pop();
            has_passed_one = true;
        }
        if has_passed_one {
            let is_near = matches!(goal, Goal::Near { .. })
                && self.distance_to(goal.place()) <= navigation.switch_to_steering_distance;
            if is_near && straight.is_some() && self.can_go_straight(goal, navigation) {
                self.memory.navigator.progress = Progress::Straight;
                return straight;
            }
            for _ in 0..navigation.path_smoothing {
                if !waypoints.iter().nth_back(1).is_some_and(|&after| reaches(after)) {
                    break;
                }
                waypoints.pop();
            }
        }
        let way = mover.project(*waypoints.last()? - feet);
        let is_arriving = level(way).length() <= navigation.waypoint_radius;
        let share = if is_arriving {
            navigation.relative_speed_waypoint.min(navigation.relative_speed)
        } else {
            navigation.relative_speed
        };
        self.note(|_| format!("it follows a path, of which {} waypoints are left", waypoints.len()));
        self.memory.navigator.progress = Progress::Following(waypoints);
        Some(Steering { max_distance: way.length(), relaxations, is_on_path: true, ..Steering::along(way, share) })
    }

    pub(super) fn test_navigation(&mut self, states: &[NavState], throttle_duration: f64, target_delta: f64) -> bool {
        let Journey { state, throttled_since, searched_for, target, .. } = *self.memory.navigator;
        let throttled_for = throttled_since.map_or(0.0, |since| self.memory.now - since);
        let holds = (states.is_empty() || states.contains(&state))
            && throttled_for >= throttle_duration
            && target.distance(searched_for) >= target_delta;
        self.check(holds, |_| {
            (format!("{states:?} for {throttle_duration} s"), format!("{state:?} for {throttled_for:.1} s"))
        })
    }
}
