//! The search for places for missing wildlife. A job tries one role in the stacks of one column, a few each tick.

use std::ops::RangeInclusive;

use bevy_ecs::prelude::*;
use fastrand::Rng;
use hylith_ecs::Delta;
use hylith_voxel::{ChunkPos, EnvironmentId, FOOTPRINT};
use hylith_world::{Chunks, GameClock, TICK};

use super::{Habitat, Niche, Population, is_due};
use crate::audit::Audit;
use crate::birth::{Birth, flock_size};
use crate::position::{Fitting, Spot};
use crate::seeker::Seeker;
use crate::site::{Site, between, draw, fork};
use crate::span::Stack;
use crate::suppression::Zones;
use crate::{Rejection, RuleKind, Tallies, Tally};

const MOST_JOBS: usize = 20;
/// What a job may spend in a tick, and what a stack costs. A span costs 1.
const BUDGET: i32 = 64;
const STACK_COST: i32 = 3;
/// A tick that is this many times too long, as in a simulation, gets this many budgets. A late one gets only its own.
const ROUNDS: RangeInclusive<f64> = 8.0..=300.0;
/// The most columns that are weighed against each other for a job.
const MOST_WEIGHED: usize = 256;
/// The ticks for which a job waits for light.
const PATIENCE: u32 = 30;
/// The seconds for which a role leaves a column alone after its first fruitless round. They double up to 16 times this.
const REST: f64 = 10.0;

pub(super) struct Job {
    environment: EnvironmentId,
    niche: usize,
    pos: ChunkPos,
    size: u32,
    scale: f64,
    /// The stacks are visited in steps of an odd stride, which meets each once.
    stack: usize,
    stride: usize,
    visited: usize,
    /// The ticks that it has waited for light, and whether it is doing so in this one.
    waited: u32,
    is_waiting: bool,
    /// It has met ground that no pack defines, which may be right once that pack is back.
    is_unsure: bool,
    tally: Tally,
}

enum End {
    Found(Spot),
    Fruitless,
    /// It is no longer needed, or its column is gone.
    Dropped,
}

pub(crate) fn work(world: &mut World) {
    let (elapsed, mut rng) = (world.resource::<Delta>().0, fork(world));
    let mut population = world.resource_mut::<Population>();
    population.now += elapsed.as_secs_f64();
    population.jobs.iter_mut().for_each(|job| job.is_waiting = false);
    let ticks = elapsed.div_duration_f64(TICK).round();
    for _ in 0..if ticks < *ROUNDS.start() { 1 } else { ticks.min(*ROUNDS.end()) as u32 } {
        let (ended, is_idle) = world.resource_scope(|world, mut population: Mut<'_, Population>| {
            let ended = population.round(world, &mut rng);
            (ended, population.jobs.iter().all(|job| job.is_waiting))
        });
        if ended.is_empty() && is_idle {
            break;
        }
        ended.into_iter().for_each(|(job, end)| finish(world, job, end));
    }
}

impl Population {
    fn round(&mut self, world: &World, rng: &mut Rng) -> Vec<(Job, End)> {
        let (clock, audit) = (world.resource::<GameClock>(), &mut Audit::silent());
        while self.jobs.len() < MOST_JOBS
            && self.has_room(audit)
            && self.is_open(audit, world)
            && self.start(clock, rng)
        {}
        let content = world.resource::<Chunks>().content();
        let (site, mut ended) = (Site::new(world, &content), Vec::new());
        let is_spawning = world.resource::<hylith_world::WorldSettings>().switches.is_spawning_npc;
        for mut job in std::mem::take(&mut self.jobs) {
            let niche = &self.habitats[&job.environment].niches[job.niche];
            let is_wanted = is_spawning && is_due(audit, clock, &niche.rule);
            match if is_wanted { job.advance(&site, niche, rng) } else { Some(End::Dropped) } {
                Some(end) => ended.push((job, end)),
                None => self.jobs.push(job),
            }
        }
        ended
    }

    /// Draws an environment and a role by what they lack. It tells whether there was anything to draw.
    fn start(&mut self, clock: &GameClock, rng: &mut Rng) -> bool {
        let (now, phase) = (self.now, clock.moon_phase());
        let lack = |(niche, expected): (&Niche, f64)| {
            let audit = &mut Audit::silent();
            let is_ready =
                niche.waits_until <= now && niche.has_room(audit, expected) && is_due(audit, clock, &niche.rule);
            if is_ready { niche.shortfall(expected) } else { 0.0 }
        };
        let weights = self.habitats.values().map(|habitat| {
            match habitat.has_room(&mut Audit::silent()) && habitat.shares(phase).any(|share| lack(share) > 0.0) {
                true => habitat.expected() - f64::from(habitat.actual()),
                false => 0.0,
            }
        });
        let Some((&environment, habitat)) = draw(rng, weights).and_then(|index| self.habitats.iter_mut().nth(index))
        else {
            return false;
        };
        let lacks: Vec<_> = habitat.shares(phase).map(lack).collect();
        let Some(niche) = draw(rng, lacks.iter().copied()) else { return false };
        let Some(patch) = habitat.draw_patch(niche, now, rng) else {
            habitat.niches[niche].waits_until = now + 1.0;
            return true;
        };
        let (patch, own) = (&mut habitat.patches[patch], &mut habitat.niches[niche]);
        let size = flock_size(own.entry().flock.as_deref(), rng).min(lacks[niche].ceil() as u32);
        (patch.busy_until, own.promised) = (f64::INFINITY, own.promised + size);
        self.jobs.push(Job {
            environment,
            niche,
            pos: patch.pos,
            size,
            scale: between(rng, own.role.scale),
            stack: rng.usize(..FOOTPRINT),
            stride: rng.usize(FOOTPRINT / 8..FOOTPRINT * 7 / 8) | 1,
            visited: 0,
            waited: 0,
            is_waiting: false,
            is_unsure: false,
            tally: Tally::default(),
        });
        true
    }
}

