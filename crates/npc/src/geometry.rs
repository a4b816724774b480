//! Angles, random draws and arcs. A yaw of 0 looks north, which is -z, and a positive pitch looks up.

use std::f64::consts::{PI, TAU};

use fastrand::Rng;
use glam::DVec3;
use hylith_npc_assets::tree::Range;

/// The level unit vector of a yaw.
pub(crate) fn forward(yaw: f64) -> DVec3 {
    let (sin, cos) = yaw.sin_cos();
    DVec3::new(-sin, 0.0, -cos)
}

/// The unit vector of a yaw and a pitch.
pub(crate) fn direction(yaw: f64, pitch: f64) -> DVec3 {
    let (sin, cos) = pitch.sin_cos();
    (forward(yaw) * cos).with_y(sin)
}

pub(crate) fn yaw_of(way: DVec3) -> f64 {
    (-way.x).atan2(-way.z)
}

pub(crate) fn pitch_of(way: DVec3) -> f64 {
    way.y.atan2(level(way).length())
}

/// A vector without its height.
pub(crate) fn level(way: DVec3) -> DVec3 {
    way.with_y(0.0)
}

/// The same angle, from -π to π.
pub(crate) fn wrap(angle: f64) -> f64 {
    if angle.abs() <= PI { angle } else { (angle + PI).rem_euclid(TAU) - PI }
}

/// Turns an angle towards another the shorter way round, by at most `limit`.
pub(crate) fn turn_towards(from: f64, to: f64, limit: f64) -> f64 {
    wrap(from + wrap(to - from).clamp(-limit, limit))
}

/// Whether a way lies within a sector of some width round a yaw. Height does not count.
pub(crate) fn is_in_sector(way: DVec3, yaw: f64, width: f64) -> bool {
    width >= TAU || wrap(yaw_of(way) - yaw).abs() <= width / 2.0
}

pub(crate) fn draw(rng: &mut Rng, [min, max]: Range) -> f64 {
    if min == max { min } else { min + (max - min) * rng.f64() }
}

/// A number from `-spread` to `spread`.
pub(crate) fn jitter(rng: &mut Rng, spread: f64) -> f64 {
    draw(rng, [-spread, spread])
}

/// Draws one of some items by its weight.
pub(crate) fn draw_weighted<T>(rng: &mut Rng, items: impl Iterator<Item = (f64, T)>) -> Option<T> {
    let (mut sum, mut drawn) = (0.0, None);
    for (weight, item) in items {
        sum += weight;
        if rng.f64() * sum < weight {
            drawn = Some(item);
        }
    }
    drawn
}

pub(crate) fn contains([min, max]: Range, value: f64) -> bool {
    min <= value && value <= max
}

/// The pitch at which something thrown at `speed` arrives at the offset `way`, if it can get that far. There are two
/// such pitches: the flat one, and the high one.
pub(crate) fn launch_pitch(way: DVec3, speed: f64, gravity: f64, is_high: bool) -> Option<f64> {
    if gravity <= 0.0 {
        return Some(pitch_of(way));
    }
    let (distance, speed_squared) = (level(way).length(), speed * speed);
    let discriminant = speed_squared.powi(2) - gravity * (gravity * distance.powi(2) + 2.0 * way.y * speed_squared);
    if discriminant < 0.0 {
        return None;
    }
    let root = if is_high { discriminant.sqrt() } else { -discriminant.sqrt() };
    Some((speed_squared + root).atan2(gravity * distance))
}
