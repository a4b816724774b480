//! The generator that a world uses.

use std::fmt;
use std::sync::{Arc, OnceLock};

use glam::DVec3;
use hylith_content::Content;
use hylith_packs::form::string;
use hylith_packs::{Diagnostic, Diagnostics, Severity};
use hylith_storage::SpawnPoint;
use hylith_voxel::{ChunkPos, Column};
use hylith_worldgen::{GenerateError, GeneratedColumn, Generator, Generators, finish_column};
use parking_lot::Mutex;

use crate::budget::Budget;
use crate::density::Scalar;
use crate::evaluator::{Evaluation, Evaluator};
use crate::land::{Caches, Job};
use crate::limits;
use crate::positions::{Bounds, Densities};
use crate::program::Frame;
use crate::read::{Library, read_structure};
use crate::seed::Prefix;
use crate::structure::Structure;

/// The generator's `WorldGen.Type` in a world's config.
pub const TYPE_NAME: &str = "HytaleGenerator";

/// The farthest column from the origin that is generated. It keeps every cell that a prop reaches within `i32`.
pub(crate) const MAX_CHUNK: i32 = 1 << 25;

/// Where players start if the structure gives no place.
const DEFAULT_SPAWN: DVec3 = DVec3::new(0.0, 140.0, 0.0);

/// The most spawn points that a world is given.
const MAX_SPAWN_POINTS: usize = 1024;

/// Adds the generator under [`TYPE_NAME`].
pub fn register(generators: &mut Generators) {
    generators.register_from_assets(TYPE_NAME, |keys, context, findings| {
        let structure = keys.or("WorldStructure", string(), "Default".into(), "the id of the world structure");
        let mut settings = Settings::new(&structure, context.seed);
        settings.seed_override = keys.optional("SeedOverride", string(), "a text that stands for the world's seed");
        Some(Arc::new(GraphGenerator::load(context.content, &settings, findings)?))
    });
}

/// What a [`GraphGenerator`] is made with, besides the packs.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Settings {
    /// The id of a file in `Server/HytaleGenerator/WorldStructures`.
    pub structure: String,
    /// The world's seed, of which the game uses the low 32 bits.
    pub seed: i64,
    /// A text whose hash is used in place of the seed.
    pub seed_override: Option<String>,
    /// How densities are computed. [`Evaluation::Scalar`] needs a much higher `max_steps`.
    pub evaluation: Evaluation,
    /// The most steps of work for one column. The default is [`limits::STEPS`].
    pub max_steps: u64,
}

impl Settings {
    /// The settings that a world with this structure and seed has by default.
    pub fn new(structure: &str, seed: i64) -> Self {
        Self {
            structure: structure.to_owned(),
            seed,
            seed_override: None,
            evaluation: Evaluation::default(),
            max_steps: limits::STEPS,
        }
    }
}

/// The game's `HytaleGenerator`, for one world structure and seed. Any number of threads may use it at once.
pub struct GraphGenerator {
    pub(crate) structure: Structure,
    pub(crate) content: Content,
    settings: Settings,
    caches: Caches,
    idle_frames: Mutex<Vec<Frame>>,
    /// The mistakes in files, or parts of files, that the structure does not use.
    other_mistakes: Vec<Diagnostic>,
    /// Why generation has stopped, once a column has passed a limit.
    failure: OnceLock<String>,
}

impl GraphGenerator {
    /// Reads a structure with all that it uses, prefabs included, and compiles it. This blocks on I/O.
    ///
    /// It gives `None` if anything that the land depends on is broken, of an unknown type or beyond a
    /// [limit](crate::limits). There is then an error among the `findings`, which also get any warnings.
    pub fn load(content: &Content, settings: &Settings, findings: &mut Diagnostics) -> Option<Self> {
        let library = Library::open(content).map_err(|error| findings.push(*error)).ok()?;
        let prefix = Prefix::of_world(settings.seed, settings.seed_override.as_deref());
        let structure = read_structure(content, &library, &settings.structure, prefix, findings)?;
        let mut other_mistakes: Vec<_> = library.errors().cloned().collect();
        for mistake in &mut other_mistakes {
            mistake.severity = Severity::Warning;
            mistake.consequence = Some("this world does not use that part".to_owned());
        }
        Some(Self {
            structure,
            content: content.clone(),
            settings: settings.clone(),
            caches: Caches::new(),
            idle_frames: Mutex::default(),
            other_mistakes,
            failure: OnceLock::new(),
        })
    }

