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

/// The furthest that a sensor or a message searches for entities, in blocks.
pub const VIEW_RANGE: f64 = 256.0;

/// The furthest that an NPC's hitbox and eyes may lie from its feet at its greatest scale, and its highest step.
pub const NPC_REACH: f64 = 64.0;

/// The least scale of an NPC.
pub const MIN_SCALE: f64 = 0.001;

/// The furthest that an NPC searches for blocks, or keeps apart from others.
pub const BLOCK_RANGE: f64 = 64.0;

/// The most nodes of one search for a path.
pub const PATH_NODES: usize = 4096;

/// The most instructions, sensors, filters, actions, motions and references in one role, with each use of a component.
pub const TREE_PARTS: usize = 32_768;

/// The most of those that lie inside one another.
pub const TREE_DEPTH: usize = 96;

/// The most of those in all the roles that are compiled while the packs are loaded.
pub const LOADED_TREE_PARTS: usize = 4 << 20;

/// The most states of one role, and likewise its sub-states, slots, flags, timers, alarms and messages.
pub const NAMES: usize = 1024;
