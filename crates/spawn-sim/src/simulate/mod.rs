//! `hylith spawn simulate`.

mod players;
mod record;
mod rules;
mod text;

use std::collections::BTreeSet;
use std::time::Duration;

use hylith_ecs::Store;
use hylith_spawning::{EnvironmentPopulation, SpawnMarker, TriggerMarkers, Verdict};
use hylith_world::{TICK, WorldSettings};
use serde::Serialize;

use self::players::SimulatedPlayers;
pub(crate) use self::record::{Population, Sample, SpawnRecord};
use self::record::{Recorder, RunRecord};
pub(crate) use self::rules::{RuleOutcome, Status};
use crate::caveats::Caveats;
use crate::page::MapImage;
use crate::sandbox::{self, Sandbox, Setting};
use crate::setup::{within, wrong_call};
use crate::subject::Rule;
use crate::text::list_some;
use crate::{Error, Setup};

/// The most ticks in one run.
const MAX_STEPS: f64 = 1_000_000.0;
/// About the most times that the NPCs are counted.
const MAX_SAMPLES: u32 = 600;

/// What to follow, for how long, and with whom.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Run {
    /// A role or a spawn file. Without one, it is all that the named packs hold, or else all that spawns.
    pub subject: Option<String>,
    /// The game days, from 0.01 to 100. It is 5 by default, which is one cycle of the moon.
    pub days: f64,
    /// The real seconds that each tick stands for, from 0.03 to 10. It is 5 by default. A run has at most a million.
    pub step: f64,
    /// The players, from 1 to 64. It is 1 by default.
    pub players: u32,
    /// How they move.
    pub movement: Movement,
    /// Whether each of them deals 10 damage a second to the nearest NPC within 32 blocks.
    pub fights: bool,
}

/// How simulated players move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Movement {
    /// They stand together.
    #[default]
    Still,
    /// Each walks about within 32 blocks of the start.
    Stroll,
    /// Each runs about within 256 blocks of the start, so that chunks start and stop ticking.
    Roam,
}

/// What happened in a run. It displays as text for a terminal, and serialises as JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Simulated {
    #[serde(flatten)]
    pub(crate) run: Run,
    pub(crate) steps: u32,
    pub(crate) setting: Setting,
    pub(crate) populations: Vec<Population>,
    pub(crate) rules: Vec<RuleOutcome>,
    pub(crate) environments: Vec<EnvironmentPopulation>,
    pub(crate) notes: Vec<String>,
    #[serde(flatten)]
    pub(crate) caveats: Caveats,
    pub(crate) samples: Vec<Sample>,
    pub(crate) spawns: Vec<SpawnRecord>,
    #[serde(skip)]
    pub(crate) map: MapImage,
    #[serde(skip)]
    pub(crate) moon_phases: u8,
}

/// Lets game time pass in a world with simulated players. The same arguments give the same result. This blocks.
///
/// # Errors
///
/// See [`Error`].
pub fn simulate(setup: &Setup, run: &Run) -> Result<Simulated, Error> {
    within("--days", run.days, 0.01..=100.0)?;
    within("--step", run.step, 0.03..=10.0)?;
    within("--players", run.players, 1..=64)?;
    sandbox::with(setup, run.subject.as_deref(), Recorder, |sandbox| {
        sandbox.set_moment(setup.time, setup.moon);
        let steps = steps(sandbox, run)?;
        let mut players = SimulatedPlayers::enter(sandbox, run);
        sandbox.idle(1, TICK)?;
        trigger_manual_markers(sandbox);
        let (setting, mut record) = (sandbox.setting(), RunRecord::new(sandbox));
        record.sample(sandbox);
        for step in 1..=steps {
            players.advance(sandbox, run.step);
            if run.fights {
                players::fight(sandbox, run.step);
            }
            sandbox.step(Duration::from_secs_f64(run.step))?;
            record.note_windows(sandbox);
            if step.is_multiple_of(steps.div_ceil(MAX_SAMPLES)) || step == steps {
                record.sample(sandbox);
            }
        }
        let (populations, spawns) = record.populations(sandbox);
        let mut environments = hylith_spawning::populations(sandbox.world());
        environments.retain(|environment| environment.segments > 0);
        let (mut notes, map) = (notes(sandbox, &record), MapImage::draw(sandbox, players.trails));
        let (rules, examined) = rules::outcomes(sandbox, &record)?;
        let mut caveats = Caveats::gather(sandbox, &examined, &Vec::from_iter(record.environments));
        caveats.cannot_tell.extend(absent_markers(sandbox));
        if let Some(id) = &run.subject
            && sandbox.subject.rules.is_empty()
            && sandbox.subject.suppressions.is_empty()
        {
            let explanation = sandbox.ask(id)?;
            let is_unknown = explanation.verdict == Verdict::CannotTell || caveats.may_lack_rules;
            let list = if is_unknown { &mut caveats.cannot_tell } else { &mut notes };
            list.insert(0, format!("{id} takes no part in this run. {}", explanation.notes.join(" ")));
        }
        let (run, samples, moon_phases) = (run.clone(), record.samples, sandbox.clock().moon_phases);
        Ok(Simulated {
            run,
            steps,
            setting,
            populations,
            rules,
            environments,
            notes,
            caveats,
            samples,
            spawns,
            map,
            moon_phases,
        })
    })
}

