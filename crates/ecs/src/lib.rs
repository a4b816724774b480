#![doc = include_str!("../README.md")]

mod changes;
mod codec;
mod events;
mod filter;
mod handle;
mod label;
mod lifecycle;
mod merge;
mod order;
mod registry;
mod runner;
mod saved;
mod spec;
mod stale;
mod store;
mod stored;
mod timings;

pub use bson;
pub use changes::ComponentChanged;
pub use codec::{Codec, CodecError};
pub use events::{Cancellable, GameEvent, Raised};
pub use filter::Filter;
pub use handle::{EntityHandle, InvalidHandle};
pub use label::Label;
pub use lifecycle::{AddReason, EntityAdded, EntityRemoving, InStore, RemoveReason, adopt};
pub use merge::carry_over;
pub use order::OrderError;
pub use runner::{Delta, Fatal, RunMode, contain, run_systems};
pub use spec::{OrderPriority, Phase, SystemSpec};
pub use store::{Store, StoreCommands};
pub use stored::Stored;
pub use timings::{Timing, Timings};
