//! Sections and columns against plain arrays, in memory and through packets.
#![expect(clippy::unwrap_used, clippy::panic, reason = "a failed helper should name its line")]

mod column;
mod light;
mod section;
mod wire;
