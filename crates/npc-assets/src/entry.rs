//! The `NPCs` of world spawns and beacons.

use std::sync::Arc;

use crate::{BlockSet, Flock};

/// One role that a rule may spawn.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SpawnEntry {
    /// The role's id, as written. The entry is kept whether the role is usable or not.
    pub role: String,
    /// Its chance, relative to the others.
    pub weight: f64,
    /// The blocks that the ground may be. A set that is not loaded has no members.
    pub block_set: Option<Arc<BlockSet>>,
    /// The tag that the fluid must have, where there is one.
    pub fluid_tag: Option<String>,
    /// The group in which it appears. A flock that is not loaded counts as none.
    pub flock: Option<Arc<Flock>>,
    /// `MovementModes`. Where it is empty, the role's controllers decide.
    pub modes: Vec<(MovementMode, f64)>,
    /// Whether modes in which the role cannot breathe are left out.
    pub is_safe: bool,
}

/// How an NPC is placed. Its `Debug` form is its key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum MovementMode {
    /// On dry ground.
    Walk,
    /// On the ground under shallow water.
    Wade,
    /// On the ground under deep water.
    UnderwaterWalk,
    /// Swimming.
    Dive,
    /// In the air.
    Fly,
}
