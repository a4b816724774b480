//! Counts what happens during a run.

use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::prelude::*;
use hylith_ecs::{Raised, SystemSpec};
use hylith_npc::{Leaving, Mind, Npc, NpcDeath};
use hylith_server::{Plugin, WorldScope};
use hylith_spawning::{DespawnCause, NpcDespawned, NpcSpawned, RuleKind};
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, Transform, WorldSettings};
use serde::Serialize;

use crate::sandbox::{Sandbox, moment};

/// The most spawns of one role whose places are kept.
const MAX_PLACES: u64 = 400;

/// One role over a run.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Population {
    pub(crate) role: String,
    pub(crate) is_subject: bool,
    pub(crate) spawned: u64,
    pub(crate) despawned: BTreeMap<DespawnCause, u64>,
    pub(crate) died: u64,
    pub(crate) peak: u32,
    pub(crate) mean: f64,
    pub(crate) at_end: u32,
    /// How many there were at each [`Sample`].
    pub(crate) counts: Vec<u32>,
}

/// A moment at which the NPCs were counted.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Sample {
    /// Counts from 1, and changes at midnight.
    pub(crate) day: i64,
    pub(crate) time: String,
    pub(crate) is_day: bool,
    pub(crate) moon: u8,
}

/// Where an NPC appeared.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct SpawnRecord {
    pub(crate) role: String,
    pub(crate) kind: RuleKind,
    pub(crate) rule: String,
    pub(crate) position: [i32; 3],
    pub(crate) is_underground: bool,
}

/// Listens to the spawning code's events.
pub(super) struct Recorder;

#[derive(Resource, Default)]
struct Events {
    roles: BTreeMap<String, Population>,
    spawns: Vec<SpawnRecord>,
}

impl Plugin for Recorder {
    fn build_world(&self, scope: &mut WorldScope<'_>) {
        scope.world_mut().init_resource::<Events>();
        scope.add_system(SystemSpec::on("sandbox::spawned", spawned));
        scope.add_system(SystemSpec::on("sandbox::despawned", |world, event: &mut Raised<NpcDespawned>| {
            if let Some(role) = tally(world, event.npc) {
                *role.despawned.entry(event.cause).or_default() += 1;
            }
        }));
        scope.add_system(SystemSpec::on("sandbox::died", |world, event: &mut Raised<NpcDeath>| {
            if let Some(role) = tally(world, event.npc) {
                role.died += 1;
            }
        }));
    }
}

fn tally(world: &mut World, npc: Entity) -> Option<&mut Population> {
    let role = world.get::<Npc>(npc)?.role.clone();
    Some(world.resource_mut::<Events>().into_inner().roles.entry(role).or_default())
}

fn spawned(world: &mut World, event: &mut Raised<NpcSpawned>) {
    let Some(population) = tally(world, event.npc) else { return };
    population.spawned += 1;
    if population.spawned > MAX_PLACES {
        return;
    }
    let Some((npc, place)) = world.get::<Npc>(event.npc).zip(world.get::<Transform>(event.npc)) else {
        return;
    };
    let (at, chunks) = (BlockPos::containing(place.position), world.resource::<Chunks>());
    let ground = crate::sandbox::footing::nearest(chunks, place.position.with_y(320.0));
    let spawn = SpawnRecord {
        role: npc.role.clone(),
        kind: event.kind,
        rule: event.rule.clone(),
        position: [at.x, at.y, at.z],
        is_underground: ground.is_some_and(|ground| ground.y > place.position.y + 4.0)
            && chunks.column(at.chunk()).and_then(|column| column.height(at.x, at.z)) > Some(at.y),
    };
    world.resource_mut::<Events>().spawns.push(spawn);
}

/// What is learnt by sampling the world from time to time.
#[derive(Default)]
pub(super) struct RunRecord {
    pub(super) samples: Vec<Sample>,
    first_day: i64,
    counts: BTreeMap<String, Vec<u32>>,
    /// The roles of stored NPCs that no loaded pack defines.
    pub(super) unknown_roles: BTreeSet<String>,
    /// The environments that have ticked.
    pub(super) environments: BTreeSet<String>,
    /// The greatest share that each world spawn and role has had.
    pub(super) shares: BTreeMap<(String, String), f64>,
    /// For each of the subject's rules, whether its hour and moon have come.
    pub(super) was_in_window: Vec<bool>,
    pub(super) cap: Option<u32>,
    pub(super) has_met_cap: bool,
}

