#![doc = include_str!("../README.md")]

mod build;
mod chains;
mod client;
mod exchange;
mod fight;
mod inventory;
mod load;
mod mirror;
mod player;
mod record;
mod report;
mod scenario;
mod stats;
mod survive;

pub use chains::{ChainStats, Click};
pub use client::{Bot, BotError, Connector};
pub use load::{LoadOptions, run_load, run_load_after};
pub use mirror::{Mirror, Profile, SeenEntity};
pub use record::{RecordError, RecordOptions, RecordProgress, Recorded, record};
pub use report::{Latency, LoadReport};
pub use scenario::Scenario;
pub use survive::Survivor;
