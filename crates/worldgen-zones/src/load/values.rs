//! Reads ranges, intervals, weights, profiles, blocks and masks of blocks.

use std::sync::Arc;

use hylith_packs::Diagnostic;
use hylith_voxel::{Block, BlockId, Fluid, FluidId, HEIGHT, Rotation};

use super::Loader;
use super::json::Json;
use crate::materials::{BlockMask, Environment, Material, Pair, Parents, ReplaceRules};
use crate::math::Label;
use crate::profile::Profile;
use crate::values::{Intervals, NoisyInteger, Range, Weighted};
use crate::{Checked, limits};

impl Json<'_> {
    /// `a` or `[a]` is a constant. `[a, b]` or `{Min, Max}` varies. Its ends are at most `limit` from 0.
    pub(super) fn range(&self, limit: f64) -> Checked<Range> {
        let end = |json: &Json<'_>| json.number_within(-limit, limit);
        if self.get("Thresholds")?.is_some() {
            return Err(self.unsupported("a range that has `Thresholds`"));
        }
        if self.is_object() {
            return Ok(Range::between(end(&self.require("Min")?)?, end(&self.require("Max")?)?));
        }
        match &self.items()?[..] {
            [only] => Ok(Range::constant(end(only)?)),
            [from, to] => Ok(Range::between(end(from)?, end(to)?)),
            _ => Err(self.expected("a number, or a list of two")),
        }
    }

    /// A range of blocks, counts or degrees.
    pub(super) fn optional_range(&self, key: &'static str) -> Checked<Option<Range>> {
        self.get(key)?.map(|json| json.range(limits::REACH.into())).transpose()
    }

    pub(super) fn range_or(&self, key: &'static str, default: f64) -> Checked<Range> {
        Ok(self.optional_range(key)?.unwrap_or(Range::constant(default)))
    }

    /// `[a, b]`, a list of such, or `b` for `[0, b]`.
    pub(super) fn intervals(&self) -> Checked<Intervals> {
        let interval = |json: &Json<'_>| match json.numbers()?[..] {
            [high] => Ok((0.0, high)),
            [low, high] => Ok((low, high)),
            _ => Err(json.expected("a number, a list of two, or a list of such lists")),
        };
        let items = self.items()?;
        if items.len() > limits::ENTRIES {
            return Err(self.error("limit", format!("there may be at most {} intervals", limits::ENTRIES)));
        }
        if items.first().is_some_and(Json::is_list) {
            items.iter().map(interval).collect::<Checked<_>>().map(Intervals)
        } else {
            Ok(Intervals(vec![interval(self)?]))
        }
    }

    /// Gives items the weights under a key of this object, or 1 each.
    pub(super) fn weigh<T>(&self, key: &'static str, items: Vec<T>) -> Checked<Weighted<T>> {
        let weights = self.weights(key, items.len())?.unwrap_or_else(|| vec![1.0; items.len()]);
        Weighted::new(items.into_iter().zip(weights).collect())
            .ok_or_else(|| self.error("missing-key", "there is nothing here to choose from"))
    }

    /// At least `count` weights, if the key is there.
    pub(super) fn weights(&self, key: &'static str, count: usize) -> Checked<Option<Vec<f64>>> {
        let Some(json) = self.get(key)? else { return Ok(None) };
        let weights = json.numbers()?;
        if weights.len() < count {
            return Err(json.expected(&format!("a list of {count} numbers, one for each choice")));
        }
        Ok(Some(weights))
    }

    /// A colour as `0xRRGGBB`.
    pub(super) fn colour(&self) -> Checked<u32> {
        let digits = self.text()?.trim().trim_start_matches('#').trim_start_matches("0x");
        let colour = u32::from_str_radix(digits, 16).map_err(|_| self.expected("a colour such as \"#5b9e28\""))?;
        Ok(colour & 0xff_ffff)
    }
}

