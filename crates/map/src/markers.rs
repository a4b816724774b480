//! The markers on the map and the compass: the spawn point, other players, and those that plugins add.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use glam::{DVec3, Vec3Swizzles};
use hylith_protocol::packets::{self, *};
use hylith_server::Session;
use hylith_world::{Spawn, TICKS_PER_SECOND, Tick, Transform, WorldSettings};
use rustc_hash::FxHashMap;
use uuid::Uuid;

use crate::tiles::ClientMap;

/// The id of the spawn point's marker.
pub(crate) const SPAWN_ID: &str = "Spawn";
/// What the id of a player's marker starts with. Their UUID follows.
pub(crate) const PLAYER_PREFIX: &str = "Player-";
/// What clients are told that the id of a plugin's marker starts with, so that it cannot clash with the others.
pub(crate) const PLUGIN_PREFIX: &str = "Plugin-";
/// A player's marker is sent again once they have moved this many blocks.
const RESEND_DISTANCE: f64 = 5.0;
/// A player's marker is sent again once they have turned by this many radians.
const RESEND_YAW: f32 = 0.05;
/// The seconds after which a smaller change is sent too.
const EXACT_INTERVAL_SECONDS: u64 = 10;
/// The seconds between two updates while the map is closed, and only the compass shows markers.
const COMPASS_INTERVAL_SECONDS: u64 = 5;

/// The markers that plugins have put on one world's map, as a resource. They show at any distance, clients learn of a
/// change within a second, and they are not saved.
#[derive(Resource, Debug, Default)]
pub struct MapMarkers {
    /// Each marker, with the revision at which it was set.
    by_id: BTreeMap<String, (Marker, u64)>,
    revision: u64,
}

/// A named place on the map and the compass.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Marker {
    /// The text beside it.
    pub name: String,
    /// The file name of one of the client's marker images, such as `Spawn.png`.
    pub image: String,
    /// Where it is. A marker beyond the world's limit is not shown.
    pub position: DVec3,
    /// The players who see it, or `None` for all.
    pub visible_to: Option<Vec<Uuid>>,
}

/// The markers that one client has been sent.
#[derive(Component, Default)]
pub(crate) struct SentMarkers {
    has_spawn: bool,
    /// The position and the yaw of each other player.
    players: FxHashMap<Uuid, (DVec3, f32)>,
    /// The revision of each of the plugins' markers.
    from_plugins: FxHashMap<String, u64>,
}

impl Marker {
    /// A marker that every player in the world sees.
    pub fn new(name: impl Into<String>, image: impl Into<String>, position: DVec3) -> Self {
        Self { name: name.into(), image: image.into(), position, visible_to: None }
    }

    pub(crate) fn is_visible_to(&self, player: Uuid) -> bool {
        Transform::is_possible(self.position) && self.visible_to.as_ref().is_none_or(|all| all.contains(&player))
    }
}

impl MapMarkers {
    /// Adds a marker, or replaces the one with this id.
    pub fn set(&mut self, id: impl Into<String>, marker: Marker) {
        self.revision += 1;
        self.by_id.insert(id.into(), (marker, self.revision));
    }

    /// The marker with this id.
    pub fn get(&self, id: &str) -> Option<&Marker> {
        self.by_id.get(id).map(|(marker, _)| marker)
    }

    /// Removes a marker, and returns it if there was one.
    pub fn remove(&mut self, id: &str) -> Option<Marker> {
        self.by_id.remove(id).map(|(marker, _)| marker)
    }
}

