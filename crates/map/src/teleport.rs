//! Going to a place by clicking on the map.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::Raised;
use hylith_play::{Player, Welcome, teleport};
use hylith_protocol::packets::{GameMode, TeleportToWorldMapMarker, TeleportToWorldMapPosition};
use hylith_server::{Server, Session};
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, Entities, Spawn, Transform};

use crate::markers::{PLAYER, SPAWN};

const TO_MARKER: &str = "hytale.world_map.teleport.marker";
const TO_POSITION: &str = "hytale.world_map.teleport.coordinate";

/// On a player whose destination is being loaded. They get one at a time.
#[derive(Component)]
struct UnderWay;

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

/// Load bots part from each other this way. An insecure server lets them, from its own machine, since there anyone can
/// claim to be an operator anyway.
fn may(world: &World, player: Entity, node: &str) -> bool {
    let parts = world.get_entity(player).ok().and_then(|player| player.get_components::<(&Session, &Player)>().ok());
    parts.filter(|(_, own)| own.is_playing() && world.get::<UnderWay>(player).is_none()).is_some_and(
        |(session, own)| {
            let (server, client) = (world.resource::<Server>(), session.client());
            own.game_mode() == GameMode::Creative && server.allows(client.uuid, node)
                || node == TO_POSITION && !server.is_authenticated() && client.address.ip().to_canonical().is_loopback()
        },
    )
}

pub(crate) fn to_position(world: &mut World, player: Entity, asked: &TeleportToWorldMapPosition) {
    // The map's y is the world's z.
    let pos = BlockPos::new(asked.x, 0, asked.y);
    if !may(world, player, TO_POSITION) || !Transform::is_possible(pos.center()) {
        return;
    }
    world.entity_mut(player).insert(UnderWay);
    Chunks::when_loaded(world, pos.chunk(), move |world, _| {
        world.get_entity_mut(player).into_iter().for_each(|mut player| _ = player.remove::<UnderWay>());
        if let Some(column) = world.resource::<Chunks>().column(pos.chunk()) {
            go(world, player, pos.center().with_y(f64::from(column.height(pos.x, pos.z).unwrap_or(0) + 2)));
        }
    });
}

pub(crate) fn to_marker(world: &mut World, player: Entity, asked: &TeleportToWorldMapMarker) {
    let other = || {
        let other = world.resource::<Entities>().by_uuid(asked.id.strip_prefix(PLAYER)?.parse().ok()?)?;
        world.get::<Player>(other).and(world.get::<Transform>(other)).copied()
    };
    let spawn = || Some(world.resource::<Spawn>().for_player(world.get::<Session>(player)?.client().uuid));
    if let Some(place) = if asked.id == SPAWN { spawn() } else { other() }.filter(|_| may(world, player, TO_MARKER)) {
        go(world, player, place.position);
    }
}

fn go(world: &mut World, player: Entity, position: DVec3) {
    if let Some(&(mut place)) = world.get::<Transform>(player) {
        place.position = position;
        teleport(world, player, place);
    }
}
