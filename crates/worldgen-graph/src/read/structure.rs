//! Reading a world structure and its biomes.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::IVec2;
use hylith_content::Content;
use hylith_packs::form::reject;
use hylith_packs::{Diagnostic, Diagnostics, Field as Json};

use super::library::{BIOMES, File, STRUCTURES};
use super::materials::{Environment, Tint};
use super::{Library, Object, Reader};
use crate::density::Density;
use crate::land::TilePos;
use crate::limits;
use crate::positions::Positions;
use crate::program::{Compiler, Scope};
use crate::props::{Distribution, Prop, origins};
use crate::seed::Prefix;
use crate::structure::{Biome, BiomeId, Stage, StageEntry, Structure};

/// The game's own limit on how far biomes blend and are looked for.
const MAX_RADIUS: i32 = 512;

/// One entry of a biome's `Props`.
pub(super) struct PropsEntry {
    runtime: i32,
    distribution: Arc<Distribution>,
    place: hylith_packs::Span,
}

/// Reads the structure with an id. If it gives `None`, there is an error among the findings.
pub(crate) fn read_structure(
    content: &Content,
    library: &Library,
    id: &str,
    prefix: Prefix,
    findings: &mut Diagnostics,
) -> Option<Structure> {
    let Some(file) = library.file(STRUCTURES, id) else {
        let problem = format!("no pack has the world structure `{id}`, in `Server/HytaleGenerator/{STRUCTURES}`");
        let error = Diagnostic::error("no-generator", problem).with_help(content.packs().missing_asset_help());
        findings.push(error.with_suggestion(id, library.ids(STRUCTURES)));
        return None;
    };
    findings.extend(file.findings.iter().cloned());
    let mut reader = Reader::new(content, Some(library), prefix);
    let structure = file.json.as_ref()?.read(findings, |json| reader.structure(library, json));
    findings.extend(reader.warnings.take());
    findings.extend(reader.names.warning(content));
    structure
}

impl<'a> Reader<'a> {
    pub(super) fn list_exports_of_structure(&mut self, json: Json<'_>) {
        self.trees_of_structure(&self.object(json));
    }

    fn trees_of_structure(&mut self, node: &Object<'_>) {
        self.framework(node);
        self.child::<Positions>(node, "SpawnPositions");
        self.child::<Density>(node, "Density");
    }

    /// Reads every key of a structure, but none of its biomes' files.
    pub(super) fn examine_structure(&mut self, json: Json<'_>) {
        let node = self.object(json);
        if node.type_or("NoiseRange") != "NoiseRange" {
            return node.reject_type("world structure", "NoiseRange");
        }
        self.trees_of_structure(&node);
        radii(&node);
        node.get("DefaultBiome").required().str();
        for entry in node.objects("Biomes") {
            biome_range(&entry);
        }
    }

    fn structure(&mut self, library: &'a Library, json: Json<'_>) -> Option<Structure> {
        let node = self.object(json);
        if node.type_or("NoiseRange") != "NoiseRange" {
            node.reject_type("world structure", "NoiseRange");
            return None;
        }
        // The game reads the spawn positions without base heights, so no later import may share their trees.
        let base_heights = self.framework(&node);
        let spawn_positions = self.child(&node, "SpawnPositions");
        self.imported.clear();
        self.base_heights = base_heights.into_iter().collect();

        let biome_map = self.field(&node, "Density", Scope::Plain);
        let (blend_radius, edge_radius) = radii(&node);
        let (files, biome_ranges) = self.biome_files(library, &node)?;
        let (mut biomes, mut entries) = (Vec::new(), Vec::new());
        for (id, file) in (0..).zip(files) {
            for finding in &file.findings {
                json.report(finding.clone());
            }
            let (biome, props) = self.biome(json.with_value(file.json.as_ref()?), &file.id);
            biomes.push(biome);
            entries.extend(props.into_iter().map(|entry| (id, entry)));
        }
        Some(Structure {
            seed: self.prefix.seed(),
            biomes,
            biome_map,
            biome_ranges,
            blend_radius,
            edge_radius,
            stages: stages(entries, json)?,
            spawn_positions,
            kinds: std::mem::take(&mut self.names.kinds),
            program: std::mem::replace(&mut self.compiler, Compiler::new()).finish(),
        })
    }

