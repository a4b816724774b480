//! Moves the packs' entries to the indexes of a recording. Entries of the two are matched by name.

use std::sync::Arc;

use hylith_packs::Diagnostics;
use hylith_voxel::BlockId;
use rustc_hash::FxHashSet;

use crate::block::remap_states;
use crate::interaction::{RecordedInteractions, pair};
use crate::registry::Registry;
use crate::{
    BlockType, EffectType, Environment, FluidType, Hitbox, HitboxId, Interactions, ItemType, Recipe, Roots, StatType,
    Weather, WeatherId,
};

/// The registries whose indexes or names clients are told.
pub(crate) struct ClientRegistries {
    pub(crate) hitboxes: Registry<Hitbox>,
    pub(crate) blocks: Registry<BlockType>,
    pub(crate) fluids: Registry<FluidType>,
    pub(crate) environments: Registry<Environment>,
    pub(crate) weathers: Registry<Weather>,
    pub(crate) stats: Registry<StatType>,
    pub(crate) effects: Registry<EffectType>,
    pub(crate) items: Registry<ItemType>,
    pub(crate) recipes: Registry<Recipe>,
    pub(crate) interactions: Interactions,
    pub(crate) block_groups: Registry<(crate::rules::Id, Vec<String>)>,
}

/// The entry that a recording has at each index, if any. Entries refer to each other by these indexes.
pub(crate) struct Numbering {
    pub(crate) hitboxes: Vec<Option<Hitbox>>,
    pub(crate) blocks: Vec<Option<BlockType>>,
    pub(crate) fluids: Vec<Option<FluidType>>,
    pub(crate) environments: Vec<Option<Environment>>,
    pub(crate) weathers: Vec<Option<Weather>>,
    pub(crate) stats: Vec<Option<StatType>>,
    pub(crate) effects: Vec<Option<EffectType>>,
    pub(crate) items: Vec<Option<ItemType>>,
    pub(crate) interactions: RecordedInteractions,
}

/// The entries that the packs define and the recording lacks. A placeholder for one of these names gets its properties.
#[derive(Default)]
pub(crate) struct Unnumbered {
    pub(crate) blocks: Vec<BlockType>,
    pub(crate) fluids: Vec<FluidType>,
    pub(crate) environments: Vec<Environment>,
}

impl ClientRegistries {
    /// Gives the registries exactly the indexes of `recorded`. Where both have a name, the recorded entry supplies what
    /// clients see, and the pack's entry supplies the rest.
    pub(crate) fn renumber(mut self, mut recorded: Numbering, diagnostics: &mut Diagnostics) -> (Self, Unnumbered) {
        let same_roots = self.same_roots(&recorded);
        let to_recorded = self.blocks.indexes_in(&recorded.blocks);
        let hitbox_ids = self.name_hitboxes(&mut recorded, &to_recorded);
        let (interactions, root_map) = pair(self.interactions, recorded.interactions, &same_roots, diagnostics);
        for fluid in self.fluids.entries_mut() {
            root_map.apply(&mut fluid.interactions);
        }
        for stat in self.stats.entries_mut() {
            root_map.apply(&mut stat.at_min.interactions);
            root_map.apply(&mut stat.at_max.interactions);
        }
        remap_states(self.blocks.entries_mut(), |id| to_recorded[id.0 as usize].map(BlockId));
        for block in self.blocks.entries_mut() {
            root_map.apply(&mut block.interactions);
            block.hitbox = hitbox_ids[block.hitbox.0 as usize];
        }
        let full = self.hitboxes.entries()[0].clone();
        let hitboxes = Registry::with_gaps(recorded.hitboxes, |_| full.clone());

        let (fixed, count) = (self.blocks.entries()[..2].to_vec(), recorded.blocks.len() as u32);
        remap_states(recorded.blocks.iter_mut().flatten(), |id| (id.0 < count).then_some(id));
        let (blocks, mut other_blocks) =
            self.blocks.renumber(recorded.blocks, |index| fixed[index.min(1)].clone(), block);
        for block in &mut other_blocks {
            block.bounds = hitboxes.get(block.hitbox.0).unwrap_or(&full).bounds;
        }
        // `Unknown` is what an index out of range stands for.
        recorded.fluids.resize(recorded.fluids.len().max(2), None);
        recorded.stats.resize(recorded.stats.len().max(1), None);
        let fixed = self.fluids.entries()[..2].to_vec();
        let (fluids, other_fluids) = self.fluids.renumber(recorded.fluids, |index| fixed[index.min(1)].clone(), fluid);

        let weather_ids = self.weathers.indexes_in(&recorded.weathers);
        for environment in self.environments.entries_mut() {
            environment.renumber_weathers(|weather| weather_ids[weather.0 as usize].map(WeatherId));
        }
        let (environments, other_environments) =
            self.environments.renumber(recorded.environments, |_| Environment::plain("Unknown", 0.0), environment);
        let unknown = self.weathers.entries()[0].clone();
        let weather = |recorded: Weather, own| Weather { name: recorded.name, ..own };
        let (weathers, _) = self.weathers.renumber(recorded.weathers, |_| unknown.clone(), weather);
        let unknown = self.stats.entries()[0].clone();
        let (stats, _) = self.stats.renumber(recorded.stats, |_| unknown.clone(), stat);
        let (effects, _) = self.effects.renumber(recorded.effects, |_| EffectType::plain("Unknown"), effect);
        let (items, _) = self.items.renumber(recorded.items, |_| ItemType::plain("Unknown", 1, None), item);
        let complete = self.recipes.into_entries().into_iter().filter(|recipe| recipe.is_complete(&items));
        let recipes = Registry::new([], complete);
        (
            Self {
                hitboxes,
                blocks,
                fluids,
                environments,
                weathers,
                stats,
                effects,
                items,
                recipes,
                interactions,
                block_groups: self.block_groups,
            },
            Unnumbered { blocks: other_blocks, fluids: other_fluids, environments: other_environments },
        )
    }

