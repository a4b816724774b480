//! Reads a role's motion controllers.

use hylith_packs::Diagnostic;
use hylith_packs::form::{Form, Keys, at_least, between, boolean, custom, non_empty_string};
use serde_json::json;

use super::scope::Scope;
use crate::{Dive, Fly, Handling, MotionController, Walk, limits};

/// The game's own types of motion controller.
const TYPES: [&str; 3] = ["Walk", "Fly", "Dive"];
/// The highest that a walker hovers. It must be able to rise that far out of the ground on which it spawns.
const MAX_HOVER: f64 = 1.4;

/// The keys of one controller.
struct ControllerKeys<'k, 'a> {
    keys: &'k mut Keys<'a>,
    scope: &'k Scope<'k>,
}

/// One entry of `MotionControllerList`. The inner `None` is for a type that a plugin defines.
pub(super) fn controller(keys: &mut Keys<'_>, scope: &Scope<'_>) -> Option<Option<MotionController>> {
    keys.allow_others();
    let kind =
        custom(|field| non_empty_string().read(field), || json!({"type": "string", "minLength": 1, "examples": TYPES}));
    let kind = keys.required("Type", kind, "`Walk`, `Fly`, `Dive`, or a type that a plugin defines");
    let mut own = ControllerKeys { keys, scope };
    Some(Some(match kind.as_deref() {
        Some("Walk") => MotionController::Walk(own.walk()),
        Some("Fly") => MotionController::Fly(own.fly()),
        Some("Dive") => MotionController::Dive(own.dive()),
        Some(other) => {
            own.keys.at("Type").report(unknown_type(other));
            return Some(None);
        }
        None => {
            // The schema is made from an object without a type, and lists the keys of all three.
            _ = (own.dive(), own.fly(), own.walk());
            return None;
        }
    }))
}

fn unknown_type(name: &str) -> Diagnostic {
    match hylith_packs::nearest(name, TYPES) {
        Some(meant) => Diagnostic::warning("plugin-controller", format!("`{name}` is no controller of the game"))
            .with_help(format!("did you mean `{meant}`?")),
        None => Diagnostic::note("plugin-controller", format!("Hylith skips `{name}`, which a plugin must define"))
            .with_help("keep a `Walk`, `Fly` or `Dive` controller beside it"),
    }
}

impl ControllerKeys<'_, '_> {
    fn walk(&mut self) -> Walk {
        let hover = ["MinHover", "MaxHover"].map(|key| self.length(key, 0.0, "how far above the ground it is shown"));
        Walk {
            handling: Handling { sink_speed: self.sink_speed("MaxSinkSpeedFluid"), ..self.handling(10.0, 8.0, 3.0) },
            speed: self.speed("MaxWalkSpeed", 3.0, "a walker's top speed, in blocks a second"),
            min_speed: self.speed("MinWalkSpeed", 0.1, "a walker's lowest speed"),
            climb_height: self.number("MaxClimbHeight", limits::NPC_REACH, 1.3, "the highest step that it takes"),
            climb_speed: [
                self.speed("ClimbSpeedConst", 5.0, "how fast it climbs a step"),
                self.speed("ClimbSpeedMult", 0.0, "how much of its walking speed is added to that"),
                self.number("ClimbSpeedPow", 5.0, 1.0, "the power to which its walking speed is raised first"),
            ],
            jump_height: self.length("MinJumpHeight", 0.6, "the lowest step that is shown as a hop"),
            drop_height: self.length("MaxDropHeight", 3.0, "the deepest drop that a walker takes"),
            blend_angle: self.angle("BlendRestTurnAngle", 60.0, "the turn on a path above which it slows down"),
            blend_speed: self.speed("BlendRestRelativeSpeed", 0.2, "the share of its speed that it keeps then"),
            hover: f64::midpoint(hover[0], hover[1]).min(MAX_HOVER),
        }
    }

