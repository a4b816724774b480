//! The NPCs of automatic beacons, which leave when they have nothing to do or their beacon is gone.

use bevy_ecs::prelude::*;
use hylith_npc::{Leaving, Mind, Npc, NpcAssets};
use hylith_world::{Chunks, Transform};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Rules;
use crate::DespawnCause;
use crate::birth::send_away;
use crate::reference::Reference;
use crate::site::is_awake_around;

/// The seconds for which an NPC looks for its beacon.
const SEARCH: f64 = 30.0;

#[derive(Component, Clone, Serialize, Deserialize)]
pub(super) struct FromBeacon {
    #[serde(rename = "SpawnMarker")]
    pub(super) beacon: Reference,
    /// The seconds for which it has been idle, or without its beacon.
    #[serde(skip)]
    pub(super) idle: f64,
}

/// Sends away those whose time is up, and gives the others of each beacon.
pub(super) fn muster(world: &mut World, seconds: f64) -> FxHashMap<Entity, Vec<Entity>> {
    let (mut retinues, mut idlers) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
    let mut query = world.query_filtered::<(Entity, &FromBeacon, &Npc, &Mind, &Transform), Without<Leaving>>();
    for (entity, from, npc, mind, &Transform { position, .. }) in query.iter(world) {
        let beacon = from.beacon.follow(world);
        let parts = beacon.and_then(|beacon| world.entity(beacon).get_components::<(&Rules, &Transform)>().ok());
        let limit = match (beacon, parts) {
            (Some(beacon), Some((Rules(asset), place))) => {
                retinues.entry(beacon).or_default().push(entity);
                let is_aimless = asset.state.is_some() && mind.target(&asset.target_slot).is_none();
                (is_aimless || place.position.distance(position) > asset.radius)
                    .then_some((asset.idle_time.as_secs_f64(), DespawnCause::Idle))
            }
            (None, _) => {
                let is_known =
                    npc.rule.as_ref().is_some_and(|id| world.resource::<NpcAssets>().beacons.get(id).is_ok());
                (is_known && is_awake_around(world.resource::<Chunks>(), position))
                    .then_some((SEARCH, DespawnCause::Orphaned))
            }
            (Some(_), None) => None,
        };
        let limit = limit.filter(|_| !mind.is_busy());
        idlers.extend((limit.is_some() || from.idle > 0.0).then_some((entity, limit)));
    }
    for (npc, limit) in idlers {
        let Some(mut from) = world.get_mut::<FromBeacon>(npc) else { continue };
        let idle = &mut from.bypass_change_detection().idle;
        *idle = if limit.is_some() { *idle + seconds } else { 0.0 };
        if let Some((_, cause)) = limit.filter(|&(limit, _)| *idle >= limit) {
            send_away(world, npc, cause);
        }
    }
    retinues
}
