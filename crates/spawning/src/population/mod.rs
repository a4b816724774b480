//! World spawns: how many NPCs each environment should have, and how many it has.
//!
//! An environment should have its `SpawnDensity` in NPCs for each ticking column that it fills, and its roles share
//! that number by weight. `census` keeps the numbers current and despawns the excess. `jobs` searches for positions for
//! the roles that lack NPCs, a little in each tick. `counts` spreads the spawns evenly over the columns.

mod census;
mod counts;
mod jobs;

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy_ecs::prelude::*;
pub(crate) use census::{census, count, recount, uncount};
use hylith_content::Environment;
use hylith_npc::NpcAssets;
use hylith_npc_assets::{Bestiary, Role, SpawnEntry, WorldSpawn};
use hylith_play::PlayerIndex;
use hylith_server::WorldScope;
use hylith_voxel::{ChunkPos, EnvironmentId, FOOTPRINT};
use hylith_world::{Chunks, GameClock, WorldSettings};
pub(crate) use jobs::work;
use serde::Serialize;

use crate::audit::Audit;
use crate::calendar::{is_in_time_window, real_time};
use crate::candidate::{lacks_block_set, usable_entry};

/// The wildlife of one environment, in the columns that tick.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EnvironmentPopulation {
    /// The environment's id.
    pub environment: String,
    /// Its number of segments: unbroken vertical runs at one x and z. A column that is all one environment has 1,024.
    pub segments: u64,
    /// The NPCs that it should have: its `SpawnDensity` for every 1,024 segments.
    pub expected: f64,
    /// Its roles.
    pub roles: Vec<RolePopulation>,
}

/// One role's part of an [`EnvironmentPopulation`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RolePopulation {
    /// The role's id.
    pub role: String,
    /// The id of the world spawn that lists it.
    pub rule: String,
    /// Its share by weight, in this phase of the moon.
    pub expected: f64,
    /// How many there are.
    pub actual: u32,
}

/// The wildlife of each environment that the world has met, sorted by name.
pub fn populations(world: &World) -> Vec<EnvironmentPopulation> {
    let phase = world.resource::<GameClock>().moon_phase();
    let describe = |environment_state: &EnvironmentState| {
        let role = |(role_state, expected): (&RoleState, f64)| RolePopulation {
            role: role_state.role.name.clone(),
            rule: role_state.rule.name.clone(),
            expected,
            actual: role_state.actual,
        };
        let (environment, roles) =
            (environment_state.name.clone(), environment_state.shares(phase).map(role).collect());
        EnvironmentPopulation {
            environment,
            segments: environment_state.segments,
            expected: environment_state.expected(),
            roles,
        }
    };
    let mut all: Vec<_> = world.resource::<Population>().environments.values().map(describe).collect();
    all.sort_by(|a, b| a.environment.cmp(&b.environment));
    all
}

#[derive(Resource, Default)]
pub(crate) struct Population {
    pub(crate) environments: BTreeMap<EnvironmentId, EnvironmentState>,
    /// The ticking columns that have been counted, each with its environments.
    columns: BTreeMap<ChunkPos, Vec<EnvironmentId>>,
    jobs: Vec<jobs::Job>,
    /// The seconds for which the world has been simulated.
    now: f64,
}

/// The population of one environment.
pub(crate) struct EnvironmentState {
    pub(crate) name: String,
    pub(crate) density: f64,
    /// Whether the environment or a block set of its rules is not loaded. Its numbers are then a guess, and no reason
    /// to despawn anything.
    is_estimate: bool,
    /// The segments of the columns in which some role may still find a position.
    segments: u64,
    pub(crate) role_states: Vec<RoleState>,
    /// Sorted by position.
    column_states: Vec<ColumnState>,
}

/// The population of one role in one environment.
pub(crate) struct RoleState {
    pub(crate) rule: Arc<WorldSpawn>,
    entry: usize,
    pub(crate) role: Arc<Role>,
    actual: u32,
    /// The NPCs that running jobs will make.
    pending: u32,
    /// If no free column was found for it, the time before which none is looked for again.
    waits_until: f64,
}

/// The part of one environment that is in one column.
struct ColumnState {
    pos: ChunkPos,
    segments: u32,
    /// How much of the population is assigned to it.
    count: f64,
    busy_until: f64,
    /// One for each of the environment's roles.
    histories: Vec<SearchHistory>,
}

/// The results of searching one column for one role.
#[derive(Clone, Copy, Default)]
struct SearchHistory {
    failures: u32,
    retry_at: f64,
    is_impossible: bool,
}