fn steps(sandbox: &mut Sandbox<'_>, run: &Run) -> Result<u32, Error> {
    let clock = sandbox.clock();
    let steps = (run.days * (f64::from(clock.daytime_seconds) + f64::from(clock.nighttime_seconds)) / run.step).ceil();
    if steps <= MAX_STEPS {
        Ok((steps as u32).max(1))
    } else {
        Err(wrong_call(format!("that is {steps} steps, and the most is {MAX_STEPS}; lower --days or raise --step")))
    }
}

fn trigger_manual_markers(sandbox: &mut Sandbox<'_>) {
    let is_manual = |rule: &&Rule| matches!(rule, Rule::Marker(marker) if marker.is_manual);
    for id in
        sandbox.subject.hand_placed_rules().filter(is_manual).map(|rule| rule.name().to_owned()).collect::<Vec<_>>()
    {
        sandbox.notes.push(format!("{id} has ManualTrigger, and was triggered once."));
        let mut trigger = TriggerMarkers::at(sandbox.centre);
        (trigger.range, trigger.marker) = (32.0, Some(id));
        sandbox.world().raise(trigger);
    }
}

/// The switches and limits that shaped the run.
fn notes(sandbox: &mut Sandbox<'_>, record: &RunRecord) -> Vec<String> {
    let switches = sandbox.world().resource::<WorldSettings>().switches;
    let set = [
        (!switches.is_ticking, "IsTicking is false, so nothing happens in it"),
        (!switches.is_spawning_npc, "IsSpawningNPC is false, so nothing spawns by itself"),
        (!switches.is_spawn_markers_enabled, "IsSpawnMarkersEnabled is false, so no marker spawns by itself"),
        (switches.is_game_time_paused, "IsGameTimePaused is true, so the hour and the moon never change"),
        (switches.is_all_npc_frozen, "IsAllNPCFrozen is true, so no NPC moves"),
    ];
    let mut notes: Vec<_> =
        set.iter().filter(|(holds, _)| *holds).map(|(_, text)| format!("The world's {text}.")).collect();
    if record.has_met_cap
        && let Some(cap) = record.cap
    {
        notes.push(format!("World spawns reached MaxEnvironmentalNPCSpawns, which is {cap}."));
    }
    let world = sandbox.world();
    let mut markers = world.query::<&SpawnMarker>();
    if let count @ 1.. =
        markers.iter(world).filter(|marker| marker.is_stowed()).map(SpawnMarker::npc_count).sum::<usize>()
    {
        notes.push(format!(
            "NPCs that their markers have put away, since no player is near, are not counted: {count} at the end."
        ));
    }
    if !record.unknown_roles.is_empty() {
        let roles = list_some(&record.unknown_roles);
        notes.push(format!("Stored NPCs whose roles are not loaded are not counted: {roles}."));
    }
    notes
}

/// A line about the markers in the ticking land that no loaded pack defines.
fn absent_markers(sandbox: &mut Sandbox<'_>) -> Option<String> {
    let advice = sandbox.missing_asset_help();
    let (assets, world) = (sandbox.assets.clone(), sandbox.world());
    let mut markers = world.query::<&SpawnMarker>();
    // The markers of Hylith's own ruins do not count. Their asset is left out on purpose under a base game.
    let is_absent = |id: &&str| assets.markers.get(id).is_err() && *id != hylith_worldgen::Terrain::GUARD_MARKER;
    let ids: BTreeSet<_> = markers.iter(world).map(SpawnMarker::id).filter(is_absent).collect();
    (!ids.is_empty())
        .then(|| format!("Each marker here whose asset is not loaded does nothing ({}): {advice}.", list_some(ids)))
}

impl Default for Run {
    fn default() -> Self {
        Self { subject: None, days: 5.0, step: 5.0, players: 1, movement: Movement::Still, fights: false }
    }
}

impl Simulated {
    /// Whether the packs or the world have mistakes. A rule that never spawned is not one.
    pub fn has_errors(&self) -> bool {
        !self.caveats.errors.is_empty()
    }

    /// One page with the populations over time and a map. It has no script, and loads nothing.
    pub fn to_html(&self) -> String {
        crate::page::render(self)
    }
}
