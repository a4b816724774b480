//! Where an entity is.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_protocol::packets::Direction;

/// How far from the origin, in blocks along any axis, anything can be.
pub const WORLD_LIMIT: f64 = 30_000_000.0;

/// An entity's position and facing. Angles are radians; a yaw of 0 looks north, which is -z.
///
/// An entity that has one is saved with the column that it is in, and is synced to those who can see it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(on_insert = super::index::on_transform, on_remove = super::index::on_no_transform)]
#[non_exhaustive]
pub struct Transform {
    /// Where the feet are.
    pub position: DVec3,
    /// Where the body faces.
    pub body: Direction,
    /// Where the head looks.
    pub look: Direction,
}

impl Transform {
    /// At `position`, facing north.
    pub fn at(position: DVec3) -> Self {
        Self { position, ..Self::default() }
    }

    /// Whether `position` is finite and within [`WORLD_LIMIT`].
    pub fn is_possible(position: DVec3) -> bool {
        position.is_finite() && position.abs().max_element() <= WORLD_LIMIT
    }
}

/// The unit vector in which a yaw and a pitch look.
pub fn forward(look: Direction) -> DVec3 {
    DVec3::NEG_Z.rotate_x(look.pitch.into()).rotate_y(look.yaw.into())
}
