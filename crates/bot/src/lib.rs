#![doc = include_str!("../README.md")]

mod client;
mod load;
mod mirror;
mod report;
mod scenario;

pub use client::{Bot, BotError, Connector};
pub use load::{LoadOptions, run_load};
pub use mirror::{Mirror, Profile, SeenEntity};
pub use report::{Latency, LoadReport};
pub use scenario::Scenario;
