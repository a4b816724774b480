//! World spawns: how many NPCs each environment should have, and how many it has.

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
use crate::calendar::{is_in_season, real_time};
use crate::seeker::{lacks_block_set, usable_entry};

/// The wildlife of one environment, in the columns that tick.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EnvironmentPopulation {
    /// The environment's id.
    pub environment: String,
    /// Its vertical stretches, of which a column that is all one environment has 1,024.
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
    let describe = |habitat: &Habitat| {
        let role = |(niche, expected): (&Niche, f64)| RolePopulation {
            role: niche.role.name.clone(),
            rule: niche.rule.name.clone(),
            expected,
            actual: niche.actual,
        };
        let (environment, roles) = (habitat.name.clone(), habitat.shares(phase).map(role).collect());
        EnvironmentPopulation { environment, segments: habitat.segments, expected: habitat.expected(), roles }
    };
    let mut all: Vec<_> = world.resource::<Population>().habitats.values().map(describe).collect();
    all.sort_by(|a, b| a.environment.cmp(&b.environment));
    all
}

#[derive(Resource, Default)]
pub(crate) struct Population {
    pub(crate) habitats: BTreeMap<EnvironmentId, Habitat>,
    /// The ticking columns that have been counted, each with its environments.
    columns: BTreeMap<ChunkPos, Vec<EnvironmentId>>,
    jobs: Vec<jobs::Job>,
    /// The seconds for which the world has been simulated.
    now: f64,
}

/// An environment.
pub(crate) struct Habitat {
    pub(crate) name: String,
    pub(crate) density: f64,
    /// It or a block set of its rules is not at hand, so its numbers are a guess, and no reason to despawn anything.
    is_guessed: bool,
    /// Those of the patches in which some role may still find a place.
    segments: u64,
    pub(crate) niches: Vec<Niche>,
    /// Sorted by position.
    patches: Vec<Patch>,
}

/// A role in an environment.
pub(crate) struct Niche {
    pub(crate) rule: Arc<WorldSpawn>,
    entry: usize,
    pub(crate) role: Arc<Role>,
    actual: u32,
    /// The NPCs that running jobs will make.
    promised: u32,
    /// No column could be found for it, and none is looked for before this time.
    waits_until: f64,
}

/// An environment in a column.
struct Patch {
    pos: ChunkPos,
    segments: u32,
    /// How much of the population is booked to it.
    count: f64,
    busy_until: f64,
    /// One for each niche.
    trials: Vec<Trial>,
}

/// How a role has fared in a patch.
#[derive(Clone, Copy, Default)]
struct Trial {
    failures: u32,
    rests_until: f64,
    is_hopeless: bool,
}

pub(crate) fn register(scope: &mut WorldScope<'_>) {
    scope.world_mut().init_resource::<Population>();
    scope.save_component::<counts::SpawnCounts>("ChunkSpawnedNPCData");
}

/// The role of an entry, if the entry has a share of its environments at all.
pub(crate) fn admit<'a>(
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
    usable_entry(audit, &assets.roles, entry).filter(|_| rule.clash.is_none())
}

impl Population {
    /// Whether any job may start.
    pub(crate) fn is_open(&self, audit: &mut Audit, world: &World) -> bool {
        let (settings, players) = (world.resource::<WorldSettings>(), world.resource::<PlayerIndex>().all().len());
        let cap = world.resource::<Chunks>().content().gameplay(&settings.gameplay).max_environmental_npc_spawns;
        let actual = self.actual();
        audit.switch("IsSpawningNPC", settings.switches.is_spawning_npc, "/spawning enable")
            & audit.check("Players", players > 0, || ("at least 1 in the world", players))
            & audit.check("MaxEnvironmentalNPCSpawns", cap.is_none_or(|cap| actual < cap), || {
                (cap.map_or("no cap".into(), |cap| format!("fewer than {cap}")), self.head_count())
            })
    }

    /// Whether the world as a whole lacks a whole NPC.
    pub(crate) fn has_room(&self, audit: &mut Audit) -> bool {
        let inhabited = self.habitats.values().filter(|habitat| !habitat.niches.is_empty());
        let (expected, actual) = (inhabited.map(Habitat::expected).sum::<f64>(), self.actual());
        let texts = || (format!("fewer than {} NPCs in all ticking chunks", expected.floor()), self.head_count());
        audit.check(ROOM[0], f64::from(actual) < expected.floor(), texts)
    }

    /// Whether a niche may be tried in a column now.
    pub(crate) fn may_try(&self, audit: &mut Audit, habitat: &Habitat, niche: &Niche, pos: ChunkPos) -> bool {
        let index = habitat.niches.iter().position(|other| std::ptr::eq(other, niche));
        let trial = habitat.patch(pos).zip(index).map(|(patch, index)| habitat.patches[patch].trials[index]);
        trial.is_some_and(|trial| trial.is_ready(audit, self.now))
    }

    pub(crate) fn has_counted(&self, pos: ChunkPos) -> bool {
        self.columns.contains_key(&pos)
    }

    fn actual(&self) -> u32 {
        self.habitats.values().map(Habitat::actual).sum()
    }

