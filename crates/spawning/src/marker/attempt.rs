//! An empty marker: waiting for its time, and spawning.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::{RemoveReason, Store};
use hylith_npc::NpcAssets;
use hylith_npc_assets::{Marker, MarkerEntry};
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, GameClock, Transform, WorldSettings};
use jiff::{SignedDuration, Timestamp};

use super::members::FromMarker;
use super::{MarkerState, SpawnMarker, find_place};
use crate::audit::Audit;
use crate::calendar::{game_time_until, later, real_time};
use crate::reference::EntityReference;
use crate::spawn::{FlockSpawn, flock_size};
use crate::suppression::SuppressionZones;
use crate::view::{SpawnView, draw, fork_rng};
use crate::{Rejection, RuleKind, Tallies, Tally};

/// A marker is removed once it has failed this often to find a position since it was loaded.
const MAX_FAILURES: u32 = 5;

pub(super) fn update_empty(world: &mut World, marker: Entity, place: Transform, seconds: f64) {
    let Ok((state, mut stored)) = world.entity_mut(marker).into_components_mut::<(&MarkerState, &mut SpawnMarker)>()
    else {
        return;
    };
    let (asset, is_triggered) = (state.asset.clone(), state.is_triggered);
    if asset.is_real_time && stored.respawn_time > 0.0 {
        stored.respawn_time = (stored.respawn_time - seconds).max(0.0);
    }
    let is_due = |stored| is_due(&mut Audit::silent(), world, &asset, stored, place.position);
    if is_triggered || world.get(marker).is_some_and(is_due) {
        attempt(world, marker, &asset, place);
    }
}

/// Whether an empty marker spawns by itself now.
pub(crate) fn is_due(audit: &mut Audit, world: &World, asset: &Marker, stored: &SpawnMarker, position: DVec3) -> bool {
    let (switches, clock) = (world.resource::<WorldSettings>().switches, world.resource::<GameClock>());
    let mut holds = audit.switch("IsSpawningNPC", switches.is_spawning_npc, "/spawning enable")
        & audit.switch("IsSpawnMarkersEnabled", switches.is_spawn_markers_enabled, "/spawning markers enable")
        & audit.check("ManualTrigger", !asset.is_manual, || (false, asset.is_manual));
    audit.next(|| "after /spawning markers trigger".into());
    let due = stored.spawn_after.as_ref().and_then(|due| due.parse::<Timestamp>().ok());
    let due = due.filter(|&due| !asset.is_real_time && due > clock.now);
    let is_over = due.is_none() && !(asset.is_real_time && stored.respawn_time > 0.0);
    holds &= audit.check("Respawn timer", is_over, || ("over", if is_over { "over" } else { "running" }));
    audit.next(|| {
        due.map_or_else(|| format!("in {}", real_time(stored.respawn_time)), |due| game_time_until(clock, due))
    });
    holds && world.resource::<SuppressionZones>().allow_marker(audit, position)
}

fn attempt(world: &mut World, marker: Entity, asset: &Marker, place: Transform) {
    let (mut rng, assets, content) =
        (fork_rng(world), world.resource::<NpcAssets>().clone(), world.resource::<Chunks>().content());
    let Some(entry) = draw(&mut rng, asset.entries.iter().map(|entry| entry.weight)).map(|index| &asset.entries[index])
    else {
        return;
    };
    if let Some(mut state) = world.get_mut::<MarkerState>(marker) {
        state.is_triggered = false;
    }
    let Some(id) = &entry.role else { return set_respawn_timer(world, marker, asset, entry, true) };
    // A missing role is no fault of the marker's, and its pack may come back.
    let Ok(role) = assets.roles.get(id) else { return };
    let (view, mut tally) = (SpawnView::new(world, &content), Tally::default());
    let found = tally.note(find_place(&mut Audit::silent(), &view, asset, role, place, &mut rng));
    let is_certain = found.is_err_and(|why| why != Rejection::Other)
        && asset.origin.vanilla_differences.is_empty()
        && !view.has_unknown_blocks(place.position);
    world.resource_mut::<Tallies>().add(RuleKind::Marker, &asset.name, &role.name, &tally);
    match found {
        Ok(spot) => {
            set_respawn_timer(world, marker, asset, entry, false);
            let (size, from) = (flock_size(entry.flock.as_deref(), &mut rng), FromMarker::new(world, marker));
            let flock = FlockSpawn {
                kind: RuleKind::Marker,
                rule: &asset.name,
                role,
                spot,
                size,
                flock: entry.flock.as_deref(),
                yaw: Some(place.body.yaw),
                environment: None,
            };
            flock.spawn(world, from, |world, npc| {
                let npc = EntityReference::to(world, npc);
                if let Some(mut stored) = world.get_mut::<SpawnMarker>(marker) {
                    stored.npcs.push(npc);
                    (stored.spawn_count, stored.spawn_position) = (stored.npcs.len() as i32, spot.position.into());
                }
            });
        }
        Err(why) if why.is_temporary() => {}
        Err(why) => {
            if asset.is_real_time {
                set_respawn_timer(world, marker, asset, entry, false);
            }
            let Some(mut state) = world.get_mut::<MarkerState>(marker).filter(|state| is_certain && !state.has_block)
            else {
                return;
            };
            state.failures += 1;
            if state.failures == MAX_FAILURES {
                let (name, pos) = (&asset.name, BlockPos::containing(place.position));
                tracing::warn!(
                    "The marker {name} at {pos} has found no place {MAX_FAILURES} times ({why}), and is removed."
                );
                world.remove_entity_with(marker, RemoveReason::Remove, |_| ());
            }
        }
    }
}

/// Sets the respawn timer for an entry. A timer in game time starts when the NPCs are gone, or now if `at_once` is set.
fn set_respawn_timer(world: &mut World, marker: Entity, asset: &Marker, entry: &MarkerEntry, at_once: bool) {
    let (now, seconds) = (world.resource::<GameClock>().now, entry.respawn.as_secs_f64());
    let Some(mut stored) = world.get_mut::<SpawnMarker>(marker) else { return };
    stored.npcs.clear();
    match (asset.is_real_time, at_once) {
        (true, _) => stored.respawn_time = seconds,
        (false, true) => stored.spawn_after = Some(later(now, seconds).to_string()),
        (false, false) => {
            stored.spawn_after = None;
            stored.game_time_respawn = SignedDuration::try_from(entry.respawn).ok().map(|time| time.to_string());
        }
    }
}
