//! Reads the shape of a `Selector`. Angles are degrees in packs, and radians in the record.

use hylith_packs::form::Keys;
use hylith_protocol::packets as p;

use super::NO_INDEX;
use crate::plain_keys::PlainKeys;

/// How far any shape reaches, in blocks. It bounds the work of one step.
const MAX_REACH: f32 = 128.0;
/// The game's own limit for a circle or a cylinder.
const MAX_RANGE: f32 = 30.0;

const SHAPES: &[(&str, Shape)] = &[
    ("Horizontal", Shape::Horizontal),
    ("Stab", Shape::Stab),
    ("AOECircle", Shape::Circle),
    ("AOECylinder", Shape::Cylinder),
    ("Raycast", Shape::Raycast),
    ("Donut", Shape::Donut),
];

#[derive(Clone, Copy)]
enum Shape {
    Horizontal,
    Stab,
    Circle,
    Cylinder,
    Raycast,
    Donut,
}

/// A shape that is missing or unknown becomes a circle that selects nothing.
pub(super) fn decode(keys: Option<Keys<'_>>) -> p::Selector {
    let nothing = || p::AOECircleSelector::default().into();
    let Some(mut keys) = keys else { return nothing() };
    let keys = &mut keys;
    let offset = keys.vector("Offset").map(|offset| offset.as_vec3().clamp_length_max(MAX_REACH).to_array());
    match keys.at("Id").required().type_choice(SHAPES) {
        Some(Shape::Horizontal) => p::HorizontalSelector {
            extend_top: length(keys, "ExtendTop", 1.0),
            extend_bottom: length(keys, "ExtendBottom", 1.0),
            yaw_length: angle(keys, "Length", 0.0),
            yaw_start_offset: angle(keys, "YawStartOffset", 0.0),
            pitch_offset: angle(keys, "PitchOffset", 0.0),
            roll_offset: angle(keys, "RollOffset", 0.0),
            start_distance: length(keys, "StartDistance", 0.01),
            end_distance: length(keys, "EndDistance", 0.0),
            direction: keys.member("Direction").unwrap_or_default(),
            test_line_of_sight: keys.flag("TestLineOfSight", true),
            ignore_pitch: keys.flag("IgnorePitch", false),
            ignore_yaw: keys.flag("IgnoreYaw", false),
            anchor: keys.member("Anchor").unwrap_or_default(),
        }
        .into(),
        Some(Shape::Stab) => p::StabSelector {
            extend_top: length(keys, "ExtendTop", 1.0),
            extend_bottom: length(keys, "ExtendBottom", 1.0),
            extend_left: length(keys, "ExtendLeft", 1.0),
            extend_right: length(keys, "ExtendRight", 1.0),
            yaw_offset: angle(keys, "YawOffset", 0.0),
            pitch_offset: angle(keys, "PitchOffset", 0.0),
            roll_offset: angle(keys, "RollOffset", 0.0),
            start_distance: length(keys, "StartDistance", 0.01),
            end_distance: length(keys, "EndDistance", 0.0),
            test_line_of_sight: keys.flag("TestLineOfSight", false),
            ignore_pitch: keys.flag("IgnorePitch", false),
            ignore_yaw: keys.flag("IgnoreYaw", false),
            anchor: keys.member("Anchor").unwrap_or_default(),
            size_attribute: None,
        }
        .into(),
        Some(Shape::Circle) => {
            let range = length(keys, "Range", 0.0).min(MAX_RANGE);
            p::AOECircleSelector { range, offset, size_attribute: None }.into()
        }
        Some(Shape::Cylinder) => {
            let range = length(keys, "Range", 0.0).min(MAX_RANGE);
            p::AOECylinderSelector { range, height: length(keys, "Height", 0.0), offset }.into()
        }
        Some(Shape::Raycast) => p::RaycastSelector {
            offset,
            distance: length(keys, "Distance", 30.0) as i32,
            block_tag_index: NO_INDEX,
            ignore_fluids: keys.flag("IgnoreFluids", false),
            ignore_empty_collision_material: keys.flag("IgnoreEmptyCollisionMaterial", false),
            distance_attribute: None,
        }
        .into(),
        Some(Shape::Donut) => p::DonutSelector {
            min_radius: length(keys, "MinRadius", 0.0),
            max_radius: length(keys, "MaxRadius", 0.0),
            width: length(keys, "Width", 0.1),
            height: length(keys, "Height", 0.1),
            angle: angle(keys, "AngleDeg", 360.0),
            offset,
            yaw_offset: angle(keys, "YawOffsetDeg", 0.0),
        }
        .into(),
        None => {
            keys.field().has_other_keys();
            nothing()
        }
    }
}

fn length(keys: &mut Keys<'_>, key: &'static str, default: f32) -> f32 {
    keys.float(key, default).clamp(-MAX_REACH, MAX_REACH)
}

fn angle(keys: &mut Keys<'_>, key: &'static str, default: f32) -> f32 {
    keys.float(key, default).clamp(-720.0, 720.0).to_radians()
}
