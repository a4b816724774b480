//! Everything that a generator's files say, compiled for one world.

use std::sync::Arc;

use glam::IVec2;

use crate::caves::CaveType;
use crate::climate::{Climate, Place, ZoneId};
use crate::grid::Grid;
use crate::materials::{Environment, Material, Palette, Parents};
use crate::math::{hash_unit, saturate};
use crate::noise::{NoiseId, Noises, Probe};
use crate::prefabs::{PrefabEntry, UniqueEntry};
use crate::profile::Profile;
use crate::values::{Intervals, Mask, NoisyInteger, Weighted};

/// An index into [`Rules::biomes`]. The game numbers biomes in the same way, and seeds their prefabs with it.
pub(crate) type BiomeId = usize;

#[derive(Debug)]
pub(crate) struct Rules {
    /// The low 32 bits of the world's seed.
    pub(crate) seed: i32,
    pub(crate) noises: Noises,
    pub(crate) palette: Palette,
    pub(crate) climate: Climate,
    pub(crate) zones: Vec<Zone>,
    pub(crate) biomes: Vec<Biome>,
    /// The caves and ores of all zones, in the order in which they are written.
    pub(crate) caves: Vec<CaveType>,
}

#[derive(Debug)]
pub(crate) struct Zone {
    pub(crate) name: String,
    /// Each cell of this grid has one of the `tiles`.
    pub(crate) grid: Grid,
    pub(crate) tiles: Weighted<BiomeId>,
    /// The biomes that can replace a tile biome, such as rivers, in the order in which they are tried.
    pub(crate) overlays: Vec<Overlay>,
    /// How far from a chunk the zone's biomes are asked for prefabs.
    pub(crate) prefab_reach: i32,
    pub(crate) unique_prefabs: Vec<UniqueEntry>,
    /// The salt of the stream that places `unique_prefabs`.
    pub(crate) unique_salt: i32,
}

/// Where a custom biome replaces a tile biome.
#[derive(Debug)]
pub(crate) struct Overlay {
    pub(crate) biome: BiomeId,
    /// The tile biomes that it may replace.
    pub(crate) over: BiomeSet,
    pub(crate) noise: NoiseId,
    pub(crate) intervals: Option<Intervals>,
    /// It narrows to nothing towards the zone's border.
    pub(crate) fade: Fade,
}

/// Some biomes, in ascending order. `None` stands for all.
#[derive(Debug, Clone)]
pub(crate) struct BiomeSet(pub(crate) Option<Vec<BiomeId>>);

/// A band along the border of a zone.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Fade {
    pub(crate) start: f64,
    pub(crate) length: f64,
}

#[derive(Debug)]
pub(crate) struct Biome {
    pub(crate) name: String,
    pub(crate) zone: ZoneId,
    /// A cell is solid where this is above the column's blended `noise`.
    pub(crate) terrain: Arc<Profile>,
    pub(crate) noise: Option<NoiseId>,
    /// The value towards which `noise` goes at the zone's border.
    pub(crate) border_noise: Option<(f64, Fade)>,
    /// How far from one of its columns others are blended in.
    pub(crate) blend_radius: i32,
    /// Smaller radii for certain neighbours. The last that lists a biome counts.
    pub(crate) blend_limits: Vec<(BiomeSet, i32)>,
    /// Colours as `0xRRGGBB`.
    pub(crate) tint: Choice<u32>,
    pub(crate) environment: Choice<Environment>,
    pub(crate) filling: Material,
    pub(crate) filling_environment: Option<Environment>,
    pub(crate) static_layers: Vec<Layer>,
    pub(crate) dynamic_layers: Vec<Layer>,
    pub(crate) covers: Vec<Cover>,
    pub(crate) water: Vec<Water>,
    pub(crate) prefabs: Vec<PrefabEntry>,
}

/// A value that noises choose for each column.
#[derive(Debug)]
pub(crate) struct Choice<T> {
    /// The first whose mask passes is taken.
    pub(crate) entries: Vec<(Mask, Pick<T>)>,
    pub(crate) default: Pick<T>,
}

#[derive(Debug)]
pub(crate) struct Pick<T> {
    pub(crate) values: Weighted<T>,
    pub(crate) noise: Option<NoiseId>,
}

/// A static layer recolours a band of heights. A dynamic layer lies on each surface, as soil does.
#[derive(Debug)]
pub(crate) struct Layer {
    pub(crate) mask: Mask,
    pub(crate) environment: Option<Environment>,
    /// How far a dynamic layer rises above where it would start.
    pub(crate) offset: NoisyInteger,
    pub(crate) entries: Vec<LayerEntry>,
}

#[derive(Debug)]
pub(crate) struct LayerEntry {
    pub(crate) mask: Mask,
    /// Materials from the top down, each with its thickness.
    pub(crate) runs: Vec<(Material, NoisyInteger)>,
    /// The lowest height of a static layer.
    pub(crate) min: NoisyInteger,
    /// The height just above a static layer.
    pub(crate) max: NoisyInteger,
}

