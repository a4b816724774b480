//! Going to a place by clicking on the map.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::Raised;
use hylith_play::{Player, Welcome, teleport};
use hylith_protocol::packets::{GameMode, TeleportToWorldMapMarker, TeleportToWorldMapPosition};
use hylith_server::{Server, Session};
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, Entities, Spawn, Transform};

use crate::MapMarkers;
use crate::markers::{PLAYER_PREFIX, PLUGIN_PREFIX, SPAWN_ID};

/// The permission to teleport by clicking on a marker.
const TO_MARKER: &str = "hytale.world_map.teleport.marker";
/// The permission to teleport by clicking anywhere.
const TO_POSITION: &str = "hytale.world_map.teleport.coordinate";

/// On a player whose destination is being loaded. They get one at a time.
#[derive(Component)]
struct TeleportPending;

pub(crate) fn offer(world: &World, welcome: &mut Raised<Welcome>) {
    let has = |node| {
        world
            .get::<Session>(welcome.player)
            .is_some_and(|own| world.resource::<Server>().allows(own.client().uuid, node))
    };
    let (to_markers, to_positions) = (has(TO_MARKER), has(TO_POSITION));
    let map = &mut welcome.map;
    (map.enabled, map.allow_teleport_to_markers, map.allow_teleport_to_coordinates) = (true, to_markers, to_positions);
}

fn may_teleport(world: &World, player: Entity, node: &str) -> bool {
    let (Some(session), Some(state)) = (world.get::<Session>(player), world.get::<Player>(player)) else {
        return false;
    };
    if !state.is_playing() || world.get::<TeleportPending>(player).is_some() {
        return false;
    }
    let (server, client) = (world.resource::<Server>(), session.client());
    // Load-testing bots spread out by teleporting. An insecure server allows that from its own machine, since anyone
    // there can claim to be an operator anyway.
    let is_local_bot = !server.is_authenticated() && client.address.ip().to_canonical().is_loopback();
    (state.game_mode() == GameMode::Creative && server.allows(client.uuid, node))
        || (node == TO_POSITION && is_local_bot)
}

pub(crate) fn to_position(world: &mut World, player: Entity, asked: &TeleportToWorldMapPosition) {
    // The map's y is the world's z.
    let pos = BlockPos::new(asked.x, 0, asked.y);
    if !may_teleport(world, player, TO_POSITION) || !Transform::is_possible(pos.center()) {
        return;
    }
    world.entity_mut(player).insert(TeleportPending);
    Chunks::when_loaded(world, pos.chunk(), move |world, _| {
        if let Ok(mut player) = world.get_entity_mut(player) {
            player.remove::<TeleportPending>();
        }
        if let Some(column) = world.resource::<Chunks>().column(pos.chunk()) {
            move_player(world, player, pos.center().with_y(f64::from(column.height(pos.x, pos.z).unwrap_or(0) + 2)));
        }
    });
}

pub(crate) fn to_marker(world: &mut World, player: Entity, asked: &TeleportToWorldMapMarker) {
    if may_teleport(world, player, TO_MARKER)
        && let Some(position) = marker_position(world, player, &asked.id)
    {
        move_player(world, player, position);
    }
}

fn marker_position(world: &World, viewer: Entity, id: &str) -> Option<DVec3> {
    let viewer = world.get::<Session>(viewer)?.client().uuid;
    if id == SPAWN_ID {
        return Some(world.resource::<Spawn>().for_player(viewer).position);
    }
    if let Some(id) = id.strip_prefix(PLUGIN_PREFIX) {
        let marker = world.resource::<MapMarkers>().get(id)?;
        return if marker.is_visible_to(viewer) { Some(marker.position) } else { None };
    }
    let other = world.resource::<Entities>().by_uuid(id.strip_prefix(PLAYER_PREFIX)?.parse().ok()?)?;
    world.get::<Player>(other)?;
    Some(world.get::<Transform>(other)?.position)
}

fn move_player(world: &mut World, player: Entity, position: DVec3) {
    if let Some(&(mut place)) = world.get::<Transform>(player) {
        place.position = position;
        teleport(world, player, place);
    }
}