pub(crate) fn register(scope: &mut WorldScope<'_>) {
    scope.world_mut().init_resource::<Population>();
    scope.save_component::<counts::SpawnCounts>("ChunkSpawnedNPCData");
}

/// The role of an entry, if the entry has a share of its environments at all.
pub(crate) fn eligible_role<'a>(
    audit: &mut Audit,
    assets: &'a Bestiary,
    rule: &WorldSpawn,
    entry: &SpawnEntry,
) -> Option<&'a Arc<Role>> {
    if let Some(clash) = &rule.clash {
        let actual =
            format!("{} has {} in {} too, so this whole file is off", clash.winner, clash.role, clash.environment);
        audit.check("Unique pairs", false, || ("each role and environment in one file only", actual));
    }
    let role = usable_entry(audit, &assets.roles, entry);
    if rule.clash.is_some() { None } else { role }
}

impl Population {
    /// Whether any job may start.
    pub(crate) fn is_open(&self, audit: &mut Audit, world: &World) -> bool {
        let (settings, players) = (world.resource::<WorldSettings>(), world.resource::<PlayerIndex>().all().len());
        let cap = world.resource::<Chunks>().content().gameplay(&settings.gameplay).max_environmental_npc_spawns;
        let actual = self.actual();
        audit.switch("IsSpawningNPC", settings.switches.is_spawning_npc, "/spawning enable")
            & audit.check("Players", players > 0, || ("at least 1 in the world", players))
            & audit.check(WORLD_CAP, cap.is_none_or(|cap| actual < cap), || {
                (cap.map_or("no cap".into(), |cap| format!("fewer than {cap}")), self.format_count())
            })
    }

    /// Whether the world as a whole lacks a whole NPC.
    pub(crate) fn has_room(&self, audit: &mut Audit) -> bool {
        let inhabited =
            self.environments.values().filter(|environment_state| !environment_state.role_states.is_empty());
        let (expected, actual) = (inhabited.map(EnvironmentState::expected).sum::<f64>(), self.actual());
        let texts = || (format!("fewer than {} NPCs in all ticking chunks", expected.floor()), self.format_count());
        audit.check(ROOM_IN_WORLD, f64::from(actual) < expected.floor(), texts)
    }

    /// Whether a role may be tried in a column now.
    pub(crate) fn may_try(
        &self,
        audit: &mut Audit,
        environment_state: &EnvironmentState,
        role_state: &RoleState,
        pos: ChunkPos,
    ) -> bool {
        let index = environment_state.role_states.iter().position(|other| std::ptr::eq(other, role_state));
        let history = environment_state
            .column_state(pos)
            .zip(index)
            .map(|(column_state, index)| environment_state.column_states[column_state].histories[index]);
        history.is_some_and(|history| history.is_ready(audit, self.now))
    }

    pub(crate) fn has_counted(&self, pos: ChunkPos) -> bool {
        self.columns.contains_key(&pos)
    }

    fn actual(&self) -> u32 {
        self.environments.values().map(EnvironmentState::actual).sum()
    }

    fn format_count(&self) -> String {
        let pending = self
            .environments
            .values()
            .flat_map(|environment_state| &environment_state.role_states)
            .map(|role_state| role_state.pending)
            .sum();
        format_count(self.actual() - pending, pending)
    }

    fn environment_state(&mut self, world: &World, id: EnvironmentId) -> &mut EnvironmentState {
        let make = || {
            EnvironmentState::new(world.resource::<NpcAssets>(), world.resource::<Chunks>().content().environment(id))
        };
        self.environments.entry(id).or_insert_with(make)
    }
}

fn format_count(living: u32, pending: u32) -> String {
    if pending == 0 { living.to_string() } else { format!("{living} (and {pending} looking for a place)") }
}

/// The name of the condition that fails when the world as a whole has enough NPCs.
pub(crate) const ROOM_IN_WORLD: &str = "Room in the world";
/// The name of the condition that fails when a role has enough NPCs.
pub(crate) const ROOM_FOR_ROLE: &str = "Room for the role";
/// The name of the condition that fails when an environment has enough NPCs.
pub(crate) const ROOM_IN_ENVIRONMENT: &str = "Room in the environment";
/// The name of the condition that the gameplay config's cap on wild NPCs is not reached.
pub(crate) const WORLD_CAP: &str = "MaxEnvironmentalNPCSpawns";

