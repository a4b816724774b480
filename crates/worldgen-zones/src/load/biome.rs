//! Reads a biome: its terrain, tints, environments, layers, covers and water.

use super::Loader;
use super::json::Json;
use crate::climate::ZoneId;
use crate::materials::Material;
use crate::math::Label;
use crate::relief::BLEND_RADIUS;
use crate::rules::{Anchor, Biome, BiomeSet, Choice, Cover, Fade, Layer, LayerEntry, Pick, Water};
use crate::values::{NoisyInteger, Range, Weighted};
use crate::{Checked, limits};

pub(super) const BIOME_KEYS: &str = "MapColor Weight SizeModifier Covers Prefabs Layers TerrainHeightThreshold HeightmapNoise Tint \
    Environment Water Fade CustomBiomeGenerator Interpolation";
/// The tint of a biome that has none.
const NO_TINT: u32 = 0xff_0000;

impl Loader<'_> {
    pub(super) fn biome(&mut self, json: &Json<'_>, name: &str, zone: ZoneId, label: Label) -> Checked<Biome> {
        self.check_keys(json, "biome", BIOME_KEYS)?;
        let cost_before = self.noise_cost;
        let layers = json.require("Layers")?;
        self.check_keys(&layers, "list of layers", "Default Environment Static Dynamic")?;
        let mut border_noise = None;
        if let Some(fade) = json.get("Fade")? {
            self.check_keys(&fade, "fade", "FadeStart FadeLength TerrainStart TerrainLength FadeHeightmap")?;
            if let Some(noise) = fade.get("FadeHeightmap")? {
                border_noise = Some((noise.number()?, read_fade(&fade, ["TerrainStart", "TerrainLength"])?));
            }
        }
        let (blend_radius, blend_limits) = self.interpolation(json, zone)?;
        let biome = Biome {
            name: name.to_owned(),
            zone,
            terrain: self.profile(&json.require("TerrainHeightThreshold")?, label)?,
            noise: self.optional_noise(json, "HeightmapNoise", label)?,
            border_noise,
            blend_radius,
            blend_limits,
            tint: self.tint(json, label)?,
            environment: self.environments(json, label)?,
            filling: self.material(&layers.require("Default")?)?,
            filling_environment: self.optional_environment(&layers)?,
            static_layers: self.layers(&layers, true, label)?,
            dynamic_layers: self.layers(&layers, false, label)?,
            covers: self.covers(json, label)?,
            water: self.water(json, label)?,
            prefabs: self.prefab_entries(json, zone, label)?,
        };
        self.check_column_cost(json, cost_before)?;
        Ok(biome)
    }

    fn interpolation(&mut self, biome: &Json<'_>, zone: ZoneId) -> Checked<(i32, Vec<(BiomeSet, i32)>)> {
        let Some(json) = biome.get("Interpolation")? else { return Ok((BLEND_RADIUS, Vec::new())) };
        self.check_keys(&json, "interpolation", "DefaultRadius Biomes")?;
        let radius = |json: Json<'_>| json.number_within(0.0, BLEND_RADIUS.into()).map(|radius| radius as i32);
        let mut limits = Vec::new();
        for entry in json.entries("Biomes")? {
            limits.push((self.biome_set(&entry, "Mask", zone)?, radius(entry.require("Radius")?)?));
        }
        Ok((json.get("DefaultRadius")?.map_or(Ok(BLEND_RADIUS), radius)?, limits))
    }

    fn tint(&mut self, biome: &Json<'_>, label: Label) -> Checked<Choice<u32>> {
        let label = label.then(".TintContainer");
        let entry_label = |entry: Option<usize>| match entry {
            Some(index) => label.then(&format!("-{index}.TintContainerEntry")),
            None => label.then(".DefaultTintContainerEntry.TintContainerEntry"),
        };
        self.choice(biome.get("Tint")?, "Colors", NO_TINT, &entry_label, |_, colour| colour.colour())
    }

    fn environments(&mut self, biome: &Json<'_>, label: Label) -> Checked<Choice<u16>> {
        let entry_label = |entry: Option<usize>| match entry {
            Some(index) => label.then(&format!("-{index}.EnvironmentContainer")),
            None => label.then(".EnvironmentContainer"),
        };
        self.choice(biome.get("Environment")?, "Names", 0, &entry_label, |loader, name| loader.environment(name))
    }

    /// Reads `{Default, Entries}`, or a default alone. `label` gives that of an entry, or of the default.
    fn choice<T>(
        &mut self,
        json: Option<Json<'_>>,
        values_key: &'static str,
        fallback: T,
        label: &dyn Fn(Option<usize>) -> Label,
        read: fn(&mut Loader<'_>, &Json<'_>) -> Checked<T>,
    ) -> Checked<Choice<T>> {
        let only = |value| Pick { values: Weighted::one(value), noise: None };
        let Some(json) = json else { return Ok(Choice { entries: Vec::new(), default: only(fallback) }) };
        let pick = |loader: &mut Self, json: &Json<'_>, label| {
            if !json.is_object() {
                return read(loader, json).map(only);
            }
            loader.check_keys(json, "choice", "Colors Names Weights Noise NoiseMask Entries")?;
            let values = json.entries(values_key)?.iter().map(|value| read(loader, value)).collect::<Checked<_>>()?;
            Ok(Pick { values: json.weigh("Weights", values)?, noise: loader.optional_noise(json, "Noise", label)? })
        };
        let mut entries = Vec::new();
        for (index, entry) in json.entries("Entries")?.iter().enumerate() {
            entries.push((self.mask(entry, label(Some(index)))?, pick(self, entry, label(Some(index)))?));
        }
        let default = match json.get("Default")? {
            Some(default) => {
                self.check_keys(&json, "choice", "Default Entries")?;
                pick(self, &default, label(None))?
            }
            None if json.is_object() && json.get(values_key)?.is_none() => {
                self.check_keys(&json, "choice", "Entries")?;
                only(fallback)
            }
            None => pick(self, &json, label(None))?,
        };
        Ok(Choice { entries, default })
    }

    fn layers(&mut self, json: &Json<'_>, is_static: bool, label: Label) -> Checked<Vec<Layer>> {
        let (key, layer_name, entry_name) = if is_static {
            ("Static", "StaticLayer", ".StaticLayerEntry.LayerEntry")
        } else {
            ("Dynamic", "DynamicLayer", ".LayerEntry")
        };
        let mut layers = Vec::new();
        for (index, layer) in json.entries(key)?.iter().enumerate() {
            let known = "NoiseMask Environment Entries Blocks Min MinNoise Max MaxNoise Offset OffsetNoise";
            self.check_keys(layer, "layer", known)?;
            let label = label.then(&format!(".LayerContainer-{index}.{layer_name}"));
            let mut entries = Vec::new();
            if layer.get("Entries")?.is_none() {
                entries.push(self.layer_entry(layer, label.then(entry_name))?);
            }
            for (number, entry) in layer.entries("Entries")?.iter().enumerate() {
                self.check_keys(entry, "layer's entry", "NoiseMask Blocks Min MinNoise Max MaxNoise")?;
                entries.push(self.layer_entry(entry, label.then(&format!("-{number}{entry_name}")))?);
            }
            layers.push(Layer {
                mask: self.mask(layer, label)?,
                environment: self.optional_environment(layer)?,
                offset: self.noisy_integer(layer, ["Offset", "OffsetNoise"], 0.0, label)?,
                entries,
            });
        }
        Ok(layers)
    }

    fn layer_entry(&mut self, json: &Json<'_>, label: Label) -> Checked<LayerEntry> {
        let runs = match json.get("Blocks")? {
            Some(blocks) if blocks.get("Entries")?.is_some() => blocks.entries("Entries")?,
            _ => json.entries("Blocks")?,
        };
        let run =
            |(index, run): (usize, &Json<'_>)| self.run(run, label.then(&format!(".NoiseBlockArray-{index}.Entry")));
        Ok(LayerEntry {
            runs: runs.iter().enumerate().map(run).collect::<Checked<_>>()?,
            mask: self.mask(json, label)?,
            min: self.noisy_integer(json, ["Min", "MinNoise"], 0.0, label)?,
            max: self.noisy_integer(json, ["Max", "MaxNoise"], 0.0, label)?,
        })
    }

    /// `"Name"`, `"Name:count"` or `{Type, Repeat, RepeatNoise}`.
    fn run(&mut self, json: &Json<'_>, label: Label) -> Checked<(Material, NoisyInteger)> {
        if json.is_object() {
            self.check_keys(json, "run of blocks", "Type Repeat RepeatNoise")?;
            let count = self.noisy_integer(json, ["Repeat", "RepeatNoise"], 1.0, label)?;
            return Ok((self.material(&json.require("Type")?)?, count));
        }
        let (name, count) = json.text()?.split_once(':').unwrap_or((json.text()?, "1"));
        let count: u16 =
            count.trim().parse().map_err(|_| json.expected("a block, or one with a count such as \"Soil_Dirt:3\""))?;
        Ok((self.named_material(json, name)?, NoisyInteger { range: Range::constant(count.into()), noise: None }))
    }

    fn covers(&mut self, biome: &Json<'_>, label: Label) -> Checked<Vec<Cover>> {
        let mut covers = Vec::new();
        for (index, json) in biome.entries("Covers")?.iter().enumerate() {
            self.check_keys(json, "cover", "Type Weight Offset Density NoiseMask HeightThreshold Parent OnWater")?;
            let anchor = if json.flag_or("OnWater", false)? { Anchor::Water } else { Anchor::Floor };
            covers.push(self.cover(json, anchor, label.then(&format!("-{index}.CoverContainerEntry")))?);
        }
        Ok(covers)
    }

    /// A cover of a biome or of a cave.
    pub(super) fn cover(&mut self, json: &Json<'_>, anchor: Anchor, label: Label) -> Checked<Cover> {
        let (types, offsets) = (json.entries("Type")?, json.entries("Offset")?);
        let mut materials = Vec::new();
        for (index, material) in types.iter().enumerate() {
            let offset = match &offsets[..] {
                [] => 0.0,
                [only] => only.number()?,
                several => several
                    .get(index)
                    .ok_or_else(|| several[0].expected("one number, or one for each block"))?
                    .number()?,
            };
            materials.push((self.material(material)?, (offset as i32).clamp(-limits::REACH, limits::REACH)));
        }
        Ok(Cover {
            materials: json.weigh("Weight", materials)?,
            density: json.number_or("Density", 1.0)?,
            mask: self.mask(json, label)?,
            heights: self.optional_profile(json, "HeightThreshold", label)?,
            parents: self.parents(json)?,
            anchor,
        })
    }

    fn water(&mut self, biome: &Json<'_>, label: Label) -> Checked<Vec<Water>> {
        let Some(json) = biome.get("Water")? else { return Ok(Vec::new()) };
        self.check_keys(&json, "water", "Entries Fluid Block Height Heightmap")?;
        let label = label.then(".WaterContainer");
        if json.get("Fluid")?.is_some() || json.get("Block")?.is_some() {
            return Ok(vec![Water {
                material: self.material(&json)?,
                min: NoisyInteger { range: Range::constant(0.0), noise: None },
                max: self.noisy_integer(&json, ["Height", "Heightmap"], 0.0, label)?,
                mask: crate::values::Mask::Always,
            }]);
        }
        let mut water = Vec::new();
        for (index, entry) in json.entries("Entries")?.iter().enumerate() {
            self.check_keys(entry, "water's entry", "Fluid Block Min MinNoise Max MaxNoise NoiseMask")?;
            let label = label.then(&format!("-{index}.Entry"));
            entry.require("Max")?;
            water.push(Water {
                material: self.material(entry)?,
                min: self.noisy_integer(entry, ["Min", "MinNoise"], 0.0, label)?,
                max: self.noisy_integer(entry, ["Max", "MaxNoise"], 0.0, label)?,
                mask: self.mask(entry, label)?,
            });
        }
        Ok(water)
    }
}

pub(super) fn read_fade(json: &Json<'_>, [start, length]: [&'static str; 2]) -> Checked<Fade> {
    Ok(Fade { start: json.number_or(start, 0.0)?, length: json.number_or(length, 0.0)? })
}
