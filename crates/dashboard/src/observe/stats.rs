//! A world's figures, summed up once a second whether or not anyone looks, so that the charts have a history.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bevy_ecs::prelude::*;
use hylith_ecs::{Phase, RunMode, Timings};
use hylith_npc::Npc;
use hylith_play::Strain;
use hylith_server::{Session, resident_bytes};
use hylith_spawning::{EnvironmentPopulation, populations};
use hylith_world::{Chunks, TICK, Tick};
use serde::Serialize;
use serde_json::Value;

use super::{Observed, scene};

/// How many seconds of tick statistics are kept.
const SECONDS_KEPT: usize = 600;
/// The seconds between two counts of the NPCs.
const POPULATION_INTERVAL_SECONDS: u64 = 5;
/// How many such counts are kept.
const POPULATION_SAMPLES_KEPT: usize = 360;
/// The weight of the last second in a system's mean time.
const SMOOTHING: f64 = 0.2;
/// The last bucket of the histogram of tick times.
const MAX_HISTOGRAM_MS: usize = 250;

#[derive(Clone, Default, Serialize)]
pub(crate) struct Stats {
    pub(crate) ticks: u64,
    pub(crate) slow_ticks: u64,
    /// How many ticks took each whole number of milliseconds. The last counts all longer ones too.
    ticks_by_ms: Vec<u64>,
    pub(crate) view_limit: Option<u8>,
    pub(crate) view_cuts: u64,
    pub(crate) players: usize,
    pub(crate) npcs: usize,
    pub(crate) chunks: ChunkCounts,
    /// Whether its creatures, crops and clock stand still.
    pub(crate) is_paused: bool,
    pub(crate) systems: Vec<SystemTime>,
    history: VecDeque<Second>,
    #[serde(skip)]
    pub(crate) clock: Value,
    #[serde(skip)]
    pub(crate) population_samples: Arc<VecDeque<Arc<PopulationSample>>>,
    #[serde(skip)]
    pub(crate) taken: Option<Instant>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct ChunkCounts {
    pub(crate) loaded: usize,
    pub(crate) ticking: usize,
    pub(crate) unsaved: usize,
    pub(crate) generated: u64,
}

#[derive(Clone, Serialize)]
pub(crate) struct SystemTime {
    pub(crate) name: hylith_ecs::Label,
    phase: &'static str,
    /// For each tick, over the last few seconds.
    mean_ms: f64,
    pub(crate) total_seconds: f64,
    #[serde(skip)]
    this_second: Duration,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Second {
    /// In milliseconds since 1970.
    time: i64,
    tps: f64,
    /// The mean for each tick in the phases receive, simulate and send.
    phase_ms: [f64; 3],
    longest_ms: f64,
    memory_bytes: Option<usize>,
}

/// The expected and the actual number of each role, by environment.
#[derive(Serialize)]
pub(crate) struct PopulationSample {
    time: i64,
    environments: Vec<Counts>,
}

type Counts = (String, Vec<(String, f32, u32)>);

/// The sums for the current second, and the statistics that they are added to when it ends.
#[derive(Default)]
pub(super) struct Accumulator {
    stats: Stats,
    elapsed: Duration,
    ticks: u32,
    seconds: u64,
    phases: [Duration; 3],
    longest: Duration,
}

pub(super) fn measure(world: &mut World, mut accumulator: Local<Accumulator>) {
    accumulator.add(world.resource(), world.resource::<Tick>().elapsed);
    if accumulator.elapsed >= Duration::from_secs(1) || accumulator.stats.taken.is_none() {
        accumulator.finish_second(world);
        let stats = Arc::new(accumulator.stats.clone());
        *world.resource::<Observed>().0.stats.lock() = stats;
    }
}

impl Accumulator {
    fn add(&mut self, timings: &Timings, elapsed: Duration) {
        let (mut total, mut next) = (Duration::ZERO, 0);
        for timing in timings.last_tick() {
            let phase = [Phase::Receive, Phase::Simulate].iter().position(|&phase| phase == timing.phase).unwrap_or(2);
            let systems = &mut self.stats.systems;
            // The systems come in the same order each tick, so the next one is found at once.
            let found = (next..systems.len()).chain(0..next).find(|&at| systems[at].name == timing.system);
            next = found.unwrap_or_else(|| {
                let (name, phase) = (timing.system.clone(), ["receive", "simulate", "send"][phase]);
                systems.insert(
                    next,
                    SystemTime { name, phase, mean_ms: 0.0, total_seconds: 0.0, this_second: Duration::ZERO },
                );
                next
            });
            systems[next].this_second += timing.took;
            self.phases[phase] += timing.took;
            (total, next) = (total + timing.took, next + 1);
        }
        let (counts, millis) = (&mut self.stats.ticks_by_ms, MAX_HISTOGRAM_MS.min(total.as_millis() as usize));
        counts.resize(counts.len().max(millis + 1), 0);
        counts[millis] += 1;
        (self.elapsed, self.ticks, self.longest) = (self.elapsed + elapsed, self.ticks + 1, self.longest.max(total));
        (self.stats.ticks, self.stats.slow_ticks) =
            (self.stats.ticks + 1, self.stats.slow_ticks + u64::from(total > TICK));
    }

