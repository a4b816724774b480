//! `hylith npc simulate`: one NPC on flat land, with a scripted player or against another NPC.

mod coverage;
mod ground;
mod player;
mod record;
mod text;

use std::path::PathBuf;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_npc::{BehaviourTypes, NewNpc, NpcAssets};
use hylith_npc_assets::{Role, Unusable};
use hylith_world::{Chunks, TICK, TICKS_PER_SECOND, WorldRng};
use serde::Serialize;

pub(crate) use self::coverage::UnusedInstruction;
use self::player::ScriptedPlayer;
use self::record::{ArenaRecord, Recorder};
pub(crate) use self::record::{Event, Participant};
use crate::caveats::errors_in_packs;
use crate::sandbox::{self, ReadOnlyStores, moment};
use crate::setup::{failed, within, wrong_call};
use crate::{Error, Setup};

/// Who meets whom, and for how long.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Encounter {
    /// The id of the role that is tried.
    pub role: String,
    /// Whom it meets.
    pub opponent: Opponent,
    /// How many blocks apart they start, from 1 to 48. It is 12 by default.
    pub distance: f64,
    /// The seconds, from 1 to 600. It is 60 by default.
    pub seconds: f64,
    /// The seed of all random draws. It is 1 by default.
    pub seed: i64,
    /// The game seconds since midnight, below 86,400. It is noon by default.
    pub time: u32,
    /// As [`Setup::packs`].
    #[serde(skip)]
    pub packs: Vec<PathBuf>,
    /// As [`Setup::assets`].
    #[serde(skip)]
    pub assets: Option<PathBuf>,
}

/// Whom the NPC of an [`Encounter`] meets.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Opponent {
    /// A player in adventure mode, who cannot die.
    Player(Tactic),
    /// An NPC of this role.
    Role(String),
}

/// What a scripted player does once three seconds have passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tactic {
    /// They stand still.
    Stand,
    /// They walk up to the NPC, and follow it.
    Approach,
    /// They run up to it, and take a tenth of its health with a hit in each second.
    Attack,
    /// They run away from it, as far as the arena goes.
    Flee,
}

/// What happened in an [`Encounter`]. It displays as text for a terminal, and serialises as JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Encountered {
    #[serde(flatten)]
    pub(crate) encounter: Encounter,
    /// The NPC, and then its opponent.
    pub(crate) participants: Vec<Participant>,
    pub(crate) timeline: Vec<Event>,
    pub(crate) events_left_out: usize,
    pub(crate) instructions: usize,
    pub(crate) instructions_run: usize,
    pub(crate) never_ran: Vec<UnusedInstruction>,
    pub(crate) errors: Vec<String>,
    pub(crate) notes: Vec<String>,
}

