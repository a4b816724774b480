//! The biome of each block column, its distances to the others, and the shares that they have in its density.

use std::f64::consts::FRAC_PI_4;
use std::rc::Rc;
use std::sync::Arc;

use glam::{DVec3, IVec2, IVec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use super::{Job, TILE, TilePos, lane_of};
use crate::lanes::{self, ALL, LANES, Lanes, Mask};
use crate::positions::Densities;
use crate::structure::{BiomeId, Structure};

/// The biomes of a tile, each with its lanes.
#[derive(Debug)]
pub(crate) struct BiomeTile(pub(super) Vec<(BiomeId, Mask)>);

impl BiomeTile {
    pub(super) fn at(&self, lane: usize) -> BiomeId {
        self.0.iter().find(|(_, mask)| mask >> lane & 1 != 0).map_or(0, |&(biome, _)| biome)
    }
}

/// How the biomes in and round a tile make up its density.
#[derive(Debug)]
pub(crate) struct Blend {
    /// The distance from each lane to the nearest other biome.
    pub(super) edge: Lanes,
    /// Each lane's density is the sum of those that it is in. They are in the game's order, since rounding depends on
    /// it.
    pub(super) terms: Vec<Term>,
}

#[derive(Debug)]
pub(super) struct Term {
    pub(super) biome: BiomeId,
    pub(super) mask: Mask,
    pub(super) weights: [f32; LANES],
}

impl Structure {
    /// The biomes at some points, whose y must be 0.
    pub(crate) fn biomes_at(&self, points: &[DVec3], densities: &dyn Densities) -> Vec<BiomeId> {
        if self.biomes.len() == 1 || !densities.budget().spend((points.len() * self.biome_ranges.len()) as u64) {
            return vec![0; points.len()];
        }
        let biome = |value: f64| {
            let range = self.biome_ranges.iter().find(|&&(min, max, _)| min <= value && value <= max);
            range.map_or(0, |&(_, _, biome)| biome)
        };
        densities.values(&self.biome_map, points, DVec3::ZERO).into_iter().map(biome).collect()
    }
}

impl Job<'_> {
    pub(crate) fn biome_at(&mut self, cell: IVec3) -> BiomeId {
        if self.structure.biomes.len() == 1 { 0 } else { self.biome_tile(TilePos::containing(cell)).at(lane_of(cell)) }
    }

    /// Whether a biome occurs in a rectangle of tiles, whose corners are both inclusive.
    pub(crate) fn has_biome(&mut self, biome: BiomeId, TilePos(min): TilePos, TilePos(max): TilePos) -> bool {
        let mut tiles = (min.x..=max.x).flat_map(|x| (min.y..=max.y).map(move |z| TilePos(IVec2::new(x, z))));
        self.structure.biomes.len() == 1 || tiles.any(|pos| self.biome_tile(pos).0.iter().any(|part| part.0 == biome))
    }

    /// The distance from a cell's column to the nearest other biome.
    pub(crate) fn edge_at(&mut self, cell: IVec3) -> f64 {
        self.blend(TilePos::containing(cell)).edge[lane_of(cell)]
    }

    pub(super) fn biome_tile(&mut self, pos: TilePos) -> &Arc<BiomeTile> {
        let Self { structure, evaluator, caches, .. } = *self;
        evaluator.budget().spend(2);
        self.biomes.entry(pos).or_insert_with(|| {
            if let Some(tile) = caches.biomes.get(&pos) {
                return tile;
            }
            let mut parts: Vec<(BiomeId, Mask)> = Vec::with_capacity(1);
            for (lane, biome) in structure.biomes_at(&pos.points(), evaluator).into_iter().enumerate() {
                match parts.iter_mut().find(|part| part.0 == biome) {
                    Some((_, mask)) => *mask |= 1 << lane,
                    None => parts.push((biome, 1 << lane)),
                }
            }
            let size = 128 + size_of_val(&*parts);
            let tile = Arc::new(BiomeTile(parts));
            if !evaluator.budget().is_spent() {
                caches.biomes.insert(pos, Arc::clone(&tile), size);
            }
            tile
        })
    }

    pub(super) fn blend(&mut self, pos: TilePos) -> Rc<Blend> {
        if let Some(blend) = self.blends.get(&pos) {
            return Rc::clone(blend);
        }
        let Structure { blend_radius, edge_radius, .. } = *self.structure;
        let reach = if self.structure.biomes.len() == 1 { 0 } else { (edge_radius + TILE - 1) / TILE };
        let mut patches = Vec::new();
        for x in -reach..=reach {
            for z in -reach..=reach {
                let corner = IVec2::new(x, z) * TILE;
                let parts = self.biome_tile(pos.offset(x, z)).0.iter();
                patches.extend(parts.map(|&(biome, mask)| Patch { corner, biome, mask }));
            }
        }
        let own = Arc::clone(self.biome_tile(pos));
        let is_alone = patches.iter().all(|patch| patch.biome == own.at(0));
        let biome_count = if is_alone { 0 } else { prune(&mut patches, edge_radius) };
        let steps = LANES * biome_count * (patches.len() + LANES * biome_count / 4);
        let blend = if is_alone || !self.evaluator.budget().spend(steps as u64) {
            let whole = Term { biome: own.at(0), mask: ALL, weights: [1.0; LANES] };
            Blend { edge: [f64::MAX; LANES], terms: if blend_radius > 0 { vec![whole] } else { Vec::new() } }
        } else {
            Blend::new(&own, &patches, blend_radius, edge_radius)
        };
        Rc::clone(self.blends.entry(pos).or_insert(Rc::new(blend)))
    }
}

