//! The first stage of a tile, cell by cell with the scalar evaluator: what the fast way must agree with.

use glam::{DVec3, IVec3};
use hylith_voxel::HEIGHT;

use super::biomes::Blend;
use super::terrain::{Source, Surroundings};
use super::{Job, Tile, TilePos, lane_of};
use crate::density::{Context, Scalar, TerrainProbe};
use crate::lanes::LANES;
use crate::materials::{Counts, Material, Site};
use crate::structure::Structure;

pub(super) fn terrain_tile(job: &mut Job<'_>, pos: TilePos) -> Tile {
    let (structure, scalar, blend) = (job.structure, &job.evaluator.scalar, job.blend(pos));
    let stack =
        |lane| (0..HEIGHT).map(|y| blended(structure, scalar, &blend, pos.cell(lane, y), blend.edge[lane])).collect();
    let densities: Vec<Vec<f32>> = (0..LANES).map(stack).collect();
    let probe = if structure.program.reads_terrain {
        Some(Probe { structure, scalar, surroundings: Surroundings::new(job, pos), own: &densities })
    } else {
        None
    };
    let mut materials = Vec::new();
    for (lane, stack) in densities.iter().enumerate() {
        let provider = &structure.biomes[usize::from(job.biome_tile(pos).at(lane))].materials;
        let terrain = probe.as_ref().map(|probe| probe as &dyn TerrainProbe);
        let context = Context { edge: blend.edge[lane], terrain, ..Context::NONE };
        let is_solid: Vec<bool> = stack.iter().map(|&density| density > 0.0).collect();
        for (y, counts) in (0..).zip(Counts::of_stack(&is_solid)) {
            let site = Site { cell: pos.cell(lane, y), counts, context };
            materials.push(provider.at(&site, scalar).unwrap_or(Material::AIR));
        }
    }
    Tile::from_layers(|y, row| *row = std::array::from_fn(|lane| materials[lane * HEIGHT as usize + y as usize].0))
}

fn blended(structure: &Structure, scalar: &Scalar<'_>, blend: &Blend, cell: IVec3, edge: f64) -> f32 {
    let (lane, context) = (lane_of(cell), Context { edge, ..Context::NONE });
    let mut sum = 0.0;
    for term in blend.terms.iter().filter(|term| term.mask >> lane & 1 != 0) {
        let terrain = &structure.biomes[usize::from(term.biome)].terrain;
        sum += scalar.at(&terrain.tree, cell.as_dvec3(), &context) as f32 * term.weights[lane];
    }
    sum
}

struct Probe<'a> {
    structure: &'a Structure,
    scalar: &'a Scalar<'a>,
    surroundings: Surroundings,
    /// The tile's densities, by lane and y.
    own: &'a [Vec<f32>],
}

impl TerrainProbe for Probe<'_> {
    fn density(&self, point: DVec3) -> f64 {
        match self.surroundings.locate(point) {
            (Source::Own, cell) => self.own[lane_of(cell)][cell.y as usize].into(),
            (Source::Afresh(index), cell) => {
                blended(self.structure, self.scalar, &self.surroundings.blends[index].1, cell, f64::MAX).into()
            }
            (Source::Beyond, _) => 0.0,
        }
    }
}
