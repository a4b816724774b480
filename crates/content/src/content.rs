//! The snapshot that everything else reads.

mod open;
mod reload;

use std::borrow::Cow;
use std::sync::Arc;

use hylith_packs::{Diagnostic, LeftOut, OpenError, Packs, Table, Version};
use hylith_protocol::{EncodeError, Frames, packets};
use hylith_voxel::{BlockId, EnvironmentId, FluidId};

use crate::BlockSet;
use crate::migration::Migrations;
use crate::placeholder::SavedRegistries;
use crate::reading::Reference;
use crate::registry::Registry;
use crate::rules::Rules;
use crate::{
    BlockType, DamageCause, DropList, EffectType, Environment, FluidType, GameplayConfig, GrowthModifier, Hitbox,
    HitboxId, Interactions, InternError, ItemType, Loot, ModelAsset, PlaceholderMark, Recipe, Recording,
    RecordingError, Setup, SpawnerEntry, StatId, StatType, ToolSpec, Weather, WeatherId,
};

/// The game version that packs' `ServerVersion` is checked against.
pub const GAME_VERSION: Version = Version::new(0, 7, 7);

/// The registries and the encoded setup. It never changes, except that placeholders are added: a
/// [reload](Self::reload) makes another.
///
/// Lookups by name ignore letter case. Lookups by index take no lock, and give `Unknown` for an index out of range,
/// or in a gap of a recording's.
#[derive(Clone)]
pub struct Content {
    packs: Packs,
    diagnostics: Vec<Diagnostic>,
    parts: Arc<Registries>,
}

/// Everything that is built from the packs. A reload shares it if none of its source files has changed.
struct Registries {
    left_out: Vec<LeftOut>,
    stored: SavedRegistries,
    block_sets: Table<BlockSet>,
    block_set_references: Vec<Reference>,
    block_groups: Registry<(crate::rules::Id, Vec<String>)>,
    hitboxes: Registry<Hitbox>,
    weathers: Registry<Weather>,
    stats: Registry<StatType>,
    effects: Registry<EffectType>,
    items: Registry<ItemType>,
    recipes: Registry<Recipe>,
    interactions: Interactions,
    rules: Rules,
    models: Registry<ModelAsset>,
    gameplay: Registry<GameplayConfig>,
    default_gameplay: GameplayConfig,
    player_model: packets::Model,
    movement: packets::MovementSettings,
    migrations: Migrations,
    setup: Setup,
}

