//! The answers of `spawning explain` and `spawning stats`.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_server::Call;
use hylith_voxel::ChunkPos;
use hylith_world::{Chunks, WorldHandle};

use crate::marker::MarkerState;
use crate::population::Population;
use crate::{SpawnMarker, Tallies, Tally, populations};

/// The most lines of one answer.
const MAX_LINES: usize = 200;
/// The ticks for which an explanation waits for land and light.
const MAX_WAIT_TICKS: u32 = 90;
/// The ticks between two tries.
const RETRY_TICKS: u32 = 5;

pub(super) fn send(call: &Call, lines: Vec<String>) {
    for line in lines.iter().take(MAX_LINES) {
        call.reply(line);
    }
    if lines.len() > MAX_LINES {
        call.reply(format!("{} more lines are left out.", lines.len() - MAX_LINES));
    }
}

pub(super) fn explain(world: &mut World, call: &Call, subject: &str, position: DVec3) {
    let middle = ChunkPos::containing(position);
    for (x, z) in (-1..=1).flat_map(|x| (-1..=1).map(move |z| (x, z))) {
        world.resource_mut::<Chunks>().activate(ChunkPos::new(middle.x + x, middle.z + z));
    }
    explain_when_ready(world, call.clone(), subject.into(), position, 0);
}

fn explain_when_ready(world: &mut World, call: Call, subject: String, position: DVec3, ticks: u32) {
    let is_counted = world.resource::<Population>().has_counted(ChunkPos::containing(position));
    let answer = (is_counted && ticks.is_multiple_of(RETRY_TICKS) || ticks >= MAX_WAIT_TICKS)
        .then(|| crate::explain(world, &subject, position));
    match answer.filter(|answer| !answer.is_provisional || ticks >= MAX_WAIT_TICKS) {
        Some(answer) => {
            send(&call, answer.to_string().lines().filter(|line| !line.is_empty()).map(Into::into).collect())
        }
        None => world
            .resource::<WorldHandle>()
            .run(move |world| explain_when_ready(world, call, subject, position, ticks + 1)),
    }
}

/// With neither `markers` nor `environments`, both are shown.
pub(super) fn stats(world: &mut World, call: &Call, markers: bool, environments: bool, verbose: bool) {
    let mut lines = Vec::new();
    for all in populations(world).iter().filter(|all| (environments || !markers) && (all.segments > 0 || verbose)) {
        let actual: u32 = all.roles.iter().map(|role| role.actual).sum();
        let remark = if all.roles.is_empty() { ", but no world spawn lists it" } else { "" };
        lines
            .push(format!("{}: {actual} of {:.1} in {} segments{remark}", all.environment, all.expected, all.segments));
        lines.extend(
            all.roles
                .iter()
                .map(|role| format!("  {}: {} of {:.1} ({})", role.role, role.actual, role.expected, role.rule)),
        );
    }
    let mut kinds = BTreeMap::<_, (usize, usize)>::new();
    let mut query = world.query::<(&SpawnMarker, Has<MarkerState>)>();
    if markers || !environments {
        for (marker, is_known) in query.iter(world) {
            let (markers, npcs) = kinds.entry((marker.id(), is_known)).or_default();
            *markers += 1;
            *npcs += marker.npc_count();
        }
    }
    for ((id, is_known), (markers, npcs)) in kinds {
        let remark = if is_known { "" } else { ", idle since no pack has a usable asset of that name" };
        lines.push(format!("Marker {id}: {markers} with {npcs} NPCs{remark}"));
    }
    if verbose {
        for (kind, rule, role, tally) in world.resource::<Tallies>().iter() {
            let Tally { spawned, tried, .. } = tally;
            lines.push(format!(
                "{kind} {rule} for {role}: {spawned} spawned, {tried} places tried, {}",
                tally.reasons()
            ));
        }
    }

    if lines.is_empty() {
        lines.push("Nothing to show: chunks tick only near players.".into());
    }
    send(call, lines);
}
