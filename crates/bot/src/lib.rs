#![doc = include_str!("../README.md")]

mod build;
mod chains;
mod client;
mod inventory;
mod load;
mod mirror;
mod record;
mod report;
mod scenario;
mod survive;

pub use chains::{ChainStats, Click};
pub use client::{Bot, BotError, Connector};
pub use load::{LoadOptions, run_load};
pub use mirror::{Mirror, Profile, SeenEntity};
pub use record::{RecordError, RecordOptions, RecordProgress, Recorded, record};
pub use report::{Latency, LoadReport};
pub use scenario::Scenario;
pub use survive::Survivor;
