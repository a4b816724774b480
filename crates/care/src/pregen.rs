//! Generates and stores land ahead of the players.

use std::path::Path;

use hylith_content::{Content, ContentNames, Diagnostic};
use hylith_storage::{Area, Damage, LoadError, WorldDir};
use hylith_voxel::ChunkPos;
use hylith_worldgen::Generators;

use crate::{CareError, generator, workers, world};

/// The largest radius of an area, in chunks.
const MAX_RADIUS: u32 = 4096;
/// Every block of a chunk within this many of the origin has 32-bit coordinates, with room to spare.
const MAX_CHUNK_COORDINATE: i64 = 1 << 25;
/// The side of a batch, in chunks. A batch lies in one region file, and costs two syncs.
const BATCH: i32 = 8;
/// The side of a region, in chunks.
const REGION: i32 = 32;
/// The side of a region, in batches.
const BATCHES_ACROSS: i32 = REGION / BATCH;

/// A rectangle of chunks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ChunkArea {
    min: ChunkPos,
    max: ChunkPos,
}

impl ChunkArea {
    /// Makes the square that reaches `radius` chunks, at most 4,096, to each side of `center`.
    pub fn around(center: ChunkPos, radius: u32) -> Result<Self, CareError> {
        let corner = |offset: i64| [center.x, center.z].map(|axis| i64::from(axis) + offset);
        Self::new(corner(-i64::from(radius)), corner(radius.into()))
    }

    fn of_blocks(area: Area) -> Result<Self, CareError> {
        let [min, max] = [area.min, area.max].map(|at| at.to_array().map(|axis| (axis / 32.0).floor() as i64));
        Self::new(min, max)
    }

    fn new(min: [i64; 2], max: [i64; 2]) -> Result<Self, CareError> {
        let problem = if min
            .iter()
            .chain(&max)
            .any(|axis| !(-MAX_CHUNK_COORDINATE..MAX_CHUNK_COORDINATE).contains(axis))
        {
            format!("the area must lie within {} blocks of the origin", MAX_CHUNK_COORDINATE * 32)
        } else if (0..2).any(|axis| !(0..=2 * i64::from(MAX_RADIUS)).contains(&(max[axis] - min[axis]))) {
            format!("the area must be from 1 to {} chunks wide, a radius of at most {MAX_RADIUS}", 2 * MAX_RADIUS + 1)
        } else {
            let [min, max] = [min, max].map(|[x, z]| ChunkPos::new(x as i32, z as i32));
            return Ok(Self { min, max });
        };
        Err(CareError::Area(problem))
    }

    /// Returns how many chunks the area has.
    pub fn chunks(&self) -> u64 {
        (self.max.x - self.min.x + 1) as u64 * (self.max.z - self.min.z + 1) as u64
    }

    /// How many region files the area touches along x and along z.
    fn regions(&self) -> (i32, i32) {
        let span = |min: i32, max: i32| max.div_euclid(REGION) - min.div_euclid(REGION) + 1;
        (span(self.min.x, self.max.x), span(self.min.z, self.max.z))
    }

    fn batches(&self) -> usize {
        (self.regions().0 * self.regions().1 * BATCHES_ACROSS.pow(2)) as usize
    }

    /// The chunks of one batch, which may be none. Batches finish one region file before they begin the next.
    fn batch(self, number: usize) -> impl Iterator<Item = ChunkPos> {
        let (region, within) = (number as i32 / BATCHES_ACROSS.pow(2), number as i32 % BATCHES_ACROSS.pow(2));
        let range = |min: i32, max: i32, region, batch| {
            let start: i32 = (min.div_euclid(REGION) + region) * REGION + batch * BATCH;
            start.max(min)..=(start + BATCH - 1).min(max)
        };
        let across = self.regions().0;
        let xs = range(self.min.x, self.max.x, region % across, within % BATCHES_ACROSS);
        let zs = range(self.min.z, self.max.z, region / across, within / BATCHES_ACROSS);
        zs.flat_map(move |z| xs.clone().map(move |x| ChunkPos::new(x, z)))
    }
}

