//! Sections and columns against plain arrays, in memory and through packets.

mod column;
mod section;
mod wire;
