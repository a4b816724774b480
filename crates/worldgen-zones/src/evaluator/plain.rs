//! The definition of each costly step. Its only shortcut is to remember the columns that it has computed.

use glam::IVec2;
use hylith_voxel::{FOOTPRINT, footprint_index};
use hylith_worldgen::SharedCache;

use super::Evaluator;
use crate::climate::{Place, ZoneId};
use crate::grid::Rect;
use crate::relief::{Area, Blend, Relief, TINT_COLUMNS, TINT_RADIUS, is_solid};
use crate::rules::{BiomeId, Rules, Sample};

/// How many columns are remembered.
const CACHED_COLUMNS: usize = 400_000;

pub(crate) struct Plain {
    places: SharedCache<IVec2, Place>,
    samples: SharedCache<IVec2, Sample>,
}

impl Plain {
    pub(crate) fn new() -> Self {
        Self { places: SharedCache::new(CACHED_COLUMNS), samples: SharedCache::new(CACHED_COLUMNS) }
    }

    fn place(&self, rules: &Rules, column: IVec2) -> Place {
        self.places.get_or_insert_with(column, || (rules.locate(column), 1))
    }

    fn sample(&self, rules: &Rules, column: IVec2) -> Sample {
        self.samples.get_or_insert_with(column, || {
            let (place, probe) = (self.place(rules, column), &mut rules.probe(column));
            let biome = rules.final_biome(rules.tile_biome(place.zone, column), place, probe);
            (rules.sample(biome, place, probe), 1)
        })
    }
}

impl Evaluator for Plain {
    fn takes_shortcuts(&self) -> bool {
        false
    }

    fn area(&self, rules: &Rules, rect: Rect) -> Area {
        Area { rect, samples: rect.columns().map(|column| self.sample(rules, column)).collect() }
    }

    fn tile_biomes(&self, rules: &Rules, columns: &[IVec2]) -> Vec<(ZoneId, BiomeId)> {
        let both = |&column: &IVec2| {
            let zone = self.place(rules, column).zone;
            (zone, rules.tile_biome(zone, column))
        };
        columns.iter().map(both).collect()
    }

    fn relief(&self, rules: &Rules, area: &Area, column: IVec2) -> Relief {
        let (blend, probe) = (Blend::new(rules, area, column), &mut rules.probe(column));
        let (mut relief, level, count) = (Relief::new(blend.low(), blend.low()), blend.level(), blend.count());
        for y in blend.low()..=blend.high() {
            let mut sum = 0.0;
            for share in &blend.0 {
                sum += share.biome.terrain.in_context(y, share.context, probe) * share.count as f32;
            }
            if is_solid(sum / count as f32, level) {
                relief.push(y);
            }
        }
        relief
    }

    fn tints(&self, area: &Area, chunk: Rect) -> [u32; FOOTPRINT] {
        let mut tints = [0; FOOTPRINT];
        for column in chunk.columns() {
            let mut sums = [0; 4];
            for other in Rect::at(column).widened(TINT_RADIUS).columns() {
                if other.distance_squared(column) <= TINT_RADIUS.pow(2) {
                    for (sum, channel) in sums.iter_mut().zip(area.at(other).tint.to_be_bytes()) {
                        *sum += u32::from(channel);
                    }
                }
            }
            let [_, red, green, blue] = sums.map(|sum| (sum / TINT_COLUMNS) as u8);
            tints[footprint_index(column.x, column.y)] = u32::from_be_bytes([255, red, green, blue]);
        }
        tints
    }

    fn cave_entries(&self, rules: &Rules, chunk: Rect) -> Vec<(usize, IVec2)> {
        let mut entries = Vec::new();
        for (index, cave) in rules.caves.iter().enumerate() {
            for point in cave.entries.points(rules.seed, chunk.widened(cave.reach)) {
                if self.place(rules, point).zone == cave.zone {
                    entries.push((index, point));
                }
            }
        }
        entries
    }
}
