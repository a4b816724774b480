//! The wildlife of environments.

use crate::{Conditions, Origin, SpawnEntry};

/// A rule that adds roles to the wildlife of some environments.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct WorldSpawn {
    /// The asset's id.
    pub name: String,
    /// Where it comes from.
    pub origin: Origin,
    /// When and where it applies.
    pub conditions: Conditions,
    /// Its roles, each once.
    pub entries: Vec<SpawnEntry>,
    /// `MoonPhaseWeightModifiers`.
    pub moon_weights: Option<Vec<f64>>,
    /// Set if the whole file is off, because an earlier one has one of its roles in one of its environments.
    pub clash: Option<Clash>,
}

/// A pair of role and environment that two world spawns claim.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Clash {
    /// The id of the world spawn that keeps the pair.
    pub winner: String,
    /// The role.
    pub role: String,
    /// The environment.
    pub environment: String,
}

impl WorldSpawn {
    /// What its weights are multiplied by in a phase of the moon.
    pub fn moon_weight(&self, phase: u8) -> f64 {
        self.moon_weights.as_ref().map_or(1.0, |weights| weights.get(usize::from(phase)).copied().unwrap_or(0.0))
    }
}
