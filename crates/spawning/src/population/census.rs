//! Keeps the numbers true: which columns tick, which NPCs count, and which must go.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use hylith_ecs::{AddReason, EntityAdded, EntityRemoving, Raised, RemoveReason};
use hylith_npc::{Leaving, Mind, Npc};
use hylith_voxel::{ChunkPos, Column, EnvironmentId, FOOTPRINT};
use hylith_world::{Chunks, GameClock, Transform, WorldSettings};

use super::counts::{self, SpawnCounts};
use super::{Habitat, Patch, Population, Trial};
use crate::DespawnCause;
use crate::birth::send_away;
use crate::calendar::is_open;
use crate::site::{between, fork};

/// The most new columns that one census counts.
const MOST_COLUMNS: usize = 64;
/// The seconds until an NPC first asks whether it must go, and between later times.
const FIRST_CHECK: [f64; 2] = [1.0, 5.0];
const CHECK: f64 = 30.0;

/// On an NPC that belongs to a niche.
#[derive(Component, Clone, Copy)]
struct Counted {
    environment: EnvironmentId,
    niche: usize,
    checks_at: f64,
}

pub(crate) fn census(world: &mut World) {
    let is_complete =
        world.resource_scope(|world, mut population: Mut<'_, Population>| population.follow_columns(world));
    // The NPCs of a column that is not counted yet would seem too many.
    if is_complete {
        cull(world);
    }
}

impl Population {
    fn follow_columns(&mut self, world: &World) -> bool {
        let chunks = world.resource::<Chunks>();
        if self.columns.keys().copied().eq(chunks.ticking_columns()) {
            return true;
        }
        for (pos, environments) in self.columns.extract_if(.., |&pos, _| !chunks.is_ticking(pos)) {
            for environment in environments {
                if let Some(habitat) = self.habitats.get_mut(&environment)
                    && let Some(patch) = habitat.patch(pos)
                {
                    habitat.segments -= habitat.patches.remove(patch).live_segments();
                }
            }
        }
        let new: Vec<_> = chunks.ticking_columns().filter(|pos| !self.columns.contains_key(pos)).collect();
        for &pos in new.iter().take(MOST_COLUMNS) {
            let segments = chunks.column(pos).map(segments).unwrap_or_default();
            let stored = chunks.entity(pos).and_then(|column| world.get::<SpawnCounts>(column));
            for (&environment, &segments) in &segments {
                let habitat = self.habitat(world, environment);
                let count = stored.map_or(0.0, |stored| stored.get(&habitat.name));
                habitat.add_patch(pos, segments, count);
            }
            self.columns.insert(pos, segments.into_keys().collect());
        }
        new.len() <= MOST_COLUMNS
    }
}

impl Habitat {
    fn add_patch(&mut self, pos: ChunkPos, segments: u32, count: f64) {
        let patch = Patch { pos, segments, count, busy_until: 0.0, trials: vec![Trial::default(); self.niches.len()] };
        self.segments += patch.live_segments();
        self.patches.insert(self.patches.partition_point(|other| other.pos < pos), patch);
    }
}

/// The number of vertical stretches that each environment has in a column.
fn segments(column: &Column) -> BTreeMap<EnvironmentId, u32> {
    let (mut below, mut counts) = ([None; FOOTPRINT], BTreeMap::new());
    for section in column.sections() {
        if section.environments().only().is_some_and(|only| below.iter().all(|&id| id == Some(only))) {
            continue;
        }
        let mut stack = 0;
        for (last, id) in section.environments().runs() {
            if below[stack].replace(id) != Some(id) {
                *counts.entry(id).or_default() += 1;
            }
            stack += usize::from(last == 31);
        }
    }
    counts
}

/// An NPC counts if its environment still has its role, by the same file. Any other is left in peace.
pub(crate) fn count(world: &mut World, added: &mut Raised<EntityAdded>) {
    enrol(world, added.entity, added.reason == AddReason::Spawn);
}

/// Starts over with reloaded rules and environments, in the columns that were counted.
pub(crate) fn recount(world: &mut World) {
    let before = std::mem::take(&mut *world.resource_mut::<Population>());
    let mut population = Population { now: before.now, columns: before.columns, ..Population::default() };
    for (environment, habitat) in before.habitats {
        habitat
            .patches
            .iter()
            .for_each(|patch| population.habitat(world, environment).add_patch(patch.pos, patch.segments, patch.count));
    }
    world.insert_resource(population);
    for npc in world.query_filtered::<Entity, With<Npc>>().iter(world).collect::<Vec<_>>() {
        if !world.entity_mut(npc).remove::<Counted>().contains::<Leaving>() {
            enrol(world, npc, false);
        }
    }
}

fn enrol(world: &mut World, entity: Entity, is_new: bool) {
    let first_check = between(&mut fork(world), FIRST_CHECK);
    let counted = world.resource_scope(|world, mut population: Mut<'_, Population>| {
        let (npc, _) = world.entity(entity).get_components::<(&Npc, &Mind)>().ok()?;
        let environment = world.resource::<Chunks>().content().environment_id(npc.environment.as_ref()?)?;
        let (role, rule, checks_at) =
            (npc.spawned_as.as_ref().unwrap_or(&npc.role), npc.rule.as_ref()?, population.now + first_check);
        let niches = &mut population.habitat(world, environment).niches;
        let niche = niches.iter().position(|niche| {
            niche.role.name.eq_ignore_ascii_case(role) && niche.rule.name.eq_ignore_ascii_case(rule)
        })?;
        niches[niche].actual += 1;
        Some(Counted { environment, niche, checks_at })
    });
    if let Some(counted) = counted {
        world.entity_mut(entity).insert(counted);
        if is_new {
            book(world, entity, counted.environment, 1.0);
        }
    }
}

