//! Moving a body through the blocks: sweeps, falling and knock-back.

use bevy_ecs::prelude::*;
use glam::DVec3;

use crate::{BlockView, BoundingBox};

/// The longest move that is tested at once, in blocks. It is less than the smallest body plus the thinnest wall, so
/// nothing passes through one.
pub const MAX_STEP: f64 = 0.45;
/// The most steps of one sweep. A longer move is cut short.
const MAX_STEPS: f64 = 128.0;
/// How fast a knock-back fades, as the exponent for one second. The game keeps 0.82 of it in each sixtieth.
const KNOCKBACK_DECAY: f64 = 11.9;
/// The fastest knock-back, in blocks a second.
const MAX_KNOCKBACK: f64 = 40.0;
/// A slower knock-back than this has ended.
const MIN_KNOCKBACK: f64 = 0.1;

/// Where a [`sweep`] has ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sweep {
    /// Where the feet are now.
    pub feet: DVec3,
    /// For x, y and z, whether a block has stopped the move along that axis.
    pub is_blocked: [bool; 3],
}

/// How a kind of body falls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gravity {
    /// The speed that it gains in a second.
    pub acceleration: f64,
    /// The fastest that it falls.
    pub max_speed: f64,
}

/// Where a step of [`Gravity::fall`] has ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fall {
    /// Where the feet are now.
    pub feet: DVec3,
    /// The upward speed, which is negative while it falls and 0 once it has landed.
    pub vertical_speed: f64,
    /// Whether it stands on a block.
    pub has_landed: bool,
}

/// The level velocity that blows have given an entity which the server moves. It soon fades.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Knockback(DVec3);

/// Moves a body by `displacement`. Where a block is in the way, it slides along that. `body` is measured from the feet.
pub fn sweep(blocks: &BlockView<'_>, body: BoundingBox, feet: DVec3, displacement: DVec3) -> Sweep {
    let displacement = displacement.clamp_length_max(MAX_STEP * MAX_STEPS);
    let steps = (displacement.length() / MAX_STEP).ceil();
    let mut sweep = Sweep { feet, is_blocked: [false; 3] };
    for _ in 0..steps as usize {
        for axis in [0, 2, 1] {
            if displacement[axis] == 0.0 || sweep.is_blocked[axis] {
                continue;
            }
            let next = sweep.feet + DVec3::AXES[axis] * displacement[axis] / steps;
            if blocks.obstacle(body.at(next)).is_none() {
                sweep.feet = next;
            } else {
                sweep.is_blocked[axis] = true;
            }
        }
    }
    sweep
}

impl Gravity {
    /// Lets a body rise or fall for `seconds`, starting at an upward speed. `body` is measured from the feet.
    pub fn fall(
        self,
        blocks: &BlockView<'_>,
        body: BoundingBox,
        feet: DVec3,
        vertical_speed: f64,
        seconds: f64,
    ) -> Fall {
        let vertical_speed = (vertical_speed - self.acceleration * seconds).max(-self.max_speed);
        let rise = vertical_speed * seconds;
        if rise > 0.0 {
            let Sweep { feet, is_blocked: [_, has_hit_ceiling, _] } = sweep(blocks, body, feet, DVec3::Y * rise);
            return Fall {
                feet,
                vertical_speed: if has_hit_ceiling { 0.0 } else { vertical_speed },
                has_landed: false,
            };
        }
        match blocks.ground(body, feet, -rise) {
            Some(height) => Fall { feet: feet.with_y(height), vertical_speed: 0.0, has_landed: true },
            None => Fall { feet: feet + DVec3::Y * rise, vertical_speed, has_landed: false },
        }
    }
}

impl Knockback {
    /// Adds the level part of `velocity`.
    pub fn add(&mut self, velocity: DVec3) {
        if velocity.is_finite() {
            self.0 = (self.0 + velocity.with_y(0.0)).clamp_length_max(MAX_KNOCKBACK);
        }
    }

    /// Whether it has not faded yet.
    pub fn is_active(&self) -> bool {
        self.0 != DVec3::ZERO
    }

    /// Carries a body along for `seconds`, and gives where its feet are then. Walls stop it; cliffs and harm do not.
    pub fn carry(&mut self, blocks: &BlockView<'_>, body: BoundingBox, feet: DVec3, seconds: f64) -> DVec3 {
        let share_left = (-KNOCKBACK_DECAY * seconds).exp();
        let feet = sweep(blocks, body, feet, self.0 * (1.0 - share_left) / KNOCKBACK_DECAY).feet;
        self.0 *= share_left;
        if self.0.length() <= MIN_KNOCKBACK {
            self.0 = DVec3::ZERO;
        }
        feet
    }
}
