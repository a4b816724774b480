//! The byte layouts that packets and saves share: palettes, nibble arrays, runs and grids.
//!
//! This module serves `hylith-storage` and is not a stable interface.

mod grid;
mod read;
mod reader;
mod write;

pub use grid::{read_grid, write_grid};
pub use read::{
    read_blocks, read_environment_stack, read_fillers, read_fluids, read_rotations, read_support, read_ticking,
};
pub use reader::{DecodeError, Endian, Reader};
pub use write::{
    write_blocks, write_environment_stacks, write_fillers, write_fluids, write_rotations, write_support, write_ticking,
    write_varint,
};
