//! The census keeps the population's numbers up to date: which columns tick, which NPCs count, and which must despawn.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use hylith_ecs::{AddReason, EntityAdded, EntityRemoving, Raised, RemoveReason};
use hylith_npc::{Leaving, Mind, Npc};
use hylith_voxel::{ChunkPos, Column, EnvironmentId, FOOTPRINT};
use hylith_world::{Chunks, GameClock, Transform, WorldSettings};

use super::counts::{self, SpawnCounts};
use super::{ColumnState, EnvironmentState, Population, SearchHistory};
use crate::DespawnCause;
use crate::calendar::is_open;
use crate::spawn::despawn_with_cause;
use crate::view::{between, fork_rng};

/// The most new columns that one census counts.
const MAX_COLUMNS: usize = 64;
/// The range of seconds after which a new NPC is first checked for despawning.
const FIRST_CHECK_DELAY: [f64; 2] = [1.0, 5.0];
/// The seconds between later checks.
const CHECK_INTERVAL: f64 = 30.0;

/// Marks an NPC that counts towards a role's population in an environment.
#[derive(Component, Clone, Copy)]
struct Counted {
    environment: EnvironmentId,
    role_state: usize,
    checks_at: f64,
}

pub(crate) fn census(world: &mut World) {
    let is_complete = world.resource_scope(|world, mut population: Mut<'_, Population>| population.sync_columns(world));
    // While columns are uncounted, the expected numbers are too low, and NPCs would be despawned wrongly.
    if is_complete {
        despawn_excess(world);
    }
}

impl Population {
    /// Adds the columns that have started to tick and drops those that have stopped. Returns whether all are counted
    /// now.
    fn sync_columns(&mut self, world: &World) -> bool {
        let chunks = world.resource::<Chunks>();
        let (gone, new) = differences(self.columns.keys().copied(), chunks.ticking_columns());
        for pos in gone {
            for environment in self.columns.remove(&pos).unwrap_or_default() {
                if let Some(environment_state) = self.environments.get_mut(&environment)
                    && let Some(column_state) = environment_state.column_state(pos)
                {
                    environment_state.segments -= environment_state.column_states.remove(column_state).live_segments();
                }
            }
        }
        for &pos in new.iter().take(MAX_COLUMNS) {
            let segments = chunks.column(pos).map(segments).unwrap_or_default();
            let stored = chunks.entity(pos).and_then(|column| world.get::<SpawnCounts>(column));
            for (&environment, &segments) in &segments {
                let environment_state = self.environment_state(world, environment);
                let count = stored.map_or(0.0, |stored| stored.get(&environment_state.name));
                environment_state.add_column(pos, segments, count);
            }
            self.columns.insert(pos, segments.into_keys().collect());
        }
        new.len() <= MAX_COLUMNS
    }
}

/// What only the first of two sorted lists has, and what only the second has. One pass over both costs far less than
/// looking up each of 40,000 columns.
fn differences(
    before: impl Iterator<Item = ChunkPos>,
    now: impl Iterator<Item = ChunkPos>,
) -> (Vec<ChunkPos>, Vec<ChunkPos>) {
    let (mut gone, mut new, mut now) = (Vec::new(), Vec::new(), now.peekable());
    for old in before {
        while let Some(pos) = now.next_if(|&pos| pos < old) {
            new.push(pos);
        }
        if now.next_if_eq(&old).is_none() {
            gone.push(old);
        }
    }
    new.extend(now);
    (gone, new)
}

impl EnvironmentState {
    fn add_column(&mut self, pos: ChunkPos, segments: u32, count: f64) {
        let column_state = ColumnState {
            pos,
            segments,
            count,
            busy_until: 0.0,
            histories: vec![SearchHistory::default(); self.role_states.len()],
        };
        self.segments += column_state.live_segments();
        self.column_states.insert(self.column_states.partition_point(|other| other.pos < pos), column_state);
    }
}

/// The number of *segments* that each environment has in a column. A segment is an unbroken vertical run of one
/// environment at one x and z.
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

/// Counts an added NPC, if the same world spawn still lists its role for its environment. Any other NPC is neither
/// counted nor despawned.
pub(crate) fn count(world: &mut World, added: &mut Raised<EntityAdded>) {
    track(world, added.entity, added.reason == AddReason::Spawn);
}

/// Starts over with reloaded rules and environments, in the columns that were counted.
pub(crate) fn recount(world: &mut World) {
    let before = std::mem::take(&mut *world.resource_mut::<Population>());
    let mut population = Population { now: before.now, columns: before.columns, ..Population::default() };
    for (environment, environment_state) in before.environments {
        for column_state in environment_state.column_states.iter() {
            population.environment_state(world, environment).add_column(
                column_state.pos,
                column_state.segments,
                column_state.count,
            );
        }
    }
    world.insert_resource(population);
    for npc in world.query_filtered::<Entity, With<Npc>>().iter(world).collect::<Vec<_>>() {
        if !world.entity_mut(npc).remove::<Counted>().contains::<Leaving>() {
            track(world, npc, false);
        }
    }
}

fn track(world: &mut World, entity: Entity, is_new: bool) {
    let first_check = between(&mut fork_rng(world), FIRST_CHECK_DELAY);
    let counted = world.resource_scope(|world, mut population: Mut<'_, Population>| {
        let (npc, _) = world.entity(entity).get_components::<(&Npc, &Mind)>().ok()?;
        let environment = world.resource::<Chunks>().content().environment_id(npc.environment.as_ref()?)?;
        let (role, rule, checks_at) =
            (npc.spawned_as.as_ref().unwrap_or(&npc.role), npc.rule.as_ref()?, population.now + first_check);
        let role_states = &mut population.environment_state(world, environment).role_states;
        let role_state = role_states.iter().position(|role_state| {
            role_state.role.name.eq_ignore_ascii_case(role) && role_state.rule.name.eq_ignore_ascii_case(rule)
        })?;
        role_states[role_state].actual += 1;
        Some(Counted { environment, role_state, checks_at })
    });
    if let Some(counted) = counted {
        world.entity_mut(entity).insert(counted);
        if is_new {
            adjust_column_counts(world, entity, counted.environment, 1.0);
        }
    }
}

