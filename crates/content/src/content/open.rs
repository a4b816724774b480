//! Builds the snapshot from packs, alone or joined with a recording.

use std::path::Path;
use std::sync::Arc;
use std::thread;

use hylith_packs::{PackOptions, Packs};

use super::{Content, ContentError, Parts};
use crate::loading::Loading;
use crate::migration::Migrations;
use crate::numbering::{Tables, Unnumbered};
use crate::placeholder::{StandInLook, Stored};
use crate::recording::Replay;
use crate::registry::Registry;
use crate::renewal::{among_placeholders, in_place, plain_in_place};
use crate::rules::Rules;
use crate::setup::{CommonFiles, Labels, Looks};
use crate::{
    BlockType, Environment, FluidType, GameplayConfig, RecordingError, Setup, block, block_look, effect, environment,
    fluid, gameplay, hitbox, item, model, movement, starter, stat, weather,
};
use hylith_protocol::packets;
use hylith_voxel::BlockId;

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
        let refuse = |fault| RecordingError::new(dir, options, fault);
        thread::scope(|scope| {
            let reader = thread::Builder::new().spawn_scoped(scope, || Replay::read(dir));
            let packs = starter::open_packs(options, false)?;
            let mut loading = Loading { wants_looks: false, ..Loading::new(&packs) };
            let in_packs = CommonFiles::load(&mut loading);
            let (tables, _) = load_tables(&mut loading, &in_packs, None)?;
            let replay = match reader {
                Ok(reader) => reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                Err(_) => Replay::read(dir),
            };
            let replay = replay.map_err(refuse)?;
            let files = replay.find_files(&packs, &in_packs).map_err(refuse)?;

            let Replay { numbering, stand_in, sent, player, movement, .. } = replay;
            let (tables, unnumbered) = tables.renumber(numbering);
            let stored = |blocks, fluids, places| Stored::new(blocks, fluids, places, unnumbered, stand_in);
            Self::assemble(loading, tables, stored, Setup::recorded(sent, files)).under_recording(player, movement)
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
        let mut loading = Loading::new(packs);
        let files = CommonFiles::load(&mut loading);
        let (tables, looks) = load_tables(&mut loading, &files, None)?;
        let setup = Setup::new(&mut loading, files, &tables, looks, Labels::default())?;
        let stored =
            |blocks, fluids, places| Stored::new(blocks, fluids, places, Unnumbered::default(), StandInLook::plain());
        Ok(Self::assemble(loading, tables, stored, setup))
    }

    /// Loads the assets that clients have no registry of.
    pub(super) fn assemble(
        mut loading: Loading<'_>,
        tables: Tables,
        stored: impl FnOnce(Registry<BlockType>, Registry<FluidType>, Registry<Environment>) -> Stored,
        setup: Setup,
    ) -> Self {
        let Tables { hitboxes, blocks, fluids, environments, weathers, stats, effects, items } = tables;
        let models = model::load(&mut loading, &setup);
        let player = models.by_name("Player").map(|player| player.record(1.0, &player.pick_attachments(|| 0.0)));
        let gameplay = gameplay::load(&mut loading);
        let stored = stored(blocks, fluids, environments);
        let (block_sets, block_set_references) =
            crate::block_set::load(loading.packs, &stored.blocks, &hitboxes, &mut loading.diagnostics);
        let parts = Parts {
            stored,
            block_sets,
            block_set_references,
            player_model: player.unwrap_or_default(),
            default_gameplay: gameplay.by_name("Default").cloned().unwrap_or_else(GameplayConfig::standard),
            movement: movement::load(&mut loading),
            migrations: Migrations::load(&mut loading),
            rules: Rules::load(&mut loading),

            left_out: loading.left_out,
            hitboxes,
            weathers,
            stats,
            effects,
            items,
            models,
            gameplay,
            setup,
        };
        Self {
            packs: loading.packs.clone(),
            diagnostics: loading.diagnostics.into_iter().collect(),
            parts: Arc::new(parts),
        }
    }

    /// Gives a snapshot that has just been assembled a recording's player, and keeps its models to the files on offer.
    pub(super) fn under_recording(
        mut self,
        player: packets::Model,
        movement: packets::MovementSettings,
    ) -> Result<Self, ContentError> {
        if let Some(parts) = Arc::get_mut(&mut self.parts) {
            parts.models.entries_mut().iter_mut().for_each(|model| model.keep_to(parts.setup.files(), &player));
            (parts.player_model, parts.movement) = (player, movement);
        }
        self.complete()
    }

    pub(super) fn complete(self) -> Result<Self, ContentError> {
        self.model("Player").ok_or(ContentError::Missing("the model `Player`"))?;
        self.parts.gameplay.by_name("Default").ok_or(ContentError::Missing("the gameplay config `Default`"))?;
        Ok(self)
    }
}

/// Loads each registry after those that it refers to. With `earlier`, names get the indexes that they have there.
pub(super) fn load_tables(
    loading: &mut Loading<'_>,
    files: &CommonFiles,
    earlier: Option<&Parts>,
) -> Result<(Tables, Looks), ContentError> {
    let mut hitboxes = hitbox::load(loading);
    if let Some(earlier) = earlier {
        hitboxes = plain_in_place(hitboxes, &earlier.hitboxes);
    }
    let (mut blocks, mut fluids) = (block::load(loading, &hitboxes, files), fluid::load(loading, files));
    let mut weathers = weather::load(loading, files);
    if let Some(Parts { stored, weathers: old_weathers, .. }) = earlier {
        let indexes;
        (blocks, indexes) = among_placeholders(blocks, (stored, &stored.blocks), || Some(block_look::plain().into()))?;
        let entries = blocks.entries_mut().iter_mut().map(|(block, _)| block);
        block::change_states(entries, |state| Some(BlockId(indexes[state.0 as usize])));
        fluids = among_placeholders(fluids, (stored, &stored.fluids), fluid::plain_look)?.0;
        weathers = in_place(weathers, old_weathers, |_| weather::plain_look());
    }
    let ((blocks, block_looks), (fluids, fluid_looks)) = (blocks.split(), fluids.split());
    let (weathers, weather_looks) = weathers.split();
    let (mut environments, mut stats) = (environment::load(loading, &weathers), stat::load(loading));
    let mut effects = effect::load(loading, files);
    if let Some(earlier @ Parts { stored, .. }) = earlier {
        environments = among_placeholders(environments.paired(), (stored, &stored.environments), || ())?.0.split().0;
        stats = plain_in_place(stats, &earlier.stats);
        effects = in_place(effects, &earlier.effects, |gone| packets::EntityEffect {
            id: Some(gone.name.clone()),
            ..Default::default()
        });
    }
    let (effects, effect_looks) = effects.split();
    let (items, item_looks) = item::load(loading, &blocks, files).split();
    Ok((
        Tables { hitboxes, blocks, fluids, environments, weathers, stats, effects, items },
        Looks {
            blocks: block_looks.into_iter().flatten().map(|look| *look).collect(),
            fluids: fluid_looks,
            weathers: weather_looks,
            effects: effect_looks,
            items: item_looks.into_iter().flatten().map(|look| *look).collect(),
        },
    ))
}