pub(crate) fn send(
    mut viewers: Query<(Entity, &Session, &Transform, &ClientMap, &mut SentMarkers)>,
    players: Query<(Entity, &Session, &Transform), With<ClientMap>>,
    (spawn, settings, tick, from_plugins): (Res<Spawn>, Res<WorldSettings>, Res<Tick>, Res<MapMarkers>),
) {
    if !settings.switches.is_compass_updating {
        return;
    }
    // Each viewer goes through all players, so their places are kept close together in memory.
    let places: Vec<_> = players.iter().map(|(entity, _, place)| (entity, place.position.xz())).collect();
    // Each player's marker is built at most once a tick. It is moved into a viewer's packet, and back after sending.
    let mut built_markers = FxHashMap::default();
    for (viewer, session, own, map, mut sent) in &mut viewers {
        // Each viewer is updated once a second, and the entity's index spreads them over the ticks.
        let offset_tick = tick.number + u64::from(viewer.index_u32());
        if !offset_tick.is_multiple_of(TICKS_PER_SECOND.into()) {
            continue;
        }
        let (mut added, mut added_players) = (Vec::new(), Vec::new());
        if !sent.has_spawn {
            sent.has_spawn = true;
            let point = spawn.for_player(session.client().uuid);
            added.push(to_packet(SPAWN_ID.into(), "Spawn", "Spawn.png", point.position, point.look));
        }
        let first_player = added.len();

        let second = offset_tick / u64::from(TICKS_PER_SECOND);
        let sends_moves = map.is_open || second.is_multiple_of(COMPASS_INTERVAL_SECONDS);
        let sends_small_moves = second.is_multiple_of(EXACT_INTERVAL_SECONDS);
        let mut no_longer_seen = std::mem::take(&mut sent.players);
        sent.players.reserve(no_longer_seen.len());
        let (center, range) = (own.position.xz(), f64::from(32 * map.radius));
        for &(entity, position) in &places {
            if entity == viewer || position.distance_squared(center) > range * range {
                continue;
            }
            let Ok((_, other, place)) = players.get(entity) else { continue };
            let (uuid, now) = (other.client().uuid, (place.position, place.look.yaw));
            let is_out_of_date = |(position, yaw): (DVec3, f32)| {
                let is_large = position.distance(now.0) >= RESEND_DISTANCE || (yaw - now.1).abs() >= RESEND_YAW;
                sends_moves && (position, yaw) != now && (is_large || sends_small_moves)
            };
            let known = match no_longer_seen.remove(&uuid) {
                Some(before) if !is_out_of_date(before) => before,
                _ => {
                    added.push(built_markers.remove(&entity).unwrap_or_else(|| player_marker(other, place)));
                    added_players.push(entity);
                    now
                }
            };
            sent.players.insert(uuid, known);
        }

        let mut removed: Vec<_> = no_longer_seen.into_keys().map(|uuid| format!("{PLAYER_PREFIX}{uuid}")).collect();
        sent.update_from_plugins(&from_plugins, session.client().uuid, &mut added, &mut removed);
        if !added.is_empty() || !removed.is_empty() {
            let update = UpdateWorldMap { chunks: None, added_markers: Some(added), removed_markers: Some(removed) };
            session.link().send(&update);
            let player_markers = update.added_markers.into_iter().flatten().skip(first_player);
            built_markers.extend(added_players.into_iter().zip(player_markers));
        }
    }
}

impl SentMarkers {
    fn update_from_plugins(
        &mut self,
        markers: &MapMarkers,
        viewer: Uuid,
        added: &mut Vec<MapMarker>,
        removed: &mut Vec<String>,
    ) {
        let is_visible = |id: &str| markers.get(id).is_some_and(|marker| marker.is_visible_to(viewer));
        let gone = self.from_plugins.extract_if(|id, _| !is_visible(id));
        removed.extend(gone.map(|(id, _)| format!("{PLUGIN_PREFIX}{id}")));
        for (id, (marker, revision)) in &markers.by_id {
            if self.from_plugins.get(id) != Some(revision) && marker.is_visible_to(viewer) {
                self.from_plugins.insert(id.clone(), *revision);
                let id = format!("{PLUGIN_PREFIX}{id}");
                added.push(to_packet(id, &marker.name, &marker.image, marker.position, Direction::default()));
            }
        }
    }
}

fn player_marker(session: &Session, place: &Transform) -> MapMarker {
    let client = session.client();
    let height_icons = HeightDeltaIconComponent {
        up_delta: 12,
        up_image: Some("PlayerAbove.png".into()),
        down_delta: 12,
        down_image: Some("PlayerBelow.png".into()),
    };
    let components = Some(vec![PlayerMarkerComponent { player_id: client.uuid }.into(), height_icons.into()]);
    let id = format!("{PLAYER_PREFIX}{}", client.uuid);
    MapMarker { components, ..to_packet(id, &client.name, "Player.png", place.position, place.look) }
}

fn to_packet(id: String, name: &str, image: &str, DVec3 { x, y, z }: DVec3, facing: Direction) -> MapMarker {
    MapMarker {
        id,
        name: Some(FormattedMessage::text(name)),
        marker_image: image.into(),
        transform: packets::Transform { position: Some(Position { x, y, z }), orientation: Some(facing) },
        ..MapMarker::default()
    }
}
