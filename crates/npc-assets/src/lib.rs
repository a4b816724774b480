#![doc = include_str!("../README.md")]

mod beacon;
mod bestiary;
pub mod check;
mod conditions;
mod curve;
mod entry;
mod expression;
mod flock;
pub mod limits;
mod marker;
mod read;
mod role;
mod schema;
mod sets;
mod suppression;
mod table;
mod world_spawn;

pub use beacon::{Beacon, Cooldown};
pub use bestiary::{Bestiary, Origin};
pub use conditions::{Conditions, LightRange, LightType, Window};
pub use curve::ScalingCurve;
pub use entry::{MovementMode, SpawnEntry};
pub use flock::Flock;
pub use marker::{Marker, MarkerEntry};
pub use role::{Dive, Fly, MotionController, Role, Temper, Walk};
pub use schema::Schema;
pub use sets::{BlockSet, RoleSet};
pub use suppression::Suppression;
pub use table::{Table, Unusable};
pub use world_spawn::{Clash, WorldSpawn};
