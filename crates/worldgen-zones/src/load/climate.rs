//! Reads `Mask.json` and `Zones.json`.

use std::collections::BTreeSet;

use glam::{DVec2, IVec2};
use rustc_hash::FxHashMap;

use super::Loader;
use super::json::Json;
use crate::climate::{Chart, Climate, ClimateNode, Coast, Search, UniqueZone, Wish, ZoneId};
use crate::math::Label;
use crate::{Checked, limits};

pub(super) const ZONE_LIST_KEYS: &str = "MaskMapping GridGenerator";
pub(super) const MASK_KEYS: &str = "Randomizer Noise Climate UniqueZones";

/// The furthest that a unique zone is sought from its origin.
const MAX_SEARCH_DISTANCE: f64 = 10_000.0;
/// The most unique zones.
const MAX_UNIQUE_ZONES: usize = 64;
/// The keys of a climate's colours, in the order of `Coast::kind`.
const COLOUR_KEYS: [&str; 4] = ["Color", "Shore", "Ocean", "ShallowOcean"];

/// What `MaskMapping` says.
pub(super) struct Mapping<'a> {
    /// The zones in the order of their ids, each with a place where it is named.
    pub(super) zones: Vec<(String, Json<'a>)>,
    by_colour: FxHashMap<u32, Vec<ZoneId>>,
}

/// The colours that a climate has or inherits.
#[derive(Clone, Copy, Default)]
struct Colours {
    mainland: [Option<u32>; 4],
    island: [Option<u32>; 4],
}

/// Gathers the leaves of the tree of climates.
struct Tree<'a> {
    mapping: &'a Mapping<'a>,
    zones: Vec<[Vec<ZoneId>; 8]>,
    size: usize,
}

impl<'a> Mapping<'a> {
    pub(super) fn read(zones_file: &Json<'a>) -> Checked<Self> {
        let json = zones_file.require("MaskMapping")?;
        let mut lists = Vec::new();
        for (colour, zones) in json.members()? {
            lists.push((json.inner(colour)?.colour()?, json.inner(zones)?.some_items()?));
        }
        let (mut names, mut zones) = (BTreeSet::new(), Vec::new());
        for zone in lists.iter().flat_map(|(_, zones)| zones) {
            if names.insert(zone.text()?) {
                zones.push((zone.text()?.to_owned(), zone.clone()));
            }
        }
        if zones.len() > limits::DEFINITIONS {
            return Err(json.error("limit", format!("there may be at most {} zones", limits::DEFINITIONS)));
        }
        zones.sort_by(|(first, _), (second, _)| first.cmp(second));
        let mut mapping = Self { zones, by_colour: FxHashMap::default() };
        for (colour, zones) in &lists {
            let ids = zones.iter().map(|zone| mapping.id(zone)).collect::<Checked<_>>()?;
            mapping.by_colour.insert(*colour, ids);
        }
        Ok(mapping)
    }

    fn id(&self, json: &Json<'_>) -> Checked<ZoneId> {
        let name = json.text()?;
        let unknown = |_| json.error("missing-reference", format!("`MaskMapping` in Zones.json has no zone `{name}`"));
        self.zones.binary_search_by(|(other, _)| other.as_str().cmp(name)).map_err(unknown)
    }
}

