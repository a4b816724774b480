//! Hylith's own terrain.
//!
//! Stored worlds continue where they end, so every constant and every order of random draws in this module is part of
//! [`Terrain::VERSION`]. A change that moves one block needs a new version beside this one.

mod biome;
mod canvas;
mod caves;
mod ground;
mod landmarks;
mod landscape;
mod noise;
mod palette;
mod rng;
mod ruins;
mod spawn;
mod survey;
mod trees;

use std::sync::OnceLock;

use glam::DVec3;
use hylith_content::{Content, InternError};
use hylith_voxel::{BlockPos, ChunkPos, Column, ColumnEnvironments, EnvironmentId, HEIGHT, SIZE};

use self::biome::Biome;
use self::canvas::{Canvas, footprint};
use self::caves::Caves;
use self::landmarks::Landmark;
use self::landscape::{Landscape, SEA_LEVEL, SurfaceMap};
use self::palette::Palette;
use self::rng::Rng;
use crate::{Generator, Holder};

/// Continents with hills, mountains, rivers, biomes, trees, caves, ores, guarded ruins and camps.
///
/// One seed gives the same land on every platform, in any order, and in every release that has this version.
#[derive(Debug)]
pub struct Terrain {
    landscape: Landscape,
    caves: Caves,
    veins: Rng,
    trees: Rng,
    plants: Rng,
    /// Version 1 has no landmarks.
    landmarks: Option<Rng>,
    palette: Palette,
    /// The environment of each biome, in the order of [`Biome::ALL`].
    surface: Vec<EnvironmentId>,
    underground: EnvironmentId,
    depths: EnvironmentId,
    spawn_point: OnceLock<DVec3>,
    /// Whether the game's server runs this world with its `Void` generator, and so saves empty columns round our land.
    pub(crate) is_void_in_vanilla: bool,
}

impl Terrain {
    /// The version of the land that this type makes, which a world's config records.
    pub const VERSION: u32 = 2;

    /// The id of the spawn markers in ruins. The asset is the starter pack's, so under a base game they do nothing.
    pub const GUARD_MARKER: &str = "Ruin_Guard";

    /// The terrain of a seed. The starter pack defines all the blocks, fluids and environments that it uses.
    ///
    /// # Errors
    ///
    /// The content lacks one of them and has no room for a placeholder.
    pub fn new(seed: i64, content: &Content) -> Result<Self, InternError> {
        Self::of_version(Self::VERSION.into(), seed, content)
    }

    pub(crate) fn of_version(version: u64, seed: i64, content: &Content) -> Result<Self, InternError> {
        let environment = |name| content.environment_id(name).map_or_else(|| content.intern_environment(name), Ok);
        let mut rng = Rng::new(seed).fork();
        Ok(Self {
            landscape: Landscape::new(&mut rng),
            caves: Caves::new(&mut rng),
            veins: rng.fork(),
            trees: rng.fork(),
            plants: rng.fork(),
            landmarks: (version >= 2).then(|| rng.fork()),
            palette: Palette::new(content)?,
            surface: Biome::ALL.iter().map(|biome| environment(biome.cover().environment)).collect::<Result<_, _>>()?,
            underground: environment("Env_Zone1_Caves")?,
            depths: environment("Env_Zone1_Caves_Volcanic_T1")?,
            spawn_point: OnceLock::new(),
            is_void_in_vanilla: false,
        })
    }

    /// The columns within 8,000 blocks of the origin whose middle has an environment at some height, roughly the
    /// nearest first. Only one column in four is looked at, and none is generated.
    pub fn columns_with(&self, environment: EnvironmentId) -> impl Iterator<Item = ChunkPos> {
        survey::columns_with(self, environment)
    }

    fn landmark(&self, pos: ChunkPos) -> Option<Landmark> {
        landmarks::find(&self.landscape, self.landmarks?, pos)
    }

    fn environments(&self, map: &SurfaceMap) -> ColumnEnvironments {
        let mut environments = ColumnEnvironments::default();
        for (x, z) in footprint() {
            let point = map.point(x, z);
            environments.push(SIZE - 1, self.depths);
            // The border lies 6 to 13 blocks down, in steps that make neighbouring stacks alike.
            environments.push((point.height - 5) / 8 * 8 - 1, self.underground);
            environments.push(HEIGHT - 1, self.surface[point.biome as usize]);
        }
        environments
    }
}

impl Generator for Terrain {
    fn generate(&self, pos: ChunkPos) -> Column {
        let (x, z) = (pos.x.wrapping_mul(SIZE), pos.z.wrapping_mul(SIZE));
        let map = self.landscape.map(x, z);
        let mut canvas = Canvas::new(map.highest().max(SEA_LEVEL) + trees::MAX_HEIGHT);
        ground::fill_ground(&mut canvas, &map);
        ground::add_veins(&mut canvas, self.veins.at(x, z));
        self.caves.carve(&mut canvas, &map, x, z);
        let landmark = self.landmark(pos);
        trees::plant(&mut canvas, &map, x, z, self.trees, |x, z| landmark.is_some() && landmarks::is_in_clearing(x, z));
        ground::add_plants(&mut canvas, &map, self.plants.at(x, z));
        if let Some(landmark) = &landmark {
            ruins::draw(&mut canvas, &map, landmark);
        }

        let mut column = canvas.finish(&self.palette);
        column.set_environments(self.environments(&map));
        column.set_tints(&std::array::from_fn(|at| {
            let point = map.point(at as i32 % SIZE, at as i32 / SIZE);
            biome::tint(point.warmth, point.moisture)
        }));
        column
    }

    fn entities(&self, pos: ChunkPos) -> Vec<Holder> {
        self.landmark(pos).map(|landmark| landmark.entities(pos)).unwrap_or_default()
    }

    /// A column that `Void` made has nothing in it, and one environment from bottom to top. One that players have dug
    /// out still has this terrain's environments, which always differ between the depths and the surface.
    fn replaces(&self, stored: &Column) -> bool {
        if !self.is_void_in_vanilla || !stored.sections().iter().all(|section| section.is_air() && !section.has_fluid())
        {
            return false;
        }
        footprint().all(|(x, z)| {
            stored.environment(BlockPos::new(x, 0, z)) == stored.environment(BlockPos::new(x, HEIGHT - 1, z))
        })
    }

    fn spawn_point(&self) -> DVec3 {
        *self.spawn_point.get_or_init(|| spawn::find(self))
    }
}
