//! Reads a role's motion controllers.

use hylith_packs::Diagnostic;
use hylith_packs::form::{Form, Keys, at_least, between, custom, non_empty_string};
use serde_json::json;

use super::scope::Scope;
use crate::{Dive, Fly, MotionController, Walk, limits};

/// The game's own types of motion controller.
const TYPES: [&str; 3] = ["Walk", "Fly", "Dive"];

/// One entry of `MotionControllerList`. The inner `None` is for a type that a plugin defines.
pub(super) fn controller(keys: &mut Keys<'_>, scope: &Scope<'_>) -> Option<Option<MotionController>> {
    keys.allow_others();
    let kind =
        custom(|field| non_empty_string().read(field), || json!({"type": "string", "minLength": 1, "examples": TYPES}));
    let kind = keys.required("Type", kind, "`Walk`, `Fly`, `Dive`, or a type that a plugin defines");
    if let Some(other) = kind.as_deref().filter(|kind| !TYPES.contains(kind)) {
        let finding = match hylith_packs::nearest(other, TYPES) {
            Some(meant) => Diagnostic::warning("plugin-controller", format!("`{other}` is no controller of the game"))
                .with_help(format!("did you mean `{meant}`?")),
            None => {
                Diagnostic::note("plugin-controller", format!("Hylith skips `{other}`, which a plugin must define"))
                    .with_help("keep a `Walk`, `Fly` or `Dive` controller beside it")
            }
        };
        keys.at("Type").report(finding);
        return Some(None);
    }
    let mut number = |key, limit, default, meaning| keys.or(key, scope.computed(capped(limit)), default, meaning);
    let gravity = number("Gravity", limits::SPEED, 10.0, "how fast it gains speed in a fall");
    let walk = Walk {
        speed: number("MaxWalkSpeed", limits::SPEED, 3.0, "a walker's top speed, in blocks a second"),
        gravity,
        fall_speed: number("MaxFallSpeed", limits::SPEED, 8.0, "a walker's top speed in a fall"),
        climb_height: number("MaxClimbHeight", limits::NPC_REACH, 1.3, "the highest step that a walker takes"),
        drop_height: number("MaxDropHeight", limits::DISTANCE, 3.0, "the deepest drop that a walker takes"),
    };
    let lowest = number("MinHeightOverGround", limits::DISTANCE, 1.0, "how low a flyer goes");
    let highest = number("MaxHeightOverGround", limits::DISTANCE, 20.0, "how high a flyer goes");
    let fly = Fly {
        speed: number("MaxHorizontalSpeed", limits::SPEED, 8.0, "a flyer's top speed, in blocks a second"),
        climb_speed: number("MaxClimbSpeed", limits::SPEED, 6.0, "a flyer's top speed upwards"),
        height_over_ground: [lowest.min(highest), lowest.max(highest)],
    };
    let dive = Dive {
        speed: number("MaxSwimSpeed", limits::SPEED, 3.0, "a diver's top speed, in blocks a second"),
        gravity,
        swim_depth: keys.or(
            "SwimDepth",
            scope.computed(between(-1.0, 1.0)),
            0.4,
            "where the surface is on a diver: -1 at its feet, 0 at its eyes, 1 at its top",
        ),
    };
    Some(Some(match &*kind? {
        "Walk" => MotionController::Walk(walk),
        "Fly" => MotionController::Fly(fly),
        _ => MotionController::Dive(dive),
    }))
}

/// A number from 0. Roles write huge ones for "no bound", so one above `limit` is lowered and not refused.
pub(super) fn capped(limit: f64) -> impl Form<Value = f64> {
    at_least(0.0, f64::MAX).then(move |field, number| {
        if number > limit {
            let finding = Diagnostic::warning("limit", format!("Hylith lowers `{}` to {limit}", field.key()));
            field.report(finding.with_help(format!("write at most {limit}")));
        }
        Some(number.min(limit))
    })
}
