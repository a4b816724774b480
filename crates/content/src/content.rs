//! The snapshot that everything else reads.

use std::borrow::Cow;

use hylith_packs::{Diagnostic, LeftOut, OpenError, PackOptions, Packs, Version};
use hylith_protocol::{EncodeError, Frames, packets};
use hylith_voxel::{BlockId, EnvironmentId, FluidId};

use crate::loading::Loading;
use crate::migration::Migrations;
use crate::placeholder::Stored;
use crate::registry::Registry;
use crate::rules::Rules;
use crate::setup::{CommonFiles, Definitions};
use crate::{
    BlockType, EffectType, Environment, FluidType, GameplayConfig, Hitbox, HitboxId, InternError, ModelAsset,
    PlaceholderMark, Setup, StatId, StatType, Weather, WeatherId, block, effect, environment, fluid, gameplay, hitbox,
    model, movement, starter, starter_pack, stat, weather,
};
use crate::{DropList, ItemType, Loot, ToolSpec, item};

/// The game version that packs' `ServerVersion` is held against.
pub const GAME_VERSION: Version = Version::new(0, 7, 7);

/// The registries and the encoded setup. It never changes, except that placeholders are added.
///
/// Lookups by name ignore letter case. Lookups by index take no lock, and give `Unknown` for an index out of range.
pub struct Content {
    packs: Packs,
    diagnostics: Vec<Diagnostic>,
    left_out: Vec<LeftOut>,
    stored: Stored,
    hitboxes: Registry<Hitbox>,
    weathers: Registry<Weather>,
    stats: Registry<StatType>,
    effects: Registry<EffectType>,
    items: Registry<ItemType>,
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
}

impl Content {
    /// Builds the content of the starter pack alone.
    ///
    /// # Errors
    ///
    /// Only a faulty build gives one.
    pub fn starter() -> Result<Self, ContentError> {
        Self::open(&PackOptions::default())
    }

    /// Opens the base game and the mods on top of the starter pack, and builds their content. This blocks on I/O.
    ///
    /// Under a base game, the starter pack's creatures and spawn rules are left out.
    ///
    /// # Errors
    ///
    /// See [`ContentError`]. Everything else is in [`diagnostics`](Self::diagnostics).
    pub fn open(options: &PackOptions) -> Result<Self, ContentError> {
        let mut options = options.clone();
        options.game_version.get_or_insert(GAME_VERSION);
        let starter = if options.assets.is_some() { starter::without_creatures()? } else { starter_pack()? };
        Self::load(&Packs::open(vec![starter], &options)?)
    }

    /// Builds the content of packs whose lowest layer is [`starter_pack`].
    ///
    /// # Errors
    ///
    /// See [`ContentError`].
    pub fn load(packs: &Packs) -> Result<Self, ContentError> {
        let content = Self::examine(packs)?;
        content.model("Player").ok_or(ContentError::Missing("the model `Player`"))?;
        content.gameplay.by_name("Default").ok_or(ContentError::Missing("the gameplay config `Default`"))?;
        Ok(content)
    }