    /// Notes the framework's positions, and gives its base heights.
    fn framework(&mut self, node: &Object<'_>) -> Vec<(String, f64)> {
        let height = |entry: &Object<'_>, key| (entry.text("Name", "").to_owned(), entry.number(key, 0.0));
        let mut base_heights = Vec::new();
        // Older files have this in place of a framework.
        for entry in node.objects("ContentFields") {
            if entry.type_or("BaseHeight") != "BaseHeight" {
                entry.reject_type("content field", "BaseHeight");
            }
            base_heights.push(height(&entry, "Y"));
        }
        if node.has("Framework") {
            base_heights.clear();
        }
        for block in node.objects("Framework") {
            match block.type_or("DecimalConstants") {
                "DecimalConstants" => {
                    base_heights = block.objects("Entries").iter().map(|entry| height(entry, "Value")).collect()
                }
                "Positions" => {
                    self.framework.clear();
                    for entry in block.objects("Entries") {
                        let (name, positions) = (entry.text("Name", ""), entry.get("Positions"));
                        if self.is_listing_exports() {
                            self.node::<Positions>(positions);
                        } else if let Some(value) = positions.value() {
                            self.framework.insert(name.to_owned(), value.clone());
                        }
                    }
                }
                _ => block.reject_type("framework block", "DecimalConstants Positions"),
            }
        }
        base_heights
    }

    /// The files of the structure's biomes, with the default one first, and the range of the map for each.
    #[expect(clippy::type_complexity, reason = "two plain lists")]
    fn biome_files(
        &mut self,
        library: &'a Library,
        node: &Object<'_>,
    ) -> Option<(Vec<&'a File>, Vec<(f64, f64, BiomeId)>)> {
        let missing = |place: Json<'_>, severity| {
            let id = place.str().unwrap_or_default();
            let finding = Diagnostic::new(
                severity,
                "missing-biome",
                format!("`{}` is `{id}`, and no pack has that biome", place.key()),
            );
            let finding = finding.with_help(self.content.packs().missing_asset_help()).at(&place.span());
            finding.with_suggestion(id, library.ids(BIOMES))
        };
        let (default, entries) = (node.get("DefaultBiome").required(), node.objects("Biomes"));
        let mut files = Vec::from_iter(library.file(BIOMES, default.str().unwrap_or_default()));
        if files.is_empty() && default.str().is_some() {
            default.report(missing(default, hylith_packs::Severity::Error));
        }
        let (has_default, mut ranges) = (!files.is_empty(), Vec::new());
        for entry in entries {
            let (min, max, id) = biome_range(&entry);
            let Some(file) = library.file(BIOMES, id) else {
                self.warnings
                    .once(format!("biome {id}"), || missing(entry.get("Biome"), hylith_packs::Severity::Warning));
                continue;
            };
            let index = files.iter().position(|known| std::ptr::eq(*known, file)).unwrap_or(files.len());
            if index == limits::BIOMES {
                let problem = format!("has more than {} different biomes", limits::BIOMES);
                return reject(node.get("Biomes"), "limit", &problem, "list fewer");
            }
            if index == files.len() {
                files.push(file);
            }
            ranges.push((min, max, index as BiomeId));
        }
        if has_default { Some((files, ranges)) } else { None }
    }

    pub(super) fn biome(&mut self, json: Json<'_>, id: &str) -> (Biome, Vec<PropsEntry>) {
        let node = self.object(json);
        node.ignore(&["Name", "FloatingFunctionNodes"]);
        if self.is_listing_exports() {
            self.children::<Density>(&node, "FloatingFunctionNodes");
        }
        let terrain = node.object("Terrain");
        if terrain.type_or("DAOTerrain") != "DAOTerrain" {
            terrain.reject_type("terrain", "DAOTerrain");
        }
        let biome = Biome {
            id: id.to_owned(),
            terrain: self.field(&terrain, "Density", Scope::Biome),
            materials: self.child(&node, "MaterialProvider"),
            tint: Arc::clone(&self.child::<Tint>(&node, "TintProvider").0),
            environment: Arc::clone(&self.child::<Environment>(&node, "EnvironmentProvider").0),
        };
        (biome, node.objects("Props").iter().filter_map(|entry| self.props_entry(entry)).collect())
    }

    fn props_entry(&mut self, entry: &Object<'_>) -> Option<PropsEntry> {
        let runtime = entry.integer("Runtime", 0);
        entry.ignore(&["Positions", "Assignments", "PropDistribution"]);
        if entry.flag("Skip", false) && !self.is_listing_exports() {
            return None;
        }
        let mut distribution = self.child(entry, "PropDistribution");
        if !entry.has("PropDistribution") || self.is_listing_exports() {
            let child = Arc::new(Distribution::Points(self.child(entry, "Positions"), Arc::new(Prop::NOTHING)));
            distribution = Arc::new(Distribution::Assigned {
                child,
                assignments: self.child(entry, "Assignments"),
                overrides: false,
            });
        }
        Some(PropsEntry { runtime, distribution, place: entry.json.span() })
    }
}

