//! The search for a safe place to start.

use glam::DVec3;
use hylith_voxel::{BlockPos, ChunkPos, Column, HEIGHT, SIZE};
use wide::i32x4;

use super::Terrain;
use super::biome::Biome;
use super::canvas::stacks;
use super::land::{SEA_LEVEL, Site};
use super::noise::Points;
use crate::Generator;

/// The columns between two that are tried.
const STRIDE: i32 = 2;
/// Within this many rings only green lowland will do; beyond them any dry land.
const CHOOSY_RINGS: i32 = 40;
/// The rings reach about 33,000 blocks out, many times the width of a sea.
const RINGS: i32 = 512;

/// The first safe place on growing squares around the origin.
pub(super) fn find(terrain: &Terrain) -> DVec3 {
    let candidates = (0..RINGS).flat_map(|ring| {
        let square =
            (-ring..ring.max(1)).map(move |along| ([along, ring, -along, -ring], [-ring, along, ring, -along]));
        square.flat_map(move |(xs, zs)| {
            let middle = |steps: [i32; 4]| i32x4::from_array(steps.map(|step| step * STRIDE * SIZE + SIZE / 2));
            let sites = terrain.land.sites(Points { x: middle(xs), z: middle(zs) });
            let promising = (0..4).filter(move |&lane| is_promising(&sites[lane], ring < CHOOSY_RINGS));
            promising.map(move |lane| ChunkPos::new(xs[lane] * STRIDE, zs[lane] * STRIDE))
        })
    });
    let ground = candidates.filter_map(|pos| clearing(terrain, pos)).next();
    ground.unwrap_or(BlockPos::new(0, HEIGHT - 1, 0)).center() + DVec3::Y * 0.5
}

fn is_promising(site: &Site, choosy: bool) -> bool {
    let is_green = matches!(site.biome, Biome::Plains | Biome::Forest | Biome::AutumnForest);
    site.height > SEA_LEVEL + 2 && (!choosy || (is_green && site.height < SEA_LEVEL + 40))
}

/// The middle of three by three blocks of level, whole, dry ground under the open sky, with nothing growing on them.
fn clearing(terrain: &Terrain, pos: ChunkPos) -> Option<BlockPos> {
    let (map, column): (_, Column) = (terrain.land.map(pos.x * SIZE, pos.z * SIZE), terrain.generate(pos));
    let is_clear = |x: i32, y: i32, z: i32| {
        let site = map.site(x, z);
        site.height == y
            && site.opening == 0.0
            && column.height(x, z) == Some(y)
            && (1..=3).all(|above| column.block(pos.block(x, y + above, z)).is_empty())
    };
    let inner = stacks().filter(|(x, z)| (1..SIZE - 1).contains(x) && (1..SIZE - 1).contains(z));
    let mut spots = inner.map(|(x, z)| (x, map.site(x, z).height, z));
    let (x, y, z) =
        spots.find(|&(x, y, z)| y > SEA_LEVEL && (0..9).all(|at| is_clear(x + at % 3 - 1, y, z + at / 3 - 1)))?;
    Some(pos.block(x, y, z))
}
