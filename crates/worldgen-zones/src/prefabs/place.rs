//! Finds where the biomes' prefabs stand near one chunk.

use glam::{IVec2, IVec3, Vec3Swizzles};
use hylith_packs::Diagnostic;
use hylith_voxel::HEIGHT;
use hylith_worldgen::JavaRandom;

use super::{BaseCheck, PrefabEntry, Site, Spot, Turns, paste};
use crate::land::{Job, Land};
use crate::materials::Material;
use crate::math::{floor, hash, hash_unit};
use crate::noise::{Columns, Probe};
use crate::relief::Area;
use crate::rules::{Biome, BiomeId};
use crate::{Checked, limits};

/// The step between the columns at which the game looks for further biomes round a chunk.
const SURVEY_STEP: usize = 8;
/// The work of one point of a grid, in case nothing about its column is cached.
const POINT_WORK: u64 = 200;
/// The work of a point at which a prefab is tried, which needs the heights of up to five columns.
const TRY_WORK: u64 = 5000;

pub(crate) fn add_biome_prefabs(job: &mut Job<'_>, area: &Area) -> Checked<()> {
    let land = job.land;
    if land.prefabs.is_empty() {
        return Ok(());
    }
    let mut candidates = Vec::new();
    for biome in biomes_near(land, area) {
        for (number, entry) in (1..).zip(&land.rules.biomes[biome].prefabs) {
            if !land.prefabs.are_all_missing(&entry.site.files) {
                candidates.extend(entry.spots(job, biome, number)?.into_iter().map(|spot| (spot, &entry.site)));
            }
        }
    }
    remove_outranked(job, &mut candidates)?;
    for (spot, site) in candidates {
        site.paste(job, spot)?;
    }
    Ok(())
}

impl Site {
    pub(super) fn paste(&self, job: &mut Job<'_>, spot: Spot) -> Checked<()> {
        let seed = hash([spot.origin.x.into(), spot.origin.z.into()]).wrapping_mul(-1_058_827_062);
        paste(job, spot, seed, &self.paste_style())
    }

    /// The game's guess at whether the prefab would stand on one of its parents. It imitates the covers with another
    /// stream than the real ones have, so it does not agree with them.
    pub(super) fn has_parent(
        &self,
        land: &Land,
        biome: &Biome,
        y: i32,
        probe: &mut Probe<'_>,
        random: &mut JavaRandom,
    ) -> bool {
        if self.parents.0.is_none() {
            return true;
        }
        let allows = |material| self.parents.allow(land.rules.palette.pair(material));
        for cover in &biome.covers {
            if cover.appears(y, probe, random)
                && let &(patch, -1) = cover.materials.draw(random)
            {
                if patch != Material::default() && !allows(patch) {
                    return false;
                }
                break;
            }
        }
        let Some(entry) = biome.dynamic_layers.iter().find_map(|layer| layer.entry(probe)) else {
            return allows(biome.filling);
        };
        allows(entry.runs.iter().find(|(_, count)| probe.integer(count) > 0).map_or(Material::default(), |run| run.0))
    }
}

/// The biomes whose prefabs the game tries for a chunk, in ascending order. Beyond the chunk's own area it only samples,
/// so a large prefab of a small biome can be cut off.
fn biomes_near(land: &Land, area: &Area) -> Vec<BiomeId> {
    let rules = &land.rules;
    let mut is_near = vec![false; rules.biomes.len()];
    for sample in &area.samples {
        is_near[usize::from(sample.biome)] = true;
    }
    let wide = area.rect.widened(rules.zones.iter().map(|zone| zone.prefab_reach).max().unwrap_or(0));
    let mut columns = Vec::new();
    for x in (wide.min.x..=wide.max.x).step_by(SURVEY_STEP) {
        let row = (wide.min.y..=wide.max.y).step_by(SURVEY_STEP).map(|z| IVec2::new(x, z));
        columns.extend(row.filter(|&column| !area.rect.contains(column)));
    }
    let mut is_surveyed = vec![false; rules.biomes.len()];
    for (&column, (zone, tile)) in columns.iter().zip(land.evaluator.tile_biomes(rules, &columns)) {
        let zone = &rules.zones[zone];
        if area.rect.widened(zone.prefab_reach).contains(column) && !std::mem::replace(&mut is_surveyed[tile], true) {
            is_near[tile] = true;
            for overlay in zone.overlays.iter().filter(|overlay| overlay.over.contains(tile)) {
                is_near[overlay.biome] = true;
            }
        }
    }
    (0..is_near.len()).filter(|&biome| is_near[biome]).collect()
}

impl PrefabEntry {
    /// Where this entry's prefabs stand near the chunk. `number` counts the biome's entries from 1.
    pub(crate) fn spots(&self, job: &mut Job<'_>, biome: BiomeId, number: i64) -> Checked<Vec<Spot>> {
        let (land, rules) = (job.land, &job.land.rules);
        let (reach, name) = (self.reach(land)?, &rules.biomes[biome].name);
        let work = (POINT_WORK + self.site.mask.cost(&rules.noises)) * self.grid.cells_searched(reach) as u64;
        job.budget.spend(work, "grid of prefabs of the biome", name)?;

        let points = self.grid.points(rules.seed, job.chunk.widened(reach));
        let mut noises =
            Columns::new(&rules.noises, rules.seed, points.iter().copied(), land.evaluator.takes_shortcuts());
        let seed = hash([rules.seed.into(), biome as i64, number]);
        let mut in_biome = Vec::new();
        for (index, &point) in points.iter().enumerate() {
            if noises.probe(index).passes(&self.site.mask)
                && !self.is_excluded(land, point)
                && land.biome(point) == biome
            {
                job.budget.spend(TRY_WORK, "grid of prefabs of the biome", name)?;
                in_biome.push(point);
            }
        }
        let mut spots = Vec::new();
        for point in in_biome {
            let random = JavaRandom::new(hash([seed, point.x.into(), point.y.into()]).wrapping_mul(1_609_272_495));
            spots.extend(self.try_point(land, &rules.biomes[biome], point, random)?);
        }
        Ok(spots)
    }