    /// The value of the structure's `Density`, which chooses the biomes, at some points. The land reads it at y = 0.
    ///
    /// # Errors
    ///
    /// The work passes [`Settings::max_steps`].
    pub fn biome_map(&self, points: &[DVec3]) -> Result<Vec<f64>, GenerateError> {
        self.work(|job| job.evaluator.values(&self.structure.biome_map, points, DVec3::ZERO))
    }

    /// Does a job within the budget. After one has passed it, all fail at once: the next would most likely take as
    /// long, on workers that other worlds share.
    pub(crate) fn work<T>(&self, task: impl FnOnce(&mut Job<'_>) -> T) -> Result<T, GenerateError> {
        if self.failure.get().is_none() {
            let budget = Budget::new(self.settings.max_steps);
            let (evaluation, program) = (self.settings.evaluation, &self.structure.program);
            let evaluator =
                Evaluator { evaluation, program, scalar: Scalar::new(&budget), idle_frames: &self.idle_frames };
            let result = task(&mut Job::new(&self.structure, &self.content, &evaluator, &self.caches));
            if !budget.is_spent() {
                return Ok(result);
            }
        }
        let reason = self.failure.get_or_init(|| {
            format!(
                "the world structure {:.100?} has stopped, because a column needed more than {} steps of work, {} \
                 tiles or {} positions at once; use fewer positions, smaller scans or fewer values of `Runtime`",
                self.settings.structure,
                self.settings.max_steps,
                limits::TILES,
                limits::POINTS,
            )
        });
        Err(GenerateError::Failed(reason.clone()))
    }

    /// The structure's `SpawnPositions`. Of an endless set, such as a grid, those near the origin are taken.
    fn spawn_positions(&self) -> Vec<DVec3> {
        let positions = &self.structure.spawn_positions;
        let mut points = Vec::new();
        let radius = [1e9, 512.0, 32.0]
            .into_iter()
            .find(|radius| positions.estimate(DVec3::splat(2.0 * radius)) <= limits::POINTS as f64);
        if let Some(radius) = radius {
            let budget = Budget::new(self.settings.max_steps / 10);
            let bounds = Bounds { min: DVec3::splat(-radius), max: DVec3::splat(radius) };
            positions.collect(bounds, DVec3::ZERO, &Scalar::new(&budget), &mut points);
            points.truncate(if budget.is_spent() { 0 } else { MAX_SPAWN_POINTS });
            points.retain(|point| point.abs().max_element() <= 1e9);
        }
        if points.is_empty() { vec![DEFAULT_SPAWN] } else { points }
    }
}

impl Generator for GraphGenerator {
    fn generate(&self, pos: ChunkPos) -> Column {
        self.try_generate(pos).unwrap_or_default().column
    }

    fn try_generate(&self, pos: ChunkPos) -> Result<GeneratedColumn, GenerateError> {
        if pos.x.unsigned_abs().max(pos.z.unsigned_abs()) > MAX_CHUNK.unsigned_abs() {
            return Err(GenerateError::Failed(format!("it is more than {MAX_CHUNK} chunks from the origin")));
        }
        let mut generated = self.work(|job| job.column(pos))?;
        finish_column(&mut generated, pos, &self.content);
        Ok(generated)
    }

    fn spawn_point(&self) -> DVec3 {
        self.spawn_positions()[0]
    }

    fn spawn_points(&self) -> Vec<SpawnPoint> {
        self.spawn_positions().into_iter().map(|position| SpawnPoint { position, ..SpawnPoint::default() }).collect()
    }

    fn examine(&self) -> Vec<Diagnostic> {
        self.other_mistakes.clone()
    }
}

impl fmt::Debug for GraphGenerator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GraphGenerator").field("settings", &self.settings).finish_non_exhaustive()
    }
}
