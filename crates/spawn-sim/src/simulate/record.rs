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

use crate::stage::{Stage, moment};

/// The most spawns of one role whose places are kept.
const MOST_PLACES: u64 = 400;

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
pub(crate) struct Birth {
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
    births: Vec<Birth>,
}

impl Plugin for Recorder {
    fn build_world(&self, scope: &mut WorldScope<'_>) {
        scope.world_mut().init_resource::<Events>();
        scope.add_system(SystemSpec::on("sandbox::spawned", spawned));
        scope.add_system(SystemSpec::on("sandbox::despawned", |world, event: &mut Raised<NpcDespawned>| {
            tally(world, event.npc).into_iter().for_each(|role| *role.despawned.entry(event.cause).or_default() += 1);
        }));
        scope.add_system(SystemSpec::on("sandbox::died", |world, event: &mut Raised<NpcDeath>| {
            tally(world, event.npc).into_iter().for_each(|role| role.died += 1);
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
    let is_kept = population.spawned <= MOST_PLACES;
    let Some((npc, place)) = world.get::<Npc>(event.npc).zip(world.get::<Transform>(event.npc)).filter(|_| is_kept)
    else {
        return;
    };
    let (at, chunks) = (BlockPos::containing(place.position), world.resource::<Chunks>());
    let ground = crate::stage::footing::nearest(chunks, place.position.with_y(320.0));
    let birth = Birth {
        role: npc.role.clone(),
        kind: event.kind,
        rule: event.rule.clone(),
        position: [at.x, at.y, at.z],
        is_underground: ground.is_some_and(|ground| ground.y > place.position.y + 4.0)
            && chunks.column(at.chunk()).and_then(|column| column.height(at.x, at.z)) > Some(at.y),
    };
    world.resource_mut::<Events>().births.push(birth);
}

/// What is seen by looking at the world from time to time.
#[derive(Default)]
pub(super) struct Record {
    pub(super) samples: Vec<Sample>,
    first_day: i64,
    counts: BTreeMap<String, Vec<u32>>,
    /// The roles of stored NPCs that cannot be brought to life.
    pub(super) inert: BTreeSet<String>,
    /// The environments that have ticked.
    pub(super) environments: BTreeSet<String>,
    /// The greatest share that each world spawn and role has had.
    pub(super) shares: BTreeMap<(String, String), f64>,
    /// For each of the subject's rules, whether its hour and moon have come.
    pub(super) was_in_season: Vec<bool>,
    pub(super) cap: Option<u32>,
    pub(super) has_met_cap: bool,
}

impl Record {
    pub(super) fn new(stage: &mut Stage<'_>) -> Self {
        let gameplay = stage.world().resource::<WorldSettings>().gameplay.clone();
        Self {
            first_day: stage.clock().now.as_second().div_euclid(86_400),
            was_in_season: vec![false; stage.subject.rules.len()],
            cap: stage.content.gameplay(&gameplay).max_environmental_npc_spawns,
            ..Self::default()
        }
    }

    pub(super) fn note_windows(&mut self, stage: &mut Stage<'_>) {
        let clock = stage.clock();
        let (second, phase) = (clock.second_of_day(), clock.moon_phase());
        for (was, rule) in self.was_in_season.iter_mut().zip(&stage.subject.rules) {
            *was |=
                rule.conditions().is_none_or(|own| own.window.contains(second, phase)) && rule.moon_weight(phase) > 0.0;
        }
    }

    pub(super) fn sample(&mut self, stage: &mut Stage<'_>) {
        let (clock, world, taken) = (stage.clock(), stage.world(), self.samples.len() + 1);
        self.counts.values_mut().for_each(|counts| counts.push(0));
        for (npc, is_alive) in world.query_filtered::<(&Npc, Has<Mind>), Without<Leaving>>().iter(world) {
            match is_alive {
                true => self.counts.entry(npc.role.clone()).or_insert_with(|| vec![0; taken])[taken - 1] += 1,
                false => _ = self.inert.insert(npc.role.clone()),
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
                self.shares.entry(key).and_modify(|most| *most = most.max(share)).or_insert(share);
            }
            self.environments.insert(environment.environment);
        }
        self.has_met_cap |= self.cap.is_some_and(|cap| wildlife >= cap);
        let day = clock.now.as_second().div_euclid(86_400) - self.first_day + 1;
        self.samples.push(Sample {
            day,
            time: moment::clock_face(&clock),
            is_day: clock.is_day(),
            moon: clock.moon_phase(),
        });
    }

    /// Each role that was seen, the subject's first and then the commonest, and where they appeared.
    pub(super) fn populations(&mut self, stage: &mut Stage<'_>) -> (Vec<Population>, Vec<Birth>) {
        let Events { mut roles, births } = std::mem::take(&mut *stage.world().resource_mut::<Events>());
        std::mem::take(&mut self.counts)
            .into_iter()
            .for_each(|(role, counts)| roles.entry(role).or_default().counts = counts);
        let asked: Vec<_> = stage
            .subject
            .rules
            .iter()
            .flat_map(|rule| stage.subject.roles(rule))
            .chain(stage.subject.id.as_deref())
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
        (all, births)
    }
}
