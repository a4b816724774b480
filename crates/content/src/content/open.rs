//! Builds the snapshot from packs, alone or joined with a recording.

use std::path::Path;
use std::sync::Arc;
use std::thread;

use hylith_packs::{PackOptions, Packs};
use hylith_protocol::{Frames, packets};
use hylith_voxel::BlockId;

use super::{Content, ContentError, Registries};
use crate::loader::Loader;
use crate::migration::Migrations;
use crate::numbering::{ClientRegistries, Unnumbered};
use crate::placeholder::{PlaceholderAppearance, SavedRegistries};
use crate::recording::LoadedRecording;
use crate::registry::Registry;
use crate::rules::Rules;
use crate::setup::{Appearances, CommonFiles, TagNumbers};
use crate::stable_indexes::{keep_indexes, keep_indexes_plain, keep_indexes_with_placeholders};
use crate::{
    BlockType, Environment, FluidType, GameplayConfig, RecordingError, Setup, block, block_appearance, effect,
    environment, fluid, gameplay, hitbox, interaction, item, model, movement, recipe, starter, stat, weather,
};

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
        Self::load(&starter::open_packs(options, options.assets.is_none())?)
    }

    /// As [`open`](Self::open), but the setup and all indexes are those of the recording in `dir`.
    ///
    /// The starter pack's creatures are left out, and so is whatever else the recording has no index for. A block,
    /// fluid or environment among that can still be interned, and its placeholder acts as the packs say.
    ///
    /// # Errors
    ///
    /// See [`ContentError`]. A recording that is missing, stale or damaged gives [`ContentError::Recording`].
    pub fn open_recorded(options: &PackOptions, dir: &Path) -> Result<Self, ContentError> {
        let to_error = |fault| RecordingError::new(dir, options, fault);
        thread::scope(|scope| {
            let reader = thread::Builder::new().spawn_scoped(scope, || LoadedRecording::read(dir));
            let packs = starter::open_packs(options, false)?;
            let mut loader = Loader { wants_appearances: false, ..Loader::new(&packs) };
            let in_packs = CommonFiles::load(&mut loader);
            let (tables, _) = load_tables(&mut loader, &in_packs, None)?;
            let replay = match reader {
                Ok(reader) => reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                Err(_) => LoadedRecording::read(dir),
            };
            let replay = replay.map_err(to_error)?;
            let files = replay.find_files(&packs, &in_packs).map_err(to_error)?;

            let LoadedRecording { numbering, stand_in, setup_packets, player, movement, .. } = replay;
            let (tables, unnumbered) = tables.renumber(numbering, &mut loader.diagnostics);
            let stored =
                |blocks, fluids, environments| SavedRegistries::new(blocks, fluids, environments, unnumbered, stand_in);
            Self::assemble(loader, tables, stored, Setup::recorded(setup_packets, files))?
                .with_recorded_player(player, movement)
        })
    }

    /// Builds the content of packs whose lowest layer is [`starter_pack`](crate::starter_pack).
    ///
    /// # Errors
    ///
    /// See [`ContentError`].
    pub fn load(packs: &Packs) -> Result<Self, ContentError> {
        Self::examine(packs)?.complete()
    }

    /// Builds the content of any packs, for tools that judge them without the starter pack. Clients cannot use it.
    ///
    /// # Errors
    ///
    /// The packs hold more than the protocol can carry.
    pub fn examine(packs: &Packs) -> Result<Self, ContentError> {
        let mut loader = Loader::new(packs);
        let files = CommonFiles::load(&mut loader);
        let (tables, appearances) = load_tables(&mut loader, &files, None)?;
        let setup = Setup::new(&mut loader, files, &tables, appearances)?;
        let stored = |blocks, fluids, environments| {
            SavedRegistries::new(blocks, fluids, environments, Unnumbered::default(), PlaceholderAppearance::plain())
        };
        Self::assemble(loader, tables, stored, setup)
    }

    /// Finishes a snapshot: loads the assets that clients have no registry of, and puts everything together. `stored`
    /// builds the registries that saves refer to.
    pub(super) fn assemble(
        mut loader: Loader<'_>,
        tables: ClientRegistries,
        stored: impl FnOnce(Registry<BlockType>, Registry<FluidType>, Registry<Environment>) -> SavedRegistries,
        mut setup: Setup,
    ) -> Result<Self, ContentError> {
        let ClientRegistries {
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
            block_groups,
        } = tables;
        let models = model::load(&mut loader, &setup);
        if setup.recording().is_none() && !loader.packs.options().check {
            // A projectile's record holds its whole model, and models can be loaded only once there is a setup.
            let configs = interactions.projectile_configs().iter();
            let configs = configs.map(|config| (config.name.clone(), config.packet(models.by_name(&config.model))));
            let update = packets::UpdateProjectileConfigs { configs: Some(configs.collect()), ..Default::default() };
            setup.add_registry(Frames::of(&update)?);
        }
        let player = models.by_name("Player").map(|player| player.record(1.0, &player.pick_attachments(|| 0.0)));
        let gameplay = gameplay::load(&mut loader);
        let stored = stored(blocks, fluids, environments);
        let (block_sets, block_set_references) =
            crate::block_set::load(loader.packs, &stored.blocks, &hitboxes, &mut loader.diagnostics);
        let parts = Registries {
            stored,
            block_sets,
            block_set_references,
            player_model: player.unwrap_or_default(),
            default_gameplay: gameplay.by_name("Default").cloned().unwrap_or_else(GameplayConfig::standard),
            movement: movement::load(&mut loader),
            migrations: Migrations::load(&mut loader),
            rules: Rules::load(&mut loader),

            left_out: loader.left_out,
            block_groups,
            hitboxes,
            weathers,
            stats,
            effects,
            items,
            recipes,
            interactions,
            models,
            gameplay,
            setup,
        };
        Ok(Self {
            packs: loader.packs.clone(),
            diagnostics: loader.diagnostics.into_iter().collect(),
            parts: Arc::new(parts),
        })
    }

    /// Takes the player's model and movement from a recording. Models whose files clients are not offered get the
    /// player's appearance.
    pub(super) fn with_recorded_player(
        mut self,
        player: packets::Model,
        movement: packets::MovementSettings,
    ) -> Result<Self, ContentError> {
        if let Some(parts) = Arc::get_mut(&mut self.parts) {
            for model in parts.models.entries_mut() {
                model.fall_back_if_not_offered(parts.setup.files(), &player);
            }
            (parts.player_model, parts.movement) = (player, movement);
        }
        self.complete()
    }

    /// Checks that the assets without which no client can join are there.
    pub(super) fn complete(self) -> Result<Self, ContentError> {
        self.model("Player").ok_or(ContentError::Missing("the model `Player`"))?;
        self.parts.gameplay.by_name("Default").ok_or(ContentError::Missing("the gameplay config `Default`"))?;
        Ok(self)
    }
}