    /// Builds the content of any packs, for tools that judge them without the starter pack. Clients cannot use it.
    ///
    /// # Errors
    ///
    /// The packs hold more than the protocol can carry.
    pub fn examine(packs: &Packs) -> Result<Self, ContentError> {
        let mut loading = Loading { packs, diagnostics: Default::default(), left_out: Vec::new() };
        loading.diagnostics.extend(packs.diagnostics().iter().cloned());
        let files = CommonFiles::load(&mut loading);
        let hitboxes = hitbox::load(&mut loading);
        let (blocks, block_looks) = block::load(&mut loading, &hitboxes, &files).split();
        let (fluids, fluid_looks) = fluid::load(&mut loading, &files).split();
        let (weathers, weather_looks) = weather::load(&mut loading, &files).split();
        let environments = environment::load(&mut loading, &weathers);
        let stats = stat::load(&mut loading);
        let (effects, effect_packets) = effect::load(&mut loading, &files).split();
        let (items, item_packets) = item::load(&mut loading, &blocks, &files).split();
        let definitions = Definitions {
            blocks: blocks.entries().iter().zip(block_looks).collect(),
            fluids: fluids.entries().iter().zip(fluid_looks).collect(),
            weathers: weathers.entries().iter().zip(weather_looks).collect(),
            hitboxes: hitboxes.entries(),
            environments: environments.entries(),
            stats: stats.entries(),
            effects: effect_packets,
            items: item_packets,
        };
        let setup = Setup::new(&mut loading, files, definitions)?;
        let models = model::load(&mut loading);
        let player = models.by_name("Player").map(|player| player.record(1.0, &player.pick_attachments(|| 0.0)));
        let gameplay = gameplay::load(&mut loading);
        Ok(Self {
            packs: packs.clone(),
            stored: Stored::new(blocks, fluids, environments),
            player_model: player.unwrap_or_default(),
            default_gameplay: gameplay.by_name("Default").cloned().unwrap_or_else(GameplayConfig::standard),
            movement: movement::load(&mut loading),
            migrations: Migrations::load(&mut loading),
            rules: Rules::load(&mut loading),
            diagnostics: loading.diagnostics.into_iter().collect(),
            left_out: loading.left_out,
            hitboxes,
            weathers,
            stats,
            effects,
            items,
            models,
            gameplay,
            setup,
        })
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
        &self.left_out
    }

    /// The packets and files of a client's setup.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// The block type with an index.
    #[inline]
    pub fn block(&self, id: BlockId) -> &BlockType {
        self.stored.blocks.get(id.0)
    }

    /// The index of a defined block or an existing placeholder.
    pub fn block_id(&self, name: &str) -> Option<BlockId> {
        self.stored.blocks.index(name).map(BlockId)
    }

    /// The names of all blocks in the order of their indexes, placeholders included.
    pub fn block_names(&self) -> impl Iterator<Item = &str> {
        self.stored.blocks.names()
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
        self.stored.intern(&self.stored.blocks, name).map(BlockId)
    }

    /// The fluid type with an index.
    #[inline]
    pub fn fluid(&self, id: FluidId) -> &FluidType {
        self.stored.fluids.get(id.0)
    }

    /// The index of a defined fluid or an existing placeholder.
    pub fn fluid_id(&self, name: &str) -> Option<FluidId> {
        self.stored.fluids.index(name).map(FluidId)
    }

    /// The names of all fluids in the order of their indexes, placeholders included.
    pub fn fluid_names(&self) -> impl Iterator<Item = &str> {
        self.stored.fluids.names()
    }

    /// The index for a fluid's stored name, as in [`intern_block`](Self::intern_block). A placeholder is harmless.
    ///
    /// # Errors
    ///
    /// See [`InternError`].
    pub fn intern_fluid(&self, name: &str) -> Result<FluidId, InternError> {
        self.stored.intern(&self.stored.fluids, name).map(FluidId)
    }

    /// The environment with an index.
    #[inline]
    pub fn environment(&self, id: EnvironmentId) -> &Environment {
        self.stored.environments.get(id.0)
    }

    /// The index of a defined environment or an existing placeholder.
    pub fn environment_id(&self, name: &str) -> Option<EnvironmentId> {
        self.stored.environments.index(name).map(EnvironmentId)
    }

    /// The names of all environments in the order of their indexes, placeholders included.
    pub fn environment_names(&self) -> impl Iterator<Item = &str> {
        self.stored.environments.names()
    }

    /// The index for an environment's stored name, as in [`intern_block`](Self::intern_block). A placeholder has the
    /// spawn density 0.175.
    ///
    /// # Errors
    ///
    /// See [`InternError`].
    pub fn intern_environment(&self, name: &str) -> Result<EnvironmentId, InternError> {
        self.stored.intern(&self.stored.environments, name).map(EnvironmentId)
    }

    /// The point after every placeholder that any call has returned so far. It costs one atomic load.
    #[inline]
    pub fn placeholder_mark(&self) -> PlaceholderMark {
        self.stored.mark()
    }

    /// The `AddOrUpdate` packets for the placeholders after `since`, and the mark to pass next time.
    /// The frames are empty if there is nothing new.
    pub fn announce_placeholders(&self, since: PlaceholderMark) -> (Frames, PlaceholderMark) {
        self.stored.announce(since)
    }

