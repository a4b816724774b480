#![doc = include_str!("../README.md")]

mod canvas;
mod caves;
mod climate;
mod evaluator;
mod grid;
mod ground;
mod land;
mod limits;
mod load;
mod materials;
mod math;
mod noise;
mod prefabs;
mod profile;
#[cfg(test)]
mod reference_values;
mod relief;
mod rules;
mod values;
mod vectors;

use std::sync::{Arc, OnceLock};

use glam::{DVec3, IVec2};
use hylith_content::Content;
use hylith_packs::form::{Keys, string};
use hylith_packs::{Diagnostic, Diagnostics, Version};
use hylith_storage::SpawnPoint;
use hylith_voxel::{BlockPos, ChunkPos, Column};
use hylith_worldgen::{GenerateError, GeneratedColumn, Generator, GeneratorContext, Generators, Holder};

use crate::evaluator::{Batched, Evaluator, Plain};
use crate::land::Land;
pub use crate::load::{FILE_KINDS, FileKind, NOISE_KEYS, ParsedFiles, examine};

/// The `WorldGen.Type` of this generator.
pub const TYPE_NAME: &str = "Hytale";

/// A result whose error names a place in the generator's files.
type Checked<T> = Result<T, Box<Diagnostic>>;

/// Adds this generator to a registry, under [`TYPE_NAME`].
pub fn register(generators: &mut Generators) {
    generators.register_from_assets(TYPE_NAME, from_config);
}

/// Which of the packs' generators is meant, and for which world.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Settings {
    /// The world's seed, of which the low 32 bits count.
    pub seed: i64,
    /// The generator's folder below `Server/World`. It is `Default` at first.
    pub name: String,
    /// The highest version pack that applies. It is 0.0.0 at first.
    pub version: Version,
    /// Whether to compute every column and cell by itself, as the generator is defined. The land is the same, and takes
    /// several times longer: this is the oracle of the tests and the baseline of the benchmark.
    pub is_plain: bool,
}

impl Settings {
    /// The settings of an ordinary adventure world.
    pub fn new(seed: i64) -> Self {
        Self { seed, name: "Default".into(), version: Version::new(0, 0, 0), is_plain: false }
    }
}

/// The game's adventure generator, for one world.
pub struct ZoneGenerator {
    land: Land,
    spawn_points: OnceLock<Vec<SpawnPoint>>,
}

impl ZoneGenerator {
    /// Reads the generator's files from the content's packs. Prefabs are read later, when land needs them.
    ///
    /// It gives `None` if the files are missing or broken, and `findings` then has an error. Unknown keys and missing
    /// prefabs are warnings.
    pub fn load(content: &Content, settings: &Settings, findings: &mut Diagnostics) -> Option<Self> {
        let land = load::load(content, settings, findings).and_then(|(rules, prefabs)| {
            let evaluator: Box<dyn Evaluator> =
                if settings.is_plain { Box::new(Plain::new()) } else { Box::new(Batched::new(&rules)) };
            Land::new(rules, prefabs, content, evaluator)
        });
        match land {
            Ok(land) => Some(Self { land, spawn_points: OnceLock::new() }),
            Err(finding) => {
                findings.push(*finding);
                None
            }
        }
    }

    /// The names of the zone and of the biome at an x and z. Coordinates beyond 2³⁰ count as 2³⁰.
    pub fn biome_at(&self, x: i32, z: i32) -> (&str, &str) {
        let column = IVec2::new(x, z).map(|at| at.clamp(-1 << 30, 1 << 30));
        let biome = &self.land.rules.biomes[self.land.biome(column)];
        (&self.land.rules.zones[biome.zone].name, &biome.name)
    }
}

impl Generator for ZoneGenerator {
    /// The blocks of [`try_generate`](Self::try_generate), or air where that fails.
    fn generate(&self, pos: ChunkPos) -> Column {
        self.try_generate(pos).unwrap_or_default().column
    }

    fn entities(&self, pos: ChunkPos) -> Vec<Holder> {
        self.try_generate(pos).unwrap_or_default().entities
    }

    fn block_entities(&self, pos: ChunkPos) -> std::collections::BTreeMap<BlockPos, Holder> {
        self.try_generate(pos).unwrap_or_default().block_entities
    }

    fn try_generate(&self, pos: ChunkPos) -> Result<GeneratedColumn, GenerateError> {
        self.land.generate(pos).map_err(|finding| GenerateError::Failed(finding.to_string()))
    }

    fn spawn_point(&self) -> DVec3 {
        self.spawn_points()[0].position
    }

    fn spawn_points(&self) -> Vec<SpawnPoint> {
        self.spawn_points.get_or_init(|| prefabs::spawn_points(&self.land)).clone()
    }

    fn examine(&self) -> Vec<Diagnostic> {
        self.land.prefabs.examine()
    }
}

impl std::fmt::Debug for ZoneGenerator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ZoneGenerator").field("seed", &self.land.rules.seed).finish_non_exhaustive()
    }
}

fn from_config(
    keys: &mut Keys<'_>,
    context: &GeneratorContext<'_>,
    findings: &mut Diagnostics,
) -> Option<Arc<dyn Generator>> {
    let mut settings = Settings::new(context.seed);
    settings.name = keys.or("Name", string(), settings.name, "the generator's folder below Server/World");
    let mut refuse = |code, message: &str, help: &str| {
        findings.push(Diagnostic::error(code, message).with_help(help));
        None
    };
    if let Some(version) = keys.optional("Version", string(), "the highest version pack that applies") {
        let Ok(version) = Version::parse(&version) else {
            return refuse("wrong-type", "`WorldGen.Version` is not a version", "write one such as \"0.0.0\"");
        };
        settings.version = version;
    }
    if keys.optional("Path", string(), "a folder on the disk in place of Server/World").is_some() {
        let help = "move that folder into a pack, as Server/World, and remove `Path`";
        return refuse("unsupported", "Hylith reads generators only from packs, and `WorldGen` has a `Path`", help);
    }
    Some(Arc::new(ZoneGenerator::load(context.content, &settings, findings)?))
}
