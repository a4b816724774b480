//! Reads where biomes and zones put prefabs. The prefabs themselves are read when they are needed.

use std::sync::Arc;

use glam::{DVec2, DVec3};

use super::Loader;
use super::json::Json;
use crate::climate::ZoneId;
use crate::math::Label;
use crate::prefabs::{BaseCheck, PrefabEntry, PrefabId, PrefabStore, Site, Turns, UniqueEntry};
use crate::values::Weighted;
use crate::{Checked, limits};

const PATTERN_KEYS: &str = "GridGenerator NoiseMask HeightThreshold Parent Displacement Mask MaxSize ExclusionRadius \
    FitHeightmap Rotations Submerge OnWater DeepSearch Category BaseChecks";
const UNIQUE_KEYS: &str = "Rotations Mask ExclusionRadius BorderExclusion Anchor MaxDistance MaxAttempts BiomeMask IsSpawn \
    SpawnOffset NoiseMask HeightThreshold Parent OnWater Environment FitHeightmap Submerge";
/// The greatest `MaxSize`. Each chunk samples biomes that far round itself.
const MAX_SURVEY_REACH: f64 = 1024.0;

impl Loader<'_> {
    pub(super) fn prefab_entries(&mut self, biome: &Json<'_>, zone: ZoneId, label: Label) -> Checked<Vec<PrefabEntry>> {
        let Some(container) = biome.get("Prefabs")? else { return Ok(Vec::new()) };
        if container.is_list() {
            let message = "`Prefabs` is a list, which is ignored: its entries belong under `Entries`";
            self.warn_once(container.span(), "ignored-key", message.into());
        }
        let mut entries = Vec::new();
        for (index, entry) in container.entries("Entries")?.iter().enumerate() {
            self.check_keys(entry, "prefab entry", "Prefab Weight Environment Pattern")?;
            let json = entry.require("Pattern")?;
            self.check_keys(&json, "pattern", PATTERN_KEYS)?;
            let label = label.then(&format!(".PrefabContainer-{index}.PrefabContainerEntry.PrefabPatternGenerator"));
            let reach = json.bounded_or("MaxSize", 5.0, MAX_SURVEY_REACH)? as i32;
            self.prefab_reaches[zone] = self.prefab_reaches[zone].max(reach);
            let files = self.weighted_prefabs(entry, "Weight")?;
            let site = Site {
                turns: turns(&json, "Rotations", &Turns::ALL)?,
                category: self.category(&json, i32::MIN)?,
                environment: self.optional_environment(entry)?,
                ..self.site(&json, files, 0.0, label)?
            };
            entries.push(PrefabEntry {
                site,
                grid: self.grid(&json.require("GridGenerator")?, label)?,
                salt: label.salt(),
                displacement: json.range_or("Displacement", 0.0)?,
                searches_deep: json.flag_or("DeepSearch", false)?,
                base_checks: json.entries("BaseChecks")?.iter().map(base_check).collect::<Checked<_>>()?,
            });
        }
        Ok(entries)
    }

    pub(super) fn unique_entries(
        &mut self,
        zone_file: &Json<'_>,
        zone: ZoneId,
        label: Label,
    ) -> Checked<Vec<UniqueEntry>> {
        let Some(container) = zone_file.get("UniquePrefabs")? else { return Ok(Vec::new()) };
        let mut entries = Vec::new();
        for (index, entry) in container.entries("Entries")?.iter().enumerate() {
            self.check_keys(entry, "unique prefab", "Name Prefab Weights Category Config")?;
            self.unique_count += 1;
            if self.unique_count > limits::ENTRIES {
                return Err(entry.error("limit", format!("there may be at most {} unique prefabs", limits::ENTRIES)));
            }
            let json = entry.require("Config")?;
            self.check_keys(&json, "config of a unique prefab", UNIQUE_KEYS)?;
            let files = self.weighted_prefabs(entry, "Weights")?;
            let site = Site {
                turns: turns(&json, "Rotations", &[])?,
                category: self.category(entry, i32::MAX)?,
                environment: self.optional_environment(&json)?,
                ..self.site(&json, files, 50.0, label.then(&format!("-{index}.UniquePrefabGenerator")))?
            };
            let anchor = match &json.entries("Anchor")?[..] {
                [] => DVec2::ZERO,
                [x, z] => DVec2::new(x.number_within(-1e8, 1e8)?, z.number_within(-1e8, 1e8)?),
                [first, ..] => return Err(first.expected("a list of two numbers")),
            };
            let spawn_offset =
                json.get("SpawnOffset")?.map_or(Ok(DVec3::NEG_Y * 5000.0), |offset| offset.point(1e4))?;
            entries.push(UniqueEntry {
                name: entry.get("Name")?.map_or(Ok(String::new()), |name| name.text().map(str::to_owned))?,
                site,
                biomes: self.biome_set(&json, "BiomeMask", zone)?,
                anchor,
                max_distance: json.bounded_or("MaxDistance", 100.0, 1e8)?,
                attempts: json.number_or("MaxAttempts", 5000.0)? as i32,
                border_exclusion: json.number_or("BorderExclusion", 25.0)?,
                spawn_offset: if json.flag_or("IsSpawn", false)? { Some(spawn_offset) } else { None },
            });
        }
        Ok(entries)
    }

    /// The keys that a pattern and a unique prefab's config share. The callers set the rest.
    fn site(
        &mut self,
        json: &Json<'_>,
        files: Weighted<PrefabId>,
        exclusion_radius: f64,
        label: Label,
    ) -> Checked<Site> {
        Ok(Site {
            files,
            turns: Vec::new(),
            mask: self.mask(json, label)?,
            heights: self.optional_profile(json, "HeightThreshold", label)?,
            parents: self.parents(json)?,
            is_on_water: json.flag_or("OnWater", false)?,
            exclusion_radius: json.number_or("ExclusionRadius", exclusion_radius)?,
            category: 0,
            block_mask: self.block_mask(json, "Mask")?,
            environment: None,
            follows_ground: json.flag_or("FitHeightmap", false)?,
            is_submerged: json.flag_or("Submerge", false)?,
        })
    }

    fn category(&self, owner: &Json<'_>, default: i32) -> Checked<i32> {
        let Some(json) = owner.get("Category")? else { return Ok(default) };
        let name = json.text()?;
        if let Some(categories) = Json::open(self.files, "PrefabCategories.json")?
            && let Some((_, rank)) = categories.members()?.iter().find(|(key, _)| key.as_str() == Some(name))
        {
            return Ok(categories.inner(rank)?.number()? as i32);
        }
        Err(json.error("missing-reference", format!("PrefabCategories.json has no category `{name}`")))
    }

    /// The files of an entry's `Prefab`. Those of one name share that name's weight; without weights each weighs 1.
    pub(super) fn weighted_prefabs(
        &mut self,
        entry: &Json<'_>,
        weights_key: &'static str,
    ) -> Checked<Weighted<PrefabId>> {
        let json = entry.require("Prefab")?;
        let names = json.items()?;
        let weights = if json.is_list() { entry.weights(weights_key, names.len())? } else { None };
        let mut weighted = Vec::new();
        for (index, name) in names.iter().enumerate() {
            let files = self.prefab_files(name)?;
            let weight = weights.as_ref().map_or(1.0, |weights| weights[index] / files.len() as f64);
            weighted.extend(files.iter().map(|&file| (file, weight)));
        }
        Weighted::new(weighted).ok_or_else(|| json.expected("a list with at least one name"))
    }

    pub(super) fn prefab_files(&mut self, json: &Json<'_>) -> Checked<Arc<[PrefabId]>> {
        let (name, mut is_first_miss) = (json.text()?, false);
        let files = self.prefabs.find(name, || is_first_miss = true);
        if is_first_miss {
            self.missing_prefabs.push(PrefabStore::missing(name).at(json.span()));
        }
        self.files.reads.set(self.files.reads.get() + files.len());
        Ok(files)
    }
}

/// Rotations, as degrees or as names such as `ROTATION_90`.
pub(super) fn turns(owner: &Json<'_>, key: &'static str, default: &[Turns]) -> Checked<Vec<Turns>> {
    let turn = |json: &Json<'_>| match json.text()?.trim_start_matches("ROTATION_").parse::<f64>() {
        Ok(degrees) if degrees % 90.0 == 0.0 => Ok(Turns((degrees / 90.0).rem_euclid(4.0) as u8)),
        _ => Err(json.expected("ROTATION_0, ROTATION_90, ROTATION_180 or ROTATION_270")),
    };
    let turns: Vec<Turns> = owner.entries(key)?.iter().map(turn).collect::<Checked<_>>()?;
    Ok(if turns.is_empty() { default.to_vec() } else { turns })
}

fn base_check(json: &Json<'_>) -> Checked<BaseCheck> {
    Ok(BaseCheck {
        min_size: json.blocks_or("PrefabSize", 20)?,
        scale: json.bounded_or("BaseScale", 1.0, 16.0)? as f32,
        tolerance: json.blocks_or("HeightTolerance", 2)?,
    })
}
