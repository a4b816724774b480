//! NPCs and spawning, on a real server with packs of the tests' own.
#![allow(clippy::unwrap_used)]

mod beacons;
mod behaviour;
mod commands;
mod explain;
mod markers;
mod npcs;
mod positions;
mod real;
mod reloading;
mod scene;
mod survival;
mod wildlife;
