//! The shape and climate of the ground, as a function of x and z alone.

use hylith_voxel::SIZE;
use wide::{f32x4, i32x4};

use super::biome::Biome;
use super::noise::{Noise, Points, lerp};
use super::rng::Rng;

/// The height of the topmost water. Seas, rivers and swamps all share it, so no water has an open side.
pub(super) const SEA_LEVEL: i32 = 100;
/// How far beyond a column the land must be known: a tree's reach, and one more for the slope under its trunk.
pub(super) const MARGIN: i32 = 6;
/// The side of a [`SurfaceMap`], in blocks.
const WIDTH: i32 = SIZE + 2 * MARGIN;

/// The surface at one x and z.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct SurfacePoint {
    /// The height of the topmost block of ground.
    pub(super) height: i32,
    pub(super) biome: Biome,
    pub(super) warmth: f32,
    pub(super) moisture: f32,
    /// Small-scale noise, for patches and ragged borders.
    pub(super) patch: f32,
    /// From 0 to 1, how far caves may break through the surface. At 0 the ground is whole.
    pub(super) opening: f32,
}

/// The surface of a column and its margin.
pub(super) struct SurfaceMap(Vec<SurfacePoint>);

impl SurfaceMap {
    /// The surface at coordinates relative to the column's corner.
    #[inline]
    pub(super) fn point(&self, x: i32, z: i32) -> &SurfacePoint {
        &self.0[((z + MARGIN) * WIDTH + x + MARGIN) as usize]
    }

    /// The greatest height of the ground, margin included.
    pub(super) fn highest(&self) -> i32 {
        self.0.iter().map(|point| point.height).max().unwrap_or(0)
    }

    /// The height of the lowest of the four neighbours.
    pub(super) fn lowest_beside(&self, x: i32, z: i32) -> i32 {
        let height = |dx, dz| self.point(x + dx, z + dz).height;
        height(-1, 0).min(height(1, 0)).min(height(0, -1)).min(height(0, 1))
    }

    /// Whether the ground falls too sharply to hold soil.
    pub(super) fn is_steep(&self, x: i32, z: i32) -> bool {
        let height = |dx, dz| self.point(x + dx, z + dz).height;
        let (east, south) = (height(1, 0) - height(-1, 0), height(0, 1) - height(0, -1));
        east * east + south * south > 7
    }
}

/// The noises that shape the surface and the climate.
#[derive(Debug)]
pub(super) struct Landscape {
    warp: [Noise; 2],
    continents: Noise,
    relief: Noise,
    ridges: Noise,
    hills: Noise,
    rivers: Noise,
    warmth: Noise,
    moisture: Noise,
    patches: Noise,
    openings: Noise,
}

impl Landscape {
    pub(super) fn new(rng: &mut Rng) -> Self {
        let mut noise = |wavelength, octaves, gain| Noise::new(rng.next(), wavelength, octaves, gain);
        Self {
            warp: [noise(230, 2, 0.5), noise(230, 2, 0.5)],
            continents: noise(2100, 4, 0.5),
            relief: noise(1000, 2, 0.4),
            ridges: noise(330, 4, 0.45),
            hills: noise(140, 3, 0.48),
            rivers: noise(1100, 2, 0.35),
            warmth: noise(2300, 2, 0.35),
            moisture: noise(1000, 2, 0.45),
            patches: noise(22, 2, 0.5),
            openings: noise(56, 1, 0.5),
        }
    }

    /// The land around the column whose corner is at these block coordinates.
    pub(super) fn map(&self, corner_x: i32, corner_z: i32) -> SurfaceMap {
        let mut points = Vec::with_capacity((WIDTH * WIDTH) as usize);
        for z in -MARGIN..SIZE + MARGIN {
            for x in (-MARGIN..SIZE + MARGIN).step_by(4) {
                let x = i32x4::splat(corner_x.wrapping_add(x)) + i32x4::from_array([0, 1, 2, 3]);
                points.extend(self.points_at(Points { x, z: i32x4::splat(corner_z.wrapping_add(z)) }));
            }
        }
        SurfaceMap(points)
    }

