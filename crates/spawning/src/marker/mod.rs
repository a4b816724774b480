//! Markers: fixed spots that keep one NPC or flock, and store it while no player is near.
//!
//! A marker is *empty*, *occupied* (its NPCs are in the world) or *stowed* (they are stored inside it). An occupied
//! marker lists its NPCs, and each of them points back at it. The two sides may be in different chunks, so one side
//! gives up on the other only while all chunks within 32 blocks tick. An NPC that has strayed further may be replaced
//! while its chunk sleeps. It then leaves as soon as it is back, since its marker no longer lists it.

mod attempt;
mod block;
mod members;
mod placement;

use std::sync::Arc;

pub(crate) use attempt::is_due;
use bevy_ecs::prelude::*;
pub(crate) use block::keep_at_blocks;
use bson::Document;
use glam::DVec3;
use hylith_ecs::{Delta, EntityAdded, Filter, GameEvent, Raised, Store, SystemSpec};
use hylith_npc::{MarkersRequested, NpcAssets, Vector};
use hylith_npc_assets::Marker;
use hylith_server::WorldScope;
use hylith_world::{Entities, EntityUuid, Transform};
pub(crate) use members::despawn_orphans;
pub(crate) use placement::find_place;
use serde::{Deserialize, Serialize};

use crate::reference::{EntityReference, add_invisible};
use crate::view::fork_rng;

/// What makes an entity a marker. It is saved in the game's form.
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct SpawnMarker {
    spawn_marker: String,
    /// The real seconds until the next spawn. They only count down while the marker is empty.
    #[serde(default)]
    respawn_time: f64,
    #[serde(default)]
    spawn_count: i32,
    /// The game time until the next spawn, which starts when its last NPC is gone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    game_time_respawn: Option<String>,
    /// The instant on the game's clock at which that time ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    spawn_after: Option<String>,
    #[serde(rename = "NPCReferences", default)]
    npcs: Vec<EntityReference>,
    #[serde(default)]
    persisted_flock: StoredFlock,
    #[serde(default)]
    spawn_position: Vector,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct StoredFlock {
    #[serde(rename = "Members", default, skip_serializing_if = "Vec::is_empty")]
    members: Vec<Document>,
}

/// The runtime state of a marker whose asset is loaded. A marker without it does nothing, and is saved as it was
/// stored.
#[derive(Component)]
pub(crate) struct MarkerState {
    pub(crate) asset: Arc<Marker>,
    failures: u32,
    /// The seconds for which no player has been near.
    unattended_time: f64,
    /// The seconds for which some of its NPCs could not be found.
    missing_time: f64,
    is_triggered: bool,
    /// Whether a block keeps this marker. The block would only create it again, so failures do not remove it.
    has_block: bool,
}

/// Raise this to fire manual markers. One whose NPC lives does nothing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TriggerMarkers {
    /// The middle of the sphere in which markers are fired.
    pub position: DVec3,
    /// Its radius.
    pub range: f64,
    /// The id of the markers' asset, or `None` for any.
    pub marker: Option<String>,
    /// How many are drawn at random, or `None` for all.
    pub count: Option<usize>,
    /// How many were fired, once the event has been handled.
    pub fired: usize,
}

impl TriggerMarkers {
    /// Fires every manual marker within 10 blocks.
    pub fn at(position: DVec3) -> Self {
        Self { position, range: 10.0, marker: None, count: None, fired: 0 }
    }
}

impl GameEvent for TriggerMarkers {}

impl SpawnMarker {
    /// The id of its asset.
    pub fn id(&self) -> &str {
        &self.spawn_marker
    }

    /// How many NPCs it has, in the world or stored in it.
    pub fn npc_count(&self) -> usize {
        self.persisted_flock.members.len().max(self.spawn_count.max(0) as usize)
    }

    fn lists(&self, npc: &EntityUuid) -> bool {
        self.npcs.iter().any(|listed| listed.is_to(npc))
    }

    /// Whether its NPCs are stored in it, because nobody is near.
    pub fn is_stowed(&self) -> bool {
        !self.persisted_flock.members.is_empty()
    }
}

/// Places a marker. Its NPCs face as it does.
pub fn add_marker(world: &mut World, asset: &Marker, place: Transform) -> Option<Entity> {
    add_invisible(
        world,
        &asset.name,
        asset.model.as_deref(),
        place,
        SpawnMarker { spawn_marker: asset.name.clone(), ..SpawnMarker::default() },
    )
}

