#![doc = include_str!("../README.md")]

mod attitude;
mod beacon;
mod bestiary;
mod conditions;
mod controller;
mod curve;
mod entry;
mod flock;
pub mod kinds;
pub mod limits;
mod marker;
mod read;
mod role;
mod role_set;
mod suppression;
pub mod tree;
mod world_spawn;

pub use attitude::{Attitude, Attitudes, ItemAttitude};
pub use beacon::{Beacon, Cooldown};
pub use bestiary::{Bestiary, Origin};
pub use conditions::{Conditions, LightRange, LightType, Window};
pub use controller::{ControllerKind, Dive, Fly, Handling, MotionController, Walk};
pub use curve::ScalingCurve;
pub use entry::{MovementMode, SpawnEntry};
pub use flock::Flock;
pub use hylith_content::BlockSet;
pub use hylith_packs::{Table, Unusable};
pub use marker::{Marker, MarkerEntry, Placement};
pub use read::schemas;
pub use role::Role;
pub use role_set::RoleSet;
pub use suppression::Suppression;
pub use world_spawn::{Clash, WorldSpawn};