/// What [`Pregen::run`] did.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pregenerated {
    /// How many chunks were generated and saved.
    pub generated: u64,
    /// How many were left alone, because they are stored already or lie in a damaged region file.
    pub skipped: u64,
    /// The region files that cannot be read. Stored chunks are not read, so damage in one is not found.
    pub damaged: Vec<Damage>,
}

/// A world that is locked and ready to be given new land.
pub struct Pregen<'a> {
    dir: WorldDir,
    content: &'a Content,
    opened: generator::Opened,
    _lock: world::WorldLock,
}

impl<'a> Pregen<'a> {
    /// As [`open_with`](Self::open_with), with only the built-in generators.
    pub fn open(world: &Path, content: &'a Content) -> Result<Self, CareError> {
        Self::open_with(world, content, &Generators::default())
    }

    /// Locks the world and its universe, and builds the world's generator. A world without a seed is refused, and so is one
    /// whose generator is not among `generators` or cannot run.
    pub fn open_with(world: &Path, content: &'a Content, generators: &Generators) -> Result<Self, CareError> {
        let dir = WorldDir::open(world)?;
        let opened = generator::open(&dir, &dir.config().json()["Plugin"], content, generators)?;
        Ok(Self { _lock: world::lock(world)?, dir, content, opened })
    }

    /// Returns the warnings about the world's config.
    pub fn warnings(&self) -> &[String] {
        &self.opened.warnings
    }

    /// Returns the warnings about the generator's files.
    pub fn findings(&self) -> &[Diagnostic] {
        &self.opened.findings
    }

    /// Returns the chunks that the config's `PregenerateRegion` touches. It is an error if there is no such key.
    pub fn configured_area(&self) -> Result<ChunkArea, CareError> {
        let absent = "the world's config has no ChunkConfig.PregenerateRegion; say how much to generate with --radius";
        ChunkArea::of_blocks(self.dir.config().pregenerate_region().ok_or_else(|| CareError::Area(absent.into()))?)
    }

    /// Generates every chunk of the area that is not stored, on all cores, each of which holds at most 64 chunks.
    ///
    /// `progress` is told how many more chunks are done after each batch. A run that is cut short keeps its batches.
    pub fn run(&self, area: ChunkArea, progress: impl Fn(u64) + Sync) -> Result<Pregenerated, CareError> {
        let parts = workers::run(area.batches(), |number, part| self.batch(area.batch(number), part).map(&progress))?;
        let mut report = Pregenerated::default();
        for part in parts {
            report.generated += part.generated;
            report.skipped += part.skipped;
            report.damaged.extend(part.damaged);
        }
        report.damaged.sort_by(|a, b| a.file.cmp(&b.file));
        report.damaged.dedup();
        Ok(report)
    }

    /// Generates and saves those of the chunks that are missing, and returns how many it looked at.
    fn batch(&self, positions: impl Iterator<Item = ChunkPos>, part: &mut Pregenerated) -> Result<u64, CareError> {
        let (store, mut chunks, mut count) = (self.dir.chunks(), Vec::new(), 0);
        for pos in positions {
            count += 1;
            match store.contains(pos) {
                Ok(false) => chunks.push((pos, generator::new_chunk(&self.dir, &*self.opened.generator, pos)?)),
                Ok(true) => {}
                Err(LoadError::Damaged(damage)) if part.damaged.last() == Some(&damage) => {}
                Err(LoadError::Damaged(damage)) => part.damaged.push(damage),
                Err(error) => return Err(error.into()),
            }
        }
        store.save(&chunks, &ContentNames(self.content)).into_iter().collect::<Result<(), _>>()?;
        if let Some(&(pos, _)) = chunks.first()
            && !store.contains(pos)?
        {
            let reason = "its ChunkStorage keeps no chunks; set it to {\"Type\": \"Hytale\"}".into();
            return Err(CareError::NoLand { path: self.dir.path().to_owned(), reason });
        }
        part.generated += chunks.len() as u64;
        part.skipped += count - chunks.len() as u64;
        Ok(count)
    }
}

impl std::fmt::Debug for Pregen<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pregen").field("dir", &self.dir).finish_non_exhaustive()
    }
}
