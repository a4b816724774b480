//! The quick form of each costly step.

use std::sync::Arc;

use glam::IVec2;
use hylith_voxel::{FOOTPRINT, HEIGHT, footprint_index};
use hylith_worldgen::SharedCache;

use super::Evaluator;
use crate::climate::{Place, ZoneId};
use crate::grid::Rect;
use crate::limits;
use crate::noise::Columns;
use crate::relief::{Area, BLEND_RADIUS, Blend, Relief, TINT_COLUMNS, TINT_RADIUS, is_solid};
use crate::rules::{BiomeId, Rules, Sample};

/// The side of the squares of columns that are sampled and cached together.
const TILE: i32 = 8;
/// For each step along x from -4 to 4, how far the disc of blended tints reaches along z.
const TINT_DISC: [i32; 9] = [0, 2, 3, 3, 4, 3, 3, 2, 0];

pub(crate) struct Batched {
    /// The samples of tiles, by their coordinates divided by [`TILE`].
    tiles: SharedCache<IVec2, Arc<[Sample]>>,
    /// For each cave type, the first type that has the same points. Most zones repeat the grids of others.
    same_points: Vec<usize>,
}

impl Batched {
    pub(crate) fn new(rules: &Rules) -> Self {
        let first_alike = |(index, cave): (usize, &crate::caves::CaveType)| {
            let mut earlier = rules.caves[..index].iter();
            earlier.position(|other| other.reach == cave.reach && other.entries == cave.entries).unwrap_or(index)
        };
        Self {
            tiles: SharedCache::new(limits::SAMPLE_CACHE_BYTES),
            same_points: rules.caves.iter().enumerate().map(first_alike).collect(),
        }
    }
}

impl Evaluator for Batched {
    fn takes_shortcuts(&self) -> bool {
        true
    }

    fn area(&self, rules: &Rules, rect: Rect) -> Area {
        let [min, max] = [rect.min, rect.max].map(|corner| corner.div_euclid(IVec2::splat(TILE)));
        let mut area = Area { rect, samples: vec![Sample::default(); rect.size().element_product() as usize] };
        let mut missing = Vec::new();
        for tile in (Rect { min, max }).columns() {
            match self.tiles.get(&tile) {
                Some(samples) => copy_tile(tile, &samples, &mut area),
                None => missing.push(tile),
            }
        }
        if missing.is_empty() {
            return area;
        }
        let columns: Vec<IVec2> = missing.iter().flat_map(|&tile| tile_rect(tile).columns()).collect();
        for (&tile, samples) in missing.iter().zip(sample_all(rules, &columns).chunks(TILE.pow(2) as usize)) {
            copy_tile(tile, samples, &mut area);
            self.tiles.insert(tile, samples.into(), size_of_val(samples));
        }
        area
    }

    fn tile_biomes(&self, rules: &Rules, columns: &[IVec2]) -> Vec<(ZoneId, BiomeId)> {
        let places = rules.climate.locate_all(&rules.noises, rules.seed, columns);
        places.iter().map(|place| place.zone).zip(tile_biomes(rules, columns, &places)).collect()
    }

    fn relief(&self, rules: &Rules, area: &Area, column: IVec2) -> Relief {
        let own = area.at(column);
        let has_one_biome = (-BLEND_RADIUS..=BLEND_RADIUS).all(|dx| {
            let strip = area.strip(column + IVec2::X * dx, BLEND_RADIUS);
            strip.iter().fold(true, |all, other| all & (other.biome == own.biome))
        });
        let blend = if has_one_biome { Blend::unmixed(rules, own) } else { Blend::new(rules, area, column) };

        // Where every profile is 1 the cell is solid, and where every one is 0 it is air, unless the level is negative.
        let (level, profiles) = (blend.level(), || blend.0.iter().map(|share| &share.biome.terrain));
        let first = profiles().map(|profile| profile.ones_below).min().unwrap_or(0).max(blend.low());
        let zeros_from = profiles().map(|profile| profile.zeros_from).max().unwrap_or(HEIGHT);
        let end = if level < 0.0 { blend.high() + 1 } else { zeros_from };

        let sums = &mut vec![0.0; (end - first).max(0) as usize][..];
        for share in &blend.0 {
            let (terrain, probe) = (&share.biome.terrain, &mut rules.probe(column));
            terrain.add_to(sums, first as usize, share.context, share.count as f32, probe);
        }
        let count = blend.count() as f32;
        sums.iter_mut().for_each(|sum| *sum /= count);
        let unbroken = sums.iter().position(|&threshold| !is_solid(threshold, level)).unwrap_or(sums.len());
        let mut relief = Relief::new(blend.low(), first + unbroken as i32);
        let has_overhang = sums[unbroken..].iter().fold(false, |any, &threshold| any | is_solid(threshold, level));
        if has_overhang {
            for (y, &threshold) in (first..).zip(&*sums).skip(unbroken) {
                if is_solid(threshold, level) {
                    relief.push(y);
                }
            }
        }
        relief
    }