/// Runs an encounter with the server's own systems. The same arguments give the same result. This blocks.
///
/// # Errors
///
/// See [`Error`].
pub fn encounter(encounter: &Encounter) -> Result<Encountered, Error> {
    within("--distance", encounter.distance, 1.0..=48.0)?;
    within("--seconds", encounter.seconds, 1.0..=600.0)?;
    let (packs, assets) = (encounter.packs.clone(), encounter.assets.clone());
    let setup = Setup { packs, assets, time: Some(encounter.time), ..Setup::default() };
    setup.validate()?;
    sandbox::boot(&setup, ReadOnlyStores::flat()?, Recorder, |simulation| {
        let world = simulation.world_mut();
        let (assets, content) = (world.resource::<NpcAssets>().clone(), world.resource::<Chunks>().content());
        let errors = errors_in_packs(&content, &assets);
        let find = |id: &str| find_role(&assets, id, content.packs().missing_asset_help(), &errors);
        let role = find(&encounter.role)?;
        let height = ground::prepare(simulation, &role);

        let world = simulation.world_mut();
        world.insert_resource(WorldRng(fastrand::Rng::with_seed(encounter.seed as u64)));
        world.insert_resource(moment::set(*world.resource(), setup.time, None));
        let (start, other_start) = (DVec3::new(0.5, height, 0.5), DVec3::new(0.5, height, 0.5 - encounter.distance));
        // With a yaw of 0 it faces its opponent.
        let npc = spawn(world, NewNpc::new(role.clone(), start))?;
        let (opponent, mut player) = match &encounter.opponent {
            Opponent::Player(tactic) => {
                let player =
                    ScriptedPlayer::enter(world, *tactic, other_start).ok_or_else(|| failed("no player fits"))?;
                (player.entity, Some(player))
            }
            Opponent::Role(id) => {
                let mut new = NewNpc::new(find(id)?, other_start);
                (new.transform.body.yaw, new.transform.look.yaw) = (std::f32::consts::PI, std::f32::consts::PI);
                (spawn(world, new)?, None)
            }
        };

        let mut record = ArenaRecord::start(world, [npc, opponent], role.clone());
        for tick in 1..=(encounter.seconds * f64::from(TICKS_PER_SECOND)) as u32 {
            let world = simulation.world_mut();
            ground::keep_ticking(world);
            record.before_tick(world, tick);
            if let Some(player) = &mut player {
                player.act(world, npc, tick);
            }
            sandbox::tick(simulation, TICK)?;
            record.after_tick(simulation.world_mut(), tick);
        }
        let world = simulation.world_mut();
        let mut report = record.finish(world, encounter.clone());
        report.errors = [errors, world.resource::<BehaviourTypes>().faults()].concat();
        report.notes = notes(&role, &content);
        Ok(report)
    })
}

fn find_role(assets: &NpcAssets, id: &str, help: &str, errors: &[String]) -> Result<std::sync::Arc<Role>, Error> {
    match assets.roles.get(id) {
        Ok(role) => Ok(role.clone()),
        Err(Unusable::Missing) => {
            let hint = hylith_packs::nearest(id, assets.roles.ids()).map(|near| format!("Did you mean {near}? "));
            Err(wrong_call(format!(
                "no loaded pack has the role {id}. {}To supply it: {help}.",
                hint.unwrap_or_default()
            )))
        }
        Err(why) => {
            let first = errors.first().map(|error| format!(" The packs' first error: {error}"));
            Err(failed(format!("{id} cannot be spawned: {why}.{}", first.unwrap_or_default())))
        }
    }
}

fn spawn(world: &mut World, new: NewNpc) -> Result<Entity, Error> {
    new.spawn(world, ()).ok_or_else(|| failed("the NPC could not be added to the arena"))
}

/// What keeps parts of a role from having their effect here.
fn notes(role: &Role, content: &hylith_content::Content) -> Vec<String> {
    let tree = role.tree();
    let unknown = tree.plugin_nodes.iter().map(|&id| &tree.nodes[id as usize]).map(|node| {
        format!("Nothing supplies the {} {} ({}), so it has no effect.", node.class.name(), node.label(), node.place())
    });
    let missing =
        tree.missing_assets(content).map(|used| format!("No loaded pack has the {} {}.", used.kind.name, used.id()));
    let mut notes = Vec::from_iter(unknown.chain(missing));
    notes.sort_unstable();
    notes.dedup();
    notes
}

impl Encounter {
    /// A player who approaches an NPC of `role`.
    pub fn new(role: impl Into<String>) -> Self {
        let opponent = Opponent::Player(Tactic::Approach);
        let (packs, assets) = (Vec::new(), None);
        Self { role: role.into(), opponent, distance: 12.0, seconds: 60.0, seed: 1, time: 12 * 3600, packs, assets }
    }
}

impl Encountered {
    /// Whether the packs have mistakes. An instruction that never ran is not one.
    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    /// One page that replays the run from above. It loads nothing.
    pub fn to_html(&self) -> String {
        crate::page::render_replay(self)
    }
}
