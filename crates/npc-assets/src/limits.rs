//! The bounds on roles and spawn rules. Each is far above real use, and caps what a server loops over or allocates.

/// The greatest `SuppressionRadius`, `ExclusionRadius` and `DeactivationDistance`, in blocks.
pub const REACH: f64 = 16_384.0;

/// The greatest `BeaconRadius`, distance from a player, and drop height, in blocks.
pub const DISTANCE: f64 = 1024.0;

/// The greatest `SpawnRadius` of a beacon, in blocks.
pub const SPAWN_RADIUS: f64 = 256.0;

/// The furthest that a beacon's `YRange` may reach up or down, in blocks.
pub const HEIGHT: i32 = 1024;

/// The greatest `MaxSpawnedNPCs`, and the most that a scaling curve may add or take away.
pub const BEACON_NPCS: i32 = 1000;

/// The largest wave before scaling, and the largest flock.
pub const GROUP_SIZE: i32 = 256;

/// The greatest weight, and the greatest size of a number in a curve.
pub const WEIGHT: f64 = 1e9;

/// The greatest speed in blocks a second, and the greatest gravity.
pub const SPEED: f64 = 256.0;

/// The furthest that an NPC sees, in blocks.
pub const VIEW_RANGE: f64 = 256.0;

/// The furthest that an NPC's hitbox and eyes may lie from its feet at its greatest scale, and its highest step.
pub const NPC_REACH: f64 = 64.0;

/// The least scale of an NPC.
pub const MIN_SCALE: f64 = 0.001;
