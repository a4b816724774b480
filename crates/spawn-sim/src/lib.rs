#![doc = include_str!("../README.md")]

mod caveats;
mod explain;
mod page;
mod sandbox;
mod setup;
mod simulate;
mod subject;
mod text;

pub use explain::{Explained, explain};
pub use setup::{Error, Position, Setup};
pub use simulate::{Movement, Run, Simulated, simulate};
