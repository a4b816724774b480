//! Generates stored chunks anew and measures how much is equal, without changing anything.

use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::path::Path;

use hylith_content::{Content, ContentNames, Diagnostic};
use hylith_storage::{Damage, LoadError, WorldDir};
use hylith_voxel::{BlockId, BlockPos, ChunkPos, Column, FOOTPRINT, FluidId, HEIGHT, SIZE, footprint_index};
use hylith_worldgen::{Generators, is_own_terrain};
use serde_json::Value;

use crate::{CareError, generator, workers};

/// How far below the stored ground a difference still counts as one of the surface.
const SURFACE_DEPTH: i32 = 3;

/// A world with its generator, ready to be compared. Nothing is locked, so its server may be running.
pub struct Comparison<'a> {
    dir: WorldDir,
    content: &'a Content,
    opened: generator::Opened,
}

/// What [`Comparison::run`] found.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Compared {
    /// How many chunks the world has.
    pub stored: usize,
    /// The chunks that were compared, by z and then x.
    pub chunks: Vec<ChunkDifferences>,
    /// The tints, one for each x and z. Neither players nor prefabs change them, so they show best whether the seed
    /// and the biomes are right.
    pub tints: Share,
    /// The heights of the highest rock, soil or ore.
    pub ground: Share,
    /// The cells, by their block types and source fluids. Ores are left out, since the game's updates have moved them,
    /// and so is the air above both sides' highest cells.
    pub cells: Share,
    /// The environments of all cells.
    pub environments: Share,
    /// How many cells differ, by the names of the stored block and of the generated one.
    pub blocks: BTreeMap<(String, String), u64>,
    /// The chunks and region files that cannot be read.
    pub damaged: Vec<Damage>,
}

/// How many of some things are equal.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Share {
    /// How many are equal.
    pub equal: u64,
    /// How many were compared.
    pub of: u64,
}

/// The differences in one chunk.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ChunkDifferences {
    /// Which chunk it is.
    pub pos: ChunkPos,
    /// The gravest difference at each x and z, in footprint order.
    pub columns: Vec<Difference>,
}

/// How stored and generated land differ at one x and z. Graver is greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Difference {
    /// All is equal.
    None,
    /// Only environments differ, or cells well below the ground.
    Underground,
    /// Cells at or above the ground differ, but its height is the same.
    Surface,
    /// The ground has another height.
    Ground,
    /// The tint differs, so this is probably another biome.
    Tint,
}

/// One worker's part of the result.
#[derive(Default)]
struct Part {
    report: Compared,
    blocks: BTreeMap<(BlockId, BlockId), u64>,
}

impl<'a> Comparison<'a> {
    /// Builds the generator that made the world. For a world of the game's that was given Hylith's terrain later, that
    /// is the game's generator.
    pub fn open(world: &Path, content: &'a Content, generators: &Generators) -> Result<Self, CareError> {
        let dir = WorldDir::open(world)?;
        let plugin = &dir.config().json()["Plugin"];
        let plugin = if is_own_terrain(dir.config().world_gen(), plugin) { plugin } else { &Value::Null };
        let opened = generator::open(&dir, plugin, content, generators)?;
        Ok(Self { dir, content, opened })
    }

    /// Returns the warnings about the world's config.
    pub fn warnings(&self) -> &[String] {
        &self.opened.warnings
    }

    /// Reads the generator's remaining files, and returns the mistakes in all of its files.
    pub fn examine(&self) -> Vec<Diagnostic> {
        [self.opened.findings.clone(), self.opened.generator.examine()].concat()
    }

    /// Compares at most `sample` chunks, spread evenly over the stored ones, on all cores. `progress` is called after
    /// each, with the number that there will be.
    pub fn run(&self, sample: usize, progress: impl Fn(usize) + Sync) -> Result<Compared, CareError> {
        let store = self.dir.chunks();
        let mut stored = store.positions()?;
        stored.sort_unstable_by_key(|pos| (pos.z, pos.x));
        let count = sample.min(stored.len());
        let parts = workers::run(count, |number, part: &mut Part| {
            let pos = stored[number * stored.len() / count];
            match store.load(pos, &ContentNames(self.content)) {
                Ok(Some(chunk)) => {
                    let generated = generator::new_chunk(&self.dir, &*self.opened.generator, pos)?;
                    self.compare_chunk(pos, &chunk.column, &generated.column, part);
                }
                Ok(None) => {}
                Err(LoadError::Damaged(damage)) => part.report.damaged.push(damage),
                Err(error) => return Err(CareError::from(error)),
            }
            progress(count);
            Ok(())
        })?;

        let mut total = Compared { stored: stored.len(), ..Compared::default() };
        for Part { report, blocks } in parts {
            total.chunks.extend(report.chunks);
            total.damaged.extend(report.damaged);
            total.tints += report.tints;
            total.ground += report.ground;
            total.cells += report.cells;
            total.environments += report.environments;
            for ((stored, generated), count) in blocks {
                let [stored, generated] = [stored, generated].map(|id| self.content.block(id).name.clone());
                *total.blocks.entry((stored, generated)).or_default() += count;
            }
        }
        total.chunks.sort_unstable_by_key(|chunk| (chunk.pos.z, chunk.pos.x));
        Ok(total)
    }

