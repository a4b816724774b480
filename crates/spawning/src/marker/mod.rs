//! Markers: fixed spots that keep one NPC or flock, and put it away while nobody is near.
//!
//! A marker is *empty*, *manned* or *stowed*. A manned one lists its NPCs, and each of them points back at it. Either
//! side gives the other up only while all the land within 32 blocks ticks, which is as far as its NPCs go. So whichever
//! is loaded first, nothing is replaced that still exists.

mod attempt;
mod block;
mod crew;

use std::sync::Arc;

pub(crate) use attempt::{find_place, is_due};
use bevy_ecs::prelude::*;
pub(crate) use block::keep_at_blocks;
use bson::Document;
pub(crate) use crew::despawn_orphans;
use glam::DVec3;
use hylith_ecs::{Delta, EntityAdded, Filter, GameEvent, Raised, SystemSpec};
use hylith_npc::{NpcAssets, Vector};
use hylith_npc_assets::Marker;
use hylith_server::WorldScope;
use hylith_world::{Entities, EntityUuid, Transform};
use serde::{Deserialize, Serialize};

use crate::reference::{Reference, add_invisible};
use crate::site::fork;

/// What makes an entity a marker. It is saved in the game's form.
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct SpawnMarker {
    spawn_marker: String,
    /// The real seconds left. They run only while it is empty.
    #[serde(default)]
    respawn_time: f64,
    #[serde(default)]
    spawn_count: i32,
    /// The game time that starts when its last NPC is gone, and the instant at which that ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    game_time_respawn: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    spawn_after: Option<String>,
    #[serde(rename = "NPCReferences", default)]
    npcs: Vec<Reference>,
    #[serde(default)]
    persisted_flock: Stowed,
    #[serde(default)]
    spawn_position: Vector,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Stowed {
    #[serde(rename = "Members", default, skip_serializing_if = "Vec::is_empty")]
    members: Vec<Document>,
}

/// On a marker whose asset is at hand. Any other does nothing, and stays as it was stored.
#[derive(Component)]
pub(crate) struct Post {
    pub(crate) asset: Arc<Marker>,
    failures: u32,
    /// The seconds for which no player has been near, and for which none of its NPCs has been found.
    alone: f64,
    silence: f64,
    is_triggered: bool,
    /// Its block would only make it again, so failures do not remove it.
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
    scope.save_component::<crew::FromMarker>("SpawnMarkerReference");
    scope.save_component::<block::MarkerBlock>("SpawnMarkerBlock");
    let handlers = [
        SystemSpec::on("spawning::start_marker", start).only(Filter::has::<SpawnMarker>()),
        SystemSpec::on("spawning::trigger_markers", trigger),
        SystemSpec::on("spawning::tether", crew::tether).only(Filter::has::<crew::FromMarker>()),
        SystemSpec::on("spawning::mourn", crew::mourn).only(Filter::has::<crew::FromMarker>()),
        SystemSpec::on("spawning::drop_marker", block::drop_marker).only(Filter::has::<block::MarkerBlock>()),
    ];
    handlers.into_iter().for_each(|handler| scope.add_system(handler.in_group(crate::systems::ALL)));
}

pub(crate) fn run(world: &mut World) {
    let seconds = world.resource::<Delta>().0.as_secs_f64();
    let mut query = world.query_filtered::<(Entity, &Transform), With<Post>>();
    for (marker, place) in query.iter(world).map(|(marker, place)| (marker, *place)).collect::<Vec<_>>() {
        match world.get::<SpawnMarker>(marker).map(SpawnMarker::npc_count) {
            Some(0) => attempt::wait(world, marker, place, seconds),
            Some(_) => crew::tend(world, marker, place, seconds),
            None => {}
        }
    }
}

fn start(world: &mut World, added: &mut Raised<EntityAdded>) {
    post(world, added.entity);
}

/// Gives every marker the asset that it has now.
pub(crate) fn renew(world: &mut World) {
    let markers: Vec<_> = world.query_filtered::<Entity, With<SpawnMarker>>().iter(world).collect();
    markers.into_iter().for_each(|marker| post(world, marker));
}

fn post(world: &mut World, entity: Entity) {
    let Ok((marker, place)) = world.entity(entity).get_components::<(&SpawnMarker, &Transform)>() else { return };
    let asset = world.resource::<NpcAssets>().markers.get(marker.id()).ok().cloned();
    let (asset, mut marker) = (asset.filter(|_| Transform::is_possible(place.position)), world.entity_mut(entity));
    match (asset, marker.get_mut::<Post>()) {
        (Some(asset), Some(mut post)) => (post.asset, post.failures) = (asset, 0),
        (Some(asset), None) => {
            _ = marker.insert(Post {
                asset,
                failures: 0,
                alone: 0.0,
                silence: 0.0,
                is_triggered: false,
                has_block: false,
            })
        }
        (None, _) => _ = marker.remove::<Post>(),
    }
}

fn trigger(world: &mut World, trigger: &mut Raised<TriggerMarkers>) {
    let is_meant = |marker: &Entity| {
        let parts =
            world.get_entity(*marker).ok().and_then(|marker| marker.get_components::<(&Post, &SpawnMarker)>().ok());
        parts.is_some_and(|(post, stored)| {
            let is_named = trigger.marker.as_ref().is_none_or(|id| id.eq_ignore_ascii_case(&post.asset.name));
            post.asset.is_manual && is_named && stored.npc_count() == 0
        })
    };
    let near = world.resource::<Entities>().within(trigger.position, trigger.range);
    let mut markers: Vec<_> = near.map(|(marker, _)| marker).filter(is_meant).collect();
    fork(world).shuffle(&mut markers);
    markers.truncate(trigger.count.unwrap_or(usize::MAX));
    for &marker in &markers {
        world.get_mut::<Post>(marker).into_iter().for_each(|mut post| post.is_triggered = true);
    }
    trigger.fired = markers.len();
}