/// The reason why there is no [`Content`]. A broken asset is only a [`Diagnostic`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ContentError {
    /// The packs cannot be opened or ordered.
    #[error(transparent)]
    Packs(#[from] OpenError),
    /// An asset that the starter pack provides is absent, so the packs were opened without it.
    #[error("no pack has {0}; put `starter_pack()` below the other packs")]
    Missing(&'static str),
    /// The packs hold more than the protocol can carry.
    #[error("the packs do not fit into the setup packets: {0}")]
    Encode(#[from] EncodeError),
    /// The recording is missing, stale or damaged.
    #[error(transparent)]
    Recording(#[from] RecordingError),
    /// A reload has more new names than there are indexes left.
    #[error("{0}")]
    Names(#[from] InternError),
    /// An edit cannot be written into the setup. The text says why.
    #[error("the setup cannot be updated: {0}")]
    Update(String),
}

impl Content {
    /// The recording that the setup and the indexes come from, if any.
    pub fn recording(&self) -> Option<&Recording> {
        self.parts.setup.recording()
    }

    /// The packs that the content came from, from which plugins load asset types of their own.
    pub fn packs(&self) -> &Packs {
        &self.packs
    }

    /// What was found while the packs were opened and read.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The files that gave no asset, each with the reason.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.parts.left_out
    }

    /// The packets and files of a client's setup.
    pub fn setup(&self) -> &Setup {
        &self.parts.setup
    }

    /// The block type with an index.
    #[inline]
    pub fn block(&self, id: BlockId) -> &BlockType {
        self.parts.stored.blocks.get(id.0)
    }

    /// The index of a defined block or an existing placeholder.
    pub fn block_id(&self, name: &str) -> Option<BlockId> {
        self.parts.stored.blocks.index(name).map(BlockId)
    }

    /// The names of all blocks in the order of their indexes, placeholders included.
    pub fn block_names(&self) -> impl Iterator<Item = &str> {
        self.parts.stored.blocks.names()
    }

    /// The index for a block's stored name, which [`block`](Self::block) gives back in the same spelling.
    ///
    /// A name that no pack defines gets a placeholder: a solid cube, or air if it starts with `Plant_` or `*Plant_`.
    /// One that differs only in case from a defined name gets a placeholder that acts as that block. Clients must be
    /// sent [`announce_placeholders`](Self::announce_placeholders) before a chunk that holds the index.
    ///
    /// # Errors
    ///
    /// See [`InternError`].
    pub fn intern_block(&self, name: &str) -> Result<BlockId, InternError> {
        self.parts.stored.intern(&self.parts.stored.blocks, name).map(BlockId)
    }

    /// The block that is the state `name` of a block, or of the block that it is a state of. `default` is that block
    /// itself.
    pub fn block_state(&self, id: BlockId, name: &str) -> Option<BlockId> {
        let block = self.block(id);
        if name != "default" {
            return block.states.iter().find(|(state, _)| state == name).map(|&(_, id)| id);
        }
        match block.name.split_once("_State_Definitions_") {
            Some((base, _)) => self.block_id(base.trim_start_matches('*')),
            None => Some(id),
        }
    }

    /// The blocks that the asset in `Item/Block/Spawners` with an id chooses from.
    pub fn block_spawner(&self, id: &str) -> Option<&[SpawnerEntry]> {
        self.parts.rules.block_spawners.by_name(id).map(|(_, entries)| &entries[..])
    }

    /// The ids in the first of the `Item/Groups` that has a block.
    pub fn block_group_of(&self, block: &str) -> Option<&[String]> {
        let mut groups = self.parts.block_groups.entries().iter().map(|(_, blocks)| &blocks[..]);
        groups.find(|blocks| blocks.iter().any(|other| other == block))
    }

    /// The asset in `Farming/Modifiers` with an id.
    pub fn growth_modifier(&self, id: &str) -> Option<&GrowthModifier> {
        self.parts.rules.growth_modifiers.by_name(id).map(|(_, modifier)| modifier)
    }

    /// The block sets, by id.
    pub fn block_sets(&self) -> &Table<BlockSet> {
        &self.parts.block_sets
    }

    /// What the block sets refer to, if the packs were opened to be [examined](hylith_packs::PackOptions::examine).
    pub fn block_set_references(&self) -> &[Reference] {
        &self.parts.block_set_references
    }

    /// The fluid type with an index.
    #[inline]
    pub fn fluid(&self, id: FluidId) -> &FluidType {
        self.parts.stored.fluids.get(id.0)
    }

    /// The index of a defined fluid or an existing placeholder.
    pub fn fluid_id(&self, name: &str) -> Option<FluidId> {
        self.parts.stored.fluids.index(name).map(FluidId)
    }

    /// The names of all fluids in the order of their indexes, placeholders included.
    pub fn fluid_names(&self) -> impl Iterator<Item = &str> {
        self.parts.stored.fluids.names()
    }

    /// The index for a fluid's stored name, as in [`intern_block`](Self::intern_block). A placeholder is harmless.
    ///
    /// # Errors
    ///
    /// See [`InternError`].
    pub fn intern_fluid(&self, name: &str) -> Result<FluidId, InternError> {
        self.parts.stored.intern(&self.parts.stored.fluids, name).map(FluidId)
    }

    /// The environment with an index.
    #[inline]
    pub fn environment(&self, id: EnvironmentId) -> &Environment {
        self.parts.stored.environments.get(id.0)
    }

    /// The index of a defined environment or an existing placeholder.
    pub fn environment_id(&self, name: &str) -> Option<EnvironmentId> {
        self.parts.stored.environments.index(name).map(EnvironmentId)
    }

    /// The names of all environments in the order of their indexes, placeholders included.
    pub fn environment_names(&self) -> impl Iterator<Item = &str> {
        self.parts.stored.environments.names()
    }

    /// The index for an environment's stored name, as in [`intern_block`](Self::intern_block). A placeholder has the
    /// spawn density 0.175.
    ///
    /// # Errors
    ///
    /// See [`InternError`].
    pub fn intern_environment(&self, name: &str) -> Result<EnvironmentId, InternError> {
        self.parts.stored.intern(&self.parts.stored.environments, name).map(EnvironmentId)
    }

    /// A mark that covers every placeholder that exists so far. It costs one atomic load.
    #[inline]
    pub fn placeholder_mark(&self) -> PlaceholderMark {
        self.parts.stored.mark()
    }

    /// The `AddOrUpdate` packets for the placeholders after `since`, and the mark to pass next time.
    /// The frames are empty if there is nothing new.
    pub fn announce_placeholders(&self, since: PlaceholderMark) -> (Frames, PlaceholderMark) {
        self.parts.stored.announce(since)
    }

    /// The hitbox with an index, or `Full`.
    pub fn hitbox(&self, id: HitboxId) -> &Hitbox {
        self.parts.hitboxes.get(id.0).unwrap_or(&self.parts.hitboxes.entries()[0])
    }

    /// The index of a hitbox.
    pub fn hitbox_id(&self, name: &str) -> Option<HitboxId> {
        self.parts.hitboxes.index(name).map(HitboxId)
    }

    /// The weather with an index.
    pub fn weather(&self, id: WeatherId) -> &Weather {
        self.parts.weathers.get(id.0).unwrap_or(&self.parts.weathers.entries()[0])
    }

    /// The index of a weather.
    pub fn weather_id(&self, name: &str) -> Option<WeatherId> {
        self.parts.weathers.index(name).map(WeatherId)
    }

    /// The names of all weathers in the order of their indexes.
    pub fn weather_names(&self) -> impl Iterator<Item = &str> {
        self.parts.weathers.names()
    }

    /// The stat type with an index.
    pub fn stat(&self, id: StatId) -> &StatType {
        self.parts.stats.get(id.0).unwrap_or(&self.parts.stats.entries()[0])
    }

    /// The index of a stat type.
    pub fn stat_id(&self, name: &str) -> Option<StatId> {
        self.parts.stats.index(name).map(StatId)
    }

    /// Every stat type that clients know, which leaves out `Unknown`.
    pub fn stats(&self) -> impl Iterator<Item = (StatId, &StatType)> {
        self.parts.stats.listed().filter(|&(index, _)| index != 0).map(|(index, stat)| (StatId(index), stat))
    }

    /// The index that clients know an entity effect by, and its type.
    pub fn effect(&self, name: &str) -> Option<(i32, &EffectType)> {
        let index = self.parts.effects.index(name)?;
        Some((index as i32, self.parts.effects.get(index)?))
    }

    /// The entity effect that clients know by an index.
    pub fn effect_at(&self, index: i32) -> Option<&EffectType> {
        self.parts.effects.get(index.try_into().ok()?)
    }

    /// The asset in `Entity/Damage` with an id.
    pub fn damage_cause(&self, id: &str) -> Option<&DamageCause> {
        self.parts.rules.damage_causes.by_name(id).map(|(_, cause)| cause)
    }

    /// The interactions, their roots, and the projectiles.
    pub fn interactions(&self) -> &Interactions {
        &self.parts.interactions
    }

    /// Every recipe whose items all exist.
    pub fn recipes(&self) -> &[Recipe] {
        self.parts.recipes.entries()
    }

    /// The recipe with an id.
    pub fn recipe(&self, id: &str) -> Option<&Recipe> {
        self.parts.recipes.by_name(id)
    }

    /// The index that clients know a sound event by. Without a recording there is only the silent `EMPTY`.
    pub fn sound_event(&self, name: &str) -> Option<i32> {
        self.parts.setup.sound_event(name)
    }

    /// An item's id in the spelling that clients know it by.
    pub fn item_name(&self, name: &str) -> Option<&str> {
        self.parts.items.by_name(name).map(|item| &*item.name)
    }

    /// The item type with an id.
    pub fn item(&self, name: &str) -> Option<&ItemType> {
        self.parts.items.by_name(name)
    }

    /// The item that is the state `name` of an item, or of the item that it is a state of.
    pub fn item_state(&self, item: &ItemType, name: &str) -> Option<&ItemType> {
        self.item(&crate::item::state_id(item.state_of.as_ref().unwrap_or(&item.name), name))
    }

    /// Every item type.
    pub fn items(&self) -> &[ItemType] {
        self.parts.items.entries()
    }

    /// The ids of all items.
    pub fn item_names(&self) -> impl Iterator<Item = &str> {
        self.parts.items.names()
    }

    /// The ids of all entity effects.
    pub fn effect_names(&self) -> impl Iterator<Item = &str> {
        self.parts.effects.listed().map(|(_, effect)| &*effect.name)
    }

    /// What a bare hand does to blocks of a gather type.
    pub fn unarmed_gathering(&self, gather_type: &str) -> Option<&ToolSpec> {
        self.parts.rules.unarmed.by_name(gather_type).map(|(_, spec)| spec)
    }

    /// Whether a pack has the drop list with an id.
    pub fn has_drop_list(&self, id: &str) -> bool {
        self.parts.rules.drop_lists.index(id).is_some()
    }

    /// Draws from a drop list. `random` gives numbers from 0 up to 1.
    pub fn roll(&self, list: &DropList, random: impl FnMut() -> f64) -> Vec<Loot> {
        self.parts.rules.roll(list, random)
    }

    /// The ids of all drop lists.
    pub fn drop_list_names(&self) -> impl Iterator<Item = &str> {
        self.parts.rules.drop_lists.names()
    }

    /// The lists that a drop list names, directly or through others, and that no pack has.
    pub fn missing_drop_lists(&self, id: &str) -> Vec<String> {
        self.parts.rules.missing_lists(id)
    }

    /// The model with an id.
    pub fn model(&self, name: &str) -> Option<&ModelAsset> {
        self.parts.models.by_name(name)
    }

    /// The ids of all models.
    pub fn model_names(&self) -> impl Iterator<Item = &str> {
        self.parts.models.names()
    }

    /// The whole record of the model `Player`, at scale 1, or the recorded one.
    pub fn player_model(&self) -> &packets::Model {
        &self.parts.player_model
    }

    /// The gameplay config with an id, or else `Default`. The result's `name` tells which it is.
    pub fn gameplay(&self, name: &str) -> &GameplayConfig {
        self.parts.gameplay.by_name(name).unwrap_or(&self.parts.default_gameplay)
    }

    /// The physics of players, with flight disabled.
    pub fn movement_settings(&self) -> packets::MovementSettings {
        self.parts.movement
    }

    /// The number of block migrations that the packs have, which is stored with what is saved, if they have any.
    pub fn migration_count(&self) -> Option<u32> {
        self.parts.migrations.count()
    }

    /// Today's name of a block that was saved when there were `from_count` migrations.
    pub fn migrate_block<'a>(&'a self, name: &'a str, from_count: u32) -> Cow<'a, str> {
        self.parts.migrations.apply(name, from_count)
    }
}

impl std::fmt::Debug for Content {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Content").field("packs", &self.packs).finish_non_exhaustive()
    }
}