    fn tints(&self, area: &Area, chunk: Rect) -> [u32; FOOTPRINT] {
        // Each channel gets 21 bits of a word. Running sums then make a strip of the disc one subtraction.
        let spread = |tint: u32| {
            let [_, red, green, blue] = tint.to_be_bytes().map(u64::from);
            red << 42 | green << 21 | blue
        };
        let mut running = vec![0u64; area.samples.len() + 1];
        for (index, sample) in area.samples.iter().enumerate() {
            running[index + 1] = running[index].wrapping_add(spread(sample.tint));
        }
        let mut tints = [0; FOOTPRINT];
        for column in chunk.columns() {
            let mut sum = 0;
            for (dx, reach) in (-TINT_RADIUS..).zip(TINT_DISC) {
                let middle = area.rect.index(column + IVec2::X * dx);
                sum += running[middle + reach as usize + 1].wrapping_sub(running[middle - reach as usize]);
            }
            let [red, green, blue] =
                [42, 21, 0].map(|shift| (((sum >> shift) as u32 & 0x1f_ffff) / TINT_COLUMNS) as u8);
            tints[footprint_index(column.x, column.y)] = u32::from_be_bytes([255, red, green, blue]);
        }
        tints
    }

    fn cave_entries(&self, rules: &Rules, chunk: Rect) -> Vec<(usize, IVec2)> {
        let (mut points, mut ranges) = (Vec::new(), Vec::<std::ops::Range<usize>>::new());
        for (index, (cave, &alike)) in rules.caves.iter().zip(&self.same_points).enumerate() {
            if alike == index {
                let start = points.len();
                points.extend(cave.entries.points(rules.seed, chunk.widened(cave.reach)));
                ranges.push(start..points.len());
            } else {
                ranges.push(ranges[alike].clone());
            }
        }
        let places = rules.climate.locate_all(&rules.noises, rules.seed, &points);
        let mut is_near = vec![false; rules.zones.len()];
        places.iter().for_each(|place| is_near[place.zone] = true);
        let mut entries = Vec::new();
        for (index, (cave, range)) in rules.caves.iter().zip(ranges).enumerate() {
            if is_near[cave.zone] {
                entries.extend(range.filter(|&at| places[at].zone == cave.zone).map(|at| (index, points[at])));
            }
        }
        entries
    }
}

fn tile_rect(tile: IVec2) -> Rect {
    Rect { min: tile * TILE, max: tile * TILE + (TILE - 1) }
}

fn copy_tile(tile: IVec2, samples: &[Sample], area: &mut Area) {
    let Some(shared) = tile_rect(tile).intersection(area.rect) else { return };
    let length = shared.size().y as usize;
    for x in shared.min.x..=shared.max.x {
        let (from, to) = (tile_rect(tile).index(shared.min.with_x(x)), area.rect.index(shared.min.with_x(x)));
        area.samples[to..to + length].copy_from_slice(&samples[from..from + length]);
    }
}

/// Samples many columns. Each step takes together those that will read the same noises.
fn sample_all(rules: &Rules, columns: &[IVec2]) -> Vec<Sample> {
    let noises_at =
        |members: &[usize]| Columns::new(&rules.noises, rules.seed, members.iter().map(|&at| columns[at]), true);
    let places = rules.climate.locate_all(&rules.noises, rules.seed, columns);
    let mut biomes = tile_biomes(rules, columns, &places);
    for (tile, members) in groups(biomes.iter().copied()) {
        let mut noises = noises_at(&members);
        for (index, &at) in members.iter().enumerate() {
            biomes[at] = rules.final_biome(tile, places[at], &mut noises.probe(index));
        }
    }
    let mut samples = vec![Sample::default(); columns.len()];
    for (biome, members) in groups(biomes.into_iter()) {
        let mut noises = noises_at(&members);
        for (index, &at) in members.iter().enumerate() {
            samples[at] = rules.sample(biome, places[at], &mut noises.probe(index));
        }
    }
    samples
}

fn tile_biomes(rules: &Rules, columns: &[IVec2], places: &[Place]) -> Vec<BiomeId> {
    let mut biomes = vec![0; columns.len()];
    for (zone, members) in groups(places.iter().map(|place| place.zone)) {
        let members_columns = members.iter().map(|&at| columns[at]);
        let cells = rules.zones[zone].grid.nearest_cells(&rules.noises, rules.seed, members_columns);
        for (&at, (cell, _)) in members.iter().zip(cells) {
            biomes[at] = rules.biome_of_cell(zone, cell);
        }
    }
    biomes
}

/// Each different key, with the indexes at which it occurs. There are few.
fn groups(keys: impl Iterator<Item = usize>) -> Vec<(usize, Vec<usize>)> {
    let mut groups: Vec<(usize, Vec<usize>)> = Vec::new();
    for (index, key) in keys.enumerate() {
        match groups.iter_mut().rfind(|(other, _)| *other == key) {
            Some((_, members)) => members.push(index),
            None => groups.push((key, vec![index])),
        }
    }
    groups
}
