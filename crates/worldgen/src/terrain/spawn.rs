//! The search for a safe place to start.

use glam::DVec3;
use hylith_voxel::{BlockPos, ChunkPos, Column, HEIGHT, SIZE};

use super::Terrain;
use super::biome::Biome;
use super::canvas::footprint;
use super::landscape::{SEA_LEVEL, SurfacePoint};
use super::survey;
use crate::Generator;

/// Within this many rings of the survey, only plains and forest in the lowlands are accepted. Beyond them any dry land
/// is.
const PREFERRED_RINGS: i32 = 40;
/// How many rings are searched. They reach about 33,000 blocks out, many times the width of a sea.
const RINGS: i32 = 512;

/// The first safe place on growing squares around the origin.
pub(super) fn find(terrain: &Terrain) -> DVec3 {
    let candidates =
        survey::rings(terrain, RINGS).filter(|(ring, _, point)| is_promising(point, *ring < PREFERRED_RINGS));
    let ground = candidates.filter_map(|(_, pos, _)| clearing(terrain, pos)).next();
    ground.unwrap_or(BlockPos::new(0, HEIGHT - 1, 0)).center() + DVec3::Y * 0.5
}

fn is_promising(point: &SurfacePoint, wants_lowland: bool) -> bool {
    let is_green = matches!(point.biome, Biome::Plains | Biome::Forest | Biome::AutumnForest);
    point.height > SEA_LEVEL + 2 && (!wants_lowland || (is_green && point.height < SEA_LEVEL + 40))
}

/// The middle of three by three blocks of level, whole, dry ground under the open sky, with nothing growing on them.
fn clearing(terrain: &Terrain, pos: ChunkPos) -> Option<BlockPos> {
    let (map, column): (_, Column) = (terrain.landscape.map(pos.x * SIZE, pos.z * SIZE), terrain.generate(pos));
    let is_clear = |x: i32, y: i32, z: i32| {
        let point = map.point(x, z);
        point.height == y
            && point.opening == 0.0
            && column.height(x, z) == Some(y)
            && (1..=3).all(|above| column.block(pos.block(x, y + above, z)).is_empty())
    };
    let inner = footprint().filter(|(x, z)| (1..SIZE - 1).contains(x) && (1..SIZE - 1).contains(z));
    let mut spots = inner.map(|(x, z)| (x, map.point(x, z).height, z));
    let (x, y, z) =
        spots.find(|&(x, y, z)| y > SEA_LEVEL && (0..9).all(|at| is_clear(x + at % 3 - 1, y, z + at / 3 - 1)))?;
    Some(pos.block(x, y, z))
}