impl RunRecord {
    pub(super) fn new(sandbox: &mut Sandbox<'_>) -> Self {
        let gameplay = sandbox.world().resource::<WorldSettings>().gameplay.clone();
        Self {
            first_day: sandbox.clock().now.as_second().div_euclid(86_400),
            was_in_window: vec![false; sandbox.subject.rules.len()],
            cap: sandbox.content.gameplay(&gameplay).max_environmental_npc_spawns,
            ..Self::default()
        }
    }

    pub(super) fn note_windows(&mut self, sandbox: &mut Sandbox<'_>) {
        let clock = sandbox.clock();
        let (second, phase) = (clock.second_of_day(), clock.moon_phase());
        for (was, rule) in self.was_in_window.iter_mut().zip(&sandbox.subject.rules) {
            *was |=
                rule.conditions().is_none_or(|own| own.window.contains(second, phase)) && rule.moon_weight(phase) > 0.0;
        }
    }

    pub(super) fn sample(&mut self, sandbox: &mut Sandbox<'_>) {
        let (clock, world, taken) = (sandbox.clock(), sandbox.world(), self.samples.len() + 1);
        for counts in self.counts.values_mut() {
            counts.push(0);
        }
        for (npc, is_alive) in world.query_filtered::<(&Npc, Has<Mind>), Without<Leaving>>().iter(world) {
            if is_alive {
                self.counts.entry(npc.role.clone()).or_insert_with(|| vec![0; taken])[taken - 1] += 1
            } else {
                _ = self.unknown_roles.insert(npc.role.clone())
            }
        }
        let mut wildlife = 0;
        for environment in hylith_spawning::populations(world) {
            let mut shares = BTreeMap::<_, f64>::new();
            for role in environment.roles {
                wildlife += role.actual;
                *shares.entry((role.rule, role.role)).or_default() += role.expected;
            }
            for (key, share) in shares {
                self.shares.entry(key).and_modify(|max| *max = max.max(share)).or_insert(share);
            }
            self.environments.insert(environment.environment);
        }
        self.has_met_cap |= self.cap.is_some_and(|cap| wildlife >= cap);
        let day = clock.now.as_second().div_euclid(86_400) - self.first_day + 1;
        self.samples.push(Sample {
            day,
            time: moment::format_clock(&clock),
            is_day: clock.is_day(),
            moon: clock.moon_phase(),
        });
    }

    /// Each role that was seen, the subject's first and then the commonest, and where they appeared.
    pub(super) fn populations(&mut self, sandbox: &mut Sandbox<'_>) -> (Vec<Population>, Vec<SpawnRecord>) {
        let Events { mut roles, spawns } = std::mem::take(&mut *sandbox.world().resource_mut::<Events>());
        for (role, counts) in std::mem::take(&mut self.counts) {
            roles.entry(role).or_default().counts = counts;
        }
        let asked: Vec<_> = sandbox
            .subject
            .rules
            .iter()
            .flat_map(|rule| sandbox.subject.roles(rule))
            .chain(sandbox.subject.id.as_deref())
            .collect();
        let complete = |(role, mut population): (String, Population)| {
            population.counts.resize(self.samples.len(), 0);
            let counts = &population.counts;
            Population {
                is_subject: asked.iter().any(|id| id.eq_ignore_ascii_case(&role)),
                role,
                peak: counts.iter().copied().max().unwrap_or(0),
                mean: (counts.iter().copied().map(f64::from).sum::<f64>() / counts.len() as f64 * 100.0).round()
                    / 100.0,
                at_end: counts.last().copied().unwrap_or(0),
                ..population
            }
        };
        let mut all: Vec<_> = roles.into_iter().map(complete).collect();
        all.sort_by(|a, b| b.is_subject.cmp(&a.is_subject).then(b.mean.total_cmp(&a.mean)));
        (all, spawns)
    }
}
