//! Spawns at a fixed spot.

use std::sync::Arc;
use std::time::Duration;

use crate::{Flock, Origin};

/// The rules of a marker. Lengths are in blocks.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Marker {
    /// The asset's id.
    pub name: String,
    /// Where it comes from.
    pub origin: Origin,
    /// What it may spawn. There is at least one.
    pub entries: Vec<MarkerEntry>,
    /// The model that players in creative mode see, if it is not the usual one.
    pub model: Option<String>,
    /// It does not spawn while a player in adventure mode is this near.
    pub exclusion_radius: f64,
    /// The furthest that an NPC may stand from the marker.
    pub max_drop_height: f64,
    /// Whether respawn times are real time, and not game time.
    pub is_real_time: bool,
    /// Whether it spawns only when it is triggered.
    pub is_manual: bool,
    /// Its NPCs are stored away when no player is this near.
    pub deactivation_distance: f64,
    /// The real time without a player nearby after which its NPCs are stored away.
    pub deactivation_time: Duration,
    /// Where its NPCs may stand.
    pub placement: Placement,
}

/// The keys that say where a marker's NPCs may stand.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Placement {
    /// `ValidatePosition`: a marker that is inside blocks spawns nothing.
    pub refuses_inside_blocks: bool,
    /// `ValidateBelowPosition`: a marker over empty space spawns nothing.
    pub refuses_over_empty_space: bool,
    /// `BlockOverlapHeightCompensation`: how far a marker that is inside blocks may be lifted out of them.
    pub max_lift: f64,
    /// `RequireFitAtMarkerHeight`: the NPC must also fit at the marker's own height.
    pub must_fit_at_marker_height: bool,
    /// `MaxHorizontalSpawnOffset`: how far from the marker a place is searched for.
    pub max_offset: f64,
    /// Whether `SpawnPositionSearch` is `Range`, which is all round. `Line` is along the marker's facing.
    pub searches_all_round: bool,
}

/// One thing that a marker may spawn.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct MarkerEntry {
    /// The role's id, as written, or `None` for nothing at all.
    pub role: Option<String>,
    /// Its chance, relative to the others.
    pub weight: f64,
    /// The time until the next spawn: `RealtimeRespawnTime` or `SpawnAfterGameTime`, whichever the marker uses.
    pub respawn: Duration,
    /// The group in which it appears.
    pub flock: Option<Arc<Flock>>,
}