/// Loads each registry after those that it refers to. With `earlier`, names get the indexes that they have there.
pub(super) fn load_tables(
    loader: &mut Loader<'_>,
    files: &CommonFiles,
    earlier: Option<&Registries>,
) -> Result<(ClientRegistries, Appearances), ContentError> {
    let mut hitboxes = hitbox::load(loader);
    if let Some(earlier) = earlier {
        hitboxes = keep_indexes_plain(hitboxes, &earlier.hitboxes);
    }
    let (mut blocks, mut fluids) = (block::load(loader, &hitboxes, files), fluid::load(loader, files));
    let mut weathers = weather::load(loader, files);
    if let Some(Registries { stored, weathers: old_weathers, .. }) = earlier {
        let indexes;
        (blocks, indexes) = keep_indexes_with_placeholders(blocks, (stored, &stored.blocks), || {
            Some(block_appearance::plain().into())
        })?;
        let entries = blocks.entries_mut().iter_mut().map(|(block, _)| block);
        block::remap_states(entries, |state| Some(BlockId(indexes[state.0 as usize])));
        fluids = keep_indexes_with_placeholders(fluids, (stored, &stored.fluids), fluid::default_appearance)?.0;
        weathers = keep_indexes(weathers, old_weathers, |_| weather::default_appearance());
    }
    let ((mut blocks, block_appearances), (mut fluids, fluid_appearances)) = (blocks.split(), fluids.split());
    let (weathers, weather_appearances) = weathers.split();
    let (mut environments, mut stats) = (environment::load(loader, &weathers), stat::load(loader));
    let mut effects = effect::load(loader, files);
    if let Some(earlier @ Registries { stored, .. }) = earlier {
        environments =
            keep_indexes_with_placeholders(environments.paired(), (stored, &stored.environments), || ())?.0.split().0;
        stats = keep_indexes_plain(stats, &earlier.stats);
        effects = keep_indexes(effects, &earlier.effects, |gone| packets::EntityEffect {
            id: Some(gone.name.clone()),
            ..Default::default()
        });
    }
    let (items, recipes_of_items) = item::load(loader, &blocks, files);
    let (mut items, item_appearances) = items.split();
    let recipes = recipe::load(loader, recipes_of_items, &items);
    let mut tag_numbers = earlier.map_or_else(TagNumbers::default, |earlier| earlier.setup.tag_numbers().clone());
    let interactions = interaction::load(
        loader,
        (&mut items, &mut blocks, &mut fluids, &mut stats, &mut effects),
        (&mut tag_numbers, files),
        earlier.map(|earlier| &earlier.interactions),
    );
    let (effects, effect_appearances) = effects.split();
    Ok((
        ClientRegistries {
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
            block_groups: crate::rules::block_groups(loader),
        },
        Appearances {
            tag_numbers,
            blocks: block_appearances.into_iter().flatten().map(|appearance| *appearance).collect(),
            fluids: fluid_appearances,
            weathers: weather_appearances,
            effects: effect_appearances,
            items: item_appearances.into_iter().flatten().map(|appearance| *appearance).collect(),
        },
    ))
}
