//! Beacons, which spawn waves of NPCs around players.

use std::sync::Arc;
use std::time::Duration;

use crate::{Conditions, Origin, ScalingCurve, SpawnEntry, Suppression};

/// The rules of a beacon. Lengths are in blocks, and each range has its lesser end first.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Beacon {
    /// The asset's id.
    pub name: String,
    /// Where it comes from.
    pub origin: Origin,
    /// When and where one is created.
    pub conditions: Conditions,
    /// Its roles.
    pub entries: Vec<SpawnEntry>,
    /// The model that players in creative mode see, if it is not the usual one.
    pub model: Option<String>,
    /// The distance from a player at which it prefers to spawn.
    pub target_distance: f64,
    /// The least distance from that player.
    pub min_distance: f64,
    /// Players within it wake the beacon, and its NPCs beyond it time out.
    pub radius: f64,
    /// Half the side of the square that is searched for positions.
    pub spawn_radius: f64,
    /// The heights of players and positions, from the beacon's block.
    pub y_range: [i32; 2],
    /// The most NPCs, before scaling.
    pub max_npcs: u32,
    /// The size of a wave, before scaling.
    pub wave: [u32; 2],
    /// The pause after a wave.
    pub cooldown: Cooldown,
    /// The real time for which a new beacon waits before its first wave.
    pub initial_delay: Option<[Duration; 2]>,
    /// The real time after which an idle NPC leaves.
    pub idle_time: Duration,
    /// The game time after which a beacon without players is removed.
    pub vacant_time: Option<Duration>,
    /// The state in which its NPCs start.
    pub state: Option<String>,
    /// The sub-state in which its NPCs start.
    pub sub_state: Option<String>,
    /// The target slot in which its NPCs get the player whom they were spawned for.
    pub target_slot: String,
    /// The suppression that applies around the beacon itself.
    pub suppression: Option<Arc<Suppression>>,
    /// Whether it spawns in spite of suppressors.
    pub overrides_suppressors: bool,
    /// What is added to `max_npcs`.
    pub max_curve: Option<ScalingCurve>,
    /// What is added to `wave`.
    pub wave_curve: Option<ScalingCurve>,
}

/// A range from which a pause is drawn.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Cooldown {
    /// The shortest and the longest pause.
    pub range: [Duration; 2],
    /// Whether they are real time, and not game time.
    pub is_real_time: bool,
}