    fn fly(&mut self) -> Fly {
        let lowest = self.length("MinHeightOverGround", 1.0, "how low a flyer goes");
        let highest = self.length("MaxHeightOverGround", 20.0, "how high a flyer goes");
        let fast = self.speed("FastFlyThreshold", 0.6, "the share of its speed above which it is shown to fly fast");
        Fly {
            handling: Handling {
                turn_speed: self.angle("MaxTurnSpeed", 180.0, "how many degrees a flyer turns in a second"),
                sink_speed: self.sink_speed("MaxSinkSpeedFluid"),
                run_thresholds: [fast; 2],
                ..self.handling(40.0, 40.0, 4.0)
            },
            speed: self.speed("MaxHorizontalSpeed", 8.0, "a flyer's top speed, in blocks a second"),
            min_speed: self.speed("MinAirSpeed", 0.1, "a flyer's lowest speed"),
            climb_speed: self.speed("MaxClimbSpeed", 6.0, "a flyer's top speed upwards"),
            descent_speed: self.speed("MaxSinkSpeed", 10.0, "a flyer's top speed downwards"),
            deceleration: self.speed("Deceleration", 4.0, "how fast a flyer slows down"),
            pitch_range: [
                -self.angle("MaxSinkAngle", 85.0, "how steeply a flyer descends"),
                self.angle("MaxClimbAngle", 45.0, "how steeply a flyer climbs"),
            ],
            roll_angle: self.angle("MaxRollAngle", 45.0, "how far a flyer banks"),
            auto_level: self.keys.or("AutoLevel", self.scope.computed(boolean()), true, "whether it levels out"),
            height_over_ground: [lowest.min(highest), lowest.max(highest)],
            altitude_weight: self.speed("DesiredAltitudeWeight", 0.0, "how much it keeps its height in a chase"),
        }
    }

    fn dive(&mut self) -> Dive {
        let fast = self.speed("FastSwimThreshold", 0.6, "the share of its speed above which it is shown to swim fast");
        Dive {
            handling: Handling {
                sink_speed: self.sink_speed("MaxSinkSpeed"),
                run_thresholds: [fast; 2],
                ..self.handling(10.0, 10.0, 3.0)
            },
            speed: self.speed("MaxSwimSpeed", 3.0, "a diver's top speed, in blocks a second"),
            dive_speed: self.speed("MaxDiveSpeed", 8.0, "a diver's top speed up or down"),
            turn_angle: self.angle("MaxSwimTurnAngle", 90.0, "the turn above which a diver stops"),
            swim_depth: self.keys.or(
                "SwimDepth",
                self.scope.computed(between(-1.0, 1.0)),
                0.4,
                "where the surface is on a diver: -1 at its feet, 0 at its eyes, 1 at its top",
            ),
            height_over_ground: self.length("MinDepthAboveGround", 1.0, "how far a diver stays above the bottom"),
            depth: [
                self.length("MinDepthBelowSurface", 1.0, "how far a diver stays under the surface"),
                self.number("MaxDiveDepth", f64::MAX, limits::DISTANCE, "how deep a diver goes"),
            ],
        }
    }

    /// The arguments are the defaults of this type of controller.
    fn handling(&mut self, gravity: f64, fall_speed: f64, acceleration: f64) -> Handling {
        let threshold = self.speed("RunThreshold", 0.7, "the share of its top speed at which it is shown to run");
        let margin = self.speed("RunThresholdRange", 0.15, "how far beyond that share the gait changes");
        Handling {
            acceleration: self.speed("Acceleration", acceleration, "the speed that it gains in a second"),
            turn_speed: self.angle("MaxRotationSpeed", 360.0, "how many degrees it turns in a second"),
            head_turn_speed: self.angle("MaxHeadRotationSpeed", 360.0, "how many degrees its head turns in a second"),
            epsilon_angle: self.angle("EpsilonAngle", 3.0, "the turn below which it turns at once"),
            gravity: self.speed("Gravity", gravity, "how fast it gains speed in a fall"),
            fall_speed: self.speed("MaxFallSpeed", fall_speed, "its top speed in a fall"),
            sink_speed: 0.0,
            run_thresholds: [threshold - margin, threshold + margin],
        }
    }

    fn sink_speed(&mut self, key: &'static str) -> f64 {
        self.speed(key, 4.0, "how fast it sinks in a fluid")
    }

    fn speed(&mut self, key: &'static str, default: f64, meaning: &str) -> f64 {
        self.number(key, limits::SPEED, default, meaning)
    }

    fn length(&mut self, key: &'static str, default: f64, meaning: &str) -> f64 {
        self.number(key, limits::DISTANCE, default, meaning)
    }

    fn angle(&mut self, key: &'static str, default: f64, meaning: &str) -> f64 {
        self.number(key, limits::WEIGHT, default, meaning).to_radians()
    }

    fn number(&mut self, key: &'static str, limit: f64, default: f64, meaning: &str) -> f64 {
        self.keys.or(key, self.scope.computed(capped(limit)), default, meaning)
    }
}

/// A number from 0. Roles write huge ones for "no bound", so one above `limit` is lowered and not refused.
fn capped(limit: f64) -> impl Form<Value = f64> {
    at_least(0.0, f64::MAX).then(move |field, number| {
        if number > limit {
            let finding = Diagnostic::warning("limit", format!("Hylith lowers `{}` to {limit}", field.key()));
            field.report(finding.with_help(format!("write at most {limit}")));
        }
        Some(number.min(limit))
    })
}
