//! Reads motions of the body and of the head.

use hylith_packs::{Field, Value};

use super::keys::{ANY_NUMBER, FROM_ZERO, Or, Required, items};
use super::part::{Decoded, Part, Provided, Reader};
use super::schema;
use crate::tree::*;
use crate::{ControllerKind, limits};

pub(super) const BODY_READER: Reader<MotionKind<BodyMotion>> = Reader {
    class: Class::BodyMotion,
    types: &[
        "AimCharge",
        "Flee",
        "Land",
        "Leave",
        "MaintainDistance",
        "MatchLook",
        "Nothing",
        "Path",
        "Seek",
        "Sequence",
        "TakeOff",
        "Teleport",
        "Timer",
        "Wander",
        "WanderInCircle",
        "WanderInRect",
    ],
    unsupported_types: &["Charge", "Flock", "TestProbe"],
    decode: |part, name, _| decode(part, name, &BODY_READER, body),
    custom: MotionKind::Custom,
    broken: || MotionKind::Nothing,
};

pub(super) const HEAD_READER: Reader<MotionKind<HeadMotion>> = Reader {
    class: Class::HeadMotion,
    types: &["Aim", "Nothing", "Observe", "Rotate", "Sequence", "Timer", "Watch"],
    unsupported_types: &[],
    decode: |part, name, _| decode(part, name, &HEAD_READER, head),
    custom: MotionKind::Custom,
    broken: || MotionKind::Nothing,
};

/// The bounds of a share of the top speed.
const RELATIVE_SPEED: Range = [0.0, 2.0];

impl Part<'_> {
    pub(super) fn body_motion(&mut self) -> Option<Motion<BodyMotion>> {
        let field = self.ask("BodyMotion", &|| schema::reference_to("BodyMotion"))?;
        self.motion_at(field, &BODY_READER)
    }

    pub(super) fn head_motion(&mut self) -> Option<Motion<HeadMotion>> {
        let field = self.ask("HeadMotion", &|| schema::reference_to("HeadMotion"))?;
        self.motion_at(field, &HEAD_READER)
    }

    fn motion_at<T>(&mut self, field: Field<'_>, reader: &Reader<MotionKind<T>>) -> Option<Motion<T>> {
        self.typed(field, reader).map(|typed| Motion { id: typed.id, kind: typed.kind })
    }

    fn relative_speed(&mut self, key: &'static str, default: f64) -> f64 {
        self.bounded(key, Or(default), RELATIVE_SPEED)
    }

    fn relative_turn_speed(&mut self) -> f64 {
        self.relative_speed("RelativeTurnSpeed", 1.0)
    }

    /// Refuses a motion that the role has no controller for.
    fn needs_controller(&self, kind: ControllerKind) {
        if self.around.role.is_some_and(|role| !role.controllers.iter().any(|own| own.kind() == kind)) {
            let message = format!("`{}` needs a `{kind:?}` controller", self.type_name());
            self.refuse("Type", "needs-controller", &message, "add one to `MotionControllerList`");
        }
    }
}

