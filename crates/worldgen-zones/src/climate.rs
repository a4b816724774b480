//! The climate, which gives each column its zone.
//!
//! Noises give a column a temperature and an intensity. Those pick a pixel of a chart that is the same in every world,
//! and the pixel belongs to a climate. A third noise says whether the column is land, shore or sea, and each climate
//! has a zone for each of those.

use std::f64::consts::{SQRT_2, TAU};

use glam::{DVec2, IVec2};
use hylith_worldgen::JavaRandom;

use crate::grid::Grid;
use crate::math::{floor, floor2, hash};
use crate::noise::{Batch, NoiseId, Noises, Warp};

/// The side of the chart, in pixels.
const CHART_SIDE: usize = 512;
/// What a noise is multiplied by to give a pixel. It is just below the side, so that 1 gives the last pixel.
const CHART_SCALE: f64 = CHART_SIDE as f64 * (1.0 - f64::EPSILON);
/// The blocks between the rings, and between the places on a ring, that are tried for a unique zone.
const SEARCH_STEP: i32 = 100;
/// The search for a unique zone ends with the first ring that has a place of this score.
const GOOD_SCORE: f64 = 0.75;

/// An index into the generator's zones, which are sorted by name.
pub(crate) type ZoneId = usize;

#[derive(Debug)]
pub(crate) struct Climate {
    pub(crate) warp: Warp,
    /// The noises for the continent, the temperature and the intensity.
    pub(crate) noises: [NoiseId; 3],
    pub(crate) coast: Coast,
    pub(crate) chart: Chart,
    /// The border distance of a pixel that is far from any other climate.
    pub(crate) fade_distance: f64,
    /// For each leaf of the tree of climates, its zones by [`Coast::kind`]. No list is empty.
    pub(crate) zones: Vec<[Vec<ZoneId>; 8]>,
    /// It chooses where a list has several zones.
    pub(crate) grid: Grid,
    pub(crate) unique_zones: Vec<UniqueZone>,
}

/// The values of the continent noise at which land, shores and islands begin.
#[derive(Debug)]
pub(crate) struct Coast {
    pub(crate) land: f64,
    pub(crate) island: f64,
    pub(crate) beach: f64,
    pub(crate) shallows: f64,
}

/// A zone that occurs once, as a disc.
#[derive(Debug)]
pub(crate) struct UniqueZone {
    pub(crate) zone: ZoneId,
    pub(crate) center: IVec2,
    pub(crate) radius: i32,
}

/// Where and for what a unique zone's centre is sought.
pub(crate) struct Search {
    pub(crate) origin: IVec2,
    pub(crate) min_distance: i32,
    pub(crate) max_distance: i32,
    /// For the continent, the temperature, the intensity and the fade.
    pub(crate) wishes: [Wish; 4],
}

pub(crate) struct Wish {
    pub(crate) target: f64,
    pub(crate) radius: f64,
    pub(crate) weight: f64,
}

/// The zone of a column.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Place {
    pub(crate) zone: ZoneId,
    /// How far the column is from another climate. This is measured in the chart, not in blocks.
    pub(crate) border_distance: f64,
}

/// A node of the tree of climates.
pub(crate) struct ClimateNode {
    /// Each is a temperature and an intensity, with a weight. The node gets the pixels that are nearest to them.
    pub(crate) points: Vec<(DVec2, f64)>,
    pub(crate) children: Vec<ClimateNode>,
    /// Its index among the leaves, if it has no children.
    pub(crate) leaf: usize,
}

#[derive(Debug)]
pub(crate) struct Chart {
    /// For each pixel, its leaf.
    pub(crate) leaves: Vec<u16>,
    /// For each pixel, a number from 0 at a border to 1 far from any.
    pub(crate) fades: Vec<f64>,
}

/// The zones that a column's climate allows. Among several, the cell of a grid chooses.
enum Narrowed<'a> {
    One(Place),
    Several(&'a [ZoneId]),
}

impl Climate {
    pub(crate) fn locate(&self, noises: &Noises, seed: i32, column: IVec2) -> Place {
        let warped = noises.warp(&self.warp, seed, column.as_dvec2());
        self.classify(noises, seed, column, warped, self.noises.map(|noise| noises.value(noise, seed, warped)))
    }

