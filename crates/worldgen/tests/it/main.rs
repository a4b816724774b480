//! The generators as a world uses them.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a failure names its line")]

mod config;
mod landmarks;
mod terrain;
