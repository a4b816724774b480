//! The NPCs of automatic beacons, which leave when they have nothing to do or their beacon is gone.

use bevy_ecs::prelude::*;
use hylith_npc::{Leaving, Mind, Npc, NpcAssets};
use hylith_world::{Chunks, Transform};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::BeaconAsset;
use crate::DespawnCause;
use crate::reference::EntityReference;
use crate::spawn::despawn_with_cause;
use crate::view::is_ticking_around;

/// The seconds after which an NPC whose beacon is gone despawns.
const ORPHAN_TIMEOUT: f64 = 30.0;

#[derive(Component, Clone, Serialize, Deserialize)]
pub(super) struct FromBeacon {
    #[serde(rename = "SpawnMarker")]
    pub(super) beacon: EntityReference,
    /// The seconds for which it has been idle, or without its beacon.
    #[serde(skip)]
    pub(super) idle: f64,
}

/// Despawns the NPCs that have been idle or orphaned for too long, and returns each beacon's NPCs.
pub(super) fn update_members(world: &mut World, seconds: f64) -> FxHashMap<Entity, Vec<Entity>> {
    let (mut members_by_beacon, mut idle_npcs) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
    let mut query = world.query_filtered::<(Entity, &FromBeacon, &Npc, &Mind, &Transform), Without<Leaving>>();
    for (entity, from, npc, mind, &Transform { position, .. }) in query.iter(world) {
        let beacon = from.beacon.follow(world);
        let parts = beacon.and_then(|beacon| world.entity(beacon).get_components::<(&BeaconAsset, &Transform)>().ok());
        let limit = match (beacon, parts) {
            (Some(beacon), Some((BeaconAsset(asset), place))) => {
                members_by_beacon.entry(beacon).or_default().push(entity);
                let lacks_target = asset.state.is_some() && mind.target(&asset.target_slot).is_none();
                (lacks_target || place.position.distance(position) > asset.radius)
                    .then_some((asset.idle_time.as_secs_f64(), DespawnCause::Idle))
            }
            (None, _) => {
                let is_known =
                    npc.rule.as_ref().is_some_and(|id| world.resource::<NpcAssets>().beacons.get(id).is_ok());
                (is_known && is_ticking_around(world.resource::<Chunks>(), position))
                    .then_some((ORPHAN_TIMEOUT, DespawnCause::Orphaned))
            }
            (Some(_), None) => None,
        };
        let limit = if mind.is_busy() { None } else { limit };

        if limit.is_some() || from.idle > 0.0 {
            idle_npcs.push((entity, limit));
        }
    }
    for (npc, limit) in idle_npcs {
        let Some(mut from) = world.get_mut::<FromBeacon>(npc) else { continue };
        let idle = &mut from.bypass_change_detection().idle;
        *idle = if limit.is_some() { *idle + seconds } else { 0.0 };
        if let Some((_, cause)) = limit.filter(|&(limit, _)| *idle >= limit) {
            despawn_with_cause(world, npc, cause);
        }
    }
    members_by_beacon
}