    /// As [`locate`](Self::locate), for many columns.
    pub(crate) fn locate_all(&self, noises: &Noises, seed: i32, columns: &[IVec2]) -> Vec<Place> {
        let mut warped = Batch::new(noises, seed, columns.iter().map(|at| at.as_dvec2())).warped(&self.warp);
        let [continent, temperature, intensity] = self.noises.map(|noise| warped.values(noise));
        let (mut places, mut undecided) = (vec![Place { zone: 0, border_distance: 0.0 }; columns.len()], Vec::new());
        for (index, place) in places.iter_mut().enumerate() {
            match self.narrow(warped.position(index), [continent[index], temperature[index], intensity[index]]) {
                Narrowed::One(only) => *place = only,
                Narrowed::Several(zones) => undecided.push((index, zones)),
            }
        }
        if !undecided.is_empty() {
            let cells = self.grid.nearest_cells(noises, seed, undecided.iter().map(|&(index, _)| columns[index]));
            for ((index, zones), nearest) in undecided.into_iter().zip(cells) {
                places[index] = choose_by_cell(zones, seed, nearest);
            }
        }
        places
    }

    fn classify(&self, noises: &Noises, seed: i32, column: IVec2, warped: DVec2, values: [f64; 3]) -> Place {
        match self.narrow(warped, values) {
            Narrowed::One(place) => place,
            Narrowed::Several(zones) => choose_by_cell(zones, seed, self.grid.nearest(noises, seed, column)),
        }
    }

    fn narrow(&self, warped: DVec2, values: [f64; 3]) -> Narrowed<'_> {
        let warped = floor2(warped).as_dvec2();
        for unique in &self.unique_zones {
            if warped.distance_squared(unique.center.as_dvec2()) <= f64::from(unique.radius).powi(2) {
                return Narrowed::One(Place { zone: unique.zone, border_distance: self.fade_distance });
            }
        }
        let [continent, temperature, intensity] = values;
        let pixel = pixel(temperature, intensity);
        let zones = &self.zones[usize::from(self.chart.leaves[pixel])][self.coast.kind(continent)];
        if let [zone] = zones[..] {
            return Narrowed::One(Place { zone, border_distance: self.chart.fades[pixel] * self.fade_distance });
        }
        Narrowed::Several(zones)
    }

    /// Tries places on widening rings, and returns the best with its score.
    pub(crate) fn search(&self, noises: &Noises, seed: i32, search: &Search) -> (IVec2, f64) {
        let mut random = JavaRandom::new(hash([seed.into(), 1_659_788_403_585]));
        let (mut best, mut best_score) = (search.origin, 0.0);
        for radius in (search.min_distance..=search.max_distance).step_by(SEARCH_STEP as usize).map(f64::from) {
            let (count, start) = (floor(TAU * radius / f64::from(SEARCH_STEP)), TAU * random.unit());
            for step in 0..count {
                let (sin, cos) = (f64::from(step) * (TAU / f64::from(count)) + start).sin_cos();
                let at = search.origin + IVec2::new((cos * radius) as i32, (sin * radius) as i32);
                let [continent, temperature, intensity] = self.noises.map(|id| noises.value(id, seed, at.as_dvec2()));
                let fade = self.chart.fades[pixel(temperature, intensity)];
                let score = search.score([continent, temperature, intensity, fade]);
                if score > best_score {
                    (best, best_score) = (at, score);
                }
            }
            if best_score >= GOOD_SCORE {
                break;
            }
        }
        (best, best_score)
    }
}

fn choose_by_cell(zones: &[ZoneId], seed: i32, (cell, border_distance): (IVec2, f64)) -> Place {
    let choice = hash([seed, cell.x, cell.y].map(i64::from)) as usize & 0x7fff_ffff;
    Place { zone: zones[choice % zones.len()], border_distance }
}

impl Search {
    fn score(&self, values: [f64; 4]) -> f64 {
        let (mut sum, mut weights) = (0.0, 0.0);
        for (wish, value) in self.wishes.iter().zip(values) {
            let distance = (value - wish.target).abs();
            if distance > wish.radius {
                return 0.0;
            }
            sum += (1.0 - distance / wish.radius) * wish.weight;
            weights += wish.weight;
        }
        sum / weights
    }
}

