#![doc = include_str!("../README.md")]

mod order;
mod runner;
mod spec;

pub use order::OrderError;
pub use runner::{Runner, contain};
pub use spec::{OrderPriority, Phase, SystemSpec};
