//! The crate as a server or a tool uses it.
#![expect(clippy::unwrap_used, clippy::panic, reason = "a failed helper should name its line")]

mod config;
mod damage;
mod documents;
mod fixture;
mod folders;
mod json;
mod naive;
mod players;
mod real_worlds;
