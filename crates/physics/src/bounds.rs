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

    /// The middle of the box.
    pub fn center(self) -> DVec3 {
        self.min.midpoint(self.max)
    }
}
