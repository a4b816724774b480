//! The markers on the map and the compass: the spawn point, and other players.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_protocol::packets::{self, *};
use hylith_server::Session;
use hylith_world::{Spawn, TICKS_PER_SECOND, Tick, Transform, WorldSettings};
use rustc_hash::FxHashMap;
use uuid::Uuid;

use crate::tiles::Atlas;

pub(crate) const SPAWN: &str = "Spawn";
pub(crate) const PLAYER: &str = "Player-";
/// The blocks and the radians of yaw after which a marker is sent again, and the seconds after which any change is.
const FAR: f64 = 5.0;
const TURNED: f32 = 0.05;
const CATCH_UP: u64 = 10;
/// The seconds between two updates of a marker that only the compass shows.
const COMPASS: u64 = 5;

/// Where one client believes the others to be.
#[derive(Component, Default)]
pub(crate) struct Markers {
    has_spawn: bool,
    players: FxHashMap<Uuid, (DVec3, f32)>,
}

pub(crate) fn send(
    mut viewers: Query<(Entity, &Session, &Transform, &Atlas, &mut Markers)>,
    players: Query<(Entity, &Session, &Transform), With<Atlas>>,
    (spawn, settings, tick): (Res<Spawn>, Res<WorldSettings>, Res<Tick>),
) {
    for (viewer, session, own, atlas, mut markers) in
        viewers.iter_mut().filter(|_| settings.switches.is_compass_updating)
    {
        let beat = tick.number + u64::from(viewer.index_u32());
        if !beat.is_multiple_of(TICKS_PER_SECOND.into()) {
            continue;
        }
        let (mut before, mut added) = (std::mem::take(&mut markers.players), Vec::new());
        if !std::mem::replace(&mut markers.has_spawn, true) {
            added.push(marker(SPAWN.into(), "Spawn", "Spawn.png", &spawn.for_player(session.client().uuid)));
        }
        let second = beat / u64::from(TICKS_PER_SECOND);
        let (is_exact, is_resting) =
            (second.is_multiple_of(CATCH_UP), !atlas.is_open && !second.is_multiple_of(COMPASS));
        let is_in_range =
            |other: &Transform| (other.position - own.position).with_y(0.0).length() <= f64::from(32 * atlas.radius);
        for (_, other, place) in players.iter().filter(|&(other, _, place)| other != viewer && is_in_range(place)) {
            let (uuid, now) = (other.client().uuid, (place.position, place.look.yaw));
            let holds = |then: &(DVec3, f32)| {
                is_resting
                    || *then == now
                    || !is_exact && then.0.distance(now.0) < FAR && (then.1 - now.1).abs() < TURNED
            };
            let known = before.remove(&uuid).filter(holds);
            added.extend(known.is_none().then(|| player(other, place)));
            markers.players.insert(uuid, known.unwrap_or(now));
        }
        if added.len() + before.len() > 0 {
            let removed_markers = Some(before.into_keys().map(|uuid| format!("{PLAYER}{uuid}")).collect());
            session.link().send(&UpdateWorldMap { chunks: None, added_markers: Some(added), removed_markers });
        }
    }
}

fn player(session: &Session, place: &Transform) -> MapMarker {
    let (client, image) = (session.client(), |name: &str| Some(name.to_owned()));
    let heights = HeightDeltaIconComponent {
        up_delta: 12,
        up_image: image("PlayerAbove.png"),
        down_delta: 12,
        down_image: image("PlayerBelow.png"),
    };
    let components = Some(vec![PlayerMarkerComponent { player_id: client.uuid }.into(), heights.into()]);
    MapMarker { components, ..marker(format!("{PLAYER}{}", client.uuid), &client.name, "Player.png", place) }
}

fn marker(id: String, name: &str, image: &str, place: &Transform) -> MapMarker {
    let DVec3 { x, y, z } = place.position;
    MapMarker {
        id,
        name: Some(FormattedMessage::text(name)),
        marker_image: image.into(),
        transform: packets::Transform { position: Some(Position { x, y, z }), orientation: Some(place.look) },
        ..MapMarker::default()
    }
}
