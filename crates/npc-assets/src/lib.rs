#![doc = include_str!("../README.md")]

mod beacon;
mod bestiary;
mod conditions;
mod curve;
mod entry;
mod flock;
pub mod limits;
mod marker;
mod read;
mod role;
mod role_set;
mod suppression;
mod world_spawn;

pub use beacon::{Beacon, Cooldown};
pub use bestiary::{Bestiary, Origin};
pub use conditions::{Conditions, LightRange, LightType, Window};
pub use curve::ScalingCurve;
pub use entry::{MovementMode, SpawnEntry};
pub use flock::Flock;
pub use hylith_content::BlockSet;
pub use hylith_packs::{Table, Unusable};
pub use marker::{Marker, MarkerEntry};
pub use read::schemas;
pub use role::{Dive, Fly, MotionController, Role, Temper, Walk};
pub use role_set::RoleSet;
pub use suppression::Suppression;
pub use world_spawn::{Clash, WorldSpawn};
