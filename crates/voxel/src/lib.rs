#![doc = include_str!("../README.md")]

mod block;
mod id;
mod pos;

pub use block::{Block, Filler, Fluid, Rotation, occupied_cells};
pub use id::{BlockId, EnvironmentId, FluidId, Opacity};
pub use pos::{BlockPos, CELLS, CellIndex, ChunkPos, FOOTPRINT, HEIGHT, SECTIONS, SIZE, SectionPos, footprint_index};
