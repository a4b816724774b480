//! Compiles a generator's files into [`Rules`].
//!
//! The first error ends the loading, since land that is made from half-understood files would stay wrong once saved.
//! A key that is not known is reported and then ignored, as the game ignores it. Misspellings are not forgiven: the
//! game's own files have many, and its land depends on their doing nothing.

mod biome;
mod caves;
mod climate;
mod examine;
mod files;
mod json;
mod noise;
mod prefabs;
mod values;
mod zone;

use std::sync::Arc;

pub use examine::{FILE_KINDS, FileKind, NOISE_KEYS, ParsedFiles, examine};
use files::Files;
use hylith_content::Content;
use hylith_packs::{Diagnostic, Diagnostics, Severity, Span};
use hylith_worldgen::JavaRandom;
use json::Json;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::materials::{BlockMask, Palette};
use crate::math::Label;
use crate::noise::NoiseBuilder;
use crate::prefabs::PrefabStore;
use crate::profile::Profile;
use crate::rules::Rules;
use crate::{Checked, Settings, limits};

const WORLD_KEYS: &str = "Masks PrefabStore Width Height OffsetX OffsetY Randomizer";

/// The keys, by the kind of object, that the game's own files have and that it is known to ignore.
const STRAY_KEYS: [(&str, &str); 14] = [
    ("biome", "Name"),
    ("block mask", "Block Rule"),
    ("cave type", "MaskDensity"),
    ("child of a cave node", "Change Weight"),
    ("choice", "Entires Mask Threshold Weight"),
    ("config of a prefab in a cave", "Priority"),
    ("cover", "Threshold Weights"),
    ("custom biome's generator", "FadeHeightmap FadeLength FadeStart"),
    ("grid", "Formula"),
    ("layer's entry", "Mask Noiseask NoiseType Octaves Offset Persistence Scale Seed Threshold"),
    ("noise", "Blocks Forest_Boulders Prsistence"),
    ("pattern", "Noisemask Offset"),
    ("prefab entry", "Weights"),
    ("run of blocks", "repeatNoise"),
];

struct Loader<'a> {
    files: &'a Files,
    content: &'a Content,
    seed: i32,
    findings: &'a mut Diagnostics,
    /// The warnings that have been given, by their severity and message.
    warned: FxHashSet<(Severity, String)>,
    /// Each list of known keys that has been used, as a set.
    known_keys: FxHashMap<&'static str, FxHashSet<&'static str>>,

    noises: NoiseBuilder,
    palette: Palette,
    prefabs: PrefabStore,
    missing_prefabs: Vec<Diagnostic>,
    /// Plain profiles by their points.
    profiles: FxHashMap<Vec<(i32, u32)>, Arc<Profile>>,
    /// By [`Json::identity`].
    block_masks: FxHashMap<(usize, usize), Arc<BlockMask>>,

    zone_names: Vec<String>,
    /// For each zone, the greatest `MaxSize` of its patterns so far.
    prefab_reaches: Vec<i32>,
    /// By their ids.
    biome_files: Vec<zone::BiomeFile<'a>>,
    /// How many nodes have been written in place, as children and as entries.
    unnamed_nodes: [usize; 2],

    /// The cost of all noises so far.
    noise_cost: u64,
    /// The cells of all caves' grids that each chunk searches.
    cave_cells: i64,
    node_count: usize,
    unique_count: usize,
}

/// Reads the generator that `settings` name. Warnings and notes go to `findings`.
pub(crate) fn load(
    content: &Content,
    settings: &Settings,
    findings: &mut Diagnostics,
) -> Checked<(Rules, PrefabStore)> {
    load_files(&Files::new(content.packs(), &settings.name, &settings.version)?, content, settings, findings)
}

fn load_files(
    files: &Files,
    content: &Content,
    settings: &Settings,
    findings: &mut Diagnostics,
) -> Checked<(Rules, PrefabStore)> {
    let Some(world) = Json::open(files, "World.json")? else {
        let finding = Diagnostic::error("no-generator", format!("no pack has the generator's folder `{}`", files.root));
        return Err(finding.with_help(content.packs().missing_asset_help()).into());
    };
    refuse_modifiers(files, &settings.name)?;
    let open = |path: &str, named_at: &Json<'_>| Json::open(files, path)?.ok_or_else(|| named_at.missing_file(path));
    let masks = world.require("Masks")?.some_items()?;
    let mask = &masks[JavaRandom::new(Label::root().salt().into()).below(masks.len() as i32) as usize];
    if !mask.text()?.ends_with("Mask.json") {
        return Err(mask.unsupported("a mask that is an image"));
    }
    let (mask, zones_file) = (open(mask.text()?, mask)?, open("Zones.json", &world)?);
    let mapping = climate::Mapping::read(&zones_file)?;

    let is_shared = world.choice_or("PrefabStore", false, &[("ASSETS", true), ("WORLD_GEN", false)])?;
    let prefab_folder = if is_shared { "Server/Prefabs".to_owned() } else { format!("{}/Prefabs", files.root) };
    let prefabs = PrefabStore::new(files.files_below(&prefab_folder), content);
    let zone_names = mapping.zones.iter().map(|(name, _)| name.clone()).collect();
    let mut loader = Loader::new(files, content, settings.seed as i32, prefabs, zone_names, findings);
    loader.check_keys(&world, "world", WORLD_KEYS)?;

    // Lists of biomes can name those of any zone, so all are numbered before any is read.
    for zone in 0..mapping.zones.len() {
        loader.list_biomes(zone)?;
    }
    let (mut zones, mut biomes, mut caves) = (Vec::new(), Vec::new(), Vec::new());
    for (zone, (name, named_at)) in mapping.zones.iter().enumerate() {
        let (folder, label) = (format!("Zones/{name}"), Label::root().then(&format!(".Zones.Zone-{name}")));
        zones.push(loader.zone(&open(&format!("{folder}/Zone.json"), named_at)?, zone, label, &mut biomes)?);
        caves.extend(loader.caves(zone, &folder, label)?);
        if caves.len() > limits::DEFINITIONS {
            return Err(named_at.error("limit", format!("there may be at most {} cave types", limits::DEFINITIONS)));
        }
    }
    let climate = loader.climate(&mask, &zones_file, &mapping)?;
    loader.report_missing_prefabs(&prefab_folder);
    let Loader { seed, noises, palette, prefabs, .. } = loader;
    Ok((Rules { seed, noises: noises.noises, palette, climate, zones, biomes, caves }, prefabs))
}

