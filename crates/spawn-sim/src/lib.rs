#![doc = include_str!("../README.md")]

mod arena;
mod caveats;
mod explain;
mod page;
mod sandbox;
mod setup;
mod simulate;
mod subject;
mod text;

pub use arena::{Encounter, Encountered, Opponent, Tactic, encounter};
pub use explain::{Explained, explain};
pub use setup::{Error, Position, Setup};
pub use simulate::{Movement, Run, Simulated, simulate};
