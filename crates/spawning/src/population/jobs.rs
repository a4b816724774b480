//! The search for places for missing wildlife. A job tries one role in the stacks of one column, a few each tick.

use std::ops::RangeInclusive;

use bevy_ecs::prelude::*;
use fastrand::Rng;
use hylith_ecs::Delta;
use hylith_voxel::{ChunkPos, EnvironmentId, FOOTPRINT};
use hylith_world::{Chunks, GameClock, TICK};

use super::{EnvironmentState, Population, RoleState, is_due};
use crate::audit::Audit;
use crate::candidate::Candidate;
use crate::position::{ScaledRole, Spot};
use crate::span::BlockStack;
use crate::spawn::{FlockSpawn, flock_size};
use crate::suppression::SuppressionZones;
use crate::view::{SpawnView, between, draw, fork_rng};
use crate::{Rejection, RuleKind, Tallies, Tally};

/// The most jobs that run at once in a world.
const MAX_JOBS: usize = 20;
/// The work that a job may do in one tick. Testing one span costs 1.
const JOB_BUDGET: i32 = 64;
/// What finding the spans at one x and z costs.
const STACK_COST: i32 = 3;
/// A tick that lasts this many normal ticks, as in a simulation, runs as many rounds of jobs. A tick that is merely
/// late runs one.
const CATCH_UP_ROUNDS: RangeInclusive<f64> = 8.0..=300.0;
/// The most columns from which a job's column is drawn.
const MAX_SAMPLED_COLUMNS: usize = 256;
/// The ticks for which a job waits for light.
const MAX_LIGHT_WAIT_TICKS: u32 = 30;
/// The seconds for which a role is not tried in a column after its first failure there. Each further failure doubles
/// this, up to 16 times.
const RETRY_DELAY: f64 = 10.0;

/// One search: for a flock of one role, in one environment of one column.
pub(super) struct Job {
    environment: EnvironmentId,
    /// The index into the environment's `role_states`.
    role_index: usize,
    pos: ChunkPos,
    /// The number of NPCs in the flock.
    size: u32,
    scale: f64,
    /// The index of the next x and z in the column. It advances by `stride`, which is odd, so each is visited once.
    stack: usize,
    stride: usize,
    visited: usize,
    /// The ticks that it has waited for light.
    waited: u32,
    /// Whether it waits for light in this tick.
    is_waiting: bool,
    /// Whether it has met ground that no pack defines. That ground may be suitable once its pack is back.
    saw_unknown_block: bool,
    tally: Tally,
}

enum JobResult {
    Found(Spot),
    NothingFound,
    /// It is no longer needed, or its column is gone.
    Dropped,
}

pub(crate) fn work(world: &mut World) {
    let (elapsed, mut rng) = (world.resource::<Delta>().0, fork_rng(world));
    let mut population = world.resource_mut::<Population>();
    population.now += elapsed.as_secs_f64();
    for job in population.jobs.iter_mut() {
        job.is_waiting = false;
    }
    let ticks = elapsed.div_duration_f64(TICK).round();
    let rounds = if ticks < *CATCH_UP_ROUNDS.start() { 1 } else { ticks.min(*CATCH_UP_ROUNDS.end()) as u32 };
    for _ in 0..rounds {
        let (ended, is_idle) = world.resource_scope(|world, mut population: Mut<'_, Population>| {
            let ended = population.round(world, &mut rng);
            (ended, population.jobs.iter().all(|job| job.is_waiting))
        });
        if ended.is_empty() && is_idle {
            break;
        }
        for (job, end) in ended {
            finish(world, job, end);
        }
    }
}

impl Population {
    fn round(&mut self, world: &World, rng: &mut Rng) -> Vec<(Job, JobResult)> {
        let (clock, audit) = (world.resource::<GameClock>(), &mut Audit::silent());
        while self.jobs.len() < MAX_JOBS && self.has_room(audit) && self.is_open(audit, world) && self.start(clock, rng)
        {
        }
        let content = world.resource::<Chunks>().content();
        let (view, mut ended) = (SpawnView::new(world, &content), Vec::new());
        let is_spawning = world.resource::<hylith_world::WorldSettings>().switches.is_spawning_npc;
        for mut job in std::mem::take(&mut self.jobs) {
            let role_state = &self.environments[&job.environment].role_states[job.role_index];
            let is_wanted = is_spawning && is_due(audit, clock, &role_state.rule);
            match if is_wanted { job.advance(&view, role_state, rng) } else { Some(JobResult::Dropped) } {
                Some(end) => ended.push((job, end)),
                None => self.jobs.push(job),
            }
        }
        ended
    }

