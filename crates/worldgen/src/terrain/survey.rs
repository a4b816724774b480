//! Samples the surface over a wide area without generating columns.

use hylith_voxel::{ChunkPos, EnvironmentId, SIZE};
use wide::i32x4;

use super::Terrain;
use super::landscape::SurfacePoint;
use super::noise::Points;

/// The distance between two sampled columns.
const STRIDE: i32 = 2;
/// The rings in which an environment is looked for.
const SEARCHED_RINGS: i32 = 125;

/// The middles of the columns with even coordinates, on growing squares around the origin, each with its ring.
pub(super) fn rings(terrain: &Terrain, count: i32) -> impl Iterator<Item = (i32, ChunkPos, SurfacePoint)> {
    (0..count).flat_map(move |ring| {
        let square =
            (-ring..ring.max(1)).map(move |along| ([along, ring, -along, -ring], [-ring, along, ring, -along]));
        square.flat_map(move |(xs, zs)| {
            let middle = |steps: [i32; 4]| i32x4::from_array(steps.map(|step| step * STRIDE * SIZE + SIZE / 2));
            let points_at = terrain.landscape.points_at(Points { x: middle(xs), z: middle(zs) });
            let lanes = if ring == 0 { 0..1 } else { 0..4 };
            lanes.map(move |lane| (ring, ChunkPos::new(xs[lane] * STRIDE, zs[lane] * STRIDE), points_at[lane]))
        })
    })
}

pub(super) fn columns_with(terrain: &Terrain, environment: EnvironmentId) -> impl Iterator<Item = ChunkPos> {
    let is_everywhere = [terrain.underground, terrain.depths].contains(&environment);
    let count = if is_everywhere || terrain.surface.contains(&environment) { SEARCHED_RINGS } else { 0 };
    rings(terrain, count)
        .filter(move |(_, _, point)| is_everywhere || terrain.surface[point.biome as usize] == environment)
        .map(|(_, pos, _)| pos)
}
