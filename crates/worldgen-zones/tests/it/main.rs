//! The generator on packs of our own, and on the game's files.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a failed test names its line")]

mod evaluators;
mod files;
mod land;
mod limits;
mod prefabs;
mod real;
mod support;
