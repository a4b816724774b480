//! Zones without spawns.

use crate::{Origin, RoleSet};

/// What a suppressor keeps from spawning around it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Suppression {
    /// The asset's id.
    pub name: String,
    /// Where it comes from.
    pub origin: Origin,
    /// Its reach, in blocks.
    pub radius: f64,
    /// The roles of its `SuppressedGroups`, or `None` for every role.
    pub roles: Option<RoleSet>,
    /// Whether it holds markers back too.
    pub suppresses_markers: bool,
}