    /// How far from a chunk the grid is searched, which is the width of the widest prefab with its children.
    fn reach(&self, land: &Land) -> Checked<i32> {
        let mut reach = 0;
        for &file in self.site.files.items() {
            reach = reach.max(land.prefabs.reach(file, 0)?.size().max_element() - 1);
            if self.grid.cells_searched(reach) > limits::PREFAB_GRID_CELLS {
                let name = land.prefabs.name(file);
                let message =
                    format!("the prefab `{name}` is {} blocks wide, which is too wide for its grid", reach + 1);
                let help = "make it and its children smaller, or lower the grid's `Scale`";
                return Err(Diagnostic::error("limit", message).with_help(help).into());
            }
        }
        Ok(reach)
    }

    fn is_excluded(&self, land: &Land, point: IVec2) -> bool {
        let radius = self.site.exclusion_radius;
        let is_in_the_way = |unique: &super::UniquePrefab| {
            let distance_squared = unique.spot.origin.xz().as_dvec2().distance_squared(point.as_dvec2());
            unique.entry(land).site.category > self.site.category && distance_squared <= radius * radius
        };
        radius > 0.0 && land.unique_prefabs.iter().any(is_in_the_way)
    }

    fn try_point(&self, land: &Land, biome: &Biome, point: IVec2, mut random: JavaRandom) -> Checked<Option<Spot>> {
        let (site, probe) = (&self.site, &mut land.rules.probe(point));
        let file = *site.files.draw(&mut random);
        let turns = Turns::draw(&site.turns, &mut random);
        let heights = site.heights.as_deref();
        let ground = match (site.is_on_water, self.searches_deep) {
            (false, false) => Some(land.relief(point).height()),
            (false, true) => {
                let (low, high) = heights.map_or((0, HEIGHT - 1), |heights| (heights.low, heights.high));
                Some(land.relief(point).height_between(low, high))
            }
            (true, false) => water_top(biome, probe),
            (true, true) => biome.water.iter().find_map(|water| {
                let top = probe.integer(&water.max);
                if probe.passes_by_draw(heights, top, &mut random) { Some(top) } else { None }
            }),
        };
        let Some(ground) = ground else { return Ok(None) };
        let y = ground
            + floor(self.displacement.at(hash_unit([land.rules.seed.wrapping_add(self.salt), point.x, point.y])));
        let spot = Spot { file, origin: IVec3::new(point.x, y, point.y), turns };
        let stands = probe.passes_by_draw(heights, y, &mut random)
            && site.has_parent(land, biome, y, probe, &mut random)
            && has_base(land, &self.base_checks, spot)?;
        Ok(if stands { Some(spot) } else { None })
    }
}

/// The top of a biome's highest water at a column, whatever the masks say.
pub(super) fn water_top(biome: &Biome, probe: &mut Probe<'_>) -> Option<i32> {
    let spans = biome.water.iter().map(|water| (probe.integer(&water.min), probe.integer(&water.max)));
    spans.filter(|(min, max)| min <= max).map(|(_, max)| max).max()
}

/// Whether there is ground under both sides of a prefab, along x and along z.
fn has_base(land: &Land, checks: &[BaseCheck], spot: Spot) -> Checked<bool> {
    let Some((low, high)) = land.prefabs.bounds(spot)? else { return Ok(true) };
    let (size, middle) = ((high - low).xz(), low.xz() + ((high - low).xz() >> 1));
    let Some(check) = checks.iter().find(|check| check.min_size <= size.max_element()) else { return Ok(true) };
    Ok(IVec2::AXES.into_iter().all(|axis| {
        let radius = floor(f64::from((size.dot(axis) >> 1) as f32 * check.scale));
        let is_held = |side: i32| land.relief(middle + axis * side).height() >= low.y - check.tolerance;
        radius <= 3 || (is_held(radius) && is_held(-radius))
    }))
}

/// In order, each candidate that still stands removes those of a lower category whose boxes touch its own.
fn remove_outranked(job: &mut Job<'_>, candidates: &mut Vec<(Spot, &Site)>) -> Checked<()> {
    if candidates.windows(2).all(|pair| pair[0].1.category == pair[1].1.category) {
        return Ok(());
    }
    job.budget.spend((candidates.len() as u64).pow(2), "file", "PrefabCategories.json")?;
    let mut boxes = candidates.iter().map(|&(spot, _)| job.land.prefabs.bounds(spot)).collect::<Checked<Vec<_>>>()?;
    let mut is_removed = vec![false; candidates.len()];
    for (index, (_, site)) in candidates.iter().enumerate() {
        let Some((low, high)) = boxes[index] else { continue };
        for (other, (_, other_site)) in candidates.iter().enumerate() {
            let touches = boxes[other].is_some_and(|(min, max)| min.cmple(high).all() && max.cmpge(low).all());
            if touches && other_site.category < site.category {
                (boxes[other], is_removed[other]) = (None, true);
            }
        }
    }
    let mut is_removed = is_removed.into_iter();
    candidates.retain(|_| is_removed.next() == Some(false));
    Ok(())
}