pub(crate) fn uncount(world: &mut World, removing: &mut Raised<EntityRemoving>) {
    release(world, removing.entity, removing.reason);
}

fn release(world: &mut World, npc: Entity, reason: RemoveReason) {
    let Some(counted) = world.get_entity_mut(npc).ok().and_then(|mut npc| npc.take::<Counted>()) else { return };
    if let Some(environment_state) = world.resource_mut::<Population>().environments.get_mut(&counted.environment) {
        environment_state.role_states[counted.role_state].actual -= 1;
    }
    if reason == RemoveReason::Remove {
        adjust_column_counts(world, npc, counted.environment, -1.0);
    }
}

fn adjust_column_counts(world: &mut World, npc: Entity, environment: EnvironmentId, amount: f64) {
    if let Some(transform) = world.get::<Transform>(npc) {
        counts::adjust_column_counts(world, environment, ChunkPos::containing(transform.position), amount);
    }
}

fn despawn_excess(world: &mut World) {
    let (now, clock) = (world.resource::<Population>().now, *world.resource::<GameClock>());
    let is_spawning = world.resource::<WorldSettings>().switches.is_spawning_npc;
    let mut due = Vec::new();
    for (npc, mut counted) in world.query::<(Entity, &mut Counted)>().iter_mut(world) {
        if counted.checks_at <= now {
            counted.checks_at = now + CHECK_INTERVAL;
            due.push((npc, *counted));
        }
    }
    for (npc, counted) in due {
        let environment_state = world.resource::<Population>().environments.get(&counted.environment);
        let Some((role_state, expected)) = environment_state
            .and_then(|environment_state| environment_state.shares(clock.moon_phase()).nth(counted.role_state))
        else {
            continue;
        };
        let cause = if role_state.is_overpopulated(expected)
            && environment_state.is_some_and(|environment_state| !environment_state.is_estimate)
        {
            DespawnCause::Overpopulation
        } else if is_spawning && role_state.rule.conditions.despawn.is_some_and(|window| is_open(&window, &clock)) {
            DespawnCause::DespawnWindow
        } else {
            continue;
        };
        if despawn_with_cause(world, npc, cause) {
            release(world, npc, RemoveReason::Remove);
        }
    }
}
