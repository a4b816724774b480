//! Turns an NPC's head, and its body after it.

use hylith_content::Content;
use hylith_npc_assets::tree::Range;
use hylith_npc_assets::{MotionController, Role};
use hylith_world::Transform;

use super::{Body, Gaze};
use crate::geometry::{turn_towards, wrap};

/// How many degrees the head turns to either side if the model does not say.
const DEFAULT_YAW_RANGE: [f32; 2] = [-45.0, 45.0];
/// The same for up and down.
const DEFAULT_PITCH_RANGE: [f32; 2] = [-89.0, 89.0];

impl Body {
    /// How far the head of a role turns from its body: in yaw, and in pitch.
    pub(crate) fn head_ranges(role: &Role, content: &Content) -> [Range; 2] {
        let [yaw, pitch] = content.model(&role.model).map(|model| model.head_ranges()).unwrap_or_default();
        let radians = |[first, second]: [f32; 2]| {
            [first.min(second), first.max(second)].map(|degrees| f64::from(degrees).to_radians())
        };
        let of_model = radians(pitch.unwrap_or(DEFAULT_PITCH_RANGE));
        [radians(yaw.unwrap_or(DEFAULT_YAW_RANGE)), role.tree().settings.head_pitch_range.unwrap_or(of_model)]
    }

    /// How far its head turns to either side.
    pub(crate) fn head_yaw_range(&self) -> Range {
        self.head_ranges[0]
    }

    /// `yaw_before` is the body's yaw before this move.
    pub(super) fn turn_head(
        &self,
        controller: &MotionController,
        gaze: Option<Gaze>,
        place: &mut Transform,
        (yaw_before, may_turn_body): (f32, bool),
        seconds: f64,
    ) {
        if gaze.is_none() && place.look.yaw == yaw_before && place.look.pitch == 0.0 {
            place.look.yaw = place.body.yaw;
            return;
        }
        let (handling, [[left, right], [lowest, highest]]) = (controller.handling(), self.head_ranges);
        let mut body_yaw = f64::from(place.body.yaw);
        let Gaze { yaw, pitch, turn_factor } = gaze.unwrap_or(Gaze { yaw: body_yaw, pitch: 0.0, turn_factor: 1.0 });
        if may_turn_body {
            let offset = wrap(yaw - body_yaw);
            let limit = handling.turn_speed * turn_factor * seconds;
            body_yaw = wrap(body_yaw + (offset - offset.clamp(left, right)).clamp(-limit, limit));
            place.body.yaw = body_yaw as f32;
        }
        let limit = (handling.head_turn_speed * turn_factor * seconds).max(handling.epsilon_angle);
        let offset = wrap(turn_towards(place.look.yaw.into(), yaw, limit) - body_yaw);
        place.look.yaw = wrap(body_yaw + offset.clamp(left, right)) as f32;
        place.look.pitch = turn_towards(place.look.pitch.into(), pitch.clamp(lowest, highest), limit) as f32;
    }
}
