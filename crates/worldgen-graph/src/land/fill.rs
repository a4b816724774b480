//! The first stage of a tile, layer by layer: the providers answer for many lanes at once.

use glam::DVec3;

use super::stacks::Stacks;
use super::terrain::{TerrainField, TileDensity};
use super::tile::Row;
use super::{Job, Tile, TilePos};
use crate::budget::Budget;
use crate::lanes::{self, LANES, Mask};
use crate::materials::{DepthLayers, Material, Provider, Thickness};
use crate::positions::Densities;
use crate::program::Run;
use crate::seed::pick;

pub(super) fn terrain_tile(job: &mut Job<'_>, pos: TilePos) -> Tile {
    let mut density = TileDensity::new(job, pos);
    let stacks = Stacks::new(density.solidity());
    if !job.structure.program.reads_terrain {
        // The terrain's frame already has the values that the materials share with it.
        return fill(job, pos, &stacks, density.frame.run());
    }
    let mut terrain = TerrainField::new(job, pos, density);
    let (mut frame, (x, z)) = (job.evaluator.frame(), pos.columns());
    let mut run = frame.run().with_terrain(&mut terrain);
    run.set_columns(&x, &z, &job.blend(pos).edge, DVec3::ZERO);
    fill(job, pos, &stacks, run)
}

fn fill(job: &mut Job<'_>, pos: TilePos, stacks: &Stacks, run: Run<'_>) -> Tile {
    let structure = job.structure;
    let mut layer = Layer { run, budget: job.evaluator.budget(), stacks, pos, y: 0, is_run_at_y: false };
    let biomes = job.biome_tile(pos);
    Tile::from_layers(|y, row| {
        (layer.y, layer.is_run_at_y) = (y, false);
        for &(biome, mask) in &biomes.0 {
            let answered = layer.answer(&structure.biomes[usize::from(biome)].materials, mask, row);
            lanes::fill(row, mask & !answered, Material::AIR.0);
        }
    })
}

/// The layer that is being filled.
struct Layer<'a, 'r> {
    run: Run<'r>,
    budget: &'a Budget,
    stacks: &'a Stacks,
    pos: TilePos,
    y: i32,
    /// Most layers need no density, so the run is moved to this one only when it does.
    is_run_at_y: bool,
}

impl<'r> Layer<'_, 'r> {
    /// Writes a provider's answers for the lanes of `mask` to `row`, and gives the lanes that it has answered.
    #[inline]
    fn answer(&mut self, provider: &Provider, mask: Mask, row: &mut Row) -> Mask {
        if mask != 0 && self.budget.spend(provider.cost()) { self.ask(provider, mask, row) } else { 0 }
    }

    fn ask(&mut self, provider: &Provider, mask: Mask, row: &mut Row) -> Mask {
        let mut answered = 0;
        match provider {
            Provider::Nothing => {}
            Provider::Constant(material) => {
                lanes::fill(row, mask, material.0);
                answered = mask;
            }
            Provider::Queue(providers) => {
                for provider in providers {
                    answered |= self.answer(provider, mask & !answered, row);
                    if answered == mask {
                        break;
                    }
                }
            }
            Provider::Delimited { field, ranges } => {
                let mut left = mask;
                for (range, provider) in ranges {
                    let inside = self.run().lanes_in(field, *range, left);
                    answered |= self.answer(provider, inside, row);
                    left &= !inside;
                }
            }
            Provider::Heights(ranges, provider) => {
                if ranges.iter().any(|range| range.contains(self.y.into())) {
                    answered = self.answer(provider, mask, row);
                }
            }
            Provider::Depth(depth) => {
                let mut candidates = mask & !self.stacks.deeper_than(depth.max_depth, self.y, depth.is_ceiling, mask);
                if !depth.layers.iter().any(|(thickness, _)| thickness.may_be_negative()) {
                    candidates &= self.stacks.solid[self.y as usize];
                }
                if candidates != 0 && self.budget.spend(provider.cost() * u64::from(candidates.count_ones())) {
                    answered = self.depth_layers(depth, candidates, row);
                }
            }
            Provider::Solidity { solid, empty } => {
                let is_solid = self.stacks.solid[self.y as usize];
                answered = self.answer(solid, mask & is_solid, row) | self.answer(empty, mask & !is_solid, row);
            }
            Provider::Weighted { seed, skip_chance, entries } => {
                self.budget.spend(provider.cost() * u64::from(mask.count_ones()));
                let mut picks: Vec<(&Provider, Mask)> = Vec::new();
                for lane in lanes::each(mask) {
                    let mut random = seed.at_cell(self.pos.cell(lane, self.y));
                    if random.unit() >= *skip_chance
                        && let Some(picked) = pick(entries, &mut random)
                    {
                        match picks.iter_mut().find(|(known, _)| std::ptr::eq(*known, &**picked)) {
                            Some((_, lanes)) => *lanes |= 1 << lane,
                            None => picks.push((picked, 1 << lane)),
                        }
                    }
                }
                for (provider, lanes) in picks {
                    answered |= self.answer(provider, lanes, row);
                }
            }
        }
        answered
    }

    #[inline(never)]
    fn depth_layers(&mut self, layers: &DepthLayers, mut left: Mask, row: &mut Row) -> Mask {
        let (mut depths, mut starts) = ([0; LANES], [0i32; LANES]);
        for lane in lanes::each(left) {
            match layers.depth(self.stacks.counts(lane, self.y)) {
                Some(depth) => depths[lane] = depth,
                None => left &= !(1 << lane),
            }
        }
        let (pos, y, mut answered) = (self.pos, self.y, 0);
        for (thickness, provider) in &layers.layers {
            let values = match thickness {
                Thickness::Field(field) => self.run().values(field, left),
                _ => &[0.0; LANES],
            };
            let mut inside = 0;
            for lane in lanes::each(left) {
                let end = starts[lane].wrapping_add(thickness.at(pos.cell(lane, y), |_| values[lane]));
                inside |= Mask::from(starts[lane] < depths[lane] && depths[lane] <= end) << lane;
                starts[lane] = end;
            }
            answered |= self.answer(provider, inside, row);
            left &= !inside;
        }
        answered
    }

    fn run(&mut self) -> &mut Run<'r> {
        if !std::mem::replace(&mut self.is_run_at_y, true) {
            self.run.set_layer(self.y);
        }
        &mut self.run
    }
}