impl Coast {
    /// 0 for land, 1 for a shore, 2 for the ocean and 3 for shallow ocean. An island adds 4.
    fn kind(&self, continent: f64) -> usize {
        let is_island = continent >= self.island - self.shallows * 0.5;
        let is_sea = self.land < continent && continent < self.island;
        let is_shore = (self.land - self.beach < continent && continent <= self.land + self.shallows)
            || (is_island && continent < self.island + self.beach);
        if is_island && is_sea && !is_shore {
            return 0;
        }
        usize::from(is_shore) + 2 * usize::from(is_sea) + 4 * usize::from(is_island)
    }
}

fn pixel(temperature: f64, intensity: f64) -> usize {
    let [x, y] = [temperature, intensity].map(|value| ((value * CHART_SCALE) as usize).min(CHART_SIDE - 1));
    y * CHART_SIDE + x
}

impl Chart {
    /// Draws the chart of some climates, of which there is at least one. With `fades_between_roots`, only the borders
    /// between top climates count as borders.
    pub(crate) fn new(climates: &[ClimateNode], fade_radius: f64, fades_between_roots: bool) -> Self {
        let (mut leaves, mut regions) = (Vec::new(), Vec::new());
        for pixel in 0..CHART_SIDE * CHART_SIDE {
            let at = DVec2::new((pixel % CHART_SIDE) as f64, (pixel / CHART_SIDE) as f64);
            let root = nearest_climate(climates, at);
            let mut node = &climates[root];
            while !node.children.is_empty() {
                node = &node.children[nearest_climate(&node.children, at)];
            }
            leaves.push(node.leaf as u16);
            regions.push(if fades_between_roots { root } else { node.leaf } as u16);
        }
        let fades =
            border_distances(&regions, fade_radius).into_iter().map(|distance| distance / fade_radius).collect();
        Self { leaves, fades }
    }
}

fn nearest_climate(climates: &[ClimateNode], at: DVec2) -> usize {
    let (mut nearest, mut least) = (0, f64::INFINITY);
    for (index, climate) in climates.iter().enumerate() {
        for &(point, weight) in &climate.points {
            let measure = at.distance_squared(point * CHART_SCALE) / weight;
            if measure < least {
                (nearest, least) = (index, measure);
            }
        }
    }
    nearest
}

/// For each pixel, the length of the shortest path within its region to a pixel at the region's border, up to `most`.
///
/// Each sweep lets a pixel improve on its distance from the four neighbours that the sweep has passed. Sweeps go down and
/// up in turn until a pair of them changes nothing, which takes two or three pairs for regions of ordinary shapes.
fn border_distances(regions: &[u16], most: f64) -> Vec<f64> {
    let neighbour = |pixel: usize, (dx, dy): (isize, isize)| {
        let (x, y) = ((pixel % CHART_SIDE).wrapping_add_signed(dx), (pixel / CHART_SIDE).wrapping_add_signed(dy));
        if x < CHART_SIDE && y < CHART_SIDE { Some(y * CHART_SIDE + x) } else { None }
    };
    let is_at_border = |pixel: usize| {
        let mut others = [(-1, 0), (1, 0), (0, -1), (0, 1)].into_iter().filter_map(|step| neighbour(pixel, step));
        others.any(|other| regions[other] != regions[pixel])
    };
    let mut distances: Vec<f64> =
        (0..regions.len()).map(|pixel| if is_at_border(pixel) { 0.0 } else { most }).collect();
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for direction in [1, -1] {
            for count in 0..regions.len() {
                let pixel = if direction == 1 { count } else { regions.len() - 1 - count };
                for (dx, dy, length) in [(-1, 0, 1.0), (0, -1, 1.0), (-1, -1, SQRT_2), (1, -1, SQRT_2)] {
                    if let Some(other) = neighbour(pixel, (dx * direction, dy * direction))
                        && regions[other] == regions[pixel]
                        && distances[other] + length < distances[pixel]
                    {
                        distances[pixel] = distances[other] + length;
                        has_changed = true;
                    }
                }
            }
        }
    }
    distances
}
