//! The motions of the head.

use hylith_npc_assets::tree::{HeadMotion, Observe};

use super::{Sensed, Thinker};
use crate::body::Gaze;
use crate::geometry::{draw, pitch_of, wrap, yaw_of};

/// How near a head must be to an angle to have arrived there: 3 degrees.
const TOLERANCE: f64 = 3.0_f64.to_radians();
/// The most seconds that a head turns towards one angle. The model may not let it get there.
const MAX_TURN_SECONDS: f64 = 2.0;

/// How far `Observe` has come.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct HeadProgress {
    /// Where it looks, from the body's yaw.
    angle: f64,
    /// How many angles it has looked at.
    step: u32,
    is_turning: bool,
    /// When its turn or its pause ends.
    until: Option<f64>,
}

impl Thinker<'_> {
    pub(super) fn move_head(&mut self, motion: &HeadMotion, sensed: Sensed) -> Option<Gaze> {
        match *motion {
            HeadMotion::Watch { relative_turn_speed } => {
                let way = sensed.creature().map(|other| self.eye_of(other)).or(sensed.position())? - self.eye();
                Some(Gaze { yaw: yaw_of(way), pitch: pitch_of(way), turn_factor: relative_turn_speed })
            }
            HeadMotion::Aim(ref aim) => self.aim(aim, sensed),
            HeadMotion::Observe(ref observe) => Some(self.observe(observe)),
            HeadMotion::Rotate { rotation_speed, clear_pitch } => {
                let (yaw, pitch) =
                    (f64::from(self.place.look.yaw), if clear_pitch { 0.0 } else { self.place.look.pitch.into() });
                Some(Gaze { yaw: yaw + rotation_speed * self.seconds, pitch, turn_factor: 1.0 })
            }
        }
    }

    fn observe(&mut self, observe: &Observe) -> Gaze {
        let (mut progress, body_yaw) = (self.memory.head_progress, f64::from(self.place.body.yaw));
        let has_arrived = wrap(body_yaw + progress.angle - f64::from(self.place.look.yaw)).abs() <= TOLERANCE;
        let is_over = progress.until.is_none_or(|until| self.memory.has_reached(until));
        if progress.until.is_none() || progress.is_turning && (has_arrived || is_over) {
            (progress.is_turning, progress.until) = (false, Some(self.deadline(observe.pause_time)));
        } else if is_over {
            // It sweeps from one end of the range to the other, and back.
            let ([first, last], segments) = (observe.angle_range, observe.view_segments);
            let share = f64::from(segments.abs_diff((progress.step + segments) % (2 * segments))) / f64::from(segments);
            let angle = if observe.pick_random_angle {
                draw(self.rng, observe.angle_range)
            } else {
                first + (last - first) * share
            };
            progress = HeadProgress {
                angle,
                step: progress.step + 1,
                is_turning: true,
                until: Some(self.memory.now + MAX_TURN_SECONDS),
            };
        }
        self.memory.head_progress = progress;
        // Beyond the model's range the body would turn after the head, and the angle would move on with it.
        let [left, right] = self.world.get::<crate::Body>(self.entity).map_or([0.0; 2], |body| body.head_yaw_range());
        Gaze { yaw: body_yaw + progress.angle.clamp(left, right), pitch: 0.0, turn_factor: observe.relative_turn_speed }
    }
}