    /// Starts a job. The environment and the role are drawn by how many NPCs they lack. Returns whether any lacks some.
    fn start(&mut self, clock: &GameClock, rng: &mut Rng) -> bool {
        let (now, phase) = (self.now, clock.moon_phase());
        let shortfall_of = |(role_state, expected): (&RoleState, f64)| {
            let audit = &mut Audit::silent();
            let is_ready = role_state.waits_until <= now
                && role_state.has_room(audit, expected)
                && is_due(audit, clock, &role_state.rule);
            if is_ready { role_state.shortfall(expected) } else { 0.0 }
        };
        let weights = self.environments.values().map(|environment_state| {
            if environment_state.has_room(&mut Audit::silent())
                && environment_state.shares(phase).any(|share| shortfall_of(share) > 0.0)
            {
                environment_state.expected() - f64::from(environment_state.actual())
            } else {
                0.0
            }
        });
        let Some((&environment, environment_state)) =
            draw(rng, weights).and_then(|index| self.environments.iter_mut().nth(index))
        else {
            return false;
        };
        let shortfalls: Vec<_> = environment_state.shares(phase).map(shortfall_of).collect();
        let Some(role_index) = draw(rng, shortfalls.iter().copied()) else { return false };
        let Some(column_index) = environment_state.draw_column(role_index, now, rng) else {
            environment_state.role_states[role_index].waits_until = now + 1.0;
            return true;
        };
        let (column_state, role_state) =
            (&mut environment_state.column_states[column_index], &mut environment_state.role_states[role_index]);
        let size = flock_size(role_state.entry().flock.as_deref(), rng).min(shortfalls[role_index].ceil() as u32);
        column_state.busy_until = f64::INFINITY;
        role_state.pending += size;
        self.jobs.push(Job {
            environment,
            role_index,
            pos: column_state.pos,
            size,
            scale: between(rng, role_state.role.scale),
            stack: rng.usize(..FOOTPRINT),
            stride: rng.usize(FOOTPRINT / 8..FOOTPRINT * 7 / 8) | 1,
            visited: 0,
            waited: 0,
            is_waiting: false,
            saw_unknown_block: false,
            tally: Tally::default(),
        });
        true
    }
}

impl EnvironmentState {
    /// Draws a free column by how many NPCs it lacks, or uniformly if none lacks any.
    fn draw_column(&self, role_index: usize, now: f64, rng: &mut Rng) -> Option<usize> {
        let step = self.column_states.len().div_ceil(MAX_SAMPLED_COLUMNS).max(1);
        let free = (rng.usize(..step)..self.column_states.len()).step_by(step).filter(|&index| {
            let (column_state, history) = (&self.column_states[index], self.column_states[index].histories[role_index]);
            column_state.busy_until <= now && history.is_ready(&mut Audit::silent(), now)
        });
        let free: Vec<_> = free.collect();
        let shortfalls = free
            .iter()
            .map(|&index| self.share_of(self.column_states[index].segments.into()) - self.column_states[index].count);
        draw(rng, shortfalls).map(|index| free[index]).or_else(|| rng.choice(&free).copied())
    }
}

impl Job {
    fn advance(&mut self, view: &SpawnView<'_>, role_state: &RoleState, rng: &mut Rng) -> Option<JobResult> {
        if self.is_waiting {
            return None;
        }
        let (rule, scaled_role) = (&role_state.rule, ScaledRole { role: &role_state.role, scale: self.scale });
        let candidate = Candidate::new(scaled_role, role_state.entry(), &rule.origin, &rule.conditions.light);

        let mut budget = JOB_BUDGET;
        while budget > 0 {
            if self.visited == FOOTPRINT {
                return Some(JobResult::NothingFound);
            }
            let pos = self.pos.block(self.stack as i32 & 31, 0, self.stack as i32 >> 5);
            let Some(stack) = view.stack(pos.x, pos.z) else { return Some(JobResult::Dropped) };
            budget -= STACK_COST;
            match self.try_stack(view, &candidate, &stack, &mut budget, rng) {
                Ok(Some(spot)) => return Some(JobResult::Found(spot)),
                Ok(None) => (self.stack, self.visited) = ((self.stack + self.stride) % FOOTPRINT, self.visited + 1),
                Err(LightUnknown) => {
                    (self.is_waiting, self.waited) = (true, self.waited + 1);
                    if self.waited <= MAX_LIGHT_WAIT_TICKS {
                        return None;
                    }
                    _ = self.tally.note::<()>(Err(Rejection::NotLoaded));
                    return Some(JobResult::NothingFound);
                }
            }
        }
        None
    }

