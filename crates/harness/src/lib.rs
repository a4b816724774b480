#![doc = include_str!("../README.md")]
#![allow(clippy::expect_used, clippy::panic, reason = "a harness fails its test by panicking")]

mod builder;
mod harness;
mod pack_tests;
mod player;

pub use builder::HarnessBuilder;
pub use harness::{Harness, PlayerId};
pub use hylith_bot::{Mirror, Profile};
pub use pack_tests::{CaseResult, run_pack_tests};
pub use player::MockPlayer;
