//! How much of the population is assigned to each chunk. New NPCs go to the chunks that have had the fewest.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use hylith_voxel::{ChunkPos, EnvironmentId};
use hylith_world::Chunks;
use serde::{Deserialize, Serialize};

use super::Population;

/// The radius, in columns, within which an excess is passed on first.
const NEAR_RADIUS: i32 = 3;
/// The most further columns that an excess is passed on to.
const MAX_FAR_COLUMNS: usize = 256;

#[derive(Component, Default, Serialize, Deserialize)]
pub(super) struct SpawnCounts {
    #[serde(rename = "EnvironmentSpawnCounts", default)]
    counts: BTreeMap<String, f64>,
}

impl SpawnCounts {
    pub(super) fn get(&self, environment: &str) -> f64 {
        self.counts.get(environment).copied().filter(|count| count.is_finite()).unwrap_or(0.0).max(0.0)
    }
}

/// Adds `amount` NPCs to a column's count, or subtracts them if it is negative. What would take the count above the
/// column's share or below 0 is passed on to the nearest columns.
pub(super) fn adjust_column_counts(world: &mut World, environment: EnvironmentId, pos: ChunkPos, mut amount: f64) {
    let Some(environment_state) = world.resource_mut::<Population>().into_inner().environments.get_mut(&environment)
    else {
        return;
    };
    let ring = |r: i32| {
        (-r..=r).flat_map(move |x| (-r..=r).map(move |z| (x, z))).filter(move |(x, z)| x.abs().max(z.abs()) == r)
    };
    let mut near = (0..=NEAR_RADIUS).flat_map(ring).map(|(x, z)| ChunkPos::new(pos.x + x, pos.z + z));
    let (all, own) = (environment_state.column_states.len(), environment_state.column_state(pos));
    let mut far = (0..all).cycle().skip(own.unwrap_or(0)).take(all.min(MAX_FAR_COLUMNS));
    let mut changed = Vec::new();
    while amount != 0.0
        && let Some(index) = near.find_map(|pos| environment_state.column_state(pos)).or_else(|| far.next())
    {
        let share = environment_state.share_of(environment_state.column_states[index].live_segments());
        let count = &mut environment_state.column_states[index].count;
        let taken = amount.clamp(-*count, (share - *count).max(0.0));
        (*count, amount) = (*count + taken, amount - taken);

        if taken != 0.0 {
            changed.push(index);
        }
    }
    if amount > 0.0
        && let Some(own) = own
    {
        environment_state.column_states[own].count += amount;
        changed.push(own);
    }
    let changed: Vec<_> = changed
        .into_iter()
        .map(|index| (environment_state.column_states[index].pos, environment_state.column_states[index].count))
        .collect();
    let name = environment_state.name.clone();
    for (pos, count) in changed {
        if let Some(mut column) =
            world.resource::<Chunks>().entity(pos).and_then(|column| world.get_entity_mut(column).ok())
        {
            column.entry::<SpawnCounts>().or_default().get_mut().counts.insert(name.clone(), count);
        }
    }
}