    /// The surface at four positions, computed together in SIMD lanes.
    pub(super) fn points_at(&self, points: Points) -> [SurfacePoint; 4] {
        let sea = SEA_LEVEL as f32;
        let warp = self.warp.each_ref().map(|noise| noise.at(points) * 60.0);
        let continent = self.continents.warped(points, warp) + 0.14;
        let (relief, hills, patch) = (self.relief.warped(points, warp), self.hills.at(points), self.patches.at(points));
        let climate = self.warmth.warped(points, warp) + 0.04;
        let moisture = self.moisture.warped(points, warp);

        // The sea floor climbs over a shelf to a level shore, and the land rises slowly from there.
        let mut height = ramp(continent, -0.7, -0.15) * 30.0 + ramp(continent, -0.2, 0.0) * 13.0 + (sea - 42.0);
        height += ramp(continent, 0.0, 0.08) * 4.0 + ramp(continent, 0.08, 0.7) * 16.0;
        let inland = smooth(continent, 0.0, 0.22);
        let hilliness = smooth(relief, -0.45, 0.1) * inland;
        height += hills * (hilliness * 17.0 + smooth(-continent, 0.05, 0.4) * 8.0 + 3.0) + hilliness * 9.0;
        let mountain = smooth(relief, 0.0, 0.62) * smooth(continent, -0.06, 0.3);
        if mountain.simd_gt(f32x4::ZERO).any() {
            height +=
                mountain * (self.ridges.ridged(points, warp.map(|shift| shift * 0.4)) * 145.0 + patch * 4.0 + 6.0);
        }

        // Hot, dry uplands erode into terraces, and wet lowlands sink into pools.
        let mesa = smooth(climate, 0.28, 0.4) * smooth(-moisture, 0.0, 0.12) * smooth(height, sea + 8.0, sea + 16.0);
        let level = (height * (1.0 / 12.0)).fast_trunc_int().round_float() * 12.0;
        height = lerp(height, level + smooth(height - level, 4.5, 7.5) * 12.0, mesa);
        let marsh = smooth(moisture, 0.24, 0.42) * smooth(-relief, 0.0, 0.2) * smooth(climate, -0.2, -0.05);
        let marsh = marsh * smooth(continent, -0.03, 0.03);
        height = lerp(height, patch * 2.2 + hills * 1.5 + (sea + 0.9), marsh);

        // A river runs where its noise crosses zero, in a valley that widens with the land's height.
        let river = self.rivers.warped(points, warp).abs();
        let above_bank = (height - (sea + 1.5)).fast_max(f32x4::ZERO);
        let flow = f32x4::ONE - smooth(mountain, 0.35, 0.8);
        let valley = f32x4::ONE - smooth((river - 0.012) / (above_bank * 0.0022 + 0.05), 0.0, 1.0);
        height -= above_bank * valley * flow;
        let channel = (f32x4::ONE - smooth(river, 0.004, 0.02)) * smooth(flow, 0.9, 1.0);
        height = lerp(height, height.fast_min(patch + (sea - 3.5)), channel);

        let opening = smooth(self.openings.at(points), 0.28, 0.42) * smooth(height, sea + 5.0, sea + 9.0);
        let warmth = climate - ramp(height, sea + 45.0, sea + 170.0) * 0.8;
        let [height, continent, warmth, moisture, patch, mountain, marsh, opening] =
            [height, continent, warmth, moisture, patch, mountain, marsh, opening].map(f32x4::to_array);
        std::array::from_fn(|lane| {
            let mut point = SurfacePoint {
                height: (height[lane] as i32).clamp(40, 290),
                biome: Biome::Sea,
                warmth: warmth[lane],
                moisture: moisture[lane],
                patch: patch[lane],
                opening: opening[lane],
            };
            point.biome = biome(&point, continent[lane], mountain[lane], marsh[lane]);
            point
        })
    }
}

fn biome(point: &SurfacePoint, continent: f32, mountain: f32, marsh: f32) -> Biome {
    let (warmth, moisture) = (point.warmth + point.patch * 0.025, point.moisture - point.patch * 0.04);
    let is_coast = continent + point.patch * 0.02 < 0.04;
    let is_high = mountain > 0.3 && point.height + (point.patch * 10.0) as i32 > SEA_LEVEL + 62;
    if marsh + point.patch * 0.2 > 0.6 {
        Biome::Swamp
    } else if is_coast && point.height < SEA_LEVEL - 2 {
        Biome::Sea
    } else if is_high && (warmth < 0.3 || moisture > 0.0) {
        Biome::Mountains
    } else if warmth < -0.42 {
        Biome::Tundra
    } else if is_coast && point.height <= SEA_LEVEL + 2 {
        Biome::Beach
    } else if warmth < -0.22 {
        Biome::Taiga
    } else if warmth > 0.3 && moisture < 0.0 {
        Biome::Desert
    } else if warmth > 0.22 && moisture < 0.22 {
        Biome::Savanna
    } else if moisture < 0.0 {
        Biome::Plains
    } else if warmth < -0.12 {
        Biome::AutumnForest
    } else {
        Biome::Forest
    }
}

/// 0 below `from`, 1 above `to`, and a straight line between.
#[inline]
fn ramp(value: f32x4, from: f32, to: f32) -> f32x4 {
    ((value - from) * (1.0 / (to - from))).fast_max(f32x4::ZERO).fast_min(f32x4::ONE)
}

/// As [`ramp`], but eased at both ends (smoothstep).
#[inline]
fn smooth(value: f32x4, from: f32, to: f32) -> f32x4 {
    let t = ramp(value, from, to);
    t * t * (f32x4::splat(3.0) - t - t)
}