/// Modifiers add to the lists of biomes and caves, but the seeds of what they add are not known.
fn refuse_modifiers(files: &Files, name: &str) -> Checked<()> {
    for (path, file) in files.files_below("Server/WorldGen/Modifier").into_iter().flatten() {
        if !path.ends_with(".json") {
            continue;
        }
        let modifier = Json::new(files, files.parse(&file)?, "", 0)?;
        let root = modifier.get("Target")?.map_or(Ok(None), |target| target.get("Root"))?;
        if root.as_ref().map_or(Ok("Default"), Json::text)? == name {
            let help = "remove the file or disable its pack, to get land without what it changes";
            return Err(modifier.unsupported("a modifier").with_help(help).into());
        }
    }
    Ok(())
}

impl<'a> Loader<'a> {
    fn new(
        files: &'a Files,
        content: &'a Content,
        seed: i32,
        prefabs: PrefabStore,
        zone_names: Vec<String>,
        findings: &'a mut Diagnostics,
    ) -> Self {
        Self {
            files,
            content,
            seed,
            findings,
            warned: FxHashSet::default(),
            known_keys: FxHashMap::default(),
            noises: NoiseBuilder::default(),
            palette: Palette::new(content),
            prefabs,
            missing_prefabs: Vec::new(),
            profiles: FxHashMap::default(),
            block_masks: FxHashMap::default(),
            prefab_reaches: vec![0; zone_names.len()],
            zone_names,
            biome_files: Vec::new(),
            unnamed_nodes: [0; 2],
            noise_cost: 0,
            cave_cells: 0,
            node_count: 0,
            unique_count: 0,
        }
    }

    /// Requires an object, and reports its keys that are not among `known`, which are separated by spaces.
    fn check_keys(&mut self, json: &Json<'_>, kind: &str, known: &'static str) -> Checked<()> {
        let members = json.members()?;
        self.files.reads.set(self.files.reads.get() + members.len() / 8);
        let known = self.known_keys.entry(known).or_insert_with(|| known.split_whitespace().collect());
        let is_known = |name: &str| known.contains(name) || name.starts_with(['$', '#']) || name == "Comment";
        let unknown: Vec<_> = members.iter().filter(|(key, _)| !key.as_str().is_some_and(is_known)).collect();
        for (key, _) in unknown {
            let name = key.as_str().unwrap_or_default();
            if STRAY_KEYS.iter().any(|&(owner, keys)| owner == kind && keys.split(' ').any(|stray| stray == name)) {
                self.warn_once(key.span(), "ignored-key", format!("`{name}` does nothing in a {kind}"));
            } else {
                let message = format!("`{name}` is not a key of a {kind} that Hylith knows, so it does nothing");
                self.warn_once(key.span(), "unknown-key", message);
            }
        }
        Ok(())
    }

    /// Reports the first place of each message. In the game's own files it is only a note, unless it is about a key
    /// that may be of a later game.
    fn warn_once(&mut self, span: &Span, code: &'static str, message: String) {
        let base_game = self.content.packs().base_game();
        let is_in_base_game =
            base_game.is_some_and(|pack| span.source().name().starts_with(&format!("{}/", pack.location())));
        let severity = if code != "unknown-key" && is_in_base_game { Severity::Note } else { Severity::Warning };
        if self.warned.len() < limits::FINDINGS && self.warned.insert((severity, message.clone())) {
            self.findings.push(Diagnostic::new(severity, code, message).at(span));
        }
    }

    /// Refuses the noises that have been read since their cost stood at `cost_before`, if one column cannot afford them.
    fn check_column_cost(&self, json: &Json<'_>, cost_before: u64) -> Checked<()> {
        if self.noise_cost - cost_before <= limits::COLUMN_COST {
            return Ok(());
        }
        Err(json.error("limit", format!("a column may need at most {} octaves and operations", limits::COLUMN_COST)))
    }

    /// Reports each missing prefab, or all at once if there is none at all.
    fn report_missing_prefabs(&mut self, folder: &str) {
        let missing = std::mem::take(&mut self.missing_prefabs);
        if self.prefabs.is_empty() && missing.len() > 1 {
            let message = format!(
                "no pack has any prefab in `{folder}`, so new land has no trees, buildings or cave chambers: {} names \
                 are left out",
                missing.len()
            );
            self.findings
                .push(Diagnostic::warning("missing-prefab", message).with_help("use the game's whole Assets.zip"));
        } else {
            self.findings.extend(missing.into_iter().take(limits::FINDINGS));
        }
    }
}