impl Loader<'_> {
    pub(super) fn climate(
        &mut self,
        mask: &Json<'_>,
        zones_file: &Json<'_>,
        mapping: &Mapping<'_>,
    ) -> Checked<Climate> {
        self.check_keys(mask, "mask", MASK_KEYS)?;
        self.check_keys(zones_file, "list of zones", ZONE_LIST_KEYS)?;
        let (noise, settings, label) = (mask.require("Noise")?, mask.require("Climate")?, Label::root());
        self.check_keys(&noise, "climate's noise", "Continent Temperature Intensity Thresholds")?;
        self.check_keys(&settings, "chart of climates", "Climates FadeMode FadeRadius FadeDistance")?;
        if let Some(grid) = noise.get("Grid")? {
            return Err(grid.unsupported("a climate that has a `Grid`"));
        }
        let thresholds = noise.get("Thresholds")?;
        let threshold = |key, default| thresholds.as_ref().map_or(Ok(default), |json| json.number_or(key, default));

        let mut tree = Tree { mapping, zones: Vec::new(), size: 0 };
        let roots = settings.require("Climates")?.some_items()?;
        let roots = roots
            .iter()
            .map(|root| self.climate_node(root, Colours::default(), &mut tree))
            .collect::<Checked<Vec<_>>>()?;
        let fade_radius = settings.get("FadeRadius")?.map_or(Ok(50.0), |radius| radius.number_within(0.0, 1024.0))?;
        let fades_between_roots = settings.choice_or("FadeMode", false, &[("CHILDREN", false), ("PARENTS", true)])?;
        let mut climate = Climate {
            warp: self.warp(mask, label)?,
            noises: [
                self.noise(&noise.require("Continent")?, label)?,
                self.noise(&noise.require("Temperature")?, label)?,
                self.noise(&noise.require("Intensity")?, label)?,
            ],
            coast: Coast {
                land: threshold("Land", 0.5)?,
                island: threshold("Island", 0.8)?,
                beach: threshold("BeachSize", 0.05)?,
                shallows: threshold("ShallowOceanSize", 0.15)?,
            },
            fade_distance: settings.number_or("FadeDistance", 100.0)?,
            grid: self.grid(&zones_file.require("GridGenerator")?, label.then(".ZonePatternGenerator"))?,
            chart: Chart::new(&roots, fade_radius, fades_between_roots),
            zones: tree.zones,
            unique_zones: Vec::new(),
        };
        climate.unique_zones = self.unique_zones(mask, &climate, mapping)?;
        Ok(climate)
    }

    fn climate_node(&mut self, json: &Json<'_>, inherited: Colours, tree: &mut Tree<'_>) -> Checked<ClimateNode> {
        self.check_keys(json, "climate", "Name Color Shore Ocean ShallowOcean Island Points Children")?;
        let mut colours = inherited;
        let sets = [(Some(json.clone()), &mut colours.mainland), (json.get("Island")?, &mut colours.island)];
        for (owner, set) in sets {
            let Some(owner) = owner else { continue };
            for (colour, key) in set.iter_mut().zip(COLOUR_KEYS) {
                *colour = owner.get(key)?.map(|own| own.colour()).transpose()?.or(*colour);
            }
        }
        let mut node = ClimateNode { points: Vec::new(), children: Vec::new(), leaf: tree.zones.len() };
        for point in json.entries("Points")? {
            let at = DVec2::new(point.number_or("Temperature", 0.5)?, point.number_or("Intensity", 0.5)?);
            node.points.push((at, point.number_or("Modifier", 1.0)?));
        }
        tree.size += node.points.len().max(1);
        if tree.size > limits::CLIMATE_POINTS {
            return Err(json.error("limit", format!("the climates may have at most {} points", limits::CLIMATE_POINTS)));
        }
        for child in json.entries("Children")? {
            node.children.push(self.climate_node(&child, colours, tree)?);
        }
        if node.children.is_empty() {
            let plain = colours.mainland[0].map_or_else(|| json.require("Color")?.colour(), Ok)?;
            let mut zones: [Vec<ZoneId>; 8] = Default::default();
            for (kind, zones) in zones.iter_mut().enumerate() {
                let island = if kind < 4 { None } else { colours.island[kind - 4] };
                let colour = island.or(colours.mainland[kind % 4]).unwrap_or(plain);
                let message =
                    format!("`MaskMapping` in Zones.json has no zone for this climate's colour #{colour:06x}");
                zones.clone_from(
                    tree.mapping.by_colour.get(&colour).ok_or_else(|| json.error("missing-reference", message))?,
                );
            }
            tree.zones.push(zones);
        }
        Ok(node)
    }

    /// Places the unique zones, each `Parent` before its children.
    fn unique_zones(&mut self, mask: &Json<'_>, climate: &Climate, mapping: &Mapping<'_>) -> Checked<Vec<UniqueZone>> {
        let (mut waiting, mut placed) = (mask.entries("UniqueZones")?, Vec::<UniqueZone>::new());
        if let Some(extra) = waiting.get(MAX_UNIQUE_ZONES) {
            return Err(extra.error("limit", format!("there may be at most {MAX_UNIQUE_ZONES} unique zones")));
        }
        let mut put_off = 0;
        while !waiting.is_empty() {
            let json = waiting.remove(0);
            self.check_keys(
                &json,
                "unique zone",
                "Name Parent Color Radius OriginX OriginY MinDistance Distance Rule",
            )?;
            let mut search = search(&json)?;
            if let Some(parent) = json.get("Parent")? {
                let zone = mapping.id(&parent)?;
                match placed.iter().find(|other| other.zone == zone) {
                    Some(other) => search.origin += other.center,
                    None if put_off < waiting.len() => {
                        waiting.push(json);
                        put_off += 1;
                        continue;
                    }
                    None => return Err(parent.expected("another unique zone, which is not this one's child")),
                }
            }
            let (center, _) = climate.search(&self.noises.noises, self.seed, &search);
            placed.push(UniqueZone {
                zone: mapping.id(&json.require("Name")?)?,
                center,
                radius: json.blocks_or("Radius", 8)?,
            });
            put_off = 0;
        }
        Ok(placed)
    }
}

pub(super) fn search(json: &Json<'_>) -> Checked<Search> {
    let rule = json.get("Rule")?;
    let wish = |key| {
        let wish = rule.as_ref().map_or(Ok(None), |rule| rule.get(key))?;
        let number = |key, default| wish.as_ref().map_or(Ok(default), |wish| wish.number_or(key, default));
        Checked::Ok(Wish {
            target: number("Target", 0.0)?,
            radius: number("Radius", 1.0)?,
            weight: number("Weight", 0.0)?,
        })
    };
    Ok(Search {
        origin: IVec2::new(json.bounded_or("OriginX", 0.0, 1e6)? as i32, json.bounded_or("OriginY", 8.0, 1e6)? as i32),
        min_distance: json.number_or("MinDistance", 100.0)?.max(0.0) as i32,
        max_distance: json.number_or("Distance", 5000.0)?.min(MAX_SEARCH_DISTANCE) as i32,
        wishes: [wish("Continent")?, wish("Temperature")?, wish("Intensity")?, wish("Fade")?],
    })
}