pub(crate) fn register(scope: &mut WorldScope<'_>) {
    scope.save_component::<SpawnMarker>("SpawnMarkerComponent");
    scope.save_component::<members::FromMarker>("SpawnMarkerReference");
    scope.save_component::<block::MarkerBlock>("SpawnMarkerBlock");
    let handlers = [
        SystemSpec::on("spawning::start_marker", start).only(Filter::has::<SpawnMarker>()),
        SystemSpec::on("spawning::trigger_markers", trigger),
        SystemSpec::on("spawning::fire_requested_markers", fire_requested),
        SystemSpec::on("spawning::remove_marker_member", members::on_member_removed)
            .only(Filter::has::<members::FromMarker>()),
        SystemSpec::on("spawning::drop_marker", block::drop_marker).only(Filter::has::<block::MarkerBlock>()),
    ];
    for handler in handlers {
        scope.add_system(handler.in_group(crate::systems::ALL));
    }
}

pub(crate) fn run(world: &mut World) {
    let seconds = world.resource::<Delta>().0.as_secs_f64();
    let mut query = world.query_filtered::<(Entity, &Transform), With<MarkerState>>();
    for (marker, place) in query.iter(world).map(|(marker, place)| (marker, *place)).collect::<Vec<_>>() {
        match world.get::<SpawnMarker>(marker).map(SpawnMarker::npc_count) {
            Some(0) => attempt::update_empty(world, marker, place, seconds),
            Some(_) => members::update_occupied(world, marker, place, seconds),
            None => {}
        }
    }
}

fn start(world: &mut World, added: &mut Raised<EntityAdded>) {
    attach_asset(world, added.entity);
}

/// After a reload, gives every marker its new asset.
pub(crate) fn apply_reload(world: &mut World) {
    let markers: Vec<_> = world.query_filtered::<Entity, With<SpawnMarker>>().iter(world).collect();
    for marker in markers {
        attach_asset(world, marker);
    }
}

fn attach_asset(world: &mut World, entity: Entity) {
    let Ok((marker, place)) = world.entity(entity).get_components::<(&SpawnMarker, &Transform)>() else { return };
    let asset = world.resource::<NpcAssets>().markers.get(marker.id()).ok().cloned();
    let asset = if Transform::is_possible(place.position) { asset } else { None };
    let mut marker = world.entity_mut(entity);
    match (asset, marker.get_mut::<MarkerState>()) {
        (Some(asset), Some(mut state)) => (state.asset, state.failures) = (asset, 0),
        (Some(asset), None) => {
            _ = marker.insert(MarkerState {
                asset,
                failures: 0,
                unattended_time: 0.0,
                missing_time: 0.0,
                is_triggered: false,
                has_block: false,
            })
        }
        (None, _) => _ = marker.remove::<MarkerState>(),
    }
}

fn fire_requested(world: &mut World, request: &mut Raised<MarkersRequested>) {
    let MarkersRequested { position, range, count, .. } = **request;
    world.raise(TriggerMarkers { position, range, marker: request.marker.clone(), count, fired: 0 });
}

fn trigger(world: &mut World, trigger: &mut Raised<TriggerMarkers>) {
    let is_selected = |marker: &Entity| {
        let parts = world
            .get_entity(*marker)
            .ok()
            .and_then(|marker| marker.get_components::<(&MarkerState, &SpawnMarker)>().ok());
        parts.is_some_and(|(state, stored)| {
            let is_named = trigger.marker.as_ref().is_none_or(|id| id.eq_ignore_ascii_case(&state.asset.name));
            state.asset.is_manual && is_named && stored.npc_count() == 0
        })
    };
    let near = world.resource::<Entities>().within(trigger.position, trigger.range);
    let mut markers: Vec<_> = near.map(|(marker, _)| marker).filter(is_selected).collect();
    fork_rng(world).shuffle(&mut markers);
    markers.truncate(trigger.count.unwrap_or(usize::MAX));
    for &marker in &markers {
        if let Some(mut state) = world.get_mut::<MarkerState>(marker) {
            state.is_triggered = true;
        }
    }
    trigger.fired = markers.len();
}