/// The columns that one biome has in one tile.
#[derive(Clone)]
struct Patch {
    /// The tile's lowest corner, from that of the tile that is blended.
    corner: IVec2,
    biome: BiomeId,
    mask: Mask,
}

/// A biome that is in reach of a column.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Neighbour {
    biome: BiomeId,
    /// The first of its columns in the game's order: by the tile's x and z, then by its own.
    first: [(i32, i32); 2],
    squared_distance: i32,
}

impl Neighbour {
    fn distance(self) -> f64 {
        (f64::from(self.squared_distance).sqrt() - 1.0).max(0.0)
    }
}

impl Blend {
    /// `patches` are sorted by their tile's x, then its z.
    fn new(own: &BiomeTile, patches: &[Patch], blend_radius: i32, edge_radius: i32) -> Self {
        let mut edge = [f64::MAX; LANES];
        // Each term, with its place in its lanes' sums.
        let mut terms: Vec<(usize, Term)> = Vec::new();
        for (lane, edge) in edge.iter_mut().enumerate() {
            let biome = own.at(lane);
            let mut neighbours = neighbours(column_of(lane), biome, patches, edge_radius);
            let others = neighbours.iter().filter(|other| other.biome != biome);
            *edge = others.fold(f64::MAX, |nearest, other| nearest.min(other.distance()));
            neighbours.retain(|neighbour| neighbour.distance() < blend_radius.into());
            for (place, weight) in weights(&neighbours, biome, blend_radius).into_iter().enumerate() {
                let biome = neighbours[place].biome;
                let index =
                    terms.iter().position(|(at, term)| *at == place && term.biome == biome).unwrap_or_else(|| {
                        terms.push((place, Term { biome, mask: 0, weights: [0.0; LANES] }));
                        terms.len() - 1
                    });
                terms[index].1.mask |= 1 << lane;
                terms[index].1.weights[lane] = weight;
            }
        }
        let places = terms.iter().map(|&(place, _)| place + 1).max().unwrap_or(0);
        let mut sorted = Vec::with_capacity(terms.len());
        for place in 0..places {
            sorted.extend(terms.extract_if(.., |(at, _)| *at == place).map(|(_, term)| term));
        }
        Self { edge, terms: sorted }
    }
}

fn column_of(lane: usize) -> IVec2 {
    TilePos(IVec2::ZERO).cell(lane, 0).xz()
}

impl Patch {
    /// The squared distance from a column to the nearest of the patch's.
    fn nearest(&self, from: IVec2) -> i32 {
        let from = from - self.corner;
        if self.mask == ALL {
            return (from.clamp(IVec2::ZERO, IVec2::splat(TILE - 1)) - from).length_squared();
        }
        // The nearest in each row is the first on either side of the place in it that is nearest to `from`.
        let (place, mut nearest) = (from.x.clamp(0, TILE - 1), i32::MAX);
        for (z, row) in (0..).zip(self.mask.to_le_bytes()) {
            let west = (row & u8::MAX >> (7 - place)).checked_ilog2().map(|x| x as i32);
            let east = lanes::each((row >> place).into()).next().map(|step| place + step as i32);
            for x in west.into_iter().chain(east) {
                nearest = nearest.min((IVec2::new(x, z) - from).length_squared());
            }
        }
        nearest
    }
}

/// Drops the patches that make no difference to any lane of the tile. One that may be the nearest of its biome stays.
/// So does one at which its biome may be met first, if there are enough biomes for the order of a sum to matter.
/// It gives the number of biomes.
fn prune(patches: &mut Vec<Patch>, radius: i32) -> usize {
    let least = |patch: &Patch| (patch.corner.abs() - (TILE - 1)).max(IVec2::ZERO).length_squared();
    let greatest = |patch: &Patch| (patch.corner.abs() + (TILE - 1)).length_squared();
    // For each biome, a squared distance within which every lane has it, and whether every lane has met it by now.
    let mut biomes: FxHashMap<BiomeId, (i32, bool)> = FxHashMap::default();
    for patch in patches.iter() {
        let (within, _) = biomes.entry(patch.biome).or_insert((i32::MAX, false));
        *within = greatest(patch).min(*within);
    }
    let order_matters = biomes.len() > 2;
    patches.retain(|patch| {
        let (within, is_met) = biomes.entry(patch.biome).or_default();
        let is_needed = least(patch) <= *within || order_matters && !*is_met;
        *is_met |= greatest(patch) <= radius * radius;
        is_needed && least(patch) <= (radius + 1) * (radius + 1)
    });
    biomes.len()
}