/// Plants, pebbles or patches on the ground, on water or in a cave.
#[derive(Debug)]
pub(crate) struct Cover {
    /// Each material with its offset upwards.
    pub(crate) materials: Weighted<(Material, i32)>,
    pub(crate) density: f64,
    pub(crate) mask: Mask,
    pub(crate) heights: Option<Arc<Profile>>,
    pub(crate) parents: Parents,
    pub(crate) anchor: Anchor,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Anchor {
    Floor,
    Water,
    Ceiling,
}

/// Water, lava or ice between two heights, both included.
#[derive(Debug)]
pub(crate) struct Water {
    pub(crate) material: Material,
    pub(crate) min: NoisyInteger,
    pub(crate) max: NoisyInteger,
    pub(crate) mask: Mask,
}

/// What a column has before it is blended with its neighbours.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Sample {
    pub(crate) biome: u16,
    pub(crate) tint: u32,
    /// The context of the biome's terrain profile.
    pub(crate) context: f64,
    pub(crate) noise: f64,
}

impl Rules {
    /// A probe that computes each noise at one column by itself.
    #[inline]
    pub(crate) fn probe(&self, column: IVec2) -> Probe<'_> {
        Probe::single(&self.noises, self.seed, column)
    }

    pub(crate) fn locate(&self, column: IVec2) -> Place {
        self.climate.locate(&self.noises, self.seed, column)
    }

    pub(crate) fn tile_biome(&self, zone: ZoneId, column: IVec2) -> BiomeId {
        self.biome_of_cell(zone, self.zones[zone].grid.nearest(&self.noises, self.seed, column).0)
    }

    pub(crate) fn biome_of_cell(&self, zone: ZoneId, cell: IVec2) -> BiomeId {
        *self.zones[zone].tiles.pick(hash_unit([self.seed, cell.x, cell.y]))
    }

    /// The custom biome that replaces a tile biome at a column, or else the tile biome.
    pub(crate) fn final_biome(&self, tile: BiomeId, place: Place, probe: &mut Probe<'_>) -> BiomeId {
        let mut overlays = self.zones[place.zone].overlays.iter().filter(|overlay| overlay.over.contains(tile));
        overlays.find(|overlay| overlay.applies(place.border_distance, probe)).map_or(tile, |overlay| overlay.biome)
    }

    pub(crate) fn sample(&self, id: BiomeId, place: Place, probe: &mut Probe<'_>) -> Sample {
        let biome = &self.biomes[id];
        let mut noise = probe.value_or_half(biome.noise);
        if let Some((border_noise, fade)) = biome.border_noise {
            let strength = fade.strength(place.border_distance);
            noise = noise * (1.0 - strength) + border_noise * strength;
        }
        Sample { biome: id as u16, tint: biome.tint.at(probe), context: biome.terrain.context(probe), noise }
    }

    /// Takes a profile as the chance that something appears in a cell, and decides by a hash of the cell.
    pub(crate) fn passes_by_hash(&self, chances: Option<&Profile>, seed: i32, column: IVec2, y: i32) -> bool {
        let Some(chances) = chances else { return true };
        let chance = chances.at(y, &mut Probe::single(&self.noises, seed, column));
        f64::from(chance) >= hash_unit([seed, column.x, y, column.y])
    }
}

impl Overlay {
    fn applies(&self, border_distance: f64, probe: &mut Probe<'_>) -> bool {
        let Some(intervals) = &self.intervals else { return true };
        if border_distance < self.fade.start + self.fade.length {
            let strength = self.fade.strength(border_distance);
            strength >= 0.00001 && intervals.contain_shrunk(probe.value(self.noise), strength)
        } else {
            intervals.contain(probe.value(self.noise))
        }
    }
}

impl BiomeSet {
    #[inline]
    pub(crate) fn contains(&self, biome: BiomeId) -> bool {
        self.0.as_ref().is_none_or(|biomes| biomes.binary_search(&biome).is_ok())
    }
}

impl Fade {
    /// 1 up to the band's start, falling to 0 at its end.
    fn strength(self, border_distance: f64) -> f64 {
        1.0 - saturate((border_distance - self.start) / self.length)
    }
}

impl<T: Copy> Choice<T> {
    pub(crate) fn at(&self, probe: &mut Probe<'_>) -> T {
        let pick = self.entries.iter().find(|(mask, _)| probe.passes(mask)).map_or(&self.default, |(_, pick)| pick);
        *pick.values.only().unwrap_or_else(|| pick.values.pick(probe.value_or_half(pick.noise)))
    }
}

impl Layer {
    /// The entry that a column uses, if it uses the layer.
    #[inline]
    pub(crate) fn entry(&self, probe: &mut Probe<'_>) -> Option<&LayerEntry> {
        if !probe.passes(&self.mask) {
            return None;
        }
        self.entries.iter().find(|entry| probe.passes(&entry.mask))
    }
}