    fn head_count(&self) -> String {
        let promised = self.habitats.values().flat_map(|habitat| &habitat.niches).map(|niche| niche.promised).sum();
        head_count(self.actual() - promised, promised)
    }

    fn habitat(&mut self, world: &World, id: EnvironmentId) -> &mut Habitat {
        let make = || Habitat::new(world.resource::<NpcAssets>(), world.resource::<Chunks>().content().environment(id));
        self.habitats.entry(id).or_insert_with(make)
    }
}

fn head_count(living: u32, promised: u32) -> String {
    if promised == 0 { living.to_string() } else { format!("{living} (and {promised} looking for a place)") }
}

/// The conditions that fail when there are simply enough NPCs.
pub(crate) const ROOM: [&str; 3] = ["Room in the world", "Room for the role", "Room in the environment"];

impl Habitat {
    fn new(assets: &Bestiary, environment: &Environment) -> Self {
        let is_here = |rule: &&Arc<WorldSpawn>| {
            rule.conditions.environments.iter().any(|id| id.eq_ignore_ascii_case(&environment.name))
        };
        let niches = assets.world_spawns.iter().filter(is_here).flat_map(|rule| {
            rule.entries.iter().enumerate().filter_map(|(entry, listed)| {
                let role = admit(&mut Audit::silent(), assets, rule, listed)?.clone();
                Some(Niche { rule: rule.clone(), entry, role, actual: 0, promised: 0, waits_until: 0.0 })
            })
        });
        let (name, density) = (environment.name.clone(), environment.spawn_density.max(0.0));
        let niches: Vec<_> = niches.collect();
        let is_guessed = environment.is_placeholder || niches.iter().any(|niche| lacks_block_set(&niche.rule.origin));
        Self { name, density, is_guessed, segments: 0, niches, patches: Vec::new() }
    }

    fn expected(&self) -> f64 {
        self.share_of(self.segments)
    }

    fn share_of(&self, segments: u64) -> f64 {
        self.density * segments as f64 / FOOTPRINT as f64
    }

    fn actual(&self) -> u32 {
        self.niches.iter().map(|niche| niche.actual + niche.promised).sum()
    }

    /// Whether its roles together are too few.
    pub(crate) fn has_room(&self, audit: &mut Audit) -> bool {
        let (expected, actual) = (self.expected(), self.actual());
        audit
            .check(ROOM[2], f64::from(actual) < expected, || (format!("fewer than {expected:.2} of all roles"), actual))
    }

    /// Each niche with the NPCs that it should have.
    pub(crate) fn shares(&self, phase: u8) -> impl Iterator<Item = (&Niche, f64)> {
        let weight = move |niche: &Niche| niche.entry().weight * niche.rule.moon_weight(phase);
        let (sum, expected) = (self.niches.iter().map(weight).sum::<f64>(), self.expected());
        self.niches.iter().map(move |niche| (niche, if sum > 0.0 { expected * weight(niche) / sum } else { 0.0 }))
    }

    fn patch(&self, pos: ChunkPos) -> Option<usize> {
        self.patches.binary_search_by_key(&pos, |patch| patch.pos).ok()
    }
}

impl Niche {
    fn entry(&self) -> &SpawnEntry {
        &self.rule.entries[self.entry]
    }

    fn shortfall(&self, expected: f64) -> f64 {
        expected - f64::from(self.actual + self.promised)
    }

    pub(crate) fn is_overpopulated(&self, expected: f64) -> bool {
        f64::from(self.actual) > 1.25 * expected + 4.0
    }

    /// Whether its least flock fits into what it lacks.
    pub(crate) fn has_room(&self, audit: &mut Audit, expected: f64) -> bool {
        let least = self.entry().flock.as_ref().map_or(1, |flock| flock.min_size);
        let holds = audit.check(ROOM[1], self.shortfall(expected).ceil() >= f64::from(least), || {
            (
                format!("space for {least} more"),
                format!("{} of a share of {expected:.2}", head_count(self.actual, self.promised)),
            )
        });
        audit.next(|| "when more of this environment ticks, or with a higher Weight or SpawnDensity".into());
        holds
    }
}

pub(crate) fn is_due(audit: &mut Audit, clock: &GameClock, rule: &WorldSpawn) -> bool {
    is_in_season(audit, clock, &rule.conditions.window, |phase| rule.moon_weight(phase))
}

impl Trial {
    fn is_ready(&self, audit: &mut Audit, now: f64) -> bool {
        let is_ready = !self.is_hopeless && self.rests_until <= now;
        audit.check("Last search", is_ready, || {
            ("none in this chunk that has just failed", if is_ready { "none" } else { "one" })
        });
        audit.next(|| match self.is_hopeless {
            true => "when this chunk next starts to tick, so after every player has left it".into(),
            false => format!("in {}", real_time(self.rests_until - now)),
        });
        is_ready
    }
}

impl Patch {
    /// The segments that count towards the environment's population.
    fn live_segments(&self) -> u64 {
        let is_dead = !self.trials.is_empty() && self.trials.iter().all(|trial| trial.is_hopeless);
        if is_dead { 0 } else { self.segments.into() }
    }
}
