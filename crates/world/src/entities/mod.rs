//! The components that every plugin can count on, and the ways to find entities.

mod codecs;
mod components;
mod index;
mod transform;

pub(crate) use codecs::register;
pub use components::*;
pub(crate) use index::identify;
pub use index::{Entities, EntityUuid, NetworkId};
pub use transform::{Transform, WORLD_LIMIT, forward};