    fn try_stack(
        &mut self,
        view: &SpawnView<'_>,
        candidate: &Candidate<'_>,
        stack: &BlockStack<'_>,
        budget: &mut i32,
        rng: &mut Rng,
    ) -> Result<Option<Spot>, LightUnknown> {
        let environment_runs: Vec<_> =
            stack.environment_runs().into_iter().filter(|(id, _)| *id == self.environment).collect();
        let mut spans: Vec<_> = environment_runs
            .iter()
            .flat_map(|(_, range)| stack.spans(range.clone(), candidate.scaled_role.headroom()))
            .collect();
        if spans.is_empty() && !environment_runs.is_empty() {
            _ = self.tally.note::<()>(Err(Rejection::NoSpan));
        }
        rng.shuffle(&mut spans);
        let (zones, role) = (view.world.resource::<SuppressionZones>(), &candidate.scaled_role.role.name);
        for span in spans {
            *budget -= 1;
            self.saw_unknown_block |= stack.content.block(stack.column.block_id(stack.at(span.ground))).is_placeholder;
            let outcome = candidate.try_span(&mut Audit::silent(), view, stack, &span, candidate.draw_mode(rng));
            if outcome.is_err_and(|why| why == Rejection::NotLoaded)
                && !candidate.light.is_empty()
                && view.light(stack.at(span.ground)).is_none()
            {
                return Err(LightUnknown);
            }
            let outcome = outcome.and_then(|spot| zones.pass(&mut Audit::silent(), spot, role));
            if let Ok(spot) = self.tally.note(outcome) {
                return Ok(Some(spot));
            }
        }
        Ok(None)
    }
}

/// The rule has a condition on light, and the light at the position is not yet computed.
struct LightUnknown;

/// Records a job's result, and spawns its flock if it found a position. A role is marked impossible in a column, until
/// that starts to tick again, if every x and z had spans and the blocks alone ruled them out.
fn finish(world: &mut World, job: Job, end: JobResult) {
    let population = world.resource_mut::<Population>().into_inner();
    let (now, Some(environment_state)) = (population.now, population.environments.get_mut(&job.environment)) else {
        return;
    };
    if let Some(column_state) =
        environment_state.column_state(job.pos).map(|index| &mut environment_state.column_states[index])
    {
        environment_state.segments -= column_state.live_segments();
        let history = &mut column_state.histories[job.role_index];
        column_state.busy_until = if matches!(end, JobResult::Found(_)) { now + 1.0 } else { now };
        match end {
            JobResult::Found(_) => history.failures = 0,
            JobResult::NothingFound => {
                let is_temporary = job.tally.rejections.keys().any(|why| why.is_temporary());
                history.is_impossible = !is_temporary
                    && !job.saw_unknown_block
                    && !environment_state.is_estimate
                    && !job.tally.rejections.contains_key(&Rejection::NoSpan);
                history.retry_at =
                    now + RETRY_DELAY * f64::from(1 << if is_temporary { history.failures.min(4) } else { 6 });
                history.failures += 1;
            }
            JobResult::Dropped => {}
        }
        environment_state.segments += column_state.live_segments();
    }
    let role_state = &mut environment_state.role_states[job.role_index];
    role_state.pending -= job.size;
    let flock = role_state.entry().flock.clone();
    let (rule, role, environment) = (role_state.rule.clone(), role_state.role.clone(), environment_state.name.clone());
    world.resource_mut::<Tallies>().add(RuleKind::WorldSpawn, &rule.name, &role.name, &job.tally);
    if let JobResult::Found(spot) = end {
        let (kind, environment) = (RuleKind::WorldSpawn, Some(environment.as_str()));
        FlockSpawn {
            kind,
            rule: &rule.name,
            role: &role,
            spot,
            size: job.size,
            flock: flock.as_deref(),
            yaw: None,
            environment,
        }
        .spawn(world, (), |_, _| ());
    }
}
