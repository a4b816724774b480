//! Tests of the codec, the framing and the generator's checks.

#![allow(clippy::unwrap_used, reason = "a failed test names its line")]

mod codec;
mod framing;
mod generator;
#[allow(dead_code, reason = "the build script uses the rest")]
#[path = "../../build/layout.rs"]
mod layout;
#[allow(dead_code, reason = "the build script uses the rest")]
#[path = "../../build/schema.rs"]
mod schema;
mod vectors;
