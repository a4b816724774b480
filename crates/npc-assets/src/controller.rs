//! Motion controllers: the ways in which NPCs move. Speeds are in blocks a second, and angles in radians.

/// A way to move.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum MotionController {
    /// On the ground.
    Walk(Walk),
    /// In the air.
    Fly(Fly),
    /// In water.
    Dive(Dive),
}

/// The `Type` of a [`MotionController`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ControllerKind {
    /// On the ground.
    Walk,
    /// In the air.
    Fly,
    /// In water.
    Dive,
}

/// The settings that every controller has.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Handling {
    /// `Acceleration`.
    pub acceleration: f64,
    /// `MaxRotationSpeed`, or a flyer's `MaxTurnSpeed`.
    pub turn_speed: f64,
    /// `MaxHeadRotationSpeed`.
    pub head_turn_speed: f64,
    /// `EpsilonAngle`: a smaller turn is made at once.
    pub epsilon_angle: f64,
    /// `Gravity`.
    pub gravity: f64,
    /// `MaxFallSpeed`.
    pub fall_speed: f64,
    /// The top speed of a fall through a fluid.
    pub sink_speed: f64,
    /// The shares of the top speed at or below which it stops running, and above which it starts.
    pub run_thresholds: [f64; 2],
}

/// The settings of a `Walk` controller.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Walk {
    /// What it shares with the other controllers.
    pub handling: Handling,
    /// `MaxWalkSpeed`.
    pub speed: f64,
    /// `MinWalkSpeed`.
    pub min_speed: f64,
    /// `MaxClimbHeight`.
    pub climb_height: f64,
    /// `ClimbSpeedConst`, `ClimbSpeedMult` and `ClimbSpeedPow`.
    pub climb_speed: [f64; 3],
    /// `MinJumpHeight`: a step of this height or more is shown as a hop.
    pub jump_height: f64,
    /// `MaxDropHeight`.
    pub drop_height: f64,
    /// `BlendRestTurnAngle`: on a path, a larger turn slows it to `blend_speed`.
    pub blend_angle: f64,
    /// `BlendRestRelativeSpeed`.
    pub blend_speed: f64,
    /// The mean of `MinHover` and `MaxHover`.
    pub hover: f64,
}

/// The settings of a `Fly` controller.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Fly {
    /// What it shares with the other controllers.
    pub handling: Handling,
    /// `MaxHorizontalSpeed`.
    pub speed: f64,
    /// `MinAirSpeed`.
    pub min_speed: f64,
    /// `MaxClimbSpeed`.
    pub climb_speed: f64,
    /// `MaxSinkSpeed`.
    pub descent_speed: f64,
    /// `Deceleration`.
    pub deceleration: f64,
    /// The least and the greatest pitch, from `MaxSinkAngle` and `MaxClimbAngle`.
    pub pitch_range: [f64; 2],
    /// `MaxRollAngle`.
    pub roll_angle: f64,
    /// `AutoLevel`.
    pub auto_level: bool,
    /// `MinHeightOverGround` and `MaxHeightOverGround`, the lesser first.
    pub height_over_ground: [f64; 2],
    /// `DesiredAltitudeWeight`.
    pub altitude_weight: f64,
}

/// The settings of a `Dive` controller.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Dive {
    /// What it shares with the other controllers.
    pub handling: Handling,
    /// `MaxSwimSpeed`.
    pub speed: f64,
    /// `MaxDiveSpeed`.
    pub dive_speed: f64,
    /// `MaxSwimTurnAngle`: it stops for a larger turn.
    pub turn_angle: f64,
    /// `SwimDepth`: where the water's surface is, from -1 at the feet through 0 at the eyes to 1 at the top.
    pub swim_depth: f64,
    /// `MinDepthAboveGround`.
    pub height_over_ground: f64,
    /// `MinDepthBelowSurface` and `MaxDiveDepth`.
    pub depth: [f64; 2],
}

impl MotionController {
    /// Its `Type`.
    pub fn kind(&self) -> ControllerKind {
        match self {
            Self::Walk(_) => ControllerKind::Walk,
            Self::Fly(_) => ControllerKind::Fly,
            Self::Dive(_) => ControllerKind::Dive,
        }
    }

    /// The settings that every controller has.
    pub fn handling(&self) -> &Handling {
        match self {
            Self::Walk(Walk { handling, .. }) | Self::Fly(Fly { handling, .. }) | Self::Dive(Dive { handling, .. }) => {
                handling
            }
        }
    }

    /// Its top speed on the level.
    pub fn speed(&self) -> f64 {
        match *self {
            Self::Walk(Walk { speed, .. }) | Self::Fly(Fly { speed, .. }) | Self::Dive(Dive { speed, .. }) => speed,
        }
    }
}

impl ControllerKind {
    /// Each kind with its name.
    pub(crate) const NAMED: &[(&str, Self)] = &[("Walk", Self::Walk), ("Fly", Self::Fly), ("Dive", Self::Dive)];

    /// The kind of a name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::NAMED.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|&(_, kind)| kind)
    }
}
