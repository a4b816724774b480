//! Rock, soil, water, ores and small plants.

use hylith_voxel::SIZE;

use super::biome::Biome;
use super::canvas::{Canvas, footprint};
use super::landscape::{SEA_LEVEL, SurfaceMap, SurfacePoint};
use super::palette::Material::{self, *};
use super::rng::Rng;

/// The height around which volcanic rock gives way to stone.
pub(super) const VOLCANIC_TOP: i32 = 28;

pub(super) fn fill_ground(canvas: &mut Canvas, map: &SurfaceMap) {
    let lowest = footprint().map(|(x, z)| map.point(x, z).height).min().unwrap_or(VOLCANIC_TOP);
    canvas.fill_layers(0, 0, Bedrock);
    canvas.fill_layers(1, VOLCANIC_TOP - 4, Volcanic);
    canvas.fill_layers(VOLCANIC_TOP - 3, lowest, Stone);
    for (x, z) in footprint() {
        let point = map.point(x, z);
        let height = point.height;
        canvas.fill(x, z, VOLCANIC_TOP - 3, VOLCANIC_TOP + (point.patch * 4.0) as i32, Volcanic);
        canvas.fill(x, z, lowest + 1, height, Stone);
        if point.biome == Biome::Desert {
            for y in (height - 20).max(SEA_LEVEL - 8)..=height {
                canvas.set(x, y, z, if matches!(y % 12, 2..=4 | 7 | 9 | 10) { RedSandstone } else { Sandstone });
            }
        }
        if let Some((top, soil)) = surface(map, x, z) {
            canvas.fill(x, z, height - 3, height - 1, soil);
            canvas.set(x, height, z, top);
        }
        canvas.fill(x, z, height + 1, SEA_LEVEL, Water);
        if height < SEA_LEVEL && point.warmth + point.patch * 0.06 < -0.48 {
            canvas.set(x, SEA_LEVEL, z, Ice);
        }
    }
}

/// The top block and the soil below it, unless the rock is bare.
pub(super) fn surface(map: &SurfaceMap, x: i32, z: i32) -> Option<(Material, Material)> {
    let point = map.point(x, z);
    let is_snowy =
        point.warmth + point.patch * 0.06 < -0.45 || point.height + (point.patch * 12.0) as i32 > SEA_LEVEL + 125;
    let cover = point.biome.cover();
    match point.biome {
        _ if point.height < SEA_LEVEL => Some((bed(point), bed(point))),
        _ if map.is_steep(x, z) => None,
        Biome::Mountains if is_snowy => Some((Snow, Snow)),
        Biome::Mountains if point.height + (point.patch * 25.0) as i32 > SEA_LEVEL + 92 => None,
        Biome::Swamp if point.patch < -0.1 && point.height == SEA_LEVEL => Some((Mud, Mud)),
        Biome::Plains | Biome::Forest | Biome::Savanna if point.height == SEA_LEVEL && point.patch > 0.0 => {
            Some((Sand, Sand))
        }
        Biome::Taiga if point.patch > 0.8 => Some((MossyStone, Stone)),
        _ => Some((cover.top, cover.soil)),
    }
}

/// What lies under water.
fn bed(point: &SurfacePoint) -> Material {
    match point.biome {
        Biome::Swamp => Mud,
        Biome::Tundra | Biome::Taiga => Gravel,
        _ if point.height + (point.patch * 8.0) as i32 <= SEA_LEVEL - 16 => Gravel,
        _ if point.patch > 0.5 && point.height < SEA_LEVEL - 2 => Clay,
        _ => Sand,
    }
}

/// Scatters lumps of ore and other rock. Each lies wholly within its column.
pub(super) fn add_veins(canvas: &mut Canvas, mut rng: Rng) {
    /// For each vein: its material, the rock that it replaces, the count for each column, the range of heights, and the
    /// greatest radius.
    const VEINS: [(Material, Material, i32, [i32; 2], i32); 9] = [
        (Basalt, Volcanic, 1, [4, VOLCANIC_TOP], 6),
        (Shale, Stone, 1, [VOLCANIC_TOP, 80], 6),
        (Marble, Stone, 1, [60, 220], 5),
        (Gravel, Stone, 1, [50, 130], 4),
        (Copper, Stone, 12, [60, 170], 2),
        (Iron, Stone, 9, [VOLCANIC_TOP, 110], 2),
        (Iron, Stone, 6, [140, 260], 2),
        (Gold, Stone, 3, [VOLCANIC_TOP, 60], 1),
        (Silver, Volcanic, 3, [3, VOLCANIC_TOP], 1),
    ];
    for (cell, rock, count, [low, high], radius) in VEINS {
        for _ in 0..count {
            let [x, z] = [(); 2].map(|()| rng.between(radius, SIZE - 1 - radius));
            let y = rng.between(low, high);
            let [rx, ry, rz] = [radius, (radius + 1) / 2, radius].map(|most| rng.between((most + 1) / 2, most));
            let part = |offset: i32, radius: i32| offset * offset * 256 / (radius * radius + radius);
            for dy in -ry..=ry {
                for dz in -rz..=rz {
                    for dx in (-rx..=rx).filter(|&dx| part(dx, rx) + part(dy, ry) + part(dz, rz) <= 256) {
                        canvas.replace(x + dx, y + dy, z + dz, rock, cell);
                    }
                }
            }
        }
    }
}

pub(super) fn add_plants(canvas: &mut Canvas, map: &SurfaceMap, mut rng: Rng) {
    for (x, z) in footprint() {
        let point = map.point(x, z);
        let (cover, y) = (point.biome.cover(), point.height);
        let is_bank = y == SEA_LEVEL && map.lowest_beside(x, z) < SEA_LEVEL;
        let (medium, plants): (Material, &[_]) = match point.biome {
            _ if (SEA_LEVEL - 14..SEA_LEVEL - 1).contains(&y) && point.patch < -0.15 => (Water, &[(Seaweed, 120)]),
            Biome::Swamp | Biome::Forest | Biome::Plains if is_bank => (Air, &[(Reeds, 250)]),
            _ if canvas.is(x, y, z, cover.top) => (Air, cover.plants),
            _ => continue,
        };
        if let Some(plant) = rng.pick(plants) {
            canvas.replace(x, y + 1, z, medium, plant);
        }
    }
}
