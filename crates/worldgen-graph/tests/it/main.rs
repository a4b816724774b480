//! Tests of the node-graph generator through its public interface.

#![allow(clippy::unwrap_used, clippy::panic, reason = "the helpers of tests may fail as tests do")]

mod assets;
mod limits;
mod oracle;
mod prefabs;
mod preview;
mod real_worlds;
mod reference;
mod scanners;
mod support;
