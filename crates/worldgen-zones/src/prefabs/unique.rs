//! The prefabs that occur once in a world, and the spawn points that they give.

use glam::{DVec2, DVec3, IVec2, IVec3, Vec3Swizzles};
use hylith_packs::Diagnostic;
use hylith_storage::{Angles, SpawnPoint};
use hylith_voxel::{BlockPos, HEIGHT};
use hylith_worldgen::JavaRandom;

use super::place::water_top;
use super::{PrefabId, Spot, Turns, UniqueEntry};
use crate::climate::ZoneId;
use crate::land::{Job, Land};
use crate::math::{TURN, floor2, shuffle, sin_cos};
use crate::{Checked, limits};

/// How often a place is corrected, so that the climate's warp takes it to its zone's centre.
const UNWARP_STEPS: usize = 8;
/// Where players start if no unique prefab says so. A height below 0 stands for the ground.
const DEFAULT_SPAWN: DVec3 = DVec3::new(16.5, -1.0, 16.5);

/// A unique prefab at its place.
#[derive(Debug)]
pub(crate) struct UniquePrefab {
    zone: ZoneId,
    /// Its index among the zone's entries.
    index: usize,
    pub(crate) spot: Spot,
}

impl UniquePrefab {
    pub(super) fn entry<'a>(&self, land: &'a Land) -> &'a UniqueEntry {
        &land.rules.zones[self.zone].unique_prefabs[self.index]
    }
}

/// Places the prefabs of the unique zones, and then those of the others.
pub(crate) fn place_unique_prefabs(land: &Land) -> Checked<Vec<UniquePrefab>> {
    let (rules, unique_zones) = (&land.rules, &land.rules.climate.unique_zones);
    let others = (0..rules.zones.len()).filter(|&zone| unique_zones.iter().all(|unique| unique.zone != zone));
    let zones =
        unique_zones.iter().map(|unique| (unique.zone, Some(unique.center))).chain(others.map(|zone| (zone, None)));
    let (mut placed, mut attempts_left) = (Vec::new(), limits::UNIQUE_ATTEMPTS);
    for (zone, center) in zones {
        let mut random = JavaRandom::new(rules.seed.wrapping_add(rules.zones[zone].unique_salt).into());
        let first = placed.len();
        for (index, entry) in rules.zones[zone].unique_prefabs.iter().enumerate() {
            let column = match center {
                Some(center) => unwarp(land, center),
                None => search(land, zone, entry, &placed[first..], &mut random, &mut attempts_left)?,
            };
            let origin = IVec3::new(column.x, height(land, entry, column), column.y);
            let file = *entry.site.files.draw(&mut random);
            let turns = Turns::draw(&entry.site.turns, &mut random);
            placed.push(UniquePrefab { zone, index, spot: Spot { file, origin, turns } });
        }
    }
    Ok(placed)
}

pub(crate) fn add_unique_prefabs(job: &mut Job<'_>) -> Checked<()> {
    let land = job.land;
    for unique in &land.unique_prefabs {
        unique.entry(land).site.paste(job, unique.spot)?;
    }
    Ok(())
}

/// The points at which players start, in the game's order. There is at least one.
pub(crate) fn spawn_points(land: &Land) -> Vec<SpawnPoint> {
    let mut points = Vec::new();
    for unique in &land.unique_prefabs {
        let Some(offset) = unique.entry(land).spawn_offset else { continue };
        let Spot { file, origin, turns } = unique.spot;
        let position = origin.as_dvec3() + turns.point(offset) + DVec3::new(0.5, 0.0, 0.5);
        // The point lies inside the prefab, and may be in rock or in the air without it.
        let position = if file == PrefabId::MISSING { position.with_y(-1.0) } else { position };
        let rotation = Angles { yaw: f32::from(turns.0) * (TURN / 4.0), ..Angles::default() };
        points.push(SpawnPoint { position, rotation });
    }
    if points.is_empty() {
        points.push(SpawnPoint { position: DEFAULT_SPAWN, ..SpawnPoint::default() });
    }
    shuffle(&mut points, &mut JavaRandom::new(i64::from(land.rules.seed) * 1_494_360_372));
    for point in points.iter_mut().filter(|point| point.position.y < 0.0) {
        point.position.y = standing_height(land, BlockPos::containing(point.position)).into();
    }
    points
}

/// The height just above the highest solid block or fluid at an x and z.
fn standing_height(land: &Land, at: BlockPos) -> i32 {
    let Ok(generated) = land.generate(at.chunk()) else { return land.relief(IVec2::new(at.x, at.z)).height() + 1 };
    let is_floor = |&y: &i32| {
        let (column, cell) = (&generated.column, BlockPos { y, ..at });
        land.content.block(column.block_id(cell)).is_solid() || !column.fluid(cell).is_empty()
    };
    (0..HEIGHT).rev().find(is_floor).unwrap_or(0) + 1
}

fn unwarp(land: &Land, center: IVec2) -> IVec2 {
    let (rules, mut column) = (&land.rules, center);
    for _ in 0..UNWARP_STEPS {
        let warped = floor2(rules.noises.warp(&rules.climate.warp, rules.seed, column.as_dvec2()));
        column -= (warped.saturating_sub(center) / 2).map(|step| step.clamp(-1 << 20, 1 << 20));
    }
    column
}

fn height(land: &Land, entry: &UniqueEntry, column: IVec2) -> i32 {
    let biome = &land.rules.biomes[land.biome(column)];
    let water = if entry.site.is_on_water { water_top(biome, &mut land.rules.probe(column)) } else { None };
    water.unwrap_or_else(|| land.relief(column).height())
}

/// Tries random places round an entry's anchor, and takes the anchor if none will do.
fn search(
    land: &Land,
    zone: ZoneId,
    entry: &UniqueEntry,
    earlier: &[UniquePrefab],
    random: &mut JavaRandom,
    attempts_left: &mut usize,
) -> Checked<IVec2> {
    let (rules, site) = (&land.rules, &entry.site);
    for _ in 0..=entry.attempts {
        *attempts_left = attempts_left.checked_sub(1).ok_or_else(|| {
            let message = format!("the unique prefab `{}` and those before it take too many attempts", entry.name);
            Diagnostic::error("limit", message).with_help("lower `MaxAttempts`, or ask less of the place")
        })?;
        let distance = random.unit() * entry.max_distance;
        let (sin, cos) = sin_cos(random.unit32() * TURN);
        let point = entry.anchor + DVec2::new(cos.into(), sin.into()) * distance;
        let is_too_near = |other: &UniquePrefab| {
            let radius = site.exclusion_radius.max(other.entry(land).site.exclusion_radius);
            other.spot.origin.xz().as_dvec2().distance_squared(point) <= radius * radius
        };
        let column = floor2(point);
        let (probe, place) = (&mut rules.probe(column), rules.locate(column));
        if earlier.iter().any(is_too_near)
            || !probe.passes(&site.mask)
            || place.zone != zone
            || place.border_distance < entry.border_exclusion
            || !entry.biomes.contains(land.biome(column))
        {
            continue;
        }
        let (biome, y) = (&rules.biomes[land.biome(column)], height(land, entry, column));
        if probe.passes_by_draw(site.heights.as_deref(), y, random) && site.has_parent(land, biome, y, probe, random) {
            return Ok(column);
        }
    }
    Ok(floor2(entry.anchor))
}
