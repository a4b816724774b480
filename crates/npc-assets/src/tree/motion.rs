//! Motions of the body and of the head.

use super::{Custom, NodeId, Range};

/// A motion, where `T` is [`BodyMotion`] or [`HeadMotion`].
#[derive(Debug)]
pub struct Motion<T> {
    pub id: NodeId,
    pub kind: MotionKind<T>,
}

#[derive(Debug)]
pub enum MotionKind<T> {
    /// It also stands in for a motion with a mistake.
    Nothing,
    Timer {
        time: Range,
        motion: Box<Motion<T>>,
    },
    Sequence {
        motions: Vec<Motion<T>>,
        looped: bool,
        restart_on_activate: bool,
    },
    Single(Box<T>),
    Custom(Box<Custom>),
}

#[derive(Debug)]
pub enum BodyMotion {
    Seek(Seek),
    /// It seeks in the air, and changes to `Walk` once it is within the lenience of its goal.
    Land {
        seek: Seek,
        goal_lenience: f64,
    },
    Flee(Flee),
    Leave {
        navigation: Navigation,
        distance: f64,
    },
    /// `Wander`, `WanderInCircle` and `WanderInRect`.
    Wander(Wander),
    MaintainDistance(MaintainDistance),
    Path(FollowPath),
    Teleport(Teleport),
    TakeOff {
        jump_speed: f64,
    },
    MatchLook,
    AimCharge {
        relative_turn_speed: f64,
    },
}

#[derive(Debug)]
pub enum HeadMotion {
    Watch { relative_turn_speed: f64 },
    Aim(Aim),
    Observe(Observe),
    Rotate { rotation_speed: f64, clear_pitch: bool },
}

/// What a move may do that it normally must not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Relaxations {
    /// Go into water as deep as the eyes.
    pub wade: bool,
    /// Go through harmful blocks.
    pub damage: bool,
    /// Drop three blocks further.
    pub drop: bool,
    /// Go where it cannot breathe.
    pub breathe: bool,
    /// Climb fences.
    pub fence: bool,
}

/// The keys of every motion that can look for a path.
#[derive(Debug)]
pub struct Navigation {
    pub relative_speed: f64,
    pub relative_speed_waypoint: f64,
    pub waypoint_radius: f64,
    pub use_steering: bool,
    pub use_pathfinder: bool,
    pub switch_to_steering_distance: f64,
    pub recompute_distance: f64,
    pub path_smoothing: usize,
    pub throttle_ignore_count: u32,
    pub throttle_delay: Range,
    pub wait_distance: f64,
    /// With none, it is the controller's.
    pub desired_altitude_weight: Option<f64>,
    pub search: SearchLimits,
}

#[derive(Clone, Copy, Debug)]
pub struct SearchLimits {
    pub relaxations: Relaxations,
    pub diagonal_moves: bool,
    pub max_open_nodes: usize,
    pub max_total_nodes: usize,
    pub max_path_length: usize,
    pub min_path_length: f64,
    pub use_best_path: bool,
}

#[derive(Debug)]
pub struct Seek {
    pub navigation: Navigation,
    pub stop_distance: f64,
    pub slow_down_distance: f64,
    pub falloff: f64,
    pub abort_distance: f64,
    pub height_difference: Range,
    pub reachable: bool,
    pub adjust_range_by_hitbox_size: bool,
}

#[derive(Debug)]
pub struct Flee {
    pub navigation: Navigation,
    pub stop_distance: f64,
    pub slow_down_distance: f64,
    pub falloff: f64,
    pub direction_jitter: f64,
    pub hold_direction_time: Range,
    pub change_direction_view_sector: f64,
    pub erratic_distance: f64,
    pub erratic_extra_jitter: f64,
    pub erratic_change_duration_multiplier: f64,
}

#[derive(Debug)]
pub struct Wander {
    pub area: WanderArea,
    pub relaxations: Relaxations,
    pub relative_speed: f64,
    pub walk_time: Range,
    pub heading_change: Range,
    pub relax_heading_change: bool,
    pub stop_distance: f64,
    pub min_move_distance: f64,
    pub tests_per_tick: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum WanderArea {
    Anywhere,
    Circle { radius: f64, use_sphere: bool, flock: bool },
    Rect { width: f64, depth: f64 },
}

#[derive(Debug)]
pub struct MaintainDistance {
    pub desired_distance: Range,
    pub move_threshold: f64,
    pub target_distance_factor: f64,
    pub relative_forwards_speed: f64,
    pub relative_backwards_speed: f64,
    pub slowdown_threshold: f64,
    pub strafing_duration: Range,
    pub strafing_frequency: Range,
}

#[derive(Debug)]
pub struct FollowPath {
    pub shape: PathShape,
    pub is_backward: bool,
    pub relative_speed: Range,
    pub start_at_nearest_node: bool,
    pub node_width: f64,
    pub node_delay: Range,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathShape {
    Loop,
    Line,
    Points,
    Chain,
}

#[derive(Debug)]
pub struct Teleport {
    pub offset: Range,
    pub offset_sector: f64,
    pub max_y_offset: f64,
    pub orientation: Orientation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Orientation {
    Unchanged,
    TowardsTarget,
    UseTarget,
}

#[derive(Debug)]
pub struct Aim {
    pub relative_turn_speed: f64,
    pub spread: f64,
    pub hit_probability: f64,
    pub deflection: bool,
}

#[derive(Debug)]
pub struct Observe {
    pub relative_turn_speed: f64,
    pub angle_range: Range,
    pub pause_time: Range,
    pub pick_random_angle: bool,
    pub view_segments: u32,
}

impl<T> Motion<T> {
    /// Whether it is, or holds, a single motion that passes a test.
    pub fn any(&self, test: &impl Fn(&T) -> bool) -> bool {
        match &self.kind {
            MotionKind::Timer { motion, .. } => motion.any(test),
            MotionKind::Sequence { motions, .. } => motions.iter().any(|motion| motion.any(test)),
            MotionKind::Single(single) => test(single),
            MotionKind::Nothing | MotionKind::Custom(_) => false,
        }
    }
}
