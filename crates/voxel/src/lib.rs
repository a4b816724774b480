#![doc = include_str!("../README.md")]

mod array;
mod block;
#[doc(hidden)]
pub mod codec;
mod column;
mod environment;
mod id;
mod light;
mod palette;
mod pos;
mod section;
mod spans;
pub mod wire;

pub use block::{Block, Filler, Fluid, Rotation, occupied_cells};
pub use column::Column;
pub use environment::{ColumnEnvironments, Environments, EnvironmentsBuilder};
pub use id::{BlockId, EnvironmentId, FluidId, Opacity};
pub use light::{LightLevels, Optics, SectionLight, Surroundings};
pub use pos::{BlockPos, CELLS, CellIndex, ChunkPos, FOOTPRINT, HEIGHT, SECTIONS, SIZE, SectionPos, footprint_index};
pub use section::Section;
