//! The bounds on roles and spawn rules. Each is far above real use, and caps what a server loops over or allocates.

use std::time::Duration;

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

/// The most elements in a list of a spawn rule or a role, such as `NPCs` or `Environments`.
pub const LIST_LENGTH: usize = 1024;

/// The most names and patterns in one list of a block set or an NPC group.
pub const SET_LENGTH: usize = 16_384;

/// The greatest weight, and the greatest size of a number in a curve.
pub const WEIGHT: f64 = 1e9;

/// The longest duration, in real or in game time: 3,650 days.
pub const DURATION: Duration = Duration::from_secs(3650 * 86_400);

/// The greatest speed in blocks a second, and the greatest gravity.
pub const SPEED: f64 = 256.0;

/// The furthest that an NPC sees, in blocks.
pub const VIEW_RANGE: f64 = 256.0;

/// The furthest that an NPC's hitbox and eyes may lie from its feet at its greatest scale, and its highest step.
pub const NPC_REACH: f64 = 64.0;

/// The least scale of an NPC.
pub const LEAST_SCALE: f64 = 0.001;

/// The most bytes in an expression.
pub const EXPRESSION_BYTES: usize = 4096;

/// The most operators, calls and brackets that may lie inside one another in an expression.
pub const EXPRESSION_DEPTH: usize = 64;

/// The most links in a chain of variants, of block sets or of NPC groups.
pub const CHAIN: usize = 64;