pub(crate) fn uncount(world: &mut World, removing: &mut Raised<EntityRemoving>) {
    release(world, removing.entity, removing.reason);
}

fn release(world: &mut World, npc: Entity, reason: RemoveReason) {
    let Some(counted) = world.get_entity_mut(npc).ok().and_then(|mut npc| npc.take::<Counted>()) else { return };
    if let Some(habitat) = world.resource_mut::<Population>().habitats.get_mut(&counted.environment) {
        habitat.niches[counted.niche].actual -= 1;
    }
    if reason == RemoveReason::Remove {
        book(world, npc, counted.environment, -1.0);
    }
}

fn book(world: &mut World, npc: Entity, environment: EnvironmentId, amount: f64) {
    if let Some(transform) = world.get::<Transform>(npc) {
        counts::book(world, environment, ChunkPos::containing(transform.position), amount);
    }
}

fn cull(world: &mut World) {
    let (now, clock) = (world.resource::<Population>().now, *world.resource::<GameClock>());
    let is_spawning = world.resource::<WorldSettings>().switches.is_spawning_npc;
    let mut due = Vec::new();
    for (npc, mut counted) in world.query::<(Entity, &mut Counted)>().iter_mut(world) {
        if counted.checks_at <= now {
            counted.checks_at = now + CHECK;
            due.push((npc, *counted));
        }
    }
    for (npc, counted) in due {
        let habitat = world.resource::<Population>().habitats.get(&counted.environment);
        let Some((niche, expected)) = habitat.and_then(|habitat| habitat.shares(clock.moon_phase()).nth(counted.niche))
        else {
            continue;
        };
        let cause = if niche.is_overpopulated(expected) && habitat.is_some_and(|habitat| !habitat.is_guessed) {
            DespawnCause::Overpopulation
        } else if is_spawning && niche.rule.conditions.despawn.is_some_and(|window| is_open(&window, &clock)) {
            DespawnCause::DespawnWindow
        } else {
            continue;
        };
        if send_away(world, npc, cause) {
            release(world, npc, RemoveReason::Remove);
        }
    }
}