    fn finish_second(&mut self, world: &mut World) {
        let Self { stats: mut all, elapsed, ticks, seconds, phases, longest } = std::mem::take(self);
        let (time, ticks) = (jiff::Timestamp::now().as_millisecond(), f64::from(ticks));
        let mean_ms = |sum: Duration| sum.as_secs_f64() * 1000.0 / ticks;
        for system in &mut all.systems {
            let sum = std::mem::take(&mut system.this_second);
            system.mean_ms += (mean_ms(sum) - system.mean_ms) * SMOOTHING.max(1.0 / seconds.max(1) as f64);
            system.total_seconds += sum.as_secs_f64();
        }
        if all.taken.replace(Instant::now()).is_some() {
            let (tps, longest_ms) = (ticks / elapsed.as_secs_f64(), longest.as_secs_f64() * 1000.0);
            let second =
                Second { time, tps, phase_ms: phases.map(mean_ms), longest_ms, memory_bytes: resident_bytes() };
            push_bounded(&mut all.history, second, SECONDS_KEPT);
        }
        if seconds.is_multiple_of(POPULATION_INTERVAL_SECONDS) {
            let environments = populations(world).into_iter().filter(|all| all.segments > 0).map(counts).collect();
            push_bounded(
                Arc::make_mut(&mut all.population_samples),
                Arc::new(PopulationSample { time, environments }),
                POPULATION_SAMPLES_KEPT,
            );
        }
        all.players = world.query::<&Session>().iter(world).count();
        all.npcs = world.query::<&Npc>().iter(world).count();
        if let Some(strain) = world.get_resource::<Strain>() {
            (all.view_limit, all.view_cuts) = (strain.view_limit(), strain.view_cuts());
        }
        let chunks = world.resource::<Chunks>();
        all.chunks = ChunkCounts {
            loaded: chunks.loaded_count(),
            ticking: chunks.ticking_columns().len(),
            unsaved: chunks.unsaved_count(),
            generated: chunks.stats().generated,
        };
        all.is_paused = *world.resource::<RunMode>() != RunMode::Running;
        all.clock = scene::clock(world.resource());
        (self.stats, self.seconds) = (all, seconds + 1);
    }
}

fn counts(all: EnvironmentPopulation) -> Counts {
    (all.environment, all.roles.into_iter().map(|role| (role.role, role.expected as f32, role.actual)).collect())
}

fn push_bounded<T>(list: &mut VecDeque<T>, item: T, most: usize) {
    if list.len() == most {
        list.pop_front();
    }
    list.push_back(item);
}