impl Habitat {
    /// A free patch, drawn by what it lacks, or evenly if none lacks anything.
    fn draw_patch(&self, niche: usize, now: f64, rng: &mut Rng) -> Option<usize> {
        let step = self.patches.len().div_ceil(MOST_WEIGHED).max(1);
        let free = (rng.usize(..step)..self.patches.len()).step_by(step).filter(|&index| {
            let (patch, trial) = (&self.patches[index], self.patches[index].trials[niche]);
            patch.busy_until <= now && trial.is_ready(&mut Audit::silent(), now)
        });
        let free: Vec<_> = free.collect();
        let lacks =
            free.iter().map(|&index| self.share_of(self.patches[index].segments.into()) - self.patches[index].count);
        draw(rng, lacks).map(|index| free[index]).or_else(|| rng.choice(&free).copied())
    }
}

impl Job {
    fn advance(&mut self, site: &Site<'_>, niche: &Niche, rng: &mut Rng) -> Option<End> {
        if self.is_waiting {
            return None;
        }
        let (rule, fitting) = (&niche.rule, Fitting { role: &niche.role, scale: self.scale });
        let seeker = Seeker::new(fitting, niche.entry(), &rule.origin, &rule.conditions.light);

        let mut budget = BUDGET;
        while budget > 0 {
            if self.visited == FOOTPRINT {
                return Some(End::Fruitless);
            }
            let pos = self.pos.block(self.stack as i32 & 31, 0, self.stack as i32 >> 5);
            let Some(stack) = site.stack(pos.x, pos.z) else { return Some(End::Dropped) };
            budget -= STACK_COST;
            match self.try_stack(site, &seeker, &stack, &mut budget, rng) {
                Ok(Some(spot)) => return Some(End::Found(spot)),
                Ok(None) => (self.stack, self.visited) = ((self.stack + self.stride) % FOOTPRINT, self.visited + 1),
                Err(LightUnknown) => {
                    (self.is_waiting, self.waited) = (true, self.waited + 1);
                    return (self.waited > PATIENCE)
                        .then(|| _ = self.tally.note::<()>(Err(Rejection::NotLoaded)))
                        .map(|()| End::Fruitless);
                }
            }
        }
        None
    }

    fn try_stack(
        &mut self,
        site: &Site<'_>,
        seeker: &Seeker<'_>,
        stack: &Stack<'_>,
        budget: &mut i32,
        rng: &mut Rng,
    ) -> Result<Option<Spot>, LightUnknown> {
        let stretches: Vec<_> = stack.stretches().into_iter().filter(|(id, _)| *id == self.environment).collect();
        let mut spans: Vec<_> =
            stretches.iter().flat_map(|(_, range)| stack.spans(range.clone(), seeker.fitting.headroom())).collect();
        if spans.is_empty() && !stretches.is_empty() {
            _ = self.tally.note::<()>(Err(Rejection::NoSpan));
        }
        rng.shuffle(&mut spans);
        let (zones, role) = (site.world.resource::<Zones>(), &seeker.fitting.role.name);
        for span in spans {
            *budget -= 1;
            self.is_unsure |= stack.content.block(stack.column.block_id(stack.at(span.ground))).is_placeholder;
            let outcome = seeker.try_span(&mut Audit::silent(), site, stack, &span, seeker.draw_mode(rng));
            if outcome.is_err_and(|why| why == Rejection::NotLoaded)
                && !seeker.light.is_empty()
                && site.light(stack.at(span.ground)).is_none()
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

struct LightUnknown;

/// A role is hopeless in a patch, until that ticks anew, if every stack had spans and the blocks alone ruled them out.
fn finish(world: &mut World, job: Job, end: End) {
    let population = world.resource_mut::<Population>().into_inner();
    let (now, Some(habitat)) = (population.now, population.habitats.get_mut(&job.environment)) else { return };
    if let Some(patch) = habitat.patch(job.pos).map(|index| &mut habitat.patches[index]) {
        habitat.segments -= patch.live_segments();
        let trial = &mut patch.trials[job.niche];
        patch.busy_until = if matches!(end, End::Found(_)) { now + 1.0 } else { now };
        match end {
            End::Found(_) => trial.failures = 0,
            End::Fruitless => {
                let may_pass = job.tally.rejections.keys().any(|why| why.is_passing());
                trial.is_hopeless = !may_pass
                    && !job.is_unsure
                    && !habitat.is_guessed
                    && !job.tally.rejections.contains_key(&Rejection::NoSpan);
                trial.rests_until = now + REST * f64::from(1 << if may_pass { trial.failures.min(4) } else { 6 });
                trial.failures += 1;
            }
            End::Dropped => {}
        }
        habitat.segments += patch.live_segments();
    }
    let niche = &mut habitat.niches[job.niche];
    niche.promised -= job.size;
    let (rule, role, environment) = (niche.rule.clone(), niche.role.clone(), habitat.name.clone());
    world.resource_mut::<Tallies>().add(RuleKind::WorldSpawn, &rule.name, &role.name, &job.tally);
    if let End::Found(spot) = end {
        let (kind, environment) = (RuleKind::WorldSpawn, Some(environment.as_str()));
        Birth { kind, rule: &rule.name, role: &role, spot, size: job.size, yaw: None, environment }.happen(
            world,
            (),
            |_, _| (),
        );
    }
}