    /// The pairs of a recorded root and one of the packs' that an item or a block of the same name has in the same place.
    fn same_roots(&self, recorded: &Numbering) -> Vec<(i32, i32)> {
        let mut pairs = Vec::new();
        let mut add = |recorded: &Roots, own: &Roots| {
            pairs.extend(recorded.all().iter().filter_map(|&(kind, root)| Some((root, own.get(kind)?))));
        };
        let items = recorded.items.iter().flatten().filter_map(|item| Some((item, self.items.by_name(&item.name)?)));
        for (item, own) in items.clone() {
            add(&item.interactions, &own.interactions);
        }
        for block in recorded.blocks.iter().flatten() {
            if let Some(own) = self.blocks.by_name(&block.name) {
                add(&block.interactions, &own.interactions);
            }
        }
        for (item, own) in items {
            pairs.extend(item.interaction_vars.iter().filter_map(|(name, root)| Some((*root, own.variable(name)?))));
        }
        pairs
    }

    /// Recorded hitboxes have no names. This names each after the pack's hitbox that the same block uses, and returns
    /// the recorded index for each of the packs' hitboxes.
    fn name_hitboxes(&self, recorded: &mut Numbering, to_recorded: &[Option<u32>]) -> Vec<HitboxId> {
        let mut ids = vec![HitboxId::FULL; self.hitboxes.entries().len()];
        for (own, index) in self.blocks.entries().iter().zip(to_recorded) {
            if let Some(id) = index.and_then(|index| Some(recorded.blocks[index as usize].as_ref()?.hitbox))
                && ![id, own.hitbox].contains(&HitboxId::FULL)
                && let Some((Some(shape), named)) =
                    recorded.hitboxes.get_mut(id.0 as usize).zip(self.hitboxes.get(own.hitbox.0))
            {
                shape.name.clone_from(&named.name);
                ids[own.hitbox.0 as usize] = id;
            }
        }
        ids
    }
}

/// The union of two lists of states. If one list already has them all, it is reused, so that it stays shared.
fn join_states(recorded: Arc<[(String, BlockId)]>, own: &Arc<[(String, BlockId)]>) -> Arc<[(String, BlockId)]> {
    if recorded.is_empty() {
        return own.clone();
    }
    let known: FxHashSet<&str> = recorded.iter().map(|(state, _)| state.as_str()).collect();
    let added: Vec<_> = own.iter().filter(|(state, _)| !known.contains(state.as_str())).cloned().collect();
    if added.is_empty() { recorded } else { recorded.iter().cloned().chain(added).collect() }
}

/// Merges a recorded entry with the pack's entry of the same name.
fn block(recorded: BlockType, own: BlockType) -> BlockType {
    BlockType {
        name: recorded.name,
        material: recorded.material,
        opacity: recorded.opacity,
        draw_type: recorded.draw_type,
        light: recorded.light,
        hitbox: recorded.hitbox,
        bounds: recorded.bounds,
        variant_rotation: recorded.variant_rotation,
        color: recorded.color.or(own.color),
        is_tinted: recorded.is_tinted,
        interactions: recorded.interactions,
        states: join_states(recorded.states, &own.states),
        ..own
    }
}

/// Merges a recorded entry with the pack's entry of the same name.
fn fluid(recorded: FluidType, own: FluidType) -> FluidType {
    let FluidType { name, max_level, opacity, light, .. } = recorded;
    FluidType { name, max_level, opacity, light, color: recorded.color.or(own.color), ..own }
}

/// Merges a recorded entry with the pack's entry of the same name.
fn environment(recorded: Environment, mut own: Environment) -> Environment {
    (own.name, own.water_tint) = (recorded.name, recorded.water_tint);
    own
}

/// Merges a recorded entry with the pack's entry of the same name.
fn stat(recorded: StatType, own: StatType) -> StatType {
    let StatType { name, initial_value, min, max, resets_to_max, .. } = recorded;
    StatType { name, initial_value, min, max, resets_to_max, ..own }
}

/// Merges a recorded entry with the pack's entry of the same name.
fn effect(recorded: EffectType, own: EffectType) -> EffectType {
    let EffectType { name, duration, infinite, debuff, icon, overlap, .. } = recorded;
    EffectType { name, duration, infinite, debuff, icon, overlap, ..own }
}

/// Merges a recorded entry with the pack's entry of the same name.
fn item(recorded: ItemType, own: ItemType) -> ItemType {
    let ItemType { name, max_stack, block, max_durability, interactions, interaction_vars, .. } = recorded;
    ItemType { name, max_stack, block, max_durability, interactions, interaction_vars, ..own }
}
