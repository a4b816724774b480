//! Reads a zone, and numbers its biomes as the game does.

use super::Loader;
use super::biome::read_fade;
use super::json::Json;
use crate::climate::ZoneId;
use crate::math::Label;
use crate::rules::{Biome, BiomeId, BiomeSet, Fade, Overlay, Zone};
use crate::values::Weighted;
use crate::{Checked, limits};

pub(super) const ZONE_KEYS: &str = "BiomeGenerator UniquePrefabs Discovery MapColor";

/// A biome's file, before it is read.
pub(super) struct BiomeFile<'a> {
    zone: ZoneId,
    name: String,
    is_custom: bool,
    json: Json<'a>,
}

impl<'a> Loader<'a> {
    /// Gives ids to a zone's biomes: first the tile biomes and then the custom ones, each by their files' names.
    pub(super) fn list_biomes(&mut self, zone: ZoneId) -> Checked<()> {
        let folder = format!("Zones/{}", self.zone_names[zone]);
        let files = self.files.names_in(&folder);
        for (prefix, is_custom) in [("Tile.", false), ("Custom.", true)] {
            for file in &files {
                let Some(name) = file.strip_prefix(prefix).and_then(|rest| rest.strip_suffix(".json")) else {
                    continue;
                };
                let Some(json) = Json::open(self.files, &format!("{folder}/{file}"))? else { continue };
                if self.biome_files.len() == limits::DEFINITIONS {
                    return Err(json.error("limit", format!("there may be at most {} biomes", limits::DEFINITIONS)));
                }
                self.biome_files.push(BiomeFile { zone, name: name.to_owned(), is_custom, json });
            }
        }
        Ok(())
    }

    /// Reads a zone, and appends its biomes. `json` is its `Zone.json`.
    pub(super) fn zone(
        &mut self,
        json: &Json<'_>,
        zone: ZoneId,
        label: Label,
        biomes: &mut Vec<Biome>,
    ) -> Checked<Zone> {
        self.check_keys(json, "zone", ZONE_KEYS)?;
        let (mut tiles, mut overlays, mut overlay_cost) = (Vec::new(), Vec::new(), 0);
        while let Some(file) = self.biome_files.get(biomes.len()).filter(|file| file.zone == zone) {
            let (id, name, is_custom, json) = (biomes.len(), file.name.clone(), file.is_custom, file.json.clone());
            // The game's label of a custom biome lacks the dot.
            let label = label.then(&format!("{}TileBiome-{name}", if is_custom { "" } else { "." }));
            biomes.push(self.biome(&json, &name, zone, label)?);
            if is_custom {
                let (priority, overlay) = self.overlay(&json, id, zone, label)?;
                overlay_cost += self.noises.noises.cost(overlay.noise);
                self.check_column_cost(&json, self.noise_cost - overlay_cost)?;
                overlays.push((priority, overlay));
            } else {
                tiles.push((id, json.number_or("Weight", 1.0)?));
            }
        }
        overlays.sort_by_key(|&(priority, _)| std::cmp::Reverse(priority));
        let no_tiles =
            || json.error_with_help("missing-reference", "the zone has no biome", "add a file `Tile.NAME.json`");
        let grid = json.require("BiomeGenerator")?.require("GridGenerator")?;
        let unique_label = label.then(".UniquePrefabContainer");
        Ok(Zone {
            name: self.zone_names[zone].clone(),
            grid: self.grid(&grid, label.then(".BiomePatternGenerator"))?,
            tiles: Weighted::new(tiles).ok_or_else(no_tiles)?,
            overlays: overlays.into_iter().map(|(_, overlay)| overlay).collect(),
            prefab_reach: self.prefab_reaches[zone],
            unique_prefabs: self.unique_entries(json, zone, unique_label)?,
            unique_salt: unique_label.salt(),
        })
    }

    /// Where a custom biome lies, and its priority.
    fn overlay(&mut self, biome: &Json<'_>, id: BiomeId, zone: ZoneId, label: Label) -> Checked<(i32, Overlay)> {
        let json = biome.require("CustomBiomeGenerator")?;
        self.check_keys(&json, "custom biome's generator", "NoiseMask BiomeMask Priority")?;
        let mut over = self.biome_set(&json, "BiomeMask", zone)?;
        if let Some(biomes) = &mut over.0 {
            biomes.retain(|&other| !self.biome_files[other].is_custom);
        }
        let mask = json.require("NoiseMask")?;
        let overlay = Overlay {
            biome: id,
            over,
            noise: self.noise(&mask, label.then(".CustomBiomeGenerator"))?,
            intervals: mask.get("Threshold")?.map(|threshold| threshold.intervals()).transpose()?,
            fade: biome
                .get("Fade")?
                .map_or(Ok(Fade::default()), |fade| read_fade(&fade, ["FadeStart", "FadeLength"]))?,
        };
        Ok((json.number_or("Priority", 0.0)? as i32, overlay))
    }

    /// A list of texts `zone.name#kind`. The zone defaults to `zone`, the name may be `*`, and the kind, `Tile` or
    /// `Custom`, defaults to both.
    pub(super) fn biome_set(&mut self, owner: &Json<'_>, key: &'static str, zone: ZoneId) -> Checked<BiomeSet> {
        if owner.get(key)?.is_none() {
            return Ok(BiomeSet(None));
        }
        let mut biomes = Vec::new();
        for json in owner.entries(key)? {
            let text = json.text()?;
            let (path, kind) = text.split_once('#').unwrap_or((text, ""));
            let (zone_name, name) = path.split_once('.').unwrap_or((&self.zone_names[zone], path));
            let matches = |file: &BiomeFile<'_>| {
                (name == "*" || name == file.name)
                    && self.zone_names[file.zone] == zone_name
                    && (kind.is_empty() || kind == if file.is_custom { "Custom" } else { "Tile" })
            };
            let count = biomes.len();
            biomes.extend((0..self.biome_files.len()).filter(|&id| matches(&self.biome_files[id])));
            self.files.reads.set(self.files.reads.get() + self.biome_files.len() / 16);
            if biomes.len() == count {
                self.warn_once(json.span(), "unmatched-name", format!("there is no biome `{text}`"));
            }
        }
        biomes.sort_unstable();
        biomes.dedup();
        Ok(BiomeSet(Some(biomes)))
    }
}
