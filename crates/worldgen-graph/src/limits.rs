//! The bounds on what a generator's assets may ask for. Each is far above the base game's use.

/// The most nodes that may lie inside one another, counted through imports.
pub const DEPTH: usize = 128;

/// The most nodes in a structure and its biomes. An imported tree counts each time it is imported, and a scanner or
/// pattern counts once for each cell that it lists.
pub const NODES: usize = 1_000_000;

/// The most instructions that the densities of a structure may compile to.
pub const INSTRUCTIONS: usize = 32_768;

/// The longest chain of instructions in which each needs the one before.
pub const INSTRUCTION_DEPTH: u32 = 1024;

/// The most biomes in a structure.
pub const BIOMES: usize = 1024;

/// The most different values of `Runtime` in a structure.
pub const STAGES: usize = 16;

/// The most octaves of a noise.
pub const OCTAVES: i32 = 32;

/// The farthest that a prop may read or write from its position, in blocks along x or z.
pub const REACH: i32 = 512;

/// The most points that positions may give for one request.
pub const POINTS: usize = 1_000_000;

/// The most points that a `PositionsCellNoise` may look at for one value.
pub const CELL_POINTS: usize = 16_384;

/// The most cells in one box of a prop, pattern or scanner.
pub const BOX_CELLS: u64 = 1 << 22;

/// The most cells in all prefabs of a structure.
pub const PREFAB_CELLS: usize = 1 << 25;

/// The most prefabs that may lie inside one another.
pub const PREFAB_DEPTH: usize = 10;

/// The most pairs of a block and a fluid in a structure and its prefabs.
pub const MATERIALS: usize = 1 << 16;

/// The most tiles of 8 by 8 blocks, over all stages, that one column may need.
pub const TILES: usize = 8192;

/// The most steps of work for one column. A step, such as reading a cell, takes a few nanoseconds.
pub const STEPS: u64 = 1_000_000_000;

/// The bytes of unfinished land that a generator keeps for neighbouring columns.
pub const TILE_CACHE_BYTES: usize = 64 << 20;

/// The bytes of its biome map that a generator keeps.
pub const BIOME_CACHE_BYTES: usize = 8 << 20;