/// Reads the types that bodies and heads share, and leaves the others to `single`.
fn decode<T>(
    part: &mut Part<'_>,
    name: &str,
    reader: &Reader<MotionKind<T>>,
    single: fn(&mut Part<'_>, &str) -> Option<T>,
) -> Decoded<MotionKind<T>> {
    let class = if reader.class == Class::BodyMotion { "BodyMotion" } else { "HeadMotion" };
    Decoded::Part(match name {
        "Nothing" => MotionKind::Nothing,
        "Timer" => {
            part.require("Motion");
            let time = part.span("Time", [1.0; 2]);
            match part.ask("Motion", &|| schema::reference_to(class)).and_then(|field| part.motion_at(field, reader)) {
                Some(motion) => MotionKind::Timer { time, motion: Box::new(motion) },
                None => return Decoded::Disabled,
            }
        }
        "Sequence" => {
            part.require("Motions");
            let (looped, restart_on_activate) = (part.flag("Looped", true), part.flag("RestartOnActivate", false));
            let Some(list) = part.ask("Motions", &|| schema::list_of(class)) else { return Decoded::Disabled };
            if list.value().and_then(Value::as_array).is_some_and(<[Value]>::is_empty) {
                part.refuse("Motions", "out-of-range", "`Motions` must not be empty", "list at least one");
            }
            let motions = items(list).filter_map(|field| part.motion_at(field, reader)).collect();
            MotionKind::Sequence { motions, looped, restart_on_activate }
        }
        _ => match single(part, name) {
            Some(motion) => MotionKind::Single(Box::new(motion)),
            None => return Decoded::Unknown,
        },
    })
}

fn body(part: &mut Part<'_>, name: &str) -> Option<BodyMotion> {
    if matches!(name, "Seek" | "Land" | "Flee" | "MaintainDistance" | "Teleport" | "AimCharge") {
        part.needs(Provided::ANY);
    }
    if matches!(name, "TakeOff" | "Land") {
        part.needs_controller(ControllerKind::Walk);
        part.needs_controller(ControllerKind::Fly);
    }
    Some(match name {
        "Seek" => BodyMotion::Seek(seek(part)),
        "Land" => BodyMotion::Land { seek: seek(part), goal_lenience: part.amount("GoalLenience", 2.0) },
        "Flee" => BodyMotion::Flee(flee(part)),
        "Leave" => BodyMotion::Leave { navigation: navigation(part), distance: part.positive("Distance", Required) },
        "Wander" => wander(part, WanderArea::Anywhere),
        "WanderInCircle" => {
            let (use_sphere, flock) = (part.flag("UseSphere", false), part.flag("Flock", false));
            let radius = part.positive("Radius", Or(10.0));
            wander(part, WanderArea::Circle { radius, use_sphere, flock })
        }
        "WanderInRect" => {
            let [width, depth] = ["Width", "Depth"].map(|key| part.positive(key, Or(10.0)));
            wander(part, WanderArea::Rect { width, depth })
        }
        "MaintainDistance" => BodyMotion::MaintainDistance(maintain_distance(part)),
        "Path" => BodyMotion::Path(follow_path(part)),
        "Teleport" => {
            use Orientation::*;
            let orientations = [("Unchanged", Unchanged), ("TowardsTarget", TowardsTarget), ("UseTarget", UseTarget)];
            BodyMotion::Teleport(Teleport {
                offset: part.span("OffsetRange", [0.0; 2]).map(|end| end.min(limits::DISTANCE)),
                offset_sector: part.angle("OffsetSector", 0.0),
                max_y_offset: part.amount("MaxYOffset", 5.0).min(limits::BLOCK_RANGE),
                orientation: part.choice("Orientation", &orientations, Or(Unchanged)),
            })
        }
        "TakeOff" => BodyMotion::TakeOff { jump_speed: part.amount("JumpSpeed", 0.0).min(limits::SPEED) },
        "MatchLook" => BodyMotion::MatchLook,
        "AimCharge" => BodyMotion::AimCharge { relative_turn_speed: part.relative_turn_speed() },
        _ => return None,
    })
}

/// `may_wade` is the default of `RelaxedMoveConstraints`.
fn relaxations(part: &mut Part<'_>, may_wade: bool) -> Relaxations {
    let names = ["Wade", "Damage", "Drop", "Breathe", "Fence"];
    let listed = part.choices("RelaxedConstraints", &names.map(|name| (name, name)));
    let [wade, damage, drop, breathe, fence] = names.map(|name| listed.contains(&name));
    Relaxations {
        wade: part.flag("RelaxedMoveConstraints", may_wade) || wade,
        damage: !part.flag("AvoidBlockDamage", true) || damage,
        drop,
        breathe,
        fence,
    }
}

fn navigation(part: &mut Part<'_>) -> Navigation {
    part.ignore(&["StepsPerTick", "SkipSteering", "BuildOptimisedPath", "BlendHeading", "RejectionWeight"]);
    part.ignore(&["RecomputeConeAngle", "ReprobeDistance"]);
    let altitude_weight = part.number("DesiredAltitudeWeight", -1.0);
    Navigation {
        relative_speed: part.relative_speed("RelativeSpeed", 1.0),
        relative_speed_waypoint: part.relative_speed("RelativeSpeedWaypoint", 0.5),
        waypoint_radius: part.positive("WaypointRadius", Or(0.5)),
        use_steering: part.flag("UseSteering", true),
        use_pathfinder: part.flag("UsePathfinder", true),
        switch_to_steering_distance: part.amount("SwitchToSteeringDistance", 20.0),
        recompute_distance: part.amount("RecomputeDistance", 10.0),
        path_smoothing: part.count("PathSmoothing", 2, 8),
        throttle_ignore_count: part.count("ThrottleIgnoreCount", 3, 64) as u32,
        throttle_delay: part.span("ThrottleDelayRange", [3.0, 5.0]),
        wait_distance: part.amount("WaitDistance", 1.0),
        desired_altitude_weight: (altitude_weight >= 0.0).then_some(altitude_weight),
        search: SearchLimits {
            relaxations: relaxations(part, true),
            diagonal_moves: part.flag("DiagonalMoves", true),
            max_open_nodes: part.count("MaxOpenNodes", 200, limits::PATH_NODES),
            max_total_nodes: part.count("MaxTotalNodes", 900, limits::PATH_NODES),
            max_path_length: part.count("MaxPathLength", 200, limits::PATH_NODES),
            min_path_length: part.amount("MinPathLength", 2.0),
            use_best_path: part.flag("UseBestPath", true),
        },
    }
}

fn seek(part: &mut Part<'_>) -> Seek {
    let seek = Seek {
        navigation: navigation(part),
        stop_distance: part.positive("StopDistance", Or(10.0)),
        slow_down_distance: part.amount("SlowDownDistance", 8.0),
        falloff: part.positive("Falloff", Or(3.0)),
        abort_distance: part.positive("AbortDistance", Or(96.0)),
        height_difference: part.range("HeightDifference", Or([-1.0, 1.0]), ANY_NUMBER),
        reachable: part.flag("Reachable", false),
        adjust_range_by_hitbox_size: part.flag("AdjustRangeByHitboxSize", false),
    };
    if seek.slow_down_distance < seek.stop_distance {
        let (slow, stop) = (seek.slow_down_distance, seek.stop_distance);
        let message = format!("`SlowDownDistance` is {slow}, which is less than the `StopDistance` of {stop}");
        part.refuse("SlowDownDistance", "conflicting-keys", &message, "write both; their defaults are 8 and 10");
    }
    seek
}

fn flee(part: &mut Part<'_>) -> Flee {
    part.ignore(&["AdjustRangeByHitboxSize"]);
    let flee = Flee {
        navigation: navigation(part),
        stop_distance: part.positive("StopDistance", Or(10.0)),
        slow_down_distance: part.amount("SlowDownDistance", 8.0),
        falloff: part.positive("Falloff", Or(3.0)),
        direction_jitter: part.angle("DirectionJitter", 45.0),
        hold_direction_time: part.span("HoldDirectionTimeRange", [2.0, 5.0]),
        change_direction_view_sector: part.angle("ChangeDirectionViewSector", 230.0),
        erratic_distance: part.amount("ErraticDistance", 4.0),
        erratic_extra_jitter: part.angle("ErraticExtraJitter", 45.0),
        erratic_change_duration_multiplier: part.amount("ErraticChangeDurationMultiplier", 0.5),
    };
    if flee.slow_down_distance > flee.stop_distance {
        let (slow, stop) = (flee.slow_down_distance, flee.stop_distance);
        let message = format!("`SlowDownDistance` is {slow}, which is more than the `StopDistance` of {stop}");
        part.refuse("SlowDownDistance", "conflicting-keys", &message, "write both; their defaults are 8 and 10");
    }
    flee
}

fn wander(part: &mut Part<'_>, area: WanderArea) -> BodyMotion {
    part.ignore(&["DesiredAltitudeWeight"]);
    BodyMotion::Wander(Wander {
        area,
        relaxations: relaxations(part, false),
        relative_speed: part.relative_speed("RelativeSpeed", 0.5),
        walk_time: [part.positive("MinWalkTime", Or(2.0)), part.positive("MaxWalkTime", Or(4.0))],
        heading_change: [part.angle("MinHeadingChange", 0.0), part.angle("MaxHeadingChange", 90.0)],
        relax_heading_change: part.flag("RelaxHeadingChange", true),
        stop_distance: part.positive("StopDistance", Or(0.5)),
        min_move_distance: part.positive("MinMoveDistance", Or(0.5)),
        tests_per_tick: part.count("TestsPerTick", 1, 32).max(1),
    })
}

fn maintain_distance(part: &mut Part<'_>) -> MaintainDistance {
    part.needs_controller(ControllerKind::Walk);
    MaintainDistance {
        desired_distance: part.range("DesiredDistanceRange", Required, FROM_ZERO),
        move_threshold: part.amount("MoveThreshold", 1.0),
        target_distance_factor: part.bounded("TargetDistanceFactor", Or(0.5), [0.0, 1.0]),
        relative_forwards_speed: part.relative_speed("RelativeForwardsSpeed", 1.0),
        relative_backwards_speed: part.relative_speed("RelativeBackwardsSpeed", 1.0),
        slowdown_threshold: part.amount("MoveTowardsSlowdownThreshold", 2.0),
        strafing_duration: part.span("StrafingDurationRange", [0.0; 2]),
        strafing_frequency: part.span("StrafingFrequencyRange", [2.0; 2]),
    }
}

fn follow_path(part: &mut Part<'_>) -> FollowPath {
    use PathShape::*;
    part.needs(Provided::PATH);
    part.ignore(&["UseNodeViewDirection", "PickRandomAngle", "ViewSegments", "PathWidth", "MinWalkDistance"]);
    part.ignore(&["MaxWalkDistance", "NodePauseScaleRange", "NodePauseExtraPercentRange"]);
    let shapes = [("Loop", Loop), ("Line", Line), ("Points", Points), ("Chain", Chain)];
    let directions = [("Forward", false), ("Backward", true), ("Random", false), ("Any", false)];
    FollowPath {
        shape: part.choice("Shape", &shapes, Or(Loop)),
        is_backward: part.choice("Direction", &directions, Or(false)),
        relative_speed: [part.relative_speed("MinRelSpeed", 0.5), part.relative_speed("MaxRelSpeed", 0.5)],
        start_at_nearest_node: part.flag("StartAtNearestNode", true),
        node_width: part.amount("NodeWidth", 0.2),
        node_delay: [part.amount("MinNodeDelay", 0.0), part.amount("MaxNodeDelay", 0.0)],
    }
}

fn head(part: &mut Part<'_>, name: &str) -> Option<HeadMotion> {
    if matches!(name, "Watch" | "Aim") {
        part.needs(Provided::ANY);
    }
    Some(match name {
        "Watch" => HeadMotion::Watch { relative_turn_speed: part.relative_turn_speed() },
        "Aim" => HeadMotion::Aim(Aim {
            relative_turn_speed: part.relative_turn_speed(),
            spread: part.bounded("Spread", Or(1.0), [0.0, 5.0]),
            hit_probability: part.bounded("HitProbability", Or(0.33), [0.0, 1.0]),
            deflection: part.flag("Deflection", false),
        }),
        "Observe" => HeadMotion::Observe(Observe {
            relative_turn_speed: part.relative_turn_speed(),
            angle_range: part.range("AngleRange", Required, [-180.0, 180.0]).map(f64::to_radians),
            pause_time: part.span("PauseTimeRange", [2.0; 2]),
            pick_random_angle: part.flag("PickRandomAngle", false),
            view_segments: part.count("ViewSegments", 1, 360).max(1) as u32,
        }),
        "Rotate" => HeadMotion::Rotate {
            rotation_speed: part.bounded("RotationSpeed", Required, [-3600.0, 3600.0]).to_radians(),
            clear_pitch: part.flag("ClearPitch", true),
        },
        _ => return None,
    })
}
