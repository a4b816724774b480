//! The box that stands for an entity's body.

use bevy_ecs::prelude::*;
use glam::DVec3;

/// The space that an entity takes, measured from its feet. An entity with a `Model` is given its model's.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct BoundingBox {
    /// The lowest corner.
    pub min: DVec3,
    /// The highest corner.
    pub max: DVec3,
}

impl BoundingBox {
    /// The same box in world coordinates, for an entity whose feet are at `feet`.
    #[must_use]
    pub fn at(self, feet: DVec3) -> Self {
        Self { min: feet + self.min, max: feet + self.max }
    }

    /// The box with each face moved inwards by `margin`.
    #[must_use]
    pub fn shrunk(self, margin: f64) -> Self {
        Self { min: self.min + margin, max: self.max - margin }
    }

    /// Whether the two share some space. Boxes that only touch do not.
    pub fn overlaps(self, other: Self) -> bool {
        self.min.cmplt(other.max).all() && self.max.cmpgt(other.min).all()
    }

    /// The point of the box that is nearest to `point`.
    pub fn nearest_to(self, point: DVec3) -> DVec3 {
        point.max(self.min).min(self.max)
    }

    /// The share, from 0 to 1, of the line from `from` to `to` after which it first meets the box, if it does.
    pub fn intersect_line(self, from: DVec3, to: DVec3) -> Option<f64> {
        let (mut enters, mut leaves) = (0.0_f64, 1.0_f64);
        for axis in 0..3 {
            let length = to[axis] - from[axis];
            if length == 0.0 {
                if !(self.min[axis]..=self.max[axis]).contains(&from[axis]) {
                    return None;
                }
                continue;
            }
            let (at_min, at_max) = ((self.min[axis] - from[axis]) / length, (self.max[axis] - from[axis]) / length);
            enters = enters.max(at_min.min(at_max));
            leaves = leaves.min(at_min.max(at_max));
        }
        (enters <= leaves).then_some(enters)
    }

    /// The middle of the box.
    pub fn center(self) -> DVec3 {
        self.min.midpoint(self.max)
    }
}