    fn compare_chunk(&self, pos: ChunkPos, stored: &Column, generated: &Column, part: &mut Part) {
        let mut columns = vec![Difference::None; FOOTPRINT];
        for z in 0..SIZE {
            for x in 0..SIZE {
                columns[footprint_index(x, z)] = self.compare_stack(x, z, stored, generated, part);
            }
        }
        part.report.chunks.push(ChunkDifferences { pos, columns });
    }

    /// Compares all that lies at one x and z.
    fn compare_stack(&self, x: i32, z: i32, stored: &Column, generated: &Column, part: &mut Part) -> Difference {
        let (old, new) = (self.read_stack(stored, x, z), self.read_stack(generated, x, z));
        let (ground, mut difference) = (ground_height(&old), Difference::None);
        let is_used = |&y: &usize| old[y] != Cell::default() || new[y] != Cell::default();
        let top = (0..old.len()).rfind(is_used).map_or(0, |y| y + 1);
        for (y, (old, new)) in (0..).zip(old.iter().zip(&new).take(top)) {
            if old.is_ore || new.is_ore {
                continue;
            }
            if !part.report.cells.add(old == new) {
                difference = if y >= ground - SURFACE_DEPTH { Difference::Surface } else { Difference::Underground };
            }
            if old.block != new.block {
                *part.blocks.entry((old.block, new.block)).or_default() += 1;
            }
        }
        for (old, new) in environments(stored, x, z).zip(environments(generated, x, z)) {
            if !part.report.environments.add(old == new) {
                difference = difference.max(Difference::Underground);
            }
        }
        if !part.report.ground.add(ground == ground_height(&new)) {
            difference = Difference::Ground;
        }
        if !part.report.tints.add(stored.tint(x, z) == generated.tint(x, z)) {
            difference = Difference::Tint;
        }
        difference
    }

    fn read_stack(&self, column: &Column, x: i32, z: i32) -> Vec<Cell> {
        let (mut cells, mut cell) = (Vec::with_capacity(HEIGHT as usize), Cell::default());
        for at in (0..HEIGHT).map(|y| BlockPos::new(x, y, z)) {
            let (block, fluid) = (column.block_id(at), column.fluid(at).id);
            if block != cell.block {
                let name = &self.content.block(block).name;
                cell.is_ore = name.starts_with("Ore_");
                cell.is_ground = cell.is_ore || name.starts_with("Rock_") || name.starts_with("Soil_");
            }
            // What has flowed from a source since is no part of the generated land.
            let is_source = fluid != FluidId::EMPTY && self.content.fluid(fluid).name.ends_with("_Source");
            cell = Cell { block, source: if is_source { fluid } else { FluidId::EMPTY }, ..cell };
            cells.push(cell);
        }
        cells
    }
}

/// What is compared of a cell.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Cell {
    block: BlockId,
    source: FluidId,
    is_ore: bool,
    is_ground: bool,
}

fn ground_height(stack: &[Cell]) -> i32 {
    stack.iter().rposition(|cell| cell.is_ground).unwrap_or(0) as i32
}

/// The environments at one x and z, from the bottom up.
fn environments(column: &Column, x: i32, z: i32) -> impl Iterator<Item = hylith_voxel::EnvironmentId> {
    column.sections().iter().flat_map(move |section| {
        let mut bottom = 0;
        section.environments().stack(BlockPos::new(x, 0, z).cell()).flat_map(move |(last_y, id)| {
            let count = last_y + 1 - bottom;
            bottom = last_y + 1;
            std::iter::repeat_n(id, count.into())
        })
    })
}

impl Share {
    /// The equal part, from 0 to 1. It is 1 if nothing was compared.
    pub fn fraction(self) -> f64 {
        if self.of == 0 { 1.0 } else { self.equal as f64 / self.of as f64 }
    }

    /// Counts one more, and passes `is_equal` on.
    fn add(&mut self, is_equal: bool) -> bool {
        self.equal += u64::from(is_equal);
        self.of += 1;
        is_equal
    }
}

impl AddAssign for Share {
    fn add_assign(&mut self, other: Self) {
        self.equal += other.equal;
        self.of += other.of;
    }
}

impl std::fmt::Debug for Comparison<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Comparison").field("dir", &self.dir).finish_non_exhaustive()
    }
}
