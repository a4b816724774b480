//! The part of the population that is booked to each chunk. It steers new NPCs to the chunks that have had the fewest.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use hylith_voxel::{ChunkPos, EnvironmentId};
use hylith_world::Chunks;
use serde::{Deserialize, Serialize};

use super::Population;

/// How many columns away a count spills first.
const NEAR: i32 = 3;
/// How many further columns it may spill to.
const MOST_FAR: usize = 256;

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

/// Books an NPC to a column, or with a negative `amount` takes one back. What the column's share cannot hold, or what
/// it does not have, spills to the nearest others.
pub(super) fn book(world: &mut World, environment: EnvironmentId, pos: ChunkPos, mut amount: f64) {
    let Some(habitat) = world.resource_mut::<Population>().into_inner().habitats.get_mut(&environment) else { return };
    let ring = |r: i32| {
        (-r..=r).flat_map(move |x| (-r..=r).map(move |z| (x, z))).filter(move |(x, z)| x.abs().max(z.abs()) == r)
    };
    let mut near = (0..=NEAR).flat_map(ring).map(|(x, z)| ChunkPos::new(pos.x + x, pos.z + z));
    let (all, own) = (habitat.patches.len(), habitat.patch(pos));
    let mut far = (0..all).cycle().skip(own.unwrap_or(0)).take(all.min(MOST_FAR));
    let mut changed = Vec::new();
    while amount != 0.0
        && let Some(index) = near.find_map(|pos| habitat.patch(pos)).or_else(|| far.next())
    {
        let share = habitat.share_of(habitat.patches[index].live_segments());
        let count = &mut habitat.patches[index].count;
        let taken = amount.clamp(-*count, (share - *count).max(0.0));
        (*count, amount) = (*count + taken, amount - taken);
        changed.extend((taken != 0.0).then_some(index));
    }
    if let Some(own) = own.filter(|_| amount > 0.0) {
        habitat.patches[own].count += amount;
        changed.push(own);
    }
    let changed: Vec<_> =
        changed.into_iter().map(|index| (habitat.patches[index].pos, habitat.patches[index].count)).collect();
    let name = habitat.name.clone();
    for (pos, count) in changed {
        if let Some(mut column) =
            world.resource::<Chunks>().entity(pos).and_then(|column| world.get_entity_mut(column).ok())
        {
            column.entry::<SpawnCounts>().or_default().get_mut().counts.insert(name.clone(), count);
        }
    }
}