/// How far a structure's biomes blend, and how far their edges are looked for.
fn radii(structure: &Object<'_>) -> (i32, i32) {
    let blend_radius = (structure.integer_in("DefaultTransitionDistance", 32, 1..=i32::MAX) / 2).min(MAX_RADIUS);
    (blend_radius, structure.integer("MaxBiomeEdgeDistance", 0).clamp(blend_radius, MAX_RADIUS))
}

/// One of a structure's `Biomes`: the ends of its range of the map, and the biome's id.
fn biome_range<'j>(entry: &Object<'j>) -> (f64, f64, &'j str) {
    (entry.number("Min", -1.0), entry.number("Max", 1.0), entry.text("Biome", ""))
}

/// Sorts the entries of all biomes into stages. Within one they stay in their order.
fn stages(entries: Vec<(BiomeId, PropsEntry)>, structure: Json<'_>) -> Option<Vec<Stage>> {
    let refuse = |entry: &PropsEntry, problem: String, help: &str| {
        structure.report(Diagnostic::error("limit", problem).at(&entry.place).with_help(help));
        None
    };
    let mut stages: BTreeMap<i32, Stage> = BTreeMap::new();
    let entries: Vec<_> =
        entries.into_iter().map(|(biome, entry)| (biome, entry.distribution.writes(), entry)).collect();
    for (_, writes, entry) in entries.iter().filter(|(_, writes, _)| writes.0.is_some()) {
        let stage = stages.entry(entry.runtime).or_default();
        stage.writes = stage.writes.union(*writes);
        if stages.len() > limits::STAGES {
            return refuse(entry, format!("`Runtime` has more than {} different values", limits::STAGES), "use fewer");
        }
    }
    for (biome, writes, entry) in entries {
        let Some(stage) = stages.get_mut(&entry.runtime) else { continue };
        let mut positions = Vec::new();
        entry.distribution.list_positions(&mut positions);
        let is_consistent = positions.iter().all(|positions| positions.is_consistent());
        let size = origins(TilePos(IVec2::ZERO), if is_consistent { writes } else { stage.writes }).size();
        if writes.0.is_none() {
            continue;
        }
        if positions.iter().map(|positions| positions.estimate(size)).sum::<f64>() > limits::POINTS as f64 {
            let problem =
                format!("this entry of `Props` has more than {} positions in reach of a tile", limits::POINTS);
            return refuse(&entry, problem, "put the positions farther apart, or make the props smaller");
        }
        stage.entries.push(StageEntry { biome, distribution: entry.distribution, writes, is_consistent });
    }
    Some(stages.into_values().collect())
}
