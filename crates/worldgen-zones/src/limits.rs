//! The bounds on what a generator's files may ask for. Each is far above the base game's use.

use hylith_packs::Diagnostic;

use crate::Checked;

/// The most bytes of JSON that one generator reads, without its prefabs.
pub(crate) const TEXT_BYTES: usize = 128 << 20;
/// The most values that are read. One that `File` brings in counts again at each reference.
pub(crate) const READS: usize = 10_000_000;
/// The most objects and lists inside each other, through references too. This is what ends a cycle of references.
pub(crate) const NESTING: u32 = 128;
/// The most warnings and notes of one generator.
pub(crate) const FINDINGS: usize = 5000;

/// The most octaves of one noise.
pub(crate) const OCTAVES: i32 = 32;
/// The most octaves and operations, together, in one noise with all its children.
pub(crate) const NOISE_COST: u64 = 10_000;
/// The same for all the noises of one biome, and for those that choose among the biomes of one zone.
pub(crate) const COLUMN_COST: u64 = 100_000;
/// The most biomes, zones, or cave types.
pub(crate) const DEFINITIONS: usize = 8192;
/// The most covers, layers, runs of blocks or entries in any other list that each column goes through.
pub(crate) const ENTRIES: usize = 256;
/// The most mixed profiles inside each other. An inner one reads its noise anew for each cell.
pub(crate) const PROFILE_NESTING: u32 = 3;
/// The most different profiles.
pub(crate) const PROFILES: usize = 20_000;
/// The most climates, and the most points of all climates.
pub(crate) const CLIMATE_POINTS: usize = 256;

/// The furthest, in blocks, that a cave's entry or a prefab's origin is sought from a chunk. It also bounds offsets,
/// lengths and radii.
pub(crate) const REACH: i32 = 4096;
/// The most cells of a grid that are searched for one chunk.
pub(crate) const GRID_CELLS: i64 = 1 << 18;
/// The most cells of one grid of prefabs that are searched for one chunk. The wider the prefab, the more it takes.
pub(crate) const PREFAB_GRID_CELLS: i64 = 1 << 16;
/// The most nodes of all cave types. A node that several types use counts for each.
pub(crate) const NODE_TYPES: usize = 200_000;
/// The greatest `Depth` of a cave.
pub(crate) const CAVE_DEPTH: f64 = 500.0;
/// The most work of growing one cave, which allows about 200,000 nodes.
pub(crate) const CAVE_WORK: u64 = 5_000_000;
/// The most work of one chunk.
pub(crate) const CHUNK_WORK: u64 = 300_000_000;
/// The most places that are tried for all unique prefabs.
pub(crate) const UNIQUE_ATTEMPTS: usize = 100_000;
/// The most children of one prefab.
pub(crate) const PREFAB_CHILDREN: usize = 4096;
/// How far from the origin, in chunks, land can be made. Sums of coordinates and offsets then fit `i32`.
pub(crate) const CHUNK_COORDINATE: u32 = 1 << 25;

/// The bytes of biomes and noises that are remembered for the columns near recent chunks.
pub(crate) const SAMPLE_CACHE_BYTES: usize = 16 << 20;
/// The bytes of grown caves that are remembered.
pub(crate) const CAVE_CACHE_BYTES: usize = 24 << 20;
/// The bytes of prefabs' cells that are remembered.
pub(crate) const PREFAB_CACHE_BYTES: usize = 64 << 20;

/// The work that a cave or a chunk may still take, in units of about one cell or one octave.
///
/// Work counts the same whether or not a cache saves it, so a chunk fails on every try or on none.
pub(crate) struct Budget {
    limit: u64,
    spent: u64,
}

impl Budget {
    pub(crate) fn new(limit: u64) -> Self {
        Self { limit, spent: 0 }
    }

    pub(crate) fn spent(&self) -> u64 {
        self.spent
    }

    /// Counts work. `kind` and `name` say whose it is, for the error.
    #[inline]
    pub(crate) fn spend(&mut self, work: u64, kind: &str, name: &str) -> Checked<()> {
        self.spent = self.spent.saturating_add(work);
        if self.spent <= self.limit {
            return Ok(());
        }
        let finding = Diagnostic::error("limit", format!("the {kind} `{name}` takes too much work"));
        Err(finding.with_help("make it smaller or rarer, or give it fewer children").into())
    }
}