impl EnvironmentState {
    fn new(assets: &Bestiary, environment: &Environment) -> Self {
        let is_here = |rule: &&Arc<WorldSpawn>| {
            rule.conditions.environments.iter().any(|id| id.eq_ignore_ascii_case(&environment.name))
        };
        let role_states = assets.world_spawns.iter().filter(is_here).flat_map(|rule| {
            rule.entries.iter().enumerate().filter_map(|(entry, listed)| {
                let role = eligible_role(&mut Audit::silent(), assets, rule, listed)?.clone();
                Some(RoleState { rule: rule.clone(), entry, role, actual: 0, pending: 0, waits_until: 0.0 })
            })
        });
        let (name, density) = (environment.name.clone(), environment.spawn_density.max(0.0));
        let role_states: Vec<_> = role_states.collect();
        let is_estimate =
            environment.is_placeholder || role_states.iter().any(|role_state| lacks_block_set(&role_state.rule.origin));
        Self { name, density, is_estimate, segments: 0, role_states, column_states: Vec::new() }
    }

    fn expected(&self) -> f64 {
        self.share_of(self.segments)
    }

    fn share_of(&self, segments: u64) -> f64 {
        self.density * segments as f64 / FOOTPRINT as f64
    }

    fn actual(&self) -> u32 {
        self.role_states.iter().map(|role_state| role_state.actual + role_state.pending).sum()
    }

    /// Whether its roles together are too few.
    pub(crate) fn has_room(&self, audit: &mut Audit) -> bool {
        let (expected, actual) = (self.expected(), self.actual());
        audit.check(ROOM_IN_ENVIRONMENT, f64::from(actual) < expected, || {
            (format!("fewer than {expected:.2} of all roles"), actual)
        })
    }

    /// Each role with the number of NPCs that it should have.
    pub(crate) fn shares(&self, phase: u8) -> impl Iterator<Item = (&RoleState, f64)> {
        let weight = move |role_state: &RoleState| role_state.entry().weight * role_state.rule.moon_weight(phase);
        let (sum, expected) = (self.role_states.iter().map(weight).sum::<f64>(), self.expected());
        self.role_states
            .iter()
            .map(move |role_state| (role_state, if sum > 0.0 { expected * weight(role_state) / sum } else { 0.0 }))
    }

    fn column_state(&self, pos: ChunkPos) -> Option<usize> {
        self.column_states.binary_search_by_key(&pos, |column_state| column_state.pos).ok()
    }
}

impl RoleState {
    fn entry(&self) -> &SpawnEntry {
        &self.rule.entries[self.entry]
    }

    fn shortfall(&self, expected: f64) -> f64 {
        expected - f64::from(self.actual + self.pending)
    }

    pub(crate) fn is_overpopulated(&self, expected: f64) -> bool {
        f64::from(self.actual) > 1.25 * expected + 4.0
    }

    /// Whether it lacks at least as many NPCs as its smallest flock has.
    pub(crate) fn has_room(&self, audit: &mut Audit, expected: f64) -> bool {
        let min = self.entry().flock.as_ref().map_or(1, |flock| flock.min_size);
        let holds = audit.check(ROOM_FOR_ROLE, self.shortfall(expected).ceil() >= f64::from(min), || {
            (
                format!("space for {min} more"),
                format!("{} of a share of {expected:.2}", format_count(self.actual, self.pending)),
            )
        });
        audit.next(|| "when more of this environment ticks, or with a higher Weight or SpawnDensity".into());
        holds
    }
}

pub(crate) fn is_due(audit: &mut Audit, clock: &GameClock, rule: &WorldSpawn) -> bool {
    is_in_time_window(audit, clock, &rule.conditions.window, |phase| rule.moon_weight(phase))
}

impl SearchHistory {
    fn is_ready(&self, audit: &mut Audit, now: f64) -> bool {
        let is_ready = !self.is_impossible && self.retry_at <= now;
        audit.check("Last search", is_ready, || {
            ("none in this chunk that has just failed", if is_ready { "none" } else { "one" })
        });
        audit.next(|| {
            if self.is_impossible {
                "when this chunk next starts to tick, so after every player has left it".into()
            } else {
                format!("in {}", real_time(self.retry_at - now))
            }
        });
        is_ready
    }
}

impl ColumnState {
    /// The segments that count towards the environment's population.
    fn live_segments(&self) -> u64 {
        let is_dead = !self.histories.is_empty() && self.histories.iter().all(|history| history.is_impossible);
        if is_dead { 0 } else { self.segments.into() }
    }
}
