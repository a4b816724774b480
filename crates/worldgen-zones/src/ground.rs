//! The stages that go column by column: the filling, the layers and the covers, and at the very end the water.

use glam::IVec2;
use hylith_voxel::{ChunkPos, HEIGHT};
use hylith_worldgen::JavaRandom;

use crate::canvas::{Canvas, Stack, priority};
use crate::evaluator::Evaluator;
use crate::grid::Rect;
use crate::materials::{Material, Palette};
use crate::math::hash;
use crate::noise::{Columns, Probe};
use crate::relief::{Area, Relief};
use crate::rules::{Anchor, Biome, Cover, Rules};

/// The columns of one chunk, grouped by biome, since those of one biome read the same noises.
pub(crate) struct Ground<'a> {
    rules: &'a Rules,
    pos: ChunkPos,
    groups: Vec<(&'a Biome, Columns<'a>)>,
    /// Each column in the game's order, with its group and its index in that.
    columns: Vec<(IVec2, usize, usize)>,
}

impl<'a> Ground<'a> {
    pub(crate) fn new(rules: &'a Rules, evaluator: &dyn Evaluator, area: &Area, pos: ChunkPos) -> Self {
        let (mut members, mut columns) = (Vec::<(u16, Vec<IVec2>)>::new(), Vec::new());
        for column in Rect::of_chunk(pos).columns() {
            let biome = area.at(column).biome;
            let group = members.iter().position(|&(other, _)| other == biome).unwrap_or(members.len());
            if group == members.len() {
                members.push((biome, Vec::new()));
            }
            columns.push((column, group, members[group].1.len()));
            members[group].1.push(column);
        }
        let group = |(biome, columns): (u16, Vec<IVec2>)| {
            let noises = Columns::new(&rules.noises, rules.seed, columns.into_iter(), evaluator.takes_shortcuts());
            (&rules.biomes[usize::from(biome)], noises)
        };
        Self { rules, pos, groups: members.into_iter().map(group).collect(), columns }
    }

    /// Writes everything that comes before the caves.
    pub(crate) fn lay(&mut self, evaluator: &dyn Evaluator, area: &Area, canvas: &mut Canvas<'_>) {
        // One stream serves the covers of the whole chunk, so the order of the columns matters.
        let seed = hash([self.rules.seed.into(), self.pos.x.into(), self.pos.z.into(), 5_647_422_603_192_711_886]);
        let mut random = JavaRandom::new(seed);
        let mut surfaces = Vec::new();
        for &(column, group, index) in &self.columns {
            let (biome, noises) = &mut self.groups[group];
            // Columns beyond the chunk's edge wrap round, which does no harm.
            canvas.stack(column + 2 * IVec2::Y).0.prefetch(0);
            canvas.stack(column + IVec2::Y).0.prefetch_used();
            let (probe, (stack, palette)) = (&mut noises.probe(index), canvas.stack(column));
            let relief = evaluator.relief(self.rules, area, column);
            stack.clear(biome.environment.at(probe));
            fill(stack, palette, biome, &relief);
            add_static_layers(stack, palette, biome, probe);
            surfaces.clear();
            surfaces.extend(relief.surfaces().map(|surface| add_dynamic_layers(stack, biome, surface, probe)));
            add_water_covers(stack, palette, biome, probe, &mut random);
            for &surface in &surfaces {
                add_covers(stack, palette, biome, surface + 1, probe, &mut random);
            }
        }
    }

    /// Adds seas, rivers and ice. Caves and prefabs stay dry, unless a prefab asks to be submerged.
    pub(crate) fn flood(&mut self, canvas: &mut Canvas<'_>) {
        for &(column, group, index) in &self.columns {
            let (biome, noises) = &mut self.groups[group];
            let (probe, (stack, palette)) = (&mut noises.probe(index), canvas.stack(column));
            for water in &biome.water {
                if !probe.passes(&water.mask) {
                    continue;
                }
                stack.add_water(probe.integer(&water.min)..probe.integer(&water.max) + 1, water.material, palette);
            }
        }
    }
}