impl Loader<'_> {
    /// The range under `key`, with the noise under `noise_key`.
    pub(super) fn noisy_integer(
        &mut self,
        json: &Json<'_>,
        [key, noise_key]: [&'static str; 2],
        default: f64,
        label: Label,
    ) -> Checked<NoisyInteger> {
        let (range, noise) = (json.range_or(key, default)?, self.optional_noise(json, noise_key, label)?);
        // A constant need not read its noise.
        Ok(NoisyInteger { range, noise: if range.is_constant { None } else { noise } })
    }

    pub(super) fn optional_profile(
        &mut self,
        json: &Json<'_>,
        key: &'static str,
        label: Label,
    ) -> Checked<Option<Arc<Profile>>> {
        json.get(key)?.map(|json| self.profile(&json, label)).transpose()
    }

    pub(super) fn profile(&mut self, json: &Json<'_>, label: Label) -> Checked<Arc<Profile>> {
        self.inner_profile(json, label, 0)
    }

    /// `depth` is the number of mixed profiles that it lies within.
    fn inner_profile(&mut self, json: &Json<'_>, label: Label, depth: u32) -> Checked<Arc<Profile>> {
        self.check_keys(json, "profile", "Positions Values Thresholds Keys Noise")?;
        if json.get("Thresholds")?.is_some() {
            if depth == limits::PROFILE_NESTING {
                return Err(json.error("limit", format!("mixed profiles may be nested only {depth} deep")));
            }
            let label = label.then(".HeightThresholdInterpreter.NoiseHeightThresholdInterpreter");
            let (inner, keys) = (json.entries("Thresholds")?, json.require("Keys")?);
            if inner.is_empty() || keys.numbers()?.len() != inner.len() {
                return Err(keys.expected("a list with a number for each of the `Thresholds`"));
            }
            let mut profiles = Vec::new();
            for (index, (inner, key)) in inner.iter().zip(keys.numbers()?).enumerate() {
                profiles.push((key as f32, self.inner_profile(inner, label.then(&format!("-{index}")), depth + 1)?));
            }
            // An inner profile's noise is read for each cell of a column.
            self.noise_cost += HEIGHT as u64 * profiles.iter().map(|(_, profile)| profile.cost).max().unwrap_or(0);
            let noise = self.optional_noise(json, "Noise", label)?;
            return Ok(Arc::new(Profile::mixed(noise, profiles, &self.noises.noises)));
        }
        let (positions, values) = (json.require("Positions")?.numbers()?, json.require("Values")?);
        if !(1..=limits::ENTRIES).contains(&positions.len()) || values.numbers()?.len() != positions.len() {
            let most = limits::ENTRIES;
            return Err(values.expected(&format!("a list with a number for each of 1 to {most} `Positions`")));
        }
        let points: Vec<_> =
            positions.into_iter().zip(values.numbers()?).map(|(y, value)| (y as i32, value as f32)).collect();
        let key = points.iter().map(|&(y, value)| (y, value.to_bits())).collect();
        if self.profiles.len() > limits::PROFILES {
            return Err(
                json.error("limit", format!("the generator has more than {} different profiles", limits::PROFILES))
            );
        }
        Ok(self.profiles.entry(key).or_insert_with(|| Arc::new(Profile::plain(&points))).clone())
    }

    /// What is written to a cell: a block's name, or `{Block, Fluid}`.
    pub(super) fn material(&mut self, json: &Json<'_>) -> Checked<Material> {
        if !json.is_object() {
            return self.named_material(json, json.text()?);
        }
        let block = json.get("Block")?.map_or(Ok(Block::EMPTY), |name| self.block(&name, name.text()?))?;
        let fluid = json.get("Fluid")?.map_or(Ok(Fluid::EMPTY), |name| self.fluid(&name, name.text()?))?;
        self.palette.material(block, 0, fluid, self.content)
    }

    /// A block's name, or `fluid#` and a fluid's. `json` is where it is written.
    pub(super) fn named_material(&mut self, json: &Json<'_>, name: &str) -> Checked<Material> {
        let (block, fluid) = match name.strip_prefix("fluid#") {
            Some(fluid) => (Block::EMPTY, self.fluid(json, fluid)?),
            None => (self.block(json, name)?, Fluid::EMPTY),
        };
        self.palette.material(block, 0, fluid, self.content)
    }

    /// A name, which may have suffixes such as `|Yaw=90`.
    fn block(&self, json: &Json<'_>, text: &str) -> Checked<Block> {
        let (name, suffixes) = text.split_once('|').unwrap_or((text, ""));
        let id = self.block_id(name).ok_or_else(|| self.unknown_name(json, "block", name))?;
        let mut turns = [0; 3];
        for suffix in suffixes.split('|').filter(|suffix| !suffix.is_empty()) {
            let (key, degrees) = suffix.split_once('=').unwrap_or_default();
            let axis = ["Yaw", "Pitch", "Roll"].iter().position(|&axis| axis == key);
            let (Some(axis), Ok(degrees)) = (axis, degrees.parse::<i32>()) else {
                return Err(json.unsupported(&format!("a block that has the suffix `{suffix}`")));
            };
            turns[axis] = (degrees / 90).rem_euclid(4) as u8;
        }
        Ok(Block { rotation: Rotation::new(turns[0], turns[1], turns[2]), ..Block::new(id) })
    }

    fn fluid(&self, json: &Json<'_>, name: &str) -> Checked<Fluid> {
        let id = self.fluid_id(name).ok_or_else(|| self.unknown_name(json, "fluid", name))?;
        Ok(Fluid::new(id, self.content.fluid(id).max_level))
    }

    fn block_id(&self, name: &str) -> Option<BlockId> {
        self.content.block_id(name).filter(|&id| !self.content.block(id).is_placeholder)
    }

    fn fluid_id(&self, name: &str) -> Option<FluidId> {
        self.content.fluid_id(name).filter(|&id| !self.content.fluid(id).is_placeholder)
    }

    pub(super) fn environment(&mut self, json: &Json<'_>) -> Checked<Environment> {
        let name = json.text()?;
        match self.content.environment_id(name) {
            Some(id) if !self.content.environment(id).is_placeholder => self.palette.environment(id),
            _ => Err(self.unknown_name(json, "environment", name)),
        }
    }

    pub(super) fn optional_environment(&mut self, json: &Json<'_>) -> Checked<Option<Environment>> {
        json.get("Environment")?.map(|name| self.environment(&name)).transpose()
    }

    fn unknown_name(&self, json: &Json<'_>, kind: &str, name: &str) -> Box<Diagnostic> {
        let message = format!("no pack defines the {kind} `{name}`");
        let finding = json.error_with_help("missing-reference", message, self.content.packs().missing_asset_help());
        finding.about_absent(kind, name).into()
    }

    /// What a cell is compared with: a block's name, or `{Block, Fluid}`. A name that no pack defines matches nothing.
    fn pair(&mut self, json: &Json<'_>) -> Checked<Option<Pair>> {
        let names =
            if json.is_object() { [json.get("Block")?, json.get("Fluid")?] } else { [Some(json.clone()), None] };
        let [block, fluid] = names.each_ref().map(|name| name.as_ref().map_or(Ok("Empty"), Json::text));
        let (block, fluid) = (block?.trim_start_matches('!').split('|').next().unwrap_or_default(), fluid?);
        let pair = self.block_id(block).zip(self.fluid_id(fluid));
        if pair.is_none() {
            let name = if self.block_id(block).is_none() { block } else { fluid };
            self.warn_once(json.span(), "unmatched-name", format!("no pack defines `{name}`, so it matches no cell"));
        }
        Ok(pair)
    }

    fn pairs(&mut self, json: &Json<'_>) -> Checked<Vec<Pair>> {
        json.items()?.iter().filter_map(|item| self.pair(item).transpose()).collect()
    }

    pub(super) fn parents(&mut self, json: &Json<'_>) -> Checked<Parents> {
        Ok(Parents(json.get("Parent")?.map(|list| self.pairs(&list)).transpose()?))
    }

    pub(super) fn block_mask(&mut self, owner: &Json<'_>, key: &'static str) -> Checked<Option<Arc<BlockMask>>> {
        let Some(json) = owner.get(key)? else { return Ok(None) };
        // Thousands of cave nodes refer to the same few masks.
        if let Some(mask) = self.block_masks.get(&json.identity()) {
            return Ok(Some(mask.clone()));
        }
        self.check_keys(&json, "block mask", "Default Specific")?;
        let default = json.get("Default")?.map(|rules| self.replace_rules(&rules)).transpose()?;
        let mut mask = BlockMask { default, ..BlockMask::default() };
        for entry in json.entries("Specific")? {
            let index = mask.rules.len();
            mask.specific.extend(self.pairs(&entry.require("Block")?)?.into_iter().map(|pair| (pair, index)));
            mask.rules.push(self.replace_rules(&entry.require("Rule")?)?);
        }
        Ok(Some(self.block_masks.entry(json.identity()).or_insert(Arc::new(mask)).clone()))
    }

    /// The first rule that matches decides, but `*` is tried last wherever it stands.
    fn replace_rules(&mut self, json: &Json<'_>) -> Checked<ReplaceRules> {
        let (mut rules, mut otherwise) = (ReplaceRules::default(), None);
        for rule in json.items()? {
            let allows = if rule.is_object() { rule.flag_or("Replace", true)? } else { !rule.text()?.starts_with('!') };
            if !rule.is_object() && matches!(rule.text()?, "*" | "!*") {
                otherwise.get_or_insert(allows);
            } else if let Some(pair) = self.pair(&rule)? {
                rules.listed.entry(pair).or_insert(allows);
            }
        }
        Ok(ReplaceRules { otherwise: otherwise.unwrap_or(false), ..rules })
    }
}
