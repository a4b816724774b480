//! Builds the snapshot from packs, alone or joined with a recording.

use std::path::Path;
use std::thread;

use hylith_packs::{PackOptions, Packs};

use super::{Content, ContentError};
use crate::loading::Loading;
use crate::migration::Migrations;
use crate::numbering::{Tables, Unnumbered};
use crate::placeholder::{StandInLook, Stored};
use crate::recording::Replay;
use crate::rules::Rules;
use crate::setup::{CommonFiles, Looks};
use crate::{
    GameplayConfig, RecordingError, Setup, block, effect, environment, fluid, gameplay, hitbox, item, model, movement,
    starter, stat, weather,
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
        let refuse = |fault| RecordingError::new(dir, options, fault);
        thread::scope(|scope| {
            let reader = thread::Builder::new().spawn_scoped(scope, || Replay::read(dir));
            let packs = starter::open_packs(options, false)?;
            let mut loading = Loading { wants_looks: false, ..Loading::new(&packs) };
            let in_packs = CommonFiles::load(&mut loading);
            let (tables, _) = load_tables(&mut loading, &in_packs);
            let replay = match reader {
                Ok(reader) => reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                Err(_) => Replay::read(dir),
            };
            let replay = replay.map_err(refuse)?;
            let files = replay.find_files(&packs, &in_packs).map_err(refuse)?;

            let Replay { numbering, stand_in, sent, player, movement, .. } = replay;
            let (tables, unnumbered) = tables.renumber(numbering);
            let mut content = Self::assemble(loading, tables, unnumbered, stand_in, Setup::recorded(sent, files));
            for model in content.models.entries_mut() {
                model.keep_to(content.setup.files(), &player);
            }
            (content.player_model, content.movement) = (player, movement);
            content.complete()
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
        let (tables, looks) = load_tables(&mut loading, &files);
        let setup = Setup::new(&mut loading, files, &tables, looks)?;
        Ok(Self::assemble(loading, tables, Unnumbered::default(), StandInLook::plain(), setup))
    }

    /// Loads the assets that clients have no registry of.
    fn assemble(mut loading: Loading<'_>, tables: Tables, others: Unnumbered, look: StandInLook, setup: Setup) -> Self {
        let Tables { hitboxes, blocks, fluids, environments, weathers, stats, effects, items } = tables;
        let models = model::load(&mut loading, &setup);
        let player = models.by_name("Player").map(|player| player.record(1.0, &player.pick_attachments(|| 0.0)));
        let gameplay = gameplay::load(&mut loading);
        Self {
            packs: loading.packs.clone(),
            stored: Stored::new(blocks, fluids, environments, others, look),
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
        }
    }

    fn complete(self) -> Result<Self, ContentError> {
        self.model("Player").ok_or(ContentError::Missing("the model `Player`"))?;
        self.gameplay.by_name("Default").ok_or(ContentError::Missing("the gameplay config `Default`"))?;
        Ok(self)
    }
}

fn load_tables(loading: &mut Loading<'_>, files: &CommonFiles) -> (Tables, Looks) {
    let hitboxes = hitbox::load(loading);
    let (blocks, block_looks) = block::load(loading, &hitboxes, files).split();
    let (fluids, fluid_looks) = fluid::load(loading, files).split();
    let (weathers, weather_looks) = weather::load(loading, files).split();
    let environments = environment::load(loading, &weathers);
    let stats = stat::load(loading);
    let (effects, effect_looks) = effect::load(loading, files).split();
    let (items, item_looks) = item::load(loading, &blocks, files).split();
    (
        Tables { hitboxes, blocks, fluids, environments, weathers, stats, effects, items },
        Looks {
            blocks: block_looks.into_iter().flatten().map(|look| *look).collect(),
            fluids: fluid_looks,
            weathers: weather_looks,
            effects: effect_looks,
            items: item_looks.into_iter().flatten().map(|look| *look).collect(),
        },
    )
}