fn fill(stack: &mut Stack, palette: &Palette, biome: &Biome, relief: &Relief) {
    for span in &relief.spans {
        stack.fill(span.clone(), biome.filling, palette);
        if let Some(environment) = biome.filling_environment {
            stack.fill_environment(span.start.max(relief.low)..span.end, environment);
        }
    }
}

fn add_static_layers(stack: &mut Stack, palette: &Palette, biome: &Biome, probe: &mut Probe<'_>) {
    for layer in &biome.static_layers {
        let Some(entry) = layer.entry(probe) else { continue };
        let (min, mut top) = (probe.integer(&entry.min).max(0), probe.integer(&entry.max));
        if let ([], Some(environment)) = (&entry.runs[..], layer.environment) {
            stack.fill_environment(min..top, environment);
        }
        let mut last = None;
        for (material, count) in &entry.runs {
            let count = probe.integer(count);
            if count <= 0 {
                continue;
            }
            // A run writes at least one cell, even if it starts below `min`.
            let bottom = (top - count).max(min).min(top - 1);
            stack.recolour(bottom..top, *material, layer.environment, palette);
            if bottom <= min {
                // The game abandons all later layers here, not only this one.
                return;
            }
            (top, last) = (bottom, Some(*material));
        }
        if let Some(material) = last {
            stack.recolour(min..top, material, None, palette);
        }
    }
}

/// Lays the soil on one surface, and returns the height to which that has risen.
fn add_dynamic_layers(stack: &mut Stack, biome: &Biome, surface: i32, probe: &mut Probe<'_>) -> i32 {
    let (mut y, mut highest) = (surface, surface);
    for layer in &biome.dynamic_layers {
        let Some(entry) = layer.entry(probe) else { continue };
        y += probe.integer(&layer.offset);
        highest = highest.max(y);
        for (material, count) in &entry.runs {
            let end = y - probe.integer(count).max(0);
            // Above the world nothing is written, and nothing stops the run.
            y = y.min(HEIGHT.max(end));
            while y > end {
                if y <= surface && stack.material(y).block == 0 {
                    return highest;
                }
                stack.set(y, 0, *material, layer.environment);
                y -= 1;
            }
        }
    }
    highest
}

fn add_water_covers(
    stack: &mut Stack,
    palette: &Palette,
    biome: &Biome,
    probe: &mut Probe<'_>,
    random: &mut JavaRandom,
) {
    for water in &biome.water {
        for cover in biome.covers.iter().filter(|cover| cover.anchor == Anchor::Water) {
            let y = probe.integer(&water.max) + 1;
            if !cover.appears(y, probe, random) || !(1..HEIGHT).contains(&y) {
                continue;
            }
            // The water itself is not there yet.
            let below = stack.material(y - 1);
            let block = if below.block == 0 { water.material.block } else { below.block };
            let fluid = if below.fluid == 0 { water.material.fluid } else { below.fluid };
            if cover.parents.allow(palette.pair(Material { block, fluid })) {
                place(stack, cover, y, random);
            }
        }
    }
}

fn add_covers(
    stack: &mut Stack,
    palette: &Palette,
    biome: &Biome,
    y: i32,
    probe: &mut Probe<'_>,
    random: &mut JavaRandom,
) {
    if !(1..HEIGHT).contains(&y) {
        return;
    }
    for cover in biome.covers.iter().filter(|cover| cover.anchor != Anchor::Water) {
        if cover.parents.allow(palette.pair(stack.material(y - 1))) && cover.appears(y, probe, random) {
            place(stack, cover, y, random);
        }
    }
}

fn place(stack: &mut Stack, cover: &Cover, y: i32, random: &mut JavaRandom) {
    let &(material, offset) = cover.materials.draw(random);
    stack.set(y + offset, priority::COVER, material, None);
}

impl Cover {
    /// The tests of a biome's cover that draw from the stream, in the game's order.
    #[inline]
    pub(crate) fn appears(&self, y: i32, probe: &mut Probe<'_>, random: &mut JavaRandom) -> bool {
        random.unit() < self.density
            && probe.passes(&self.mask)
            && probe.passes_by_draw(self.heights.as_deref(), y, random)
    }
}