/// The biomes within `radius` of a column, in the order in which the game meets them.
fn neighbours(from: IVec2, own: BiomeId, patches: &[Patch], radius: i32) -> Vec<Neighbour> {
    // The distance is measured to a column's near side, so its centre may be one farther.
    let limit = (radius + 1) * (radius + 1);
    let mut found: Vec<Neighbour> = Vec::new();
    for patch in patches {
        let gap = (from.clamp(patch.corner, patch.corner + (TILE - 1)) - from).abs();
        if gap.max_element() > radius || gap.length_squared() > limit {
            continue;
        }
        if let Some(known) = found.iter_mut().find(|neighbour| neighbour.biome == patch.biome) {
            if gap.length_squared() < known.squared_distance {
                known.squared_distance = known.squared_distance.min(patch.nearest(from));
            }
            continue;
        }
        let nearest = patch.nearest(from);
        if nearest > limit {
            continue;
        }
        // Only biomes that share a tile need the place within it to be told apart.
        let columns = lanes::each(if patch.mask == ALL { 0 } else { patch.mask }).map(column_of);
        let in_reach = columns.filter(|&column| (patch.corner + column - from).length_squared() <= limit);
        let first = [patch.corner.into(), in_reach.map(Into::into).min().unwrap_or_default()];
        let new =
            Neighbour { biome: patch.biome, first, squared_distance: if patch.biome == own { 0 } else { nearest } };
        found.insert(found.partition_point(|earlier| earlier.first < new.first), new);
    }
    found
}

/// The share of each biome. A biome counts by the part of a disc round the column that lies beyond its distance.
fn weights(neighbours: &[Neighbour], own: BiomeId, blend_radius: i32) -> Vec<f32> {
    let radius = f64::from(blend_radius) + 0.5;
    let integral = |t: f64| if t > 1.0 { FRAC_PI_4 } else { 0.5 * (t * (1.0 - t * t).sqrt() + t.asin()) };
    let strip = |from: f64, to: f64| radius * radius * (integral(to / radius) - integral(from / radius));
    let mut weights: Vec<f32> = neighbours.iter().map(|neighbour| strip(neighbour.distance(), radius) as f32).collect();
    let others = neighbours.iter().filter(|other| other.biome != own);
    let extra = strip(0.0, 0.5 + others.fold(f64::MAX, |nearest, other| nearest.min(other.distance())));
    let total = weights.iter().fold(0.0, |sum, &weight| sum + f64::from(weight)) + extra;
    for (weight, neighbour) in weights.iter_mut().zip(neighbours) {
        if neighbour.biome == own {
            *weight = (f64::from(*weight) + extra) as f32;
        }
        *weight /= total as f32;
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Goes through every column of every tile that touches the square, as the game does.
    fn every_column(from: IVec2, patches: &[Patch], radius: i32) -> Vec<(BiomeId, f64)> {
        let mut columns = Vec::new();
        for patch in patches {
            let touches = patch.corner.cmple(from + radius).all() && (patch.corner + 7).cmpge(from - radius).all();
            for column in lanes::each(if touches { patch.mask } else { 0 }).map(column_of) {
                let distance = ((patch.corner + column - from).as_dvec2().length() - 1.0).max(0.0);
                columns.push(([patch.corner.x, patch.corner.y, column.x, column.y], patch.biome, distance));
            }
        }
        columns.sort_by_key(|column| column.0);
        let mut met: Vec<(BiomeId, f64)> = Vec::new();
        for (_, biome, distance) in columns.into_iter().filter(|column| column.2 <= radius.into()) {
            match met.iter_mut().find(|known| known.0 == biome) {
                Some(known) => known.1 = known.1.min(distance),
                None => met.push((biome, distance)),
            }
        }
        met
    }

    #[test]
    fn skipping_tiles_changes_neither_distances_nor_their_order() {
        let mut random = fastrand::Rng::with_seed(1);
        for radius in [0, 1, 7, 8, 13, 16, 25, 32] {
            let mut patches = Vec::new();
            for corner in (0..81).map(|index| IVec2::new(index / 9 - 4, index % 9 - 4) * TILE) {
                let speckles = if random.bool() { random.u64(..) & random.u64(..) & random.u64(..) } else { 0 };
                patches.push(Patch { corner, biome: random.u16(0..2), mask: !speckles });
                if speckles != 0 {
                    patches.push(Patch { corner, biome: random.u16(2..6), mask: speckles });
                }
            }
            let own = patches.iter().filter(|patch| patch.corner == IVec2::ZERO).map(|patch| (patch.biome, patch.mask));
            let own = BiomeTile(own.collect());
            let mut pruned = patches.clone();
            prune(&mut pruned, radius);
            for lane in 0..LANES {
                let found = neighbours(column_of(lane), own.at(lane), &pruned, radius);
                let found: Vec<_> = found.iter().map(|neighbour| (neighbour.biome, neighbour.distance())).collect();
                assert_eq!(found, every_column(column_of(lane), &patches, radius));
            }
        }
    }
}
