//! Moves the packs' entries to indexes that are given from outside, and joins the two by name.

use std::sync::Arc;

use hylith_voxel::BlockId;
use rustc_hash::FxHashSet;

use crate::block::change_states;
use crate::registry::Registry;
use crate::{BlockType, EffectType, Environment, FluidType, Hitbox, HitboxId, ItemType, StatType, Weather, WeatherId};

/// The registries whose indexes or names clients are told.
pub(crate) struct Tables {
    pub(crate) hitboxes: Registry<Hitbox>,
    pub(crate) blocks: Registry<BlockType>,
    pub(crate) fluids: Registry<FluidType>,
    pub(crate) environments: Registry<Environment>,
    pub(crate) weathers: Registry<Weather>,
    pub(crate) stats: Registry<StatType>,
    pub(crate) effects: Registry<EffectType>,
    pub(crate) items: Registry<ItemType>,
}

/// What clients take each index to mean. An index may mean nothing. Entries refer to each other by these indexes.
pub(crate) struct Numbering {
    pub(crate) hitboxes: Vec<Option<Hitbox>>,
    pub(crate) blocks: Vec<Option<BlockType>>,
    pub(crate) fluids: Vec<Option<FluidType>>,
    pub(crate) environments: Vec<Option<Environment>>,
    pub(crate) weathers: Vec<Option<Weather>>,
    pub(crate) stats: Vec<Option<StatType>>,
    pub(crate) effects: Vec<Option<EffectType>>,
    pub(crate) items: Vec<Option<ItemType>>,
}

/// What the packs define and a numbering lacks. A placeholder for one of these names acts as the packs say.
#[derive(Default)]
pub(crate) struct Unnumbered {
    pub(crate) blocks: Vec<BlockType>,
    pub(crate) fluids: Vec<FluidType>,
    pub(crate) environments: Vec<Environment>,
}

impl Tables {
    /// Gives the registries exactly the indexes of `given`. Where both have a name, the given entry says what clients
    /// see, and the packs say the rest.
    pub(crate) fn renumber(mut self, mut given: Numbering) -> (Self, Unnumbered) {
        let to_given = self.blocks.indexes_in(&given.blocks);
        let hitbox_ids = self.name_hitboxes(&mut given, &to_given);
        change_states(self.blocks.entries_mut(), |id| to_given[id.0 as usize].map(BlockId));
        for block in self.blocks.entries_mut() {
            block.hitbox = hitbox_ids[block.hitbox.0 as usize];
        }
        let full = self.hitboxes.entries()[0].clone();
        let hitboxes = Registry::with_gaps(given.hitboxes, |_| full.clone());

        let (fixed, count) = (self.blocks.entries()[..2].to_vec(), given.blocks.len() as u32);
        change_states(given.blocks.iter_mut().flatten(), |id| (id.0 < count).then_some(id));
        let (blocks, mut other_blocks) = self.blocks.renumber(given.blocks, |index| fixed[index.min(1)].clone(), block);
        for block in &mut other_blocks {
            block.bounds = hitboxes.get(block.hitbox.0).unwrap_or(&full).bounds;
        }
        // `Unknown` is what an index out of range stands for.
        given.fluids.resize(given.fluids.len().max(2), None);
        given.stats.resize(given.stats.len().max(1), None);
        let fixed = self.fluids.entries()[..2].to_vec();
        let (fluids, other_fluids) = self.fluids.renumber(given.fluids, |index| fixed[index.min(1)].clone(), fluid);

        let weather_ids = self.weathers.indexes_in(&given.weathers);
        for environment in self.environments.entries_mut() {
            environment.renumber_weathers(|weather| weather_ids[weather.0 as usize].map(WeatherId));
        }
        let (environments, other_environments) =
            self.environments.renumber(given.environments, |_| Environment::plain("Unknown", 0.0), environment);
        let unknown = self.weathers.entries()[0].clone();
        let weather = |given: Weather, own| Weather { name: given.name, ..own };
        let (weathers, _) = self.weathers.renumber(given.weathers, |_| unknown.clone(), weather);
        let unknown = self.stats.entries()[0].clone();
        let (stats, _) = self.stats.renumber(given.stats, |_| unknown.clone(), stat);
        let (effects, _) = self.effects.renumber(given.effects, |_| EffectType::plain("Unknown"), effect);
        let (items, _) = self.items.renumber(given.items, |_| ItemType::plain("Unknown", 1, None), item);
        (
            Self { hitboxes, blocks, fluids, environments, weathers, stats, effects, items },
            Unnumbered { blocks: other_blocks, fluids: other_fluids, environments: other_environments },
        )
    }

    /// Names the given hitboxes after the packs' own that the same blocks have, and returns where each of those went.
    fn name_hitboxes(&self, given: &mut Numbering, to_given: &[Option<u32>]) -> Vec<HitboxId> {
        let mut ids = vec![HitboxId::FULL; self.hitboxes.entries().len()];
        for (own, index) in self.blocks.entries().iter().zip(to_given) {
            if let Some(id) = index.and_then(|index| Some(given.blocks[index as usize].as_ref()?.hitbox))
                && ![id, own.hitbox].contains(&HitboxId::FULL)
                && let Some((Some(shape), named)) =
                    given.hitboxes.get_mut(id.0 as usize).zip(self.hitboxes.get(own.hitbox.0))
            {
                shape.name.clone_from(&named.name);
                ids[own.hitbox.0 as usize] = id;
            }
        }
        ids
    }
}

/// The states that either list has. Where one has them all, it stays shared among the block's states.
fn join_states(given: Arc<[(String, BlockId)]>, own: &Arc<[(String, BlockId)]>) -> Arc<[(String, BlockId)]> {
    if given.is_empty() {
        return own.clone();
    }
    let known: FxHashSet<&str> = given.iter().map(|(state, _)| state.as_str()).collect();
    let added: Vec<_> = own.iter().filter(|(state, _)| !known.contains(state.as_str())).cloned().collect();
    if added.is_empty() { given } else { given.iter().cloned().chain(added).collect() }
}

fn block(given: BlockType, own: BlockType) -> BlockType {
    BlockType {
        name: given.name,
        material: given.material,
        opacity: given.opacity,
        draw_type: given.draw_type,
        light: given.light,
        hitbox: given.hitbox,
        bounds: given.bounds,
        variant_rotation: given.variant_rotation,
        color: given.color.or(own.color),
        is_tinted: given.is_tinted,
        states: join_states(given.states, &own.states),
        ..own
    }
}

fn fluid(given: FluidType, own: FluidType) -> FluidType {
    let FluidType { name, max_level, opacity, light, .. } = given;
    FluidType { name, max_level, opacity, light, color: given.color.or(own.color), ..own }
}

fn environment(given: Environment, mut own: Environment) -> Environment {
    (own.name, own.water_tint) = (given.name, given.water_tint);
    own
}

fn stat(given: StatType, own: StatType) -> StatType {
    let StatType { name, initial_value, min, max, resets_to_max, .. } = given;
    StatType { name, initial_value, min, max, resets_to_max, ..own }
}

fn effect(given: EffectType, own: EffectType) -> EffectType {
    let EffectType { name, duration, infinite, debuff, icon, overlap, .. } = given;
    EffectType { name, duration, infinite, debuff, icon, overlap, ..own }
}

fn item(given: ItemType, own: ItemType) -> ItemType {
    let ItemType { name, max_stack, block, max_durability, .. } = given;
    ItemType { name, max_stack, block, max_durability, ..own }
}
