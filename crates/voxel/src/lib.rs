#![doc = include_str!("../README.md")]

mod array;
mod block;
mod bricks;
#[doc(hidden)]
pub mod codec;
mod column;
mod environment;
mod id;
mod light;
mod palette;
mod patch;
mod pos;
mod region;
mod section;
mod spans;
mod volume;
pub mod wire;

pub use block::{Block, Filler, Fluid, Rotation, occupied_cells};
pub use column::Column;
pub use environment::{ColumnEnvironments, Environments, EnvironmentsBuilder};
pub use id::{BlockId, EnvironmentId, FluidId, Opacity};
pub use light::{LightLevels, Optics, SectionLight, Surroundings};
pub use patch::{Cell, Patch, PatchBuilder, Patched};
pub use pos::{BlockPos, CELLS, CellIndex, ChunkPos, FOOTPRINT, HEIGHT, SECTIONS, SIZE, SectionPos, footprint_index};
pub use region::{Orientation, Region};
pub use section::Section;
pub use volume::{Volume, VolumeError};
