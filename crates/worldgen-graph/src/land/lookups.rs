//! The tints and environments of a tile. Each block column takes them from its own biome alone.

use std::sync::Arc;

use glam::DVec3;
use hylith_voxel::HEIGHT;

use super::tile::Row;
use super::{Job, TilePos};
use crate::evaluator::Evaluation;
use crate::lanes::{self, LANES};
use crate::materials::Lookup;
use crate::structure::Biome;

impl Job<'_> {
    pub(crate) fn tints(&mut self, pos: TilePos) -> Row {
        self.look_up(pos, |biome| &biome.tint, 1)[0].1
    }

    /// Runs of equal layers from the bottom up, each with its highest y.
    pub(super) fn environments(&mut self, pos: TilePos) -> Vec<(i32, Row)> {
        self.look_up(pos, |biome| &biome.environment, HEIGHT)
    }

    /// The answers for the lowest `height` layers, as runs.
    fn look_up(&mut self, pos: TilePos, lookup: fn(&Biome) -> &Arc<Lookup>, height: i32) -> Vec<(i32, Row)> {
        let (structure, evaluator) = (self.structure, self.evaluator);
        let parts = self.biome_tile(pos).0.iter();
        let parts: Vec<_> = parts.map(|&(biome, mask)| (lookup(&structure.biomes[usize::from(biome)]), mask)).collect();
        let mut runs: Vec<(i32, Row)> = Vec::new();
        let mut push = |top: i32, row: &Row| match runs.last_mut() {
            Some(last) if last.1 == *row => last.0 = top,
            _ => runs.push((top, *row)),
        };
        let mut row = [0; LANES];
        if evaluator.evaluation == Evaluation::Scalar {
            for y in 0..height {
                for &(lookup, mask) in &parts {
                    for lane in lanes::each(mask) {
                        row[lane] = lookup.at(pos.cell(lane, y).as_dvec3(), &evaluator.scalar);
                    }
                }
                push(y, &row);
            }
            return runs;
        }
        let (mut frame, (x, z)) = (evaluator.frame(), pos.columns());
        let mut run = frame.run();
        run.set_columns(&x, &z, &[f64::MAX; LANES], DVec3::ZERO);
        // A range of layers is halved until its answers are the same throughout. The lowest range is on top.
        let mut ranges = vec![(0, height - 1)];
        while let Some((bottom, top)) = ranges.pop() {
            if bottom == top {
                run.set_layer(top)
            } else {
                run.set_layers(bottom, top)
            }
            if parts
                .iter()
                .all(|(lookup, mask)| lookup.fill(&structure.program, &mut run, bottom == top, *mask, &mut row))
            {
                push(top, &row);
            } else {
                let middle = i32::midpoint(bottom, top);
                ranges.extend([(middle + 1, top), (bottom, middle)]);
            }
        }
        runs
    }
}