    /// The hitbox with an index, or `Full`.
    pub fn hitbox(&self, id: HitboxId) -> &Hitbox {
        self.hitboxes.get(id.0).unwrap_or(&self.hitboxes.entries()[0])
    }

    /// The index of a hitbox.
    pub fn hitbox_id(&self, name: &str) -> Option<HitboxId> {
        self.hitboxes.index(name).map(HitboxId)
    }

    /// The weather with an index.
    pub fn weather(&self, id: WeatherId) -> &Weather {
        self.weathers.get(id.0).unwrap_or(&self.weathers.entries()[0])
    }

    /// The index of a weather.
    pub fn weather_id(&self, name: &str) -> Option<WeatherId> {
        self.weathers.index(name).map(WeatherId)
    }

    /// The names of all weathers in the order of their indexes.
    pub fn weather_names(&self) -> impl Iterator<Item = &str> {
        self.weathers.names()
    }

    /// The stat type with an index.
    pub fn stat(&self, id: StatId) -> &StatType {
        self.stats.get(id.0).unwrap_or(&self.stats.entries()[0])
    }

    /// The index of a stat type.
    pub fn stat_id(&self, name: &str) -> Option<StatId> {
        self.stats.index(name).map(StatId)
    }

    /// Every stat type that packs define, which leaves out `Unknown`.
    pub fn stats(&self) -> impl Iterator<Item = (StatId, &StatType)> {
        (0..).map(StatId).zip(self.stats.entries()).skip(1)
    }

    /// The index that clients know an entity effect by, and its type.
    pub fn effect(&self, name: &str) -> Option<(i32, &EffectType)> {
        let index = self.effects.index(name)?;
        Some((index as i32, self.effects.get(index)?))
    }

    /// An item's id in the spelling that clients know it by.
    pub fn item_name(&self, name: &str) -> Option<&str> {
        self.items.by_name(name).map(|item| &*item.name)
    }

    /// The item type with an id.
    pub fn item(&self, name: &str) -> Option<&ItemType> {
        self.items.by_name(name)
    }

    /// The ids of all items.
    pub fn item_names(&self) -> impl Iterator<Item = &str> {
        self.items.names()
    }

    /// The ids of all entity effects.
    pub fn effect_names(&self) -> impl Iterator<Item = &str> {
        self.effects.names()
    }

    /// What a bare hand does to blocks of a gather type.
    pub fn unarmed_gathering(&self, gather_type: &str) -> Option<&ToolSpec> {
        self.rules.unarmed.by_name(gather_type).map(|(_, spec)| spec)
    }

    /// Draws from a drop list. `random` gives numbers from 0 up to 1.
    pub fn roll(&self, list: &DropList, random: impl FnMut() -> f64) -> Vec<Loot> {
        self.rules.roll(list, random)
    }

    /// The model with an id.
    pub fn model(&self, name: &str) -> Option<&ModelAsset> {
        self.models.by_name(name)
    }

    /// The ids of all models.
    pub fn model_names(&self) -> impl Iterator<Item = &str> {
        self.models.names()
    }

    /// The whole record of the model `Player`, at scale 1.
    pub fn player_model(&self) -> &packets::Model {
        &self.player_model
    }

    /// The gameplay config with an id, or else `Default`. The result's `name` tells which it is.
    pub fn gameplay(&self, name: &str) -> &GameplayConfig {
        self.gameplay.by_name(name).unwrap_or(&self.default_gameplay)
    }

    /// The physics of players, with flight disabled.
    pub fn movement_settings(&self) -> packets::MovementSettings {
        self.movement
    }

    /// The number of block migrations that the packs have, which is stored with what is saved, if they have any.
    pub fn migration_count(&self) -> Option<u32> {
        self.migrations.count()
    }

    /// Today's name of a block that was saved when there were `from_count` migrations.
    pub fn migrate_block<'a>(&'a self, name: &'a str, from_count: u32) -> Cow<'a, str> {
        self.migrations.apply(name, from_count)
    }
}

impl std::fmt::Debug for Content {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Content").field("packs", &self.packs).finish_non_exhaustive()
    }
}
